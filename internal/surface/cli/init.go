package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/scaffold"
)

func (c *cli) initCommand() *cobra.Command {
	var opts app.InitOptions
	var consent consent
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Find the project's commands and write its policy",
		Long: "Init reads the project's manifests, Makefiles and CI files, shows the policy that it would\n" +
			"write, and on approval writes and trusts exactly that. It runs none of the commands.",
		Example: "  reins init\n  reins init --test-command \"make test\" --yes\n  reins init --full --control ../shop-policy",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) error {
		if cmd.Flags().Changed("test-command") && strings.TrimSpace(opts.Test) == "" {
			return fault.New(fault.Usage, "--test-command is empty").Fix("Name the command that runs the tests, or leave the flag out.")
		}
		plan, err := a.PlanInit(ctx, opts)
		if err != nil {
			return err
		}
		digest, err := c.obtain(ctx, consent, plan.Digest, "Write and trust this policy?", initResult{Plan: plan},
			func(w io.Writer) { describeInit(w, plan) })
		if err != nil {
			return err
		}
		if plan, err = a.Init(ctx, opts, digest); err != nil {
			return err
		}
		return c.print(initResult{true, true, plan}, func(w io.Writer) {
			path := filepath.Join(plan.Control, policy.File)
			if len(plan.Files) == 0 {
				fmt.Fprintf(w, "Nothing changed: %s is in place and trusted.\n", path)
				return
			}
			fmt.Fprintf(w, "Wrote and trusted %s\n", path)
			describeCommands(w, plan.Policy)
			if opts.Full {
				fmt.Fprintln(w, "It is a draft: answer the questions in manifest.toml, then run `reins policy ready`.")
			}
			fmt.Fprintln(w, "Commit it to share it. `reins check` runs it, and so does `reins run --write`.")
		})
	})
	flags := cmd.Flags()
	flags.Var((*soleValue)(&opts.Test), "test-command", "run the tests with `CMD`, and discover nothing")
	flags.StringVar(&opts.Lint, "lint-command", "", "lint with `CMD`")
	flags.StringVar(&opts.Typecheck, "typecheck-command", "", "check types with `CMD`")
	flags.StringVar(&opts.Build, "build-command", "", "build with `CMD`")
	flags.StringVar(&opts.Base, "base", "", "compare work with `REF` (default: the default branch)")
	flags.BoolVar(&opts.Full, "full", false, "write the full scaffold, with its eight policy modules")
	flags.BoolVar(&opts.Force, "force", false, "replace a policy that is there")
	bindingFlags(cmd, &opts.Binding)
	consent.flags(cmd)
	return cmd
}

type initResult struct {
	OK      bool `json:"ok"`
	Applied bool `json:"applied"`
	scaffold.Plan
}

func describeInit(w io.Writer, plan scaffold.Plan) {
	fmt.Fprintln(w, "Commands:")
	var rows [][]string
	for _, f := range plan.Commands {
		rows = append(rows, []string{"  " + f.ID, f.Run, "(" + f.Source + ")"})
	}
	table(w, rows)
	if plan.Binding != nil {
		fmt.Fprintf(w, "Bind %s to %s\n", plan.Binding.Worktree, plan.Control)
	}
	for _, f := range plan.Files {
		fmt.Fprintf(w, "Write %s\n", filepath.Join(plan.Control, f.Path))
		if f.Path == policy.File {
			for line := range strings.Lines(f.Content) {
				fmt.Fprint(w, "    ", line)
			}
		}
	}
}
