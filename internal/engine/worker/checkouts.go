package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/workspace"
)

// checkoutsKept is how long a checkout stays after its last use.
const checkoutsKept = time.Hour

// Checkouts keeps a checkout of each tree that runs start from:
//
//	mirrors/NAME/         what has been fetched from one remote
//	checkouts/NAME/       the files of a tree
//	checkouts/NAME.1.json its snapshot, written last
//	checkouts/NAME.use    locked, shared, by each run that uses it
type Checkouts struct {
	Dir string
	// Clones, if any, are the only repositories that are read, and their remotes
	// the only ones that are fetched from.
	Clones []string
	// Permit refuses a folder of this machine that a run may not name.
	Permit func(dir string) error
	Open   func(ctx context.Context, dir string) (*workspace.Workspace, error)
	// Adopt makes a checkout part of a project.
	Adopt func(w *workspace.Workspace, project string) error
}

const snapshotSuffix = ".1.json"

func (c Checkouts) path(kind string, key ...string) string {
	return filepath.Join(c.Dir, kind, fmt.Sprintf("%.10x", sha256.Sum256(fmt.Appendf(nil, "%q", key))))
}

// lock waits for a lock that all workers with this home folder respect.
func lock(ctx context.Context, path string, take func(*flock.Flock, context.Context, time.Duration) (bool, error)) (unlock func(), err error) {
	l := flock.New(path)
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		_, err = take(l, ctx, 10*time.Millisecond)
	}
	return func() { _ = l.Close() }, err
}

// Checkout is [run.Taker.Checkout].
func (c Checkouts) Checkout(ctx context.Context, src run.Source, parcel []byte) (tree workspace.Snapshot, done func(), err error) {
	dir := c.path("checkouts", append([]string{src.Project, src.Commit, src.Content}, c.Clones...)...)
	if done, err = lock(ctx, dir+".use", (*flock.Flock).TryRLockContext); err != nil {
		return tree, nil, err
	}
	if tree, err = kept(dir); err != nil {
		if tree, err = c.make(ctx, dir, src, parcel); err != nil {
			done()
			return tree, nil, err
		}
		c.prune(ctx)
	}
	return tree, done, nil
}

// kept returns the snapshot of a checkout that is whole, and notes the use.
func kept(dir string) (tree workspace.Snapshot, err error) {
	data, err := os.ReadFile(dir + snapshotSuffix)
	if err == nil {
		_, err = os.Stat(dir)
	}
	return tree, cmp.Or(err, json.Unmarshal(data, &tree), os.Chtimes(dir+snapshotSuffix, time.Time{}, time.Now()))
}

func (c Checkouts) make(ctx context.Context, dir string, src run.Source, parcel []byte) (tree workspace.Snapshot, err error) {
	unlock, err := lock(ctx, dir+".make", (*flock.Flock).TryLockContext)
	if err != nil {
		return tree, err
	}
	defer unlock()
	if tree, err = kept(dir); err == nil {
		return tree, nil
	}
	repo, err := c.repository(ctx, src)
	if err != nil {
		return tree, err
	}
	committed, err := repo.SnapshotOf(ctx, src.Commit)
	if err != nil {
		return tree, err
	}
	defer func() { _ = repo.Release(committed) }() // a snapshot that stays costs only space
	if tree, err = repo.Overlay(ctx, committed, parcel); err != nil {
		return tree, err
	}
	if err = c.fill(ctx, repo, dir, src, &tree); err != nil {
		err = errors.Join(err, repo.Release(tree))
	}
	return tree, err
}

func (c Checkouts) fill(ctx context.Context, repo *workspace.Workspace, dir string, src run.Source, tree *workspace.Snapshot) error {
	if tree.Content != src.Content {
		return fault.New(run.CodeUnreachable, "commit %.12s gives this worker other files than the requester has", src.Commit).
			Fix("If the project has submodules, start the worker with --clone and a clone that has the same ones checked out.")
	}
	if err := workspace.RemoveAll(dir); err != nil {
		return err
	}
	w, err := repo.Clone(ctx, dir, *tree)
	if err != nil {
		return err
	}
	tree.Root = w.Root
	data, err := json.Marshal(tree)
	if err := cmp.Or(err, c.Adopt(w, src.Project)); err != nil {
		return err
	}
	return maybe.WriteFile(dir+snapshotSuffix, data, 0o600)
}

// repository finds one that has the commit: on this machine, or else by fetching.
func (c Checkouts) repository(ctx context.Context, src run.Source) (*workspace.Workspace, error) {
	var remotes, reasons []string
	local := c.Clones
	if len(local) == 0 {
		if remotes = []string{src.Remote}; c.Permit(src.Root) == nil {
			local = []string{src.Root} // the requester may be on this machine
		}
	}
	for _, dir := range local {
		w, err := c.Open(ctx, dir)
		if err != nil {
			continue
		}
		if _, err := w.Resolve(ctx, src.Commit); err == nil {
			return w, nil
		}
		if len(c.Clones) > 0 {
			remote, _ := w.Remote(ctx) // without one, there is nothing to fetch
			remotes, reasons = append(remotes, remote), append(reasons, dir+" does not have it")
		}
	}
	for _, remote := range remotes {
		w, err := c.fetch(ctx, remote, src.Commit)
		if err == nil || ctx.Err() != nil {
			return w, err
		}
		reasons = append(reasons, err.Error())
	}
	return nil, fault.New(run.CodeUnreachable, "the worker cannot get commit %.12s: %s", src.Commit, strings.Join(reasons, "; ")).
		Fix("Push the commit to a remote that the worker can read, or start the worker with --clone and a clone that has it. Then `reins retry`.")
}

func (c Checkouts) fetch(ctx context.Context, remote, commit string) (*workspace.Workspace, error) {
	if remote == "" {
		return nil, errors.New("the repository has no remote")
	}
	if filepath.IsAbs(remote) && len(c.Clones) == 0 {
		if err := c.Permit(remote); err != nil {
			return nil, err
		}
	}
	mirror := c.path("mirrors", remote)
	unlock, err := lock(ctx, mirror+".make", (*flock.Flock).TryLockContext)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := workspace.Fetch(ctx, mirror, remote, commit); err != nil {
		return nil, err
	}
	return c.Open(ctx, mirror)
}

// prune removes the checkouts that have long been idle. A failure costs only space.
func (c Checkouts) prune(ctx context.Context) {
	entries, _ := os.ReadDir(filepath.Join(c.Dir, "checkouts"))
	for _, entry := range entries {
		dir, isSnapshot := strings.CutSuffix(filepath.Join(c.Dir, "checkouts", entry.Name()), snapshotSuffix)
		if info, err := entry.Info(); !isSnapshot || err != nil || time.Since(info.ModTime()) < checkoutsKept {
			continue
		}
		use := flock.New(dir + ".use")
		if idle, _ := use.TryLock(); idle {
			tree, _ := kept(dir)
			if w, err := c.Open(ctx, dir); err == nil && os.Remove(dir+snapshotSuffix) == nil {
				_ = errors.Join(w.Release(tree), workspace.RemoveAll(dir), os.Remove(dir+".make"), os.Remove(use.Path()))
			}
		}
		_ = use.Close()
	}
}
