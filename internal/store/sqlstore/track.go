package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/reins/reins/cascade"
	"github.com/reins/reins/internal/engine/track"
	"github.com/reins/reins/internal/scope"
)

// PutOutcome implements [track.Store].
func (l *Ledger) PutOutcome(ctx context.Context, sc scope.Scope, o track.Outcome) error {
	return l.writeAlone(ctx, sc, "outcomes", func(tx *sql.Tx) error {
		earlier, err := collect(ctx, tx, document[track.Outcome],
			"SELECT body FROM outcomes WHERE namespace = ? AND owner = ? AND run_id = ?", sc.Namespace, sc.Owner, o.RunID)
		if err == nil && len(earlier) > 0 {
			err = tally(ctx, tx, sc, -1, earlier[0])
		}
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO outcomes (namespace, owner, project, run_id, kind, config, at, recent, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT (namespace, owner, run_id) DO UPDATE SET kind = excluded.kind, recent = excluded.recent, body = excluded.body`,
			sc.Namespace, sc.Owner, sc.Project, o.RunID, o.Kind, o.Config, o.At.Unix(), o.Judged, asJSON{o}); err != nil {
			return err
		}
		const series = "namespace = ?1 AND owner = ?2 AND project = ?3 AND recent = 1 AND kind = ?4 AND config = ?5"
		if _, err := tx.ExecContext(ctx, `UPDATE outcomes SET recent = 0 WHERE `+series+`
			AND seq NOT IN (SELECT seq FROM outcomes WHERE `+series+` ORDER BY seq DESC LIMIT ?6)`,
			sc.Namespace, sc.Owner, sc.Project, o.Kind, o.Config, cascade.Window); err != nil {
			return err
		}
		return tally(ctx, tx, sc, 1, o)
	})
}

// tally adds n times an outcome to its day's sums.
func tally(ctx context.Context, tx *sql.Tx, sc scope.Scope, n int64, o track.Outcome) error {
	key := []any{sc.Namespace, sc.Owner, sc.Project, o.Day(), o.Harness, o.Model}
	sums, err := collect(ctx, tx, document[track.Tally],
		"SELECT body FROM tallies WHERE namespace = ? AND owner = ? AND project = ? AND day = ? AND harness = ? AND model = ?", key...)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO tallies (namespace, owner, project, day, harness, model, body) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (namespace, owner, project, day, harness, model) DO UPDATE SET body = excluded.body`, append(key, asJSON{append(sums, track.Tally{})[0].Plus(n, o.Tally)})...)
	return err
}

// Outcomes implements [track.Store].
func (l *Ledger) Outcomes(ctx context.Context, sc scope.Scope, kind cascade.Kind, since time.Time) ([]track.Outcome, error) {
	found, err := collect(ctx, l.sql, document[track.Outcome], `SELECT body FROM outcomes
		WHERE namespace = ?1 AND owner = ?2 AND project = ?3 AND recent = 1 AND (kind = ?4 OR ?4 = '') AND at >= ?5 ORDER BY seq`,
		sc.Namespace, sc.Owner, sc.Project, kind, since.Unix())
	return found, l.explain(err)
}

// Tallies implements [track.Store].
func (l *Ledger) Tallies(ctx context.Context, sc scope.Scope, since string) ([]track.DayTally, error) {
	found, err := collect(ctx, l.sql, func(rows *sql.Rows) (t track.DayTally, err error) {
		var body sql.RawBytes
		if err := rows.Scan(&t.Day, &t.Harness, &t.Model, &body); err != nil {
			return t, err
		}
		err = json.Unmarshal(body, &t.Tally)
		return t, err
	}, `SELECT day, harness, model, body FROM tallies WHERE namespace = ?1 AND owner = ?2 AND (project = ?3 OR ?3 = '') AND day >= ?4`,
		sc.Namespace, sc.Owner, sc.Project, since)
	return found, l.explain(err)
}
