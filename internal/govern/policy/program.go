package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
)

// FindProgram looks for the command's folder below root and, if its line begins with the
// plain name of a program, for that on the search path.
func (c Command) FindProgram(root, searchPath string) error {
	dir := filepath.Join(root, c.Dir)
	if _, err := os.Stat(dir); err != nil {
		return fault.New(fault.NotFound, "the folder %s is not in the checkout", c.Dir).Fix("Check it out, or correct `dir` in the policy.")
	}
	name := strings.Fields(c.Run)[0]
	builtins := strings.Fields(". : [ ! case cd command eval exec exit export for if set source trap ulimit umask unset until while")
	if strings.ContainsAny(name, "=$({'\"`~;&|<>#") || slices.Contains(builtins, name) {
		return nil
	}
	places := filepath.SplitList(searchPath)
	if filepath.IsAbs(name) {
		places = []string{""}
	} else if strings.Contains(name, "/") {
		places = []string{dir}
	}
	for _, place := range places {
		if _, err := os.Stat(filepath.Join(place, name)); err == nil {
			return nil
		}
	}
	return fault.New(fault.NotFound, "the program %s is not installed", name).Fix("Install it, or correct `run` in the policy.")
}
