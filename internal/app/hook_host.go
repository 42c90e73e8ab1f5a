package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/hook"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/remember/precheck"
	"github.com/reins/reins/internal/store/sqlite"
	"github.com/reins/reins/memory"
)

// hookHost gives the hooks of one checkout the rest of Reins.
type hookHost struct {
	*App
	co checkout
}

func (h hookHost) Policy() (*policy.Policy, error) { return h.co.policy() }

func (h hookHost) Trusted(ctx context.Context) ([]string, error) { return h.trustedDigests(ctx, h.co) }

func (h hookHost) Stamp() string {
	sc, err := h.userScope()
	if err != nil || h.sharesLedger() {
		return ""
	}
	if stamp := sqlite.LedgerStamp(h.statePath()); stamp != "" {
		return fmt.Sprintf("%s %q %q %q", stamp, sc.Namespace, sc.Owner, h.getenv(trustVariable))
	}
	return ""
}

func (h hookHost) Tracker(ctx context.Context) (*task.Tracker, error) {
	_, tracker, err := h.tracker(ctx, h.dir)
	return tracker, err
}

// Check does not prove again what a task that has just ended was proved on.
func (h hookHost) Check(ctx context.Context, harness, model string, began time.Time) (check.Result, error) {
	if s, err := h.Status(ctx); err == nil && s.OK {
		return h.storedCheck(ctx, s.CheckID)
	}
	return h.App.Check(ctx, CheckOptions{Harness: harness, Model: model, began: began})
}

func (h hookHost) Detach() error { return h.spawn(h.co.Root, "hook", "check") }

func (h hookHost) Handoff(ctx context.Context, session string, room int) (string, error) {
	return h.whereWorkStands(ctx, h.dir, session, room)
}

func (h hookHost) Recall(ctx context.Context, session, prompt string, room int) (string, error) {
	if prompt == "" {
		return "", nil
	}
	p, err := h.pack(ctx, h.dir, memory.Query{Text: prompt, Session: session}, pack.Budget{Chars: room})
	// A budget counts characters, which may take three bytes each.
	for chars := room; err == nil && len(p.Prompt) > room && chars > 1; {
		chars = max(chars*3/4, 1)
		p = pack.Build(slices.Concat(p.Included, p.Omitted), pack.Budget{Tokens: p.Budget, Chars: chars})
	}
	return p.Prompt, err
}

func (h hookHost) Precheck(ctx context.Context, plan precheck.Plan) ([]precheck.Warning, error) {
	if plan.Path != "" {
		plan.Path = filepath.Join(h.co.Root, plan.Path)
	}
	return h.App.Precheck(ctx, plan)
}

func (h hookHost) Budget(ctx context.Context, transcript string) (warning string, spent bool) {
	_ = h.meterSession(ctx, transcript) // Stop imports the log in any case
	return h.dailyBudget(ctx)
}

func (h hookHost) File(ctx context.Context, r hook.Report) error { return h.fileReport(ctx, r) }

func (a *App) fileReport(ctx context.Context, r hook.Report) error {
	if _, err := a.ledger(ctx); err != nil { // whatever the cause, the report is to wait
		return fault.New(fault.Unavailable, "%w", err).Fix("%s", fault.From(err).Remedy)
	}
	if err := a.recordSessionMemories(ctx, r.Harness, r.Session, r.Dir, r.Given); err != nil {
		return err
	}
	var result *check.Result
	if r.CheckID != "" {
		found, err := a.storedCheck(ctx, r.CheckID)
		if err != nil {
			return err
		}
		result = &found
	}
	// The log is queued first: a verdict read without it makes a second, poorer lesson.
	if err := a.importSessionLater(ctx, r.Transcript); err != nil || result == nil && r.Unverified == "" {
		return err
	}
	return a.recordSessionVerdict(ctx, r.Harness, r.Session, r.Dir, result, r.Unverified)
}
