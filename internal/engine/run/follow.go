package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/workspace"
)

// farPoll is how often a sent run is looked at, since each look costs the server.
const farPoll = 250 * time.Millisecond

// A follower stands in for the execution of a sent run: it passes on events,
// spending and cancellation.
type follower struct {
	*Engine
	watch    Watch
	seen     int64
	phase    string
	canceled bool
}

// follow returns a sent run once it has ended and its edits are where they would
// be had it run here.
func (e *Engine) follow(ctx context.Context, r Run, watch Watch) (Run, error) {
	f, lasting := follower{Engine: e, watch: watch}, context.WithoutCancel(ctx)
	for {
		broke := watch.Funds != nil && watch.Funds.Err() != nil && f.phase != phaseCheck && f.phase != phaseFinish
		if err := e.patiently(lasting, r.RunID, func() error { return f.look(lasting, &r, ctx.Err() != nil || broke) }); err != nil {
			return r, err
		}
		if r.Status.Ended() {
			return e.land(lasting, r)
		}
		time.Sleep(farPoll)
	}
}

func (f *follower) look(ctx context.Context, r *Run, cancel bool) error {
	now, err := f.Store.Run(ctx, f.User, r.RunID)
	if err != nil {
		return err
	}
	*r = now
	for { // the status was read first, so a run that has ended has no events to come
		page, err := f.Store.Events(ctx, f.User, r.RunID, f.seen, maxBatch)
		if err != nil {
			return err
		}
		for _, event := range page {
			f.pass(event, r.Result)
		}
		if len(page) < maxBatch {
			break
		}
	}
	if cancel && !f.canceled {
		if err := cmp.Or(f.Store.RequestCancel(ctx, f.User, r.RunID), f.withdraw(ctx, *r)); err != nil {
			return err
		}
		f.canceled = true
	}
	return f.settle(ctx, *r)
}

func (f *follower) pass(event harness.Event, result harness.Result) {
	if f.seen = event.Seq; event.Type == harness.EventPhase {
		f.phase = event.Text
	}
	if event.Type == harness.EventUsage && event.Usage != nil && f.watch.Spend != nil {
		usd, _ := f.Cost(cmp.Or(event.Model, result.Model), *event.Usage, event.Time)
		f.watch.Spend(usd, *event.Usage)
	}
	if f.watch.Observe != nil {
		f.watch.Observe(event, result)
	}
}

// needsFollower reports whether the edits of a sent run belong on this machine
// unasked: in the checkout, or in a worktree for the next step of a workflow.
func (r Run) needsFollower() bool {
	return r.Sent() && r.Request.Write && (!r.Request.Isolate || r.WorkflowID != "") && !r.State.Away.Landed
}

// land brings home the edits of a sent run that has ended. If they do not fit,
// they stay unapplied.
func (e *Engine) land(ctx context.Context, r Run) (Run, error) {
	if !r.needsFollower() || r.State.After == nil {
		return r, nil
	}
	bring := e.landInPlace
	if r.Request.Isolate {
		bring = e.landApart
	}
	var events []harness.Event
	if err := bring(ctx, &r); err != nil {
		err = fmt.Errorf("the edits of run %s were not brought here; `reins apply %[1]s` tries again: %w", r.RunID, err)
		e.Warn(err)
		events = append(events, harness.Event{Type: harness.EventNotice, Time: e.Now(), Text: err.Error()})
	}
	r.State.Away.Landed = true
	return e.handoverPatiently(ctx, Change{Run: r, Events: events})
}

func (e *Engine) landInPlace(ctx context.Context, r *Run) error {
	w, err := e.Host.Workspace(ctx, r.Workspace)
	if err != nil {
		return err
	}
	unlock, err := e.lockEdits(ctx, w.Root)
	if err != nil {
		return err
	}
	defer unlock()
	from, to, release, err := e.edited(ctx, *r)
	if err != nil {
		return err
	}
	defer release()
	before, err := w.Snapshot(ctx)
	if err != nil {
		return err
	}
	var after workspace.Snapshot
	if _, err = w.Merge(ctx, from, to); err == nil {
		after, err = w.Snapshot(ctx)
	}
	if err != nil {
		e.release(ctx, *r, &before)
		return err
	}
	if after.Content == r.State.After.Content {
		r.State.Left = after.State
	}
	if r.State.Before, r.State.After = &before, &after; r.Edits != "" {
		r.Edits = Applied
	}
	return nil
}

// landApart makes here the worktree that the run had on its worker.
func (e *Engine) landApart(ctx context.Context, r *Run) error {
	var o order
	if err := e.Unseal(orderOf(r.RunID), r.State.Away.Order, &o); err != nil {
		return err
	}
	start, startErr := e.parcel(ctx, r.RunID, outbound)
	edits, editsErr := e.parcel(ctx, r.RunID, inbound)
	w, err := e.Host.Workspace(ctx, r.Workspace)
	if err := errors.Join(startErr, editsErr, err); err != nil {
		return err
	}
	committed, err := w.SnapshotOf(ctx, o.Commit)
	if err != nil {
		return err
	}
	defer e.release(ctx, *r, &committed)
	left, err := w.Overlay(ctx, committed, start, edits)
	if err != nil {
		return err
	}
	defer e.release(ctx, *r, &left)
	worktree, err := w.Isolate(ctx, e.worktreeDir(*r), left)
	if err != nil {
		return err
	}
	tree, err := worktree.Fingerprint(ctx)
	r.Worktree, r.State.Left = worktree.Root, tree.State
	return err
}

// edited returns the snapshots that a run's changes lead from and to. Those of a
// sent run come from the store, and last until release is called.
func (e *Engine) edited(ctx context.Context, r Run) (from, to workspace.Snapshot, release func(), err error) {
	if !r.Sent() {
		return *r.State.Before, *r.State.After, func() {}, nil
	}
	parcel, err := e.parcel(ctx, r.RunID, inbound)
	if parcel == nil {
		return from, to, nil, cmp.Or[error](err, fault.New(workspace.SnapshotLost, "the worker of run %s returned no edits", r.RunID).Fix("`reins show %s` says why.", r.RunID))
	}
	w, err := e.snapshots(ctx)
	if err == nil {
		from, to, err = w.Unpack(ctx, parcel)
	}
	return from, to, func() { e.release(ctx, r, &from, &to) }, err
}

// Landed gives the follower of a run that has just ended a moment to bring its
// edits home, so that whoever sees the end can rely on the checkout.
func (e *Engine) Landed(ctx context.Context, r Run) (_ Run, err error) {
	const moment = 5 * time.Second
	for err == nil && r.needsFollower() && r.Status.Ended() && r.State.After != nil && !e.Elsewhere(r.State.Machine) && time.Since(r.EndedAt).Abs() < moment {
		time.Sleep(2 * Poll)
		r, err = e.Store.Run(ctx, e.User, r.RunID)
	}
	return r, err
}
