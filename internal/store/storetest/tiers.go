package storetest

import (
	"reflect"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/tier"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

// TierLedger is what the tiers keep in the ledger.
type TierLedger interface {
	tier.Marks
	tier.Stubs
}

func allSucceed(t *testing.T, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if err != nil {
			t.Fatalf("step %d: %v", i, err)
		}
	}
}

// testTiers tests marks and stubs.
func testTiers(t *testing.T, open func(*testing.T) TierLedger) {
	l, ctx, other := open(t), t.Context(), here
	other.Owner = "second"
	stub := tier.Stub{ID: "s1", State: tier.Archived, Sketch: []byte{1, 0, 255}}
	allSucceed(t,
		l.SetSyncMarks(ctx, here, "hub", map[string]tier.Mark{"a": {Version: 1, Hash: "x", Revision: 1}, "b": {Version: 4}}),
		l.SetSyncMarks(ctx, here, "hub", map[string]tier.Mark{"a": {Version: 2, Hash: "y", Revision: -1}}),
		l.SetSyncMarks(ctx, other, "hub", map[string]tier.Mark{"c": {Version: 1}}),
		l.PutStub(ctx, here, tier.Stub{ID: "s1", State: tier.Sending}), l.PutStub(ctx, here, stub),
		l.PutStub(ctx, here, tier.Stub{ID: "s2"}), l.DropStub(ctx, here, "s2"),
		l.PutStub(ctx, other, tier.Stub{ID: "s3"}), l.DropStub(ctx, other, "s1"),
	)
	want := map[string]map[string]tier.Mark{"hub": {"a": {Version: 2, Hash: "y", Revision: -1}, "b": {Version: 4}}}
	if marks, err := l.SyncMarks(ctx, here); err != nil || !reflect.DeepEqual(marks, want) {
		t.Errorf("marks are %v, %v", marks, err)
	}
	if stubs, err := l.Stubs(ctx, here); err != nil || !reflect.DeepEqual(stubs, []tier.Stub{stub}) {
		t.Errorf("stubs are %v, %v", stubs, err)
	}
}

// testEviction tests that what is evicted is gone, unless it changed, and can come back.
func testEviction(t *testing.T, open func(*testing.T) store.Memory) {
	m, ctx := open(t), t.Context()
	first := memory.Record{ID: "R1", Destination: memory.Local, Type: memory.Fact, Status: memory.Active, Text: "old", ContentHash: "a", Revision: 1}
	second := first
	second.Text, second.ContentHash, second.Revision = "new", "b", 2
	said := []memory.Message{{ID: "m1", Session: "s", Role: "user", Text: "one"}, {ID: "m2", Session: "s", Position: 1, Role: "user", Text: "two"}}
	rec, talk := tier.Parcel{Record: &second, Revisions: []memory.Record{first}}, tier.Parcel{Messages: said}
	holds := func(records, revisions, messages int) {
		t.Helper()
		r, n, err := m.Searchable(ctx, here)
		past, pastErr := m.RecordHistory(ctx, here, "r1")
		if allSucceed(t, err, pastErr); r != records || len(past) != revisions || n != messages {
			t.Fatalf("the store has %d records, %d revisions and %d messages", r, len(past), n)
		}
	}
	allSucceed(t, m.ReviseRecords(ctx, here, first, second), m.Load(ctx, store.Unpack(here, talk)))
	for _, outdated := range []tier.Parcel{{Record: &first}, {Messages: []memory.Message{said[0], {ID: "m3", Session: "s"}}}} {
		if err := m.Evict(ctx, here, outdated); !fault.Is(err, fault.Conflict) {
			t.Errorf("evicting what has changed gives %v", err)
		}
	}
	holds(1, 1, 2)
	allSucceed(t, m.Evict(ctx, here, rec), m.Evict(ctx, here, talk))
	holds(0, 0, 0)
	if session, err := m.FindSession(ctx, here, "s"); session != "s" {
		t.Errorf("an evicted conversation has lost its name: %v", err)
	}
	allSucceed(t, m.Load(ctx, store.Unpack(here, rec)), m.Load(ctx, store.Unpack(here, talk)))
	holds(1, 1, 2)
}
