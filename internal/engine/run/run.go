// Package run takes a request to a verified result: route, approve, recall,
// launch, supervise, check, record.
//
// These invariants hold at every instant, and the order of writes follows from them:
//
//   - A queued or running run has a live owner that holds its lock file. The
//     lock is taken before the status is written and dropped after the last
//     write, so a free lock on such a run proves that its owner died.
//     A run that was sent to the workers has a job in the queue instead, and
//     then a worker whose lease holds.
//   - Every write of a run names the epoch that it read. A writer that has been
//     superseded changes nothing.
//   - An approval leaves "pending" in the transaction that moves its run.
//   - The snapshot from before an edit is stored before the agent starts.
package run

import (
	"context"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/scope"
)

// A Run is the ledger's account of one execution of a request.
type Run struct {
	harness.Result
	Config string `json:"config_fingerprint,omitempty"` // see [route.Launch]

	Request  harness.Request `json:"request"` // with any credential in it redacted
	Approver string          `json:"approver,omitempty"`
	Memories []string        `json:"memories,omitempty"` // the IDs in the pack that it was given
	// MemoryFingerprint is a digest of what that pack says.
	MemoryFingerprint string        `json:"memory_fingerprint,omitempty"`
	Check             *check.Result `json:"check,omitempty"`
	Edits             Edits         `json:"edits,omitempty"`
	Worktree          string        `json:"worktree,omitempty"`

	// Worker names the one that took the run. Retried counts those that were lost before it.
	Worker  string `json:"worker,omitempty"`
	Retried int    `json:"retried,omitempty"`

	// A step of a workflow has its ID and a name in it, and a delegate has a parent.
	WorkflowID string `json:"workflow_id,omitempty"`
	Step       string `json:"step,omitempty"`
	ParentID   string `json:"parent_run_id,omitempty"`

	// Session marks the record of a session that a person started in the agent
	// itself. It has always ended, though it grows with the agent's log.
	Session   bool   `json:"session"`
	SessionID string `json:"session_id,omitempty"`

	State State `json:"-"`
}

// assign says which harness has the run, and why.
func (r *Run) assign(name string, l route.Launch, why string) {
	r.Harness, r.Launch, r.Config, r.Routing = name, l.Launch, l.Config, why
}

// Edits says where the changes of a run now are. It is empty if it made none.
type Edits string

// The places that changes can be in.
const (
	Applied   Edits = "applied"   // in the user's checkout
	Unapplied Edits = "unapplied" // only in the run's worktree or snapshots
	Discarded Edits = "discarded"
)

// State is what the engine stores about a run for its own use.
type State struct {
	Scope scope.Scope `json:"scope"`
	Epoch int64       `json:"-"`
	// Machine has the run's lock, snapshots and worktree.
	Machine string `json:"machine,omitempty"`
	// Asked is the folder whose project the run belongs to. It differs from the
	// workspace only for a scratch run.
	Asked string `json:"asked"`
	// ByModel is set if an agent made the request, and not a person.
	ByModel bool `json:"by_model,omitempty"`

	Away Away `json:"away,omitzero"`

	// Role is set for the run of a saved agent.
	Role Part `json:"role,omitzero"`

	// Sealed is set if the run is kept from memory; see [Under].
	Sealed bool `json:"sealed,omitempty"`

	// Envelope is the exact request and its pinned check, sealed.
	Envelope []byte `json:"envelope,omitempty"`
	// Approved is the state of the checkout that the approval was bound to.
	Approved string `json:"approved,omitempty"`
	// Left is the state that a step's own work left its tree in.
	Left string `json:"left,omitempty"`

	// Thread is the ID of the first in a line of runs that continue each other.
	// They share the vendor's session and, if they have one, a worktree.
	Thread  string `json:"thread"`
	Session string `json:"session,omitempty"`
	// Shares names its scratch folder, if that is a workflow's and not the thread's own.
	Shares string `json:"shares,omitempty"`

	// The run's changes lead from Before to After. Base, if set, is the earlier
	// tree that its check compares with, since it carries on another's edits.
	Base   *workspace.Snapshot `json:"base,omitempty"`
	Before *workspace.Snapshot `json:"before,omitempty"`
	After  *workspace.Snapshot `json:"after,omitempty"`
	// Mixed is set while the changes stand merged with the user's edits of the same files.
	Mixed bool `json:"mixed,omitempty"`

	// Shelved is set once its age has cost the run those snapshots; see [Engine.Shelve].
	Shelved bool `json:"shelved,omitempty"`
	// Vacated is set once it has cost the run its worktree, while its edits were unapplied.
	Vacated bool `json:"vacated,omitempty"`

	// Commands are the last few that the agent ran, for whoever comes next.
	Commands []string `json:"commands,omitempty"`

	// DiscountUSD is what off-peak hours took off the cost of its usage.
	DiscountUSD float64 `json:"discount_usd,omitempty"`

	Tally Tally `json:"tally,omitzero"` // of a session
}

// end gives the run its final status, from the error that ended it.
func (r *Run) end(status harness.Status, err error, now time.Time) {
	r.Status, r.EndedAt = status, now
	r.OK = status == harness.Succeeded
	r.Verified = r.OK && r.Check != nil && r.Check.OK
	r.ErrorCode, r.Error, r.Remediation = "", "", ""
	if f := fault.From(err); f != nil {
		r.ErrorCode, r.Error, r.Remediation = f.Code, f.Message, f.Remedy
	}
}

// A Change is one atomic write of a run.
type Change struct {
	Run Run
	// Handover raises the run's epoch, which shuts out its previous writer.
	Handover bool
	// Approval, if set, is the run's approval with its final status. The
	// stored one must still be pending.
	Approval *approval.Approval
	// Events are appended. The store numbers them, in place.
	Events []harness.Event
	// Token, if set, names the change, so that one whose answer was lost can be
	// repeated. If it is the last that the run had, it succeeds and does nothing.
	Token string
	// Parcels are stored with the run, by name.
	Parcels map[string][]byte
}

// A Filter selects runs, newest first. Zero fields select all.
type Filter struct {
	Project  string
	Thread   string
	Parent   string
	Statuses []harness.Status
	Limit    int
	// Unsent leaves out the runs that are with the workers.
	Unsent bool
	// Sessions selects sessions, the latest to be active first, in place of the
	// runs that Reins launched.
	Sessions bool
}

// A Store keeps runs, their events and their approvals. A run is seen by its
// owner in any project, and IDs may be abbreviated.
type Store interface {
	// CreateRun adds a run, with the approval that it waits for, if any.
	CreateRun(ctx context.Context, sc scope.Scope, r Run, a *approval.Approval) error
	// SendRun adds a run that is queued for the workers, with its parcels.
	SendRun(ctx context.Context, sc scope.Scope, r Run, parcels map[string][]byte) error
	// Parcel returns nil if the run has none of that name.
	Parcel(ctx context.Context, sc scope.Scope, id, name string) ([]byte, error)
	// ChangeRun applies c whole. It fails with fault.Conflict if the stored
	// epoch is not c.Run's, or the approval is no longer pending.
	ChangeRun(ctx context.Context, sc scope.Scope, c Change) error
	// DeleteRun removes a run with its events and its approval.
	DeleteRun(ctx context.Context, sc scope.Scope, id string) error
	Run(ctx context.Context, sc scope.Scope, id string) (Run, error)
	Runs(ctx context.Context, sc scope.Scope, f Filter) ([]Run, error)
	// Events returns up to limit events whose Seq is above after, in order.
	Events(ctx context.Context, sc scope.Scope, id string, after int64, limit int) ([]harness.Event, error)

	// RequestCancel leaves a mark for the run's owner, whatever the epoch.
	RequestCancel(ctx context.Context, sc scope.Scope, id string) error
	CancelRequested(ctx context.Context, sc scope.Scope, id string) (bool, error)

	Approval(ctx context.Context, sc scope.Scope, id string) (approval.Approval, error)
	// Approvals lists those with a status, or all if it is empty, newest first.
	Approvals(ctx context.Context, sc scope.Scope, status approval.Status) ([]approval.Approval, error)
}
