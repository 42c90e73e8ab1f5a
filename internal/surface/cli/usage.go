package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/spend"
)

func (c *cli) usageCommand() *cobra.Command {
	var by []string
	var days int
	var here bool
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show what runs and sessions have cost",
		Long: `Show tokens and their cost at list prices, over runs and imported sessions in
every project. "reins ingest" brings in the sessions that no hook has seen.`,
		Example: "  reins usage --days 7\n  reins usage --by model --here",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			report, err := a.Usage(ctx, by, days, here)
			if err != nil {
				return err
			}
			return c.print(report, func(w io.Writer) { c.describeUsage(w, report, by) })
		}),
	}
	cmd.Flags().StringSliceVar(&by, "by", spend.Dimensions(), "make a row for each of these `KINDS`")
	cmd.Flags().IntVar(&days, "days", 0, "cover the last `N` days, today included (default: all)")
	cmd.Flags().BoolVar(&here, "here", false, "cover this project alone")
	complete(cmd, "by", spend.Dimensions()...)
	return cmd
}

func (c *cli) describeUsage(w io.Writer, report spend.Report, by []string) {
	if len(report.Rows) == 0 {
		fmt.Fprintln(w, "No usage. `reins ingest` imports your Claude Code and Codex sessions.")
		return
	}
	labels := func(g spend.Group) (cells []string) {
		for i, value := range []string{g.Day, g.Project, g.Harness, g.Model} {
			if slices.Contains(by, spend.Dimensions()[i]) {
				cells = append(cells, value)
			}
		}
		return cells
	}
	figures := func(s spend.Sum) []string {
		count := func(n int64) string { return strconv.FormatInt(n, 10) }
		return []string{count(s.InputTokens), count(s.CacheReadTokens), count(s.OutputTokens), s.Cost()}
	}
	rows := [][]string{append(labels(spend.Group{Day: "DAY", Project: "PROJECT", Harness: "HARNESS", Model: "MODEL"}), "INPUT", "CACHED", "OUTPUT", "COST")}
	for _, row := range report.Rows {
		rows = append(rows, append(labels(row.Group), figures(row.Sum)...))
	}
	if total := labels(spend.Group{}); len(total) > 0 {
		total[0] = "total"
		rows = append(rows, append(total, figures(report.Total)...))
	}
	var names []int
	for i, label := range labels(spend.Group{Day: "DAY"}) {
		if label == "" {
			names = append(names, i)
		}
	}
	if width := c.terminalWidth(); width > 0 && len(names) > 0 {
		fitTo(width, rows, names...)
	}
	table(w, rows)
	if unpriced := report.Total.Unpriced; len(unpriced) > 0 {
		fmt.Fprintf(w, "\nNo price is known for %s. Add it to prices.toml in the Reins home folder.\n", strings.Join(unpriced, ", "))
	}
}
