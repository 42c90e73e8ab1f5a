package app

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/process"
)

// engine returns the run engine, once it has settled the runs of dead processes.
func (a *App) engine(ctx context.Context) (*run.Engine, error) {
	e, err := a.runs.get(func() (*run.Engine, error) { return a.newEngine(ctx) })
	if err != nil {
		return nil, err
	}
	if err := e.Recover(ctx); err != nil && ctx.Err() == nil {
		a.warn(err)
	}
	return e, nil
}

func (a *App) newEngine(ctx context.Context) (*run.Engine, error) {
	c, err := a.Config()
	if err != nil {
		return nil, err
	}
	ledger, user, err := a.userLedger(ctx)
	if err != nil {
		return nil, err
	}
	machine, err := a.machine()
	if err != nil {
		return nil, err
	}
	e := &run.Engine{
		Store: ledger, User: user, Router: a.router(c), Host: runHost{a},
		Machine: machine, Shared: a.sharesLedger(), SharedKey: sharedKey(ctx, ledger, user, c.Database.Key),
		Defaults: c.Run, Servers: c.MCP, StateDir: a.statePath(), WorkDir: a.workPath(),
		Cast: a.cast, Cost: a.cost, Afford: a.afford, Ended: a.exportTrace, Getenv: a.getenv, Now: a.now, Warn: a.warn,
	}
	if a.stores.owner == a { // its Close ends the ledger, and so every run's means to go on
		a.closeLater(e)
	}
	return a.equipSending(e, c, ledger), nil
}

// withRun finds the run that id names and acts on it.
func (a *App) withRun(ctx context.Context, id string, act func(*run.Engine, run.Run) (run.Run, error)) (run.Run, error) {
	e, err := a.engine(ctx)
	if err != nil {
		return run.Run{}, err
	}
	r, err := e.Find(ctx, a.dir, id)
	if err == nil {
		r, err = e.Landed(ctx, r)
	}
	if err != nil {
		return run.Run{}, err
	}
	return act(e, r)
}

// Submit records a request; see [run.Engine.Submit]. Relative paths in it start
// from the App's folder.
func (a *App) Submit(ctx context.Context, req harness.Request) (run.Run, error) {
	e, err := a.engine(ctx)
	if err != nil {
		return run.Run{}, err
	}
	if err := a.mayNest(); err != nil {
		return run.Run{}, err
	}
	if _, err := a.prices(); err != nil {
		return run.Run{}, err
	}
	if !filepath.IsAbs(req.Workspace) {
		req.Workspace = filepath.Join(a.dir, req.Workspace)
	}
	if req.Workspace, err = a.unalias(req.Workspace); err != nil {
		return run.Run{}, err
	}
	if req.Continue != "" {
		earlier, err := e.Find(ctx, req.Workspace, req.Continue)
		if err != nil {
			return run.Run{}, err
		}
		req = agent.Follow(earlier, req)
	}
	r, err := e.Submit(ctx, req, a.insideRun())
	return a.underGrant(ctx, r, err)
}

// Retry submits the request of an earlier run again.
func (a *App) Retry(ctx context.Context, id string, allowDirty bool) (run.Run, error) {
	return a.withRun(ctx, id, func(e *run.Engine, r run.Run) (run.Run, error) {
		if err := a.mayNest(); err != nil {
			return run.Run{}, err
		}
		r, err := e.Retry(ctx, r, allowDirty, a.insideRun())
		return a.underGrant(ctx, r, err)
	})
}

// Execute takes a queued run to its end in this process.
func (a *App) Execute(ctx context.Context, id string, observe run.Observer) (run.Run, error) {
	e, err := a.engine(context.WithoutCancel(ctx))
	if err != nil {
		return run.Run{}, err
	}
	defer a.retainLater(ctx)
	return e.Execute(ctx, id, observe)
}

// Detach hands a run, if it is queued, to a new process of the reins command.
func (a *App) Detach(ctx context.Context, r run.Run) (run.Run, error) {
	if r.Status != harness.Queued {
		return r, nil
	}
	e, err := a.engine(ctx)
	if err != nil {
		return run.Run{}, err
	}
	return e.Detach(ctx, r, func() error { return a.spawn(a.dir, "execute", r.RunID) })
}

// spawn starts this program again in dir, to outlive this process.
func (a *App) spawn(dir string, args ...string) error {
	return process.Detach(process.Spec{Args: args, Dir: dir, Env: a.ownEnviron()})
}

// ownEnviron is the environment in which another process finds this App's state.
func (a *App) ownEnviron() []string { return append(slices.Clone(a.environ), "REINS_HOME="+a.home) }

// Run returns the run that an ID, the start of one, or "last" names.
func (a *App) Run(ctx context.Context, id string) (run.Run, error) {
	return a.withRun(ctx, id, func(_ *run.Engine, r run.Run) (run.Run, error) { return r, nil })
}

// Runs lists the runs and sessions of this project, or of all projects.
func (a *App) Runs(ctx context.Context, f run.Filter, all bool) ([]run.Run, error) {
	e, err := a.engine(ctx)
	if err != nil {
		return nil, err
	}
	return run.WithSessions(f, func(f run.Filter) ([]run.Run, error) {
		if all {
			return e.Store.Runs(ctx, e.User, f)
		}
		return e.List(ctx, a.dir, f)
	})
}

// Events hands yield the events of a run whose Seq is above after, until it
// returns false. With follow, it waits for more until the run has ended.
func (a *App) Events(ctx context.Context, id string, after int64, follow bool, yield func(harness.Event) bool) error {
	_, err := a.withRun(ctx, id, func(e *run.Engine, r run.Run) (run.Run, error) {
		return r, e.Events(ctx, r.RunID, after, follow, yield)
	})
	return err
}

// Wait returns a run once it has ended.
func (a *App) Wait(ctx context.Context, id string) (run.Run, error) {
	return a.withRun(ctx, id, func(e *run.Engine, r run.Run) (run.Run, error) { return e.Wait(ctx, r.RunID) })
}

// Cancel stops a run and returns it once it has ended.
func (a *App) Cancel(ctx context.Context, id string) (run.Run, error) {
	return a.withRun(ctx, id, func(e *run.Engine, r run.Run) (run.Run, error) { return e.Cancel(ctx, r) })
}

// DeleteRun removes a run that has ended, and returns what it was.
func (a *App) DeleteRun(ctx context.Context, id string, keepScratch bool) (run.Run, error) {
	if err := a.requirePerson("delete a run"); err != nil {
		return run.Run{}, err
	}
	return a.withRun(ctx, id, func(e *run.Engine, r run.Run) (run.Run, error) {
		if r.WorkflowID != "" {
			return r, fault.New(fault.Conflict, "run %s is a step of workflow %s", r.RunID, r.WorkflowID).
				Fix("`reins workflow delete %s` removes it with all its runs.", r.WorkflowID)
		}
		if err := e.Delete(ctx, r, keepScratch); err != nil {
			return r, err
		}
		return r, a.forgetProof(ctx, r.RunID)
	})
}
