package run

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/vault"
)

// An envelope is everything that decides what a run does. It is fixed before
// approval, and the run reads it and not the settings of a later moment.
type envelope struct {
	Request harness.Request              `json:"request"`
	Harness string                       `json:"harness"`
	Launch  route.Launch                 `json:"launch"`
	Servers map[string]harness.MCPServer `json:"servers,omitempty"`
	Plan    check.Plan                   `json:"plan"`
	Role    Role                         `json:"role,omitzero"`
	// Fallbacks may take over from Harness, under the same request.
	Fallbacks []standby `json:"fallbacks,omitempty"`
	// Label, if set, selects the workers, one of which completes the envelope.
	Label string `json:"label,omitempty"`
	Under
}

func (env envelope) needsApproval() bool {
	req := env.Request
	return req.Write || len(req.Secrets) > 0 || req.Network != harness.NetworkNone || req.MCPAccess == harness.MCPGovernedWrite ||
		env.ByModel && (req.Verify != "" || len(req.MCPServers) > 0 || len(req.Connections) > 0 || len(req.Roots) > 0)
}

// requireLegible refuses a command, unless a person wrote it, of which its approver
// would not see every step: the terms are redacted, and the shell reads on.
func (env envelope) requireLegible(hide *redact.Redactor) error {
	for _, command := range []string{env.Request.Verify, env.Request.Setup} {
		shown := hide.String(command)
		if env.ByModel && strings.ContainsFunc(";&|<>()` \t\n", func(r rune) bool { return strings.Count(shown, string(r)) != strings.Count(command, string(r)) }) {
			return fault.New(fault.Invalid, "a part of the command %q looks like a credential, so its approver could not read it", shown).
				Fix("Take the credential out of the command.")
		}
	}
	return nil
}

func (e *Engine) vault() (*vault.Vault, error) {
	var shared [][]byte
	if e.SharedKey != nil {
		key, err := e.SharedKey()
		if err != nil {
			return nil, err
		} else if key != nil {
			shared = append(shared, key)
		}
	}
	return vault.Open(filepath.Join(e.StateDir, "requests.key"), shared...)
}

// Seal encrypts a value for storage beside the run or workflow with an ID.
func (e *Engine) Seal(id string, value any) ([]byte, error) {
	v, err := e.vault()
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return v.Seal(id, data), nil
}

// Unseal reverses [Engine.Seal].
func (e *Engine) Unseal(id string, sealed []byte, value any) error {
	v, err := e.vault()
	if err != nil {
		return err
	}
	data, err := v.Unseal(id, sealed)
	if err != nil {
		return fault.New(approval.CodeStale, "the request of %s cannot be read: %w", id, err).Fix("Ask for it afresh.")
	}
	return json.Unmarshal(data, value)
}

func (e *Engine) unseal(r Run) (env envelope, err error) {
	err = e.Unseal(r.RunID, r.State.Envelope, &env)
	return env, err
}

// redacted is the request as the ledger shows it.
func redacted(req harness.Request, hide *redact.Redactor) harness.Request {
	req.Task, req.Verify, req.Setup = hide.String(req.Task), hide.String(req.Verify), hide.String(req.Setup)
	if schema := json.RawMessage(hide.String(string(req.OutputSchema))); json.Valid(schema) {
		req.OutputSchema = schema
	} else {
		req.OutputSchema = nil
	}
	return req
}

// terms spells the envelope for the person who is asked to approve it.
func (env envelope) terms(state string, hide *redact.Redactor) []approval.Term {
	req := env.Request
	var terms []approval.Term
	add := func(name string, values ...string) {
		if value := strings.Join(values, ", "); value != "" {
			terms = append(terms, approval.Term{Name: name, Value: hide.String(value)})
		}
	}
	add("task", req.Task)
	add("workspace", req.Workspace)
	add("agent", strings.TrimSpace(env.Harness+" "+env.Launch.Model))
	add("paid by", env.Launch.Billing.String())
	if env.Label != "" {
		add("worker", env.Label, "which has its own copy of the tree, keys and secrets, and sends any edits back")
		add("fallback", req.Fallback...)
	}
	for _, s := range env.Fallbacks {
		add("fallback", strings.TrimSpace(s.Harness+" "+s.Launch.Model), "paid by "+s.Launch.Billing.String())
	}
	for _, term := range env.Role.Terms {
		add(term.Name, term.Value)
	}
	if env.From != nil {
		add("files", "works in a copy of the tree "+env.From.Content[:12])
	} else {
		add("files", fileAccess(req))
	}
	add("more folders", req.Roots...)
	add("network", string(req.Network))
	add("secrets", req.Secrets...)
	add("only tools", req.AllowTools...)
	add("never tools", req.DenyTools...)
	add("MCP servers", req.MCPServers...)
	add("connections", req.Connections...)
	add("MCP access", string(req.MCPAccess))
	add("memory", string(req.Memory))
	if req.Subagents {
		add("subagents", "allowed")
	}
	add("continues", req.Continue)
	add("setup", req.Setup)
	for _, line := range env.Plan.Lines() {
		add("check", line)
	}
	if env.Plan.Empty() {
		add("check", "none, so the result will not be verified")
	}
	add("limits", limits(req)...)
	add("tree", state[:min(len(state), 12)])
	return terms
}

func fileAccess(req harness.Request) string {
	switch {
	case req.Isolate && req.Continue != "":
		return "edits the worktree of the earlier run"
	case req.Isolate && req.AllowDirty:
		return "edits an isolated copy of your uncommitted work"
	case req.Isolate:
		return "edits an isolated copy of the last commit"
	case req.Write && req.AllowDirty:
		return "edits in place, on top of uncommitted work, behind a snapshot"
	case req.Write:
		return "edits in place, behind a snapshot"
	}
	return "read-only"
}

// Span spells a limit of time as a person types it: 1h, and not 1h0m0s.
func Span(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func limits(req harness.Request) []string {
	b := req.Budget
	all := []string{Span(b.Timeout) + " in all", Span(b.Idle) + " of silence"}
	add := func(set bool, format string, limit any) {
		if set {
			all = append(all, fmt.Sprintf(format, limit))
		}
	}
	add(b.MaxSteps > 0, "%d steps", b.MaxSteps)
	add(b.MaxTokens > 0, "%d tokens", b.MaxTokens)
	add(b.MaxCostUSD > 0, "$%g", b.MaxCostUSD)
	add(req.Repair > 0, "repairs: %d", req.Repair)
	return all
}
