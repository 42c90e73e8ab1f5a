package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/reins/reins/internal/govern/cheat"
	"github.com/reins/reins/internal/govern/policy"
)

// A BaseRun is what a command did on a base. It is kept, since many checks share
// one base.
type BaseRun struct {
	Outcome
	Broken   bool     `json:"broken"` // it did not compile or load
	Failures []string `json:"failures"`
}

func (s *session) asBaseRun(e execution) BaseRun {
	run := BaseRun{Outcome: e.Outcome, Broken: e.report.Broken || e.ExitCode == notFound}
	for _, name := range e.report.Failures {
		run.Failures = append(run.Failures, s.Redact(name))
	}
	return run
}

// onBase returns what cmd does on the base, in a scratch copy.
func (s *session) onBase(ctx context.Context, cmd policy.Command) (BaseRun, error) {
	key := digest(s.Plan.Checkout, s.Work.Base.Content, cmd)
	kept, err := s.Store.BaseRun(ctx, s.Scope, key)
	if err != nil {
		return BaseRun{}, err
	}
	// A failure may have been the machine's, so a fresh check takes it again. One
	// for want of a grant or a program surely was.
	if kept != nil && !kept.hindered() && (!s.Fresh || kept.Status == Passed) {
		return *kept, nil
	}
	var run BaseRun
	err = s.inCopy(ctx, s.Work.Base, func(root string) error {
		e, err := s.execute(ctx, cmd, root, "on the base")
		run = s.asBaseRun(e)
		return err
	})
	if err != nil {
		return run, err
	}
	return run, s.Store.PutBaseRun(ctx, s.Scope, key, run)
}

// compare sets a command's outcome beside the base's: a failure that was there
// before is labelled so, and a pass with fewer tests is a finding.
func (s *session) compare(ctx context.Context, cmd policy.Command, e *execution, r *Result) error {
	unchanged := len(s.Work.Changes) == 0
	switch {
	case cmd.Optional:
	case e.Status == Failed && unchanged:
		e.Status = FailsOnBase
	case e.Status == Failed:
		base, err := s.onBase(ctx, cmd)
		if err == nil && failsAlike(s.asBaseRun(*e), base) {
			e.Status = FailsOnBase
		}
		return err
	case e.Status == Passed && cmd.Kind == policy.KindTest && len(r.Changed) > 0 && (e.Tests != nil || reportsCounts(cmd.Run)):
		base, err := s.onBase(ctx, cmd)
		if err != nil || base.Tests == nil || base.Broken {
			return err
		}
		e.BaseTests = base.Tests
		before, after := base.Tests.ran(), e.Tests.ran()
		if before-after > removals(r.Findings) {
			r.Findings = append(r.Findings, Finding{Code: TestCountDropped,
				Message: fmt.Sprintf("`%s` ran %d tests on the base and reports %d now", e.Run, before, after)})
		}
	}
	return nil
}

func (c *Counts) ran() int {
	if c == nil {
		return 0
	}
	return c.Passed + c.Failed
}

// failsAlike reports whether the work added nothing to the base's failure.
func failsAlike(now, base BaseRun) bool {
	return base.Status == Failed && now.ExitCode == base.ExitCode && now.Broken == base.Broken &&
		(now.Tests == nil || base.Tests == nil || now.Tests.Failed <= base.Tests.Failed) &&
		!slices.ContainsFunc(now.Failures, func(name string) bool { return !slices.Contains(base.Failures, name) })
}

// reportsCounts recognises runners that always print totals, so that their
// silence is worth a look at the base.
func reportsCounts(line string) bool {
	return policy.Words(line).Find("pytest", "unittest", "jest", "vitest", "node test", "cargo test") != ""
}

// removals counts the lost tests that findings already name.
func removals(findings []Finding) (n int) {
	for _, f := range findings {
		if f.Code == cheat.TestDeleted || f.Code == cheat.TestSkipped {
			n++
		}
	}
	return n
}
