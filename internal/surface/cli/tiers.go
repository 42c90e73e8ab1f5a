package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/tier"
)

func (c *cli) syncCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sync",
		Short: "Exchange this project's local records with your other machines, or your team",
		Example: `  reins config set sync.url postgres://reins@db.example.com/reins
  reins config set sync.person me@example.com
  reins sync`,
		Args: cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			report, err := a.Sync(ctx)
			if err != nil {
				return err
			}
			return c.print(struct {
				OK bool `json:"ok"`
				tier.Report
			}{true, report}, func(w io.Writer) {
				fmt.Fprintf(w, "Sent %d, received %d, forgot %d.\n", report.Sent, report.Received, report.Forgotten)
				if n := len(report.Proposals); n > 0 {
					fmt.Fprintf(w, "Left in the inbox for you to decide: %d. Run `reins memory review`.\n", n)
				}
			})
		}),
	}
}

func (c *cli) archiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "archive",
		Short:   "Move idle memory to S3-compatible storage, from where recall restores it",
		Example: "  reins archive --dry-run\n  reins archive --days 180",
		Args:    cobra.NoArgs,
	}
	days := cmd.Flags().Int("days", 90, "take what has been idle for `N` days")
	dryRun := cmd.Flags().Bool("dry-run", false, "count it, and move nothing")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) error {
		moved, err := a.Archive(ctx, *days, *dryRun)
		if *dryRun {
			return c.printMoved("Would archive", moved, err)
		}
		return c.printMoved("Archived", moved, err)
	})
	cmd.AddCommand(c.archiveListCommand(), c.archiveRestoreCommand(), &cobra.Command{
		Use:     "discard ID",
		Short:   "Give up an archived record or conversation whose object is damaged or lost",
		Example: "  reins archive discard k3v9",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			return c.printDone(a.DiscardArchived(ctx, args[0]), "Discarded.")
		}),
	})
	return cmd
}

func (c *cli) archiveListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List this project's archived records and conversations",
		Example: "  reins archive list",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			stubs, err := a.Archived(ctx)
			if err != nil {
				return err
			}
			objects, rows := []object{}, [][]string{{"ID", "KIND", "BYTES", "ARCHIVED"}}
			for _, s := range stubs {
				objects = append(objects, object{"id": s.Name, "kind": s.Kind, "bytes": s.Bytes, "sha256": s.Hash, "archived_at": s.Time})
				rows = append(rows, []string{text.Line(s.Name, 80), string(s.Kind), strconv.Itoa(s.Bytes), s.Time.Format(time.DateOnly)})
			}
			return c.print(object{"objects": objects}, func(w io.Writer) {
				if len(stubs) == 0 {
					rows = [][]string{{"Nothing is archived."}}
				}
				table(w, rows)
			})
		}),
	}
}

func (c *cli) archiveRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore (ID | --all)",
		Short:   "Bring back an archived record or conversation",
		Example: "  reins archive restore k3v9\n  reins archive restore --all",
		Args:    cobra.MaximumNArgs(1),
	}
	all := cmd.Flags().Bool("all", false, "restore all of this project's")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		id := append(args, "")[0]
		if *all == (id != "") {
			return fault.New(fault.Usage, "restore takes either an ID or --all").Fix("`reins archive list` lists the IDs.")
		}
		moved, err := a.RestoreArchived(ctx, id)
		return c.printMoved("Restored", moved, err)
	})
	return cmd
}

func (c *cli) printMoved(verb string, m tier.Moved, err error) error {
	summary := fmt.Sprintf("%s: records %d, messages %d, bytes %d.", verb, m.Records, m.Messages, m.Bytes)
	if err != nil {
		if m != (tier.Moved{}) {
			c.notef("%s", summary)
		}
		return err
	}
	return c.print(struct {
		OK bool `json:"ok"`
		tier.Moved
	}{true, m}, func(w io.Writer) { fmt.Fprintln(w, summary) })
}
