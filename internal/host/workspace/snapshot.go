package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

// MaxKept is the size above which a snapshot records a file's digest and does
// not copy its bytes.
const MaxKept = 100 << 20

// A Snapshot names the kept content of a workspace or a commit. Any workspace
// with the same state folder can use it until it is released.
type Snapshot struct {
	Fingerprint
	Head string `json:"head,omitempty"` // the commit that it is, or was taken on
	Root string `json:"root"`           // the workspace that it was taken in
	Tree string `json:"tree"`           // its name in the store
	Hold string `json:"hold"`           // tells it from other snapshots of that tree
}

var errMoved = errors.New("a file changed while it was being copied")

// Snapshot keeps the present content of the workspace. It copies only the files
// that the store lacks.
func (w *Workspace) Snapshot(ctx context.Context) (Snapshot, error) {
	unlock, err := w.store.share(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	defer unlock()
	for range 5 {
		var s Snapshot
		if s, err = w.snapshot(ctx); !errors.Is(err, errMoved) {
			return s, err
		}
	}
	return Snapshot{}, fault.New(Unreadable, "%w", err).Fix("Stop the program that writes it, or list it in .gitignore.")
}

func (w *Workspace) snapshot(ctx context.Context) (Snapshot, error) {
	var ignored []string
	var g errgroup.Group
	g.Go(func() (err error) { ignored, err = w.listIgnored(ctx, ""); return err })
	t, fp, err := w.scan(ctx)
	if listErr := g.Wait(); err != nil || listErr != nil {
		return Snapshot{}, cmp.Or(err, listErr)
	}
	s := Snapshot{Fingerprint: fp, Root: w.Root}
	t.ignored = ignored
	for _, c := range t.checkouts {
		if c.prefix == "" {
			s.Head = c.head
			continue
		}
		more, err := w.listIgnored(ctx, c.prefix)
		if err != nil {
			return Snapshot{}, err
		}
		t.ignored = append(t.ignored, more...)
	}

	// The blobs of the last snapshot are there for as long as its tree is.
	lastPath := w.store.path("cache", "last", nameFor(w.Root))
	lastID := readLine(lastPath)
	last, err := w.store.tree(lastID)
	if err != nil {
		last = &tree{}
	}
	fresh := compare(last, t)
	err = inParallel(ctx, len(fresh), 1, func(i, _ int) error {
		if f := fresh[i].new; f.exists() && f.mode != submodule && !f.sparse && f.size <= MaxKept {
			return w.keep(ctx, f)
		}
		return nil
	})
	if err != nil {
		return Snapshot{}, err
	}
	if s.Tree, err = w.store.putTree(t); err != nil {
		return Snapshot{}, err
	}
	if s.Tree != lastID {
		_ = writeFile(lastPath, []byte(s.Tree)) // only a shortcut
	}
	return w.hold(s)
}

// keep copies a working file into the store.
func (w *Workspace) keep(ctx context.Context, f file) error {
	if w.store.has(f) {
		return nil
	}
	got, err := read(w.abs(f.path), func(r io.Reader, size int64) (file, error) {
		// Reading no more than was hashed lets a log that only grows be kept.
		return w.store.put(io.LimitReader(cancelable{ctx, r}, f.size), min(size, f.size))
	})
	if missing(err) || err == nil && got.sum != f.sum {
		return fault.New(Unreadable, "%w: %q", errMoved, f.path).Fix("Try again once nothing is writing it.")
	}
	return unusable(err)
}

func (w *Workspace) hold(s Snapshot) (Snapshot, error) {
	s.Hold = rand.Text()
	err := errors.Join(os.MkdirAll(w.store.path("holds"), 0o700), os.WriteFile(w.holdPath(s), nil, 0o600))
	return s, unusable(err)
}

func (w *Workspace) holdPath(s Snapshot) string {
	return w.store.path("holds", filepath.Base(s.Tree+"."+s.Hold))
}

// Release gives snapshots up. Their space is freed by [Workspace.Prune], or else
// by a later Release. Releasing one twice, or the zero Snapshot, does nothing.
func (w *Workspace) Release(snapshots ...Snapshot) error {
	var errs []error
	for _, s := range snapshots {
		if s.Hold != "" {
			errs = append(errs, disk.IgnoreMissing(os.Remove(w.holdPath(s))))
		}
	}
	_ = w.store.tidy() // the caller's own work is done, and Prune reports what is wrong
	return unusable(errors.Join(errs...))
}

// Ignored returns what was in the folder, but ignored, when a snapshot was taken.
// A folder that is ignored as a whole is one path that ends in a slash.
func (w *Workspace) Ignored(s Snapshot) ([]string, error) {
	t, err := w.store.tree(s.Tree)
	if err != nil {
		return nil, err
	}
	return t.ignored, nil
}

// Keeps reports whether the store has the bytes of every file that changed
// between two snapshots, so that their folder is not needed to apply the change.
func (w *Workspace) Keeps(from, to Snapshot) (bool, error) {
	a, b, err := w.sources(from, to)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(edits(a.tree, b.tree), func(p pair) bool { return p.new.hasBytes() && !w.store.has(p.new) }), nil
}

// A source is a snapshot that has been opened for reading.
type source struct {
	*tree
	store store
	roots []string // folders that may still have a file that was too large to keep
}

func (w *Workspace) source(s Snapshot) (*source, error) {
	t, err := w.store.tree(s.Tree)
	return &source{t, w.store, []string{s.Root, w.Root}}, err
}

func (w *Workspace) sources(from, to Snapshot) (a, b *source, err error) {
	if a, err = w.source(from); err == nil {
		b, err = w.source(to)
	}
	return a, b, err
}

// open finds the bytes of f: in the store, or else where they were first seen.
func (s *source) open(f file) (*os.File, error) {
	if s.store.has(f) {
		return os.Open(s.store.blobPath(f.sum))
	}
	var places []string
	for _, c := range s.checkouts {
		name := f.sum.String()
		places = append(places, filepath.Join(c.commonDir, "lfs", "objects", name[:2], name[2:4], name))
	}
	for _, root := range s.roots {
		places = append(places, filepath.Join(root, f.path))
	}
	for _, place := range places {
		if info, err := os.Lstat(place); err != nil || info.Size() != f.size {
			continue
		}
		if got, err := read(place, func(r io.Reader, _ int64) (file, error) { return hash(r) }); err == nil && got.mode.isFile() && got.sum == f.sum {
			return os.Open(place)
		}
	}
	return nil, fault.New(SnapshotLost, "the snapshot has only a digest of %q: the file is over %d MB, or git never fetched it", f.path, MaxKept>>20).
		Fix("Put that version of the file back by hand or with git, then repeat the command.")
}

// copy writes the bytes of f to dst, and checks them.
func (s *source) copy(dst io.Writer, f file) error {
	r, err := s.open(f)
	if err != nil {
		return err
	}
	defer r.Close()
	got, err := hash(io.TeeReader(r, dst))
	if err == nil && got.sum != f.sum {
		return fault.New(SnapshotLost, "the kept copy of %q is damaged", f.path).Fix("Remove %s, or restore it from a backup.", r.Name())
	}
	return err
}
