package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/remember/anchor"
	"github.com/reins/reins/internal/remember/feedback"
	"github.com/reins/reins/internal/remember/record"
)

func (c *cli) recordReadCommands() []*cobra.Command {
	return []*cobra.Command{c.recordListCommand(), c.recordShowCommand(), c.recordExpiryCommand(), c.recordStaleCommand()}
}

func addRecordFilter(cmd *cobra.Command) *record.Filter {
	f := &record.Filter{}
	cmd.Flags().StringVar((*string)(&f.Destination), "from", "", "only repo, local or session records")
	cmd.Flags().StringVar((*string)(&f.Type), "type", "", "only records of this type")
	cmd.Flags().StringVar((*string)(&f.Status), "status", "", "only active, superseded, expired or tombstoned records")
	cmd.Flags().StringVar(&f.Path, "path", "", "only records that are bound to this path")
	return f
}

func (c *cli) recordListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List records, the latest first",
		Example: "  reins memory list --type risk --from repo",
		Args:    cobra.NoArgs,
	}
	filter := addRecordFilter(cmd)
	var limit int
	limitFlag(cmd, &limit, 50, "list this many, or all with 0; --json lists all unless it is given")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) error {
		if c.json && !cmd.Flags().Changed("limit") {
			limit = 0
		}
		list, err := a.ListRecords(ctx, *filter, limit)
		if err != nil {
			return err
		}
		return c.print(list, func(w io.Writer) {
			if len(list.Records) == 0 {
				fmt.Fprintln(w, "No records. `reins remember` stores one.")
				return
			}
			rows := [][]string{{"ID", "IN", "TYPE", "STATUS", "RECORD"}}
			for _, r := range list.Records {
				status := string(r.Status)
				if record.StandingAt(r, time.Now()).Expired {
					status = "expired"
				}
				rows = append(rows, []string{r.ID, string(r.Destination), string(r.Type), status, record.Gist(r)})
			}
			table(w, c.unwrapped(rows))
			if list.More {
				fmt.Fprintln(w, "There are more; --limit 0 lists all.")
			}
		})
	})
	return cmd
}

func (c *cli) recordShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show a record, the code it cites and its history",
		Example: "  reins memory show k3v9",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			r, err := a.ShowRecord(ctx, args[0])
			if err != nil {
				return err
			}
			return c.print(r, func(w io.Writer) { describeRecord(w, r) })
		}),
	}
}

func describeRecord(w io.Writer, r app.RecordReport) {
	var rows [][]string
	row := func(name string, values ...string) {
		if value := strings.TrimSpace(strings.Join(values, " ")); value != "" {
			rows = append(rows, []string{name, value})
		}
	}
	row("ID", r.ID)
	row("Type", string(r.Type))
	row("Kept in", string(r.Destination), r.File)
	row("Recall", describeStanding(r.Standing))
	row("Confidence", string(r.Confidence))
	if r.Feedback != feedback.None {
		row("Feedback", string(r.Feedback))
	}
	row("Scope", r.ScopeKind, r.ScopeID)
	row("Paths", r.Paths...)
	for _, cited := range r.Cites {
		row("Cites", describeCite(cited))
	}
	row("Tags", r.Tags...)
	row("Source", r.SourceKind, r.SourceRef)
	row("Evidence", r.Evidence...)
	row("Supersedes", r.Supersedes...)
	if !r.UpdatedAt.IsZero() {
		row("Revision", fmt.Sprintf("%d, of %s", r.Revision, r.UpdatedAt.Format(time.DateOnly)))
	}
	for _, old := range r.History {
		row("Was", fmt.Sprintf("%d, of %s: %s", old.Revision, old.UpdatedAt.Format(time.DateOnly), record.Gist(old)))
	}
	table(w, rows)
	fmt.Fprintf(w, "\n%s\n", record.Statement(r.Record))
}

func describeStanding(s record.Standing) string {
	if s.Excluded {
		return "left out: " + s.Reason
	}
	return "included: " + s.Reason
}

func describeCite(s anchor.Status) string {
	if s.Stale {
		return anchor.Span(s.Anchor) + " (stale: " + s.Reason + ")"
	}
	return anchor.Span(s.Anchor)
}

func (c *cli) recordExpiryCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "expiry ID",
		Short:   "Say whether recall returns a record now, and why",
		Example: "  reins memory expiry k3v9 --json",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			r, err := a.ShowRecord(ctx, args[0])
			if err != nil {
				return err
			}
			return c.print(r, func(w io.Writer) {
				fmt.Fprintf(w, "At %s, %s is %s.\n", r.EvaluatedAt.Format(time.RFC3339), r.ID, describeStanding(r.Standing))
			})
		}),
	}
}

func (c *cli) recordStaleCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stale",
		Short:   "List the records whose cited code has changed",
		Example: "  reins memory stale",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			stale, err := a.StaleRecords(ctx)
			if err != nil {
				return err
			}
			return c.print(object{"records": stale}, func(w io.Writer) {
				if len(stale) == 0 {
					fmt.Fprintln(w, "No stale records.")
					return
				}
				for _, r := range stale {
					fmt.Fprintf(w, "%s  %s\n", r.ID, record.Gist(r.Record))
					for _, cited := range r.Cites {
						fmt.Fprintf(w, "  %s\n", describeCite(cited))
					}
				}
				fmt.Fprintln(w, "\nIf one still holds, `reins memory confirm ID`; if not, supersede or forget it.")
			})
		}),
	}
}
