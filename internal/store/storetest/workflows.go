package storetest

import (
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/govern/approval"
)

// A WorkflowStore keeps workflows, and lets their approvals be read.
type WorkflowStore interface {
	workflow.Store
	run.Store
}

// testWorkflows tests a [workflow.Store].
func testWorkflows(t *testing.T, open func(*testing.T) WorkflowStore) {
	ctx, store := t.Context(), open(t)
	want := func(err error, code fault.Code) {
		t.Helper()
		if err != nil && !fault.Is(err, code) || err == nil && code != "" {
			t.Fatalf("got %v, want %q", err, code)
		}
	}
	other := here
	other.Owner = "second"
	asked := approval.New("", "digest", nil, time.Now(), time.Hour)
	asked.WorkflowID = "aa1"
	w := workflow.Workflow{Version: workflow.Version, ID: "aa1", Status: harness.PendingApproval, Spec: workflow.Spec{Kind: "race"}}
	w.State.Trees = map[string]string{"/shop": "state"}
	want(store.CreateWorkflow(ctx, here, w, &asked), "")
	want(store.CreateWorkflow(ctx, here, workflow.Workflow{ID: "aa2", Status: harness.Failed}, nil), "")

	_, err := store.Workflow(ctx, here, "aa")
	want(err, fault.Ambiguous)
	_, err = store.Workflow(ctx, other, "aa1")
	want(err, fault.NotFound)

	used := asked.Decided(approval.Used, "me", time.Now())
	w.Status = harness.Queued
	want(store.ChangeWorkflow(ctx, other, workflow.Change{Workflow: w}), fault.Conflict)
	want(store.ChangeWorkflow(ctx, here, workflow.Change{Workflow: w, Decide: &used}), "")
	want(store.ChangeWorkflow(ctx, here, workflow.Change{Workflow: w}), fault.Conflict) // its epoch is old
	w.State.Epoch, w.Status = 1, harness.Canceled
	want(store.ChangeWorkflow(ctx, here, workflow.Change{Workflow: w, Decide: &used}), fault.Conflict)

	found, err := store.Workflows(ctx, here, workflow.Filter{Project: here.Project, Kind: "race", Statuses: []harness.Status{harness.Queued}})
	if want(err, ""); len(found) != 1 || found[0].State.Epoch != 1 || found[0].State.Trees["/shop"] != "state" {
		t.Errorf("a refused change left %+v", found)
	}
	if found, err = store.Workflows(ctx, here, workflow.Filter{Limit: 1}); err != nil || len(found) != 1 || found[0].ID != "aa2" {
		t.Errorf("the newest is %+v (%v)", found, err)
	}

	want(store.RequestWorkflowCancel(ctx, here, "aa1"), "")
	for id, marked := range map[string]bool{"aa1": true, "aa2": false} {
		if got, err := store.WorkflowCancelRequested(ctx, here, id); err != nil || got != marked {
			t.Errorf("the cancel mark of %s is %v (%v)", id, got, err)
		}
	}

	want(store.DeleteWorkflow(ctx, here, "aa1"), "")
	_, err = store.Approval(ctx, here, asked.ID)
	want(err, fault.NotFound)

	want(store.CreateWorkflow(ctx, here, workflow.Workflow{Version: workflow.Version + 1, ID: "bb"}, nil), "")
	_, err = store.Workflow(ctx, here, "bb")
	want(err, fault.Conflict)
}
