package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/track"
)

// A StatsQuery selects and divides the track record.
type StatsQuery struct {
	// By holds some of [track.Dimensions]. Empty means harness and model.
	By []string `json:"by,omitempty"`
	// Days covers the last days, today included. Zero means all time.
	Days int `json:"days,omitempty"`
	// AllProjects widens the rows and the savings. Records are always this project's.
	AllProjects bool `json:"all_projects,omitempty"`
}

// Stats reports how harnesses have done, and what cascades have saved.
func (a *App) Stats(ctx context.Context, q StatsQuery) (track.Stats, error) {
	by := []string{"harness", "model"}
	if len(q.By) > 0 {
		by = slices.Clone(q.By)
	}
	if err := checkReport("statistics", by, track.Dimensions(), q.Days); err != nil {
		return track.Stats{}, err
	}
	if _, err := a.prices(); err != nil {
		return track.Stats{}, err
	}
	ledger, sc, err := a.projectLedger(ctx, a.dir)
	if err != nil {
		return track.Stats{}, err
	}
	now, fromDay := a.now(), ""
	since := now.Add(-track.MaxAge)
	if q.Days > 0 {
		start := firstDay(now, q.Days)
		if fromDay = start.Format(time.DateOnly); start.After(since) {
			since = start
		}
	}
	book, err := track.Read(ctx, ledger, sc, "", since)
	if err != nil {
		return track.Stats{}, err
	}
	if q.AllProjects {
		sc.Project = ""
	}
	tallies, err := ledger.Tallies(ctx, sc, fromDay)
	return track.Summarize(tallies, by, book, a.cost), err
}

// noteOutcome adds a run that has ended to the track record. A delegate's work
// is part of its parent's, and a step stays as its workflow judged it when a
// person later accepts its findings.
func (a *App) noteOutcome(ctx context.Context, r run.Run) {
	if r.ParentID != "" || isExtraction(r) || r.WorkflowID != "" && r.Verified && len(r.Check.Findings) > 0 {
		return
	}
	ledger, err := a.ledger(ctx)
	if err == nil {
		err = ledger.PutOutcome(ctx, r.State.Scope, track.Of(r))
	}
	if err != nil {
		a.warn(fmt.Errorf("the run was not added to the track record: %w", err))
	}
}

// tried gives the router the record at a request's kind of task. Routing goes on without it.
func (a *App) tried(ctx context.Context, req harness.Request) []route.Tried {
	ledger, sc, err := a.projectLedger(ctx, req.Workspace)
	if err != nil {
		return nil
	}
	book, err := track.Read(ctx, ledger, sc, track.Kind(req), a.now().Add(-track.MaxAge))
	if err != nil && ctx.Err() == nil {
		a.warn(fmt.Errorf("the harness is chosen without the track record: %w", err))
	}
	return book.Tried()
}

// setupOf returns what the settings and the repository add to a harness's configuration.
func setupOf(c *config.Config) func(string, harness.Request) string {
	return func(name string, req harness.Request) string {
		repo := setup.OpenRepository(req.Workspace)
		instructions := repo.Instructions(func(string, string) bool { return false })
		if len(repo.Dirs) > 0 { // so that the checkouts of a project share a record
			instructions = strings.ReplaceAll(instructions, repo.Dirs[0], "")
		}
		return fmt.Sprintf("%q %q %s", c.Harness[name].Provider, c.Harness[name].Args, instructions)
	}
}
