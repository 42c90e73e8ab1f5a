package connect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/vault"
)

const loginFormat = 1

// A login is a token and what is needed to renew it. It has no token if the server
// has asked for one, and nobody has signed in yet.
type login struct {
	Version      int              `json:"version"`
	Token        *oauth2.Token    `json:"token"`
	ClientID     string           `json:"client_id,omitempty"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style,omitempty"`
	Resource     string           `json:"resource,omitempty"`
	// Scopes are those granted, and those that the server has missed since.
	Scopes []string `json:"scopes,omitempty"`
	// Challenge is how the server last refused a call, in WWW-Authenticate.
	Challenge []string `json:"challenge,omitempty"`
}

// A keyring is the saved login of one connection. It is sealed under the server's
// address, so a name that is pointed elsewhere takes no token along.
type keyring struct {
	name, url, path string
	hide            *redact.Redactor
}

func (b *Broker) keyring(name string) *keyring {
	file := fmt.Sprintf("%.16x.login", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", b.User.Namespace, b.User.Owner, name)))
	return &keyring{name, b.Servers[name].URL, filepath.Join(b.Dir, file), new(redact.Redactor)}
}

func openVault(dir string) (*vault.Vault, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return vault.Open(filepath.Join(dir, "connections.key"))
}

func (k *keyring) signIn(why string) error {
	return fault.New(CodeSignIn, "the connection %s %s", k.name, why).Fix("A person can sign in with `reins connections login %s`.", k.name)
}

// load returns an empty login if there is none, or none that can be read.
func (k *keyring) load() (*login, error) {
	sealed, err := os.ReadFile(k.path)
	if errors.Is(err, fs.ErrNotExist) {
		return new(login), nil
	} else if err != nil {
		return new(login), err
	}
	v, err := openVault(filepath.Dir(k.path))
	if err != nil {
		return new(login), err
	}
	var l login
	data, err := v.Unseal(filepath.Base(k.path)+k.url, sealed)
	if err != nil || json.Unmarshal(data, &l) != nil || l.Version != loginFormat {
		return new(login), k.signIn("has a login that is damaged, or was made for another address or by a newer Reins")
	}
	k.conceal(&l)
	return &l, nil
}

func (k *keyring) conceal(l *login) {
	if l.Token != nil {
		k.hide.Add(l.Token.AccessToken, l.Token.RefreshToken, l.ClientSecret)
	}
}

func (k *keyring) save(l *login) error {
	v, err := openVault(filepath.Dir(k.path))
	if err != nil {
		return err
	}
	l.Version = loginFormat
	k.conceal(l)
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return maybe.WriteFile(k.path, v.Seal(filepath.Base(k.path)+k.url, data), 0o600)
}

// locked runs act while no other process changes the login.
func (k *keyring) locked(act func() error) error {
	if err := os.MkdirAll(filepath.Dir(k.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(k.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return act()
}

// renew replaces an access token, unless another call already has. A refresh
// token may work only once, so no caller's cancellation cuts this short.
func (k *keyring) renew(spent string) (l *login, err error) {
	err = k.locked(func() error {
		switch l, err = k.load(); {
		case err != nil:
			return err
		case l.Token == nil:
			return k.signIn("needs a login")
		case l.Token.AccessToken != spent:
			return nil
		case l.Token.RefreshToken == "":
			return k.signIn("has a token that the server no longer takes")
		}
		ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, direct()), 30*time.Second)
		defer cancel()
		// The refresh of oauth2.Config cannot name the resource, which MCP requires.
		request := clientcredentials.Config{
			ClientID: l.ClientID, ClientSecret: l.ClientSecret, TokenURL: l.TokenURL, AuthStyle: l.AuthStyle,
			EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.Token.RefreshToken}, "resource": {l.Resource}},
		}
		l.Token, err = request.Token(ctx)
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && slices.Contains([]string{"invalid_grant", "invalid_client", "unauthorized_client"}, refusal.ErrorCode) {
			return errors.Join(k.signIn("has a login that has expired or was revoked"), k.save(&login{Scopes: l.Scopes, Challenge: l.Challenge}))
		} else if err != nil {
			return err
		}
		return k.save(l)
	})
	return l, err
}

// TokenSource implements auth.OAuthHandler.
func (k *keyring) TokenSource(context.Context) (oauth2.TokenSource, error) { return k, nil }

// Token returns nil for a connection with no login, whose server may need none.
func (k *keyring) Token() (*oauth2.Token, error) {
	l, err := k.load()
	if l.Token != nil && !l.Token.Valid() {
		l, err = k.renew(l.Token.AccessToken)
	}
	if err != nil {
		return nil, err
	}
	return l.Token, nil
}

// Authorize implements auth.OAuthHandler. Nobody is there to open a browser, so it
// can only renew the token that the server refused.
func (k *keyring) Authorize(_ context.Context, req *http.Request, resp *http.Response) error {
	resp.Body.Close()
	challenge := resp.Header.Values("WWW-Authenticate")
	if resp.StatusCode == http.StatusForbidden {
		return cmp.Or(k.note(challenge), k.signIn("is not allowed to do this"))
	}
	var spent string
	_, _ = fmt.Sscanf(req.Header.Get("Authorization"), "Bearer %s", &spent) // there may be none
	_, err := k.renew(spent)
	if fault.Is(err, CodeSignIn) {
		return cmp.Or(k.note(challenge), err)
	}
	return err
}

// note keeps a server's challenge for the next login. A server may ask for a
// login, or for another scope, only when a certain tool is called.
func (k *keyring) note(challenge []string) error {
	parsed, _ := oauthex.ParseWWWAuthenticate(challenge) // one that cannot be read asks for nothing
	if len(parsed) == 0 {
		return nil
	}
	return k.locked(func() error {
		l, err := k.load()
		if err != nil {
			return err
		}
		l.Challenge = challenge
		for _, c := range parsed {
			l.Scopes = union(l.Scopes, strings.Fields(c.Params["scope"]))
		}
		return k.save(l)
	})
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
