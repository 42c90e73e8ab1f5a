package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

// The phases of a run, in order. Backoff, repair and check may recur.
const (
	phaseWorkspace = "workspace"
	phaseSetup     = "setup"
	phaseRecall    = "recall"
	phaseAgent     = "agent"
	phaseBackoff   = "backoff"
	phaseCheck     = "check"
	phaseRepair    = "repair"
	phaseFinish    = "finish"
)

// An execution is one run under way in this process.
type execution struct {
	*Engine
	rec   *recorder
	env   envelope
	visit *visit // nil unless this is a worker

	agent  harness.Harness
	turn   harness.Turn // what all of its turns have in common
	launch Launchers
	// cleanups run once the edits have been captured.
	cleanups []func()
}

// Execute takes a queued run to its end and returns it. How the run fared is in
// its status; an error means that it could not be taken or recorded. Canceling
// ctx cancels the run.
func (e *Engine) Execute(ctx context.Context, id string, observe Observer) (Run, error) {
	return e.ExecuteWatched(ctx, id, Watch{Observe: observe})
}

// ExecuteWatched is [Engine.Execute] for a run that shares a budget.
func (e *Engine) ExecuteWatched(ctx context.Context, id string, watch Watch) (Run, error) {
	r, err := e.claim(context.WithoutCancel(ctx), id)
	if err != nil {
		return Run{}, err
	}
	defer func() { e.Disown("run-"+id, r.Status.Ended()) }()
	if r.Sent() {
		r, err = e.follow(ctx, r, watch)
	} else {
		r, err = e.execute(ctx, r, watch, nil)
	}
	return r, err
}

// execute takes a run that this process has claimed to its end.
func (e *Engine) execute(ctx context.Context, r Run, watch Watch, v *visit) (Run, error) {
	lasting := context.WithoutCancel(ctx)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	budget := r.Request.Budget
	ctx, cancel := context.WithTimeoutCause(ctx, budget.Timeout,
		fault.New(harness.TimedOut, "the run went past its time limit of %s", budget.Timeout).Fix("Raise --timeout, or split the task."))
	defer cancel()

	x := &execution{Engine: e, visit: v, rec: &recorder{
		e: e, ctx: lasting, funds: cmp.Or(watch.Funds, lasting), stop: stop, hide: e.redactor(r.Request), observe: watch.Observe,
		run: r, meter: meter{budget: budget, price: e.Cost, report: watch.Spend, spent: *cmp.Or(r.CostUSD, new(0.0))},
	}}
	var supervisor sync.WaitGroup
	done := make(chan struct{})
	supervisor.Go(func() { x.rec.supervise(done) })
	err := x.work(ctx)
	close(done)
	supervisor.Wait()

	status, cause := outcome(ctx, r.RunID, err)
	r, err = x.finish(lasting, status, cause)
	if x.rec.spending.Load() {
		_ = x.rec.holdToDailyBudget() // the last usage may deserve a warning, but there is nothing left to stop
	}
	if err == nil && e.Ended != nil {
		e.Ended(lasting, r)
	}
	return r, err
}

// claim makes this process the one that executes a queued run, or follows a sent one.
func (e *Engine) claim(ctx context.Context, id string) (r Run, err error) {
	err = e.own(id, func() error {
		if err := e.patiently(ctx, id, func() error { r, err = e.Store.Run(ctx, e.User, id); return err }); err != nil || r.Sent() {
			return err
		}
		if r.Status != harness.Queued {
			return fault.New(fault.Conflict, "run %s is %s, not queued", id, r.Status).Fix("`reins show %s` says where it stands.", id)
		}
		r.Status, r.StartedAt, r.State.Machine = harness.Running, e.Now(), e.Machine
		r, err = e.handoverPatiently(ctx, Change{Run: r})
		return err
	})
	return r, err
}

// outcome names how a run ended. Whatever stopped it comes before the error
// that being stopped gave, and a limit passed by the last event still counts.
func outcome(ctx context.Context, id string, err error) (harness.Status, error) {
	cause := context.Cause(ctx)
	if _, ours := errors.AsType[*fault.Error](cause); cause != nil && !ours {
		cause = canceled(id) // by the caller: a signal, or a deadline of its own
	}
	switch err = cmp.Or(cause, err); {
	case err == nil:
		return harness.Succeeded, nil
	case fault.Is(err, fault.Canceled):
		return harness.Canceled, err
	case fault.Is(err, harness.OwnerLost):
		return harness.Interrupted, err
	}
	return harness.Failed, err
}

// work is the run, from its workspace to its verdict.
func (x *execution) work(ctx context.Context) (err error) {
	x.rec.begin(phaseWorkspace)
	if x.env, err = x.unseal(x.rec.current()); err != nil {
		return err
	}
	if err := x.patiently(ctx, x.rec.current().RunID, x.rec.holdToDailyBudget); err != nil { // it may have waited long for approval
		return err
	}
	if x.visit != nil {
		if err := x.arrive(ctx); err != nil {
			return err
		}
	}
	if err := x.prepare(ctx); err != nil {
		return err
	}
	x.rec.begin(phaseRecall)
	brief, err := x.brief(ctx)
	if err != nil {
		return err
	}
	if err := x.converse(ctx, phaseAgent, brief, ""); err != nil {
		return err
	}
	for !x.env.Plan.Empty() {
		result, err := x.verify(ctx)
		if err != nil {
			return err
		}
		if result.OK || !result.Repairable() || x.rec.current().Repairs >= x.env.Request.Repair {
			return result.Err()
		}
		x.rec.update(func(r *Run) { r.Repairs++ })
		if err := x.converse(ctx, phaseRepair, brief, result.Feedback()); err != nil {
			return err
		}
	}
	return nil
}

// equip gives the run its harness, its private folders and its launchers.
func (x *execution) equip(ctx context.Context, dir string) (err error) {
	r, req := x.rec.current(), x.env.Request
	if x.agent, err = x.Router.Find(x.env.Harness); err != nil {
		return err
	}
	x.turn = harness.Turn{
		Settings: req.Settings, Permissions: req.Permissions, Servers: x.env.Servers,
		Dir: dir, Home: x.sessionDir(r), Temp: x.tempDir(r),
		Emit: x.rec.emit, Conceal: func(secret string) { x.rec.hide.Add(secret) },
	}
	x.turn.Model = x.env.Launch.Model
	if x.turn.SecretEnv, err = x.secrets(req); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(x.turn.Home, 0o700), os.MkdirAll(x.turn.Temp, 0o700)); err != nil {
		return err
	}
	site := Site{RunID: r.RunID, Sealed: r.State.Sealed, Memory: req.Memory, Harness: x.agent, Turn: x.turn, Role: x.env.Role}
	if err := x.patiently(ctx, r.RunID, func() error { x.launch, err = x.Host.Confine(ctx, site); return err }); err != nil {
		return err
	}
	x.turn.Gate = x.launch.Gate
	if explain := x.launch.Explain; explain != nil {
		x.turn.Emit = func(event harness.Event) {
			if x.rec.emit(event); event.Type == harness.EventToolResult && event.Failed {
				explain(event.Text)
			}
		}
	}
	x.addServers(x.launch.Servers)
	x.admitOwnTools()
	x.turn.Launch, x.turn.Sandbox = x.launch.Agent, x.launch.Sandbox
	x.rec.update(func(r *Run) { r.Sandbox = cmp.Or(x.turn.Sandbox.Kind, "off") })
	return x.samePayer(ctx)
}

// addServers leaves the request, whose map and list the turn shares, as it was approved.
func (x *execution) addServers(more map[string]harness.MCPServer) {
	servers := map[string]harness.MCPServer{}
	maps.Copy(servers, x.turn.Servers)
	for name, server := range more {
		if servers[name] = server; !slices.Contains(x.turn.MCPServers, name) {
			x.turn.MCPServers = append(slices.Clip(x.turn.MCPServers), name)
		}
	}
	x.turn.Servers = servers
}

// samePayer stops a run that was approved in a shell with other credentials
// from being billed in a way that nobody was shown.
func (x *execution) samePayer(ctx context.Context) error {
	now, err := x.agent.Prepare(ctx, x.turn)
	if asked := x.env.Launch.Billing; err == nil && now.Billing.Kind != asked.Kind {
		return fault.New(harness.AuthRequired, "the run was to be paid by %s, but here it would be paid by %s", asked, now.Billing).
			Fix("`reins retry %s` asks again with this shell's credentials.", x.rec.current().RunID)
	}
	return err
}

// finish captures what the run left behind, however it ended, and stores its end.
func (x *execution) finish(ctx context.Context, status harness.Status, cause error) (Run, error) {
	x.rec.begin(phaseFinish)
	x.dismiss()
	if err := x.capture(ctx); err != nil {
		x.Warn(err)
		if cause == nil {
			status, cause = harness.Failed, err
		}
	}
	x.leave(ctx)
	r := x.rec.current()
	x.tidy(r, x.rec.hide)
	if x.visit != nil {
		if err := x.depart(ctx); err != nil {
			status, cause = harness.Failed, err
		}
	}

	// Memory and the tree are settled first, so whoever sees the end can rely on both.
	r.end(status, conceal(cause, x.rec.hide), x.Now())
	if x.visit == nil || !fault.Is(x.standing(ctx, r), fault.Conflict) {
		x.learn(ctx, r)
	}
	for _, cleanup := range x.cleanups {
		cleanup()
	}
	return x.rec.finish(status, cause)
}

func (e *Engine) learn(ctx context.Context, r Run) {
	if r.State.Sealed {
		return
	}
	if err := e.afterRestart(ctx, r, func() error { return e.Host.Learn(ctx, r) }); err != nil {
		e.Warn(fmt.Errorf("the outcome was not stored in memory: %w", err))
	}
}
