package reins

import (
	"context"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/panel"
	"github.com/reins/reins/internal/engine/workflow"
)

// PanelOptions say who sits on a panel, and how their answers become one.
type PanelOptions struct {
	// Members are two or more. The first that is not a reserve is the primary.
	Members []Member
	// Consolidation is deterministic, structured, primary or model. By default it
	// follows from Criteria and Synthesizer, or else is deterministic.
	Consolidation string
	// Criteria each need a finding.
	Criteria []Criterion
	// Synthesizer is the NAME or NAME:MODEL that merges the answers.
	Synthesizer string
	// Cache is that of [CascadeOptions].
	Cache bool
}

// A Member is one agent of a panel.
type Member struct {
	Name    string // default: Harness
	Harness string // NAME or NAME:MODEL
	// Instruction says what part of the task is this member's.
	Instruction string
	// A Reserve is called only if a member fails or a criterion is left uncovered.
	Reserve bool
}

// A Criterion is something that a panel must report on.
type Criterion struct{ ID, Description string }

// Panel puts one read-only task and one snapshot of memory to several members,
// and returns as [Client.Plan] does, with their consolidated answer.
func (c *Client) Panel(ctx context.Context, req harness.Request, opts PanelOptions) (Workflow, error) {
	b := panel.Brief{Request: req, Mode: panel.Mode(opts.Consolidation), Synthesizer: opts.Synthesizer, Cache: opts.Cache}
	for _, m := range opts.Members {
		b.Members = append(b.Members, panel.Member{Name: m.Name, Harness: m.Harness, Instruction: m.Instruction, Reserve: m.Reserve})
	}
	for _, criterion := range opts.Criteria {
		b.Criteria = append(b.Criteria, panel.Criterion(criterion))
	}
	return c.drive(ctx, func() (workflow.Workflow, error) { return c.app.SubmitPanel(ctx, b, "") })
}
