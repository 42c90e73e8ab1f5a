package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// storedRun is a run together with the state that its own JSON leaves out.
type storedRun struct {
	run.Run
	Private run.State `json:"state"`
}

func scanRun(rows *sql.Rows) (run.Run, error) {
	var stored storedRun
	var doc sql.RawBytes
	if err := rows.Scan(&doc, &stored.Private.Epoch); err != nil {
		return run.Run{}, err
	}
	err := json.Unmarshal(doc, &stored)
	stored.State = stored.Private
	return stored.Run, err
}

// CreateRun implements [run.Store].
func (l *Ledger) CreateRun(ctx context.Context, sc scope.Scope, r run.Run, a *approval.Approval) error {
	return l.createRun(ctx, sc, r, func(tx *sql.Tx, seq int64) error {
		if a == nil {
			return nil
		}
		return addApproval(ctx, tx, sc, &seq, *a)
	})
}

// createRun adds a run and, in the same transaction, what goes with it.
func (l *Ledger) createRun(ctx context.Context, sc scope.Scope, r run.Run, with func(tx *sql.Tx, seq int64) error) error {
	return l.write(ctx, func(tx *sql.Tx) error {
		var seq int64
		err := tx.QueryRowContext(ctx,
			`INSERT INTO runs (namespace, owner, project, id, thread, parent, status, doc) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING seq`,
			sc.Namespace, sc.Owner, sc.Project, r.RunID, r.State.Thread, r.ParentID, r.Status, asJSON{storedRun{r, r.State}}).Scan(&seq)
		if err != nil {
			return err
		}
		return with(tx, seq)
	})
}

// ChangeRun implements [run.Store].
func (l *Ledger) ChangeRun(ctx context.Context, sc scope.Scope, c run.Change) error {
	r := c.Run
	return l.write(ctx, func(tx *sql.Tx) error {
		var seq, last int64
		err := tx.QueryRowContext(ctx, `
			UPDATE runs SET status = ?, doc = ?, epoch = epoch + ?, events = events + ?, token = ?
			WHERE namespace = ? AND owner = ? AND id = ? AND epoch = ? AND (?5 = '' OR token <> ?5) RETURNING seq, events`,
			r.Status, asJSON{storedRun{r, r.State}}, c.Handover, len(c.Events), c.Token, sc.Namespace, sc.Owner, r.RunID, r.State.Epoch).Scan(&seq, &last)
		if errors.Is(err, sql.ErrNoRows) {
			return requireApplied(ctx, tx, sc, c)
		} else if err != nil {
			return err
		}
		if c.Approval != nil {
			if err := decideApproval(ctx, tx, sc, *c.Approval); err != nil {
				return err
			}
		}
		if r.Sent() && (c.Handover || r.Status.Ended()) {
			if err := l.dispatch(ctx, tx, sc, seq, r, c.Parcels); err != nil {
				return err
			}
		}
		if err := addSpending(ctx, tx, sc, spend.Of(r, c.Events)); err != nil {
			return err
		}
		return l.addEvents(ctx, tx, seq, last-int64(len(c.Events)), c.Events)
	})
}

// requireApplied numbers the events of a change that was stored before, and
// refuses any other.
func requireApplied(ctx context.Context, tx *sql.Tx, sc scope.Scope, c run.Change) error {
	last, err := collect(ctx, tx, column[int64], `SELECT events FROM runs WHERE namespace = ? AND owner = ? AND id = ? AND token = ? AND token <> ''`,
		sc.Namespace, sc.Owner, c.Run.RunID, c.Token)
	if len(last) == 0 {
		return cmp.Or(err, store.Outdated("run", c.Run.RunID))
	}
	for i := range c.Events {
		c.Events[i].Seq = last[0] - int64(len(c.Events)-1-i)
	}
	return nil
}

func (l *Ledger) addEvents(ctx context.Context, tx *sql.Tx, runSeq, after int64, events []harness.Event) error {
	rows := make([][]any, len(events))
	for i := range events {
		events[i].Seq = after + int64(i) + 1
		rows[i] = []any{runSeq, events[i].Seq, asJSON{events[i]}}
	}
	return l.each(ctx, tx, `INSERT INTO run_events (run, seq, doc) VALUES (?, ?, ?)`, rows)
}

// DeleteRun implements [run.Store].
func (l *Ledger) DeleteRun(ctx context.Context, sc scope.Scope, id string) error {
	return l.exec(ctx, `DELETE FROM runs WHERE namespace = ? AND owner = ? AND id = ?`, sc.Namespace, sc.Owner, id)
}

// Run implements [run.Store].
func (l *Ledger) Run(ctx context.Context, sc scope.Scope, id string) (run.Run, error) {
	return byID(ctx, l, sc, scanRun, `SELECT doc, epoch FROM runs`, "run", id, "reins runs --all")
}

// Runs implements [run.Store].
func (l *Ledger) Runs(ctx context.Context, sc scope.Scope, f run.Filter) ([]run.Run, error) {
	where := ofUser(sc).withStatus(f.Statuses).
		and(f.Project != "", `project = ?`, f.Project).
		and(f.Thread != "", `thread = ?`, f.Thread).
		and(f.Parent != "", `parent = ?`, f.Parent).
		and(f.Unsent, `NOT EXISTS (SELECT 1 FROM dispatches d WHERE d.run = runs.seq)`)
	if f.Sessions {
		where = where.and(true, `active IS NOT NULL`).sorted(`active DESC`, f.Limit)
	} else {
		where = where.and(true, `active IS NULL`).sorted(`seq DESC`, f.Limit)
	}
	found, err := collect(ctx, l.sql, scanRun, `SELECT doc, epoch FROM runs WHERE `+where.text, where.args...)
	return found, l.explain(err)
}

// Events implements [run.Store].
func (l *Ledger) Events(ctx context.Context, sc scope.Scope, id string, after int64, limit int) ([]harness.Event, error) {
	found, err := collect(ctx, l.sql, document[harness.Event], `
		SELECT doc FROM run_events
		WHERE run = (SELECT seq FROM runs WHERE namespace = ? AND owner = ? AND id = ?) AND seq > ?
		ORDER BY seq LIMIT ?`, sc.Namespace, sc.Owner, id, after, limit)
	return found, l.explain(err)
}

// RequestCancel implements [run.Store].
func (l *Ledger) RequestCancel(ctx context.Context, sc scope.Scope, id string) error {
	return l.exec(ctx, `UPDATE runs SET cancel = 1 WHERE namespace = ? AND owner = ? AND id = ?`, sc.Namespace, sc.Owner, id)
}

// CancelRequested implements [run.Store].
func (l *Ledger) CancelRequested(ctx context.Context, sc scope.Scope, id string) (asked bool, err error) {
	err = l.sql.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM runs WHERE namespace = ? AND owner = ? AND id = ? AND cancel = 1)`, sc.Namespace, sc.Owner, id).Scan(&asked)
	return asked, l.explain(err)
}
