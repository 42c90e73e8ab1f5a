package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/reins/reins/internal/govern/access"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// AddToken implements [access.Store].
func (l *Ledger) AddToken(ctx context.Context, t access.Token, digest string) error {
	return l.exec(ctx, `INSERT INTO tokens (namespace, owner, id, digest, doc) VALUES (?, ?, ?, ?, ?)`,
		t.Namespace, t.Name, t.ID, digest, asJSON{t})
}

// TokenByDigest implements [access.Store].
func (l *Ledger) TokenByDigest(ctx context.Context, digest string) (access.Token, error) {
	found, err := collect(ctx, l.sql, document[access.Token], `SELECT doc FROM tokens WHERE digest = ?`, digest)
	if err != nil {
		return access.Token{}, l.explain(err)
	}
	return store.One(found, "token", "", "reins token list")
}

// Tokens implements [access.Store].
func (l *Ledger) Tokens(ctx context.Context) ([]access.Token, error) {
	found, err := collect(ctx, l.sql, document[access.Token], `SELECT doc FROM tokens ORDER BY seq`)
	return found, l.explain(err)
}

// RevokeToken implements [access.Store].
func (l *Ledger) RevokeToken(ctx context.Context, id string, now time.Time) (t access.Token, err error) {
	low, high := store.Abbreviation(id)
	err = l.write(ctx, func(tx *sql.Tx) error {
		found, err := collect(ctx, tx, document[access.Token], `SELECT doc FROM tokens WHERE id BETWEEN ? AND ? LIMIT 2`, low, high)
		if err != nil {
			return err
		}
		if t, err = store.One(found, "token", id, "reins token list"); err != nil || !t.RevokedAt.IsZero() {
			return err
		}
		t.RevokedAt = now
		_, err = tx.ExecContext(ctx, `UPDATE tokens SET doc = ? WHERE id = ?`, asJSON{t}, t.ID)
		return err
	})
	return t, err
}

// Audit implements [access.Store].
func (l *Ledger) Audit(ctx context.Context, sc scope.Scope, e access.Entry) error {
	return l.exec(ctx, `INSERT INTO audit (namespace, owner, machine, id, at, doc) VALUES (?, ?, ?, ?, ?, ?)`,
		sc.Namespace, e.Actor, l.machine, scope.NewID(), e.Time.Unix(), asJSON{e})
}

// AuditLog implements [access.Store].
func (l *Ledger) AuditLog(ctx context.Context, sc scope.Scope, actor string, p scope.Page) ([]access.Entry, string, error) {
	where := inNamespace(sc).and(actor != "", `owner = ?`, actor)
	return page(ctx, l, "audit", where, p, func(_ string, doc []byte) (e access.Entry, err error) {
		err = json.Unmarshal(doc, &e)
		return e, err
	})
}

// ClaimKey implements [access.Store].
func (l *Ledger) ClaimKey(ctx context.Context, sc scope.Scope, c access.Claim, now, since time.Time) (held access.Claim, fresh bool, err error) {
	err = l.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM request_keys WHERE namespace = ? AND owner = ? AND claimed < ?`, sc.Namespace, sc.Owner, since.UnixMilli())
		if err != nil {
			return err
		}
		added, err := collect(ctx, tx, column[string], `
			INSERT INTO request_keys (namespace, owner, name, digest, started, claimed) VALUES (?, ?, ?, ?, '', ?)
			ON CONFLICT DO NOTHING RETURNING name`, sc.Namespace, sc.Owner, c.Key, c.Digest, now.UnixMilli())
		if err != nil {
			return err
		}
		fresh = len(added) == 1
		return tx.QueryRowContext(ctx, `SELECT name, digest, started FROM request_keys WHERE namespace = ? AND owner = ? AND name = ?`,
			sc.Namespace, sc.Owner, c.Key).Scan(&held.Key, &held.Digest, &held.Started)
	})
	return held, fresh, err
}

// SettleKey implements [access.Store].
func (l *Ledger) SettleKey(ctx context.Context, sc scope.Scope, c access.Claim) error {
	if c.Started == "" {
		return l.exec(ctx, `DELETE FROM request_keys WHERE namespace = ? AND owner = ? AND name = ?`, sc.Namespace, sc.Owner, c.Key)
	}
	return l.exec(ctx, `UPDATE request_keys SET started = ? WHERE namespace = ? AND owner = ? AND name = ?`,
		c.Started, sc.Namespace, sc.Owner, c.Key)
}
