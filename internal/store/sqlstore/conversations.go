package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/reins/reins/internal/remember/ingest"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

// Conversations implements [ingest.Archive].
func (m *Memory) Conversations(ctx context.Context, sc scope.Scope, limit int) ([]ingest.Conversation, error) {
	found, err := collect(ctx, m.sql, func(rows *sql.Rows) (c ingest.Conversation, err error) {
		var started string
		if err = rows.Scan(&c.Session, &c.Messages, &started, &c.Opening); err == nil && started != "" {
			c.Started, err = time.Parse(time.RFC3339Nano, started)
		}
		return c, err
	}, `SELECT c.session, (SELECT count(*) FROM messages WHERE conversation = c.seq), m.time, substr(m.text, 1, 200)
		FROM (SELECT seq, session FROM conversations WHERE namespace = ? AND owner = ? AND project = ? ORDER BY seq DESC LIMIT ?) c
		JOIN messages m ON m.doc = (SELECT doc FROM messages WHERE conversation = c.seq
			ORDER BY role IN ('system', 'developer'), doc LIMIT 1)
		ORDER BY c.seq DESC`, sc.Namespace, sc.Owner, sc.Project, limitOf(limit))
	return found, m.explain(err)
}

// FindSession implements [ingest.Archive].
func (m *Memory) FindSession(ctx context.Context, sc scope.Scope, prefix string) (string, error) {
	found, err := collect(ctx, m.sql, column[string], `SELECT session FROM conversations
		WHERE namespace = ? AND owner = ? AND project = ? AND ?4 <> '' AND session BETWEEN ?4 AND ?5
		ORDER BY session LIMIT 2`, sc.Namespace, sc.Owner, sc.Project, prefix, prefix+"\U0010FFFF")
	if err != nil {
		return "", m.explain(err)
	}
	return store.OneSession(found, prefix)
}

// EachMessage implements [ingest.Archive].
func (m *Memory) EachMessage(ctx context.Context, sc scope.Scope, session string, each func(memory.Message) error) error {
	err := forEach(ctx, m.sql, func(rows *sql.Rows) error {
		message, err := scanMessage(rows)
		if err == nil {
			err = each(message)
		}
		return err
	}, "SELECT "+messageColumns+` FROM conversations c JOIN messages m ON m.conversation = c.seq
		WHERE c.namespace = ? AND c.owner = ? AND c.project = ? AND ?4 IN ('', c.session)
		ORDER BY c.seq, m.position, m.doc`, sc.Namespace, sc.Owner, sc.Project, session)
	return m.explain(err)
}
