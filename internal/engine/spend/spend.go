// Package spend adds up what runs and sessions have used, and holds each day to
// a budget. Tokens are stored and dollars are derived, so a price that is added
// or corrected later applies to the past as well.
package spend

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/scope"
)

// Grain is how finely spending is dated. Midnight falls on a multiple of it in
// every time zone.
const Grain = 15 * time.Minute

// An Item is what one model used in one folder within one [Grain].
type Item struct {
	At                              time.Time
	Project, Folder, Harness, Model string
	Usage                           harness.Usage
}

// A Store keeps spending. It outlives the runs that it came from.
type Store interface {
	// Spending lists the user's items from since on, in every project.
	Spending(ctx context.Context, sc scope.Scope, since time.Time) ([]Item, error)
}

// A Pricer gives the list price of some usage at a time, or for the zero time at
// the full rates.
type Pricer func(model string, u harness.Usage, at time.Time) (usd float64, known bool)

// Discount is what off-peak hours take off the price of some usage.
func (price Pricer) Discount(model string, u harness.Usage, at time.Time) float64 {
	full, _ := price(model, u, time.Time{})
	charged, _ := price(model, u, at)
	return full - charged
}

// Of returns the spending that some events of a run record.
func Of(r run.Run, events []harness.Event) (items []Item) {
	for _, e := range events {
		if e.Type != harness.EventUsage || e.Usage == nil || e.Delegate != "" { // a delegate's own run has counted it
			continue
		}
		at, model := e.Time.Truncate(Grain), cmp.Or(e.Model, r.Model)
		if n := len(items) - 1; n >= 0 && items[n].At.Equal(at) && items[n].Model == model {
			items[n].Usage = items[n].Usage.Add(*e.Usage)
			continue
		}
		items = append(items, Item{at, r.State.Scope.Project, r.State.Asked, r.Harness, model, *e.Usage})
	}
	return items
}

// Round drops what adding floats leaves below a billionth of a dollar.
func Round(usd float64) float64 { return math.Round(usd*1e9) / 1e9 }

// A Sum is some usage and its price.
type Sum struct {
	harness.Usage
	// CostUSD is nil if any model in the sum has no price.
	CostUSD *float64 `json:"cost_usd"`
	// PricedUSD is the cost of the models that have one.
	PricedUSD float64  `json:"priced_usd"`
	Unpriced  []string `json:"unpriced_models"`
}

// Cost spells the price, and says if a part of it is unknown.
func (s Sum) Cost() string {
	switch {
	case s.CostUSD != nil:
		return text.Dollars(s.PricedUSD)
	case s.PricedUSD == 0:
		return "unknown"
	}
	return text.Dollars(s.PricedUSD) + " + unknown"
}

// Price adds up usage that is keyed by model, at the full rates less a discount.
func Price(byModel map[string]harness.Usage, price Pricer, discount float64) Sum {
	s := Sum{Unpriced: []string{}}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		s.Usage = s.Add(byModel[model])
		if usd, known := price(model, byModel[model], time.Time{}); known {
			s.PricedUSD += usd
		} else {
			s.Unpriced = append(s.Unpriced, cmp.Or(model, "unknown"))
		}
	}
	if s.PricedUSD = Round(max(s.PricedUSD-discount, 0)); len(s.Unpriced) == 0 {
		s.CostUSD = new(s.PricedUSD)
	}
	return s
}

// A Group names a row of a report. What the report is not divided by is empty.
type Group struct {
	Day     string `json:"day,omitempty"`
	Project string `json:"project,omitempty"` // its folder
	Harness string `json:"harness,omitempty"`
	Model   string `json:"model,omitempty"`
}

// A Row is the spending of one group.
type Row struct {
	Group
	Sum
}

// A Report divides spending into rows.
type Report struct {
	Rows  []Row `json:"rows"`
	Total Sum   `json:"total"`
}

// Dimensions lists what a report can be divided by.
func Dimensions() []string { return []string{"day", "project", "harness", "model"} }

// Divide groups items by some of the [Dimensions]. Days are those of zone.
func Divide(items []Item, by []string, zone *time.Location, price Pricer) Report {
	folders := map[string]string{} // a project goes by the shortest of its folders
	for _, it := range items {
		if known, ok := folders[it.Project]; !ok || len(it.Folder) < len(known) {
			folders[it.Project] = it.Folder
		}
	}
	only := func(dimension, value string) string {
		if slices.Contains(by, dimension) {
			return cmp.Or(value, "unknown")
		}
		return ""
	}
	groups, all := map[Group]map[string]harness.Usage{}, map[string]harness.Usage{}
	discounts, allDiscounts := map[Group]float64{}, 0.0
	for _, it := range items {
		g := Group{
			only("day", it.At.In(zone).Format(time.DateOnly)), only("project", folders[it.Project]),
			only("harness", it.Harness), only("model", it.Model),
		}
		if groups[g] == nil {
			groups[g] = map[string]harness.Usage{}
		}
		groups[g][it.Model], all[it.Model] = groups[g][it.Model].Add(it.Usage), all[it.Model].Add(it.Usage)
		off := price.Discount(it.Model, it.Usage, it.At)
		discounts[g], allDiscounts = discounts[g]+off, allDiscounts+off
	}
	report := Report{Rows: []Row{}, Total: Price(all, price, allDiscounts)}
	for g, byModel := range groups {
		report.Rows = append(report.Rows, Row{g, Price(byModel, price, discounts[g])})
	}
	slices.SortFunc(report.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Project, b.Project), cmp.Compare(a.Harness, b.Harness), cmp.Compare(a.Model, b.Model))
	})
	return report
}
