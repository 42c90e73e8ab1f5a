package storetest

import (
	"reflect"
	"slices"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// testRecords tests a [record.Store].
func testRecords(t *testing.T, open func(*testing.T) record.Store) {
	for name, test := range map[string]func(*testing.T, record.Store){
		"adding is idempotent":            addingRecords,
		"revisions are swapped and kept":  revisingRecords,
		"IDs may be abbreviated":          findingRecords,
		"each checkout has its own index": indexingCheckouts,
		"scopes see nothing of another":   scopingRecords,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

func aRecord(id, text string) memory.Record {
	return memory.Record{
		ID: id, Text: text, ContentHash: "hash of " + text, Revision: 1,
		Destination: memory.Local, Type: memory.Risk, Status: memory.Active, Paths: []string{"src"},
	}
}

func mustAddRecords(t *testing.T, s record.Store, want int, recs ...memory.Record) []memory.Record {
	t.Helper()
	stored, added, err := s.AddRecords(t.Context(), here, "/a", recs)
	if err != nil || added != want || len(stored) != len(recs) {
		t.Fatalf("added %d of %d, want %d: %v", added, len(stored), want, err)
	}
	return stored
}

func wantRecords(t *testing.T, s record.Store, sc scope.Scope, checkout string, f record.Filter, want ...string) {
	t.Helper()
	var got []string
	err := s.EachRecord(t.Context(), sc, checkout, f, func(r memory.Record) bool {
		got = append(got, r.Text)
		return true
	})
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%+v in %s selects %q, want %q: %v", f, checkout, got, want, err)
	}
}

func addingRecords(t *testing.T, s record.Store) {
	mustAddRecords(t, s, 2, aRecord("a", "one"), aRecord("b", "two"), aRecord("c", "one"))
	elsewhere := aRecord("e", "one")
	elsewhere.Destination = memory.Session
	stored := mustAddRecords(t, s, 1, aRecord("A", "another"), aRecord("d", "two"), elsewhere)
	if !reflect.DeepEqual(stored, []memory.Record{aRecord("a", "one"), aRecord("b", "two"), elsewhere}) {
		t.Errorf("stored %+v", stored)
	}
	wantRecords(t, s, here, "/a", record.Filter{Destination: memory.Local}, "two", "one")
	wantRecords(t, s, here, "/a", record.Filter{Type: memory.Fact})
	wantRecords(t, s, here, "/a", record.Filter{Anchored: true})
}

func revisingRecords(t *testing.T, s record.Store) {
	ctx := t.Context()
	mustAddRecords(t, s, 1, aRecord("a", "one"))
	second := aRecord("a", "two")
	second.Revision = 2
	if err := s.ReviseRecords(ctx, here, second); err != nil {
		t.Fatal(err)
	}
	if err := s.ReviseRecords(ctx, here, aRecord("b", "new"), second); !fault.Is(err, fault.Conflict) {
		t.Fatalf("storing a revision twice: %v", err)
	}
	wantRecords(t, s, here, "/a", record.Filter{}, "two")
	if history, err := s.RecordHistory(ctx, here, "a"); err != nil || len(history) != 1 || history[0].Text != "one" {
		t.Fatalf("history %+v: %v", history, err)
	}

	if err := s.ReviseRecords(ctx, here, memory.Record{ID: "a", Revision: 3, Status: memory.Tombstoned}); err != nil {
		t.Fatal(err)
	}
	if history, err := s.RecordHistory(ctx, here, "a"); err != nil || len(history) != 0 {
		t.Fatalf("a tombstone left the history %+v: %v", history, err)
	}
	mustAddRecords(t, s, 0, aRecord("a", "one"))
	wantRecords(t, s, here, "/a", record.Filter{})
}

func findingRecords(t *testing.T, s record.Store) {
	mustAddRecords(t, s, 3, aRecord("scope", "one"), aRecord("scope-beta", "two"), aRecord("Upper", "three"))
	for id, want := range map[string]string{"scope": "one", "scope-b": "two", "upp": "three", "Upper": "three"} {
		if r, err := s.Record(t.Context(), here, "/a", id); err != nil || r.Text != want {
			t.Errorf("%q finds %q, want %q: %v", id, r.Text, want, err)
		}
	}
	for id, want := range map[string]fault.Code{"sco": fault.Ambiguous, "": fault.NotFound, "%": fault.NotFound} {
		if _, err := s.Record(t.Context(), here, "/a", id); !fault.Is(err, want) {
			t.Errorf("%q gives %v, want %s", id, err, want)
		}
	}
}

func indexingCheckouts(t *testing.T, s record.Store) {
	ctx := t.Context()
	index := func(checkout string, index record.Index, recs ...memory.Record) {
		t.Helper()
		if err := s.IndexCheckout(ctx, here, checkout, index, recs); err != nil {
			t.Fatal(err)
		}
		if got, err := s.CheckoutIndex(ctx, here, checkout); err != nil || !reflect.DeepEqual(got, index) {
			t.Fatalf("the index is %+v, want %+v: %v", got, index, err)
		}
	}
	mustAddRecords(t, s, 1, aRecord("l", "local"))
	index("/a", record.Index{Stamp: "1"}, aRecord("r", "on main"), aRecord("s", "soon gone"))
	index("/b", record.Index{Stamp: "2", Problems: []record.Problem{{File: "x.md", Line: 3}}}, aRecord("r", "on a branch"))
	index("/a", record.Index{Stamp: "3"}, aRecord("r", "on main"))
	wantRecords(t, s, here, "/a", record.Filter{}, "on main", "local")
	wantRecords(t, s, here, "/b", record.Filter{}, "on a branch", "local")
	bound, err := s.BoundHazards(ctx, here, "/b", func(paths []string) bool { return slices.Equal(paths, []string{"src"}) })
	if err != nil || len(bound) != 2 || slices.ContainsFunc(bound, func(r memory.Record) bool { return r.Text == "on main" }) {
		t.Errorf("bound hazards %+v: %v", bound, err)
	}

	index("/b", record.Index{})
	wantRecords(t, s, here, "/b", record.Filter{}, "local")
	if checkouts, err := s.IndexedCheckouts(ctx, here); err != nil || !slices.Equal(checkouts, []string{"/a"}) {
		t.Errorf("checkouts %q: %v", checkouts, err)
	}
}

func scopingRecords(t *testing.T, s record.Store) {
	ctx := t.Context()
	mustAddRecords(t, s, 1, aRecord("a", "one"))
	for _, other := range []scope.Scope{
		{Namespace: "other", Owner: here.Owner, Project: here.Project},
		{Namespace: here.Namespace, Owner: "other", Project: here.Project},
		{Namespace: here.Namespace, Owner: here.Owner, Project: "other"},
	} {
		wantRecords(t, s, other, "/a", record.Filter{})
		if _, err := s.Record(ctx, other, "/a", "a"); !fault.Is(err, fault.NotFound) {
			t.Errorf("%+v finds the record: %v", other, err)
		}
		if bound, err := s.BoundHazards(ctx, other, "/a", func([]string) bool { return true }); err != nil || len(bound) > 0 {
			t.Errorf("%+v finds hazards %+v: %v", other, bound, err)
		}
		if _, added, err := s.AddRecords(ctx, other, "/a", []memory.Record{aRecord("a", "one")}); err != nil || added != 1 {
			t.Errorf("%+v cannot add its own copy: %v", other, err)
		}
	}
}
