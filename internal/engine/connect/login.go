package connect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
)

const loginTimeout = 10 * time.Minute

// Login says how to sign in to a server.
type Login struct {
	// Visit shows the person the address at which to consent.
	Visit func(address string)
	// ClientID and ClientSecret are for a server that does not register clients
	// itself. Such a server usually wants a fixed Port to send the browser back to.
	ClientID, ClientSecret string
	Port                   int
	// Token is a bearer token to use in place of OAuth.
	Token string
}

// Login signs in and saves the tokens. It reports false if the server asked for
// no login.
func (b *Broker) Login(ctx context.Context, name string, how Login) (needed bool, err error) {
	if err := b.Require(name); err != nil {
		return false, err
	}
	k := b.keyring(name)
	if how.Token != "" {
		return true, k.locked(func() error { return k.save(&login{Token: &oauth2.Token{AccessToken: how.Token}}) })
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, k.signIn("was not signed in to within ten minutes"))
	defer cancel()
	door, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", how.Port))
	if err != nil {
		return false, fault.New(CodeFailed, "cannot wait for the browser: %w", err).Fix("Choose another --port.")
	}
	defer door.Close()

	earlier, _ := k.load() // one that cannot be read is replaced
	var resource string
	redirect := "http://" + door.Addr().String() + "/callback"
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		Client: &http.Client{Timeout: callTimeout}, // metadata may lie on another server; the SDK keeps tokens from redirects
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Reins", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
		ScopeFilter: func(discovered []string) []string { return union(discovered, earlier.Scopes) },
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			consent, err := url.Parse(args.URL)
			if err != nil {
				return nil, err
			}
			resource = consent.Query().Get("resource")
			return k.awaitConsent(ctx, door, consent, how.Visit)
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, t *oauth2.Token) (oauth2.TokenSource, error) {
			needed = true
			return k, k.locked(func() error {
				return k.save(&login{
					Token: t, ClientID: c.ClientID, ClientSecret: c.ClientSecret,
					TokenURL: c.Endpoint.TokenURL, AuthStyle: c.Endpoint.AuthStyle, Resource: resource,
					Scopes: c.Scopes, Challenge: earlier.Challenge,
				})
			})
		},
	}
	if how.ClientID != "" {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: how.ClientID}
		if how.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: how.ClientSecret}
		}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return false, err
	}
	if err = k.explain(k.provoke(ctx, &askOnce{OAuthHandler: handler}, earlier.Challenge)); fault.Is(err, CodeFailed) {
		err = fault.From(err).Fix("Check the address. A server that registers no clients needs --client-id, or --token-stdin.")
	}
	return needed && err == nil, err
}

// provoke has the server ask for a login. If it lets anyone list its tools, the
// challenge of an earlier call stands in.
func (k *keyring) provoke(ctx context.Context, handler *askOnce, challenge []string) error {
	client, err := dial(ctx, k.url, handler)
	if err != nil {
		return err
	}
	defer client.Close()
	if !handler.asked {
		_, _ = client.ListTools(ctx, nil) // all that matters is whether the handler is asked
	}
	if handler.asked || challenge == nil {
		return handler.err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, k.url, nil)
	if err != nil {
		return err
	}
	return handler.Authorize(ctx, req, &http.Response{
		StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": challenge}, Body: http.NoBody,
	})
}

// askOnce keeps a client that tries several ways to connect from sending the
// person to the browser for each.
type askOnce struct {
	auth.OAuthHandler
	asked bool
	err   error
}

func (a *askOnce) Authorize(ctx context.Context, req *http.Request, resp *http.Response) error {
	defer resp.Body.Close()
	if !a.asked {
		a.asked, a.err = true, a.OAuthHandler.Authorize(ctx, req, resp)
	}
	return a.err
}

// awaitConsent serves the page that the browser is sent back to.
func (k *keyring) awaitConsent(ctx context.Context, door net.Listener, consent *url.URL, visit func(string)) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != consent.Query().Get("state") {
			http.Error(w, "This is not the login that Reins is waiting for.", http.StatusBadRequest)
			return
		}
		select {
		case answers <- r.URL.Query():
		default:
		}
		_, _ = io.WriteString(w, "Reins has the answer. You can close this tab.\n") // the tab may be gone already
	})}
	go func() { _ = server.Serve(door) }() // it ends when it is shut down
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second) // for the page to be sent
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
	}()
	visit(consent.String())
	select {
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, k.signIn("was refused a login: " + text.Line(answer.Get("error")+" "+answer.Get("error_description"), 200))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Logout forgets the tokens of a connection.
func (b *Broker) Logout(name string) error {
	k := b.keyring(name)
	if err := k.locked(func() error { return os.Remove(k.path) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
