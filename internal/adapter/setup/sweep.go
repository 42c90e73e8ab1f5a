package setup

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/disk"
)

// Sweeper returns a function that removes those of the named paths below dirs
// that do not exist now and will then be empty, last name first. A sandbox
// protects an absent path by mounting over an empty stand-in, which a CLI that
// is stopped leaves behind.
func Sweeper(dirs []string, names ...string) (sweep func()) {
	var absent []string
	for _, dir := range dirs {
		for _, name := range names {
			if _, err := os.Lstat(filepath.Join(dir, name)); os.IsNotExist(err) {
				absent = append(absent, filepath.Join(dir, name))
			}
		}
	}
	return func() {
		for _, path := range slices.Backward(absent) {
			// The agent may have made a link on the way, to lead elsewhere. A sticky
			// folder is a stand-in that the sandbox of another run still needs.
			if info, err := os.Lstat(path); err == nil && disk.Resolve(path) == path && info.Mode()&os.ModeSticky == 0 && (info.IsDir() || info.Size() == 0) {
				_ = os.Remove(path) // fails on a folder that holds something
			}
		}
	}
}

// Folders returns the workspace and then the roots of a turn, with links resolved.
func Folders(turn harness.Turn) []string {
	folders := []string{disk.Resolve(turn.Dir)}
	for _, root := range turn.Roots {
		folders = append(folders, disk.Resolve(root))
	}
	return folders
}
