// Package codex runs the Codex CLI as a harness.
package codex

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/config"
)

const name = "codex"

var cli = setup.CLI{Harness: name, Executable: "codex", Package: "@openai/codex", Tested: "0.177.3"}

type table = map[string]any

type adapter struct {
	cfg    config.Harness
	getenv func(string) string
}

// New returns the codex harness, which is also a [harness.Inspector].
func New(cfg config.Harness, getenv func(string) string) harness.Harness {
	return adapter{cfg, getenv}
}

func (adapter) Name() string { return name }

// Capabilities has no tool lists, since Codex cannot turn off its tools one by one.
func (adapter) Capabilities() harness.Capabilities {
	return harness.Capabilities{
		Write: true, Networks: []harness.Network{harness.NetworkRestricted, harness.NetworkFull},
		Efforts:      []string{"low", "medium", "high", "xhigh", "max"},
		OutputSchema: true, Subagents: true, MCP: true, Secrets: true, Rules: true, Resume: true, Usage: true,
	}
}

func (a adapter) Inspect(ctx context.Context, launch harness.Launcher) (harness.Installation, error) {
	program, err := cli.Find(a.cfg.Command, a.getenv)
	if err != nil {
		return harness.Installation{}, err
	}
	found := harness.Installation{Path: program.Path, Version: program.Version(ctx, launch), Notes: setup.SandboxNotes(ctx, launch, a.getenv)}
	found.Notes = append(found.Notes, cli.VersionNotes(found.Version)...)
	catalog := program.Output(ctx, launch, "debug", "models", "--bundled")
	for _, model := range gjson.Get(catalog, `models.#(visibility=="list")#.slug`).Array() {
		found.Models = append(found.Models, model.Str)
	}
	return found, nil
}

// A plan is all that is decided about a turn before anything is written.
type plan struct {
	harness.Launch
	program    setup.Program
	credential *setup.Credential
	endpoint   string
	repo       setup.Repository
	servers    map[string]table
	setup.Nesting
	needs harness.Needs
}

func (a adapter) Prepare(_ context.Context, turn harness.Turn) (harness.Launch, error) {
	p, err := a.plan(turn)
	return p.Launch, err
}

func (a adapter) plan(turn harness.Turn) (p plan, err error) {
	if p.program, err = cli.Find(a.cfg.Command, a.getenv); err != nil {
		return p, err
	}
	if err := setup.CheckNetwork(turn); err != nil {
		return p, err
	}
	own := readUser(a.getenv)
	if p.credential, p.endpoint, err = a.payer(own, p.program); err != nil {
		return p, err
	}
	if p.credential.Kind == "plan" {
		if err := p.credential.CheckSecrets(turn.Secrets, keyVariables); err != nil {
			return p, err
		}
	}
	var unnamed []string
	if p.servers, unnamed, err = own.servers(turn); err != nil {
		return p, err
	}
	p.repo = setup.OpenRepository(turn.Dir)
	p.Model, p.Billing = cmp.Or(turn.Model, a.cfg.Model), p.credential.Billing
	p.LeftOut = slices.Concat(own.leftOut(), unnamed, setup.List("the repository's own settings, hooks and servers",
		p.repo.Present(".codex/config.toml", ".codex/hooks.json", ".codex/rules")))
	// Codex brings its own bubblewrap.
	if p.Nesting = setup.Nest(turn.Sandbox, a.getenv); p.NoShell != "" {
		p.LeftOut = append(p.LeftOut, "the shell: "+p.NoShell)
	}
	return p, nil
}

func (a adapter) Run(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
	p, err := a.plan(turn)
	if err != nil {
		return harness.Reply{}, err
	}
	if err := p.reach(turn.Sandbox); err != nil {
		return harness.Reply{}, err
	}
	args, err := a.configure(turn, p)
	if err != nil {
		return harness.Reply{}, err
	}
	login, err := p.credential.Share(turn, authFile)
	if err != nil {
		return harness.Reply{}, err
	}
	env := slices.Concat(turn.SecretEnv, p.program.Env, p.credential.Env, setup.RouteEnv(a.getenv), setup.BuildEnv(turn),
		setup.Forward(a.getenv, serverVariables(p.servers)...), []string{"CODEX_HOME=" + turn.Home})
	decoder := newDecoder(turn.Home, p.Model)
	defer sweeper(turn)()
	reply, err := stream.Run(ctx, turn, stream.Agent{
		Name:    name,
		Command: harness.Command{Path: p.program.Path, Args: args, Env: env, Needs: p.needs},
		Decoder: decoder,
		SignIn:  "The credential came from " + p.Billing.Source + ". " + signIn,
		Poll: func(s *stream.State) {
			decoder.sessions.scan(s)
			_ = login.Sync() // the last Sync reports a failure
		},
		Version: func(ctx context.Context) string { return p.program.Version(ctx, turn.Launch) },
	})
	return reply, errors.Join(err, login.Sync())
}

// configure fills the private folder and returns the command line.
func (a adapter) configure(turn harness.Turn, p plan) ([]string, error) {
	home := func(name string) string { return filepath.Join(turn.Home, name) }
	settings := table{
		"developer_instructions":      p.repo.Instructions(func(_, name string) bool { return name == "AGENTS.md" }),
		"mcp_servers":                 p.servers,
		"check_for_update_on_startup": false,
		"cli_auth_credentials_store":  "file",
		"analytics":                   table{"enabled": false},
		"skills":                      table{"bundled": table{"enabled": false}},
	}
	var hidden []string
	// Once a file is hidden, Codex starts a sandbox for each file that it reads itself.
	if !setup.HoldsNothing(turn.Sandbox, p.needs, p.servers) {
		hidden = append(setup.Logins(a.getenv), home("config.toml"))
	}
	maps.Copy(settings, confine(turn, p, hidden))
	maps.Copy(settings, provider(p.endpoint, p.credential))
	if turn.Sandbox.Temp != "" { // it is in memory, and Codex makes these anew from its session files
		settings["sqlite_home"] = filepath.Join(turn.Sandbox.Temp, "codex")
	}
	if turn.Effort != "" {
		settings["model_reasoning_effort"] = turn.Effort
	}
	data, err := toml.Marshal(settings)
	if err != nil {
		return nil, err
	}
	// Codex finds .agents/skills by itself.
	err = setup.Furnish(turn.Home, setup.Folder{
		"skills": p.repo.SkillCopies(".claude/skills"), "config.toml": string(data), "schema.json": string(turn.OutputSchema),
	})

	args := append([]string{"exec", "--json", "--skip-git-repo-check"}, confineArgs()...)
	if p.Model != "" {
		args = append(args, "--model="+p.Model)
	}
	if len(turn.OutputSchema) > 0 {
		args = append(args, "--output-schema", home("schema.json"))
	}
	if turn.Session != "" {
		args = append(args, "resume", "--", turn.Session)
	}
	return append(args, "-"), err
}
