package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/scope"
)

// How long a grant lasts.
const (
	DefaultGrant = 8 * time.Hour
	maxGrant     = 30 * 24 * time.Hour
)

// A Grant is a person's approval, given in advance and for a time, of the runs of
// one team in one checkout.
type Grant struct {
	ID        string          `json:"grant_id"`
	Agent     string          `json:"agent"`
	Digest    string          `json:"digest"` // of the team
	Checkout  string          `json:"checkout"`
	Write     bool            `json:"write"`
	Network   harness.Network `json:"network"`
	Approver  string          `json:"approver"`
	CreatedAt time.Time       `json:"created_at"`
	ExpiresAt time.Time       `json:"expires_at"`
	RevokedAt time.Time       `json:"revoked_at,omitzero"`
	// Status is active, expired or revoked, as of [Grant.At].
	Status string `json:"status"`
}

// Active is the status of a grant that is in force.
const Active = "active"

// A GrantStore keeps grants. A grant is seen by its owner in any project.
type GrantStore interface {
	AddGrant(ctx context.Context, sc scope.Scope, g Grant) error
	// Grants lists them all, newest first.
	Grants(ctx context.Context, sc scope.Scope) ([]Grant, error)
	// RevokeGrant ends the grant that an ID, or the start of one, names. A second
	// revocation changes nothing.
	RevokeGrant(ctx context.Context, sc scope.Scope, id string, at time.Time) (Grant, error)
}

// An Offer is what a person is willing to grant.
type Offer struct {
	Agent    string          `json:"agent"`
	Write    bool            `json:"write,omitempty"`
	Network  harness.Network `json:"network,omitempty"`
	For      time.Duration   `json:"for_ns,omitempty"` // default: DefaultGrant
	Approver string          `json:"approver"`
}

// Grant returns the grant of an offer to this team, as its files now stand.
func (t Team) Grant(o Offer, checkout string, now time.Time) (Grant, error) {
	network := harness.Network(strings.ToLower(string(cmp.Or(o.Network, harness.NetworkNone))))
	switch {
	case strings.TrimSpace(o.Approver) == "":
		return Grant{}, fault.New(fault.Usage, "a grant needs the name of the person who makes it").Fix("Add --approver NAME.")
	case reach(network) == 0 && network != harness.NetworkNone:
		return Grant{}, fault.New(fault.Usage, "there is no network mode %q", o.Network).Fix("Choose none, restricted or full.")
	case !o.Write && network == harness.NetworkNone:
		return Grant{}, fault.New(fault.Usage, "a read-only, offline run needs no grant").Fix("Add --write, --network or both.")
	case o.For < 0 || o.For > maxGrant:
		return Grant{}, fault.New(fault.Usage, "a grant cannot last %s", o.For).Fix("Give a time of up to 720h.")
	}
	if _, _, err := t.Cast(harness.Request{Permissions: harness.Permissions{Write: o.Write, Network: network}}); err != nil {
		return Grant{}, err
	}
	return Grant{
		ID: scope.NewID(), Agent: t.Name, Digest: t.digest(), Checkout: checkout, Write: o.Write, Network: network,
		Approver: o.Approver, CreatedAt: now, ExpiresAt: now.Add(cmp.Or(o.For, DefaultGrant)), Status: Active,
	}, nil
}

// At returns the grant with the status that it has at a time.
func (g Grant) At(now time.Time) Grant {
	switch g.Status = Active; {
	case !g.RevokedAt.IsZero():
		g.Status = "revoked"
	case !now.Before(g.ExpiresAt):
		g.Status = "expired"
	}
	return g
}

// Covering returns the grant that approves a run in a checkout, if one does. None
// covers a model's request, a secret or another folder.
func Covering(grants []Grant, r run.Run, checkout string, now time.Time) (Grant, bool) {
	req := r.Request
	i := slices.IndexFunc(grants, func(g Grant) bool {
		return g.At(now).Status == Active && g.Digest == r.State.Role.Digest && g.Checkout == checkout &&
			(g.Write || !req.Write && req.MCPAccess != harness.MCPGovernedWrite) && reach(req.Network) <= reach(g.Network)
	})
	if i < 0 || r.State.ByModel || len(req.Secrets)+len(req.Roots) > 0 {
		return Grant{}, false
	}
	return grants[i], true
}
