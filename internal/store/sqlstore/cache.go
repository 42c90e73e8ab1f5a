package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/reins/reins/internal/engine/cache"
	"github.com/reins/reins/internal/scope"
)

// Cached implements [cache.Store].
func (l *Ledger) Cached(ctx context.Context, sc scope.Scope, key string, now time.Time) (string, bool, error) {
	found, err := collect(ctx, l.sql, column[string], "SELECT value FROM cached WHERE namespace = ? AND owner = ? AND project = ? AND key = ? AND expires > ?",
		sc.Namespace, sc.Owner, sc.Project, key, now.UnixMilli())
	if len(found) == 0 {
		return "", false, l.explain(err)
	}
	return found[0], true, nil
}

// PutCached implements [cache.Store].
func (l *Ledger) PutCached(ctx context.Context, sc scope.Scope, e cache.Entry, now time.Time, keep int) error {
	return l.writeAlone(ctx, sc, "cache", func(tx *sql.Tx) error {
		const mine = "namespace = ?1 AND owner = ?2"
		if _, err := tx.ExecContext(ctx, `DELETE FROM cached WHERE `+mine+` AND (project = ?3 AND key = ?4 OR expires <= ?5
			OR seq NOT IN (SELECT seq FROM cached WHERE `+mine+` AND expires > ?5 ORDER BY seq DESC LIMIT ?6))`,
			sc.Namespace, sc.Owner, sc.Project, e.Key, now.UnixMilli(), keep-1); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "INSERT INTO cached (namespace, owner, project, key, source, expires, value) VALUES (?, ?, ?, ?, ?, ?, ?)",
			sc.Namespace, sc.Owner, sc.Project, e.Key, e.Source, e.Expires.UnixMilli(), e.Value)
		return err
	})
}

// DropCached implements [cache.Store].
func (l *Ledger) DropCached(ctx context.Context, sc scope.Scope, source string) error {
	return l.exec(ctx, "DELETE FROM cached WHERE namespace = ? AND owner = ? AND source = ?", sc.Namespace, sc.Owner, source)
}
