package suite

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/workspace"
)

// plant writes what a trial starts from into dir: the files of the base, and the
// tests of the fix. It is a plain folder, so it has no history that leads to the
// fix, and it lacks the control root, which holds memory and the suites.
func plant(ctx context.Context, repo *workspace.Workspace, t Task, dir string) error {
	base, err := repo.SnapshotOf(ctx, t.Base)
	if err != nil {
		return err
	}
	if err := errors.Join(repo.Export(ctx, base, dir), repo.Release(base)); err != nil {
		return err
	}
	if len(t.Tests) > 0 {
		if err := layTests(ctx, repo, t, dir); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(dir, policy.Dir))
}

func layTests(ctx context.Context, repo *workspace.Workspace, t Task, dir string) (err error) {
	fix, err := repo.SnapshotOf(ctx, t.Fix)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, repo.Release(fix)) }()
	files, err := repo.FS(fix)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // no link in the base leads a write out of it
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range t.Tests {
		if err := check.Lay(root, files, path.Clean(name), bytes.Clone); err != nil {
			return err
		}
	}
	return nil
}
