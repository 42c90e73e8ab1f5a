package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
)

// enqueue records the run of a step once, however often it must try.
func (x *execution) enqueue(pin run.Pin, at run.Place) (r run.Run, err error) {
	err = x.patiently(x.lasting, func() error {
		if r, err = x.Runs.Enqueue(x.lasting, pin, at); fault.Is(err, fault.Conflict) { // its ID is taken
			if stored, readErr := x.Runs.Store.Run(x.lasting, x.Runs.User, at.RunID); !fault.Is(readErr, fault.NotFound) {
				r, err = stored, readErr
			}
		}
		return err
	})
	return r, err
}

// start records the run of a step, and sets it going.
func (x *execution) start(ctx context.Context, step Step) error {
	i := slices.IndexFunc(x.env.Spec.Stages, func(s Stage) bool { return s.Name == step.Stage })
	if i < 0 {
		return fmt.Errorf("the %s driver chose %q, which is not a stage", x.w.Kind, step.Stage)
	}
	pin := x.env.Pins[i]
	place := run.Place{
		RunID: step.RunID, WorkflowID: x.w.ID, Step: step.Name, Context: step.Context, Worktree: step.Worktree, Pack: x.w.State.Pack,
		Grant: run.Grant{ApprovalID: x.w.ApprovalID, Approver: x.w.Approver, Tree: x.covered(pin, step)},
	}
	r, err := x.enqueue(pin, place)
	if err != nil {
		return err
	}
	x.w.Runs = append(x.w.Runs, r)

	watch := run.Watch{Spend: x.purse.charge, Funds: x.funds}
	if x.observe != nil {
		watch.Observe = func(event harness.Event, result harness.Result) { x.observe(step.Name, event, result) }
	}
	x.running++
	go func() {
		ended, err := x.Runs.ExecuteWatched(ctx, r.RunID, watch)
		x.ended <- outcome{ended, err}
	}()
	return nil
}

// covered is the one state of its tree that the approval lets a step start from.
func (x *execution) covered(pin run.Pin, step Step) string {
	state := x.w.State.Trees[pin.Root]
	for _, r := range x.w.Runs {
		if step.Worktree != "" && r.Worktree == step.Worktree {
			state = cmp.Or(r.State.Left, state)
		}
	}
	return state
}

// absorb takes in a run that has ended. If it started from a tree that the
// approval covers, the approval now covers the tree that it left.
func (x *execution) absorb(r run.Run) error {
	i := slices.IndexFunc(x.w.Runs, func(other run.Run) bool { return other.RunID == r.RunID })
	if i < 0 {
		return nil // it could not be taken, and its error says so
	}
	x.w.Runs[i] = r
	if before := r.State.Before; r.State.Left != "" && x.w.State.Trees[before.Root] == before.State {
		x.w.State.Trees[before.Root] = r.State.Left
	}
	return x.save()
}
