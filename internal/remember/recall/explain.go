package recall

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/memory"
)

func (s *search) answer(picked, pool []*candidate) memory.Recall {
	out := memory.Recall{Results: make([]memory.Result, len(picked)), Partial: s.partial}
	for i, c := range picked {
		r := memory.Result{ID: c.id(), Text: c.text(), Stale: c.stale, Score: round(c.score), Record: c.Record, Message: c.Message}
		if c.Record != nil {
			r.Kind, r.SourceRef = memory.KindRecord, c.Record.SourceRef
			r.Citations = []memory.Citation{pack.Cite(*c.Record)}
			r.Provenance = r.Citations[0].Provenance
		} else {
			r.Kind, r.SourceRef = memory.KindMessage, c.Message.SourceRef
			r.Provenance, r.Citations = memory.Runtime, []memory.Citation{}
		}
		if s.q.Explain {
			r.Why = s.why(c)
		}
		out.Results[i] = r
	}
	if s.q.Explain {
		out.Reading = s.describe()
	}
	if s.q.WhyNot != "" {
		out.WhyNot = s.whyNot(picked, pool)
	}
	return out
}

func round(score float64) float64 { return math.Round(score*1e4) / 1e4 }

func (s *search) why(c *candidate) (reasons []memory.Reason) {
	for i, value := range c.signals {
		if score := round(value * s.weights[i]); score != 0 {
			reasons = append(reasons, memory.Reason{Signal: signals[i].name, Score: score, Detail: s.detail(c, signal(i))})
		}
	}
	return reasons
}

func (s *search) detail(c *candidate, sig signal) string {
	switch sig {
	case wordsSignal:
		return s.matched(c)
	case neighbourSignal:
		return s.matched(c.around()...)
	case replySignal:
		return s.matched(c.before)
	case speakerSignal:
		if c.Message != nil {
			return c.Message.Name
		}
		return strings.Join(s.speakers, ", ")
	case pathSignal:
		return s.q.Near
	case recordSignal:
		return string(c.Record.Confidence)
	case currentSignal:
		return "it replaces a result below it"
	case feedbackSignal:
		return "you found it " + string(s.Feedback.On(*c.Record))
	case staleSignal:
		return "the code that it cites has changed"
	}
	return ""
}

// matched lists the words of the query that any of the docs has.
func (s *search) matched(docs ...*candidate) string {
	var found []string
	for t, term := range s.terms {
		if slices.ContainsFunc(docs, func(c *candidate) bool { return c.match(t).strength > 0 }) {
			found = append(found, term.word)
		}
	}
	return strings.Join(found, ", ")
}

// describe says how the query was read.
func (s *search) describe() (lines []string) {
	for _, t := range s.terms {
		role := "word"
		if t.borrowed {
			role = "related word"
		} else if slices.Contains(s.speakers, t.word) {
			role = "speaker"
		}
		lines = append(lines, fmt.Sprintf("%s %s: in %d of %.0f texts, weight %.2f", role, t.word, t.docs, s.docs, t.weight))
	}
	for _, span := range s.spans {
		line := fmt.Sprintf("time: %s to %s", span.First, span.Last)
		if span.Yearless {
			line += ", or the same days of an earlier year"
		}
		lines = append(lines, line)
	}
	return lines
}

func (s *search) whyNot(picked, pool []*candidate) string {
	expected := func(c *candidate) bool { return slices.Contains(s.expected, c.doc) }
	if i := slices.IndexFunc(picked, expected); i >= 0 {
		return fmt.Sprintf("it is result %d", i+1)
	}
	if len(s.expected) == 0 {
		return "no message or active record here has that ID; a superseded or forgotten record is never recalled"
	}
	for _, c := range pool {
		if !expected(c) || c.standing == nil {
			continue
		}
		if verdict := s.verdicts[c.doc]; verdict != "" || len(picked) == 0 {
			return verdict
		}
		return fmt.Sprintf("it scores %.2f, and the last result %.2f; %s", c.score, picked[len(picked)-1].score, s.lacks(c.doc))
	}
	i := slices.IndexFunc(s.expected, func(doc Doc) bool {
		return slices.ContainsFunc(s.blocks, func(b Block) bool { return b.ID == doc.Block() })
	})
	if i < 0 {
		return "it is of a kind, a destination or a checkout that was not searched"
	}
	for _, facets := range filterFacets(s.q) {
		if !s.has(s.expected[i], facets) {
			return "the " + filterName(facets[0]) + " filter leaves it out"
		}
	}
	return "it was not among the candidates: " + s.lacks(s.expected[i])
}

func filterName(facet string) string {
	switch name, _, _ := strings.Cut(facet, ":"); name {
	case "under":
		return "path"
	case "kind":
		return "scope"
	default:
		return name
	}
}

// lacks names the words of the query that a doc does not have.
func (s *search) lacks(doc Doc) string {
	var missing []string
	own := 0
	for _, t := range s.terms {
		if !t.borrowed {
			if own++; !s.has(doc, []string{t.text}) {
				missing = append(missing, t.word)
			}
		}
	}
	switch len(missing) {
	case own:
		return "it has no word of the query"
	case 0:
		return "it has every word of the query, but others match better"
	}
	return "it lacks " + strings.Join(missing, ", ")
}
