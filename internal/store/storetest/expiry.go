package storetest

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/reins/reins/cascade"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/engine/cache"
	"github.com/reins/reins/internal/engine/connect"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/track"
	"github.com/reins/reins/internal/govern/access"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/receipt"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/store/sqlstore"
)

// testExpiry tests [sqlstore.Ledger.Expire] and [sqlstore.Ledger.ExpireAudit].
func testExpiry(t *testing.T, open func(*testing.T) *sqlstore.Ledger) {
	ctx, l, cutoff := t.Context(), open(t), time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC)
	stranger := scope.Scope{Namespace: "other", Owner: here.Owner, Project: here.Project}
	neighbour := scope.Scope{Namespace: here.Namespace, Owner: "second", Project: here.Project}
	for _, sc := range []scope.Scope{here, stranger, neighbour} {
		if err := age(t, l, sc, cutoff.Add(-time.Hour), cutoff); err != nil {
			t.Fatal(err)
		}
	}
	rows := func() (all []string) {
		err := l.Dump(ctx, func(it store.Item) error {
			c := it.Row.Columns
			name, _ := cmp.Or(c["run_id"], c["name"], c["key"]).(string)
			if id, ok := c["id"].(string); ok {
				name = id
			}
			if it.Row.Table == "audit" {
				name = strconv.FormatInt(c["at"].(int64)-cutoff.Unix(), 10)
			}
			all = append(all, it.Row.Table+" "+name)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return all
	}
	gone := rows()
	for range 2 {
		if err := errors.Join(l.Expire(ctx, here, cutoff), l.ExpireAudit(ctx, here, cutoff)); err != nil {
			t.Fatal(err)
		}
	}
	for _, row := range rows() {
		i := slices.Index(gone, row)
		gone = slices.Delete(gone, i, i+1)
	}
	slices.Sort(gone)
	want := []string{
		"agent_grants default/first/old", "audit -3600", "audit -3600", "cached default/first/old",
		"checks default/first/of a deleted run", "checks default/first/of an ended task", "checks default/first/old",
		"jobs default/first/hopeless", "outcomes default/first/old", "request_keys default/first/old",
		"tasks default/first/old", "tool_calls default/first/old",
	}
	if !slices.Equal(gone, want) {
		t.Errorf("removed %q\nwant    %q", gone, want)
	}
}

// age stores, in each table that expires, rows that are old and rows that are
// recent or still needed.
func age(t *testing.T, l *sqlstore.Ledger, sc scope.Scope, old, recent time.Time) error {
	ctx := t.Context()
	id := func(name string) string { return sc.Namespace + "/" + sc.Owner + "/" + name }
	checked := func(name string, at time.Time, origin check.Origin) error {
		origin.Checkout = "/w"
		return l.AddCheck(ctx, sc, check.Result{ID: id(name), At: at, Origin: origin})
	}
	errs := []error{
		l.CreateRun(ctx, sc, run.Run{Result: harness.Result{RunID: id("run")}, State: run.State{Scope: sc}}, nil),
		l.AddTask(ctx, sc, task.Task{ID: id("open"), Checkout: "/w", State: task.Open, History: []task.Step{{At: old}}}),
		l.AddToolCall(ctx, sc, connect.Call{ID: id("waiting"), Status: harness.PendingApproval, CreatedAt: old}),
		l.AddReceipt(ctx, sc, receipt.Receipt{ID: id("old")}),
		l.AddJob(ctx, sc, "embed", id("hopeless")),
		l.AddJob(ctx, sc, "embed", id("fresh")),
		checked("of a run", old, check.Origin{RunID: id("run")}),
		checked("of a deleted run", old, check.Origin{RunID: id("deleted")}),
		checked("of an open task", old, check.Origin{TaskID: id("open")}),
		checked("of an ended task", old, check.Origin{TaskID: id("old")}),
	}
	for name, at := range map[string]time.Time{"old": old, "recent": recent} {
		_, _, err := l.ClaimKey(ctx, sc, access.Claim{Key: id(name)}, at, time.Time{})
		errs = append(errs, err,
			checked(name, at, check.Origin{}),
			l.AddTask(ctx, sc, task.Task{ID: id(name), Checkout: "/w", State: task.Completed, History: []task.Step{{At: old}, {At: at}}}),
			l.AddToolCall(ctx, sc, connect.Call{ID: id(name), Status: harness.Succeeded, CreatedAt: at}),
			l.AddGrant(ctx, sc, agent.Grant{ID: id(name), CreatedAt: old, ExpiresAt: at}),
			l.PutCached(ctx, sc, cache.Entry{Key: id(name), Expires: at}, time.Time{}, 9),
			l.PutOutcome(ctx, sc, track.Outcome{RunID: id(name), At: at, Kind: cascade.Implement}),
			l.Audit(ctx, sc, access.Entry{Time: at, Actor: sc.Owner}))
	}
	errs = append(errs,
		checked("last", old, check.Origin{}),
		l.PutOutcome(ctx, sc, track.Outcome{RunID: id("in the window"), At: old, Kind: cascade.Implement, Judged: true}))
	jobs, err := l.Jobs(ctx, sc)
	if err != nil {
		return err
	}
	jobs[0].Attempts = 100
	return errors.Join(append(errs, l.PostponeJob(ctx, sc, jobs[0]))...)
}
