package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) grantCommands() []*cobra.Command {
	var offer agent.Offer
	grant := &cobra.Command{
		Use:     "grant NAME",
		Short:   "Approve an agent's runs in this checkout in advance, for a time",
		Example: `  reins agents grant lead --write --for 2h --approver "$USER"`,
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			offer.Agent = args[0]
			return c.printGrant(a.Grant(ctx, offer))
		}),
	}
	grant.Flags().BoolVar(&offer.Write, "write", false, "cover edits")
	choiceFlag(grant, &offer.Network, "network", "cover this network `MODE`", "none", "restricted", "full")
	grant.Flags().Var(durationOf(&offer.For, agent.DefaultGrant), "for", "the `TIME` until it expires")
	grant.Flags().StringVar(&offer.Approver, "approver", "", "the `NAME` to record on each run that it approves")
	return []*cobra.Command{grant, {
		Use: "grants", Short: "List your grants", Example: "  reins agents grants", Args: cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			grants, err := a.Grants(ctx)
			if err != nil {
				return err
			}
			return c.print(object{"grants": grants}, func(w io.Writer) { listGrants(w, grants...) })
		}),
	}, {
		Use: "revoke GRANT_ID", Short: "End a grant", Example: "  reins agents revoke 4be1", Args: cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			return c.printGrant(a.RevokeGrant(ctx, args[0]))
		}),
	}}
}

func (c *cli) printGrant(g agent.Grant, err error) error {
	if err != nil {
		return err
	}
	return c.print(g, func(w io.Writer) { listGrants(w, g) })
}

func listGrants(w io.Writer, grants ...agent.Grant) {
	rows := [][]string{{"GRANT", "AGENT", "FILES", "NETWORK", "UNTIL", "BY", "CHECKOUT"}}
	for _, g := range grants {
		files := "read"
		if g.Write {
			files = "edit"
		}
		until := g.Status
		if until == "active" {
			until = g.ExpiresAt.Local().Format("2006-01-02 15:04")
		}
		rows = append(rows, []string{text.Head(g.ID, 8), g.Agent, files, string(g.Network), until, g.Approver, g.Checkout})
	}
	rows = fit(rows, 1, 5, 6)
	if len(grants) == 0 {
		rows = [][]string{{"No grants."}}
	}
	table(w, rows)
}
