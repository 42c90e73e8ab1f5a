package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/disk"
)

// Variable names one of the harness's settings in the environment.
func (c CLI) Variable(setting string) string {
	return "REINS_" + strings.ToUpper(strings.ReplaceAll(c.Harness, "-", "_")) + "_" + setting
}

// RequireSandbox refuses an agent that has no sandbox of its own, unless the
// host or the operator's wrapper confines it.
func (c CLI) RequireSandbox(turn harness.Turn) error {
	if turn.Sandbox.Kind != "" {
		return nil
	}
	return fault.New(harness.NoSandbox, "%s has no sandbox of its own, and that of Reins is off", c.Harness).
		Fix("Set sandbox.mode to on, or point %s at a wrapper that confines it and attest to that with %s=true.",
			c.Variable("COMMAND"), c.Variable("EXTERNAL_ISOLATION"))
}

// Inspect finds the program and checks its version, which takes a process and
// so is never done for a run.
func (c CLI) Inspect(ctx context.Context, launch harness.Launcher, command string, getenv func(string) string) (harness.Installation, error) {
	program, err := c.Find(command, getenv)
	if err != nil {
		return harness.Installation{}, err
	}
	found := harness.Installation{Path: program.Path, Version: c.pythonVersion(program)}
	if found.Version == "" {
		found.Version = program.Version(ctx, launch)
	}
	found.Notes = c.VersionNotes(found.Version)
	return found, nil
}

// pythonVersion reads the version from the program's virtual environment, if it
// has one. Asking would take seconds.
func (c CLI) pythonVersion(p Program) string {
	venv := os.DirFS(filepath.Dir(filepath.Dir(disk.Resolve(p.Path))))
	if found, _ := fs.Glob(venv, "lib/python*/site-packages/"+c.Package+"-[0-9]*.dist-info"); len(found) == 1 {
		_, version, _ := strings.Cut(path.Base(found[0]), "-")
		return strings.TrimSuffix(version, ".dist-info")
	}
	return ""
}

// VersionNotes warns of a version that is unknown, or older than the one tested.
func (c CLI) VersionNotes(version string) []string {
	switch {
	case c.Tested == "":
	case version == "":
		return []string{"It did not tell its version, so it may not start. Reinstall it with `" + c.installer() + "`."}
	case slices.Compare(numbers(version), numbers(c.Tested)) < 0:
		return []string{fmt.Sprintf("Version %s is older than the tested %s and may lack what Reins relies on. Update it with `%s`.", version, c.Tested, c.installer())}
	}
	return nil
}

func (c CLI) installer() string { return cmp.Or(c.Install, "npm install -g "+c.Package) }

func numbers(version string) (parts []int) {
	version, _, _ = strings.Cut(version, "-")
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part) // a word counts as zero
		parts = append(parts, n)
	}
	return parts
}

// Servers returns the definitions of a turn's MCP servers, for an agent whose
// own set-up is not consulted.
func Servers(turn harness.Turn) (map[string]harness.MCPServer, error) {
	named := map[string]harness.MCPServer{}
	for _, name := range turn.MCPServers {
		server, ok := turn.Servers[name]
		if named[name] = server; !ok {
			return nil, fault.New(fault.NotFound, "no MCP server is called %q", name).Fix("Define it as [mcp.%s] in the config.toml of Reins.", name)
		}
	}
	return named, nil
}

// OpenLeft opens what an agent may have put at a path, if it is a regular file. A
// pipe would keep its reader waiting for ever.
func OpenLeft(path string) (*os.File, os.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil, errors.Join(fmt.Errorf("%s is not a regular file", path), err, f.Close())
	}
	return f, info, nil
}

// A Folder is files by name. Each is a string, another Folder, or a value to be
// saved as JSON.
type Folder map[string]any

// Furnish writes files into a folder in which an agent has been at work, so it
// follows no link out of it. Whatever had one of their names is replaced whole.
func Furnish(dir string, files Folder) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return furnish(root, ".", files)
}

func furnish(root *os.Root, dir string, files Folder) error {
	for name, value := range files {
		name = filepath.Join(dir, name)
		err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.RemoveAll(name))
		if err != nil {
			return err
		}
		switch value := value.(type) {
		case Folder:
			err = furnish(root, name, value)
		case string:
			err = root.WriteFile(name, []byte(value), 0o600)
		default:
			data, encodeErr := json.Marshal(value)
			err = errors.Join(encodeErr, root.WriteFile(name, data, 0o600))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
