package recall

import (
	"cmp"
	"context"
	"slices"

	"github.com/reins/reins/internal/remember/feedback"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/memory"
)

func byScore(a, b *candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.doc, a.doc))
}

// pick reads the best candidates and returns the results. short says that
// filters or repeats left room for more.
func (s *search) pick(ctx context.Context, pool []*candidate) (picked []*candidate, short bool, err error) {
	clear(s.verdicts)
	waiting := slices.DeleteFunc(slices.Clone(pool), func(c *candidate) bool { return c.standing == nil || !s.eligible(c) })
	slices.SortFunc(waiting, byScore)
	dropped := false
	for chunk := range slices.Chunk(waiting, max(s.q.Limit*3/2, s.q.Limit+10, min(s.Depth, 1000))) {
		admitted, err := s.admit(ctx, chunk)
		if err != nil {
			return nil, false, err
		}
		before := len(picked)
		picked = append(picked, admitted...)
		slices.SortFunc(picked, byScore)
		picked = s.distinct(picked)
		dropped = dropped || len(picked) < before+len(chunk)
		if len(picked) >= s.q.Limit {
			break
		}
	}
	short = dropped && len(picked) < s.q.Limit
	picked, err = s.current(ctx, s.diversify(picked))
	return s.cut(picked), short, err
}

// eligible applies the tests that need no text.
func (s *search) eligible(c *candidate) bool {
	switch {
	case s.q.Session != "" && c.session == sessionLabel(s.q.Session):
		s.verdicts[c.doc] = "it belongs to the conversation that asked"
	case s.q.Relevant && !s.relevant(c) && !s.has(c.doc, s.near):
		s.verdicts[c.doc] = "it matches too little of the query to count as relevant"
	default:
		return true
	}
	return false
}

func (s *search) has(doc Doc, facets []string) bool {
	return slices.ContainsFunc(facets, func(facet string) bool {
		list := s.postings(doc.Block(), facet)
		i := list.seek(doc.slot())
		return i < list.len() && int(list.at(i).slot) == doc.slot()
	})
}

// admit reads candidates, drops those that a filter excludes, and scores the
// rest on what they say.
func (s *search) admit(ctx context.Context, chunk []*candidate) (admitted []*candidate, err error) {
	docs := make([]Doc, len(chunk))
	for i, c := range chunk {
		docs[i] = c.doc
	}
	items, err := s.Index.Items(ctx, s.sc, docs)
	if err != nil {
		return nil, err
	}
	for _, c := range chunk {
		var found bool
		if c.Item, found = items[c.doc]; !found {
			continue
		}
		if c.Record != nil {
			if s.verdicts[c.doc] = s.judgeRecord(c); s.verdicts[c.doc] != "" {
				continue
			}
		}
		if s.q.Relevant && !s.Lenient && s.astray(c) {
			s.verdicts[c.doc] = "it shares one word with a query that is not about software"
			continue
		}
		c.read(&s.splitter)
		c.signals[phraseSignal] = s.phrase(c)
		s.total(c)
		if c.stale = c.Record != nil && s.Stale != nil && s.Stale(*c.Record); c.stale {
			c.signals[staleSignal] = -c.score / 2
			s.total(c)
		}
		s.heed(c)
		admitted = append(admitted, c)
	}
	return admitted, nil
}

// heed applies the person's feedback to a score that is otherwise complete.
func (s *search) heed(c *candidate) {
	if c.Record == nil {
		return
	}
	switch s.Feedback.On(*c.Record) {
	case feedback.Helpful:
		c.signals[feedbackSignal] = 1
	case feedback.Unhelpful:
		c.signals[feedbackSignal] = -c.score / 2
	case feedback.None:
		return
	}
	s.total(c)
}

// judgeRecord scores what only a record has, or says why it is left out.
func (s *search) judgeRecord(c *candidate) (verdict string) {
	r := c.Record
	if verdict := exclusion(s.q, r); verdict != "" {
		return verdict
	}
	if s.shuns(*r) {
		return "you found it unhelpful"
	}
	if s.q.Near != "" && !boundTo(r, s.q.Near) {
		c.signals[pathSignal] = 0
		if !s.relevant(c) && (s.q.Relevant || c.words == 0) {
			return "it is not bound to " + s.q.Near
		}
	}
	switch r.Confidence {
	case memory.Confirmed:
		c.signals[recordSignal] += 0.3
	case memory.Suspected:
		c.signals[recordSignal] += 0.15
	}
	return ""
}

// shuns reports whether feedback keeps a record out of the answer, as it does out of packs.
func (s *search) shuns(r memory.Record) bool {
	return s.q.Relevant && s.Feedback.On(r) == feedback.Unhelpful
}

// cut applies the limit and the token budget.
func (s *search) cut(sorted []*candidate) (kept []*candidate) {
	left := s.q.TokenBudget
	for _, c := range sorted {
		if len(kept) == s.q.Limit {
			break
		}
		if s.q.TokenBudget > 0 {
			cost := pack.Tokens(c.text())
			if cost > left {
				s.verdicts[c.doc] = "it does not fit in the token budget"
				continue
			}
			left -= cost
		}
		kept = append(kept, c)
	}
	return kept
}

func (it Item) text() string {
	if it.Record != nil {
		return it.Record.Text
	}
	return it.Message.Text
}

func (it Item) id() string {
	if it.Record != nil {
		return it.Record.ID
	}
	return it.Message.ID
}
