package app

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

// projectPath turns a path that was typed in dir into one from the root of the
// checkout. A path that makes sense only from the root is taken from there.
func projectPath(root, dir, typed string) (path string, inside bool) {
	path = filepath.FromSlash(strings.ReplaceAll(strings.TrimSpace(typed), `\`, "/"))
	exists := func(base string) bool {
		first, _, _ := strings.Cut(path, string(filepath.Separator))
		_, err := os.Lstat(filepath.Join(base, first))
		return err == nil
	}
	switch {
	case filepath.IsAbs(path):
		path = disk.Resolve(path)
	case dir != root && !exists(dir) && exists(root):
		path = filepath.Join(root, path)
	default:
		path = filepath.Join(dir, path)
	}
	path, err := filepath.Rel(root, path)
	return filepath.ToSlash(path), err == nil && filepath.IsLocal(path)
}

func (a *App) pathInProject(root, typed string) (string, error) {
	path, inside := projectPath(root, a.dir, typed)
	if !inside {
		return "", fault.New(fault.Usage, "%q lies outside the project", typed).Fix("Name a path below %s.", root)
	}
	return path, nil
}
