package app

import (
	"cmp"
	"context"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/remember/precheck"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/memory"
)

// pack returns what an agent that works in dir is told unasked: the repo and
// local records and the messages that bear on q.Text, or nothing. Zero tokens in
// the budget means the user's setting.
func (a *App) pack(ctx context.Context, dir string, q memory.Query, budget pack.Budget) (_ memory.Pack, err error) {
	if budget.Tokens, err = a.tokenBudget(budget.Tokens); err != nil {
		return memory.Pack{}, err
	}
	q.Relevant, q.Limit = true, cmp.Or(q.Limit, pack.Candidates)
	if q.Destinations == nil {
		q.Destinations = pack.Request{IncludeLocal: true}.Destinations()
	}
	found, err := a.recallIn(ctx, dir, q)
	return pack.Build(a.curate(ctx, dir, q.Text, found.Results), budget), err
}

// Pack returns what an agent in this folder is told unasked about q.Text, within
// q.TokenBudget or else the user's setting.
func (a *App) Pack(ctx context.Context, q memory.Query) (memory.Pack, error) {
	budget := pack.Budget{Tokens: q.TokenBudget}
	q.TokenBudget = 0
	return a.pack(ctx, a.dir, q, budget)
}

func (a *App) tokenBudget(asked int) (int, error) {
	if asked < 0 {
		return 0, fault.New(fault.Usage, "a token budget of %d holds nothing", asked).Fix("Give a positive number.")
	}
	c, err := a.Config()
	if err != nil {
		return 0, err
	}
	return cmp.Or(asked, c.Memory.TokenBudget), nil
}

// Context builds a pack of records that a person can pass on.
func (a *App) Context(ctx context.Context, req pack.Request) (pack.Context, error) {
	if strings.TrimSpace(req.Task) == "" {
		return pack.Context{}, fault.New(fault.Usage, "there is no task to build a pack for").Fix("Say what the work is with --task.")
	}
	return a.describePack(ctx, req)
}

// Handoff is Context for the agent that takes over. A path will do as its task.
func (a *App) Handoff(ctx context.Context, req pack.Request) (pack.Handoff, error) {
	if strings.TrimSpace(req.Task) == "" && req.Path == "" {
		return pack.Handoff{}, fault.New(fault.Usage, "a handoff needs an agent, a task or a path").
			Fix("Give --to HARNESS to carry on in that agent, or --task or --path to print what it would need.")
	}
	c, err := a.describePack(ctx, req)
	if err != nil {
		return pack.Handoff{}, err
	}
	h := pack.HandOff(req, c)
	waiting, err := a.Proposals(ctx, admit.Pending)
	h.Inbox.Open = len(waiting)
	return h, err
}

func (a *App) describePack(ctx context.Context, req pack.Request) (c pack.Context, err error) {
	budget, err := a.tokenBudget(req.TokenBudget)
	if err != nil {
		return c, err
	}
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return c, err
	}
	if req.Task = redact.String(strings.TrimSpace(req.Task)); req.Path != "" {
		if req.Path, err = a.pathInProject(co.Root, req.Path); err != nil {
			return c, err
		}
	}
	found, err := a.search(ctx, co.Root, req.Query(), recall.Ranker{Lenient: true})
	if err != nil {
		return c, err
	}
	problems, err := a.recordProblems(ctx)
	return pack.Describe(req, found, budget, problems, a.now()), err
}

// Precheck returns the remembered hazards that bear on planned work.
func (a *App) Precheck(ctx context.Context, plan precheck.Plan) ([]precheck.Warning, error) {
	if plan.Command+plan.Path+plan.Action == "" {
		return nil, fault.New(fault.Usage, "there is nothing to check").Fix("Give --command, --path or --action.")
	}
	k, err := a.records(ctx)
	if err != nil {
		return nil, err
	}
	store, err := a.memory(ctx)
	if err != nil {
		return nil, err
	}
	stale := a.staleness(ctx, k.Checkout)
	ranker := recall.Ranker{Index: store, Stale: stale} // words alone: a hook has no time for a model
	return precheck.Checker{
		Search: func(ctx context.Context, q memory.Query) (memory.Recall, error) {
			return ranker.Search(ctx, k.Scope, k.Checkout, q)
		},
		Bound: func(ctx context.Context, match func([]string) bool) ([]memory.Record, error) {
			return store.BoundHazards(ctx, k.Scope, k.Checkout, match)
		},
		Resolve: func(path string) (string, bool) { return projectPath(k.Checkout, a.dir, path) },
		Stale:   stale, Now: a.now(),
	}.Check(ctx, plan)
}
