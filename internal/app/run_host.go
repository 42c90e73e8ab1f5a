package app

import (
	"context"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// runHost gives the run engine the rest of Reins.
type runHost struct{ *App }

func (h runHost) Workspace(ctx context.Context, dir string) (*workspace.Workspace, error) {
	return h.workspace(ctx, dir)
}

func (h runHost) Scope(ctx context.Context, dir string) (scope.Scope, error) {
	return h.scope(ctx, dir)
}

func (h runHost) Recall(ctx context.Context, r run.Run) (memory.Pack, error) {
	q := memory.Query{Text: r.Task}
	switch r.Request.Memory {
	case harness.MemoryOff:
		return memory.Pack{}, nil
	case harness.MemoryRepo:
		q = agent.RepoOnly(q)
	}
	return h.pack(ctx, r.State.Asked, q, pack.Budget{})
}

func (h runHost) Learn(ctx context.Context, r run.Run) error {
	h.noteOutcome(ctx, r)
	lesson, worthKeeping := r.Lesson()
	if !worthKeeping || isExtraction(r) || !agent.Remembered(r) {
		return nil
	}
	defer h.extractLater(ctx, r.State.Scope, r.RunID)
	if r.Verified && len(r.Check.Findings) > 0 {
		// The lesson from before the findings were accepted is now wrong.
		if err := h.forgetSource(ctx, r.State.Scope, lesson.SourceRef); err != nil {
			return err
		}
		lesson.SourceRef += "#accepted"
	}
	return h.rememberOnce(ctx, r.State.Scope, lesson)
}

func (h runHost) Plan(ctx context.Context, req harness.Request) (check.Plan, error) {
	return h.planRunCheck(ctx, req.Workspace, req.Verify, req.Write)
}
