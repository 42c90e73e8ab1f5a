package mongo

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/entity"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// Erase implements [admit.Store].
func (m *Memory) Erase(ctx context.Context, sc scope.Scope, e admit.Erasure) (removed int, err error) {
	err = m.write(ctx, sc, func(ctx context.Context, c *change) (err error) {
		if removed, err = c.eraseMessages(ctx, e); err != nil {
			return err
		}
		if err := c.eraseProposals(ctx, e); err != nil {
			return err
		}
		return each(ctx, c.find(notes, nil), func(n entity.Note) error {
			if left := e.Note(n.Text); left != n.Text {
				n.Text = left
				return c.setNote(ctx, n)
			}
			return nil
		})
	})
	return removed, err
}

func (c *change) eraseMessages(ctx context.Context, e admit.Erasure) (int, error) {
	var suspects bson.M
	if len(e.Texts) == 0 {
		suspects = bson.M{"id": among(e.Messages)}
	}
	var ids []string
	var names []bson.M
	err := each(ctx, c.find(messages, suspects).only("id session text"), func(m messageRow) error {
		if e.Takes(m.ID, m.Text) {
			ids, names = append(ids, m.ID), append(names, bson.M{"id": m.ID, "session": m.Session})
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	if err := c.insert(ctx, forgotten, names...); err != nil {
		return 0, err
	}
	return c.remove(ctx, messages, bson.M{"id": among(ids)})
}

func (c *change) eraseProposals(ctx context.Context, e admit.Erasure) error {
	gone := map[string]bool{}
	err := each(ctx, c.find(forgotten, nil), func(m messageRow) error {
		gone[m.ID] = true
		return nil
	})
	if err != nil {
		return err
	}
	return c.editProposals(ctx, nil, func(p admit.Proposal) (admit.Proposal, bool) { return e.Proposal(p, gone[p.MessageID]) })
}

// editProposals stores what edit makes of each proposal, if it says that it has changed.
func (c *change) editProposals(ctx context.Context, filter bson.M, edit func(admit.Proposal) (admit.Proposal, bool)) error {
	found, err := values[admit.Proposal](ctx, c.find(proposals, filter))
	for i := 0; i < len(found) && err == nil; i++ {
		if p, changed := edit(found[i]); changed {
			err = c.putProposal(ctx, p)
		}
	}
	return err
}

// DeleteConversation implements [store.Memory].
func (m *Memory) DeleteConversation(ctx context.Context, sc scope.Scope, session string) (removed int, err error) {
	err = m.write(ctx, sc, func(ctx context.Context, c *change) error {
		key := bson.M{"session": session}
		found, err := sessionsOf(ctx, c.find(conversations, key))
		if err != nil {
			return err
		}
		if _, err := store.OneSession(found, session); err != nil {
			return err
		}
		if removed, err = c.remove(ctx, messages, key); err != nil {
			return err
		}
		if err := c.delete(ctx, key, conversations, forgotten); err != nil {
			return err
		}
		if err := c.delete(ctx, bson.M{"witness": session, "record": ""}, proposals); err != nil {
			return err
		}
		return c.editProposals(ctx, bson.M{"witness": session}, admit.Unquoted)
	})
	return removed, err
}
