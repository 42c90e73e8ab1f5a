package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/workflow"
)

// briefCommand completes a command that starts a workflow from TEXT and the
// flags of a run. prepare, if set, has the last word on the brief.
func (c *cli) briefCommand(cmd *cobra.Command, brief *workflow.Brief, prepare func(context.Context, *app.App) error) *cobra.Command {
	return c.submitCommand(cmd, &brief.Request, func(ctx context.Context, a *app.App) (w workflow.Workflow, err error) {
		if prepare != nil {
			if err := prepare(ctx, a); err != nil {
				return w, err
			}
		}
		return a.SubmitBrief(ctx, *brief)
	})
}

// submitCommand completes a command that fills req from TEXT and the flags of a
// run, and starts the workflow that submit makes of it.
func (c *cli) submitCommand(cmd *cobra.Command, req *harness.Request, submit func(context.Context, *app.App) (workflow.Workflow, error)) *cobra.Command {
	var start startOptions
	var schemaFile string
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) (err error) {
		if req.Task, err = c.textArg(args[0]); err != nil {
			return err
		}
		if req.OutputSchema, err = readSchema(schemaFile); err != nil {
			return err
		}
		w, err := submit(ctx, a)
		if err != nil {
			return err
		}
		return c.startWorkflow(ctx, a, w, start)
	})
	addRunFlags(cmd, req, &start)
	f := cmd.Flags()
	f.BoolVar(&req.AllowDirty, "allow-dirty", false, "start from uncommitted work")
	f.BoolVar(&req.Scratch, "scratch", false, "work in one new empty folder")
	f.StringVar(&schemaFile, "output-schema", "", "make the answer fit the JSON Schema in `FILE`")
	f.Lookup("timeout").Usage = "the longest `TIME` for all runs together"
	f.Lookup("max-tokens").Usage = "stop when all runs together pass `N` tokens"
	f.Lookup("max-cost").Usage = "stop when all runs together pass `USD` at list prices"
	f.Lookup("detach").Usage = "leave the workflow going in the background"
	return cmd
}

func addContestantFlags(cmd *cobra.Command, brief *workflow.Brief) {
	cmd.Flags().StringSliceVar(&brief.Harnesses, "harness", nil, "enter `NAME[:MODEL]`, or a saved agent as @NAME; give two or more")
	cmd.Flags().IntVar(&brief.Parallel, "parallel", workflow.DefaultParallel, "run at most `N` at once")
}

func (c *cli) compareCommand() *cobra.Command {
	brief := &workflow.Brief{Kind: workflow.KindCompare}
	cmd := &cobra.Command{
		Use:   "compare TEXT",
		Short: "Put one read-only task to several agents, side by side",
		Example: `  reins compare "where can totals lose precision?" --harness codex --harness claude-code
  reins compare "explain the cache" --harness claude-code:haiku --harness claude-code:sonnet`,
	}
	addContestantFlags(cmd, brief)
	return hideFlags(c.briefCommand(cmd, brief, nil), "write", "isolate", "setup", "repair", "allow-dirty")
}

func (c *cli) raceCommand() *cobra.Command {
	brief := &workflow.Brief{Kind: workflow.KindRace}
	cmd := &cobra.Command{
		Use:   "race TEXT",
		Short: "Give one edit to several agents, and keep the best that is proved",
		Long: `Give one edit to several agents, each in its own worktree, and hold all to the
same check. They are ranked by proof, findings, cost and size of diff. Your
checkout changes only when you apply the winner. With nothing verified there is
no winner, and the exit status is 1.`,
		Example: `  reins race "fix the failing test" --harness codex --harness claude-code --verify "go test ./..."
  reins apply last`,
	}
	addContestantFlags(cmd, brief)
	cmd.Flags().BoolVar(&brief.First, "first", false, "stop at the first verified result")
	return hideFlags(c.briefCommand(cmd, brief, nil), "write", "isolate")
}

// stageFlags are the ways to name and adjust the stages of a plan.
type stageFlags struct {
	file                                   string
	stages, instructions, models, verifies []string
}

func (c *cli) planCommand() *cobra.Command {
	brief := &workflow.Brief{Kind: workflow.KindPlan}
	var flags stageFlags
	cmd := &cobra.Command{
		Use:   "plan TEXT",
		Short: "Take a task through stages, each on its own agent",
		Long: `Run stages in order, each told what those before it did, and stop at the first
that fails. At most one stage edits; --verify, --repair and --isolate apply to it.
With neither --stage nor --file, the stages are plan, implement and review.`,
		Example: `  reins plan "fix the rounding bug" --verify "go test ./..."
  reins plan "fix the rounding bug" --stage plan:pi --stage implement:codex:edit --stage review:claude-code \
    --instruction "plan=Write a short plan." --stage-verify "implement=pytest -q"
  reins plan "fix the rounding bug" --file bugfix`,
	}
	f := cmd.Flags()
	f.StringArrayVar(&flags.stages, "stage", nil, "add the stage `NAME:HARNESS[:edit]`; a saved agent is @AGENT")
	f.StringVar(&flags.file, "file", "", "read the stages from `PLAN`: a path, or a name in .reins/plans")
	f.StringArrayVar(&flags.instructions, "instruction", nil, "tell a stage its part, as `STAGE=TEXT`")
	f.StringArrayVar(&flags.models, "stage-model", nil, "set a stage's model, as `STAGE=MODEL`")
	f.StringArrayVar(&flags.verifies, "stage-verify", nil, "check a stage's work, as `STAGE=CMD`")
	f.StringVar(&brief.Harness, "harness", "auto", "the `NAME` of the agent for stages that name none")
	return hideFlags(c.briefCommand(cmd, brief, func(ctx context.Context, a *app.App) error { return flags.apply(ctx, a, brief) }), "write")
}

func (f stageFlags) apply(ctx context.Context, a *app.App, brief *workflow.Brief) (err error) {
	switch {
	case f.file != "" && len(f.stages) > 0:
		return fault.New(fault.Usage, "the stages come from --file or from --stage").Fix("Drop one of them.")
	case f.file != "":
		if brief.Stages, brief.Source, err = a.PlanFile(ctx, f.file); err != nil {
			return err
		}
	case len(f.stages) == 0:
		brief.Stages = workflow.PlanImplementReview()
	}
	for _, value := range f.stages {
		stage, err := parseStage(value)
		if err != nil {
			return err
		}
		brief.Stages = append(brief.Stages, stage)
	}
	for _, setting := range []struct {
		flag   string
		values []string
		field  func(*workflow.Stage) *string
	}{
		{"--instruction", f.instructions, func(s *workflow.Stage) *string { return &s.Instruction }},
		{"--stage-model", f.models, func(s *workflow.Stage) *string { return &s.Model }},
		{"--stage-verify", f.verifies, func(s *workflow.Stage) *string { return &s.Verify }},
	} {
		for _, value := range setting.values {
			name, rest, _ := strings.Cut(value, "=")
			i := slices.IndexFunc(brief.Stages, func(s workflow.Stage) bool { return strings.EqualFold(s.Name, strings.TrimSpace(name)) })
			if i < 0 || strings.TrimSpace(rest) == "" {
				return fault.New(fault.Usage, "%s %q is not the name of a stage, = and a value", setting.flag, value).
					Fix("Write it as in %s %s=...", setting.flag, brief.Stages[0].Name)
			}
			*setting.field(&brief.Stages[i]) = rest
		}
	}
	return nil
}

func parseStage(value string) (stage workflow.Stage, err error) {
	parts := strings.Split(value, ":")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	stage.Write = len(parts) == 3 && strings.EqualFold(parts[2], "edit")
	if len(parts) != 2 && !stage.Write || slices.Contains(parts, "") {
		return stage, fault.New(fault.Usage, "--stage %q is not NAME:HARNESS or NAME:HARNESS:edit", value).
			Fix("Write it as in --stage implement:codex:edit. A model goes in --stage-model.")
	}
	stage.Name, stage.Harness = parts[0], parts[1]
	return stage, nil
}
