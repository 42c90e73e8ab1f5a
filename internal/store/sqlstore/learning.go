package sqlstore

import (
	"context"
	"database/sql"

	"github.com/reins/reins/internal/remember/extract"
	"github.com/reins/reins/internal/remember/skill"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// Unread implements [extract.Store].
func (m *Memory) Unread(ctx context.Context, sc scope.Scope, reader string, limit int) (passages []extract.Passage, place int64, err error) {
	type start struct{ conversation, doc int64 }
	var starts []start
	scan := func(rows *sql.Rows) (memory.Message, error) {
		var conversation int64
		message, err := scanMessageAnd(rows, &conversation, &place)
		starts = append(starts, start{conversation, place})
		return message, err
	}
	unread, err := collect(ctx, m.sql, scan, "SELECT "+messageColumns+`, c.seq, m.doc
		FROM messages m CROSS JOIN conversations c
		WHERE c.seq = m.conversation AND c.namespace = ?1 AND c.owner = ?2 AND c.project = ?3
		AND m.doc > coalesce((SELECT doc FROM message_readers WHERE namespace = ?1 AND owner = ?2 AND project = ?3 AND reader = ?4), 0)
		ORDER BY m.doc LIMIT ?5`, sc.Namespace, sc.Owner, sc.Project, reader, limit)
	if err != nil {
		return nil, 0, m.explain(err)
	}
	passages, err = extract.Passages(unread, func(i int) ([]memory.Message, error) {
		return collect(ctx, m.sql, scanMessage, "SELECT "+messageColumns+` FROM messages m JOIN conversations c ON c.seq = m.conversation
			WHERE m.doc IN (SELECT doc FROM messages WHERE conversation = ? AND +doc < ? ORDER BY +doc DESC LIMIT ?)
			ORDER BY m.doc`, starts[i].conversation, starts[i].doc, extract.Lookback)
	})
	return passages, place, m.explain(err)
}

// MoveReader implements [extract.Store].
func (m *Memory) MoveReader(ctx context.Context, sc scope.Scope, reader string, place int64) error {
	return m.exec(ctx, `INSERT INTO message_readers VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (namespace, owner, project, reader) DO UPDATE SET doc = excluded.doc`, sc.Namespace, sc.Owner, sc.Project, reader, place)
}

// SkillBook implements [skill.Store].
func (m *Memory) SkillBook(ctx context.Context, sc scope.Scope) (skill.Book, error) {
	return first(ctx, m.db, document[skill.Book],
		`SELECT doc FROM skill_books WHERE namespace = ? AND owner = ? AND project = ?`, sc.Namespace, sc.Owner, sc.Project)
}

// SaveSkillBook implements [skill.Store].
func (m *Memory) SaveSkillBook(ctx context.Context, sc scope.Scope, b skill.Book) error {
	return m.exec(ctx, `INSERT INTO skill_books VALUES (?, ?, ?, ?)
		ON CONFLICT (namespace, owner, project) DO UPDATE SET doc = excluded.doc`, sc.Namespace, sc.Owner, sc.Project, asJSON{b})
}
