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
	case len(telling) == 1 && words.Everyday(s.terms[telling[0]].text) && s.elsewhere(s.terms[telling[0]]):
		return false
	}
	bar := 0.55
	if slices.ContainsFunc(telling, func(t int) bool { return s.singlesOut(s.terms[t]) }) {
		bar = 0.42
	}
	return shared >= max(0.75, bar*math.Sqrt(all))
}

// singlesOut reports whether a term has one sense, and points at a few texts.
// Those need less else in common with the query.
func (s *search) singlesOut(t term) bool {
	return float64(t.docs) <= max(2, s.docs/200) &&
		(t.whole || t.name || !s.general && !words.Everyday(t.text) && !words.Technical(t.text) && !words.Ambiguous(t.text))
}

// elsewhere reports whether a query is about something other than software, and
// other than the one word that it shares with a text. If that word has a life
// outside software, they share it by accident, as in "port wine".
func (s *search) elsewhere(shared term) bool {
	topical := func(t term) bool {
		return t.text != shared.text && t.share == 1 && !words.Vague(t.text) && !words.Everyday(t.text)
	}
	return !s.ours && !shared.acronym && slices.ContainsFunc(s.terms, topical) && !slices.ContainsFunc(s.terms, term.technical)
}

func (t term) technical() bool { return t.whole && t.docs > 0 || words.Technical(t.text) }

// astray reports whether c, which has its Item, is about software and the query
// about life outside it, with one word between them. Either the query names such a
// subject, which the memory never speaks of (the stripes of a zebra, and Stripe),
// or it is a general question and the word one that software has borrowed.
func (s *search) astray(c *candidate) bool {
	var shared []term
	worldly := false
	for i, t := range s.terms {
		switch {
		case words.Vague(t.text):
		case c.match(i).count > 0:
			shared = append(shared, t)
		case t.technical():
			return false
		case t.docs == 0 && !t.borrowed:
			worldly = worldly || words.Worldly(t.text)
		}
	}
	if len(shared) > 1 || s.ours || s.has(c.doc, s.near) {
		return false
	}
	return (worldly || s.general && len(shared) == 1 && words.Ambiguous(shared[0].text) && s.elsewhere(shared[0])) && c.technical()
}

// technical reports whether c has an identifier, an acronym or a word of the trade.
// Notes about a person say "user" too.
func (c *candidate) technical() bool {
	return slices.ContainsFunc(new(words.Splitter).Split(text.Head(c.wording(), maxCompared)), func(w words.Word) bool {
		return w.Extra || w.Acronym || w.Text != "user" && words.Technical(w.Term)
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
