package task

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/scope"
)

// A Tracker keeps the tasks of one checkout in step with its files and history.
type Tracker struct {
	Workspace *workspace.Workspace
	Store     Store
	Checks    check.Store
	Scope     scope.Scope
	Control   string // the checkout's control root
	Now       func() time.Time
}

// A Brief is what a task is opened with.
type Brief struct {
	Text    string
	Kind    Kind           // empty: as the text suggests
	Profile policy.Profile // the least that applies; it lowers nothing
	Session string
	// Since is the earliest that an agent can have begun the work, if that was before
	// now. Should HEAD have moved since then, the branch's commits are the task's too.
	Since time.Time
	// Branch makes them the task's in any case.
	Branch bool
}

// Current returns the task that governs the checkout, or nil.
func (k *Tracker) Current(ctx context.Context) (*Task, error) {
	return k.Store.CurrentTask(ctx, k.Scope, k.Workspace.Root)
}

// Start opens a task under a trusted policy. An earlier task makes way only if
// it is proved or changed nothing, so that a new one cannot hide unproved work.
func (k *Tracker) Start(ctx context.Context, p *policy.Policy, b Brief) (Task, error) {
	intent := Classify(p, b.Text)
	t := Task{
		ID: scope.NewID(), Version: 1, Revision: 1, Checkout: k.Workspace.Root, Session: b.Session, Text: b.Text,
		State: Open, Kind: intent.Kind, Tier: intent.Tier, Profile: intent.Tier.Profile(), Reason: intent.Reason, Policy: p,
	}
	if b.Kind != "" {
		t.Kind = b.Kind
	}
	if b.Profile.AtLeast(t.Profile) {
		t.Profile = b.Profile
	}
	var err error
	if t.Baseline, err = k.baseline(ctx, p.Base); err != nil {
		return t, err
	}
	if err := k.makeWay(ctx); err != nil {
		return t, err
	}
	if t.Baseline.Commit == "" {
		snap, err := k.Workspace.Snapshot(ctx)
		if err != nil {
			return t, err
		}
		if t.Baseline.Snapshot, err = json.Marshal(snap); err != nil {
			return t, err
		}
	} else {
		t.Baseline.Begin(ctx, k.Workspace)
	}
	if !b.Branch {
		k.narrow(&t.Baseline, b.Since)
	}
	t.Note(k.Now(), "", "opened as a %s %s", t.Tier, t.Kind)
	return t, k.Store.AddTask(ctx, k.Scope, t)
}

// narrow leaves the branch's commits out of the work, unless one of them may have
// been made after since. The zero time means now.
func (k *Tracker) narrow(b *Baseline, since time.Time) {
	if b.Commit != b.Head && (since.IsZero() || !k.Workspace.HeadMovedSince(since)) {
		b.Fork, b.Commit = b.Commit, b.Head
	}
}

func (k *Tracker) makeWay(ctx context.Context) error {
	old, err := k.Current(ctx)
	if err != nil || old == nil {
		return err
	}
	if old.State == ReviewPending {
		return Frozen(old.ID)
	}
	if _, err = k.Finish(ctx, *old, ""); !fault.Is(err, Unproved) {
		return err
	}
	work, err := k.Measure(ctx, old)
	if err != nil {
		return err
	}
	defer k.Release(old, work)
	if len(work.Paths(old.Policy)) > 0 {
		return Occupied(old.ID)
	}
	_, err = k.Move(ctx, *old, Canceled, "", "it changed nothing before the next task began")
	return err
}

func (k *Tracker) baseline(ctx context.Context, ref string) (Baseline, error) {
	if !k.Workspace.IsRepo && ref == "" {
		return Baseline{}, nil
	}
	return FindBaseline(ctx, k.Workspace, ref)
}

// Measure returns the task's work. It first brings the task up to date, in the
// store too: a new baseline after a rebase, a higher tier for what has changed.
// The caller passes the work to [Tracker.Release].
func (k *Tracker) Measure(ctx context.Context, t *Task) (work check.Work, err error) {
	err = k.update(ctx, t, func(b Baseline) (_ string, _ []workspace.Change, err error) {
		k.Release(t, work) // that of an attempt which lost a race
		work, err = k.since(ctx, b)
		return work.Tree.State, work.Changes, err
	})
	if err != nil {
		k.Release(t, work)
	}
	return work, err
}

// A look returns the tree's state fingerprint, and how it differs from a baseline.
type look func(Baseline) (state string, changes []workspace.Change, err error)

func (k *Tracker) update(ctx context.Context, t *Task, look look) (err error) {
	for range 5 {
		if err = k.updateOnce(ctx, t, look); !fault.Is(err, fault.Conflict) {
			break
		}
		// A hook or another command got there first.
		latest, readErr := k.Store.Task(ctx, k.Scope, t.ID)
		if readErr != nil || latest.State.Ended() {
			break
		}
		*t = latest
	}
	return err
}

func (k *Tracker) updateOnce(ctx context.Context, t *Task, look look) error {
	if t.State == ReviewPending {
		_, _, err := look(t.Baseline)
		return err
	}
	steps := len(t.History)
	next, moved, err := t.Baseline.Follow(ctx, k.Workspace)
	if err != nil {
		return err
	}
	if moved {
		t.Baseline = next
		t.Revise(k.Now(), "", fmt.Sprintf("new baseline %.12s after a rebase, merge or switch of branch", next.Commit))
	}
	state, changes, err := look(t.Baseline)
	if err != nil {
		return err
	}
	t.Raise("", check.Work{Changes: changes}.Paths(t.Policy), k.Now())
	if len(t.History) == steps && t.Seen == state {
		return nil
	}
	t.Seen = state
	stored, err := k.Store.SwapTask(ctx, k.Scope, *t)
	if err == nil {
		*t = stored
	}
	return err
}

// MeasureFrom returns the work since HEAD left ref, for a check with no task.
// With no ref it goes by the default branch. If the work began at a known time, and
// HEAD has stood still since, the branch's commits are left out.
func (k *Tracker) MeasureFrom(ctx context.Context, ref string, began time.Time) (check.Work, error) {
	b, err := k.baseline(ctx, ref)
	if err != nil {
		return check.Work{}, err
	}
	if !began.IsZero() {
		k.narrow(&b, began)
	}
	return k.since(ctx, b)
}

func (k *Tracker) since(ctx context.Context, b Baseline) (work check.Work, err error) {
	switch {
	case b.Snapshot != nil:
		err = json.Unmarshal(b.Snapshot, &work.Base)
	case b.Commit != "":
		return check.MeasureSince(ctx, k.Workspace, b.Commit)
	default: // there is nothing to compare with
		work.Tree, err = k.Workspace.Snapshot(ctx)
		work.Base = work.Tree
		return work, err
	}
	if err != nil {
		return work, err
	}
	return check.Measure(ctx, k.Workspace, work.Base)
}

// Release frees the snapshots of measured work; t is nil where there is no task.
func (k *Tracker) Release(t *Task, work check.Work) {
	if t != nil && t.Baseline.Snapshot != nil && !t.State.Ended() {
		work.Base = workspace.Snapshot{}
	}
	_ = k.Workspace.Release(work.Base, work.Tree) // a snapshot that stays costs only space
}

// Move takes a task to a later state and stores it.
func (k *Tracker) Move(ctx context.Context, t Task, to State, by, why string) (Task, error) {
	if err := t.Move(to, k.Now(), by, why); err != nil {
		return t, err
	}
	t, err := k.Store.SwapTask(ctx, k.Scope, t)
	if err == nil && to.Ended() && t.Baseline.Snapshot != nil {
		var work check.Work
		err = json.Unmarshal(t.Baseline.Snapshot, &work.Base)
		k.Release(&t, work)
	}
	return t, err
}

// Finish completes a task whose proof is current and that needs no review.
func (k *Tracker) Finish(ctx context.Context, t Task, by string) (Task, error) {
	s, err := k.Status(ctx, &t)
	switch {
	case err != nil:
		return t, err
	case s.Proof != ProofCurrent:
		return t, fault.New(Unproved, "task %s cannot finish: its proof is %s", t.ID, s.Proof).Fix("%s", s.Next)
	case t.NeedsReview():
		return t, fault.New(Unproved, "task %s has the full profile, and the policy asks for an independent review", t.ID).Fix("%s", s.Next)
	}
	t.CheckID = s.CheckID
	return k.Move(ctx, t, Completed, by, s.Verdict)
}

// Rebase gives a task the baseline that a person names. The caller records the
// revision.
func (k *Tracker) Rebase(ctx context.Context, t *Task, ref string) error {
	b, err := FindBaseline(ctx, k.Workspace, ref)
	if err != nil {
		return err
	}
	if !policy.Stable(ref) {
		b.Ref, b.RefCommit = t.Baseline.Ref, t.Baseline.RefCommit
	}
	b.Begin(ctx, k.Workspace)
	t.Baseline = b
	return nil
}
