package sqlstore

import (
	"context"
	"database/sql"

	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

// CheckoutIndex implements [record.Store].
func (m *Memory) CheckoutIndex(ctx context.Context, sc scope.Scope, checkout string) (record.Index, error) {
	return first(ctx, m.db, document[record.Index],
		"SELECT doc FROM record_checkouts WHERE "+recordScope+" AND checkout = ?4", recordArgs(sc, checkout)...)
}

// IndexedCheckouts implements [record.Store].
func (m *Memory) IndexedCheckouts(ctx context.Context, sc scope.Scope) ([]string, error) {
	found, err := collect(ctx, m.sql, column[string], "SELECT checkout FROM record_checkouts WHERE "+recordScope, recordArgs(sc)...)
	return found, m.explain(err)
}

// IndexCheckout implements [record.Store].
func (m *Memory) IndexCheckout(ctx context.Context, sc scope.Scope, checkout string, index record.Index, recs []memory.Record) error {
	return m.writeRecords(ctx, sc, func(w recordWriter) error {
		if err := w.replaceCheckout(ctx, checkout, recs); err != nil {
			return err
		}
		if index.Stamp == "" {
			_, err := w.tx.ExecContext(ctx, "DELETE FROM record_checkouts WHERE "+recordScope+" AND checkout = ?4", recordArgs(sc, checkout)...)
			return err
		}
		_, err := w.tx.ExecContext(ctx, `INSERT INTO record_checkouts VALUES (?, ?, ?, ?, ?)
			ON CONFLICT (namespace, owner, project, checkout) DO UPDATE SET doc = excluded.doc`, recordArgs(sc, checkout, asJSON{index})...)
		return err
	})
}

func (w recordWriter) replaceCheckout(ctx context.Context, checkout string, recs []memory.Record) error {
	type row struct {
		seq int64
		doc string
	}
	rows, err := collect(ctx, w.tx, func(rows *sql.Rows) (r row, err error) {
		err = rows.Scan(&r.seq, &r.doc)
		return r, err
	}, "SELECT seq, doc FROM records WHERE "+recordScope+" AND checkout = ?4 AND checkout != ''", recordArgs(w.sc, checkout)...)
	if err != nil {
		return err
	}
	outdated := make(map[string]int64, len(rows))
	for _, r := range rows {
		outdated[r.doc] = r.seq
	}
	fresh, err := store.Fresh(outdated, recs)
	if err != nil {
		return err
	}
	for _, seq := range outdated {
		if err := w.drop(ctx, seq); err != nil {
			return err
		}
	}
	return w.put(ctx, checkout, fresh...)
}
