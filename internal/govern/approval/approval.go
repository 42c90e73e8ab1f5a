// Package approval models a person's single-use yes to one exact envelope.
//
// An approval holds the digest of what was asked and of the tree that it was
// asked of. Whoever acts on it computes the digest again, and the store moves
// it out of [Pending] in the transaction that starts the work, so it starts
// work at most once.
package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/scope"
)

// The ways in which an approval fails to start its work.
const (
	CodeStale    fault.Code = "approval_stale"
	CodeExpired  fault.Code = "approval_expired"
	CodeRejected fault.Code = "approval_rejected"
	CodeUsed     fault.Code = "approval_used"
)

// clockSkew is how far the clocks of machines that share a ledger may differ.
const clockSkew = 5 * time.Minute

// A Status is where an approval stands. Only Pending ever changes.
type Status string

// The statuses of an approval.
const (
	Pending  Status = "pending"
	Used     Status = "used"
	Rejected Status = "rejected"
	Expired  Status = "expired"
	Void     Status = "void" // the tree changed, or the run was canceled
)

// An Approval is one question to a person, and its answer.
type Approval struct {
	ID         string    `json:"approval_id"`
	RunID      string    `json:"run_id"` // empty if it is for a workflow
	WorkflowID string    `json:"workflow_id,omitempty"`
	Status     Status    `json:"status"`
	Terms      []Term    `json:"terms"`
	Digest     string    `json:"digest"`
	Approver   string    `json:"approver,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	ExpiresAt  time.Time `json:"expires_at"`
	DecidedAt  time.Time `json:"decided_at,omitzero"`
}

// A Term is one line of what the person is shown.
type Term struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// New returns a pending approval of the envelope with the given digest.
func New(runID, digest string, terms []Term, now time.Time, ttl time.Duration) Approval {
	return Approval{
		ID: scope.NewID(), RunID: runID, Status: Pending, Terms: terms, Digest: digest,
		CreatedAt: now, ExpiresAt: now.Add(ttl),
	}
}

// Digest binds an envelope to the state of a checkout.
func Digest(envelope []byte, state string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "reins approval 1\n%s\n%s", state, envelope))
	return hex.EncodeToString(sum[:])
}

// Lapsed reports whether a pending approval has run out of time. One that seems
// to come from the future has too, or a clock that was set back would prolong it.
func (a Approval) Lapsed(now time.Time) bool {
	return a.Status == Pending && (!now.Before(a.ExpiresAt) || a.CreatedAt.Sub(now) > clockSkew)
}

// Open says why a person with a name cannot decide the approval now, if so.
func (a Approval) Open(approver string, now time.Time) error {
	if strings.TrimSpace(approver) == "" {
		return fault.New(fault.Usage, "a decision needs the name of the person who makes it").Fix("Add --approver NAME.")
	}
	if a.Lapsed(now) {
		a.Status = Expired
	}
	return a.Err()
}

// Decided returns the approval with its final status.
func (a Approval) Decided(status Status, approver string, now time.Time) Approval {
	a.Status, a.Approver, a.DecidedAt = status, approver, now
	return a
}

// Err says why the approval can start nothing. It is nil while it is pending.
func (a Approval) Err() error {
	const again = "`reins %s` asks again."
	show, retry := "show "+a.RunID, "retry "+a.RunID
	if a.WorkflowID != "" {
		show, retry = "workflow show "+a.WorkflowID, "workflow rerun "+a.WorkflowID
	}
	switch a.Status {
	case Pending:
		return nil
	case Used:
		return fault.New(CodeUsed, "approval %s was already given by %s", a.ID, a.Approver).
			Fix("`reins %s` shows what it started.", show)
	case Rejected:
		return fault.New(CodeRejected, "approval %s was rejected by %s", a.ID, a.Approver).Fix(again, retry)
	case Expired:
		return fault.New(CodeExpired, "approval %s expired at %s", a.ID, a.ExpiresAt.Format(time.RFC3339)).Fix(again, retry)
	default:
		return fault.New(CodeStale, "approval %s is void: the workspace changed after it was asked for, or its run was canceled", a.ID).
			Fix(again, retry)
	}
}

// Names reports whether what a person typed is a digest, or enough of its start.
func Names(typed, digest string) bool { return len(typed) >= 8 && strings.HasPrefix(digest, typed) }
