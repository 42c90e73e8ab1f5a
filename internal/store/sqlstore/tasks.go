package sqlstore

import (
	"context"
	"database/sql"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/scope"
)

// A task belongs to its checkout, so these queries leave the project out: a hook
// finds its task without first asking git which project it is in.

// AddTask implements [task.Store].
func (l *Ledger) AddTask(ctx context.Context, sc scope.Scope, t task.Task) error {
	return l.writeAlone(ctx, sc, "tasks of "+t.Checkout, func(tx *sql.Tx) error {
		if err := l.requireVacant(ctx, tx, sc, t); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO tasks (namespace, owner, project, machine, checkout, id, version, ended, governs, doc)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			sc.Namespace, sc.Owner, sc.Project, l.machine, t.Checkout, t.ID, t.Version, t.State.Ended(), t.Current(), asJSON{t})
		return err
	})
}

// SwapTask implements [task.Store].
func (l *Ledger) SwapTask(ctx context.Context, sc scope.Scope, t task.Task) (task.Task, error) {
	t.Version++
	return t, l.writeAlone(ctx, sc, "tasks of "+t.Checkout, func(tx *sql.Tx) error {
		if err := l.requireVacant(ctx, tx, sc, t); err != nil {
			return err
		}
		swapped, err := collect(ctx, tx, column[string], `UPDATE tasks SET version = ?, ended = ?, governs = ?, doc = ?
			WHERE namespace = ? AND owner = ? AND id = ? AND version = ? AND ended = 0 RETURNING id`,
			t.Version, t.State.Ended(), t.Current(), asJSON{t}, sc.Namespace, sc.Owner, t.ID, t.Version-1)
		if err == nil && len(swapped) == 0 {
			return fault.New(fault.Conflict, "task %s has ended, or was changed by another command", t.ID).
				Fix("`reins task show %s` says where it stands.", t.ID)
		}
		return err
	})
}

func (l *Ledger) requireVacant(ctx context.Context, tx *sql.Tx, sc scope.Scope, t task.Task) error {
	others, err := collect(ctx, tx, column[string], `SELECT id FROM tasks
		WHERE namespace = ? AND owner = ? AND checkout = ? AND governs = 1 AND id <> ?4
		AND machine = coalesce((SELECT machine FROM tasks WHERE id = ?4), ?5)`, sc.Namespace, sc.Owner, t.Checkout, t.ID, l.machine)
	if err == nil && len(others) > 0 && t.Current() {
		return task.Occupied(others[0])
	}
	return err
}

// CurrentTask implements [task.Store].
func (l *Ledger) CurrentTask(ctx context.Context, sc scope.Scope, checkout string) (*task.Task, error) {
	return first(ctx, l.db, document[*task.Task], `SELECT doc FROM tasks
		WHERE namespace = ? AND owner = ? AND checkout = ? AND machine = ? AND governs = 1`, sc.Namespace, sc.Owner, checkout, l.machine)
}

// Task implements [task.Store].
func (l *Ledger) Task(ctx context.Context, sc scope.Scope, id string) (task.Task, error) {
	return byID(ctx, l, sc, document[task.Task], `SELECT doc FROM tasks`, "task", id, "reins task list")
}

// Tasks implements [task.Store].
func (l *Ledger) Tasks(ctx context.Context, sc scope.Scope, checkout string) ([]task.Task, error) {
	found, err := collect(ctx, l.sql, document[task.Task], `SELECT doc FROM tasks
		WHERE namespace = ? AND owner = ? AND checkout = ? AND machine = ? ORDER BY seq DESC`, sc.Namespace, sc.Owner, checkout, l.machine)
	return found, l.explain(err)
}
