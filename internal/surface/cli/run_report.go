package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/text"
)

// printRun prints a run. One that has just ended comes with its diff, and leaves
// its failure to be reported on standard error.
func (c *cli) printRun(ctx context.Context, a *app.App, r run.Run, justEnded bool) error {
	return c.print(r, func(w io.Writer) {
		if r.Status == harness.PendingApproval {
			if asked, err := a.Approval(ctx, r.ApprovalID); err == nil {
				describeApproval(w, asked)
			}
			fmt.Fprintf(w, "Nothing has run. To go ahead: reins approve %s --approver NAME\n", r.ApprovalID)
			return
		}
		if justEnded && r.StartedAt.IsZero() {
			return // it was refused, and its error says all there is
		}
		if r.Answer != "" {
			fmt.Fprintf(w, "%s\n\n", strings.TrimSpace(r.Answer))
		}
		if justEnded && len(r.ChangedFiles) > 0 {
			c.describePatch(ctx, w, a, r)
		}
		describeRun(w, r)
		if !justEnded {
			field(w, "task", r.Task)
			field(w, "workspace", r.Workspace)
			field(w, "memory", string(r.Request.Memory))
			field(w, "MCP access", string(r.Request.MCPAccess))
			field(w, "routing", r.Routing)
			field(w, "left out", strings.Join(r.LeftOut, "\n"))
			field(w, "approved by", r.Approver)
			field(w, "error", r.Error)
			field(w, "remedy", r.Remediation)
		}
	})
}

func describeRun(w io.Writer, r run.Run) {
	if r.Check != nil {
		describeCheck(w, *r.Check)
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "Run %s: %s\n", r.RunID, verdict(r))
	if r.Check != nil {
		field(w, "receipt", r.Check.ReceiptID)
	}
	field(w, "changed", strings.Join(r.ChangedFiles[:min(len(r.ChangedFiles), 20)], "\n"))
	if more := len(r.ChangedFiles) - 20; more > 0 {
		field(w, "", fmt.Sprintf("and %d more", more))
	}
	field(w, "workflow", strings.TrimSpace(r.WorkflowID+" "+r.Step))
	field(w, "worktree", r.Worktree)
	if r.Request.Scratch {
		field(w, "scratch", r.Workspace)
	}
	field(w, "agent", strings.TrimSpace(r.Harness+" "+r.Model))
	field(w, "saved agent", r.Agent)
	if !r.StartedAt.IsZero() {
		field(w, "used", used(r))
	}
	field(w, "worker", r.Worker)
	if r.Retried > 0 {
		field(w, "retried", fmt.Sprintf("%d times, after a worker was lost", r.Retried))
	}
	field(w, "sandbox", r.Sandbox)
	if r.Session {
		field(w, "session", r.SessionID)
		return
	}
	field(w, "paid by", r.Billing.String())
	field(w, "next", nextSteps(r))
}

func verdict(r run.Run) string {
	switch {
	case r.Verified:
		return "verified"
	case r.OK && r.Session:
		return "a session in the agent itself, not verified"
	case r.OK:
		return "succeeded, not verified: no check was run"
	case r.ErrorCode == harness.VerificationFailed:
		return "failed, not verified"
	}
	return string(r.Status)
}

func used(r run.Run) string {
	steps := "steps"
	if r.Steps == 1 {
		steps = "step"
	}
	s := fmt.Sprintf("%d %s, %d tokens in, %d out, cost %s", r.Steps, steps, r.Usage.InputTokens, r.Usage.OutputTokens, cost(r.Result))
	if r.Repairs > 0 {
		s += fmt.Sprintf(", repairs: %d", r.Repairs)
	}
	if r.UnknownEvents > 0 {
		s += fmt.Sprintf(", unknown events: %d", r.UnknownEvents)
	}
	if r.EndedAt.IsZero() {
		return s
	}
	return r.EndedAt.Sub(r.StartedAt).Round(100*time.Millisecond).String() + ", " + s
}

func cost(r harness.Result) string {
	switch {
	case r.CostUSD != nil:
		return text.Dollars(*r.CostUSD)
	case r.Usage == harness.Usage{}:
		return "-"
	}
	return "unknown"
}

func nextSteps(r run.Run) string {
	var verbs []string
	switch {
	case !r.Status.Ended():
		verbs = []string{"events --follow", "cancel"}
	case r.Edits == run.Applied:
		verbs = []string{"diff", "undo"}
	case r.Edits == run.Unapplied && r.Worktree != "":
		verbs = []string{"diff", "apply", "discard"}
	case r.Edits == run.Unapplied:
		verbs = []string{"diff", "apply"}
	}
	for i, verb := range verbs {
		verbs[i] = "reins " + verb + " " + r.RunID[:8]
	}
	return strings.Join(verbs, "\n")
}
