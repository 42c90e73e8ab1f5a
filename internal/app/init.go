package app

import (
	"context"
	"io/fs"
	"os"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/govern/binding"
	"github.com/reins/reins/internal/govern/scaffold"
)

// InitOptions say how to set a project up.
type InitOptions struct {
	scaffold.Options
	// Binding, if it has a Control, keeps the policy outside the checkout.
	Binding binding.Binding
}

// PlanInit says what [App.Init] would write. It changes nothing in the project.
func (a *App) PlanInit(ctx context.Context, opts InitOptions) (plan scaffold.Plan, err error) {
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return plan, err
	}
	plan.Control = co.control
	switch {
	case opts.Binding.Control != "":
		b, err := a.completeBinding(ctx, opts.Binding)
		if err != nil {
			return plan, err
		}
		plan.Control, plan.Binding = b.Control, &b
	case opts.Binding != binding.Binding{}:
		return plan, fault.New(fault.Usage, "--id, --state and --alias are parts of a binding").Fix("Add --control DIR.")
	case co.stray:
		_, err := co.policy()
		return plan, err
	}
	if opts.Base != "" {
		if _, err := co.Resolve(ctx, opts.Base); err != nil {
			return plan, err
		}
	}
	now, err := co.Fingerprint(ctx)
	if err != nil {
		return plan, err
	}
	plan.Fingerprint = now.Content
	err = plan.Fill(opts.Options, func() ([]scaffold.Found, error) {
		files, err := co.files(ctx)
		return scaffold.Discover(os.DirFS(co.Root), files), err
	})
	return plan, err
}

// files lists all that is not ignored.
func (co checkout) files(ctx context.Context) (files []string, err error) {
	snap, err := co.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = co.Release(snap) }() // a snapshot that stays costs only space
	tree, err := co.FS(snap)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(tree, ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files = append(files, path)
		}
		return err
	})
	return files, err
}

// Init applies the plan whose digest a person approved, and trusts its policy.
// It refuses if the plan, or the project that it was made from, has changed.
func (a *App) Init(ctx context.Context, opts InitOptions, digest string) (scaffold.Plan, error) {
	if err := a.requirePerson("set up a policy"); err != nil {
		return scaffold.Plan{}, err
	}
	plan, err := a.PlanInit(ctx, opts)
	if err != nil {
		return plan, err
	}
	if !approval.Names(digest, plan.Digest) {
		return plan, fault.New(fault.Conflict, "the plan's digest is %.12s, not %q: the project or the options have changed", plan.Digest, digest).
			Fix("Run `reins init` again to see the plan as it is now.")
	}
	if err := plan.Apply(); err != nil {
		return plan, err
	}
	if plan.Binding != nil {
		if err := a.updateBindings(func(l binding.List) (binding.List, error) { return l.With(*plan.Binding) }); err != nil {
			return plan, err
		}
	}
	return plan, a.changeTrust(ctx, plan.Policy.Digest)
}

// MarkReady moves a full scaffold from draft to ready, once its questions are
// answered, its set-up is sound and its commands pass.
func (a *App) MarkReady(ctx context.Context, progress func(step string)) (r scaffold.Readiness, err error) {
	if err := a.requirePerson("declare a policy ready"); err != nil {
		return r, err
	}
	control, err := a.controlRoot(ctx, a.dir)
	if err != nil {
		return r, err
	}
	switch r, err = scaffold.Examine(control); {
	case err != nil:
		return r, err
	case r.State == "":
		return r, fault.New(fault.NotFound, "%s has no manifest", control).Fix("A starter policy has no draft state; `reins init --full` writes the scaffold.")
	case len(r.Unresolved) > 0:
		return r, fault.New(fault.Conflict, "the policy is not ready: %s", strings.Join(r.Unresolved, "; ")).Fix("Complete manifest.toml in %s.", control)
	}
	for _, d := range a.diagnoseProof(ctx) {
		if d.Error != nil {
			return r, d.Error
		}
	}
	result, err := a.Check(ctx, CheckOptions{Everything: true, Progress: progress})
	if err != nil {
		return r, err
	}
	if !result.CommandsPassed() {
		return r, result.Err()
	}
	r.State = scaffold.Ready
	return r, scaffold.MarkReady(control)
}
