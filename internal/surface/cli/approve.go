package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/approval"
)

func (c *cli) approvalsCommand() *cobra.Command {
	var status string
	cmd := &cobra.Command{
		Use:     "approvals",
		Short:   "List what waits for your approval",
		Example: "  reins approvals --status all",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			if status == "all" {
				status = ""
			}
			all, err := a.Approvals(ctx, approval.Status(status))
			if err != nil {
				return err
			}
			calls, err := callApprovals(ctx, a, approval.Status(status))
			if all = append(all, calls...); err != nil {
				return err
			}
			return c.print(object{"approvals": all}, func(w io.Writer) {
				if len(all) == 0 {
					fmt.Fprintln(w, "No approvals.")
				}
				for _, one := range all {
					describeApproval(w, one)
				}
			})
		}),
	}
	status = "pending"
	choiceFlag(cmd, &status, "status", "list those with this `STATUS`", "pending", "used", "rejected", "expired", "void", "all")
	return cmd
}

func (c *cli) approveCommand() *cobra.Command {
	var start startOptions
	cmd := &cobra.Command{
		Use:     "approve APPROVAL_ID",
		Short:   "Approve a waiting run or workflow, and run it",
		Example: `  reins approve last --approver "$USER"`,
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			if call, ok := namedCall(ctx, a, args[0]); ok {
				return c.approveCall(ctx, a, call, start.approver)
			}
			if forWorkflow(ctx, a, args[0]) {
				w, err := approve(ctx, c, a, args[0], start.approver, a.ApproveWorkflow, a.RejectWorkflow)
				if err != nil {
					return err
				}
				return c.startWorkflow(ctx, a, w, start)
			}
			r, err := approve(ctx, c, a, args[0], start.approver, a.Approve, a.Reject)
			if err != nil {
				return err
			}
			return c.start(ctx, a, r, start)
		}),
	}
	start.addFlags(cmd)
	cmd.Flags().StringVar(&start.approver, "approver", "", "the `NAME` to record; on a terminal, leave it out to be shown the terms first")
	return cmd
}

func (c *cli) rejectCommand() *cobra.Command {
	var approver string
	cmd := &cobra.Command{
		Use:     "reject APPROVAL_ID",
		Short:   "Refuse a waiting run or workflow",
		Example: "  reins reject last",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			if call, ok := namedCall(ctx, a, args[0]); ok {
				return c.rejectCall(ctx, a, call, approver)
			}
			if forWorkflow(ctx, a, args[0]) {
				w, err := a.RejectWorkflow(ctx, args[0], approver)
				if err != nil {
					return err
				}
				return c.print(w, func(out io.Writer) { fmt.Fprintf(out, "Rejected. Workflow %s will not start.\n", w.ID) })
			}
			r, err := a.Reject(ctx, args[0], approver)
			if err != nil {
				return err
			}
			return c.print(r, func(w io.Writer) { fmt.Fprintf(w, "Rejected. Run %s will not start.\n", r.RunID) })
		}),
	}
	cmd.Flags().StringVar(&approver, "approver", "", "the `NAME` to record (default: the owner setting)")
	return cmd
}

// forWorkflow reports whether id names the approval of a workflow. Whatever keeps
// it from being read is reported by the decision that follows.
func forWorkflow(ctx context.Context, a *app.App, id string) bool {
	asked, err := a.Approval(ctx, id)
	return err == nil && asked.WorkflowID != ""
}

// ask is [ask] for the approval of a run.
func (c *cli) ask(ctx context.Context, a *app.App, id string) (run.Run, error) {
	return ask(ctx, c, a, id, a.Approve, a.Reject)
}

// A decision settles an approval in a person's name, and returns the run or the
// workflow that it was for.
type decision[T any] func(ctx context.Context, id, approver string) (T, error)

// approve says yes in the approver's name or, with none on a terminal, asks.
func approve[T any](ctx context.Context, c *cli, a *app.App, id, approver string, yes, no decision[T]) (T, error) {
	if approver == "" && c.interactive() {
		return ask(ctx, c, a, id, yes, no)
	}
	return yes(ctx, id, approver)
}

// ask shows the terms of an approval on the terminal, and has the person decide.
func ask[T any](ctx context.Context, c *cli, a *app.App, id string, yes, no decision[T]) (none T, err error) {
	asked, err := a.Approval(ctx, id)
	if err == nil {
		err = asked.Err()
	}
	if err != nil {
		return none, err
	}
	settings, err := a.Config()
	if err != nil {
		return none, err
	}
	var terms strings.Builder
	describeTerms(&terms, asked)
	c.notef("Reins is about to run:\n%s", &terms)
	if c.confirm(ctx, "Approve as "+settings.Owner+"?") {
		return yes(ctx, asked.ID, settings.Owner)
	}
	return no(context.WithoutCancel(ctx), asked.ID, settings.Owner)
}

func describeApproval(w io.Writer, a approval.Approval) {
	state := string(a.Status)
	if a.Approver != "" {
		state += ", decided by " + a.Approver
	}
	if a.Status == approval.Pending {
		state += " until " + a.ExpiresAt.Local().Format(time.DateTime)
	}
	subject := "run " + a.RunID
	if a.WorkflowID != "" {
		subject = "workflow " + a.WorkflowID
	}
	fmt.Fprintf(w, "Approval %s of %s: %s\n", a.ID, subject, state)
	describeTerms(w, a)
	fmt.Fprintln(w)
}

func describeTerms(w io.Writer, a approval.Approval) {
	for _, term := range a.Terms {
		field(w, term.Name, term.Value)
	}
}
