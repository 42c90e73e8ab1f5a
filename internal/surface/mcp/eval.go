package mcp

import (
	"context"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/engine/judge"
)

func (s *Server) addEvalTools() {
	addTool(s, "judge", adds, "Have the user's judge model score the answers of runs or workflows. A score proves nothing.", s.judge)
	addTool(s, "init_eval", acts, "Write a suite of this repository's bug fixes, by running the policy's tests before and after each.", s.initEval)
	addTool(s, "start_eval", acts, "Run a suite of tasks on several agents, in the background. Edits wait until a person approves.", s.startEval)
	addTool(s, "get_eval", reads, "Get an evaluation's status and, once it has ended, its pass rates and conclusion.", s.getEval)
}

type judgeArgs struct {
	IDs       []string `json:"ids" jsonschema:"runs or workflows"`
	Rubric    string   `json:"rubric,omitempty"`
	Reference string   `json:"reference,omitempty" jsonschema:"an answer that is known to be right"`
	Target    int      `json:"target,omitempty" jsonschema:"the score, of 100, to reach"`
}

func (s *Server) judge(ctx context.Context, in judgeArgs) (any, error) {
	return s.app.Judge(ctx, app.JudgeRequest{IDs: in.IDs, Settings: judge.Settings{Rubric: in.Rubric, Reference: in.Reference}, Target: in.Target})
}

type suiteArgs struct {
	Suite string `json:"suite,omitempty" jsonschema:"its name in .reins/evals"`
}

type initEvalArgs struct {
	suiteArgs
	Limit int `json:"limit,omitempty" jsonschema:"the most tasks"`
}

func (s *Server) initEval(ctx context.Context, in initEvalArgs) (any, error) {
	return s.app.EvalFromHistory(ctx, app.HistoryRequest{Suite: in.Suite, Limit: in.Limit}, nil)
}

type startEvalArgs struct {
	suiteArgs
	suite.Matrix
	Tasks      []string `json:"tasks,omitempty"`
	MaxCostUSD float64  `json:"max_cost_usd,omitempty"`
	DryRun     bool     `json:"dry_run,omitempty" jsonschema:"show the matrix, and start nothing"`
}

func (s *Server) startEval(ctx context.Context, in startEvalArgs) (any, error) {
	req := app.EvalRequest{Suite: in.Suite, Matrix: in.Matrix, Tasks: in.Tasks, Budget: harness.Budget{MaxCostUSD: in.MaxCostUSD}}
	if in.DryRun {
		p, err := s.app.PlanEval(ctx, req)
		return p.Outline(), err
	}
	w, err := s.app.SubmitEval(ctx, req)
	if err == nil {
		w, err = s.app.DetachWorkflow(ctx, w)
	}
	if err != nil {
		return nil, err
	}
	return object{"workflow_id": w.ID, "status": w.Status, "approval_id": w.ApprovalID}, w.Err()
}

type getEvalArgs struct {
	WorkflowID string `json:"workflow_id"`
}

func (s *Server) getEval(ctx context.Context, in getEvalArgs) (any, error) {
	w, err := s.app.Eval(ctx, in.WorkflowID)
	if err != nil || !w.Status.Ended() {
		return object{"workflow_id": w.ID, "status": w.Status, "trials_started": len(w.Steps)}, err
	}
	r, err := suite.ReportOf(w)
	if err != nil {
		return nil, err
	}
	return object{
		"workflow_id": w.ID, "status": w.Status, "error": w.Error, "winner": r.Winner, "conclusion": r.Conclusion, "cautions": r.Cautions,
		"arms": r.Arms, "differences": r.Leads(), "memory_effect": r.MemoryEffect,
	}, nil
}
