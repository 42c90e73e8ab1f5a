package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/session"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/scope"
)

// LogCursor implements [session.Store].
func (l *Ledger) LogCursor(ctx context.Context, sc scope.Scope, path string) (session.Cursor, error) {
	return first(ctx, l.db, document[session.Cursor],
		`SELECT doc FROM log_cursors WHERE namespace = ? AND owner = ? AND machine = ? AND path = ?`, sc.Namespace, sc.Owner, l.machine, path)
}

// Marks implements [session.Store].
func (l *Ledger) Marks(ctx context.Context, sc scope.Scope, keys []session.Key) (map[session.Key]session.Mark, error) {
	marks := map[session.Key]session.Mark{}
	scan := func(rows *sql.Rows) error {
		var key session.Key
		var m session.Mark
		err := rows.Scan(&key, &m.RunID, &m.Usage.InputTokens, &m.Usage.CacheReadTokens, &m.Usage.CacheWriteTokens, &m.Usage.OutputTokens)
		marks[key] = m
		return err
	}
	err := forEach(ctx, l.sql, scan, `
		SELECT m.key, run_id, input, cache_read, cache_write, output FROM json_each(?) j CROSS JOIN log_marks m
		WHERE m.key = j.value AND namespace = ? AND owner = ?`, listOf(keys), sc.Namespace, sc.Owner)
	return marks, l.explain(err)
}

// SaveSessions implements [session.Store].
func (l *Ledger) SaveSessions(ctx context.Context, sc scope.Scope, b session.Batch) error {
	return l.writeAlone(ctx, sc, "sessions", func(tx *sql.Tx) error {
		var spent []spend.Item
		for _, c := range b.Changes {
			items, err := l.changeSession(ctx, tx, sc, c)
			if err != nil {
				return err
			}
			spent = append(spent, items...)
		}
		for _, c := range b.Cursors {
			_, err := tx.ExecContext(ctx, `INSERT INTO log_cursors VALUES (?, ?, ?, ?, ?)
					ON CONFLICT (namespace, owner, machine, path) DO UPDATE SET doc = excluded.doc`, sc.Namespace, sc.Owner, l.machine, c.Path, asJSON{c})
			if err != nil {
				return err
			}
		}
		if err := l.addMarks(ctx, tx, sc, b.Marks); err != nil {
			return err
		}
		return addSpending(ctx, tx, sc, spent)
	})
}

// changeSession returns what the change spent.
func (l *Ledger) changeSession(ctx context.Context, tx *sql.Tx, sc scope.Scope, c session.Change) ([]spend.Item, error) {
	r := c.Blank
	stored, err := collect(ctx, tx, scanRun, `SELECT doc, epoch FROM runs WHERE namespace = ? AND owner = ? AND id = ?`, sc.Namespace, sc.Owner, r.RunID)
	if err != nil {
		return nil, err
	} else if len(stored) > 0 {
		r = stored[0]
	}
	events := c.Apply(&r)
	var seq, last int64
	err = tx.QueryRowContext(ctx, `
		INSERT INTO runs (namespace, owner, project, id, thread, status, events, active, doc) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (namespace, owner, id) DO UPDATE SET status = excluded.status, events = runs.events + excluded.events,
			active = excluded.active, doc = excluded.doc, epoch = runs.epoch + 1
		RETURNING seq, events`,
		sc.Namespace, sc.Owner, r.State.Scope.Project, r.RunID, r.State.Thread, r.Status, len(events), r.EndedAt.UnixMilli(), asJSON{storedRun{r, r.State}}).Scan(&seq, &last)
	if err != nil {
		return nil, err
	}
	return spend.Of(r, events), l.addEvents(ctx, tx, seq, last-int64(len(events)), events)
}

func (l *Ledger) addMarks(ctx context.Context, tx *sql.Tx, sc scope.Scope, marks map[session.Key]session.Mark) error {
	rows := make([][]any, 0, len(marks))
	for _, key := range slices.Sorted(maps.Keys(marks)) { // in order, each page is read once
		m := marks[key]
		rows = append(rows, []any{
			int64(key), sc.Namespace, sc.Owner, m.RunID,
			m.Usage.InputTokens, m.Usage.CacheReadTokens, m.Usage.CacheWriteTokens, m.Usage.OutputTokens,
		})
	}
	return l.each(ctx, tx, `INSERT INTO log_marks VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key, namespace, owner) DO UPDATE SET
		run_id = excluded.run_id, input = excluded.input, cache_read = excluded.cache_read,
		cache_write = excluded.cache_write, output = excluded.output`, rows)
}

// LastEvents returns the latest n events of a run, in order.
func (l *Ledger) LastEvents(ctx context.Context, sc scope.Scope, id string, n int) ([]harness.Event, error) {
	found, err := collect(ctx, l.sql, document[harness.Event], `
		SELECT e.doc FROM runs r JOIN run_events e ON e.run = r.seq AND e.seq > r.events - ?
		WHERE namespace = ? AND owner = ? AND id = ? ORDER BY e.seq`, n, sc.Namespace, sc.Owner, id)
	return found, l.explain(err)
}
