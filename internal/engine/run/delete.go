package run

import (
	"context"
	"errors"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/workspace"
)

// Delete removes a run that has ended, with its delegates, events and snapshots
// and the private folders that no other run shares. It refuses while the run's worktree
// holds work that is nowhere else. What the run left in memory stays.
func (e *Engine) Delete(ctx context.Context, r Run, keepScratch bool) error {
	thread, err := e.idleThread(ctx, r)
	if err != nil {
		return err
	}
	if err := e.requireHere(r); err != nil && r.State.Before != nil { // its snapshots would stay for ever
		return err
	}
	others := slices.DeleteFunc(thread, func(other Run) bool { return other.RunID == r.RunID })
	if r.Worktree != "" && disk.Exists(e.worktreeDir(r)) {
		if err := e.requireNothingToLose(ctx, r, len(others) == 0); err != nil {
			return err
		}
	}
	if (r.Sent() || r.State.Vacated) && r.Edits == Unapplied && r.Request.Isolate && r.WorkflowID == "" {
		return e.requireNothingToLose(ctx, r, false)
	}
	children, err := e.Children(ctx, r)
	for _, child := range children {
		err = errors.Join(err, e.Delete(ctx, child, keepScratch))
	}
	if err != nil {
		return err
	}
	if err := e.Store.DeleteRun(ctx, e.User, r.RunID); err != nil {
		return err
	}

	for _, snap := range r.State.snapshots() {
		shared := func(other Run) bool { return slices.Contains(other.State.snapshots(), snap) }
		if !slices.ContainsFunc(others, shared) {
			e.release(ctx, r, &snap)
		}
	}
	w, err := e.snapshots(ctx)
	if err == nil {
		err = w.Prune(ctx)
	}
	if len(others) > 0 {
		return err
	}
	if r.Request.Scratch && !keepScratch {
		err = errors.Join(err, e.removeScratch(ctx, r))
	}
	return errors.Join(err, e.removeWorktree(ctx, r), disk.RemoveAll(e.sessionDir(r)))
}

// requireNothingToLose looks into the worktree too if it is about to go, since
// the user may have worked there after the run.
func (e *Engine) requireNothingToLose(ctx context.Context, r Run, worktreeGoes bool) error {
	unsaved := r.Edits == Unapplied
	if !unsaved && worktreeGoes {
		untouched, err := e.untouched(ctx, r)
		if err != nil {
			return err
		}
		unsaved = !untouched
	}
	if !unsaved {
		return nil
	}
	return fault.New(fault.Conflict, "the worktree of run %s holds work that was not applied", r.RunID).
		Fix("Keep it with `reins apply %s`, or drop it with `reins discard %[1]s`.", r.RunID)
}

func (s State) snapshots() []workspace.Snapshot {
	var all []workspace.Snapshot
	for _, snap := range []*workspace.Snapshot{s.Base, s.Before, s.After} {
		if snap != nil {
			all = append(all, *snap)
		}
	}
	return all
}

// Spare reports whether a thread's folders, given its runs newest first, hold no work
// that is nowhere else.
func (e *Engine) Spare(ctx context.Context, thread []Run) bool {
	precious, err := e.precious(ctx, thread)
	return err == nil && !precious
}
