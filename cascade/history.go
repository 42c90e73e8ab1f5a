package cascade

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/internal/stats"
)

// Window is how many of a tier's latest outcomes make its [Record].
const Window = 50

const (
	minAttempts  = 20
	hopelessRate = 0.8

	sampleRate      = 0.2
	leastSampleRate = 0.05
	sampleBudget    = 1.0 / 15 // of what a task costs without the tier

	// Drift is looked for again after every outcome, so it asks for 99%.
	z99 = 2.575829
)

// Fingerprint digests what shapes a tier's answers, such as the digest of a
// model, its system prompt and the schemas of its tools. Order matters.
func Fingerprint(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// A Key names one series of outcomes.
type Key struct {
	Kind Kind
	Tier Tier
}

// An Outcome is how one attempt ended.
type Outcome struct {
	At     time.Time
	Failed bool
	Cost   float64 // 0 if unknown
}

// A History keeps outcomes. Implement it to learn across processes.
type History interface {
	Add(ctx context.Context, key Key, o Outcome) error
	// Recent returns the last n outcomes of a key, or all if there are fewer,
	// the oldest first.
	Recent(ctx context.Context, key Key, n int) ([]Outcome, error)
}

// memory is the History of a Cascade that was given none.
type memory struct {
	mu     sync.Mutex
	series map[Key][]Outcome
}

func (m *memory) Add(_ context.Context, key Key, o Outcome) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.series == nil {
		m.series = map[Key][]Outcome{}
	}
	m.series[key] = last(append(m.series[key], o), Window)
	return nil
}

func (m *memory) Recent(_ context.Context, key Key, n int) ([]Outcome, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(last(m.series[key], n)), nil
}

func last(outcomes []Outcome, n int) []Outcome { return outcomes[max(len(outcomes)-n, 0):] }

// A Record sums up a tier's latest outcomes.
type Record struct {
	Attempts int     `json:"attempts"`
	Failures int     `json:"failures"`
	Rate     float64 `json:"failure_rate"`
	// Lower and Upper are the Wilson score interval of Rate, at 95%.
	Lower float64 `json:"failure_rate_lower"`
	Upper float64 `json:"failure_rate_upper"`
	// MeanCost is that of the attempts whose cost is known.
	MeanCost float64 `json:"mean_cost"`
	// Drift is nil unless the tier's behaviour has changed within the window.
	Drift *Drift `json:"drift"`
}

// A Drift is a difference in failure rate between the halves of a window that
// chance does not explain. It is for people to look into, and changes no plan.
// From and To tell a sudden change from a stale baseline.
type Drift struct {
	Older float64   `json:"older_rate"`
	Newer float64   `json:"newer_rate"`
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
}

// Assess sums up the last [Window] of some outcomes, which come oldest first.
func Assess(outcomes []Outcome) Record {
	outcomes = last(outcomes, Window)
	r := Record{Attempts: len(outcomes), Upper: 1}
	if r.Attempts == 0 {
		return r
	}
	var priced float64
	for _, o := range outcomes {
		if o.Cost > 0 {
			r.MeanCost, priced = r.MeanCost+o.Cost, priced+1
		}
	}
	r.MeanCost /= max(priced, 1)
	r.Failures, r.Rate = failures(outcomes)
	r.Lower, r.Upper = stats.Wilson(r.Rate, float64(r.Attempts))
	r.Drift = drift(outcomes, r.Rate)
	return r
}

// Hopeless reports whether the tier surely fails more than 80% of the time. It
// goes by the lower bound, so a bad run of 18 in 20 is not enough.
func (r Record) Hopeless() bool { return r.Attempts >= minAttempts && r.Lower > hopelessRate }

func failures(outcomes []Outcome) (n int, rate float64) {
	for _, o := range outcomes {
		if o.Failed {
			n++
		}
	}
	return n, float64(n) / float64(len(outcomes))
}

// drift is a two-proportion z-test on the halves of a window whose rate is p.
func drift(outcomes []Outcome, p float64) *Drift {
	if len(outcomes) < minAttempts {
		return nil
	}
	half := len(outcomes) / 2
	_, older := failures(outcomes[:half])
	_, newer := failures(outcomes[half:])
	if math.Abs(newer-older) <= z99*math.Sqrt(p*(1-p)*(1/float64(half)+1/float64(len(outcomes)-half))) {
		return nil
	}
	return &Drift{older, newer, outcomes[0].At, outcomes[len(outcomes)-1].At}
}
