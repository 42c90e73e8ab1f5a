package run

import (
	"context"
	"slices"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/check"
)

// A Tally is the running account of a session. Its maps are keyed by model.
type Tally struct {
	Spent map[string]harness.Usage `json:"spent,omitempty"`
	// Owed is what Spent should come to, by the agent's own count.
	Owed map[string]harness.Usage `json:"owed,omitempty"`
	// Carried is the part of that count which another session ran up.
	Carried map[string]harness.Usage `json:"carried,omitzero"`
	// Judged is when the host gave its verdict.
	Judged time.Time `json:"judged,omitzero"`
	// Borrowed says that the task is a prompt of shared history, until it has its own.
	Borrowed bool `json:"borrowed,omitempty"`
}

// Judge gives a session the host's verdict. With neither a result nor a cause,
// it takes the verdict back.
func (r *Run) Judge(result *check.Result, cause error, now time.Time) {
	status := harness.Succeeded
	if cause != nil {
		status = harness.Failed
	}
	r.Check, r.State.Tally.Judged = result, now
	r.end(status, cause, r.EndedAt)
}

func requireLaunched(r Run) error {
	if !r.Session {
		return nil
	}
	return fault.New(fault.Unsupported, "%s is a session that ran in %s itself, so Reins has no request or snapshot of it", r.RunID, r.Harness).
		Fix("Its edits are in your checkout, where git shows them. `reins handoff --to HARNESS` carries the work on.")
}

func (e *Engine) hasSessions(ctx context.Context, project string) bool {
	found, _ := e.Store.Runs(ctx, e.User, Filter{Project: project, Sessions: true, Limit: 1}) // the caller's own read reports a fault
	return len(found) > 0
}

// WithSessions merges what list finds of launched runs and of sessions, newest
// first. Each kind keeps its order.
func WithSessions(f Filter, list func(Filter) ([]Run, error)) ([]Run, error) {
	runs, err := list(f)
	if err != nil || f.Sessions {
		return runs, err
	}
	f.Sessions = true
	sessions, err := list(f)
	if err != nil {
		return nil, err
	}
	merged := make([]Run, 0, len(runs)+len(sessions))
	for len(runs) > 0 && len(sessions) > 0 {
		if sessions[0].EndedAt.After(runs[0].CreatedAt) {
			merged, sessions = append(merged, sessions[0]), sessions[1:]
		} else {
			merged, runs = append(merged, runs[0]), runs[1:]
		}
	}
	if merged = append(merged, slices.Concat(runs, sessions)...); f.Limit > 0 {
		merged = merged[:min(len(merged), f.Limit)]
	}
	return merged, nil
}
