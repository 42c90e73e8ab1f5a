// Package precheck warns of the remembered hazards that bear on planned work.
// It runs before every tool call of an agent, so it says nothing unless a record
// is bound to the path, or speaks of this very command or action.
package precheck

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/remember/words"
	"github.com/reins/reins/memory"
)

// A Plan is work that has not been done yet. Any of its fields may be empty.
type Plan struct {
	Command   string // a shell command line
	Path      string
	Action    string // in plain words
	ScopeKind string // keeps only the records with this label
}

// A Warning is one hazard that bears on a plan.
type Warning struct {
	Severity  string            `json:"severity"` // "high" for a risk, else "warning"
	RecordID  string            `json:"record_id"`
	Type      memory.Type       `json:"type"`
	Message   string            `json:"message"`
	NextStep  string            `json:"suggested_next_step"`
	Stale     bool              `json:"stale"`
	Citations []memory.Citation `json:"citations"`
}

// A Checker finds hazards.
type Checker struct {
	// Search is the ranker, and Bound is [record.Store.BoundHazards].
	Search func(context.Context, memory.Query) (memory.Recall, error)
	Bound  func(ctx context.Context, match func(bindings []string) bool) ([]memory.Record, error)
	// Resolve turns a path as it was typed into one from the root of the checkout.
	Resolve func(path string) (resolved string, inside bool)
	Stale   func(memory.Record) bool
	Now     time.Time
}

const (
	candidates = 20
	maxPlan    = 16 << 10 // bytes; a longer command is mostly a file's content
)

// Check returns the warnings for a plan, the most severe first.
func (c Checker) Check(ctx context.Context, p Plan) ([]Warning, error) {
	calls, action := parseCalls(text.Head(p.Command, maxPlan)), text.Head(p.Action, maxPlan)
	target, inside := c.Resolve(p.Path)
	if p.Path == "" || !inside {
		target = ""
	}
	bound, err := c.bound(ctx, target, calls)
	if err != nil {
		return nil, err
	}
	hits := map[string]memory.Result{}
	for _, r := range bound {
		if r.Live(c.Now) && (p.ScopeKind == "" || r.ScopeKind == p.ScopeKind) {
			hits[r.ID] = memory.Result{ID: r.ID, Record: &r, Stale: c.Stale(r)}
		}
	}

	about := query(calls, action, target)
	if len(words.Terms(about)) == 0 { // the ranker would read every record to find it
		return warnings(hits), nil
	}
	found, err := c.Search(ctx, memory.Query{
		Text: about, Limit: candidates, Kind: memory.KindRecord, At: c.Now, ScopeKind: p.ScopeKind,
		Types: []memory.Type{memory.Risk, memory.Warning, memory.FailedAttempt},
	})
	if err != nil {
		return nil, err
	}
	m := matcher{calls: calls, action: action, target: target}
	for _, r := range found.Results {
		_, applies := hits[r.ID]
		elsewhere := p.Path != "" && len(record.Bindings(*r.Record)) > 0
		if applies || !elsewhere && m.speaksOf(*r.Record) {
			hits[r.ID] = r
		}
	}
	return warnings(hits), nil
}

// bound returns the hazards that are bound to the target or, without one, to a
// file that the command may change.
func (c Checker) bound(ctx context.Context, target string, calls []call) ([]memory.Record, error) {
	if target != "" {
		return c.Bound(ctx, func(bindings []string) bool { return record.Applies(bindings, target) })
	}
	var removed, touched []string
	for _, call := range calls {
		for _, file := range call.files() {
			if path, inside := c.Resolve(file); inside && call.removes() {
				removed = append(removed, path)
			} else if inside && path != "." {
				touched = append(touched, path)
			}
		}
	}
	if len(removed)+len(touched) == 0 {
		return nil, nil
	}
	return c.Bound(ctx, func(bindings []string) bool {
		return slices.ContainsFunc(removed, func(path string) bool { return record.Applies(bindings, path) }) ||
			slices.ContainsFunc(touched, func(path string) bool {
				return slices.ContainsFunc(bindings, func(b string) bool { return record.Covers(b, path) })
			})
	})
}

func warnings(hits map[string]memory.Result) []Warning {
	rank := func(r memory.Result) float64 {
		if r.Record.Type == memory.Risk {
			return r.Score + 1e9
		}
		return r.Score
	}
	sorted := slices.SortedFunc(maps.Values(hits), func(a, b memory.Result) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.ID, b.ID))
	})
	all := make([]Warning, len(sorted))
	for i, hit := range sorted {
		r := *hit.Record
		w := Warning{
			Severity: "warning", RecordID: r.ID, Type: r.Type, Message: record.Statement(r), Stale: hit.Stale,
			NextStep: "Take this caveat into account before going on.", Citations: []memory.Citation{pack.Cite(r)},
		}
		switch r.Type {
		case memory.Risk:
			w.Severity, w.NextStep = "high", "Run a test that covers this, or ask for a closer review."
		case memory.FailedAttempt:
			w.NextStep = "Try another way, unless the cause of that failure is gone."
		}
		all[i] = w
	}
	return all
}
