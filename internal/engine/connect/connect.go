// Package connect calls remote MCP servers on an agent's behalf, so that the
// agent never holds their tokens.
//
// A call is recorded before it is sent. One that only reads goes out at once.
// Any other is sealed and waits for a person, and leaves "pending_approval" by a
// compare-and-swap before it is sent, so it is sent at most once.
package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/scope"
)

// The ways in which a connection fails.
const (
	CodeSignIn  fault.Code = "connection_login_required"
	CodeFailed  fault.Code = "connection_failed"
	CodeChanges fault.Code = "tool_changes_data"
	CodeTool    fault.Code = "tool_failed"
)

const (
	callTimeout = 2 * time.Minute
	maxTools    = 500
)

// A Broker holds one user's connections.
type Broker struct {
	Servers map[string]harness.MCPServer // those with a URL can be connections
	Dir     string                       // private: the sealed tokens and their key
	Store   Store
	User    scope.Scope
	TTL     time.Duration // of an approval
	Now     func() time.Time
	// Cache, if set, stands between a call and its server. It returns what do
	// returns, or an earlier result.
	Cache func(ctx context.Context, c Call, arguments string, do func() (string, error)) (result string, cached bool, err error)
}

// A Connection is a remote server.
type Connection struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	SignedIn bool   `json:"signed_in"`
}

// A Tool is one that a connection offers.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// ReadOnly is the server's own word. A tool that says nothing may change data.
	ReadOnly    bool `json:"read_only"`
	InputSchema any  `json:"input_schema"`
}

// Check refuses a name or an address that a connection cannot have.
func Check(name, address string) error {
	if name == "" || len(name) > 64 || name == "reins" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fault.New(fault.Usage, "a connection cannot be called %.80q", name).Fix("Use up to 64 lower-case letters, digits and hyphens.")
	}
	u, err := url.Parse(address)
	if err == nil && u.Hostname() != "" && u.User == nil &&
		(u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())) {
		return nil
	}
	return fault.New(fault.Usage, "the address of %s is not one that a token may be sent to", name).
		Fix("Give an https:// URL, or http:// on this machine, with no password in it.")
}

// Connections lists them by name, and calls none.
func (b *Broker) Connections() []Connection {
	all := []Connection{}
	for _, name := range slices.Sorted(maps.Keys(b.Servers)) {
		if address := b.Servers[name].URL; address != "" {
			saved, _ := b.keyring(name).load() // one that cannot be read calls for a login too
			all = append(all, Connection{name, redact.String(address), saved.Token != nil})
		}
	}
	return all
}

// Require fails unless each name is that of a connection.
func (b *Broker) Require(names ...string) error {
	for _, name := range names {
		if b.Servers[name].URL == "" {
			return fault.New(fault.NotFound, "there is no connection called %.80q", name).
				Fix("`reins connections list` shows them, and `reins connections add NAME URL` adds one.")
		}
		if err := Check(name, b.Servers[name].URL); err != nil {
			return err
		}
	}
	return nil
}

// Tools asks a server what it offers.
func (b *Broker) Tools(ctx context.Context, name string) (tools []Tool, err error) {
	err = b.visit(ctx, name, func(ctx context.Context, s *session) (err error) {
		tools, err = s.tools(ctx)
		return err
	})
	return tools, err
}

// A session is a visit to a server.
type session struct {
	*mcp.ClientSession
	hide *redact.Redactor // knows the tokens, should the server repeat one
}

// visit opens a session with the saved login, for the length of act.
func (b *Broker) visit(ctx context.Context, name string, act func(context.Context, *session) error) error {
	if err := b.Require(name); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	k := b.keyring(name)
	client, err := dial(ctx, k.url, k)
	if err == nil {
		defer client.Close()
		err = act(ctx, &session{client, k.hide})
	}
	return k.explain(err)
}

func dial(ctx context.Context, address string, handler auth.OAuthHandler) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "reins", Version: "1"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: address, HTTPClient: direct(), OAuthHandler: handler, DisableStandaloneSSE: true,
	}, nil)
}

// direct returns a client that takes a token nowhere but where it is sent.
func direct() *http.Client {
	return httpcall.Client{Timeout: callTimeout}.Standard()
}

func (k *keyring) explain(err error) error {
	if ours, ok := errors.AsType[*fault.Error](err); ok {
		return ours
	}
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fault.New(CodeFailed, "the connection %s failed: %s", k.name, text.Line(k.hide.String(err.Error()), 500)).
		Fix("Check its address with `reins connections list`, and that the server is up.")
}

func (s *session) tools(ctx context.Context) ([]Tool, error) {
	tools := []Tool{}
	for t, err := range s.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if len(tools) == maxTools {
			return nil, fmt.Errorf("it offers more than %d tools", maxTools)
		}
		tools = append(tools, Tool{t.Name, text.Head(s.hide.String(t.Description), 2000), t.Annotations != nil && t.Annotations.ReadOnlyHint, t.InputSchema})
	}
	return tools, nil
}
