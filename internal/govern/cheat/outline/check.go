package outline

import (
	"slices"
	"strings"
)

func isFailure(name string) bool {
	return oneOf(name, "Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow", "fail", "panic", "unreachable", "throw", "raise")
}

// looksLikeCheck reports whether a function's name promises an assertion.
func looksLikeCheck(name string) bool {
	return slices.ContainsFunc([]string{"assert", "expect", "check", "verify", "require", "must", "ensure", "should"},
		func(word string) bool { return hasWord(name, word) })
}

// check reads a statement as an assertion. A plain call is returned too, with
// Via set: whether it asserts is known once all the helpers have been read.
func (w *walker) check(stmt []token, p place) (Check, bool) {
	whole := stmt
	for len(stmt) > 1 && oneOf(stmt[0].text, "await", "return") {
		stmt = stmt[1:]
	}
	if len(stmt) == 0 {
		return Check{}, false
	}
	names, next := callee(stmt)
	c := Check{Void: p.void, Guards: p.guards}
	last := ""
	if len(names) > 0 {
		last = names[len(names)-1]
	}
	var subject []token
	switch status := exitStatus(stmt); {
	case status == "0":
		return c, false
	case status != "" || isFailure(last) && !oneOf(names[0], "assert", "require", "fmt", "http", "errors", "slog", "logger"):
		if p.nested && p.cond == nil && oneOf(last, "throw", "raise") {
			return c, false // a stub that fails on purpose
		}
		subject = w.failure(&c, stmt, p)
	case last == "assert" && (w.lang == Python || w.lang == Java) && len(stmt) > 1:
		subject = stmt[1:]
		if i := index(subject, ",", ":"); i > 0 && index(subject, "lambda") < 0 {
			subject = subject[:i]
		}
		if len(subject) == 1 && subject[0].text == "(" && index(subject[0].inner, ",") > 0 {
			c.Void = vacuous // a tuple
		}
		w.claim(&c, unwrap(subject))
	case w.isAssertion(names, stmt):
		subject = w.assertion(&c, stmt)
		if mentions(stmt, "rejects", "resolves") && len(whole) == len(stmt) && !p.nested {
			c.Void = unawaited
		} else if w.ignoresRejection(stmt) {
			c.Void = swallowed
		}
	case at(stmt, next).text == "(" && last != "" && !oneOf(last, "Run", "Cleanup", "func", "function", "print", "super"):
		subject, c.Via = stmt, last
		c.Plumbing = !looksLikeCheck(last) && (w.lang != Go || at(stmt[next].inner, 0).text != "t" || !oneOf(strings.ToLower(last), "eq", "equal", "equals", "ok"))
	default:
		return c, false
	}
	c.Fact = w.fact(subject)
	c.Line = stmt[0].line
	if c.Via == "" || !c.Plumbing {
		note(w.used, subject)
	}
	c.Subjects = calls(subject)
	visit(subject, func(s []token, i int) { c.Subjects = append(c.Subjects, calls(w.aliases[s[i].text])...) })
	return c, true
}

// failure reads a statement such as t.Fatal, which asserts that the condition
// around it is false.
func (w *walker) failure(c *Check, stmt []token, p place) []token {
	if len(p.cond) == 0 {
		return stmt[:1]
	}
	c.Guards--
	cond := p.cond
	c.Plumbing = len(cond) == 3 && containsAny(cond[0].text, "err") && cond[1].text == "!=" && cond[2].text == "nil"
	if i := index(cond, "!=", "!=="); i > 0 && index(cond, "&&", "||") < 0 && w.same(cond[:i], cond[i+1:]) {
		c.Void = vacuous
	}
	if args := at(cond, len(cond)-1); cond[0].text == "!" && args.text == "(" {
		if sides := split(args.inner, ","); len(sides) == 2 && w.same(sides[0], sides[1]) {
			c.Void = vacuous
		}
	}
	expectsError := containsAny(cond[0].text, "err") && at(cond, 2).text == "nil"
	c.Negated = index(cond, "==", "===") > 0 && index(cond, "!=", "!==", "!", "not") < 0 && !expectsError
	c.Loose = c.Negated || index(cond, "&&", "and") > 0 || index(cond, "<", ">", "<=", ">=") > 0 && index(cond, "!=", "!==") < 0 || mentions(cond, "Contains")
	return cond
}

// claim reads an expression that is asserted to be true.
func (w *walker) claim(c *Check, expr []token) {
	if value, known := truth(w.resolve(expr)); known && value {
		c.Void = vacuous
	}
	equals := index(expr, "==", "===", "is")
	if equals > 0 && index(expr, "and", "&&") < 0 && w.same(expr[:equals], expr[equals+1:]) {
		c.Void = vacuous
	}
	c.Negated = c.Negated != (index(expr, "!=", "!==", "not", "!") >= 0)
	c.Loose = c.Loose || equals < 0 || c.Negated || index(expr, "or", "||", "if") > 0 || mentions(expr, "type", "typeof", "ANY") || isConstant(expr)
}

func (w *walker) same(a, b []token) bool {
	a, b = w.resolve(a), w.resolve(b)
	if len(a) == 1 && a[0].kind == group || len(a) == 0 {
		return false // a collection, which may have been filled since
	}
	return spell(a) == spell(b)
}

// isConstant reports whether an expression involves no code under test.
func isConstant(expr []token) bool {
	constant := true
	visit(expr, func(s []token, i int) { constant = constant && (s[i].kind != ident || isLiteral(s[i])) })
	return constant
}

func (w *walker) isAssertion(names []string, stmt []token) bool {
	if len(names) == 0 || index(stmt, "=", ":=") >= 0 || index(stmt, "(") < 0 && !mentions(stmt, "should") {
		return false
	}
	first, last := names[0], names[len(names)-1]
	switch w.lang {
	case Go:
		return len(names) > 1 && (oneOf(first, "assert", "require", "is", "qt") || oneOf(last, "Assert", "Check") && first == "c" ||
			oneOf(first, "s", "suite", "r", "a") && isMatcher(last)) || oneOf(last, "Expect", "So")
	case JavaScript:
		return oneOf(first, "expect", "assert") || slices.Contains(names, "assert") || index(stmt, "should", "expect") > 0 ||
			first == "t" && len(names) == 2 && !oneOf(last, "test", "skip", "todo", "end", "plan", "log", "pass", "diagnostic", "after", "before") ||
			oneOf(first, "strictEqual", "deepStrictEqual", "deepEqual", "equal", "ok", "throws")
	case Python:
		return hasWord(last, "assert") && len(names) > 1 || oneOf(last, "raises", "warns") || last == "main" && oneOf(first, "unittest", "pytest")
	}
	return hasWord(last, "assert") || hasWord(first, "assert") || oneOf(last, "verify", "debug_assert", "prop_assert", "prop_assert_eq")
}

// assertion reads a call into an assertion library, and returns it without its message.
func (w *walker) assertion(c *Check, stmt []token) []token {
	var operands [][]token
	var names strings.Builder
	var subject []token
	for i, t := range stmt {
		if t.kind == ident {
			names.WriteString(" " + strings.ToLower(t.text))
		}
		if t.text != "(" || i == 0 {
			subject = append(subject, t)
			continue
		}
		args := w.arguments(split(t.inner, ","), names.String())
		operands = append(operands, args...)
		t.inner = nil
		for _, arg := range args {
			t.inner = append(append(t.inner, arg...), token{text: ","})
		}
		subject = append(subject, t)
	}
	matcher := names.String()
	c.Negated = containsAny(matcher, "not", "_ne", "fals", "noerror")
	c.Plumbing = containsAny(matcher, "noerror")
	c.Loose = c.Negated && !c.Plumbing || strings.HasSuffix(matcher, "called") || strings.HasSuffix(matcher, "match") || mentions(stmt, "anything", "any", "typeof", "ANY") ||
		containsAny(matcher, "defined", "truthy", "greater", "less", "instance", "contain") || mentions(stmt, "assertIn") || mentions(stmt, "Exception") && containsAny(matcher, "raises")
	switch {
	case len(operands) == 1 && oneOf(matcher, " expect", " assertthat"):
		c.Void = vacuous // nothing is asked of the value
	case len(operands) == 1 && isClaim(matcher):
		w.claim(c, operands[0])
	case len(operands) == 2 && !c.Negated && w.same(operands[0], operands[1]):
		c.Void = vacuous
	case len(operands) > 0 && isConstant(slices.Concat(operands...)) && !containsAny(matcher, "called", "should"):
		c.Loose = true
	}
	if last := stmt[len(stmt)-1]; stmt[0].text == "expect" && last.kind == ident && hasWord(last.text, "to") {
		c.Void = vacuous // the matcher is never called
	}
	return subject
}

// isClaim reports whether a matcher takes one condition.
func isClaim(matcher string) bool {
	return strings.HasSuffix(matcher, "assert") || strings.HasSuffix(matcher, " ok") || containsAny(matcher, "true", "truthy")
}

// arguments drops the *testing.T before the operands and the message after them.
func (w *walker) arguments(args [][]token, matcher string) [][]token {
	if w.lang == Go && len(args) > 1 && oneOf(spell(args[0]), "t", "b", "tb", "s.T()") {
		args = args[1:]
	}
	need := 2
	if isClaim(matcher) || containsAny(matcher, "false", "nil", "null", "none", "noerror") || matcher == " expect" {
		need = 1
	}
	if len(args) > need && at(args[need], 0).kind == str && !containsAny(matcher, "called", "_with") {
		return args[:need]
	}
	return args
}
