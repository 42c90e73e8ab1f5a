package app

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/govern/policy"
)

// trustVariable trusts policies where there is no saved state, as in CI. It
// holds digests, or "base" for the policy of the commit given to --base.
const trustVariable = "REINS_TRUST"

// A PolicyReport is a checkout's policy as it stands.
type PolicyReport struct {
	Path    string         `json:"path"`
	Digest  string         `json:"digest"`
	Trusted bool           `json:"trusted"`
	Policy  *policy.Policy `json:"policy"`
}

// Policy reads this checkout's policy, and says whether it is trusted.
func (a *App) Policy(ctx context.Context) (PolicyReport, error) {
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return PolicyReport{}, err
	}
	p, err := co.policy()
	if err != nil {
		return PolicyReport{}, err
	}
	trusted, err := a.trustedDigests(ctx, co)
	return PolicyReport{filepath.Join(co.control, policy.File), p.Digest, slices.Contains(trusted, p.Digest), p}, err
}

// Trust accepts this checkout's policy, provided that its digest begins with the
// one that the person was shown.
func (a *App) Trust(ctx context.Context, digest string) (PolicyReport, error) {
	if err := a.requirePerson("trust a policy"); err != nil {
		return PolicyReport{}, err
	}
	report, err := a.Policy(ctx)
	if err != nil {
		return report, err
	}
	if !approval.Names(digest, report.Digest) {
		return report, fault.New(fault.Conflict, "the policy's digest is %.12s, not %q", report.Digest, digest).
			Fix("Run `reins trust` to read the policy as it is now.")
	}
	report.Trusted = true
	return report, a.changeTrust(ctx, report.Digest)
}

// Distrust forgets every policy that was trusted for this project.
func (a *App) Distrust(ctx context.Context) error {
	if err := a.requirePerson("withdraw trust from a policy"); err != nil {
		return err
	}
	return a.changeTrust(ctx, "")
}

// changeTrust adds a digest to the trusted ones; the empty digest clears them.
func (a *App) changeTrust(ctx context.Context, digest string) error {
	ledger, sc, err := a.projectLedger(ctx, a.dir)
	if err != nil {
		return err
	}
	if digest == "" {
		return ledger.DistrustPolicies(ctx, sc)
	}
	return ledger.TrustPolicy(ctx, sc, digest)
}

func (a *App) trustedDigests(ctx context.Context, co checkout) ([]string, error) {
	ledger, sc, err := a.projectLedger(ctx, co.Root)
	if err != nil {
		return nil, err
	}
	if host, guest := a.host(); guest { // a policy's commands run on the host's machine, so it is theirs to trust
		sc.Namespace, sc.Owner = host.Namespace, host.Owner
	}
	digests, err := ledger.TrustedPolicies(ctx, sc)
	if given := a.getenv(trustVariable); given != "" && a.getenv(runVariable) == "" {
		digests = append(digests, strings.Fields(strings.ReplaceAll(given, ",", " "))...)
	}
	return digests, err
}

// trustedPolicy returns the policy of dir's checkout. It fails with
// policy.Missing, policy.Malformed or policy.Untrusted.
func (a *App) trustedPolicy(ctx context.Context, dir string) (*policy.Policy, error) {
	co, err := a.checkout(ctx, dir)
	if err != nil {
		return nil, err
	}
	p, err := co.policy()
	if err != nil {
		return nil, err
	}
	trusted, err := a.trustedDigests(ctx, co)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(trusted, p.Digest) {
		why := "has not been trusted"
		if len(trusted) > 0 {
			why = "has changed since it was trusted"
		}
		return nil, fault.New(policy.Untrusted, "the policy %s %s", filepath.Join(co.control, policy.File), why).
			Fix("Read its commands and accept them with `reins trust`.")
	}
	return p, nil
}

// basePolicy returns the policy that the commit ref holds. A bound project, or a
// base from before the policy, goes by the checkout's trusted policy.
func (a *App) basePolicy(ctx context.Context, co checkout, ref string) (*policy.Policy, error) {
	commit, err := co.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	const path = policy.Dir + "/" + policy.File
	listed, err := co.Git(ctx, "ls-tree", commit, "--", path)
	if err != nil {
		return nil, err
	}
	if listed == "" || co.binding != nil {
		p, err := a.trustedPolicy(ctx, co.Root)
		if fault.Is(err, policy.Untrusted) && co.binding == nil {
			err = fault.New(policy.Untrusted, "%s has no policy, and the one in this checkout is not trusted", ref).
				Fix("Merge the policy first, or accept it with `reins trust`; in CI, set %s to its digest.", trustVariable)
		}
		return p, err
	}
	source, err := co.Git(ctx, "cat-file", "blob", commit+":"+path)
	if err != nil {
		return nil, err
	}
	p, err := policy.Parse(ref+":"+path, strings.NewReader(source))
	if err != nil {
		return nil, err
	}
	trusted, err := a.trustedDigests(ctx, co)
	if err == nil && !slices.Contains(trusted, p.Digest) && !slices.Contains(trusted, "base") {
		err = fault.New(policy.Untrusted, "the policy of %s (digest %s) has not been trusted", ref, p.Digest).
			Fix("In CI, set %s=base, or set it to that digest. On your own machine, `reins trust` accepts the policy that is checked out.", trustVariable)
	}
	return p, err
}
