package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/escalate"
	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/engine/panel"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/host/text"
)

// workflowReport returns what describes the runs of a kind of workflow.
func workflowReport(kind string) func(io.Writer, workflow.Workflow) {
	switch kind {
	case suite.Kind:
		return describeEvaluation
	case escalate.Kind:
		return describeCascade
	case panel.Kind:
		return describePanel
	case workflow.KindRace:
		return describeRace
	case workflow.KindPlan, workflow.KindCompare:
		return describeAnswers
	}
	return describeStepTable
}

// printWorkflow prints a workflow. One that has just ended leaves its failure to
// be reported on standard error.
func (c *cli) printWorkflow(ctx context.Context, a *app.App, w workflow.Workflow, justEnded bool) error {
	return c.print(w, func(out io.Writer) {
		if w.Status == harness.PendingApproval {
			if asked, err := a.Approval(ctx, w.ApprovalID); err == nil {
				describeApproval(out, asked)
			}
			fmt.Fprintf(out, "Nothing runs until it is approved. To go ahead: reins approve %s --approver NAME\n", w.ApprovalID)
			return
		}
		if justEnded && w.StartedAt.IsZero() {
			return // it was refused, and its error says all there is
		}
		workflowReport(w.Kind)(out, w)
		fmt.Fprintf(out, "Workflow %s (%s): %s\n", w.ID, w.Kind, workflowVerdict(w))
		if result, err := w.Result(); err == nil {
			if w.Winner != nil && w.Kind != workflow.KindPlan {
				field(out, "winner", fmt.Sprintf("%s, run %s", result.Step, result.RunID))
			}
			field(out, "changed", text.Few(result.ChangedFiles, 5))
			field(out, "next", strings.ReplaceAll(nextSteps(result), result.RunID[:8], w.ID[:8]))
		}
		if !w.Status.Ended() {
			field(out, "next", fmt.Sprintf("reins workflow show --wait %s\nreins workflow cancel %[1]s", w.ID[:8]))
		}
		field(out, "used", fmt.Sprintf("%s, %d tokens in, %d out, cost %s", took(w.StartedAt, w.EndedAt), w.Usage.InputTokens, w.Usage.OutputTokens, workflowCost(w)))
		if w.CachedFrom != "" {
			field(out, "from cache", "as workflow "+w.CachedFrom+" answered")
		}
		if len(w.Runs) > 0 && w.Runs[0].Request.Scratch {
			field(out, "scratch", w.Runs[0].Workspace)
		}
		field(out, "cut short", strings.Join(w.Interrupted, "\n"))
		if !justEnded {
			field(out, "task", w.Task)
			field(out, "approved by", w.Approver)
			field(out, "error", w.Error)
			field(out, "remedy", w.Remediation)
		}
	})
}

func workflowVerdict(w workflow.Workflow) string {
	if w.Verified {
		return "verified"
	}
	return string(w.Status)
}

func workflowCost(w workflow.Workflow) string {
	return cost(harness.Result{Usage: w.Usage, CostUSD: w.CostUSD})
}

func took(start, end time.Time) string {
	if start.IsZero() {
		return "-"
	}
	return cmp.Or(end, time.Now()).Sub(start).Round(100 * time.Millisecond).String()
}

// outcomeOf is how a run fared, in a word.
func outcomeOf(r harness.Result) string {
	switch {
	case r.Verified:
		return "verified"
	case r.ErrorCode == harness.VerificationFailed:
		return "not verified"
	case r.Status == harness.Failed:
		return string(r.ErrorCode)
	}
	return string(r.Status)
}

func stepRow(r run.Run) []string {
	return []string{
		text.Line(r.Step, 40), r.RunID[:8], strings.TrimSpace(r.Harness + " " + r.Model), outcomeOf(r.Result),
		took(r.StartedAt, r.EndedAt), fmt.Sprint(r.Usage.InputTokens + r.Usage.OutputTokens), cost(r.Result),
	}
}

func stepHeader() []string {
	return []string{"STEP", "RUN", "AGENT", "OUTCOME", "TIME", "TOKENS", "COST"}
}

// stepTable writes rows that begin as [stepHeader] says. Where they are too wide,
// an agent goes by its model alone, or by its step if that is named after it.
func stepTable(out io.Writer, rows [][]string) {
	const step, agent = 0, 2
	if _, excess := measure(rows); excess <= 0 {
		table(out, rows)
		return
	}
	named := true
	for _, row := range rows[1:] {
		name, model, _ := strings.Cut(row[agent], " ")
		row[agent], named = cmp.Or(model, name), named && strings.HasPrefix(strings.ToLower(row[step]), name)
	}
	if !named {
		table(out, fit(rows, step, agent))
		return
	}
	for i, row := range rows {
		rows[i] = slices.Delete(row, agent, agent+1)
	}
	table(out, fit(rows, step))
}

// describeStepTable gives the workflow's answer, and a row for each run.
func describeStepTable(out io.Writer, w workflow.Workflow) {
	if w.Answer != "" {
		fmt.Fprintf(out, "%s\n\n", strings.TrimSpace(w.Answer))
	}
	if len(w.Runs) == 0 {
		return
	}
	rows := [][]string{stepHeader()}
	for _, r := range w.Runs {
		rows = append(rows, stepRow(r))
	}
	stepTable(out, rows)
	fmt.Fprintln(out)
}

// describeAnswers indents each answer, so that none can pass for another's.
func describeAnswers(out io.Writer, w workflow.Workflow) {
	for _, r := range w.Runs {
		if said := strings.TrimSpace(r.Answer + "\n" + r.Error); said != "" {
			fmt.Fprintf(out, "%s:\n  %s\n\n", r.Step, strings.ReplaceAll(said, "\n", "\n  "))
		}
	}
	w.Answer = ""
	describeStepTable(out, w)
}

func describeRace(out io.Writer, w workflow.Workflow) {
	var report workflow.Ranking
	if json.Unmarshal(w.Report, &report) != nil || len(report.Ranking) == 0 {
		describeStepTable(out, w) // it has not been decided
		return
	}
	if w.Answer != "" {
		fmt.Fprintf(out, "%s\n\n", strings.TrimSpace(w.Answer))
	}
	rows := [][]string{append(stepHeader(), "LINES")}
	var findings strings.Builder // below the table, which would wrap with them
	for _, s := range report.Ranking {
		r, _ := w.Run(s.Step)
		if r.RunID == "" {
			continue
		}
		var found []string
		if r.Check != nil {
			for _, f := range r.Check.Findings {
				found = append(found, strings.TrimSpace(f.Code+" "+f.File))
			}
		}
		if len(found) > 0 {
			fmt.Fprintf(&findings, "Findings: %s has %s\n", text.Line(r.Step, 40), text.Line(text.Few(found, 5), 200))
		}
		rows = append(rows, append(stepRow(r), fmt.Sprint(s.DiffLines)))
	}
	stepTable(out, rows)
	fmt.Fprintln(out, &findings)
}
