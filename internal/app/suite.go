package app

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/engine/hook"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/host/sandbox"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/remember/precheck"
	"github.com/reins/reins/memory"
)

// An EvalRequest asks for a suite to be run.
type EvalRequest struct {
	// Suite is a file, or the name of one in the control root's evals folder.
	Suite string
	// Matrix replaces the factors of the suite that it sets.
	suite.Matrix
	Tasks    []string
	Parallel int
	Budget   harness.Budget // of all trials together
}

// suitePath finds the file that a suite's name means. A model may name no other file.
func (a *App) suitePath(co checkout, name string) (string, error) {
	if !strings.ContainsAny(name, `/\.`) {
		return filepath.Join(co.control, "evals", cmp.Or(name, "suite")+".yaml"), nil
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(a.dir, name)
	}
	return name, a.requirePerson("name a suite by its path")
}

// PlanEval settles what a suite would run, and starts nothing.
func (a *App) PlanEval(ctx context.Context, req EvalRequest) (suite.Plan, error) {
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return suite.Plan{}, err
	}
	path, err := a.suitePath(co, req.Suite)
	if err != nil {
		return suite.Plan{}, err
	}
	s, err := suite.Load(path)
	if err != nil {
		return suite.Plan{}, err
	}
	if err := s.Select(req.Tasks); err != nil {
		return suite.Plan{}, err
	}
	s.Matrix = req.Or(s.Matrix)
	p, err := s.Plan(ctx, co.Workspace, func(ctx context.Context, task string, asOf time.Time) (memory.Pack, error) {
		return a.pack(ctx, co.Root, memory.Query{Text: task, At: asOf, AsOf: !asOf.IsZero()}, pack.Budget{})
	})
	if err != nil {
		return p, err
	}
	c, err := a.Config()
	for _, arm := range p.Arms {
		if err == nil {
			_, err = a.router(c).Find(arm.Harness)
		}
	}
	return p, err
}

// SubmitEval records a suite's trials as one workflow; see [App.SubmitWorkflow].
func (a *App) SubmitEval(ctx context.Context, req EvalRequest) (workflow.Workflow, error) {
	p, err := a.PlanEval(ctx, req)
	if err != nil {
		return workflow.Workflow{}, err
	}
	repo, err := a.workspace(ctx, a.dir)
	if err != nil {
		return workflow.Workflow{}, err
	}
	spec, err := p.Spec(repo.Root)
	if err != nil {
		return workflow.Workflow{}, err
	}
	spec.Parallel, spec.Budget = cmp.Or(req.Parallel, 4), req.Budget
	return a.SubmitWorkflow(ctx, spec)
}

// Evals lists this project's evaluations, newest first.
func (a *App) Evals(ctx context.Context, limit int) ([]workflow.Workflow, error) {
	return a.Workflows(ctx, workflow.Filter{Kind: suite.Kind, Limit: limit}, false)
}

// Eval is [App.Workflow], where "last" names the newest evaluation.
func (a *App) Eval(ctx context.Context, id string) (workflow.Workflow, error) {
	if strings.EqualFold(id, run.Last) {
		newest, err := a.Evals(ctx, 1)
		if err != nil || len(newest) == 0 {
			return workflow.Workflow{}, cmp.Or[error](err, fault.New(fault.NotFound, "this project has had no evaluation").Fix("`reins eval` runs one."))
		}
		id = newest[0].ID
	}
	return a.Workflow(ctx, id)
}

// EvalReport returns the report of an evaluation that has ended.
func (a *App) EvalReport(ctx context.Context, id string) (*suite.Report, error) {
	w, err := a.Eval(ctx, id)
	if err != nil {
		return nil, err
	}
	return suite.ReportOf(w)
}

func (a *App) evalDriver() suite.Driver {
	return suite.Driver{Scratch: a.workPath("evals"), Open: a.workspace, Judge: a.judge}
}

// A forgetfulHost keeps memory's warnings from the hooks of a trial.
type forgetfulHost struct{ hook.Host }

func (forgetfulHost) Precheck(context.Context, precheck.Plan) ([]precheck.Warning, error) {
	return nil, nil
}

// hideCheckout keeps the checkout that dir belongs to, or is a copy of, from a
// trial, since it holds the fix. The tools that are installed there stay in view.
func (a *App) hideCheckout(ctx context.Context, p *sandbox.Policy, dir string) error {
	w, err := a.workspace(ctx, dir)
	if err != nil {
		return err
	}
	co, err := a.checkout(ctx, cmp.Or(w.Origin(), w.Root))
	if err != nil {
		return err
	}
	p.Hidden = append(p.Hidden, co.Root, cmp.Or(co.CommonDir, co.Root), co.control)
	if filepath.Base(co.CommonDir) == ".git" { // the main checkout, if this is a linked worktree
		p.Hidden = append(p.Hidden, filepath.Dir(co.CommonDir))
	}
	for _, tools := range []string{".venv", "venv", "node_modules"} {
		p.Readable = append(p.Readable, filepath.Join(co.Root, tools))
	}
	return nil
}
