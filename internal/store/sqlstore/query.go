package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"

	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// A querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// forEach calls visit at each row of a query.
func forEach(ctx context.Context, q querier, visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns what scan makes of each row, and never a nil slice.
func collect[T any](ctx context.Context, q querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	found := []T{}
	err := forEach(ctx, q, func(rows *sql.Rows) error {
		v, err := scan(rows)
		found = append(found, v)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// column scans a row of one plain column.
func column[T any](rows *sql.Rows) (v T, err error) {
	err = rows.Scan(&v)
	return v, err
}

// document scans a row of one JSON column.
func document[T any](rows *sql.Rows) (v T, err error) {
	var raw sql.RawBytes
	if err := rows.Scan(&raw); err != nil {
		return v, err
	}
	err = json.Unmarshal(raw, &v)
	return v, err
}

// asJSON is the parameter that stores a document.
type asJSON struct{ v any }

func (j asJSON) Value() (driver.Value, error) {
	data, err := json.Marshal(j.v)
	return string(data), err
}

// first returns what scan makes of a query's first row, or else the zero value.
func first[T any](ctx context.Context, d *db, scan func(*sql.Rows) (T, error), query string, args ...any) (none T, err error) {
	found, err := collect(ctx, d.sql, scan, query, args...)
	if len(found) == 0 {
		return none, d.explain(err)
	}
	return found[0], nil
}

// byID returns the user's one row whose ID begins with id. source is a query up to
// its WHERE; kind and lister are those of [store.One].
func byID[T any](ctx context.Context, l *Ledger, sc scope.Scope, scan func(*sql.Rows) (T, error), source, kind, id, lister string) (none T, err error) {
	low, high := store.Abbreviation(id)
	found, err := collect(ctx, l.sql, scan, source+` WHERE namespace = ? AND owner = ? AND id BETWEEN ? AND ? LIMIT 2`, sc.Namespace, sc.Owner, low, high)
	if err != nil {
		return none, l.explain(err)
	}
	return store.One(found, kind, id, lister)
}
