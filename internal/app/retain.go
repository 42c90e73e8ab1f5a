package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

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
	err = e.Sweep(ctx)
	if before := days.Ago(c.Retention.WorkDays); !before.IsZero() {
		err = errors.Join(err, e.Runs.Shelve(ctx, before))
		if _, guest := a.host(); !guest { // the folders are everyone's, so the host's setting decides
			err = errors.Join(err, retain.RemoveOld(before, a.workPath("caches"), a.workPath("checks"), a.workPath("evals"), a.workPath("tmp")))
		}
	}
	if before := days.Ago(c.Retention.HistoryDays); !before.IsZero() {
		err = errors.Join(err, a.expireHistory(ctx, e, before))
	}
	return err
}

func (a *App) expireHistory(ctx context.Context, e *workflow.Engine, before time.Time) error {
	ledger, err := a.ledger(ctx)
	if err != nil {
		return err
	}
	spent, err := e.Spent(ctx, before)
	for _, w := range spent {
		_, deleteErr := e.Delete(ctx, w, true)
		if deleteErr == nil {
			deleteErr = a.evalDriver().Release(ctx, w)
		}
		err = errors.Join(err, deleteErr)
	}
	return errors.Join(err, e.Runs.Expire(ctx, before), ledger.Expire(ctx, e.Runs.User, before))
}
