package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/scope"
)

// An execution is one workflow under way in this process. Only the goroutine
// that called [Engine.Execute] touches w.
type execution struct {
	*Engine
	w       Workflow
	env     envelope
	kind    Driver
	observe Observer

	lasting context.Context // outlives the cancellation of the workflow
	funds   context.Context // ends when the budget is spent
	purse   purse
	began   time.Time // less the time that it ran before a crash

	running int
	ended   chan outcome
	cutOff  bool // the ledger has been waited for in vain
}

type outcome struct {
	run run.Run
	err error
}

// Execute takes a queued workflow to its end and returns it. How it fared is in
// its status; an error means that it could not be taken or recorded. Canceling
// ctx cancels the workflow.
func (e *Engine) Execute(ctx context.Context, id string, observe Observer) (Workflow, error) {
	x := &execution{Engine: e, observe: observe, lasting: context.WithoutCancel(ctx), ended: make(chan outcome)}
	if err := x.claim(id); err != nil {
		return Workflow{}, err
	}
	defer func() { e.Runs.Disown(lockName(id), x.w.Status.Ended()) }()
	x.began = time.Now().Add(-x.w.State.Elapsed)

	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if asked, _ := e.Store.WorkflowCancelRequested(x.lasting, e.Runs.User, id); asked {
		stop(canceled(id))
	}
	watcher.Go(func() { x.watchForCancel(ctx, id, stop) })

	verdict, err := x.work(ctx)
	return x.finish(ctx, verdict, err)
}

// claim makes this process the one that executes a queued workflow.
func (x *execution) claim(id string) error {
	return x.Runs.Own(lockName(id), func() error {
		w, err := x.load(x.lasting, id)
		if err != nil {
			return err
		}
		if w.Status != harness.Queued {
			return fault.New(fault.Conflict, "workflow %s is %s, not queued", id, w.Status).Fix("`reins workflow show %s` says where it stands.", id)
		}
		w.Status, w.StartedAt, w.State.Machine = harness.Running, cmp.Or(w.StartedAt, x.Runs.Now()), x.Runs.Machine
		x.w, err = x.change(x.lasting, Change{Workflow: w})
		return err
	})
}

func (x *execution) watchForCancel(ctx context.Context, id string, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(2 * run.Poll)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// A failed read is tried again at the next tick.
			if asked, _ := x.Store.WorkflowCancelRequested(x.lasting, x.Runs.User, id); asked {
				stop(canceled(id))
			}
		}
	}
}

// work runs the steps, and has the driver judge them. Its error is what kept the
// steps from running their course.
func (x *execution) work(ctx context.Context) (_ Verdict, err error) {
	if x.env, err = x.unseal(x.w); err != nil {
		return Verdict{}, err
	}
	if x.kind, err = x.driver(x.w.Kind); err != nil {
		return Verdict{}, err
	}
	limit := x.env.Spec.Budget
	x.purse.limit = limit
	x.funds, x.purse.empty = context.WithCancelCause(x.lasting)
	defer x.purse.empty(nil)
	x.purse.charge(*cmp.Or(x.w.CostUSD, new(0.0)), x.w.Usage)
	timed, cancel := ctx, func() {}
	if limit.Timeout > 0 {
		timed, cancel = context.WithDeadlineCause(ctx, x.began.Add(limit.Timeout),
			fault.New(harness.TimedOut, "the workflow went past its time limit of %s", limit.Timeout).Fix("Raise --timeout, or split the task."))
	}
	defer cancel()

	x.recall(timed)
	failure := x.drive(timed)
	limited := cmp.Or(context.Cause(timed), context.Cause(x.funds))
	var verdict Verdict
	err = x.patiently(ctx, func() error { verdict, err = x.kind.Verdict(ctx, x.view()); return err })
	if verdict.Failure != nil {
		verdict.Failure = cmp.Or(limited, verdict.Failure)
	}
	if x.env.Spec.Apply && cmp.Or(failure, err, verdict.Failure, ctx.Err()) == nil {
		err = x.apply(verdict.Winner)
	}
	return verdict, cmp.Or(failure, err)
}

// apply brings a run's edits into the checkout, and lets its worktree go.
func (x *execution) apply(id string) error {
	i := slices.IndexFunc(x.w.Runs, func(r run.Run) bool { return r.RunID == id })
	if i < 0 {
		return nil
	}
	r, _, err := x.Runs.Apply(x.lasting, x.w.Runs[i])
	if f := fault.From(err); f != nil {
		return fault.New(f.Code, "run %s won, but was not applied: %w", id, err).Fix("%s Then `reins apply %s`.", f.Remedy, id)
	}
	x.w.Runs[i] = r
	x.shed([]string{id})
	return nil
}

// recall fetches the one pack of the workflow. The next save stores it.
func (x *execution) recall(ctx context.Context) {
	shares := func(p run.Pin) bool { return p.Envelope.Request.Memory == "" }
	if x.w.State.Pack != nil || !slices.ContainsFunc(x.env.Pins, shares) {
		return
	}
	pack, err := x.Runs.Recall(ctx, x.w.Workspace, x.w.Task)
	if err != nil {
		x.Runs.Warn(fmt.Errorf("the workflow goes on without memory: %w", err))
		pack = run.Recalled{}
	}
	x.w.State.Pack = &pack
}

// drive starts steps as the driver says, and returns when none is running.
func (x *execution) drive(ctx context.Context) (failure error) {
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	for {
		if ctx.Err() == nil && x.funds.Err() == nil {
			if err := x.advance(ctx, halt); err != nil && ctx.Err() == nil {
				failure = err
				halt(err)
			}
		}
		if x.running == 0 {
			return failure
		}
		end := <-x.ended
		x.running--
		if err := cmp.Or(end.err, x.absorb(end.run)); err != nil && failure == nil {
			failure = err
			halt(err)
		}
	}
}

// view is the workflow as its driver sees it, with nothing redacted from the spec.
func (x *execution) view() Workflow {
	w := x.w
	w.Spec, w.Pins, w.Runs = x.env.Spec, x.env.Pins, slices.Clone(w.Runs)
	return w
}

// advance makes the driver's next move.
func (x *execution) advance(ctx context.Context, halt context.CancelCauseFunc) error {
	var move Move
	if err := x.patiently(ctx, func() (err error) { move, err = x.kind.Next(ctx, x.view()); return err }); err != nil {
		return err
	}
	x.shed(move.Shed)
	if move.Halt {
		halt(fault.New(fault.Canceled, "the workflow no longer needed this run").Fix("`reins workflow show %s` shows its verdict.", x.w.ID))
		move.Start = nil
	}
	first := len(x.w.Steps)
	names := map[string]bool{}
	for _, step := range x.w.Steps {
		names[step.Name] = true
	}
	for _, step := range move.Start {
		step.Name, step.RunID = cmp.Or(step.Name, step.Stage), scope.NewID()
		if !names[step.Name] && x.running+len(x.w.Steps)-first < x.w.Parallel {
			x.w.Steps, names[step.Name] = append(x.w.Steps, step), true
		}
	}
	if move.Notes != nil {
		x.w.State.Notes = move.Notes
	}
	if move.Notes == nil && len(x.w.Steps) == first {
		return nil
	}
	if err := x.save(); err != nil {
		return err
	}
	for _, step := range x.w.Steps[first:] {
		if err := x.start(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) shed(ids []string) {
	for i, r := range x.w.Runs {
		if r.Worktree == "" || !slices.Contains(ids, r.RunID) {
			continue
		}
		if r, err := x.Runs.Shed(x.lasting, r); err != nil {
			x.Runs.Warn(err)
		} else {
			x.w.Runs[i] = r
		}
	}
}

// patiently rides out an outage of the ledger, but does not wait twice for one.
func (x *execution) patiently(ctx context.Context, try func() error) error {
	if x.cutOff {
		return try()
	}
	err := x.Runs.Patiently(ctx, "workflow "+x.w.ID, try)
	x.cutOff = fault.Is(err, fault.Unavailable) && ctx.Err() == nil
	return err
}

func (x *execution) save() error {
	x.w.State.Elapsed = time.Since(x.began)
	x.w.total()
	return x.patiently(x.lasting, func() (err error) {
		if x.w, err = x.change(x.lasting, Change{Workflow: x.w}); !fault.Is(err, fault.Conflict) {
			return err
		}
		// An earlier try may have been stored with its answer lost. No other writer has this Elapsed.
		stored, readErr := x.Store.Workflow(x.lasting, x.Runs.User, x.w.ID)
		if readErr != nil || stored.State.Elapsed != x.w.State.Elapsed {
			return cmp.Or(readErr, err)
		}
		x.w.State.Epoch = stored.State.Epoch
		return nil
	})
}

// finish stores the verdict. A cancel comes before whatever error it gave.
func (x *execution) finish(ctx context.Context, v Verdict, failure error) (Workflow, error) {
	w := &x.w
	w.CachedFrom = v.CachedFrom
	if w.Answer = redact.String(v.Answer); v.Report != nil {
		report, err := json.Marshal(v.Report)
		w.Report, failure = report, errors.Join(failure, err)
	}
	switch failure = cmp.Or(failure, v.Failure); {
	case ctx.Err() != nil:
		w.end(harness.Canceled, canceled(w.ID), x.Runs.Now())
	case failure != nil:
		w.end(harness.Failed, failure, x.Runs.Now())
	default:
		w.end(harness.Succeeded, nil, x.Runs.Now())
	}
	if w.Verified = w.OK && v.Verified; w.OK && v.Winner != "" {
		w.Winner = &v.Winner
		w.Verified = v.Verified || slices.ContainsFunc(w.Runs, func(r run.Run) bool { return r.RunID == v.Winner && r.Verified })
	}
	err := x.save()
	return x.w, err
}
