package storetest

import (
	"context"
	"testing"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/session"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/scope"
)

// A SessionStore keeps sessions beside runs, and what both have spent.
type SessionStore interface {
	run.Store
	session.Store
	spend.Store
	LastEvents(ctx context.Context, sc scope.Scope, id string, n int) ([]harness.Event, error)
}

// testSessions tests a [SessionStore].
func testSessions(t *testing.T, open func(*testing.T) SessionStore) {
	ctx, store := t.Context(), open(t)
	do := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	mine, theirs := scope.Scope{Namespace: "n", Owner: "me", Project: "p"}, scope.Scope{Namespace: "n", Owner: "you", Project: "p"}
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	used := func(tokens int64) []harness.Event {
		return []harness.Event{{Type: harness.EventUsage, Time: noon, Model: "m", Usage: &harness.Usage{InputTokens: tokens}}}
	}
	blank := session.Blank("codex", "s", session.Place{Scope: mine, Root: "/shop"}, noon)
	for i := range int64(2) {
		do(store.SaveSessions(ctx, mine, session.Batch{
			Changes: []session.Change{{Blank: blank, Apply: func(r *run.Run) []harness.Event { r.Steps++; return used(10) }}},
			Marks:   map[session.Key]session.Mark{-7: {RunID: blank.RunID, Usage: harness.Usage{OutputTokens: i}}},
			Cursors: []session.Cursor{{Path: "log", Offset: i}},
		}))
	}
	launched := run.Run{Result: harness.Result{RunID: "launched", Harness: "codex"}, State: run.State{Scope: mine}}
	do(store.CreateRun(ctx, mine, launched, nil))
	do(store.ChangeRun(ctx, mine, run.Change{Run: launched, Events: used(5)}))

	for _, f := range []run.Filter{{}, {Sessions: true}} {
		if runs, err := store.Runs(ctx, mine, f); err != nil || len(runs) != 1 || runs[0].Session != f.Sessions || f.Sessions && runs[0].Steps != 2 {
			t.Errorf("Runs(%+v) = %+v, %v", f, runs, err)
		}
	}
	if last, err := store.LastEvents(ctx, mine, blank.RunID, 1); err != nil || len(last) != 1 || last[0].Seq != 2 {
		t.Errorf("the last event is %+v, %v", last, err)
	}
	do(store.DeleteRun(ctx, mine, "launched"))
	for sc, want := range map[scope.Scope]int64{mine: 1, theirs: 0} {
		cursor, err := store.LogCursor(ctx, sc, "log")
		do(err)
		marks, err := store.Marks(ctx, sc, []session.Key{-7, 8})
		do(err)
		items, err := store.Spending(ctx, sc, noon)
		do(err)
		var tokens int64
		for _, it := range items {
			tokens += it.Usage.InputTokens
		}
		if cursor.Offset != want || int64(len(marks)) != want || marks[-7].Usage.OutputTokens != want || tokens != 25*want {
			t.Errorf("%s sees offset %d, marks %v and %d tokens", sc.Owner, cursor.Offset, marks, tokens)
		}
	}
	if later, err := store.Spending(ctx, mine, noon.Add(spend.Grain)); err != nil || len(later) != 0 {
		t.Errorf("spending after the last = %v, %v", later, err)
	}
}
