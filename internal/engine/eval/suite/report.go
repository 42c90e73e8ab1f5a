package suite

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/stats"
)

// An Outcome is how a trial counts.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	// Void says nothing of the agent, and is in no rate: the trial did not run, or
	// its provider, its setup or the judge failed.
	Void Outcome = "void"
)

// A Trial is one run, graded.
type Trial struct {
	Slot
	RunID   string  `json:"run_id"`
	Model   string  `json:"model"` // as the harness reported it
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	Score   *int    `json:"score"` // the judge's

	Usage      harness.Usage `json:"usage"`
	CostUSD    *float64      `json:"cost_usd"`
	DurationMS int64         `json:"duration_ms"`
}

// A Report is the result of a suite.
type Report struct {
	Version    int       `json:"version"`
	WorkflowID string    `json:"workflow_id"`
	Suite      string    `json:"suite"`
	At         time.Time `json:"at"`
	Repeats    int       `json:"repeats"`

	// Winner is the name of the arm that is shown to pass more than every other.
	Winner     *string  `json:"winner"`
	Conclusion string   `json:"conclusion"`
	Cautions   []string `json:"cautions"`

	Arms        []ArmResult  `json:"arms"`
	Differences []Difference `json:"differences"`
	// MemoryEffect is the pass rate with memory less that without, over all agents.
	MemoryEffect *Difference  `json:"memory_effect"`
	Tasks        []TaskResult `json:"tasks"`
	Trials       []Trial      `json:"trials"`

	// JudgeCostUSD is in no arm's cost.
	JudgeCostUSD *float64 `json:"judge_cost_usd"`
	// Regressions and Changes are set by [Report.Compare].
	Regressions []string `json:"regressions"`
	Changes     []string `json:"changes"`
}

// A Tally counts trials.
type Tally struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Void   int `json:"void"`
}

// Graded is the number of trials that count.
func (t Tally) Graded() int { return t.Passed + t.Failed }

// Rate is the part of them that passed.
func (t Tally) Rate() float64 { return float64(t.Passed) / float64(max(t.Graded(), 1)) }

func (t Tally) with(o Outcome) Tally {
	switch o {
	case Passed:
		t.Passed++
	case Failed:
		t.Failed++
	default:
		t.Void++
	}
	return t
}

// An ArmResult sums up an arm. Its means are over graded trials.
type ArmResult struct {
	Arm
	Tally
	PassRate Estimate `json:"pass_rate"`
	// A cost is nil if any price is unknown.
	MeanCostUSD    *float64 `json:"mean_cost_usd"`
	CostPerPassUSD *float64 `json:"cost_per_pass_usd"`
	MeanDurationMS int64    `json:"mean_duration_ms"`
	MeanTokens     int64    `json:"mean_tokens"`
	MeanScore      *float64 `json:"mean_score"`
}

// A TaskResult holds a task's trials, by the name of the arm.
type TaskResult struct {
	ID     string           `json:"id"`
	Digest string           `json:"digest"`
	Base   string           `json:"base"`
	Arms   map[string]Tally `json:"arms"`
}

// A Difference is A's pass rate less B's, on the tasks that both were graded on.
type Difference struct {
	A string `json:"a"`
	B string `json:"b"`
	Estimate
	// P is corrected for the number of pairs, which the interval is not.
	P           float64 `json:"p"`
	Significant bool    `json:"significant"`
}

// Report sums up the trials of a plan.
func (p Plan) Report(trials []Trial) Report {
	r := Report{
		Version: Version, Suite: p.Suite.Name, Repeats: p.Suite.Repeats, Cautions: p.cautions(), Trials: trials,
		Differences: []Difference{}, Regressions: []string{}, Changes: []string{}, JudgeCostUSD: new(0.0),
	}
	tallies := map[string]map[string]Tally{}
	for _, t := range p.Tasks {
		tallies[t.ID] = map[string]Tally{}
		r.Tasks = append(r.Tasks, TaskResult{t.ID, t.Digest, t.Base, tallies[t.ID]})
	}
	for _, t := range trials {
		tallies[t.Task][t.Arm] = tallies[t.Task][t.Arm].with(t.Outcome)
	}
	for _, a := range p.Arms {
		r.Arms = append(r.Arms, r.sumUp(a))
	}
	slices.SortStableFunc(r.Arms, func(a, b ArmResult) int { return cmp.Compare(b.PassRate.Mean, a.PassRate.Mean) })
	r.comparePairs()
	r.measureMemory()
	r.conclude()
	return r
}

func (r *Report) sumUp(a Arm) ArmResult {
	result := ArmResult{Arm: a}
	var rates, costs, times, tokens, scores []float64
	for _, t := range r.Tasks {
		if tally := t.Arms[a.Name]; tally.Graded() > 0 {
			rates = append(rates, tally.Rate())
		}
	}
	for _, t := range r.Trials {
		if t.Arm != a.Name {
			continue
		}
		if result.Tally = result.with(t.Outcome); t.Outcome == Void {
			continue
		}
		times, tokens = append(times, float64(t.DurationMS)), append(tokens, float64(t.Usage.InputTokens+t.Usage.OutputTokens))
		if t.CostUSD != nil {
			costs = append(costs, *t.CostUSD)
		}
		if t.Score != nil {
			scores = append(scores, float64(*t.Score))
		}
	}
	result.PassRate, result.MeanDurationMS, result.MeanTokens = rate(rates), int64(mean(times)), int64(mean(tokens))
	if len(costs) > 0 && len(costs) == result.Graded() {
		if result.MeanCostUSD = new(mean(costs)); result.Passed > 0 {
			result.CostPerPassUSD = new(mean(costs) / result.Rate())
		}
	}
	if len(scores) > 0 {
		result.MeanScore = new(mean(scores))
	}
	return result
}

func (t TaskResult) gap(a, b string) (diff float64, paired bool) {
	return t.Arms[a].Rate() - t.Arms[b].Rate(), t.Arms[a].Graded() > 0 && t.Arms[b].Graded() > 0
}

func (r *Report) comparePairs() {
	var ps []float64
	for i, a := range r.Arms {
		for _, b := range r.Arms[i+1:] {
			var diffs []float64
			for _, t := range r.Tasks {
				if d, paired := t.gap(a.Name, b.Name); paired {
					diffs = append(diffs, d)
				}
			}
			r.Differences, ps = append(r.Differences, Difference{A: a.Name, B: b.Name, Estimate: difference(diffs)}), append(ps, stats.SignFlip(diffs))
		}
	}
	for i, p := range stats.Holm(ps) {
		r.Differences[i].P, r.Differences[i].Significant = p, p < alpha
	}
}

func (r *Report) measureMemory() {
	var diffs []float64
	for _, t := range r.Tasks {
		var gaps []float64
		for _, a := range r.Arms {
			if d, paired := t.gap(a.Name+"+memory", a.Name); paired {
				gaps = append(gaps, d)
			}
		}
		if len(gaps) > 0 {
			diffs = append(diffs, mean(gaps))
		}
	}
	if len(diffs) > 0 {
		p := stats.SignFlip(diffs)
		r.MemoryEffect = &Difference{"memory on", "memory off", difference(diffs), p, p < alpha}
	}
}

// Voided is the number of trials that count for nothing.
func (r *Report) Voided() (n int) {
	for _, a := range r.Arms {
		n += a.Void
	}
	return n
}

// Leads returns the differences between the first arm and each of the others.
func (r *Report) Leads() []Difference { return r.Differences[:len(r.Arms)-1] }

func (r *Report) conclude() {
	best := r.Arms[0]
	unbeaten := slices.IndexFunc(r.Leads(), func(d Difference) bool { return !d.Significant })
	switch {
	case r.Voided() > 0:
		r.Conclusion = fmt.Sprintf("No winner: %d of %d trials are void, so the arms did not have the same test.", r.Voided(), len(r.Trials))
	case len(r.Arms) == 1:
		r.Conclusion = fmt.Sprintf("%s passed %d of %d trials. There is no other arm to compare it with.", best.Name, best.Passed, best.Graded())
	case r.Repeats < 2:
		r.Conclusion = "No winner: that takes at least two repeats."
	case unbeaten >= 0:
		d := r.Leads()[unbeaten]
		r.Conclusion = fmt.Sprintf("No winner: these tasks do not tell %s from %s (p = %.2g).", d.A, d.B, d.P)
	default:
		r.Winner = &best.Name
		r.Conclusion = fmt.Sprintf("%s passes more often than every other arm, on these %d tasks.", best.Name, len(r.Tasks))
	}
}
