package sqlstore

import (
	"context"
	"database/sql"
	"strconv"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/scope"
)

// page reads a stretch of a table that has seq, owner and doc, newest first. A
// cursor is the seq of the last row that was given.
func page[T any](ctx context.Context, l *Ledger, table string, where condition, p scope.Page, decode func(owner string, doc []byte) (T, error)) (items []T, next string, err error) {
	before, err := strconv.ParseInt(p.Cursor, 10, 64)
	if p.Cursor != "" && (err != nil || before < 1) {
		return nil, "", fault.New(fault.Usage, "%q is not a cursor", p.Cursor).Fix("Pass the next_cursor of the page before, or none.")
	}
	where = where.and(p.Cursor != "", `seq < ?`, before).sorted(`seq DESC`, p.Limit+1)
	var seqs []int64
	items, err = collect(ctx, l.sql, func(rows *sql.Rows) (item T, err error) {
		var seq int64
		var owner string
		var doc sql.RawBytes
		if err := rows.Scan(&seq, &owner, &doc); err != nil {
			return item, err
		}
		seqs = append(seqs, seq)
		return decode(owner, doc)
	}, `SELECT seq, owner, doc FROM `+table+` WHERE `+where.text, where.args...)
	if len(items) > p.Limit {
		items, next = items[:p.Limit], strconv.FormatInt(seqs[p.Limit-1], 10)
	}
	return items, next, l.explain(err)
}
