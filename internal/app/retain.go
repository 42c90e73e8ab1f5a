package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/engine/hook"
	"github.com/reins/reins/internal/engine/job"
	"github.com/reins/reins/internal/engine/retain"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/scope"
)

const retainJob job.Kind = "retention"

func (a *App) noteUse(sc scope.Scope) (c retain.Calendar, began bool, err error) {
	user := sha256.Sum256([]byte(sc.Namespace + "\x00" + sc.Owner))
	return retain.Note(a.statePath(fmt.Sprintf("days-%x.json", user[:6])), a.now())
}

// retainLater queues the removal of what is old, once on each day of use but the first.
func (a *App) retainLater(ctx context.Context) {
	sc, err := a.userScope()
	if err != nil {
		return
	}
	c, began, err := a.noteUse(sc)
	if err == nil && began && len(c.Days) > 1 {
		err = a.enqueue(ctx, sc, retainJob, "")
	}
	if err != nil && ctx.Err() == nil {
		a.warn(fmt.Errorf("old runs are not being removed: %w", err))
	}
}

func (a *App) runRetainJob(ctx context.Context, sc scope.Scope, _ string) error {
	c, err := a.Config()
	if err != nil {
		return err
	}
	days, _, err := a.noteUse(sc)
	if err != nil {
		return err
	}
	e, err := a.workflows(ctx)
	if err != nil {
		return err
	}
	ledger, err := a.ledger(ctx)
	if err != nil {
		return err
	}
	err = e.Sweep(ctx)
	if before := days.Ago(c.Retention.WorkDays); !before.IsZero() {
		err = errors.Join(err, e.Runs.Shelve(ctx, before), a.removeLeftovers(before))
	}
	if before := days.Ago(c.Retention.HistoryDays); !before.IsZero() {
		err = errors.Join(err, a.expireWorkflows(ctx, e, before), e.Runs.Expire(ctx, before), ledger.Expire(ctx, e.Runs.User, before))
	}
	if before := days.Ago(c.Retention.AuditDays); !before.IsZero() {
		err = errors.Join(err, ledger.ExpireAudit(ctx, e.Runs.User, before))
	}
	return err
}

// removeLeftovers removes idle caches, and what killed processes left.
func (a *App) removeLeftovers(before time.Time) error {
	if _, guest := a.host(); guest { // the folders are everyone's, so the host's setting decides
		return nil
	}
	return errors.Join(
		retain.RemoveOld(before, a.workPath(), "caches/*", "checks/*", "evals/*", "tmp/*"),
		retain.RemoveOld(before, a.statePath(), "snapshots/cache/stamps/*", "snapshots/cache/last/*", "probe-*", "models/*/.partial-*",
			"hooks/run-*", "hooks/"+strings.Repeat("[0-9a-f]", len(hook.Digest("")))),
		a.projects().Prune())
}

func (a *App) expireWorkflows(ctx context.Context, e *workflow.Engine, before time.Time) error {
	old, err := e.Expired(ctx, before, suite.Kind)
	for _, w := range old {
		err = errors.Join(err, a.expireWorkflow(ctx, e, w))
	}
	return err
}

// expireWorkflow first saves the edits that nobody chose among, as patches.
func (a *App) expireWorkflow(ctx context.Context, e *workflow.Engine, w workflow.Expired) error {
	for _, r := range w.Unchosen {
		if err := saveFile(a.personal(a.patchPath(r), r.RunID+".patch"), func(out io.Writer) error { return e.Runs.Diff(ctx, r, out) }); err != nil {
			return err
		}
	}
	if err := e.Discard(ctx, w.Workflow); err != nil {
		return err
	}
	discarded, err := a.Workflow(ctx, w.ID)
	if err == nil {
		_, err = e.Delete(ctx, discarded, true)
	}
	if err != nil {
		return err
	}
	return a.evalDriver().Release(ctx, w.Workflow)
}
