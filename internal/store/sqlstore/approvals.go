package sqlstore

import (
	"context"
	"database/sql"

	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// addApproval stores the approval of a run or, with no runSeq, of a workflow.
func addApproval(ctx context.Context, tx *sql.Tx, sc scope.Scope, runSeq *int64, a approval.Approval) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO approvals (namespace, owner, id, run, workflow, status, doc) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		sc.Namespace, sc.Owner, a.ID, runSeq, a.WorkflowID, a.Status, asJSON{a})
	return err
}

// decideApproval stores the final form of an approval that is still pending.
func decideApproval(ctx context.Context, tx *sql.Tx, sc scope.Scope, a approval.Approval) error {
	result, err := tx.ExecContext(ctx, `UPDATE approvals SET status = ?, doc = ? WHERE namespace = ? AND owner = ? AND id = ? AND status = ?`,
		a.Status, asJSON{a}, sc.Namespace, sc.Owner, a.ID, approval.Pending)
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n == 1 {
		return err
	}
	return store.Outdated("approval", a.ID)
}

// Approval implements [run.Store].
func (l *Ledger) Approval(ctx context.Context, sc scope.Scope, id string) (approval.Approval, error) {
	return byID(ctx, l, sc, document[approval.Approval], `SELECT doc FROM approvals`, "approval", id, "reins approvals")
}

// Approvals implements [run.Store].
func (l *Ledger) Approvals(ctx context.Context, sc scope.Scope, status approval.Status) ([]approval.Approval, error) {
	found, err := collect(ctx, l.sql, document[approval.Approval],
		`SELECT doc FROM approvals WHERE namespace = ?1 AND owner = ?2 AND (?3 = '' OR status = ?3) ORDER BY seq DESC`,
		sc.Namespace, sc.Owner, status)
	return found, l.explain(err)
}
