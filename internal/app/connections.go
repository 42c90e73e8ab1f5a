package app

import (
	"cmp"
	"context"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/connect"
)

// broker reads the servers anew, so that a long-lived App sees one that was added.
func (a *App) broker(ctx context.Context) (*connect.Broker, error) {
	c, err := config.Load(a.home, a.getenv, BuiltInHarnesses()...)
	if err != nil {
		return nil, err
	}
	ledger, user, err := a.userLedger(ctx)
	if err != nil {
		return nil, err
	}
	return &connect.Broker{
		Servers: c.MCP, Dir: a.personal(a.statePath("connections"), "connections"), Store: ledger, User: user, TTL: c.Run.ApprovalTTL, Now: a.now,
		Cache: a.connectedCache(c.MCP),
	}, nil
}

func withBroker[T any](ctx context.Context, a *App, act func(*connect.Broker) (T, error)) (none T, err error) {
	b, err := a.broker(ctx)
	if err != nil {
		return none, err
	}
	return act(b)
}

// Connections lists the remote MCP servers, and calls none.
func (a *App) Connections(ctx context.Context) ([]connect.Connection, error) {
	return withBroker(ctx, a, func(b *connect.Broker) ([]connect.Connection, error) { return b.Connections(), nil })
}

// AddConnection saves a remote MCP server in the settings.
func (a *App) AddConnection(ctx context.Context, name, url string) error {
	if err := cmp.Or(a.requirePerson("add a connection"), connect.Check(name, url)); err != nil {
		return err
	}
	b, err := a.broker(ctx)
	if err != nil {
		return err
	}
	if old, taken := b.Servers[name]; taken && old.URL != url {
		return fault.New(fault.Conflict, "there is already an MCP server called %s", name).Fix("Choose another name, or remove that one first.")
	}
	return a.Set("mcp."+name+".url", url)
}

// RemoveConnection forgets a remote MCP server and its tokens.
func (a *App) RemoveConnection(ctx context.Context, name string) error {
	if err := a.requirePerson("remove a connection"); err != nil {
		return err
	}
	b, err := a.broker(ctx)
	if err != nil {
		return err
	}
	if err := b.Require(name); fault.Is(err, fault.NotFound) {
		return err
	}
	if err := b.Logout(name); err != nil {
		return err
	}
	return config.Remove(a.home, "mcp", name)
}

// LoginConnection signs in to a connection; see [connect.Broker.Login].
func (a *App) LoginConnection(ctx context.Context, name string, how connect.Login) (needed bool, err error) {
	if err := a.requirePerson("sign in to a connection"); err != nil {
		return false, err
	}
	defer a.dropToolResults(ctx, name) // they may be another account's
	return withBroker(ctx, a, func(b *connect.Broker) (bool, error) { return b.Login(ctx, name, how) })
}

// ConnectedTools asks a connection what it offers.
func (a *App) ConnectedTools(ctx context.Context, name string) ([]connect.Tool, error) {
	return withBroker(ctx, a, func(b *connect.Broker) ([]connect.Tool, error) { return b.Tools(ctx, name) })
}

// CallTool makes a call that only reads, and puts any other to a person.
func (a *App) CallTool(ctx context.Context, req connect.Request) (connect.Call, error) {
	return withBroker(ctx, a, func(b *connect.Broker) (connect.Call, error) { return b.Call(ctx, req) })
}

// ToolCall returns a call of a connected tool, after waiting up to patience for its end.
func (a *App) ToolCall(ctx context.Context, id string, patience time.Duration) (connect.Call, error) {
	return withBroker(ctx, a, func(b *connect.Broker) (connect.Call, error) { return b.Await(ctx, id, patience) })
}

// ToolCalls lists the calls with a status, or all, newest first. A limit of 0 is none.
func (a *App) ToolCalls(ctx context.Context, status harness.Status, limit int) ([]connect.Call, error) {
	return withBroker(ctx, a, func(b *connect.Broker) ([]connect.Call, error) { return b.Calls(ctx, status, limit) })
}

// ApproveToolCall says yes in a person's name, and makes the call.
func (a *App) ApproveToolCall(ctx context.Context, id, approver string) (connect.Call, error) {
	return a.decideCall(ctx, "approve-tool-call", id, approver, func(b *connect.Broker, c connect.Call) (connect.Call, error) {
		if err := a.distinct(approver); err != nil {
			return c, err
		}
		wanted := true
		if c.RunID != "" {
			r, err := a.Run(ctx, c.RunID)
			if err != nil && !fault.Is(err, fault.NotFound) {
				return c, err
			}
			wanted = err == nil && r.Status != harness.Canceled
		}
		return b.Approve(ctx, c, approver, wanted)
	})
}

// RejectToolCall says no in a person's name, by default the user's.
func (a *App) RejectToolCall(ctx context.Context, id, approver string) (connect.Call, error) {
	return a.decideCall(ctx, "reject-tool-call", id, approver, func(b *connect.Broker, c connect.Call) (connect.Call, error) {
		return b.Reject(ctx, c, cmp.Or(approver, b.User.Owner))
	})
}

func (a *App) decideCall(ctx context.Context, action, id, approver string, decide func(*connect.Broker, connect.Call) (connect.Call, error)) (connect.Call, error) {
	if err := a.requirePerson("decide an approval"); err != nil {
		return connect.Call{}, err
	}
	return withBroker(ctx, a, func(b *connect.Broker) (connect.Call, error) {
		c, err := b.Find(ctx, id)
		if err != nil {
			return c, err
		}
		decided, err := decide(b, c)
		a.Audit(ctx, approver, action, c.ID, err)
		return decided, err
	})
}
