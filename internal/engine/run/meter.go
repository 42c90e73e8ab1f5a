package run

import (
	"cmp"
	"fmt"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/route"
)

// A meter adds up a run's events and holds them to its budget.
type meter struct {
	budget harness.Budget
	price  func(model string, u harness.Usage, at time.Time) (usd float64, known bool)
	report func(usd float64, u harness.Usage) // may be nil

	spent    float64
	unpriced bool // some usage had no price, so the total is unknown
}

// count adds an event to the totals, and returns the limit that it breaks, if any.
func (m *meter) count(r *Run, event harness.Event) error {
	switch event.Type {
	case harness.EventUnknown:
		r.UnknownEvents++
	case harness.EventToolCall, harness.EventCommand, harness.EventFileChange:
		if r.Steps++; m.budget.MaxSteps > 0 && r.Steps > m.budget.MaxSteps {
			return overBudget(fmt.Sprintf("%d steps", m.budget.MaxSteps), "--max-steps")
		}
	case harness.EventSession:
		if event.Model == "" || event.ParentID != "" {
			break
		}
		r.Model = event.Model
		if _, known := m.price(r.Model, harness.Usage{}, event.Time); !known && m.budget.MaxCostUSD > 0 {
			return route.Unpriced(r.Model)
		}
	case harness.EventUsage:
		if event.Usage != nil && *event.Usage != (harness.Usage{}) {
			return m.spend(r, cmp.Or(event.Model, r.Model), *event.Usage, event.Time)
		}
	}
	return nil
}

func (m *meter) spend(r *Run, model string, u harness.Usage, at time.Time) error {
	r.Model = cmp.Or(r.Model, model)
	r.Usage = r.Usage.Add(u)
	usd, known := m.price(model, u, at)
	full, _ := m.price(model, u, time.Time{})
	r.State.DiscountUSD += full - usd
	if m.spent += usd; m.report != nil {
		m.report(usd, u)
	}
	r.CostUSD = nil
	if m.unpriced = m.unpriced || !known; !m.unpriced {
		r.CostUSD = new(m.spent)
	}
	switch b := m.budget; {
	case b.MaxTokens > 0 && r.Usage.InputTokens+r.Usage.OutputTokens > b.MaxTokens:
		return overBudget(fmt.Sprintf("%d tokens", b.MaxTokens), "--max-tokens")
	case b.MaxCostUSD > 0 && !known:
		return route.Unpriced(model)
	case b.MaxCostUSD > 0 && m.spent > b.MaxCostUSD:
		return overBudget(fmt.Sprintf("$%g", b.MaxCostUSD), "--max-cost")
	}
	return nil
}

func overBudget(limit, flag string) error {
	return fault.New(harness.OverBudget, "the run went past its limit of %s", limit).Fix("Raise %s, or split the task.", flag)
}
