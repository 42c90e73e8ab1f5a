package connect_test

import (
	"cmp"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/connect"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store/sqlite"
	"github.com/reins/reins/internal/testenv/notestest"
)

func start(t *testing.T) (*connect.Broker, *notestest.Server) {
	t.Helper()
	server := notestest.New()
	t.Cleanup(server.Close)
	ledger, err := sqlite.OpenLedger(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ledger.Close() })
	return &connect.Broker{
		Servers: map[string]harness.MCPServer{"notes": {URL: server.URL}}, Dir: t.TempDir(), Store: ledger,
		User: scope.Scope{Namespace: "default", Owner: "first"}, TTL: time.Hour, Now: time.Now,
	}, server
}

func signIn(t *testing.T, b *connect.Broker) {
	t.Helper()
	if needed, err := b.Login(t.Context(), "notes", connect.Login{Visit: notestest.Browse}); err != nil || !needed {
		t.Fatalf("login: %v, %v", needed, err)
	}
}

func ask(t *testing.T, b *connect.Broker) connect.Call {
	t.Helper()
	c, err := b.Call(t.Context(), connect.Request{Connection: "notes", Tool: "add_note", Arguments: []byte(`{"text":"milk"}`), MayChange: true})
	if err != nil || c.Status != harness.PendingApproval {
		t.Fatalf("%+v, %v", c, err)
	}
	return c
}

func TestTokensAreRenewedOnceAndKeptToTheirOwner(t *testing.T) {
	b, server := start(t)
	needsLogin := func(b connect.Broker, when string) {
		t.Helper()
		if _, err := b.Tools(t.Context(), "notes"); !fault.Is(err, connect.CodeSignIn) {
			t.Errorf("%s: %v", when, err)
		}
	}
	needsLogin(*b, "at first")
	server.SetLifetime(1) // as good as expired
	signIn(t, b)
	server.SetLifetime(3600)
	atLogin := server.Refreshes()
	for round := 1; round <= 2; round++ { // by its date, and then by the server's refusal
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				c, err := b.Call(t.Context(), connect.Request{Connection: "notes", Tool: "whoami"})
				if err != nil || !strings.HasPrefix(c.Result, "you are ") || strings.Contains(c.Result, notestest.Secret) {
					t.Errorf("%+v, %v", c, err)
				}
			})
		}
		if callers.Wait(); server.Refreshes() != atLogin+round {
			t.Errorf("%d refreshes, want %d", server.Refreshes(), atLogin+round)
		}
		server.Expire(false)
	}

	stranger, moved := *b, *b
	stranger.User.Owner, moved.Servers = "second", map[string]harness.MCPServer{"notes": {URL: server.URL + "?elsewhere"}}
	needsLogin(stranger, "as another user")
	needsLogin(moved, "at another address")
	server.Expire(true)
	if needsLogin(*b, "once revoked"); b.Connections()[0].SignedIn {
		t.Error("a revoked login is still listed")
	}
}

func TestLoginIgnoresAForgedAnswerAndReportsARefusal(t *testing.T) {
	b, _ := start(t)
	visits := 0
	_, err := b.Login(t.Context(), "notes", connect.Login{Visit: func(address string) {
		visits++
		consent, _ := url.Parse(address)
		back := consent.Query().Get("redirect_uri")
		notestest.Browse(back + "?code=forged&state=guessed")
		notestest.Browse(back + "?error=access_denied&state=" + consent.Query().Get("state"))
	}})
	if !fault.Is(err, connect.CodeSignIn) || !strings.Contains(err.Error(), "access_denied") || visits != 1 {
		t.Errorf("after %d visits: %v", visits, err)
	}
}

func TestLoginAsksForWhatCallsHaveLacked(t *testing.T) {
	b, server := start(t)
	server.GuardOnly(map[string]string{"list_notes": "notes", "whoami": "profile"})
	if needed, err := b.Login(t.Context(), "notes", connect.Login{Visit: notestest.Browse}); err != nil || needed {
		t.Fatalf("before any call: %v, %v", needed, err)
	}
	call := func(tool string) *fault.Error {
		c, err := b.Call(t.Context(), connect.Request{Connection: "notes", Tool: tool})
		if err != nil {
			t.Fatal(err)
		}
		return c.Error
	}
	for i, tool := range []string{"list_notes", "whoami"} { // without a token, and then without the scope
		if f := call(tool); f == nil || f.Code != connect.CodeSignIn || b.Connections()[0].SignedIn != (i > 0) {
			t.Fatalf("%s before its login: %+v, %+v", tool, f, b.Connections())
		}
		signIn(t, b)
		if f := cmp.Or(call(tool), call("list_notes")); f != nil {
			t.Errorf("after the login for %s: %+v", tool, f)
		}
	}
}

func TestRacingApprovalsMakeOneCall(t *testing.T) {
	b, server := start(t)
	signIn(t, b)
	c := ask(t, b)
	var made atomic.Int32
	var people sync.WaitGroup
	for range 8 {
		people.Go(func() {
			if _, err := b.Approve(t.Context(), c, "me", true); err == nil {
				made.Add(1)
			} else if !fault.Is(err, approval.CodeUsed) {
				t.Error(err)
			}
		})
	}
	ended, err := b.Await(t.Context(), c.ID, time.Minute)
	if people.Wait(); err != nil || ended.Result != "the note was added" || made.Load() != 1 || len(server.Notes()) != 2 {
		t.Errorf("%d calls left %q: %+v, %v", made.Load(), server.Notes(), ended, err)
	}
}

func TestACallThatIsNoLongerWantedIsNeverMade(t *testing.T) {
	b, server := start(t)
	signIn(t, b)
	later, moved := *b, *b
	later.Now = func() time.Time { return time.Now().Add(time.Hour) }
	moved.Servers = map[string]harness.MCPServer{"notes": {URL: server.URL + "?elsewhere"}}
	for _, tc := range []struct {
		by               *connect.Broker
		rejected, wanted bool
		want             fault.Code
	}{
		{&later, false, true, approval.CodeExpired},
		{&moved, false, true, approval.CodeStale},
		{b, false, false, approval.CodeStale},
		{b, true, true, approval.CodeRejected},
	} {
		c, err := tc.by.Find(t.Context(), ask(t, b).ID)
		if tc.rejected && err == nil {
			_, err = b.Reject(t.Context(), c, "me")
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err = tc.by.Approve(t.Context(), c, "me", tc.wanted); !fault.Is(err, tc.want) || len(server.Notes()) != 1 {
			t.Errorf("want %s, got %v and %q", tc.want, err, server.Notes())
		}
	}
}
