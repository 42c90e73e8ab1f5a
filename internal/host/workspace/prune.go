package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/host/disk"
)

const (
	tidyEvery = 24 * time.Hour
	// warmFor is how long tidying spares a workspace's latest tree and stamps, which
	// save its next snapshot from reading and copying every file again.
	warmFor = 30 * 24 * time.Hour
	// briefFor is how long a brief snapshot outlives a process that failed to release it.
	briefFor = 7 * 24 * time.Hour
)

// Prune frees the space of all released snapshots, those of every workspace
// that shares this one's state folder. While one is being taken it does nothing.
func (w *Workspace) Prune(ctx context.Context) error { return unusable(w.store.prune(ctx, nil)) }

// MarkBrief says that snapshots serve only this process. If it is killed, they
// are released a week later.
func (w *Workspace) MarkBrief(snapshots ...Snapshot) {
	for _, s := range snapshots {
		_ = os.WriteFile(w.holdPath(s), []byte("brief"), 0o600) // an unmarked one costs only space
	}
}

// tidy prunes now and then, so that the store does not grow with every check.
func (s store) tidy() error {
	marker := s.path("cache", "tidied")
	info, err := os.Stat(marker)
	if err == nil && time.Since(info.ModTime()).Abs() < tidyEvery {
		return nil
	}
	if writeErr := writeFile(marker, nil); writeErr != nil || err != nil {
		return writeErr
	}
	holds, _ := os.ReadDir(s.path("holds"))
	for _, hold := range holds {
		if info, err := hold.Info(); err == nil && info.Size() > 0 && time.Since(info.ModTime()) > briefFor {
			_ = os.Remove(s.path("holds", hold.Name())) // the next tidying tries again
		}
	}
	var warm []string
	for _, kind := range []string{"last", "stamps"} { // a file for each workspace, which may be gone
		entries, _ := os.ReadDir(s.path("cache", kind))
		for _, entry := range entries {
			path := s.path("cache", kind, entry.Name())
			if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) >= warmFor {
				_ = os.Remove(path) // likewise
			} else if kind == "last" {
				warm = append(warm, readLine(path))
			}
		}
	}
	return s.prune(context.Background(), warm)
}

// prune removes what neither a hold nor one of the spare trees needs.
func (s store) prune(ctx context.Context, spare []string) error {
	lock := flock.New(s.path("lock"))
	defer lock.Close()
	if ok, err := lock.TryLock(); !ok {
		return disk.IgnoreMissing(err)
	}
	holds, err := os.ReadDir(s.path("holds"))
	if disk.IgnoreMissing(err) != nil {
		return err
	}
	live := liveSet{s, map[string]bool{}, map[digest]bool{}}
	for _, hold := range holds {
		id, _, _ := strings.Cut(hold.Name(), ".")
		if err := live.add(id); err != nil {
			return err // its blobs are unknown, so none may go
		}
	}
	for _, id := range spare {
		_ = live.add(id) // it may have been pruned before
	}
	abandoned, _ := fs.Glob(os.DirFS(s.dir), "tmp-*")
	for _, name := range append(abandoned, "cache/objects") {
		if err := os.RemoveAll(s.path(name)); err != nil {
			return err
		}
	}
	for _, dir := range []string{s.path("trees"), s.path("blobs")} {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !live.paths[path] {
				err = os.Remove(path)
			}
			return errors.Join(disk.IgnoreMissing(err), ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A liveSet gathers the files of the store that some trees need.
type liveSet struct {
	store store
	paths map[string]bool
	blobs map[digest]bool // trees share most of theirs
}

func (l liveSet) add(id string) error {
	path := l.store.path("trees", id)
	if l.paths[path] {
		return nil
	}
	t, err := l.store.tree(id)
	if err != nil {
		return err
	}
	l.paths[path] = true
	for _, f := range t.files {
		if !l.blobs[f.sum] {
			l.blobs[f.sum], l.paths[l.store.blobPath(f.sum)] = true, true
		}
	}
	return nil
}
