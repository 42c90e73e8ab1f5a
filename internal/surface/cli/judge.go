package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/judge"
	"github.com/reins/reins/internal/surface/report"
)

func (c *cli) judgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "judge RUN_OR_WORKFLOW...",
		Short: "Have a model score answers against a rubric",
		Example: `  reins judge last --reference "The retries are in client/retry.go"
  reins judge 7f3a 91c0 --rubric - --target 90 < rubric.md
  reins config set judge.model llama3.2:3b`,
		Args: cobra.MinimumNArgs(1),
	}
	var req app.JudgeRequest
	flags := cmd.Flags()
	flags.StringVar(&req.Rubric, "rubric", "", "what a good answer is, as `TEXT` (default: judge.rubric)")
	flags.StringVar(&req.Reference, "reference", "", "an answer or evidence that is known to be right, as `TEXT`")
	flags.StringVar(&req.Model, "model", "", "the judge's `MODEL`: Ollama's, unless anthropic:, openai: or chat: comes first")
	flags.IntVar(&req.Target, "target", 0, "the `SCORE`, of 100, that an answer should reach (default: judge.target)")
	flags.BoolVar(&req.Fresh, "fresh", false, "score again what has a current judgment")
	stored := flags.Bool("stored", false, "show the stored judgments, and call no model")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, ids []string) (err error) {
		switch {
		case req.Rubric == "-" && req.Reference == "-":
			return fault.New(fault.Usage, "standard input cannot be both the rubric and the reference").Fix("Give one of them as text.")
		case *stored && (req.Fresh || req.Settings != judge.Settings{}):
			return fault.New(fault.Usage, "--stored judges nothing").Fix("Drop it, or every flag but --target.")
		case *stored:
			v, err := a.Judgments(ctx, ids, req.Target)
			if err != nil {
				return err
			}
			return c.printJudgments(v, nil)
		}
		for _, arg := range []*string{&req.Rubric, &req.Reference} {
			if *arg, err = c.textArg(*arg); err != nil {
				return err
			}
		}
		req.IDs = ids
		v, err := a.Judge(ctx, req)
		if err != nil {
			return err
		}
		return c.printJudgments(v, v.Err())
	})
	return cmd
}

func (c *cli) printJudgments(v judge.Verdict, failure error) error {
	err := c.print(struct {
		OK bool `json:"ok"`
		*fault.Error
		judge.Verdict
	}{failure == nil, fault.From(failure), v}, func(w io.Writer) { describeJudgments(w, v) })
	return c.finish(err, failure)
}

func describeJudgments(w io.Writer, v judge.Verdict) {
	rows := [][]string{{"RUN", "AGENT", "SCORE", "COST", "TIME", ""}}
	for _, a := range v.Answers {
		score, notes := "-", "below target"
		switch j := a.Judgment; {
		case a.Skipped != "":
			notes = "not judged: " + a.Skipped
		case j == nil:
			notes = "not judged yet"
		case j.Score == nil:
			notes = "the judge gave no score"
		case j.Stale:
			notes = "stale: the answer changed"
		default:
			score = strconv.Itoa(*j.Score)
			if a.MeetsTarget {
				notes = "meets target"
			}
		}
		rows = append(rows, []string{a.RunID[:8], strings.TrimSpace(a.Harness + " " + a.Model), score, report.Dollars(a.CostUSD), report.Duration(a.DurationMS), notes})
	}
	table(w, fit(rows, 1))
	for _, a := range v.Answers {
		if j := a.Judgment; j != nil && j.Score != nil && !j.Stale {
			fmt.Fprintf(w, "\n%s, by %s: %s\n", a.RunID, j.Model, j.Rationale)
			for _, issue := range j.Issues {
				fmt.Fprintf(w, "  - %s\n", issue)
			}
		}
	}
	fmt.Fprintf(w, "\nThe target is %d of 100.\nJudging took %s and cost %s, apart from the runs.\n", v.Target, report.Duration(v.JudgeMS), report.Dollars(v.JudgeCostUSD))
	describeBadges(w, v)
}

// describeBadges names the runs that hold each badge, if there were several to choose from.
func describeBadges(w io.Writer, v judge.Verdict) {
	if len(v.Answers) < 2 {
		return
	}
	badge := func(name string, holders []string) {
		ids := make([]string, len(holders))
		for i, id := range holders {
			ids[i] = id[:8]
		}
		if len(ids) > 1 {
			ids[len(ids)-1] += " (tied)"
		}
		field(w, name, strings.Join(ids, ", "))
	}
	badge("most accurate", v.MostAccurate)
	badge("cheapest", v.Cheapest)
	badge("fastest", v.Fastest)
	if v.Withheld != "" {
		fmt.Fprintf(w, "Not every badge is given: %s.\n", v.Withheld)
	}
}
