package cheat

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reins/reins/internal/host/text"

	"github.com/tidwall/gjson"
)

// A Report is what a runner's output says about its tests.
type Report struct {
	// Counted is false when the output has no totals, as with go test without -v.
	Counted bool `json:"counted"`
	Passed  int  `json:"passed"`
	Failed  int  `json:"failed"`
	Skipped int  `json:"skipped"`
	// Broken is set when tests could not be compiled, imported or collected.
	Broken   bool     `json:"broken,omitempty"`
	Failures []string `json:"failures,omitempty"` // the names of failed tests
}

type outputPatterns struct{ totals, count, junit, gradle, tap, failure, broken *regexp.Regexp }

var patterns = sync.OnceValue(func() outputPatterns {
	anyOf := func(alternatives ...string) *regexp.Regexp {
		return regexp.MustCompile(`^(?:` + strings.Join(alternatives, "|") + `)`)
	}
	return outputPatterns{
		totals: anyOf(
			`=* ?(?:\d+ [a-z ]+(?:, )?)+ in [\d.]+ ?s`, `=* ?no tests ran in`, // pytest
			`Tests:? +(?:\d+ [a-z]+|no tests)`,     // Jest, Vitest
			`test result: `,                        // cargo
			`Summary \[.*\] \d+ tests? run:`,       // nextest
			`\d+ (?:passing \(|failing$|pending$)`, // Mocha
		),
		count:  regexp.MustCompile(`(\d+) (passed|passing|failed|failing|errors?|skipped|ignored|pending|todo|xfailed|xpassed|deselected|filtered out)\b`),
		junit:  regexp.MustCompile(`^(?:\[\w+\] +)?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$`),
		gradle: regexp.MustCompile(`^(\d+) tests? completed(?:, (\d+) failed)?(?:, (\d+) skipped)?`),
		tap:    regexp.MustCompile(`^[#ℹ] (pass|fail|skipped|todo) (\d+)$`),
		failure: anyOf(
			`FAILED (\S+::\S+)`, `(?:FAIL|ERROR): (test\S* \(\S+\))`, // pytest, unittest
			`● (.+)`, `FAIL +(\S+ > .+)`, `not ok \d+ - (.+)`, // Jest, Vitest, TAP
			`test (\S+) \.\.\. FAILED`,                                // cargo
			`\[ERROR\] (\S+) +(?:-- )?Time elapsed.*<<< (?:FAIL|ERR)`, // Surefire
		),
		broken: anyOf(
			`FAIL\s+\S+ \[(?:build|setup) failed\]`,
			`_+ ERROR collecting `, `ImportError while (?:importing|loading)`, `ImportError: Failed to import test module`,
			`(?:E +)?(?:ModuleNotFoundError|ImportError|SyntaxError|IndentationError): `, `(?:E +)?AttributeError: module '\S+' has no attribute`,
			`● Test suite failed to run`, `⎯+ Failed Suites`, `(?:# )?Error(?: \[ERR_MODULE_NOT_FOUND\])?: Cannot find (?:module|package)`, `# SyntaxError: `,
			`error: could not compile `, `\[ERROR\] COMPILATION ERROR`, `> Compilation failed`, `\S+ ?[:-] error TS\d+`,
		),
	}
})

// ReadOutput reads the output of go test, pytest, unittest, Jest, Vitest, Mocha,
// node --test, cargo, Surefire or Gradle. The totals of several runs add up.
func ReadOutput(log string) Report {
	p := patterns()
	var r Report
	for line := range strings.Lines(text.Uncoloured(log)) {
		if strings.HasPrefix(line, `{"`) {
			line = gjson.Get(line, "Output").Str // go test -json
		}
		if line = strings.TrimSpace(line); line == "" || len(line) > 500 || r.goLine(line) || r.unittestLine(line) || r.totalsLine(line) {
			continue
		}
		if p.broken.MatchString(line) {
			r.Broken = true
		} else if p.failure.MatchString(line) && line != "● Console" {
			r.Failures = append(r.Failures, strings.Join(p.failure.FindStringSubmatch(line)[1:], ""))
		}
	}
	slices.Sort(r.Failures)
	r.Failures = slices.Compact(r.Failures)
	return r
}

func (r *Report) goLine(line string) bool {
	verdict, name, _ := strings.Cut(line, ": ")
	switch verdict {
	case "--- PASS":
		r.Passed++
		r.Counted = true
	case "--- SKIP":
		r.Skipped++
		r.Counted = true
	case "--- FAIL":
		r.Failed++
		name, _, _ = strings.Cut(name, " (")
		r.Failures = append(r.Failures, name)
	default:
		started := strings.HasPrefix(line, "=== RUN ")
		r.Counted = r.Counted || started
		return started
	}
	return true
}

// unittestLine reads "Ran 3 tests in 0.1s", and the "FAILED (failures=1)" after it.
func (r *Report) unittestLine(line string) bool {
	if rest, ok := strings.CutPrefix(line, "Ran "); ok && strings.Contains(rest, " in ") {
		n, _, _ := strings.Cut(rest, " test")
		r.Passed += number(n)
		r.Counted = r.Counted || n == "0" || number(n) > 0
		return true
	}
	verdict, details, _ := strings.Cut(line, " (")
	if !r.Counted || !oneOf(verdict, "OK", "FAILED") {
		return false
	}
	for detail := range strings.SplitSeq(strings.TrimSuffix(details, ")"), ", ") {
		what, value, _ := strings.Cut(detail, "=")
		n := min(number(value), r.Passed)
		r.Passed -= n
		if oneOf(what, "skipped", "expected failures") {
			r.Skipped += n
		} else {
			r.Failed += n
		}
	}
	return true
}

func (r *Report) totalsLine(line string) bool {
	p := patterns()
	if p.totals.MatchString(line) {
		for _, m := range p.count.FindAllStringSubmatch(line, -1) {
			r.add(m[2], number(m[1]))
		}
	} else if m := p.tap.FindStringSubmatch(line); m != nil {
		r.add(m[1], number(m[2]))
	} else if m := p.junit.FindStringSubmatch(line); m != nil {
		r.addRun(number(m[1]), number(m[2])+number(m[3]), number(m[4]))
	} else if m := p.gradle.FindStringSubmatch(line); m != nil {
		r.addRun(number(m[1]), number(m[2]), number(m[3]))
	} else {
		return false
	}
	r.Counted = true
	return true
}

func (r *Report) add(verdict string, n int) {
	switch {
	case strings.Contains(verdict, "pass"):
		r.Passed += n
	case strings.HasPrefix(verdict, "fail"), strings.HasPrefix(verdict, "error"):
		r.Failed += n
	default:
		r.Skipped += n
	}
}

func (r *Report) addRun(total, failed, skipped int) {
	r.Passed += max(total-failed-skipped, 0)
	r.Failed += failed
	r.Skipped += skipped
}

// number reads a count; anything else is zero.
func number(s string) int {
	n, _ := strconv.ParseUint(s, 10, 30)
	return int(n)
}
