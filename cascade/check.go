package cascade

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// An Answer is what a tier replied, with what it really did on the way.
type Answer struct {
	Text  string
	Calls []Call
	// Cost is in any unit that all tiers share, or 0 if it is unknown.
	Cost float64
	// Exists, if set, vouches for files that no call mentions. It gets a name as
	// the answer spells it, which may be only the end of a path.
	Exists func(name string) bool
}

// A Call is one use of a tool. The Input of a shell is its command line.
type Call struct {
	Tool, Input, Output string
}

// A Flag is a reason not to trust an answer.
type Flag struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// String gives the code, then the detail.
func (f Flag) String() string { return f.Code + ": " + f.Detail }

// The codes of a [Flag].
const (
	EmptyAnswer    = "empty_answer"
	LeakedToolCall = "leaked_tool_call" // a call was written out and not made
	UnrunPass      = "unrun_pass"       // tests are said to pass, and nothing was run
	InventedFile   = "invented_file"    // a file is named that neither the task nor any call shows
)

// Check looks for four ways in which models fail while seeming to answer. It
// returns nothing for a clean answer, which is not to say a correct one.
//
// A false alarm costs an escalation, so the checks leave alone what is hedged,
// denied, suggested or quoted as code. They read English.
func Check(task string, a Answer) (flags []Flag) {
	if !strings.ContainsFunc(a.Text, func(r rune) bool { return unicode.IsGraphic(r) && !unicode.IsSpace(r) && r != '.' && r != '`' }) {
		return []Flag{{EmptyAnswer, "it said nothing"}}
	}
	prose := patterns().fence.ReplaceAllString(a.Text, "\n")
	if call := leakedCall(task, a.Text, prose); call != "" {
		return []Flag{{LeakedToolCall, "it wrote out a tool call, " + excerpt(call)}}
	}
	if claim := passClaim(prose); claim != "" && !ranSomething(a.Calls) {
		flags = append(flags, Flag{UnrunPass, "it said " + excerpt(claim) + " and ran nothing that could show it"})
	}
	if names := inventedFiles(task, prose, a); len(names) > 0 {
		flags = append(flags, Flag{InventedFile, "nothing that it saw or did shows " + strings.Join(names, ", ")})
	}
	return flags
}

var patterns = sync.OnceValue(func() (p struct{ fence, span, call, aboutCalls, pass, url, file *regexp.Regexp }) {
	const (
		name = `"(?:name|tool|tool_name|function|recipient_name)"\s*:\s*"[\w.:-]+"`
		args = `"(?:arguments|parameters|args|input|tool_input)"\s*:\s*`
	)
	p.fence = regexp.MustCompile("(?s)```.*?(?:```|$)")
	p.span = regexp.MustCompile("`[^`\n]*`")
	p.call = regexp.MustCompile(name + `\s*,\s*` + args + `"?\{|` + args + `\{[^{}]*\}\s*,\s*` + name +
		`|"tool_calls"\s*:\s*\[|"type"\s*:\s*"(?:tool_use|function_call)"` +
		`|<tool_call>|<function=\w|<function_calls>|<invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>`)
	p.aboutCalls = regexp.MustCompile(`(?i)\b(?:tool|function)[ _-](?:call|use)|json-?rpc`)
	// What follows the verb tells "the tests pass now" from "the test passes a nil map".
	p.pass = regexp.MustCompile(`(?i)\b(?:tests?|specs|suites?|pytest|test cases?|all checks)\b(?: [^\s,;]+){0,4}?:? ` +
		`(?:pass(?:e[sd]|ing)?|succeed(?:s|ed)?|green|ran successfully)` +
		`(?: ?(?:[^\w\s"'-]|$)| - | (?:now|again|successfully|cleanly|locally|too|and|with|without|on|after|as expected)\b)` +
		`|\bpass(?:e[sd]|ing) (?:all|every)(?: \w+){0,3} tests?\b|\b\d+ passed\b`)
	p.url = regexp.MustCompile(`\w+://\S+`)
	p.file = regexp.MustCompile(`[\pL\pN_@~$*<>{}./\\-]*[\pL\pN_*>}]\.[A-Za-z]+[\w(]?`)
	return p
})

// leakedCall returns the start of a tool call that stands in for an answer. One
// that is quoted in an explanation, or that the task is about, does not.
func leakedCall(task, text, prose string) string {
	const explanation = 100 // bytes of prose
	p := patterns()
	if p.aboutCalls.MatchString(task) || p.call.MatchString(task) {
		return ""
	}
	if prose = p.span.ReplaceAllString(prose, ""); len(strings.TrimSpace(prose)) >= explanation {
		text = prose
	}
	return p.call.FindString(text)
}

// hedges are the words by which a clause stops short of stating a fact.
const hedges = "no not never none nothing cannot unable neither nor without " +
	"should would could might may will can must if unless whether once until assuming "

func hedged(all []string, more string) bool {
	for _, word := range all {
		if among(word, hedges+more) || strings.HasSuffix(word, "n't") || strings.HasSuffix(word, "'d") || strings.HasSuffix(word, "'ll") {
			return true
		}
	}
	return false
}

// passClaim returns the first statement that tests pass.
func passClaim(prose string) string {
	prose = strings.NewReplacer("*", "", "`", "", "\r", "").Replace(prose)
	for _, sentence := range clauses(prose, false) {
		sentence = strings.TrimSpace(sentence)
		at := patterns().pass.FindStringIndex(sentence)
		if at == nil || strings.HasSuffix(sentence, "?") || strings.HasPrefix(sentence, ">") {
			continue
		}
		before, after := words(sentence[:at[0]]), words(sentence[at[1]:])
		own := clauses(sentence[:at[0]+1], true) // the last is the claim's own clause
		lead := words(own[len(own)-1] + sentence[at[0]+1:at[1]])
		if strings.HasSuffix(strings.ToLower(sentence[:at[1]]), "without") {
			lead = lead[:len(lead)-1]
		}
		if hedged(lead, "make makes ensure ensures verify confirm check when only says said expect expects require requires need needs get hope likely probably") ||
			anyAmong(before, "if once unless according") || anyAmong(after, "if when unless because only according") ||
			strings.Count(sentence[:at[0]], `"`)%2 == 1 && !strings.ContainsAny(sentence[:at[0]], "{:") {
			continue
		}
		return sentence
	}
	return ""
}

// ranSomething reports whether any call may have run tests. A tool or a program
// that it does not know may have.
func ranSomething(calls []Call) bool {
	for _, call := range calls {
		name := words(call.Tool)
		switch {
		case anyAmong(name, "bash shell sh command exec terminal"):
			if !onlyHandlesFiles(call.Input) {
				return true
			}
		case anyAmong(name, "test tests run ci") ||
			!anyAmong(name, "read write edit multiedit patch glob grep search find list ls view cat recall todowrite readfile writefile"):
			return true
		}
	}
	return false
}

func onlyHandlesFiles(line string) bool {
	if _, script, ok := strings.Cut(line, "sh -lc "); ok {
		line = script
	}
	for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|\n(`", r) }) {
		program, _, _ := strings.Cut(strings.Trim(command, ` '"`), " ")
		if program != "" && !among(program, "cat ls cd pwd echo printf grep rg sed head tail wc nl git mkdir touch cp mv rm true") {
			return false
		}
	}
	return true
}

func excerpt(text string) string {
	const longest = 80
	if runes := []rune(strings.Join(strings.Fields(text), " ")); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	} else {
		text = string(runes)
	}
	return "“" + text + "”"
}
