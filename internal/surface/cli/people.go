package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/govern/access"
	"github.com/reins/reins/internal/scope"
)

func (c *cli) tokenCommand() *cobra.Command {
	return group("token", "Let people use your server", c.tokenCreateCommand(), c.tokenListCommand(), c.tokenRevokeCommand())
}

func (c *cli) tokenCreateCommand() *cobra.Command {
	p, ttl := access.Person{Role: access.Viewer}, time.Duration(0)
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a token for a person, and print it once",
		Example: "  reins token create ci --role operator --namespace payments --root /srv/payments --expires 720h",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			p.Name = args[0]
			t, secret, err := a.CreateToken(ctx, p, ttl)
			if err != nil {
				return err
			}
			c.notef("Token %s makes %s %s in %s. Only its hash is kept, so copy it now.", t.ID, t.Name, t.Role, t.Namespace)
			return c.print(struct {
				access.Token
				Secret string `json:"token"`
			}{t, secret}, func(w io.Writer) { fmt.Fprintln(w, secret) })
		}),
	}
	choiceFlag(cmd, &p.Role, "role", "what they may do", "viewer", "operator", "approver")
	cmd.Flags().StringVar(&p.Namespace, "namespace", "", "the `NAME` of their team (default: the namespace setting)")
	cmd.Flags().StringArrayVar(&p.Roots, "root", nil, "keep their workspaces in `DIR` (default: run.allowed_roots, or the server's folder)")
	cmd.Flags().Var(durationOf(&ttl, 0), "expires", "end it after this `TIME` (default: never)")
	return cmd
}

func (c *cli) tokenListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the tokens of every namespace",
		Example: "  reins token list",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			tokens, err := a.Tokens(ctx)
			if err != nil {
				return err
			}
			return c.print(object{"tokens": tokens}, func(w io.Writer) {
				if len(tokens) == 0 {
					fmt.Fprintln(w, "No tokens. Make one with: reins token create NAME --role operator")
					return
				}
				rows := [][]string{{"ID", "NAME", "ROLE", "NAMESPACE", "STATE", "ROOTS"}}
				for _, t := range tokens {
					rows = append(rows, []string{t.ID, t.Name, string(t.Role), t.Namespace, tokenState(t), strings.Join(t.Roots, ", ")})
				}
				table(w, rows)
			})
		}),
	}
}

func tokenState(t access.Token) string {
	switch {
	case !t.RevokedAt.IsZero():
		return "revoked"
	case t.Err(time.Now()) != nil:
		return "expired"
	case !t.ExpiresAt.IsZero():
		return "until " + t.ExpiresAt.Local().Format(time.DateTime)
	}
	return "active"
}

func (c *cli) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "End a token, with its sessions and streams",
		Example: "  reins token revoke k3v9",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			t, err := a.RevokeToken(ctx, args[0])
			if err != nil {
				return err
			}
			return c.print(t, func(w io.Writer) { fmt.Fprintf(w, "Token %s of %s is revoked.\n", t.ID, t.Name) })
		}),
	}
}

func (c *cli) auditCommand() *cobra.Command {
	var namespace, actor string
	var page scope.Page
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "List who approved, changed or was refused what, newest first",
		Example: "  reins audit --namespace payments --actor ci",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			if page.Limit < 1 {
				return fault.New(fault.Usage, "--limit is %d", page.Limit).Fix("Ask for at least one entry.")
			}
			entries, next, err := a.AuditLog(ctx, namespace, actor, page)
			if err != nil {
				return err
			}
			return c.print(object{"entries": entries, "next_cursor": next}, func(w io.Writer) {
				if listAudit(w, c.terminalWidth(), entries); next != "" {
					fmt.Fprintf(w, "For older entries, add --cursor %s.\n", next)
				}
			})
		}),
	}
	cmd.Flags().StringVar(&namespace, "namespace", "", "list that of `NAME` (default: the namespace setting)")
	cmd.Flags().StringVar(&actor, "actor", "", "only what `NAME` did")
	cmd.Flags().IntVar(&page.Limit, "limit", 100, "list at most `N`")
	cmd.Flags().StringVar(&page.Cursor, "cursor", "", "go on from where an earlier list ended")
	return cmd
}

// listAudit fits a terminal's width. A pipe, whose width is 0, gets every word.
func listAudit(w io.Writer, width int, entries []access.Entry) {
	rows := [][]string{{"TIME", "WHO", "ACTION", "TARGET", "OUTCOME", "VIA"}}
	for _, e := range entries {
		rows = append(rows, []string{e.Time.Local().Format(time.DateTime), e.Actor, e.Action, e.Target, e.Outcome, e.Via})
	}
	if width > 0 {
		rows = fitTo(width, rows, 1, 2, 3, 4, 5)
	}
	table(w, rows)
}
