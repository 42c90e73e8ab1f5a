package sqlstore

import (
	"context"
	"encoding/json"

	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/scope"
)

// AddCheck implements [check.Store].
func (l *Ledger) AddCheck(ctx context.Context, sc scope.Scope, r check.Result) error {
	doc, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return l.exec(ctx, `INSERT INTO checks (namespace, owner, project, machine, checkout, id, task_id, run_id, key, started, fingerprint, doc)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		sc.Namespace, sc.Owner, sc.Project, l.machine, r.Checkout, r.ID, r.TaskID, r.RunID, r.Key, r.Started, r.Fingerprint, string(doc))
}

// Check implements [check.Store].
func (l *Ledger) Check(ctx context.Context, sc scope.Scope, id string) (check.Result, error) {
	return byID(ctx, l, sc, document[check.Result], `SELECT doc FROM checks`, "check", id, "reins status --json")
}

// LastCheck implements [check.Store].
func (l *Ledger) LastCheck(ctx context.Context, sc scope.Scope, f check.Filter) (*check.Result, error) {
	where, args := "namespace = ? AND owner = ?", []any{sc.Namespace, sc.Owner}
	if f.Checkout != "" {
		where, args = where+" AND machine = ?", append(args, l.machine)
	}
	for _, term := range [][2]string{
		{"checkout = ?", f.Checkout}, {"task_id = ?", f.TaskID}, {"run_id = ?", f.RunID}, {"key = ?", f.Key},
		{"? IN (started, fingerprint)", f.Content},
	} {
		if term[1] != "" {
			where, args = where+" AND "+term[0], append(args, term[1])
		}
	}
	return optionalDocument[check.Result](ctx, l.db, "SELECT doc FROM checks WHERE "+where+" ORDER BY seq DESC LIMIT 1", args...)
}

// DeleteRunChecks implements [check.Store].
func (l *Ledger) DeleteRunChecks(ctx context.Context, sc scope.Scope, runID string) error {
	return l.exec(ctx, `DELETE FROM checks WHERE namespace = ? AND owner = ? AND run_id = ? AND run_id <> ''`,
		sc.Namespace, sc.Owner, runID)
}

// PutBaseRun implements [check.Store].
func (l *Ledger) PutBaseRun(ctx context.Context, sc scope.Scope, key string, run check.BaseRun) error {
	doc, err := json.Marshal(run)
	if err != nil {
		return err
	}
	return l.exec(ctx, `INSERT INTO base_runs VALUES (?, ?, ?, ?)
		ON CONFLICT (namespace, owner, key) DO UPDATE SET doc = excluded.doc`, sc.Namespace, sc.Owner, key, string(doc))
}

// BaseRun implements [check.Store].
func (l *Ledger) BaseRun(ctx context.Context, sc scope.Scope, key string) (*check.BaseRun, error) {
	return optionalDocument[check.BaseRun](ctx, l.db, `SELECT doc FROM base_runs WHERE namespace = ? AND owner = ? AND key = ?`,
		sc.Namespace, sc.Owner, key)
}
