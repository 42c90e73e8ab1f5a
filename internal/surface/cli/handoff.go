package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/remember/pack"
)

func (c *cli) handoffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "handoff",
		Short: "Continue the current work in another agent, or print what it would need",
		Long: `With --to, start a run that carries on the work in this checkout. The agent is
told the goal, the decisions, the changed files, the state of the proof and what
failed. It takes the flags of "reins run", and needs --write to edit.

Without --to, print the memory that bears on --task or --path.`,
		Example: `  reins handoff --to codex --write
  reins handoff --task "finish the auth work" --include-local --include-session`,
		Args: cobra.NoArgs,
	}
	var next harness.Request
	var start startOptions
	req := addPackFlags(cmd)
	cmd.Flags().StringVar(&next.Harness, "to", "", "carry on in the harness `NAME`")
	complete(cmd, "to", "claude-code", "codex")
	ofRun := &cobra.Command{}
	addRunFlags(ofRun, &next, &start)
	ofRun.Flags().Bool("allow-dirty", true, "start from uncommitted work, as a handoff always does")
	ofRun.Flags().Lookup("allow-dirty").Hidden = true
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(ofRun.Flags())

	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) (err error) {
		if req.Task, err = c.textArg(req.Task); err != nil {
			return err
		}
		cmd.Flags().Visit(func(f *pflag.Flag) {
			if next.Harness == "" && ofRun.Flags().Lookup(f.Name) != nil {
				err = fault.New(fault.Usage, "--%s is for a run, and none was asked for", f.Name).Fix("Add --to HARNESS.")
			} else if next.Harness != "" && (f.Name == "path" || f.Name == "token-budget") {
				err = fault.New(fault.Usage, "--%s shapes a printed handoff, and --to starts a run", f.Name).Fix("Drop one of them.")
			}
		})
		if err != nil {
			return err
		}
		if next.Harness == "" {
			return c.printHandoff(ctx, a, *req)
		}
		next.Task = req.Task
		r, err := a.SubmitHandoff(ctx, next)
		if err != nil {
			return err
		}
		return c.start(ctx, a, r, start)
	})
	return cmd
}

func (c *cli) printHandoff(ctx context.Context, a *app.App, req pack.Request) error {
	h, err := a.Handoff(ctx, req)
	if err != nil {
		return err
	}
	return c.print(h, func(w io.Writer) {
		fmt.Fprintf(w, "# Reins Handoff\n\nTask: %s\n", h.Task)
		if h.PathPrefix != nil {
			fmt.Fprintf(w, "Path: %s\n", *h.PathPrefix)
		}
		fmt.Fprintf(w, "Proposal inbox: %d open\n\n%s\n", h.Inbox.Open, describePack(h.Context))
	})
}
