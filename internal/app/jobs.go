package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime/debug"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/hook"
	"github.com/reins/reins/internal/engine/job"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/scope"
)

// JobFailed is the code of a maintenance that left a job in the queue.
const JobFailed fault.Code = "job_failed"

// jobHandlers has a line for each kind of deferred work.
func (a *App) jobHandlers() map[job.Kind]job.Handler {
	return map[job.Kind]job.Handler{
		embedJob:   a.runEmbedJob,
		sessionJob: a.runSessionJob,
		extractJob: a.runExtractJob,
		syncJob:    a.runSyncJob,
		archiveJob: a.runArchiveJob,
		retainJob:  a.runRetainJob,
		modelJob:   a.runModelJob,
	}
}

func (a *App) queue(ctx context.Context) (job.Queue, error) {
	sc, err := a.userScope()
	if err != nil {
		return job.Queue{}, err
	}
	ledger, err := a.ledger(ctx)
	user := sha256.Sum256([]byte(sc.Namespace + "\x00" + sc.Owner))
	return job.Queue{
		Store:    ledger,
		Scope:    sc,
		Lock:     a.statePath(fmt.Sprintf("jobs-%x.lock", user[:6])),
		Handlers: a.jobHandlers(),
		Redact:   redact.String,
		Now:      a.now,
	}, err
}

// later queues a job in the scope's project and, unless background work is off,
// sees to it that it runs.
func (a *App) later(ctx context.Context, sc scope.Scope, kind job.Kind, key string) error {
	defer a.retainLater(ctx)
	return a.enqueue(ctx, sc, kind, key)
}

// laterOrWarn is [App.later] for a job of a whole project, which its next change asks for again.
func (a *App) laterOrWarn(ctx context.Context, sc scope.Scope, kind job.Kind, loss string) {
	if err := a.later(ctx, sc, kind, ""); err != nil && ctx.Err() == nil {
		a.warn(fmt.Errorf("%s: %w", loss, err))
	}
}

func (a *App) enqueue(ctx context.Context, sc scope.Scope, kind job.Kind, key string) error {
	c, err := a.Config()
	if err != nil {
		return err
	}
	q, err := a.queue(ctx)
	if err != nil {
		return err
	}
	idle, err := q.Add(ctx, sc.Project, kind, key)
	if err != nil || !idle || c.Background == "off" {
		return err
	}
	if !isCommand() {
		a.background.Drain(ctx, q, a.warn)
		return nil
	}
	return a.spawn(a.home, "maintain", "--due")
}

// isCommand reports whether this program is reins itself. One that only links
// the SDK would not understand `maintain`.
func isCommand() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && info.Path == "github.com/reins/reins/cmd/reins"
}

// Maintain does the user's deferred work. With dueOnly it leaves a failed job
// until its time to be tried again, and yields to a process that is at work.
func (a *App) Maintain(ctx context.Context, dueOnly bool) (job.Report, error) {
	q, err := a.queue(ctx)
	if err != nil {
		return job.Report{}, err
	}
	if err := hook.Flush(ctx, a.statePath("hooks"), a.fileReport); err != nil {
		a.warn(err)
	}
	a.retainLater(ctx)
	drain := q.Flush
	if dueOnly {
		drain = q.Drain
	}
	report, err := drain(ctx)
	if err == nil {
		err = failedJob(report.Failed)
	}
	return report, err
}

// Jobs lists the user's deferred work.
func (a *App) Jobs(ctx context.Context) ([]job.Job, error) {
	q, err := a.queue(ctx)
	if err != nil {
		return nil, err
	}
	return q.Store.Jobs(ctx, q.Scope)
}

func (a *App) diagnoseJobs(ctx context.Context) []Diagnosis {
	jobs, err := a.Jobs(ctx)
	if err == nil {
		err = failedJob(jobs)
	}
	return []Diagnosis{diagnoseOptional("jobs", fmt.Sprintf("%d queued", len(jobs)), err)}
}

func failedJob(jobs []job.Job) error {
	for _, j := range jobs {
		if j.Attempts > 0 {
			return fault.New(JobFailed, "the %s job failed: %s", j.Kind, j.Cause).
				Fix("The job stays queued. Remove the cause and run `reins maintain`.")
		}
	}
	return nil
}
