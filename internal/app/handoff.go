package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/handoff"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/session"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// recent is how long work counts as current when nobody has asked for it.
const recent = 14 * 24 * time.Hour

// SubmitHandoff submits a run that continues the work in this checkout, on top of its
// uncommitted edits. A task in req replaces the goal that the work had.
func (a *App) SubmitHandoff(ctx context.Context, req harness.Request) (run.Run, error) {
	here, err := a.place(ctx, a.dir)
	if err != nil {
		return run.Run{}, err
	}
	// The session that is being left may have no hooks, or be in mid-turn.
	locate := func(ctx context.Context, dir string) (*session.Place, error) {
		if p, err := a.place(ctx, dir); err == nil && p.Root == here.Root {
			return p, nil
		}
		return nil, ctx.Err()
	}
	if _, err := a.importSessions(ctx, session.Importer{Since: a.now().Add(-recent), Locate: locate}, a.logFolders()...); err != nil {
		a.warn(fmt.Errorf("the latest sessions are left out: %w", err))
	}
	work, err := a.work(ctx, a.dir, time.Time{})
	if err != nil {
		return run.Run{}, err
	}
	goal := cmp.Or(strings.TrimSpace(req.Task), work.Goal())
	if goal == "" {
		return run.Run{}, fault.New(fault.NotFound, "this checkout has no task, run or session to carry on").Fix("Say what the work is with --task.")
	}
	req.Task, req.AllowDirty = work.Task(goal), true
	return a.Submit(ctx, req)
}

// whereWorkStands is what an agent is told as it starts in dir, or "".
func (a *App) whereWorkStands(ctx context.Context, dir, _ string, maxChars int) (string, error) {
	work, err := a.work(ctx, dir, a.now().Add(-recent))
	return work.Text(maxChars), err
}

// work gathers what has gone on in dir's checkout since a time.
func (a *App) work(ctx context.Context, dir string, since time.Time) (w handoff.Work, err error) {
	co, tracker, err := a.tracker(ctx, dir)
	if err != nil {
		return w, err
	}
	sc, err := a.scope(ctx, dir)
	if err != nil {
		return w, err
	}
	if w.Status.Task, err = tracker.Current(ctx); err != nil {
		return w, err
	}
	if err := a.addLatestRun(ctx, &w, sc, co.Root, since); err != nil {
		return w, err
	}
	underWay := w.Goal() != ""
	if w.Records, err = a.recentRecords(ctx, sc, dir, underWay); err != nil {
		a.warn(err)
	}
	if !underWay || !co.IsRepo && w.Status.Task == nil && w.Latest.Check == nil { // a plain folder may be a whole home
		return w, nil
	}
	if w.Status, err = tracker.Status(ctx, w.Status.Task); err == nil && co.IsRepo {
		w.Changed, err = co.Dirty(ctx)
	}
	return w, err
}

func (a *App) addLatestRun(ctx context.Context, w *handoff.Work, sc scope.Scope, root string, since time.Time) error {
	ledger, err := a.ledger(ctx)
	if err != nil {
		return err
	}
	runs, err := run.WithSessions(run.Filter{Project: sc.Project, Limit: 20}, func(f run.Filter) ([]run.Run, error) { return ledger.Runs(ctx, sc, f) })
	runs = slices.DeleteFunc(runs, func(r run.Run) bool {
		return !disk.Within(root, r.Workspace) || r.Task == "" || r.StartedAt.IsZero() || !r.Status.Ended() || r.EndedAt.Before(since)
	})
	if len(runs) == 0 {
		return err
	}
	if w.Latest = &runs[handoff.Current(runs)]; w.Latest != &runs[0] {
		w.Aside = &runs[0]
	}
	w.Events, err = ledger.LastEvents(ctx, sc, w.Latest.RunID, 400)
	return err
}

// recentRecords lists the notes on unfinished work and, if there is work under
// way, the latest decisions and failed attempts.
func (a *App) recentRecords(ctx context.Context, sc scope.Scope, dir string, underWay bool) (found []memory.Record, err error) {
	k, err := a.keeper(ctx, sc, dir)
	if err == nil {
		err = a.sync(ctx, k)
	}
	if err != nil {
		return nil, err
	}
	stale, seen := a.staleness(ctx, k.Checkout), 0
	err = k.Each(ctx, record.Filter{Status: memory.Active}, func(r memory.Record) bool {
		wanted := r.Destination == memory.Session || underWay && (r.Type == memory.Decision || r.Type == memory.FailedAttempt)
		if wanted && r.Live(a.now()) && !stale(r) {
			found = append(found, r)
		}
		seen++
		return len(found) < 8 && seen < 200
	})
	return found, err
}
