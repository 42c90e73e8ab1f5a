package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/scope"
)

const (
	// DefaultParallel is how many steps run at once unless the spec says.
	DefaultParallel = 8
	maxStages       = 2000
	maxName         = 200
)

// An envelope is everything that decides what a workflow may do. It is fixed
// before approval.
type envelope struct {
	// Asked is the spec as it came, and Spec is that once it has been completed.
	Asked Spec      `json:"asked"`
	Spec  Spec      `json:"spec"`
	Pins  []run.Pin `json:"pins"` // one for each stage
}

func (env envelope) needsApproval() bool { return slices.ContainsFunc(env.Pins, run.Pin.NeedsApproval) }

func (e *Engine) unseal(w Workflow) (env envelope, err error) {
	err = e.Runs.Unseal(w.ID, w.State.Envelope, &env)
	return env, err
}

// Submit records a spec as a workflow, and starts nothing. The workflow is
// pending approval, or queued for this process to [Engine.Execute], or failed
// with the reason why a stage was refused. Only a malformed spec or a broken
// store is an error. byModel marks a spec that an agent made.
func (e *Engine) Submit(ctx context.Context, spec Spec, byModel bool) (w Workflow, err error) {
	env := envelope{Asked: spec}
	if env.Spec, err = e.complete(ctx, spec); err != nil {
		return w, err
	}
	w = Workflow{
		Version: Version, ID: scope.NewID(), Spec: e.redacted(env.Spec), CreatedAt: e.Runs.Now(),
		Steps: []Step{}, Runs: []run.Run{}, State: State{ByModel: byModel, Machine: e.Runs.Machine},
	}
	if w.State.Scope, err = e.Runs.Host.Scope(ctx, spec.Workspace); err != nil {
		return Workflow{}, err
	}
	var refusal error
	if env.Pins, refusal = e.pin(ctx, w.ID, env.Spec, byModel); refusal == nil {
		w.State.Trees, refusal = e.trees(ctx, env.Pins, true)
	}
	if refusal == nil && spec.Apply { // which makes it an edit in place, as far as the user's own work goes
		inPlace := env.Pins[0]
		inPlace.Envelope.Request.Isolate = false
		_, refusal = e.Runs.Tree(ctx, inPlace, true)
	}
	if refusal != nil {
		e.Runs.Unshare(w.ID)
	}
	if ctx.Err() != nil || fault.Is(refusal, fault.Usage) || fault.Is(refusal, fault.TooLarge) {
		return Workflow{}, cmp.Or(ctx.Err(), refusal)
	}
	if w.State.Envelope, err = e.Runs.Seal(w.ID, env); err != nil {
		return Workflow{}, err
	}
	switch {
	case refusal != nil:
		w.end(harness.Failed, refusal, e.Runs.Now())
		return w, e.Store.CreateWorkflow(ctx, w.State.Scope, w, nil)
	case env.needsApproval():
		asked := e.ask(&w, e.terms(env, w.State.Trees))
		return w, e.Store.CreateWorkflow(ctx, w.State.Scope, w, &asked)
	}
	w.Status = harness.Queued
	return w, e.Runs.Own(lockName(w.ID), func() error { return e.Store.CreateWorkflow(ctx, w.State.Scope, w, nil) })
}

// Rerun submits the spec of an earlier workflow again. It needs its own
// approval. allowDirty lets it start from what the earlier one left.
func (e *Engine) Rerun(ctx context.Context, earlier Workflow, allowDirty, byModel bool) (Workflow, error) {
	if err := requireEnded(earlier); err != nil {
		return Workflow{}, err
	}
	env, err := e.unseal(earlier)
	if err != nil {
		return Workflow{}, err
	}
	for i := range env.Asked.Stages {
		env.Asked.Stages[i].AllowDirty = env.Asked.Stages[i].AllowDirty || allowDirty
	}
	return e.Submit(ctx, env.Asked, byModel || earlier.State.ByModel)
}

// complete fills in the defaults of a spec, and refuses one that is malformed.
func (e *Engine) complete(ctx context.Context, spec Spec) (Spec, error) {
	driver, err := e.driver(spec.Kind)
	if err != nil {
		return spec, err
	}
	switch b := spec.Budget; {
	case strings.TrimSpace(spec.Task) == "":
		return spec, fault.New(fault.Usage, "the task is empty").Fix("Say what the agents should do.")
	case spec.Parallel < 0 || b.Timeout < 0 || b.MaxTokens < 0 || !(b.MaxCostUSD >= 0) || math.IsInf(b.MaxCostUSD, 0):
		return spec, fault.New(fault.Usage, "a limit is not a positive amount").Fix("Give a positive limit, or leave it out.")
	}
	spec.Parallel, spec.Stages = cmp.Or(spec.Parallel, DefaultParallel), slices.Clone(spec.Stages)
	spec.fill()
	if err := driver.Check(ctx, &spec); err != nil {
		return spec, err
	}
	if len(spec.Stages) > maxStages {
		return spec, fault.New(fault.TooLarge, "a workflow has at most %d stages", maxStages).Fix("Split it.")
	}
	spec.fill() // the driver may have added stages
	seen := map[string]bool{}
	for _, stage := range spec.Stages {
		if flaw := nameFlaw(stage.Name, seen); flaw != "" {
			return spec, fault.New(fault.Usage, "%s", flaw).Fix("Give each stage a short name of its own.")
		}
	}
	return spec, nil
}

// nameFlaw says what is wrong with the name of a stage, and adds it to those seen.
func nameFlaw(name string, seen map[string]bool) string {
	folded := strings.ToLower(name)
	switch {
	case strings.TrimSpace(name) == "":
		return "a stage has no name"
	case len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Sprintf("the name of a stage is one line of at most %d bytes", maxName)
	case seen[folded]:
		return fmt.Sprintf("two stages are named %q", name)
	}
	seen[folded] = true
	return ""
}

// fill gives each stage what it leaves to the spec. A shared limit becomes each
// run's own as well, so that a harness which cannot keep it is refused.
func (s *Spec) fill() {
	for i := range s.Stages {
		stage := &s.Stages[i]
		stage.Name, stage.Task = cmp.Or(stage.Name, stage.Harness), cmp.Or(stage.Task, s.Task)
		if agent, saved := strings.CutPrefix(stage.Harness, "@"); saved && agent != "" {
			stage.Harness, stage.Agent = "", agent
		}
		if !filepath.IsAbs(stage.Workspace) {
			stage.Workspace = filepath.Join(s.Workspace, stage.Workspace)
		}
		stage.Write = stage.Write || stage.Isolate
		own, shared := stage.Budget, s.Budget
		stage.Budget = harness.Budget{
			Timeout: cmp.Or(own.Timeout, shared.Timeout), Idle: cmp.Or(own.Idle, shared.Idle), MaxSteps: cmp.Or(own.MaxSteps, shared.MaxSteps),
			MaxTokens: cmp.Or(own.MaxTokens, shared.MaxTokens), MaxCostUSD: cmp.Or(own.MaxCostUSD, shared.MaxCostUSD),
		}
	}
}

// redacted is the spec as the ledger shows it.
func (e *Engine) redacted(spec Spec) Spec {
	hide := new(redact.Redactor)
	for _, stage := range spec.Stages {
		for _, name := range stage.Secrets {
			hide.Add(e.Runs.Getenv(name))
		}
	}
	spec.Task, spec.Stages = hide.String(spec.Task), slices.Clone(spec.Stages)
	for i, stage := range spec.Stages {
		stage.Task = hide.String(stage.Task)
		spec.Stages[i].Instruction, spec.Stages[i].Request = hide.String(stage.Instruction), e.Runs.Redacted(stage.Request)
	}
	if spec.Options = json.RawMessage(hide.String(string(spec.Options))); !json.Valid(spec.Options) {
		spec.Options = nil
	}
	return spec
}

// pin admits every stage, or names the first that is refused.
func (e *Engine) pin(ctx context.Context, id string, spec Spec, byModel bool) ([]run.Pin, error) {
	pins, refusals := make([]run.Pin, len(spec.Stages)), make([]error, len(spec.Stages))
	var group errgroup.Group
	group.SetLimit(DefaultParallel)
	for i, stage := range spec.Stages {
		group.Go(func() error {
			if stage.Instruction != "" {
				stage.Task += fmt.Sprintf("\n\nYour part of this, as the stage %q:\n%s", stage.Name, stage.Instruction)
			}
			under := run.Under{ByModel: byModel || spec.Source != "", From: stage.From, Sealed: stage.Sealed, ReadOnly: !stage.Write}
			if stage.Scratch {
				under.Shares = id
			}
			if pins[i], refusals[i] = e.Runs.Pin(ctx, stage.Request, under); refusals[i] != nil {
				refusals[i] = fmt.Errorf("%s: %w", stage.Name, refusals[i])
			}
			return nil
		})
	}
	return pins, cmp.Or(group.Wait(), cmp.Or(refusals...))
}

// trees returns, by folder, the state of each checkout that the pins which need
// approval start from. It looks once for all that ask the same of a checkout.
func (e *Engine) trees(ctx context.Context, pins []run.Pin, clean bool) (map[string]string, error) {
	trees, seen := map[string]string{}, map[string]bool{}
	for _, pin := range pins {
		req := pin.Envelope.Request
		demand := fmt.Sprint(pin.Root, req.Write && !req.Isolate, req.AllowDirty, req.Secrets)
		if !pin.NeedsApproval() || seen[demand] {
			continue
		}
		state, err := e.Runs.Tree(ctx, pin, clean)
		if err != nil {
			return nil, err
		}
		trees[pin.Root], seen[demand] = state, true
	}
	return trees, nil
}
