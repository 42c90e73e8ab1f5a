package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/host/workspace"
)

// A Source says where the tree of a sent run is to be had.
type Source struct {
	Project string `json:"project"`
	Commit  string `json:"commit"`
	Remote  string `json:"remote,omitempty"`
	Root    string `json:"root"` // of the requester's checkout
	// Content is that of the commit with the uncommitted work that was sent along.
	Content string `json:"content"`
}

// An order is sealed only for a run that may start. A worker acts on it and on
// the envelope that it names, and on nothing else in the run's row.
type order struct {
	Source
	Dir        string `json:"dir"`    // below the root
	Digest     string `json:"digest"` // of the envelope and the approved tree
	ApprovalID string `json:"approval_id,omitempty"`
}

func orderOf(id string) string { return "order of " + id }

// assign settles whether a run goes to the workers, and if so with which harness.
func (e *Engine) assign(ctx context.Context, r *Run, env *envelope) error {
	label, optional := env.Request.Worker, env.Request.Worker == AutoWorker
	switch {
	case label == "" || label == NoWorker || optional && e.Fleet == nil:
		return nil
	case e.Fleet == nil:
		return ErrNoFleet()
	case optional:
		label = AnyWorker
	}
	all, err := e.Fleet.Workers(ctx, e.User.Namespace)
	if err != nil {
		return err
	}
	name, takers := e.takers(all, env.Request.Harness, label)
	if optional && len(takers) == 0 {
		return nil
	}
	if err := e.portable(ctx, *env, optional, takers); err != nil && optional {
		e.Warn(fmt.Errorf("run %s stays on this machine: %w", r.RunID, err))
		return nil
	} else if err != nil {
		return err
	}
	if len(takers) == 0 {
		if name == route.Auto {
			return fault.New(CodeNoWorker, "no worker for %q is there to choose a harness from", label).
				Fix("`reins workers` lists who is there. Start one with `reins worker`, or name a --harness, and the run waits for one.")
		}
		e.Warn(fmt.Errorf("no worker for %q has %s; the run waits up to %s for one", label, name, e.Sending.Wait))
	}
	env.Label, env.Harness = label, name
	env.Launch = route.Launch{Launch: harness.Launch{Model: env.Request.Model, Billing: harness.Billing{Kind: "worker"}}}
	r.assign(name, env.Launch, "sent to the workers for "+label)
	return nil
}

// takers returns the harness that a request names or prefers, and the workers
// that would take it.
func (e *Engine) takers(all []Worker, name, label string) (string, []Worker) {
	names := []string{name}
	if name == route.Auto {
		names = slices.Clone(e.Router.Preference)
		for _, w := range all {
			names = append(names, w.Harnesses...)
		}
	}
	for _, name := range names {
		takers := slices.DeleteFunc(slices.Clone(all), func(w Worker) bool {
			return !slices.Contains(w.Queues(e.User.Namespace), queueOf(e.User.Namespace, name, label))
		})
		if len(takers) > 0 && e.allows(name) {
			return name, takers
		}
	}
	return name, nil
}

func (e *Engine) allows(name string) bool {
	return len(e.Router.Allowlist) == 0 || slices.Contains(e.Router.Allowlist, name)
}

// portable says why a run cannot leave this machine. One that need not is held
// to more: it goes only if it would do there what it does here.
func (e *Engine) portable(ctx context.Context, env envelope, optional bool, takers []Worker) error {
	req := env.Request
	for _, tie := range []struct {
		holds bool
		what  string
	}{
		{req.Scratch, "--scratch"}, {req.Continue != "", "--continue"}, {len(req.Roots) > 0, "--add-dir"},
		{len(req.Connections) > 0, "--connect"}, {env.From != nil, "a tree that only this machine has"},
		{optional && len(req.Secrets) > 0, "--secret"}, {optional && len(req.MCPServers) > 0, "--mcp-server"},
	} {
		if tie.holds {
			return fault.New(CodeNotPortable, "a worker cannot take a run with %s", tie.what).Fix("Leave that out, or run it here with --worker none.")
		}
	}
	if req.Harness != route.Auto && !e.allows(req.Harness) {
		return fault.New(route.CodeNotAllowed, "%s is not on the allowlist", req.Harness).Fix("Add it to the run.allowlist setting.")
	}
	if _, err := e.Router.Find(req.Harness); err != nil && req.Harness != route.Auto && len(takers) == 0 {
		return err
	}
	w, err := e.Host.Workspace(ctx, req.Workspace)
	if err != nil {
		return err
	}
	head, err := w.Head(ctx)
	if head == "" {
		return cmp.Or[error](err, fault.New(CodeNotPortable, "a worker starts from a commit, and %s has none", w.Root).Fix("Commit the folder to a git repository."))
	}
	if err := cmp.Or(e.Sending.Governed(ctx, w), requireCommitted(ctx, w, req)); err != nil {
		return err
	}
	if !optional || !slices.ContainsFunc(takers, func(w Worker) bool { return w.Host != e.Sending.Host }) {
		return nil
	}
	if pushed, err := w.Pushed(ctx, head); !pushed {
		return cmp.Or[error](err, fault.New(CodeUnreachable, "commit %.12s has not been pushed", head).Fix("Push it."))
	}
	return nil
}

// requireCommitted keeps uncommitted work on this machine unless it was offered.
// An isolated run ignores it, but for the policy, which must be the same there.
func requireCommitted(ctx context.Context, w *workspace.Workspace, req harness.Request) error {
	if req.AllowDirty {
		return nil
	}
	dirty, err := w.Dirty(ctx)
	dirty = slices.DeleteFunc(dirty, func(path string) bool { return req.Isolate && !strings.HasPrefix(path, ".reins/") })
	if len(dirty) == 0 {
		return err
	}
	return fault.New(CodeDirty, "a worker would not see your uncommitted changes: %s", text.Few(dirty, 5)).
		Fix("Commit and push them, or add --allow-dirty to send them along.")
}

// dispatch makes a run that may start ready for the queue, and returns the
// parcels that go with it.
func (e *Engine) dispatch(ctx context.Context, r *Run, env envelope) (map[string][]byte, error) {
	w, err := e.Host.Workspace(ctx, r.Workspace)
	if err != nil {
		return nil, err
	}
	o := order{Digest: approval.Digest(r.State.Envelope, r.State.Approved), ApprovalID: r.ApprovalID}
	o.Project, o.Root = r.State.Scope.Project, w.Root
	if o.Dir, err = filepath.Rel(w.Root, r.Workspace); err != nil {
		return nil, err
	}
	o.Dir = filepath.ToSlash(o.Dir)
	if o.Remote, err = w.Remote(ctx); err != nil {
		return nil, err
	}
	parcel, err := e.packStart(ctx, *r, w, &o.Source)
	if err != nil {
		return nil, err
	}
	sealed, err := e.Seal(orderOf(r.RunID), o)
	if err != nil {
		return nil, err
	}
	r.State.Away = Away{
		Queue: queueOf(e.User.Namespace, env.Harness, env.Label), Label: env.Label, Order: sealed,
		Wait: e.Sending.Wait, Workspace: r.Workspace, Machine: e.Machine,
	}
	if !env.needsApproval() {
		r.State.Away.Retries = e.Sending.Retries
	}
	return e.wrap(r.RunID, outbound, parcel)
}

// packStart names the tree that a run starts from, and returns what it has beyond
// the commit of the checkout w.
func (e *Engine) packStart(ctx context.Context, r Run, w *workspace.Workspace, src *Source) ([]byte, error) {
	origin, err := e.origin(ctx, r)
	if err != nil {
		return nil, err
	}
	start, err := origin.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer e.release(ctx, r, &start)
	if err := stillApproved(r, start.Fingerprint); err != nil {
		return nil, err
	}
	if src.Commit, err = w.Head(ctx); err != nil {
		return nil, err
	}
	committed, err := w.SnapshotOf(ctx, src.Commit)
	if err != nil {
		return nil, err
	}
	defer e.release(ctx, r, &committed)
	if src.Content = committed.Content; start.Content == committed.Content || r.Request.Isolate && !r.Request.AllowDirty {
		return nil, nil
	}
	src.Content = start.Content
	return w.Pack(committed, start)
}
