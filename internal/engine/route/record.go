package route

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reins/reins/cascade"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/text"
)

// Tried is how one configuration of a harness has done at a kind of task.
type Tried struct {
	Kind    cascade.Kind
	Harness string
	Models  []string // the names that may select its model; "" is the default
	Config  string
	cascade.Record
}

// reliable is the most that a configuration may be failing, at the upper bound,
// to be chosen for its price.
const reliable = 0.25

func (t Tried) String() string {
	s := fmt.Sprintf("passed %d of its last %d", t.Attempts-t.Failures, t.Attempts)
	if t.MeanCost > 0 {
		s += " at " + text.Dollars(t.MeanCost) + " each"
	}
	return s
}

// costPerPass is infinite if the cost is unknown or nothing has passed.
func (t Tried) costPerPass() float64 {
	if t.MeanCost == 0 {
		return math.Inf(1)
	}
	return t.MeanCost / (1 - t.Rate)
}

// beats reports whether the record gives good reason to choose t over the usual.
func (t Tried) beats(usual Tried) bool {
	return t.Upper < usual.Lower || // it surely fails less
		t.Upper < reliable && t.Lower <= usual.Upper && (usual.Attempts == 0 || t.costPerPass() < usual.costPerPass() && usual.MeanCost > 0)
}

// byRecord returns the usual choice, unless the record shows a better one.
func (r Router) byRecord(ctx context.Context, usual Choice, req harness.Request, turn harness.Turn) Choice {
	if r.Records == nil {
		return usual
	}
	all := r.Records(ctx, req)
	if len(all) == 0 {
		return usual
	}
	recordOf := func(c Choice) Tried {
		if i := slices.IndexFunc(all, func(t Tried) bool { return t.Config == c.Launch.Config }); i >= 0 {
			return all[i]
		}
		return Tried{Record: cascade.Assess(nil)}
	}
	own, account := recordOf(usual), "has no record"
	if own.Attempts > 0 {
		account = own.String()
	}
	lead := fmt.Sprintf("the record of %s tasks: ", all[0].Kind)
	account = fmt.Sprintf("%s, the first preference, %s", usual.label(), account)

	slices.SortStableFunc(all, func(a, b Tried) int {
		return cmp.Or(cmp.Compare(a.costPerPass(), b.costPerPass()), cmp.Compare(a.Upper, b.Upper))
	})
	for _, t := range all {
		if t.beats(own) {
			if c, ok := r.recreate(ctx, t, req, turn); ok {
				c.Why = fmt.Sprintf("%s%s %s; %s", lead, c.label(), t, account)
				return c
			}
		}
	}
	for _, h := range r.preferred() {
		if !own.Hopeless() || h.Name() == usual.Harness.Name() || slices.Contains(r.Dormant, h.Name()) {
			continue
		}
		launch, err := r.try(ctx, h, req, turn)
		if c := (Choice{h, launch, lead + account + ", so the next one is tried"}); err == nil && !recordOf(c).Hopeless() {
			return c
		}
	}
	usual.Why += fmt.Sprintf("; the record of %s tasks shows none to be surely better", all[0].Kind)
	return usual
}

// recreate returns the choice that has the very configuration of t, if this
// request can have it.
func (r Router) recreate(ctx context.Context, t Tried, req harness.Request, turn harness.Turn) (Choice, bool) {
	h, err := r.Find(t.Harness)
	if err != nil || slices.Contains(r.Dormant, t.Harness) {
		return Choice{}, false
	}
	models := t.Models
	if req.Model != "" {
		models = []string{req.Model}
	}
	for _, model := range models {
		req.Model, turn.Model = model, model
		if launch, err := r.try(ctx, h, req, turn); err == nil && launch.Config == t.Config {
			return Choice{Harness: h, Launch: launch}, true
		}
	}
	return Choice{}, false
}

func (c Choice) label() string { return strings.TrimSuffix(c.Harness.Name()+":"+c.Launch.Model, ":") }

// config is the fingerprint of all that shapes what a harness makes of a task,
// and none of what differs from task to task.
func (r Router) config(name, model string, req harness.Request) string {
	set := func(items []string) string { return strings.Join(slices.Sorted(slices.Values(items)), "\x00") }
	parts := []string{
		name, model, req.Effort, req.Agent, string(cmp.Or(req.Network, harness.NetworkNone)),
		fmt.Sprint(req.Write || req.Isolate, req.Subagents, len(req.OutputSchema) > 0, req.Repair),
		set(req.AllowTools), set(req.DenyTools), set(req.MCPServers), set(req.Connections),
	}
	if req.Memory != "" || req.MCPAccess != "" {
		parts = append(parts, string(req.Memory), string(req.MCPAccess))
	}
	if r.Setup != nil {
		parts = append(parts, r.Setup(name, req))
	}
	return cascade.Fingerprint(parts...)
}
