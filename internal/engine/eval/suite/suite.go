// Package suite measures agents on a repository's own tasks: every harness and
// model, with memory and without, on every task, several times.
//
// The task is the unit of inference. Repeats of one task steady its pass rate,
// and never count as more evidence about other tasks.
package suite

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

// Version is the newest format of suites, reports and baselines.
const Version = 1

const (
	maxArms    = 24
	maxRepeats = 20
	maxTrials  = 2000

	defaultTarget = 80
)

// A Suite is a file of tasks, and the matrix to try them on.
type Suite struct {
	Version int    `yaml:"version" json:"version"`
	Name    string `yaml:"name,omitempty" json:"name"`
	Matrix  `yaml:",inline"`

	// These apply to each trial.
	Setup    string          `yaml:"setup,omitempty" json:"setup,omitempty"`
	Network  harness.Network `yaml:"network,omitempty" json:"network,omitempty"`
	Timeout  span            `yaml:"timeout,omitempty" json:"timeout_ns,omitempty"`
	MaxSteps int             `yaml:"max_steps,omitempty" json:"max_steps,omitempty"`
	// Target is the judge's score at which an answer passes.
	Target int `yaml:"target,omitempty" json:"target,omitempty"`

	Tasks []Task `yaml:"tasks" json:"tasks"`
}

// A Matrix holds the factors that are crossed.
type Matrix struct {
	// Harnesses are NAME or NAME:MODEL. One with no model is tried with each of Models.
	Harnesses []string `yaml:"harnesses,flow,omitempty" json:"harnesses,omitempty"`
	Models    []string `yaml:"models,flow,omitempty" json:"models,omitempty"`
	// Memory holds "all" (or "on"), "off" or both.
	Memory  []string `yaml:"memory,flow,omitempty" json:"memory,omitempty"`
	Repeats int      `yaml:"repeats,omitempty" json:"repeats,omitempty"`
}

// A Task is an edit if it has Verify, and otherwise a question.
type Task struct {
	ID     string `yaml:"id" json:"id"`
	Prompt string `yaml:"prompt" json:"prompt"`
	// Base is the commit that trials start from.
	Base string `yaml:"base,omitempty" json:"base"`
	// Fix is a commit that solves the task. Trials get its Tests, and nothing else of it.
	Fix   string   `yaml:"fix,omitempty" json:"fix,omitempty"`
	Tests []string `yaml:"tests,omitempty" json:"tests,omitempty"`

	Verify string `yaml:"verify,omitempty" json:"verify,omitempty"`
	// Contains lists what the answer must say, in any letter case.
	Contains  []string `yaml:"contains,omitempty" json:"contains,omitempty"`
	Reference string   `yaml:"reference,omitempty" json:"reference,omitempty"`
	Rubric    string   `yaml:"rubric,omitempty" json:"rubric,omitempty"`

	where string // the file and line, for messages
}

func (t Task) judged() bool { return t.Reference+t.Rubric != "" }

// digest changes with what the task asks or accepts. It is taken before Base is
// resolved, so a task that follows a branch stays the same task.
func (t Task) digest() string {
	data, _ := json.Marshal(t) // strings always encode
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// An Arm is one cell of the matrix.
type Arm struct {
	Name    string `json:"name"`
	Harness string `json:"harness"`
	Model   string `json:"model"`
	Memory  bool   `json:"memory"`
}

// Or takes from defaults each factor that m leaves out.
func (m Matrix) Or(defaults Matrix) Matrix {
	pick := func(given, fallback []string) []string {
		if len(given) > 0 {
			return given
		}
		return fallback
	}
	return Matrix{pick(m.Harnesses, defaults.Harnesses), pick(m.Models, defaults.Models), pick(m.Memory, defaults.Memory), cmp.Or(m.Repeats, defaults.Repeats)}
}

// A flaw is a key with a value that cannot be used.
type flaw struct{ key, cause string }

func (m Matrix) arms() (arms []Arm, _ *flaw) {
	if m.Repeats < 0 || m.Repeats > maxRepeats {
		return nil, &flaw{"repeats", fmt.Sprintf("it is %d, and must be from 1 to %d", m.Repeats, maxRepeats)}
	}
	var levels []bool
	for _, level := range m.Memory {
		switch strings.ToLower(strings.TrimSpace(level)) {
		case "all", "on", "true", "yes":
			levels = append(levels, true)
		case "off", "false", "no":
			levels = append(levels, false)
		default:
			return nil, &flaw{"memory", fmt.Sprintf("%q is neither all nor off", level)}
		}
	}
	for _, entry := range m.Harnesses {
		name, model, _ := strings.Cut(entry, ":")
		if name = strings.ToLower(strings.TrimSpace(name)); name == "" || name == "auto" {
			return nil, &flaw{"harnesses", fmt.Sprintf("%q names no one harness", entry)}
		}
		models := m.Models
		if model != "" || len(models) == 0 {
			models = []string{model}
		}
		if arms = cross(arms, name, models, levels); len(arms) > maxArms {
			return nil, &flaw{"harnesses", fmt.Sprintf("with the models and memory they make more than %d arms", maxArms)}
		}
	}
	return arms, nil
}

func cross(arms []Arm, name string, models []string, levels []bool) []Arm {
	for _, model := range models {
		for _, memory := range levels {
			a := Arm{Harness: name, Model: strings.TrimSpace(model), Memory: memory}
			if a.Name = strings.TrimSuffix(name+":"+a.Model, ":"); memory {
				a.Name += "+memory"
			}
			if !slices.Contains(arms, a) {
				arms = append(arms, a)
			}
		}
	}
	return arms
}

// Select keeps the tasks with the given IDs, or all if there are none.
func (s *Suite) Select(ids []string) error {
	for _, id := range ids {
		if !slices.ContainsFunc(s.Tasks, func(t Task) bool { return t.ID == id }) {
			return fault.New(fault.Usage, "the suite %s has no task %q", s.Name, id).Fix("`reins eval --dry-run` lists the tasks.")
		}
	}
	if len(ids) > 0 {
		s.Tasks = slices.DeleteFunc(s.Tasks, func(t Task) bool { return !slices.Contains(ids, t.ID) })
	}
	return nil
}
