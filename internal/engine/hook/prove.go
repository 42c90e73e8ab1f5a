package hook

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/task"
)

// An outcome is what the background check leaves for a session.
type outcome struct {
	CheckID string `json:"check_id,omitempty"` // empty if no check ran
	OK      bool   `json:"ok"`
	Summary string `json:"summary"`
	// Feedback is empty unless more edits could turn the verdict.
	Feedback string `json:"feedback,omitempty"`
}

func (o outcome) verdict() string {
	if o.OK {
		return "This work is " + o.Summary + "."
	}
	return "This work is unverified: " + strings.TrimSuffix(o.Summary, ".") + "."
}

func (e *Engine) prover() *flock.Flock { return flock.New(filepath.Join(e.folder(), "prover")) }

// Pending reports whether a background check of the checkout is under way.
func (e *Engine) Pending() bool {
	lock := e.prover()
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Prove checks the checkout until no session is waiting. If another process is
// doing that, it leaves the work to it.
func (e *Engine) Prove(ctx context.Context) error {
	// A session that began to wait while the lock was held has left it to this
	// process, so the notes are read again after each release.
	for {
		waiting, err := e.waiting()
		if err != nil || len(waiting) == 0 {
			return err
		}
		lock := e.prover()
		brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond) // longer than Pending holds it
		held, err := lock.TryLockContext(brief, 10*time.Millisecond)
		if cancel(); !held {
			if errors.Is(err, context.DeadlineExceeded) {
				return nil
			}
			return err
		}
		if err := errors.Join(e.prove(ctx), lock.Close(), ctx.Err()); err != nil {
			return err
		}
	}
}

func (e *Engine) waiting() ([]note, error) {
	notes, err := e.sessions(time.Now().Add(-forgotten))
	return slices.DeleteFunc(notes, func(n note) bool { return !n.Waiting }), err
}

// prove runs one check, for the sessions that were waiting before it began.
func (e *Engine) prove(ctx context.Context) error {
	waiting, err := e.waiting()
	if err != nil || len(waiting) == 0 {
		return err
	}
	began := slices.MinFunc(waiting, func(a, b note) int { return a.Turn.Began.Compare(b.Turn.Began) }).Turn.Began
	if since := e.Unproved(); !since.IsZero() && since.Before(began) {
		began = since
	}
	result, err := e.Host.Check(ctx, waiting[0].Harness, waiting[0].Model, began)
	o := outcome{CheckID: result.ID, OK: result.OK, Summary: result.Summary()}
	switch {
	case err != nil:
		o = outcome{Summary: "no check could run: " + explain(err)}
	case result.OK:
		if err := e.finish(ctx); err != nil {
			o.Summary += ", but its task stays open: " + strings.TrimSuffix(explain(err), ".")
		}
	case result.Repairable():
		o.Feedback = result.Feedback()
	}
	var errs []error
	for _, asked := range waiting {
		r := Report{Harness: asked.Harness, Session: asked.Session, Transcript: asked.Transcript, CheckID: o.CheckID}
		if !o.OK {
			r.Unverified = o.Summary
		}
		errs = append(errs, e.spool(r))
	}
	_ = Flush(ctx, e.Notes, e.Host.File) // what cannot be filed stays spooled
	for _, asked := range waiting {
		errs = append(errs, e.update(asked.Harness, asked.Session, func(n *note) {
			if n.Ticket != asked.Ticket {
				return // it has stopped again since, perhaps after more edits
			}
			if n.Waiting, n.Outcome = false, &o; o.OK && n.Turn.Began.Equal(asked.Turn.Began) {
				n.Turn, n.Unproved = turn{Began: time.Now()}, time.Time{}
			}
		}))
	}
	return errors.Join(errs...)
}

// finish completes a proved task that a hook opened. One that a person opened is
// theirs to finish.
func (e *Engine) finish(ctx context.Context) error {
	tracker, err := e.Host.Tracker(ctx)
	if err != nil {
		return err
	}
	t, err := tracker.Current(ctx)
	if err != nil || t == nil || t.Session == "" {
		return err
	}
	if _, err = tracker.Finish(ctx, *t, ""); fault.Is(err, task.Unproved) && !t.NeedsReview() {
		return nil // more has been edited since
	}
	return err
}
