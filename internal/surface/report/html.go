package report

import (
	_ "embed" // the style sheet
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/surface/plot"
)

//go:embed report.css
var style string

// Page is a report as one HTML file, which loads nothing and runs nothing.
func Page(r *suite.Report) string {
	return `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>` + text.HTML(r.Suite) + " · Reins evaluation</title>\n<style>\n" + style + "</style></head>\n<body><main>\n<h1>" + text.HTML(r.Suite) + "</h1>\n" +
		Body(r) + "</main></body></html>\n"
}

// Body is what [Page] has below its heading. It has no script and no style attribute.
func Body(r *suite.Report) string {
	var p page
	p.add("p", "muted", fmt.Sprintf("Tasks: %d · arms: %d · repeats: %d · %s · evaluation %s",
		len(r.Tasks), len(r.Arms), r.Repeats, r.At.UTC().Format("2 January 2006, 15:04 UTC"), r.WorkflowID))
	p.add("p", "conclusion", r.Conclusion)
	p.list("", r.Cautions)
	p.list("Regressions from the baseline", r.Regressions)
	p.list("Other changes from the baseline", r.Changes)

	p.add("h2", "", "Pass rate")
	var rates []plot.Row
	for i, a := range r.Arms {
		if a.Graded() > 0 {
			rates = append(rates, plot.Row{Label: a.Name, Value: a.PassRate.Mean, Low: a.PassRate.Low, High: a.PassRate.High, Series: i})
		}
	}
	p.WriteString(plot.Intervals("Pass rate of each arm", plot.Axis{Label: "Mean over tasks, with its 95% interval", Max: 1, Format: plot.Percent}, rates))
	p.table(Arms(r), nil)
	p.differences(r)
	p.tradeOff(r)
	p.tasks(r)
	p.trials(r)

	p.add("h2", "", "Method")
	p.add("p", "muted", "Each trial starts from its task's base commit. The task is the unit: an arm's rate is the mean of its rates on tasks, with Wilson's interval. "+
		"Differences are paired by task, with Agresti and Min's interval, and p is from an exact sign-flip test, with Holm's correction over all pairs of arms. "+
		"Void trials are in no rate. Costs are at list prices, and leave out the judge's, which was "+Dollars(r.JudgeCostUSD)+".")
	return p.String()
}

func (p *page) differences(r *suite.Report) {
	var rows []plot.Row
	for _, d := range differences(r) {
		rows = append(rows, plot.Row{Label: against(r, d), Value: d.Mean, Low: d.Low, High: d.High})
	}
	if len(rows) > 0 {
		p.add("h2", "", "Paired differences")
		p.add("p", "muted", "The lead of "+r.Arms[0].Name+", task by task. Many pairs are compared, so one counts as shown by its corrected p, and not by its interval.")
		p.WriteString(plot.Intervals("Paired differences in pass rate", plot.Axis{Label: "Percentage points", Min: -1, Max: 1, Format: points}, rows))
		p.table(Differences(r), nil)
	}
}

// tradeOff plots what a pass rate costs, where that is known, and how long it takes.
func (p *page) tradeOff(r *suite.Report) {
	var costs []plot.Point
	var times []plot.Row
	for i, a := range r.Arms {
		if a.MeanCostUSD != nil {
			costs = append(costs, plot.Point{Label: a.Name, X: *a.MeanCostUSD, Y: a.PassRate.Mean, Series: i})
		}
		if a.Graded() > 0 {
			times = append(times, plot.Row{Label: a.Name, Value: float64(a.MeanDurationMS) / 1000, Series: i})
		}
	}
	p.add("h2", "", "Cost and time")
	if len(costs) > 0 {
		p.WriteString(plot.Scatter("Pass rate against cost", plot.Axis{Label: "Mean cost of a trial", Format: text.Dollars}, plot.Axis{Label: "Pass rate", Max: 1, Format: plot.Percent}, costs))
	}
	if len(costs) < len(times) {
		p.add("p", "muted", "An arm whose price is unknown has no point in the plot of cost.")
	}
	seconds := func(s float64) string { return Duration(int64(1000*s + 0.5)) }
	p.WriteString(plot.Bars("Time of each arm", plot.Axis{Label: "Mean time of a trial, with its setup and check", Format: seconds}, times))
}

func (p *page) tasks(r *suite.Report) {
	rows := [][]string{{"Task"}}
	for _, a := range r.Arms {
		rows[0] = append(rows[0], a.Name)
	}
	for _, t := range r.Tasks {
		row := []string{t.ID}
		for _, a := range r.Arms {
			row = append(row, count(t.Arms[a.Name]))
		}
		rows = append(rows, row)
	}
	p.add("h2", "", "Tasks")
	p.table(rows, func(row, column int) string {
		switch t := r.Tasks[row].Arms[r.Arms[column].Name]; {
		case t.Graded() == 0:
			return ""
		case t.Failed == 0:
			return "all-passed"
		case t.Passed == 0:
			return "none-passed"
		}
		return "some-passed"
	})
}

func (p *page) trials(r *suite.Report) {
	rows := [][]string{{"Task", "Arm", "Repeat", "Run", "Model", "Outcome"}}
	for _, t := range r.Trials {
		outcome := strings.Join(slices.DeleteFunc([]string{string(t.Outcome), t.Reason}, func(s string) bool { return s == "" }), ": ")
		rows = append(rows, []string{t.Task, t.Arm, strconv.Itoa(t.Repeat), t.RunID, t.Model, outcome})
	}
	p.WriteString("<details>")
	p.add("summary", "", fmt.Sprintf("All %d trials, in their order", len(r.Trials)))
	p.table(rows, nil)
	p.WriteString("</details>\n")
}

// A page takes text, and escapes all of it.
type page struct{ strings.Builder }

func (p *page) add(tag, class, content string) {
	if class != "" {
		class = ` class="` + class + `"`
	}
	fmt.Fprintf(p, "<%s%s>%s</%[1]s>\n", tag, class, text.HTML(content))
}

func (p *page) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	if title != "" {
		p.add("h2", "", title)
	}
	p.WriteString("<ul>")
	for _, item := range items {
		p.add("li", "", item)
	}
	p.WriteString("</ul>\n")
}

// table takes a header and rows. classOf, if set, is asked of each cell that is
// in neither the header nor the first column.
func (p *page) table(rows [][]string, classOf func(row, column int) string) {
	p.WriteString(`<div class="scroll" tabindex="0"><table><thead><tr>`)
	for _, name := range rows[0] {
		p.add("th", "", name)
	}
	p.WriteString("</tr></thead><tbody>")
	for i, row := range rows[1:] {
		p.WriteString("<tr>")
		for j, cell := range row {
			class := ""
			if classOf != nil && j > 0 {
				class = classOf(i, j-1)
			}
			p.add("td", class, cell)
		}
		p.WriteString("</tr>")
	}
	p.WriteString("</tbody></table></div>\n")
}
