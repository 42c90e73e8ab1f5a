package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/scope"
)

// A HistoryRequest asks for a suite to be made of the repository's bug fixes.
type HistoryRequest struct {
	Suite       string // as in [EvalRequest]
	Limit       int    // the most tasks; the default is 20
	TestCommand string
	Setup       string
	Network     string
	// Force replaces a suite that is there.
	Force bool
}

// Mined is the suite that history gave.
type Mined struct {
	Path       string            `json:"path"`
	Tasks      []suite.Task      `json:"tasks"`
	Candidates []suite.Candidate `json:"candidates"`
}

// EvalFromHistory writes a suite of the bug fixes whose tests fail before them and
// pass after. progress, which may be nil, hears of each commit that was tried.
func (a *App) EvalFromHistory(ctx context.Context, req HistoryRequest, progress func(suite.Candidate)) (m Mined, err error) {
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return m, err
	}
	if m.Path, err = a.suitePath(co, req.Suite); err != nil {
		return m, err
	}
	if _, err := os.Lstat(m.Path); err == nil && !req.Force {
		return m, fault.New(fault.Conflict, "there is already a suite at %s", m.Path).Fix("Give the new one a name, or add --force to replace it.")
	}
	if a.insideRun() {
		if req.TestCommand, err = a.trustedTest(ctx, req); err != nil {
			return m, err
		}
	}
	c, err := a.Config()
	if err != nil {
		return m, err
	}
	s := &suite.Suite{Version: suite.Version, Matrix: suite.Matrix{Harnesses: c.Run.Preference, Memory: []string{"off"}, Repeats: 2}, Setup: req.Setup}
	if err := s.SetNetwork(req.Network); err != nil {
		return m, err
	}
	p, err := a.sandboxPolicy()
	if err != nil {
		return m, err
	}
	if err := a.hideCheckout(ctx, &p, co.Root); err != nil {
		return m, err
	}
	if err := a.makeHome(); err != nil {
		return m, err
	}
	dir := filepath.Join(a.evalDriver().Scratch, scope.NewID())
	p.Write, p.Network, p.Caches = true, s.Network, filepath.Join(dir, "caches")
	defer func() { err = errors.Join(err, workspace.RemoveAll(dir)) }()
	miner := suite.Miner{Repo: co.Workspace, Dir: filepath.Join(dir, "tree"), Test: req.TestCommand, Setup: req.Setup, Progress: progress}
	miner.Launch = func(ctx context.Context, job check.Job) (int, error) { return a.launchCommand(ctx, p, miner.Dir, job) }
	if m.Tasks, m.Candidates, err = miner.Mine(ctx, cmp.Or(req.Limit, 20)); err != nil {
		return m, err
	}
	s.Tasks = m.Tasks
	return m, s.Save(m.Path)
}

// trustedTest returns the one command that a model may have history tested with.
func (a *App) trustedTest(ctx context.Context, req HistoryRequest) (string, error) {
	if req.TestCommand+req.Setup+req.Network != "" || req.Force {
		return "", a.requirePerson("choose a suite's commands, or replace a suite")
	}
	p, err := a.trustedPolicy(ctx, a.dir)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(p.Commands, func(c policy.Command) bool { return c.Kind == policy.KindTest && filepath.Clean(c.Dir) == "." })
	if i < 0 {
		return "", a.requirePerson("run tests that the policy does not name")
	}
	return p.Commands[i].Run, nil
}
