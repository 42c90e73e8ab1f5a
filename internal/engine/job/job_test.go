package job_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/internal/engine/job"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store/sqlite"
)

func newQueue(t *testing.T, work job.Handler) job.Queue {
	dir := t.TempDir()
	ledger, err := sqlite.OpenLedger(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ledger.Close() })
	return job.Queue{
		Store: ledger, Lock: filepath.Join(dir, "lock"), Now: time.Now,
		Handlers: map[job.Kind]job.Handler{"work": work},
		Redact:   strings.NewReplacer("hunter2", "***").Replace,
	}
}

func add(t *testing.T, q job.Queue, key string) (idle bool) {
	idle, err := q.Add(context.WithoutCancel(t.Context()), "p", "work", key)
	if err != nil {
		t.Error(err)
	}
	return idle
}

func TestNoWakeUpIsLost(t *testing.T) {
	var active, ran atomic.Int32
	q := newQueue(t, func(context.Context, scope.Scope, string) error {
		if active.Add(1) > 1 {
			t.Error("two drains ran at once")
		}
		ran.Add(1)
		active.Add(-1)
		return nil
	})
	for round := range int32(40) {
		var adders sync.WaitGroup
		for i := range 4 {
			adders.Go(func() {
				if add(t, q, fmt.Sprint(i)) {
					if _, err := q.Drain(t.Context()); err != nil {
						t.Error(err)
					}
				}
			})
		}
		adders.Wait()
		if got, want := ran.Load(), 4*(round+1); got != want {
			t.Fatalf("%d jobs ran, want %d", got, want)
		}
	}
}

func TestARequestDuringAJobRunsItAgain(t *testing.T) {
	var q job.Queue
	runs := 0
	q = newQueue(t, func(context.Context, scope.Scope, string) error {
		if runs++; runs == 1 && add(t, q, "k") {
			t.Error("the queue claims to be idle")
		}
		return nil
	})
	add(t, q, "k")
	if report, err := q.Drain(t.Context()); err != nil || report.Done != 2 {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestAFailureStaysQueuedAndBlocksNothing(t *testing.T) {
	broken := true
	q := newQueue(t, func(_ context.Context, _ scope.Scope, key string) error {
		switch {
		case broken && key == "fails":
			return errors.New("key hunter2 refused")
		case broken && key == "panics":
			panic("bug")
		}
		return nil
	})
	for _, key := range []string{"fails", "panics", "works"} {
		add(t, q, key)
	}
	if report, err := q.Drain(t.Context()); err != nil || report.Done != 1 || len(report.Failed) != 2 {
		t.Fatalf("%+v, %v", report, err)
	}
	if jobs, err := q.Store.Jobs(t.Context(), q.Scope); err != nil || jobs[0].Cause != "key *** refused" {
		t.Fatalf("%+v, %v", jobs, err)
	}
	broken = false
	if report, err := q.Drain(t.Context()); err != nil || report.Done != 0 {
		t.Errorf("before the retry time: %+v, %v", report, err)
	}
	if report, err := q.Flush(t.Context()); err != nil || report.Done != 2 {
		t.Errorf("flush: %+v, %v", report, err)
	}
}

func TestAnInterruptedJobIsNotAFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	q := newQueue(t, func(ctx context.Context, _ scope.Scope, _ string) error {
		cancel()
		return ctx.Err()
	})
	add(t, q, "k")
	if _, err := q.Drain(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if jobs, err := q.Store.Jobs(t.Context(), q.Scope); err != nil || len(jobs) != 1 || jobs[0].Attempts != 0 {
		t.Errorf("%+v, %v", jobs, err)
	}
}

func TestNothingDrainsAfterStop(t *testing.T) {
	q := newQueue(t, func(context.Context, scope.Scope, string) error {
		t.Error("a job ran")
		return nil
	})
	add(t, q, "late")
	var b job.Background
	b.Stop()
	b.Drain(t.Context(), q, func(err error) { t.Error(err) })
	job.Wait(&b)
}
