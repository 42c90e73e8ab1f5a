package run

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/approval"
)

// Poll is how often one process looks for what another has written.
const Poll = 25 * time.Millisecond

func (e *Engine) lockFile(name string) (*flock.Flock, error) {
	dir := filepath.Join(e.StateDir, "locks")
	return flock.New(filepath.Join(dir, name)), os.MkdirAll(dir, 0o700)
}

func (e *Engine) own(id string, write func() error) error { return e.Own("run-"+id, write) }

// Own makes the write that gives this process a run or a workflow, which name
// stands for. The lock is shared, so that either can pass to a detached process
// with no moment of being ownerless.
func (e *Engine) Own(name string, write func() error) error {
	lock, err := e.lockFile(name)
	if err == nil {
		err = lock.RLock()
	}
	if err != nil {
		return err
	}
	if err := write(); err != nil {
		return errors.Join(err, lock.Close())
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.owned == nil {
		e.owned = map[string]*flock.Flock{}
	}
	earlier := e.owned[name]
	e.owned[name] = lock
	if earlier != nil {
		return earlier.Close()
	}
	return nil
}

// Disown reverses [Engine.Own]. The lock file is removed only for what is over.
func (e *Engine) Disown(name string, over bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if lock := e.owned[name]; lock != nil {
		delete(e.owned, name)
		release(lock, over)
	}
}

// Close disowns whatever is left, as the end of the process would.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, lock := range e.owned {
		release(lock, false)
	}
	clear(e.owned)
	return nil
}

// IfOwnerless calls settle, and keeps owners out meanwhile, if no live process
// owns name. settle reports whether what name stands for is over for good.
func (e *Engine) IfOwnerless(name string, settle func() (over bool, err error)) error {
	lock, err := e.lockFile(name)
	if err != nil {
		return err
	}
	if free, err := lock.TryLock(); !free {
		return err
	}
	over, err := settle()
	release(lock, over && err == nil)
	return err
}

func release(lock *flock.Flock, remove bool) {
	_ = lock.Close() // the lock goes with the descriptor, whatever close reports
	if remove {
		_ = os.Remove(lock.Path()) // a stray empty file does no harm
	}
}

// Detach has start launch another process that will execute a queued run, and
// keeps the run alive until that process has taken it.
func (e *Engine) Detach(ctx context.Context, r Run, start func() error) (Run, error) {
	defer e.Disown("run-"+r.RunID, false)
	if r.Sent() && !r.needsFollower() {
		return r, nil
	}
	if err := start(); err != nil || r.Sent() {
		return r, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return e.await(ctx, r.RunID, func(r Run) bool { return r.Status != harness.Queued })
}

func treeLock(root string) string {
	sum := sha256.Sum256([]byte(root))
	return "tree-" + hex.EncodeToString(sum[:12])
}

// lockEdits keeps every other run, undo and apply out of a tree.
func (e *Engine) lockEdits(ctx context.Context, root string) (unlock func(), err error) {
	lock, err := e.lockFile(treeLock(root))
	if err != nil {
		return nil, err
	}
	// Others take the lock for an instant, only to see whether it is free.
	brief, cancel := context.WithTimeout(ctx, 10*Poll)
	defer cancel()
	if _, err := lock.TryLockContext(brief, Poll); err != nil {
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
		return nil, fault.New(CodeBusy, "another run is editing %s", root).
			Fix("Wait for it or cancel it (`reins runs` lists it), or use --isolate.")
	}
	return func() { release(lock, false) }, nil
}

// Recover settles what no process is left to settle: it marks runs whose owner
// died as interrupted, cancels runs whose approval has expired, and finishes an
// apply or an undo that was cut short.
func (e *Engine) Recover(ctx context.Context) error {
	open, err := e.Store.Runs(ctx, e.User, Filter{Statuses: []harness.Status{harness.PendingApproval, harness.Queued, harness.Running}, Unsent: true})
	errs := []error{err, e.Reap(ctx), e.resumeMoves(ctx)}
	for _, r := range open {
		errs = append(errs, e.settle(ctx, r))
	}
	return errors.Join(errs...)
}

func (e *Engine) settle(ctx context.Context, r Run) (err error) {
	if r.Status == harness.PendingApproval {
		err = e.expire(ctx, r)
	} else if r.Sent() {
		err = e.Reap(ctx)
	} else if !e.Elsewhere(r.State.Machine) {
		err = e.IfOwnerless("run-"+r.RunID, func() (bool, error) { return true, e.interrupt(ctx, r.RunID) })
	}
	if fault.Is(err, fault.Conflict) {
		return nil // another process got there first
	}
	return err
}

func (e *Engine) expire(ctx context.Context, r Run) error {
	a, err := e.Store.Approval(ctx, e.User, r.ApprovalID)
	if err == nil && a.Lapsed(e.Now()) {
		_, err = e.refuse(ctx, r, a.Decided(approval.Expired, "", e.Now()), harness.Canceled)
	}
	return err
}

func (e *Engine) interrupt(ctx context.Context, id string) error {
	// The owner may have finished, and let go, since the run was listed.
	r, err := e.Store.Run(ctx, e.User, id)
	if err != nil || r.Status.Ended() || r.Sent() || e.Elsewhere(r.State.Machine) {
		return err
	}
	if err := e.captureEdits(ctx, &r); err != nil {
		e.Warn(err)
	}
	e.tidy(r, e.redactor(r.Request))
	again := "retry " + r.RunID
	if r.WorkflowID != "" {
		again = "workflow resume " + r.WorkflowID
	}
	r.end(harness.Interrupted, fault.New(harness.OwnerLost, "the Reins process that owned the run ended before the run did").
		Fix("`reins diff %s` shows any edits that it made, and `reins %s` starts it again.", r.RunID, again), e.Now())
	_, err = e.handover(ctx, Change{Run: r, Events: []harness.Event{endEvent(r)}})
	return err
}
