package workflow

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/run"
)

// losersKept is how long the worktrees of a workflow whose result nobody applied stay.
const losersKept = 7 * 24 * time.Hour

// FindEdits returns the run that id names. The ID of a workflow names its
// result, and so does [run.Last] when the newest run is a step.
func (e *Engine) FindEdits(ctx context.Context, dir, id string) (run.Run, error) {
	r, runErr := e.Runs.Find(ctx, dir, id)
	if runErr == nil && r.WorkflowID != "" && strings.EqualFold(id, run.Last) {
		id = r.WorkflowID
	} else if !fault.Is(runErr, fault.NotFound) {
		return r, runErr
	}
	w, err := e.load(ctx, id)
	if fault.Is(err, fault.NotFound) {
		return r, runErr
	} else if err != nil {
		return r, err
	}
	return w.Result()
}

// Sweep sheds the worktrees of steps that lost, a week after their workflow ended.
func (e *Engine) Sweep(ctx context.Context) error {
	old, err := e.Runs.Abandoned(ctx, e.Runs.Now().Add(-losersKept))
	for _, r := range old {
		if r.WorkflowID == "" {
			continue
		}
		w, loadErr := e.load(ctx, r.WorkflowID)
		if result, noResult := w.Result(); loadErr == nil && w.Status.Ended() && (noResult != nil || result.RunID != r.RunID) {
			_, loadErr = e.Runs.Shed(ctx, r)
		}
		err = errors.Join(err, loadErr)
	}
	return err
}

// Result returns the run whose changes are the workflow's: the winner, or else
// the only run that edited in a workflow that succeeded.
func (w Workflow) Result() (run.Run, error) {
	candidates := slices.DeleteFunc(slices.Clone(w.Runs), func(r run.Run) bool {
		if w.Winner != nil {
			return r.RunID != *w.Winner
		}
		return !r.Request.Write || !w.OK && (w.Kind != KindPlan || !w.Status.Ended())
	})
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	return run.Run{}, fault.New(CodeNoWinner, "workflow %s has no winner", w.ID).
		Fix("`reins workflow show %s` lists its runs; name one of them instead.", w.ID)
}

// ShedLosers removes the worktrees of a workflow's runs, but for the winner's.
// Their changes can still be shown and applied.
func (e *Engine) ShedLosers(ctx context.Context, w Workflow) error {
	if !w.Status.Ended() {
		return nil
	}
	lost, err := e.runs(ctx, w.Interrupted)
	for _, r := range slices.Concat(w.Runs, lost) {
		if w.Winner == nil || r.RunID != *w.Winner {
			_, shedErr := e.Runs.Shed(ctx, r)
			err = errors.Join(err, shedErr)
		}
	}
	return err
}

// Discard removes every worktree of a workflow that has ended, with whatever is in it.
func (e *Engine) Discard(ctx context.Context, w Workflow) error {
	if err := requireEnded(w); err != nil {
		return err
	}
	lost, err := e.runs(ctx, w.Interrupted)
	for _, r := range slices.Concat(w.Runs, lost) {
		if r.Request.Isolate {
			_, discardErr := e.Runs.Discard(ctx, r)
			err = errors.Join(err, discardErr)
		}
	}
	return err
}

// Delete removes a workflow that has ended, with its runs, and returns their
// IDs. It refuses while its result is in a worktree and nowhere else.
func (e *Engine) Delete(ctx context.Context, w Workflow, keepScratch bool) (deleted []string, err error) {
	if err := requireEnded(w); err != nil {
		return nil, err
	}
	if r, err := w.Result(); err == nil && r.Edits == run.Unapplied && (r.Worktree != "" || r.State.Vacated) {
		return nil, fault.New(fault.Conflict, "the result of workflow %s was not applied", w.ID).
			Fix("Keep it with `reins apply %s`, or drop it with `reins discard %[1]s`.", w.ID)
	}
	if err := e.ShedLosers(ctx, w); err != nil {
		return nil, err
	}
	ids := slices.Clone(w.Interrupted)
	for _, step := range slices.Backward(w.Steps) {
		ids = append(ids, step.RunID)
	}
	runs, err := e.runs(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		if err := e.Runs.Delete(ctx, r, keepScratch); err != nil {
			return deleted, err
		}
		deleted = append(deleted, r.RunID)
	}
	if len(runs) == 0 {
		e.Runs.Unshare(w.ID)
	}
	return deleted, e.Store.DeleteWorkflow(ctx, e.Runs.User, w.ID)
}
