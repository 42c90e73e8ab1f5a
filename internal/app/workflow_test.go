package app_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/workflow"
)

// A scribe writes the name of its model to a file.
type scribe struct{}

func (scribe) Name() string                       { return "scribe" }
func (scribe) Capabilities() harness.Capabilities { return harness.Capabilities{Write: true} }

func (scribe) Prepare(context.Context, harness.Turn) (harness.Launch, error) {
	return harness.Launch{}, nil
}

func (scribe) Run(_ context.Context, turn harness.Turn) (harness.Reply, error) {
	return harness.Reply{}, os.WriteFile(filepath.Join(turn.Dir, "note"), []byte(turn.Model), 0o644)
}

// A puppet does what its test says.
type puppet struct {
	scribe
	act func(context.Context) error
}

func (*puppet) Name() string { return "puppet" }

func (p *puppet) Run(ctx context.Context, _ harness.Turn) (harness.Reply, error) {
	return harness.Reply{}, p.act(ctx)
}

// A step that was sent to a worker outlives the process that owned its workflow.
func TestCancelStopsAStepThatOutlivedItsWorkflow(t *testing.T) {
	d := newDiary(t)
	ctx, stop := context.WithCancel(t.Context())
	var step sync.WaitGroup
	defer step.Wait()
	defer stop()
	begun := make(chan struct{})
	d.puppet.act = func(ctx context.Context) error { close(begun); <-ctx.Done(); return ctx.Err() }
	req := harness.Request{Task: "wait", Harness: "puppet"}
	r, err := d.Submit(ctx, req)
	d.check(err)
	step.Go(func() { _, _ = d.Execute(ctx, r.RunID, nil) })
	<-begun

	e, err := app.Engines(d.App, ctx)
	d.check(err)
	w, err := d.SubmitWorkflow(ctx, workflow.Spec{Kind: workflow.KindPlan, Task: "wait", Stages: []workflow.Stage{{Request: req}}})
	d.check(err)
	w.Status, w.Steps = harness.Interrupted, []workflow.Step{{Name: "puppet", RunID: r.RunID}}
	d.check(e.Store.ChangeWorkflow(ctx, e.Runs.User, workflow.Change{Workflow: w}))

	if w, err = e.Cancel(ctx, w); err != nil || w.Status != harness.Canceled || w.Runs[0].Status != harness.Canceled {
		t.Errorf("the workflow is %s and its step %s: %v", w.Status, w.Runs[0].Status, err)
	}
}

func TestOldLosersAreSwept(t *testing.T) {
	var later time.Duration
	a, err := app.New(app.Options{
		Home: t.TempDir(), Dir: t.TempDir(), Harnesses: []harness.Harness{scribe{}},
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "REINS_SANDBOX_MODE=off", "REINS_BACKGROUND=off"},
		Now:     func() time.Time { return time.Now().Add(later) },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	must := func(w workflow.Workflow, err error) workflow.Workflow {
		t.Helper()
		if err != nil || w.Err() != nil {
			t.Fatal(err, w.Err())
		}
		return w
	}
	spec, err := workflow.Brief{
		Kind: workflow.KindRace, Request: harness.Request{Task: "write", Verify: "grep right note"},
		Harnesses: []string{"scribe:right", "scribe:wrong", "scribe:mended"},
	}.Spec()
	if err != nil {
		t.Fatal(err)
	}
	w := must(a.SubmitWorkflow(t.Context(), spec))
	must(a.ApproveWorkflow(t.Context(), w.ApprovalID, "me"))
	w = must(a.ExecuteWorkflow(t.Context(), w.ID, nil))
	if err := os.WriteFile(filepath.Join(w.Runs[2].Worktree, "note"), []byte("by hand"), 0o644); err != nil {
		t.Fatal(err)
	}

	for _, want := range []struct {
		days time.Duration
		kept []bool
	}{{6, []bool{true, true, true}}, {8, []bool{true, false, true}}} {
		later = want.days * 24 * time.Hour
		must(a.SubmitWorkflow(t.Context(), spec))
		var kept []bool
		for _, r := range w.Runs {
			_, err := os.Stat(r.Worktree)
			kept = append(kept, err == nil)
		}
		if !slices.Equal(kept, want.kept) {
			t.Errorf("after %d days, the worktrees kept are %v", want.days, kept)
		}
	}
}
