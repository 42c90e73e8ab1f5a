package install

import (
	"bytes"
	"embed"
	"os"
	"path"
	"path/filepath"

	"github.com/reins/reins/fault"
)

//go:embed plugins/hermes/__init__.py plugins/hermes/plugin.yaml
//go:embed plugins/openclaw/*.ts plugins/openclaw/openclaw.plugin.json plugins/openclaw/package.json
var plugins embed.FS

const pluginSource = "memory plugin"

// Hosts reports whether the client gets the memory plugin, and no MCP server.
func (t Target) Hosts() bool { return t.Client == hermes || t.Client == openClaw }

// hostPlacements puts the plugin where its host finds it, and selects it. Both
// hosts have a command that changes a setting, but it drops the file's comments.
func (t Target) hostPlacements(program string) (all []placement) {
	dir, choice := t.file("plugins"), placement{t.file("config.yaml"), "memory provider", hermesConfig{}}
	if t.Client == openClaw {
		dir, choice = t.file("extensions"), placement{t.file("openclaw.json"), "memory slot and conversation access", openClawConfig{}}
	}
	source := path.Join("plugins", t.Client)
	files, _ := plugins.ReadDir(source) // it is embedded
	for _, file := range files {
		text, _ := plugins.ReadFile(path.Join(source, file.Name()))
		text = bytes.Replace(text, []byte(`PROGRAM = "reins"`), append([]byte("PROGRAM = "), encode(program, "", "")...), 1)
		all = append(all, placement{filepath.Join(dir, serverName, file.Name()), pluginSource, wholeFile(text)})
	}
	return append(all, choice)
}

// dropBytecode removes what Python has compiled from a plugin that is going.
func dropBytecode(source string) {
	if filepath.Ext(source) == ".py" {
		_ = os.RemoveAll(filepath.Join(filepath.Dir(source), "__pycache__")) // at worst, the folder stays
	}
}

// HasPlugin reports whether the memory plugin is installed in a host. It fails
// if another install would change anything.
func (l Ledger) HasPlugin(t Target, program string) (bool, error) {
	opts := Options{Program: program, DryRun: true}
	present, err := l.Uninstall(t, opts)
	if err != nil || len(present.Changes) == 0 {
		return false, err
	}
	due, err := l.Install(t, opts)
	if err == nil && len(due.Changes) > 0 {
		err = fault.New(fault.Conflict, "the memory plugin in %s is out of date or switched off: see %s", t.Client, due.Changes[0].Path).
			Fix("Run `reins install %[1]s`, or `reins uninstall %[1]s`.", t.Client)
	}
	return true, err
}
