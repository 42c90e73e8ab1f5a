package console

import (
	"cmp"
	"context"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/engine/track"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/surface/plot"
)

// A daily chart has a bar for each of the last days.
type daily struct {
	Title, Top string // Top is the value of a full bar
	From       string
	Bars       []dayBar
}

// A dayBar's measures are percentages.
type dayBar struct {
	Title                    string
	Left, Width, Top, Height float64
}

// dailyOf draws values that are keyed by date, on a scale of at least floor.
func dailyOf(title string, days int, values map[string]float64, floor float64, format func(float64) string) daily {
	for _, value := range values {
		floor = max(floor, value)
	}
	first := time.Now().AddDate(0, 0, 1-days)
	d, pitch := daily{Title: title, Top: format(floor), From: first.Format("2 Jan")}, 100/float64(days)
	for i := range days {
		day := first.AddDate(0, 0, i)
		if value, ok := values[day.Format(time.DateOnly)]; ok {
			height := max(100*value/floor, 1) // a zero is seen, and a day with no figure is not
			d.Bars = append(d.Bars, dayBar{day.Format("2 Jan: ") + format(value), (float64(i) + 0.1) * pitch, 0.8 * pitch, 100 - height, height})
		}
	}
	return d
}

type insight struct {
	track.Stats
	Days        int
	By          string
	Daily       []daily
	Dearest     float64
	Value       template.HTML
	Evaluations []workflow.Workflow
}

func showInsight(ctx context.Context, v visit) (view, error) {
	days, err := v.number("days")
	if err != nil {
		return view{}, err
	}
	d := insight{Days: min(cmp.Or(days, 30), 366), By: cmp.Or(v.query("by"), "harness")}
	if d.Stats, err = v.App.Stats(ctx, app.StatsQuery{By: []string{d.By}, Days: d.Days, AllProjects: true}); err != nil {
		return view{}, err
	}
	byDay, err := v.App.Stats(ctx, app.StatsQuery{By: []string{"day"}, Days: d.Days, AllProjects: true})
	if err != nil {
		return view{}, err
	}
	d.Daily = dailyStats(byDay.Rows, d.Days)
	var points []plot.Point
	for i, row := range d.Rows {
		d.Dearest = max(d.Dearest, row.PricedUSD)
		if row.VerifiedRate != nil && row.CostUSD != nil && row.Day == "" {
			points = append(points, plot.Point{Label: row.Harness + row.Model, X: *row.CostUSD / float64(row.Runs), Y: *row.VerifiedRate, Series: i})
		}
	}
	if len(points) > 1 {
		d.Value = template.HTML(plot.Scatter("Verified rate against the cost of a run",
			plot.Axis{Label: "cost of a run", Format: text.Dollars}, plot.Axis{Label: "verified", Max: 1, Format: plot.Percent}, points))
	}
	slices.SortStableFunc(d.Rows, func(a, b track.Row) int { return strings.Compare(b.Day, a.Day) })
	d.Evaluations, err = v.App.Workflows(ctx, workflow.Filter{Kind: suite.Kind, Limit: pageRows}, true)
	return view{template: "insight", Section: "insight", Title: "Insight", Data: d}, err
}

func dailyStats(rows []track.Row, days int) []daily {
	cost, verified, claims, escalated := map[string]float64{}, map[string]float64{}, map[string]float64{}, map[string]float64{}
	for _, row := range rows {
		cost[row.Day], claims[row.Day] = row.PricedUSD, float64(row.FalseClaims)
		if row.VerifiedRate != nil {
			verified[row.Day] = *row.VerifiedRate
		}
		if row.EscalationRate != nil {
			escalated[row.Day] = *row.EscalationRate
		}
	}
	return []daily{
		dailyOf("Cost", days, cost, 0.01, text.Dollars),
		dailyOf("Verified rate", days, verified, 1, plot.Percent),
		dailyOf("False “done” claims", days, claims, 1, func(n float64) string { return count(int64(n)) }),
		dailyOf("Escalation rate", days, escalated, 1, plot.Percent),
	}
}
