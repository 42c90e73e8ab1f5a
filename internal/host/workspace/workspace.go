// Package workspace reads and changes a working folder: its fingerprint, its
// snapshots, the differences between them, and isolated copies of it.
//
// Git is asked which paths belong to the folder and nothing about their
// content, so no git setting can hide an edit. Bytes are hashed here and kept
// in a store of their own, apart from the user's repository. Only [Workspace.Merge]
// and [Workspace.Restore] write into the folder, and nothing writes into its .git.
package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

// Codes of this package's failures.
const (
	GitFailed      fault.Code = "git_failed"           // git is missing or refused
	Unreadable     fault.Code = "workspace_unreadable" // a file cannot be read, or never holds still
	Unwritable     fault.Code = "workspace_unwritable" // a file cannot be replaced
	NoSuchRevision fault.Code = "unknown_revision"     // the repository has no such commit
	SnapshotLost   fault.Code = "snapshot_unavailable" // a snapshot, or one file of it, is not in the store
	MergeConflict  fault.Code = "merge_conflict"       // the folder has changes that a merge would overwrite
)

// A Workspace is one checkout of a repository, or a plain folder. It holds
// nothing open and is safe for concurrent use.
type Workspace struct {
	Location
	IsRepo bool

	store store
	omit  []string // absolute paths that are no part of any workspace
}

// Open returns the workspace that dir belongs to. Snapshots and caches go below
// stateDir, which is created when first needed. That folder and those in omit
// are left out of the workspace, and one that lies inside them does not belong
// to a repository around them.
func Open(ctx context.Context, dir, stateDir string, omit ...string) (*Workspace, error) {
	dir, err := disk.Folder(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{omit: canonicalAll(append(slices.Clip(omit), stateDir))}
	w.store = store{w.omit[len(omit)], &recentTrees{}}
	w.Location = Locate(dir, w.omit...)
	if w.Root != dir && w.ignoredByDotfiles(ctx, dir) {
		w.Location = Location{Root: dir}
	}
	w.IsRepo = w.GitDir != ""
	return w, nil
}

// ignoredByDotfiles reports whether dir is in a repository only because the
// home folder is one, which ignores it. That repository would see no edit.
func (w *Workspace) ignoredByDotfiles(ctx context.Context, dir string) bool {
	if home, err := os.UserHomeDir(); err != nil || disk.Canonical(home) != w.Root {
		return false
	}
	_, err := w.repo().run(ctx, nil, "check-ignore", "-q", "--", dir)
	return err == nil
}

func (w *Workspace) repo() repo { return repo{Location: w.Location} }

func (w *Workspace) abs(path string) string { return filepath.Join(w.Root, filepath.FromSlash(path)) }

// omitted returns the relative paths that this workspace leaves out.
func (w *Workspace) omitted() []string {
	paths := w.included()
	for _, path := range w.omit {
		if rel, err := filepath.Rel(w.Root, path); err == nil && rel != "." && filepath.IsLocal(rel) {
			paths = append(paths, filepath.ToSlash(rel))
		}
	}
	return paths
}

// A pathSet holds files and whole folders, by slash-separated relative path.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, path := range paths {
		set[strings.TrimSuffix(path, "/")] = true
	}
	return set
}

// covers reports whether path, or a folder above it, is in the set.
func (s pathSet) covers(path string) bool {
	for ; path != "" && len(s) > 0; path = parent(path) {
		if s[path] {
			return true
		}
	}
	return false
}

// parent returns the folder of a relative path, and "" at the top.
func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// canonicalAll is [disk.Canonical] for each path. One that lies directly in an earlier
// one, and is no link, is not walked from the root again.
func canonicalAll(paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		if up := slices.Index(paths[:i], filepath.Dir(path)); up >= 0 {
			if info, err := os.Lstat(path); err != nil || info.Mode().Type() == fs.ModeDir {
				resolved[i] = filepath.Join(resolved[up], filepath.Base(path))
				continue
			}
		}
		resolved[i] = disk.Canonical(path)
	}
	return resolved
}

// nameFor returns a file name that stands for key.
func nameFor(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:16])
}

// records splits output whose records end in NUL.
func records(out string) []string {
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(s string) bool { return s == "" })
}
