package app

import (
	"context"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/connect"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store/sqlstore"
)

// RunPage lists the runs of the namespace.
func (a *App) RunPage(ctx context.Context, q run.Query) (run.Page, error) {
	store, sc, err := a.settledLedger(ctx)
	if err != nil {
		return run.Page{}, err
	}
	q.Limit = bounded(scope.Page{Limit: q.Limit}).Limit
	return store.RunPage(ctx, sc, q)
}

// WorkflowPage lists the namespace's workflows of a kind, or of any if it is empty.
func (a *App) WorkflowPage(ctx context.Context, kind string, q run.Query) (workflow.Page, error) {
	store, sc, err := a.settledLedger(ctx)
	if err != nil {
		return workflow.Page{}, err
	}
	q.Limit = bounded(scope.Page{Limit: q.Limit}).Limit
	return store.WorkflowPage(ctx, sc, kind, q)
}

// ToolCallPage lists the namespace's calls of connected tools with a status, or all
// if it is empty.
func (a *App) ToolCallPage(ctx context.Context, status harness.Status, p scope.Page) (calls []connect.Call, next string, err error) {
	store, sc, err := a.userLedger(ctx)
	if err != nil {
		return nil, "", err
	}
	b, err := a.broker(ctx)
	if err != nil {
		return nil, "", err
	}
	calls, next, err = store.ToolCallPage(ctx, sc, status, bounded(p))
	return b.Still(calls, status), next, err
}

// ApprovalPage lists the namespace's approvals with a status, or all if it is empty.
func (a *App) ApprovalPage(ctx context.Context, status approval.Status, cursor string, limit int) (run.ApprovalPage, error) {
	store, sc, err := a.settledLedger(ctx)
	if err != nil {
		return run.ApprovalPage{}, err
	}
	return store.ApprovalPage(ctx, sc, status, bounded(scope.Page{Cursor: cursor, Limit: limit}))
}

// RunCounts counts the runs of the namespace by status.
func (a *App) RunCounts(ctx context.Context) (map[harness.Status]int64, error) {
	store, sc, err := a.settledLedger(ctx)
	if err != nil {
		return nil, err
	}
	return store.RunCounts(ctx, sc)
}

func (a *App) settledLedger(ctx context.Context) (*sqlstore.Ledger, scope.Scope, error) {
	if _, err := a.Pulses(ctx, true); err != nil {
		return nil, scope.Scope{}, err
	}
	return a.userLedger(ctx)
}

// Pulses says how far the namespace's unfinished work, and its newest run, have come.
// With settle it then ends those whose process died or whose approval expired,
// which the next call shows.
func (a *App) Pulses(ctx context.Context, settle bool) ([]run.Pulse, error) {
	store, sc, err := a.userLedger(ctx)
	if err != nil {
		return nil, err
	}
	pulses, err := store.Pulses(ctx, sc)
	if err != nil || !settle {
		return pulses, err
	}
	settled := map[string]bool{}
	for _, p := range pulses {
		if p.Status.Ended() || settled[p.Owner] {
			continue
		}
		settled[p.Owner] = true
		owner, err := a.colleague(p.Owner)
		if err != nil {
			return nil, err
		}
		if _, err := owner.workflows(ctx); err != nil {
			return nil, err
		}
	}
	return pulses, nil
}

// OwnerOf returns the App of whoever in the namespace owns the run, approval or
// workflow that id names, or else this one. It closes with this one.
func (a *App) OwnerOf(ctx context.Context, id string) (*App, error) {
	store, sc, err := a.userLedger(ctx)
	if err != nil {
		return nil, err
	}
	owner, err := store.OwnerOf(ctx, sc, id)
	if err != nil {
		return nil, err
	}
	return a.colleague(owner)
}

func (a *App) colleague(name string) (*App, error) {
	p, err := a.Self()
	if err != nil || p.Name == name {
		return a, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.colleagues[name] == nil {
		p.Name = name
		d, err := a.derive(p, a.dir)
		if err != nil {
			return nil, err
		}
		if a.colleagues == nil {
			a.colleagues = map[string]*App{}
		}
		a.colleagues[name], a.closers = d, append(a.closers, d)
	}
	return a.colleagues[name], nil
}

// EventCount is the Seq of the last event of the run with this full ID.
func (a *App) EventCount(ctx context.Context, runID string) (int64, error) {
	store, sc, err := a.userLedger(ctx)
	if err != nil {
		return 0, err
	}
	return store.EventCount(ctx, sc, runID)
}

// EventPage returns up to limit events of the run with this full ID, in one read.
func (a *App) EventPage(ctx context.Context, runID string, after int64, limit int) ([]harness.Event, error) {
	store, sc, err := a.userLedger(ctx)
	if err != nil {
		return nil, err
	}
	return store.Events(ctx, sc, runID, after, limit)
}

// ProjectID identifies the project of this App's folder.
func (a *App) ProjectID(ctx context.Context) (string, error) {
	p, err := a.project(ctx, a.dir)
	return p.ID, err
}
