package app

import (
	"cmp"
	"context"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// A Consolidation is what was done, and the memory that it leaves.
type Consolidation struct {
	DryRun    bool            `json:"dry_run"`
	Jobs      int             `json:"jobs"` // finished, or waiting in a dry run
	Steps     []admit.Step    `json:"steps"`
	Records   []memory.Record `json:"records"`   // active
	Proposals []Waiting       `json:"proposals"` // pending
}

// Consolidate finishes deferred work, extraction included, and then merges the
// records that say the same. A job that fails holds up none of the rest.
func (a *App) Consolidate(ctx context.Context, dryRun bool) (Consolidation, error) {
	c := Consolidation{DryRun: dryRun}
	admitter, err := a.inbox(ctx)
	if err != nil {
		return c, err
	}
	var failed error
	if dryRun {
		jobs, err := a.Jobs(ctx)
		c.Jobs, failed = len(jobs), err
	} else {
		report, err := a.Maintain(ctx, false)
		c.Jobs, failed = report.Done, err
	}
	if c.Steps, err = admitter.Consolidate(ctx, dryRun); err != nil {
		return c, err
	}
	if len(c.Steps) > 0 && !dryRun {
		a.embedLater(ctx, admitter.Keeper.Scope)
	}
	if c.Proposals, err = a.Proposals(ctx, admit.Pending); err != nil {
		return c, err
	}
	list, err := a.ListRecords(ctx, record.Filter{Status: memory.Active}, 0)
	c.Records = list.Records
	return c, cmp.Or(failed, err)
}

// Forget removes a record, a proposal or a message, with all that repeats it, and
// leaves none of it in the files of either store.
func (a *App) Forget(ctx context.Context, id string) (admit.Forgot, error) {
	admitter, err := a.inbox(ctx)
	if err != nil {
		return admit.Forgot{}, err
	}
	forgot, err := admitter.Forget(ctx, id)
	if err != nil {
		return forgot, err
	}
	defer a.mirrorLater(ctx, admitter.Keeper.Scope)
	return forgot, cmp.Or(a.dropFeedback(ctx, forgot.Record), a.sweepArchive(ctx, admitter.Keeper.Scope), a.scrub(ctx))
}

// scrub wipes what was deleted from the free pages and logs of both stores.
func (a *App) scrub(ctx context.Context) error {
	store, err := a.memory(ctx)
	if err != nil {
		return err
	}
	ledger, err := a.ledger(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(store.Scrub(ctx), ledger.Scrub(ctx))
}

// CollectGarbage removes what has been of no use for some days, and shrinks the files.
func (a *App) CollectGarbage(ctx context.Context, days int, dryRun bool) ([]admit.Step, error) {
	if days < 0 {
		return nil, fault.New(fault.Usage, "%d is not a number of days", days).Fix("Give 0 or more.")
	}
	if err := a.requirePerson("remove old memory"); err != nil && !dryRun {
		return nil, err
	}
	admitter, err := a.inbox(ctx)
	if err != nil {
		return nil, err
	}
	steps, err := admitter.Collect(ctx, a.now().AddDate(0, 0, -days), dryRun)
	if err != nil || dryRun {
		return steps, err
	}
	defer a.mirrorLater(ctx, admitter.Keeper.Scope)
	return steps, a.scrub(ctx)
}

// ExtractAgain reads all of the project's messages for proposals, and counts them.
func (a *App) ExtractAgain(ctx context.Context, dryRun bool) (messages int, err error) {
	k, err := a.records(ctx)
	if err != nil {
		return 0, err
	}
	return a.extractAll(ctx, k.Scope, dryRun)
}

// Reindex builds the project's search index anew, and counts what it holds.
func (a *App) Reindex(ctx context.Context, dryRun bool) (records, messages int, err error) {
	store, sc, err := a.projectMemory(ctx)
	if err != nil {
		return 0, 0, err
	}
	if !dryRun {
		if err := store.Reindex(ctx, sc); err != nil {
			return 0, 0, err
		}
		defer a.embedLater(ctx, sc)
	}
	if _, err := a.syncRecords(ctx, sc, a.dir); err != nil {
		return 0, 0, err
	}
	return store.Searchable(ctx, sc)
}
