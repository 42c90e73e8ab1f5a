package check

import (
	"strings"
	"testing"
	"time"
)

func TestVerdict(t *testing.T) {
	pass := Outcome{Status: Passed}
	for name, c := range map[string]struct {
		r              Result
		ok, repairable bool
	}{
		"pass":             {Result{Commands: []Outcome{pass, {Status: Failed, Optional: true}}}, true, false},
		"nothing ran":      {Result{}, false, false},
		"only optional":    {Result{Commands: []Outcome{{Status: Passed, Optional: true}}}, false, false},
		"still failing":    {Result{Commands: []Outcome{{Status: FailsOnBase, ExitCode: 1}}}, false, true},
		"no such program":  {Result{Commands: []Outcome{{Status: FailsOnBase, ExitCode: notFound}}}, false, false},
		"flaky":            {Result{Commands: []Outcome{{Status: Flaky}}}, false, false},
		"denied":           {Result{Commands: []Outcome{{Status: Denied}}}, false, false},
		"stale":            {Result{Commands: []Outcome{pass}, Stale: []string{"a"}}, false, false},
		"finding":          {Result{Commands: []Outcome{pass}, Findings: []Finding{{Code: "a"}}}, false, true},
		"accepted finding": {Result{Commands: []Outcome{pass}, Findings: []Finding{{Code: "a", AcceptedBy: "dana"}}}, true, false},
	} {
		c.r.decide()
		if c.r.OK != c.ok || (c.r.Err() == nil) != c.ok || c.r.Repairable() != c.repairable {
			t.Errorf("%s: OK %v, repairable %v: %v", name, c.r.OK, c.r.Repairable(), c.r.Err())
		}
	}
}

func TestAcceptingAFindingExcusesNothingElse(t *testing.T) {
	failed := Result{ID: "first", Commands: []Outcome{{Status: Failed}}, Findings: []Finding{{Code: "a"}, {Code: "b"}}}
	next, err := failed.Accept([]string{"A"}, "dana", time.Time{})
	if err != nil || next.ID == failed.ID || len(next.Unaccepted()) != 1 || len(failed.Unaccepted()) != 2 {
		t.Fatalf("got %+v, %v", next, err)
	}
	if next, _ = next.Accept([]string{"b"}, "eli", time.Time{}); next.OK || next.Findings[0].AcceptedBy != "dana" {
		t.Fatalf("got %+v", next)
	}
}

func TestFeedbackFitsAHook(t *testing.T) {
	var r Result
	long := strings.Repeat("x", keepLimit)
	for range 50 {
		r.Commands = append(r.Commands, Outcome{Run: long, Status: Failed, Output: long + "the cause"})
		r.Findings = append(r.Findings, Finding{Code: "a", File: long, Message: long})
	}
	if got := r.Feedback(); len(got) >= 10_000 || !strings.Contains(got, "the cause") {
		t.Fatalf("%d bytes", len(got))
	}
}

func TestSourceIsNoByProduct(t *testing.T) {
	for file, want := range map[string]bool{
		"a/__pycache__/b.cpython-312.pyc": true, ".coverage": true, "coverage.out": true, "target/debug/app": true,
		"coverage/report.go": false, "coverage.py": false, "src/target/aim.rs": false, "build/make.sh": false,
	} {
		if got := byProduct(nil, file); got != want {
			t.Errorf("byProduct(%q) = %v", file, got)
		}
	}
}
