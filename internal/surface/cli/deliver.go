package cli

import (
	"context"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/delivery"
)

func (c *cli) deliverCommand() *cobra.Command {
	opts := app.DeliverOptions{
		Progress: func(step string) { c.notef("running %s", step) },
		Checked: func(r check.Result) {
			var said strings.Builder
			describeCheck(&said, r)
			c.notef("%s", strings.TrimSpace(said.String()))
		},
	}
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "deliver",
		Short:   "Check this branch, push it and open a draft pull request with its proof",
		Example: "  reins deliver --dry-run\n  reins deliver\n  reins deliver review",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			if dryRun {
				return c.previewDelivery(ctx, a, opts)
			}
			return c.printDelivery(a.Deliver(ctx, opts))
		}),
	}
	cmd.Flags().StringVar(&opts.Title, "title", "", "the `TITLE` of a new pull request (default: the task's first line)")
	cmd.Flags().BoolVar(&opts.NoPush, "no-push", false, "the branch is pushed already")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the branch and print the description, but send nothing")
	cmd.PersistentFlags().StringVar(&opts.TaskID, "task", "", "act on the task `ID` instead of the current one")
	cmd.PersistentFlags().StringVar(&opts.Remote, "remote", "origin", "the `NAME` of the remote that has the branch")
	cmd.AddCommand(&cobra.Command{
		Use:     "prepare NUMBER",
		Short:   "Check this branch and bind it to an existing draft pull request or WIP merge request",
		Example: "  reins deliver prepare 42",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			number, err := strconv.Atoi(strings.TrimLeft(path.Base(args[0]), "#!"))
			if err != nil || number < 1 {
				return fault.New(fault.Usage, "%q is not the number of a pull request", args[0]).Fix("Give the number that ends its address.")
			}
			return c.printDelivery(a.PrepareDelivery(ctx, opts, number))
		}),
	}, &cobra.Command{
		Use:     "handoff",
		Short:   "Post the marker comment of a prepared task, and freeze the task for review",
		Example: "  reins deliver handoff",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			return c.printDelivery(a.HandOffDelivery(ctx, opts))
		}),
	}, &cobra.Command{
		Use:     "review",
		Short:   "Read the review from the service; an independent approval completes the task",
		Example: "  reins deliver review",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			return c.printDelivery(a.SettleReview(ctx, opts.TaskID))
		}),
	}, c.controllerCommand(&opts), c.ciWorkflowCommand())
	return cmd
}

func (c *cli) previewDelivery(ctx context.Context, a *app.App, opts app.DeliverOptions) error {
	e, err := a.DeliveryEvidence(ctx, opts)
	if err != nil {
		return err
	}
	if opts.Title == "" {
		opts.Title = e.Title()
	}
	s := e.Subject
	c.notef("%s into %s of %s: %s", s.Branch, s.Base, s.Repository, opts.Title)
	return c.print(object{"delivery": s, "title": opts.Title, "body": e.Markdown()}, func(w io.Writer) { fmt.Fprintln(w, e.Markdown()) })
}

func (c *cli) printDelivery(r delivery.Report, err error) error {
	if err != nil {
		return err
	}
	return c.print(r, func(w io.Writer) {
		fmt.Fprintf(w, "Task %.8s is %s: %s\n", r.TaskID, r.State, r.Delivery.URL)
		if r.Review != nil {
			for _, why := range r.Review.Ignored {
				fmt.Fprintf(w, "Not counted: %s.\n", why)
			}
		}
		switch r.NextAction {
		case "handoff":
			fmt.Fprintf(w, "`reins deliver handoff` posts this comment, unless you have:\n\n%s\n", r.Marker)
		case "wait":
			fmt.Fprintln(w, "Mark the draft as ready and ask a maintainer for a review; `reins deliver review` reads it.")
			fmt.Fprintln(w, "For other work in this checkout meanwhile, run `reins task detach`.")
		case "revise":
			fmt.Fprintf(w, "%s requested changes. Commit them, then run `reins deliver` again.\n", r.Review.Reviewer.Name)
		default:
			fmt.Fprintf(w, "%s approved %.12s. Merging is up to you.\n", r.Review.Reviewer.Name, r.Delivery.Head)
		}
	})
}

func (c *cli) controllerCommand(shared *app.DeliverOptions) *cobra.Command {
	var opts app.ControllerOptions
	cmd := &cobra.Command{
		Use:     "controller",
		Short:   "Keep reading reviews, with a read-only token, and complete the tasks that are approved",
		Example: "  reins deliver controller\n  REINS_WEBHOOK_SECRET=… reins deliver controller --listen 127.0.0.1:8484",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			if opts.Every < time.Second {
				return fault.New(fault.Usage, "--every is %s", opts.Every).Fix("Give a second or more, such as 5m.")
			}
			opts.Remote = shared.Remote
			opts.Ready = func(repository, address string) {
				c.notef("Following the reviews of %s every %s.", repository, opts.Every)
				if address != "" {
					c.notef("Webhooks: http://%s/", address)
				}
			}
			opts.Report = func(r delivery.Report, err error) {
				if err := c.printDelivery(r, err); err != nil {
					c.warn(err)
				}
			}
			return a.RunController(ctx, opts)
		}),
	}
	cmd.Flags().StringVar(&opts.Listen, "listen", "", "also wake on webhooks sent to `ADDR`")
	cmd.Flags().Var(durationOf(&opts.Every, 5*time.Minute), "every", "how often to read the reviews unasked")
	return cmd
}

func (c *cli) ciWorkflowCommand() *cobra.Command {
	var write bool
	cmd := &cobra.Command{
		Use:     "workflow",
		Short:   "Print a GitHub Actions workflow that checks each pull request",
		Example: "  reins deliver workflow --write",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) (err error) {
			result, said := object{"path": delivery.WorkflowPath, "workflow": delivery.Workflow, "written": false}, delivery.Workflow
			if write {
				if result["written"], err = a.WriteWorkflow(ctx); err != nil {
					return err
				}
				said = delivery.WorkflowPath + " is in place; its first lines say how to make it a required check.\n"
			}
			return c.print(result, func(w io.Writer) { fmt.Fprint(w, said) })
		}),
	}
	cmd.Flags().BoolVar(&write, "write", false, "write it to "+delivery.WorkflowPath)
	return cmd
}
