package suite

import (
	"math"

	"github.com/reins/reins/internal/stats"
)

const alpha = 0.05

// An Estimate is a mean over tasks, with its 95% interval.
type Estimate struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Tasks is the size of the sample.
	Tasks int `json:"tasks"`
}

func mean(values []float64) (m float64) {
	for _, v := range values {
		m += v
	}
	return m / float64(max(len(values), 1))
}

// rate is Wilson's interval on the pass rates of tasks. A rate varies no more
// than a single pass or fail does, so with repeats it errs on the wide side.
func rate(rates []float64) Estimate {
	p := mean(rates)
	low, high := stats.Wilson(p, float64(len(rates)))
	return Estimate{p, low, high, len(rates)}
}

// difference is Agresti and Min's interval on paired differences of rates. It adds
// half a task that each side wins and one that they tie, so that a few tasks that
// agree do not make it narrow.
func difference(diffs []float64) Estimate {
	n, m, squares := float64(len(diffs)+2), mean(diffs), 1.0
	for _, d := range diffs {
		squares += d * d
	}
	centre := m * (n - 2) / n
	half := stats.Z95 * math.Sqrt((squares/n-centre*centre)/n)
	return Estimate{m, max(min(centre-half, m), -1), min(max(centre+half, m), 1), len(diffs)}
}

// tasksNeeded is the fewest tasks on which one of so many arms can be shown best,
// which takes beating every other on all of them.
func tasksNeeded(arms int) int {
	pairs := max(arms*(arms-1)/2, 1)
	return int(math.Floor(math.Log2(2*float64(pairs)/alpha))) + 1
}
