package app

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/delivery"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/task"
)

const defaultRemote = "origin"

// DeliverOptions say what is delivered, and where from.
type DeliverOptions struct {
	TaskID string // default: the current task
	Remote string // the remote that has the branch; default: origin
	Title  string // default: the first line of the task
	NoPush bool
	// Progress and Checked, if set, follow the check of a branch that lacks its proof.
	Progress func(step string)
	Checked  func(check.Result)
}

// A deliveryStep acts on a ready task.
type deliveryStep func(delivery.Courier, delivery.Provider, delivery.Evidence) (task.Task, error)

// Deliver proves the branch, pushes it, opens a draft pull request and hands it over.
func (a *App) Deliver(ctx context.Context, opts DeliverOptions) (delivery.Report, error) {
	opens := func(repo delivery.Repository) error {
		to, err := delivery.Connect(repo, a.getenv)
		if _, ok := to.(delivery.Opener); err == nil && !ok {
			return fault.New(fault.Unsupported, "Reins does not open merge requests on %s", repo.Host).
				Fix("Push the branch, open a [WIP] merge request, then run `reins deliver prepare NUMBER` and `reins deliver handoff`.")
		}
		return err
	}
	return a.deliver(ctx, opts, opens, func(c delivery.Courier, to delivery.Provider, e delivery.Evidence) (task.Task, error) {
		if !opts.NoPush {
			if err := delivery.Push(ctx, e.Task.Checkout, a.environ, opts.remote(), e.Subject.Head, e.Subject.Branch); err != nil {
				return e.Task, err
			}
		}
		pull, err := to.(delivery.Opener).Open(ctx, e.Subject, cmp.Or(opts.Title, e.Title()), e.Markdown())
		if err != nil {
			return e.Task, err
		}
		t, err := c.Prepare(ctx, to, e.Task, e.Subject, pull, e.Markdown())
		if err != nil {
			return t, err
		}
		return c.HandOff(ctx, to, t, e.Subject)
	})
}

// PrepareDelivery proves the branch, and binds its task to a draft pull request that exists.
func (a *App) PrepareDelivery(ctx context.Context, opts DeliverOptions, number int) (delivery.Report, error) {
	reachable := func(repo delivery.Repository) error {
		_, err := delivery.Connect(repo, a.getenv)
		return err
	}
	return a.deliver(ctx, opts, reachable, func(c delivery.Courier, to delivery.Provider, e delivery.Evidence) (task.Task, error) {
		pull, err := to.Pull(ctx, number)
		if err != nil {
			return e.Task, err
		}
		return c.Prepare(ctx, to, e.Task, e.Subject, pull, e.Markdown())
	})
}

// HandOffDelivery puts a prepared task up for review.
func (a *App) HandOffDelivery(ctx context.Context, opts DeliverOptions) (delivery.Report, error) {
	return a.deliver(ctx, opts, nil, func(c delivery.Courier, to delivery.Provider, e delivery.Evidence) (task.Task, error) {
		return c.HandOff(ctx, to, e.Task, e.Subject)
	})
}

// deliver runs a step, unless the commit has been handed over already. With a
// destination that vet accepts, it first proves the branch; with no vet, it never does.
func (a *App) deliver(ctx context.Context, opts DeliverOptions, vet func(delivery.Repository) error, step deliveryStep) (delivery.Report, error) {
	c, t, err := a.courier(ctx, opts.TaskID)
	if err != nil {
		return delivery.Report{}, err
	}
	if done, err := c.Delivered(ctx, t); err != nil {
		return delivery.Report{}, err
	} else if done {
		return delivery.ReportOf(t, nil)
	}
	e, err := a.evidence(ctx, c, t, opts, vet)
	if err != nil {
		return delivery.Report{}, err
	}
	to, err := delivery.Connect(e.Subject.Repository, a.getenv)
	if err != nil {
		return delivery.Report{}, err
	}
	if t, err = step(c, to, e); err != nil {
		return delivery.Report{}, err
	}
	return delivery.ReportOf(t, nil)
}

// DeliveryEvidence proves the branch, and returns what its pull request would say.
// It uses no network, and leaves a task that waits for its review alone.
func (a *App) DeliveryEvidence(ctx context.Context, opts DeliverOptions) (delivery.Evidence, error) {
	c, t, err := a.courier(ctx, opts.TaskID)
	if err != nil {
		return delivery.Evidence{}, err
	}
	if t.State == task.ReviewPending {
		return a.evidence(ctx, c, t, opts, nil)
	}
	return a.evidence(ctx, c, t, opts, func(delivery.Repository) error { return nil })
}

func (o DeliverOptions) remote() string { return cmp.Or(o.Remote, defaultRemote) }

// courier returns the task to deliver: the one that is named, the current one, or
// else the last. In a checkout that never had one, its ID is empty.
func (a *App) courier(ctx context.Context, id string) (c delivery.Courier, t task.Task, err error) {
	if err := a.requirePerson("deliver a task"); err != nil {
		return c, t, err
	}
	c.Getenv = a.getenv
	if _, c.Tracker, err = a.tracker(ctx, a.dir); err != nil {
		return c, t, err
	}
	t, err = a.changeTask(ctx, id, func(_ *task.Tracker, t task.Task) (task.Task, error) { return t, nil })
	if id != "" || !fault.Is(err, fault.NotFound) {
		return c, t, err
	}
	tasks, err := a.Tasks(ctx)
	if len(tasks) > 0 && tasks[0].State.Ended() {
		t = tasks[0]
	}
	return c, t, err
}

func (a *App) evidence(ctx context.Context, c delivery.Courier, t task.Task, opts DeliverOptions, vet func(delivery.Repository) error) (e delivery.Evidence, err error) {
	if t.ID == "" {
		err = fault.New(delivery.NotReady, "no task is open in this checkout").Fix("Run `reins deliver`, or `reins deliver prepare NUMBER`.")
	} else {
		e, err = c.Evidence(ctx, t, opts.remote())
	}
	switch {
	case vet == nil:
	case err == nil:
		err = vet(e.Subject.Repository)
	case fault.Is(err, delivery.NotReady) && (opts.TaskID == "" || t.Current()):
		if t, err = a.proveBranch(ctx, c, t, opts, vet); err == nil {
			e, err = c.Evidence(ctx, t, opts.remote())
		}
	}
	if err != nil {
		return e, err
	}
	co, err := a.checkout(ctx, t.Checkout)
	if err != nil {
		return e, err
	}
	sealed, err := a.Receipt(ctx, e.Subject.ReceiptID)
	if err != nil {
		return e, err
	}
	var envelope bytes.Buffer
	err = json.Compact(&envelope, sealed.Envelope)
	e.Envelope, e.Private = envelope.Bytes(), co.binding != nil
	return e, err
}

// proveBranch runs the full check on all that a push would send, under t if that is
// open and else under a new task. Whatever else could refuse the delivery comes first.
func (a *App) proveBranch(ctx context.Context, c delivery.Courier, t task.Task, opts DeliverOptions, vet func(delivery.Repository) error) (_ task.Task, err error) {
	open := t.ID != "" && t.Current()
	if !open {
		if t.Policy, err = a.trustedPolicy(ctx, c.Workspace.Root); err != nil {
			return t, err
		}
		if t.Baseline, err = task.FindBaseline(ctx, c.Workspace, t.Policy.Base); err != nil {
			return t, err
		}
	}
	s, err := c.Address(ctx, t.Policy, t.Baseline.Ref, opts.remote())
	if err == nil {
		err = cmp.Or(c.Committed(ctx, s), vet(s.Repository))
	}
	if err != nil {
		return t, err
	}
	how := CheckOptions{Progress: opts.Progress}
	last, err := c.Checks.LastCheck(ctx, c.Scope, check.Filter{Checkout: c.Workspace.Root, Content: s.Fingerprint})
	if err != nil {
		return t, err
	}
	if last != nil {
		how.earlier = *last
	}
	if !open {
		if t, err = a.StartTask(ctx, task.Brief{Text: cmp.Or(opts.Title, c.Headline(ctx, s)), Kind: task.Feature, Profile: policy.Full, Branch: true}); err != nil {
			return t, err
		}
	}
	if t, err = c.Raise(ctx, t, s); err != nil {
		return t, err
	}
	result, err := a.Check(ctx, how)
	if err != nil {
		return t, err
	}
	if opts.Checked != nil {
		opts.Checked(result)
	}
	if err := result.Err(); err != nil {
		return t, err
	}
	return a.Task(ctx, t.ID)
}
