package app

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/escalate"
	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/engine/panel"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/store/sqlstore"
)

// drivers names every kind of workflow.
func (a *App) drivers(runs *run.Engine, ledger *sqlstore.Ledger) map[string]workflow.Driver {
	return map[string]workflow.Driver{
		suite.Kind:           a.evalDriver(),
		escalate.Kind:        a.cachedDriver(runs, ledger, a.cascadeDriver(runs, ledger)),
		panel.Kind:           a.cachedDriver(runs, ledger, panel.Driver{}),
		workflow.KindPlan:    workflow.Plan{},
		workflow.KindCompare: workflow.Compare{},
		workflow.KindRace:    workflow.Race{Runs: runs},
	}
}

// workflows returns the workflow engine, once it has settled the workflows of dead processes.
func (a *App) workflows(ctx context.Context) (*workflow.Engine, error) {
	runs, err := a.engine(ctx)
	if err != nil {
		return nil, err
	}
	ledger, err := a.ledger(ctx)
	if err != nil {
		return nil, err
	}
	e := &workflow.Engine{Runs: runs, Store: ledger, Drivers: a.drivers(runs, ledger)}
	if err := e.Recover(ctx); err != nil && ctx.Err() == nil {
		a.warn(err)
	}
	return e, nil
}

type workflowAct func(*workflow.Engine, context.Context, workflow.Workflow) (workflow.Workflow, error)

// withWorkflow finds the workflow that id names and acts on it.
func (a *App) withWorkflow(ctx context.Context, id string, act workflowAct) (workflow.Workflow, error) {
	e, err := a.workflows(ctx)
	if err != nil {
		return workflow.Workflow{}, err
	}
	w, err := e.Find(ctx, a.dir, id)
	if err != nil || act == nil {
		return w, err
	}
	return act(e, ctx, w)
}

// SubmitWorkflow records a spec; see [workflow.Engine.Submit]. Its workspace
// starts from the App's folder.
func (a *App) SubmitWorkflow(ctx context.Context, spec workflow.Spec) (w workflow.Workflow, err error) {
	e, err := a.workflows(ctx)
	if err != nil {
		return w, err
	}
	if err := a.mayNest(); err != nil {
		return w, err
	}
	if _, err := a.prices(); err != nil {
		return w, err
	}
	if !filepath.IsAbs(spec.Workspace) {
		spec.Workspace = filepath.Join(a.dir, spec.Workspace)
	}
	if spec.Workspace, err = a.unalias(spec.Workspace); err != nil {
		return w, err
	}
	if spec.Workspace, err = disk.Folder(spec.Workspace); err != nil {
		return w, err
	}
	a.shedOldLosers(ctx, e)
	return e.Submit(ctx, spec, a.insideRun())
}

// SubmitBrief records a plan, a comparison or a race, as [App.SubmitWorkflow] does.
func (a *App) SubmitBrief(ctx context.Context, b workflow.Brief) (workflow.Workflow, error) {
	spec, err := b.Spec()
	if err != nil {
		return workflow.Workflow{}, err
	}
	return a.SubmitWorkflow(ctx, spec)
}

// ApproveWorkflow gives a workflow's approval in a person's name, which queues it.
func (a *App) ApproveWorkflow(ctx context.Context, id, approver string) (workflow.Workflow, error) {
	return a.decideWorkflow(ctx, "approve", id, approver, (*workflow.Engine).Approve)
}

// RejectWorkflow refuses a workflow's approval in a person's name, which cancels it.
func (a *App) RejectWorkflow(ctx context.Context, id, approver string) (workflow.Workflow, error) {
	return a.decideWorkflow(ctx, "reject", id, approver, (*workflow.Engine).Reject)
}

type workflowDecision func(*workflow.Engine, context.Context, approval.Approval, string) (workflow.Workflow, error)

func (a *App) decideWorkflow(ctx context.Context, action, id, approver string, decide workflowDecision) (w workflow.Workflow, err error) {
	if err := a.requirePerson("decide an approval"); err != nil {
		return w, err
	}
	e, err := a.workflows(ctx)
	if err != nil {
		return w, err
	}
	asked, err := e.FindApproval(ctx, a.dir, id)
	if err != nil {
		return w, err
	}
	w, err = decide(e, ctx, asked, approver)
	a.Audit(ctx, approver, action, asked.WorkflowID, err)
	return w, err
}

// ExecuteWorkflow takes a queued workflow to its end in this process. observe may be nil.
func (a *App) ExecuteWorkflow(ctx context.Context, id string, observe workflow.Observer) (workflow.Workflow, error) {
	e, err := a.workflows(context.WithoutCancel(ctx))
	if err != nil {
		return workflow.Workflow{}, err
	}
	return e.Execute(ctx, id, observe)
}

// DetachWorkflow hands a workflow, if it is queued, to a new process of the reins command.
func (a *App) DetachWorkflow(ctx context.Context, w workflow.Workflow) (workflow.Workflow, error) {
	if w.Status != harness.Queued {
		return w, nil
	}
	e, err := a.workflows(ctx)
	if err != nil {
		return workflow.Workflow{}, err
	}
	return e.Detach(ctx, w, func() error { return a.spawn(a.dir, "workflow", "execute", w.ID) })
}

// Workflow returns, with its runs, the workflow that an ID, the start of one, or "last" names.
func (a *App) Workflow(ctx context.Context, id string) (workflow.Workflow, error) {
	return a.withWorkflow(ctx, id, nil)
}

// Workflows lists the workflows of this project, or of all projects, without their runs.
func (a *App) Workflows(ctx context.Context, f workflow.Filter, all bool) ([]workflow.Workflow, error) {
	e, err := a.workflows(ctx)
	if err != nil {
		return nil, err
	}
	if all {
		return e.Store.Workflows(ctx, e.Runs.User, f)
	}
	return e.List(ctx, a.dir, f)
}

// WaitWorkflow returns a workflow once it has ended.
func (a *App) WaitWorkflow(ctx context.Context, id string) (workflow.Workflow, error) {
	return a.withWorkflow(ctx, id, func(e *workflow.Engine, ctx context.Context, w workflow.Workflow) (workflow.Workflow, error) {
		return e.Wait(ctx, w.ID)
	})
}

// CancelWorkflow stops a workflow and returns it once it has ended.
func (a *App) CancelWorkflow(ctx context.Context, id string) (workflow.Workflow, error) {
	return a.withWorkflow(ctx, id, (*workflow.Engine).Cancel)
}

// ResumeWorkflow queues an interrupted workflow again, or has it wait for a new
// approval. It spends the first approval further, so it is a person's to do.
func (a *App) ResumeWorkflow(ctx context.Context, id string) (workflow.Workflow, error) {
	if err := a.requirePerson("resume a workflow"); err != nil {
		return workflow.Workflow{}, err
	}
	return a.withWorkflow(ctx, id, (*workflow.Engine).Resume)
}

// RerunWorkflow submits the spec of an earlier workflow again.
func (a *App) RerunWorkflow(ctx context.Context, id string, allowDirty bool) (workflow.Workflow, error) {
	if err := a.mayNest(); err != nil {
		return workflow.Workflow{}, err
	}
	return a.withWorkflow(ctx, id, func(e *workflow.Engine, ctx context.Context, w workflow.Workflow) (workflow.Workflow, error) {
		return e.Rerun(ctx, w, allowDirty, a.insideRun())
	})
}

// DiscardWorkflow removes every worktree of a workflow.
func (a *App) DiscardWorkflow(ctx context.Context, id string) (workflow.Workflow, error) {
	if err := a.requirePerson("discard work"); err != nil {
		return workflow.Workflow{}, err
	}
	return a.withWorkflow(ctx, id, func(e *workflow.Engine, ctx context.Context, w workflow.Workflow) (workflow.Workflow, error) {
		return w, e.Discard(ctx, w)
	})
}

// DeleteWorkflow removes a workflow that has ended, with its runs, and returns what it was.
func (a *App) DeleteWorkflow(ctx context.Context, id string, keepScratch bool) (workflow.Workflow, error) {
	if err := a.requirePerson("delete a workflow"); err != nil {
		return workflow.Workflow{}, err
	}
	return a.withWorkflow(ctx, id, func(e *workflow.Engine, ctx context.Context, w workflow.Workflow) (workflow.Workflow, error) {
		deleted, err := e.Delete(ctx, w, keepScratch)
		if err == nil {
			err = a.evalDriver().Release(ctx, w)
		}
		for _, runID := range deleted {
			err = errors.Join(err, a.forgetProof(ctx, runID))
		}
		return w, err
	})
}

// withEdits is withRun, where id may also name a workflow, which stands for its
// result; see [workflow.Engine.FindEdits].
func (a *App) withEdits(ctx context.Context, id string, act func(*run.Engine, run.Run) (run.Run, error)) (run.Run, error) {
	e, err := a.workflows(ctx)
	if err != nil {
		return run.Run{}, err
	}
	r, err := e.FindEdits(ctx, a.dir, id)
	if err != nil {
		return run.Run{}, err
	}
	return act(e.Runs, r)
}

// shedLosers frees the disk once a workflow's run has been applied. A failure costs only space.
func (a *App) shedLosers(ctx context.Context, applied run.Run) {
	if applied.WorkflowID == "" {
		return
	}
	_, err := a.withWorkflow(ctx, applied.WorkflowID, func(e *workflow.Engine, ctx context.Context, w workflow.Workflow) (workflow.Workflow, error) {
		w.Winner = &applied.RunID
		return w, e.ShedLosers(ctx, w)
	})
	if err != nil && !fault.Is(err, fault.NotFound) {
		a.warn(err)
	}
}

func (a *App) shedOldLosers(ctx context.Context, e *workflow.Engine) {
	if err := e.Sweep(ctx); err != nil && ctx.Err() == nil {
		a.warn(err)
	}
}
