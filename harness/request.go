package harness

import "time"

// A Request is what was asked of a run. Only Task is required.
type Request struct {
	Task      string `json:"task"`
	Workspace string `json:"workspace,omitempty"` // default: the client's folder
	Harness   string `json:"harness,omitempty"`   // default: "auto"
	// Fallback lists the harnesses that take over, in order, when one is
	// rate-limited or down. Each is NAME or NAME:MODEL.
	Fallback []string `json:"fallback,omitempty"`
	// Agent names a saved agent, whose file fills in what the request leaves open.
	Agent string `json:"agent,omitempty"`

	Settings
	Permissions

	// Memory is what the run recalls. With a saved agent, the narrower scope holds.
	Memory MemoryScope `json:"memory,omitempty"`

	// Scratch runs in a new empty folder instead of a workspace.
	Scratch bool `json:"scratch,omitempty"`
	// Isolate edits a separate worktree, to be applied or discarded later. It
	// implies Write.
	Isolate bool `json:"isolate,omitempty"`
	// AllowDirty lets an edit run start from uncommitted work.
	AllowDirty bool `json:"allow_dirty,omitempty"`
	// Setup is a shell command that prepares an isolated worktree.
	Setup string `json:"setup,omitempty"`
	// Verify is a shell command that the host runs after the agent stops.
	Verify string `json:"verify,omitempty"`
	// Repair is how many times a failed check is handed back to the agent.
	Repair int `json:"repair,omitempty"`
	// Continue is the ID of an earlier run whose conversation this one carries on,
	// on the same harness unless another is named.
	Continue string `json:"continue,omitempty"`

	// Worker sends the run to a `reins worker` that has this label or name, or to
	// "any". With "auto" it goes only if one is there that can take it.
	Worker string `json:"worker,omitempty"`

	Budget Budget `json:"budget,omitzero"`
}

// Permissions are what an agent may do. The zero value reads the workspace and
// nothing more.
type Permissions struct {
	Write      bool     `json:"write,omitempty"`
	Network    Network  `json:"network,omitempty"`
	Secrets    []string `json:"secrets,omitempty"` // names of environment variables
	Roots      []string `json:"roots,omitempty"`   // more folders, with the access that the workspace has
	AllowTools []string `json:"allow_tools,omitempty"`
	DenyTools  []string `json:"deny_tools,omitempty"`
	MCPServers []string `json:"mcp_servers,omitempty"`
	Subagents  bool     `json:"subagents,omitempty"`
	// Connections names remote MCP servers that Reins calls on the agent's behalf.
	Connections []string `json:"connections,omitempty"`
	// MCPAccess is what the agent may do through Reins's own MCP server.
	MCPAccess MCPAccess `json:"mcp_access,omitempty"`
}

// An MCPAccess is a level of access to Reins's MCP server. At the empty level an
// agent reads, may ask a person to approve a change to a connected service, and
// in an edit run may propose memories.
type MCPAccess string

// The levels of MCP access.
const (
	MCPNone          MCPAccess = "none"           // it gets no server
	MCPReadOnly      MCPAccess = "read_only"      // it neither proposes nor asks for a change
	MCPGovernedWrite MCPAccess = "governed_write" // it proposes even in a read-only run, which needs approval
)

// A MemoryScope is the part of memory that a run is given.
type MemoryScope string

// The memory scopes. The empty scope means MemoryAll or, in a conversation, that
// of the turn before.
const (
	MemoryAll  MemoryScope = "all"
	MemoryRepo MemoryScope = "repo" // only the records that the team shares
	MemoryOff  MemoryScope = "off"  // nothing is recalled, and nothing is kept
)

// A Network mode governs the agent's tools and commands. The model's endpoint
// is reachable in all of them.
type Network string

// The network modes. The empty mode means NetworkNone.
const (
	NetworkNone       Network = "none"
	NetworkRestricted Network = "restricted"
	NetworkFull       Network = "full"
)

// A Budget bounds a whole run, repairs and retries included. A zero Timeout or
// Idle takes the configured default; any other zero field sets no limit.
type Budget struct {
	Timeout    time.Duration `json:"timeout_ns,omitempty"`
	Idle       time.Duration `json:"idle_ns,omitempty"`   // the longest silence
	MaxSteps   int           `json:"max_steps,omitempty"` // tool calls, commands and edits
	MaxTokens  int64         `json:"max_tokens,omitempty"`
	MaxCostUSD float64       `json:"max_cost_usd,omitempty"`
}
