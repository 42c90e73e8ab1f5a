// Package setup prepares what every vendor CLI needs before a turn: its
// executable, the user's login, the repository's instructions and skills, and
// somewhere for builds to write.
package setup

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/text"
)

// A CLI describes a vendor's program.
type CLI struct {
	Harness    string // its name in Reins
	Executable string // its name on PATH
	Package    string // its name on npm or PyPI
	Install    string // the command that installs it, if it is not on npm
	Tested     string // the version that the conformance suite passed with
}

// A Program is a CLI as it is installed here.
type Program struct {
	Path string
	Env  []string
	// Custom is true of a configured command other than the vendor's package.
	// It may be a wrapper that brings its own credentials.
	Custom bool
}

// Find locates the CLI, or the command that is configured in its place.
func (c CLI) Find(command string, getenv func(string) string) (Program, error) {
	path := lookPath(cmp.Or(command, c.Executable), getenv)
	if path == "" {
		remedy := "Install it"
		if c.Package != "" || c.Install != "" {
			remedy += " with `" + c.installer() + "`"
		}
		return Program{}, fault.New(harness.NotInstalled, "its program %q is not installed", cmp.Or(command, c.Executable)).
			Fix("%s, or name its executable in %s.", remedy, c.Variable("COMMAND"))
	}
	target := disk.Resolve(path)
	p := Program{Path: path, Custom: command != "" && !strings.Contains(filepath.ToSlash(target), c.Package)}
	if bin := nodeFolder(path, target); bin != "" && c.Install == "" {
		p.Env = []string{"PATH=" + bin + string(filepath.ListSeparator) + getenv("PATH")}
	}
	return p, nil
}

// nodeFolder finds the Node of the npm prefix that holds the CLI. It has to
// come first on PATH: an old system Node would break a CLI installed by nvm.
func nodeFolder(path, target string) string {
	for _, candidate := range append([]string{target}, wrapped(target)...) {
		prefix, _, ok := strings.Cut(disk.Resolve(candidate), filepath.FromSlash("/lib/node_modules/"))
		if bin := filepath.Join(prefix, "bin"); ok && executable(filepath.Join(bin, "node")) {
			return bin
		}
	}
	if bin := filepath.Dir(path); executable(filepath.Join(bin, "node")) {
		return bin
	}
	return ""
}

// wrapped lists the absolute paths that a small wrapper script mentions.
func wrapped(path string) []string {
	if info, err := os.Stat(path); err != nil || info.Size() > 4<<10 {
		return nil
	}
	script, _ := os.ReadFile(path) // an unreadable wrapper mentions nothing
	var paths []string
	for _, m := range regexp.MustCompile(`"(/[^"\n]+)"|'(/[^'\n]+)'|\s(/\S+)`).FindAllSubmatch(script, -1) {
		paths = append(paths, string(m[1])+string(m[2])+string(m[3]))
	}
	return paths
}

// Output runs the program briefly and returns what it prints, or "" if it fails.
func (p Program) Output(ctx context.Context, launch harness.Launcher, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 25*time.Second)
	defer cancel()
	out := &text.First{Max: 8 << 20}
	if status, err := launch(ctx, harness.Command{Path: p.Path, Args: args, Env: p.Env, Stdout: out}); err != nil || status != 0 {
		return ""
	}
	return out.String()
}

// Version asks the program for its version, and returns "" if it gives none.
func (p Program) Version(ctx context.Context, launch harness.Launcher) string {
	line, _, _ := strings.Cut(p.Output(ctx, launch, "--version"), "\n")
	return regexp.MustCompile(`\d+\.\d+[\w.+-]*`).FindString(line)
}

// lookPath returns the absolute path of an executable, or "". It passes over
// the relative entries of PATH, through which a repository could supply one.
func lookPath(name string, getenv func(string) string) string {
	candidates := []string{name}
	if filepath.Base(name) == name {
		candidates = nil
		for _, dir := range filepath.SplitList(getenv("PATH")) {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			path, _ := filepath.Abs(found) // "" on failure
			return path
		}
	}
	return ""
}

func executable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

// Exists reports whether anything is at the path.
func Exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}
