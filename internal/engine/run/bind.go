package run

import (
	"context"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/host/workspace"
)

// bind returns the state of the tree that an approval of the run would be for.
func (e *Engine) bind(ctx context.Context, r Run, req harness.Request) (state string, err error) {
	w, err := e.available(ctx, r)
	if err != nil {
		return "", err
	}
	tree, err := w.Fingerprint(ctx)
	if err != nil {
		return "", err
	}
	return tree.State, e.requireClean(ctx, w, req, tree)
}

// available opens the tree that a run starts from, unless the run would have to
// wait for another to finish editing it.
func (e *Engine) available(ctx context.Context, r Run) (*workspace.Workspace, error) {
	w, err := e.origin(ctx, r)
	if err != nil || !r.editsOrigin() {
		return w, err
	}
	unlock, err := e.lockEdits(ctx, w.Root)
	if err != nil {
		return nil, err
	}
	unlock()
	return w, nil
}

// requireClean keeps an agent's edits apart from the user's own. What the
// conversation, Reins or a check left behind is not the user's own.
func (e *Engine) requireClean(ctx context.Context, w *workspace.Workspace, req harness.Request, tree workspace.Fingerprint) error {
	if !req.Write || req.Isolate || req.Scratch || req.AllowDirty || !w.IsRepo {
		return nil
	}
	if req.Continue != "" {
		earlier, err := e.Store.Run(ctx, e.User, req.Continue)
		if err != nil {
			return err
		}
		thread, err := e.Store.Runs(ctx, e.User, Filter{Thread: earlier.State.Thread})
		if err != nil || slices.ContainsFunc(thread, func(t Run) bool { return t.State.After != nil && t.State.After.Content == tree.Content }) {
			return err
		}
	}
	dirty, err := w.Dirty(ctx)
	dirty = slices.DeleteFunc(dirty, func(file string) bool { return check.Incidental(nil, file) })
	if err != nil || len(dirty) == 0 {
		return err
	}
	return fault.New(CodeDirty, "the workspace has uncommitted changes: %s", text.Few(dirty, 5)).
		Fix("Commit them, or add --allow-dirty to edit on top of them, or --isolate to edit a copy.")
}
