package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/job"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/remember/tier"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/store/s3"
	"github.com/reins/reins/memory"
)

// archiveJob restores the stubs that its key lists, and deletes spent objects.
const archiveJob job.Kind = "archive"

func (a *App) bucket() (*s3.Bucket, error) {
	c, err := a.Config()
	if err != nil {
		return nil, err
	}
	if c.Archive.URL == "" {
		return nil, fault.New(fault.Invalid, "no archive is set up").Fix("Set archive.url to https://HOST/BUCKET, and archive.access_key and archive.secret_key.")
	}
	return s3.Open(c.Archive.URL, c.Archive.Region, s3.Keys{Access: c.Archive.AccessKey, Secret: c.Archive.SecretKey, Token: c.Archive.SessionToken})
}

func (a *App) archive(ctx context.Context, sc scope.Scope) (*tier.Archive, error) {
	hot, err := a.memory(ctx)
	if err != nil {
		return nil, err
	}
	ledger, err := a.ledger(ctx)
	if err != nil {
		return nil, err
	}
	machine, err := a.machine()
	var loaded sync.Once
	return &tier.Archive{
		Store: hot, Stubs: ledger, Scope: sc, Lock: a.statePath("archive.lock"), Machine: machine, Now: a.now,
		Bucket: func() (tier.Bucket, error) { return a.bucket() },
		Load: func(ctx context.Context, p tier.Parcel) error {
			defer loaded.Do(func() { a.embedLater(ctx, sc) })
			return hot.Load(ctx, store.Unpack(sc, p))
		},
	}, err
}

func (a *App) projectArchive(ctx context.Context) (*tier.Archive, error) {
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return nil, err
	}
	return a.archive(ctx, sc)
}

// Archive moves the project's memory that has been idle for some days to the bucket.
func (a *App) Archive(ctx context.Context, days int, dryRun bool) (moved tier.Moved, err error) {
	if days < 0 || days > 36500 {
		return moved, fault.New(fault.Usage, "%d is not a number of days", days).Fix("Give 0 to 36500.")
	}
	_, unset := a.bucket()
	if err := cmp.Or(a.requirePerson("archive memory"), unset); err != nil && !dryRun {
		return moved, err
	}
	cold, err := a.projectArchive(ctx)
	if err != nil {
		return moved, err
	}
	if a.syncs() && !dryRun { // what is archived is not sent
		if _, err := a.syncWithHub(ctx, cold.Scope); err != nil {
			return moved, err
		}
	}
	idle := tier.Idle{Since: a.now().AddDate(0, 0, -days), InUse: map[string]bool{}, DryRun: dryRun}
	runs, err := a.Runs(ctx, run.Filter{}, false)
	if err != nil {
		return moved, err
	}
	for _, r := range runs {
		for _, id := range r.Memories {
			idle.InUse[id] = idle.InUse[id] || r.StartedAt.After(idle.Since)
		}
	}
	if moved, err = cold.Send(ctx, idle); dryRun || moved == (tier.Moved{}) {
		return moved, err
	}
	defer a.mirrorLater(ctx, cold.Scope)
	return moved, cmp.Or(err, a.scrub(ctx))
}

// Archived lists what the project has in the archive.
func (a *App) Archived(ctx context.Context) ([]tier.Stub, error) {
	cold, err := a.projectArchive(ctx)
	if err != nil {
		return nil, err
	}
	return cold.List(ctx)
}

// RestoreArchived brings back a record or a conversation, or for "" everything.
func (a *App) RestoreArchived(ctx context.Context, id string) (tier.Moved, error) {
	cold, wanted, err := a.findArchived(ctx, id)
	if err != nil {
		return tier.Moved{}, err
	}
	return cold.Restore(ctx, wanted)
}

// DiscardArchived gives up a record or a conversation without reading it.
func (a *App) DiscardArchived(ctx context.Context, id string) error {
	if err := a.requirePerson("discard archived memory"); err != nil {
		return err
	}
	if id == "" {
		return fault.New(fault.Usage, "the ID is empty").Fix("`reins archive list` lists the IDs.")
	}
	cold, wanted, err := a.findArchived(ctx, id)
	if err == nil {
		err = cold.Discard(ctx, wanted)
	}
	if err != nil {
		return err
	}
	return a.sweepArchive(ctx, cold.Scope)
}

func (a *App) findArchived(ctx context.Context, id string) (*tier.Archive, func(tier.Stub) bool, error) {
	cold, err := a.projectArchive(ctx)
	if err != nil || id == "" {
		return cold, func(tier.Stub) bool { return true }, err
	}
	stubs, err := cold.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	for _, s := range stubs {
		if strings.HasPrefix(s.Name, id) && !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
	}
	if slices.Contains(names, id) {
		names = []string{id}
	}
	name, err := store.One(names, "archived record or conversation", id, "reins archive list")
	return cold, func(s tier.Stub) bool { return s.Name == name }, err
}

// thaw restores what is about to be read or changed; see [tier.Archive.Thaw].
func (a *App) thaw(ctx context.Context, sc scope.Scope, ids, texts []string) error {
	cold, err := a.archive(ctx, sc)
	if err != nil {
		return err
	}
	return cold.Thaw(ctx, ids, texts)
}

// recordsWith is [App.records] with one record out of the archive, if it was there.
func (a *App) recordsWith(ctx context.Context, id string) (*record.Keeper, error) {
	k, err := a.records(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := k.Get(ctx, id); !fault.Is(err, fault.NotFound) {
		return k, nil
	}
	return k, a.thaw(ctx, k.Scope, []string{id}, nil)
}

func ofSession(session string) func(tier.Stub) bool {
	return func(s tier.Stub) bool { return s.Kind == tier.Conversation && s.Name == session }
}

// sweepArchive deletes spent objects now or, failing that, as a job.
func (a *App) sweepArchive(ctx context.Context, sc scope.Scope) error {
	cold, err := a.archive(ctx, sc)
	if err != nil {
		return err
	}
	if untidy, err := cold.Untidy(ctx); err != nil || !untidy {
		return err
	}
	if err := cold.Sweep(ctx); err != nil {
		a.warn(fmt.Errorf("the archive's copy will be deleted later: %w", err))
		return a.later(ctx, sc, archiveJob, "")
	}
	return nil
}

// restoreHits brings back what a search is after. A caller that has a deadline,
// as a hook has, leaves that to a job. A failure does not stop the search.
func (a *App) restoreHits(ctx context.Context, sc scope.Scope, q memory.Query, patience time.Duration) {
	cold, err := a.archive(ctx, sc)
	var ids []string
	if err == nil {
		ids, err = cold.Hits(ctx, q)
	}
	if len(ids) > 0 {
		_, hurried := ctx.Deadline()
		if !hurried {
			wait, cancel := context.WithTimeout(ctx, cmp.Or(patience, time.Minute))
			defer cancel()
			err = restoreStubs(wait, cold, ids)
		}
		if hurried || err != nil && !fault.Is(err, tier.Damaged) {
			err = cmp.Or(err, a.later(ctx, sc, archiveJob, strings.Join(ids, " ")))
		}
	}
	if err != nil && ctx.Err() == nil {
		a.warn(fmt.Errorf("archived memory may be missing from the results: %w", err))
	}
}

func (a *App) runArchiveJob(ctx context.Context, sc scope.Scope, key string) error {
	cold, err := a.archive(ctx, sc)
	if err != nil {
		return err
	}
	return cmp.Or(restoreStubs(ctx, cold, strings.Fields(key)), cold.Sweep(ctx))
}

func restoreStubs(ctx context.Context, cold *tier.Archive, ids []string) error {
	_, err := cold.Restore(ctx, func(s tier.Stub) bool { return slices.Contains(ids, s.ID) })
	return err
}

func (a *App) diagnoseArchive(ctx context.Context) []Diagnosis {
	c, _ := a.Config() // it has been read
	stubs, err := a.Archived(ctx)
	if c.Archive.URL == "" && len(stubs) == 0 {
		return nil
	}
	bucket, unset := a.bucket()
	if err = cmp.Or(err, unset); err == nil {
		wait, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		err = bucket.Check(wait)
	}
	return []Diagnosis{diagnoseOptional("archive", fmt.Sprintf("%d objects of this project at %s", len(stubs), place(c.Archive.URL)), err)}
}
