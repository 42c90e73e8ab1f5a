package precheck

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/words"
	"github.com/reins/reins/memory"
)

// query is the words that a record must have one of to be about the plan. Each
// word that it can do without is fewer records to read.
func query(calls []call, action, target string) string {
	q := []string{action}
	if name := new(words.Splitter).Split(path.Base(target)); len(name) > 0 {
		q = append(q, name[len(name)-1].Text) // the name as a whole
	}
	for _, c := range calls {
		args := strings.Join(c.args, " ")
		if q = append(q, args); c.distinct() || len(words.Terms(args)) == 0 {
			q = append(q, c.program)
		}
	}
	return strings.Join(q, " ")
}

// A matcher holds records against one plan.
type matcher struct {
	calls          []call
	action, target string
	splitter       words.Splitter
}

// speaksOf reports whether a record's words are about the planned work. The
// ranker has found that they share something; one word is seldom enough.
func (m *matcher) speaksOf(r memory.Record) bool {
	statement, target := r.Title+"\n"+r.Text, m.target
	if name := path.Base(target); strings.Contains(target, "/") && strings.Contains(statement, target) ||
		strings.Contains(name, ".") && name != "." && strings.Contains(statement, name) {
		return true
	}
	said := m.split(statement)
	if said.shares(m.split(m.action)) {
		return true
	}
	warned := said.withoutAdvice()
	return slices.ContainsFunc(m.calls, func(c call) bool {
		return m.names(warned, c, len(warned) < len(said) || said.opensWithOtherThan(c.program))
	})
}

// A phrase is words in their order.
type phrase []words.Word

func (m *matcher) split(text string) phrase {
	return slices.DeleteFunc(slices.Clone(m.splitter.Split(text)), func(w words.Word) bool { return w.Extra })
}

func same(a, b words.Word) bool { return cmp.Or(a.Term, a.Text) == cmp.Or(b.Term, b.Text) }

func (p phrase) has(w words.Word) bool {
	return slices.ContainsFunc(p, func(v words.Word) bool { return same(v, w) })
}

// meets reports whether two phrases share a word that is no stop word.
func (p phrase) meets(q phrase) bool {
	return slices.ContainsFunc(q, func(w words.Word) bool { return w.Term != "" && p.has(w) })
}

// shares reports whether p has two of the terms of prose and a third of them
// all, or the only one.
func (p phrase) shares(prose phrase) bool {
	terms, shared := map[string]bool{"": true}, 0
	for _, w := range prose {
		if !terms[w.Term] && p.has(w) {
			shared++
		}
		terms[w.Term] = true
	}
	n := len(terms) - 1
	return n > 0 && shared >= min(n, 2) && shared >= min((n+2)/3, 4)
}

// around returns up to n words on either side of p[from:to], in its sentence.
func (p phrase) around(from, to, n int) (before, after phrase) {
	low, high := from, to
	for low > 0 && from-low < n && p[low-1].Sentence == p[from].Sentence {
		low--
	}
	for high < len(p) && high-to < n && p[high].Sentence == p[from].Sentence {
		high++
	}
	return p[low:from], p[to:high]
}

// mentions calls accept with the neighbours of each place where p has q.
func (p phrase) mentions(q phrase, accept func(before, after phrase) bool) bool {
	for i := 0; len(q) > 0 && i+len(q) <= len(p); i++ {
		if slices.EqualFunc(p[i:i+len(q)], q, same) && accept(p.around(i, i+len(q), 3)) {
			return true
		}
	}
	return false
}

func (p phrase) forbids() bool {
	return slices.ContainsFunc(p, func(w words.Word) bool { return text.Among(" not never no avoid instead rather ", w.Text) })
}

// opensWithOtherThan reports whether p begins by recommending something else, as
// "Use pnpm; npm breaks it" does for npm.
func (p phrase) opensWithOtherThan(program string) bool {
	return len(p) > 2 && text.Among(" use prefer ", p[0].Text) && p[1].Term != "" && p[1].Text != program
}

// withoutAdvice drops what a record recommends, as in "npm breaks it; use pnpm",
// so that following the advice draws no warning.
func (p phrase) withoutAdvice() (kept phrase) {
	for i := 0; i < len(p); i++ {
		kept = append(kept, p[i])
		before, after := p.around(i, i+1, 5)
		before = before[max(len(before)-2, 0):]
		if !text.Among(" use prefer ", p[i].Text) || before.forbids() || len(before) > 0 && text.Among(" you we ", before[len(before)-1].Text) {
			continue
		}
		if contrast := slices.IndexFunc(after, func(w words.Word) bool { return phrase{w}.forbids() }); contrast >= 0 {
			i += contrast
		} else if i > 1 {
			i += min(len(after), 3)
		}
	}
	return kept
}

// names reports whether p speaks of a call. advises says that its record offers
// something to use instead.
func (m *matcher) names(p phrase, c call, advises bool) bool {
	var plain []string
	for i, arg := range c.args {
		message := i > 0 && text.Among(" -m -am --message --title --body ", c.args[i-1])
		switch {
		case !strings.ContainsAny(arg, " \n"):
			if !text.Among(groups, arg) {
				plain = append(plain, arg)
			}
		case !c.reads() && !message && p.shares(m.split(arg)): // a query or a script
			return true
		}
	}
	program, args, verb := m.split(c.program), m.split(strings.Join(plain, " ")), m.split(c.verb())
	distinct := c.distinct()

	if p.mentions(program, func(before, after phrase) bool {
		for len(after) > 0 && text.Among(groups, after[0].Text) {
			after = after[1:]
		}
		switch {
		case len(after) > 0 && args.has(after[0]): // npm install
			return true
		case !distinct:
			return false
		case len(verb) == 0 || strings.Contains(c.program, "."): // pytest, deploy.sh
			return true
		case advises && len(after) > 0 && (strings.HasSuffix(after[0].Text, "s") || strings.HasSuffix(after[0].Text, "ed")):
			return true // npm breaks it, so use pnpm
		}
		// never use npm here
		return before.forbids() && (len(after) == 0 || text.Among(" in here for at on because since use it ", after[0].Text))
	}) {
		return true
	}

	// The words of the command in another order: force pushing, for git push --force.
	others := slices.DeleteFunc(args, verb.has)
	if distinct {
		others = append(others, program...)
	}
	return !c.reads() && p.mentions(verb, func(before, after phrase) bool { return others.meets(before) || others.meets(after) })
}
