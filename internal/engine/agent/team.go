package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/text"
)

// A Team is an agent with its delegates, and theirs.
type Team struct {
	Agent
	Members []Team `json:"members,omitempty"`
}

// Team returns the team that an agent leads, if every file in it may be used.
func (s Shelf) Team(name string) (Team, error) {
	a, err := s.Agent(name)
	if err != nil {
		return Team{}, err
	}
	t, err := s.assemble(a, nil)
	return t, cmp.Or(err, t.trusted())
}

// assemble is the recursion guard: a team is a finite tree before anything runs,
// and a run can delegate only within its tree. above names a's coordinators.
func (s Shelf) assemble(a Agent, above []string) (Team, error) {
	t, line := Team{Agent: a}, append(slices.Clip(above), a.Name)
	if a.Harness != "" && a.Harness != route.Auto && !slices.Contains(s.Harnesses, a.Harness) {
		return t, fault.New(fault.Invalid, "%s: there is no harness %.60q", a.at("harness"), a.Harness).Fix("Choose one of: %s.", strings.Join(s.Harnesses, ", "))
	}
	for _, entry := range a.Delegates {
		name, model, _ := strings.Cut(entry, ":")
		name = strings.ToLower(name)
		path := strings.Join(line, " -> ") + " -> " + name
		if slices.Contains(line, strings.ToLower(entry)) {
			return t, fault.New(CodeLoop, "%s: the delegates form a loop: %s", a.at("delegates"), path).Fix("Take %s out of that line.", name)
		}
		if len(line) >= s.MaxDepth {
			return t, fault.New(CodeDepth, "%s: %s is more than %d runs deep", a.at("delegates"), path, s.MaxDepth).
				Fix("Flatten the team, or raise run.max_depth.")
		}
		member, err := s.Agent(entry)
		switch {
		case fault.Is(err, fault.NotFound) && slices.Contains(s.Harnesses, name):
			member = Agent{Name: entry, Profile: Profile{Harness: name, Model: model, Mode: Runtime, Memory: harness.MemoryAll}, Digest: entry, Trusted: true}
		case fault.Is(err, fault.NotFound):
			return t, fault.New(fault.NotFound, "%s: %.80q is neither an agent nor a harness", a.at("delegates"), entry).
				Fix("`reins agents list` and `reins harnesses` show what can be a delegate.")
		case err != nil:
			return t, err
		}
		team, err := s.assemble(member, line)
		if err != nil {
			return t, err
		}
		t.Members = append(t.Members, team)
	}
	return t, nil
}

func (t Team) trusted() error {
	if asks := t.Asks(); !t.Trusted && len(asks) > 0 {
		return fault.New(CodeUntrusted, "%s: this repository's agent %s sets %s, and has not been trusted as it stands", t.at(asks[0]), t.Name, strings.Join(asks, ", ")).
			Fix("Read it and accept it with `reins agents trust %s`.", t.Name)
	}
	for _, member := range t.Members {
		// A delegate works with its coordinator's permissions, whatever it asks for.
		if !member.Trusted {
			return fault.New(CodeUntrusted, "%s: the delegate %s is this repository's, and has not been trusted as it stands", t.at("delegates"), member.Name).
				Fix("Read it and accept it with `reins agents trust %s`.", member.Name)
		}
		if err := member.trusted(); err != nil {
			return err
		}
	}
	return nil
}

// digest changes with any file of the team.
func (t Team) digest() string {
	all := []byte(t.Digest)
	for _, member := range t.Members {
		all = append(all, "\n"+member.digest()...)
	}
	return fmt.Sprintf("%x", sha256.Sum256(all))
}

// Cast fills in what a request leaves open, and holds it to the agent's limits.
func (t Team) Cast(req harness.Request) (harness.Request, run.Role, error) {
	if t.Network != "" && reach(req.Network) > reach(t.Network) {
		return req, run.Role{}, t.forbids("the network mode " + string(req.Network))
	}
	req.Write = req.Write || t.Write != nil && *t.Write
	req.Network, req.Verify = cmp.Or(req.Network, t.Network), cmp.Or(req.Verify, t.Verify)
	req.MCPServers, req.Connections = union(req.MCPServers, t.MCPServers), union(req.Connections, t.Connections)
	return t.narrow(req)
}

// share returns the request for one part of a coordinator's work. It starts from
// what the coordinator has, and only takes away.
func (t Team) share(whole harness.Request, task string, edit bool) (harness.Request, run.Role, error) {
	if edit && !whole.Write {
		return whole, run.Role{}, fault.New(CodeForbidden, "this run is read-only, so its delegates cannot edit").
			Fix("Leave out edit. A person can start the run again with --write.")
	}
	req := harness.Request{Task: task, Permissions: whole.Permissions, Memory: whole.Memory, Budget: whole.Budget}
	req.Write, req.Secrets = edit, nil
	if t.Network != "" && reach(t.Network) < reach(req.Network) {
		req.Network = t.Network
	}
	req.MCPServers, req.Connections = common(t.MCPServers, whole.MCPServers), common(t.Connections, whole.Connections)
	return t.narrow(req)
}

// narrow applies the parts of a profile that add no permission.
func (t Team) narrow(req harness.Request) (harness.Request, run.Role, error) {
	if t.readOnly() && (req.Write || req.Isolate) {
		return req, run.Role{}, t.forbids("editing")
	}
	switch {
	case len(req.AllowTools) == 0:
		req.AllowTools = t.Tools
	case len(t.Tools) > 0:
		if req.AllowTools = common(req.AllowTools, t.Tools); len(req.AllowTools) == 0 {
			return req, run.Role{}, t.forbids("every tool that the run allows")
		}
	}
	unlimited := req.Memory == "" || strings.EqualFold(string(req.Memory), string(harness.MemoryAll))
	if t.Memory == harness.MemoryOff || t.Memory == harness.MemoryRepo && unlimited {
		req.Memory = t.Memory
	}
	req.Agent, req.DenyTools = t.Name, union(req.DenyTools, t.DenyTools)
	if req.Harness == "" || strings.EqualFold(req.Harness, route.Auto) {
		req.Harness = t.Harness
	}
	if t.Harness == "" || t.Harness == route.Auto || strings.EqualFold(req.Harness, t.Harness) { // another harness has other models
		req.Model, req.Effort = cmp.Or(req.Model, t.Model), cmp.Or(req.Effort, t.Effort)
	}
	b := &req.Budget
	b.Timeout, b.MaxSteps, b.MaxCostUSD = tighter(b.Timeout, t.Timeout), tighter(b.MaxSteps, t.MaxSteps), tighter(b.MaxCostUSD, t.MaxCost)
	role, err := t.role()
	return req, role, err
}

func (t Team) forbids(what string) error {
	return fault.New(CodeForbidden, "the agent %s rules out %s", t.Name, what).Fix("Ask for less, choose another agent, or change %s.", t.Path)
}

func (t Team) role() (role run.Role, err error) {
	role.Instructions, role.Digest = t.Instructions, t.digest()
	role.Terms = []approval.Term{
		{Name: "saved agent", Value: fmt.Sprintf("%s (%s)", t.Name, t.Path)},
		{Name: "instructions", Value: text.Line(t.Instructions, 300)},
	}
	if len(t.Members) == 0 {
		return role, nil
	}
	role.Terms = append(role.Terms, approval.Term{Name: "delegates", Value: t.outline()})
	role.Instructions = strings.TrimSpace(role.Instructions + "\n\n" + t.roster())
	role.Team, err = json.Marshal(t)
	return role, err
}

func (t Team) outline() string {
	var members []string
	for _, m := range t.Members {
		entry := strings.TrimSpace(m.Name + " on " + cmp.Or(m.Harness, route.Auto) + " " + m.Model)
		if len(m.Members) > 0 {
			entry += " (with " + m.outline() + ")"
		}
		members = append(members, entry)
	}
	return strings.Join(members, ", ")
}

// roster tells a coordinator whom it has.
func (t Team) roster() string {
	lines := []string{"You coordinate these delegates. Hand them parts of the task with the delegate tool of the reins MCP server, " +
		"then combine what they report, saying who found what."}
	for _, m := range t.Members {
		about := cmp.Or(m.Harness, "any harness")
		if m.readOnly() {
			about += ", read-only"
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("- %s (%s) %s", m.Name, about, text.Line(m.Description, 300))))
	}
	return strings.Join(lines, "\n")
}

// Follow gives a turn the agent and the memory scope of the one before it, unless it
// names others. While the agent stays, so do the harness and the model, even if they
// are not its own.
func Follow(earlier run.Run, req harness.Request) harness.Request {
	req.Continue, req.Agent = earlier.RunID, cmp.Or(req.Agent, earlier.Agent)
	req.Memory = cmp.Or(req.Memory, earlier.Request.Memory)
	if req.Agent == "" || !strings.EqualFold(req.Agent, earlier.Agent) {
		return req
	}
	if req.Harness == "" || strings.EqualFold(req.Harness, route.Auto) {
		req.Harness = earlier.Harness
	}
	if strings.EqualFold(req.Harness, earlier.Harness) && len(earlier.Request.Fallback) == 0 {
		req.Model = cmp.Or(req.Model, earlier.Request.Model)
	}
	return req
}

// tighter returns the lower of two limits, where zero is none.
func tighter[N ~int | ~int64 | ~float64](a, b N) N {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

func union(a, b []string) []string {
	return append(slices.Clone(a), slices.DeleteFunc(slices.Clone(b), func(s string) bool { return slices.Contains(a, s) })...)
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return !slices.Contains(b, s) })
}
