// Package stats holds the textbook statistics of track records and evaluations. It
// imports only the standard library, since package cascade uses it.
package stats

import (
	"cmp"
	"math"
	"slices"
)

// Z95 is the normal quantile that leaves 5% in the two tails.
const Z95 = 1.959964

// Wilson is the 95% score interval of a rate p that was seen in n trials.
func Wilson(p, n float64) (low, high float64) {
	const zz = Z95 * Z95
	centre, half := (n*p+zz/2)/(n+zz), Z95*math.Sqrt(n*p*(1-p)+zz/4)/(n+zz)
	return max(min(centre-half, p), 0), min(max(centre+half, p), 1)
}

// SignFlip is the exact two-sided p-value of paired differences: the chance of a
// sum as far from zero, if each was as likely to have had the other sign.
func SignFlip(diffs []float64) float64 {
	const grain = 60 // differences are counted in sixtieths
	chances, observed, total := []float64{1}, 0, 0
	for _, d := range diffs {
		signed := int(math.Round(d * grain))
		size := max(signed, -signed)
		observed, total = observed+signed, total+size
		next := make([]float64, total+1) // by the sum of the positive ones
		for sum, chance := range chances {
			next[sum] += chance / 2
			next[sum+size] += chance / 2
		}
		chances = next
	}
	p := 0.0
	for sum, chance := range chances {
		if net := 2*sum - total; max(net, -net) >= max(observed, -observed) {
			p += chance
		}
	}
	return min(p, 1)
}

// Holm corrects p-values for their number, so that the chance of any false
// finding among them stays within the level that they are held to.
func Holm(ps []float64) []float64 {
	order, adjusted := make([]int, len(ps)), make([]float64, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	floor := 0.0
	for rank, i := range order {
		floor = max(floor, min(ps[i]*float64(len(ps)-rank), 1))
		adjusted[i] = floor
	}
	return adjusted
}
