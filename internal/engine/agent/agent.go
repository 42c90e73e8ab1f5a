// Package agent turns saved agents into runs.
//
// An [Agent] is a Markdown file on a [Shelf]. With the delegates that it names it
// is a [Team], which completes a request and is sealed with it. While a
// coordinator runs, a [Crew] hands parts of the work to its delegates as child
// runs. A file only ever asks: what it asks for is approved like any request,
// at once if a person has made a [Grant].
package agent

import (
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

// The ways in which an agent is refused, besides a malformed file.
const (
	CodeUntrusted fault.Code = "agent_untrusted"
	CodeLoop      fault.Code = "delegate_loop"
	CodeDepth     fault.Code = "nesting_limit"
	CodeForbidden fault.Code = "agent_forbids"
)

// The modes of an agent.
const (
	Runtime  = "runtime"  // the harness does the whole turn
	Delegate = "delegate" // it also gets tools that hand parts to the delegates
)

// None stands for no agent, in a turn that would otherwise keep the last one.
const None = "none"

// A Profile is what an agent's file says.
type Profile struct {
	Description string              `json:"description" yaml:"description,omitempty"`
	Harness     string              `json:"harness" yaml:"harness,omitempty"`
	Model       string              `json:"model" yaml:"model,omitempty"`
	Effort      string              `json:"effort,omitempty" yaml:"effort,omitempty"`
	Memory      harness.MemoryScope `json:"memory" yaml:"memory,omitempty"`

	Mode        string   `json:"mode" yaml:"mode,omitempty"`
	Delegates   []string `json:"delegates" yaml:"delegates,flow,omitempty"`
	MaxParallel int      `json:"max_parallel,omitempty" yaml:"max_parallel,omitempty"`

	Tools       []string `json:"tools" yaml:"tools,flow,omitempty"`
	DenyTools   []string `json:"deny_tools" yaml:"deny_tools,flow,omitempty"`
	MCPServers  []string `json:"mcp_servers" yaml:"mcp_servers,flow,omitempty"`
	Connections []string `json:"connections" yaml:"connections,flow,omitempty"`

	// Write and Network are both what the agent asks for and the most that it may
	// have. Left out, they are the run's to say.
	Write   *bool           `json:"write" yaml:"write,omitempty"`
	Network harness.Network `json:"network,omitempty" yaml:"network,omitempty"`
	Verify  string          `json:"verify,omitempty" yaml:"verify,omitempty"`

	Timeout  time.Duration `json:"timeout_ns,omitempty" yaml:"timeout,omitempty"`
	MaxSteps int           `json:"max_steps,omitempty" yaml:"max_steps,omitempty"`
	MaxCost  float64       `json:"max_cost_usd,omitempty" yaml:"max_cost,omitempty"`

	Instructions string `json:"instructions" yaml:"-"`
}

// An Agent is a profile as it was found on a shelf.
type Agent struct {
	Name string `json:"name"`
	Profile
	Path    string `json:"path"`
	Project bool   `json:"project"` // it is the repository's, and not the user's own
	Digest  string `json:"digest"`
	Trusted bool   `json:"trusted"`
	// Problem says why the file cannot be used. Only a listing holds such agents.
	Problem *fault.Error `json:"problem,omitempty"`

	lines map[string]int // of the fields
}

// Asks names the fields by which a profile reaches past a read-only, offline run.
func (p Profile) Asks() (fields []string) {
	for _, ask := range []struct {
		field string
		set   bool
	}{
		{"write", p.Write != nil && *p.Write},
		{"network", reach(p.Network) > 0},
		{"verify", p.Verify != ""},
		{"mcp_servers", len(p.MCPServers) > 0},
		{"connections", len(p.Connections) > 0},
		{"delegates", len(p.Delegates) > 0},
	} {
		if ask.set {
			fields = append(fields, ask.field)
		}
	}
	return fields
}

func (p Profile) readOnly() bool { return p.Write != nil && !*p.Write }

// reach orders the network modes.
func reach(n harness.Network) int {
	switch harness.Network(strings.ToLower(string(n))) {
	case harness.NetworkFull:
		return 2
	case harness.NetworkRestricted:
		return 1
	}
	return 0
}
