package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/track"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) trackRecordCommand() *cobra.Command {
	var q app.StatsQuery
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show how each harness has done, and what cascades have saved",
		Long: `Show this project's track record: verified runs, false claims of being done,
escalations and cost, and the failure rates that cascades and --harness auto
go by.`,
		Example: "  reins stats\n  reins stats --by day --days 7 --all",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			stats, err := a.Stats(ctx, q)
			if err != nil {
				return err
			}
			return c.print(stats, func(w io.Writer) { describeStats(w, stats) })
		}),
	}
	cmd.Flags().StringSliceVar(&q.By, "by", []string{"harness", "model"}, "make a row for each of these `KINDS`: day, harness, model")
	cmd.Flags().IntVar(&q.Days, "days", 0, "cover the last `N` days, today included (default: all)")
	cmd.Flags().BoolVar(&q.AllProjects, "all", false, "count the runs of every project")
	complete(cmd, "by", track.Dimensions()...)
	return cmd
}

func describeStats(w io.Writer, s track.Stats) {
	if len(s.Rows) == 0 {
		fmt.Fprintln(w, "No runs yet. Those with --verify, and those of `reins cascade`, make the record.")
		return
	}
	share := func(part, whole int64) string {
		if whole == 0 {
			return "-"
		}
		return fmt.Sprintf("%d/%d (%.0f%%)", part, whole, 100*float64(part)/float64(whole))
	}
	rows := [][]string{{"", "RUNS", "VERIFIED", "FALSE DONE", "ESCALATED", "COST"}}
	for _, r := range append(s.Rows, s.Total) {
		label := cmp.Or(strings.Join(strings.Fields(r.Day+" "+r.Harness+" "+r.Model), " "), "total")
		rows = append(rows, []string{label, fmt.Sprint(r.Runs), share(r.Verified, r.Checked), fmt.Sprint(r.FalseClaims), share(r.Escalated, r.Attempts), r.Cost()})
	}
	table(w, fit(rows, 0))
	if len(s.Records) > 0 {
		fmt.Fprintln(w)
		describeRecords(w, s.Records)
	}
	if v := s.Savings; v.Cascades > 0 {
		verb := "saved"
		if v.SavedUSD < 0 {
			verb = "lost"
		}
		fmt.Fprintf(w, "\nCascades (%d) %s about %s: they cost %s in place of %s.\nThat is an estimate at list prices, against the last tier alone.\n",
			v.Cascades, verb, text.Dollars(math.Abs(v.SavedUSD)), text.Dollars(v.SpentUSD), text.Dollars(v.BaselineUSD))
	}
	if n := s.Savings.Unpriced; n > 0 {
		fmt.Fprintf(w, "\nCascades left out of the savings for want of a price: %d.\nName each tier's model, and see `reins models`.\n", n)
	}
}

func describeRecords(w io.Writer, book track.Book) {
	rows := [][]string{{"KIND", "TIER", "CONFIG", "FAILED", "95% BOUNDS"}}
	var notes strings.Builder // below the table, which would wrap with them
	for _, s := range book {
		if s.Hopeless {
			fmt.Fprintf(&notes, "%.8s is hopeless at %s tasks, so cascades mostly skip it.\n", s.Config, s.Kind)
		}
		if d := s.Drift; d != nil {
			fmt.Fprintf(&notes, "%.8s drifts at %s tasks: %.0f%% to %.0f%% failed, over %s.\n",
				s.Config, s.Kind, 100*d.Older, 100*d.Newer, d.To.Sub(d.From).Round(time.Second))
		}
		rows = append(rows, []string{
			string(s.Kind), strings.TrimSuffix(s.Harness+":"+s.Model, ":"), fmt.Sprintf("%.8s", s.Config), fmt.Sprintf("%d/%d", s.Failures, s.Attempts),
			fmt.Sprintf("%.0f%% to %.0f%%", 100*s.Lower, 100*s.Upper),
		})
	}
	table(w, fit(rows, 1))
	fmt.Fprint(w, &notes)
}
