package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/surface/report"
)

// evalOutput is what becomes of a report, besides being printed.
type evalOutput struct {
	html, baseline string
	update         bool
	golden         *suite.Baseline
}

func (o *evalOutput) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.html, "html", "", "write the report, with plots, to `FILE`")
	cmd.Flags().StringVar(&o.baseline, "baseline", "", "fail on a regression from the results in `FILE`")
	cmd.Flags().BoolVar(&o.update, "update-baseline", false, "write the baseline instead")
}

func (o *evalOutput) wanted() bool { return o.html != "" || o.baseline != "" || o.update }

// prepare reads the baseline before any trial is paid for.
func (o *evalOutput) prepare() error {
	switch {
	case o.update && o.baseline == "":
		return fault.New(fault.Usage, "no baseline is named").Fix("Add --baseline FILE.")
	case o.update || o.baseline == "":
		return nil
	}
	golden, err := suite.LoadBaseline(o.baseline)
	o.golden = &golden
	return err
}

func (c *cli) evalShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show the report of an evaluation",
		Example: "  reins eval show last --html report.html\n  reins eval show last --baseline .reins/evals/golden.json --update-baseline",
		Args:    cobra.ExactArgs(1),
	}
	var output evalOutput
	output.addFlags(cmd)
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		if err := output.prepare(); err != nil {
			return err
		}
		r, err := a.EvalReport(ctx, args[0])
		if err != nil {
			return err
		}
		return c.printEval("", r, output, nil)
	})
	return cmd
}

// printEval prints a report whatever else fails. The status and the failure are
// those of a workflow that has just ended.
func (c *cli) printEval(status harness.Status, r *suite.Report, o evalOutput, failure error) error {
	wrote := func(path string, err error) {
		if failure = cmp.Or(failure, err); err == nil {
			c.notef("Wrote %s.", path)
		}
	}
	if o.golden != nil {
		err := r.Compare(*o.golden)
		failure = cmp.Or(failure, err, r.Err())
	} else if o.update {
		wrote(o.baseline, r.SaveBaseline(o.baseline))
	}
	if o.html != "" {
		wrote(o.html, suite.Write(o.html, []byte(report.Page(r))))
	}
	err := c.print(struct {
		OK     bool           `json:"ok"`
		Status harness.Status `json:"status,omitempty"`
		*fault.Error
		*suite.Report
	}{failure == nil, status, fault.From(failure), r}, func(w io.Writer) {
		describeSuite(w, r)
		fmt.Fprintf(w, "Evaluation %s; `reins eval show %.8[1]s --html FILE` has each trial.\n", r.WorkflowID)
	})
	return c.finish(err, failure)
}

// describeEvaluation is the report within `workflow show`.
func describeEvaluation(out io.Writer, w workflow.Workflow) {
	if r, err := suite.ReportOf(w); err == nil {
		describeSuite(out, r)
	} else {
		describeStepTable(out, w)
	}
}

// halved splits the table of arms, if it is too wide, into how they did and what they used.
func halved(arms [][]string) [][][]string {
	const costs, score = 4, 8 // the columns where they begin
	if _, excess := measure(arms); excess <= 0 {
		return [][][]string{arms}
	}
	var did, used [][]string
	for _, row := range arms {
		did, used = append(did, slices.Concat(row[:costs], row[score:])), append(used, slices.Concat(row[:1], row[costs:score]))
	}
	return [][][]string{did, used}
}

func describeSuite(w io.Writer, r *suite.Report) {
	for _, rows := range append(halved(report.Arms(r)), report.Differences(r)) {
		if len(rows) > 0 {
			for i, name := range rows[0] {
				rows[0][i] = strings.Replace(strings.ToUpper(name), "OF "+strings.ToUpper(r.Arms[0].Name), "OF "+r.Arms[0].Name, 1)
			}
			table(w, append(fit(rows, 0), nil))
		}
	}
	fmt.Fprintln(w, r.Conclusion)
	for _, caution := range r.Cautions {
		fmt.Fprintln(w, caution)
	}
	for _, change := range r.Changes {
		fmt.Fprintf(w, "Change: %s.\n", change)
	}
	for _, regression := range r.Regressions {
		fmt.Fprintf(w, "Regression: %s.\n", regression)
	}
	if r.JudgeCostUSD == nil || *r.JudgeCostUSD > 0 {
		fmt.Fprintf(w, "The judge's cost, apart from the arms': %s.\n", report.Dollars(r.JudgeCostUSD))
	}
	fmt.Fprintln(w)
}
