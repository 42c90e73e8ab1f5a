package route

import (
	"context"
	"strings"
	"testing"

	"github.com/reins/reins/cascade"
	"github.com/reins/reins/harness"
)

type ready struct {
	harness.Harness
	name string
}

func (h ready) Name() string                     { return h.name }
func (ready) Capabilities() harness.Capabilities { return harness.Capabilities{Write: true} }
func (ready) Prepare(_ context.Context, turn harness.Turn) (harness.Launch, error) {
	return harness.Launch{Model: turn.Model}, nil
}

func TestAutoGoesByTheRecord(t *testing.T) {
	tried := func(tier string, passed, of int, cost float64) Tried {
		name, model, _ := strings.Cut(tier, ":")
		var outcomes []cascade.Outcome
		for i := range of {
			outcomes = append(outcomes, cascade.Outcome{Failed: i >= passed, Cost: cost})
		}
		return Tried{cascade.Investigate, name, []string{model}, Router{}.config(name, model, harness.Request{}), cascade.Assess(outcomes)}
	}
	for name, c := range map[string]struct {
		record    []Tried
		req       harness.Request
		allow     []string
		want, why string
	}{
		"no record":      {want: "a", why: "first preference"},
		"too few":        {record: []Tried{tried("a", 0, 2, 1), tried("b", 2, 2, 1)}, want: "a", why: "none to be surely better"},
		"surely better":  {record: []Tried{tried("a", 0, 5, 1), tried("b", 5, 5, 9)}, want: "b", why: "b passed 5 of its last 5"},
		"cheaper":        {record: []Tried{tried("a", 20, 20, 1), tried("b", 20, 20, 0.5), tried("b:mini", 19, 20, 0.1)}, want: "b:mini", why: "$0.10 each"},
		"cheap and poor": {record: []Tried{tried("a", 20, 20, 1), tried("b", 12, 20, 0.1)}, want: "a"},
		"dearer":         {record: []Tried{tried("a", 19, 20, 1), tried("b", 20, 20, 2)}, want: "a"},
		"hopeless":       {record: []Tried{tried("a", 0, 20, 1)}, want: "b", why: "so the next one is tried"},
		"not allowed":    {record: []Tried{tried("a", 0, 20, 1), tried("b", 20, 20, 1)}, allow: []string{"a"}, want: "a"},
		"other config":   {record: []Tried{tried("b", 20, 20, 1)}, req: harness.Request{Permissions: harness.Permissions{Write: true}}, want: "a"},
		"model is named": {record: []Tried{tried("b:mini", 20, 20, 1)}, req: harness.Request{Settings: harness.Settings{Model: "big"}}, want: "a:big"},
	} {
		r := Router{
			Harnesses: []harness.Harness{ready{name: "a"}, ready{name: "b"}}, Allowlist: c.allow,
			Records: func(context.Context, harness.Request) []Tried { return c.record },
		}
		c.req.Harness = Auto
		if got, err := r.Choose(t.Context(), c.req, nil); err != nil || got.label() != c.want || !strings.Contains(got.Why, c.why) {
			t.Errorf("%s: got %s because of %q (%v), want %s", name, got.label(), got.Why, err, c.want)
		}
	}
}
