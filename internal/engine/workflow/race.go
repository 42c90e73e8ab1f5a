package workflow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/run"
)

// KindRace gives one edit to several agents at once, each in its own worktree.
const KindRace = "race"

// Race is the driver of [KindRace]. Only a verified run can win, and a run with
// a finding, such as a weakened test, is not verified.
type Race struct{ Runs *run.Engine }

type raceOptions struct {
	First bool `json:"first,omitempty"`
}

// A Ranking is the report of a race, best first.
type Ranking struct {
	Ranking []Standing `json:"ranking"`
}

// A Standing is what one contestant was ranked by.
type Standing struct {
	Step     string `json:"step"`
	RunID    string `json:"run_id"`
	Verified bool   `json:"verified"`
	// Checked is false for a run that ended before the check gave a verdict.
	Checked   bool     `json:"checked"`
	Findings  int      `json:"findings"`
	CostUSD   *float64 `json:"cost_usd"`
	DiffLines int      `json:"diff_lines"`
	// Idle marks a run that changed nothing.
	Idle bool `json:"idle"`
}

// Check implements [Driver].
func (d Race) Check(ctx context.Context, spec *Spec) error {
	if err := checkContestants(*spec); err != nil {
		return err
	}
	first := &spec.Stages[0]
	for i := range spec.Stages {
		s := &spec.Stages[i]
		if s.Write, s.Isolate = true, true; s.Agent != "" && d.Runs.Cast != nil { // which may bring a check of its own
			cast, _, err := d.Runs.Cast(ctx, s.Request)
			if err != nil {
				return err
			}
			s.Verify = cast.Verify
		}
		if s.Verify != first.Verify || s.Workspace != first.Workspace || s.AllowDirty != first.AllowDirty {
			return fault.New(fault.Usage, "all contestants of a race have the same tree and the same check").Fix("Give --verify once, for the race.")
		}
	}
	if first.Verify != "" {
		return nil
	}
	if first.Scratch {
		return fault.New(fault.Usage, "a scratch folder has no policy whose check could decide a race").Fix("Add --verify CMD.")
	}
	plan, err := d.Runs.Host.Plan(ctx, first.Request)
	if err == nil && plan.Empty() {
		return fault.New(fault.Usage, "a race needs a check to decide it").Fix("Add --verify CMD, or give the project a policy with `reins init`.")
	}
	return err
}

// Next implements [Driver].
func (Race) Next(_ context.Context, w Workflow) (Move, error) {
	var opts raceOptions
	if len(w.Options) > 0 {
		if err := json.Unmarshal(w.Options, &opts); err != nil {
			return Move{}, err
		}
	}
	if opts.First && slices.ContainsFunc(w.Runs, func(r run.Run) bool { return r.Verified }) {
		return Move{Halt: true}, nil
	}
	return all(w), nil
}

// Verdict implements [Driver].
func (d Race) Verdict(ctx context.Context, w Workflow) (v Verdict, _ error) {
	standings := []Standing{}
	for _, r := range w.Runs {
		var patch patchSize
		if err := d.Runs.Diff(context.WithoutCancel(ctx), r, &patch); err != nil {
			return v, err
		}
		s := Standing{Step: r.Step, RunID: r.RunID, Verified: r.Verified, CostUSD: r.CostUSD, DiffLines: patch.lines, Idle: len(r.ChangedFiles) == 0}
		if r.Check != nil {
			s.Checked, s.Findings = true, len(r.Check.Findings)
		}
		standings = append(standings, s)
	}
	slices.SortStableFunc(standings, rank)
	if v.Report = (Ranking{standings}); len(standings) == 0 || !standings[0].Verified {
		v.Failure = fault.New(CodeNoWinner, "no contestant's work was verified, so there is no winner").
			Fix("`reins show RUN_ID` says why each failed, and `reins discard %s` removes their worktrees.", w.ID)
		return v, nil
	}
	winner, _ := w.Run(standings[0].Step)
	v.Winner, v.Answer = winner.RunID, winner.Answer
	return v, nil
}

// rank orders by proof, findings, cost and size. Where the check passed from the
// start, doing nothing is cheapest and smallest, so it comes after doing something.
func rank(a, b Standing) int {
	last := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	unknown := new(math.Inf(1))
	return cmp.Or(
		cmp.Compare(last(!a.Verified), last(!b.Verified)),
		cmp.Compare(last(!a.Checked), last(!b.Checked)),
		cmp.Compare(a.Findings, b.Findings),
		cmp.Compare(last(a.Idle), last(b.Idle)),
		cmp.Compare(*cmp.Or(a.CostUSD, unknown), *cmp.Or(b.CostUSD, unknown)),
		cmp.Compare(a.DiffLines, b.DiffLines),
	)
}

// A patchSize counts the added and removed lines of the patch that is written to it.
type patchSize struct {
	lines           int
	midLine, inHunk bool
}

func (p *patchSize) Write(patch []byte) (int, error) {
	for line := range bytes.Lines(patch) {
		switch start := line[0]; {
		case p.midLine:
		case start == '@' || start == 'd': // a hunk's header, or the next file's
			p.inHunk = start == '@'
		case p.inHunk && (start == '+' || start == '-'):
			p.lines++
		}
		p.midLine = line[len(line)-1] != '\n'
	}
	return len(patch), nil
}
