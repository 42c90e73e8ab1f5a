package claim

import (
	"slices"
	"strings"

	"github.com/reins/reins/internal/host/text"
)

// A Relation says how a later statement stands to an earlier one.
type Relation int

// The relations, from the weakest.
const (
	Unrelated Relation = iota // both can hold
	Doubtful                  // they may conflict
	Replaces                  // the later one gives the same subject another value
	Same
)

// attributes have one value at a time.
const attributes = " port branch level version region name url host hostname endpoint timeout limit size manager command owner lead " +
	"maintainer format directory folder path bucket database framework runner linter formatter provider engine interval period " +
	"threshold deadline day time zone timezone language license licence prefix channel domain address image editor theme style default target ttl " +
	" algorithm library tool driver backend strategy mode schedule currency cluster registry repository file scheme codename contact "

// amounts come before a quantity, and additive before one of many values.
const (
	amounts  = " has have need needs require requires take takes last lasts keep keeps run runs retry retries wait waits cost costs get gets most least "
	additive = " supports support includes include accepts accept also "
)

// Compare says how later stands to earlier.
func Compare(earlier, later Claim) Relation {
	a, b := earlier.Gist(), later.Gist()
	if a == b || len(a) == len(b) && rotated(earlier, later) {
		if a == "" {
			return Unrelated
		}
		return Same
	}
	was, is := earlier.stated(), later.stated()
	switch {
	case len(was) == 0 || len(is) == 0:
		return Unrelated
	case earlier.negated != later.negated:
		return reversal(earlier, later)
	case earlier.negated: // any number of things can be ruled out
		return Unrelated
	case len(later.dropped.without(was)) < len(later.dropped) && !later.value.within(was):
		return departure(earlier, later)
	}
	return revision(earlier, later)
}

func (c Claim) stated() terms { return slices.Concat(c.subject, c.value) }

// rotated finds a phrase that moved from one end to the other, as "in CI" may.
func rotated(a, b Claim) bool {
	return len(a.dropped)+len(b.dropped) == 0 && len(a.whole) > 2 && strings.Contains(" "+a.Gist()+" "+a.Gist()+" ", " "+b.Gist()+" ")
}

// reversal compares a statement with a denial.
func reversal(earlier, later Claim) Relation {
	was, is := earlier.stated().specific(), later.stated().specific()
	switch {
	case len(was) == 0 || len(is) == 0:
	case later.changed && is.within(was) && (was.within(is) || earlier.value.within(is)):
		return Replaces
	case is.within(was) && was.within(is), min(len(is), len(was)) > 1 && (is.within(was) || was.within(is)):
		return Doubtful
	}
	return Unrelated
}

// departure compares a statement with one that turns away from a word of it.
func departure(earlier, later Claim) Relation {
	about, now := earlier.subject.specific().without(later.dropped), later.subject.specific()
	switch {
	case len(earlier.value.without(later.dropped)) == len(earlier.value):
		return Unrelated // it is only mentioned
	case about.within(later.whole), now.within(earlier.whole) && (len(now) > 0 || later.changed):
		return Replaces
	case len(now) == 0:
		return Doubtful
	}
	return Unrelated
}

// revision compares two statements that may give one subject different values.
func revision(earlier, later Claim) Relation {
	was, is := earlier.stated(), later.stated()
	if earlier.link == unlinked && later.changed && is.index(additive) < 0 && len(was) > 2 && len(was.without(is)) == 1 && len(is.without(was)) == 1 {
		return Doubtful // Bob now reviews the migrations
	}
	gone, come := earlier.value.without(is), later.value.without(was)
	if len(gone) == 0 || len(come) == 0 || len(earlier.subject) == 0 || is.index(additive) >= 0 {
		return Unrelated
	}
	alike := slices.ContainsFunc(gone, func(g term) bool {
		return g.kind != plain && slices.ContainsFunc(come, func(c term) bool { return c.kind == g.kind })
	})
	single := earlier.subject.index(attributes) >= 0 || earlier.value.index(" called named ") == 0 || earlier.link == purpose
	small := len(gone) <= 2 && len(come) <= 2

	if !earlier.subject.within(later.subject) || !later.subject.within(earlier.subject) {
		// Other wording counts only where a change is announced.
		old, now := earlier.subject.specific(), later.subject
		shared := len(was.specific()) - len(was.specific().without(is))
		switch {
		case !later.changed, len(now) == 0, !now.within(was) && (len(old) == 0 || !old.within(is)):
			return Unrelated
		case len(old.without(is))+len(now.without(was)) <= 1 && shared >= min(2, len(old)) && (alike || single && small):
			return Replaces
		case alike:
			return Doubtful
		}
		return Unrelated
	}
	switch {
	case later.changed && (alike || single || small && earlier.link != being):
		return Replaces
	case !small && !later.changed, label(gone[0]) && earlier.link == placing:
		return Unrelated
	case small && (single && earlier.link != using || alike && (gone[0].kind == number || earlier.link == being)):
		return Replaces
	case later.changed, alike, earlier.link == placing && len(gone) == 1 && len(come) == 1:
		return Doubtful
	}
	return Unrelated
}

// label reports whether a number names one of many, as in "worker 3".
func label(t term) bool {
	return t.kind == number && !text.Among(attributes+prepositions+copulas+amounts, t.after)
}
