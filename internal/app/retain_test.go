package app_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/scope"
)

const oneDay = 24 * time.Hour

// A diary is an App whose clock the test sets.
type diary struct {
	*testing.T
	*app.App
	home, dir string
	ahead     time.Duration
	puppet    puppet
}

func newDiary(t *testing.T, settings ...string) *diary {
	d := &diary{T: t, home: t.TempDir(), dir: t.TempDir()}
	var err error
	d.App, err = app.New(app.Options{
		Home: d.home, Dir: d.dir, Harnesses: []harness.Harness{scribe{}, &d.puppet},
		Environ: append(settings, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "REINS_SANDBOX_MODE=off", "REINS_BACKGROUND=off"),
		Now:     func() time.Time { return time.Now().Add(d.ahead) },
		Warn:    func(err error) { t.Error(err) },
	})
	d.check(err)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func (d *diary) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// edit has an agent write a note in a worktree, and proves it.
func (d *diary) edit(note string) run.Run {
	d.Helper()
	r, err := d.Submit(d.T.Context(), harness.Request{Task: "write", Settings: harness.Settings{Model: note}, Harness: "scribe", Isolate: true, Verify: "test -s note"})
	d.check(err)
	_, err = d.Approve(d.T.Context(), r.ApprovalID, "me")
	d.check(err)
	r, err = d.Execute(d.T.Context(), r.RunID, nil)
	d.check(err)
	if !r.Verified {
		d.Fatal(r.Error)
	}
	return r
}

func (d *diary) apply(r run.Run) run.Run {
	d.Helper()
	r, _, err := d.Apply(d.T.Context(), r.RunID)
	d.check(err)
	return r
}

// race has two agents write a note. One wins only if it is named "right".
func (d *diary) race(first, second string) workflow.Workflow {
	d.Helper()
	spec, err := workflow.Brief{
		Kind: workflow.KindRace, Request: harness.Request{Task: "write", Verify: "grep right note"}, Harnesses: []string{"scribe:" + first, "scribe:" + second},
	}.Spec()
	d.check(err)
	w, err := d.SubmitWorkflow(d.T.Context(), spec)
	d.check(err)
	_, err = d.ApproveWorkflow(d.T.Context(), w.ApprovalID, "me")
	d.check(err)
	w, err = d.ExecuteWorkflow(d.T.Context(), w.ID, nil)
	d.check(err)
	return w
}

func (d *diary) sleep(span time.Duration) {
	d.Helper()
	d.ahead += span
	_, err := d.Maintain(d.T.Context(), false)
	d.check(err)
}

// size counts the runs, and the files in each part of the home but the stores.
func (d *diary) size() map[string]int {
	runs, err := d.Runs(d.T.Context(), run.Filter{}, true)
	d.check(err)
	counts := map[string]int{"runs": len(runs)}
	d.check(fs.WalkDir(os.DirFS(d.home), ".", func(path string, entry fs.DirEntry, err error) error {
		if parts := strings.Split(path, "/"); len(parts) > 2 && !entry.IsDir() {
			counts[strings.Join(parts[:min(3, len(parts)-1)], "/")]++
		} else if len(parts) == 3 && parts[0] == "work" {
			counts[strings.Join(parts[:2], "/")]++
			return fs.SkipDir
		}
		return err
	}))
	return counts
}

func TestAYearOfUseStaysBounded(t *testing.T) {
	d := newDiary(t)
	unapplied, mended, first := d.edit("unapplied"), d.apply(d.edit("mended")), d.apply(d.edit("first"))
	d.check(os.WriteFile(filepath.Join(mended.Worktree, "note"), []byte("by hand"), 0o644))
	var settled map[string]int
	for day := 1; day <= 365; day++ {
		if d.sleep(oneDay); day%10 == 0 {
			d.apply(d.edit(fmt.Sprint("day", day)))
		}
		switch day {
		case 25:
			_, err := d.Diff(t.Context(), first.RunID, io.Discard)
			d.check(err)
		case 35:
			if _, _, err := d.Undo(t.Context(), first.RunID); err == nil || !strings.Contains(fault.From(err).Remedy, "retention.work_days") {
				t.Errorf("undoing an old run: %v", err)
			}
		case 205:
			settled = d.size()
		}
	}
	for part, n := range d.size() {
		if n > settled[part] {
			t.Errorf("%s grew from %d on day 205 to %d", part, settled[part], n)
		}
	}
	if _, err := d.App.Run(t.Context(), first.RunID); !fault.Is(err, fault.NotFound) {
		t.Errorf("the first run is still there: %v", err)
	}
	var patch strings.Builder
	_, err := d.Diff(t.Context(), unapplied.RunID, &patch)
	d.check(err)
	if note, _ := os.ReadFile(filepath.Join(mended.Worktree, "note")); string(note) != "by hand" || !strings.Contains(patch.String(), "+unapplied") {
		t.Errorf("work was lost: %q, %q", note, &patch)
	}
	_, err = d.Receipt(t.Context(), first.Check.ReceiptID)
	d.check(err)
	t.Log(settled)
}

func TestWorkThatNobodyTookUpAges(t *testing.T) {
	d, ctx := newDiary(t, "REINS_RETENTION_WORK_DAYS=1", "REINS_RETENTION_HISTORY_DAYS=2", "REINS_RETENTION_AUDIT_DAYS=4"), t.Context()
	lone, won, lost := d.edit("lone"), d.race("right", "wrong"), d.race("wrong", "worse")
	d.check(os.CopyFS(d.dir, fstest.MapFS{".reins/policy.toml": {Data: []byte("version = 1\n[[command]]\nid = 'test'\nrun = 'true'\n")}}))
	policy, err := d.Policy(ctx)
	d.check(err)
	_, err = d.Trust(ctx, policy.Digest)
	d.check(err)
	_, err = d.StartTask(ctx, task.Brief{Text: "tidy up"})
	d.check(err)
	_, err = d.CancelTask(ctx, "", "not now")
	d.check(err)
	leftover := filepath.Join(d.home, "state", "hooks", "run-killed")
	d.check(os.MkdirAll(leftover, 0o700))
	audited := func(days int) int {
		for range days {
			d.sleep(oneDay)
		}
		entries, _, err := d.AuditLog(ctx, "", "", scope.Page{Limit: 9})
		d.check(err)
		return len(entries)
	}
	if n := audited(3); n != 3 {
		t.Errorf("after three days the audit log has %d of the 3 approvals", n)
	}

	if _, err := d.Workflow(ctx, lost.ID); !fault.Is(err, fault.NotFound) {
		t.Errorf("the race with no winner is still there: %v", err)
	}
	for i, note := range []string{"+wrong", "+worse"} {
		if patch, err := os.ReadFile(filepath.Join(d.home, "unapplied", lost.Runs[i].RunID+".patch")); !strings.Contains(string(patch), note) {
			t.Errorf("its patch is %q: %v", patch, err)
		}
	}
	if tasks, err := d.Tasks(ctx); err != nil || len(tasks) > 0 {
		t.Errorf("the tasks are %v: %v", tasks, err)
	}
	if size := d.size(); size["work/worktrees"]+size["work/sessions"] > 0 || disk.Exists(leftover) {
		t.Errorf("folders are left: %v", size)
	}
	if _, err := d.DeleteRun(ctx, lone.RunID, false); !fault.Is(err, fault.Conflict) {
		t.Errorf("deleting unapplied work: %v", err)
	}
	if _, err := d.Submit(ctx, harness.Request{Task: "go on", Continue: lone.RunID, Permissions: harness.Permissions{Write: true}}); !fault.Is(err, fault.Conflict) {
		t.Errorf("continuing work whose worktree is gone: %v", err)
	}
	if _, err := d.DeleteWorkflow(ctx, won.ID, false); !fault.Is(err, fault.Conflict) {
		t.Errorf("deleting an unapplied winner: %v", err)
	}
	d.apply(won.Runs[0])
	if note, _ := os.ReadFile(filepath.Join(lone.Workspace, "note")); string(note) != "right" {
		t.Errorf("applying the old winner left %q", note)
	}

	if n := audited(2); n != 0 {
		t.Errorf("after five days the audit log has %d entries", n)
	}
	if size := d.size(); size["runs"] != 1 {
		t.Errorf("more than the unapplied run is left: %v", size)
	}
}

func TestADelegateAgesWithItsCoordinator(t *testing.T) {
	d, ctx := newDiary(t, "REINS_RETENTION_WORK_DAYS=1", "REINS_RETENTION_HISTORY_DAYS=2"), t.Context()
	e, err := app.Engines(d.App, ctx)
	d.check(err)
	r, err := d.Submit(ctx, harness.Request{Task: "lead", Harness: "puppet", Isolate: true})
	d.check(err)
	d.puppet.act = func(ctx context.Context) error {
		part := harness.Request{Task: "write", Harness: "scribe", Permissions: harness.Permissions{Write: true}}
		child, err := e.Runs.Delegate(ctx, r.RunID, part, run.Under{})
		if err == nil {
			_, err = e.Runs.Execute(ctx, child.RunID, nil)
		}
		return err
	}
	_, err = d.Approve(ctx, r.ApprovalID, "me")
	d.check(err)
	if r, err = d.Execute(ctx, r.RunID, nil); err != nil || d.apply(r).Edits != run.Applied {
		t.Fatal(r.Error, err)
	}
	for range 3 {
		d.sleep(oneDay)
	}
	if size := d.size(); size["runs"]+size["state/snapshots/holds"] > 0 {
		t.Errorf("left: %v", size)
	}
}

func TestAnOldEvaluationLeavesNothing(t *testing.T) {
	d, ctx := newDiary(t, "REINS_RETENTION_WORK_DAYS=1", "REINS_RETENTION_HISTORY_DAYS=2"), t.Context()
	const suite = "version: 1\nharnesses: ['scribe:right']\ntasks: [{id: note, prompt: write, verify: grep right note}]\n"
	d.check(os.CopyFS(d.dir, fstest.MapFS{".reins/evals/suite.yaml": {Data: []byte(suite)}}))
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=T -c user.email=t@example.com commit -qm first")
	git.Dir, git.Env = d.dir, []string{"PATH=" + os.Getenv("PATH")}
	d.check(git.Run())
	w, err := d.SubmitEval(ctx, app.EvalRequest{})
	d.check(err)
	_, err = d.ApproveWorkflow(ctx, w.ApprovalID, "me")
	d.check(err)
	if w, err = d.ExecuteWorkflow(ctx, w.ID, nil); err != nil || w.Runs[0].Edits != run.Unapplied {
		t.Fatalf("%+v: %v", w.Runs, err)
	}
	for range 3 {
		d.sleep(oneDay)
	}
	if size := d.size(); size["runs"]+size["state/snapshots/holds"]+size["work/worktrees"] > 0 || disk.Exists(filepath.Join(d.home, "unapplied")) {
		t.Errorf("left: %v", size)
	}
}

func TestTheClockJumps(t *testing.T) {
	d := newDiary(t, "REINS_RETENTION_WORK_DAYS=3", "REINS_RETENTION_HISTORY_DAYS=3")
	first := d.apply(d.edit("first"))
	for _, jump := range []time.Duration{3650 * oneDay, -7300 * oneDay, 3650 * oneDay} {
		waiting, err := d.Submit(t.Context(), harness.Request{Task: "write", Harness: "scribe", Isolate: true})
		d.check(err)
		d.sleep(jump)
		if _, err := d.Approve(t.Context(), waiting.ApprovalID, "me"); !fault.Is(err, "approval_expired") {
			t.Errorf("approving after a jump of %s: %v", jump, err)
		}
		r := d.edit(jump.String())
		if last, err := d.App.Run(t.Context(), "last"); err != nil || last.RunID != r.RunID {
			t.Errorf("after a jump of %s the last run is %s: %v", jump, last.RunID, err)
		}
	}
	_, _, err := d.Undo(t.Context(), first.RunID)
	d.check(err)
}
