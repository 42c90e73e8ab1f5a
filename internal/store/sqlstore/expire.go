package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/internal/scope"
)

const (
	keptBaseRuns = 2000
	maxAttempts  = 100 // of a job; they are an hour apart
)

// Expire removes a user's ended tasks, checks, tool calls, lapsed grants and
// bookkeeping from before a time.
//
// It spares the last check of each checkout that a person checks, the checks of
// tasks and runs that remain open or stored, and every receipt.
func (l *Ledger) Expire(ctx context.Context, sc scope.Scope, before time.Time) error {
	const mine = "namespace = ?1 AND owner = ?2"
	return l.write(ctx, func(tx *sql.Tx) error {
		for _, t := range []struct{ table, time, where string }{
			{"checks", "at", `run_id NOT IN (SELECT id FROM runs WHERE ` + mine + `)
				AND task_id NOT IN (SELECT id FROM tasks WHERE ` + mine + ` AND ended = 0)
				AND seq NOT IN (SELECT max(seq) FROM checks WHERE ` + mine + ` AND run_id = '' GROUP BY machine, checkout)`},
			{"tasks", "history.@reverse.0.at", "ended = 1"},
			{"agent_grants", "expires_at", "1 = 1"},
			{"tool_calls", "created_at", "status NOT IN ('pending_approval', 'running')"},
		} {
			var old [][]any
			err := forEach(ctx, tx, func(rows *sql.Rows) error {
				var seq int64
				var doc sql.RawBytes
				err := rows.Scan(&seq, &doc)
				if at := gjson.GetBytes(doc, t.time).Time(); !at.IsZero() && at.Before(before) {
					old = append(old, []any{seq})
				}
				return err
			}, "SELECT seq, doc FROM "+t.table+" WHERE "+mine+" AND "+t.where, sc.Namespace, sc.Owner)
			if err == nil {
				err = l.each(ctx, tx, "DELETE FROM "+t.table+" WHERE seq = ?", old)
			}
			if err != nil {
				return err
			}
		}
		for table, old := range map[string]struct {
			where string
			bound int64
		}{
			"outcomes":     {"recent = 0 AND at < ?3", before.Unix()}, // their sums stay in tallies
			"cached":       {"expires < ?3", before.UnixMilli()},
			"request_keys": {"claimed < ?3", before.UnixMilli()},
			"jobs":         {"attempts >= ?3", maxAttempts},
			"base_runs":    {"(SELECT count(*) FROM base_runs WHERE " + mine + ") > ?3", keptBaseRuns}, // a cache, with no dates
		} {
			if _, err := tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE "+mine+" AND "+old.where, sc.Namespace, sc.Owner, old.bound); err != nil {
				return err
			}
		}
		return nil
	})
}

// ExpireAudit removes the entries that this machine added to a namespace's audit
// log before a time. So no machine's setting shortens the log of another.
func (l *Ledger) ExpireAudit(ctx context.Context, sc scope.Scope, before time.Time) error {
	return l.exec(ctx, `DELETE FROM audit WHERE namespace = ? AND machine = ? AND at < ?`, sc.Namespace, l.machine, before.Unix())
}
