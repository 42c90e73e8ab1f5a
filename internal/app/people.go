package app

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/access"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/scope"
)

// Self is this App's user, as the holder of a server's own token.
func (a *App) Self() (access.Person, error) {
	c, err := a.Config()
	if err != nil {
		return access.Person{}, err
	}
	return access.Person{Name: c.Owner, Namespace: c.Namespace, Role: access.Approver, Roots: append([]string{}, c.Run.AllowedRoots...)}, nil
}

// As returns an App that acts for a person over this App's stores. It works in
// dir, which must lie in their roots. The default is this App's folder or, if
// that is not theirs, their first root. via is for the audit log. The caller
// closes it.
func (a *App) As(p access.Person, dir, via string) (*App, error) {
	allowed := func(dir string) error { return run.Within(p.Roots, dir, a.getenv("HOME")) }
	base := a.dir
	if allowed(base) != nil && filepath.IsAbs(p.Roots[0]) {
		base = p.Roots[0]
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(base, dir)
	}
	// Judged before it is opened, so that a refusal does not tell what exists.
	if err := allowed(disk.Resolve(dir)); err != nil {
		return nil, err
	}
	d, err := a.derive(p, dir)
	if err == nil {
		d.via = via
	}
	return d, err
}

// derive is [App.For] with this App's settings and embedding model, so that it is
// cheap enough to make for each request.
func (a *App) derive(p access.Person, dir string) (*App, error) {
	c, err := a.Config()
	if err != nil {
		return nil, err
	}
	d, err := a.For(p.Namespace, p.Name, dir)
	if err != nil {
		return nil, err
	}
	// No process that it starts may learn the server's token.
	d.environ = slices.DeleteFunc(d.environ, func(entry string) bool { return strings.HasPrefix(entry, "REINS_TOKEN=") })
	own := *c
	own.Namespace, own.Owner, own.Run.AllowedRoots = p.Namespace, p.Name, p.Roots
	d.settings.value, d.settings.made = &own, true
	d.via = a.via
	if m, err := a.embedModel(); err == nil { // else its own first use reports the fault
		d.model.Store(m)
	}
	return d, nil
}

// again derives an App for the same person.
func (a *App) again(dir string) (*App, error) {
	self, err := a.Self()
	if err != nil {
		return nil, err
	}
	return a.derive(self, dir)
}

// distinct applies the rule that someone else must approve what this user asks for.
func (a *App) distinct(approver string) error {
	c, err := a.Config()
	if err != nil {
		return err
	}
	return approval.Distinct(c.Run.SeparateApprover, c.Owner, approver)
}

// CreateToken stores a token for a person, and returns the only copy of its secret.
// The default namespace is this App's.
func (a *App) CreateToken(ctx context.Context, p access.Person, ttl time.Duration) (t access.Token, secret string, err error) {
	store, sc, err := a.tokenStore(ctx)
	if err != nil {
		return t, "", err
	}
	p.Namespace, p.Roots = cmp.Or(p.Namespace, sc.Namespace), append([]string{}, p.Roots...)
	for i, root := range p.Roots {
		if p.Roots[i], err = disk.Folder(root); err != nil {
			return t, "", err
		}
	}
	if t, secret, err = access.Issue(p, a.now(), ttl); err != nil {
		return t, "", err
	}
	if err := store.AddToken(ctx, t, access.Digest(secret)); err != nil {
		return t, "", err
	}
	a.auditIn(ctx, t.Namespace, sc.Owner, "create-token", t.ID+" "+t.Name+" "+string(t.Role), nil)
	return t, secret, nil
}

// Tokens lists the tokens of every namespace.
func (a *App) Tokens(ctx context.Context) ([]access.Token, error) {
	store, _, err := a.tokenStore(ctx)
	if err != nil {
		return nil, err
	}
	return store.Tokens(ctx)
}

// RevokeToken ends a token, and the sessions and streams that it opened.
func (a *App) RevokeToken(ctx context.Context, id string) (access.Token, error) {
	store, sc, err := a.tokenStore(ctx)
	if err != nil {
		return access.Token{}, err
	}
	t, err := store.RevokeToken(ctx, id, a.now())
	if err == nil {
		a.auditIn(ctx, t.Namespace, sc.Owner, "revoke-token", t.ID+" "+t.Name, nil)
	}
	return t, err
}

func (a *App) tokenStore(ctx context.Context) (access.Store, scope.Scope, error) {
	if err := a.requirePerson("manage tokens"); err != nil {
		return nil, scope.Scope{}, err
	}
	return a.userLedger(ctx)
}

// Holder returns the token with this digest, if it holds. One that names no roots
// gets the allowed ones or, failing those, this App's folder.
func (a *App) Holder(ctx context.Context, digest string) (access.Token, error) {
	store, _, err := a.userLedger(ctx)
	if err != nil {
		return access.Token{}, err
	}
	t, err := store.TokenByDigest(ctx, digest)
	if fault.Is(err, fault.NotFound) {
		return t, fault.New(access.Unauthorized, "the token is missing or wrong").
			Fix("Send the value of REINS_TOKEN, or a token from `reins token create`, as a bearer token.")
	} else if err != nil {
		return t, err
	}
	self, err := a.Self()
	if len(t.Roots) == 0 {
		t.Roots = self.Roots
	}
	if len(t.Roots) == 0 {
		t.Roots = []string{a.dir}
	}
	return t, cmp.Or(err, t.Err(a.now()))
}

// Audit logs what someone did or tried in this App's namespace. What was done
// stays done, so a failure to log it is a warning.
func (a *App) Audit(ctx context.Context, actor, action, target string, outcome error) {
	a.auditIn(ctx, "", actor, action, target, outcome)
}

func (a *App) auditIn(ctx context.Context, namespace, actor, action, target string, outcome error) {
	ctx = context.WithoutCancel(ctx)
	store, sc, err := a.userLedger(ctx)
	if err == nil {
		sc.Namespace = cmp.Or(namespace, sc.Namespace)
		err = store.Audit(ctx, sc, access.Entry{
			Time: a.now(), Actor: text.Line(cmp.Or(strings.TrimSpace(actor), sc.Owner), 128), Action: action,
			Target: text.Line(redact.String(target), 200), Outcome: access.Outcome(outcome), Via: cmp.Or(a.via, "local "+loginName()),
		})
	}
	if err != nil {
		a.warn(fault.New(fault.Unavailable, "the audit log lacks %s by %s: %w", action, actor, err))
	}
}

// AuditLog lists the entries of a namespace, by default this App's, newest first.
func (a *App) AuditLog(ctx context.Context, namespace, actor string, p scope.Page) (entries []access.Entry, next string, err error) {
	store, sc, err := a.userLedger(ctx)
	if err != nil {
		return nil, "", err
	}
	sc.Namespace = cmp.Or(namespace, sc.Namespace)
	return store.AuditLog(ctx, sc, actor, bounded(p))
}

// Once starts something at most once for an idempotency key; see [access.Once].
func (a *App) Once(ctx context.Context, c access.Claim, start func() (string, error)) (string, error) {
	store, sc, err := a.userLedger(ctx)
	if err != nil {
		return "", err
	}
	return access.Once(ctx, store, sc, c, a.now(), start)
}

func bounded(p scope.Page) scope.Page {
	p.Limit = cmp.Or(max(p.Limit, 0), 50)
	return p
}
