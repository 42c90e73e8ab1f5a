package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/text"
)

// CodexHome is the user's own Codex folder.
func CodexHome(getenv func(string) string) string {
	return userFolder(getenv, "CODEX_HOME", ".codex")
}

// ClaudeHome is the user's own Claude Code folder.
func ClaudeHome(getenv func(string) string) string {
	return userFolder(getenv, "CLAUDE_CONFIG_DIR", ".claude")
}

func userFolder(getenv func(string) string, variable, name string) string {
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"), string(filepath.Separator))
	dir, _ := filepath.Abs(cmp.Or(getenv(variable), filepath.Join(home, name))) // "" finds nothing
	return dir
}

// Logins lists the vendors' credential files, which no command of an agent may read.
func Logins(getenv func(string) string) []string {
	var files []string
	for _, file := range []string{filepath.Join(CodexHome(getenv), "auth.json"), filepath.Join(ClaudeHome(getenv), ".credentials.json")} {
		if Exists(file) {
			files = append(files, disk.Resolve(file))
		}
	}
	return files
}

// ReadJSON reads one of the user's vendor files. A missing file has no values.
func ReadJSON(elem ...string) gjson.Result {
	data, _ := text.ReadFile(filepath.Join(elem...))
	return gjson.ParseBytes(data)
}

// A Credential is one way to pay for a run.
type Credential struct {
	harness.Billing
	Env     []string // NAME=value for the CLI itself
	Secrets []string // values that must never be recorded
	File    string   // a login file of the user's, to be shared through a [Login]
}

// Choose picks the credential that pays. Auth is the user's setting; any of
// the three may be nil. Unless the user says otherwise, a plan login goes before
// a key, which may have been inherited by accident. A cloud switch or an
// endpoint of the user's own is no accident.
func Choose(auth string, ownEndpoint bool, cloud, plan, key *Credential) *Credential {
	switch auth {
	case "plan":
		return plan
	case "api_key":
		return key
	case "cloud":
		return cloud
	}
	if ownEndpoint {
		return cmp.Or(cloud, key, plan)
	}
	return cmp.Or(cloud, plan, key)
}

// OwnEndpoint reports whether a base URL is set to anything but the vendor's host.
func OwnEndpoint(baseURL, vendorHost string) bool {
	u, err := url.Parse(baseURL)
	return baseURL != "" && (err != nil || !strings.EqualFold(u.Hostname(), vendorHost))
}

// CheckSecrets refuses a named secret that the CLI would take for a credential
// other than c, and so change who pays.
func (c *Credential) CheckSecrets(secrets, variables []string) error {
	for _, name := range secrets {
		if slices.Contains(variables, name) && !slices.ContainsFunc(c.Env, func(kv string) bool { return strings.HasPrefix(kv, name+"=") }) {
			return fault.New(fault.Usage, "the secret %s could pay for the run in place of %s", name, c.Source).
				Fix("Export the value under another name, and name that as the secret.")
		}
	}
	return nil
}

// A Login shares the user's login file with a private configuration folder.
// Its refresh token works once, so there must be no copy to go stale: the CLI
// gets a link, and rotates the token in the user's own file.
type Login struct {
	own, link string
	conceal   func(string)
	seen      os.FileInfo
}

// Share links the user's file, if there is one, into the turn's Home, and
// conceals every secret of the credential.
func (c *Credential) Share(turn harness.Turn, name string) (*Login, error) {
	for _, secret := range c.Secrets {
		turn.Conceal(secret)
	}
	l := &Login{own: disk.Resolve(c.File), link: filepath.Join(turn.Home, name), conceal: turn.Conceal}
	if err := os.RemoveAll(l.link); err != nil || c.File == "" {
		return nil, err
	}
	if err := os.Symlink(l.own, l.link); err != nil {
		return nil, fmt.Errorf("share the login: %w", err)
	}
	return l, l.Sync()
}

// Sync conceals the current tokens. If the CLI has replaced the link with a
// file, Sync copies that back, unless another run has saved a later one.
func (l *Login) Sync() error {
	if l == nil {
		return nil
	}
	f, info, err := OpenLeft(l.link)
	if err != nil {
		return nil // signed out
	}
	defer f.Close()
	if l.seen != nil && os.SameFile(info, l.seen) && info.ModTime().Equal(l.seen.ModTime()) {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(f, 1<<20))
	if err != nil || !gjson.ValidBytes(data) {
		return nil // half written: the next call sees the rest
	}
	for _, field := range []string{"tokens.access_token", "tokens.refresh_token", "tokens.id_token", "claudeAiOauth.accessToken", "claudeAiOauth.refreshToken"} {
		if token := gjson.GetBytes(data, field).Str; token != "" {
			l.conceal(token)
		}
	}
	if _, err := os.Readlink(l.link); err != nil {
		if err := l.copyBack(data, info); err != nil {
			return fault.New(harness.AuthRequired, "save the renewed login to %s: %w", l.own, err).
				Fix("Make that file and its folder writable, then sign in again with the vendor's CLI.")
		}
	}
	l.seen = info
	return nil
}

func (l *Login) copyBack(data []byte, renewed os.FileInfo) (err error) {
	lock := flock.New(l.own + ".reins-lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if own, err := os.Stat(l.own); err != nil || own.ModTime().After(renewed.ModTime()) {
		return nil // the user signed out, or holds a later token
	}
	if err := maybe.WriteFile(l.own, data, 0o600); err != nil {
		return err
	}
	// The file keeps the time of the renewal, for other runs to compare with.
	return os.Chtimes(l.own, renewed.ModTime(), renewed.ModTime())
}
