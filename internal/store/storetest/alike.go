package storetest

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/entity"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

// Alike makes the same seeded changes to two empty stores, and requires that
// each change, and all that can be read after it, comes out the same in both.
func Alike(t *testing.T, reference, other store.Memory) {
	for step := range uint64(150) {
		var seen [2][]string
		for i, m := range []store.Memory{reference, other} {
			p := &player{Rand: rand.New(rand.NewPCG(7, step)), m: m}
			p.change(t.Context())
			p.look(t.Context())
			seen[i] = p.seen
		}
		for i, want := range seen[0] {
			if got := seen[1][i]; got != want {
				t.Fatalf("step %d, after %s\n got %s\nwant %s", step, seen[0][0], got, want)
			}
		}
	}
}

// A player uses a store at random, and notes what it sees.
type player struct {
	*rand.Rand
	m    store.Memory
	seen []string
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.FixedZone("", 3600))

func (p *player) saw(what string, v any, err error) {
	data, _ := json.Marshal(v) // all that a store returns can be encoded
	if err != nil {
		data = []byte(fault.From(err).Code)
	}
	p.seen = append(p.seen, what+": "+strings.Replace(string(data), "null", "[]", 1))
}

func (p *player) name(prefix string, n int) string { return fmt.Sprint(prefix, p.IntN(n)) }

func (p *player) text() string {
	words := strings.Fields("Invoices round once $set cache Köln deploys 100% fail friday")
	return words[p.IntN(len(words))] + " " + words[p.IntN(len(words))]
}

func (p *player) record(d memory.Destination) memory.Record {
	text := p.text()
	return memory.Record{
		ID: p.name(string(d), 12), Text: text, ContentHash: text, Revision: 1, Status: memory.Active, Destination: d,
		Type: []memory.Type{memory.Fact, memory.Warning}[p.IntN(2)], Paths: []string{p.name("dir", 2)}, CreatedAt: noon,
	}
}

func (p *player) change(ctx context.Context) {
	switch m, session := p.m, p.name("s", 4); p.IntN(12) {
	case 0, 1, 2:
		var said []memory.Message
		for range 3 {
			role := []string{"user", "system"}[p.IntN(2)]
			said = append(said, memory.Message{Session: session, SourceRef: p.name("m", 20), Position: p.IntN(9), Role: role, Text: p.text(), Time: noon})
		}
		n, err := m.AddMessages(ctx, here, said)
		p.saw("add messages", n, err)
	case 3:
		stored, _, err := m.AddRecords(ctx, here, "co", []memory.Record{p.record(memory.Local), p.record(memory.Local)})
		p.saw("add records", stored, err)
	case 4:
		r := p.record(memory.Local)
		r.Revision, r.Status = 1+p.IntN(2), []memory.Status{memory.Active, memory.Superseded, memory.Tombstoned}[p.IntN(3)]
		p.saw("revise", nil, m.ReviseRecords(ctx, here, r))
	case 5:
		p.saw("index checkout", nil, m.IndexCheckout(ctx, here, "co", record.Index{Stamp: p.text()}, []memory.Record{p.record(memory.Repo)}))
	case 6:
		proposal := admit.Proposal{
			Record: memory.Record{ID: p.name("p", 30), Text: p.text()}, State: admit.Pending, RecordID: []string{"", "local1"}[p.IntN(2)],
			Witness: session, Quote: p.text(), MessageID: recall.MessageID(&memory.Message{Session: session, SourceRef: p.name("m", 20)}),
		}
		p.saw("decide", nil, m.Decide(ctx, here, admit.Decision{Proposal: proposal, Entry: admit.Entry{Action: "pending"}}))
	case 7:
		word, _, _ := strings.Cut(p.text(), " ")
		n, err := m.Erase(ctx, here, admit.Erasure{Texts: []string{strings.ToLower(word)}, Proposals: []string{p.name("p", 30)}})
		p.saw("erase", n, err)
	case 8:
		n, err := m.DeleteConversation(ctx, here, p.name("s", 8))
		p.saw("delete conversation", n, err)
	case 9:
		p.saw("note", nil, m.SetNotes(ctx, here, entity.Note{Kind: entity.Page, Name: session, Text: p.text() + "\n" + p.text()}))
	case 10:
		_, place, err := m.Unread(ctx, here, "reader", 4)
		if err == nil && place != 0 {
			err = m.MoveReader(ctx, here, "reader", place)
		}
		p.saw("read on", nil, err)
	case 11:
		p.saw("reindex", nil, m.Reindex(ctx, here))
	}
}

func (p *player) look(ctx context.Context) {
	m := p.m
	see := func(what string) func(any, error) { return func(v any, err error) { p.saw(what, v, err) } }
	see("conversations")(m.Conversations(ctx, here, p.IntN(3)))
	see("session")(m.FindSession(ctx, here, p.name("s", 4)[:1+p.IntN(2)]))
	see("latest")(m.LatestMessages(ctx, here, p.name("s", 4), 3))
	see("record")(m.Record(ctx, here, "co", p.name("LOCAL", 12)))
	see("history")(m.RecordHistory(ctx, here, p.name("local", 12)))
	see("checkout")(m.CheckoutIndex(ctx, here, "co"))
	see("proposals")(m.Proposals(ctx, here, admit.Filter{}))
	see("journal")(m.Journal(ctx, here, 5))
	see("notes")(m.Notes(ctx, here, entity.Page))
	see("recall")((&recall.Ranker{Index: m}).Search(ctx, here, "co", memory.Query{Text: p.text(), At: noon}))

	var all []any
	err := m.EachMessage(ctx, here, "", func(said memory.Message) error { all = append(all, said); return nil })
	p.saw("messages", all, err)
	all = nil
	err = m.EachRecord(ctx, here, "co", record.Filter{}, func(r memory.Record) bool { all = append(all, r); return true })
	p.saw("records", all, err)
	hazards, err := m.BoundHazards(ctx, here, "co", func(paths []string) bool { return paths[0] == "dir0" })
	p.saw("hazards", len(hazards), err)
	docs, err := m.Locate(ctx, here, []string{p.name("m", 20), p.name("local", 12)}[p.IntN(2)])
	p.saw("located", len(docs), err)
	passages, _, err := m.Unread(ctx, here, "reader", 5)
	p.saw("unread", passages, err)
	active, said, err := m.Searchable(ctx, here)
	p.saw("searchable", []int{active, said}, err)
}
