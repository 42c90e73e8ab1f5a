package admit

import (
	"cmp"
	"context"
	"slices"

	"github.com/reins/reins/internal/remember/feedback"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// An Outcome is how a run ended, and what it had been given.
type Outcome struct {
	Memories         []string
	Verified, Failed bool
}

// A Tally counts runs by how they ended.
type Tally struct {
	Runs     int `json:"runs"`
	Verified int `json:"verified"`
	Failed   int `json:"failed"`
}

func (t *Tally) add(o Outcome) {
	switch t.Runs++; {
	case o.Verified:
		t.Verified++
	case o.Failed:
		t.Failed++
	}
}

// A Use is a record, the runs that were given it, and what the person thinks of it.
type Use struct {
	ID         string            `json:"id"`
	Text       string            `json:"text"`
	Status     memory.Status     `json:"status"`
	Confidence memory.Confidence `json:"confidence"`
	Feedback   feedback.Verdict  `json:"feedback"`
	Tally
}

// Stats describe a project's memory and how it has served.
type Stats struct {
	Active        int                       `json:"active"`
	Superseded    int                       `json:"superseded"`
	Unused        int                       `json:"unused"` // active, and never given to a run
	Confidence    map[memory.Confidence]int `json:"confidence"`
	Proposals     map[State]int             `json:"proposals"`
	WithMemory    Tally                     `json:"with_memory"`
	WithoutMemory Tally                     `json:"without_memory"`
	Records       []Use                     `json:"records"` // the most given first
}

// Stats sets the records against the outcomes of runs.
func (a *Admitter) Stats(ctx context.Context, outcomes []Outcome, verdicts feedback.Book) (Stats, error) {
	s := Stats{
		Confidence: map[memory.Confidence]int{memory.Hypothesis: 0, memory.Suspected: 0, memory.Confirmed: 0},
		Proposals:  map[State]int{Pending: 0, Admitted: 0, Duplicate: 0, Rejected: 0}, Records: []Use{},
	}
	given := map[string]Tally{}
	for _, o := range outcomes {
		if len(o.Memories) == 0 {
			s.WithoutMemory.add(o)
			continue
		}
		s.WithMemory.add(o)
		for _, id := range o.Memories {
			t := given[id]
			t.add(o)
			given[id] = t
		}
	}
	proposals, err := a.Store.Proposals(ctx, a.Keeper.Scope, Filter{})
	if err != nil {
		return s, err
	}
	for _, p := range proposals {
		s.Proposals[p.State]++
	}
	err = a.Keeper.Each(ctx, record.Filter{}, func(r memory.Record) bool {
		t, used := given[r.ID]
		if v := verdicts.On(r); used || v != feedback.None {
			s.Records = append(s.Records, Use{r.ID, record.Headline(r), r.Status, r.Confidence, v, t})
		}
		if r.Status == memory.Superseded {
			s.Superseded++
		} else if r.Live(a.now()) {
			s.Active++
			s.Confidence[r.Confidence]++
			if !used {
				s.Unused++
			}
		}
		return true
	})
	slices.SortStableFunc(s.Records, func(a, b Use) int { return cmp.Compare(b.Runs, a.Runs) })
	return s, err
}
