package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) runCommand() *cobra.Command {
	var req harness.Request
	var schemaFile string
	var start startOptions
	cmd := &cobra.Command{
		Use:   "run TEXT",
		Short: "Take a task to a verified result",
		Long: `Run an agent on a task, with this project's memory, and check its work.

A run is read-only and offline unless you allow more. --write, --secret and
--network need approval: on a terminal you are asked, and otherwise the run
waits and the exit status is 3. TEXT may be - for standard input.`,
		Example: `  reins run "where is the retry logic?"
  reins run "fix the failing test" --write --verify "go test ./..." --repair 2
  reins run "upgrade the router" --isolate --network full --setup "npm ci" --verify "npm test"`,
		Args: cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) (err error) {
			if req.Task, err = c.textArg(args[0]); err != nil {
				return err
			}
			if req.OutputSchema, err = readSchema(schemaFile); err != nil {
				return err
			}
			if start.detach {
				req = a.Detached(req)
			}
			r, err := a.Submit(ctx, req)
			if err != nil {
				return err
			}
			return c.start(ctx, a, r, start)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&req.Harness, "harness", "auto", "the `NAME` of the agent to run")
	f.StringVar(&req.Agent, "agent", "", "the `NAME` of a saved agent, whose file fills in what the flags leave open")
	addRunFlags(cmd, &req, &start)
	cmd.PreRun = func(*cobra.Command, []string) { leaveNetworkOpen(cmd, &req) }
	f.StringVar(&schemaFile, "output-schema", "", "make the answer fit the JSON Schema in `FILE`")
	f.StringVar(&req.Continue, "continue", "", "carry on the conversation of the run `ID`")
	f.BoolVar(&req.AllowDirty, "allow-dirty", false, "start from uncommitted work")
	f.BoolVar(&req.Scratch, "scratch", false, "work in a new empty folder")
	complete(cmd, "harness", append(app.BuiltInHarnesses(), "auto")...)
	return cmd
}

// addRunFlags adds the flags of every command that starts a run.
func addRunFlags(cmd *cobra.Command, req *harness.Request, start *startOptions) {
	f := cmd.Flags()
	f.SortFlags = false
	f.StringSliceVar(&req.Fallback, "fallback", nil, "if the harness is rate-limited or down, try each `NAME[:MODEL]` in order")
	f.StringVar(&req.Model, "model", "", "the `MODEL` to use instead of the harness's default")
	f.StringVar(&req.Effort, "effort", "", "the `LEVEL` of reasoning, such as low or high")

	f.BoolVar(&req.Write, "write", false, "edit in place, behind a snapshot")
	f.BoolVar(&req.Isolate, "isolate", false, "edit a separate worktree, to apply or discard later")
	f.Var((*soleValue)(&req.Setup), "setup", "run `CMD` in the new worktree first")
	f.Var((*soleValue)(&req.Verify), "verify", "run `CMD` on the host after the agent stops")
	f.IntVar(&req.Repair, "repair", 0, "hand a failed check back up to `N` times")

	f.StringVar((*string)(&req.Network), "network", "none", "the `MODE` of the agent's tools: none, restricted or full")
	f.StringArrayVar(&req.Secrets, "secret", nil, "give the agent's commands the variable `NAME`")
	f.StringArrayVar(&req.Roots, "add-dir", nil, "give `DIR` the access that the workspace has")
	f.StringArrayVar(&req.AllowTools, "allow-tool", nil, "offer only each `TOOL` named")
	f.StringArrayVar(&req.DenyTools, "deny-tool", nil, "withhold `TOOL`")
	f.StringArrayVar(&req.MCPServers, "mcp-server", nil, "connect the MCP server `NAME`")
	f.StringArrayVar(&req.Connections, "connect", nil, "offer the tools of the connection `NAME`, through Reins")
	choiceFlag(cmd, &req.MCPAccess, "mcp-access", "the `LEVEL` of access to Reins's own tools", "none", "read_only", "governed_write")
	choiceFlag(cmd, &req.Memory, "memory", "the `SCOPE` that is recalled; off also keeps nothing", "all", "repo", "off")
	f.BoolVar(&req.Subagents, "allow-subagents", false, "let the agent start subagents")

	f.Var(durationOf(&req.Budget.Timeout, 0), "timeout", "the longest `TIME` for the whole run (default: run.timeout)")
	f.Var(durationOf(&req.Budget.Idle, 0), "idle-timeout", "the longest `TIME` of silence (default: run.idle)")
	f.IntVar(&req.Budget.MaxSteps, "max-steps", 0, "stop after `N` tool calls")
	f.Int64Var(&req.Budget.MaxTokens, "max-tokens", 0, "stop after `N` tokens")
	f.Float64Var(&req.Budget.MaxCostUSD, "max-cost", 0, "stop after `USD` at list prices")
	f.StringVar(&req.Worker, "worker", "", "send it to a worker with `LABEL`, or to any, or to none")
	start.addFlags(cmd)
	f.StringVar(&start.approver, "approve-as", "", "approve at once, as `NAME`")

	complete(cmd, "network", "none", "restricted", "full")
}

// leaveNetworkOpen lets a saved agent choose the network mode, unless the flag did.
func leaveNetworkOpen(cmd *cobra.Command, req *harness.Request) {
	if !cmd.Flags().Changed("network") {
		req.Network = ""
	}
}

func readSchema(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	f, err := os.Open(path)
	var schema []byte
	if err == nil {
		defer f.Close()
		schema, err = io.ReadAll(io.LimitReader(text.NewReader(f), maxText))
	}
	if err == nil && len(schema) == 0 {
		err = fmt.Errorf("%s is empty", path)
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot read the output schema: %w", err).Fix("Name a file that holds a JSON Schema.")
	}
	return schema, nil
}

func (c *cli) retryCommand() *cobra.Command {
	var start startOptions
	var allowDirty bool
	cmd := &cobra.Command{
		Use:     "retry ID",
		Short:   "Run the request of an earlier run again",
		Example: "  reins retry last --allow-dirty",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			r, err := a.Retry(ctx, args[0], allowDirty)
			if err != nil {
				return err
			}
			return c.start(ctx, a, r, start)
		}),
	}
	start.addFlags(cmd)
	cmd.Flags().StringVar(&start.approver, "approve-as", "", "approve at once, as `NAME`")
	cmd.Flags().BoolVar(&allowDirty, "allow-dirty", false, "start from what the earlier run left")
	return cmd
}

// executeCommand is the process that --detach leaves behind.
func (c *cli) executeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "execute ID",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			_, err := a.Execute(ctx, args[0], nil)
			return err
		}),
	}
}
