package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

var _ record.Store = (*Memory)(nil)

// Queries on records number their parameters: the scope is 1 to 3, and the
// checkout is 4.
const (
	recordScope = "namespace = ?1 AND owner = ?2 AND project = ?3"
	recordsHere = recordScope + " AND checkout IN ('', ?4)"
	// recordGuard is recordScope for rows that are found by another key. A planner
	// can only test a CASE on each row that it finds, and cannot start from it, as
	// it would from a project that its statistics take to be small.
	recordGuard = "CASE WHEN " + recordScope + " THEN TRUE END"
	hereGuard   = "CASE WHEN " + recordsHere + " THEN TRUE END"
)

func recordArgs(sc scope.Scope, more ...any) []any {
	return append([]any{sc.Namespace, sc.Owner, sc.Project}, more...)
}

// A recordWriter changes rows and the search index together.
type recordWriter struct{ *indexer }

func (m *Memory) writeRecords(ctx context.Context, sc scope.Scope, change func(recordWriter) error) error {
	return m.writeIndexed(ctx, sc, func(ix *indexer) error { return change(recordWriter{ix}) })
}

func (w recordWriter) put(ctx context.Context, checkout string, recs ...memory.Record) error {
	for recs := range slices.Chunk(recs, chunkSize) {
		rows := make([][]any, len(recs))
		for i, r := range recs {
			rows[i] = recordArgs(w.sc, checkout, strings.ToLower(r.ID), r.Revision, string(r.Destination), string(r.Type), string(r.Status),
				r.ContentHash, r.Type.Hazard(), len(r.Anchors) > 0, strings.Join(record.Bindings(r), "\n"), asJSON{r})
		}
		seqs, err := w.dialect.Each(ctx, w.tx, `
			INSERT INTO records (namespace, owner, project, checkout, id, revision, destination, type, status, hash, hazard, anchored, bindings, doc)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`+ReturningSeq, rows)
		if err != nil {
			return err
		}
		stored := make([]recordRow, len(recs))
		for i, seq := range seqs {
			stored[i] = recordRow{seq, checkout, &recs[i]}
		}
		if err := w.addRecords(ctx, stored); err != nil {
			return err
		}
	}
	return nil
}

func (w recordWriter) drop(ctx context.Context, seq int64) error {
	if err := w.removeRecord(ctx, seq); err != nil {
		return err
	}
	_, err := w.tx.ExecContext(ctx, "DELETE FROM records WHERE seq = ?", seq)
	return err
}

// AddRecords implements [record.Store].
func (m *Memory) AddRecords(ctx context.Context, sc scope.Scope, checkout string, recs []memory.Record) (stored []memory.Record, added int, err error) {
	err = m.writeRecords(ctx, sc, func(w recordWriter) error {
		known, err := w.twins(ctx, checkout, recs)
		if err != nil {
			return err
		}
		var fresh []memory.Record
		stored, fresh = known.Sift(recs)
		added = len(fresh)
		return w.put(ctx, "", fresh...)
	})
	if err != nil {
		return nil, 0, err
	}
	return stored, added, nil
}

// twins fetches the records that share an ID or a hash with any of recs.
func (w recordWriter) twins(ctx context.Context, checkout string, recs []memory.Record) (record.Set, error) {
	ids, hashes := make([]string, len(recs)), make([]string, len(recs))
	for i, r := range recs {
		ids[i], hashes[i] = strings.ToLower(r.ID), r.ContentHash[:min(len(r.ContentHash), 16)]
	}
	found, err := collect(ctx, w.tx, document[memory.Record], `
		SELECT doc FROM records WHERE `+recordsHere+` AND id IN (SELECT value FROM json_each(?5))
		UNION ALL
		SELECT doc FROM records WHERE substr(hash, 1, 16) IN (SELECT value FROM json_each(?6)) AND `+hereGuard,
		recordArgs(w.sc, checkout, listOf(ids), listOf(hashes))...)
	known := record.Set{}
	for _, r := range found {
		known.Add(r)
	}
	return known, err
}

// ReviseRecords implements [record.Store].
func (m *Memory) ReviseRecords(ctx context.Context, sc scope.Scope, recs ...memory.Record) error {
	return m.writeRecords(ctx, sc, func(w recordWriter) error { return w.revise(ctx, recs) })
}

func (w recordWriter) revise(ctx context.Context, recs []memory.Record) error {
	for _, r := range recs {
		const row = " FROM records WHERE " + recordScope + " AND checkout = '' AND id = ?4"
		args := recordArgs(w.sc, strings.ToLower(r.ID))
		var seq int64
		var revision int
		if err := w.tx.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0), coalesce(max(revision), 0)"+row, args...).Scan(&seq, &revision); err != nil {
			return err
		}
		if r.Revision != revision+1 {
			return store.Outdated("record", r.ID)
		}
		history := "INSERT INTO record_history SELECT namespace, owner, project, id, revision, doc" + row
		if r.Status == memory.Tombstoned {
			history = "DELETE FROM record_history WHERE " + recordScope + " AND id = ?4"
		}
		if _, err := w.tx.ExecContext(ctx, history, args...); err != nil {
			return err
		}
		if e, ok := admit.Change(r); ok {
			if err := appendEntry(ctx, w.tx, w.sc, e); err != nil {
				return err
			}
		}
		if err := w.drop(ctx, seq); err != nil {
			return err
		}
		if err := w.put(ctx, "", r); err != nil {
			return err
		}
	}
	return nil
}

// Record implements [record.Store].
func (m *Memory) Record(ctx context.Context, sc scope.Scope, checkout, id string) (memory.Record, error) {
	low, high := store.Abbreviation(id)
	found, err := collect(ctx, m.sql, document[memory.Record],
		"SELECT doc FROM records WHERE "+recordsHere+" AND id BETWEEN ?5 AND ?6 ORDER BY id, checkout DESC LIMIT 2",
		recordArgs(sc, checkout, low, high)...)
	if err != nil {
		return memory.Record{}, m.explain(err)
	}
	return store.OneRecord(found, id)
}

// EachRecord implements [record.Store].
func (m *Memory) EachRecord(ctx context.Context, sc scope.Scope, checkout string, f record.Filter, visit func(memory.Record) bool) error {
	// The subquery sorts row numbers, so that the records themselves stream.
	rows, err := m.sql.QueryContext(ctx, `
		SELECT doc FROM records WHERE seq IN (SELECT seq FROM records WHERE `+recordsHere+`)
		AND hash != '' AND ?5 IN ('', destination) AND ?6 IN ('', type) AND ?7 IN ('', status) AND anchored >= ?8
		ORDER BY seq DESC`,
		recordArgs(sc, checkout, string(f.Destination), string(f.Type), string(f.Status), f.Anchored)...)
	if err != nil {
		return m.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		r, err := document[memory.Record](rows)
		if err != nil || !visit(r) {
			return m.explain(err)
		}
	}
	return m.explain(rows.Err())
}

// RecordHistory implements [record.Store].
func (m *Memory) RecordHistory(ctx context.Context, sc scope.Scope, id string) ([]memory.Record, error) {
	found, err := collect(ctx, m.sql, document[memory.Record],
		"SELECT doc FROM record_history WHERE "+recordScope+" AND id = ?4 ORDER BY revision", recordArgs(sc, strings.ToLower(id))...)
	return found, m.explain(err)
}

// BoundHazards implements [record.Store].
func (m *Memory) BoundHazards(ctx context.Context, sc scope.Scope, checkout string, match func([]string) bool) ([]memory.Record, error) {
	seqs, err := collect(ctx, m.sql, func(rows *sql.Rows) (seq int64, err error) {
		var bindings string
		if err := rows.Scan(&seq, &bindings); err != nil || !match(strings.Split(bindings, "\n")) {
			return 0, err
		}
		return seq, nil
	}, "SELECT seq, bindings FROM records INDEXED BY records_bound WHERE "+recordsHere+" AND hazard = 1 AND status = 'active' AND bindings != ''",
		recordArgs(sc, checkout)...)
	if seqs = slices.DeleteFunc(seqs, func(seq int64) bool { return seq == 0 }); len(seqs) == 0 {
		return nil, m.explain(err)
	}
	found, err := collect(ctx, m.sql, document[memory.Record],
		"SELECT doc FROM json_each(?5) AS wanted CROSS JOIN records WHERE seq = wanted.value AND "+hereGuard,
		recordArgs(sc, checkout, listOf(seqs))...)
	return found, m.explain(err)
}
