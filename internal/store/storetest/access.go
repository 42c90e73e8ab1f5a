package storetest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/access"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/scope"
)

// testAccess tests an [access.Store].
func testAccess(t *testing.T, open func(*testing.T) access.Store) {
	now, elsewhere := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), scope.Scope{Namespace: "other", Owner: here.Owner}
	t.Run("tokens", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		made, secret, _ := access.Issue(access.Person{Name: "first", Namespace: "default", Role: access.Viewer}, now, 0)
		if err := s.AddToken(ctx, made, access.Digest(secret)); err != nil {
			t.Fatal(err)
		}
		if _, err := s.TokenByDigest(ctx, secret); !fault.Is(err, fault.NotFound) {
			t.Errorf("the secret itself found %v", err)
		}
		for _, at := range []time.Time{now, now.Add(time.Hour)} {
			if _, err := s.RevokeToken(ctx, made.ID[:4], at); err != nil {
				t.Fatal(err)
			}
		}
		all, _ := s.Tokens(ctx)
		if got, err := s.TokenByDigest(ctx, access.Digest(secret)); err != nil || !got.RevokedAt.Equal(now) || len(all) != 1 {
			t.Errorf("got %+v, %v of %d", got, err, len(all))
		}
	})
	t.Run("audit", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		for _, e := range []access.Entry{{Actor: "a", Action: "1"}, {Actor: "b", Action: "2"}, {Actor: "a", Action: "3"}} {
			if err := s.Audit(ctx, here, e); err != nil {
				t.Fatal(err)
			}
		}
		first, next, _ := s.AuditLog(ctx, here, "a", scope.Page{Limit: 1})
		second, end, _ := s.AuditLog(ctx, here, "a", scope.Page{Cursor: next, Limit: 1})
		foreign, _, err := s.AuditLog(ctx, elsewhere, "", scope.Page{Limit: 9})
		if got := slices.Concat(first, second, foreign); err != nil || end != "" || len(got) != 2 || got[0].Action != "3" || got[1].Action != "1" {
			t.Errorf("got %v, %q, %v", got, end, err)
		}
	})
	t.Run("keys", func(t *testing.T) {
		s, ctx := open(t), t.Context()
		var starts atomic.Int64
		once := func(sc scope.Scope, digest string, at time.Time) (string, error) {
			return access.Once(ctx, s, sc, access.Claim{Key: "k", Digest: digest}, at, func() (string, error) {
				starts.Add(1)
				return digest + "-run", nil
			})
		}
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() { _, _ = once(here, "a", now) }) // a loser may be told to wait
		}
		racers.Wait()
		if id, err := once(here, "a", now); id != "a-run" || err != nil || starts.Load() != 1 {
			t.Errorf("got %q, %v after %d starts", id, err, starts.Load())
		}
		if _, err := once(here, "b", now); !fault.Is(err, access.KeyReused) {
			t.Errorf("another request got %v", err)
		}
		foreign, _ := once(elsewhere, "b", now)
		if later, err := once(here, "c", now.Add(25*time.Hour)); foreign != "b-run" || later != "c-run" {
			t.Errorf("got %q in another namespace, and %q, %v a day later", foreign, later, err)
		}
		gone, hangUp := context.WithCancel(ctx)
		_, _ = access.Once(gone, s, here, access.Claim{Key: "k", Digest: "d"}, now.Add(50*time.Hour), func() (string, error) {
			hangUp()
			return "first", nil
		})
		if id, err := once(here, "d", now.Add(50*time.Hour)); id != "first" {
			t.Errorf("a caller that had hung up got %q, %v when it tried again", id, err)
		}
	})
}

// A TeamStore is written through [run.Store].
type TeamStore interface {
	run.Store
	run.TeamStore
}

// testTeam tests a [run.TeamStore].
func testTeam(t *testing.T, open func(*testing.T) TeamStore) {
	s, ctx := open(t), t.Context()
	colleague, stranger := scope.Scope{Namespace: here.Namespace, Owner: "second", Project: "p2"}, scope.Scope{Namespace: "other", Owner: "third"}
	add := func(sc scope.Scope, id string, status harness.Status) {
		r := run.Run{Result: harness.Result{RunID: id, Status: status}, State: run.State{Scope: sc, Thread: id}}
		if err := s.CreateRun(ctx, sc, r, &approval.Approval{ID: "for-" + id, RunID: id, Status: approval.Pending}); err != nil {
			t.Fatal(err)
		}
	}
	add(here, "aa1", harness.Failed)
	add(colleague, "aa2", harness.Running)
	add(here, "bb1", harness.Succeeded)
	add(stranger, "cc1", harness.Running)

	for want, q := range map[string]run.Query{
		"bb1 aa2 aa1 ": {}, "bb1 aa1 ": {Mine: true}, "aa2 ": {Project: "p2"},
		"aa2 aa1 ": {Statuses: []harness.Status{harness.Running, harness.Failed}},
	} {
		got := ""
		for q.Limit = 1; got == "" || q.Cursor != ""; {
			page, err := s.RunPage(ctx, here, q)
			if err != nil || len(page.Runs) != 1 {
				t.Fatalf("%+v: %v, %v", q, page, err)
			}
			got, q.Cursor = got+page.Runs[0].RunID+" ", page.Next
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", q, got, want)
		}
	}
	for id, want := range map[string]string{"aa2": "second", "for-aa2": "second", "aa": "first", "cc1": "first", "": "first"} {
		if got, err := s.OwnerOf(ctx, here, id); got != want || err != nil {
			t.Errorf("the owner of %q is %q, %v", id, got, err)
		}
	}
	if page, err := s.ApprovalPage(ctx, here, approval.Pending, scope.Page{Limit: 9}); err != nil || len(page.Approvals) != 3 || page.Approvals[1].Requester != "second" {
		t.Errorf("the approvals are %v, %v", page, err)
	}
	want := []run.Pulse{{Kind: "run", ID: "aa2", Owner: "second", Status: harness.Running}, {Kind: "run", ID: "bb1", Owner: "first", Status: harness.Succeeded}}
	if got, err := s.Pulses(ctx, here); err != nil || !slices.Equal(got, want) {
		t.Errorf("the pulses are %v, %v", got, err)
	}
	if counts, err := s.RunCounts(ctx, here); err != nil || counts[harness.Running] != 1 || len(counts) != 3 {
		t.Errorf("the counts are %v, %v", counts, err)
	}
	if _, err := s.EventCount(ctx, here, "cc1"); !fault.Is(err, fault.NotFound) {
		t.Errorf("counting a stranger's events gave %v", err)
	}
}
