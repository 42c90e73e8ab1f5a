package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/entity"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

// A dump reads one kind of item. Its columns come before those of the scope.
type dump struct {
	columns, from, order string
	scan                 func(rows *sql.Rows, it *store.Item, sc ...any) error
}

func documents(from, order string, field func(*store.Item) any) dump {
	return dump{"doc", from, order, func(rows *sql.Rows, it *store.Item, sc ...any) error {
		var doc sql.RawBytes
		if err := rows.Scan(append([]any{&doc}, sc...)...); err != nil {
			return err
		}
		return json.Unmarshal(doc, field(it))
	}}
}

func dumps() []dump {
	return []dump{
		documents("records WHERE checkout = ''", "seq", func(it *store.Item) any { return &it.Record }),
		documents("record_history", "id, revision", func(it *store.Item) any { return &it.Revision }),
		{messageColumns, "conversations c JOIN messages m ON m.conversation = c.seq", "m.doc", func(rows *sql.Rows, it *store.Item, sc ...any) error {
			m, err := scanMessageAnd(rows, sc...)
			it.Message = &m
			return err
		}},
		{"session, id", "conversations JOIN forgotten_messages ON conversation = seq", "seq, id", func(rows *sql.Rows, it *store.Item, sc ...any) error {
			it.Forgotten = new(store.MessageName)
			return rows.Scan(append([]any{&it.Forgotten.Session, &it.Forgotten.ID}, sc...)...)
		}},
		{"reader, session, id", `(SELECT r.reader, (SELECT max(doc) FROM conversations c JOIN messages ON conversation = c.seq
			WHERE (c.namespace, c.owner, c.project) = (r.namespace, r.owner, r.project) AND doc <= r.doc) AS place FROM message_readers r) places
			JOIN messages ON doc = place JOIN conversations ON seq = conversation`, "reader", func(rows *sql.Rows, it *store.Item, sc ...any) error {
			it.Reader = new(store.Reader)
			return rows.Scan(append([]any{&it.Reader.Name, &it.Reader.Last.Session, &it.Reader.Last.ID}, sc...)...)
		}},
		documents("proposals", "seq", func(it *store.Item) any { return &it.Proposal }),
		documents("journal", "seq", func(it *store.Item) any { return &it.Entry }),
		{"kind, name, text", "notes", "kind, name", func(rows *sql.Rows, it *store.Item, sc ...any) error {
			it.Note = new(entity.Note)
			return rows.Scan(append([]any{(*string)(&it.Note.Kind), &it.Note.Name, &it.Note.Text}, sc...)...)
		}},
		documents("skill_books", "doc", func(it *store.Item) any { return &it.Skills }),
	}
}

// Dump implements [store.Portable].
func (m *Memory) Dump(ctx context.Context, visit func(store.Item) error) error {
	return m.read(ctx, func(tx *sql.Tx) error {
		for _, d := range dumps() {
			err := forEach(ctx, tx, func(rows *sql.Rows) error {
				var it store.Item
				if err := d.scan(rows, &it, &it.Scope.Namespace, &it.Scope.Owner, &it.Scope.Project); err != nil {
					return err
				}
				return visit(it)
			}, "SELECT "+d.columns+", namespace, owner, project FROM "+d.from+" ORDER BY namespace, owner, project, "+d.order)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Load implements [store.Portable].
func (m *Memory) Load(ctx context.Context, items []store.Item) error {
	for project := range store.Stretches(items, func(it store.Item) scope.Scope { return it.Scope }) {
		err := m.writeIndexed(ctx, project[0].Scope, func(ix *indexer) error {
			for same := range store.Stretches(project, store.Item.Kind) {
				if err := ix.load(ctx, same); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// load stores items of one kind.
func (ix *indexer) load(ctx context.Context, items []store.Item) error {
	if items[0].Record != nil {
		return ix.loadRecords(ctx, items)
	}
	if items[0].Message != nil {
		messages := make([]memory.Message, len(items))
		for i, it := range items {
			messages[i] = *it.Message
		}
		_, err := ix.addMessages(ctx, messages, func(m *memory.Message) string { return m.ID })
		return err
	}
	var statement string
	rows := make([][]any, len(items))
	for i, it := range items {
		var err error
		if it.Forgotten != nil {
			err = ix.makeWayFor(ctx, *it.Forgotten)
		}
		if err == nil {
			statement, rows[i], err = insertion(it)
		}
		if err != nil {
			return err
		}
	}
	return ix.each(ctx, ix.tx, statement, rows)
}

func (ix *indexer) loadRecords(ctx context.Context, items []store.Item) error {
	ids := make([]string, len(items))
	for i, it := range items {
		ids[i] = strings.ToLower(it.Record.ID)
	}
	held, err := collect(ctx, ix.tx, column[string],
		"SELECT id FROM records WHERE "+recordScope+" AND checkout = '' AND id IN (SELECT value FROM json_each(?4)) ORDER BY id", recordArgs(ix.sc, listOf(ids))...)
	if err != nil {
		return err
	}
	var fresh []memory.Record
	for i, it := range items {
		if _, found := slices.BinarySearch(held, ids[i]); !found {
			fresh = append(fresh, *it.Record)
		}
	}
	return recordWriter{ix}.put(ctx, "", fresh...)
}

// makeWayFor gives a forgotten message its conversation, and removes the
// message if this store still has it.
func (ix *indexer) makeWayFor(ctx context.Context, name store.MessageName) error {
	a, err := ix.arrive(ctx, name.Session, nil)
	if err != nil {
		return err
	}
	return ix.remove(ctx, "DELETE FROM messages WHERE conversation = ? AND id = ? RETURNING doc", a.seq, name.ID)
}

// insertion is how an item that the index does not hold is stored.
func insertion(it store.Item) (statement string, args []any, err error) {
	const keep = " ON CONFLICT DO NOTHING"
	switch {
	case it.Revision != nil: // a record that was forgotten here has no past
		r := it.Revision
		statement = "INSERT INTO record_history SELECT namespace, owner, project, id, ?5, ?6 FROM records WHERE " + recordScope +
			" AND checkout = '' AND id = ?4 AND revision > ?5 AND status <> ?7" + keep
		args = []any{strings.ToLower(r.ID), r.Revision, asJSON{r}, string(memory.Tombstoned)}
	case it.Forgotten != nil:
		statement = "INSERT INTO forgotten_messages SELECT seq, ?5 FROM conversations WHERE " + recordScope + " AND session = ?4" + keep
		args = []any{it.Forgotten.Session, it.Forgotten.ID}
	case it.Reader != nil:
		statement = "INSERT INTO message_readers SELECT ?1, ?2, ?3, ?4, doc FROM conversations JOIN messages ON conversation = seq WHERE " +
			recordScope + " AND session = ?5 AND id = ?6" + keep
		args = []any{it.Reader.Name, it.Reader.Last.Session, it.Reader.Last.ID}
	case it.Proposal != nil:
		p := it.Proposal
		statement, args = insertProposal+" DO NOTHING", []any{p.ID, string(p.State), p.RecordID, p.MessageID, p.Witness, p.Key, asJSON{p}}
	case it.Entry != nil:
		statement, args = insertEntry, []any{it.Entry.RecordID, asJSON{it.Entry}}
	case it.Note != nil:
		statement, args = "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)"+keep, []any{string(it.Note.Kind), it.Note.Name, it.Note.Text}
	case it.Skills != nil:
		statement, args = "INSERT INTO skill_books VALUES (?, ?, ?, ?)"+keep, []any{asJSON{it.Skills}}
	default:
		err = fault.New(fault.Unsupported, "a memory holds no %q", it.Kind()).Fix("Use the release of Reins that wrote the source.")
	}
	return statement, recordArgs(it.Scope, args...), err
}
