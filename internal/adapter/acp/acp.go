// Package acp runs any agent that speaks the Agent Client Protocol. Reins offers
// it no files and no terminal: the agent uses its own, inside the host's sandbox.
package acp

import (
	"cmp"
	"context"
	"slices"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/host/llm"
)

// A profile is what the protocol leaves open about one agent.
type profile struct {
	setup.CLI
	// endpoint chooses the model, and configure points the agent at it. An agent
	// without them sees to its own, and is told of a model through the protocol.
	endpoint  func(a adapter, turn harness.Turn) (setup.Endpoint, error)
	configure func(turn harness.Turn, model setup.Endpoint) start

	// ownFolders is where the user's set-up lies, below the home folder.
	ownFolders []string
	// uninstructed is true if it will not read the repository's instructions.
	uninstructed bool
	// volatile is true if it keeps sessions in files that do not outlive a run.
	volatile bool
	// asksAlways is true if it asks for permission before every tool call.
	asksAlways bool
	// miscounts is true if the usage that it reports is not that of the turn.
	miscounts bool
	// quietFailure is true if it passes an error off as an answer with no usage.
	quietFailure bool
}

// A start is how one agent is launched.
type start struct {
	args, env []string
	files     object // by path below the turn's Home
}

type object = map[string]any

type adapter struct {
	profile
	cfg    config.Harness
	getenv func(string) string
}

// New returns the harness for an agent that Reins knows by name (gemini,
// opencode, hermes or openhands), or else for the one that cfg describes. It is
// also a [harness.Inspector].
func New(name string, cfg config.Harness, getenv func(string) string) harness.Harness {
	p := profileOf(name)
	p.Harness, p.Executable = name, name
	return adapter{p, cfg, getenv}
}

func (a adapter) Name() string { return a.Harness }

func (a adapter) Capabilities() harness.Capabilities {
	return harness.Capabilities{
		Write: true, Networks: []harness.Network{harness.NetworkRestricted, harness.NetworkFull},
		MCP: true, Secrets: true, Resume: true, Rules: a.asksAlways,
		// The protocol tells of tokens only when a turn is over, so the host's relay counts them.
		Usage: a.configure != nil && !a.cfg.ExternalIsolation,
	}
}

func (a adapter) Inspect(ctx context.Context, launch harness.Launcher) (harness.Installation, error) {
	return a.CLI.Inspect(ctx, launch, a.cfg.Command, a.getenv)
}

// Catalogs names the list of the provider that a run would use, if Reins chooses it.
func (a adapter) Catalogs() []llm.Catalog {
	e, err := a.endpoint(a, setup.AnyModel(a.cfg))
	if err != nil || e.URL == "" {
		return nil
	}
	if e.Provider == "" { // Gemini, which has a side that speaks as OpenAI does
		e.URL += "/v1beta/openai"
	}
	return []llm.Catalog{e.Catalog()}
}

// A plan is all that is decided about a turn before anything is written.
type plan struct {
	setup.Endpoint
	program setup.Program
	servers map[string]harness.MCPServer
}

func (a adapter) Prepare(_ context.Context, turn harness.Turn) (harness.Launch, error) {
	p, err := a.plan(turn)
	return p.Launch, err
}

func (a adapter) plan(turn harness.Turn) (p plan, err error) {
	if p.program, err = a.Find(a.cfg.Command, a.getenv); err != nil {
		return p, err
	}
	if err := a.RequireSandbox(turn); err != nil {
		return p, err
	}
	if p.Endpoint, err = a.endpoint(a, turn); err != nil {
		return p, err
	}
	p.LeftOut = setup.Personal(a.getenv("HOME"), a.ownFolders...)
	p.servers, err = setup.Servers(turn)
	return p, err
}

func (a adapter) Run(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
	p, err := a.plan(turn)
	if err != nil {
		return harness.Reply{}, err
	}
	cmd, err := a.command(turn, p)
	if err != nil {
		return harness.Reply{}, err
	}
	past := readHistory(turn.Home)
	c := newConversation(a.profile, turn, p, past)
	reply, err := c.hold(ctx, stream.Agent{
		Name: a.Harness, Command: cmd,
		SignIn:  "Check the credential in " + cmp.Or(p.Billing.Source, "the agent's own set-up") + ".",
		Version: func(ctx context.Context) string { return p.program.Version(ctx, turn.Launch) },
	})
	if reply.Session != "" {
		err = cmp.Or(err, past.save(turn.Home))
	}
	return reply, err
}

func (a adapter) command(turn harness.Turn, p plan) (cmd harness.Command, err error) {
	var s start
	if a.configure == nil {
		s, cmd.Needs = a.described(turn)
	} else {
		if p.Endpoint, cmd.Needs, err = p.Reach(turn); err != nil {
			return cmd, err
		}
		s = a.configure(turn, p.Endpoint)
	}
	cmd.Path, cmd.Args = p.program.Path, append(s.args, a.cfg.Args...)
	cmd.Env = slices.Concat(turn.SecretEnv, p.program.Env, setup.RouteEnv(a.getenv), setup.BuildEnv(turn), s.env)
	return cmd, setup.Furnish(turn.Home, s.files)
}
