package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/govern/binding"
	"github.com/reins/reins/internal/govern/policy"
)

func (c *cli) trustCommand() *cobra.Command {
	var consent consent
	var revoke bool
	cmd := &cobra.Command{
		Use:     "trust",
		Short:   "Accept the project's policy, so that its commands may run",
		Example: "  reins trust\n  reins trust --approve 3fa9c2d41b07",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			if revoke {
				if err := a.Distrust(ctx); err != nil {
					return err
				}
				return c.print(object{"ok": true, "trusted": false}, func(w io.Writer) { fmt.Fprintln(w, "No policy of this project is trusted now.") })
			}
			report, err := a.Policy(ctx)
			if err != nil {
				return err
			}
			if !report.Trusted || consent.digest != "" {
				digest, err := c.obtain(ctx, consent, report.Digest, "Let Reins run these commands?", policyResult{false, report},
					func(w io.Writer) { describePolicy(w, report) })
				if err != nil {
					return err
				}
				if report, err = a.Trust(ctx, digest); err != nil {
					return err
				}
			}
			return c.print(policyResult{true, report}, func(w io.Writer) {
				fmt.Fprintf(w, "%s is trusted (digest %.12s)\n", report.Path, report.Digest)
				describeCommands(w, report.Policy)
			})
		}),
	}
	consent.flags(cmd)
	cmd.Flags().BoolVar(&revoke, "revoke", false, "withdraw trust from every policy of this project")
	return cmd
}

type policyResult struct {
	OK bool `json:"ok"`
	app.PolicyReport
}

// describePolicy writes all that Reins understood, which is what trust accepts.
func describePolicy(w io.Writer, report app.PolicyReport) {
	state := "not trusted"
	if report.Trusted {
		state = "trusted"
	}
	fmt.Fprintf(w, "# %s: %s, digest %s\n", report.Path, state, report.Digest)
	_ = toml.NewEncoder(w).Encode(report.Policy) // it was decoded from TOML
}

func describeCommands(w io.Writer, p *policy.Policy) {
	var rows [][]string
	for _, c := range p.Commands {
		rows = append(rows, []string{"  " + c.ID, c.Run})
	}
	table(w, rows)
}

func (c *cli) policyCommand() *cobra.Command {
	cmd := group("policy", "Show the project's policy, or declare its scaffold ready", &cobra.Command{
		Use:     "show",
		Short:   "Print the policy as Reins reads it",
		Example: "  reins policy show --json",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			report, err := a.Policy(ctx)
			if err != nil {
				return err
			}
			return c.print(policyResult{true, report}, func(w io.Writer) { describePolicy(w, report) })
		}),
	}, &cobra.Command{
		Use:     "ready",
		Short:   "Move a full scaffold from draft to ready",
		Example: "  reins policy ready",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			r, err := a.MarkReady(ctx, func(step string) { c.notef("running %s", step) })
			if err != nil {
				return err
			}
			return c.print(object{"ok": true, "state": r.State}, func(w io.Writer) { fmt.Fprintln(w, "The policy is ready.") })
		}),
	})
	cmd.Example = "  reins policy show"
	return cmd
}

func bindingFlags(cmd *cobra.Command, b *binding.Binding) {
	flags := cmd.Flags()
	flags.StringVar(&b.Control, "control", "", "keep the policy in `DIR`, outside the checkout")
	flags.StringVar(&b.State, "state", "", "copy the evidence of each check to `DIR`")
	flags.StringVar(&b.Alias, "alias", "", "let commands started in `DIR`, a folder above the checkout, act on it")
	flags.StringVar(&b.ID, "id", "", "call the binding `NAME` (default: the checkout's folder)")
}

func (c *cli) bindCommand() *cobra.Command {
	var b binding.Binding
	cmd := &cobra.Command{
		Use:     "bind --control DIR",
		Short:   "Govern this checkout by a policy that lies outside it",
		Example: "  reins bind --control ../shop-policy --alias ..",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			bound, err := a.Bind(ctx, b)
			if err != nil {
				return err
			}
			return c.print(object{"ok": true, "binding": bound}, func(w io.Writer) {
				fmt.Fprintf(w, "Bound %s to %s. `reins trust` accepts the policy there.\n", bound.Worktree, bound.Control)
			})
		}),
	}
	bindingFlags(cmd, &b)
	cobra.CheckErr(cmd.MarkFlagRequired("control"))
	cmd.AddCommand(&cobra.Command{
		Use:     "list",
		Short:   "List the bound checkouts",
		Example: "  reins bind list",
		Args:    cobra.NoArgs,
		RunE: c.do(func(_ context.Context, a *app.App, _ []string) error {
			bindings, err := a.Bindings()
			if err != nil {
				return err
			}
			return c.print(object{"bindings": bindings}, func(w io.Writer) {
				if len(bindings) == 0 {
					fmt.Fprintln(w, "No checkout is bound. `reins bind --control DIR` binds this one.")
					return
				}
				rows := [][]string{{"ID", "WORKTREE", "CONTROL", "STATE", "ALIAS"}}
				for _, b := range bindings {
					rows = append(rows, []string{b.ID, b.Worktree, b.Control, b.State, b.Alias})
				}
				table(w, rows)
			})
		}),
	}, &cobra.Command{
		Use:     "remove",
		Short:   "Remove this checkout's binding, leaving its folders as they are",
		Example: "  reins bind remove",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			removed, err := a.Unbind(ctx)
			if err != nil {
				return err
			}
			return c.print(object{"ok": true, "binding": removed}, func(w io.Writer) { fmt.Fprintf(w, "Removed the binding %s.\n", removed.ID) })
		}),
	})
	return cmd
}
