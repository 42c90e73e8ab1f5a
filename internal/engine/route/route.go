// Package route chooses the harness for a request and says why. It asks no
// model, and it refuses rather than launch a harness that would ignore a limit.
package route

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

// Auto is the harness name that leaves the choice to the router.
const Auto = "auto"

// The ways in which no harness is chosen. A missing capability has a code of
// its own; see [Router.Choose].
const (
	CodeUnknown    fault.Code = "harness_not_found"
	CodeNotAllowed fault.Code = "harness_not_allowed"
	CodeNoneFits   fault.Code = "no_eligible_harness"
	CodeUnpriced   fault.Code = "cost_budget_unpriced_model"
)

// A Router holds the harnesses and the user's rules for choosing among them.
type Router struct {
	Harnesses  []harness.Harness
	Dormant    []string // those that run only when they are named
	Allowlist  []string // empty allows all
	Preference []string
	// Priced reports whether a cost limit can hold for a model.
	Priced func(model string) bool
	// Sandbox says what will confine a harness. Nil means nothing.
	Sandbox func(name string) harness.Sandbox
	// Setup returns what else shapes a harness's work on a request, such as the
	// repository's instructions. It may be nil.
	Setup func(name string, req harness.Request) string
	// Records returns the track record at a request's kind of task. It may be nil.
	Records func(ctx context.Context, req harness.Request) []Tried
}

// A Launch is what a harness said of a turn, with the fingerprint that its track
// record is kept under.
type Launch struct {
	harness.Launch
	Config string `json:"config_fingerprint,omitempty"`
}

// A Choice is a harness that can take a request.
type Choice struct {
	Harness harness.Harness
	Launch  Launch
	Why     string
}

// Find returns the harness with the given name.
func (r Router) Find(name string) (harness.Harness, error) {
	var names []string
	for _, h := range r.Harnesses {
		if strings.EqualFold(h.Name(), name) {
			return h, nil
		}
		names = append(names, h.Name())
	}
	return nil, fault.New(CodeUnknown, "there is no harness %q", name).Fix("Choose one of: %s.", strings.Join(names, ", "))
}

// Choose returns the harness that the request names or, for [Auto], the most
// preferred one that is allowed, capable and ready, unless the track record
// shows a better one. A capability that is missing gives a code such
// as output_schema_unsupported.
func (r Router) Choose(ctx context.Context, req harness.Request, servers map[string]harness.MCPServer) (Choice, error) {
	turn := harness.Turn{Dir: req.Workspace, Settings: req.Settings, Permissions: req.Permissions, Servers: servers}
	if req.Harness != Auto {
		h, err := r.Find(req.Harness)
		if err != nil {
			return Choice{}, err
		}
		launch, err := r.try(ctx, h, req, turn)
		return Choice{h, launch, "named in the request"}, err
	}

	var refusals []*fault.Error
	for _, h := range r.preferred() {
		if slices.Contains(r.Dormant, h.Name()) {
			continue
		}
		launch, err := r.try(ctx, h, req, turn)
		if err != nil {
			refusals = append(refusals, fault.From(err))
			continue
		}
		why := []string{"the first preference that is allowed, ready and able"}
		for _, refusal := range refusals {
			why = append(why, refusal.Message)
		}
		return r.byRecord(ctx, Choice{h, launch, strings.Join(why, "; ")}, req, turn), nil
	}
	for _, name := range r.Dormant {
		req.Harness = name
		if _, err := r.Choose(ctx, req, servers); err == nil {
			return Choice{}, fault.From(noneFits(refusals)).Fix("%s could take it: add --harness %[1]s, or put it in the run.preference setting.", name)
		}
	}
	return Choice{}, noneFits(refusals)
}

func (r Router) preferred() []harness.Harness {
	rank := func(h harness.Harness) int {
		if i := slices.Index(r.Preference, h.Name()); i >= 0 {
			return i
		}
		return len(r.Preference)
	}
	return slices.SortedStableFunc(slices.Values(r.Harnesses), func(a, b harness.Harness) int {
		return cmp.Compare(rank(a), rank(b))
	})
}

func (r Router) try(ctx context.Context, h harness.Harness, req harness.Request, turn harness.Turn) (Launch, error) {
	if len(r.Allowlist) > 0 && !slices.Contains(r.Allowlist, h.Name()) {
		return Launch{}, fault.New(CodeNotAllowed, "%s is not on the allowlist", h.Name()).
			Fix("Add it to the run.allowlist setting, or choose one of: %s.", strings.Join(r.Allowlist, ", "))
	}
	if err := capable(h, req); err != nil {
		return Launch{}, err
	}
	if r.Sandbox != nil {
		turn.Sandbox = r.Sandbox(h.Name())
	}
	prepared, err := h.Prepare(ctx, turn)
	launch := Launch{Launch: prepared}
	if err != nil {
		return launch, fmt.Errorf("%s is not ready: %w", h.Name(), err)
	}
	launch.Model = cmp.Or(launch.Model, req.Model)
	launch.Config = r.config(h.Name(), launch.Model, req)
	if req.Budget.MaxCostUSD > 0 && launch.Model != "" && !r.Priced(launch.Model) {
		return launch, Unpriced(launch.Model)
	}
	return launch, nil
}

// Unpriced is the refusal of a cost limit that cannot hold.
func Unpriced(model string) error {
	return fault.New(CodeUnpriced, "the model %q has no known price, so a cost limit cannot hold", model).
		Fix("Add the model to prices.toml in the Reins home folder, choose one that `reins models` prices, or limit tokens instead.")
}

// noneFits joins the refusals. If the harnesses that the user has and allows
// share a code, it keeps that code.
func noneFits(refusals []*fault.Error) error {
	var codes []fault.Code
	var causes, remedies []string
	for _, f := range refusals {
		causes, remedies = append(causes, f.Message), append(remedies, f.Remedy)
		if f.Code != CodeNotAllowed && f.Code != harness.NotInstalled {
			codes = append(codes, f.Code)
		}
	}
	code := CodeNoneFits
	if codes = slices.Compact(codes); len(codes) == 1 {
		code = codes[0]
	} else if len(codes) == 0 {
		code = harness.NotInstalled
	}
	return fault.New(code, "no harness can take this run: %s", strings.Join(causes, "; ")).
		Fix("%s", strings.Join(slices.Compact(remedies), " "))
}
