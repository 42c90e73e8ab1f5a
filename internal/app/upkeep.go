package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/text"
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
	if err := a.dropFeedback(ctx, forgot.Record); err != nil {
		return forgot, err
	}
	ledger, err := a.ledger(ctx)
	if err == nil {
		err = ledger.EraseTexts(ctx, admitter.Keeper.Scope, forgot.Texts)
	}
	return forgot, cmp.Or(err, a.sweepArchive(ctx, admitter.Keeper.Scope), a.scrub(ctx))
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

// A Proposed counts what became of an imported file.
type Proposed struct {
	Records   int              `json:"records"`   // none: a person accepts them
	Proposals []admit.Proposal `json:"proposals"` // new, and waiting
	Skipped   int              `json:"skipped"`   // known already, or rejected
}

// HoldsProposals reports whether a file is one for ImportProposals, and rewinds it.
func HoldsProposals(name string, src io.ReadSeeker) (bool, error) {
	start, _ := io.ReadAll(io.LimitReader(text.NewReader(src), 4<<10)) // the import meets a read error again, and explains it
	_, err := src.Seek(0, io.SeekStart)
	return admit.IsRules(name) || admit.IsHarnessMemory(string(start)), err
}

// ImportProposals puts the rules of an agent's instruction file, or the facts of
// a harness-memory export, in the inbox.
func (a *App) ImportProposals(ctx context.Context, name string, src io.Reader, to memory.Destination) (Proposed, error) {
	limit := 256 << 20
	if admit.IsRules(name) {
		limit = 1 << 20
	}
	done := Proposed{Proposals: []admit.Proposal{}}
	k, err := a.records(ctx)
	if err != nil {
		return done, err
	}
	if err := (&record.Filter{Destination: to}).Check(); err != nil {
		return done, err
	}
	data, err := io.ReadAll(io.LimitReader(text.NewReader(src), int64(limit)+1))
	if err != nil {
		return done, fault.New(fault.Invalid, "cannot read %s: %w", name, err).Fix("Name a file of text.")
	}
	if len(data) > limit {
		return done, fault.New(fault.TooLarge, "%s is too large to import", name).Fix("Rules are limited to 1 MiB, and an export to 256 MiB.")
	}
	var found []admit.Proposal
	if path, inside := projectPath(k.Checkout, a.dir, name); !admit.IsRules(name) {
		found, err = admit.ReadHarnessMemory(name, string(data))
	} else if inside {
		found = admit.ReadRules(path, string(data))
	} else {
		found = admit.ReadRules(filepath.Base(path), string(data))
	}
	if err != nil {
		return done, err
	}
	for i := range found {
		found[i].Destination = to
	}
	found, err = a.admit(ctx, k.Scope, found)
	for _, p := range found {
		if p.State == admit.Pending && !p.Known {
			done.Proposals = append(done.Proposals, p)
		} else if done.Skipped++; p.State == admit.Rejected && !p.Known {
			a.warn(fault.New(fault.Invalid, "%s is left out: %s", cmp.Or(p.SourceRef, "an entry"), p.Reason))
		}
	}
	return done, err
}

// MemoryHistory returns how a record's fact has changed or, with no ID, the latest
// entries of the journal.
func (a *App) MemoryHistory(ctx context.Context, id string, limit int) (admit.History, error) {
	admitter, err := a.inbox(ctx)
	if err != nil {
		return admit.History{}, err
	}
	if id != "" {
		return admitter.History(ctx, id)
	}
	entries, err := admitter.Store.Journal(ctx, admitter.Keeper.Scope, limit)
	return admit.History{Records: []memory.Record{}, Journal: entries}, err
}

// MemoryStats sets the records against the runs that were given them.
func (a *App) MemoryStats(ctx context.Context) (admit.Stats, error) {
	admitter, err := a.inbox(ctx)
	if err != nil {
		return admit.Stats{}, err
	}
	runs, err := a.Runs(ctx, run.Filter{}, false)
	if err != nil {
		return admit.Stats{}, err
	}
	var outcomes []admit.Outcome
	for _, r := range runs {
		if r.Status == harness.Succeeded || r.Status == harness.Failed {
			outcomes = append(outcomes, admit.Outcome{Memories: r.Memories, Verified: r.Verified, Failed: r.Status == harness.Failed})
		}
	}
	verdicts, err := a.feedback(ctx)
	if err != nil {
		return admit.Stats{}, err
	}
	return admitter.Stats(ctx, outcomes, verdicts)
}

// Instant reads a time as a person types it. A date alone means the end of that day.
func Instant(typed string) (time.Time, error) {
	t, err := record.ParseTime(typed)
	if err != nil || t.IsZero() {
		return t, fault.New(fault.Usage, "%w", cmp.Or(err, errors.New("no date is given"))).Fix("Write it as 2026-03-31 or 2026-03-31T12:00:00Z.")
	}
	if !strings.Contains(typed, ":") {
		t = t.AddDate(0, 0, 1).Add(-time.Millisecond)
	}
	return t, nil
}
