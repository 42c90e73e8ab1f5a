package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/redact"
)

// CheckOptions vary a check.
type CheckOptions struct {
	// Base checks the work since this commit, by its policy, apart from any task.
	Base string
	// Fresh runs the commands even if this content has a result.
	Fresh bool
	// Everything runs all of the policy's commands, whatever changed.
	Everything bool
	// Profile raises the profile. It never lowers it.
	Profile policy.Profile
	// Harness and Model say who did the work, for the receipt.
	Harness, Model string
	// Progress, if set, is told of each command before it runs.
	Progress func(step string)

	earlier check.Result // see [check.Request]
	began   time.Time    // when the turn that is checked began, if that is known
}

// Check verifies this checkout. A verdict of "not verified" is no error here:
// the result's Err gives it.
func (a *App) Check(ctx context.Context, opts CheckOptions) (check.Result, error) {
	co, tracker, err := a.tracker(ctx, a.dir)
	if err != nil {
		return check.Result{}, err
	}
	unlock, err := a.lockChecks(ctx, co.Root)
	if err != nil {
		return check.Result{}, err
	}
	defer unlock()
	t, req, err := a.checkRequest(ctx, co, tracker, opts.Base, opts.began)
	if err != nil {
		return check.Result{}, err
	}
	defer tracker.Release(t, req.Work)
	req.Fresh, req.Everything, req.Earlier = opts.Fresh, opts.Everything, opts.earlier
	req.Origin.Harness, req.Origin.Model = opts.Harness, opts.Model
	if opts.Profile.AtLeast(req.Profile) {
		req.Profile = opts.Profile
	}
	checker, err := a.checker(ctx, co)
	if err != nil {
		return check.Result{}, err
	}
	checker.Progress = opts.Progress
	result, err := checker.Check(ctx, req)
	if err != nil {
		return result, err
	}
	return result, a.afterCheck(ctx, co, tracker, result)
}

// checkRequest measures the work of the current task, or else the work since base.
func (a *App) checkRequest(ctx context.Context, co checkout, tracker *task.Tracker, base string, began time.Time) (t *task.Task, req check.Request, err error) {
	plan := check.Plan{Checkout: co.Root, Control: co.control}
	if base != "" {
		plan.Policy, err = a.basePolicy(ctx, co, base)
	} else if t, err = tracker.Current(ctx); t != nil {
		work, err := tracker.Measure(ctx, t)
		return t, t.Request(work, co.control), err
	} else if err == nil {
		plan.Policy, err = a.trustedPolicy(ctx, co.Root)
	}
	if err != nil {
		return nil, req, err
	}
	if base == "" {
		base = plan.Policy.Base
	}
	work, err := tracker.MeasureFrom(ctx, base, began)
	return nil, task.Adhoc(plan, "", work), err
}

// afterCheck files the evidence, and moves the task that the result is for.
func (a *App) afterCheck(ctx context.Context, co checkout, tracker *task.Tracker, r check.Result) error {
	if co.binding != nil && co.binding.State != "" && !r.Reused {
		if err := r.WriteEvidence(filepath.Join(co.binding.State, "checks")); err != nil {
			a.warn(fmt.Errorf("the evidence was not copied to the state root: %w", err))
		}
	}
	if r.TaskID == "" {
		return nil
	}
	t, err := tracker.Current(ctx)
	if err == nil && t != nil && t.ID == r.TaskID && t.Revision == r.TaskRevision {
		_, err = tracker.Settle(ctx, *t, r)
	}
	return err
}

// MayAccept says why findings could not be accepted in this name, if they could
// not, so that no check is run in vain.
func (a *App) MayAccept(approver string) error {
	if strings.TrimSpace(approver) == "" {
		return fault.New(fault.Usage, "a finding is accepted by a named person").Fix("Add --approver NAME.")
	}
	return cmp.Or(a.requirePerson("accept a finding"), a.distinct(approver))
}

// AcceptFindings records that a person accepts a check's findings with these
// codes. It returns the result that follows, sealed if nothing else stands in
// its way.
func (a *App) AcceptFindings(ctx context.Context, checkID string, codes []string, approver string) (check.Result, error) {
	if err := a.MayAccept(approver); err != nil {
		return check.Result{}, err
	}
	found, err := a.storedCheck(ctx, checkID)
	if err != nil {
		return found, err
	}
	accepted, err := found.Accept(codes, strings.TrimSpace(approver), a.now())
	if err != nil || accepted.ID == found.ID {
		return accepted, err
	}
	co, tracker, err := a.tracker(ctx, found.Checkout)
	if err != nil {
		return found, err
	}
	checker, err := a.checker(ctx, co)
	if err != nil {
		return found, err
	}
	if accepted, err = checker.Keep(ctx, accepted); err != nil {
		return found, err
	}
	return accepted, a.afterCheck(ctx, co, tracker, accepted)
}

func (a *App) storedCheck(ctx context.Context, id string) (check.Result, error) {
	ledger, sc, err := a.userLedger(ctx)
	if err != nil {
		return check.Result{}, err
	}
	return ledger.Check(ctx, sc, id)
}

func (a *App) checker(ctx context.Context, co checkout) (*check.Checker, error) {
	ledger, sc, err := a.projectLedger(ctx, co.Root)
	if err != nil {
		return nil, err
	}
	confinement, err := a.commandSandbox()
	if err != nil {
		return nil, err
	}
	secrets := &redact.Redactor{}
	for _, entry := range a.environ {
		if name, value, _ := strings.Cut(entry, "="); redact.IsSecretName(name) {
			secrets.Add(value)
		}
	}
	return &check.Checker{
		Workspace: co.Workspace, Store: ledger, Scope: sc, Scratch: a.workPath("checks"), Redact: secrets.String, Now: a.now,
		Seal:    func(ctx context.Context, r check.Result) (string, error) { return a.seal(ctx, co.Root, r) },
		Sandbox: confinement,
		Launch: func(ctx context.Context, job check.Job) (int, error) {
			for _, name := range job.Grants.Credentials {
				if value := a.getenv(name); value != "" {
					secrets.Add(value)
				}
			}
			return a.launchCheck(ctx, co.Root, job)
		},
	}, nil
}

// lockChecks lets one check at a time run in a checkout. One that waited can
// reuse the other's result.
func (a *App) lockChecks(ctx context.Context, root string) (unlock func(), err error) {
	dir := a.statePath("check-locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(root)))))
	if _, err := lock.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
