package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

// includeFile names, in the syntax of .gitignore, the untracked files that a
// new checkout needs.
const includeFile = ".worktreeinclude"

// Isolate makes a separate checkout at dest with the content of a snapshot.
//
// It has a repository of its own, at the snapshot's commit, which borrows this
// one's objects and writes nothing here. The copy of a plain folder gets a new
// repository. Ignored files that .worktreeinclude names are copied too, and are
// in none of the new workspace's fingerprints or snapshots.
func (w *Workspace) Isolate(ctx context.Context, dest string, s Snapshot) (_ *Workspace, err error) {
	src, err := w.source(s)
	if err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(dest); len(entries) > 0 {
		return nil, fault.New(fault.Conflict, "%s is not empty", dest).Fix("Name a new folder.")
	}
	iso := &Workspace{Location: Location{Root: disk.Canonical(dest)}, IsRepo: true, store: w.store, omit: w.omit}
	if err := iso.markIsolated(w.Root, nil); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = iso.Remove() // the first error says more
		}
	}()
	if err := w.narrow(ctx, src); err != nil {
		return nil, err
	}
	if err := src.export(ctx, iso.Root); err != nil {
		return nil, err
	}
	checkouts := src.checkouts
	if len(checkouts) == 0 || checkouts[0].prefix != "" {
		checkouts = slices.Concat([]checkout{{}}, checkouts) // the store shares its own
	}
	for _, c := range slices.Backward(checkouts) {
		if err := iso.initCheckout(ctx, c, src.tree, checkouts); err != nil {
			return nil, err
		}
	}
	iso.Location = locateAt(iso.Root)
	included, err := w.copyIncluded(ctx, iso, src.tree)
	if err != nil {
		return nil, err
	}
	return iso, iso.markIsolated(w.Root, included)
}

// narrow marks the files of a commit that this sparse checkout leaves out.
func (w *Workspace) narrow(ctx context.Context, src *source) error {
	if !w.IsRepo || readLine(filepath.Join(w.GitDir, "info", "sparse-checkout")) == "" {
		return nil
	}
	now, _, err := w.scan(ctx)
	if err != nil {
		return err
	}
	src.tree = &tree{slices.Clone(src.files), src.checkouts, src.ignored} // the store shares its own
	for i, f := range src.files {
		if here := now.file(f.path); here.sparse && here.same(f) {
			src.files[i].sparse = true
		}
	}
	return nil
}

// An isolated workspace has a note in the store, out of its agent's reach: the
// workspace that it came from, then the paths that were included.
const noteFormat = "reins isolate 1\n"

func (w *Workspace) notePath() string { return w.store.path("isolated", nameFor(w.Root)) }

func (w *Workspace) markIsolated(origin string, included []string) error {
	e := encoder(noteFormat)
	e.text(origin)
	e.text(included...)
	return unusable(writeFile(w.notePath(), e))
}

func (w *Workspace) note() (origin string, included []string) {
	data, _ := os.ReadFile(w.notePath())
	d := newDecoder(string(data), noteFormat)
	return d.text(), records(d.rest)
}

func (w *Workspace) included() []string {
	_, included := w.note()
	return included
}

// Origin returns the root of the workspace that this one is an isolated copy
// of, or "" if it is none.
func (w *Workspace) Origin() string {
	origin, _ := w.note()
	return origin
}

// Remove deletes a workspace that [Workspace.Isolate] made, and refuses any
// other. Its snapshots stay.
func (w *Workspace) Remove() error {
	if w.Origin() == "" {
		return fault.New(fault.Conflict, "%s is not an isolated copy", w.Root).Fix("Remove it by hand if you mean to.")
	}
	if err := RemoveAll(w.Root); err != nil {
		return err
	}
	return unusable(errors.Join(
		disk.IgnoreMissing(os.Remove(w.cachePath())),
		disk.IgnoreMissing(os.Remove(w.store.path("cache", "last", nameFor(w.Root)))),
		os.Remove(w.notePath())))
}

// copyIncluded copies the untracked files that .worktreeinclude names and the
// snapshot lacks, and returns their paths.
func (w *Workspace) copyIncluded(ctx context.Context, iso *Workspace, t *tree) ([]string, error) {
	if readLine(w.abs(includeFile)) == "" {
		return nil, nil
	}
	r, err := w.at(w.Root)
	if err != nil {
		return nil, err
	}
	out, err := r.run(ctx, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+w.abs(includeFile))
	if err != nil {
		return nil, err
	}
	omit := newPathSet(slices.DeleteFunc(w.omitted(), newPathSet(w.included()).covers))
	paths := slices.DeleteFunc(records(out), func(path string) bool {
		return strings.HasSuffix(path, "/") || omit.covers(path) || t.file(path).exists()
	})
	var copied []string
	for _, path := range paths {
		if iso.blocked(path, nil) {
			continue
		}
		if err := cmp.Or(ctx.Err(), unwritable(path, copyFile(w.abs(path), iso.abs(path)))); err != nil {
			return nil, err
		}
		copied = append(copied, path)
	}
	return copied, nil
}

func copyFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	f, err := read(from, func(r io.Reader, _ int64) (file, error) {
		out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return file{}, err
		}
		_, err = io.Copy(out, r)
		return file{}, errors.Join(err, out.Close())
	})
	if err != nil || !f.exists() {
		return err
	}
	return os.Chmod(to, f.perm)
}

// RemoveAll is [disk.RemoveAll], and explains a failure.
func RemoveAll(dir string) error { return unwritable(dir, disk.RemoveAll(dir)) }
