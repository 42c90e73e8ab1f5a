package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

// messageColumns are those of messages m, joined with conversations c.
const messageColumns = "m.id, c.session, m.position, m.source_ref, m.role, m.name, m.text, m.time"

func scanMessage(rows *sql.Rows) (memory.Message, error) { return scanMessageAnd(rows) }

// scanMessageAnd scans messageColumns and the columns after them.
func scanMessageAnd(rows *sql.Rows, more ...any) (m memory.Message, err error) {
	var said string
	err = rows.Scan(append([]any{&m.ID, &m.Session, &m.Position, &m.SourceRef, &m.Role, &m.Name, &m.Text, &said}, more...)...)
	if err == nil && said != "" {
		m.Time, err = time.Parse(time.RFC3339Nano, said)
	}
	return m, err
}

// AddMessages stores and indexes the messages that are new, all or none, and
// returns how many there were.
func (m *Memory) AddMessages(ctx context.Context, sc scope.Scope, messages []memory.Message) (added int, err error) {
	err = m.writeIndexed(ctx, sc, func(ix *indexer) error {
		added, err = ix.addMessages(ctx, messages, recall.MessageID)
		return err
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// An arrival is what one write adds to a conversation.
type arrival struct {
	seq   int64
	empty bool            // nothing has opened the conversation yet
	taken map[string]bool // the IDs that are stored or forgotten
}

func (ix *indexer) addMessages(ctx context.Context, messages []memory.Message, identify func(*memory.Message) string) (added int, err error) {
	ids, bySession := make([]string, len(messages)), map[string][]string{}
	for i := range messages {
		ids[i] = identify(&messages[i])
		bySession[messages[i].Session] = append(bySession[messages[i].Session], ids[i])
	}
	arrivals := map[string]*arrival{}
	var rows [][]any
	for i := range messages {
		m := &messages[i]
		a := arrivals[m.Session]
		if a == nil {
			if a, err = ix.arrive(ctx, m.Session, bySession[m.Session]); err != nil {
				return 0, err
			}
			arrivals[m.Session] = a
		}
		if a.taken[ids[i]] {
			continue
		}
		block, err := ix.room(ctx, recall.MessageShelf)
		if err != nil {
			return 0, err
		}
		said := ""
		if !m.Time.IsZero() {
			said = m.Time.Format(time.RFC3339Nano)
		}
		doc := ix.batch.AddMessage(block, m, a.empty)
		a.empty, a.taken[ids[i]] = false, true
		rows = append(rows, []any{int64(doc), a.seq, ids[i], int64(m.Position), m.SourceRef, m.Role, m.Name, m.Text, said})
	}
	return len(rows), ix.each(ctx, ix.tx, "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
}

// arrive finds or adds the conversation of a session, and which of ids it knows.
func (ix *indexer) arrive(ctx context.Context, session string, ids []string) (*arrival, error) {
	a, args := &arrival{taken: map[string]bool{}}, recordArgs(ix.sc, session)
	err := ix.tx.QueryRowContext(ctx, findConversation, args...).Scan(&a.seq)
	if a.empty = errors.Is(err, sql.ErrNoRows); a.empty {
		return a, ix.tx.QueryRowContext(ctx, "INSERT INTO conversations (namespace, owner, project, session) VALUES (?, ?, ?, ?) RETURNING seq", args...).Scan(&a.seq)
	} else if err != nil {
		return nil, err
	}
	taken, err := collect(ctx, ix.tx, column[string], `SELECT id FROM messages WHERE conversation = ?1 AND id IN (SELECT value FROM json_each(?2))
		UNION ALL SELECT id FROM forgotten_messages WHERE conversation = ?1`, a.seq, listOf(ids))
	for _, id := range taken {
		a.taken[id] = true
	}
	return a, err
}

const findConversation = "SELECT seq FROM conversations WHERE namespace = ? AND owner = ? AND project = ? AND session = ?"

// Message implements [admit.Store].
func (m *Memory) Message(ctx context.Context, sc scope.Scope, session, id string) (memory.Message, error) {
	low, high := store.Abbreviation(id)
	where, args := recordScope+" AND m.id BETWEEN ?4 AND ?5", recordArgs(sc, low, high)
	if session != "" {
		where, args = where+" AND c.session = ?6", append(args, session)
	}
	found, err := collect(ctx, m.sql, scanMessage, "SELECT "+messageColumns+
		" FROM conversations c CROSS JOIN messages m WHERE m.conversation = c.seq AND "+where+" LIMIT 2", args...)
	if err != nil {
		return memory.Message{}, m.explain(err)
	}
	return store.One(found, "message", id, "reins recall")
}

// LatestMessages implements [recall.Index].
func (m *Memory) LatestMessages(ctx context.Context, sc scope.Scope, session string, n int) ([]memory.Message, error) {
	messages, err := collect(ctx, m.sql, scanMessage, "SELECT "+messageColumns+` FROM messages m JOIN conversations c ON c.seq = m.conversation
		WHERE m.doc IN (SELECT doc FROM messages WHERE conversation = (`+findConversation+`) ORDER BY doc DESC LIMIT ?)
		ORDER BY m.doc DESC`, sc.Namespace, sc.Owner, sc.Project, session, n)
	return messages, m.explain(err)
}

// DeleteConversation removes a session's messages and all that the index holds
// of them, and returns how many there were.
func (m *Memory) DeleteConversation(ctx context.Context, sc scope.Scope, session string) (removed int, err error) {
	err = m.writeIndexed(ctx, sc, func(ix *indexer) error {
		found, err := collect(ctx, ix.tx, column[int64], findConversation, sc.Namespace, sc.Owner, sc.Project, session)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			_, err := store.OneSession(nil, session)
			return err
		}
		if err := ix.remove(ctx, "DELETE FROM messages WHERE conversation = ? RETURNING doc", found[0]); err != nil {
			return err
		}
		if _, err := ix.tx.ExecContext(ctx, "DELETE FROM conversations WHERE seq = ?", found[0]); err != nil {
			return err
		}
		removed = len(ix.removed)
		return ix.eraseSession(ctx, session)
	})
	return removed, err
}
