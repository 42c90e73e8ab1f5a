package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) workflowCommand() *cobra.Command {
	var allowDirty bool
	rerun := c.restartCommand("rerun", "Start a workflow anew, as it was asked",
		func(a *app.App, ctx context.Context, id string) (workflow.Workflow, error) {
			return a.RerunWorkflow(ctx, id, allowDirty)
		})
	rerun.Flags().BoolVar(&allowDirty, "allow-dirty", false, "start from what the earlier workflow left")
	execute := c.workflowAction("execute", "", func(a *app.App, ctx context.Context, id string) (workflow.Workflow, error) {
		return a.ExecuteWorkflow(ctx, id, nil)
	})
	execute.Hidden = true // it is the process that --detach leaves behind
	cmd := group("workflow", "List, show, cancel, resume, rerun or delete workflows",
		c.workflowListCommand(), c.workflowShowCommand(),
		c.workflowAction("cancel", "Stop a workflow and all its runs", (*app.App).CancelWorkflow),
		c.restartCommand("resume", "Carry on after a crash, repeating no finished step", (*app.App).ResumeWorkflow),
		rerun, c.workflowDeleteCommand(), execute,
	)
	cmd.Aliases, cmd.Example = []string{"workflows"}, "  reins workflow show last"
	return cmd
}

type workflowOp func(*app.App, context.Context, string) (workflow.Workflow, error)

func workflowVerb(verb, short string) *cobra.Command {
	return &cobra.Command{Use: verb + " ID", Short: short, Example: "  reins workflow " + verb + " last", Args: cobra.ExactArgs(1)}
}

// workflowAction is a command that prints the workflow which op returns.
func (c *cli) workflowAction(verb, short string, op workflowOp) *cobra.Command {
	cmd := workflowVerb(verb, short)
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		return c.reportWorkflow(ctx, a, args[0], op)
	})
	return cmd
}

func (c *cli) reportWorkflow(ctx context.Context, a *app.App, id string, op workflowOp) error {
	w, err := op(a, ctx, id)
	if err != nil {
		return err
	}
	return c.printWorkflow(ctx, a, w, false)
}

// namesWorkflow reports whether id, for which a command on runs gave err, is a workflow's.
func namesWorkflow(ctx context.Context, a *app.App, id string, err error) bool {
	if !fault.Is(err, fault.NotFound) {
		return false
	}
	_, err = a.Workflow(ctx, id)
	return err == nil
}

func (c *cli) showWorkflow(ctx context.Context, a *app.App, id string, wait bool) error {
	if wait {
		return c.reportWorkflow(ctx, a, id, (*app.App).WaitWorkflow)
	}
	return c.reportWorkflow(ctx, a, id, (*app.App).Workflow)
}

func (c *cli) discardWorkflow(ctx context.Context, a *app.App, id string) error {
	w, err := a.DiscardWorkflow(ctx, id)
	if err != nil {
		return err
	}
	return c.print(object{"ok": true, "workflow_id": w.ID}, func(out io.Writer) { fmt.Fprintf(out, "The worktrees of workflow %s are gone.\n", w.ID) })
}

// restartCommand is a command that starts the workflow which op returns.
func (c *cli) restartCommand(verb, short string, op workflowOp) *cobra.Command {
	var start startOptions
	cmd := workflowVerb(verb, short)
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		w, err := op(a, ctx, args[0])
		if err != nil {
			return err
		}
		return c.startWorkflow(ctx, a, w, start)
	})
	start.addFlags(cmd)
	cmd.Flags().StringVar(&start.approver, "approve-as", "", "approve at once, as `NAME`")
	return cmd
}

func (c *cli) workflowShowCommand() *cobra.Command {
	var wait bool
	cmd := workflowVerb("show", "Show a workflow, its runs and its verdict")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		return c.showWorkflow(ctx, a, args[0], wait)
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until it has ended")
	return cmd
}

func (c *cli) workflowDeleteCommand() *cobra.Command {
	cmd := workflowVerb("delete", "Remove a workflow that has ended, with its runs")
	keepScratch := cmd.Flags().Bool("keep-scratch", false, "keep its scratch folder")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		w, err := a.DeleteWorkflow(ctx, args[0], *keepScratch)
		if err != nil {
			return err
		}
		return c.print(object{"ok": true, "workflow_id": w.ID}, func(out io.Writer) { fmt.Fprintf(out, "Deleted workflow %s and its runs.\n", w.ID) })
	})
	return cmd
}

func (c *cli) workflowListCommand() *cobra.Command {
	var filter workflow.Filter
	var everywhere bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List this project's workflows, newest first",
		Example: "  reins workflow list --kind race",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			found, err := a.Workflows(ctx, filter, everywhere)
			if err != nil {
				return err
			}
			return c.print(object{"workflows": found}, func(out io.Writer) {
				if len(found) == 0 {
					fmt.Fprintln(out, "No workflows.")
					return
				}
				rows := [][]string{{"ID", "KIND", "STATUS", "COST", "CREATED", "TASK"}}
				for _, w := range found {
					rows = append(rows, []string{
						w.ID[:8], w.Kind, string(w.Status), workflowCost(w),
						w.CreatedAt.Local().Format(time.DateOnly + " 15:04"), text.Line(w.Task, 200),
					})
				}
				table(out, c.fitLast(rows))
			})
		}),
	}
	cmd.Flags().StringVar(&filter.Kind, "kind", "", "list only this `KIND`, such as plan or race")
	limitFlag(cmd, &filter.Limit, 20, "list at most `N`; 0 lists all")
	cmd.Flags().BoolVar(&everywhere, "all", false, "list those of every project")
	return cmd
}

// startWorkflow takes a workflow as far as it can go now, reports where that is,
// and exits as its status says.
func (c *cli) startWorkflow(ctx context.Context, a *app.App, w workflow.Workflow, o startOptions) error {
	w, err := c.advanceWorkflow(ctx, a, w, o)
	if err != nil {
		return err
	}
	return c.concludeWorkflow(ctx, a, w, o)
}

func (c *cli) advanceWorkflow(ctx context.Context, a *app.App, w workflow.Workflow, o startOptions) (_ workflow.Workflow, err error) {
	switch {
	case w.Status != harness.PendingApproval:
	case o.approver != "":
		w, err = a.ApproveWorkflow(ctx, w.ApprovalID, o.approver)
	case c.interactive():
		w, err = ask(ctx, c, a, w.ApprovalID, a.ApproveWorkflow, a.RejectWorkflow)
	}
	switch {
	case err != nil || w.Status != harness.Queued:
	case o.detach:
		w, err = a.DetachWorkflow(ctx, w)
	case o.quiet:
		w, err = a.ExecuteWorkflow(ctx, w.ID, nil)
	default:
		view := c.watchWorkflow(w)
		w, err = a.ExecuteWorkflow(ctx, w.ID, view.observe)
		view.close()
	}
	return w, err
}

func (c *cli) concludeWorkflow(ctx context.Context, a *app.App, w workflow.Workflow, o startOptions) error {
	detached := o.detach && w.Status != harness.PendingApproval && (!w.Status.Ended() || !w.StartedAt.IsZero())
	switch err := c.printWorkflow(context.WithoutCancel(ctx), a, w, !detached); {
	case err != nil || detached:
		return err
	case w.Status == harness.PendingApproval:
		return exitPending
	case !w.OK:
		c.noteFault(w.Err())
		return exitFailed
	}
	return nil
}
