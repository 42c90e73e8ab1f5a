package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/worker"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store/sqlstore"
)

// WorkerOptions say what a worker offers; see [worker.Worker].
type WorkerOptions struct {
	Name                   string   // default: the name of the host
	Harnesses              []string // default: all that are ready
	Labels                 []string
	Clones, Secrets, Paths []string
	Jobs                   int
	Lease, Drain           time.Duration
	Ready                  func(run.Worker)
	Ended                  func(run.Run)
}

// Work executes the runs that are sent to this worker until ctx ends.
func (a *App) Work(ctx context.Context, o WorkerOptions) error {
	if err := a.requirePerson("start a worker"); err != nil {
		return err
	}
	if o.Jobs < 1 || o.Jobs > 1000 || o.Lease < time.Second || o.Drain < 0 {
		return fault.New(fault.Usage, "a limit of the worker is out of range").Fix("Give --jobs from 1 to 1000, a --lease of 1s or more, and no negative --drain.")
	}
	c, ledger, err := a.fleet(ctx)
	if err != nil {
		return err
	}
	self, err := a.describeWorker(ctx, c, o)
	if err != nil {
		return err
	}
	checkouts, err := a.workerCheckouts(ctx, c, o.Clones)
	if err != nil {
		return err
	}
	for _, name := range o.Secrets {
		if a.getenv(name) == "" {
			return fault.New(run.CodeNoSecret, "a variable that --secret names is not set").Fix("Export it, and give its name, not its value.")
		}
	}
	if c.Database.Key == "" {
		a.warn(errors.New("database.key is not set, so whoever can write to the database can forge an approved run"))
	}
	var engines sync.Map
	w := &worker.Worker{
		Taker:     run.Taker{Worker: self, Secrets: o.Secrets, Paths: o.Paths, Checkout: checkouts.Checkout},
		Namespace: c.Namespace, Lease: o.Lease, Drain: o.Drain, Store: ledger, Queue: ledger.Queue(), Ready: o.Ready, Ended: o.Ended, Warn: a.warn,
		Engine: func(ctx context.Context, owner string) (*run.Engine, error) {
			e, _ := engines.LoadOrStore(owner, new(lazy[*run.Engine]))
			return e.(*lazy[*run.Engine]).get(func() (*run.Engine, error) {
				other, err := a.For(c.Namespace, owner, "")
				if err != nil {
					return nil, err
				}
				a.closeLater(other)
				return other.engine(context.WithoutCancel(ctx))
			})
		},
	}
	return w.Serve(ctx)
}

// fleet opens a ledger that can have workers.
func (a *App) fleet(ctx context.Context) (*config.Config, *sqlstore.Ledger, error) {
	c, err := a.Config()
	if err != nil {
		return nil, nil, err
	}
	if !place(c.Database.URL).isPostgres() {
		return nil, nil, run.ErrNoFleet()
	}
	ledger, err := a.ledger(ctx)
	return c, ledger, err
}

func hostName() string {
	name, _ := os.Hostname() // an empty name is replaced where one is needed
	return name
}

func (a *App) describeWorker(ctx context.Context, c *config.Config, o WorkerOptions) (w run.Worker, err error) {
	w = run.Worker{ID: scope.NewID(), Host: hostName(), Version: Version(), Jobs: o.Jobs, Labels: []string{}, StartedAt: a.now()}
	ownName, _ := run.Label(w.Host)
	for _, typed := range append([]string{cmp.Or(o.Name, ownName, "worker")}, o.Labels...) {
		label, err := run.Label(typed)
		if label == run.AutoWorker || label == run.NoWorker {
			err = fault.New(fault.Usage, "%q means something else to --worker", label).Fix("Choose another label or name.")
		}
		if err != nil {
			return w, err
		}
		w.Labels = append(w.Labels, label)
	}
	w.Name, w.Labels = w.Labels[0], w.Labels[1:]
	if w.Harnesses, err = a.readyHarnesses(ctx, c, o.Harnesses); err != nil {
		return w, err
	}
	signer, err := a.Signer()
	w.Signer = signer.Key
	return w, err
}

// readyHarnesses returns the named ones, which must be ready, or else all that are.
func (a *App) readyHarnesses(ctx context.Context, c *config.Config, named []string) (ready []string, err error) {
	router, names := a.router(c), slices.Clone(named)
	for _, h := range router.Harnesses {
		if len(named) == 0 && !slices.Contains(router.Dormant, h.Name()) {
			names = append(names, h.Name())
		}
	}
	for _, name := range names {
		choice, err := router.Choose(ctx, harness.Request{Harness: strings.TrimSpace(name), Workspace: a.dir}, nil)
		if err != nil && len(named) > 0 {
			return nil, err
		} else if err == nil && !slices.Contains(ready, choice.Harness.Name()) {
			ready = append(ready, choice.Harness.Name())
		}
	}
	if len(ready) == 0 {
		return nil, fault.New(harness.NotInstalled, "no harness is ready on this machine, so the worker could take no run").Fix("`reins doctor` says what each one lacks.")
	}
	return ready, nil
}

func (a *App) workerCheckouts(ctx context.Context, c *config.Config, clones []string) (worker.Checkouts, error) {
	checkouts := worker.Checkouts{
		Dir: a.workPath("worker"), Open: a.workspace, Adopt: a.projects().Adopt,
		Permit: func(dir string) error {
			dir, err := disk.Folder(dir)
			return cmp.Or(err, run.Within(c.Run.AllowedRoots, dir, a.getenv("HOME")))
		},
	}
	for _, dir := range clones {
		w, err := a.workspace(ctx, dir)
		if err != nil {
			return checkouts, err
		} else if !w.IsRepo {
			return checkouts, fault.New(fault.Usage, "%s is not a clone with a working folder", dir).Fix("Name one that `git clone` made, without --bare.")
		}
		checkouts.Clones = append(checkouts.Clones, w.Root)
	}
	return checkouts, nil
}

// equipSending lets an engine send runs, if its ledger can have workers.
func (a *App) equipSending(e *run.Engine, c *config.Config, ledger *sqlstore.Ledger) *run.Engine {
	if ledger.Queue() != nil {
		e.Fleet, e.Sending = ledger, run.Sending{Worker: c.Worker, Host: hostName(), Governed: a.governedByCommit}
	}
	return e
}

// governedByCommit refuses a checkout whose rules a worker would not see.
func (a *App) governedByCommit(ctx context.Context, w *workspace.Workspace) error {
	co, err := a.checkout(ctx, w.Root)
	if err != nil {
		return err
	}
	if _, err := co.policy(); fault.Is(err, policy.Missing) {
		return nil
	}
	if _, notIgnored := w.Git(ctx, "check-ignore", "-q", "--", policy.Dir+"/"+policy.File); co.binding == nil && notIgnored != nil {
		return nil
	}
	return fault.New(run.CodeNotPortable, "the policy in %s is no part of the repository, so a worker could not apply it", co.control).
		Fix("Commit the policy, or run it here with --worker none.")
}

// Detached returns a request as it is for a run that nobody will wait for.
func (a *App) Detached(req harness.Request) harness.Request {
	if c, err := a.Config(); err == nil && c.Database.URL != "" { // whoever submits it reports the error
		req.Worker = cmp.Or(req.Worker, c.Worker.Detached)
	}
	return req
}

// A Fleet is who works for a namespace, and how many runs wait for them.
type Fleet struct {
	Workers []run.Worker `json:"workers"`
	Queued  int          `json:"queued"`
}

// Workers lists those whose lease holds.
func (a *App) Workers(ctx context.Context) (f Fleet, err error) {
	c, ledger, err := a.fleet(ctx)
	if err != nil {
		return f, err
	}
	if f.Workers, err = ledger.Workers(ctx, c.Namespace); err != nil {
		return f, err
	}
	slices.SortStableFunc(f.Workers, func(a, b run.Worker) int { return cmp.Compare(a.Name, b.Name) })
	f.Queued, err = ledger.Backlog(ctx, c.Namespace)
	return f, err
}

func (a *App) diagnoseWorkers(ctx context.Context) []Diagnosis {
	f, err := a.Workers(ctx)
	if err != nil {
		return nil // there can be none, or the ledger's diagnosis has said why
	}
	if len(f.Workers) == 0 && f.Queued > 0 {
		err = fault.New(run.CodeNoWorker, "no worker is there, and the queue holds %d", f.Queued).Fix("Start one with `reins worker`.")
	}
	return []Diagnosis{diagnose("workers", fmt.Sprintf("%d there, %d queued", len(f.Workers), f.Queued), err)}
}
