package sqlstore

import (
	"context"

	"github.com/reins/reins/internal/scope"
)

// TrustPolicy implements policy.TrustStore.
func (l *Ledger) TrustPolicy(ctx context.Context, sc scope.Scope, digest string) error {
	return l.exec(ctx, `INSERT INTO trusted_policies VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		sc.Namespace, sc.Owner, sc.Project, digest)
}

// TrustedPolicies implements policy.TrustStore.
func (l *Ledger) TrustedPolicies(ctx context.Context, sc scope.Scope) ([]string, error) {
	digests, err := collect(ctx, l.sql, column[string], `SELECT digest FROM trusted_policies
		WHERE namespace = ? AND owner = ? AND project = ? ORDER BY digest`, sc.Namespace, sc.Owner, sc.Project)
	return digests, l.explain(err)
}

// DistrustPolicies implements policy.TrustStore.
func (l *Ledger) DistrustPolicies(ctx context.Context, sc scope.Scope) error {
	return l.exec(ctx, `DELETE FROM trusted_policies WHERE namespace = ? AND owner = ? AND project = ?`,
		sc.Namespace, sc.Owner, sc.Project)
}
