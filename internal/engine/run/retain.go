package run

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

// Shelve frees the snapshots, the worktree and the vendor's session of each
// thread that ended before a time. Its runs can still be read. A thread with
// unapplied changes keeps its snapshots, and one with work that is in no
// snapshot keeps everything.
func (e *Engine) Shelve(ctx context.Context, before time.Time) error {
	runs, err := e.Store.Runs(ctx, e.User, Filter{})
	threads := map[string][]Run{}
	for _, r := range runs {
		threads[r.State.Thread] = append(threads[r.State.Thread], r)
	}
	released := false
	for _, thread := range threads {
		if !slices.ContainsFunc(thread, func(r Run) bool { return !r.State.Shelved }) ||
			slices.ContainsFunc(thread, func(r Run) bool { return !r.endedBefore(before) || e.Elsewhere(r.State.Machine) }) {
			continue
		}
		switch precious, lookErr := e.precious(ctx, thread); {
		case precious || lookErr != nil:
			err = errors.Join(err, lookErr)
		// A delegate's edits are a part of its parent's.
		case slices.ContainsFunc(thread, func(r Run) bool { return r.Edits == Unapplied && r.ParentID == "" }):
			err = errors.Join(err, e.vacate(ctx, thread))
		default:
			err, released = errors.Join(err, e.shelve(ctx, thread)), true
		}
	}
	if !released {
		return err
	}
	w, pruneErr := e.snapshots(ctx)
	if pruneErr == nil {
		pruneErr = w.Prune(ctx)
	}
	return errors.Join(err, pruneErr)
}

func (r Run) endedBefore(t time.Time) bool { return r.Status.Ended() && r.EndedAt.Before(t) }

// precious reports whether the folders of a thread, newest first, have the only
// copy of some work.
func (e *Engine) precious(ctx context.Context, thread []Run) (bool, error) {
	if made, _ := os.ReadDir(e.scratchDir(thread[0])); len(made) > 0 {
		return true, nil
	}
	return e.preciousWorktree(ctx, thread)
}

// preciousWorktree is [Engine.precious] for the worktree alone.
func (e *Engine) preciousWorktree(ctx context.Context, thread []Run) (bool, error) {
	i := slices.IndexFunc(thread, func(r Run) bool { return r.Worktree != "" })
	if i < 0 || !disk.Exists(e.worktreeDir(thread[0])) {
		return false, nil
	}
	r := thread[i]
	if r.Request.Write && r.State.Before != nil && r.State.After == nil {
		return true, nil // its edits could not be recorded
	}
	if untouched, err := e.untouched(ctx, r); err != nil || !untouched || r.Edits != Unapplied {
		return !untouched, err
	}
	w, err := e.snapshots(ctx)
	if err != nil {
		return false, err
	}
	kept, err := w.Keeps(*r.State.Before, *r.State.After)
	return !kept, err
}

// vacate removes the folders of a thread, and leaves its snapshots.
func (e *Engine) vacate(ctx context.Context, thread []Run) error {
	last := thread[0]
	if err := errors.Join(e.removeWorktree(ctx, last), disk.RemoveAll(e.sessionDir(last))); err != nil {
		return err
	}
	if !slices.ContainsFunc(thread, func(r Run) bool { return r.Worktree != "" || r.State.Session != "" }) {
		return nil
	}
	_, err := e.mark(ctx, last, func(r *Run) {
		r.Worktree, r.State.Session, r.State.Vacated = "", "", r.State.Vacated || r.Worktree != ""
	})
	return err
}

func (e *Engine) shelve(ctx context.Context, thread []Run) error {
	last := thread[0]
	if err := errors.Join(e.removeWorktree(ctx, last), disk.RemoveAll(e.sessionDir(last))); err != nil {
		return err
	}
	_ = os.Remove(e.scratchDir(last)) // it is empty, if there is one
	for _, r := range thread {
		snapshots := r.State.snapshots()
		r.Worktree, r.State.Session, r.State.Shelved = "", "", true
		r.State.Base, r.State.Before, r.State.After = nil, nil, nil
		if _, err := e.handover(ctx, Change{Run: r}); err != nil {
			return err
		}
		for _, snap := range snapshots {
			e.release(ctx, r, &snap)
		}
	}
	return nil
}

func requireSnapshots(r Run) error {
	if !r.State.Shelved || !r.Request.Write {
		return nil
	}
	return fault.New(fault.NotFound, "the snapshots of run %s were removed for their age", r.RunID).
		Fix("The setting retention.work_days says how long they are kept.")
}

// Expire deletes the sessions and the shelved runs that ended before a time, with
// their events. A step goes only with its workflow.
func (e *Engine) Expire(ctx context.Context, before time.Time) error {
	all, err := WithSessions(Filter{}, func(f Filter) ([]Run, error) { return e.Store.Runs(ctx, e.User, f) })
	for _, r := range all {
		if r.endedBefore(before) && (r.Session || r.State.Shelved) && r.WorkflowID == "" {
			if err := e.Store.DeleteRun(ctx, e.User, r.RunID); err != nil {
				return err
			}
		}
	}
	return err
}
