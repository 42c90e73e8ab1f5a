package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/reins/reins/internal/engine/job"
	"github.com/reins/reins/internal/scope"
)

const thisJob = "namespace = ? AND owner = ? AND machine = ? AND project = ? AND kind = ? AND key = ?"

// AddJob implements [job.Store].
func (l *Ledger) AddJob(ctx context.Context, sc scope.Scope, kind job.Kind, key string) error {
	return l.exec(ctx, `INSERT INTO jobs (namespace, owner, machine, project, kind, key) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (namespace, owner, machine, project, kind, key) DO UPDATE SET asked = jobs.asked + 1`, sc.Namespace, sc.Owner, l.machine, sc.Project, kind, key)
}

// Jobs implements [job.Store].
func (l *Ledger) Jobs(ctx context.Context, sc scope.Scope) ([]job.Job, error) {
	jobs, err := collect(ctx, l.sql, func(rows *sql.Rows) (j job.Job, err error) {
		var retryAt sql.NullInt64
		err = rows.Scan(&j.Project, &j.Kind, &j.Key, &j.Asked, &j.Attempts, &j.Cause, &retryAt)
		if retryAt.Valid {
			j.RetryAt = time.UnixMilli(retryAt.Int64).UTC()
		}
		return j, err
	}, `SELECT project, kind, key, asked, attempts, cause, retry_at FROM jobs
		WHERE namespace = ? AND owner = ? AND machine = ? ORDER BY seq`, sc.Namespace, sc.Owner, l.machine)
	return jobs, l.explain(err)
}

// FinishJob implements [job.Store].
func (l *Ledger) FinishJob(ctx context.Context, sc scope.Scope, j job.Job) error {
	return l.exec(ctx, "DELETE FROM jobs WHERE asked = ? AND "+thisJob,
		j.Asked, sc.Namespace, sc.Owner, l.machine, sc.Project, j.Kind, j.Key)
}

// PostponeJob implements [job.Store].
func (l *Ledger) PostponeJob(ctx context.Context, sc scope.Scope, j job.Job) error {
	return l.exec(ctx, "UPDATE jobs SET attempts = ?, cause = ?, retry_at = ? WHERE "+thisJob,
		j.Attempts, j.Cause, j.RetryAt.UnixMilli(), sc.Namespace, sc.Owner, l.machine, sc.Project, j.Kind, j.Key)
}
