package app

import (
	"cmp"
	"context"
	"net"
	"slices"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/delivery"
	"github.com/reins/reins/internal/govern/task"
)

const webhookSecretVariable = "REINS_WEBHOOK_SECRET"

// SettleReview reads a task's review from the service, and records what it decides.
// The empty ID names the newest task that waits for one, detached or not.
func (a *App) SettleReview(ctx context.Context, id string) (delivery.Report, error) {
	if err := a.requirePerson("record a review"); err != nil {
		return delivery.Report{}, err
	}
	if id == "" {
		tasks, err := a.Tasks(ctx)
		if err != nil {
			return delivery.Report{}, err
		}
		i := slices.IndexFunc(tasks, func(t task.Task) bool { return t.State == task.ReviewPending })
		if i < 0 {
			return delivery.Report{}, fault.New(delivery.NotReady, "no task of this checkout is waiting for a review").Fix("`reins deliver` hands a branch over.")
		}
		id = tasks[i].ID
	}
	var review delivery.Attestation
	t, err := a.changeTask(ctx, id, func(k *task.Tracker, t task.Task) (_ task.Task, err error) {
		t, review, err = delivery.Courier{Tracker: k, Getenv: a.getenv}.Settle(ctx, t, t.Policy.Delivery.Reviewers)
		return t, err
	})
	if err != nil {
		return delivery.Report{}, err
	}
	return delivery.ReportOf(t, &review)
}

// ControllerOptions say how the controller learns of reviews.
type ControllerOptions struct {
	Remote string // the remote whose pull requests it follows; default: origin
	Listen string // the address for webhooks; empty means that it only polls
	Every  time.Duration
	Ready  func(repository, address string)
	Report func(delivery.Report, error)
}

// RunController settles this checkout's pending tasks until ctx ends, under the
// reviewers of the policy that is trusted when it starts.
func (a *App) RunController(ctx context.Context, opts ControllerOptions) error {
	if err := a.requirePerson("record a review"); err != nil {
		return err
	}
	co, tracker, err := a.tracker(ctx, a.dir)
	if err != nil {
		return err
	}
	p, err := a.trustedPolicy(ctx, co.Root)
	if err != nil {
		return err
	}
	repo, err := delivery.Remote(ctx, co, cmp.Or(opts.Remote, defaultRemote), p.Delivery.Provider)
	if err != nil {
		return err
	}
	if _, err := delivery.Connect(repo, a.getenv); err != nil {
		return err
	}
	c := &delivery.Controller{
		Repository: repo, Reviewers: p.Delivery.Reviewers, Secret: a.getenv(webhookSecretVariable),
		Tasks: a.Tasks, Settle: delivery.Courier{Tracker: tracker, Getenv: a.getenv}.Settle, Report: opts.Report,
	}
	var webhooks net.Listener
	if opts.Listen != "" {
		if c.Secret == "" {
			return fault.New(fault.Usage, "webhooks need a secret").Fix("Set %s to the secret that the webhook has.", webhookSecretVariable)
		}
		if webhooks, err = net.Listen("tcp", opts.Listen); err != nil {
			return fault.New(fault.Invalid, "cannot listen: %w", err).Fix("Give --listen a free address, such as 127.0.0.1:8484.")
		}
		opts.Listen = webhooks.Addr().String()
	}
	opts.Ready(repo.String(), opts.Listen)
	return c.Run(ctx, webhooks, opts.Every)
}

// WriteWorkflow adds the required check to the repository, and reports whether it was missing.
func (a *App) WriteWorkflow(ctx context.Context) (bool, error) {
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return false, err
	}
	if co.binding != nil {
		return false, fault.New(fault.Conflict, "this project is bound, so Reins writes nothing into its checkout").
			Fix("Print the workflow with `reins deliver workflow`, and keep it where the policy is.")
	}
	return delivery.WriteWorkflow(co.Root)
}
