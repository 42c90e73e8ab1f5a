package install

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reins/reins/internal/host/disk"
)

const (
	claudeCode = "claude-code"
	codex      = "codex"
	gemini     = "gemini"
	openCode   = "opencode"
	cursor     = "cursor"
	hermes     = "hermes"
	openClaw   = "openclaw"

	serverName = "reins"
)

//go:embed skills
var skills embed.FS

type object = map[string]any

// folder is where the client keeps its settings for this target.
func (t Target) folder() string {
	base := cmp.Or(t.Project, t.Home)
	switch t.Client {
	case claudeCode:
		return cmp.Or(t.Config, filepath.Join(base, ".claude"))
	case codex:
		return cmp.Or(t.Config, filepath.Join(base, ".codex"))
	case hermes, openClaw:
		return cmp.Or(t.Config, filepath.Join(base, "."+t.Client))
	case gemini:
		return filepath.Join(cmp.Or(t.Config, base), ".gemini")
	case openCode:
		return cmp.Or(t.Project, filepath.Join(cmp.Or(t.Config, filepath.Join(base, ".config")), "opencode"))
	}
	return filepath.Join(base, ".cursor")
}

func (t Target) file(name string) string { return filepath.Join(t.folder(), name) }

func (t Target) hooksFile() string {
	if t.Client == codex {
		return t.file("hooks.json")
	}
	return t.file("settings.json")
}

// placements lists the files of a target, by each vendor's convention.
func (t Target) placements(opts Options) []placement {
	if t.Hosts() {
		return t.hostPlacements(opts.Program)
	}
	program, args := opts.Program, []string{"mcp"}
	if t.shared() {
		program = serverName
	}
	if len(opts.Tools) > 0 {
		args = append(args, "--tools", strings.Join(opts.Tools, ","))
	}
	const mcp = "MCP server"
	hooks := t.hooks(opts.Program)
	server := jsonServer{section: "mcpServers", entry: object{"command": program, "args": args}}
	if t.Plugin != "" {
		return t.pluginPlacements(hooks, server)
	}
	switch t.Client {
	case claudeCode:
		servers := filepath.Join(cmp.Or(t.Config, t.Home), ".claude.json")
		if t.Project != "" {
			servers = filepath.Join(t.Project, ".mcp.json")
		}
		server.entry["type"] = "stdio"
		return append([]placement{{t.hooksFile(), "hooks", hooks}, {servers, mcp, server}}, skillsIn(t.file("skills"))...)
	case codex:
		config := placement{t.file("config.toml"), mcp, codexConfig{program: program, args: args}}
		if !t.shared() {
			config.what += " and hook trust"
			config.part = codexConfig{program: program, args: args, hooks: hooks, hooksFiles: t.hookSpellings()}
		}
		skills := skillsIn(filepath.Join(cmp.Or(t.Project, t.Home), ".agents", "skills"))
		return append([]placement{{t.hooksFile(), "hooks", hooks}, config}, skills...)
	case gemini:
		server.comments = true
		return []placement{{t.file("settings.json"), mcp, server}}
	case openCode:
		file := t.file("opencode.json")
		if data, _ := os.ReadFile(file); disk.Exists(file+"c") && !strings.Contains(string(data), `"`+serverName+`"`) {
			file += "c"
		}
		entry := object{"type": "local", "command": append([]string{program}, args...)}
		return []placement{{file, mcp, jsonServer{section: "mcp", entry: entry, comments: true}}}
	}
	// Cursor does not start a server in the project's folder.
	server.entry["args"], server.comments = append(args, "--workspace", "${workspaceFolder}"), true
	return []placement{{t.file("mcp.json"), mcp, server}}
}

func skillsIn(dir string) (all []placement) {
	for _, name := range []string{"reins-workflow", "reins-policy"} {
		text, _ := skills.ReadFile("skills/" + name + "/SKILL.md") // it is embedded
		all = append(all, placement{filepath.Join(dir, name, "SKILL.md"), "skill", wholeFile(text)})
	}
	return all
}

// pluginPlacements lays out a marketplace with one plugin. Each client has its
// own, since their hook commands differ.
func (t Target) pluginPlacements(hooks hookSet, server jsonServer) []placement {
	const description = "Shared memory, warnings before known mistakes, and host-verified results"
	source := "./plugins/" + t.Client
	root := filepath.Join(t.Plugin, source)
	manifest := object{"name": serverName, "description": description, "version": "1.0.0", "author": object{"name": "Reins"}}
	market, listing := object{"name": serverName}, object{"name": serverName, "description": description, "source": source}
	marketDir, manifestDir := ".claude-plugin", ".claude-plugin"
	if t.Client == codex {
		marketDir, manifestDir = ".agents/plugins", ".codex-plugin"
		listing["source"] = object{"source": "local", "path": source}
		manifest["skills"], manifest["mcpServers"], manifest["hooks"] = "./skills/", "./.mcp.json", "./hooks/hooks.json"
		server.entry["env_vars"] = passedVariables()
	} else {
		market["owner"], market["description"] = object{"name": "Reins"}, description
	}
	market["plugins"] = []object{listing}
	whole := func(v object) wholeFile { return append(encode(v, "", "  "), '\n') }
	return append([]placement{
		{filepath.Join(t.Plugin, marketDir, "marketplace.json"), "marketplace", whole(market)},
		{filepath.Join(root, manifestDir, "plugin.json"), "manifest", whole(manifest)},
		{filepath.Join(root, "hooks", "hooks.json"), "hooks", hooks},
		{filepath.Join(root, ".mcp.json"), "MCP server", server},
	}, skillsIn(filepath.Join(root, "skills"))...)
}

// remaining says what an install cannot do for a person.
func (t Target) remaining() []string {
	notes := []string{}
	switch {
	case t.Plugin != "" && t.Client == codex:
		notes = append(notes, fmt.Sprintf("To use it: `codex plugin marketplace add %s`, `codex plugin add reins@reins`, then trust its hooks in /hooks.", quote(t.Plugin)))
	case t.Plugin != "":
		notes = append(notes, fmt.Sprintf("To use it: `claude plugin marketplace add %s`, then `claude plugin install reins@reins`.", quote(t.Plugin)))
	case t.Hosts():
		notes = append(notes, "Reins takes the place of any other memory plugin until you uninstall it. Restart a gateway that is running.")
	case t.Project != "" && t.Client == codex:
		notes = append(notes, "Codex runs these hooks once each person has trusted the folder, and then the hooks in /hooks.")
	case t.Project != "":
		notes = append(notes, "Each person is asked once whether the project's MCP server may start.")
	}
	if t.shared() {
		notes = append(notes, "These files can be committed. They need `reins` on PATH.")
	}
	return notes
}
