package app

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/job"
	"github.com/reins/reins/internal/remember/tier"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store/hub"
	"github.com/reins/reins/internal/store/postgres"
)

const syncJob job.Kind = "sync"

// Sync brings the project's local records and the hub to agree.
func (a *App) Sync(ctx context.Context) (tier.Report, error) {
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return tier.Report{}, err
	}
	return a.syncWithHub(ctx, sc)
}

// syncs reports whether there is a hub for this user. The spaces in the settings
// are those of the home folder's owner, and not of others whom it serves.
func (a *App) syncs() bool {
	c, err := a.Config()
	_, guest := a.host()
	return err == nil && c.Sync.URL != "" && !guest
}

// syncLater follows any change to memory.
func (a *App) syncLater(ctx context.Context, sc scope.Scope) {
	if !a.syncs() {
		return
	}
	a.laterOrWarn(ctx, sc, syncJob, "sync was not started")
}

func (a *App) runSyncJob(ctx context.Context, sc scope.Scope, _ string) (err error) {
	if a.syncs() {
		_, err = a.syncWithHub(ctx, sc)
	}
	return err
}

func (a *App) syncWithHub(ctx context.Context, sc scope.Scope) (report tier.Report, err error) {
	c, err := a.Config()
	if err != nil {
		return report, err
	}
	h, err := a.openHub(ctx, c.Sync)
	if err != nil {
		return report, err
	}
	defer h.Close()
	s, err := a.syncer(ctx, sc, c.Sync)
	if err != nil {
		return report, err
	}
	s.Hub = h
	lock := flock.New(a.statePath("sync.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return report, err
	}
	defer lock.Close()
	report, err = s.Sync(ctx)
	if report.Received > 0 {
		a.embedLater(ctx, sc)
	}
	if report.Forgotten > 0 {
		a.mirrorLater(ctx, sc)
		err = cmp.Or(err, a.sweepArchive(ctx, sc), a.scrub(ctx))
	}
	return report, err
}

func (a *App) syncer(ctx context.Context, sc scope.Scope, c config.Sync) (*tier.Syncer, error) {
	k, err := a.privateKeeper(ctx, sc)
	if err != nil {
		return nil, err
	}
	// So what is forgotten elsewhere takes the record here, and no transcript.
	k.Person = func(act string) error { return fault.New(fault.Unsupported, "a sync cannot %s", act) }
	p := a.projects().Find(sc.Project)
	s := &tier.Syncer{
		Name: place(c.URL).String(), Namespace: sc.Namespace, Project: cmp.Or(p.Remote, p.RootCommit, sc.Project),
		Person: strings.TrimSpace(c.Person), Team: strings.TrimSpace(c.Team),
	}
	if s.Admitter, err = a.admitter(ctx, k); err != nil {
		return nil, err
	}
	if s.Marks, err = a.ledger(ctx); err != nil {
		return nil, err
	}
	s.Archive, err = a.archive(ctx, sc)
	return s, err
}

func (a *App) openHub(ctx context.Context, c config.Sync) (*hub.Hub, error) {
	switch at := place(c.URL); {
	case !a.syncs():
		return nil, fault.New(fault.Invalid, "there is no hub to sync with").Fix("Run `reins config set sync.url URL`, with a postgres:// or libsql:// URL.")
	case strings.TrimSpace(c.Person+c.Team) == "": // a login name is too often someone else's too
		return nil, fault.New(fault.Invalid, "no space is chosen in the hub").
			Fix("Run `reins config set sync.person NAME` with a name that only you use, or set sync.team.")
	case at.isPostgres():
		return postgres.OpenHub(ctx, c.URL)
	case at.scheme() == "libsql", at.scheme() == "https", at.scheme() == "http":
		return hub.OpenLibSQL(ctx, c.URL, c.Token)
	}
	return nil, fault.New(fault.Invalid, "sync.url names no database that can be a hub").Fix("Give a postgres://, libsql://, https:// or http:// URL.")
}

func (a *App) diagnoseSync(ctx context.Context) []Diagnosis {
	if !a.syncs() {
		return nil
	}
	c, _ := a.Config() // it has been read
	h, err := a.openHub(ctx, c.Sync)
	if err == nil {
		err = h.Close()
	}
	return []Diagnosis{diagnoseOptional("sync", place(c.Sync.URL).String(), err)}
}
