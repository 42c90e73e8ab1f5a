package reins

import (
	"context"
	"encoding/json"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/workflow"
)

// A Workflow is what is known of several runs that share one approval, one
// budget and one cancel, so far or in the end.
type Workflow struct {
	ID         string
	Kind, Task string
	Status     harness.Status
	// ApprovalID is empty for a workflow that needed no approval.
	ApprovalID string
	// Runs are in the order of the stages or the harnesses.
	Runs []harness.Result
	// Winner is the ID of the run whose work is the result, for [Client.Apply].
	// It is empty if there is none, as in a race in which nothing was proved.
	Winner string
	// Verified is true when a host command has passed on the result.
	Verified bool
	Answer   string
	// Report is what else this kind of workflow has to say; its page has the fields.
	Report json.RawMessage
	// CachedFrom is the ID of the workflow whose answer this one repeats, if any.
	CachedFrom string

	err error
}

// Err says why the workflow ended in any way but success, as [harness.Result.Err]
// does of a run.
func (w Workflow) Err() error { return w.err }

// PlanOptions say what the steps of a plan are.
type PlanOptions struct {
	Stages []Stage // default: plan, implement and review
}

// A Stage is one step of a plan. What it leaves empty comes from the request.
type Stage struct {
	Name, Harness, Model string
	Agent                string // a saved agent
	// Instruction says what part of the task is this stage's.
	Instruction string
	// Write may be set on one stage of a plan.
	Write  bool
	Verify string
}

// Plan takes a task through stages in order, each told what those before it did,
// and stops at the first that fails. The request's Verify, Repair and Isolate are
// those of the stage that writes.
//
// Here and in [Client.Compare] and [Client.Race], the request's limits on time,
// tokens and cost bound all runs together. Like [Client.Run], each returns at
// the end or at the approval that it needs, and canceling ctx cancels it.
func (c *Client) Plan(ctx context.Context, req harness.Request, opts PlanOptions) (Workflow, error) {
	brief := workflow.Brief{Kind: workflow.KindPlan, Request: req}
	for _, s := range opts.Stages {
		stage := workflow.Stage{Name: s.Name, Instruction: s.Instruction}
		stage.Harness, stage.Model, stage.Write, stage.Verify = s.Harness, s.Model, s.Write, s.Verify
		stage.Agent = s.Agent
		brief.Stages = append(brief.Stages, stage)
	}
	return c.submitBrief(ctx, brief)
}

// CompareOptions say who takes part in a comparison.
type CompareOptions struct {
	// Harnesses are each NAME or NAME:MODEL, or @NAME for a saved agent.
	Harnesses []string
}

// Compare puts one read-only task to several harnesses at once.
func (c *Client) Compare(ctx context.Context, req harness.Request, opts CompareOptions) (Workflow, error) {
	return c.submitBrief(ctx, workflow.Brief{Kind: workflow.KindCompare, Request: req, Harnesses: opts.Harnesses})
}

// RaceOptions say who takes part in a race.
type RaceOptions struct {
	Harnesses []string // as in [CompareOptions]
	First     bool     // stop at the first verified result
}

// Race gives one edit to several harnesses at once, each in its own worktree and
// all under the same check. It always needs approval.
func (c *Client) Race(ctx context.Context, req harness.Request, opts RaceOptions) (Workflow, error) {
	return c.submitBrief(ctx, workflow.Brief{Kind: workflow.KindRace, Request: req, Harnesses: opts.Harnesses, First: opts.First})
}

// ApproveWorkflow says yes in a person's name, and takes the workflow to its end.
// Never offer this method to a model.
func (c *Client) ApproveWorkflow(ctx context.Context, approvalID, approver string) (Workflow, error) {
	return c.drive(ctx, func() (workflow.Workflow, error) { return c.app.ApproveWorkflow(ctx, approvalID, approver) })
}

// ResumeWorkflow takes an interrupted workflow to its end, and repeats no finished
// stage. If the workspace has changed, it returns at a new approval instead.
func (c *Client) ResumeWorkflow(ctx context.Context, id string) (Workflow, error) {
	return c.drive(ctx, func() (workflow.Workflow, error) { return c.app.ResumeWorkflow(ctx, id) })
}

// Workflow returns a workflow as it now stands.
func (c *Client) Workflow(ctx context.Context, id string) (Workflow, error) {
	return publicWorkflow(c.app.Workflow(ctx, id))
}

// CancelWorkflow stops a workflow, or withdraws one that waits for approval, and
// returns it once it has ended.
func (c *Client) CancelWorkflow(ctx context.Context, id string) (Workflow, error) {
	return publicWorkflow(c.app.CancelWorkflow(ctx, id))
}

// Workflows lists the project's latest workflows, newest first and without their
// runs. A limit of zero lists all.
func (c *Client) Workflows(ctx context.Context, limit int) ([]Workflow, error) {
	found, err := c.app.Workflows(ctx, workflow.Filter{Limit: limit}, false)
	all := make([]Workflow, len(found))
	for i, w := range found {
		all[i], _ = publicWorkflow(w, nil)
	}
	return all, err
}

// RerunWorkflow starts a workflow that has ended anew, and returns as [Client.Plan]
// does. No approval carries over.
func (c *Client) RerunWorkflow(ctx context.Context, id string) (Workflow, error) {
	return c.drive(ctx, func() (workflow.Workflow, error) { return c.app.RerunWorkflow(ctx, id, false) })
}

// RejectWorkflow says no in a person's name, which cancels the workflow.
func (c *Client) RejectWorkflow(ctx context.Context, approvalID, approver string) (Workflow, error) {
	return publicWorkflow(c.app.RejectWorkflow(ctx, approvalID, approver))
}

// DiscardWorkflow removes the worktrees of a workflow, with whatever is in them.
func (c *Client) DiscardWorkflow(ctx context.Context, id string) error {
	_, err := c.app.DiscardWorkflow(ctx, id)
	return err
}

// DeleteWorkflow removes a workflow that has ended, with its runs. It refuses while
// the result is only in a worktree: apply or discard that first.
func (c *Client) DeleteWorkflow(ctx context.Context, id string) error {
	_, err := c.app.DeleteWorkflow(ctx, id, false)
	return err
}

func (c *Client) submitBrief(ctx context.Context, brief workflow.Brief) (Workflow, error) {
	return c.drive(ctx, func() (workflow.Workflow, error) { return c.app.SubmitBrief(ctx, brief) })
}

// drive executes the workflow that queue returns, if it is queued.
func (c *Client) drive(ctx context.Context, queue func() (workflow.Workflow, error)) (Workflow, error) {
	if err := c.enter(); err != nil {
		return Workflow{}, err
	}
	defer c.running.Done()
	w, err := queue()
	if err != nil || w.Status != harness.Queued {
		return publicWorkflow(w, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	return publicWorkflow(c.app.ExecuteWorkflow(ctx, w.ID, nil))
}

func publicWorkflow(w workflow.Workflow, err error) (Workflow, error) {
	out := Workflow{
		ID: w.ID, Kind: w.Kind, Task: w.Task, Status: w.Status, ApprovalID: w.ApprovalID, err: w.Err(),
		Verified: w.Verified, Answer: w.Answer, Report: w.Report, CachedFrom: w.CachedFrom,
	}
	for _, r := range w.Runs {
		out.Runs = append(out.Runs, r.Result)
	}
	if w.Winner != nil {
		out.Winner = *w.Winner
	}
	return out, err
}
