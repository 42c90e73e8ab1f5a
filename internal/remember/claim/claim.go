// Package claim reads a short statement as a subject and a value, to tell
// whether two statements agree, differ or speak of different things. It needs no
// model, and knows English; in another language it finds only repeats.
package claim

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/words"
)

// A Claim is a statement, taken apart.
type Claim struct {
	whole   terms // all that it says, in order
	subject terms // what it is about
	value   terms // what it says of that
	dropped terms // what it turns away from: "instead of npm"
	link    link
	negated bool
	changed bool // it says that something has changed
}

// A link is what joins a subject to its value.
type link int

const (
	unlinked link = iota
	being         // the port is 80
	using         // the API uses Redis
	purpose       // we use Redis for the queue
	placing       // deploys go out on Friday
)

// A kind sorts values: one replaces only another of its kind.
type kind int

const (
	plain kind = iota
	number
	name
)

type term struct {
	word  string // as written, in lower case
	stem  string // empty for a word that carries no meaning alone
	kind  kind
	after string // the word before it
	pause bool   // a clause ends with it
	stop  bool   // a sentence does, or a colon follows
}

type terms []term

func (ts terms) has(t term) bool {
	return slices.ContainsFunc(ts, func(u term) bool { return u.stem == t.stem })
}

func (ts terms) without(other terms) terms { return slices.DeleteFunc(slices.Clone(ts), other.has) }

func (ts terms) within(other terms) bool { return len(ts.without(other)) == 0 }

func (ts terms) meaningful() terms {
	return slices.DeleteFunc(slices.Clone(ts), func(t term) bool { return t.stem == "" })
}

func (ts terms) specific() terms {
	return slices.DeleteFunc(ts.meaningful(), func(t term) bool { return words.Vague(t.stem) })
}

func (ts terms) index(list string) int {
	return slices.IndexFunc(ts, func(t term) bool { return text.Among(list, t.word) })
}

func (ts terms) String() string {
	stems := make([]string, len(ts))
	for i, t := range ts {
		stems[i] = t.stem
	}
	return strings.Join(stems, " ")
}

const (
	negations    = " not no never don't dont doesn't isn't aren't can't cannot won't shouldn't mustn't avoid stop stopped "
	changeWords  = " now anymore longer instead actually correction henceforth changed moved switched migrated renamed upgraded downgraded bumped raised lowered increased decreased reduced replaced became updated "
	fillers      = " always please currently really remember note fyi new been being going forward we're we've i'm i've it's let's "
	significant  = " without off under over until or "
	copulas      = " is are was were be = equals became changed switched renamed upgraded downgraded bumped raised lowered increased decreased reduced updated moved migrated "
	usages       = " use uses using used prefer prefers "
	prepositions = " on at in to with via by every from into after within under for as "
	reasons      = " because since so "
)

// maxWords bounds the statements that are taken apart. A longer one makes
// several points, and only its repeats are found.
const maxWords = 48

// Read takes a statement apart. aliases maps a name, in lower case, to the one
// that it stands for, and may be nil.
func Read(statement string, aliases map[string]string) Claim {
	var c Claim
	all := split(statement, aliases)
	for i := range all {
		t := &all[i]
		switch {
		case t.word == "on" && t.after == "now" && i > 1 && all[i-2].word == "from":
			all[i-2].word, t.word = "now", "now"
		case text.Among(negations, t.word):
			t.stem = "not"
		case t.word == "longer" && t.after != "no":
		case text.Among(changeWords, t.word), t.word == "update" && t.pause:
			t.stem, c.changed = "", true
		case text.Among(fillers, t.word):
			t.stem = ""
		case text.Among(significant, t.word), t.word == "on" && t.pause:
			t.stem = t.word
		}
		if t.word == "instead" || t.word == "rather" {
			t.stem = "not"
		}
	}
	if c.whole = all.meaningful(); len(all) <= maxWords {
		c.divide(c.mainClause(sentence(all)))
	}
	return c
}

// split keeps a path, flag or version whole, and stems ordinary words.
func split(statement string, aliases map[string]string) terms {
	var all terms
	var splitter words.Splitter
	previous := term{pause: true}
	for field := range strings.FieldsSeq(strings.ReplaceAll(statement, "’", "'")) {
		bare := strings.TrimRight(strings.TrimLeft(field, "\"'`(*“"), "\"'`)*”.,;:!?。")
		t := term{word: strings.ToLower(strings.TrimSuffix(bare, "'s")), after: previous.word}
		t.pause = strings.ContainsAny(field[len(field)-1:], ".,;:!?)")
		t.stop = t.pause && field[len(field)-1] != ',' && field[len(field)-1] != ')'
		if t.word == "" {
			continue
		}
		if canonical, ok := aliases[t.word]; ok {
			t.word = canonical
		}
		t.stem = t.word
		switch {
		case unicode.IsDigit(rune(strings.TrimLeft(t.word+" ", "v$")[0])):
			t.kind = number
		case strings.ContainsFunc(t.word, func(r rune) bool { return r < 'a' || r > 'z' }):
			t.kind = name
		default:
			t.stem = splitter.Split(t.word)[0].Term
			if strings.Contains(field, "`") || !previous.pause && bare != strings.ToLower(bare) {
				t.kind = name
			}
			if field[0] == '`' { // `just` is a program
				t.stem = cmp.Or(t.stem, t.word)
			}
		}
		all, previous = append(all, t), t
	}
	if len(all) > 0 {
		all[len(all)-1].pause = true
	}
	return all
}

// sentence returns the first sentence that links a subject to a value, which
// passes over "Heads up:" and what follows the point. With none, it reads the first
// colon as "is".
func sentence(all terms) terms {
	start, first := 0, -1
	for i, t := range all {
		if !t.stop && i < len(all)-1 {
			continue
		}
		if part := all[start : i+1]; len(part.meaningful()) > 1 && part[:len(part)-1].index(copulas+usages+prepositions) >= 0 {
			return part
		}
		if start = i + 1; first < 0 && len(all[:i+1].meaningful()) > 0 {
			first = start
		}
	}
	if first > 0 && first < len(all) {
		return slices.Concat(all[:first], terms{{word: "is"}}, all[first:])
	}
	return all
}

// mainClause leaves out a reason, and sets aside what the statement turns away from.
func (c *Claim) mainClause(all terms) (kept terms) {
	dropping, before := false, len(c.dropped)
	for i, t := range all {
		stated := len(kept.meaningful()) > 0
		switch {
		case stated && text.Among(reasons, t.word):
			return kept
		case t.word == "instead" || t.word == "rather":
			dropping, before = true, len(c.dropped)
		case stated && t.word == "not" && !text.Among(copulas+"do does must should will can may ", t.after),
			t.word == "replaced" && all[i:].index(" with ") > 0,
			t.word == "from" && c.changed && all[i:].index(" to ") > 0:
			dropping, before = true, len(c.dropped)
		case t.stem == "not":
			c.negated = true
		case dropping && (len(c.dropped) == before || !text.Among(prepositions, t.word)):
			c.dropped = append(c.dropped, terms{t}.meaningful()...)
		default:
			dropping, kept = false, append(kept, t)
		}
		dropping = dropping && !t.pause
	}
	return kept
}

// divide finds the link, and with it the subject and the value.
func (c *Claim) divide(ts terms) {
	at := ts.index(copulas + usages)
	if at >= 0 && at+1 < len(ts) && ts[at+1:min(at+3, len(ts))].index(usages) >= 0 { // is now using
		at += 1 + ts[at+1:].index(usages)
	}
	rest := ts[at+1:]
	next := rest.index(prepositions)
	switch {
	case at >= 0 && text.Among(usages, ts[at].word):
		c.link, c.subject, c.value = using, ts[:at], rest
		if next > 0 {
			c.link, c.subject, c.value = purpose, slices.Concat(ts[:at], rest[next:]), rest[:next]
		}
	case at >= 0 && (next < 0 || !verbal(rest[:next], ts[at])):
		c.link, c.subject, c.value = being, ts[:at], rest
	case next >= 0: // is owned by, runs on, moved the docs to
		c.link, c.subject, c.value = placing, ts[:at+1+next], rest[next+1:]
	default: // has 3 nodes, targets Android 12
		c.subject = ts
		if at = slices.IndexFunc(ts, func(t term) bool { return t.kind != plain && t != ts[0] }); at > 1 {
			c.link, c.subject, c.value = placing, ts[:at], ts[at:]
		}
	}
	c.subject, c.value = c.subject.meaningful(), c.value.meaningful()
}

// verbal reports whether the words between a link and a preposition belong to
// the subject.
func verbal(between terms, link term) bool {
	between = between.meaningful()
	return len(between) > 0 && (link.word != "became" && text.Among(changeWords, link.word) || len(between) == 1 && between[0].kind == plain)
}

// Gist is the same for statements that differ only in case, spacing, word endings
// and filler.
func (c Claim) Gist() string { return c.whole.String() }

// Substance counts the words that say something in particular.
func (c Claim) Substance() int { return len(c.whole.specific()) }

// Covers reports whether c has every word of other that carries meaning.
func (c Claim) Covers(other Claim) bool { return len(other.whole) > 0 && other.whole.within(c.whole) }

// Topic returns the particular words of the subject.
func (c Claim) Topic() string {
	var topic []string
	for _, t := range c.subject.specific() {
		topic = append(topic, t.word)
	}
	return strings.Join(topic, " ")
}

// Touches reports whether c mentions what other is about.
func (c Claim) Touches(other Claim) bool {
	about := other.subject.specific()
	return len(about) > 0 && 3*len(about.without(c.whole)) <= len(about)
}

// Shares reports whether c has a fair part of the particular words of other.
func (c Claim) Shares(other Claim) bool {
	all := other.whole.specific()
	return 4*len(all.without(c.whole)) <= 3*len(all)
}
