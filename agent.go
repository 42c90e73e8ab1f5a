package reins

import (
	"context"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/agent"
)

// An Agent is a saved agent, which [harness.Request.Agent] can name.
type Agent struct {
	Name, Description string
	Path              string // of its file
	// Trusted is false for a repository's agent that no person has accepted.
	Trusted bool
	// Err says why its file cannot be used.
	Err error
}

// Agents lists the user's own agents and the project's.
func (c *Client) Agents(ctx context.Context) ([]Agent, error) {
	found, err := c.app.Agents(ctx)
	agents := make([]Agent, len(found))
	for i, a := range found {
		if agents[i] = (Agent{Name: a.Name, Description: a.Description, Path: a.Path, Trusted: a.Trusted}); a.Problem != nil {
			agents[i].Err = a.Problem
		}
	}
	return agents, err
}

// SaveAgent creates or replaces one of the user's own agents. markdown is its
// file: front matter, then instructions.
func (c *Client) SaveAgent(ctx context.Context, name, markdown string) error {
	_, err := c.app.SaveAgent(ctx, agent.Draft{Name: name, Markdown: markdown, Replace: true})
	return err
}

// DeleteAgent removes an agent's file, unless another agent delegates to it.
func (c *Client) DeleteAgent(ctx context.Context, name string) error {
	_, err := c.app.DeleteAgent(ctx, name)
	return err
}

// GrantOptions say what a grant allows, and in whose name.
type GrantOptions struct {
	Agent    string
	Write    bool
	Network  harness.Network
	For      time.Duration // default: eight hours
	Approver string
}

// A Grant approves in advance the runs of one agent in one checkout.
type Grant struct {
	ID, Agent, Checkout  string
	Write                bool
	Network              harness.Network
	Approver             string
	CreatedAt, ExpiresAt time.Time
}

// Grant makes a grant in the client's checkout. Never offer this method to a model.
func (c *Client) Grant(ctx context.Context, opts GrantOptions) (Grant, error) {
	g, err := c.app.Grant(ctx, agent.Offer(opts))
	return publicGrant(g), err
}

// Grants lists the user's grants that have neither expired nor been revoked, in
// every checkout and newest first.
func (c *Client) Grants(ctx context.Context) (active []Grant, err error) {
	all, err := c.app.Grants(ctx)
	for _, g := range all {
		if g.Status == agent.Active {
			active = append(active, publicGrant(g))
		}
	}
	return active, err
}

func publicGrant(g agent.Grant) Grant {
	return Grant{g.ID, g.Agent, g.Checkout, g.Write, g.Network, g.Approver, g.CreatedAt, g.ExpiresAt}
}

// RevokeGrant ends a grant. Runs that it has already started go on.
func (c *Client) RevokeGrant(ctx context.Context, grantID string) error {
	_, err := c.app.RevokeGrant(ctx, grantID)
	return err
}
