package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/fault"
)

// A store keeps file contents and trees under their SHA-256 digests:
//
//	blobs/ab/cdef…   the bytes of one file
//	trees/DIGEST     one tree
//	holds/DIGEST.ID  a file for each snapshot of that tree, empty unless it is brief
//	cache/           what can be worked out again
//	tmp-*            work in progress, under the shared lock
//
// A blob is in place before a tree names it, and a tree before a hold does.
// Pruning removes them in the opposite order, alone under the lock.
type store struct {
	dir    string
	recent *recentTrees
}

// recentTrees saves reading and checking a tree again at each step of one
// operation. Trees never change, so they can be shared.
type recentTrees struct {
	mu    sync.Mutex
	ids   [4]string
	trees [4]*tree
	next  int
}

func (r *recentTrees) get(id string) *tree {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.Index(r.ids[:], id); i >= 0 {
		return r.trees[i]
	}
	return nil
}

func (r *recentTrees) add(id string, t *tree) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.ids[:], id) {
		r.ids[r.next], r.trees[r.next], r.next = id, t, (r.next+1)%len(r.ids)
	}
}

func (s store) path(elem ...string) string {
	return filepath.Join(append([]string{s.dir}, elem...)...)
}

func (s store) blobPath(sum digest) string {
	name := sum.String()
	return s.path("blobs", name[:2], name[2:])
}

// has checks the size too, since a power cut can leave a new file empty.
func (s store) has(f file) bool {
	info, err := os.Stat(s.blobPath(f.sum))
	return err == nil && info.Size() == f.size
}

// put stores the bytes of r, which are expected to number size.
func (s store) put(r io.Reader, size int64) (f file, err error) {
	if size < 1<<20 {
		buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		if f.size, err = buf.ReadFrom(r); err != nil {
			return f, err
		}
		if f.sum = sha256.Sum256(buf.Bytes()); s.has(f) {
			return f, nil
		}
		return f, writeFile(s.blobPath(f.sum), buf.Bytes())
	}
	tmp, err := createTemp(s.dir)
	if err != nil {
		return f, err
	}
	defer os.Remove(tmp.Name())
	f, err = hash(io.TeeReader(r, tmp))
	path := s.blobPath(f.sum)
	if err := errors.Join(err, tmp.Close(), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return f, err
	}
	return f, os.Rename(tmp.Name(), path)
}

func (s store) putTree(t *tree) (string, error) {
	data := t.encode()
	id := digest(sha256.Sum256(data)).String()
	s.recent.add(id, t)
	if info, err := os.Stat(s.path("trees", id)); err == nil && info.Size() == int64(len(data)) {
		return id, nil
	}
	return id, unusable(writeFile(s.path("trees", id), data))
}

func (s store) tree(id string) (*tree, error) {
	if t := s.recent.get(id); t != nil {
		if _, err := os.Stat(s.path("trees", id)); err == nil { // it may have been pruned
			return t, nil
		}
	}
	data, err := os.ReadFile(s.path("trees", id))
	if err != nil || digest(sha256.Sum256(data)).String() != id {
		return nil, fault.New(SnapshotLost, "snapshot %.12s was released or is damaged", id).
			Fix("Use the REINS_HOME in which it was taken, or restore that folder from a backup.")
	}
	t, ok := decodeTree(string(data))
	if !ok {
		return nil, fault.New(SnapshotLost, "snapshot %.12s is in a newer format", id).Fix("Upgrade Reins.")
	}
	s.recent.add(id, t)
	return t, nil
}

// share keeps pruning away until the returned function is called.
func (s store) share(ctx context.Context) (func(), error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, unusable(err)
	}
	lock := flock.New(s.path("lock"))
	if _, err := lock.TryRLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, unusable(err)
	}
	return func() { _ = lock.Close() }, nil
}

// writeFile replaces a private file at once. It does not sync, which would cost
// a disk flush for each file of a first snapshot; readers check digests instead.
func writeFile(path string, data []byte) error {
	tmp, err := createTemp(filepath.Dir(path))
	if err != nil {
		return err
	}
	_, err = tmp.Write(data)
	if err = errors.Join(err, tmp.Close()); err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
	}
	return err
}

func createTemp(dir string) (*os.File, error) {
	tmp, err := os.CreateTemp(dir, "tmp-")
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			tmp, err = os.CreateTemp(dir, "tmp-")
		}
	}
	return tmp, err
}

func unusable(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fault.New(fault.Unavailable, "cannot use the snapshot store: %w", err).
		Fix("Check that REINS_HOME is writable and that its disk has room.")
}
