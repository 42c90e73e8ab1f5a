package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) taskCommand() *cobra.Command {
	var why string
	cancel := c.taskAction("cancel [ID]", "End a task without proof, leaving the files as they are",
		func(a *app.App, ctx context.Context, id string) (task.Task, error) { return a.CancelTask(ctx, id, why) })
	cancel.Flags().StringVar(&why, "reason", "", "record why")
	detach := func(detached bool) taskChange {
		return func(a *app.App, ctx context.Context, id string) (task.Task, error) {
			return a.DetachTask(ctx, id, detached)
		}
	}
	resume := c.taskAction("resume ID", "Make a detached task the current one again", detach(false))
	resume.Args, resume.Example = cobra.ExactArgs(1), "  reins task resume 4f7k"

	cmd := group("task", "Open, follow and end a governed piece of work",
		c.taskStartCommand(),
		c.taskShowCommand(),
		c.taskListCommand(),
		c.taskAction("finish [ID]", "Complete a task whose proof is current", (*app.App).FinishTask),
		c.taskReviseCommand(),
		c.taskAction("detach [ID]", "Set a task aside without ending it", detach(true)),
		resume,
		cancel,
	)
	cmd.Example = `  reins task start "fix the crash on empty input"`
	return cmd
}

// A taskChange acts on the task with an ID, or on the current one.
type taskChange func(a *app.App, ctx context.Context, id string) (task.Task, error)

func (c *cli) taskAction(use, short string, change taskChange) *cobra.Command {
	return &cobra.Command{
		Use:     use,
		Short:   short,
		Example: "  reins task " + strings.Fields(use)[0],
		Args:    cobra.MaximumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			t, err := change(a, ctx, strings.Join(args, ""))
			if err != nil {
				return err
			}
			return c.printTask(t, func(io.Writer) {})
		}),
	}
}

func (c *cli) taskStartCommand() *cobra.Command {
	var brief task.Brief
	cmd := &cobra.Command{
		Use:     "start TEXT",
		Short:   "Open a task, pinning the policy and the baseline",
		Example: `  reins task start "reject empty names" --kind bugfix`,
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) (err error) {
			if brief.Text, err = c.textArg(args[0]); err != nil {
				return err
			}
			t, err := a.StartTask(ctx, brief)
			if err != nil {
				return err
			}
			return c.printTask(t, func(w io.Writer) {
				if b := t.Baseline; b.Fork != "" {
					fmt.Fprintf(w, "Base   %.12s; to take in the commits that %s lacks, run `reins task revise --base %[2]s`\n", b.Commit, b.Ref)
				}
				if t.Kind == task.Bugfix {
					fmt.Fprintln(w, "Next   Write a test that shows the bug, fix it, then run `reins check`.")
				} else {
					fmt.Fprintln(w, "Next   Do the work, then run `reins check`.")
				}
			})
		}),
	}
	choiceFlag(cmd, &brief.Kind, "kind", "the `KIND`, which otherwise follows from the text", task.Feature, task.Bugfix)
	choiceFlag(cmd, &brief.Profile, "profile", "use at least this `PROFILE`", policy.Fast, policy.Standard, policy.Full)
	return cmd
}

func (c *cli) taskReviseCommand() *cobra.Command {
	var r app.Revision
	cmd := c.taskAction("revise [ID]", "Reopen a task, or correct its kind, tier, baseline or policy",
		func(a *app.App, ctx context.Context, id string) (task.Task, error) { return a.ReviseTask(ctx, id, r) })
	cmd.Example = "  reins task revise --reason \"review comments\"\n  reins task revise --kind feature --tier T1\n  reins task revise --base origin/main --policy"
	flags := cmd.Flags()
	flags.StringVar(&r.Why, "reason", "", "record why")
	flags.StringVar(&r.Base, "base", "", "take a new baseline from `REF`")
	flags.BoolVar(&r.Policy, "policy", false, "pin the policy that is trusted now")
	choiceFlag(cmd, &r.Kind, "kind", "correct the `KIND`", task.Feature, task.Bugfix)
	choiceFlag(cmd, &r.Tier, "tier", "correct the `TIER`", policy.T0, policy.T1, policy.T2, policy.T3)
	return cmd
}

func (c *cli) taskShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show [ID]",
		Short:   "Show a task with its history",
		Example: "  reins task show",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			t, err := a.Task(ctx, strings.Join(args, ""))
			if err != nil {
				return err
			}
			return c.printTask(t, func(w io.Writer) {
				fmt.Fprintln(w)
				var rows [][]string
				for _, step := range t.History {
					rows = append(rows, []string{step.At.Local().Format(time.DateTime), step.By, step.What})
				}
				table(w, rows)
			})
		}),
	}
}

func (c *cli) taskListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List this checkout's tasks, newest first",
		Example: "  reins task list",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			tasks, err := a.Tasks(ctx)
			if err != nil {
				return err
			}
			return c.print(object{"tasks": tasks}, func(w io.Writer) {
				if len(tasks) == 0 {
					fmt.Fprintln(w, "No tasks yet; `reins task start TEXT` opens one.")
				}
				var rows [][]string
				for _, t := range tasks {
					rows = append(rows, []string{t.ID, taskState(t), string(t.Kind), string(t.Tier), text.Line(t.Text, 60)})
				}
				table(w, rows)
			})
		}),
	}
}

func (c *cli) printTask(t task.Task, more func(io.Writer)) error {
	return c.print(struct {
		OK bool `json:"ok"`
		task.Task
	}{true, t}, func(w io.Writer) {
		describeTask(w, t)
		more(w)
	})
}

func describeTask(w io.Writer, t task.Task) {
	fmt.Fprintf(w, "Task   %.8s  %s\n", t.ID, text.Line(t.Text, 70))
	fmt.Fprintf(w, "State  %s; %s, %s, %s profile (%s)\n", taskState(t), t.Kind, t.Tier, t.Profile, t.Reason)
}

func taskState(t task.Task) string {
	if t.Detached && !t.State.Ended() {
		return string(t.State) + ", detached"
	}
	return string(t.State)
}
