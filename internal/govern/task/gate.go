package task

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/workspace"
)

// Request asks for a check of the task's work.
func (t *Task) Request(work check.Work, control string) check.Request {
	return check.Request{
		Plan:   check.Plan{Policy: t.Policy, Checkout: t.Checkout, Control: control},
		Origin: check.Origin{Checkout: t.Checkout, TaskID: t.ID, TaskRevision: t.Revision},
		Work:   work, Tier: t.Tier, Profile: t.Profile, Bugfix: t.Kind == Bugfix,
	}
}

// Adhoc asks for a check of work that no task governs, rated by its prompt, if
// it had one, and by what changed.
func Adhoc(plan check.Plan, prompt string, work check.Work) check.Request {
	tier := plan.Policy.Assess(prompt, work.Paths(plan.Policy)).Tier
	return check.Request{
		Plan: plan, Origin: check.Origin{Checkout: plan.Checkout}, Work: work, Tier: tier, Profile: tier.Profile(),
		// Nobody chose the kind, so only a prompt that names a bug owes a test.
		Bugfix: plan.Verify == nil && Classify(plan.Policy, prompt).Defect,
	}
}

// Settle moves a task as its latest check warrants. Full proof of a clean,
// committed branch makes it ready for a pull request, and anything less takes
// that back.
func (k *Tracker) Settle(ctx context.Context, t Task, r check.Result) (_ Task, err error) {
	if t.Profile != policy.Full || t.State == ReviewPending || t.Baseline.Commit == "" {
		return t, nil
	}
	ready := r.OK
	if ready {
		if ready, err = k.deliverable(ctx, &t, r); err != nil {
			return t, err
		}
	}
	switch {
	case ready && t.CheckID != r.ID:
		if t.CheckID = r.ID; t.State == Open {
			return k.Move(ctx, t, ReadyForPR, "", r.Summary())
		}
	case !ready && t.State == ReadyForPR:
		t.State, t.CheckID, t.Delivery = Open, "", nil
		t.Note(k.Now(), "", "open: the committed branch no longer has full proof")
	default:
		return t, nil
	}
	return k.Store.SwapTask(ctx, k.Scope, t)
}

func (k *Tracker) deliverable(ctx context.Context, t *Task, r check.Result) (bool, error) {
	branch, err := k.Workspace.Branch(ctx)
	if err != nil || branch == "" || t.Baseline.OnBase(branch) {
		return false, err
	}
	head, err := k.Workspace.Head(ctx)
	if err != nil || head == cmp.Or(t.Baseline.Fork, t.Baseline.Commit) {
		return false, err
	}
	content, err := k.Workspace.ContentOf(ctx, head)
	return r.Covers(content), err
}

// Proof is how the last check bears on the tree as it stands.
type Proof string

// The states of proof.
const (
	ProofNone    Proof = "none"
	ProofFailed  Proof = "failed"
	ProofStale   Proof = "stale"
	ProofCurrent Proof = "current"
)

// A Status says where a checkout stands and what to do next.
type Status struct {
	// OK is true when the proof is current.
	OK    bool  `json:"ok"`
	Proof Proof `json:"proof"`
	// Pending is true while a check that a session asked for is under way.
	Pending     bool            `json:"pending"`
	Fingerprint string          `json:"fingerprint"`
	CheckID     string          `json:"check_id"`
	ReceiptID   string          `json:"receipt_id"` // empty unless the proof is current
	Verdict     string          `json:"verdict"`    // of the last check, stale or not
	Findings    []check.Finding `json:"findings"`
	Task        *Task           `json:"task"`
	Next        string          `json:"next"`
}

// Status compares the tree with the checks of t, or of the checkout if t is nil.
// Like [Tracker.Measure], it brings the task up to date.
func (k *Tracker) Status(ctx context.Context, t *Task) (Status, error) {
	s := Status{Proof: ProofNone, Findings: []check.Finding{}, Task: t}
	filter := check.Filter{Checkout: k.Workspace.Root}
	if t != nil {
		filter.TaskID = t.ID
	}
	var err error
	if s.Fingerprint, err = k.content(ctx, t); err != nil {
		return s, err
	}
	filter.Content = s.Fingerprint
	last, err := k.Checks.LastCheck(ctx, k.Scope, filter)
	if err == nil && last == nil {
		filter.Content = ""
		last, err = k.Checks.LastCheck(ctx, k.Scope, filter)
	}
	if err != nil {
		return s, err
	}
	if last != nil {
		s.CheckID, s.Verdict, s.Findings = last.ID, last.Summary(), last.Findings
		switch {
		case !last.Covers(s.Fingerprint) || last.Control != check.ControlState(k.Control),
			t != nil && (last.TaskRevision != t.Revision || !last.Profile.AtLeast(t.Profile)):
			s.Proof = ProofStale
		case last.OK:
			s.OK, s.Proof, s.ReceiptID = true, ProofCurrent, last.ReceiptID
		default:
			s.Proof = ProofFailed
		}
	}
	if s.Next = s.next(); last != nil && len(last.Stale) > 0 && last.Fingerprint == s.Fingerprint {
		s.Next = last.Restless() + ". " + fault.From(last.Err()).Remedy
	}
	return s, nil
}

// content scans the tree once, and brings the task up to date with what it saw.
func (k *Tracker) content(ctx context.Context, t *Task) (string, error) {
	now, err := k.Workspace.Survey(ctx)
	if err != nil || t == nil || t.Seen == now.State || t.State == ReviewPending {
		return now.Content, err
	}
	return now.Content, k.update(ctx, t, func(b Baseline) (_ string, changes []workspace.Change, err error) {
		var base workspace.Snapshot
		if b.Snapshot != nil {
			err = json.Unmarshal(b.Snapshot, &base)
		} else {
			base, err = k.Workspace.SnapshotOf(ctx, b.Commit)
			defer k.Release(t, check.Work{Base: base})
		}
		if err == nil {
			changes, err = now.Since(base)
		}
		return now.State, changes, err
	})
}

func (s Status) next() string {
	t := s.Task
	var codes []string
	for _, f := range s.Findings {
		if f.AcceptedBy == "" && !slices.Contains(codes, f.Code) {
			codes = append(codes, f.Code)
		}
	}
	switch {
	case t != nil && t.State == ReviewPending && s.OK:
		return "Wait for the review, which `reins deliver review` reads; `reins task revise` reopens the work."
	case t != nil && t.State == ReviewPending:
		return "The tree is not what was delivered. Commit and `reins deliver` again; or, for other work, `reins task detach`."
	case s.Proof == ProofFailed && len(codes) > 0:
		return "Resolve the findings and run `reins check`, or have a person run `reins check --accept " + strings.Join(codes, ",") + " --approver NAME`."
	case s.Proof == ProofFailed:
		return "Fix the failure, then run `reins check`."
	case !s.OK:
		return "Run `reins check`."
	case t == nil:
		return "Nothing: this content is proved."
	case t.State == ReadyForPR && t.NeedsReview():
		return "Open a pull request with `reins deliver`."
	case t.State == ReadyForPR:
		return "Open a pull request with `reins deliver`, or run `reins task finish`."
	case t.NeedsReview():
		return "Commit the work on a branch of its own, then run `reins deliver`."
	}
	return "Run `reins task finish`, or start the next task."
}
