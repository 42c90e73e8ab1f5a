package mongo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/reins/reins/internal/remember/ingest"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

type messageRow struct {
	Doc              recall.Doc // rises within a conversation
	ID, Session      string
	Position         int
	SourceRef        string `bson:"source_ref"`
	Role, Name, Text string
	Time             string // RFC 3339 or empty; a BSON date would lose the zone
}

func (r messageRow) message() (m memory.Message, err error) {
	m = memory.Message{ID: r.ID, Session: r.Session, Position: r.Position, SourceRef: r.SourceRef, Role: r.Role, Name: r.Name, Text: r.Text}
	if r.Time != "" {
		m.Time, err = time.Parse(time.RFC3339Nano, r.Time)
	}
	return m, err
}

func sessionsOf(ctx context.Context, q query) ([]string, error) {
	return collect(ctx, q.only("session"), func(r messageRow) (string, error) { return r.Session, nil })
}

// AddMessages implements [ingest.Store].
func (m *Memory) AddMessages(ctx context.Context, sc scope.Scope, said []memory.Message) (added int, err error) {
	err = m.write(ctx, sc, func(ctx context.Context, c *change) (err error) {
		added, err = c.addMessages(ctx, said, recall.MessageID)
		return err
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

func (c *change) addMessages(ctx context.Context, said []memory.Message, idOf func(*memory.Message) string) (int, error) {
	ids, sessions := make([]string, len(said)), make([]string, len(said))
	for i := range said {
		ids[i], sessions[i] = idOf(&said[i]), said[i].Session
	}
	known, err := c.knownMessages(ctx, ids)
	if err != nil {
		return 0, err
	}
	opening, err := c.openConversations(ctx, slices.Compact(sessions)...)
	if err != nil {
		return 0, err
	}
	var rows []bson.M
	for i, m := range said {
		if known[ids[i]] {
			continue
		}
		block, err := c.room(ctx, recall.MessageShelf)
		if err != nil {
			return 0, err
		}
		row := bson.M{
			"doc": c.batch.AddMessage(block, &m, opening[m.Session]), "id": ids[i], "session": m.Session,
			"position": m.Position, "source_ref": m.SourceRef, "role": m.Role, "name": m.Name, "text": m.Text,
		}
		if !m.Time.IsZero() {
			row["time"] = m.Time.Format(time.RFC3339Nano)
		}
		known[ids[i]], opening[m.Session], rows = true, false, append(rows, row)
	}
	return len(rows), c.insert(ctx, messages, rows...)
}

// knownMessages returns the IDs that are stored, or forgotten and so stay away.
func (c *change) knownMessages(ctx context.Context, ids []string) (map[string]bool, error) {
	known := map[string]bool{}
	for some := range slices.Chunk(ids, 4096) {
		for _, from := range []collection{messages, forgotten} {
			err := each(ctx, c.find(from, bson.M{"id": among(some)}).only("id"), func(r messageRow) error {
				known[r.ID] = true
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return known, nil
}

// openConversations adds those that are new, and says which they were.
func (c *change) openConversations(ctx context.Context, sessions ...string) (map[string]bool, error) {
	stored, err := sessionsOf(ctx, c.find(conversations, bson.M{"session": among(sessions)}))
	if err != nil {
		return nil, err
	}
	isNew := map[string]bool{}
	for _, s := range stored {
		isNew[s] = false
	}
	var rows []bson.M
	for _, s := range sessions {
		if _, seen := isNew[s]; !seen {
			isNew[s], rows = true, append(rows, bson.M{"seq": c.next(), "session": s})
		}
	}
	return isNew, c.insert(ctx, conversations, rows...)
}

// Message implements [admit.Store].
func (m *Memory) Message(ctx context.Context, sc scope.Scope, session, id string) (memory.Message, error) {
	where := bson.M{"id": abbreviated(id)}
	if session != "" {
		where["session"] = session
	}
	found, err := collect(ctx, m.find(sc, messages, where).first(2), messageRow.message)
	if err != nil {
		return memory.Message{}, err
	}
	return store.One(found, "message", id, "reins recall")
}

// LatestMessages implements [recall.Index].
func (m *Memory) LatestMessages(ctx context.Context, sc scope.Scope, session string, n int) ([]memory.Message, error) {
	if n == 0 {
		return nil, nil
	}
	return collect(ctx, m.find(sc, messages, bson.M{"session": session}).sorted("-doc").first(n), messageRow.message)
}

// Conversations implements [ingest.Archive].
func (m *Memory) Conversations(ctx context.Context, sc scope.Scope, limit int) ([]ingest.Conversation, error) {
	sessions, err := sessionsOf(ctx, m.find(sc, conversations, nil).sorted("-seq").first(limit))
	if err != nil {
		return nil, err
	}
	found := []ingest.Conversation{}
	for _, session := range sessions {
		n, err := m.find(sc, messages, bson.M{"session": session}).count(ctx)
		if err != nil {
			return nil, err
		}
		if n == 0 {
			continue
		}
		first, err := m.opening(ctx, sc, session)
		if err != nil {
			return nil, err
		}
		found = append(found, ingest.Conversation{Session: session, Messages: n, Started: first.Time, Opening: fmt.Sprintf("%.200s", first.Text)})
	}
	return found, nil
}

// opening returns the first message that is no instruction, or else the first.
func (m *Memory) opening(ctx context.Context, sc scope.Scope, session string) (memory.Message, error) {
	spoken := bson.M{"session": session, "role": bson.M{"$nin": []string{"system", "developer"}}}
	row, err := single[messageRow](ctx, m.find(sc, messages, spoken).sorted("doc"))
	if err == nil && row.Doc == 0 {
		row, err = single[messageRow](ctx, m.find(sc, messages, bson.M{"session": session}).sorted("doc"))
	}
	if err != nil {
		return memory.Message{}, err
	}
	return row.message()
}

// FindSession implements [ingest.Archive].
func (m *Memory) FindSession(ctx context.Context, sc scope.Scope, prefix string) (string, error) {
	if prefix == "" {
		return store.OneSession(nil, prefix)
	}
	found, err := sessionsOf(ctx, m.find(sc, conversations, bson.M{"session": between(prefix, prefix+"\U0010FFFF")}).sorted("session").first(2))
	if err != nil {
		return "", err
	}
	return store.OneSession(found, prefix)
}

// EachMessage implements [ingest.Archive].
func (m *Memory) EachMessage(ctx context.Context, sc scope.Scope, session string, visit func(memory.Message) error) error {
	sessions, err := sessionsOf(ctx, m.find(sc, conversations, given(map[string]string{"session": session})).sorted("seq"))
	for i := 0; i < len(sessions) && err == nil; i++ {
		err = each(ctx, m.find(sc, messages, bson.M{"session": sessions[i]}).sorted("position doc"), func(row messageRow) error {
			message, err := row.message()
			if err != nil {
				return err
			}
			return visit(message)
		})
	}
	return err
}
