package run

import (
	"cmp"
	"context"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/scope"
)

// Submit records a request as a run, and starts nothing. The run is pending
// approval, or queued for this process to [Engine.Execute], or failed with the
// reason why it was refused. Only a malformed request or a broken store is an
// error. byModel marks a request that an agent made.
func (e *Engine) Submit(ctx context.Context, req harness.Request, byModel bool) (Run, error) {
	return e.submitUnder(ctx, req, Under{ByModel: byModel})
}

// submitUnder is [Engine.Submit] with what Reins adds to the request.
func (e *Engine) submitUnder(ctx context.Context, req harness.Request, u Under) (Run, error) {
	r, env, err := e.draft(ctx, req, u)
	if err != nil {
		return Run{}, err
	}
	refusal := e.admit(ctx, &r, &env)
	if refusal == nil && env.needsApproval() {
		r.Request = env.Request
		r.State.Approved, refusal = e.bind(ctx, r, env.Request)
	}
	return e.record(ctx, r, env, nil, refusal)
}

// record stores a new run: refused, waiting for the approval that it needs and
// has no grant for, or queued.
func (e *Engine) record(ctx context.Context, r Run, env envelope, grant *Grant, refusal error) (_ Run, err error) {
	if ctx.Err() != nil {
		return Run{}, ctx.Err()
	}
	hide := e.redactor(env.Request)
	r.Request = redacted(env.Request, hide)
	r.Task, r.State.ByModel, r.State.Sealed = r.Request.Task, env.ByModel, env.Sealed
	r.State.Machine = e.Machine
	r.Agent, r.State.Role = env.Request.Agent, env.Role.Part
	if r.State.Envelope, err = e.Seal(r.RunID, env); err != nil {
		return Run{}, err
	}
	switch {
	case refusal != nil:
		r.end(harness.Failed, conceal(refusal, hide), e.Now())
		return r, e.Store.CreateRun(ctx, r.State.Scope, r, nil)
	case !env.needsApproval():
	case grant != nil:
		r.ApprovalID, r.Approver, r.State.Approved = grant.ApprovalID, grant.Approver, grant.Tree
	default:
		digest := approval.Digest(r.State.Envelope, r.State.Approved)
		a := approval.New(r.RunID, digest, env.terms(r.State.Approved, hide), e.Now(), e.Defaults.ApprovalTTL)
		r.Status, r.ApprovalID = harness.PendingApproval, a.ID
		return r, e.Store.CreateRun(ctx, r.State.Scope, r, &a)
	}
	if r.Status = harness.Queued; env.Label != "" {
		parcels, refusal := e.dispatch(ctx, &r, env)
		if refusal != nil {
			return e.record(ctx, r, env, nil, refusal)
		}
		return r, e.Store.SendRun(ctx, r.State.Scope, r, parcels)
	}
	return r, e.own(r.RunID, func() error { return e.Store.CreateRun(ctx, r.State.Scope, r, nil) })
}

// Retry submits the request of an earlier run again. It needs its own approval.
// allowDirty lets it start from what the earlier one left. A step of a workflow
// becomes a run of its own, and is told what the step was told.
func (e *Engine) Retry(ctx context.Context, earlier Run, allowDirty, byModel bool) (Run, error) {
	if err := cmp.Or(requireLaunched(earlier), requireEnded(earlier), requireNoTrial(earlier)); err != nil {
		return Run{}, err
	}
	if earlier.WorkflowID != "" && earlier.Worktree != "" && !earlier.Request.Write {
		return Run{}, fault.New(fault.Conflict, "run %s read the worktree of another stage, so it cannot be repeated alone", earlier.RunID).
			Fix("`reins workflow rerun %s` repeats the whole.", earlier.WorkflowID)
	}
	env, err := e.unseal(earlier)
	if err != nil {
		return Run{}, err
	}
	env.Request.Workspace = earlier.State.Asked
	env.Request.AllowDirty = env.Request.AllowDirty || allowDirty
	return e.submitUnder(ctx, env.Request, Under{ByModel: byModel || env.ByModel, Context: env.Context, ReadOnly: env.ReadOnly})
}

// draft settles where the run will work.
func (e *Engine) draft(ctx context.Context, req harness.Request, u Under) (r Run, env envelope, err error) {
	r.RunID, r.CreatedAt, r.ChangedFiles = scope.NewID(), e.Now(), []string{}
	r.State.Thread, r.State.Shares = r.RunID, u.Shares
	if req.Workspace, err = disk.Folder(req.Workspace); err != nil {
		return r, env, err
	}
	if r.State.Scope, err = e.Host.Scope(ctx, req.Workspace); err != nil {
		return r, env, err
	}
	r.State.Asked = req.Workspace
	if u.Cast != nil {
		env.Role = *u.Cast
	} else if req, env.Role, err = e.cast(ctx, req, u.ReadOnly); err != nil {
		return r, env, err
	}
	if req.Continue != "" {
		if err := e.inherit(ctx, &r, &req); err != nil {
			return r, env, err
		}
	}
	if req, err = e.normalize(req); err != nil {
		return r, env, err
	}
	if req.MCPAccess == harness.MCPNone && len(req.Connections)+len(env.Role.Team) > 0 {
		return r, env, fault.New(fault.Usage, "connections and delegates are reached through Reins's MCP server").Fix("Drop --mcp-access none.")
	}
	if req.Scratch {
		if req.Workspace, err = e.makeScratch(r, req); err != nil {
			return r, env, err
		}
	}
	r.Workspace, r.Harness = req.Workspace, req.Harness
	env.Request, env.Under = req, u
	return r, env, nil
}

// inherit puts a run in the place and the session of the one that it continues.
// Permissions are never inherited.
func (e *Engine) inherit(ctx context.Context, r *Run, req *harness.Request) error {
	earlier, err := e.Store.Run(ctx, e.User, req.Continue)
	if err != nil {
		return err
	}
	if err := cmp.Or(requireLaunched(earlier), requireEnded(earlier), requireNoTrial(earlier)); err != nil {
		return err
	}
	switch {
	case earlier.Edits == Discarded:
		return fault.New(fault.Conflict, "the worktree of run %s was discarded, so it cannot be continued", earlier.RunID).Fix("Start a new run.")
	case (earlier.Sent() || earlier.Request.Isolate) && earlier.Worktree == "" && earlier.Edits == Unapplied:
		return fault.New(fault.Conflict, "the edits of run %s are in no folder here", earlier.RunID).Fix("`reins apply %s` first, then continue with --write.", earlier.RunID)
	case req.Isolate && earlier.Worktree == "":
		return fault.New(fault.Usage, "run %s was not isolated, and its session belongs to its folder", earlier.RunID).
			Fix("Use --write, or start a new run.")
	}
	req.Continue, req.Workspace, req.Scratch = earlier.RunID, earlier.Workspace, earlier.Request.Scratch
	req.Isolate = earlier.Worktree != "" && (req.Write || req.Isolate)
	r.Worktree, r.State.Asked = earlier.Worktree, earlier.State.Asked
	r.State.Scope, r.State.Thread, r.State.Shares = earlier.State.Scope, earlier.State.Thread, earlier.State.Shares
	if named := strings.ToLower(req.Harness); named != "" && named != route.Auto && named != earlier.Harness {
		return nil // another harness is told the conversation instead
	}
	if len(earlier.Request.Fallback) > 0 { // the model that it asked for may be another harness's
		earlier.Request.Model = earlier.Model
	}
	req.Harness, req.Model, r.State.Session = earlier.Harness, cmp.Or(req.Model, earlier.Request.Model), earlier.State.Session
	return nil
}

// admit completes the envelope, or says why the run cannot be.
func (e *Engine) admit(ctx context.Context, r *Run, env *envelope) error {
	req := env.Request
	if err := cmp.Or(e.permitted(req), env.requireLegible(e.redactor(req))); err != nil {
		return err
	}
	err := e.assign(ctx, r, env)
	if err == nil && env.Label == "" {
		err = e.route(ctx, r, env)
	}
	if err != nil {
		return err
	}
	if _, err := e.afford(ctx, r.Model); err != nil {
		return err
	}
	if env.Plan, err = e.Host.Plan(ctx, req); err != nil {
		return err
	}
	if req.Repair > 0 && env.Plan.Empty() {
		return fault.New(CodeNoCheck, "there is no check whose failure could be repaired").Fix("Add --verify CMD, or drop --repair.")
	}
	return nil
}

// route chooses what executes a run on this machine.
func (e *Engine) route(ctx context.Context, r *Run, env *envelope) error {
	req := env.Request
	if _, err := e.secrets(req); err != nil {
		return err
	}
	env.Servers = map[string]harness.MCPServer{}
	for _, name := range req.MCPServers {
		if server, ok := e.Servers[name]; ok {
			env.Servers[name] = server
		}
	}
	choices, err := e.Router.Lineup(ctx, req, env.Servers)
	if err != nil {
		return err
	}
	choice := choices[0]
	env.Harness, env.Launch = choice.Harness.Name(), choice.Launch
	for _, next := range choices[1:] {
		env.Fallbacks = append(env.Fallbacks, standby{next.Harness.Name(), next.Launch})
	}
	r.assign(env.Harness, env.Launch, choice.Why)
	return nil
}

// redactor hides anything shaped like a credential, and the request's secrets.
func (e *Engine) redactor(req harness.Request) *redact.Redactor {
	hide := new(redact.Redactor)
	for _, name := range req.Secrets {
		hide.Add(e.Getenv(name))
	}
	return hide
}

// conceal returns err with any credential in its text redacted.
func conceal(err error, hide *redact.Redactor) error {
	f := fault.From(err)
	if f == nil {
		return nil
	}
	return &fault.Error{Code: f.Code, Message: hide.String(f.Message), Remedy: hide.String(f.Remedy)}
}

func requireEnded(r Run) error {
	if r.Status.Ended() {
		return nil
	}
	return fault.New(fault.Conflict, "run %s is still %s", r.RunID, r.Status).Fix("Wait for it, or `reins cancel %s`.", r.RunID)
}

// requireNoTrial refuses a run whose tree and memory were made for an evaluation.
// Outside it, the same request would meet the checkout, fix and all.
func requireNoTrial(r Run) error {
	if !r.State.Sealed {
		return nil
	}
	return fault.New(fault.Conflict, "run %s is part of an evaluation, and its tree exists only there", r.RunID).
		Fix("`reins eval --task ID` runs one task of a suite again.")
}
