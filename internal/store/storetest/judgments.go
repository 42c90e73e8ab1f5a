package storetest

import (
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/judge"
	"github.com/reins/reins/internal/engine/run"
)

// A JudgeStore keeps runs and their judgments.
type JudgeStore interface {
	run.Store
	judge.Store
}

// testJudgments tests a [judge.Store].
func testJudgments(t *testing.T, open func(*testing.T) JudgeStore) {
	s, ctx, stranger := open(t), t.Context(), here
	stranger.Owner = "second"
	r := run.Run{Result: harness.Result{RunID: "r1", Status: harness.Succeeded}, State: run.State{Scope: here, Thread: "r1"}}
	if err := s.CreateRun(ctx, here, r, nil); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"older", "newer"} {
		if err := s.AddJudgment(ctx, here, judge.Judgment{ID: id, RunID: "r1", Score: new(70)}); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := s.Judgments(ctx, here, "r1"); err != nil || len(got) != 2 || got[0].ID != "newer" || *got[1].Score != 70 {
		t.Errorf("the judgments are %+v, %v", got, err)
	}
	if got, err := s.Judgments(ctx, stranger, "r1"); err != nil || len(got) != 0 {
		t.Errorf("another owner sees %+v, %v", got, err)
	}
	if err := s.AddJudgment(ctx, stranger, judge.Judgment{RunID: "r1"}); !fault.Is(err, fault.NotFound) {
		t.Errorf("judging another's run gave %v", err)
	}
	if err := s.DeleteRun(ctx, here, "r1"); err != nil {
		t.Fatal(err)
	}
	if err := s.CreateRun(ctx, here, r, nil); err != nil {
		t.Fatal(err)
	}
	if got, err := s.Judgments(ctx, here, "r1"); err != nil || len(got) != 0 {
		t.Errorf("%+v outlived their run, %v", got, err)
	}
}
