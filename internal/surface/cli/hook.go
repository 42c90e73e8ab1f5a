package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
)

// hookCommand documents `reins hook`. [Main] serves a call that is well formed
// before any command is built, so only the others come here.
func (c *cli) hookCommand() *cobra.Command {
	// Status 2, that of wrong usage, would block the agent.
	misused := func() error {
		c.started = true
		return fault.New(fault.Invalid, "`reins hook` takes claude-code or codex, and then only --from NAME").
			Fix("`reins install claude-code` or `reins install codex` writes the right command.")
	}
	cmd := &cobra.Command{
		Use:     "hook claude-code|codex",
		Short:   "Answer an agent's hook, whose payload is on standard input",
		Example: "  reins hook claude-code < payload.json",
		RunE:    func(*cobra.Command, []string) error { return misused() },
	}
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return misused() })
	cmd.Flags().String("from", "", "`NAME` this installation, so that beside another the hook acts once")
	cmd.AddCommand(&cobra.Command{
		Use:     "check",
		Short:   "Run the checks that stopped sessions are waiting for",
		Example: "  reins hook check",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE:    c.do(func(ctx context.Context, a *app.App, _ []string) error { return a.CheckSessions(ctx) }),
	})
	return cmd
}
