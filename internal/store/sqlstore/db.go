// Package sqlstore is the ledger and the memory as one set of queries, which
// packages sqlite and postgres run on their databases.
//
// Queries keep to what both accept; docs/postgres.md lists the rules.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"

	"github.com/reins/reins/internal/scope"
)

// A Dialect is what differs from one database to another.
type Dialect interface {
	// Name selects the schema files TOPIC.NAME.sql.
	Name() string
	// Prepare brings the database to the latest version of s, or refuses a newer one.
	Prepare(ctx context.Context, db *sql.DB, s Schema) error
	// Lock makes the transactions that name one subject take turns.
	Lock(ctx context.Context, tx *sql.Tx, subject string) error
	// Each runs a statement once for each row of arguments, as fast as it can. If the
	// statement ends in [ReturningSeq], it returns the number of each new row.
	Each(ctx context.Context, tx *sql.Tx, statement string, rows [][]any) ([]int64, error)
	// Scrub removes what the database still holds of deleted rows.
	Scrub(ctx context.Context, db *sql.DB) error
	// Explain gives a remedy to an error of the database, and passes any other through.
	Explain(err error) error
}

// ReturningSeq ends an INSERT whose row numbers [Dialect.Each] is to return.
const ReturningSeq = " RETURNING seq"

// A Ledger holds runs, approvals, tasks, receipts and jobs.
type Ledger struct{ *db }

// A Memory holds records, messages and their indexes.
type Memory struct{ *db }

// OpenLedger takes over conn, and closes it if it fails. machine names this
// machine in a database that several share, and is otherwise empty.
func OpenLedger(ctx context.Context, conn *sql.DB, dialect Dialect, machine string) (*Ledger, error) {
	d := &db{conn, dialect, machine}
	if err := d.prepare(ctx, "ledger"); err != nil {
		return nil, err
	}
	return &Ledger{d}, nil
}

// OpenMemory takes over conn, and closes it if it fails.
func OpenMemory(ctx context.Context, conn *sql.DB, dialect Dialect) (*Memory, error) {
	d := &db{sql: conn, dialect: dialect}
	if err := d.prepare(ctx, "memory"); err != nil {
		return nil, err
	}
	return &Memory{d}, nil
}

type db struct {
	sql     *sql.DB
	dialect Dialect
	machine string // the value of the column "machine", which a row has if it names a local path
}

func (d *db) prepare(ctx context.Context, store string) error {
	if err := d.dialect.Prepare(ctx, d.sql, Schema{store, d.dialect.Name()}); err != nil {
		return errors.Join(d.explain(err), d.Close())
	}
	return nil
}

// Close releases the database.
func (d *db) Close() error { return d.sql.Close() }

// Scrub sees to it that nothing deleted can be read from the database's files.
func (d *db) Scrub(ctx context.Context) error { return d.explain(d.dialect.Scrub(ctx, d.sql)) }

// exec runs one statement that returns no rows.
func (d *db) exec(ctx context.Context, statement string, args ...any) error {
	_, err := d.sql.ExecContext(ctx, statement, args...)
	return d.explain(err)
}

// read runs look on the database as it is at one moment.
func (d *db) read(ctx context.Context, look func(*sql.Tx) error) error {
	tx, err := d.sql.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return d.explain(err)
	}
	defer tx.Rollback()
	if err := look(tx); ctx.Err() == nil {
		return d.explain(err)
	}
	return ctx.Err()
}

// write runs change in one transaction, which it commits if change returns nil.
// Other transactions may run meanwhile, so each statement must carry its own
// condition. To read and then write, use [db.writeAlone].
func (d *db) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := d.sql.BeginTx(ctx, nil)
	if err != nil {
		return d.explain(err)
	}
	defer tx.Rollback()
	if err = change(tx); err == nil {
		err = tx.Commit()
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err() // it rolled the transaction back, which is all that err says
	}
	return d.explain(err)
}

// writeAlone is [db.write] while no other call has the same namespace, owner
// and subject.
func (d *db) writeAlone(ctx context.Context, sc scope.Scope, subject string, change func(*sql.Tx) error) error {
	return d.write(ctx, func(tx *sql.Tx) error {
		if err := d.dialect.Lock(ctx, tx, sc.Namespace+"\n"+sc.Owner+"\n"+subject); err != nil {
			return err
		}
		return change(tx)
	})
}

// writeProject is how a project's memory changes: one writer at a time, since
// each extends the same search index.
func (m *Memory) writeProject(ctx context.Context, sc scope.Scope, change func(*sql.Tx) error) error {
	return m.writeAlone(ctx, sc, "memory of "+sc.Project, change)
}

// each is [Dialect.Each] for a statement that returns nothing.
func (d *db) each(ctx context.Context, tx *sql.Tx, statement string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	_, err := d.dialect.Each(ctx, tx, statement, rows)
	return err
}

func (d *db) explain(err error) error {
	if err == nil {
		return nil
	}
	return d.dialect.Explain(err)
}
