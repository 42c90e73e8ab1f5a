package storetest

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/judge"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/store/sqlstore"
	"github.com/reins/reins/memory"
)

// holders names the kind of each item that holds a text.
func holders(t *testing.T, s store.Portable, text string) (kinds []string) {
	t.Helper()
	err := s.Dump(t.Context(), func(it store.Item) error {
		data, err := json.Marshal(it)
		if strings.Contains(string(data), text) {
			kinds = append(kinds, it.Kind())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(kinds)
	return kinds
}

// testErasedTexts tests [sqlstore.Ledger.EraseTexts].
func testErasedTexts(t *testing.T, open func(*testing.T) *sqlstore.Ledger) {
	ctx, l := t.Context(), open(t)
	add := func(sc scope.Scope, id string, status harness.Status, state task.State) {
		text := "İ said: Rename the <" + id + "> TABLE of the CAFÉ"
		r := run.Run{Result: harness.Result{RunID: id, Status: status}, Request: harness.Request{Task: text}}
		terms := []approval.Term{{Name: "task", Value: text}}
		err := errors.Join(
			l.CreateRun(ctx, sc, r, &approval.Approval{ID: "r" + id, Terms: terms}),
			l.ChangeRun(ctx, sc, run.Change{Run: r, Events: []harness.Event{{Text: text}}}),
			l.AddJudgment(ctx, sc, judge.Judgment{ID: text, RunID: id}),
			l.CreateWorkflow(ctx, sc, workflow.Workflow{ID: id, Status: status, Spec: workflow.Spec{Task: text}},
				&approval.Approval{ID: "w" + id, WorkflowID: id, Terms: terms}),
			l.AddTask(ctx, sc, task.Task{ID: id, Checkout: "/" + sc.Project, State: state, Text: text}),
			l.EraseTexts(ctx, here, "/"+here.Project, []string{"rename THE <" + id + "> table of the café"}))
		if err != nil {
			t.Fatal(err)
		}
	}
	add(here, "ended", harness.Succeeded, task.Completed)
	add(here, "waiting", harness.PendingApproval, task.Open)
	add(scope.Scope{Namespace: here.Namespace, Owner: here.Owner, Project: "p2"}, "apart", harness.Succeeded, task.Completed)
	all := []string{"approvals", "approvals", "judgments", "run_events", "runs", "tasks", "workflows"}
	for id, want := range map[string][]string{"ended": nil, "waiting": all, "apart": all} {
		if got := holders(t, l, "u003c"+id); !slices.Equal(got, want) {
			t.Errorf("the text of %q is in %q, want %q", id, got, want)
		}
	}
}

// testForgottenStaysAway loads what an older copy of a memory still has.
func testForgottenStaysAway(t *testing.T, open func(*testing.T) store.Memory) {
	m, said := open(t), memory.Message{ID: "m1", Session: "s", Text: "the secret"}
	err := m.Load(t.Context(), []store.Item{
		{Scope: here, Record: &memory.Record{ID: "r1", Revision: 2, Status: memory.Tombstoned, Destination: memory.Local}},
		{Scope: here, Revision: &memory.Record{ID: "r1", Revision: 1, Text: "the secret"}},
		{Scope: here, Message: &said},
		{Scope: here, Forgotten: &store.MessageName{Session: said.Session, ID: said.ID}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := holders(t, m, "the secret"); got != nil {
		t.Errorf("forgotten text is in %q", got)
	}
}
