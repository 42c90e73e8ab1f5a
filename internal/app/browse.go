package app

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/memory"
)

// Folder is where the App works.
func (a *App) Folder() string { return a.dir }

// Given is the memory that a run was handed.
type Given struct {
	Prompt string // exactly as the agent read it
	// Results explain each entry by today's ranking for the run's task. One that
	// recall no longer finds has only its ID.
	Results []memory.Result
}

// GivenTo returns the memory that a run was handed, and why.
func (a *App) GivenTo(ctx context.Context, r run.Run) (g Given, err error) {
	if len(r.Memories) == 0 {
		return g, nil
	}
	err = a.Events(ctx, r.RunID, 0, false, func(e harness.Event) bool {
		if e.Type == harness.EventMemory {
			g.Prompt = e.Text
		}
		return g.Prompt == ""
	})
	if err != nil {
		return g, err
	}
	// Its folder may be gone by now, and the prompt is worth showing all the same.
	found, recallErr := a.recallIn(ctx, r.State.Asked, memory.Query{Text: r.Task, Limit: pack.Candidates, Explain: true})
	if recallErr != nil {
		a.warn(recallErr)
	}
	for _, id := range r.Memories {
		result := memory.Result{ID: id, Citations: []memory.Citation{}}
		if i := slices.IndexFunc(found.Results, func(r memory.Result) bool { return r.ID == id }); i >= 0 {
			result = found.Results[i]
		}
		g.Results = append(g.Results, result)
	}
	return g, nil
}

// An Excerpt is lines of a file, the first of which is numbered From.
type Excerpt struct {
	From  int
	Lines []string
}

// CitedCode returns what now stands at and around the lines of an anchor,
// redacted. It is empty if the file is gone, or leads out of the checkout.
func (a *App) CitedCode(ctx context.Context, cited memory.Anchor) (Excerpt, error) {
	const around, longest, largestFile = 3, 60, 4 << 20
	k, err := a.records(ctx)
	if err != nil {
		return Excerpt{}, err
	}
	root, err := os.OpenRoot(k.Checkout)
	if err != nil {
		return Excerpt{}, err
	}
	defer root.Close()
	if info, err := root.Stat(cited.Path); err != nil || !info.Mode().IsRegular() {
		return Excerpt{}, nil
	}
	f, err := root.Open(cited.Path)
	if err != nil {
		return Excerpt{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(text.NewReader(io.LimitReader(f, largestFile)))
	lines := strings.Split(strings.TrimRight(redact.String(string(data)), "\n"), "\n")
	from := min(max(cited.From-1-around, 0), len(lines))
	return Excerpt{From: from + 1, Lines: lines[from:max(from, min(cited.To+around, from+longest, len(lines)))]}, err
}

// Capabilities says what each allowed harness can enforce. Unlike
// [App.Harnesses], it starts no program.
func (a *App) Capabilities() ([]HarnessReport, error) {
	c, err := a.Config()
	if err != nil {
		return nil, err
	}
	var reports []HarnessReport
	for _, h := range a.router(c).Harnesses {
		if len(c.Run.Allowlist) == 0 || slices.Contains(c.Run.Allowlist, h.Name()) {
			reports = append(reports, HarnessReport{Name: h.Name(), Capabilities: h.Capabilities()})
		}
	}
	return reports, nil
}
