package suite

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/stats"
)

func TestKnownValues(t *testing.T) {
	ones := func(n int, v float64) []float64 { return slices.Repeat([]float64{v}, n) }
	wilson := rate(slices.Concat(ones(8, 1), ones(2, 0)))
	paired := difference(slices.Concat(ones(16, 1), ones(4, -1), ones(30, 0)))
	got := slices.Concat(
		[]float64{wilson.Low, wilson.High, paired.Low, paired.High, stats.SignFlip(ones(6, 0.5)), stats.SignFlip(slices.Concat(ones(8, 1), ones(2, -1))), stats.SignFlip(ones(9, 0))},
		stats.Holm([]float64{0.04, 0.01, 0.03}),
	)
	for i, want := range []float64{0.4902, 0.9433, 0.0698, 0.3917, 2.0 / 64, 112.0 / 1024, 1, 0.06, 0.03, 0.06} {
		if math.Abs(got[i]-want) > 1e-4 {
			t.Errorf("value %d is %.4f, want %.4f", i, got[i], want)
		}
	}
}

func planFor(tasks, repeats int, harnesses ...string) Plan {
	p := Plan{Suite: Suite{Matrix: Matrix{Harnesses: harnesses, Memory: []string{"off"}, Repeats: repeats}}}
	p.Arms, _ = p.Suite.arms()
	for i := range tasks {
		p.Tasks = append(p.Tasks, Planned{Task: Task{ID: fmt.Sprint(i)}})
	}
	return p
}

func play(p Plan, passes func(Slot) bool) *Report {
	var trials []Trial
	for _, slot := range p.Order() {
		trials = append(trials, Trial{Slot: slot, Outcome: map[bool]Outcome{true: Passed, false: Failed}[passes(slot)]})
	}
	return new(p.Report(trials))
}

func TestAWinnerTakesTasksAndNotRepeats(t *testing.T) {
	onlyB := func(s Slot) bool { return s.Arm == "b" }
	for _, arms := range [][]string{{"a", "b"}, {"a", "b", "c", "d"}} {
		need := tasksNeeded(len(arms))
		if r := play(planFor(need, 2, arms...), onlyB); r.Winner == nil || *r.Winner != "b" {
			t.Errorf("on %d tasks: %s", need, r.Conclusion)
		}
		for _, weak := range []Plan{planFor(need-1, 20, arms...), planFor(50, 1, arms...)} {
			if r := play(weak, onlyB); r.Winner != nil || len(r.Cautions) != 1 {
				t.Errorf("%s %v", r.Conclusion, r.Cautions)
			}
		}
	}
	p := planFor(30, 2, "a", "b")
	trials := play(p, onlyB).Trials
	trials[0].Outcome = Void
	if r := p.Report(trials); r.Winner != nil || !fault.Is(r.Err(), CodeIncomplete) {
		t.Errorf("with a void trial: %s", r.Conclusion)
	}
}

// The arms are equally good, but each has tasks that suit it, so repeats are alike.
func TestEqualArmsSeldomGiveAWinner(t *testing.T) {
	const rounds = 1000
	random, p := rand.New(rand.NewPCG(1, 2)), planFor(12, 3, "a", "b")
	winners, rates, diffs := 0, 0, 0
	for range rounds {
		skill := map[string]float64{}
		r := play(p, func(s Slot) bool {
			if skill[s.stage()] == 0 {
				skill[s.stage()] = []float64{0.05, 0.95}[random.IntN(2)]
			}
			return random.Float64() < skill[s.stage()]
		})
		if r.Winner != nil {
			winners++
		}
		if e := r.Arms[slices.IndexFunc(r.Arms, func(a ArmResult) bool { return a.Name == "a" })].PassRate; e.Low <= 0.5 && 0.5 <= e.High {
			rates++
		}
		if d := r.Differences[0]; d.Low <= 0 && 0 <= d.High {
			diffs++
		}
	}
	t.Logf("of %d: %d false winners; the intervals held the true rate in %d and the true difference in %d", rounds, winners, rates, diffs)
	if winners > rounds*5/100 || min(rates, diffs) < rounds*93/100 {
		t.Fail()
	}
}

func TestOrderIsBalanced(t *testing.T) {
	places := map[string]int{}
	for i, slot := range planFor(5, 2, "a", "b", "c").Order() {
		places[slot.stage()] += i % 3
	}
	for stage, sum := range places {
		if sum != 2 || len(places) != 15 {
			t.Errorf("the places of %s add up to %d", stage, sum)
		}
	}
}

func TestBaseline(t *testing.T) {
	p, path := planFor(8, 3, "a"), filepath.Join(t.TempDir(), "new", "golden.json")
	if err := play(p, func(Slot) bool { return true }).SaveBaseline(path); err != nil {
		t.Fatal(err)
	}
	golden, err := LoadBaseline(path)
	if err != nil {
		t.Fatal(err)
	}
	for want, passes := range map[string]func(Slot) bool{
		"":                                     func(s Slot) bool { return s.step() != "1/a/1" },
		"a on 2 passed 3 of 3, and now 1 of 3": func(s Slot) bool { return s.Task != "2" || s.Repeat == 1 },
		"a passes 33 points less over 8 tasks": func(s Slot) bool { return s.Repeat != 1 },
	} {
		r := play(p, passes)
		if err := r.Compare(golden); err != nil || strings.Join(r.Regressions, ";") != want || fault.Is(r.Err(), CodeRegressed) != (want != "") {
			t.Errorf("the regressions are %q, want %q (%v)", r.Regressions, want, err)
		}
	}
	if err := play(planFor(8, 3, "b"), func(Slot) bool { return false }).Compare(golden); !fault.Is(err, fault.Conflict) {
		t.Errorf("another matrix gave %v", err)
	}
}
