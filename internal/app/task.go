package app

import (
	"cmp"
	"context"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
)

const maxTaskText = 8 << 10

// tracker opens the tasks of dir's checkout. It does not ask git for the project.
func (a *App) tracker(ctx context.Context, dir string) (checkout, *task.Tracker, error) {
	co, err := a.checkout(ctx, dir)
	if err != nil {
		return co, nil, err
	}
	ledger, sc, err := a.userLedger(ctx)
	if err != nil {
		return co, nil, err
	}
	return co, &task.Tracker{Workspace: co.Workspace, Store: ledger, Checks: ledger, Scope: sc, Control: co.control, Now: a.now}, nil
}

// currentTask returns the task that governs dir's checkout, or nil.
func (a *App) currentTask(ctx context.Context, dir string) (*task.Task, error) {
	_, tracker, err := a.tracker(ctx, dir)
	if err != nil {
		return nil, err
	}
	return tracker.Current(ctx)
}

// StartTask opens a task in this checkout, under its trusted policy.
func (a *App) StartTask(ctx context.Context, brief task.Brief) (task.Task, error) {
	if strings.TrimSpace(brief.Text) == "" {
		return task.Task{}, fault.New(fault.Usage, "the task has no text").Fix("Say what is to be done.")
	}
	if k := brief.Kind; k != "" && k != task.Feature && k != task.Bugfix {
		return task.Task{}, fault.New(fault.Usage, "%q is not a kind of task", k).Fix("Use feature or bugfix.")
	}
	brief.Text = text.Head(redact.String(brief.Text), maxTaskText)
	co, tracker, err := a.tracker(ctx, a.dir)
	if err != nil {
		return task.Task{}, err
	}
	p, err := a.trustedPolicy(ctx, co.Root)
	if err != nil {
		return task.Task{}, err
	}
	if tracker.Scope, err = a.scope(ctx, co.Root); err != nil {
		return task.Task{}, err
	}
	hooks, err := a.hooks(ctx)
	if err != nil {
		return task.Task{}, err
	}
	if since := hooks.Unproved(); !since.IsZero() && (brief.Since.IsZero() || since.Before(brief.Since)) {
		brief.Since = since
	}
	return tracker.Start(ctx, p, brief)
}

// Status says where this checkout stands and what to do next.
func (a *App) Status(ctx context.Context) (task.Status, error) {
	co, tracker, err := a.tracker(ctx, a.dir)
	if err != nil {
		return task.Status{}, err
	}
	t, err := tracker.Current(ctx)
	if err != nil {
		return task.Status{}, err
	}
	s, err := tracker.Status(ctx, t)
	if err == nil && t == nil && !s.OK {
		if _, err := a.trustedPolicy(ctx, co.Root); err != nil {
			s.Next = fault.From(err).Remedy
			if !fault.Is(err, policy.Missing) {
				s.Next = err.Error() + ". " + s.Next
			}
		}
	}
	if hooks, err := a.hooks(ctx); err == nil && !s.OK && hooks.Pending() {
		s.Pending, s.Next = true, "Wait for the pending check; `reins check` waits for its result."
	}
	return s, err
}

// Tasks lists this checkout's tasks, newest first.
func (a *App) Tasks(ctx context.Context) ([]task.Task, error) {
	co, tracker, err := a.tracker(ctx, a.dir)
	if err != nil {
		return nil, err
	}
	return tracker.Store.Tasks(ctx, tracker.Scope, co.Root)
}

// Task finds a task; the empty ID names the current one.
func (a *App) Task(ctx context.Context, id string) (task.Task, error) {
	_, tracker, err := a.tracker(ctx, a.dir)
	if err != nil {
		return task.Task{}, err
	}
	if id != "" {
		return tracker.Store.Task(ctx, tracker.Scope, id)
	}
	t, err := tracker.Current(ctx)
	if err != nil || t == nil {
		return task.Task{}, cmp.Or(err, error(fault.New(fault.NotFound, "no task is open in this checkout").
			Fix("`reins task start TEXT` opens one, and `reins task list` shows the others.")))
	}
	return *t, nil
}

// changeTask hands change a task of this checkout.
func (a *App) changeTask(ctx context.Context, id string, change func(*task.Tracker, task.Task) (task.Task, error)) (task.Task, error) {
	t, err := a.Task(ctx, id)
	if err != nil {
		return t, err
	}
	co, tracker, err := a.tracker(ctx, a.dir)
	if err != nil {
		return t, err
	}
	if t.Checkout != co.Root {
		return t, fault.New(fault.Conflict, "task %s belongs to another checkout", t.ID).Fix("Run the command in %s.", t.Checkout)
	}
	return change(tracker, t)
}

// FinishTask completes a task whose proof is current and that needs no review.
func (a *App) FinishTask(ctx context.Context, id string) (task.Task, error) {
	return a.changeTask(ctx, id, func(k *task.Tracker, t task.Task) (task.Task, error) { return k.Finish(ctx, t, k.Scope.Owner) })
}

// CancelTask ends a task without proof. The files stay as they are.
func (a *App) CancelTask(ctx context.Context, id, why string) (task.Task, error) {
	if err := a.requirePerson("cancel a task"); err != nil {
		return task.Task{}, err
	}
	return a.changeTask(ctx, id, func(k *task.Tracker, t task.Task) (task.Task, error) {
		return k.Move(ctx, t, task.Canceled, k.Scope.Owner, redact.String(why))
	})
}

// DetachTask sets a task aside, or with detach false makes it current again.
func (a *App) DetachTask(ctx context.Context, id string, detach bool) (task.Task, error) {
	if err := a.requirePerson("detach or resume a task"); err != nil {
		return task.Task{}, err
	}
	return a.changeTask(ctx, id, func(k *task.Tracker, t task.Task) (task.Task, error) {
		t.Detach(detach, a.now(), k.Scope.Owner)
		return k.Store.SwapTask(ctx, k.Scope, t)
	})
}

// A Revision says what changes when a task is reopened. Only a person may set
// any field but Why.
type Revision struct {
	Why    string
	Base   string // the branch or commit to take a new baseline from
	Policy bool   // pin the policy that is trusted now
	Kind   task.Kind
	Tier   policy.Tier
}

// ReviseTask reopens a task, which voids its proof and its delivery.
func (a *App) ReviseTask(ctx context.Context, id string, r Revision) (task.Task, error) {
	if r != (Revision{Why: r.Why}) {
		if err := a.requirePerson("change a task's baseline, policy or classification"); err != nil {
			return task.Task{}, err
		}
	}
	return a.changeTask(ctx, id, func(k *task.Tracker, t task.Task) (_ task.Task, err error) {
		by := k.Scope.Owner
		var changed []string
		if r.Tier != "" {
			work, err := k.Measure(ctx, &t)
			if err != nil {
				return t, err
			}
			changed = work.Paths(t.Policy)
			k.Release(&t, work)
		}
		if r.Policy {
			if t.Policy, err = a.trustedPolicy(ctx, t.Checkout); err != nil {
				return t, err
			}
			t.Note(a.now(), by, "pinned policy %.12s", t.Policy.Digest)
		}
		if r.Base != "" {
			if err := k.Rebase(ctx, &t, r.Base); err != nil {
				return t, err
			}
			t.Note(a.now(), by, "new baseline %.12s from %s", t.Baseline.Commit, r.Base)
		}
		if r.Kind != "" || r.Tier != "" {
			t.Correct(r.Kind, r.Tier, changed, a.now(), by)
		}
		t.Revise(a.now(), by, cmp.Or(redact.String(r.Why), "reopened"))
		return k.Store.SwapTask(ctx, k.Scope, t)
	})
}
