package storetest

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/scope"
)

// testTasks tests a [task.Store].
func testTasks(t *testing.T, open func(*testing.T) task.Store) {
	s, ctx := open(t), t.Context()
	race := func(attempt func(i int) error, loser fault.Code) {
		t.Helper()
		var wins atomic.Int32
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				if err := attempt(i); err == nil {
					wins.Add(1)
				} else if !fault.Is(err, loser) {
					t.Error(err)
				}
			})
		}
		if wg.Wait(); wins.Load() != 1 {
			t.Fatalf("%d attempts won, want one", wins.Load())
		}
	}
	race(func(i int) error {
		return s.AddTask(ctx, here, task.Task{ID: fmt.Sprint("a", i), Version: 1, Checkout: "/w", State: task.Open})
	}, task.AlreadyOpen)
	first, err := s.CurrentTask(ctx, here, "/w")
	if err != nil || first == nil {
		t.Fatalf("current task: %v, %v", first, err)
	}

	stranger := scope.Scope{Namespace: here.Namespace, Owner: "second"}
	if found, err := s.CurrentTask(ctx, stranger, "/w"); found != nil || err != nil {
		t.Errorf("another owner sees %v, %v", found, err)
	}
	if _, err := s.SwapTask(ctx, stranger, *first); !fault.Is(err, fault.Conflict) {
		t.Errorf("another owner's swap: %v", err)
	}

	first.Detached = true
	race(func(int) error { _, err := s.SwapTask(ctx, here, *first); return err }, fault.Conflict)
	second := task.Task{ID: "b", Version: 1, Checkout: "/w", State: task.Open}
	if err := s.AddTask(ctx, here, second); err != nil {
		t.Fatal(err)
	}
	detached, err := s.Task(ctx, here, "A")
	if detached.Detached = false; err != nil || detached.Version != 2 {
		t.Fatalf("got %+v, %v", detached, err)
	}
	if _, err := s.SwapTask(ctx, here, detached); !fault.Is(err, task.AlreadyOpen) {
		t.Errorf("a second current task: %v", err)
	}

	second.State = task.Completed
	if second, err = s.SwapTask(ctx, here, second); err != nil {
		t.Fatal(err)
	}
	second.State = task.Open
	if _, err := s.SwapTask(ctx, here, second); !fault.Is(err, fault.Conflict) {
		t.Errorf("reopening an ended task: %v", err)
	}
	if all, err := s.Tasks(ctx, here, "/w"); err != nil || len(all) != 2 || all[0].State != task.Completed {
		t.Errorf("got %+v, %v", all, err)
	}
}

// testChecks tests a [check.Store].
func testChecks(t *testing.T, open func(*testing.T) check.Store) {
	s, ctx := open(t), t.Context()
	for _, r := range []check.Result{
		{ID: "a1", Key: "k", Started: "c0", Fingerprint: "c1", Origin: check.Origin{Checkout: "/w", TaskID: "t"}},
		{ID: "a2", Key: "j", Started: "c2", Fingerprint: "c2", Origin: check.Origin{Checkout: "/w", RunID: "r"}},
		{ID: "b3", Key: "k", Started: "c0", Fingerprint: "c0", Origin: check.Origin{Checkout: "/x"}},
	} {
		if err := s.AddCheck(ctx, here, r); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(sc scope.Scope, f check.Filter, want string) {
		t.Helper()
		r, err := s.LastCheck(ctx, sc, f)
		if err != nil || (r == nil) != (want == "") || r != nil && r.ID != want {
			t.Errorf("%+v finds %+v, %v; want %q", f, r, err, want)
		}
	}
	expect(here, check.Filter{Checkout: "/w"}, "a2")
	expect(here, check.Filter{Checkout: "/w", Content: "c0"}, "a1")
	expect(here, check.Filter{Key: "k", Content: "c1"}, "a1")
	expect(here, check.Filter{TaskID: "t", Key: "j"}, "")
	expect(scope.Scope{Namespace: "other", Owner: here.Owner}, check.Filter{}, "")
	if _, err := s.Check(ctx, here, "a"); !fault.Is(err, fault.Ambiguous) {
		t.Errorf("an ambiguous ID: %v", err)
	}
	for _, run := range []string{"", "r"} {
		if err := s.DeleteRunChecks(ctx, here, run); err != nil {
			t.Fatal(err)
		}
	}
	expect(here, check.Filter{Checkout: "/w"}, "a1")

	for _, broken := range []bool{true, false} {
		if err := s.PutBaseRun(ctx, here, "k", check.BaseRun{Broken: broken}); err != nil {
			t.Fatal(err)
		}
		if run, err := s.BaseRun(ctx, here, "k"); err != nil || run == nil || run.Broken != broken {
			t.Errorf("got %+v, %v", run, err)
		}
	}
}

// testTrust tests a [policy.TrustStore].
func testTrust(t *testing.T, open func(*testing.T) policy.TrustStore) {
	s, ctx := open(t), t.Context()
	elsewhere := here
	elsewhere.Project = "p2"
	for _, sc := range []scope.Scope{here, here, elsewhere} {
		if err := s.TrustPolicy(ctx, sc, sc.Project); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.DistrustPolicies(ctx, elsewhere); err != nil {
		t.Fatal(err)
	}
	for sc, want := range map[scope.Scope][]string{here: {here.Project}, elsewhere: nil} {
		if got, err := s.TrustedPolicies(ctx, sc); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s trusts %v, %v", sc.Project, got, err)
		}
	}
}
