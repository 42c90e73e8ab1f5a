// Package escalate drives a cascade: a workflow that gives one task to its
// tiers in turn until the host accepts an attempt. The checks and the decision
// to skip a tier are those of the public package cascade.
package escalate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/cascade"
	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/engine/track"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/host/llm"
	"github.com/reins/reins/internal/host/text"
)

// CodeExhausted ends a cascade in which no attempt was accepted.
const CodeExhausted fault.Code = "cascade_exhausted"

// A Driver is the [workflow.Driver] of cascades.
type Driver struct {
	Track track.Store
	Price spend.Pricer
	Now   func() time.Time
	// Events returns those of a run that has ended.
	Events func(ctx context.Context, r run.Run) ([]harness.Event, error)
	// Disown takes a run's own account of itself out of memory.
	Disown func(ctx context.Context, r run.Run) error
}

// A Report is how a cascade went. While it runs, it is also the driver's notes.
type Report struct {
	Kind  cascade.Kind `json:"task_kind"`
	Tiers []Tier       `json:"tiers"`
	// SavedUSD is nil if a price is unknown, or the cascade was cut short.
	SavedUSD *float64 `json:"saved_usd"`
	Basis    string   `json:"saved_basis"`
}

// A Tier is what became of one stage.
type Tier struct {
	Name   string `json:"tier"`            // that of its stage
	Model  string `json:"model,omitempty"` // as far as it is known
	Status string `json:"status"`
	// Shortcut is why the record had it skipped, or only sampled.
	Shortcut string         `json:"shortcut,omitempty"`
	RunID    string         `json:"run_id,omitempty"`
	Reason   string         `json:"reason,omitempty"` // why it was rejected
	Flags    []cascade.Flag `json:"flags"`
	Record   cascade.Record `json:"record"` // before this attempt
}

// The statuses of a tier.
const (
	Accepted = "accepted"
	Rejected = "rejected"
	Skipped  = "skipped"
	Stopped  = "stopped" // by something that the next tier would meet too
	Untried  = "untried"
)

// Next implements [workflow.Driver].
func (d Driver) Next(ctx context.Context, w workflow.Workflow) (move workflow.Move, err error) {
	report, err := d.review(ctx, w, false)
	if err != nil {
		return move, err
	}
	for _, t := range report.Tiers {
		if t.Status == Rejected { // its changes can still be shown and applied
			move.Shed = append(move.Shed, t.RunID)
		} else if t.Status != Skipped {
			if t.Status == Untried {
				move.Start = []workflow.Step{{Stage: t.Name}}
			}
			break
		}
	}
	move.Notes, err = json.Marshal(report)
	return move, err
}

// review brings the notes up to date with the runs that have ended. last is set
// if no more can start.
func (d Driver) review(ctx context.Context, w workflow.Workflow, last bool) (report Report, err error) {
	if len(w.State.Notes) == 0 {
		report, err = d.plan(ctx, w)
	} else {
		err = json.Unmarshal(w.State.Notes, &report)
	}
	for i := 0; err == nil && i < len(report.Tiers); i++ {
		t := &report.Tiers[i]
		if r, ok := w.Run(t.Name); ok && r.Status.Ended() && t.RunID != r.RunID {
			if err = d.judge(ctx, t, r, last); err == nil {
				err = d.Track.PutOutcome(ctx, w.State.Scope, outcome(report, *t, r, false))
			}
		}
	}
	return report, err
}

// plan decides once which tiers are skipped, so that a resumed cascade does not draw again.
func (d Driver) plan(ctx context.Context, w workflow.Workflow) (Report, error) {
	report := Report{Kind: track.Kind(w.Stages[0].Request), Basis: track.Basis}
	book, err := track.Read(ctx, d.Track, w.State.Scope, report.Kind, d.Now().Add(-track.MaxAge))
	if err != nil {
		return report, err
	}
	c := cascade.Cascade{History: book}
	for i, s := range w.Stages {
		c.Tiers = append(c.Tiers, cascade.Tier{Name: s.Name, Config: w.Pins[i].Envelope.Launch.Config})
	}
	steps, err := c.Plan(ctx, report.Kind)
	for i, step := range steps {
		t := Tier{Name: step.Tier.Name, Status: Untried, Shortcut: step.Why, Flags: []cascade.Flag{}, Record: step.Record}
		t.Model = cmp.Or(book.Find(report.Kind, step.Tier.Config).Model, w.Pins[i].Envelope.Launch.Model)
		if step.Skip {
			t.Status = Skipped
		}
		report.Tiers = append(report.Tiers, t)
	}
	return report, err
}

// judge gives a tier the verdict on its run.
func (d Driver) judge(ctx context.Context, t *Tier, r run.Run, last bool) error {
	t.RunID, t.Model, t.Status, t.Reason = r.RunID, cmp.Or(r.Model, t.Model), Accepted, ""
	if !r.OK {
		t.Status, t.Reason = Stopped, fmt.Sprintf("%s: %s", r.ErrorCode, text.Line(r.Error, 300))
		if outage(r) || slices.Contains(shortcomings(), r.ErrorCode) || !last && slices.Contains(limits(), r.ErrorCode) {
			t.Status = Rejected
		}
		if r.ErrorCode != harness.VerificationFailed {
			return nil
		}
	}
	events, err := d.Events(ctx, r)
	if err != nil {
		return err
	}
	if t.Flags = append([]cascade.Flag{}, cascade.Check(r.Task, answerOf(r, events))...); len(t.Flags) == 0 || !r.OK {
		return nil
	}
	t.Status, t.Reason = Rejected, t.Flags[0].String()
	return d.Disown(ctx, r)
}

// shortcomings are the failures that are a tier's own.
func shortcomings() []fault.Code {
	return []fault.Code{harness.VerificationFailed, harness.Crashed, harness.Incomplete, harness.WentSilent, llm.ContextExceeded}
}

// limits are a tier's own failures too, unless they were those of the whole cascade.
func limits() []fault.Code { return []fault.Code{harness.OverBudget, harness.TimedOut} }

// outage reports a failure that another tier may be spared, and that says
// nothing of this one's skill.
func outage(r run.Run) bool {
	return slices.Contains([]fault.Code{harness.RateLimited, harness.ProviderFailed, harness.AuthRequired, harness.NotInstalled}, r.ErrorCode)
}

// outcome is an attempt as the track record keeps it.
func outcome(report Report, t Tier, r run.Run, escalated bool) track.Outcome {
	o := track.Of(r)
	o.Kind, o.Judged, o.Failed, o.Tally.Attempts = report.Kind, t.Status != Stopped && !outage(r), t.Status != Accepted, 1
	if escalated {
		o.Tally.Escalated = 1
	}
	if !r.Verified && slices.ContainsFunc(t.Flags, func(f cascade.Flag) bool { return f.Code == cascade.UnrunPass }) {
		o.Tally.FalseClaims = 1
	}
	return o
}

// Verdict implements [workflow.Driver].
func (d Driver) Verdict(ctx context.Context, w workflow.Workflow) (workflow.Verdict, error) {
	report, err := d.review(ctx, w, true)
	v := workflow.Verdict{Report: &report}
	tried := slices.DeleteFunc(slices.Clone(report.Tiers), func(t Tier) bool { return t.RunID == "" })
	if err != nil || len(tried) == 0 {
		v.Failure = fault.New(CodeExhausted, "no tier was tried").Fix("Start it again with `reins workflow rerun %s`.", w.ID)
		return v, err
	}
	if err := d.account(ctx, w, &report, tried); err != nil {
		return v, err
	}
	final := tried[len(tried)-1]
	r, _ := w.Run(final.Name)
	switch v.Answer = r.Answer; final.Status {
	case Stopped:
		v.Failure = r.Err()
	case Rejected:
		var reasons []string
		for _, t := range tried {
			reasons = append(reasons, t.Name+": "+t.Reason)
		}
		v.Failure = fault.New(CodeExhausted, "no tier's work was accepted (%s)", strings.Join(reasons, "; ")).
			Fix("`reins show %s` has the last attempt. Add a stronger tier or --repair, or narrow the task.", r.RunID)
	default:
		v.Winner, v.Verified = r.RunID, r.Verified
	}
	return v, nil
}

// account records which attempts escalated, and what the cascade saved.
func (d Driver) account(ctx context.Context, w workflow.Workflow, report *Report, tried []Tier) error {
	top, spent, priced := report.Tiers[len(report.Tiers)-1], 0.0, true
	for i, t := range tried {
		r, _ := w.Run(t.Name)
		o := outcome(*report, t, r, i < len(tried)-1)
		spent, priced = spent+o.Cost, priced && (r.CostUSD != nil || r.Usage == harness.Usage{})
		if t.Status == Accepted || t.Status == Rejected && t.Name == top.Name {
			baseline, known := o.Cost, true
			if t.Name != top.Name {
				baseline, known = d.Price(top.Model, r.Usage, r.EndedAt)
			}
			if o.Tally.Unpriced = 1; priced && known {
				o.Tally.Unpriced, o.Tally.Cascades, o.Tally.SpentUSD, o.Tally.BaselineUSD = 0, 1, spent, baseline
				report.SavedUSD = new(spend.Round(baseline - spent))
			}
		}
		if err := d.Track.PutOutcome(ctx, w.State.Scope, o); err != nil {
			return err
		}
	}
	return nil
}
