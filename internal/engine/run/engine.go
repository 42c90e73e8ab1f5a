package run

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// The ways in which a run is refused, besides those of routing and approval.
const (
	CodeBusy       fault.Code = "workspace_busy"
	CodeDirty      fault.Code = "workspace_dirty"
	CodeNotAllowed fault.Code = "workspace_not_allowed"
	CodeNoSecret   fault.Code = "secret_missing"
	CodeNoCheck    fault.Code = "check_missing"
	CodeWider      fault.Code = "delegate_too_wide"
)

// An Engine runs requests for one user. It is safe for concurrent use.
type Engine struct {
	Store  Store
	User   scope.Scope
	Router route.Router
	Host   Host

	Defaults config.Run
	Servers  map[string]harness.MCPServer
	StateDir string // locks and the key that seals requests
	WorkDir  string // worktrees, scratch folders and vendor configuration

	// Machine names this machine, and Shared says that others use the store too.
	Machine string
	Shared  bool
	// SharedKey returns the key that seals requests for all of them, or nil.
	SharedKey func() ([]byte, error)
	// Fleet is nil unless the store can have workers.
	Fleet   Fleet
	Sending Sending

	Cost func(model string, u harness.Usage, at time.Time) (usd float64, known bool)
	// Afford applies the daily budget to more work by a model, which is empty if
	// it is not known yet. It may be nil.
	Afford func(ctx context.Context, model string) (warning string, err error)
	// Cast applies the saved agent that a request names. It may be nil.
	Cast func(ctx context.Context, req harness.Request) (harness.Request, Role, error)
	// Ended is told of each run that this process has taken to its end. It may be nil.
	Ended  func(context.Context, Run)
	Getenv func(string) string
	Now    func() time.Time
	Warn   func(error)

	mu    sync.Mutex
	owned map[string]*flock.Flock // by name
}

// Sending says how runs go to the workers.
type Sending struct {
	config.Worker
	Host string // this machine's name on the network
	// Governed refuses a checkout whose policy a worker would not find in the commit.
	Governed func(context.Context, *workspace.Workspace) error
}

// A Host is the rest of Reins, as a run needs it.
type Host interface {
	Workspace(ctx context.Context, dir string) (*workspace.Workspace, error)
	// Scope is the user's scope in the project that dir belongs to.
	Scope(ctx context.Context, dir string) (scope.Scope, error)

	// Recall and Learn may fail without stopping the run.
	Recall(ctx context.Context, r Run) (memory.Pack, error)
	Learn(ctx context.Context, r Run) error

	// Plan pins the check that a request will be held to.
	Plan(ctx context.Context, req harness.Request) (check.Plan, error)
	// Confine returns the means by which a run starts processes.
	Confine(ctx context.Context, site Site) (Launchers, error)
	Check(ctx context.Context, r Run, how Checking) (check.Result, error)
}

// Checking says how to verify what a run's folder now holds.
type Checking struct {
	Plan   check.Plan
	Dir    string
	Base   workspace.Snapshot  // what the work is compared with
	Tree   *workspace.Snapshot // the work, if it has just been captured
	Launch check.Launcher
	Redact func(string) string
	// Progress is told of each command before it runs.
	Progress func(step string)
}

// A Site is where a run's processes work, and what they may do there.
type Site struct {
	RunID string
	// Sealed is set for a run that must not reach memory; see [Under].
	Sealed bool
	Memory harness.MemoryScope
	// Harness is the one that runs, and Turn has its folders, permissions and
	// sinks, but no prompt and no launcher.
	Harness harness.Harness
	Turn    harness.Turn
	Role    Role
}

// Launchers start the processes of one run.
type Launchers struct {
	Sandbox harness.Sandbox // of the agent
	Agent   harness.Launcher
	Gate    harness.Gate
	// Explain is given the output of each tool that failed, and may emit a denial.
	// It may be nil.
	Explain func(output string)
	// Servers are given to the agent besides those that the request names.
	Servers map[string]harness.MCPServer
	Setup   check.Launcher
	Command check.Launcher // the commands of the check
	// Rest is called after each turn, and ends the work that the agent left going
	// on the host. It may be nil.
	Rest  func()
	Close func() error // called when the last of them has ended; may be nil
}

// Private folders, each named for the thread of runs that share it.
func (e *Engine) sessionDir(r Run) string {
	return filepath.Join(e.WorkDir, "sessions", r.State.Thread)
}
func (e *Engine) worktreeDir(r Run) string {
	return filepath.Join(e.WorkDir, "worktrees", r.State.Thread)
}
func (e *Engine) tempDir(r Run) string { return filepath.Join(e.WorkDir, "tmp", r.RunID) }

// handover applies a change that takes the run from whoever wrote it last.
func (e *Engine) handover(ctx context.Context, c Change) (Run, error) {
	c.Handover = true
	if err := e.Store.ChangeRun(ctx, e.User, c); err != nil {
		return Run{}, err
	}
	c.Run.State.Epoch++
	return c.Run, nil
}
