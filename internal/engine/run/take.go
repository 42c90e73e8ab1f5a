package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/workspace"
)

// A Taker is a worker, as the runs that it takes need it.
type Taker struct {
	Worker
	// Secrets names the only variables of the worker that a run may be given, and
	// Paths the only files that a policy may open to its commands.
	Secrets, Paths []string
	// Checkout returns a snapshot of a source with its parcel, whose Root holds
	// the same files. Other runs share both, so neither may change until done.
	Checkout func(ctx context.Context, src Source, parcel []byte) (tree workspace.Snapshot, done func(), err error)
}

// A visit is the part of an execution that only a worker has.
type visit struct {
	Taker
	order order
}

// Take executes a sent run on this worker, and returns it as it ended. One that
// is no longer queued is returned as it is, so a job may be delivered twice.
func (e *Engine) Take(ctx context.Context, id string, t Taker) (r Run, taken bool, err error) {
	lasting := context.WithoutCancel(ctx)
	if r, err = e.Store.Run(lasting, e.User, id); err != nil || r.Status != harness.Queued || !r.Sent() {
		return r, false, err
	}
	env, o, refusal := e.accept(lasting, r, t)
	if fault.Is(refusal, fault.Unavailable) {
		return r, false, refusal
	}
	if r.Worker = t.Name; refusal != nil {
		err = e.close(lasting, r, harness.Failed, refusal)
		r.end(harness.Failed, refusal, e.Now())
		return r, err == nil, err
	}
	r.Request, r.Worktree, r.ParentID = redacted(env.Request, e.redactor(env.Request)), "", ""
	r.State = State{
		Scope: e.User, Epoch: r.State.Epoch, Machine: e.Machine, Asked: r.State.Asked, Thread: r.RunID, Away: r.State.Away,
		Envelope: r.State.Envelope, Approved: r.State.Approved, ByModel: env.ByModel, Sealed: env.Sealed, Role: env.Role.Part,
	}
	r.Status, r.StartedAt, r.State.Scope.Project, r.State.Away.Holder = harness.Running, e.Now(), o.Project, t.ID
	if r, err = e.handoverPatiently(lasting, Change{Run: r}); err != nil {
		return r, false, err
	}
	r, err = e.execute(ctx, r, Watch{}, &visit{t, o})
	return r, true, err
}

// accept opens a run's order and envelope, and says why this worker will not act
// on them.
func (e *Engine) accept(ctx context.Context, r Run, t Taker) (env envelope, o order, err error) {
	if env, err = e.unseal(r); err == nil {
		err = e.Unseal(orderOf(r.RunID), r.State.Away.Order, &o)
	}
	if fault.Is(err, approval.CodeStale) {
		err = fault.From(err).Fix("Give the requester and the worker %s the same database.key, then ask afresh.", t.Name)
	}
	if err != nil {
		return env, o, err
	}
	digest := approval.Digest(r.State.Envelope, r.State.Approved)
	covered := o.Digest == digest && slices.Contains(t.Queues(e.User.Namespace), queueOf(e.User.Namespace, env.Harness, env.Label))
	if covered && env.needsApproval() {
		a, err := e.Store.Approval(ctx, e.User, o.ApprovalID)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return env, o, err
		}
		covered = a.Status == approval.Used && (a.Digest == digest || a.WorkflowID != "" && a.WorkflowID == r.WorkflowID)
	}
	if !covered {
		return env, o, fault.New(approval.CodeStale, "run %s is not what was asked for and approved", r.RunID).Fix("Ask for it afresh.")
	}
	return env, o, e.withinOffer(env, t)
}

// withinOffer refuses a run that reaches for more of the worker's machine than
// its operator has opened.
func (e *Engine) withinOffer(env envelope, t Taker) error {
	names, paths := env.Request.Secrets, []string(nil)
	if p := env.Plan.Policy; p != nil {
		for _, c := range p.Commands {
			names, paths = slices.Concat(names, c.Credentials), slices.Concat(paths, c.Readable, c.Writable, c.Sockets)
		}
	}
	for _, name := range names {
		if !slices.Contains(t.Secrets, name) {
			return fault.New(CodeRefused, "the worker %s does not offer the secret %s", t.Name, name).Fix("Start it with --secret %s, or choose another with --worker.", name)
		}
	}
	for _, path := range paths {
		if !slices.Contains(t.Paths, path) {
			return fault.New(CodeRefused, "the policy opens %s to its commands, and the worker %s does not offer that", path, t.Name).
				Fix("Start it with --path %s, or choose another with --worker.", path)
		}
	}
	return nil
}

// arrive moves a run into this worker's checkout, and routes it by this worker's
// settings and credentials.
func (x *execution) arrive(ctx context.Context) (err error) {
	o, id := x.visit.order, x.rec.current().RunID
	var parcel []byte
	if err := x.patiently(ctx, id, func() error { parcel, err = x.parcel(ctx, id, outbound); return err }); err != nil {
		return err
	}
	tree, done, err := x.visit.Checkout(ctx, o.Source, parcel)
	if err != nil {
		return err
	}
	x.cleanups = append(x.cleanups, done)
	dir := filepath.Join(tree.Root, filepath.FromSlash(o.Dir))
	if found, _ := disk.Folder(dir); found != dir {
		return fault.New(CodeNotPortable, "commit %.12s has no folder %s", o.Commit, o.Dir).Fix("Start the run from a folder that has committed files.")
	}
	x.env.Request.Workspace, x.env.Request.Harness = dir, x.env.Harness
	x.env.Plan.Checkout, x.env.Plan.Control = tree.Root, filepath.Join(tree.Root, policy.Dir)
	routed := x.rec.current()
	if err := x.route(ctx, &routed, &x.env); err != nil {
		return err
	}
	// Only what the sandbox keeps from writing may work in the shared checkout.
	if req := x.env.Request; req.Write || !x.env.Plan.Empty() || len(x.env.Fallbacks) > 0 || x.Router.Sandbox == nil || x.Router.Sandbox(x.env.Harness).Kind == "" {
		x.env.From = &tree
	}
	x.rec.update(func(r *Run) {
		r.Workspace, r.State.Asked = dir, dir
		r.assign(x.env.Harness, x.env.Launch, r.Routing)
	})
	x.rec.emit(harness.Event{Type: harness.EventNotice, Text: fmt.Sprintf("the worker %s has checked out %.12s", x.visit.Name, o.Commit)})
	return disk.RemoveAll(x.worktreeDir(routed)) // an earlier attempt may have left one
}

// depart packs the run's edits for its last write, and clears the worker of it.
// Edits that cannot be sent stay in their worktree.
func (x *execution) depart(ctx context.Context) (err error) {
	r := x.rec.current()
	defer x.release(ctx, r, r.State.Before, r.State.After)
	var parcels map[string][]byte
	if r.State.After != nil {
		parcels, err = x.packEdits(ctx, r)
	}
	x.rec.update(func(r *Run) {
		if x.rec.parcels = parcels; parcels == nil {
			r.State.Before, r.State.After, r.Edits = nil, nil, ""
		}
	})
	if f := fault.From(err); f != nil {
		return fault.New(f.Code, "the edits were not sent back: %w", err).Fix("They are in %s on the worker %s.", r.Worktree, r.Worker)
	}
	err = disk.RemoveAll(x.sessionDir(r))
	if r.Worktree != "" {
		w, openErr := x.origin(ctx, r)
		if err = errors.Join(err, openErr); openErr == nil {
			err = errors.Join(err, w.Remove())
		}
	}
	if err != nil {
		x.Warn(fmt.Errorf("the folders of run %s were not removed: %w", r.RunID, err))
	}
	return nil
}

func (x *execution) packEdits(ctx context.Context, r Run) (map[string][]byte, error) {
	w, err := x.snapshots(ctx)
	if err != nil {
		return nil, err
	}
	parcel, err := w.Pack(*r.State.Before, *r.State.After)
	parcels, wrapErr := x.wrap(r.RunID, inbound, parcel)
	return parcels, cmp.Or(err, wrapErr)
}
