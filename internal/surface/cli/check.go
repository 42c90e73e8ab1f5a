package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) checkCommand() *cobra.Command {
	var opts app.CheckOptions
	var accept []string
	var approver, runID string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Run the policy's commands and say whether the work is verified",
		Long: "Check runs the commands that the changed files select, looks for weakened tests, and binds\n" +
			"the verdict to the content of the checkout. It exits 0 only for verified work.",
		Example: "  reins check\n  reins check --accept test_deleted --approver NAME\n  REINS_TRUST=base reins check --base origin/main",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) error {
		if cmd.Flags().Changed("base") && opts.Base == "" {
			return fault.New(fault.Usage, "--base is empty").Fix("Name a branch or a commit, such as origin/main.")
		}
		if len(accept) > 0 {
			if err := a.MayAccept(approver); err != nil {
				return err
			}
		} else if approver != "" {
			return fault.New(fault.Usage, "--approver has nothing to approve").Fix("Add --accept CODE.")
		}
		if runID != "" {
			if len(accept) == 0 {
				return fault.New(fault.Usage, "--run has nothing to accept").Fix("Add --accept CODE; `reins show %s` lists the findings.", runID)
			}
			r, err := a.AcceptRun(ctx, runID, accept, approver)
			if err != nil {
				return err
			}
			return c.conclude(ctx, a, r)
		}
		opts.Progress = func(step string) { c.notef("running %s", step) }
		result, err := a.Check(ctx, opts)
		if err == nil && len(accept) > 0 {
			result, err = a.AcceptFindings(ctx, result.ID, accept, approver)
		}
		if err != nil {
			return err
		}
		return c.printCheck(result)
	})
	flags := cmd.Flags()
	flags.StringVar(&opts.Base, "base", "", "check the work since `REF` by that commit's policy, apart from any task")
	flags.BoolVar(&opts.Fresh, "fresh", false, "run the commands even if this content has a result")
	flags.BoolVar(&opts.Everything, "all", false, "run every command of the policy, whatever changed")
	choiceFlag(cmd, &opts.Profile, "profile", "use at least this `PROFILE`", policy.Fast, policy.Standard, policy.Full)
	flags.StringSliceVar(&accept, "accept", nil, "accept the findings with this `CODE`, for this content")
	flags.StringVar(&approver, "approver", "", "the `NAME` of the person who accepts them")
	flags.StringVar(&runID, "run", "", "accept findings of the run with this `ID`, and run no command")
	for _, other := range []string{"base", "fresh", "all", "profile"} {
		cmd.MarkFlagsMutuallyExclusive("run", other)
	}
	return cmd
}

// printCheck prints a verdict, and returns the exit status that goes with it.
func (c *cli) printCheck(r check.Result) error {
	failure := fault.From(r.Err())
	err := c.print(struct {
		check.Result
		Verified bool   `json:"verified"`
		Verdict  string `json:"verdict"`
		*fault.Error
	}{r, r.OK, r.Summary(), failure}, func(w io.Writer) {
		describeCheck(w, r)
		if failure != nil {
			fmt.Fprintf(w, "%s\n%s\n", failure.Message, failure.Remedy)
			return
		}
		fmt.Fprintf(w, "%s (content %.12s", r.Summary(), r.Fingerprint)
		if r.ReceiptID != "" {
			fmt.Fprintf(w, ", receipt %s", r.ReceiptID)
		}
		fmt.Fprintln(w, ")")
	})
	if err == nil && failure != nil {
		return exitFailed
	}
	return err
}

// describeCheck writes each command's outcome and each finding.
func describeCheck(w io.Writer, r check.Result) {
	if r.Reused {
		fmt.Fprintln(w, "Nothing has changed since the last check; --fresh runs it again.")
	}
	for _, o := range r.Commands {
		took := time.Duration(o.DurationMS) * time.Millisecond
		fmt.Fprintf(w, "%s: %s (%s, %s)\n", o.ID, o.Describe(), text.Line(o.Run, 60), took)
		if o.Status != check.Passed {
			lines := slices.Collect(strings.Lines(text.Tail(o.Output, 4<<10)))
			for _, line := range lines[max(len(lines)-40, 0):] {
				fmt.Fprintf(w, "    %s\n", strings.TrimRight(line, "\n"))
			}
		}
	}
	if r.Regression != nil {
		fmt.Fprintf(w, "regression test: %s\n", r.Regression.Detail)
	}
	for _, f := range r.Findings {
		if f.AcceptedBy == "" {
			fmt.Fprintf(w, "finding: %s\n", f)
		} else {
			fmt.Fprintf(w, "accepted by %s: %s\n", f.AcceptedBy, f)
		}
	}
}

func (c *cli) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Say where the work stands and what to do next",
		Example: "  reins status --json",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			s, err := a.Status(ctx)
			if err != nil {
				return err
			}
			return c.print(s, func(w io.Writer) {
				if s.Task != nil {
					describeTask(w, *s.Task)
				}
				switch {
				case s.Pending:
					fmt.Fprintln(w, "Proof  pending: a check is running in the background")
				case s.CheckID == "":
					fmt.Fprintf(w, "Proof  %s\n", s.Proof)
				case s.Proof == task.ProofStale:
					fmt.Fprintln(w, "Proof  stale: the work has changed since the last check")
				default:
					fmt.Fprintf(w, "Proof  %s: %s\n", s.Proof, s.Verdict)
				}
				fmt.Fprintf(w, "Next   %s\n", s.Next)
			})
		}),
	}
}
