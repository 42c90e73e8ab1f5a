package reins

import (
	"context"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/workflow"
)

// CascadeOptions say what a cascade tries.
type CascadeOptions struct {
	// Tiers are each NAME or NAME:MODEL, the cheapest first. The default is the
	// setting run.tiers.
	Tiers []string
	// Cache answers a repeat without a run. The request must be read-only and
	// offline, and have a Verify command.
	Cache bool
}

// Cascade gives a task to each tier in turn until the host accepts an attempt,
// and returns as [Client.Plan] does. Each attempt edits a fresh worktree; with
// Write and not Isolate, the accepted one is applied. To cascade over functions
// of your own, see package [cascade].
func (c *Client) Cascade(ctx context.Context, req harness.Request, opts CascadeOptions) (Workflow, error) {
	return c.drive(ctx, func() (workflow.Workflow, error) { return c.app.SubmitCascade(ctx, req, opts.Tiers, opts.Cache) })
}
