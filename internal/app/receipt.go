package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/receipt"
	"github.com/reins/reins/internal/host/text"
)

// signingKeyVariable holds the private key where there is no saved state, as in CI.
const signingKeyVariable = "REINS_SIGNING_KEY"

// signingKey returns the key from the environment, or else the saved one,
// which is made on first use if create is set.
func (a *App) signingKey(create bool) (receipt.Key, error) {
	if given := a.getenv(signingKeyVariable); given != "" {
		return receipt.ParseKey(signingKeyVariable, given)
	}
	path := a.statePath("signing-key")
	if !create {
		return receipt.ReadKey(path)
	}
	if err := a.makeHome(); err != nil {
		return receipt.Key{}, err
	}
	return receipt.EnsureKey(path)
}

// Signer returns the public key that this user's receipts are signed with.
func (a *App) Signer() (receipt.Signer, error) {
	sc, err := a.userScope()
	if err != nil {
		return receipt.Signer{}, err
	}
	key, err := a.signingKey(true)
	key.Name = sc.Owner
	return key.Signer, err
}

// seal signs and stores a receipt for a check that passed in dir.
func (a *App) seal(ctx context.Context, dir string, result check.Result) (string, error) {
	store, sc, err := a.projectLedger(ctx, dir)
	if err != nil {
		return "", err
	}
	key, err := a.signingKey(true)
	if err != nil {
		return "", err
	}
	r, err := receipt.Seal(ctx, key, Version(), result)
	if err != nil {
		return "", err
	}
	return r.ID, store.AddReceipt(ctx, sc, r)
}

// Receipt returns the receipt that id names: by its own ID or its run's, or, for
// "last", the newest of this project.
func (a *App) Receipt(ctx context.Context, id string) (receipt.Receipt, error) {
	store, sc, err := a.projectLedger(ctx, a.dir)
	if err != nil {
		return receipt.Receipt{}, err
	}
	return receipt.Find(ctx, store, sc, id)
}

// Receipts lists this project's receipts, newest first.
func (a *App) Receipts(ctx context.Context, limit int) ([]receipt.Summary, error) {
	store, sc, err := a.projectLedger(ctx, a.dir)
	if err != nil {
		return nil, err
	}
	return receipt.List(ctx, store, sc, receipt.Filter{Limit: limit})
}

// Why finds the receipts, and so the runs, that prove the content of a commit.
func (a *App) Why(ctx context.Context, rev string) (receipt.Provenance, error) {
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return receipt.Provenance{}, err
	}
	store, sc, err := a.projectLedger(ctx, a.dir)
	if err != nil {
		return receipt.Provenance{}, err
	}
	return receipt.Trace(ctx, store, sc, co.Workspace, rev)
}

// VerifyOptions say what a receipt must meet besides a good signature.
type VerifyOptions struct {
	// Signers are accepted as well: each a public key, or a file of them.
	Signers []string
	// Base takes the listed signers from this commit's policy, not the checkout's.
	Base string
	// Commit must have exactly the proved content.
	Commit string
	// Rerun repeats the commands, which must pass.
	Rerun    bool
	Progress func(step string)
}

// A Verification is what was established about a receipt. Beside an error it has
// what held up to that point, and no Signer if the signature did not.
type Verification struct {
	receipt.Summary
	Signer receipt.Signer `json:"signer"`
	// Commit is the one asked about, or else HEAD if there is one.
	Commit        string          `json:"commit,omitempty"`
	CommitMatches bool            `json:"commit_matches"`
	Rerun         []check.Outcome `json:"rerun,omitempty"`
}

// VerifyReceipt checks an envelope against this user's key and the listed signers.
func (a *App) VerifyReceipt(ctx context.Context, envelope io.Reader, opts VerifyOptions) (v Verification, err error) {
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return v, err
	}
	trusted, unusable := a.signersPolicy(ctx, co, opts.Base)
	if unusable != nil && opts.Base != "" {
		return v, unusable
	}
	signers, err := a.signers(trusted, opts.Signers)
	if err != nil {
		return v, err
	}
	statement, signer, err := receipt.Verify(ctx, envelope, signers)
	if fault.Is(err, receipt.UnknownSigner) && unusable != nil && !fault.Is(unusable, policy.Missing) {
		err = fault.New(receipt.UnknownSigner, "%w; the policy's signers do not count, because %w", err, unusable).Fix("%s", fault.From(unusable).Remedy)
	}
	if err != nil {
		return v, err
	}
	v = Verification{Summary: statement.Summary(), Signer: signer}

	rev := cmp.Or(opts.Commit, "HEAD")
	v.Commit, err = statement.Match(ctx, co.Workspace, rev)
	if v.CommitMatches = err == nil; err != nil && opts.Commit != "" {
		return v, err
	}
	if !opts.Rerun {
		return v, nil
	}
	checker, err := a.checker(ctx, co)
	if err != nil {
		return v, err
	}
	checker.Progress = opts.Progress
	v.Rerun, err = receipt.Rerun(ctx, checker, statement, rev, trusted)
	return v, err
}

// signersPolicy returns the policy whose signers count. Anyone can add a key to
// a branch, so it must be trusted.
func (a *App) signersPolicy(ctx context.Context, co checkout, base string) (*policy.Policy, error) {
	if base != "" {
		return a.basePolicy(ctx, co, base)
	}
	return a.trustedPolicy(ctx, co.Root)
}

// signers returns the keys of the policy, which may be nil, those given, and the user's own.
func (a *App) signers(p *policy.Policy, given []string) ([]receipt.Signer, error) {
	var all []receipt.Signer
	add := func(name, keys, source string) error {
		signers, err := receipt.ParseSigners(name, keys)
		if all = append(all, signers...); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		return nil
	}
	for i := 0; p != nil && i < len(p.Signers); i++ {
		if err := add(p.Signers[i].Name, p.Signers[i].Key, fmt.Sprintf("the policy's signer %q", p.Signers[i].Name)); err != nil {
			return nil, err
		}
	}
	for _, keys := range given {
		source := "--signer"
		if data, err := text.ReadFile(keys); err == nil {
			keys, source = string(data), keys
		} else if !strings.HasPrefix(keys, "ssh-") {
			source = "--signer names no readable file"
		}
		if err := add("", keys, source); err != nil {
			return nil, err
		}
	}
	own, err := a.signingKey(false)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	}
	own.Name = "you"
	return append(all, own.Signer), err
}

func (a *App) diagnoseReceipts() []Diagnosis {
	key, err := a.signingKey(false)
	if errors.Is(err, fs.ErrNotExist) {
		key.ID, err = "made by the first check that passes", nil
	}
	return []Diagnosis{diagnose("signing key", key.ID, err)}
}
