package run

import (
	"context"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/check"
)

// Delegate submits a request on behalf of a run that is under way. The child
// works in its parent's folder, is canceled when its parent is or ends, and is
// deleted with it. The parent's approval covers a child that asks for no more
// than the parent has, and the parent's check is the only one.
func (e *Engine) Delegate(ctx context.Context, parentID string, req harness.Request, u Under) (Run, error) {
	parent, err := e.Store.Run(ctx, e.User, parentID)
	if err != nil {
		return Run{}, err
	}
	if parent.Status != harness.Running {
		return Run{}, fault.New(fault.Conflict, "run %s is %s, so it cannot delegate", parent.RunID, parent.Status).Fix("Start a new run.")
	}
	req.Workspace, req.Write, u.ByModel = parent.Workspace, req.Write || req.Isolate, true
	req.Scratch, req.Isolate, req.Continue, req.Repair = false, false, "", 0
	req.Worker, u.Sealed = "", u.Sealed || parent.State.Sealed
	r, env, err := e.draft(ctx, req, u)
	if err != nil {
		return Run{}, err
	}
	r.ParentID, r.Worktree = parent.RunID, parent.Worktree
	r.State.Scope, r.State.Asked = parent.State.Scope, parent.State.Asked
	refusal := e.admit(ctx, &r, &env)
	if refusal == nil && !within(env.Request, parent.Request) {
		refusal = fault.New(CodeWider, "a delegate may do no more than run %s may", parent.RunID).
			Fix("Narrow the delegate, or start the run with what the delegate needs.")
	}
	env.Plan = check.Plan{}
	return e.record(ctx, r, env, &Grant{ApprovalID: parent.ApprovalID, Approver: parent.Approver}, refusal)
}

// within reports whether child needs no approval that parent did not have.
func within(child, parent harness.Request) bool {
	networks := []harness.Network{harness.NetworkNone, harness.NetworkRestricted, harness.NetworkFull}
	return (parent.Write || !child.Write) && child.Verify == "" &&
		(child.MCPAccess != harness.MCPGovernedWrite || parent.MCPAccess == harness.MCPGovernedWrite) &&
		slices.Index(networks, child.Network) <= slices.Index(networks, parent.Network) &&
		subset(child.Secrets, parent.Secrets) && subset(child.Roots, parent.Roots) &&
		subset(child.MCPServers, parent.MCPServers) && subset(child.Connections, parent.Connections)
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}

// Children lists the runs that a run delegated to, newest first.
func (e *Engine) Children(ctx context.Context, r Run) ([]Run, error) {
	return e.Store.Runs(ctx, e.User, Filter{Parent: r.RunID})
}

// orphaned reports whether the parent of a delegate has ended or been told to.
// A failed read is tried again at the next tick.
func (e *Engine) orphaned(ctx context.Context, r Run) bool {
	if r.ParentID == "" {
		return false
	}
	if asked, _ := e.Store.CancelRequested(ctx, e.User, r.ParentID); asked {
		return true
	}
	parent, err := e.Store.Run(ctx, e.User, r.ParentID)
	return err == nil && parent.Status.Ended()
}
