package api

import (
	"cmp"
	"context"
	"strings"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/govern/access"
	"github.com/reins/reins/internal/govern/approval"
)

func (s *server) addApprovals() {
	handle(s, look("GET /approvals", "list-approvals", "List the namespace's approvals, newest first"), listApprovals)
	handle(s, look("GET /approvals/{id}", "get-approval", "Get an approval, with exactly what it allows"), getApproval)
	handle(s, decide("POST /approvals/{id}/approve", "approve", "Approve as the token's holder, and start the work").loggedBelow(), verdict(approve))
	handle(s, decide("POST /approvals/{id}/reject", "reject", "Refuse as the token's holder").loggedBelow(), verdict(reject))
}

type approvalQuery struct {
	Paging
	Status string `query:"status" default:"pending" enum:"pending,used,rejected,expired,void,all"`
}

func listApprovals(ctx context.Context, c caller, in *approvalQuery) (run.ApprovalPage, error) {
	return c.App.ApprovalPage(ctx, approval.Status(strings.TrimPrefix(in.Status, "all")), in.Cursor, in.Limit)
}

func getApproval(ctx context.Context, c caller, in *byID) (run.Asked, error) {
	owner, err := c.App.OwnerOf(ctx, in.ID)
	if err != nil {
		return run.Asked{}, err
	}
	requester, err := owner.Self()
	if err != nil {
		return run.Asked{}, err
	}
	asked, err := owner.Approval(ctx, in.ID)
	return run.Asked{Approval: asked, Requester: requester.Name}, err
}

// A work is a run or a workflow, as far as starting it goes.
type work struct {
	RunID      string         `json:"run_id,omitempty"`
	WorkflowID string         `json:"workflow_id,omitempty"`
	ApprovalID string         `json:"approval_id"`
	Status     harness.Status `json:"status"`
	Approver   string         `json:"approver,omitempty"`

	detach  func(context.Context, *app.App) (work, error)
	failure error
}

func runWork(r run.Run, err error) (work, error) {
	return work{
		RunID: r.RunID, ApprovalID: r.ApprovalID, Status: r.Status, Approver: r.Approver, failure: r.Err(),
		detach: func(ctx context.Context, a *app.App) (work, error) {
			return runWork(a.Detach(ctx, r))
		},
	}, err
}

// proceed hands queued work to a process of its own, which outlives the server. a
// must be the App that queued it.
func proceed(ctx context.Context, a *app.App, w work, err error) (work, error) {
	if err != nil {
		return w, err
	}
	return w.detach(ctx, a)
}

// launch submits work in dir, takes it as far as it can go now, and returns its ID.
//
// The holder of a stored token has no shell on the server, so what they submit is
// held to a model's rule: a host command needs approval too.
func launch(ctx context.Context, c caller, dir string, consent Consent, submit func(*app.App) (work, error)) (string, error) {
	if err := c.Require(access.Approver); consent.Approve && err != nil {
		return "", err
	}
	a, err := c.In(cmp.Or(dir, requestOf(ctx).URL.Query().Get("workspace")))
	if err != nil {
		return "", err
	}
	defer a.Close()
	if c.TokenID != "" {
		if a, err = a.ForModel(""); err != nil {
			return "", err
		}
		defer a.Close()
	}
	w, err := submit(a)
	if err != nil {
		return "", err
	}
	if consent.Approve && w.Status == harness.PendingApproval {
		_, err = approve(ctx, c.App, w.ApprovalID, c.Name)
	} else {
		_, err = proceed(ctx, a, w, nil)
	}
	return cmp.Or(w.RunID, w.WorkflowID), err
}

type decision func(ctx context.Context, requester *app.App, id, approver string) (work, error)

func verdict(decide decision) func(context.Context, caller, *byID) (work, error) {
	return func(ctx context.Context, c caller, in *byID) (work, error) {
		requester, err := c.App.OwnerOf(ctx, in.ID)
		if err != nil {
			return work{}, err
		}
		return decide(ctx, requester, in.ID, c.Name)
	}
}

// decideOn applies the one of two decisions that suits what an approval is for.
func decideOn(ctx context.Context, a *app.App, id, approver string,
	onRun func(context.Context, string, string) (run.Run, error), onWorkflow func(context.Context, string, string) (workflow.Workflow, error),
) (work, error) {
	asked, err := a.Approval(ctx, id)
	switch {
	case err != nil:
		return work{}, err
	case asked.WorkflowID != "":
		return workflowWork(onWorkflow(ctx, asked.ID, approver))
	}
	return runWork(onRun(ctx, asked.ID, approver))
}

func approve(ctx context.Context, a *app.App, id, approver string) (work, error) {
	w, err := decideOn(ctx, a, id, approver, a.Approve, a.ApproveWorkflow)
	if err == nil && w.Status.Ended() {
		return w, w.failure // the approval was void
	}
	return proceed(ctx, a, w, err)
}

func reject(ctx context.Context, a *app.App, id, approver string) (work, error) {
	return decideOn(ctx, a, id, approver, a.Reject, a.RejectWorkflow)
}
