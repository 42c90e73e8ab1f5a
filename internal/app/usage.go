package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/spend"
)

// Usage divides the user's spending by some of [spend.Dimensions]. It covers
// the last days, today included, or all time for 0.
func (a *App) Usage(ctx context.Context, by []string, days int, thisProject bool) (spend.Report, error) {
	if err := checkReport("usage", by, spend.Dimensions(), days); err != nil {
		return spend.Report{}, err
	}
	if _, err := a.prices(); err != nil {
		return spend.Report{}, err
	}
	sc, err := a.userScope()
	if err == nil && thisProject {
		sc, err = a.scope(ctx, a.dir)
	}
	if err != nil {
		return spend.Report{}, err
	}
	ledger, err := a.ledger(ctx)
	if err != nil {
		return spend.Report{}, err
	}
	now, since := a.now(), time.Time{}
	if days > 0 {
		since = firstDay(now, days)
	}
	items, err := ledger.Spending(ctx, sc, since)
	items = slices.DeleteFunc(items, func(it spend.Item) bool { return thisProject && it.Project != sc.Project })
	return spend.Divide(items, by, now.Location(), a.cost), err
}

// afford applies the daily budget. With none set, it opens nothing.
func (a *App) afford(ctx context.Context, model string) (warning string, err error) {
	c, err := a.Config()
	if err != nil || c.Budget.DailyUSD <= 0 {
		return "", err
	}
	b := spend.Budget{Budget: c.Budget, Price: a.cost}
	if _, err := a.prices(); err != nil {
		return "", err
	}
	if b.User, err = a.userScope(); err != nil {
		return "", err
	}
	if b.Store, err = a.ledger(ctx); err != nil {
		return "", err
	}
	return b.Afford(ctx, model, a.now())
}

// dailyBudget is afford for a hooked session, which a broken store does not stop.
func (a *App) dailyBudget(ctx context.Context) (warning string, stop bool) {
	warning, err := a.afford(ctx, "")
	if f := fault.From(err); f != nil && f.Code == harness.OverBudget {
		return f.Message + ". " + f.Remedy, true
	} else if f != nil {
		return "the daily budget cannot be applied: " + f.Message, false
	}
	return warning, false
}

// checkReport reads, in place, the dimensions that a report is divided by, and checks its days.
func checkReport(name string, by, known []string, days int) error {
	if days < 0 {
		return fault.New(fault.Usage, "%d is no number of days", days).Fix("Give 1 for today, or 0 for all time.")
	}
	for i := range by {
		if by[i] = strings.ToLower(strings.TrimSpace(by[i])); !slices.Contains(known, by[i]) {
			return fault.New(fault.Usage, "%s cannot be divided by %q", name, by[i]).Fix("Use some of %s.", strings.Join(known, ", "))
		}
	}
	return nil
}

// firstDay is the midnight with which the last days, today included, began.
func firstDay(now time.Time, days int) time.Time {
	return time.Date(now.Year(), now.Month(), now.Day()+1-min(days, 100_000), 0, 0, 0, 0, now.Location())
}
