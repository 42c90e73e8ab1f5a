package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/connect"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) connectionsCommand() *cobra.Command {
	cmd := group("connections", "Connect remote MCP servers, whose tokens no agent sees",
		&cobra.Command{
			Use: "add NAME URL", Short: "Add a server", Example: "  reins connections add notion https://mcp.notion.com/mcp", Args: cobra.ExactArgs(2),
			RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
				return c.printDone(a.AddConnection(ctx, args[0], args[1]), "Added. If it needs a login: reins connections login "+args[0])
			}),
		},
		c.loginCommand(),
		&cobra.Command{
			Use: "list", Short: "List the servers", Example: "  reins connections list", Args: cobra.NoArgs,
			RunE: c.do(c.listConnections),
		},
		&cobra.Command{
			Use: "tools NAME", Short: "Ask a server what it offers", Example: "  reins connections tools notion", Args: cobra.ExactArgs(1),
			RunE: c.do(c.listConnectedTools),
		},
		c.callsCommand(),
		&cobra.Command{
			Use: "remove NAME", Short: "Forget a server and its tokens", Example: "  reins connections remove notion", Args: cobra.ExactArgs(1),
			RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
				return c.printDone(a.RemoveConnection(ctx, args[0]), "Removed, with its tokens.")
			}),
		},
	)
	cmd.Example = "  reins connections login notion\n  reins run \"what does the launch plan say?\" --connect notion"
	return cmd
}

func (c *cli) loginCommand() *cobra.Command {
	var how connect.Login
	var fromStdin bool
	cmd := &cobra.Command{
		Use:     "login NAME",
		Short:   "Sign in to a server in your browser",
		Example: "  reins connections login notion\n  gh auth token | reins connections login github --token-stdin",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) (err error) {
			if fromStdin {
				if how.Token, err = c.textArg("-"); err != nil {
					return err
				} else if how.Token == "" {
					return fault.New(fault.Usage, "standard input holds no token").Fix("Pipe the token in, or drop --token-stdin.")
				}
			}
			how.ClientSecret = os.Getenv("REINS_CLIENT_SECRET")
			how.Visit = func(address string) { c.notef("To sign in to %s, open:\n\n  %s\n", args[0], address) }
			needed, err := a.LoginConnection(ctx, args[0], how)
			if !needed {
				return c.printDone(err, "The server asks for no login.")
			}
			return c.printDone(err, "Signed in.")
		}),
	}
	cmd.Flags().StringVar(&how.ClientID, "client-id", "", "the `ID` of a client that you registered; its secret is read from REINS_CLIENT_SECRET")
	cmd.Flags().IntVar(&how.Port, "port", 0, "the `PORT` that the browser is sent back to (default: any)")
	cmd.Flags().BoolVar(&fromStdin, "token-stdin", false, "read a bearer token from standard input, in place of OAuth")
	return cmd
}

func (c *cli) listConnections(ctx context.Context, a *app.App, _ []string) error {
	all, err := a.Connections(ctx)
	if err != nil {
		return err
	}
	return c.print(object{"connections": all}, func(w io.Writer) {
		rows := [][]string{{"NAME", "SIGNED IN", "URL"}}
		for _, one := range all {
			rows = append(rows, []string{one.Name, fmt.Sprint(one.SignedIn), one.URL})
		}
		if len(all) == 0 {
			rows = [][]string{{"No connections. `reins connections add NAME URL` adds one."}}
		}
		table(w, rows)
	})
}

func (c *cli) listConnectedTools(ctx context.Context, a *app.App, args []string) error {
	tools, err := a.ConnectedTools(ctx, args[0])
	if err != nil {
		return err
	}
	return c.print(object{"tools": tools}, func(w io.Writer) {
		rows := [][]string{{"TOOL", "A CALL", "DESCRIPTION"}}
		for _, t := range tools {
			effect := "needs approval"
			if t.ReadOnly {
				effect = "only reads"
			}
			rows = append(rows, []string{text.Line(t.Name, 60), effect, text.Line(t.Description, 80)})
		}
		table(w, c.unwrapped(rows))
	})
}

func (c *cli) callsCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use: "calls", Short: "List the calls that agents asked for, newest first", Example: "  reins connections calls --limit 100", Args: cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			calls, err := a.ToolCalls(ctx, "", limit)
			if err != nil {
				return err
			}
			return c.print(object{"calls": calls}, func(w io.Writer) {
				rows := [][]string{{"CALL", "WHEN", "STATUS", "RUN", "AGENT", "TOOL", "ARGUMENTS"}}
				for _, one := range calls {
					rows = append(rows, []string{
						one.ID[:8], one.CreatedAt.Local().Format(time.DateTime), string(one.Status), text.Head(one.RunID, 8), one.Agent,
						text.Line(one.Connection+" "+one.Tool, 60), text.Line(one.Arguments, 60),
					})
				}
				if len(calls) == 0 {
					rows = [][]string{{"No calls."}}
				}
				table(w, rows)
			})
		}),
	}
	limitFlag(cmd, &limit, 20, "list at most `N`; 0 lists all")
	return cmd
}
