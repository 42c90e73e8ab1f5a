package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

// A Brief is a plan, a comparison or a race as a caller states it: one request,
// and who takes part.
type Brief struct {
	Kind string `json:"kind"`
	// Request is common to all runs. Its Budget is that of the [Spec].
	harness.Request
	// Harnesses are those of a comparison or a race, each NAME or NAME:MODEL.
	Harnesses []string `json:"harnesses,omitempty"`
	// Stages are those of a plan, by default [PlanImplementReview]. Of a stage's
	// request only these count: Harness, Model, Effort, Agent, Write, Verify, Repair.
	Stages []Stage `json:"stages,omitempty"`
	// Source is that of the [Spec].
	Source string `json:"-"`
	// First ends a race at its first verified result.
	First    bool `json:"first,omitempty"`
	Parallel int  `json:"parallel,omitempty"`
}

// Spec spells the brief out.
func (b Brief) Spec() (spec Spec, err error) {
	spec = Spec{Kind: b.Kind, Task: b.Task, Workspace: b.Workspace, Budget: b.Budget, Parallel: b.Parallel, Source: b.Source}
	b.Workspace, b.Budget = "", harness.Budget{}
	switch {
	case b.Kind == KindPlan && len(b.Harnesses) > 0, b.Kind != KindPlan && len(b.Stages) > 0, b.First && b.Kind != KindRace:
		return spec, fault.New(fault.Usage, "a plan takes stages, a comparison or a race takes harnesses, and only a race takes first").
			Fix("Leave out what a %s does not take.", b.Kind)
	case b.Kind == KindPlan:
		spec.Stages, err = b.planStages()
		return spec, err
	case b.Kind != KindCompare && b.Kind != KindRace:
		return spec, fault.New(fault.Usage, "there is no kind of workflow called %q", b.Kind).Fix("Choose plan, compare or race.")
	case b.First:
		spec.Options, err = json.Marshal(raceOptions{First: true})
	}
	entered := map[string]int{}
	for _, entry := range b.Harnesses {
		stage := Stage{Name: strings.TrimSpace(entry), Request: b.Request}
		name, model, _ := strings.Cut(stage.Name, ":")
		stage.Harness, stage.Model = name, cmp.Or(model, b.Model)
		key := strings.ToLower(stage.Name)
		if entered[key]++; entered[key] > 1 {
			stage.Name += fmt.Sprintf("#%d", entered[key])
		}
		spec.Stages = append(spec.Stages, stage)
	}
	return spec, err
}

// planStages gives what the request says of editing and checking to the edit
// stage or, with none, its check to the last stage.
func (b Brief) planStages() ([]Stage, error) {
	stages := slices.Clone(b.Stages)
	if len(stages) == 0 {
		stages = PlanImplementReview()
	}
	checked := slices.IndexFunc(stages, func(s Stage) bool { return s.Write || s.Isolate })
	if checked < 0 {
		if checked = len(stages) - 1; b.Write || b.Isolate {
			return nil, fault.New(fault.Usage, "no stage of this plan edits").Fix("Mark the one that should, as in --stage implement:codex:edit.")
		}
	}
	for i, own := range stages {
		req := b.Request
		if i != checked {
			req.Isolate, req.Setup, req.Verify, req.Repair = false, "", "", 0
		}
		if i < len(stages)-1 {
			req.OutputSchema = nil // the plan's answer is that of its last stage
		}
		req.Write, req.Isolate = own.Write, req.Isolate || own.Isolate
		req.Harness, req.Agent = cmp.Or(own.Harness, req.Harness), cmp.Or(own.Agent, req.Agent)
		req.Model, req.Effort = cmp.Or(own.Model, req.Model), cmp.Or(own.Effort, req.Effort)
		req.Verify, req.Repair = cmp.Or(own.Verify, req.Verify), cmp.Or(own.Repair, req.Repair)
		stages[i].Request = req
	}
	return stages, nil
}
