package session

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/memory"
)

// apply adds a stretch to its session, and returns its events.
func (s *stretch) apply(r *run.Run, price spend.Pricer) (events []harness.Event) {
	tally := &r.State.Tally
	tally.Spent = orEmpty(tally.Spent)
	if r.Task == "" && s.repeated != "" {
		r.Task, tally.Borrowed = s.repeated, true
	}
	charge := func(model string, u harness.Usage, at time.Time) {
		tally.Spent[model] = tally.Spent[model].Add(u)
		r.State.DiscountUSD += price.Discount(model, u, at)
		events = append(events, harness.Event{Type: harness.EventUsage, Time: at, Model: model, Usage: &u, ParentID: s.parent})
	}
	for _, st := range s.steps {
		st.update(r)
		events = append(events, st.events...)
		if c := st.call; c != nil {
			charge(c.Model, c.Usage, st.at)
			if s.parent == "" {
				r.Model = c.Model
			}
			if s.parent == "" && tally.Owed != nil {
				tally.Owed[c.Model] = tally.Owed[c.Model].Add(c.Usage)
			}
		}
		if st.totals != nil {
			if s.forked && tally.Carried == nil {
				tally.Carried = beyond(st.totals, tally.Spent)
			}
			tally.Owed = beyond(st.totals, tally.Carried)
		}
	}
	if s.settle {
		// A cloud may spell one model in two ways, so the sums cap each model's share.
		missing := spend.Price(tally.Owed, price, 0).Beyond(spend.Price(tally.Spent, price, 0).Usage)
		unlisted := beyond(tally.Owed, tally.Spent)
		for _, model := range slices.Sorted(maps.Keys(unlisted)) {
			if share := unlisted[model].Beyond(unlisted[model].Beyond(missing)); share != (harness.Usage{}) {
				missing = missing.Beyond(share)
				charge(model, share, r.EndedAt)
			}
		}
	}
	sum := spend.Price(tally.Spent, price, r.State.DiscountUSD)
	r.Usage, r.CostUSD = sum.Usage, sum.CostUSD
	return events
}

func beyond(these, those map[string]harness.Usage) map[string]harness.Usage {
	rest := map[string]harness.Usage{}
	for model, u := range these {
		rest[model] = u.Beyond(those[model])
	}
	return rest
}

func (st step) update(r *run.Run) {
	if st.at.Before(r.CreatedAt) {
		r.CreatedAt, r.StartedAt = st.at, st.at
	}
	if st.at.After(r.EndedAt) {
		r.EndedAt = st.at
	}
	for _, e := range st.events {
		switch {
		case isPrompt(e) && (r.Task == "" || r.State.Tally.Borrowed):
			r.Task, r.State.Tally.Borrowed = e.Text, false
		case e.Type == harness.EventMessage && e.ParentID == "":
			r.Answer = e.Text
		case e.Type == harness.EventToolCall || e.Type == harness.EventCommand || e.Type == harness.EventFileChange:
			r.Steps++
		}
	}
	for _, path := range st.changed {
		if !filepath.IsLocal(path) {
			continue
		}
		if i, found := slices.BinarySearch(r.ChangedFiles, path); !found {
			r.ChangedFiles = slices.Insert(r.ChangedFiles, i, path)
		}
		if judged := r.State.Tally.Judged; !judged.IsZero() && st.at.After(judged) {
			r.Judge(nil, nil, time.Time{}) // the verdict was on other content
		}
	}
}

// Message returns what memory keeps of an event: what was said, and the agent's
// own commands and edits. Files and pages that it read, and the steps of its
// subagents, are left out.
func Message(e harness.Event) (memory.Message, bool) {
	m := memory.Message{Role: "assistant", Text: e.Text, Time: e.Time}
	switch {
	case e.ParentID != "":
		return m, false
	case e.Type == harness.EventPrompt:
		m.Role = "user"
	case e.Type == harness.EventMessage:
	case e.Type == harness.EventCommand:
		m.Name, m.Text = "shell", "$ "+e.Text
	case e.Type == harness.EventFileChange:
		m.Name, m.Text = "edit", "Edit "+strings.Join(e.Paths, ", ")
	case e.Type == harness.EventToolResult && e.ExitCode != nil:
		status, kept := fmt.Sprintf("Exit code %d\n", *e.ExitCode), 200
		if *e.ExitCode != 0 {
			kept = maxStep
		}
		// An agent may print a pack, which must not come back as a memory of its own.
		printed, _, _ := strings.Cut(strings.TrimPrefix(e.Text, status), "<recalled-memory>")
		m.Role, m.Name, m.Text = "tool", "shell", strings.TrimSpace(status+text.Head(printed, kept))
	default:
		return m, false
	}
	return m, strings.TrimSpace(m.Text) != ""
}
