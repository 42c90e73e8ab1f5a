package sqlstore

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/worker"
	"github.com/reins/reins/internal/scope"
)

// A Queue is a [Dialect] that can deliver jobs to workers. The queries on workers
// and leases are for such a database only.
type Queue interface {
	worker.Queue
	// Enqueue adds a job if tx commits.
	Enqueue(ctx context.Context, tx *sql.Tx, queue string, job worker.Job) error
}

// Queue returns nil if the database has none.
func (l *Ledger) Queue() Queue {
	q, _ := l.dialect.(Queue)
	return q
}

// SendRun implements [run.Store].
func (l *Ledger) SendRun(ctx context.Context, sc scope.Scope, r run.Run, parcels map[string][]byte) error {
	return l.createRun(ctx, sc, r, func(tx *sql.Tx, seq int64) error { return l.dispatch(ctx, tx, sc, seq, r, parcels) })
}

// dispatch brings the queue into line with a sent run.
func (l *Ledger) dispatch(ctx context.Context, tx *sql.Tx, sc scope.Scope, seq int64, r run.Run, parcels map[string][]byte) error {
	for name, data := range parcels {
		if _, err := tx.ExecContext(ctx, `INSERT INTO run_parcels (run, name, data) VALUES (?, ?, ?)`, seq, name, data); err != nil {
			return err
		}
	}
	if r.Status.Ended() {
		_, err := tx.ExecContext(ctx, `DELETE FROM dispatches WHERE run = ?`, seq)
		return err
	} else if l.Queue() == nil {
		return run.ErrNoFleet()
	}
	away := r.State.Away
	_, err := tx.ExecContext(ctx, `
		INSERT INTO dispatches (run, queue, holder, since, wait) VALUES (?, ?, ?, unix_ms(now()), ?)
		ON CONFLICT (run) DO UPDATE SET holder = excluded.holder, since = excluded.since`, seq, away.Queue, away.Holder, away.Wait.Milliseconds())
	if err != nil || r.Status != harness.Queued {
		return err
	}
	return l.Queue().Enqueue(ctx, tx, away.Queue, worker.Job{Namespace: sc.Namespace, Owner: sc.Owner, RunID: r.RunID})
}

// Parcel implements [run.Fleet].
func (l *Ledger) Parcel(ctx context.Context, sc scope.Scope, id, name string) ([]byte, error) {
	return first(ctx, l.db, column[[]byte], `
		SELECT data FROM run_parcels WHERE run = (SELECT seq FROM runs WHERE namespace = ? AND owner = ? AND id = ?) AND name = ?`,
		sc.Namespace, sc.Owner, id, name)
}

// Standing implements [run.Fleet]. A run that has been deleted has the epoch -1.
func (l *Ledger) Standing(ctx context.Context, sc scope.Scope, id string) (epoch int64, cancel bool, err error) {
	err = l.sql.QueryRowContext(ctx, `SELECT coalesce(max(epoch), -1), coalesce(max(cancel), 0) = 1 FROM runs WHERE namespace = ? AND owner = ? AND id = ?`,
		sc.Namespace, sc.Owner, id).Scan(&epoch, &cancel)
	return epoch, cancel, l.explain(err)
}

// Overdue implements [run.Fleet]. No worker could report while the server was
// down, so leases and waits begin afresh when it starts.
func (l *Ledger) Overdue(ctx context.Context, sc scope.Scope) ([]run.Due, error) {
	found, err := collect(ctx, l.sql, func(rows *sql.Rows) (due run.Due, err error) {
		err = rows.Scan(&due.Owner, &due.RunID, &due.Epoch)
		return due, err
	}, `
		WITH clock AS MATERIALIZED (SELECT unix_ms(now()) AS now, unix_ms(pg_postmaster_start_time()) AS up)
		SELECT r.owner, r.id, r.epoch FROM clock, dispatches d JOIN runs r ON r.seq = d.run
		WHERE r.namespace = ?1 AND (?2 = '' OR r.owner = ?2) AND CASE
			WHEN d.holder <> '' THEN NOT EXISTS (SELECT FROM workers w WHERE w.id = d.holder AND greatest(w.seen, up) + w.lease > now)
			WHEN greatest(d.since, up) + d.wait > now THEN false
			ELSE NOT EXISTS (SELECT FROM workers w WHERE strpos(w.queues, d.queue) > 0 AND greatest(w.seen + d.wait, greatest(w.seen, up) + w.lease) > now)
		END`, sc.Namespace, sc.Owner)
	return found, l.explain(err)
}

// Workers implements [run.Fleet].
func (l *Ledger) Workers(ctx context.Context, namespace string) ([]run.Worker, error) {
	found, err := collect(ctx, l.sql, document[run.Worker],
		`SELECT doc FROM workers WHERE namespace = ? AND seen + lease > unix_ms(now()) ORDER BY id`, namespace)
	return found, l.explain(err)
}

// Backlog counts the runs of a namespace that wait for a worker.
func (l *Ledger) Backlog(ctx context.Context, namespace string) (n int, err error) {
	err = l.sql.QueryRowContext(ctx, `SELECT count(*) FROM dispatches d JOIN runs r ON r.seq = d.run WHERE r.namespace = ? AND d.holder = ''`, namespace).Scan(&n)
	return n, l.explain(err)
}

// Renew implements [worker.Store]. The row keeps the queues that the worker began
// with, so that one which drains or has just left holds their runs back from failing.
func (l *Ledger) Renew(ctx context.Context, namespace string, w run.Worker, lease time.Duration) error {
	return l.exec(ctx, `
		INSERT INTO workers (id, namespace, queues, seen, lease, doc) VALUES (?, ?, ?, unix_ms(now()), ?, ?)
		ON CONFLICT (id) DO UPDATE SET seen = excluded.seen, lease = excluded.lease, doc = excluded.doc`,
		w.ID, namespace, strings.Join(w.Queues(namespace), " "), lease.Milliseconds(), asJSON{w})
}

// Disclaim implements [worker.Store].
func (l *Ledger) Disclaim(ctx context.Context, holder string, job worker.Job) error {
	return l.exec(ctx, `
		UPDATE dispatches SET holder = 'nobody' WHERE holder = ? AND run = (SELECT seq FROM runs WHERE namespace = ? AND owner = ? AND id = ?)`,
		holder, job.Namespace, job.Owner, job.RunID)
}

// ForgetWorkers implements [worker.Store].
func (l *Ledger) ForgetWorkers(ctx context.Context, silence time.Duration) error {
	return l.exec(ctx, `DELETE FROM workers WHERE seen < unix_ms(now()) - ?`, silence.Milliseconds())
}
