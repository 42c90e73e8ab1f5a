package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/engine/run"
)

// Grant approves in advance the runs of an agent in this checkout.
func (a *App) Grant(ctx context.Context, o agent.Offer) (g agent.Grant, err error) {
	if err := a.requirePerson("make a grant"); err != nil {
		return g, err
	}
	defer func() { a.Audit(ctx, o.Approver, "grant", cmp.Or(g.ID, o.Agent), err) }()
	if err := a.distinct(o.Approver); err != nil {
		return g, err
	}
	t, err := a.team(ctx, a.dir, o.Agent)
	if err != nil {
		return g, err
	}
	w, err := a.workspace(ctx, a.dir)
	if err != nil {
		return g, err
	}
	if g, err = t.Grant(o, w.Root, a.now()); err != nil {
		return g, err
	}
	store, user, err := a.userLedger(ctx)
	if err != nil {
		return g, err
	}
	return g, store.AddGrant(ctx, user, g)
}

// Grants lists the user's grants in every project, newest first.
func (a *App) Grants(ctx context.Context) ([]agent.Grant, error) {
	store, user, err := a.userLedger(ctx)
	if err != nil {
		return nil, err
	}
	grants, err := store.Grants(ctx, user)
	for i, g := range grants {
		grants[i] = g.At(a.now())
	}
	return grants, err
}

// RevokeGrant ends a grant. Runs that it has already started go on.
func (a *App) RevokeGrant(ctx context.Context, id string) (agent.Grant, error) {
	if err := a.requirePerson("revoke a grant"); err != nil {
		return agent.Grant{}, err
	}
	store, user, err := a.userLedger(ctx)
	if err != nil {
		return agent.Grant{}, err
	}
	g, err := store.RevokeGrant(ctx, user, id, a.now())
	return g.At(a.now()), err
}

// underGrant approves a run that was just submitted, if a grant covers it.
func (a *App) underGrant(ctx context.Context, r run.Run, err error) (run.Run, error) {
	if err != nil || r.Status != harness.PendingApproval || r.Agent == "" {
		return r, err
	}
	grants, err := a.Grants(ctx)
	if err != nil {
		return r, err
	}
	w, err := a.workspace(ctx, r.State.Asked)
	if err != nil {
		return r, err
	}
	g, covered := agent.Covering(grants, r, w.Root, a.now())
	if !covered {
		return r, nil
	}
	approved, err := a.Approve(ctx, r.ApprovalID, g.Approver)
	if err != nil { // the approval is still there for a person to give
		a.warn(fmt.Errorf("grant %s was not used: %w", g.ID, err))
		return r, nil
	}
	return approved, nil
}
