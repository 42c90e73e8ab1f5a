// Package config reads the user's settings: a REINS_* variable, then
// config.toml, then the default.
//
// A setting is a field of [Config]. Its key is the path of toml tags, its
// variable is that key in capitals, and the tags default, oneof and help say
// the rest, so `reins config` learns of a new field by itself.
package config

import (
	"time"

	"github.com/reins/reins/harness"
)

// Config is every setting.
type Config struct {
	Namespace  string `toml:"namespace" default:"default" help:"The namespace that all reads and writes use."`
	Owner      string `toml:"owner" help:"Who owns new runs and memories; empty means the login name."`
	Background string `toml:"background" default:"on" oneof:"on off" help:"Whether deferred work starts a background process."`

	Database Database `toml:"database"`

	Run    Run    `toml:"run"`
	Worker Worker `toml:"worker"`
	Budget Budget `toml:"budget"`

	Sandbox Sandbox `toml:"sandbox"`
	Memory  Memory  `toml:"memory"`
	Sync    Sync    `toml:"sync"`
	Archive Archive `toml:"archive"`
	Embed   Embed   `toml:"embed"`
	Learn   Learn   `toml:"learn"`
	Judge   Judge   `toml:"judge"`
	Hooks   Hooks   `toml:"hooks"`
	Native  Native  `toml:"native"`
	Serve   Serve   `toml:"serve"`

	Retention Retention `toml:"retention"`

	// Harness is keyed by name. Its variables omit the table: REINS_CODEX_MODEL.
	Harness map[string]Harness `toml:"harness"`

	MCP map[string]harness.MCPServer `toml:"mcp"`

	sources map[string]string
}

// Run holds the defaults and bounds of runs.
type Run struct {
	Allowlist    []string      `toml:"allowlist" help:"The harnesses that may run; empty allows all."`
	Preference   []string      `toml:"preference" default:"claude-code,codex" help:"The order in which --harness auto tries them."`
	Tiers        []string      `toml:"tiers" help:"The default tiers of a cascade, each HARNESS or HARNESS:MODEL, the cheapest first."`
	AllowedRoots []string      `toml:"allowed_roots" help:"Folders that workspaces must lie in; empty allows any."`
	Timeout      time.Duration `toml:"timeout" default:"1h" help:"The default of --timeout."`
	Idle         time.Duration `toml:"idle" default:"15m" help:"The default of --idle-timeout."`
	ApprovalTTL  time.Duration `toml:"approval_ttl" default:"1h" help:"How long an approval can be given."`
	MaxDepth     int           `toml:"max_depth" default:"3" help:"How deep runs may nest when an agent starts one itself."`
	Retries      int           `toml:"retries" default:"3" help:"How often a rate-limited turn is tried again."`
	Backoff      time.Duration `toml:"backoff" default:"2s" help:"The wait before the first retry; it doubles each time."`
	ToolCache    time.Duration `toml:"tool_cache" help:"How long the result of a read-only web, MCP or connected tool is used again; 0 is never."`

	SeparateApprover bool `toml:"separate_approver" help:"Whether an approval must come from someone other than who asked for it."`
}

// Harness says how to start one harness.
type Harness struct {
	Command string `toml:"command" help:"The executable."`
	Model   string `toml:"model" help:"The default model."`
	BaseURL string `toml:"base_url" help:"The model's endpoint."`
	Auth    string `toml:"auth" default:"auto" oneof:"auto plan api_key cloud" help:"What pays: a plan login, an API key or a cloud provider."`

	Provider string `toml:"provider" oneof:"auto anthropic openai deepseek openrouter custom" default:"auto" help:"Whose API pi, opencode, hermes or openhands calls."`

	Args     []string `toml:"args" help:"The arguments that start an ACP agent."`
	Env      []string `toml:"env" help:"NAME=value for an ACP agent of your own; {home} is its private folder."`
	Keys     []string `toml:"keys" help:"The variables that hold the credentials of an ACP agent of your own."`
	Hosts    []string `toml:"hosts" help:"The hosts that an ACP agent of your own must reach."`
	Writable []string `toml:"writable" help:"The folders where an ACP agent of your own keeps its state."`

	ExternalIsolation bool `toml:"external_isolation" help:"Your word that the executable is a wrapper that confines the agent, in place of Reins."`
}

// Chosen reports whether the user has said how to start the harness or what it is to use.
func (h Harness) Chosen() bool {
	return h.Command != "" || h.Model != "" || h.BaseURL != "" || h.Provider != "auto" || len(h.Args) > 0
}
