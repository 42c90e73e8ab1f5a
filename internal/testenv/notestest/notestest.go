// Package notestest is a remote MCP server for tests: a notebook on loopback,
// behind an OAuth server that requires PKCE and takes each refresh token once.
package notestest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
)

// Secret begins every token that the server issues.
const Secret = "notebook-pass-"

// A Server has the tools list_notes and whoami, which only read, and add_note.
// whoami repeats the caller's token, as a careless server might.
type Server struct {
	URL string // of the MCP endpoint

	http *httptest.Server
	mcp  http.Handler

	mu        sync.Mutex
	notes     []string
	codes     map[string]string // to the PKCE challenge
	access    map[string]bool
	refresh   map[string]bool
	refreshes int
	lifetime  int
	guarded   map[string]string // a tool to the scope that it needs
	granted   []string          // the scopes of the last login
}

// New starts a server that the caller must close.
func New() *Server {
	s := &Server{notes: []string{"the launch is on Tuesday"}, lifetime: 3600}
	s.codes, s.access, s.refresh = map[string]string{}, map[string]bool{}, map[string]bool{}
	notebook := s.notebook()
	s.mcp = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notebook }, nil)
	routes := http.NewServeMux()
	s.http = httptest.NewUnstartedServer(routes)
	base := "http://" + s.http.Listener.Addr().String()
	s.URL = base + "/mcp"
	routes.HandleFunc("/.well-known/oauth-protected-resource/mcp", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"resource": s.URL, "authorization_servers": []string{base}})
	})
	routes.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{
			"issuer": base, "authorization_endpoint": base + "/authorize", "token_endpoint": base + "/token", "registration_endpoint": base + "/register",
			"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		})
	})
	routes.HandleFunc("POST /register", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusCreated, object{"client_id": "client", "token_endpoint_auth_method": "none"})
	})
	routes.HandleFunc("GET /authorize", s.authorize)
	routes.HandleFunc("POST /token", s.token)
	routes.HandleFunc("/mcp", s.guard)
	s.http.Start()
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

type object = map[string]any

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client reports a broken answer
}

func (s *Server) notebook() *mcp.Server {
	type note struct {
		Text string `json:"text"`
	}
	say := func(text string) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	}
	server, reads := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil), &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(server, &mcp.Tool{Name: "list_notes", Annotations: reads}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return say(strings.Join(s.Notes(), "\n"))
	})
	mcp.AddTool(server, &mcp.Tool{Name: "whoami", Annotations: reads}, func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return say("you are " + strings.TrimPrefix(req.Extra.Header.Get("Authorization"), "Bearer "))
	})
	mcp.AddTool(server, &mcp.Tool{Name: "add_note"}, func(_ context.Context, _ *mcp.CallToolRequest, in note) (*mcp.CallToolResult, any, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.notes = append(s.notes, in.Text)
		return say("the note was added")
	})
	return server
}

func (s *Server) guard(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // the handler reports a broken request
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	known := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	scope, granted, open := s.guarded[gjson.GetBytes(body, "params.name").Str], s.granted, s.guarded != nil
	s.mu.Unlock()
	switch {
	case !known && (!open || scope != ""):
		w.Header().Set("WWW-Authenticate", `Bearer scope="`+scope+`"`)
		w.WriteHeader(http.StatusUnauthorized)
	case scope != "" && !slices.Contains(granted, scope):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+scope+`"`)
		w.WriteHeader(http.StatusForbidden)
	default:
		s.mcp.ServeHTTP(w, r)
	}
}

// GuardOnly lets anyone in, but for calls of the tools that are given a scope.
func (s *Server) GuardOnly(scopes map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.guarded = scopes
}

// authorize consents at once.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	code := rand.Text()
	s.codes[code], s.granted = r.FormValue("code_challenge"), strings.Fields(r.FormValue("scope"))
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {code}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	valid := s.codes[r.FormValue("code")] == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	if r.FormValue("grant_type") == "refresh_token" {
		valid = s.refresh[r.FormValue("refresh_token")]
		s.refreshes++
	}
	delete(s.codes, r.FormValue("code"))
	delete(s.refresh, r.FormValue("refresh_token"))
	if !valid || r.FormValue("resource") != s.URL {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	access, refresh := Secret+rand.Text(), Secret+rand.Text()
	s.access[access], s.refresh[refresh] = true, true
	reply(w, http.StatusOK, object{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": s.lifetime})
}

// Notes returns what the notebook holds.
func (s *Server) Notes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.notes)
}

// Refreshes counts the requests to renew a token.
func (s *Server) Refreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refreshes
}

// SetLifetime sets how many seconds later tokens are said to last.
func (s *Server) SetLifetime(seconds int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lifetime = seconds
}

// Expire ends every access token and, with forGood, every refresh token.
func (s *Server) Expire(forGood bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if clear(s.access); forGood {
		clear(s.refresh)
	}
}

// Browse plays the browser of a person who consents. Only the login that it is
// sent back to can tell whether that worked.
func Browse(address string) {
	if page, err := http.Get(address); err == nil {
		page.Body.Close()
	}
}
