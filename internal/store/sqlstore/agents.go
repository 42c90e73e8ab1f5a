package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/scope"
)

// TrustAgent implements [agent.TrustStore].
func (l *Ledger) TrustAgent(ctx context.Context, sc scope.Scope, digest string) error {
	return l.exec(ctx, `INSERT INTO trusted_agents (namespace, owner, project, digest) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		sc.Namespace, sc.Owner, sc.Project, digest)
}

// TrustedAgents implements [agent.TrustStore].
func (l *Ledger) TrustedAgents(ctx context.Context, sc scope.Scope) ([]string, error) {
	digests, err := collect(ctx, l.sql, column[string], `SELECT digest FROM trusted_agents WHERE namespace = ? AND owner = ? AND project = ?`,
		sc.Namespace, sc.Owner, sc.Project)
	return digests, l.explain(err)
}

// AddGrant implements [agent.GrantStore].
func (l *Ledger) AddGrant(ctx context.Context, sc scope.Scope, g agent.Grant) error {
	return l.exec(ctx, `INSERT INTO agent_grants (namespace, owner, id, doc) VALUES (?, ?, ?, ?)`, sc.Namespace, sc.Owner, g.ID, asJSON{g})
}

func scanGrant(rows *sql.Rows) (g agent.Grant, err error) {
	var doc sql.RawBytes
	var revoked int64
	if err := rows.Scan(&doc, &revoked); err != nil {
		return g, err
	}
	if err = json.Unmarshal(doc, &g); revoked != 0 {
		g.RevokedAt = time.UnixMilli(revoked)
	}
	return g, err
}

// Grants implements [agent.GrantStore].
func (l *Ledger) Grants(ctx context.Context, sc scope.Scope) ([]agent.Grant, error) {
	found, err := collect(ctx, l.sql, scanGrant, `SELECT doc, revoked FROM agent_grants WHERE namespace = ? AND owner = ? ORDER BY seq DESC`, sc.Namespace, sc.Owner)
	return found, l.explain(err)
}

// RevokeGrant implements [agent.GrantStore].
func (l *Ledger) RevokeGrant(ctx context.Context, sc scope.Scope, id string, at time.Time) (agent.Grant, error) {
	g, err := byID(ctx, l, sc, scanGrant, `SELECT doc, revoked FROM agent_grants`, "grant", id, "reins agents grants")
	if err != nil || !g.RevokedAt.IsZero() {
		return g, err
	}
	g.RevokedAt = at
	_, err = l.sql.ExecContext(ctx, `UPDATE agent_grants SET revoked = ? WHERE namespace = ? AND owner = ? AND id = ? AND revoked = 0`,
		at.UnixMilli(), sc.Namespace, sc.Owner, g.ID)
	return g, l.explain(err)
}
