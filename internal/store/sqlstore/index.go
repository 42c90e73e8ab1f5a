package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"

	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

const blockColumns = "id, shelf, format, used, live, length"

func scanBlock(rows *sql.Rows) (b recall.Block, err error) {
	var format int
	err = rows.Scan(&b.ID, &b.Shelf, &format, &b.Used, &b.Live, &b.Length)
	return b, cmp.Or(err, store.CheckIndexFormat(format))
}

// Blocks implements [recall.Index].
func (m *Memory) Blocks(ctx context.Context, sc scope.Scope, shelves []string) ([]recall.Block, error) {
	args, marks := []any{sc.Namespace, sc.Owner, sc.Project}, "NULL"
	for _, shelf := range shelves {
		args, marks = append(args, shelf), marks+", ?"
	}
	blocks, err := collect(ctx, m.sql, scanBlock, "SELECT "+blockColumns+` FROM index_blocks
		WHERE namespace = ? AND owner = ? AND project = ? AND shelf IN (`+marks+") AND live > 0 ORDER BY id", args...)
	return blocks, m.explain(err)
}

type indexList struct {
	key  recall.Key
	data []byte
}

func scanList(rows *sql.Rows) (l indexList, err error) {
	err = rows.Scan((*int64)(&l.key), &l.data)
	return l, err
}

// Lists implements [recall.Index].
func (m *Memory) Lists(ctx context.Context, sc scope.Scope, keys []recall.Key) (map[recall.Key][]byte, error) {
	lists := make(map[recall.Key][]byte, len(keys))
	err := forEach(ctx, m.sql, func(rows *sql.Rows) error {
		l, err := scanList(rows)
		if err == nil {
			lists[l.key] = l.data
		}
		return err
	}, `SELECT l.key, l.data FROM json_each(?4) k CROSS JOIN index_lists l WHERE l.key = k.value AND `+blockGuard("l.key >> 40"),
		recordArgs(sc, listOf(keys))...)
	return lists, m.explain(err)
}

// Items implements [recall.Index].
func (m *Memory) Items(ctx context.Context, sc scope.Scope, docs []recall.Doc) (map[recall.Doc]recall.Item, error) {
	items := make(map[recall.Doc]recall.Item, len(docs))
	args := recordArgs(sc, listOf(docs))
	err := forEach(ctx, m.sql, func(rows *sql.Rows) error {
		var doc recall.Doc
		message, err := scanMessageAnd(rows, (*int64)(&doc))
		items[doc] = recall.Item{Message: &message}
		return err
	}, "SELECT "+messageColumns+`, m.doc FROM json_each(?4) k CROSS JOIN messages m CROSS JOIN conversations c
		WHERE m.doc = k.value AND c.seq = m.conversation AND `+recordGuard, args...)
	if err != nil || len(items) == len(docs) {
		return items, m.explain(err)
	}
	err = forEach(ctx, m.sql, func(rows *sql.Rows) error {
		var doc recall.Doc
		var raw sql.RawBytes
		if err := rows.Scan((*int64)(&doc), &raw); err != nil {
			return err
		}
		items[doc] = recall.Item{Record: new(memory.Record)}
		return json.Unmarshal(raw, items[doc].Record)
	}, `SELECT i.doc, r.doc FROM json_each(?4) k CROSS JOIN index_records i CROSS JOIN records r
		WHERE i.doc = k.value AND r.seq = i.seq AND `+recordGuard, args...)
	return items, m.explain(err)
}

// Locate implements [recall.Index].
func (m *Memory) Locate(ctx context.Context, sc scope.Scope, id string) ([]recall.Doc, error) {
	low, high := store.Abbreviation(id)
	docs, err := collect(ctx, m.sql, column[recall.Doc], `
		SELECT i.doc FROM records r JOIN index_records i USING (seq)
		WHERE namespace = ?1 AND owner = ?2 AND project = ?3 AND id BETWEEN ?5 AND ?6
		UNION ALL
		SELECT doc FROM conversations c JOIN messages ON conversation = c.seq
		WHERE namespace = ?1 AND owner = ?2 AND project = ?3 AND (source_ref = ?4 OR id BETWEEN ?5 AND ?6)
		LIMIT 100`, sc.Namespace, sc.Owner, sc.Project, id, low, high)
	return docs, m.explain(err)
}
