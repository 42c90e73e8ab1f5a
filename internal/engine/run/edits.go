package run

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/workspace"
)

// Diff writes the changes that a run made, as a patch. For a run under way they
// are its changes so far.
func (e *Engine) Diff(ctx context.Context, r Run, out io.Writer) error {
	if r.Sent() && r.Request.Write && !r.Status.Ended() {
		return fault.New(fault.Conflict, "the edits of run %s come back from its worker when it ends", r.RunID).Fix("`reins show %s --wait` waits for that.", r.RunID)
	}
	if !r.Request.Write || r.State.Before == nil {
		return cmp.Or(requireLaunched(r), requireSnapshots(r))
	}
	if err := e.requireHere(r); err != nil && !r.Sent() {
		return err
	}
	if r.State.After == nil {
		if err := e.captureEdits(ctx, &r); err != nil {
			return err
		}
		defer e.release(ctx, r, r.State.After)
	}
	w, err := e.snapshots(ctx)
	if err != nil {
		return err
	}
	before, after, release, err := e.edited(ctx, r)
	if err != nil {
		return err
	}
	defer release()
	return w.Diff(ctx, before, after, out)
}

// Apply brings the changes of an isolated or undone run into the user's
// checkout, merging three ways. On a conflict it changes nothing.
func (e *Engine) Apply(ctx context.Context, r Run) (Run, workspace.Merged, error) {
	return e.move(ctx, r, Applied)
}

// Undo takes the changes of a run out of the user's checkout. It changes nothing
// if any of those files has been edited since, unless they were merged in: then
// they are merged out. [Engine.Apply] reverses it.
func (e *Engine) Undo(ctx context.Context, r Run) (Run, workspace.Merged, error) {
	return e.move(ctx, r, Unapplied)
}

// move declares its intent, changes the checkout and then the ledger. Both merges
// can be repeated, so the next command mends a crash; see [Engine.resumeMoves].
func (e *Engine) move(ctx context.Context, r Run, to Edits) (Run, workspace.Merged, error) {
	var merged workspace.Merged
	if err := cmp.Or(requireLaunched(r), requireEnded(r), e.requireHere(r), requireSnapshots(r)); err != nil {
		return r, merged, err
	}
	switch r.Edits {
	case "", to:
		return r, merged, nil
	case Discarded:
		return r, merged, fault.New(fault.Conflict, "the changes of run %s were discarded", r.RunID).
			Fix("`reins diff %s` still prints them as a patch.", r.RunID)
	}
	w, err := e.Host.Workspace(ctx, r.Workspace)
	if err != nil {
		return r, merged, err
	}
	unlock, err := e.lockEdits(ctx, w.Root)
	if err != nil {
		return r, merged, err
	}
	defer unlock()
	before, after, release, err := e.edited(ctx, r)
	if err != nil {
		return r, merged, err
	}
	defer release()
	if err := e.declare(ctx, w, r, to, before, after); err != nil {
		return r, merged, err
	}
	r, merged, err = e.carryOut(ctx, w, r, to, before, after)
	if !fault.Is(err, fault.Unavailable) { // or else the ledger has yet to learn of it
		_ = os.Remove(e.intentPath(r.RunID)) // one that stays is found to be done
	}
	return r, merged, err
}

func (e *Engine) carryOut(ctx context.Context, w *workspace.Workspace, r Run, to Edits, before, after workspace.Snapshot) (_ Run, merged workspace.Merged, err error) {
	switch {
	case to == Applied:
		merged, err = w.Merge(ctx, before, after)
	case r.State.Mixed:
		merged, err = w.Merge(ctx, after, before)
	default:
		merged, err = w.Restore(ctx, after, before)
	}
	if err != nil {
		return r, merged, err
	}
	reached := false
	marked, err := e.mark(context.WithoutCancel(ctx), r, func(other *Run) {
		// A later run in a worktree holds the changes of those before it.
		reached = reached || other.RunID == r.RunID
		if reached && other.Edits != "" && other.State.Before != nil && *other.State.Before == *r.State.Before {
			other.Edits, other.State.Mixed = to, to == Applied && merged.Mixed
		}
	})
	return marked, merged, err
}

// Discard removes the worktree of an isolated run, with whatever is in it.
func (e *Engine) Discard(ctx context.Context, r Run) (Run, error) {
	if !r.Request.Isolate {
		refusal := fault.New(fault.Conflict, "run %s was not isolated, so it has no worktree to discard", r.RunID)
		if r.Edits != Applied {
			return r, refusal.Fix("None of its changes are in the checkout. `reins delete %s` removes the run.", r.RunID)
		}
		return r, refusal.Fix("`reins undo %s` takes its changes out of the checkout.", r.RunID)
	}
	if err := e.requireHere(r); err != nil {
		return r, err
	}
	if _, err := e.idleThread(ctx, r); err != nil {
		return r, err
	}
	if err := e.removeWorktree(ctx, r); err != nil {
		return r, err
	}
	return e.mark(context.WithoutCancel(ctx), r, func(other *Run) {
		other.Worktree, other.State.Session = "", ""
		if other.Edits == Unapplied {
			other.Edits = Discarded
		}
	})
}

// idleThread returns the runs that share r's folders, if all have ended.
func (e *Engine) idleThread(ctx context.Context, r Run) ([]Run, error) {
	thread, err := e.Store.Runs(ctx, e.User, Filter{Thread: r.State.Thread})
	if err != nil {
		return nil, err
	}
	for _, other := range thread {
		if err := requireEnded(other); err != nil {
			return nil, err
		}
	}
	return thread, nil
}

func (e *Engine) removeWorktree(ctx context.Context, r Run) error {
	dir, err := disk.Folder(e.worktreeDir(r))
	if err != nil {
		return nil // it was never made, or is gone already
	}
	unlock, err := e.lockEdits(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	defer os.Remove(filepath.Join(e.StateDir, "locks", treeLock(dir)))
	if w, err := e.Host.Workspace(ctx, dir); err == nil && w.Root == dir && w.Remove() == nil {
		return nil // with its notes in the snapshot store
	}
	return disk.RemoveAll(dir)
}

// mark applies a change to each ended run in r's thread, newest first, and returns r's new form.
func (e *Engine) mark(ctx context.Context, r Run, change func(*Run)) (Run, error) {
	thread, err := e.Store.Runs(ctx, e.User, Filter{Thread: r.State.Thread})
	if err != nil {
		return r, err
	}
	marked := r
	for _, other := range thread {
		if !other.Status.Ended() {
			continue
		}
		change(&other)
		if other, err = e.handover(ctx, Change{Run: other}); err != nil {
			return r, err
		}
		if other.RunID == r.RunID {
			marked = other
		}
	}
	return marked, nil
}
