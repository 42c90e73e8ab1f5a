package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval [SUITE]",
		Short: "Measure harnesses, models and memory on a suite of tasks",
		Example: `  reins eval init --from-history
  reins eval --dry-run
  reins eval --harness codex --harness claude-code --memory all,off --html report.html`,
		Args: cobra.MaximumNArgs(1),
	}
	var (
		req    app.EvalRequest
		start  startOptions
		output evalOutput
	)
	f := cmd.Flags()
	f.StringSliceVar(&req.Harnesses, "harness", nil, "try this `NAME[:MODEL]`, in place of the suite's")
	f.StringSliceVar(&req.Models, "model", nil, "try each harness with this `MODEL`")
	f.StringSliceVar(&req.Memory, "memory", nil, "try with this memory `SCOPE`: all, off or all,off")
	f.IntVar(&req.Repeats, "repeats", 0, "try each task `N` times on each arm")
	f.StringSliceVar(&req.Tasks, "task", nil, "try only the task with this `ID`")
	f.IntVar(&req.Parallel, "parallel", 0, "run `N` trials at once (default 4)")
	f.Var(durationOf(&req.Budget.Timeout, 0), "timeout", "the longest `TIME` for all trials together")
	f.Int64Var(&req.Budget.MaxTokens, "max-tokens", 0, "stop after `N` tokens in all")
	f.Float64Var(&req.Budget.MaxCostUSD, "max-cost", 0, "stop after `USD` in all, at list prices")
	f.StringVar(&start.approver, "approve-as", "", "approve at once, as `NAME`")
	dry := f.Bool("dry-run", false, "show the matrix, and start nothing")
	start.addFlags(cmd)
	output.addFlags(cmd)
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		if len(args) > 0 {
			req.Suite = args[0]
		}
		if (*dry || start.detach) && output.wanted() {
			return fault.New(fault.Usage, "there will be no report yet").Fix("Give --html and --baseline to `reins eval show` afterwards.")
		}
		if *dry {
			return c.dryRun(ctx, a, req)
		}
		if err := output.prepare(); err != nil {
			return err
		}
		w, err := a.SubmitEval(ctx, req)
		if err == nil {
			w, err = c.advanceWorkflow(ctx, a, w, start)
		}
		if err != nil {
			return err
		}
		if r, err := suite.ReportOf(w); err == nil && (w.OK || r.Voided() < len(r.Trials) || fault.Is(w.Err(), suite.CodeIncomplete)) {
			return c.printEval(w.Status, r, output, w.Err())
		}
		return c.concludeWorkflow(ctx, a, w, start)
	})
	cmd.AddCommand(c.evalInitCommand(), c.evalListCommand(), c.evalShowCommand(), c.evalRecallCommand())
	return cmd
}

func (c *cli) dryRun(ctx context.Context, a *app.App, req app.EvalRequest) error {
	p, err := a.PlanEval(ctx, req)
	if err != nil {
		return err
	}
	o := p.Outline()
	return c.print(struct {
		OK bool `json:"ok"`
		suite.Outline
	}{true, o}, func(w io.Writer) {
		rows := [][]string{{"TASK", "BASE", "GRADED BY"}}
		for _, t := range o.Tasks {
			rows = append(rows, []string{t.ID, t.Base[:10], text.Line(t.GradedBy, 70)})
		}
		table(w, append(rows, nil))
		for _, arm := range o.Arms {
			fmt.Fprintln(w, "arm", arm.Name)
		}
		fmt.Fprintf(w, "\nTrials: %d (tasks: %d, arms: %d, repeats: %d). Nothing was started.\n", o.Trials, len(o.Tasks), len(o.Arms), o.Repeats)
		for _, caution := range o.Cautions {
			fmt.Fprintln(w, caution)
		}
	})
}

func (c *cli) evalInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [SUITE] --from-history",
		Short: "Make a suite of this repository's own bug fixes",
		Example: `  reins eval init --from-history
  reins eval init web --from-history --setup "npm ci" --network restricted --test-command "npm test"`,
		Args: cobra.MaximumNArgs(1),
	}
	var req app.HistoryRequest
	f := cmd.Flags()
	fromHistory := f.Bool("from-history", false, "take the commits whose tests fail before them and pass after")
	f.IntVar(&req.Limit, "limit", 0, "stop at `N` tasks (default 20)")
	f.Var((*soleValue)(&req.TestCommand), "test-command", "run the tests with `CMD` (default: each commit's own)")
	f.Var((*soleValue)(&req.Setup), "setup", "prepare each copy with `CMD`")
	f.StringVar(&req.Network, "network", "", "the `MODE` for setup, tests and trials: none, restricted or full")
	f.BoolVar(&req.Force, "force", false, "replace the suite if it exists")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		if !*fromHistory {
			return fault.New(fault.Usage, "nothing says where the tasks come from").Fix("Add --from-history, or write a suite as docs/evaluation.md describes.")
		}
		if len(args) > 0 {
			req.Suite = args[0]
		}
		mined, err := a.EvalFromHistory(ctx, req, func(tried suite.Candidate) {
			if tried.Rejected == "" {
				c.notef("kept     %.10s %s", tried.Commit, tried.Subject)
			} else {
				c.notef("dropped  %.10s %s\n         %s", tried.Commit, tried.Subject, tried.Rejected)
			}
		})
		if err != nil {
			return err
		}
		return c.print(struct {
			OK bool `json:"ok"`
			app.Mined
		}{true, mined}, func(w io.Writer) {
			fmt.Fprintf(w, "Wrote %s, with %d of %d fixes as tasks.\nRead its prompts, then: reins eval %s--dry-run\n",
				mined.Path, len(mined.Tasks), len(mined.Candidates), strings.TrimLeft(req.Suite+" ", " "))
		})
	})
	return cmd
}

func (c *cli) evalListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List this project's evaluations, newest first", Example: "  reins eval list", Args: cobra.NoArgs}
	var limit int
	limitFlag(cmd, &limit, 20, "list at most `N`; 0 lists all")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) error {
		found, err := a.Evals(ctx, limit)
		if err != nil {
			return err
		}
		brief, rows := []object{}, [][]string{{"ID", "STATUS", "TRIALS", "CREATED", "SUITE", "CONCLUSION"}}
		for _, w := range found {
			name := suite.NameOf(w)
			brief = append(brief, object{"workflow_id": w.ID, "status": w.Status, "suite": name, "trials": len(w.Steps), "created_at": w.CreatedAt, "conclusion": w.Answer})
			rows = append(rows, []string{w.ID[:8], string(w.Status), fmt.Sprint(len(w.Steps)), w.CreatedAt.Local().Format(time.DateTime), text.Line(name, 30), text.Line(w.Answer, 70)})
		}
		if len(found) == 0 {
			rows = [][]string{{"No evaluations."}}
		}
		return c.print(object{"evaluations": brief}, func(w io.Writer) { table(w, c.unwrapped(rows)) })
	})
	return cmd
}
