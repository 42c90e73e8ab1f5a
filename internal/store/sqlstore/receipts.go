package sqlstore

import (
	"context"

	"github.com/reins/reins/internal/govern/receipt"
	"github.com/reins/reins/internal/scope"
)

// AddReceipt implements [receipt.Store].
func (l *Ledger) AddReceipt(ctx context.Context, sc scope.Scope, r receipt.Receipt) error {
	return l.exec(ctx, `INSERT INTO receipts (namespace, owner, project, id, run_id, head, content, started, doc)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`, sc.Namespace, sc.Owner, sc.Project, r.ID, r.RunID, r.Head, r.Content, r.Started, asJSON{r})
}

// Receipt implements [receipt.Store].
func (l *Ledger) Receipt(ctx context.Context, sc scope.Scope, id string) (receipt.Receipt, error) {
	return byID(ctx, l, sc, document[receipt.Receipt], `SELECT doc FROM receipts`, "receipt", id, "reins receipt list")
}

// Receipts implements [receipt.Store].
func (l *Ledger) Receipts(ctx context.Context, sc scope.Scope, f receipt.Filter) ([]receipt.Receipt, error) {
	found, err := collect(ctx, l.sql, document[receipt.Receipt], `SELECT doc FROM receipts
		WHERE namespace = ? AND owner = ? AND ? IN ('', project) AND ? IN ('', run_id) AND ? IN ('', head) AND ? IN ('', content, started)
		ORDER BY seq DESC LIMIT ?`, sc.Namespace, sc.Owner, sc.Project, f.RunID, f.Head, f.Content, limitOf(f.Limit))
	return found, l.explain(err)
}

// DeleteRunReceipts implements [receipt.Store].
func (l *Ledger) DeleteRunReceipts(ctx context.Context, sc scope.Scope, runID string) error {
	return l.exec(ctx, `DELETE FROM receipts WHERE namespace = ? AND owner = ? AND run_id = ? AND run_id <> ''`,
		sc.Namespace, sc.Owner, runID)
}
