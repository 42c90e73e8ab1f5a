package delivery

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/task"
)

// A Courier moves tasks through delivery. Each step is stored before the next
// begins and looks for its own earlier work, so any of them can be repeated.
type Courier struct {
	*task.Tracker
	Getenv func(string) string
}

// Prepare binds a ready task to a draft pull request, and writes the proof into
// its description.
func (c Courier) Prepare(ctx context.Context, to Provider, t task.Task, s Subject, p Pull, proof string) (task.Task, error) {
	s.Endpoint = to.Endpoint()
	if err := s.awaitsHandOff(p); err != nil {
		return t, err
	}
	author, err := to.Self(ctx)
	if err != nil {
		return t, err
	}
	if body := withProof(p.Body, proof); body != p.Body {
		if err := to.Describe(ctx, p, body); err != nil {
			return t, err
		}
	}
	if r, err := recordOf(t); err != nil || r != nil && r.Subject == s && r.Number == p.Number && r.Author == author {
		return t, err // its marker may be posted already
	}
	r := &Record{Version: version, Subject: s, Number: p.Number, URL: p.URL, Author: author, Nonce: rand.Text()}
	r.storeIn(&t)
	t.Note(c.Now(), author.Name, "prepared %s", p.URL)
	return c.Store.SwapTask(ctx, c.Scope, t)
}

func (s Subject) awaitsHandOff(p Pull) error {
	if err := s.matches(p); err != nil || p.Draft {
		return err
	}
	return fault.New(Mismatch, "pull request %d is not a draft", p.Number).
		Fix("Make it one (`gh pr ready --undo`; on Codeup, put [WIP] before its title) and run the command again.")
}

// HandOff posts the marker, unless its author has, and freezes the task for review.
func (c Courier) HandOff(ctx context.Context, to Provider, t task.Task, s Subject) (task.Task, error) {
	s.Endpoint = to.Endpoint()
	r, err := recordOf(t)
	if err != nil {
		return t, err
	}
	if r == nil || r.Subject != s {
		return t, fault.New(NotReady, "this commit, proof and remote have not been prepared for a hand-off").Fix("Run `reins deliver prepare NUMBER`.")
	}
	p, err := to.Pull(ctx, r.Number)
	if err != nil {
		return t, err
	}
	if err := s.awaitsHandOff(p); err != nil {
		return t, err
	}
	marker, err := r.post(ctx, to, p)
	if err != nil {
		return t, err
	}
	r.MarkerID, r.PendingAt = marker.ID, marker.At
	r.storeIn(&t)
	return c.Move(ctx, t, task.ReviewPending, r.Author.Name, r.URL)
}

func (r *Record) post(ctx context.Context, to Provider, p Pull) (Comment, error) {
	comments, err := to.Comments(ctx, p)
	if err != nil {
		return Comment{}, err
	}
	if i := slices.IndexFunc(comments, r.isMarker); i >= 0 {
		return comments[i], nil
	}
	marker, err := to.Comment(ctx, p, r.Marker())
	if err == nil && (marker.ID == "" || !r.isMarker(marker)) {
		err = fault.New(MarkerInvalid, "the hand-off comment came back without its time, with other text, or not as from %s", r.Author.Name).
			Fix("Run `reins deliver prepare %d` with the token that will hand over.", r.Number)
	}
	return marker, err
}

// Settle reads the review of a pending task. An approval completes it, and a
// request for changes is noted for its owner, who revises it.
func (c Courier) Settle(ctx context.Context, t task.Task, reviewers []string) (task.Task, Attestation, error) {
	r, err := recordOf(t)
	switch {
	case err != nil:
		return t, Attestation{}, err
	case r != nil && r.Review != nil && t.State == task.Completed:
		return t, *r.Review, nil
	case r == nil || t.State != task.ReviewPending:
		return t, Attestation{}, fault.New(NotReady, "task %s is %s, not waiting for a review", t.ID, t.State).Fix("`reins status` says what comes next.")
	}
	from, err := Connect(r.Repository, c.Getenv)
	if err != nil {
		return t, Attestation{}, err
	}
	a, err := attest(ctx, from, r, reviewers)
	last := Attestation{Verdict: Pending}
	if r.Review != nil {
		last = *r.Review
	}
	if err != nil || a.Verdict == last.Verdict && a.At.Equal(last.At) {
		return t, a, err
	}
	r.Review = &a
	r.storeIn(&t)
	if a.Verdict == Approved {
		t, err = c.Move(ctx, t, task.Completed, a.Reviewer.Name, fmt.Sprintf("approved %.12s at %s", r.Head, r.URL))
		return t, a, err
	}
	t.Note(c.Now(), a.Reviewer.Name, "review: %s", a.Verdict)
	t, err = c.Store.SwapTask(ctx, c.Scope, t)
	return t, a, err
}

// A Report says where a delivery stands.
type Report struct {
	TaskID   string       `json:"task_id"`
	State    task.State   `json:"state"`
	Delivery *Record      `json:"delivery"`
	Marker   string       `json:"marker,omitempty"`
	Review   *Attestation `json:"review,omitempty"`
	// NextAction is handoff, wait, revise or none.
	NextAction string `json:"next_action"`
}

// ReportOf describes a task's delivery, with a fresh attestation if there is one.
func ReportOf(t task.Task, fresh *Attestation) (Report, error) {
	r, err := recordOf(t)
	report := Report{TaskID: t.ID, State: t.State, Delivery: r, Review: fresh, NextAction: "none"}
	if r != nil && fresh == nil {
		report.Review = r.Review
	}
	switch {
	case r == nil || t.State.Ended():
	case t.State == task.ReadyForPR:
		report.NextAction, report.Marker = "handoff", r.Marker()
	case report.Review != nil && report.Review.Verdict == ChangesRequested:
		report.NextAction = "revise"
	default:
		report.NextAction = "wait"
	}
	return report, err
}
