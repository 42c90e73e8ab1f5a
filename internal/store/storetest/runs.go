package storetest

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/scope"
)

// testRuns tests an implementation of [run.Store].
func testRuns(t *testing.T, open func(*testing.T) run.Store) {
	for name, test := range map[string]func(*testing.T, run.Store){
		"round trip":            runRoundTrip,
		"filters":               runFilters,
		"scope":                 runScope,
		"superseded writer":     runEpochs,
		"approval is used once": runApprovalRace,
		"delete":                runDelete,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

// addRun stores a pending run with the given ID, and its approval.
func addRun(t *testing.T, s run.Store, sc scope.Scope, id string) (run.Run, approval.Approval) {
	t.Helper()
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	a := approval.New(id, "digest", []approval.Term{{Name: "task", Value: "fix it"}}, now, time.Hour)
	r := run.Run{
		Result:  harness.Result{RunID: id, Status: harness.PendingApproval, ApprovalID: a.ID, CreatedAt: now},
		Request: harness.Request{Task: "fix it", Budget: harness.Budget{Timeout: time.Minute}},
		State:   run.State{Scope: sc, Thread: id, Envelope: []byte{0, 1, 255}},
	}
	if err := s.CreateRun(t.Context(), sc, r, &a); err != nil {
		t.Fatal(err)
	}
	return r, a
}

func runRoundTrip(t *testing.T, s run.Store) {
	want, wantApproval := addRun(t, s, here, "abc1")
	addRun(t, s, here, "abd2")
	if got, err := s.Run(t.Context(), here, "ABC"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("Run = %+v, %v; want %+v", got, err, want)
	}
	if got, err := s.Approval(t.Context(), here, want.ApprovalID[:8]); err != nil || !reflect.DeepEqual(got, wantApproval) {
		t.Errorf("Approval = %+v, %v; want %+v", got, err, wantApproval)
	}
	for id, code := range map[string]fault.Code{"ab": fault.Ambiguous, "x": fault.NotFound, "": fault.NotFound, "%": fault.NotFound} {
		if _, err := s.Run(t.Context(), here, id); !fault.Is(err, code) {
			t.Errorf("Run(%q): %v; want %s", id, err, code)
		}
	}
}

func runFilters(t *testing.T, s run.Store) {
	other := here
	other.Project = "p2"
	first, _ := addRun(t, s, here, "z")
	addRun(t, s, other, "y")
	addRun(t, s, here, "x")
	first.Status = harness.Failed
	if err := s.ChangeRun(t.Context(), here, run.Change{Run: first}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		filter run.Filter
		want   []string
	}{
		{run.Filter{}, []string{"x", "y", "z"}},
		{run.Filter{Limit: 1}, []string{"x"}},
		{run.Filter{Project: here.Project}, []string{"x", "z"}},
		{run.Filter{Thread: "y"}, []string{"y"}},
		{run.Filter{Statuses: []harness.Status{harness.Failed, harness.Running}}, []string{"z"}},
	} {
		runs, err := s.Runs(t.Context(), here, c.filter)
		var got []string
		for _, r := range runs {
			got = append(got, r.RunID)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("Runs(%+v) = %v, %v; want %v", c.filter, got, err, c.want)
		}
	}
}

func runScope(t *testing.T, s run.Store) {
	ctx := t.Context()
	r, a := addRun(t, s, here, "mine")
	if err := s.ChangeRun(ctx, here, run.Change{Run: r, Events: make([]harness.Event, 1)}); err != nil {
		t.Fatal(err)
	}
	for _, sc := range []scope.Scope{{Namespace: "other", Owner: here.Owner}, {Namespace: here.Namespace, Owner: "other"}} {
		_, runErr := s.Run(ctx, sc, r.RunID)
		_, approvalErr := s.Approval(ctx, sc, a.ID)
		runs, _ := s.Runs(ctx, sc, run.Filter{})
		approvals, _ := s.Approvals(ctx, sc, "")
		events, _ := s.Events(ctx, sc, r.RunID, 0, 10)
		if runErr == nil || approvalErr == nil || len(runs)+len(approvals)+len(events) > 0 {
			t.Errorf("%+v can read the run", sc)
		}
		if s.ChangeRun(ctx, sc, run.Change{Run: r}) == nil || s.RequestCancel(ctx, sc, r.RunID) != nil || s.DeleteRun(ctx, sc, r.RunID) != nil {
			t.Errorf("%+v: a change was accepted, or a no-op failed", sc)
		}
	}
	if asked, err := s.CancelRequested(ctx, here, r.RunID); asked || err != nil {
		t.Errorf("CancelRequested = %v, %v", asked, err)
	}
	if _, err := s.Run(ctx, here, r.RunID); err != nil {
		t.Error(err)
	}
}

func runEpochs(t *testing.T, s run.Store) {
	ctx := t.Context()
	r, _ := addRun(t, s, here, "run")
	say := func(text string) []harness.Event { return []harness.Event{{Type: harness.EventMessage, Text: text}} }
	for _, c := range []run.Change{{Run: r, Events: say("one")}, {Run: r, Events: say("two"), Handover: true}} {
		if err := s.ChangeRun(ctx, here, c); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.ChangeRun(ctx, here, run.Change{Run: r, Events: say("late")}); !fault.Is(err, fault.Conflict) {
		t.Errorf("a superseded writer got %v", err)
	}
	events, err := s.Events(ctx, here, r.RunID, 1, 10)
	if err != nil || len(events) != 1 || events[0].Seq != 2 || events[0].Text != "two" {
		t.Errorf("Events after 1 = %+v, %v", events, err)
	}
}

func runApprovalRace(t *testing.T, s run.Store) {
	r, a := addRun(t, s, here, "run")
	r.Status = harness.Queued
	used := a.Decided(approval.Used, "someone", a.CreatedAt)
	var winners atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			// With no handover, only the approval can keep the others out.
			switch err := s.ChangeRun(t.Context(), here, run.Change{Run: r, Approval: &used, Events: make([]harness.Event, 1)}); {
			case err == nil:
				winners.Add(1)
			case !fault.Is(err, fault.Conflict):
				t.Error(err)
			}
		})
	}
	wg.Wait()
	events, _ := s.Events(t.Context(), here, r.RunID, 0, 10)
	pending, _ := s.Approvals(t.Context(), here, approval.Pending)
	if winners.Load() != 1 || len(events) != 1 || len(pending) != 0 {
		t.Errorf("%d winners, %d events, %d pending; want 1, 1, 0", winners.Load(), len(events), len(pending))
	}
}

func runDelete(t *testing.T, s run.Store) {
	ctx := t.Context()
	r, a := addRun(t, s, here, "run")
	if err := s.ChangeRun(ctx, here, run.Change{Run: r, Events: make([]harness.Event, 3)}); err != nil {
		t.Fatal(err)
	}
	if err := s.DeleteRun(ctx, here, r.RunID); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Approval(ctx, here, a.ID); !fault.Is(err, fault.NotFound) {
		t.Errorf("the approval outlived its run: %v", err)
	}
	addRun(t, s, here, "run")
	if events, err := s.Events(ctx, here, "run", 0, 10); err != nil || len(events) != 0 {
		t.Errorf("the events outlived their run: %v, %v", events, err)
	}
}
