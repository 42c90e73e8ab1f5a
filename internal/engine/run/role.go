package run

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/approval"
)

// A Role is what a saved agent adds to a request. It is sealed with the request,
// so a later edit of the agent's file changes nothing about the run.
type Role struct {
	Instructions string          `json:"instructions,omitempty"`
	Terms        []approval.Term `json:"terms,omitempty"`
	// Team is the agent's delegates, in a form that only the host reads.
	Team json.RawMessage `json:"team,omitempty"`
	Part
}

// A Part is what the ledger may show of a role.
type Part struct {
	// Digest names the exact files of the agent and of all its delegates.
	Digest string `json:"digest,omitempty"`
}

// cast completes a request from the saved agent that it names. An editing agent
// that is held to reading also loses its check, which is there to prove edits.
func (e *Engine) cast(ctx context.Context, req harness.Request, readOnly bool) (harness.Request, Role, error) {
	if req.Agent == "" || e.Cast == nil {
		return req, Role{}, nil
	}
	cast, role, err := e.Cast(ctx, req)
	if readOnly && cast.Write {
		cast.Write, cast.Verify = false, req.Verify
	}
	return cast, role, err
}

// admitOwnTools keeps a list of allowed tools from shutting out the delegates and
// connections that were asked for beside it.
func (x *execution) admitOwnTools() {
	if len(x.turn.AllowTools) > 0 && (len(x.env.Role.Team) > 0 || len(x.turn.Connections) > 0) {
		x.turn.AllowTools = append(slices.Clip(x.turn.AllowTools), "mcp__reins")
	}
}
