package sqlstore

import (
	"context"
	"database/sql"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/connect"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// storedCall is a call together with what its own JSON leaves out.
type storedCall struct {
	connect.Call
	Private []byte `json:"sealed,omitempty"`
}

func scanCall(rows *sql.Rows) (connect.Call, error) {
	stored, err := document[storedCall](rows)
	stored.Sealed = stored.Private
	return stored.Call, err
}

// AddToolCall implements [connect.Store].
func (l *Ledger) AddToolCall(ctx context.Context, sc scope.Scope, c connect.Call) error {
	return l.exec(ctx, `INSERT INTO tool_calls (namespace, owner, id, status, doc) VALUES (?, ?, ?, ?, ?)`,
		sc.Namespace, sc.Owner, c.ID, c.Status, asJSON{storedCall{c, c.Sealed}})
}

// MoveToolCall implements [connect.Store].
func (l *Ledger) MoveToolCall(ctx context.Context, sc scope.Scope, c connect.Call, from harness.Status) error {
	result, err := l.sql.ExecContext(ctx, `UPDATE tool_calls SET status = ?, doc = ? WHERE namespace = ? AND owner = ? AND id = ? AND status = ?`,
		c.Status, asJSON{storedCall{c, c.Sealed}}, sc.Namespace, sc.Owner, c.ID, from)
	if err != nil {
		return l.explain(err)
	}
	if n, err := result.RowsAffected(); err != nil || n == 1 {
		return err
	}
	return store.Outdated("call", c.ID)
}

// ToolCall implements [connect.Store].
func (l *Ledger) ToolCall(ctx context.Context, sc scope.Scope, id string) (connect.Call, error) {
	return byID(ctx, l, sc, scanCall, `SELECT doc FROM tool_calls`, "call", id, "reins connections calls")
}

// ToolCalls implements [connect.Store].
func (l *Ledger) ToolCalls(ctx context.Context, sc scope.Scope, status harness.Status, limit int) ([]connect.Call, error) {
	found, err := collect(ctx, l.sql, scanCall,
		`SELECT doc FROM tool_calls WHERE namespace = ?1 AND owner = ?2 AND (?3 = '' OR status = ?3) ORDER BY seq DESC LIMIT ?4`,
		sc.Namespace, sc.Owner, status, limitOf(limit))
	return found, l.explain(err)
}
