package run

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/disk"
)

func (e *Engine) scratchDir(r Run) string {
	return filepath.Join(e.WorkDir, "scratch", cmp.Or(r.State.Shares, r.State.Thread))
}

// makeScratch returns the folder that a run works in instead of its workspace.
func (e *Engine) makeScratch(r Run, req harness.Request) (string, error) {
	if req.Isolate && r.State.Shares == "" { // rivals are isolated from each other
		return "", fault.New(fault.Usage, "a scratch folder has nothing to be isolated from").Fix("Use --scratch --write.")
	}
	if err := os.MkdirAll(e.scratchDir(r), 0o700); err != nil {
		return "", err
	}
	return disk.Folder(e.scratchDir(r))
}

// removeScratch removes the folder of a thread that is gone, unless another run shares it.
func (e *Engine) removeScratch(ctx context.Context, r Run) error {
	if r.State.Shares != "" {
		others, err := e.Store.Runs(ctx, e.User, Filter{Project: r.State.Scope.Project})
		if err != nil || slices.ContainsFunc(others, func(other Run) bool { return other.State.Shares == r.State.Shares }) {
			return err
		}
	}
	return disk.RemoveAll(e.scratchDir(r))
}

// Unshare removes the scratch folder that [Under.Shares] named, if there is one
// and nothing is in it.
func (e *Engine) Unshare(name string) { _ = os.Remove(e.scratchDir(Run{State: State{Shares: name}})) }
