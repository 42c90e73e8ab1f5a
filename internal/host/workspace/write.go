package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/internal/host/disk"
)

// write carries out the steps, and takes them back if one fails. What they
// replace is stored first, whatever its size.
func (m *merger) write(ctx context.Context) error {
	for _, step := range m.steps {
		if step.old.exists() {
			if err := m.w.keep(ctx, step.old); err != nil {
				return err
			}
		}
	}
	order := m.ordered()
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // to stop halfway is worse than to finish
	for i, step := range order {
		if err := m.replace(ctx, step.path, step.old, step.new); err != nil {
			for _, done := range slices.Backward(order[:i]) {
				if undoErr := m.replace(ctx, done.path, done.new, done.old); undoErr != nil {
					err = fmt.Errorf("%w; and %q could not be put back", err, done.path)
				}
			}
			return err
		}
	}
	return nil
}

// ordered puts deletions first, since they may clear the way for the rest.
func (m *merger) ordered() []pair {
	var order []pair
	for _, deletes := range []bool{true, false} {
		for _, step := range m.steps {
			if step.new.exists() != deletes {
				order = append(order, step)
			}
		}
	}
	return order
}

// replace turns one path from old to new in a single step, unless it has been
// edited meanwhile.
func (m *merger) replace(ctx context.Context, path string, old, want file) error {
	w, abs := m.w, m.w.abs(path)
	if w.obstacle(path) != "" {
		return errConflicts(path)
	}
	tmp := w.draft(path)
	defer w.removeEmptyParents(path)
	if want.exists() {
		defer os.Remove(tmp)
		if err := errors.Join(os.MkdirAll(filepath.Dir(abs), 0o777), disk.IgnoreMissing(os.Remove(tmp))); err != nil {
			return unwritable(path, err)
		}
		if err := m.to.create(tmp, want, true); err != nil {
			return unwritable(path, err)
		}
	}
	if have, err := w.current(ctx, path); err != nil {
		return err
	} else if !have.same(old) {
		return errConflicts(path)
	}
	if !want.exists() {
		return unwritable(path, os.Remove(abs))
	}
	if !old.exists() {
		removeEmptyFolders(abs)
	}
	return unwritable(path, os.Rename(tmp, abs))
}

// draft is where the new version of a path is written. The name is fixed, so that
// it can be cleared up after a kill.
func (w *Workspace) draft(path string) string {
	return filepath.Join(filepath.Dir(w.abs(path)), ".reins-"+nameFor(path))
}

func (w *Workspace) removeEmptyParents(path string) {
	cwd, _ := os.Getwd()
	for dir := parent(path); dir != "" && w.abs(dir) != cwd; dir = parent(dir) {
		info, err := os.Lstat(w.abs(dir))
		if missing(err) {
			continue // a process that was killed got this far
		}
		if err != nil || !info.IsDir() || os.Remove(w.abs(dir)) != nil {
			return
		}
	}
}

// removeEmptyFolders removes the folder at abs if it holds only other folders.
func removeEmptyFolders(abs string) {
	var dirs []string
	_ = filepath.WalkDir(abs, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return err
	})
	for _, dir := range slices.Backward(dirs) {
		_ = os.Remove(dir) // the rename that follows reports what is left
	}
}
