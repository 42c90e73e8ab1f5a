package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

var _ admit.Store = (*Memory)(nil)

const (
	insertProposal = `INSERT INTO proposals (namespace, owner, project, id, state, record, message, witness, key, doc)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (namespace, owner, project, id)`
	insertEntry = "INSERT INTO journal (namespace, owner, project, record, doc) VALUES (?, ?, ?, ?, ?)"
)

// Decide implements [admit.Store].
func (m *Memory) Decide(ctx context.Context, sc scope.Scope, d admit.Decision) error {
	p := d.Proposal
	return m.writeRecords(ctx, sc, func(w recordWriter) error {
		stored, err := collect(ctx, w.tx, column[int64], insertProposal+`
			DO UPDATE SET state = ?5, record = ?6, doc = ?10 WHERE proposals.state = ?11 RETURNING seq`,
			recordArgs(sc, p.ID, string(p.State), p.RecordID, p.MessageID, p.Witness, p.Key, asJSON{p}, string(d.Was))...)
		if err != nil {
			return err
		}
		if len(stored) == 0 {
			return store.Outdated("proposal", p.ID)
		}
		if err := appendEntry(ctx, w.tx, sc, d.Entry); err != nil {
			return err
		}
		return w.revise(ctx, d.Records)
	})
}

func appendEntry(ctx context.Context, tx *sql.Tx, sc scope.Scope, e admit.Entry) error {
	_, err := tx.ExecContext(ctx, insertEntry, recordArgs(sc, e.RecordID, asJSON{e})...)
	return err
}

// Proposals implements [admit.Store].
func (m *Memory) Proposals(ctx context.Context, sc scope.Scope, f admit.Filter) ([]admit.Proposal, error) {
	low, high := store.Abbreviation(f.ID)
	where := condition{recordScope, recordArgs(sc)}.
		and(f.ID != "", "id BETWEEN ? AND ?", low, high).
		and(f.State != "", "state = ?", string(f.State)).
		and(f.RecordID != "", "record = ?", f.RecordID).
		and(f.Key != "", "key = ?", f.Key).
		and(f.Witness != "", "witness = ?", f.Witness).
		and(len(f.Messages) > 0, "message IN (SELECT value FROM json_each(?))", listOf(f.Messages))
	found, err := collect(ctx, m.sql, document[admit.Proposal], "SELECT doc FROM proposals WHERE "+where.text+" ORDER BY +seq", where.args...)
	return found, m.explain(err)
}

// Journal implements [admit.Store].
func (m *Memory) Journal(ctx context.Context, sc scope.Scope, limit int, recordIDs ...string) ([]admit.Entry, error) {
	found, err := collect(ctx, m.sql, document[admit.Entry], "SELECT doc FROM journal WHERE "+recordScope+
		" AND (?4 = 1 OR record IN (SELECT value FROM json_each(?5))) ORDER BY seq DESC LIMIT ?6",
		recordArgs(sc, len(recordIDs) == 0, listOf(recordIDs), limitOf(limit))...)
	slices.Reverse(found)
	return found, m.explain(err)
}
