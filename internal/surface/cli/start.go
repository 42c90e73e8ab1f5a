package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
)

type startOptions struct {
	approver      string
	detach, quiet bool
}

func (o *startOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.detach, "detach", false, "leave the run going in the background")
	cmd.Flags().BoolVarP(&o.quiet, "quiet", "q", false, "print no progress")
}

// start takes a run as far as it can go now, and reports where that is.
func (c *cli) start(ctx context.Context, a *app.App, r run.Run, o startOptions) error {
	r, err := c.advance(ctx, a, r, o)
	switch {
	case err != nil:
		return err
	case o.detach && r.Status != harness.PendingApproval && (!r.Status.Ended() || !r.StartedAt.IsZero()):
		return c.printRun(ctx, a, r, false)
	}
	return c.conclude(ctx, a, r)
}

// advance has a run approved, if that can be done now, and executes or detaches it.
func (c *cli) advance(ctx context.Context, a *app.App, r run.Run, o startOptions) (_ run.Run, err error) {
	switch {
	case r.Status != harness.PendingApproval:
	case o.approver != "":
		r, err = a.ApproveAtOnce(ctx, r.ApprovalID, o.approver)
	case c.interactive():
		r, err = c.ask(ctx, a, r.ApprovalID)
	}
	switch {
	case err != nil || r.Status != harness.Queued:
	case o.detach:
		r, err = a.Detach(ctx, r)
	case o.quiet:
		r, err = a.Execute(ctx, r.RunID, nil)
	default:
		view := c.watch(r)
		r, err = a.Execute(ctx, r.RunID, view.observe)
		view.close()
	}
	return r, err
}

// conclude prints a run and exits as its status says.
func (c *cli) conclude(ctx context.Context, a *app.App, r run.Run) error {
	if err := c.printRun(context.WithoutCancel(ctx), a, r, true); err != nil {
		return err
	}
	switch {
	case r.Status == harness.PendingApproval:
		return exitPending
	case !r.OK:
		c.noteFault(r.Err())
		return exitFailed
	}
	return nil
}
