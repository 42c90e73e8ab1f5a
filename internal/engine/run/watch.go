package run

import (
	"context"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/approval"
)

// Cancel stops a run, in whichever process it is, and returns once it has
// ended. A run that had already ended is returned as it is.
func (e *Engine) Cancel(ctx context.Context, r Run) (Run, error) {
	if r.Status.Ended() {
		return r, nil
	}
	if err := e.Store.RequestCancel(ctx, e.User, r.RunID); err != nil {
		return Run{}, err
	}
	if err := e.withdraw(ctx, r); err != nil {
		return Run{}, err
	}
	if r.Status == harness.PendingApproval {
		a, err := e.Store.Approval(ctx, e.User, r.ApprovalID)
		if err != nil {
			return Run{}, err
		}
		a = a.Decided(approval.Void, "", e.Now())
		r.end(harness.Canceled, canceled(r.RunID), e.Now())
		_, err = e.handover(ctx, Change{Run: r, Approval: &a, Events: []harness.Event{endEvent(r)}})
		// A conflict means that it was approved just now; its owner will see the mark.
		if err != nil && !fault.Is(err, fault.Conflict) {
			return Run{}, err
		}
	}
	return e.Wait(ctx, r.RunID)
}

func canceled(id string) error {
	return fault.New(fault.Canceled, "the run was canceled").
		Fix("`reins diff %s` shows any edits that it made, and `reins retry %[1]s` starts it again.", id)
}

// Wait returns a run once it has ended.
func (e *Engine) Wait(ctx context.Context, id string) (Run, error) {
	r, err := e.await(ctx, id, func(r Run) bool { return r.Status.Ended() })
	if err != nil {
		return r, err
	}
	return e.Landed(ctx, r)
}

// Events hands yield the events of a run whose Seq is above after, until it
// returns false. With follow, it waits for more until the run has ended.
func (e *Engine) Events(ctx context.Context, id string, after int64, follow bool, yield func(harness.Event) bool) error {
	var readErr error
	_, err := e.await(ctx, id, func(r Run) bool {
		// The status was read first, so a run that has ended has no events to come.
		for {
			var page []harness.Event
			if page, readErr = e.Store.Events(ctx, e.User, id, after, maxBatch); len(page) == 0 {
				return readErr != nil || !follow || r.Status.Ended()
			}
			for _, event := range page {
				if after = event.Seq; !yield(event) {
					return true
				}
			}
		}
	})
	if err != nil {
		return err
	}
	return readErr
}

// Await calls look, through any outage of the ledger, until it says that the wait
// is over or fails. Otherwise look says how long to pause.
func (e *Engine) Await(ctx context.Context, subject string, look func() (over bool, pause time.Duration, err error)) error {
	for {
		var over bool
		var pause time.Duration
		if err := e.Patiently(ctx, subject, func() (err error) { over, pause, err = look(); return err }); err != nil || over {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// await polls a run until done says so, and notices if its owner dies meanwhile.
func (e *Engine) await(ctx context.Context, id string, done func(Run) bool) (r Run, err error) {
	err = e.Await(ctx, "run "+id, func() (_ bool, _ time.Duration, err error) {
		if r, err = e.Store.Run(ctx, e.User, id); err != nil || done(r) {
			return true, 0, err
		}
		if r.Sent() {
			return false, farPoll, e.settle(ctx, r)
		}
		return false, Poll, e.settle(ctx, r)
	})
	return r, err
}
