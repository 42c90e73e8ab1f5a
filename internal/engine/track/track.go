// Package track keeps the track record of harnesses: how each run ended, by kind
// of task and configuration. Cascades, routing and `reins stats` read it.
//
// It holds no task and no answer, and outlives the runs that it came from.
package track

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/cascade"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/scope"
)

// MaxAge is how long an outcome has a say in what is tried.
const MaxAge = 90 * 24 * time.Hour

// An Outcome is how one run ended.
type Outcome struct {
	RunID   string       `json:"run_id"`
	At      time.Time    `json:"at"`
	Kind    cascade.Kind `json:"kind"`
	Harness string       `json:"harness"`
	Config  string       `json:"config"`
	// Asked is the model as the request named it, and Model as the agent did.
	Asked string `json:"asked,omitempty"`
	Model string `json:"model"`

	// Judged is set if Failed says something of the harness's work, which an
	// outage does not, nor a run that nothing checked.
	Judged bool    `json:"judged"`
	Failed bool    `json:"failed"`
	Cost   float64 `json:"cost"` // 0 if unknown
	Tally  Tally   `json:"tally"`
}

// Day is the date that the outcome is tallied under, in the zone of its time.
func (o Outcome) Day() string { return o.At.Format(time.DateOnly) }

// Of returns the outcome of a run that has ended, by the host's check alone.
func Of(r run.Run) Outcome {
	o := Outcome{
		RunID: r.RunID, At: r.EndedAt, Kind: Kind(r.Request), Harness: r.Harness, Config: r.Config, Asked: r.Request.Model, Model: r.Model,
		Failed: !r.OK, Tally: Tally{Runs: 1, Usage: r.Usage, DiscountUSD: r.State.DiscountUSD},
	}
	if r.CostUSD != nil {
		o.Cost = *r.CostUSD
	}
	switch {
	case r.Verified:
		o.Tally.Checked, o.Tally.Verified = 1, 1
	case r.ErrorCode == harness.VerificationFailed:
		if o.Tally.Checked = 1; r.Answer != "" && !admitsFailure().MatchString(r.Answer) {
			o.Tally.FalseClaims = 1
		}
	}
	// A follow-up is as hard as the work before it left it.
	o.Judged = o.Tally.Checked == 1 && r.Request.Continue == ""
	return o
}

var admitsFailure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:could ?n[o'’]t|can ?n[o'’]t|can['’]t|unable|not able|gave up|give up|failed to|still (?:fail|broken)|` +
		`(?:do|does|did) ?n[o'’]t (?:pass|work|fix|finish)|not (?:yet )?(?:fixed|done|finished|complete|passing))`)
})

// Kind is the kind of a request. One that may edit and names no other aim is taken to implement.
func Kind(req harness.Request) cascade.Kind {
	kind := cascade.Classify(req.Task)
	if kind == cascade.General && (req.Write || req.Isolate) {
		return cascade.Implement
	}
	return kind
}

// A Store keeps outcomes and their sums.
type Store interface {
	// PutOutcome adds an outcome, or replaces that of the same run, and keeps
	// the sums in step.
	PutOutcome(ctx context.Context, sc scope.Scope, o Outcome) error
	// Outcomes returns a project's last [cascade.Window] judged outcomes of each
	// kind and configuration, oldest first and none from before since. The empty
	// kind selects all.
	Outcomes(ctx context.Context, sc scope.Scope, kind cascade.Kind, since time.Time) ([]Outcome, error)
	// Tallies returns the sums for each day from since on, harness and model.
	// With no project in the scope, they cover all of the user's.
	Tallies(ctx context.Context, sc scope.Scope, since string) ([]DayTally, error)
}

// A DayTally is the sum of the outcomes of one day, harness and model.
type DayTally struct {
	spend.Group
	Tally
}

// A Series is the record of one configuration at one kind of task.
type Series struct {
	Kind    cascade.Kind `json:"kind"`
	Harness string       `json:"harness"`
	Model   string       `json:"model"`
	Config  string       `json:"config_fingerprint"`
	cascade.Record
	Hopeless bool      `json:"hopeless"`
	LastAt   time.Time `json:"last_at"`

	outcomes []cascade.Outcome
	names    []string // by which its model has been asked for
}

// A Book is the series of a project.
type Book []Series

// Read returns the series of a kind, or of all kinds for "".
func Read(ctx context.Context, store Store, sc scope.Scope, kind cascade.Kind, since time.Time) (Book, error) {
	outcomes, err := store.Outcomes(ctx, sc, kind, since)
	book, index := Book{}, map[[2]string]int{}
	for _, o := range outcomes {
		key := [2]string{string(o.Kind), o.Config}
		if _, known := index[key]; !known {
			index[key], book = len(book), append(book, Series{Kind: o.Kind, Harness: o.Harness, Config: o.Config})
		}
		s := &book[index[key]]
		if o.Model != "" && o.Model != s.Model { // an alias has come to mean another model
			s.Model, s.outcomes, s.names = o.Model, nil, []string{o.Model}
		}
		if !slices.Contains(s.names, o.Asked) {
			s.names = append(s.names, o.Asked)
		}
		s.LastAt, s.outcomes = o.At, append(s.outcomes, cascade.Outcome{At: o.At, Failed: o.Failed, Cost: o.Cost})
	}
	for i := range book {
		book[i].Record = cascade.Assess(book[i].outcomes)
		book[i].Hopeless = book[i].Record.Hopeless()
	}
	slices.SortFunc(book, func(a, b Series) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Harness, b.Harness), cmp.Compare(a.Model, b.Model), b.LastAt.Compare(a.LastAt))
	})
	return book, err
}

// Find returns the series of a kind and configuration, which may be empty.
func (b Book) Find(kind cascade.Kind, config string) Series {
	if i := slices.IndexFunc(b, func(s Series) bool { return s.Kind == kind && s.Config == config }); i >= 0 {
		return b[i]
	}
	return Series{}
}

// Recent implements [cascade.History].
func (b Book) Recent(_ context.Context, key cascade.Key, n int) ([]cascade.Outcome, error) {
	all := b.Find(key.Kind, key.Tier.Config).outcomes
	return all[max(len(all)-n, 0):], nil
}

// Add implements [cascade.History]. A book is only read: outcomes go to the [Store].
func (Book) Add(context.Context, cascade.Key, cascade.Outcome) error { return errors.ErrUnsupported }

// Tried returns the book as the router reads it.
func (b Book) Tried() (all []route.Tried) {
	for _, s := range b {
		all = append(all, route.Tried{Kind: s.Kind, Harness: s.Harness, Models: s.names, Config: s.Config, Record: s.Record})
	}
	return all
}
