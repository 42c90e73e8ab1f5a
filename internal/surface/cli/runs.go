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
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) runsCommand() *cobra.Command {
	var filter run.Filter
	var status, conversation string
	var all bool
	cmd := &cobra.Command{
		Use:     "runs",
		Short:   "List this project's runs, newest first",
		Example: "  reins runs --status running --all",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			if conversation != "" {
				return c.printTurns(ctx, a, conversation)
			}
			if status != "" {
				filter.Statuses = []harness.Status{harness.Status(status)}
			}
			runs, err := a.Runs(ctx, filter, all)
			if err != nil {
				return err
			}
			return c.print(object{"runs": runs}, func(w io.Writer) { c.describeRuns(w, runs) })
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "list the runs of every project")
	limitFlag(cmd, &filter.Limit, 100, "list at most `N`; 0 lists all")
	choiceFlag(cmd, &status, "status", "list those with this `STATUS`",
		"pending_approval", "queued", "running", "succeeded", "failed", "canceled", "interrupted")
	cmd.Flags().StringVar(&conversation, "conversation", "", "show the turns of the conversation of the run `ID`, oldest first")
	cmd.MarkFlagsMutuallyExclusive("conversation", "status")
	cmd.MarkFlagsMutuallyExclusive("conversation", "limit")
	return cmd
}

func (c *cli) printTurns(ctx context.Context, a *app.App, id string) error {
	turns, err := a.Conversation(ctx, id)
	if err != nil {
		return err
	}
	return c.print(object{"conversation_id": turns[0].RunID, "runs": turns}, func(w io.Writer) {
		for _, r := range turns {
			fmt.Fprintf(w, "Run %s on %s: %s\n", r.RunID, r.Harness, outcomeOf(r.Result))
			field(w, "asked", r.Task)
			field(w, "answer", r.Answer)
			field(w, "changed", text.Few(r.ChangedFiles, 5))
		}
	})
}

func (c *cli) describeRuns(w io.Writer, runs []run.Run) {
	if len(runs) == 0 {
		fmt.Fprintln(w, `No runs. Start one with: reins run "TASK"`)
		return
	}
	rows := [][]string{{"ID", "CREATED", "STATUS", "HARNESS", "COST", "TASK"}}
	for _, r := range runs {
		status := string(r.Status)
		if r.Verified {
			status = "verified"
		}
		if r.Session {
			status = strings.TrimPrefix(status+" session", "succeeded ")
		}
		created := r.CreatedAt.Local().Format(time.DateOnly + " 15:04")
		rows = append(rows, []string{r.RunID[:8], created, status, r.Harness, cost(r.Result), text.Line(r.Task, 200)})
	}
	table(w, c.fitLast(rows))
}

func (c *cli) showCommand() *cobra.Command {
	var wait, events bool
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show one run",
		Example: "  reins show last --wait",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			find := a.Run
			if wait {
				find = a.Wait
			}
			r, err := find(ctx, args[0])
			if namesWorkflow(ctx, a, args[0], err) {
				if events {
					return fault.New(fault.Usage, "%s is a workflow, and only its runs have events", args[0]).Fix("Without --events it lists them.")
				}
				return c.showWorkflow(ctx, a, args[0], wait)
			}
			if err != nil {
				return err
			}
			if events {
				return c.printRunAndEvents(ctx, a, r)
			}
			return c.printRun(ctx, a, r, false)
		}),
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the run has ended")
	cmd.Flags().BoolVar(&events, "events", false, "show its steps too")
	return cmd
}

func (c *cli) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a run and everything that it started",
		Example: "  reins cancel last",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			r, err := a.Cancel(ctx, args[0])
			if namesWorkflow(ctx, a, args[0], err) {
				return c.reportWorkflow(ctx, a, args[0], (*app.App).CancelWorkflow)
			}
			if err != nil {
				return err
			}
			return c.print(r, func(w io.Writer) {
				if r.Status != harness.Canceled {
					fmt.Fprintf(w, "Run %s had already ended: %s.\n", r.RunID, r.Status)
					return
				}
				fmt.Fprintf(w, "Run %s is canceled.\n", r.RunID)
				field(w, "next", nextSteps(r))
			})
		}),
	}
}

func (c *cli) deleteCommand() *cobra.Command {
	var keepScratch, whole bool
	cmd := &cobra.Command{
		Use:     "delete ID...",
		Short:   "Delete runs that have ended",
		Example: "  reins delete last",
		Args:    cobra.MinimumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			if whole {
				var err error
				if args, err = turnsOf(ctx, a, args); err != nil {
					return err
				}
			}
			var deleted []string
			for _, id := range args {
				r, err := a.DeleteRun(ctx, id, keepScratch)
				if err != nil {
					return err
				}
				c.notef("Deleted run %s.", r.RunID)
				deleted = append(deleted, r.RunID)
			}
			return c.print(object{"ok": true, "deleted": deleted}, func(io.Writer) {})
		}),
	}
	cmd.Flags().BoolVar(&keepScratch, "keep-scratch", false, "keep a scratch workspace")
	cmd.Flags().BoolVar(&whole, "conversation", false, "delete every turn of each run's conversation")
	return cmd
}

// turnsOf lists every turn of the conversations of some runs once, oldest first.
func turnsOf(ctx context.Context, a *app.App, ids []string) (all []string, _ error) {
	for _, id := range ids {
		turns, err := a.Conversation(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, turn := range turns {
			if !slices.Contains(all, turn.RunID) {
				all = append(all, turn.RunID)
			}
		}
	}
	return all, nil
}
