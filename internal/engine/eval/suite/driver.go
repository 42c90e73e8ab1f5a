package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/judge"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/scope"
)

// Kind is that of the workflows that run suites.
const Kind = "eval"

const taskPrefix = "Evaluate the suite "

// Spec returns the workflow that carries the plan out in a checkout.
func (p Plan) Spec(root string) (workflow.Spec, error) {
	options, err := json.Marshal(p)
	return workflow.Spec{Kind: Kind, Task: taskPrefix + p.Suite.Name, Workspace: root, Options: options}, err
}

func planOf(spec workflow.Spec) (p Plan, err error) {
	err = json.Unmarshal(spec.Options, &p)
	if cells := len(p.Tasks) * len(p.Arms); err != nil || p.Suite.Version != Version || cells == 0 || p.Suite.Repeats < 1 || p.Suite.Repeats > maxTrials/cells {
		return Plan{}, fault.New(fault.Usage, "the workflow holds no plan of a suite").Fix("Start it with `reins eval`.")
	}
	return p, nil
}

// A Driver runs suites as workflows, with a stage for each task and arm, and a
// step for each repeat of one.
type Driver struct {
	Scratch string // a folder in which to plant trees
	Open    func(ctx context.Context, dir string) (*workspace.Workspace, error)
	Judge   func(context.Context) (judge.Judge, error)
}

// Check makes the stages from the plan alone, so that [Driver.Terms] tells all.
func (d Driver) Check(ctx context.Context, spec *workflow.Spec) error {
	p, err := planOf(*spec)
	if err != nil {
		return err
	}
	repo, err := d.Open(ctx, spec.Workspace)
	if err != nil {
		return err
	}
	spec.Stages, spec.Source = nil, "the suite "+p.Suite.Name
	trees := map[string]*workspace.Snapshot{}
	for i, t := range p.Tasks {
		key := fmt.Sprintf("%s %s %q", t.Base, t.Fix, t.Tests)
		if trees[key] == nil {
			if trees[key], err = d.snapshot(ctx, repo, t.Task); err != nil {
				return errors.Join(err, p.release(repo))
			}
		}
		p.Tasks[i].Tree = trees[key]
		for _, a := range p.Arms {
			spec.Stages = append(spec.Stages, p.stage(p.Tasks[i], a))
		}
	}
	spec.Options, err = json.Marshal(p)
	return err
}

func (d Driver) snapshot(ctx context.Context, repo *workspace.Workspace, t Task) (_ *workspace.Snapshot, err error) {
	dir := filepath.Join(d.Scratch, scope.NewID())
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := plant(ctx, repo, t, dir); err != nil {
		return nil, err
	}
	tree, err := d.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	snap, err := tree.Snapshot(ctx)
	return &snap, err
}

// stage seals every trial from memory. An arm that has it is handed its task's pack.
func (p Plan) stage(t Planned, a Arm) workflow.Stage {
	req := harness.Request{
		Task: t.Prompt, Harness: a.Harness, Settings: harness.Settings{Model: a.Model}, Verify: t.Verify,
		Permissions: harness.Permissions{Network: p.Suite.Network},
		Budget:      harness.Budget{Timeout: time.Duration(p.Suite.Timeout), MaxSteps: p.Suite.MaxSteps},
	}
	if t.Verify != "" {
		req.Isolate, req.Setup = true, p.Suite.Setup
	}
	req.Memory = harness.MemoryOff // an arm with memory is handed its task's own pack
	return workflow.Stage{Name: Slot{Task: t.ID, Arm: a.Name}.stage(), Sealed: true, From: t.Tree, Request: req}
}

// Terms implements [workflow.Summarizer].
func (Driver) Terms(spec workflow.Spec) (terms []approval.Term) {
	p, _ := planOf(spec) // Check has read it
	add := func(name, value string) {
		if value != "" {
			terms = append(terms, approval.Term{Name: name, Value: value})
		}
	}
	var agents []string
	for _, a := range p.Arms {
		agents = append(agents, strings.TrimSpace(a.Harness+" "+a.Model))
	}
	add("trials", fmt.Sprintf("%d (tasks: %d, arms: %d, repeats: %d)", len(p.Order()), len(p.Tasks), len(p.Arms), p.Suite.Repeats))
	add("files", "each works in a copy of its task's commit, and edits it if the task has a check")
	if len(spec.Stages) <= workflow.MaxSpelled {
		return terms
	}
	add("workspace", spec.Workspace)
	add("agents", strings.Join(slices.Compact(agents), ", "))
	add("network", string(cmp.Or(p.Suite.Network, harness.NetworkNone)))
	add("setup", p.Suite.Setup)
	for _, t := range p.Tasks {
		add("task", t.ID+": "+text.Line(t.Prompt, 500))
		add("check", t.Verify)
	}
	return terms
}

// Release lets go of the trees of an evaluation that will run no more trials. Any
// other workflow has none.
func (d Driver) Release(ctx context.Context, w workflow.Workflow) error {
	if w.Kind != Kind {
		return nil
	}
	p, _ := planOf(w.Spec) // with no plan there are no trees
	store, err := d.Open(ctx, filepath.Dir(d.Scratch))
	if err != nil {
		return err
	}
	return p.release(store)
}

func (p Plan) release(store *workspace.Workspace) (err error) {
	for _, t := range p.Tasks {
		if t.Tree != nil {
			err = errors.Join(err, store.Release(*t.Tree))
		}
	}
	return err
}

// Next lists the trials in their order.
func (d Driver) Next(ctx context.Context, w workflow.Workflow) (move workflow.Move, _ error) {
	p, err := planOf(w.Spec)
	if err != nil {
		return move, err
	}
	if len(w.Steps) == 0 && slices.ContainsFunc(p.Tasks, Planned.needsJudge) {
		j, err := d.Judge(ctx)
		if err == nil {
			err = j.Probe(ctx)
		}
		if err != nil {
			return move, err
		}
	}
	for _, r := range w.Runs {
		if r.Status.Ended() {
			move.Shed = append(move.Shed, r.RunID)
		}
	}
	for _, slot := range p.Order() {
		step := workflow.Step{Name: slot.step(), Stage: slot.stage()}
		if slices.ContainsFunc(p.Arms, func(a Arm) bool { return a.Memory && a.Name == slot.Arm }) {
			step.Context = p.task(slot.Task).Pack
		}
		move.Start = append(move.Start, step)
	}
	return move, nil
}

func (p Plan) task(id string) Planned {
	return p.Tasks[slices.IndexFunc(p.Tasks, func(t Planned) bool { return t.ID == id })]
}

// Verdict grades the trials. It names no winning run, since there is nothing to apply.
func (d Driver) Verdict(ctx context.Context, w workflow.Workflow) (workflow.Verdict, error) {
	p, err := planOf(w.Spec)
	if err != nil {
		return workflow.Verdict{}, err
	}
	_ = d.Release(context.WithoutCancel(ctx), w) // a tree that stays costs only space, until the workflow is deleted
	g := grader{target: p.Suite.Target, cost: new(0.0)}
	if g.judge, err = d.Judge(ctx); err != nil {
		return workflow.Verdict{}, err
	}
	var trials []Trial
	for _, slot := range p.Order() {
		trial := Trial{Slot: slot, Outcome: Void, Reason: "it was not started"}
		if r, started := w.Run(slot.step()); started {
			trial = g.grade(ctx, slot, p.task(slot.Task).Task, r)
		}
		trials = append(trials, trial)
	}
	report := p.Report(trials)
	report.WorkflowID, report.At, report.JudgeCostUSD = w.ID, cmp.Or(w.StartedAt, w.CreatedAt), g.cost
	return workflow.Verdict{Answer: report.Conclusion, Report: report, Failure: report.Err()}, nil
}

// NameOf returns the name of the suite that a workflow runs.
func NameOf(w workflow.Workflow) string { return strings.TrimPrefix(w.Task, taskPrefix) }

// ReportOf returns the report of a workflow that has run a suite.
func ReportOf(w workflow.Workflow) (r *Report, err error) {
	switch {
	case w.Kind != Kind:
		return nil, fault.New(fault.NotFound, "workflow %s is a %s, and no evaluation", w.ID, w.Kind).Fix("`reins eval list` lists those.")
	case !w.Status.Ended():
		return nil, fault.New(fault.Conflict, "evaluation %s is %s, so it has no report yet", w.ID, w.Status).Fix("`reins workflow show %s` says how far it is.", w.ID)
	case len(w.Report) > 0:
		err = json.Unmarshal(w.Report, &r)
	}
	switch {
	case r != nil && r.Version > Version:
		return nil, fault.New(fault.Invalid, "the report of %s has format %d, which is newer than this release reads", w.ID, r.Version).Fix("Upgrade Reins.")
	case r == nil && err == nil:
		err = cmp.Or[error](w.Err(), fault.New(fault.NotFound, "evaluation %s has no report", w.ID).Fix("Run it again."))
	}
	return r, err
}
