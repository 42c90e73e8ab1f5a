package sqlstore

import (
	"context"

	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/scope"
)

// AddCheck implements [check.Store].
func (l *Ledger) AddCheck(ctx context.Context, sc scope.Scope, r check.Result) error {
	return l.exec(ctx, `INSERT INTO checks (namespace, owner, project, machine, checkout, id, task_id, run_id, key, started, fingerprint, doc)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		sc.Namespace, sc.Owner, sc.Project, l.machine, r.Checkout, r.ID, r.TaskID, r.RunID, r.Key, r.Started, r.Fingerprint, asJSON{r})
}

// Check implements [check.Store].
func (l *Ledger) Check(ctx context.Context, sc scope.Scope, id string) (check.Result, error) {
	return byID(ctx, l, sc, document[check.Result], `SELECT doc FROM checks`, "check", id, "reins status --json")
}

// LastCheck implements [check.Store].
func (l *Ledger) LastCheck(ctx context.Context, sc scope.Scope, f check.Filter) (*check.Result, error) {
	where := ofUser(sc).and(f.Checkout != "", `machine = ? AND checkout = ?`, l.machine, f.Checkout).
		and(f.TaskID != "", `task_id = ?`, f.TaskID).and(f.RunID != "", `run_id = ?`, f.RunID).and(f.Key != "", `key = ?`, f.Key).
		and(f.Content != "", `? IN (started, fingerprint)`, f.Content)
	return first(ctx, l.db, document[*check.Result], `SELECT doc FROM checks WHERE `+where.text+` ORDER BY seq DESC LIMIT 1`, where.args...)
}

// DeleteRunChecks implements [check.Store].
func (l *Ledger) DeleteRunChecks(ctx context.Context, sc scope.Scope, runID string) error {
	return l.exec(ctx, `DELETE FROM checks WHERE namespace = ? AND owner = ? AND run_id = ? AND run_id <> ''`,
		sc.Namespace, sc.Owner, runID)
}

// PutBaseRun implements [check.Store].
func (l *Ledger) PutBaseRun(ctx context.Context, sc scope.Scope, key string, run check.BaseRun) error {
	return l.exec(ctx, `INSERT INTO base_runs VALUES (?, ?, ?, ?)
		ON CONFLICT (namespace, owner, key) DO UPDATE SET doc = excluded.doc`, sc.Namespace, sc.Owner, key, asJSON{run})
}

// BaseRun implements [check.Store].
func (l *Ledger) BaseRun(ctx context.Context, sc scope.Scope, key string) (*check.BaseRun, error) {
	return first(ctx, l.db, document[*check.BaseRun], `SELECT doc FROM base_runs WHERE namespace = ? AND owner = ? AND key = ?`,
		sc.Namespace, sc.Owner, key)
}
