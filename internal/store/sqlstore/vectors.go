package sqlstore

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/reins/reins/internal/remember/embed"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// blocksInScope takes the first three parameters of its statement.
const blocksInScope = "SELECT id FROM index_blocks WHERE namespace = ?1 AND owner = ?2 AND project = ?3"

// blockGuard is [recordGuard] for the ID of a block.
func blockGuard(id string) string {
	return "CASE WHEN " + id + " IN (" + blocksInScope + ") THEN TRUE END"
}

// VectorSets implements [embed.Store].
func (m *Memory) VectorSets(ctx context.Context, sc scope.Scope, model string) ([]embed.Set, error) {
	sets, err := collect(ctx, m.sql, func(rows *sql.Rows) (embed.Set, error) {
		s, format := embed.Set{Model: model}, 0
		err := rows.Scan(&s.Block.ID, &s.Block.Shelf, &s.Block.Used, &format, &s.Dimensions, &s.Done)
		return s, cmp.Or(err, store.CheckVectorFormat(format))
	}, `SELECT b.id, shelf, used, coalesce(s.format, 0), coalesce(dimensions, 0), coalesce(done, 0)
		FROM index_blocks b LEFT JOIN vector_sets s ON block = b.id AND model = ?4
		WHERE namespace = ?1 AND owner = ?2 AND project = ?3 AND live > 0 ORDER BY b.id`, sc.Namespace, sc.Owner, sc.Project, model)
	return sets, m.explain(err)
}

// AddVectors implements [embed.Store].
func (m *Memory) AddVectors(ctx context.Context, sc scope.Scope, b embed.Batch) error {
	return m.writeProject(ctx, sc, func(tx *sql.Tx) error {
		s := b.Set
		_, err := tx.ExecContext(ctx, `INSERT INTO vector_sets (block, model, format, dimensions, done)
			SELECT id, ?5, ?6, 0, 0 FROM index_blocks WHERE `+recordScope+" AND id = ?4 ON CONFLICT DO NOTHING",
			sc.Namespace, sc.Owner, sc.Project, s.Block.ID, s.Model, embed.Format)
		if err != nil {
			return err
		}
		moved, err := collect(ctx, tx, column[int64], `UPDATE vector_sets SET done = done + ?7, dimensions = ?8
			WHERE block IN (`+blocksInScope+" AND id = ?4) AND model = ?5 AND done = ?6 RETURNING id",
			sc.Namespace, sc.Owner, sc.Project, s.Block.ID, s.Model, s.Done, len(b.Vectors), s.Dimensions)
		if err != nil || len(moved) == 0 || s.Dimensions == 0 {
			return err
		}
		return m.insertVectors(ctx, tx, moved[0]*recall.BlockSize, b)
	})
}

// insertVectors writes a batch into the set whose first key is base.
func (m *Memory) insertVectors(ctx context.Context, tx *sql.Tx, base int64, b embed.Batch) error {
	s, width := b.Set, embed.SketchSize(b.Set.Dimensions)
	pageKey := base + int64(s.Done/embed.PageSize*embed.PageSize)
	stored, err := collect(ctx, tx, column[[]byte], "SELECT data FROM vector_pages WHERE key = ?", pageKey)
	if err != nil {
		return err
	}
	present, err := collect(ctx, tx, column[recall.Doc], `SELECT doc FROM messages WHERE doc BETWEEN ?1 AND ?2
		UNION ALL SELECT doc FROM index_records WHERE doc BETWEEN ?1 AND ?2`, s.Block.Doc(s.Done), s.Block.Doc(s.Done+len(b.Vectors)-1))
	if err != nil {
		return err
	}
	page, kept := b.Page(bytes.Join(stored, nil), present)
	var rows [][]any
	for _, doc := range slices.Sorted(maps.Keys(kept)) {
		rows = append(rows, []any{base + int64(doc%recall.BlockSize), []byte(kept[doc])})
	}
	if err := m.each(ctx, tx, "INSERT INTO vectors VALUES (?, ?)", rows); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO vector_pages VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET data = excluded.data", pageKey, width, page)
	return err
}

// removeVectors deletes the vectors of some docs of a block, and blanks their sketches.
func (ix *indexer) removeVectors(ctx context.Context, block int64, docs []recall.Doc) error {
	keys, err := collect(ctx, ix.tx, column[int64], `DELETE FROM vectors WHERE key IN
		(SELECT s.id << 14 | (d.value & 16383) FROM vector_sets s CROSS JOIN json_each(?) d WHERE block = ?) RETURNING key`, listOf(docs), block)
	if err != nil {
		return err
	}
	slots := map[int64][]int{} // by the key of their page
	for _, key := range keys {
		slot := key % embed.PageSize
		slots[key-slot] = append(slots[key-slot], int(slot))
	}
	for key, slots := range slots {
		var width int
		var page []byte
		if err := ix.tx.QueryRowContext(ctx, "SELECT width, data FROM vector_pages WHERE key = ?", key).Scan(&width, &page); err != nil {
			return err
		}
		for _, slot := range slots {
			clear(page[slot*width:][:width])
		}
		if _, err := ix.tx.ExecContext(ctx, "UPDATE vector_pages SET data = ? WHERE key = ?", page, key); err != nil {
			return err
		}
	}
	return nil
}

// Sketches implements [embed.Store].
func (m *Memory) Sketches(ctx context.Context, sc scope.Scope, s embed.Set, visit func(recall.Doc, []byte)) error {
	return m.visitDocs(ctx, visit, `SELECT block << 14 | (key & 16383), data
		FROM vector_sets s CROSS JOIN vector_pages
		WHERE key BETWEEN s.id << 14 AND s.id << 14 | 16383 AND block IN (`+blocksInScope+" AND id = ?4) AND model = ?5", sc.Namespace, sc.Owner, sc.Project, s.Block.ID, s.Model)
}

// Vectors implements [embed.Store].
func (m *Memory) Vectors(ctx context.Context, sc scope.Scope, model string, docs []recall.Doc, visit func(recall.Doc, embed.Vector)) error {
	return m.visitDocs(ctx, func(doc recall.Doc, data []byte) { visit(doc, data) }, `SELECT d.value, v.data FROM json_each(?4) d
		CROSS JOIN vector_sets s CROSS JOIN vectors v
		WHERE block = d.value >> 14 AND model = ?5 AND v.key = s.id << 14 | (d.value & 16383)
		AND `+blockGuard("block"), sc.Namespace, sc.Owner, sc.Project, listOf(docs), model)
}

func (m *Memory) visitDocs(ctx context.Context, visit func(recall.Doc, []byte), query string, args ...any) error {
	err := forEach(ctx, m.sql, func(rows *sql.Rows) error {
		var doc int64
		var data sql.RawBytes
		err := rows.Scan(&doc, &data)
		if err == nil {
			visit(recall.Doc(doc), data)
		}
		return err
	}, query, args...)
	return m.explain(err)
}

// DropVectors implements [embed.Store].
func (m *Memory) DropVectors(ctx context.Context, sc scope.Scope) error {
	return m.writeProject(ctx, sc, func(tx *sql.Tx) error {
		sets, err := collect(ctx, tx, column[int64], "DELETE FROM vector_sets WHERE block IN ("+blocksInScope+") RETURNING id",
			sc.Namespace, sc.Owner, sc.Project)
		if err != nil {
			return err
		}
		for _, id := range sets {
			for _, table := range []string{"vector_pages", "vectors"} {
				if _, err := tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE key BETWEEN ?1 << 14 AND ?1 << 14 | 16383", id); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
