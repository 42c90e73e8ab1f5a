package run

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// Under is what Reins itself adds to a request when something larger runs it.
// The zero value adds nothing.
type Under struct {
	// ByModel marks a request that an agent made, or a file of the repository.
	ByModel bool `json:"by_model,omitempty"`
	// Context is given to the agent between its memory and its task.
	Context string `json:"context,omitempty"`
	// Pack, if set, is its memory, and nothing is recalled.
	Pack *Recalled `json:"pack,omitempty"`
	// From, if set, is what its worktree starts from. Even a read-only run gets one.
	From *workspace.Snapshot `json:"from,omitempty"`
	// Cast, if set, is its role, and the request has been completed from it.
	Cast *Role `json:"-"`
	// Sealed keeps the run from memory, to read or to write, beyond its Pack.
	Sealed bool `json:"sealed,omitempty"`
	// ReadOnly keeps its saved agent from making an edit of it.
	ReadOnly bool `json:"read_only,omitempty"`
	// Shares names the scratch folder that it works in with others, if it asks for one.
	Shares string `json:"shares,omitempty"`
}

// Recalled is a pack as an agent gets it.
type Recalled struct {
	Prompt      string   `json:"prompt"`
	IDs         []string `json:"ids,omitempty"`
	Fingerprint string   `json:"fingerprint,omitempty"`
}

func recalled(p memory.Pack) Recalled {
	r := Recalled{Prompt: p.Prompt, Fingerprint: pack.Fingerprint(p)}
	for _, item := range p.Included {
		r.IDs = append(r.IDs, item.ID)
	}
	return r
}

// Recall returns the pack for a task in a folder, for several runs to share.
func (e *Engine) Recall(ctx context.Context, dir, task string) (Recalled, error) {
	found, err := e.Host.Recall(ctx, Run{Result: harness.Result{Task: task}, State: State{Asked: dir}})
	return recalled(found), err
}

// A Pin is a request that has been admitted, with its harness, model, payer and
// check fixed, for runs that come later. It holds the request unredacted, so it
// is stored only through [Engine.Seal].
type Pin struct {
	Envelope envelope    `json:"envelope"`
	Scope    scope.Scope `json:"scope"`
	Routing  string      `json:"routing"`
	// Root is the top of the checkout that its runs start from.
	Root string `json:"root"`
	// Asked is that of [State].
	Asked string `json:"asked,omitempty"`
}

// Pin admits a request, or says why a run of it would be refused.
func (e *Engine) Pin(ctx context.Context, req harness.Request, u Under) (Pin, error) {
	if req.Continue != "" {
		return Pin{}, fault.New(fault.Usage, "a stage cannot continue a session").Fix("Use `reins run --continue`.")
	}
	r, env, err := e.draft(ctx, req, u)
	if err != nil {
		return Pin{}, err
	}
	if err := e.admit(ctx, &r, &env); err != nil {
		return Pin{}, conceal(err, e.redactor(req))
	}
	w, err := e.origin(ctx, r)
	if err != nil {
		return Pin{}, err
	}
	return Pin{Envelope: env, Scope: r.State.Scope, Routing: r.Routing, Root: w.Root, Asked: r.State.Asked}, nil
}

// NeedsApproval reports whether a run of the pin needs a [Grant].
func (p Pin) NeedsApproval() bool { return p.Envelope.needsApproval() }

// Terms spells a pin for the person who is asked to approve it.
func (e *Engine) Terms(p Pin) []approval.Term {
	return p.Envelope.terms("", e.redactor(p.Envelope.Request))
}

// Redacted returns a request as the ledger shows it.
func (e *Engine) Redacted(req harness.Request) harness.Request { return redacted(req, e.redactor(req)) }

// Tree returns the state of the checkout that a pin starts from. It fails if a
// run could not start there now: a secret is missing, another run is editing,
// or, with clean, the user's own uncommitted work is in the way.
func (e *Engine) Tree(ctx context.Context, p Pin, clean bool) (state string, err error) {
	req := p.Envelope.Request
	if err := e.requireSecrets(p.Envelope); err != nil {
		return "", err
	}
	req.AllowDirty = req.AllowDirty || !clean
	return e.bind(ctx, Run{Result: harness.Result{Workspace: req.Workspace}, Request: req}, req)
}

// A Grant is an approval, already given to something larger, that covers a run.
type Grant struct {
	ApprovalID, Approver string
	// Tree, if set, is the only state of the checkout that the run may start from.
	Tree string
}

// A Place is where a run of a pin stands in its workflow.
type Place struct {
	RunID, WorkflowID, Step string
	Grant                   Grant
	Context                 string
	Pack                    *Recalled
	// Worktree has a read-only run work in the worktree that another left.
	Worktree string
}

// Enqueue records a run of a pin, queued for this process to [Engine.Execute].
func (e *Engine) Enqueue(ctx context.Context, p Pin, at Place) (Run, error) {
	env := p.Envelope
	env.Context, env.Pack = at.Context, at.Pack
	if env.Request.Memory != "" {
		env.Pack = nil // it sees only its own scope
	}
	if env.needsApproval() && at.Grant.ApprovalID == "" || at.Worktree != "" && env.Request.Write {
		return Run{}, fault.New(approval.CodeStale, "no approval covers the step %s", at.Step).Fix("Start the workflow again.")
	}
	r := Run{WorkflowID: at.WorkflowID, Step: at.Step, Worktree: at.Worktree}
	r.RunID, r.CreatedAt, r.ChangedFiles = at.RunID, e.Now(), []string{}
	r.Workspace = env.Request.Workspace
	r.assign(env.Harness, env.Launch, p.Routing)
	r.State = State{Scope: p.Scope, Asked: cmp.Or(p.Asked, r.Workspace), Thread: r.RunID, Shares: env.Shares}
	return e.record(ctx, r, env, &at.Grant, nil)
}

// Watch is how the caller of [Engine.ExecuteWatched] follows a run and limits it.
// Each field may be nil.
type Watch struct {
	Observe Observer
	// Spend is told of each model call as the harness reports it, before it is stored.
	Spend func(usd float64, u harness.Usage)
	// Funds ends when the agent may spend no more, and its cause says why. A
	// check that is under way goes on.
	Funds context.Context
}

// leave notes the state that a step leaves its tree in, if all that changed it
// was the step's own agent or its check.
func (x *execution) leave(ctx context.Context) {
	r := x.rec.current()
	var left workspace.Fingerprint
	switch {
	case r.WorkflowID == "":
	case r.Check == nil && r.State.After != nil:
		left = r.State.After.Fingerprint
	case r.Check != nil && (r.Request.Write || r.Check.Started == r.State.Before.Content):
		// Without it, the next step is refused and says so.
		if w, err := x.origin(ctx, r); err == nil {
			if now, err := w.Fingerprint(ctx); err == nil && now.Content == r.Check.Fingerprint {
				left = now
			}
		}
	}
	x.rec.update(func(r *Run) { r.State.Left = left.State })
}

// Shed removes the worktree of a step that has ended, unless it has work that
// is nowhere else. Its changes stay in its snapshots, to be shown or applied.
func (e *Engine) Shed(ctx context.Context, r Run) (Run, error) {
	if !disk.Exists(e.worktreeDir(r)) || r.Worktree == "" {
		return r, nil
	}
	thread, err := e.idleThread(ctx, r)
	if err != nil || len(thread) != 1 {
		return r, err
	}
	if precious, err := e.preciousWorktree(ctx, thread); err != nil || precious {
		return r, err
	}
	if err := e.removeWorktree(ctx, r); err != nil {
		return r, err
	}
	return e.mark(context.WithoutCancel(ctx), r, func(r *Run) { r.Worktree, r.State.Session = "", "" })
}

// Abandoned lists the runs that ended before a time and still have a worktree.
func (e *Engine) Abandoned(ctx context.Context, before time.Time) (old []Run, err error) {
	worktrees, _ := os.ReadDir(e.worktreeDir(Run{})) // there may never have been one
	for _, entry := range worktrees {
		if info, err := entry.Info(); err != nil || !info.ModTime().Before(before) {
			continue
		}
		r, err := e.Store.Run(ctx, e.User, entry.Name())
		if err == nil && r.Status.Ended() && r.EndedAt.Before(before) {
			old = append(old, r)
		} else if err != nil && !fault.Is(err, fault.NotFound) {
			return old, err
		}
	}
	return old, nil
}

// untouched reports whether a run's worktree is as the run left it.
func (e *Engine) untouched(ctx context.Context, r Run) (bool, error) {
	if r.State.After == nil {
		return true, nil
	}
	w, err := e.origin(ctx, r)
	if err != nil {
		return false, err
	}
	tree, err := w.Fingerprint(ctx)
	return tree == r.State.After.Fingerprint || tree.State == r.State.Left, err
}
