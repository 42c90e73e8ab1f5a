package app

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/native"
	"github.com/reins/reins/internal/engine/cache"
	"github.com/reins/reins/internal/engine/connect"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

func (a *App) cache(user scope.Scope, store cache.Store) cache.Cache {
	return cache.Cache{Store: store, User: user, Conditions: a.conditions, Now: a.now, Warn: a.warn}
}

// conditions digests what a cached answer in dir may depend on.
func (a *App) conditions(ctx context.Context, dir string) (now cache.Conditions, err error) {
	if now.Scope, err = a.scope(ctx, dir); err != nil {
		return now, err
	}
	co, err := a.checkout(ctx, dir)
	if err != nil {
		return now, err
	}
	tree, err := co.Fingerprint(ctx)
	if err != nil {
		return now, err
	}
	c, err := a.Config()
	if err != nil {
		return now, err
	}
	now.Tree, now.Policy = tree.State, fmt.Sprint(c.Sandbox, c.Memory)
	if p, err := co.policy(); err == nil {
		_, untrusted := a.trustedPolicy(ctx, dir)
		now.Policy += fmt.Sprint(p.Digest, untrusted == nil)
	} else if !fault.Is(err, policy.Missing) {
		return now, err
	}
	now.Memory, err = a.memoryDigest(ctx, now.Scope, dir)
	return now, err
}

// memoryDigest covers a project's records and the number of its messages. It
// leaves out the accounts that runs give of themselves, or no run would ever be
// a repeat.
func (a *App) memoryDigest(ctx context.Context, sc scope.Scope, dir string) (string, error) {
	store, err := a.memory(ctx)
	if err != nil {
		return "", err
	}
	checkout, err := a.syncRecords(ctx, sc, dir)
	if err != nil {
		return "", err
	}
	_, messages, err := store.Searchable(ctx, sc)
	if err != nil {
		return "", err
	}
	h, now := sha256.New(), a.now()
	err = store.EachRecord(ctx, sc, checkout, record.Filter{}, func(r memory.Record) bool {
		if r.Type != memory.Episode || r.SourceKind != "run" {
			fmt.Fprintln(h, r.ID, r.Revision, r.ContentHash, r.Confidence, r.Live(now))
		}
		return true
	})
	return fmt.Sprintf("%x %d", h.Sum(nil), messages), err
}

// cachedTool makes a call through the tool cache, if that is on. One that may
// change something goes through it anyway, since another process may have it on.
func (a *App) cachedTool(ctx context.Context, call cache.Call, do func() (string, error)) (result string, cached bool, err error) {
	c, err := a.Config()
	if err != nil || c.Run.ToolCache <= 0 && call.ReadOnly {
		result, err = do()
		return result, false, err
	}
	ledger, user, err := a.userLedger(ctx)
	if err != nil {
		return "", false, err
	}
	return a.cache(user, ledger).Tool(ctx, call, c.Run.ToolCache, do)
}

// nativeCache is cachedTool for the native harness. What a run fetched with a
// secret is not for another to see.
func (a *App) nativeCache(ctx context.Context, turn harness.Turn, c native.RemoteCall, do func() (string, error)) (string, bool, error) {
	return a.cachedTool(ctx, cache.Call{
		Dir: turn.Dir, Source: c.Server, Tool: c.Tool, Input: c.Input,
		Under: []any{turn.Permissions, turn.Servers[c.Server], c.Room}, ReadOnly: c.ReadOnly && len(turn.Secrets) == 0,
	}, do)
}

// connectedCache is cachedTool for connections.
func (a *App) connectedCache(servers map[string]harness.MCPServer) func(context.Context, connect.Call, string, func() (string, error)) (string, bool, error) {
	return func(ctx context.Context, c connect.Call, arguments string, do func() (string, error)) (string, bool, error) {
		return a.cachedTool(ctx, cache.Call{
			Dir: a.dir, Source: c.Connection, Tool: c.Tool, Input: arguments, Under: []any{servers[c.Connection], c.Agent}, ReadOnly: c.ReadOnly,
		}, do)
	}
}

// dropToolResults empties the tool cache of one server, as any call that changes it does.
func (a *App) dropToolResults(ctx context.Context, server string) {
	if _, _, err := a.cachedTool(ctx, cache.Call{Source: server}, func() (string, error) { return "", nil }); err != nil {
		a.warn(err)
	}
}
