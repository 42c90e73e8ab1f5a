package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/remember/precheck"
)

func addPackFlags(cmd *cobra.Command) *pack.Request {
	req := &pack.Request{}
	cmd.Flags().StringVar(&req.Task, "task", "", "what the work is")
	cmd.Flags().StringVar(&req.Path, "path", "", "put the records that are bound to this path first")
	cmd.Flags().IntVar(&req.TokenBudget, "token-budget", 0, "the most that the pack may take (default: the memory.token_budget setting)")
	cmd.Flags().BoolVar(&req.IncludeLocal, "include-local", false, "add your local records")
	cmd.Flags().BoolVar(&req.IncludeSession, "include-session", false, "add your session records")
	return req
}

func describePack(c pack.Context) string {
	if c.Budget.Truncated {
		return cmp.Or(c.Prompt, "No record fits the token budget.")
	}
	return cmp.Or(c.Prompt, "No relevant memory.")
}

func (c *cli) contextCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "context --task TEXT",
		Short:   "Print the team's memory for a task, ready for a prompt",
		Example: `  reins context --task "edit the frontend" --path apps/web --token-budget 1200`,
		Args:    cobra.NoArgs,
	}
	req := addPackFlags(cmd)
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) (err error) {
		if req.Task, err = c.textArg(req.Task); err != nil {
			return err
		}
		built, err := a.Context(ctx, *req)
		if err != nil {
			return err
		}
		return c.print(built, func(w io.Writer) { fmt.Fprintln(w, describePack(built)) })
	})
	return cmd
}

func (c *cli) precheckCommand() *cobra.Command {
	var plan precheck.Plan
	cmd := &cobra.Command{
		Use:   "precheck",
		Short: "Warn of the remembered risks and failures that bear on planned work",
		Example: `  reins precheck --command "npm install"
  reins precheck --path billing/invoice.go --action "change the rounding"`,
		Args: cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			warnings, err := a.Precheck(ctx, plan)
			if err != nil {
				return err
			}
			return c.print(object{"warnings": warnings}, func(w io.Writer) {
				if len(warnings) == 0 {
					fmt.Fprintln(w, "No memory warnings.")
				}
				for _, warning := range warnings {
					label := string(warning.Type)
					if warning.Stale {
						label += ", stale"
					}
					fmt.Fprintf(w, "%s [%s] (%s) %s\n  %s\n", warning.Severity, warning.RecordID, label,
						strings.ReplaceAll(warning.Message, "\n", "\n  "), warning.NextStep)
				}
			})
		}),
	}
	cmd.Flags().Var((*soleValue)(&plan.Command), "command", "the shell command that is about to run")
	cmd.Flags().Var((*soleValue)(&plan.Path), "path", "the file or folder that is about to change")
	cmd.Flags().Var((*soleValue)(&plan.Action), "action", "what is about to be done, in plain words")
	cmd.Flags().StringVar(&plan.ScopeKind, "scope-kind", "", "only records with this scope label")
	return cmd
}
