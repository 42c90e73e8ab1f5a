package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/feedback"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

func (c *cli) curationCommands() []*cobra.Command {
	return []*cobra.Command{
		c.reviewCommand(), c.historyCommand(), c.statsCommand(), c.feedbackCommand(), c.entityCommand(), c.treeCommand(), c.summaryCommand(),
		c.consolidateCommand(), c.gcCommand(), c.extractAgainCommand(), c.reindexCommand(),
	}
}

// upkeepCommand makes a command that takes --dry-run and no argument.
func (c *cli) upkeepCommand(name, short string, act func(ctx context.Context, a *app.App, dryRun bool) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Example: "  reins memory " + name + " --dry-run", Args: cobra.NoArgs}
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would be done, and change nothing")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) error {
		err := act(ctx, a, *dryRun)
		if err == nil && *dryRun && !c.json {
			c.notef("This was a dry run; nothing was changed.")
		}
		return err
	})
	return cmd
}

func describeSteps(w io.Writer, steps []admit.Step) {
	var rows [][]string
	for _, s := range steps {
		rows = append(rows, []string{s.Action, s.ID, s.Text})
	}
	table(w, rows)
}

func (c *cli) consolidateCommand() *cobra.Command {
	return c.upkeepCommand("consolidate", "Finish pending extraction, and merge records that say the same",
		func(ctx context.Context, a *app.App, dryRun bool) error {
			done, err := a.Consolidate(ctx, dryRun)
			if err != nil {
				return err
			}
			return c.print(done, func(w io.Writer) {
				describeSteps(w, done.Steps)
				fmt.Fprintf(w, "Jobs: %d. Active records: %d. Waiting for `reins memory review`: %d.\n", done.Jobs, len(done.Records), len(done.Proposals))
			})
		})
}

func (c *cli) gcCommand() *cobra.Command {
	var days int
	cmd := c.upkeepCommand("gc", "Remove expired records, old session records and rejected proposals",
		func(ctx context.Context, a *app.App, dryRun bool) error {
			steps, err := a.CollectGarbage(ctx, days, dryRun)
			if err != nil {
				return err
			}
			return c.print(object{"dry_run": dryRun, "steps": steps}, func(w io.Writer) {
				if describeSteps(w, steps); len(steps) == 0 {
					fmt.Fprintln(w, "Nothing to remove.")
				}
			})
		})
	cmd.Flags().IntVar(&days, "days", 30, "spare what was in use within `N` days")
	return cmd
}

func (c *cli) extractAgainCommand() *cobra.Command {
	return c.upkeepCommand("backfill", "Read every stored message for proposals again", func(ctx context.Context, a *app.App, dryRun bool) error {
		messages, err := a.ExtractAgain(ctx, dryRun)
		if err != nil {
			return err
		}
		return c.print(object{"dry_run": dryRun, "messages": messages}, func(w io.Writer) { fmt.Fprintf(w, "Messages to learn from: %d.\n", messages) })
	})
}

func (c *cli) reindexCommand() *cobra.Command {
	return c.upkeepCommand("reindex", "Build the search index anew", func(ctx context.Context, a *app.App, dryRun bool) error {
		records, messages, err := a.Reindex(ctx, dryRun)
		if err != nil {
			return err
		}
		return c.print(object{"dry_run": dryRun, "records": records, "messages": messages}, func(w io.Writer) {
			fmt.Fprintf(w, "Records to search: %d. Messages: %d.\n", records, messages)
		})
	})
}

func (c *cli) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [ID]",
		Short: "Show how a fact has changed, or the journal of all memory",
		Example: `  reins memory history k3v9
  reins memory history --limit 20`,
		Args: cobra.MaximumNArgs(1),
	}
	var limit int
	limitFlag(cmd, &limit, 50, "with no ID, show the latest `N` entries, or all with 0")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		h, err := a.MemoryHistory(ctx, append(args, "")[0], limit)
		if err != nil {
			return err
		}
		return c.print(h, func(w io.Writer) {
			var rows [][]string
			for _, r := range h.Records {
				rows = append(rows, []string{messageTime(record.Since(r)), string(r.Status), r.ID, record.Gist(r)})
			}
			if len(rows) > 0 {
				rows = append(rows, nil)
			}
			for _, e := range h.Journal {
				rows = append(rows, []string{messageTime(e.Time), e.Action, cmp.Or(e.RecordID, e.ProposalID), e.Detail})
			}
			if table(w, rows); len(rows) == 0 {
				fmt.Fprintln(w, "The journal is empty.")
			}
		})
	})
	return cmd
}

func (c *cli) statsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stats",
		Short:   "Show which records runs were given, and how those runs ended",
		Example: "  reins memory stats",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			s, err := a.MemoryStats(ctx)
			if err != nil {
				return err
			}
			return c.print(s, func(w io.Writer) {
				fmt.Fprintf(w, "Records: %d active (%d confirmed, %d suspected, %d never given to a run), %d superseded\n",
					s.Active, s.Confidence[memory.Confirmed], s.Confidence[memory.Suspected], s.Unused, s.Superseded)
				fmt.Fprintf(w, "Proposals: %d waiting, %d admitted, %d repeats, %d rejected\n\n",
					s.Proposals[admit.Pending], s.Proposals[admit.Admitted], s.Proposals[admit.Duplicate], s.Proposals[admit.Rejected])
				row := func(t admit.Tally, given string) []string {
					return []string{strconv.Itoa(t.Runs), strconv.Itoa(t.Verified), strconv.Itoa(t.Failed), given}
				}
				rows := [][]string{{"RUNS", "VERIFIED", "FAILED", "GIVEN"}, row(s.WithoutMemory, "no memory"), row(s.WithMemory, "any memory")}
				for _, r := range s.Records[:min(len(s.Records), 20)] {
					if r.Feedback != feedback.None {
						r.Text = "[" + string(r.Feedback) + "] " + r.Text
					}
					rows = append(rows, row(r.Tally, r.ID+" "+r.Text))
				}
				table(w, rows)
			})
		}),
	}
}

func (c *cli) feedbackCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "feedback ID helpful|unhelpful|none",
		Short: "Say whether a record helps you; it changes only what you are given",
		Long: `A helpful record ranks higher for you. An unhelpful one ranks lower and is left
out of your packs, though precheck still warns of a hazard. The record itself
does not change, and the feedback lapses when it does.`,
		Example: "  reins memory feedback k3v9 unhelpful",
		Args:    cobra.ExactArgs(2),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			r, err := a.GiveFeedback(ctx, args[0], args[1])
			if err != nil {
				return err
			}
			return c.print(r, func(w io.Writer) { fmt.Fprintf(w, "Your feedback on %s: %s.\n", r.ID, r.Feedback) })
		}),
	}
}
