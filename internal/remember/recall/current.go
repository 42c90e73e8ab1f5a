package recall

import (
	"context"
	"slices"
	"time"

	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/claim"
	"github.com/reins/reins/internal/remember/dates"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// current puts what holds now ahead of what it replaced, which may well match
// the query better.
func (s *search) current(ctx context.Context, sorted []*candidate) ([]*candidate, error) {
	const (
		leaders    = 3
		rivals     = 16
		maxOneLine = 400 // bytes; a longer text makes more than one point
	)
	if !s.q.Relevant && s.looksBack() {
		return sorted, nil
	}
	sorted, err := s.succeed(ctx, sorted)
	if err != nil {
		return nil, err
	}
	claims := map[*candidate]claim.Claim{}
	read := func(c *candidate) claim.Claim {
		if _, ok := claims[c]; !ok && len(c.text()) <= maxOneLine {
			claims[c] = claim.Read(c.text(), nil)
		}
		return claims[c]
	}
	// Without dates, a record was said where the last message that says it stands.
	source := func(c *candidate) *candidate {
		last := c
		if c.Record == nil || !c.Record.ValidFrom.IsZero() {
			return c
		}
		for _, m := range sorted[:min(len(sorted), rivals)] {
			if m.Message != nil && m.Message.Role == "user" && c.Record.SourceRef == "session://"+m.Message.Session &&
				(last == c || m.doc > last.doc) && read(m).Covers(read(c)) {
				last = m
			}
		}
		return last
	}
	for i := range min(len(sorted), leaders) {
		for j := i + 1; j < min(len(sorted), rivals); j++ {
			old, c := sorted[i], sorted[j]
			later := mayOutdate(c, old) || c.Message != nil && mayOutdate(c, source(old))
			if len(old.text()) <= maxOneLine && later && outdates(c, old, read(c), read(old)) {
				s.lift(c, old)
				copy(sorted[i+1:], sorted[i:j])
				sorted[i], j = c, i // it may be outdated in turn
			}
		}
	}
	if s.q.Relevant {
		sorted = dropOutdatedTalk(sorted, read)
	}
	return sorted, nil
}

// dropOutdatedTalk keeps an agent from being handed, unasked, talk of a fact from
// before it changed.
func dropOutdatedTalk(sorted []*candidate, read func(*candidate) claim.Claim) []*candidate {
	for _, c := range slices.Clone(sorted) {
		if c.Record != nil && len(c.Record.Supersedes) > 0 {
			sorted = slices.DeleteFunc(sorted, func(old *candidate) bool {
				return old.Message != nil && mayOutdate(c, old) && outdates(c, old, read(c), read(old))
			})
		}
	}
	return sorted
}

// looksBack reports whether the query asks how things were.
func (s *search) looksBack() bool {
	past := func(span dates.Span) bool { return span.Last < dates.DayOf(s.q.At) }
	return slices.ContainsFunc(s.spans, past) || slices.ContainsFunc(s.terms, func(t term) bool {
		return text.Among(" previously originally formerly earlier previous former original ", t.word)
	})
}

// succeed brings in the record that has replaced what a message said.
func (s *search) succeed(ctx context.Context, sorted []*candidate) ([]*candidate, error) {
	var ids []string
	for _, c := range sorted[:min(len(sorted), 2*s.q.Limit)] {
		if c.Message != nil {
			ids = append(ids, c.Message.ID)
		}
	}
	if s.Successors == nil || len(ids) == 0 || s.q.Kind == memory.KindMessage {
		return sorted, nil
	}
	successors, err := s.Successors(ctx, ids)
	if err != nil || len(successors) == 0 {
		return sorted, err
	}
	for _, old := range slices.Clone(sorted) {
		r, outdated := successors[old.id()]
		if !outdated || exclusion(s.q, &r) != "" || len(s.q.Destinations) > 0 && !slices.Contains(s.q.Destinations, r.Destination) {
			continue
		}
		if s.shuns(r) {
			sorted = slices.DeleteFunc(sorted, func(c *candidate) bool { return c == old })
			continue
		}
		at := slices.IndexFunc(sorted, func(c *candidate) bool { return c.id() == r.ID })
		if at < 0 {
			at, sorted = len(sorted), append(sorted, &candidate{standing: &standing{Item: Item{Record: &r}, stale: s.Stale != nil && s.Stale(r)}})
		}
		if s.lift(sorted[at], old); s.q.Relevant {
			s.verdicts[old.doc] = "what it says was superseded by " + r.ID
			sorted = slices.DeleteFunc(sorted, func(c *candidate) bool { return c == old })
		}
	}
	slices.SortFunc(sorted, byScore)
	return sorted, nil
}

func (s *search) lift(c, above *candidate) {
	const margin = 0.001
	if c.score <= above.score {
		c.signals[currentSignal] += above.score - c.score + margin
		s.total(c)
	}
}

// mayOutdate reports whether c came later than old, from no lesser source.
func mayOutdate(c, old *candidate) bool {
	if m := c.Message; m != nil {
		if m.Role != "user" && (m.Role != "assistant" || old.Message == nil || old.Message.Role != m.Role) ||
			old.Message != nil && old.speaker != c.speaker && old.Message.Role == m.Role {
			return false
		}
	} else if old.Record != nil && (c.Record.Destination != old.Record.Destination || !slices.Equal(c.Record.Paths, old.Record.Paths)) {
		return false
	}
	is, was := c.said(), old.said()
	switch {
	case !is.IsZero() && !was.IsZero() && !is.Equal(was):
		return is.After(was)
	case (c.Record == nil) != (old.Record == nil):
		return c.Record != nil && len(c.Record.Supersedes) > 0
	}
	return is.IsZero() == was.IsZero() && c.doc > old.doc
}

func outdates(c, old *candidate, is, was claim.Claim) bool {
	if c.Record != nil && old.Message != nil && len(c.Record.Supersedes) > 0 && was.Touches(is) {
		return true
	}
	relation := claim.Compare(was, is)
	return relation == claim.Replaces || relation == claim.Doubtful
}

func (it Item) said() time.Time {
	if it.Record != nil {
		return record.Since(*it.Record)
	}
	return it.Message.Time
}
