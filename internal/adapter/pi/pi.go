// Package pi runs the pi coding agent as a harness. It has no sandbox and asks
// no permission, so it runs only in the host's.
package pi

import (
	"cmp"
	"context"
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/host/llm"
)

const (
	name        = "pi"
	keyVariable = "PI_MODEL_KEY"
)

var cli = setup.CLI{Harness: name, Executable: "pi", Package: "@earendil-works/pi-coding-agent", Tested: "1.10.0"}

//go:embed gate.js
var gateExtension string

type adapter struct {
	cfg    config.Harness
	getenv func(string) string
}

// New returns the pi harness, which is also a [harness.Inspector].
func New(cfg config.Harness, getenv func(string) string) harness.Harness {
	return adapter{cfg, getenv}
}

func (adapter) Name() string { return name }

func (adapter) Capabilities() harness.Capabilities {
	return harness.Capabilities{
		Write: true, Networks: []harness.Network{harness.NetworkRestricted, harness.NetworkFull},
		Efforts:    []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"},
		AllowTools: true, DenyTools: true, MCP: true, Secrets: true, Rules: true, Resume: true, Usage: true,
	}
}

func (a adapter) Inspect(ctx context.Context, launch harness.Launcher) (harness.Installation, error) {
	return cli.Inspect(ctx, launch, a.cfg.Command, a.getenv)
}

// Catalogs names the list of the provider that a run would use.
func (a adapter) Catalogs() []llm.Catalog {
	e, err := a.endpoint(setup.AnyModel(a.cfg))
	if err != nil {
		return nil
	}
	return []llm.Catalog{e.Catalog()}
}

func (a adapter) endpoint(turn harness.Turn) (setup.Endpoint, error) {
	return cli.ChooseEndpoint(a.cfg, turn, a.getenv, filepath.Join(a.ownFolder(), "auth.json"))
}

func (a adapter) ownFolder() string {
	return cmp.Or(a.getenv("PI_CODING_AGENT_DIR"), filepath.Join(a.getenv("HOME"), ".pi", "agent"))
}

// A plan is all that is decided about a turn before anything is written.
type plan struct {
	setup.Endpoint
	program setup.Program
	repo    setup.Repository
	servers map[string]harness.MCPServer
	tools   []string // the arguments that choose them
}

func (a adapter) Prepare(_ context.Context, turn harness.Turn) (harness.Launch, error) {
	p, err := a.plan(turn)
	return p.Launch, err
}

func (a adapter) plan(turn harness.Turn) (p plan, err error) {
	if p.program, err = cli.Find(a.cfg.Command, a.getenv); err != nil {
		return p, err
	}
	if err := cli.RequireSandbox(turn); err != nil {
		return p, err
	}
	if p.Endpoint, err = a.endpoint(turn); err != nil {
		return p, err
	}
	if p.servers, err = setup.Servers(turn); err != nil {
		return p, err
	}
	p.repo = setup.OpenRepository(turn.Dir)
	p.LeftOut = append(setup.Personal(a.ownFolder(), "settings.json", "models.json", "mcp.json", "AGENTS.md", "extensions", "skills"),
		setup.List("the repository's own settings and extensions", p.repo.Present(".pi"))...)
	p.tools, err = chooseTools(turn.Permissions)
	return p, err
}

// chooseTools lets the permissions set the ceiling, and the two lists lower it.
// pi would ignore a misspelt name, and so allow what was meant to be denied.
func chooseTools(p harness.Permissions) ([]string, error) {
	known := []string{"read", "grep", "find", "ls", "bash", "edit", "write"}
	granted := known
	if !p.Write {
		granted = known[:5]
	}
	var lists [2][]string
	for i, given := range [][]string{p.AllowTools, p.DenyTools} {
		for _, tool := range given {
			if tool = strings.TrimSpace(tool); strings.HasPrefix(tool, "mcp__") && !strings.Contains(tool, ",") {
				if strings.Count(tool, "__") == 1 {
					tool += "__*"
				}
				lists[i] = append(lists[i], strings.ReplaceAll(tool, "-", "_"))
				continue
			}
			switch tool = strings.ToLower(tool); {
			case !slices.Contains(known, tool):
				return nil, fault.New(fault.Usage, "pi has no tool %q", tool).Fix("Use mcp__SERVER__TOOL, or one of: %s.", strings.Join(known, ", "))
			case i == 0 && !slices.Contains(granted, tool):
				return nil, fault.New(fault.Usage, "the allowed tool %s needs --write", tool).
					Fix("Grant that, or take the tool off the list: an allow list only narrows what a run may do.")
			}
			lists[i] = append(lists[i], tool)
		}
	}
	allow, deny := lists[0], lists[1]
	if len(allow) == 0 {
		allow = append(slices.Clip(granted), "mcp__*")
	}
	args := []string{"--tools", strings.Join(allow, ",")}
	if len(deny) > 0 {
		args = append(args, "--exclude-tools", strings.Join(deny, ","))
	}
	return args, nil
}

func (a adapter) Run(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
	p, err := a.plan(turn)
	if err != nil {
		return harness.Reply{}, err
	}
	model, needs, err := p.Reach(turn)
	if err != nil {
		return harness.Reply{}, err
	}
	if err := setup.Furnish(turn.Home, p.files(model, turn.Effort != "")); err != nil {
		return harness.Reply{}, err
	}
	args := append(p.tools, "--mode", "json", "--provider", model.Provider, "--model", model.ID,
		"--offline", "--no-approve", "--no-extensions", "--no-prompt-templates", "--no-themes", "--no-context-files", "--no-skills",
		"--append-system-prompt", filepath.Join(turn.Home, "instructions.md"))
	for _, dir := range p.repo.Dirs {
		for _, skills := range []string{".agents/skills", ".claude/skills", ".codex/skills"} {
			if setup.Exists(dir, skills) {
				args = append(args, "--skill", filepath.Join(dir, skills))
			}
		}
	}
	if len(p.servers) > 0 {
		args = append(args, "--extension", "builtin:mcp")
	}
	if turn.Gate.Program != "" {
		args = append(args, "--extension", filepath.Join(turn.Home, "gate.js"))
	}
	if turn.Effort != "" {
		args = append(args, "--thinking", turn.Effort)
	}
	if turn.Session != "" {
		args = append(args, "--session", turn.Session)
	}
	env := slices.Concat(turn.SecretEnv, p.program.Env, setup.RouteEnv(a.getenv), setup.BuildEnv(turn),
		[]string{"PI_CODING_AGENT_DIR=" + turn.Home, keyVariable + "=" + model.Key, "REINS_GATE=" + turn.Gate.Program})
	return stream.Run(ctx, turn, stream.Agent{
		Name:    name,
		Command: harness.Command{Path: p.program.Path, Args: args, Env: env, Needs: needs},
		Decoder: decoder{model: p.Model},
		SignIn:  "Check the key in " + p.Billing.Source + ".",
		Version: func(ctx context.Context) string { return p.program.Version(ctx, turn.Launch) },
	})
}

type object = map[string]any

// files is pi's configuration folder.
func (p plan) files(model setup.Endpoint, thinks bool) object {
	provider := object{"baseUrl": model.URL, "apiKey": "$" + keyVariable}
	if model.Provider == setup.Custom {
		provider["api"], provider["models"] = "openai-completions", []object{{"id": model.ID, "reasoning": thinks}}
	}
	servers := object{}
	for name, server := range p.servers {
		servers[name] = struct {
			harness.MCPServer
			Exposure string `json:"exposure"`
		}{server, "direct"}
	}
	return object{
		"models.json":     object{"providers": object{model.Provider: provider}},
		"gate.js":         gateExtension,
		"mcp.json":        object{"mcpServers": servers},
		"settings.json":   object{"cacheWarming": "off", "retry": object{"maxRetries": 1, "baseDelayMs": 500}},
		"instructions.md": p.repo.Instructions(func(_, _ string) bool { return false }),
	}
}
