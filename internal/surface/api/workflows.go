package api

import (
	"context"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/workflow"
)

func (s *server) addWorkflows() {
	handle(s, look("GET /workflows", "list-workflows", "List the namespace's workflows of every kind, newest first, without their runs"), listWorkflows)
	handleStart(s, change("POST /workflows", "start-workflow", "Start a plan, a comparison or a race"), startWorkflow, getWorkflow)
	handleStart(s, change("POST /cascades", "start-cascade", "Try harnesses cheapest first, as a workflow"), startCascade, getWorkflow)
	handleStart(s, change("POST /panels", "start-panel", "Ask a panel, as a workflow"), startPanel, getWorkflow)
	handle(s, look("GET /workflows/{id}", "get-workflow", "Get a workflow with its runs"), getWorkflow)
	handle(s, change("DELETE /workflows/{id}", "delete-workflow", "Delete a workflow that has ended, with its runs"), deleteWorkflow)
	handle(s, change("POST /workflows/{id}/cancel", "cancel-workflow", "Stop every step of a workflow"), cancelWorkflow)
	handleStart(s, change("POST /workflows/{id}/rerun", "rerun-workflow", "Submit a workflow again"), rerunWorkflow, getWorkflow)
	handleStart(s, change("POST /workflows/{id}/resume", "resume-workflow", "Carry on a workflow that was interrupted"), resumeWorkflow, getWorkflow)
	handle(s, change("POST /workflows/{id}/apply", "apply-workflow", "Bring the winner's changes into the checkout"), moveEdits((*app.App).Apply))
	handle(s, change("POST /workflows/{id}/discard", "discard-workflow", "Remove every worktree of a workflow"), discardWorkflow)
}

func workflowWork(w workflow.Workflow, err error) (work, error) {
	return work{
		WorkflowID: w.ID, ApprovalID: w.ApprovalID, Status: w.Status, Approver: w.Approver, failure: w.Err(),
		detach: func(ctx context.Context, a *app.App) (work, error) { return workflowWork(a.DetachWorkflow(ctx, w)) },
	}, err
}

func ownedWorkflow(w workflow.Workflow, err error) (workflow.Owned, error) {
	return workflow.Owned{Workflow: w, Owner: w.State.Scope.Owner}, err
}

type workflowQuery struct {
	Listing
	Kind string `query:"kind" doc:"Such as plan, compare, race, cascade, panel or eval."`
}

func listWorkflows(ctx context.Context, c caller, in *workflowQuery) (workflow.Page, error) {
	q, err := in.query(ctx, c)
	if err != nil {
		return workflow.Page{}, err
	}
	return c.App.WorkflowPage(ctx, in.Kind, q)
}

func getWorkflow(ctx context.Context, c caller, in *byID) (workflow.Owned, error) {
	owner, err := c.App.OwnerOf(ctx, in.ID)
	if err != nil {
		return workflow.Owned{}, err
	}
	return ownedWorkflow(owner.Workflow(ctx, in.ID))
}

type stage struct {
	Name        string `json:"name,omitempty"`
	Instruction string `json:"instruction,omitempty"`
	Harness     string `json:"harness,omitempty"`
	Model       string `json:"model,omitempty"`
	Effort      string `json:"effort,omitempty"`
	Agent       string `json:"agent,omitempty"`
	Write       bool   `json:"write,omitempty"`
	Verify      string `json:"verify,omitempty"`
	Repair      int    `json:"repair,omitempty"`
}

type workflowBody struct {
	Kind string `json:"kind" enum:"plan,compare,race"`
	harness.Request
	Harnesses []string `json:"harnesses,omitempty" doc:"Those of a comparison or a race, each NAME or NAME:MODEL."`
	Stages    []stage  `json:"stages,omitempty" doc:"Those of a plan. The default is plan, implement, review."`
	First     bool     `json:"first,omitempty" doc:"End a race at its first verified result."`
	Parallel  int      `json:"parallel,omitempty" minimum:"0"`
	Limits
	Consent
}

func startWorkflow(ctx context.Context, c caller, in *reply[workflowBody]) (string, error) {
	body := in.Body
	b := workflow.Brief{Kind: body.Kind, Request: placed(body.Request, body.Limits), Harnesses: body.Harnesses, First: body.First, Parallel: body.Parallel}
	for _, s := range body.Stages {
		b.Stages = append(b.Stages, workflow.Stage{Name: s.Name, Instruction: s.Instruction, Request: harness.Request{
			Harness: s.Harness, Agent: s.Agent, Verify: s.Verify, Repair: s.Repair,
			Settings: harness.Settings{Model: s.Model, Effort: s.Effort}, Permissions: harness.Permissions{Write: s.Write},
		}})
	}
	return launch(ctx, c, body.Workspace, body.Consent, func(a *app.App) (work, error) { return workflowWork(a.SubmitBrief(ctx, b)) })
}

func rerunWorkflow(ctx context.Context, c caller, in *retryInput) (string, error) {
	if err := requireOwn(ctx, c, in.ID); err != nil {
		return "", err
	}
	body := optional(in.Body)
	return launch(ctx, c, "", body.Consent, func(a *app.App) (work, error) { return workflowWork(a.RerunWorkflow(ctx, in.ID, body.AllowDirty)) })
}

func resumeWorkflow(ctx context.Context, c caller, in *byID) (string, error) {
	if err := requireOwn(ctx, c, in.ID); err != nil {
		return "", err
	}
	w, err := workflowWork(c.App.ResumeWorkflow(ctx, in.ID))
	if err != nil {
		return "", err
	}
	_, err = proceed(ctx, c.App, w, nil)
	return w.WorkflowID, err
}

func cancelWorkflow(ctx context.Context, c caller, in *byID) (workflow.Owned, error) {
	owner, err := stoppable(ctx, c, in.ID)
	if err != nil {
		return workflow.Owned{}, err
	}
	return ownedWorkflow(owner.CancelWorkflow(ctx, in.ID))
}

func discardWorkflow(ctx context.Context, c caller, in *byID) (workflow.Owned, error) {
	if err := requireOwn(ctx, c, in.ID); err != nil {
		return workflow.Owned{}, err
	}
	return ownedWorkflow(c.App.DiscardWorkflow(ctx, in.ID))
}

func deleteWorkflow(ctx context.Context, c caller, in *deleteInput) (deleted, error) {
	if err := requireOwn(ctx, c, in.ID); err != nil {
		return deleted{}, err
	}
	w, err := c.App.DeleteWorkflow(ctx, in.ID, in.KeepScratch)
	return deleted{true, []string{w.ID}}, err
}
