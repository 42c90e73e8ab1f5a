package recall

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/dates"
	"github.com/reins/reins/internal/remember/words"
	"github.com/reins/reins/memory"
)

// A reading is what a query is taken to ask.
type reading struct {
	terms    []term
	pairs    [][2]string // terms that are next to each other
	joined   []term      // adjacent words as one, which count only if some text has them so
	spans    []dates.Span
	speakers []string // the words that name someone who has spoken
	names    []string // stop words that are written as a name is, such as Will
	wants    trait    // what an answer is likely to have
	refers   bool     // it leans on something said before
	ours     bool     // it says "we", and so speaks of the project
	general  bool     // it asks to be told something, and points at nothing in view
}

// A term is one thing to look for.
type term struct {
	text, word string  // as indexed, and as written
	share      float64 // how much it counts, from 0 to 1, whatever its rarity
	borrowed   bool    // the query itself does not have it
	whole      bool    // an identifier or a name of several parts
	acronym    bool
	name       bool    // written with a capital
	docs       int     // how many have it
	weight     float64 // share, times rarity
}

const (
	maxQuery    = 16 << 10 // bytes read from each end of a query
	maxTerms    = 64
	threadDepth = 3 // messages that a reference can reach back to
)

func read(query string, at time.Time) (r reading) {
	if len(query) > 2*maxQuery {
		query = text.Head(query, maxQuery) + "\n" + text.Tail(query, maxQuery)
	}
	all := new(words.Splitter).Split(query)
	var plain []string
	for _, w := range all {
		if !w.Extra {
			plain = append(plain, w.Text)
		}
	}
	r.spans = dates.Find(plain, dates.DayOf(at))
	r.wants, r.general = answerTraits(plain), isGeneral(all)

	place, previous := -1, ""
	for _, w := range all {
		share := 1.0
		if !w.Extra {
			place++
		}
		if !w.Extra && w.Term != "" && len(r.pairs) < maxTerms {
			if previous != "" {
				r.pairs = append(r.pairs, [2]string{previous, w.Term})
			}
			previous = w.Term
		}
		if slices.ContainsFunc(r.spans, func(s dates.Span) bool { return s.From <= place && place < s.To }) {
			share = dateShare
		} else if w.Term == "" && (w.Capital || len(all) == 1) && len(r.names) < maxTerms {
			r.names = append(r.names, w.Text)
		}
		r.add(term{text: w.Term, word: w.Text, share: share, whole: w.Extra, acronym: w.Acronym, name: w.Capital})
		switch w.Text {
		case "it", "that", "this", "those", "these", "them", "again", "same":
			r.refers = true
		case "we", "our":
			r.ours = true
		}
	}
	r.joined = joinings(all)
	r.refers = r.refers && len(r.terms) <= 3
	if n := len(r.terms); n > maxTerms { // a request comes before or after what was pasted
		r.terms = slices.Delete(r.terms, maxTerms/2, n-maxTerms/2)
	}
	return r
}

func (r *reading) add(t term) {
	if t.text != "" && !slices.ContainsFunc(r.terms, func(u term) bool { return u.text == t.text }) {
		r.terms = append(r.terms, t)
	}
}

// follow borrows the words of the latest messages, for a query such as "why
// did we choose that?".
func (r *reading) follow(latest []memory.Message) {
	for _, m := range latest {
		for _, w := range new(words.Splitter).Split(text.Head(m.Text, 300)) {
			if len(r.terms) < maxTerms/2 {
				r.add(term{text: w.Term, word: w.Text, share: threadShare, borrowed: true})
			}
		}
	}
}

// rename adds the other names of the entities that the query names.
func (r *reading) rename(aliases map[string]string) {
	own := r.terms
	mentions := func(name string) bool {
		terms := words.Terms(name)
		return len(terms) > 0 && !slices.ContainsFunc(terms, func(text string) bool {
			return !slices.ContainsFunc(own, func(t term) bool { return t.text == text })
		})
	}
	named := map[string]bool{}
	for alias, name := range aliases {
		named[name] = named[name] || mentions(alias) || mentions(name)
	}
	for _, alias := range slices.Sorted(maps.Keys(aliases)) {
		if name := aliases[alias]; named[name] {
			for _, w := range new(words.Splitter).Split(name + ", " + alias) {
				if len(r.terms) < maxTerms {
					r.add(term{text: w.Term, word: w.Text, share: 1, whole: w.Extra, borrowed: true})
				}
			}
		}
	}
}

// answerTraits tells from the question word what kind of answer is wanted.
func answerTraits(plain []string) trait {
	for i, word := range plain {
		next := ""
		if i+1 < len(plain) {
			next = plain[i+1]
		}
		switch word {
		case "when":
			return dated
		case "where", "who", "whom":
			return named
		case "how":
			switch next {
			case "long":
				return dated
			case "many", "much", "old", "often":
				return counted
			}
			return 0
		case "what", "which":
			switch next {
			case "year", "month", "day", "date", "time":
				return dated
			}
			return 0
		}
	}
	return 0
}

// isGeneral reports whether a text asks for knowledge rather than for work.
func isGeneral(all []words.Word) bool {
	if len(all) == 0 || slices.ContainsFunc(all, func(w words.Word) bool { return w.Text == "this" || w.Text == "these" || w.Text == "here" }) {
		return false
	}
	return all[0].Asked || slices.Contains(strings.Fields("who what when where why which how tell explain describe suggest recommend"), all[0].Text)
}

// joinings spells each two adjacent words of a short query as one, since "time
// zone" and "log in" are also written "timezone" and "login".
func joinings(all []words.Word) (joined []term) {
	const maxWords = 16
	// Each guess costs a read in every block, and the parts of a compound are short.
	part := func(w words.Word) bool { return !w.Extra && w.Term != "" && 3 <= len(w.Text) && len(w.Term) <= 5 }
	particle := func(w words.Word) bool { return w.Text == "in" || w.Text == "out" || w.Text == "up" || w.Text == "off" }
	var splitter words.Splitter
	for i := 1; i < len(all) && len(all) <= maxWords; i++ {
		first, second := all[i-1], all[i]
		if !part(first) || !part(second) && !particle(second) || first.Clause != second.Clause {
			continue
		}
		if one := splitter.Split(first.Text + second.Text); len(one) == 1 {
			joined = append(joined, term{text: one[0].Term, word: one[0].Text, share: joinedShare, borrowed: true})
		}
	}
	return joined
}
