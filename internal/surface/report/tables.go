// Package report lays out the result of a suite: as rows for a terminal, and as HTML.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/surface/plot"
)

// Arms is a header, and a row for each arm.
func Arms(r *suite.Report) [][]string {
	judged := slices.ContainsFunc(r.Arms, func(a suite.ArmResult) bool { return a.MeanScore != nil })
	rows := [][]string{{"Arm", "Passed", "Rate", "95% interval", "Cost a trial", "Cost a pass", "Time", "Tokens", "Score"}}
	for _, a := range r.Arms {
		row := []string{a.Name, count(a.Tally), "-", "-", "-", "-", "-", "-", "-"}
		if rate := a.PassRate; a.Graded() > 0 {
			row[2], row[3] = plot.Percent(rate.Mean), plot.Percent(rate.Low)+" to "+plot.Percent(rate.High)
			row[4], row[6], row[7] = Dollars(a.MeanCostUSD), Duration(a.MeanDurationMS), strconv.FormatInt(a.MeanTokens, 10)
		}
		if a.Passed > 0 {
			row[5] = Dollars(a.CostPerPassUSD)
		}
		if a.MeanScore != nil {
			row[8] = fmt.Sprintf("%.0f", *a.MeanScore)
		}
		rows = append(rows, row)
	}
	for i := range rows {
		if !judged {
			rows[i] = rows[i][:8]
		}
	}
	return rows
}

// Differences is a header, and a row for the first arm against each other one and
// for memory. It is empty if there is nothing to compare.
func Differences(r *suite.Report) (rows [][]string) {
	for _, d := range differences(r) {
		shown := "no"
		if d.Significant {
			shown = "yes"
		}
		rows = append(rows, []string{against(r, d), points(d.Mean), points(d.Low) + " to " + points(d.High), strconv.Itoa(d.Tasks), fmt.Sprintf("%.2g", d.P), shown})
	}
	if len(rows) == 0 {
		return nil
	}
	return slices.Insert(rows, 0, []string{"Lead of " + r.Arms[0].Name, "Points", "95% interval", "Tasks", "p", "Shown"})
}

func differences(r *suite.Report) []suite.Difference {
	all := slices.DeleteFunc(slices.Clone(r.Leads()), func(d suite.Difference) bool { return d.Tasks == 0 })
	if r.MemoryEffect != nil && len(r.Arms) > 2 { // with two arms, it is the only pair
		all = append(all, *r.MemoryEffect)
	}
	return all
}

// against names a difference under a heading that names the first arm.
func against(r *suite.Report, d suite.Difference) string {
	if d.A == r.Arms[0].Name {
		return "over " + d.B
	}
	return "all arms: memory on over off"
}

func count(t suite.Tally) string {
	s := fmt.Sprintf("%d/%d", t.Passed, t.Graded())
	if t.Void > 0 {
		s += fmt.Sprintf(" (%d void)", t.Void)
	}
	return s
}

func points(diff float64) string {
	if n := int(math.Round(100 * diff)); n != 0 {
		return fmt.Sprintf("%+d", n)
	}
	return "0"
}

// Dollars spells a cost that may be unknown.
func Dollars(usd *float64) string {
	if usd == nil {
		return "unknown"
	}
	return text.Dollars(*usd)
}

// Duration spells milliseconds to a tenth of a second.
func Duration(ms int64) string {
	return (time.Duration(ms) * time.Millisecond).Round(100 * time.Millisecond).String()
}
