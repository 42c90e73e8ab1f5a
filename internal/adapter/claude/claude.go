// Package claude runs Claude Code as a harness.
package claude

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/host/disk"
)

const name = "claude-code"

var cli = setup.CLI{Harness: name, Executable: "claude", Package: "@anthropic-ai/claude-code", Tested: "2.1.358"}

type adapter struct {
	cfg    config.Harness
	getenv func(string) string

	// These differ with the service behind the program.
	cli    setup.CLI
	models []string
	payer  func(own user, program setup.Program, model string) (*setup.Credential, error)
	signIn string
}

// New returns the claude-code harness, which is also a [harness.Inspector].
func New(cfg config.Harness, getenv func(string) string) harness.Harness {
	return adapter{
		cfg: cfg, getenv: getenv, cli: cli, signIn: signIn,
		models: []string{"fable", "opus", "sonnet", "haiku"}, // aliases: the CLI lists no models
		payer: func(own user, program setup.Program, _ string) (*setup.Credential, error) {
			return own.credential(cfg, program)
		},
	}
}

func (a adapter) Name() string { return a.cli.Harness }

func (adapter) Capabilities() harness.Capabilities {
	return harness.Capabilities{
		Write: true, Networks: []harness.Network{harness.NetworkRestricted, harness.NetworkFull},
		Efforts:      []string{"low", "medium", "high", "xhigh", "max"},
		OutputSchema: true, AllowTools: true, DenyTools: true,
		Subagents: true, MCP: true, Secrets: true, Rules: true, Resume: true, Usage: true,
	}
}

func (a adapter) Inspect(ctx context.Context, launch harness.Launcher) (harness.Installation, error) {
	found, err := a.cli.Inspect(ctx, launch, a.cfg.Command, a.getenv)
	if err == nil {
		found.Models, found.Notes = a.models, append(found.Notes, setup.SandboxNotes(ctx, launch, a.getenv, sandboxNeeds...)...)
	}
	return found, err
}

// A plan is all that is decided about a turn before anything is written.
type plan struct {
	harness.Launch
	program    setup.Program
	credential *setup.Credential
	repo       setup.Repository
	servers    map[string]any
	tools      toolset
	setup.Nesting
	needs harness.Needs
}

func (a adapter) Prepare(_ context.Context, turn harness.Turn) (harness.Launch, error) {
	p, err := a.plan(turn)
	return p.Launch, err
}

func (a adapter) plan(turn harness.Turn) (p plan, err error) {
	if p.program, err = a.cli.Find(a.cfg.Command, a.getenv); err != nil {
		return p, err
	}
	if err := setup.CheckNetwork(turn); err != nil {
		return p, err
	}
	own := readUser(a.getenv)
	if p.credential, err = a.payer(own, p.program, cmp.Or(turn.Model, a.cfg.Model)); err != nil {
		return p, err
	}
	if err := p.credential.CheckSecrets(turn.Secrets, payingVariables()); err != nil {
		return p, err
	}
	p.repo = setup.OpenRepository(turn.Dir)
	var unnamed []string
	if p.servers, unnamed, err = own.servers(turn, p.repo); err != nil {
		return p, err
	}
	p.Nesting = setup.Nest(turn.Sandbox, a.getenv, sandboxNeeds...)
	if p.tools, err = chooseTools(turn.Permissions, p.NoShell == ""); err != nil {
		return p, err
	}
	p.Model, p.Billing = cmp.Or(turn.Model, a.cfg.Model), p.credential.Billing
	p.LeftOut = slices.Concat(own.leftOut(), unnamed, setup.List("the repository's own settings, hooks and servers",
		p.repo.Present(".claude/settings.json", ".claude/settings.local.json", ".mcp.json")))
	if p.NoShell != "" {
		p.LeftOut = append(p.LeftOut, "the shell: "+p.NoShell)
	}
	return p, nil
}

func (a adapter) Run(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
	p, err := a.plan(turn)
	if err != nil {
		return harness.Reply{}, err
	}
	if p.needs, err = p.reach(turn.Sandbox, a.getenv("HOME")); err != nil {
		return harness.Reply{}, err
	}
	args, err := a.configure(turn, p)
	if err != nil {
		return harness.Reply{}, err
	}
	login, err := p.credential.Share(turn, credentialsFile)
	if err != nil {
		return harness.Reply{}, err
	}
	temp, unlink := shortPath(turn)
	defer unlink()
	env := slices.Concat(turn.SecretEnv, p.program.Env, p.credential.Env, setup.RouteEnv(a.getenv), setup.BuildEnv(turn), []string{
		"CLAUDE_CONFIG_DIR=" + turn.Home,
		"TMPDIR=" + temp, "CLAUDE_CODE_TMPDIR=" + temp,
		"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1",
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=4", // seconds of backoff, where the default takes minutes
	})
	if p.Model != "" {
		env = append(env, "CLAUDE_CODE_NO_MODEL_FALLBACK=1")
	}
	defer sweeper(turn)()
	reply, err := stream.Run(ctx, turn, stream.Agent{
		Name:    a.Name(),
		Command: harness.Command{Path: p.program.Path, Args: args, Env: env, Needs: p.needs},
		Decoder: newDecoder(turn.Session != ""),
		SignIn:  "The credential came from " + p.Billing.Source + ". " + a.signIn,
		Poll:    func(*stream.State) { _ = login.Sync() }, // the last Sync reports a failure
		Version: func(ctx context.Context) string { return p.program.Version(ctx, turn.Launch) },
	})
	return reply, errors.Join(err, login.Sync())
}

// configure fills the private folder and returns the command line.
func (a adapter) configure(turn harness.Turn, p plan) ([]string, error) {
	home := func(name string) string { return filepath.Join(turn.Home, name) }
	// The CLI loads these from a folder that is added, even with settings off.
	instructions := p.repo.Instructions(func(dir, name string) bool {
		return dir == disk.Resolve(turn.Dir) && (name == "CLAUDE.md" || name == ".claude/CLAUDE.md")
	})
	hidden := slices.Concat(setup.Logins(a.getenv), p.needs.Readable, []string{home("mcp.json")})
	// With the repository's settings off, its skills can come only as a plugin.
	skills := p.repo.SkillCopies(".agents/skills", ".codex/skills", ".claude/skills")
	commands, agents := p.repo.PromptCopies(".claude/commands"), p.repo.PromptCopies(".claude/agents")
	err := setup.Furnish(turn.Home, setup.Folder{
		"reins.json":      confine(turn, p, hidden),
		"mcp.json":        object{"mcpServers": p.servers},
		"instructions.md": instructions,
		"project":         setup.Folder{"skills": skills, "commands": commands, "agents": agents},
	})
	if err != nil {
		return nil, err
	}
	args := append(confineArgs(p.tools),
		"--print", "--output-format=stream-json", "--verbose",
		"--include-partial-messages", // only these carry the output tokens of each call
		"--add-dir", turn.Dir, "--settings", home("reins.json"), "--mcp-config", home("mcp.json"),
		"--append-system-prompt-file", home("instructions.md"))
	if len(skills)+len(commands)+len(agents) > 0 {
		args = append(args, "--plugin-dir", home("project"))
	}
	for _, option := range [][2]string{
		{"--model", p.Model}, {"--effort", turn.Effort}, {"--json-schema", string(turn.OutputSchema)}, {"--resume", turn.Session},
	} {
		if option[1] != "" {
			args = append(args, option[0]+"="+option[1])
		}
	}
	return args, nil
}

type object = map[string]any
