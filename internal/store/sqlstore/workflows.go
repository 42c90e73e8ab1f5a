package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// storedWorkflow is a workflow together with the state that its own JSON leaves out.
type storedWorkflow struct {
	workflow.Workflow
	Private workflow.State `json:"state"`
}

func workflowDoc(w workflow.Workflow) asJSON {
	w.Runs = []run.Run{}
	return asJSON{storedWorkflow{w, w.State}}
}

func scanWorkflow(rows *sql.Rows) (workflow.Workflow, error) {
	var stored storedWorkflow
	var doc sql.RawBytes
	if err := rows.Scan(&doc, &stored.Private.Epoch); err != nil {
		return workflow.Workflow{}, err
	}
	err := json.Unmarshal(doc, &stored)
	if stored.Version > workflow.Version {
		err = fault.New(fault.Conflict, "workflow %s was written by a newer Reins", stored.ID).Fix("Upgrade Reins.")
	}
	stored.State = stored.Private
	return stored.Workflow, err
}

// CreateWorkflow implements [workflow.Store].
func (l *Ledger) CreateWorkflow(ctx context.Context, sc scope.Scope, w workflow.Workflow, a *approval.Approval) error {
	return l.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO workflows (namespace, owner, project, id, kind, status, doc) VALUES (?, ?, ?, ?, ?, ?, ?)`,
			sc.Namespace, sc.Owner, sc.Project, w.ID, w.Kind, w.Status, workflowDoc(w))
		if err != nil || a == nil {
			return err
		}
		return addApproval(ctx, tx, sc, nil, *a)
	})
}

// ChangeWorkflow implements [workflow.Store].
func (l *Ledger) ChangeWorkflow(ctx context.Context, sc scope.Scope, c workflow.Change) error {
	w := c.Workflow
	return l.write(ctx, func(tx *sql.Tx) error {
		changed, err := collect(ctx, tx, column[int64], `
			UPDATE workflows SET status = ?, doc = ?, epoch = epoch + 1
			WHERE namespace = ? AND owner = ? AND id = ? AND epoch = ? RETURNING seq`,
			w.Status, workflowDoc(w), sc.Namespace, sc.Owner, w.ID, w.State.Epoch)
		switch {
		case err != nil:
			return err
		case len(changed) == 0:
			return store.Outdated("workflow", w.ID)
		case c.Ask != nil:
			return addApproval(ctx, tx, sc, nil, *c.Ask)
		case c.Decide != nil:
			return decideApproval(ctx, tx, sc, *c.Decide)
		}
		return nil
	})
}

// DeleteWorkflow implements [workflow.Store].
func (l *Ledger) DeleteWorkflow(ctx context.Context, sc scope.Scope, id string) error {
	return l.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM approvals WHERE namespace = ? AND owner = ? AND workflow = ?`, sc.Namespace, sc.Owner, id)
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM workflows WHERE namespace = ? AND owner = ? AND id = ?`, sc.Namespace, sc.Owner, id)
		}
		return err
	})
}

// Workflow implements [workflow.Store].
func (l *Ledger) Workflow(ctx context.Context, sc scope.Scope, id string) (workflow.Workflow, error) {
	return byID(ctx, l, sc, scanWorkflow, `SELECT doc, epoch FROM workflows`, "workflow", id, "reins workflow list --all")
}

// Workflows implements [workflow.Store].
func (l *Ledger) Workflows(ctx context.Context, sc scope.Scope, f workflow.Filter) ([]workflow.Workflow, error) {
	where := ofUser(sc).withStatus(f.Statuses).and(f.Project != "", `project = ?`, f.Project).and(f.Kind != "", `kind = ?`, f.Kind).
		sorted(`seq DESC`, f.Limit)
	found, err := collect(ctx, l.sql, scanWorkflow, `SELECT doc, epoch FROM workflows WHERE `+where.text, where.args...)
	return found, l.explain(err)
}

// RequestWorkflowCancel implements [workflow.Store].
func (l *Ledger) RequestWorkflowCancel(ctx context.Context, sc scope.Scope, id string) error {
	return l.exec(ctx, `UPDATE workflows SET cancel = 1 WHERE namespace = ? AND owner = ? AND id = ?`, sc.Namespace, sc.Owner, id)
}

// WorkflowCancelRequested implements [workflow.Store].
func (l *Ledger) WorkflowCancelRequested(ctx context.Context, sc scope.Scope, id string) (asked bool, err error) {
	err = l.sql.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM workflows WHERE namespace = ? AND owner = ? AND id = ? AND cancel = 1)`, sc.Namespace, sc.Owner, id).Scan(&asked)
	return asked, l.explain(err)
}
