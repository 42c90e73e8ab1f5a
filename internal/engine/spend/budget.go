package spend

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/scope"
)

// A Budget is the daily limit of one user.
type Budget struct {
	config.Budget
	Store Store
	User  scope.Scope
	Price Pricer
}

// Afford says whether a model may go on working on the day of now. The model is
// empty if it is not known. A warning reads the same all day, so that a caller
// can show it once.
func (b Budget) Afford(ctx context.Context, model string, now time.Time) (warning string, err error) {
	year, month, day := now.Date()
	items, err := b.Store.Spending(ctx, b.User, time.Date(year, month, day, 0, 0, 0, 0, now.Location()))
	if err != nil {
		return "", err
	}
	today := Divide(items, nil, now.Location(), b.Price).Total
	if today.PricedUSD >= b.DailyUSD {
		return "", fault.New(harness.OverBudget, "today's work has cost %s, and the daily budget is %s", text.Dollars(today.PricedUSD), text.Dollars(b.DailyUSD)).
			Fix("Wait for tomorrow, or raise the setting budget.daily_usd. `reins usage` shows where it went.")
	}
	if _, known := b.Price(model, harness.Usage{}, now); model != "" && !known {
		return "", route.Unpriced(model)
	}
	switch {
	case today.PricedUSD*100 >= b.DailyUSD*float64(b.WarnPercent):
		return fmt.Sprintf("%d%% or more of the daily budget of %s is spent; work stops when it is gone", b.WarnPercent, text.Dollars(b.DailyUSD)), nil
	case len(today.Unpriced) > 0:
		return fmt.Sprintf("the daily budget cannot count %s, for want of a price in prices.toml", strings.Join(today.Unpriced, ", ")), nil
	}
	return "", nil
}
