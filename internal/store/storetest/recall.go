package storetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A Searchable store keeps records and messages in an index.
type Searchable interface {
	recall.Index
	AddRecords(ctx context.Context, sc scope.Scope, checkout string, recs []memory.Record) ([]memory.Record, int, error)
	AddMessages(ctx context.Context, sc scope.Scope, messages []memory.Message) (int, error)
	DeleteConversation(ctx context.Context, sc scope.Scope, session string) (int, error)
}

// testRecall tests an index through the ranker.
func testRecall(t *testing.T, open func(*testing.T) Searchable) {
	for name, test := range map[string]func(searcher){
		"context, speaker and time": searcher.conversation,
		"filters before the limit":  searcher.filters,
		"scopes and deletion":       searcher.isolation,
		"a full block":              searcher.blocks,
		"names":                     searcher.names,
		"no indexed word":           searcher.literal,
		"variety":                   searcher.variety,
		"relevance":                 searcher.relevance,
		"repeats":                   searcher.repeats,
		"any query, any deadline":   searcher.robustness,
	} {
		t.Run(name, func(t *testing.T) { test(searcher{t, open(t)}) })
	}
}

type searcher struct {
	*testing.T
	store Searchable
}

var searchedAt = time.Date(2025, 6, 11, 12, 0, 0, 0, time.UTC)

// say adds messages given as "REF SESSION SPEAKER DAYS_AGO TEXT".
func (s searcher) say(lines ...string) int {
	var messages []memory.Message
	for _, line := range lines {
		f := strings.SplitN(line, " ", 5)
		var days int
		fmt.Sscan(f[3], &days) //nolint:errcheck // a wrong fixture fails its test
		messages = append(messages, memory.Message{SourceRef: f[0], Session: f[1], Name: f[2], Time: searchedAt.AddDate(0, 0, -days), Text: f[4]})
	}
	added, err := s.store.AddMessages(s.Context(), here, messages)
	if err != nil {
		s.Fatal(err)
	}
	return added
}

func (s searcher) keep(records ...memory.Record) {
	for i := range records {
		r := &records[i]
		r.ID, r.ContentHash, r.Status, r.Destination = r.SourceRef, r.SourceRef, memory.Active, memory.Local
	}
	if _, _, err := s.store.AddRecords(s.Context(), here, "", records); err != nil {
		s.Fatal(err)
	}
}

func (s searcher) search(q memory.Query) memory.Recall {
	q.At = searchedAt
	found, err := (&recall.Ranker{Index: s.store}).Search(s.Context(), here, "", q)
	if err != nil {
		s.Fatalf("%.80q: %v", q.Text, err)
	}
	return found
}

func (s searcher) finds(q memory.Query, want ...string) {
	s.Helper()
	var got []string
	for _, r := range s.search(q).Results {
		got = append(got, r.SourceRef)
	}
	if !slices.Equal(got, want) {
		s.Errorf("%+v finds %q, want %q", q, got, want)
	}
}

func (s searcher) conversation() {
	s.say("q a ann 90 Which broker did we choose for billing?")
	s.say("ann b ann 8 The deploy failed on staging.")
	s.say("answer a bob 90 NATS, for its small footprint.")
	s.say("bob c bob 90 The deploy failed on production.")
	s.say("now d ann 0 Let us look at the broker.")
	s.finds(memory.Query{Text: "billing"}, "q", "answer")
	s.finds(memory.Query{Text: "Bob deploy", Limit: 1}, "bob")
	s.finds(memory.Query{Text: "deploy last week", Limit: 1}, "ann")
	s.finds(memory.Query{Text: "deploy in March 2025", Limit: 1}, "bob")
	s.finds(memory.Query{Text: "why is that?", Session: "d", Limit: 1}, "q")
	s.finds(memory.Query{Text: "zebra"})

	r := s.search(memory.Query{Text: "billing broker", Explain: true}).Results[0]
	rest := r.Score
	for _, reason := range r.Why {
		rest -= reason.Score
	}
	if max(rest, -rest) > 0.01 {
		s.Errorf("the reasons %v do not add up to %v", r.Why, r.Score)
	}
}

func (s searcher) names() {
	for _, name := range []string{"Ada Lovelace", "Will", "Bob"} {
		if _, err := s.store.AddMessages(s.Context(), here, []memory.Message{{SourceRef: name, Session: name, Name: name, Text: "We moved the queue."}}); err != nil {
			s.Fatal(err)
		}
	}
	s.finds(memory.Query{Text: "what did Lovelace move?", Limit: 1}, "Ada Lovelace")
	s.finds(memory.Query{Text: "what did Will move?", Limit: 1}, "Will")
	s.finds(memory.Query{Text: "what will move?", Limit: 1}, "Bob")
	s.keep(memory.Record{SourceRef: "owner", Text: "Bob owns billing"})
	s.finds(memory.Query{Text: "Bob billing", Limit: 1, Explain: true}, "owner")
}

func (s searcher) literal() {
	s.say("hamlet a ann 0 To be, or NOT  to be.", "band b ann 0 I saw The Who.", "whole c ann 0 Read the whole log.")
	s.keep(memory.Record{SourceRef: "operator", Text: "Prefer a ??= b"})
	s.finds(memory.Query{Text: "or not to be"}, "hamlet")
	s.finds(memory.Query{Text: "the who"}, "band")
	s.finds(memory.Query{Text: "??="}, "operator")
	s.finds(memory.Query{Text: "%"})
	s.finds(memory.Query{Text: "the who", Relevant: true})
}

func (s searcher) variety() {
	var records []memory.Record
	for i := range 4 {
		records = append(records,
			memory.Record{SourceRef: fmt.Sprint("kafka", i), Text: fmt.Sprint("kafka is busy with topic ", i)},
			memory.Record{SourceRef: fmt.Sprint("redis", i), Text: fmt.Sprint("redis has shard ", i)})
	}
	s.keep(records...)
	s.finds(memory.Query{Text: "redis and kafka", Limit: 4}, "redis3", "kafka3", "redis2", "kafka2")
}

func (s searcher) relevance() {
	s.keep(memory.Record{SourceRef: "port", Text: "The staging database listens on port 5433, which is written in the wiki"})
	for text, want := range map[string]bool{
		"Which port?": true, "Which port do we expose?": true, "Fix the clashing port": true, "Is the database healthy?": true,
		"Tell me about port wine": false, "Write a poem": false,
	} {
		if got := len(s.search(memory.Query{Text: text, Relevant: true}).Results) > 0; got != want {
			s.Errorf("%q is relevant: %v, want %v", text, got, want)
		}
	}
	s.keep(memory.Record{SourceRef: "stripe", Text: "Stripe sends each request twice"}, memory.Record{SourceRef: "home", Text: "The user lives in Lisbon"})
	s.finds(memory.Query{Text: "Why does a zebra have stripes?", Relevant: true})
	s.finds(memory.Query{Text: "Debug Stripe for hotels", Relevant: true}, "stripe")
	s.finds(memory.Query{Text: "Find a restaurant in Lisbon", Relevant: true}, "home")
	s.keep(memory.Record{SourceRef: "probe", Text: "The probe calls the server every second"}, memory.Record{SourceRef: "budget", Text: "The user's budget is small"})
	s.finds(memory.Query{Text: "Which probe reached Saturn?", Relevant: true})
	s.finds(memory.Query{Text: "Loosen the probe", Relevant: true}, "probe")
	s.finds(memory.Query{Text: "Which sofa suits my budget?", Relevant: true}, "budget")
	s.keep(memory.Record{SourceRef: "utc", Text: "Cron ignores the timezone"})
	s.finds(memory.Query{Text: "time zones", Relevant: true}, "utc")
	lenient := recall.Ranker{Index: s.store, Lenient: true}
	for text, want := range map[string]int{"Tell me about port wine": 1, "Write a poem": 0} {
		if found, err := lenient.Search(s.Context(), here, "", memory.Query{Text: text, Relevant: true}); err != nil || len(found.Results) != want {
			s.Errorf("leniently, %q finds %v, %v", text, found.Results, err)
		}
	}
}

func (s searcher) filters() {
	var records []memory.Record
	for i := range 300 { // more than one round gathers
		records = append(records, memory.Record{SourceRef: fmt.Sprint("old", i), Text: fmt.Sprint("cache ", i), Type: memory.Fact, ExpiresAt: searchedAt})
	}
	s.keep(append(records,
		memory.Record{SourceRef: "risk", Text: "the cache can lose all its writes on a restart", Type: memory.Risk, Paths: []string{"api/**/*.sql"}},
		memory.Record{SourceRef: "team", Text: "the cache is flushed each night by a cron job that ops owns", Type: memory.Fact, ScopeKind: "team", ScopeID: "ops", Paths: []string{"web"}},
	)...)
	s.finds(memory.Query{Text: "cache"}, "risk", "team")
	s.finds(memory.Query{Text: "cache", Types: []memory.Type{memory.Risk}}, "risk")
	s.finds(memory.Query{Text: "cache", ScopeID: "ops"}, "team")
	s.finds(memory.Query{Text: "cache", Path: "api/db/x.sql"}, "risk")
	s.finds(memory.Query{Text: "cache", Path: "api/db/x.go"})
	s.finds(memory.Query{Text: "cache", Path: "website"})
	s.finds(memory.Query{Text: "cache", Destinations: []memory.Destination{memory.Repo}})
	s.finds(memory.Query{Text: "zebra", Near: "web/app.ts", Relevant: true}, "team")
	if why := s.search(memory.Query{Text: "cache", WhyNot: "old299"}).WhyNot; !strings.Contains(why, "expired") {
		s.Errorf("an expired record is missing because %q", why)
	}
}

func (s searcher) isolation() {
	s.say("gone a ann 0 the walrus sleeps", "kept b ann 0 the walrus swims")
	blocks, err := s.store.Blocks(s.Context(), here, []string{recall.MessageShelf})
	if err != nil || len(blocks) != 1 {
		s.Fatal(blocks, err)
	}
	first, _ := recall.Keys(blocks[0].ID)
	for _, other := range []scope.Scope{
		{Namespace: "x", Owner: here.Owner, Project: here.Project},
		{Namespace: here.Namespace, Owner: "x", Project: here.Project},
		{Namespace: here.Namespace, Owner: here.Owner, Project: "x"},
	} {
		theirs, _ := s.store.Blocks(s.Context(), other, []string{recall.MessageShelf})
		lists, _ := s.store.Lists(s.Context(), other, []recall.Key{first})
		items, _ := s.store.Items(s.Context(), other, []recall.Doc{blocks[0].Doc(0)})
		docs, _ := s.store.Locate(s.Context(), other, "gone")
		if len(theirs)+len(lists)+len(items)+len(docs) > 0 {
			s.Errorf("%v sees %v, %v, %v and %v", other, theirs, lists, items, docs)
		}
	}
	if n, err := s.store.DeleteConversation(s.Context(), here, "a"); n != 1 || err != nil {
		s.Fatal(n, err)
	}
	s.finds(memory.Query{Text: "walrus"}, "kept")
	if reading := s.search(memory.Query{Text: "sleeps", Explain: true}).Reading; !strings.Contains(reading[0], "in 0 of 1 ") {
		s.Errorf("the index still counts a deleted word: %q", reading)
	}
}

func (s searcher) blocks() {
	lines := make([]string, recall.BlockSize+1)
	for i := range lines {
		lines[i] = fmt.Sprintf("m%d a ann 0 line n%d", i, i)
	}
	if first, again := s.say(lines[:300]...), s.say(lines...); first != 300 || again != len(lines)-300 {
		s.Errorf("added %d and then %d of %d", first, again, len(lines))
	}
	for _, i := range []int{0, 256, 300, recall.BlockSize - 1, recall.BlockSize} {
		s.finds(memory.Query{Text: fmt.Sprint("line n", i), Limit: 1}, fmt.Sprint("m", i))
	}
}

func (s searcher) repeats() {
	const rule = " the nightly export job must run before finance opens and after all of those warehouse counts are closed"
	s.say("1 a ann 0 Note:"+rule, "2 b ann 0 note,"+rule, "3 c ann 0 Note: not"+rule)
	s.finds(memory.Query{Text: "export"}, "3", "2")
}

func (s searcher) robustness() {
	s.say("m a ann 0 a needle")
	for _, text := range []string{`"`, "* OR (", "NEAR(a b)", "'; DROP TABLE messages; --", "\x00\xff", "31 february 2099", "999 years ago", strings.Repeat("x1 y ", 50_000)} {
		s.finds(memory.Query{Text: "needle " + text, Limit: 1}, "m")
		s.search(memory.Query{Text: text, Explain: true, WhyNot: text})
	}
	late, cancel := context.WithDeadline(s.Context(), time.Time{})
	defer cancel()
	if found, err := (&recall.Ranker{Index: s.store}).Search(late, here, "", memory.Query{Text: "needle"}); err != nil || !found.Partial {
		s.Errorf("past the deadline: %+v, %v", found, err)
	}
}
