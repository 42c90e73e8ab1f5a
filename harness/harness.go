// Package harness holds the vocabulary of a run, and the interface between
// Reins and anything that runs an agent loop.
//
// A caller describes work with a [Request], watches it as [Event] values and
// gets a [Result]. To add an agent, implement [Harness]: Reins supplies
// memory, approval, budgets, supervision and verification around it.
package harness

import (
	"context"
	"encoding/json"
	"io"
)

// A Harness runs an agent loop. Its methods may be called concurrently.
type Harness interface {
	// Name is what --harness selects it by: lower-case words joined by hyphens.
	Name() string

	// Capabilities says what the harness can enforce. Reins refuses a request
	// that needs anything else before it calls Run.
	Capabilities() Capabilities

	// Prepare says how the harness would take the turn, or returns a
	// *fault.Error that says why it cannot: not installed, not signed in, an
	// option it does not know. Reins calls it before it asks for approval, with
	// only the turn's Dir, Settings, Permissions and kind of Sandbox set. It is
	// on the path of every run, so it must be quick, and it changes nothing.
	Prepare(ctx context.Context, turn Turn) (Launch, error)

	// Run takes one turn and returns when the agent has stopped or ctx is done.
	// With an error it still returns as much of the reply as it has.
	Run(ctx context.Context, turn Turn) (Reply, error)
}

// An Inspector is a Harness that can say more about itself than a run needs.
// `reins doctor` and `reins models` use it, and it may be slow.
type Inspector interface {
	Inspect(ctx context.Context, launch Launcher) (Installation, error)
}

// An Installation describes the program behind a harness.
type Installation struct {
	Path    string   `json:"path,omitempty"`
	Version string   `json:"version,omitempty"`
	Models  []string `json:"models,omitempty"`
	Notes   []string `json:"notes,omitempty"` // limits on this machine, each with its remedy
}

// Capabilities lists what a harness can do and enforce. Every harness can take
// a read-only turn with no network.
type Capabilities struct {
	Write        bool      `json:"write"`         // confines edits to the workspace and the allowed roots
	Networks     []Network `json:"networks"`      // modes other than none
	Efforts      []string  `json:"efforts"`       // values of Settings.Effort
	OutputSchema bool      `json:"output_schema"` // makes the answer fit a JSON Schema
	AllowTools   bool      `json:"allow_tools"`
	DenyTools    bool      `json:"deny_tools"`
	Subagents    bool      `json:"subagents"`
	MCP          bool      `json:"mcp"`
	Secrets      bool      `json:"secrets"` // hands named variables to the agent's commands
	Rules        bool      `json:"rules"`   // puts every tool call to Turn.Gate first
	Resume       bool      `json:"resume"`  // continues its own session
	Usage        bool      `json:"usage"`   // reports tokens, so token and cost budgets hold
}

// A Launch is what a person should know of a run before it starts.
type Launch struct {
	Model   string   `json:"model,omitempty"` // empty when the harness will choose
	Billing Billing  `json:"billing"`
	LeftOut []string `json:"left_out,omitempty"` // parts of the user's set-up that the agent will not get
}

// Billing says who pays for a run.
type Billing struct {
	Kind   string `json:"kind"`   // api_key, plan, bedrock, vertex, foundry or none
	Source string `json:"source"` // where the credential comes from, never its value
}

// String gives the kind, and the source in brackets.
func (b Billing) String() string {
	if b.Source == "" {
		return b.Kind
	}
	return b.Kind + " (" + b.Source + ")"
}

// Settings tune how the agent thinks and answers.
type Settings struct {
	Model        string          `json:"model,omitempty"`
	Effort       string          `json:"effort,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
}

// A Turn is one launch of an agent, with everything that it may use. A run has
// one turn, and one more for each repair or retry.
type Turn struct {
	Settings
	Permissions

	Prompt string
	Dir    string // the workspace
	Home   string // a private folder for the session; after the run only its *.jsonl files stay
	Temp   string // a private folder that is removed after the run

	// Session is the Reply.Session of the turn to continue, or empty.
	Session string
	// SecretEnv holds NAME=value for each of Permissions.Secrets.
	SecretEnv []string
	// Servers holds the definition of each of Permissions.MCPServers that Reins
	// has one for. A harness looks for the others in the user's own set-up.
	Servers map[string]MCPServer

	// Sandbox is what confines the processes of Launch.
	Sandbox Sandbox
	// Launch is the only way in which a harness may start a process.
	Launch Launcher
	// Gate is asked before each tool call.
	Gate Gate
	// Emit records an event. It is safe for concurrent use until Run returns.
	Emit func(Event)
	// Conceal names a credential that must not appear in anything recorded.
	Conceal func(secret string)
}

// An MCPServer is a program to start or a URL to call.
type MCPServer struct {
	Command string            `json:"command,omitempty" toml:"command"`
	Args    []string          `json:"args,omitempty" toml:"args"`
	Env     map[string]string `json:"env,omitempty" toml:"env"`
	URL     string            `json:"url,omitempty" toml:"url"`
}

// A Reply is what a turn left behind. Usage travels in events, so that budgets
// can act while the turn is under way.
type Reply struct {
	Answer  string
	Session string // what a later turn needs to continue this one
}

// A Launcher runs a command under supervision and returns its exit status once
// every process that it started has ended. When ctx is done it ends them all
// and returns ctx's error. A non-zero status is not an error.
type Launcher func(ctx context.Context, cmd Command) (status int, err error)

// A Command is a program for a [Launcher] to run in the turn's workspace.
type Command struct {
	Path string
	Args []string
	// Env is added to a scrubbed environment: PATH, locale, toolchain settings
	// and nothing that could be a credential.
	Env []string
	// Needs are opened to it in the sandbox.
	Needs Needs
	// Nil streams are the null device.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}
