package app

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/task"
)

// planRunCheck pins what will verify a run in dir: the verify command, else for
// an edit run the trusted policy's commands, else nothing.
func (a *App) planRunCheck(ctx context.Context, dir, verify string, write bool) (plan check.Plan, err error) {
	if verify = strings.TrimSpace(verify); verify == "" && !write {
		return plan, nil
	}
	co, err := a.checkout(ctx, dir)
	if err != nil {
		return plan, err
	}
	plan.Checkout, plan.Control = co.Root, co.control
	if verify != "" {
		plan.Verify = &policy.Command{ID: "verify", Run: verify, Kind: policy.KindTest, Timeout: "1h"}
		if rel, err := filepath.Rel(co.Root, dir); err == nil && rel != "." && filepath.IsLocal(rel) {
			plan.Verify.Dir = filepath.ToSlash(rel)
		}
	}
	if write {
		plan.Policy, err = a.runPolicy(ctx, co, verify != "")
	}
	return plan, err
}

// runPolicy returns the policy that an edit run goes by, or nil. A stranger's
// policy is passed over with a warning; a policy that was trusted once and has
// changed, or one that is malformed, stops the run.
func (a *App) runPolicy(ctx context.Context, co checkout, verified bool) (*policy.Policy, error) {
	t, err := a.currentTask(ctx, co.Root)
	if err != nil {
		return nil, err
	}
	p, err := a.trustedPolicy(ctx, co.Root)
	switch {
	case t != nil && t.State == task.ReviewPending:
		return nil, task.Frozen(t.ID)
	case t != nil:
		return t.Policy, nil
	case fault.Is(err, policy.Missing) && co.binding == nil:
		return nil, nil
	case !fault.Is(err, policy.Untrusted):
		return p, err
	}
	if known, lookupErr := a.trustedDigests(ctx, co); lookupErr != nil || len(known) > 0 && !verified {
		return nil, err
	}
	a.warn(fmt.Errorf("%w, so this run does not use it; `reins trust` accepts it", err))
	return nil, nil
}

// Check implements [run.Host]. The plan must not be empty.
func (h runHost) Check(ctx context.Context, r run.Run, how run.Checking) (check.Result, error) {
	co, err := h.checkout(ctx, how.Plan.Checkout)
	if err != nil {
		return check.Result{}, err
	}
	checker, err := h.checker(ctx, co)
	if err != nil {
		return check.Result{}, err
	}
	if checker.Workspace, err = h.workspace(ctx, how.Dir); err != nil {
		return check.Result{}, err
	}
	checker.Progress = how.Progress
	if how.Launch != nil {
		checker.Launch = how.Launch
	}
	if known := checker.Redact; how.Redact != nil {
		checker.Redact = func(s string) string { return known(how.Redact(s)) }
	}
	work := check.Work{Base: how.Base}
	if how.Tree != nil {
		work.Tree = *how.Tree
		work.Changes, err = checker.Workspace.Changes(ctx, work.Base, work.Tree)
	} else if work, err = check.Measure(ctx, checker.Workspace, how.Base); err == nil {
		defer func() { _ = checker.Workspace.Release(work.Tree) }() // a snapshot that stays costs only space
	}
	if err != nil {
		return check.Result{}, err
	}
	req := task.Adhoc(how.Plan, r.Task, work)
	req.Origin.RunID, req.Origin.Harness, req.Origin.Model = r.RunID, r.Harness, r.Model
	result, err := checker.Check(ctx, req)
	if err != nil {
		return result, err
	}
	return result, h.afterCheck(ctx, co, nil, result)
}

// forgetProof removes the checks and receipts of a run that is being deleted.
func (a *App) forgetProof(ctx context.Context, runID string) error {
	ledger, sc, err := a.userLedger(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(ledger.DeleteRunChecks(ctx, sc, runID), ledger.DeleteRunReceipts(ctx, sc, runID))
}
