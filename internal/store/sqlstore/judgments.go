package sqlstore

import (
	"context"

	"github.com/reins/reins/internal/engine/judge"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// AddJudgment implements [judge.Store].
func (l *Ledger) AddJudgment(ctx context.Context, sc scope.Scope, j judge.Judgment) error {
	added, err := collect(ctx, l.sql, column[int64], `INSERT INTO judgments (run, doc)
		SELECT seq, CAST(? AS TEXT) FROM runs WHERE namespace = ? AND owner = ? AND id = ? RETURNING run`, asJSON{j}, sc.Namespace, sc.Owner, j.RunID)
	if err != nil {
		return l.explain(err)
	}
	_, err = store.One(added, "run", j.RunID, "reins runs")
	return err
}

// Judgments implements [judge.Store].
func (l *Ledger) Judgments(ctx context.Context, sc scope.Scope, runID string) ([]judge.Judgment, error) {
	found, err := collect(ctx, l.sql, document[judge.Judgment], `SELECT j.doc FROM judgments j JOIN runs r ON r.seq = j.run
		WHERE r.namespace = ? AND r.owner = ? AND r.id = ? ORDER BY j.seq DESC`, sc.Namespace, sc.Owner, runID)
	return found, l.explain(err)
}
