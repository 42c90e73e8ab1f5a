package reins_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

func models(n int) (entries []string) {
	for i := range n {
		entries = append(entries, fmt.Sprint("func:m", i))
	}
	return entries
}

func TestParallelRunsShareABudget(t *testing.T) {
	const agents, call, limit = 8, 100, 5000
	var together sync.WaitGroup
	together.Add(agents)
	var calls atomic.Int64
	client := open(t, func(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
		together.Done()
		together.Wait()
		for ctx.Err() == nil {
			calls.Add(1)
			turn.Emit(harness.Event{Type: harness.EventUsage, Usage: &harness.Usage{InputTokens: call}})
		}
		return harness.Reply{}, ctx.Err()
	})
	w, err := client.Compare(t.Context(), harness.Request{Task: "spend", Budget: harness.Budget{MaxTokens: limit}}, reins.CompareOptions{Harnesses: models(agents)})
	if err != nil || !fault.Is(w.Err(), harness.OverBudget) {
		t.Fatalf("%+v, %v", w, err)
	}
	if spent := calls.Load() * call; spent <= limit || spent > limit+agents*call {
		t.Errorf("%d agents spent %d of %d, at %d a call", agents, spent, limit, call)
	}
}

// An editor is an agentFunc that may edit.
type editor struct{ agentFunc }

func (editor) Capabilities() harness.Capabilities {
	return harness.Capabilities{Usage: true, Write: true}
}

func TestRaceGoesToTheCheaper(t *testing.T) {
	client := openWith(t, editor{func(_ context.Context, turn harness.Turn) (harness.Reply, error) {
		turn.Emit(harness.Event{Type: harness.EventUsage, Model: turn.Model, Usage: &harness.Usage{InputTokens: 1000}})
		return harness.Reply{Answer: "done"}, os.WriteFile(filepath.Join(turn.Dir, "done"), []byte(turn.Model), 0o644)
	}})
	w, err := client.Race(t.Context(), harness.Request{Task: "work", Verify: "test -f done"},
		reins.RaceOptions{Harnesses: []string{"func:unpriced", "func:claude-opus-5", "func:claude-haiku-4-5"}})
	if err != nil || w.Status != harness.PendingApproval {
		t.Fatalf("%+v, %v", w, err)
	}
	if w, err = client.ApproveWorkflow(t.Context(), w.ApprovalID, "me"); err != nil || w.Err() != nil || w.Winner != w.Runs[2].RunID {
		t.Fatalf("%+v, %v", w, err)
	}
	if err := client.Apply(t.Context(), w.ID); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(w.Runs[0].Workspace, "done")); string(got) != "claude-haiku-4-5" {
		t.Errorf("applied %q, %v", got, err)
	}
}

func TestCanceledPlanStartsNoMore(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client := open(t, func(ctx context.Context, _ harness.Turn) (harness.Reply, error) {
		cancel()
		<-ctx.Done()
		return harness.Reply{}, ctx.Err()
	})
	w, err := client.Plan(ctx, request, reins.PlanOptions{Stages: []reins.Stage{{Name: "one"}, {Name: "two"}}})
	if err != nil || w.Status != harness.Canceled || len(w.Runs) != 1 || w.Runs[0].Status != harness.Canceled {
		t.Fatalf("%+v, %v", w, err)
	}
}

func TestAWorkflowIsRerunListedAndDeleted(t *testing.T) {
	ctx, client := t.Context(), openWith(t, editor{func(_ context.Context, turn harness.Turn) (harness.Reply, error) {
		return harness.Reply{Answer: "done"}, os.WriteFile(filepath.Join(turn.Dir, "done"), nil, 0o644)
	}})
	first, err := client.Race(ctx, harness.Request{Task: "work", Verify: "test -f done"}, reins.RaceOptions{Harnesses: models(2)})
	if err != nil {
		t.Fatal(err)
	}
	if first, err = client.RejectWorkflow(ctx, first.ApprovalID, "me"); err != nil || first.Status != harness.Canceled {
		t.Fatalf("%+v, %v", first, err)
	}
	again, err := client.RerunWorkflow(ctx, first.ID)
	if err != nil || again.Status != harness.PendingApproval {
		t.Fatalf("%+v, %v", again, err)
	}
	if again, err = client.ApproveWorkflow(ctx, again.ApprovalID, "me"); err != nil || !again.Verified {
		t.Fatalf("%+v, %v", again, err)
	}
	if err := client.DeleteWorkflow(ctx, again.ID); !fault.Is(err, fault.Conflict) {
		t.Errorf("deleting a result that was not applied: %v", err)
	}
	if err := errors.Join(client.DiscardWorkflow(ctx, again.ID), client.DeleteWorkflow(ctx, again.ID)); err != nil {
		t.Fatal(err)
	}
	if all, err := client.Workflows(ctx, 0); err != nil || len(all) != 1 || all[0].ID != first.ID || all[0].Kind != "race" || all[0].Task != "work" {
		t.Errorf("%+v, %v", all, err)
	}
}

func TestEditsAreRejectedOrApprovedAndUndone(t *testing.T) {
	client := openWith(t, editor{func(_ context.Context, turn harness.Turn) (harness.Reply, error) {
		return harness.Reply{}, os.WriteFile(filepath.Join(turn.Dir, "note"), []byte("hello\n"), 0o644)
	}})
	ctx, edit := t.Context(), request
	edit.Write = true
	want := func(status harness.Status) func(harness.Result, error) harness.Result {
		return func(r harness.Result, err error) harness.Result {
			t.Helper()
			if err != nil || r.Status != status {
				t.Fatalf("want %s, got %+v, %v", status, r, err)
			}
			return r
		}
	}
	r := want(harness.PendingApproval)(client.Run(ctx, edit))
	want(harness.Canceled)(client.Reject(ctx, r.ApprovalID, "me"))

	r = want(harness.PendingApproval)(client.Run(ctx, edit))
	want(harness.Queued)(client.Approve(ctx, r.ApprovalID, "me"))
	want(harness.Succeeded)(client.Wait(ctx, r.RunID))
	r = want(harness.Succeeded)(client.Result(ctx, "last"))
	var patch strings.Builder
	if err := client.Diff(ctx, r.RunID, &patch); err != nil || !strings.Contains(patch.String(), "+hello") {
		t.Errorf("the patch is %q, %v", &patch, err)
	}
	if err := client.Undo(ctx, r.RunID); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(r.Workspace, "note")); !os.IsNotExist(err) {
		t.Errorf("after undo: %v", err)
	}
}

func TestAWithdrawnWorkflowCannotBeResumed(t *testing.T) {
	client := openWith(t, editor{})
	w, err := client.Race(t.Context(), harness.Request{Task: "work", Verify: "true"}, reins.RaceOptions{Harnesses: models(2)})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.CancelWorkflow(t.Context(), w.ID); err != nil {
		t.Fatal(err)
	}
	if w, err = client.Workflow(t.Context(), w.ID); err != nil || w.Status != harness.Canceled {
		t.Errorf("%+v, %v", w, err)
	}
	if _, err := client.ResumeWorkflow(t.Context(), w.ID); !fault.Is(err, fault.Conflict) {
		t.Errorf("resuming gave %v", err)
	}
}
