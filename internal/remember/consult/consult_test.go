package consult

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/memory"
)

// saying returns a model with one answer, and the material that it was last shown.
func saying(t *testing.T, answer string) (Model, *string) {
	shown := new(string)
	return func(_ context.Context, _, material string, schema json.RawMessage) (string, error) {
		if *shown = material; !json.Valid(schema) {
			t.Errorf("the schema is %s", schema)
		}
		return answer, nil
	}, shown
}

func TestCurateOnlyDrops(t *testing.T) {
	var results []memory.Result
	for i := range 40 {
		r := memory.Record{ID: fmt.Sprint(i), Text: fmt.Sprint("note ", i), Type: memory.Fact}
		if i == 1 || i == 39 {
			r.Type, r.Text = memory.Risk, "a hazard"
		}
		results = append(results, memory.Result{ID: r.ID, Record: &r})
	}
	for answer, want := range map[string][]string{
		`{"useful":[]}`: {"1", "39"},
		"Here:\n```json\n{\"useful\":[3,1,1,0,-4,35,99]}\n```": {"0", "1", "3", "39"},
	} {
		m, shown := saying(t, answer)
		kept, err := Curate(t.Context(), m, "a task", results)
		var got []string
		for _, r := range kept {
			got = append(got, r.ID)
		}
		if err != nil || !slices.Equal(got, want) || strings.Contains(*shown, "hazard") {
			t.Errorf("%s keeps %v, %v of\n%s", answer, got, err, *shown)
		}
	}
	for _, answer := range []string{"", "All of them.", `{"useful":null}`, `{"useful":"1"}`, `{"other":[1]}`} {
		m, _ := saying(t, answer)
		if _, err := Curate(t.Context(), m, "a task", results); !fault.Is(err, BadAnswer) {
			t.Errorf("%q gives %v", answer, err)
		}
	}
	if kept, err := Curate(t.Context(), nil, "a task", results[1:2]); err != nil || len(kept) != 1 {
		t.Errorf("a lone hazard gives %v, %v", kept, err)
	}
}

func TestSummarizeKeepsBothEnds(t *testing.T) {
	var talk Material
	for i := range 1000 {
		talk.Add("user", fmt.Sprintf("turn %d.", i))
	}
	m, shown := saying(t, `{"summary":"It began,\n\nand ended."}`)
	if got, err := Summarize(t.Context(), m, "s1", talk); err != nil || got != "It began, and ended." {
		t.Errorf("got %q, %v", got, err)
	}
	for part, want := range map[string]bool{"turn 0.": true, "turn 500.": false, "turn 999.": true, `"lines_left_out":920`: true} {
		if strings.Contains(*shown, part) != want {
			t.Errorf("%s is shown: %v", part, !want)
		}
	}
	m, _ = saying(t, `{"summary":" "}`)
	if _, err := Summarize(t.Context(), m, "s1", talk); !fault.Is(err, BadAnswer) {
		t.Errorf("a blank summary gives %v", err)
	}
}
