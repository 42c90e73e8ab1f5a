package storetest

import (
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/engine/connect"
)

// testAgentTrust tests an [agent.TrustStore].
func testAgentTrust(t *testing.T, open func(*testing.T) agent.TrustStore) {
	ctx, store, elsewhere := t.Context(), open(t), here
	elsewhere.Project = "p2"
	for range 2 {
		if err := store.TrustAgent(ctx, here, "d1"); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := store.TrustedAgents(ctx, here); err != nil || len(got) != 1 || got[0] != "d1" {
		t.Errorf("trusted: %v, %v", got, err)
	}
	if got, err := store.TrustedAgents(ctx, elsewhere); err != nil || len(got) != 0 {
		t.Errorf("trusted in another project: %v, %v", got, err)
	}
}

// testGrants tests an [agent.GrantStore].
func testGrants(t *testing.T, open func(*testing.T) agent.GrantStore) {
	ctx, store, stranger := t.Context(), open(t), here
	stranger.Owner = "second"
	for _, id := range []string{"ab1", "ab2"} {
		if err := store.AddGrant(ctx, here, agent.Grant{ID: id, Write: true}); err != nil {
			t.Fatal(err)
		}
	}
	at := time.UnixMilli(1700000000123)
	if _, err := store.RevokeGrant(ctx, stranger, "ab1", at); !fault.Is(err, fault.NotFound) {
		t.Errorf("another owner revoked it: %v", err)
	}
	if _, err := store.RevokeGrant(ctx, here, "ab", at); !fault.Is(err, fault.Ambiguous) {
		t.Errorf("an ambiguous ID: %v", err)
	}
	for _, when := range []time.Time{at, at.Add(time.Hour)} {
		if g, err := store.RevokeGrant(ctx, here, "ab1", when); err != nil || !g.RevokedAt.Equal(at) {
			t.Errorf("revoked: %+v, %v", g, err)
		}
	}
	if got, err := store.Grants(ctx, here); err != nil || len(got) != 2 || !got[0].RevokedAt.IsZero() || !got[1].RevokedAt.Equal(at) || !got[1].Write {
		t.Errorf("grants: %+v, %v", got, err)
	}
}

// testToolCalls tests a [connect.Store].
func testToolCalls(t *testing.T, open func(*testing.T) connect.Store) {
	ctx, store, stranger := t.Context(), open(t), here
	stranger.Owner = "second"
	for _, id := range []string{"c1", "d2"} {
		if err := store.AddToolCall(ctx, here, connect.Call{ID: id, Status: harness.PendingApproval, Sealed: []byte{0, 1}}); err != nil {
			t.Fatal(err)
		}
	}
	c, err := store.ToolCall(ctx, here, "c")
	if err != nil || string(c.Sealed) != "\x00\x01" {
		t.Fatalf("call: %+v, %v", c, err)
	}
	if _, err := store.ToolCall(ctx, stranger, "c1"); !fault.Is(err, fault.NotFound) {
		t.Errorf("another owner sees it: %v", err)
	}
	c.Status = harness.Running
	if err := store.MoveToolCall(ctx, here, c, harness.PendingApproval); err != nil {
		t.Fatal(err)
	}
	if err := store.MoveToolCall(ctx, here, c, harness.PendingApproval); !fault.Is(err, fault.Conflict) {
		t.Errorf("it left pending twice: %v", err)
	}
	if got, err := store.ToolCalls(ctx, here, harness.Running, 0); err != nil || len(got) != 1 || got[0].ID != "c1" {
		t.Errorf("running: %+v, %v", got, err)
	}
	if got, err := store.ToolCalls(ctx, here, "", 1); err != nil || len(got) != 1 || got[0].ID != "d2" {
		t.Errorf("newest: %+v, %v", got, err)
	}
}
