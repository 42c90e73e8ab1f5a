// Package workflow takes several runs to one verdict, under one approval, one
// budget and one cancel. The [Engine] is a stored state machine, and a [Driver]
// for each kind of workflow decides which steps come next and how it ended.
//
// These invariants hold at every instant, and the order of writes follows from them:
//
//   - Every step is a run of a stage that was pinned before the approval was
//     asked for. A driver chooses among stages and adds text, and no more.
//   - A queued or running workflow has a live owner that holds its lock file.
//   - A step is stored, with the ID of its run, before that run exists.
//   - An approval leaves "pending" in the transaction that moves its workflow.
package workflow

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/scope"
)

// Version is that of the stored form of a workflow.
const Version = 1

// A Spec is what was asked of a workflow.
type Spec struct {
	Kind string `json:"kind"`
	// Task is what memory is recalled for, and the task of a stage that has none.
	Task      string  `json:"task"`
	Workspace string  `json:"workspace,omitempty"` // also of a stage that names none
	Stages    []Stage `json:"stages"`
	// Budget's Timeout, MaxTokens and MaxCostUSD bound all steps together. Its
	// other limits apply to each step whose stage sets none.
	Budget harness.Budget `json:"budget,omitzero"`
	// Parallel is the most steps that run at once. Zero means [DefaultParallel].
	Parallel int `json:"parallel,omitempty"`
	// Apply brings the winner's isolated edits into the checkout at the end.
	Apply bool `json:"apply,omitempty"`
	// Options belong to the driver.
	Options json.RawMessage `json:"options,omitempty"`
	// Source is the file in the repository that the stages were read from. Its
	// commands need approval, as those that a model names do.
	Source string `json:"source,omitempty"`
}

// A Stage is a request that a workflow may run, any number of times. It edits only
// if it says so itself, whatever its saved agent asks for. A Harness of the form
// @NAME stands for the saved agent NAME.
type Stage struct {
	Name string `json:"name"`
	// Instruction says what part of the task is this stage's.
	Instruction string `json:"instruction,omitempty"`
	// From and Sealed are those of [run.Under]. Only Reins sets them.
	From   *workspace.Snapshot `json:"-"`
	Sealed bool                `json:"-"`
	harness.Request
}

// A Step is one run of a stage.
type Step struct {
	// Name is unique in the workflow. It defaults to Stage.
	Name  string `json:"name"`
	Stage string `json:"stage"`
	// Context is given to the agent before its task, as [Handoffs] makes it.
	Context string `json:"-"`
	// Worktree has a read-only step work in the worktree that another left.
	Worktree string `json:"-"`

	RunID string `json:"run_id"` // set by the engine
}

// A Workflow is the ledger's account of one execution of a spec.
type Workflow struct {
	Version int            `json:"version"`
	ID      string         `json:"workflow_id"`
	Status  harness.Status `json:"status"`
	OK      bool           `json:"ok"`
	// Verified is true when the workflow succeeded and its result is verified.
	Verified bool `json:"verified"`
	Spec          // with any credential in it redacted

	ApprovalID string `json:"approval_id"`
	Approver   string `json:"approver,omitempty"`

	Steps []Step `json:"steps"`
	// Runs are those of the steps, in their order. They are not stored here, and
	// a list of workflows leaves them out.
	Runs []run.Run `json:"runs"`
	// Interrupted lists the runs that a crash cut short, whose steps were started anew.
	Interrupted []string `json:"interrupted_runs,omitempty"`

	// These are from the [Verdict].
	Winner     *string         `json:"winner"`
	Answer     string          `json:"answer"`
	Report     json.RawMessage `json:"report,omitempty"`
	CachedFrom string          `json:"cached_from,omitempty"`

	Usage harness.Usage `json:"usage"`
	// CostUSD is the usage at list prices, or nil when a price is unknown.
	CostUSD *float64 `json:"cost_usd"`

	CreatedAt time.Time `json:"created_at"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`

	ErrorCode   fault.Code `json:"error_code,omitempty"`
	Error       string     `json:"error,omitempty"`
	Remediation string     `json:"remediation,omitempty"`

	State State `json:"-"`
	// Pins has one for each stage. Only a driver is given them.
	Pins []run.Pin `json:"-"`
}

// State is what the engine stores about a workflow for its own use.
type State struct {
	Scope   scope.Scope `json:"scope"`
	Epoch   int64       `json:"-"`
	ByModel bool        `json:"by_model,omitempty"`
	// Machine has the workflow's lock.
	Machine string `json:"machine,omitempty"`
	// Envelope is the exact spec and its pinned stages, sealed.
	Envelope []byte `json:"envelope,omitempty"`
	// Trees holds, by folder, the state of each checkout that the approval covers now.
	Trees map[string]string `json:"trees,omitempty"`
	// Pack is the memory that every step is given, once it has been recalled.
	Pack *run.Recalled `json:"pack,omitempty"`
	// Notes are the driver's; see [Move].
	Notes json.RawMessage `json:"notes,omitempty"`
	// Lost is what the interrupted runs spent.
	Lost Spent `json:"lost,omitzero"`
	// Elapsed is how much of the time limit is gone.
	Elapsed time.Duration `json:"elapsed_ns,omitempty"`
}

// Run returns the run of the step with a name, if it has been started.
func (w Workflow) Run(step string) (run.Run, bool) {
	i := slices.IndexFunc(w.Runs, func(r run.Run) bool { return r.Step == step })
	if i < 0 {
		return run.Run{}, false
	}
	return w.Runs[i], true
}

// Err returns the workflow's failure as a *fault.Error, or nil if it has none.
func (w Workflow) Err() error {
	if w.ErrorCode == "" {
		return nil
	}
	return &fault.Error{Code: w.ErrorCode, Message: w.Error, Remedy: w.Remediation}
}

// end gives the workflow its final status, from the error that ended it.
func (w *Workflow) end(status harness.Status, err error, now time.Time) {
	w.Status, w.OK, w.EndedAt = status, status == harness.Succeeded, now
	if f := fault.From(err); f != nil {
		w.ErrorCode, w.Error, w.Remediation = f.Code, f.Message, f.Remedy
	}
}

// A Driver is one kind of workflow. It keeps nothing between calls: after a
// crash, another process asks it the same questions about the same workflow.
type Driver interface {
	// Check refuses a spec that makes no sense for this kind, and may complete it.
	// Stages already have their names, tasks and workspaces.
	Check(ctx context.Context, spec *Spec) error
	// Next is asked at the start and whenever a step ends, though not once the
	// workflow is canceled or out of budget. The workflow ends when nothing is
	// running and Next starts nothing.
	Next(ctx context.Context, w Workflow) (Move, error)
	// Verdict is asked when every run has ended, also after a cancel or a spent
	// budget, when some steps may never have started.
	Verdict(ctx context.Context, w Workflow) (Verdict, error)
}

// A Move is a driver's decision.
type Move struct {
	// Start lists the steps that should exist. Those that already do are passed
	// over, and those beyond [Spec.Parallel] must be listed again next time.
	Start []Step
	// Halt cancels the steps that are running, and starts no more.
	Halt bool
	// Shed names runs whose worktrees can go; see [run.Engine.Shed].
	Shed []string
	// Notes, if set, are stored before any step starts, as [State.Notes].
	Notes json.RawMessage
}

// A Verdict is how a workflow ended.
type Verdict struct {
	// Winner is the ID of the run whose work is the result, and which apply takes.
	Winner string
	Answer string
	// Verified vouches for a result that is no one run's.
	Verified bool
	// Report is stored as JSON, for whatever else this kind has to say.
	Report any
	// CachedFrom is the ID of the workflow whose verdict this repeats, if any.
	CachedFrom string
	// Failure is nil if the workflow succeeded.
	Failure error
}

// A Change is one atomic write of a workflow. It raises the epoch.
type Change struct {
	Workflow Workflow
	// Ask, if set, is a new approval that the workflow waits for.
	Ask *approval.Approval
	// Decide, if set, is its approval with its final status. The stored one must
	// still be pending.
	Decide *approval.Approval
}

// A Filter selects workflows, newest first. Zero fields select all.
type Filter struct {
	Project  string
	Kind     string
	Statuses []harness.Status
	Limit    int
}

// A Store keeps workflows. Their approvals are read through [run.Store].
type Store interface {
	// CreateWorkflow adds a workflow, with the approval that it waits for, if any.
	CreateWorkflow(ctx context.Context, sc scope.Scope, w Workflow, a *approval.Approval) error
	// ChangeWorkflow applies c whole. It fails with fault.Conflict if the stored
	// epoch is not c.Workflow's, or the approval is no longer pending.
	ChangeWorkflow(ctx context.Context, sc scope.Scope, c Change) error
	// DeleteWorkflow removes a workflow with its approvals.
	DeleteWorkflow(ctx context.Context, sc scope.Scope, id string) error
	// Workflow takes an ID or the start of one.
	Workflow(ctx context.Context, sc scope.Scope, id string) (Workflow, error)
	Workflows(ctx context.Context, sc scope.Scope, f Filter) ([]Workflow, error)

	// RequestWorkflowCancel leaves a mark for the owner, whatever the epoch.
	RequestWorkflowCancel(ctx context.Context, sc scope.Scope, id string) error
	WorkflowCancelRequested(ctx context.Context, sc scope.Scope, id string) (bool, error)
}
