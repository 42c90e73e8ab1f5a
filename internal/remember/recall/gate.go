package recall

import (
	"math"
	"slices"

	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/words"
)

// relevant reports whether c is worth an agent's attention unasked. A score
// cannot say, since something always scores best. So it counts the telling
// words that c shares with the query, and asks for more of a longer query.
func (s *search) relevant(c *candidate) bool {
	var shared, all float64
	var telling []int // the terms that it shares, but for the vague ones
	for t, term := range s.terms {
		worth := term.share * term.telling()
		if !term.whole || term.docs > 0 {
			all += min(worth, 1)
		}
		switch m, before := c.match(t), c.before.match(t); {
		case m.count > 1, m.count == 1 && c.session == 0 && c.length <= 6:
			shared += 1.5 * worth // the word is what the text is about
		case m.count == 1, before.use&asked != 0: // an answer is about its question
			shared += worth
		case before.count > 0:
			shared += worth / 3
		default:
			continue
		}
		if !words.Vague(term.text) {
			telling = append(telling, t)
		}
	}
	switch {
	case s.closeInMeaning(c):
		return true
	case s.Lenient:
		return len(telling) > 0 || shared > all/2
	case len(telling) == 1 && c.match(telling[0]).count < 2 && s.byChance(s.terms[telling[0]]):
		return false
	}
	return shared >= max(0.75, 0.55*math.Sqrt(all))
}

// byChance reports whether the one word that a text shares with the query is
// likely to be an accident, as in "port wine": it is an everyday word, and the
// rest of the query is about something other than software.
func (s *search) byChance(shared term) bool {
	technical := func(t term) bool { return t.whole && t.docs > 0 || words.Technical(t.text) }
	topical := func(t term) bool { return t.share == 1 && !words.Vague(t.text) && !words.Everyday(t.text) }
	return !s.ours && !shared.acronym && words.Everyday(shared.text) &&
		slices.ContainsFunc(s.terms, topical) && !slices.ContainsFunc(s.terms, technical)
}

// astray reports whether c, which has its Item, is about software and the
// query about life outside it, with one word between them: the stripes of a zebra,
// and Stripe. A subject that the memory speaks of is the project's own.
func (s *search) astray(c *candidate) bool {
	shared, worldly := 0, false
	for i, t := range s.terms {
		switch {
		case c.match(i).count > 0 && !words.Vague(t.text):
			shared++
		case t.whole && t.docs > 0, words.Technical(t.text) && !words.Vague(t.text):
			return false
		case t.docs == 0 && !t.borrowed:
			worldly = worldly || words.Worldly(t.text)
		}
	}
	return worldly && shared <= 1 && !s.ours && c.technical() && !s.has(c.doc, s.near)
}

// technical reports whether c has an identifier or a word of the trade. Notes
// about a person say "user" too.
func (c *candidate) technical() bool {
	return slices.ContainsFunc(new(words.Splitter).Split(text.Head(c.wording(), maxCompared)), func(w words.Word) bool {
		return w.Extra || w.Text != "user" && words.Technical(w.Term)
	})
}

// telling is how unlikely two texts are to share the term by chance. The short
// words of a language are its common ones, and those with most meanings.
func (t term) telling() float64 {
	switch {
	case words.Vague(t.text):
		return 0.15
	case t.acronym:
		return 1.5
	case len(t.text) <= 4:
		return 0.8
	case len(t.text) >= 7:
		return 1.3
	}
	return 1
}
