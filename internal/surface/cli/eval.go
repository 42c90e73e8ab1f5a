package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/eval"
)

func (c *cli) evalRecallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "recall --corpus FILE",
		Short:   "Run a corpus of recall cases, and fail on a regression",
		Example: "  reins eval recall --corpus evals/corpus.yaml --baseline evals/baseline.json",
		Args:    cobra.NoArgs,
	}
	corpus := cmd.Flags().String("corpus", "", "the YAML `FILE` of cases")
	baseline := cmd.Flags().String("baseline", "", "the JSON `FILE` of results to hold")
	update := cmd.Flags().Bool("update-baseline", false, "write the baseline, if the thresholds are met")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) error {
		report, err := a.EvalRecall(ctx, *corpus, *baseline, *update)
		if err != nil {
			return err
		}
		verdict := fault.From(report.Err())
		err = c.print(struct {
			OK bool `json:"ok"`
			*fault.Error
			eval.Report
		}{verdict == nil, verdict, report}, func(w io.Writer) { describeEval(w, report) })
		if verdict == nil && *update {
			c.notef("Wrote %s.", *baseline)
		}
		return c.finish(err, report.Err())
	})
	return cmd
}

func describeEval(w io.Writer, report eval.Report) {
	var rows [][]string
	passed := 0
	for _, result := range report.Cases {
		row := []string{"FAIL", result.Surface, result.ID + ": " + strings.Join(result.Failures, "; ")}
		if result.Passed {
			row[0], row[2] = "ok", result.ID
			passed++
		}
		rows = append(rows, row)
	}
	table(w, rows)
	rows = [][]string{{}}
	for _, name := range slices.Sorted(maps.Keys(report.Metrics)) {
		rows = append(rows, []string{name, fmt.Sprintf("%.4g", report.Metrics[name])})
	}
	table(w, append(rows, nil))
	for _, change := range report.Changes {
		fmt.Fprintf(w, "Note: %s.\n", change)
	}
	fmt.Fprintf(w, "%d of %d cases passed.\n", passed, len(report.Cases))
}
