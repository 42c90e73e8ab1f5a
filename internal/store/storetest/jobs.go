package storetest

import (
	"testing"
	"time"

	"github.com/reins/reins/internal/engine/job"
)

// testJobs tests a [job.Store].
func testJobs(t *testing.T, open func(*testing.T) job.Store) {
	ctx, store := t.Context(), open(t)
	do := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	queued := func(want int) []job.Job {
		t.Helper()
		jobs, err := store.Jobs(ctx, here)
		if err != nil || len(jobs) != want {
			t.Fatalf("queue is %+v (%v), want %d jobs", jobs, err, want)
		}
		return jobs
	}
	otherProject, otherOwner := here, here
	otherProject.Project, otherOwner.Owner = "p2", "second"

	do(store.AddJob(ctx, here, "embed", "a"))
	do(store.AddJob(ctx, otherProject, "embed", "a"))
	do(store.AddJob(ctx, otherOwner, "embed", "a"))
	running := queued(2)[0]

	do(store.AddJob(ctx, here, "embed", "a"))
	do(store.FinishJob(ctx, here, running))
	again := queued(2)[0] // it was asked for while it ran

	again.Attempts, again.Cause, again.RetryAt = 1, "refused", time.UnixMilli(1700000000123).UTC()
	do(store.PostponeJob(ctx, here, again))
	if got := queued(2)[0]; got != again {
		t.Errorf("got %+v, want %+v", got, again)
	}

	do(store.FinishJob(ctx, here, again))
	if got := queued(1)[0]; got.Project != "p2" || got.Attempts != 0 {
		t.Errorf("the job left is %+v", got)
	}
}
