package mcp

import (
	"context"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/host/text"
)

func (s *Server) addWorkflowTools() {
	const gated = " It runs in the background. Edits, a network or a verify command wait until a person approves."
	addTool(s, "start_plan", acts, "Take a task through stages, each on its own agent; by default plan, implement, review."+gated, s.startPlan)
	addTool(s, "start_compare", acts, "Put one read-only task to several agents."+gated, s.startCompare)
	addTool(s, "start_race", acts, "Give one edit to several agents; the best verified result wins."+gated, s.startRace)
	s.addCascadeTools(gated)
	addTool(s, "get_workflow", reads, "Get a workflow's status, runs and winner.", s.getWorkflow)
	addTool(s, "list_workflows", reads, "List this project's workflows, newest first.", s.listWorkflows)
	addTool(s, "cancel_workflow", acts, "Stop a workflow and all its runs.", s.cancelWorkflow)
	addTool(s, "rerun_workflow", acts, "Start a workflow that has ended anew. No approval carries over.", s.rerunWorkflow)
}

type briefArgs struct {
	Task           string              `json:"task"`
	Verify         string              `json:"verify,omitempty" jsonschema:"a shell command that proves the work"`
	Network        harness.Network     `json:"network,omitempty" jsonschema:"none, restricted or full"`
	Subagents      bool                `json:"allow_subagents,omitempty"`
	Memory         harness.MemoryScope `json:"memory,omitempty" jsonschema:"all, repo or off"`
	MCPAccess      harness.MCPAccess   `json:"mcp_access,omitempty" jsonschema:"none, read_only or governed_write"`
	Scratch        bool                `json:"scratch,omitempty" jsonschema:"work in a new empty folder"`
	TimeoutSeconds int32               `json:"timeout_seconds,omitempty" jsonschema:"for all runs together"`
	MaxCostUSD     float64             `json:"max_cost_usd,omitempty" jsonschema:"for all runs together"`
}

func (in briefArgs) brief(kind string) workflow.Brief {
	return workflow.Brief{Kind: kind, Request: harness.Request{
		Task: in.Task, Verify: in.Verify, Memory: in.Memory, Scratch: in.Scratch,
		Permissions: harness.Permissions{Network: in.Network, Subagents: in.Subagents, MCPAccess: in.MCPAccess},
		Budget:      harness.Budget{Timeout: time.Duration(in.TimeoutSeconds) * time.Second, MaxCostUSD: in.MaxCostUSD},
	}}
}

type stageArgs struct {
	Name        string `json:"name"`
	Harness     string `json:"harness,omitempty" jsonschema:"NAME, or a saved agent as @AGENT"`
	Model       string `json:"model,omitempty"`
	Instruction string `json:"instruction,omitempty"`
	Edit        bool   `json:"edit,omitempty" jsonschema:"at most one stage edits"`
}

type planArgs struct {
	briefArgs
	Stages  []stageArgs `json:"stages,omitempty"`
	Isolate bool        `json:"isolate,omitempty" jsonschema:"edit a separate worktree"`
}

func (s *Server) startPlan(ctx context.Context, in planArgs) (any, error) {
	brief := in.brief(workflow.KindPlan)
	brief.Isolate = in.Isolate
	for _, arg := range in.Stages {
		stage := workflow.Stage{Name: arg.Name, Instruction: arg.Instruction}
		stage.Harness, stage.Model, stage.Write = arg.Harness, arg.Model, arg.Edit
		brief.Stages = append(brief.Stages, stage)
	}
	return s.startBrief(ctx, brief)
}

type compareArgs struct {
	briefArgs
	Harnesses []string `json:"harnesses" jsonschema:"two or more, each NAME, NAME:MODEL or @AGENT"`
}

func (s *Server) startCompare(ctx context.Context, in compareArgs) (any, error) {
	brief := in.brief(workflow.KindCompare)
	brief.Harnesses = in.Harnesses
	return s.startBrief(ctx, brief)
}

type raceArgs struct {
	compareArgs
	First bool `json:"first,omitempty" jsonschema:"stop at the first verified result"`
}

func (s *Server) startRace(ctx context.Context, in raceArgs) (any, error) {
	brief := in.brief(workflow.KindRace)
	brief.Harnesses, brief.First = in.Harnesses, in.First
	return s.startBrief(ctx, brief)
}

func (s *Server) startBrief(ctx context.Context, brief workflow.Brief) (any, error) {
	w, err := s.app.SubmitBrief(ctx, brief)
	return s.detachWorkflow(ctx, w, err)
}

// detachWorkflow starts a workflow that was just submitted, if it needs no approval.
func (s *Server) detachWorkflow(ctx context.Context, w workflow.Workflow, err error) (any, error) {
	if err == nil {
		w, err = s.app.DetachWorkflow(ctx, w)
	}
	return workflowResult(w), err
}

// workflowResult is as much of a workflow as a model needs. get_run has the rest.
func workflowResult(w workflow.Workflow) object {
	runs := []object{}
	for _, r := range w.Runs {
		runs = append(runs, object{
			"step": r.Step, "run_id": r.RunID, "harness": r.Harness, "status": r.Status, "verified": r.Verified,
			"answer": text.Abridged(r.Answer, workflow.HandoffRoom/len(w.Runs)), "changed_files": r.ChangedFiles, "cost_usd": r.CostUSD, "error": r.Error,
		})
	}
	result := object{
		"workflow_id": w.ID, "kind": w.Kind, "status": w.Status, "ok": w.OK, "verified": w.Verified, "approval_id": w.ApprovalID,
		"answer": text.Abridged(w.Answer, workflow.HandoffRoom), "winner": w.Winner, "runs": runs, "cost_usd": w.CostUSD,
	}
	if len(w.Report) > 0 && len(w.Report) <= workflow.HandoffRoom {
		result["report"] = w.Report
	}
	if w.CachedFrom != "" {
		result["cached_from"] = w.CachedFrom
	}
	if w.ErrorCode != "" {
		result["error_code"], result["error"], result["remediation"] = w.ErrorCode, w.Error, w.Remediation
	}
	return result
}

type workflowArgs struct {
	WorkflowID string `json:"workflow_id"`
}

type getWorkflowArgs struct {
	workflowArgs
	WaitSeconds int32 `json:"wait_seconds,omitempty" jsonschema:"wait this long for it to end"`
}

func (s *Server) getWorkflow(ctx context.Context, in getWorkflowArgs) (any, error) {
	w, err := s.app.Workflow(ctx, in.WorkflowID)
	if err == nil && in.WaitSeconds > 0 {
		patience, cancel := context.WithTimeout(ctx, min(time.Duration(in.WaitSeconds)*time.Second, maxWait))
		defer cancel()
		_, _ = s.app.WaitWorkflow(patience, w.ID) // however the wait ends, the workflow is read again
		w, err = s.app.Workflow(ctx, w.ID)
	}
	return workflowResult(w), err
}

type listWorkflowsArgs struct {
	Limit int `json:"limit,omitempty"`
}

func (s *Server) listWorkflows(ctx context.Context, in listWorkflowsArgs) (any, error) {
	found, err := s.app.Workflows(ctx, workflow.Filter{Limit: page(in.Limit)}, false)
	brief := []object{}
	for _, w := range found {
		brief = append(brief, object{"workflow_id": w.ID, "kind": w.Kind, "status": w.Status, "task": text.Line(w.Task, 200), "created_at": w.CreatedAt})
	}
	return object{"workflows": brief}, err
}

func (s *Server) cancelWorkflow(ctx context.Context, in workflowArgs) (any, error) {
	w, err := s.app.CancelWorkflow(ctx, in.WorkflowID)
	return workflowResult(w), err
}

func (s *Server) rerunWorkflow(ctx context.Context, in workflowArgs) (any, error) {
	w, err := s.app.RerunWorkflow(ctx, in.WorkflowID, false)
	return s.detachWorkflow(ctx, w, err)
}
