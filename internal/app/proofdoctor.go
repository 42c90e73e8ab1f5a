package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/scaffold"
	"github.com/reins/reins/internal/govern/task"
)

// diagnoseProof examines the binding, the policy and what the policy relies on.
// It runs none of the project's commands.
func (a *App) diagnoseProof(ctx context.Context) []Diagnosis {
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return []Diagnosis{diagnose("binding", "", err)}
	}
	var found []Diagnosis
	if co.binding != nil && !co.stray {
		bindings, err := a.Bindings()
		if err == nil {
			_, err = bindings.With(*co.binding)
		}
		found = append(found, diagnose("binding", co.binding.ID+", control root "+co.control, err))
	}
	p, err := a.trustedPolicy(ctx, co.Root)
	if fault.Is(err, policy.Missing) && co.binding == nil {
		return append(found, diagnose("policy", "none here; `reins init` writes one", nil))
	}
	if err != nil {
		return append(found, diagnose("policy", "", err))
	}
	found = append(found, diagnose("policy", fmt.Sprintf("trusted, digest %.12s", p.Digest), p.FindDocuments(co.control)))
	for _, c := range p.Commands {
		d := diagnose("command "+c.ID, c.Run, c.FindProgram(co.Root, a.getenv("PATH")))
		d.Optional = c.Optional
		found = append(found, d)
	}
	if co.IsRepo || p.Base != "" {
		b, err := task.FindBaseline(ctx, co, p.Base)
		found = append(found, diagnose("base", cmp.Or(b.Ref, "no base branch; work is compared with HEAD"), err))
	}
	if r, err := scaffold.Examine(co.control); err != nil || r.State != "" {
		if err == nil && r.State == scaffold.Ready && len(r.Unresolved) > 0 {
			err = fault.New(fault.Invalid, "the manifest says ready, but %s", strings.Join(r.Unresolved, "; ")).Fix("Complete manifest.toml, or set its state to draft.")
		}
		found = append(found, diagnose("scaffold", fmt.Sprintf("%s, %d unresolved", r.State, len(r.Unresolved)), err))
	}
	return found
}
