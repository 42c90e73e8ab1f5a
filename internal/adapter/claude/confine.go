package claude

import (
	"cmp"
	"crypto/rand"
	"os"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
)

// This file holds everything that confines Claude Code.

// sandboxNeeds are the programs behind its sandbox on Linux.
var sandboxNeeds = []string{"bwrap", "socat"}

// A toolset is the built-in tools that the model is offered, and the rules for
// calling any tool. A call that no rule allows is denied.
type toolset struct{ offered, allow, deny []string }

// A toolGroup is tools that one permission grants.
type toolGroup struct {
	names   []string
	granted bool
	needs   string
}

func toolGroups(p harness.Permissions, shell bool) []toolGroup {
	return []toolGroup{
		{[]string{"Read", "Glob", "Grep", "Skill", "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskStop"}, true, ""},
		{[]string{"Edit", "Write", "NotebookEdit"}, p.Write, "--write"},
		{[]string{"Bash"}, shell, "a working sandbox (see `reins doctor`)"},
		{[]string{"WebFetch", "WebSearch"}, p.Network == harness.NetworkFull, "--network full"},
		{[]string{"Agent"}, p.Subagents, "--allow-subagents"},
	}
}

// chooseTools lets the permissions set the ceiling, and the two lists lower it.
func chooseTools(p harness.Permissions, shell bool) (toolset, error) {
	groups, t := toolGroups(p, shell), toolset{allow: []string{}, deny: []string{}}
	for _, rule := range p.DenyTools {
		rule, _, err := parseRule(rule, groups, p.MCPServers)
		if err != nil {
			return t, err
		}
		t.deny = append(t.deny, rule)
	}
	allowed := p.AllowTools
	if len(allowed) == 0 {
		allowed = everyTool(groups, p.MCPServers)
	}
	for _, rule := range allowed {
		rule, group, err := parseRule(rule, groups, p.MCPServers)
		if err != nil {
			return t, err
		}
		if !group.granted {
			return t, fault.New(fault.Usage, "the allowed tool %s needs %s", rule, group.needs).
				Fix("Grant that, or take the tool off the list: an allow list only narrows what a run may do.")
		}
		t.allow = append(t.allow, rule)
		if tool, _, _ := strings.Cut(rule, "("); group.names != nil && !slices.Contains(t.deny, tool) && !slices.Contains(t.offered, tool) {
			t.offered = append(t.offered, tool)
		}
	}
	return t, nil
}

func everyTool(groups []toolGroup, servers []string) []string {
	var rules []string
	for _, group := range groups {
		if group.granted {
			rules = append(rules, group.names...)
		}
	}
	for _, server := range servers {
		rules = append(rules, serverRule(server))
	}
	return rules
}

// serverRule names every tool of an MCP server, as the CLI spells it.
func serverRule(server string) string {
	return "mcp__" + strings.NewReplacer(".", "_", " ", "_", ":", "_", "/", "_").Replace(server)
}

// parseRule reads Tool or Tool(pattern). The CLI would ignore a misspelt rule,
// and so allow what was meant to be denied.
func parseRule(rule string, groups []toolGroup, servers []string) (string, toolGroup, error) {
	rule = strings.TrimSpace(rule)
	if strings.HasPrefix(rule, "mcp__") {
		named := slices.ContainsFunc(servers, func(s string) bool { return strings.HasPrefix(rule+"__", serverRule(s)+"__") })
		return rule, toolGroup{granted: named, needs: "its MCP server to be named"}, nil
	}
	tool, _, patterned := strings.Cut(rule, "(")
	pattern := rule[len(tool):]
	if strings.EqualFold(tool, "Task") {
		tool = "Agent" // its former name
	}
	var known []string
	for _, group := range groups {
		known = append(known, group.names...)
		for _, name := range group.names {
			if strings.EqualFold(name, tool) && patterned == strings.HasSuffix(pattern, ")") {
				return name + pattern, group, nil
			}
		}
	}
	return "", toolGroup{}, fault.New(fault.Usage, "%s has no tool %q", name, rule).
		Fix("Use mcp__SERVER__TOOL, or one of these with an optional (pattern): %s.", strings.Join(known, ", "))
}

// confineArgs turns off every settings file but the one from Reins, and keeps
// the file tools to the workspace and the roots.
func confineArgs(t toolset) []string {
	return []string{"--restricted", "--strict-mcp-config", "--permission-mode=dontAsk", "--tools=" + strings.Join(t.offered, ",")}
}

// shortPath links to a temporary folder from /tmp. The sandbox keeps sockets
// there, so with a long path it fails, or takes a folder that the user's own
// sessions share.
func shortPath(turn harness.Turn) (path string, unlink func()) {
	temp := turn.Temp
	if turn.Sandbox.Kind != "" { // where a link in the host's /tmp may be out of sight
		return cmp.Or(turn.Sandbox.Temp, temp), func() {}
	}
	link := "/tmp/reins-" + rand.Text()[:12]
	if os.Symlink(temp, link) != nil {
		return temp, func() {}
	}
	return link, func() { os.Remove(link) }
}

// sweeper removes what the sandbox leaves in the workspace. A read-only turn
// touches no stand-in, which may be protecting an edit run beside it.
func sweeper(turn harness.Turn) func() {
	names := ".claude .claude/.cc-writes"
	if turn.Write {
		names += ` .bashrc .bash_profile .zshrc .zprofile .profile .gitconfig .gitmodules .ripgreprc .mcp.json .vscode .idea
			.claude/settings.json .claude/settings.local.json .claude/launch.json .claude/scheduled_tasks.json .claude/loop.md
			.claude/skills .claude/commands .claude/agents .claude/hooks .claude/output-styles .claude/workflows .claude/routines
			.git/config.lock .git/config.worktree`
	}
	return setup.Sweeper(setup.Folders(turn), strings.Fields(names)...)
}

// confine returns the settings of a turn. No tool or command reads the hidden files.
func confine(turn harness.Turn, p plan, hidden []string) object {
	t, folders := p.tools, setup.Folders(turn)
	filesystem := object{"allowWrite": append([]string{turn.Temp}, turn.Sandbox.Writable...), "denyRead": hidden}
	if !turn.Write {
		filesystem["denyWrite"] = folders
	}
	network := object{"allowedDomains": []string{}}
	if setup.OpenNetwork(turn, p.needs) {
		network = object{"allowedDomains": []string{"*"}, "allowLocalBinding": true}
	}
	withheld := []object{}
	for _, kv := range p.credential.Env {
		if variable, _, _ := strings.Cut(kv, "="); !slices.Contains(turn.Secrets, variable) {
			withheld = append(withheld, object{"name": variable, "mode": "deny"})
		}
	}
	deny := slices.Clone(t.deny)
	for _, file := range hidden {
		deny = append(deny, "Read(/"+file+")")
	}
	return object{
		"disableAllHooks":            turn.Gate.Program == "",
		"hooks":                      setup.Hooks(setup.HookCommand(turn.Gate, name)),
		"disableSkillShellExecution": true,
		"permissions":                object{"allow": t.allow, "deny": deny, "additionalDirectories": folders[1:]},
		"sandbox": object{
			"enabled": p.Own && !p.holdsNothing(turn.Sandbox) && slices.Contains(t.offered, "Bash"),
			// The host keeps parts of /proc from root, so no new one can be mounted.
			"enableWeakerNestedSandbox": turn.Sandbox.Nests && os.Geteuid() == 0,
			"failIfUnavailable":         true,
			"allowUnsandboxedCommands":  false,
			"autoAllowBashIfSandboxed":  slices.Contains(t.allow, "Bash"), // it would override a list of commands
			"filesystem":                filesystem,
			"network":                   network,
			"credentials":               object{"envVars": withheld},
		},
	}
}
