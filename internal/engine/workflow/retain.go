package workflow

import (
	"context"
	"slices"
	"time"

	"github.com/reins/reins/internal/engine/run"
)

// An Expired workflow is old, and nothing of it waits to be applied.
type Expired struct {
	Workflow
	// Unchosen are the runs with unapplied edits, if none of them won. Deleting
	// the workflow removes the only copy of those edits.
	Unchosen []run.Run
}

// Expired lists the workflows that ended before a time, but for those with a
// worktree or with a result that is unapplied. Once a winner has been applied or
// discarded, its rivals' edits count for nothing. Nor do any of a workflow of the
// kind trial, which only measures agents.
func (e *Engine) Expired(ctx context.Context, before time.Time, trial string) (old []Expired, err error) {
	all, err := e.Store.Workflows(ctx, e.Runs.User, Filter{})
	for _, w := range all {
		if !w.Status.Ended() || !w.EndedAt.Before(before) || e.Runs.Elsewhere(w.State.Machine) {
			continue
		}
		if w, err = e.load(ctx, w.ID); err != nil {
			return old, err
		}
		lost, err := e.runs(ctx, w.Interrupted)
		if err != nil {
			return old, err
		}
		runs := slices.Concat(w.Runs, lost)
		switch result, noResult := w.Result(); {
		case slices.ContainsFunc(runs, func(r run.Run) bool { return r.Worktree != "" && !r.State.Shelved }):
		case w.Kind == trial || noResult == nil && result.Edits != run.Unapplied:
			old = append(old, Expired{Workflow: w})
		case noResult != nil:
			old = append(old, Expired{w, slices.DeleteFunc(runs, func(r run.Run) bool { return r.Edits != run.Unapplied })})
		}
	}
	return old, err
}
