package sqlstore

import (
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/reins/reins/internal/remember/tier"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// SyncMarks implements [tier.Marks].
func (l *Ledger) SyncMarks(ctx context.Context, sc scope.Scope) (map[string]map[string]tier.Mark, error) {
	marks := map[string]map[string]tier.Mark{}
	err := forEach(ctx, l.sql, func(rows *sql.Rows) error {
		var link, id string
		var m tier.Mark
		err := rows.Scan(&link, &id, &m.Version, &m.Hash, &m.Revision)
		if marks[link] == nil {
			marks[link] = map[string]tier.Mark{}
		}
		marks[link][id] = m
		return err
	}, "SELECT link, id, version, hash, revision FROM sync_marks WHERE "+recordScope, recordArgs(sc)...)
	return marks, l.explain(err)
}

// SetSyncMarks implements [tier.Marks].
func (l *Ledger) SetSyncMarks(ctx context.Context, sc scope.Scope, link string, marks map[string]tier.Mark) error {
	var rows [][]any
	for id, m := range marks {
		rows = append(rows, recordArgs(sc, link, id, m.Version, m.Hash, m.Revision))
	}
	return l.writeAlone(ctx, sc, "marks", func(tx *sql.Tx) error {
		return l.each(ctx, tx, `INSERT INTO sync_marks VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (namespace, owner, project, link, id)
			DO UPDATE SET version = excluded.version, hash = excluded.hash, revision = excluded.revision`, rows)
	})
}

// Stubs implements [tier.Stubs].
func (l *Ledger) Stubs(ctx context.Context, sc scope.Scope) ([]tier.Stub, error) {
	stubs, err := collect(ctx, l.sql, func(rows *sql.Rows) (s tier.Stub, err error) {
		var doc, sketch sql.RawBytes
		if err := rows.Scan(&doc, &sketch); err != nil {
			return s, err
		}
		if s.Sketch, err = base64.StdEncoding.AppendDecode(nil, sketch); err != nil {
			return s, err
		}
		err = json.Unmarshal(doc, &s)
		return s, err
	}, "SELECT doc, sketch FROM archive_stubs WHERE "+recordScope+" ORDER BY seq", recordArgs(sc)...)
	return stubs, l.explain(err)
}

// PutStub implements [tier.Stubs].
func (l *Ledger) PutStub(ctx context.Context, sc scope.Scope, s tier.Stub) error {
	return l.exec(ctx, `INSERT INTO archive_stubs (namespace, owner, project, id, doc, sketch) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (namespace, owner, project, id) DO UPDATE SET doc = excluded.doc, sketch = excluded.sketch`,
		recordArgs(sc, s.ID, asJSON{s}, base64.StdEncoding.EncodeToString(s.Sketch))...)
}

// DropStub implements [tier.Stubs].
func (l *Ledger) DropStub(ctx context.Context, sc scope.Scope, id string) error {
	return l.exec(ctx, "DELETE FROM archive_stubs WHERE "+recordScope+" AND id = ?4", recordArgs(sc, id)...)
}

// Evict implements [tier.Evicter].
func (m *Memory) Evict(ctx context.Context, sc scope.Scope, p tier.Parcel) error {
	return m.writeRecords(ctx, sc, func(w recordWriter) error {
		if p.Record != nil {
			return w.evictRecord(ctx, strings.ToLower(p.Record.ID), p.Record.Revision)
		}
		session, ids := p.Messages[0].Session, make([]string, len(p.Messages))
		for i, message := range p.Messages {
			ids[i] = message.ID
		}
		err := w.remove(ctx, "DELETE FROM messages WHERE conversation = ("+findConversation+") AND id IN (SELECT value FROM json_each(?)) RETURNING doc",
			recordArgs(sc, session, listOf(ids))...)
		if err == nil && len(w.removed) != len(ids) {
			return store.Outdated("conversation", session)
		}
		return err
	})
}

func (w recordWriter) evictRecord(ctx context.Context, id string, revision int) error {
	found, err := collect(ctx, w.tx, column[int64],
		"SELECT seq FROM records WHERE "+recordScope+" AND checkout = '' AND id = ?4 AND revision = ?5", recordArgs(w.sc, id, revision)...)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return store.Outdated("record", id)
	}
	if _, err := w.tx.ExecContext(ctx, "DELETE FROM record_history WHERE "+recordScope+" AND id = ?4", recordArgs(w.sc, id)...); err != nil {
		return err
	}
	return w.drop(ctx, found[0])
}
