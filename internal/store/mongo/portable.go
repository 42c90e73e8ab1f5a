package mongo

import (
	"context"
	"errors"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/entity"
	"github.com/reins/reins/internal/remember/skill"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

// Dump implements [store.Portable].
func (m *Memory) Dump(ctx context.Context, visit func(store.Item) error) error {
	used, err := all[scope.Scope](ctx, query{m, scopes, bson.M{}, options.Find()}.sorted("namespace owner project"))
	for i := 0; i < len(used) && err == nil; i++ {
		err = m.dumpScope(ctx, used[i], func(item store.Item) error {
			item.Scope = used[i]
			return visit(item)
		})
	}
	return err
}

// dumpScope reads a project's memory as it is at one moment.
func (m *Memory) dumpScope(ctx context.Context, sc scope.Scope, visit func(store.Item) error) error {
	moment, err := m.db.Client().StartSession(options.Session().SetSnapshot(true))
	if err != nil {
		return m.explain(ctx, err)
	}
	defer moment.EndSession(ctx)
	ctx = mongo.NewSessionContext(ctx, moment)
	var item store.Item
	emit := func() error {
		defer func() { item = store.Item{} }()
		return visit(item)
	}
	from := func(c collection, order string) query { return m.find(sc, c, nil).sorted(order) }
	for _, dump := range []func(context.Context, func() error) error{
		kind(m.find(sc, records, bson.M{"checkout": ""}).sorted("seq"), &item.Record, recordRow.record),
		kind(from(history, "seq"), &item.Revision, recordRow.record),
		kind(from(messages, "doc"), &item.Message, messageRow.message),
		kind(from(forgotten, "_id"), &item.Forgotten, unchanged[store.MessageName]),
		kind(from(readers, "name"), &item.Reader, func(r readerRow) (store.Reader, error) {
			last, err := single[store.MessageName](ctx, m.find(sc, messages, bson.M{"doc": bson.M{"$lte": r.Doc}}).sorted("-doc"))
			if err == nil && last.ID == "" {
				err = errSkip
			}
			return store.Reader{Name: r.Name, Last: last}, err
		}),
		kind(from(proposals, "seq"), &item.Proposal, encoded[admit.Proposal].value),
		kind(from(journal, "seq"), &item.Entry, encoded[admit.Entry].value),
		kind(from(notes, "kind name"), &item.Note, unchanged[entity.Note]),
		kind(m.find(sc, skillBooks, nil), &item.Skills, encoded[skill.Book].value),
	} {
		if err := dump(ctx, emit); err != nil {
			return err
		}
	}
	return nil
}

// errSkip leaves a document out of a dump.
var errSkip = errors.New("skip")

// kind returns the part of a dump that puts each document of a query into one
// field of an item, and emits that.
func kind[Row, T any](q query, field **T, read func(Row) (T, error)) func(context.Context, func() error) error {
	return func(ctx context.Context, emit func() error) error {
		return each(ctx, q, func(row Row) error {
			v, err := read(row)
			if errors.Is(err, errSkip) {
				return nil
			} else if err != nil {
				return err
			}
			*field = &v
			return emit()
		})
	}
}

// Load implements [store.Portable], with a transaction for each stretch of items
// of one scope.
func (m *Memory) Load(ctx context.Context, items []store.Item) error {
	for project := range store.Stretches(items, func(item store.Item) scope.Scope { return item.Scope }) {
		err := m.write(ctx, project[0].Scope, func(ctx context.Context, c *change) error {
			for same := range store.Stretches(project, store.Item.Kind) {
				if err := c.load(ctx, same); err != nil {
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

// load stores items of one kind: records and messages, which are many, at once.
func (c *change) load(ctx context.Context, items []store.Item) error {
	var recs []memory.Record
	var said []memory.Message
	for _, item := range items {
		if item.Record != nil {
			recs = append(recs, *item.Record)
		} else if item.Message != nil {
			said = append(said, *item.Message)
		} else if err := c.loadItem(ctx, item); err != nil {
			return err
		}
	}
	if len(recs) > 0 {
		return c.loadRecords(ctx, recs)
	}
	_, err := c.addMessages(ctx, said, func(m *memory.Message) string { return m.ID })
	return err
}

func (c *change) loadRecords(ctx context.Context, recs []memory.Record) error {
	ids := make([]string, len(recs))
	for i, r := range recs {
		ids[i] = strings.ToLower(r.ID)
	}
	known := map[string]bool{}
	err := each(ctx, c.find(records, bson.M{"id": among(ids), "checkout": ""}).only("id"), func(r struct{ ID string }) error {
		known[r.ID] = true
		return nil
	})
	if err != nil {
		return err
	}
	var fresh []memory.Record
	for i, r := range recs {
		if !known[ids[i]] {
			known[ids[i]], fresh = true, append(fresh, r)
		}
	}
	return c.putRecords(ctx, "", fresh...)
}

func (c *change) loadItem(ctx context.Context, item store.Item) (err error) {
	var into collection
	var key, fields bson.M
	switch {
	case item.Revision != nil:
		id, revision := strings.ToLower(item.Revision.ID), item.Revision.Revision
		later := bson.M{"id": id, "checkout": "", "revision": bson.M{"$gt": revision}, "status": bson.M{"$ne": memory.Tombstoned}}
		if n, err := c.find(records, later).count(ctx); n == 0 { // a record that was forgotten here has no past
			return err
		}
		into, key = history, bson.M{"id": id, "revision": revision}
		fields, err = encode(item.Revision, bson.M{"seq": c.next()})
	case item.Forgotten != nil:
		into, key, fields = forgotten, bson.M{"id": item.Forgotten.ID}, bson.M{"session": item.Forgotten.Session}
		if _, err = c.openConversations(ctx, item.Forgotten.Session); err == nil {
			_, err = c.remove(ctx, messages, key)
		}
	case item.Reader != nil:
		var last messageRow
		last, err = single[messageRow](ctx, c.find(messages, bson.M{"id": item.Reader.Last.ID}))
		into, key, fields = readers, bson.M{"name": item.Reader.Name}, bson.M{"doc": last.Doc}
	case item.Proposal != nil:
		into, key = proposals, bson.M{"id": item.Proposal.ID}
		fields, err = proposalFields(*item.Proposal)
		fields["seq"] = c.next()
	case item.Entry != nil:
		return c.appendEntry(ctx, *item.Entry)
	case item.Note != nil:
		into, key, fields = notes, noteKey(*item.Note), bson.M{"text": item.Note.Text}
	case item.Skills != nil:
		into = skillBooks
		fields, err = encode(item.Skills, bson.M{})
	default:
		err = errors.New("the item is no part of a memory")
	}
	if err != nil {
		return err
	}
	return c.keep(ctx, into, key, fields)
}
