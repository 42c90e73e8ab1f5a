package storetest

import (
	"strconv"
	"testing"
	"time"

	"github.com/reins/reins/cascade"
	"github.com/reins/reins/internal/engine/cache"
	"github.com/reins/reins/internal/engine/track"
	"github.com/reins/reins/internal/scope"
)

// testTrack tests a [track.Store].
func testTrack(t *testing.T, open func(*testing.T) track.Store) {
	ctx, store, at := t.Context(), open(t), time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	otherProject, otherOwner, everywhere := here, here, here
	otherProject.Project, otherOwner.Owner, everywhere.Project = "p2", "second", ""
	put := func(sc scope.Scope, id string, kind cascade.Kind, judged bool, verified int64) {
		t.Helper()
		o := track.Outcome{RunID: id, At: at, Kind: kind, Harness: "h", Config: "c", Judged: judged, Tally: track.Tally{Runs: 1, Verified: verified}}
		if err := store.PutOutcome(ctx, sc, o); err != nil {
			t.Fatal(err)
		}
	}
	put(here, "other kind", cascade.Extract, true, 0)
	for i := range cascade.Window + 2 {
		put(here, strconv.Itoa(i), cascade.Implement, true, 0)
	}
	put(here, "0", cascade.Implement, true, 1) // amended, and still too old for the window
	put(here, "outage", cascade.Implement, false, 0)
	put(otherProject, "elsewhere", cascade.Implement, true, 0)
	put(otherOwner, "0", cascade.Implement, true, 1)

	if got, err := store.Outcomes(ctx, here, cascade.Implement, at); err != nil || len(got) != cascade.Window || got[0].RunID != "2" {
		t.Errorf("the window is %+v (%v)", got, err)
	}
	for since, want := range map[time.Time]int{at: cascade.Window + 1, at.Add(time.Second): 0} {
		if got, err := store.Outcomes(ctx, here, "", since); err != nil || len(got) != want {
			t.Errorf("%d outcomes since %v (%v), want %d", len(got), since, err, want)
		}
	}
	if got, err := store.Tallies(ctx, here, "2030-01-02"); err != nil || len(got) != 1 || got[0].Tally != (track.Tally{Runs: cascade.Window + 4, Verified: 1}) {
		t.Errorf("the sums are %+v (%v)", got, err)
	}
	for since, want := range map[string]int{"": 2, "2030-01-03": 0} {
		if got, err := store.Tallies(ctx, everywhere, since); err != nil || len(got) != want {
			t.Errorf("the sums of all projects since %q are %+v (%v)", since, got, err)
		}
	}
}

// testCache tests a [cache.Store].
func testCache(t *testing.T, open func(*testing.T) cache.Store) {
	ctx, store, now := t.Context(), open(t), time.Unix(1e9, 0)
	otherProject, otherOwner := here, here
	otherProject.Project, otherOwner.Owner = "p2", "second"
	put := func(sc scope.Scope, key, source, value string) {
		t.Helper()
		if err := store.PutCached(ctx, sc, cache.Entry{Key: key, Source: source, Value: value, Expires: now.Add(time.Minute)}, now, 3); err != nil {
			t.Fatal(err)
		}
	}
	holds := func(sc scope.Scope, key string, at time.Time, want string) {
		t.Helper()
		if got, ok, err := store.Cached(ctx, sc, key, at); err != nil || got != want || ok != (want != "") {
			t.Errorf("%s is %q, %t (%v), want %q", key, got, ok, err, want)
		}
	}
	put(otherOwner, "b", "s", "theirs")
	put(here, "a", "s", "old")
	put(here, "a", "s", "1")
	holds(here, "a", now, "1")
	holds(here, "a", now.Add(time.Minute), "")
	holds(otherProject, "a", now, "")
	holds(otherOwner, "a", now, "")

	put(here, "b", "s", "2")
	put(here, "c", "t", "3")
	put(here, "d", "t", "4")
	holds(here, "a", now, "") // the oldest made room
	holds(here, "b", now, "2")

	if err := store.DropCached(ctx, otherProject, "s"); err != nil {
		t.Fatal(err)
	}
	holds(here, "b", now, "")
	holds(here, "c", now, "3")
	holds(otherOwner, "b", now, "theirs")
}
