package track

import (
	"cmp"
	"slices"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/spend"
)

// A Tally counts runs. Those of a whole cascade are on its last attempt.
type Tally struct {
	Runs     int64 `json:"runs"`
	Checked  int64 `json:"checked"`
	Verified int64 `json:"verified"`
	// FalseClaims counts runs that admitted no failure and failed the host's
	// check, or that said tests pass and ran none.
	FalseClaims int64 `json:"false_claims"`
	// Attempts counts runs in a cascade, and Escalated those that another followed.
	Attempts  int64 `json:"attempts"`
	Escalated int64 `json:"escalated"`

	Usage harness.Usage `json:"usage"`
	// DiscountUSD is what off-peak hours took off its price.
	DiscountUSD float64 `json:"discount_usd,omitempty"`

	// Cascades counts those with known prices, which the two amounts cover.
	Cascades    int64   `json:"cascades,omitempty"`
	Unpriced    int64   `json:"unpriced,omitempty"`
	SpentUSD    float64 `json:"spent_usd,omitempty"`
	BaselineUSD float64 `json:"baseline_usd,omitempty"`
}

// Plus returns t with n times u added.
func (t Tally) Plus(n int64, u Tally) Tally {
	return Tally{
		t.Runs + n*u.Runs, t.Checked + n*u.Checked, t.Verified + n*u.Verified, t.FalseClaims + n*u.FalseClaims,
		t.Attempts + n*u.Attempts, t.Escalated + n*u.Escalated,
		t.Usage.Add(harness.Usage{
			InputTokens: n * u.Usage.InputTokens, CacheReadTokens: n * u.Usage.CacheReadTokens,
			CacheWriteTokens: n * u.Usage.CacheWriteTokens, OutputTokens: n * u.Usage.OutputTokens,
		}), t.DiscountUSD + float64(n)*u.DiscountUSD,
		t.Cascades + n*u.Cascades, t.Unpriced + n*u.Unpriced, t.SpentUSD + float64(n)*u.SpentUSD, t.BaselineUSD + float64(n)*u.BaselineUSD,
	}
}

// Stats is the track record as people read it.
type Stats struct {
	Rows    []Row   `json:"rows"`
	Total   Row     `json:"total"`
	Records Book    `json:"records"`
	Savings Savings `json:"savings"`
}

// A Row sums up the runs of one group. A rate is nil if it is a rate of nothing.
type Row struct {
	spend.Group
	Runs     int64 `json:"runs"`
	Checked  int64 `json:"checked"`
	Verified int64 `json:"verified"`
	// VerifiedRate is of the runs that were checked.
	VerifiedRate *float64 `json:"verified_rate"`
	FalseClaims  int64    `json:"false_claims"`
	Attempts     int64    `json:"cascade_attempts"`
	Escalated    int64    `json:"escalated"`
	// EscalationRate is of the attempts in cascades.
	EscalationRate *float64 `json:"escalation_rate"`
	spend.Sum
}

// Savings compares what cascades cost with their last tiers alone.
type Savings struct {
	Cascades    int64   `json:"cascades"`
	Unpriced    int64   `json:"unpriced_cascades"` // left out of the amounts
	SpentUSD    float64 `json:"spent_usd"`
	BaselineUSD float64 `json:"baseline_usd"`
	SavedUSD    float64 `json:"saved_usd"` // negative if escalation cost more than it spared
	Basis       string  `json:"basis"`
}

// Basis says how a saving is reckoned.
const Basis = "an estimate at list prices, against the last tier alone: its own cost where it ran, " +
	"and otherwise the accepted attempt's tokens at its price"

// Dimensions lists what the rows can be divided by.
func Dimensions() []string { return []string{"day", "harness", "model"} }

// Summarize divides tallies by some of the [Dimensions].
func Summarize(tallies []DayTally, by []string, book Book, price spend.Pricer) Stats {
	only := func(dimension, value string) string {
		if slices.Contains(by, dimension) {
			return cmp.Or(value, "unknown")
		}
		return ""
	}
	groups := map[spend.Group][]DayTally{}
	for _, t := range tallies {
		g := spend.Group{Day: only("day", t.Day), Harness: only("harness", t.Harness), Model: only("model", t.Model)}
		groups[g] = append(groups[g], t)
	}
	s := Stats{Rows: []Row{}, Records: book}
	for g, members := range groups {
		r, _ := row(g, members, price)
		s.Rows = append(s.Rows, r)
	}
	slices.SortFunc(s.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Harness, b.Harness), cmp.Compare(a.Model, b.Model))
	})
	var all Tally
	s.Total, all = row(spend.Group{}, tallies, price)
	s.Savings = Savings{all.Cascades, all.Unpriced, spend.Round(all.SpentUSD), spend.Round(all.BaselineUSD), spend.Round(all.BaselineUSD - all.SpentUSD), Basis}
	return s
}

func row(g spend.Group, tallies []DayTally, price spend.Pricer) (Row, Tally) {
	var sum Tally
	byModel := map[string]harness.Usage{}
	for _, t := range tallies {
		if sum = sum.Plus(1, t.Tally); t.Usage != (harness.Usage{}) {
			byModel[t.Model] = byModel[t.Model].Add(t.Usage)
		}
	}
	rate := func(part, whole int64) *float64 {
		if whole == 0 {
			return nil
		}
		return new(float64(part) / float64(whole))
	}
	return Row{
		g, sum.Runs, sum.Checked, sum.Verified, rate(sum.Verified, sum.Checked), sum.FalseClaims,
		sum.Attempts, sum.Escalated, rate(sum.Escalated, sum.Attempts), spend.Price(byModel, price, sum.DiscountUSD),
	}, sum
}
