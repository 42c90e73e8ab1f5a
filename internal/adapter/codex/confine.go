package codex

import (
	"slices"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/host/disk"
)

// This file holds everything that confines Codex.

// confineArgs ignores rules, which can let a command out of the sandbox.
func confineArgs() []string { return []string{"--ignore-rules"} }

// sweeper removes what the sandbox leaves in the folders that it could write.
func sweeper(turn harness.Turn) func() {
	if !turn.Write {
		return func() {}
	}
	return setup.Sweeper(setup.Folders(turn), ".git", ".agents", ".codex", ".aws")
}

// confine returns the settings of a turn. No command reads the hidden files.
//
// The project is neither trusted nor marked untrusted: the first would load
// its own settings and servers, and the second would drop its AGENTS.md.
func confine(turn harness.Turn, p plan, hidden []string) table {
	filesystem := table{":root": "read", disk.Resolve(turn.Temp): "write"}
	for _, folder := range setup.Folders(turn) {
		filesystem[folder] = "read"
		if turn.Write {
			filesystem[folder] = "write"
		}
	}
	for _, folder := range turn.Sandbox.Writable {
		filesystem[folder] = "write"
	}
	for _, file := range hidden {
		filesystem[file] = "deny"
	}
	online, search := setup.OpenNetwork(turn, p.needs), "disabled"
	if turn.Network == harness.NetworkFull {
		search = "live"
	}
	withheld := slices.DeleteFunc(slices.Concat(keyVariables, serverVariables(p.servers)), func(name string) bool {
		return slices.Contains(turn.Secrets, name)
	})
	profile := "reins"
	if !p.Own {
		profile = ":danger-full-access" // to what the host's sandbox leaves
	}
	return table{
		"approval_policy":     "never",
		"default_permissions": profile,
		"permissions":         table{"reins": table{"filesystem": filesystem, "network": table{"enabled": online}}},
		"hooks":               gate(turn),
		"web_search":          search,
		"agents":              table{"enabled": turn.Subagents},
		// A login shell would reset PATH, and export whatever keys a profile holds.
		"allow_login_shell":        false,
		"shell_environment_policy": table{"ignore_default_excludes": true, "exclude": withheld},
		"features": table{
			"shell_tool": p.NoShell == "", "shell_snapshot": false,
			"hooks": turn.Gate.Program != "",
			// These act outside the sandbox.
			"plugins": false, "apps": false, "browser_use": false, "computer_use": false,
			"image_generation": false, "skill_mcp_dependency_install": false,
			// An endpoint that is down fails the turn, and skills keep their descriptions.
			"unbounded_connection_retries": false, "omit_skill_descriptions": false,
		},
	}
}
