// Package install puts Reins into the settings of coding agents, and takes it
// out again.
//
// Those files belong to the user. An edit adds text and moves none, so removing
// it gives back the same bytes, and no copy of a file, which may hold a secret,
// is ever kept. What is Reins's own is known by its content; the [Ledger] notes
// only what content cannot tell, such as whether a file was there before.
package install

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
)

// A Target is one place to install into.
type Target struct {
	Client string `json:"client"`
	// Project is the checkout of an install that a team shares, and Plugin the
	// folder of a plugin marketplace. With neither, the install is the user's.
	Project string `json:"project,omitempty"`
	Plugin  string `json:"plugin,omitempty"`
	// Home and Config are the user's home folder and the client's own, if moved.
	Home   string `json:"home,omitempty"`
	Config string `json:"config,omitempty"`
}

// Clients lists what Reins can be installed into. The first two get hooks and
// skills besides the MCP server, and the last two only a memory plugin.
func Clients() []string {
	return []string{claudeCode, codex, gemini, openCode, cursor, hermes, openClaw}
}

// Locate returns the target of a client: the user's own, unless a project or a
// plugin folder is named.
func Locate(client, project, plugin string, getenv func(string) string) (Target, error) {
	t := Target{Client: strings.ToLower(client), Project: project, Plugin: plugin}
	t.Client = cmp.Or(map[string]string{"claude": claudeCode, "gemini-cli": gemini}[t.Client], t.Client)
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	switch {
	case !slices.Contains(Clients(), t.Client):
		return t, fault.New(fault.Usage, "Reins cannot be installed into %q", client).Fix("Name one of: %s.", strings.Join(Clients(), ", "))
	case t.Hosts() && t.shared():
		return t, fault.New(fault.Usage, "%s takes Reins only in your own settings", t.Client).Fix("Leave out --project and --plugin.")
	case t.Client == openClaw && getenv("OPENCLAW_STATE_DIR") == "" && getenv("OPENCLAW_HOME")+getenv("OPENCLAW_PROFILE")+getenv("OPENCLAW_CONFIG_PATH") != "":
		return t, fault.New(fault.Invalid, "OPENCLAW_HOME, OPENCLAW_PROFILE or OPENCLAW_CONFIG_PATH moves OpenClaw's settings").
			Fix("Set OPENCLAW_STATE_DIR to the folder that holds openclaw.json.")
	case plugin != "" && !t.Hooked():
		return t, fault.New(fault.Usage, "there is no plugin for %s", t.Client).Fix("Leave out --plugin.")
	case project != "" && sameFile(project, home):
		return t, fault.New(fault.Usage, "your home folder is not a project").Fix("Leave out --project, or go to a project first.")
	case t.shared():
		return t, nil
	case home == "":
		return t, fault.New(fault.Invalid, "there is no home folder to install into").Fix("Set HOME.")
	}
	t.Home = filepath.Clean(home)
	variable := map[string]string{
		claudeCode: "CLAUDE_CONFIG_DIR", codex: "CODEX_HOME", gemini: "GEMINI_CLI_HOME", openCode: "XDG_CONFIG_HOME",
		hermes: "HERMES_HOME", openClaw: "OPENCLAW_STATE_DIR",
	}
	if moved := getenv(variable[t.Client]); moved != "" {
		var err error
		t.Config, err = filepath.Abs(moved)
		return t, err
	}
	return t, nil
}

// shared reports whether the target's files go to other machines, and so may
// hold no path of this one.
func (t Target) shared() bool { return t.Project != "" || t.Plugin != "" }

// Hooked reports whether the client gets hooks.
func (t Target) Hooked() bool { return t.Client == claudeCode || t.Client == codex }

// Options say what is installed.
type Options struct {
	Program string   // the path of the reins binary
	Tools   []string // the MCP tool sets besides the default one
	DryRun  bool
}

// A Report says what happened to a target, or in a dry run what would.
type Report struct {
	Target
	Changes []Change `json:"changes"`
	// Notes say what was left alone, and what remains for a person to do.
	Notes []string `json:"notes"`
}

// A Change is one file that differs afterwards.
type Change struct {
	Path   string `json:"path"`
	Action string `json:"action"` // create, update or remove
	What   string `json:"what"`
}

// A part is what Reins keeps in one file. Both methods take and return its
// text, which is nil when there is no file.
type part interface {
	put(text []byte, m *memo) ([]byte, error)
	take(text []byte, m *memo) ([]byte, error)
}

// A placement gives a part its file.
type placement struct {
	path, what string
	part
}

// A memo is what was learnt of a file while installing into it.
type memo struct {
	// Blank is the text of a file that held nothing but white space.
	Blank *string `json:"blank,omitempty"`
	// Empty holds the inside of each JSON container that was there, but empty.
	Empty map[string]string `json:"empty,omitempty"`
	// Wrote is the hook command, the lines added to YAML, or the digest of a whole file.
	Wrote string `json:"wrote,omitempty"`
	// Was holds the text of each value that was replaced, by its setting's name.
	Was map[string]string `json:"was,omitempty"`
	// Theirs marks a file in which the user had put their own version.
	Theirs bool `json:"theirs,omitempty"`

	known bool // it comes from an earlier install
}

func (m *memo) noteWas(name, value string) {
	if m.Was == nil {
		m.Was = map[string]string{}
	}
	m.Was[name] = value
}

// Install puts Reins into a target. If any file is unfit, none changes.
func (l Ledger) Install(t Target, opts Options) (Report, error) {
	report := Report{Target: t, Changes: []Change{}}
	if t.Hosts() && len(opts.Tools) > 0 {
		return report, fault.New(fault.Usage, "%s gets no MCP server to add tools to", t.Client).Fix("Leave out --tools.")
	}
	err := l.update(opts.DryRun, func(b *book) (edits []edit, err error) {
		report.Notes = t.remaining()
		memos := b.memos(t)
		for _, p := range t.placements(opts) {
			e, err := plan(p, memos[p.path], p.put)
			if err != nil {
				return nil, err
			}
			if memos[p.path] = e.memo; e.memo.Theirs {
				report.Notes = append(report.Notes, p.path+" already has your own "+p.what+", which stays as it is.")
			}
			edits = append(edits, e)
		}
		b.record(t, memos)
		report.Changes = changes(edits)
		return edits, nil
	})
	return report, err
}

// Uninstall takes Reins out of a target, whoever installed it.
func (l Ledger) Uninstall(t Target, opts Options) (Report, error) {
	report := Report{Target: t, Changes: []Change{}}
	err := l.update(opts.DryRun, func(b *book) (edits []edit, err error) {
		report.Notes = []string{}
		memos := b.memos(t)
		for _, p := range t.placements(opts) {
			e, err := plan(p, memos[p.path], p.take)
			if err != nil {
				if e.before != nil && !bytes.Contains(e.before, []byte(serverName)) && memos[p.path] == nil {
					continue // it is broken, but holds nothing of ours
				}
				return nil, err
			}
			if e.memo.Theirs && e.before != nil {
				report.Notes = append(report.Notes, p.path+" has your own "+p.what+", which stays.")
			}
			edits = append(edits, e)
		}
		b.forget(t)
		report.Changes = changes(edits)
		return edits, nil
	})
	return report, err
}

func changes(edits []edit) []Change {
	all := []Change{}
	for _, e := range edits {
		if action := e.action(); action != "" {
			all = append(all, Change{e.path, action, e.what})
		}
	}
	return all
}
