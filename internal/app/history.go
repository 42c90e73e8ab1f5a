package app

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// MemoryHistory returns how a record's fact has changed or, with no ID, the latest
// entries of the journal.
func (a *App) MemoryHistory(ctx context.Context, id string, limit int) (admit.History, error) {
	admitter, err := a.inbox(ctx)
	if err != nil {
		return admit.History{}, err
	}
	if id != "" {
		return admitter.History(ctx, id)
	}
	entries, err := admitter.Store.Journal(ctx, admitter.Keeper.Scope, limit)
	return admit.History{Records: []memory.Record{}, Journal: entries}, err
}

// MemoryStats sets the records against the runs that were given them.
func (a *App) MemoryStats(ctx context.Context) (admit.Stats, error) {
	admitter, err := a.inbox(ctx)
	if err != nil {
		return admit.Stats{}, err
	}
	runs, err := a.Runs(ctx, run.Filter{}, false)
	if err != nil {
		return admit.Stats{}, err
	}
	var outcomes []admit.Outcome
	for _, r := range runs {
		if r.Status == harness.Succeeded || r.Status == harness.Failed {
			outcomes = append(outcomes, admit.Outcome{Memories: r.Memories, Verified: r.Verified, Failed: r.Status == harness.Failed})
		}
	}
	verdicts, err := a.feedback(ctx)
	if err != nil {
		return admit.Stats{}, err
	}
	return admitter.Stats(ctx, outcomes, verdicts)
}

// Instant reads a time as a person types it. A date alone means the end of that day.
func Instant(typed string) (time.Time, error) {
	t, err := record.ParseTime(typed)
	if err != nil || t.IsZero() {
		return t, fault.New(fault.Usage, "%w", cmp.Or(err, errors.New("no date is given"))).Fix("Write it as 2026-03-31 or 2026-03-31T12:00:00Z.")
	}
	if !strings.Contains(typed, ":") {
		t = t.AddDate(0, 0, 1).Add(-time.Millisecond)
	}
	return t, nil
}
