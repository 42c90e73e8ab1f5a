package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/stats"
)

// The ways in which a suite that has run is not in order.
const (
	CodeIncomplete fault.Code = "eval_incomplete"
	CodeRegressed  fault.Code = "eval_regressed"
)

// A Baseline is the results that later runs of a suite must hold.
type Baseline struct {
	Version int          `json:"version"`
	Suite   string       `json:"suite"`
	Tasks   []TaskResult `json:"tasks"`
}

// LoadBaseline reads what [Report.SaveBaseline] wrote.
func LoadBaseline(path string) (b Baseline, err error) {
	const remedy = "`reins eval show last --baseline FILE --update-baseline` writes one."
	data, err := text.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return b, fault.New(fault.NotFound, "there is no baseline at %s", path).Fix(remedy)
	}
	if err == nil {
		err = json.Unmarshal(data, &b)
	}
	switch {
	case b.Version > Version:
		return b, fault.New(fault.Invalid, "%s has format %d, which is newer than this release reads", path, b.Version).Fix("Upgrade Reins.")
	case err != nil:
		return b, fault.New(fault.Invalid, "cannot read the baseline %s: %w", path, err).Fix(remedy)
	case b.Version < 1 || len(b.Tasks) == 0:
		return b, fault.New(fault.Invalid, "%s is not the baseline of a suite", path).Fix(remedy)
	}
	return b, nil
}

// SaveBaseline makes a complete report the baseline. It replaces no other kind of file.
func (r *Report) SaveBaseline(path string) error {
	if err := r.incomplete(); err != nil {
		return err
	}
	if _, err := LoadBaseline(path); fault.Is(err, fault.Invalid) {
		return fault.From(err).Fix("Name another file, or remove this one.")
	}
	data, err := json.MarshalIndent(Baseline{Version, r.Suite, r.Tasks}, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// Write replaces a file whole, and makes its folder.
func Write(path string, data []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = maybe.WriteFile(path, data, 0o644)
	}
	if err != nil {
		return fault.New(fault.Invalid, "cannot write %s: %w", path, err).Fix("Name a file in a folder that you can write to.")
	}
	return nil
}

// Compare holds the report to a baseline. A task has regressed if an arm always
// passed it and now fails at least half the time; an arm has, if it is worse over
// all tasks than chance explains.
func (r *Report) Compare(b Baseline) error {
	diffs := map[string][]float64{}
	for _, was := range b.Tasks {
		i := slices.IndexFunc(r.Tasks, func(t TaskResult) bool { return t.ID == was.ID })
		switch {
		case i < 0:
			r.Changes = append(r.Changes, fmt.Sprintf("task %s is in the baseline, and was not run", was.ID))
			continue
		case r.Tasks[i].Digest != was.Digest:
			r.Changes = append(r.Changes, fmt.Sprintf("task %s has been edited, and is not compared", was.ID))
			continue
		}
		for _, arm := range slices.Sorted(maps.Keys(was.Arms)) {
			before, now := was.Arms[arm], r.Tasks[i].Arms[arm]
			if before.Graded() == 0 || now.Graded() == 0 {
				r.Changes = append(r.Changes, fmt.Sprintf("%s on %s is in the baseline, and has no result", arm, was.ID))
				continue
			}
			diffs[arm] = append(diffs[arm], now.Rate()-before.Rate())
			moved := fmt.Sprintf("%s on %s passed %d of %d, and now %d of %d", arm, was.ID, before.Passed, before.Graded(), now.Passed, now.Graded())
			if before.Failed == 0 && now.Failed >= now.Passed {
				r.Regressions = append(r.Regressions, moved)
			} else if now.Rate() != before.Rate() {
				r.Changes = append(r.Changes, moved)
			}
		}
	}
	if len(diffs) == 0 {
		return fault.New(fault.Conflict, "the baseline of %s has no task and arm in common with this evaluation", b.Suite).Fix("Run the same suite and matrix, or add --update-baseline.")
	}
	for _, arm := range slices.Sorted(maps.Keys(diffs)) {
		if d := diffs[arm]; mean(d) < 0 && stats.SignFlip(d)*float64(len(diffs)) < alpha {
			r.Regressions = append(r.Regressions, fmt.Sprintf("%s passes %.0f points less over %d tasks", arm, -100*mean(d), len(d)))
		}
	}
	return nil
}

// Err says that the report has a regression or a void trial. A failed trial is a
// measurement, and no error.
func (r *Report) Err() error {
	if n := len(r.Regressions); n > 0 {
		return fault.New(CodeRegressed, "regressions from the baseline: %d; %s", n, r.Regressions[0]).Fix("Look at those trials with `reins show`, or accept the results with --update-baseline.")
	}
	return r.incomplete()
}

func (r *Report) incomplete() error {
	i := slices.IndexFunc(r.Trials, func(t Trial) bool { return t.Outcome == Void })
	if i < 0 {
		return nil
	}
	return fault.New(CodeIncomplete, "%d of %d trials are void; %s: %s", r.Voided(), len(r.Trials), r.Trials[i].step(), r.Trials[i].Reason).
		Fix("Remove the cause, then `reins workflow rerun %s`.", r.WorkflowID)
}
