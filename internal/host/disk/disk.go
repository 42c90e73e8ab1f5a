// Package disk holds the few operations on paths and folders that packages os and
// filepath leave to their callers.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reins/reins/fault"
)

// Resolve follows the symbolic links in as much of a path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(Resolve(dir), filepath.Base(path))
	}
	return path
}

// Canonical makes a path absolute, and then resolves it.
func Canonical(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	return Resolve(path)
}

// Folder returns the canonical path of a folder, which must exist.
func Folder(dir string) (string, error) {
	path, err := filepath.Abs(dir)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.IsDir() {
		return "", fault.New(fault.NotFound, "%q is not a folder", dir).Fix("Name a folder that exists.")
	}
	return path, nil
}

// Within reports whether path is dir or lies below it, going by their names alone.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Exists reports whether anything is at path, be it only a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// RemoveAll is [os.RemoveAll], and also removes folders that were made read-only,
// as Go's module cache is.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// The second attempt reports whatever this leaves in the way.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// IgnoreMissing returns err, unless it says that a file is not there.
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// CreateOnce makes a private file appear whole, unless there is one at path, and
// returns what the file holds. Of processes that race, all get the first one's data.
func CreateOnce(path string, data []byte) ([]byte, error) {
	f, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return nil, err
	}
	// Unlike a rename, a link replaces nothing.
	if err := os.Link(f.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}
