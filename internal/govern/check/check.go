package check

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/scope"
)

// A Store keeps results, and what commands did on a base.
type Store interface {
	AddCheck(ctx context.Context, sc scope.Scope, r Result) error
	// Check finds a result by its ID or the start of it.
	Check(ctx context.Context, sc scope.Scope, id string) (Result, error)
	// LastCheck returns the newest result that fits, or nil.
	LastCheck(ctx context.Context, sc scope.Scope, f Filter) (*Result, error)
	DeleteRunChecks(ctx context.Context, sc scope.Scope, runID string) error
	// PutBaseRun replaces what is kept under key.
	PutBaseRun(ctx context.Context, sc scope.Scope, key string, run BaseRun) error
	// BaseRun returns nil when nothing is kept under key.
	BaseRun(ctx context.Context, sc scope.Scope, key string) (*BaseRun, error)
}

// A Filter selects results. An empty field selects all.
type Filter struct {
	Checkout, TaskID, RunID, Key string
	// Content is the result's Fingerprint or its Started.
	Content string
}

// A Checker runs checks in one workspace.
type Checker struct {
	Workspace *workspace.Workspace
	Launch    Launcher
	Sandbox   string // names what Launch confines commands with
	Store     Store
	Scope     scope.Scope
	Scratch   string // a folder in which to make copies of the workspace
	Redact    func(string) string
	// Seal, if set, returns the ID of a receipt for a result that passed.
	Seal func(context.Context, Result) (string, error)
	// Progress, if set, is told of each command before it runs.
	Progress func(step string)
	Now      func() time.Time
}

// A Request says what to check.
type Request struct {
	Plan   Plan
	Origin Origin
	Work   Work
	// Tier and Profile are the least that apply; what changed may raise them.
	Tier    policy.Tier
	Profile policy.Profile
	// Bugfix asks for a regression test.
	Bugfix bool
	// Everything runs all of the policy's commands, whatever changed.
	Everything bool
	// Fresh runs the commands even if this content has a result.
	Fresh bool
	// Earlier is another check's result. If it is for this content, what a person
	// accepted there stays accepted.
	Earlier Result
}

// Check returns the stored verdict on the work. An error means that there is no
// verdict, not that the work failed.
func (c *Checker) Check(ctx context.Context, req Request) (Result, error) {
	s := &session{Checker: c, Request: req}
	r := Result{
		ID: scope.NewID(), Origin: req.Origin, At: c.Now().UTC(),
		Started: req.Work.Tree.Content, Head: req.Work.Tree.Head, Base: req.Work.Base.Head,
		Tier: req.Tier, Profile: req.Profile, Changed: req.Work.Paths(req.Plan.Policy),
		Control: ControlState(req.Plan.Control), Sandbox: c.Sandbox,
	}
	commands := req.Plan.commands()
	if p := req.Plan.Policy; p != nil {
		r.PolicyDigest = p.Digest
		if req.Plan.Verify == nil && !req.Everything {
			commands = p.Select(r.Profile, r.Changed)
		}
	}
	r.Key = digest(req.Plan, commands, r.RunID, r.TaskID, r.TaskRevision, req.Work.Base.Content, r.Profile, req.Bugfix, r.Control, r.Sandbox)
	last, err := c.Store.LastCheck(ctx, c.Scope, Filter{Checkout: r.Checkout, Key: r.Key, Content: r.Started})
	if err != nil {
		return Result{}, err
	}
	// A run's repair may have mended what no fingerprint covers, so its earlier
	// failure is neither reused nor a sign of flakiness.
	if last != nil && (!last.Covers(r.Started) || r.RunID != "") {
		last = nil
	}
	// A missing grant or program says nothing of the content, and is mended outside it.
	if last != nil && !req.Fresh && !slices.ContainsFunc(last.Commands, Outcome.hindered) {
		last.Reused = true
		return *last, nil
	}

	if r.Findings, err = s.inspect(); err != nil {
		return Result{}, err
	}
	if err := s.prove(ctx, &r, commands, last); err != nil {
		return Result{}, err
	}
	if err := s.settle(ctx, &r); err != nil {
		return Result{}, err
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Message = c.Redact(f.Message)
		if last != nil {
			f.AcceptedBy = last.acceptor(*f)
		}
		if f.AcceptedBy == "" && req.Earlier.Covers(r.Started) {
			f.AcceptedBy = req.Earlier.acceptor(*f)
		}
	}
	r.decide()
	return c.Keep(ctx, r)
}

// Keep seals a result if it passed, and stores it.
func (c *Checker) Keep(ctx context.Context, r Result) (_ Result, err error) {
	r.Reused = false
	if r.OK && c.Seal != nil {
		if r.ReceiptID, err = c.Seal(ctx, r); err != nil {
			return Result{}, err
		}
	}
	return r, c.Store.AddCheck(ctx, c.Scope, r)
}

// A session is one check under way.
type session struct {
	*Checker
	Request
}

// prove runs the commands, and then whatever the base has to add to their word.
func (s *session) prove(ctx context.Context, r *Result, commands []policy.Command, last *Result) error {
	var present []policy.Command
	for _, cmd := range commands {
		if s.absent(cmd, r.Changed) {
			r.Commands = append(r.Commands, Outcome{ID: cmd.ID, Run: s.Redact(cmd.Run), Dir: cmd.Dir, Optional: true, Status: Absent})
			continue
		}
		present = append(present, cmd)
		run, err := s.attempt(ctx, cmd, last)
		if err != nil {
			return err
		}
		if err := s.compare(ctx, cmd, &run, r); err != nil {
			return err
		}
		r.Commands = append(r.Commands, run.Outcome)
	}
	if !r.CommandsPassed() {
		return nil
	}
	if err := s.doubtIgnored(ctx, present, r); err != nil || !s.Bugfix {
		return err
	}
	return s.proveFix(ctx, present, r)
}

// absent reports whether a command's folder lies outside a sparse checkout, or is
// a submodule that was never fetched. One that the work deleted is not absent.
func (s *session) absent(cmd policy.Command, changed []string) bool {
	if cmd.Dir == "" || slices.ContainsFunc(changed, func(file string) bool { return strings.HasPrefix(file+"/", cmd.Dir+"/") }) {
		return false
	}
	if entries, _ := os.ReadDir(filepath.Join(s.Workspace.Root, cmd.Dir)); len(entries) > 0 {
		return false
	}
	base, err := s.Workspace.FS(s.Work.Base)
	return err == nil && exists(base, cmd.Dir) // otherwise the policy names a folder that never was
}

// attempt runs a command, and once more if it fails, to tell a failure from a
// flake. last is an earlier result on the same content, or nil.
func (s *session) attempt(ctx context.Context, cmd policy.Command, last *Result) (execution, error) {
	first, err := s.execute(ctx, cmd, s.Workspace.Root, "")
	if err != nil || first.Status == TimedOut || first.Status == Denied || first.ExitCode == notFound {
		return first, err
	}
	if first.Status == Passed {
		if last != nil && slices.ContainsFunc(last.Commands, func(o Outcome) bool {
			return o.ID == cmd.ID && (o.Status == Failed || o.Status == FailsOnBase) && o.ExitCode != notFound
		}) {
			first.Status = Flaky
		}
		return first, nil
	}
	second, err := s.execute(ctx, cmd, s.Workspace.Root, "again")
	if second.Status == Passed {
		first.Status = Flaky
	}
	return first, err
}

// settle binds the result to the tree as the commands left it.
func (s *session) settle(ctx context.Context, r *Result) error {
	now, err := s.Workspace.Survey(ctx)
	if r.Fingerprint = now.Content; err != nil || now.Content == r.Started {
		return err
	}
	changes, err := now.Since(s.Work.Tree)
	for _, change := range changes {
		added := change.Kind == workspace.Added
		if !byProduct(s.Plan.Policy, change.Path) && (!added || !firstRunProduct(change.Path)) {
			r.Littered = added && (r.Littered || len(r.Stale) == 0)
			r.Stale = append(r.Stale, change.Path)
		}
	}
	return err
}

// acceptor returns who accepted the same finding, if anyone did.
func (r Result) acceptor(f Finding) string {
	for _, known := range r.Findings {
		if f.AcceptedBy = known.AcceptedBy; f == known {
			return known.AcceptedBy
		}
	}
	return ""
}

func digest(parts ...any) string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(parts) // plain data always encodes
	return hex.EncodeToString(h.Sum(nil))
}
