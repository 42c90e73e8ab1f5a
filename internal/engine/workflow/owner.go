package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/approval"
)

func lockName(id string) string { return "workflow-" + id }

// Detach has start launch another process that will execute a queued workflow,
// and keeps the workflow alive until that process has taken it.
func (e *Engine) Detach(ctx context.Context, w Workflow, start func() error) (Workflow, error) {
	defer e.Runs.Disown(lockName(w.ID), false)
	if err := start(); err != nil {
		return Workflow{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return e.await(ctx, w.ID, func(s harness.Status) bool { return s != harness.Queued })
}

// Wait returns a workflow once it has ended.
func (e *Engine) Wait(ctx context.Context, id string) (Workflow, error) {
	return e.await(ctx, id, harness.Status.Ended)
}

// await polls a workflow until done says so, and notices if its owner dies meanwhile.
func (e *Engine) await(ctx context.Context, id string, done func(harness.Status) bool) (w Workflow, err error) {
	err = e.Runs.Await(ctx, "workflow "+id, func() (_ bool, _ time.Duration, err error) {
		if w, err = e.Store.Workflow(ctx, e.Runs.User, id); err != nil {
			return true, 0, err
		}
		if !done(w.Status) {
			return false, run.Poll, e.settle(ctx, w)
		}
		w, err = e.load(ctx, id)
		return true, 0, err
	})
	return w, err
}

// Cancel stops a workflow and all its runs, in whichever process they are, and
// returns once it has ended. One that was interrupted can then not be resumed.
func (e *Engine) Cancel(ctx context.Context, w Workflow) (_ Workflow, err error) {
	if w.Status.Ended() && w.Status != harness.Interrupted {
		return w, nil
	}
	if err := e.Store.RequestWorkflowCancel(ctx, e.Runs.User, w.ID); err != nil {
		return Workflow{}, err
	}
	for {
		if w, err = e.await(ctx, w.ID, func(s harness.Status) bool { return s != harness.Queued && s != harness.Running }); err != nil {
			return w, err
		}
		var decided *approval.Approval
		if w.Status == harness.PendingApproval {
			a, err := e.Runs.Store.Approval(ctx, e.Runs.User, w.ApprovalID)
			if err != nil {
				return w, err
			}
			decided = new(a.Decided(approval.Void, "", e.Runs.Now()))
		} else if w.Status != harness.Interrupted {
			return w, nil
		}
		for i, r := range w.Runs { // one that was sent to a worker has outlived the crash
			if w.Runs[i], err = e.Runs.Cancel(ctx, r); err != nil {
				return w, err
			}
		}
		w.total()
		w.end(harness.Canceled, canceled(w.ID), e.Runs.Now())
		// A conflict means that it was approved or resumed just now; its owner will see the mark.
		if w, err = e.change(ctx, Change{Workflow: w, Decide: decided}); !fault.Is(err, fault.Conflict) {
			return w, err
		}
	}
}

func canceled(id string) error {
	return fault.New(fault.Canceled, "the workflow was canceled").
		Fix("`reins workflow show %s` lists what its runs did, and `reins workflow rerun %[1]s` starts it again.", id)
}

// Recover settles what no process is left to settle: it marks workflows whose
// owner died as interrupted, and ends those whose approval has expired.
func (e *Engine) Recover(ctx context.Context) error {
	open, err := e.Store.Workflows(ctx, e.Runs.User, Filter{Statuses: []harness.Status{harness.PendingApproval, harness.Queued, harness.Running}})
	for _, w := range open {
		err = errors.Join(err, e.settle(ctx, w))
	}
	return err
}

func (e *Engine) settle(ctx context.Context, w Workflow) (err error) {
	if w.Status == harness.PendingApproval {
		err = e.expire(ctx, w)
	} else if !e.Runs.Elsewhere(w.State.Machine) {
		// Its lock file stays, for whoever resumes it.
		err = e.Runs.IfOwnerless(lockName(w.ID), func() (bool, error) { return false, e.interrupt(ctx, w.ID) })
	}
	if fault.Is(err, fault.Conflict) {
		return nil // another process got there first
	}
	return err
}

func (e *Engine) expire(ctx context.Context, w Workflow) error {
	a, err := e.Runs.Store.Approval(ctx, e.Runs.User, w.ApprovalID)
	if err == nil && a.Lapsed(e.Runs.Now()) {
		if _, err = e.refuse(ctx, w, a.Decided(approval.Expired, "", e.Runs.Now()), harness.Canceled); fault.Is(err, approval.CodeExpired) {
			return nil // another process got there first
		}
	}
	return err
}

func (e *Engine) interrupt(ctx context.Context, id string) error {
	if err := e.Runs.Recover(ctx); err != nil {
		return err
	}
	// The owner may have finished, and let go, since the workflow was listed.
	w, err := e.load(ctx, id)
	if err != nil || w.Status != harness.Queued && w.Status != harness.Running || e.Runs.Elsewhere(w.State.Machine) {
		return err
	}
	w.end(harness.Interrupted, fault.New(harness.OwnerLost, "the Reins process that owned the workflow ended before the workflow did").
		Fix("`reins workflow resume %s` carries on, and repeats no step that finished.", id), e.Runs.Now())
	_, err = e.change(ctx, Change{Workflow: w})
	return err
}
