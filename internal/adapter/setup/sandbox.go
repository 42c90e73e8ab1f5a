package setup

import (
	"encoding/json"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/redact"
)

// A Nesting says how a CLI's own sandbox sits in the host's.
type Nesting struct {
	// Own is true if the CLI is to confine its commands itself. In the host's
	// sandbox that keeps them from what only the CLI needs, such as its login.
	Own bool
	// NoShell says why nothing could confine commands, or is empty.
	NoShell string
}

// Nest decides for a CLI whose sandbox needs the named programs on Linux.
func Nest(host harness.Sandbox, getenv func(string) string, programs ...string) Nesting {
	reason := noSandbox(getenv, programs...)
	if host.Kind == "" {
		return Nesting{Own: true, NoShell: reason}
	}
	return Nesting{Own: host.Nests && reason == ""}
}

// HoldsNothing reports whether the host's sandbox leaves a CLI with no secret and
// no host that its commands should lack, given the definitions of its MCP servers.
func HoldsNothing[Server any](host harness.Sandbox, needs harness.Needs, servers map[string]Server) bool {
	defined, err := json.Marshal(servers)
	return err == nil && host.Relay != nil && len(needs.Hosts) == 0 && !redact.Contains(string(defined))
}

// CheckNetwork refuses the mode that no vendor's sandbox enforces.
func CheckNetwork(turn harness.Turn) error {
	if turn.Network == harness.NetworkRestricted {
		return turn.Sandbox.Require("network restricted")
	}
	return nil
}

// OpenNetwork reports whether a CLI's own sandbox may leave the network to the
// host, whose denials are recorded. Under network none it may not if the host
// lets the CLI itself reach anything.
func OpenNetwork(turn harness.Turn, needs harness.Needs) bool {
	return turn.Network == harness.NetworkFull || turn.Network == harness.NetworkRestricted ||
		turn.Sandbox.Relay != nil && len(needs.Hosts) == 0
}
