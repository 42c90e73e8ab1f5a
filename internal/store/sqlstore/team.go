package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/connect"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
)

// shared selects the runs that an owner may see: all but other people's sessions.
const shared = `(active IS NULL OR owner = ?)`

// paged selects what a query asks of runs or workflows. With no status, it asks for
// the indexes that are in order of creation; see team.sql.
func paged(sc scope.Scope, q run.Query) condition {
	return inNamespace(sc).withStatus(q.Statuses).and(len(q.Statuses) == 0, `seq > 0`).
		and(q.Mine, `owner = ?`, sc.Owner).and(q.Project != "", `project = ?`, q.Project)
}

// RunPage implements [run.TeamStore].
func (l *Ledger) RunPage(ctx context.Context, sc scope.Scope, q run.Query) (p run.Page, err error) {
	where := paged(sc, q).and(true, shared, sc.Owner)
	p.Runs, p.Next, err = page(ctx, l, "runs", where, scope.Page{Cursor: q.Cursor, Limit: q.Limit}, func(owner string, doc []byte) (run.Owned, error) {
		var stored storedRun
		err := json.Unmarshal(doc, &stored)
		stored.State = stored.Private
		return run.Owned{Run: stored.Run, Owner: owner}, err
	})
	return p, err
}

// WorkflowPage is [Ledger.RunPage] for workflows of a kind, or of any if it is empty.
func (l *Ledger) WorkflowPage(ctx context.Context, sc scope.Scope, kind string, q run.Query) (p workflow.Page, err error) {
	where := paged(sc, q).and(kind != "", `kind = ?`, kind)
	p.Workflows, p.Next, err = page(ctx, l, "workflows", where, scope.Page{Cursor: q.Cursor, Limit: q.Limit}, func(owner string, doc []byte) (workflow.Owned, error) {
		w := workflow.Owned{Owner: owner}
		err := json.Unmarshal(doc, &w.Workflow)
		return w, err
	})
	return p, err
}

// ToolCallPage lists the namespace's calls with a status, or all if it is empty, newest first.
func (l *Ledger) ToolCallPage(ctx context.Context, sc scope.Scope, status harness.Status, at scope.Page) ([]connect.Call, string, error) {
	where := inNamespace(sc).and(status != "", `status = ?`, string(status))
	return page(ctx, l, "tool_calls", where, at, func(_ string, doc []byte) (c connect.Call, err error) {
		err = json.Unmarshal(doc, &c)
		return c, err
	})
}

// ApprovalPage implements [run.TeamStore].
func (l *Ledger) ApprovalPage(ctx context.Context, sc scope.Scope, status approval.Status, at scope.Page) (p run.ApprovalPage, err error) {
	where := inNamespace(sc).and(status != "", `status = ?`, string(status)).and(status == "", `seq > 0`)
	p.Approvals, p.Next, err = page(ctx, l, "approvals", where, at, func(owner string, doc []byte) (run.Asked, error) {
		asked := run.Asked{Requester: owner}
		err := json.Unmarshal(doc, &asked.Approval)
		return asked, err
	})
	return p, err
}

// OwnerOf implements [run.TeamStore].
func (l *Ledger) OwnerOf(ctx context.Context, sc scope.Scope, id string) (string, error) {
	const named = ` WHERE namespace = ?1 AND id BETWEEN ?2 AND ?3`
	low, high := store.Abbreviation(id)
	owners, err := collect(ctx, l.sql, column[string], `
		SELECT owner FROM runs`+named+` AND (active IS NULL OR owner = ?4)
		UNION SELECT owner FROM approvals`+named+`
		UNION SELECT owner FROM workflows`+named+`
		UNION SELECT owner FROM tool_calls`+named+`
		UNION SELECT owner FROM checks`+named, sc.Namespace, low, high, sc.Owner)
	if err != nil || len(owners) == 0 || slices.Contains(owners, sc.Owner) {
		return sc.Owner, l.explain(err)
	}
	return store.One(owners, "run", id, "GET /api/runs")
}

// Pulses implements [run.TeamStore].
func (l *Ledger) Pulses(ctx context.Context, sc scope.Scope) ([]run.Pulse, error) {
	const pulse = `SELECT 'run' AS kind, id, owner, status, events FROM runs WHERE namespace = ?1`
	found, err := collect(ctx, l.sql, func(rows *sql.Rows) (p run.Pulse, err error) {
		err = rows.Scan(&p.Kind, &p.ID, &p.Owner, &p.Status, &p.Events)
		return p, err
	}, pulse+` AND status IN (?2, ?3, ?4)
		UNION SELECT 'workflow', id, owner, status, 0 FROM workflows WHERE namespace = ?1 AND status IN (?2, ?3, ?4)
		UNION SELECT 'tool_call', id, owner, status, 0 FROM tool_calls WHERE namespace = ?1 AND status = ?2
		UNION SELECT * FROM (`+pulse+` AND active IS NULL AND seq > 0 ORDER BY seq DESC LIMIT 1) AS newest`,
		sc.Namespace, harness.PendingApproval, harness.Queued, harness.Running)
	slices.SortFunc(found, func(a, b run.Pulse) int { return strings.Compare(a.ID, b.ID) })
	return found, l.explain(err)
}

// RunCounts implements [run.TeamStore].
func (l *Ledger) RunCounts(ctx context.Context, sc scope.Scope) (map[harness.Status]int64, error) {
	counts := map[harness.Status]int64{}
	err := forEach(ctx, l.sql, func(rows *sql.Rows) error {
		var n int64
		var status harness.Status
		err := rows.Scan(&status, &n)
		counts[status] = n
		return err
	}, `SELECT status, count(*) FROM runs WHERE namespace = ? GROUP BY status`, sc.Namespace)
	return counts, l.explain(err)
}

// EventCount implements [run.TeamStore].
func (l *Ledger) EventCount(ctx context.Context, sc scope.Scope, id string) (int64, error) {
	found, err := collect(ctx, l.sql, column[int64], `SELECT events FROM runs WHERE namespace = ? AND owner = ? AND id = ?`, sc.Namespace, sc.Owner, id)
	if err != nil {
		return 0, l.explain(err)
	}
	return store.One(found, "run", id, "reins runs --all")
}
