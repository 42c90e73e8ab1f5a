package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) agentsCommand() *cobra.Command {
	cmd := group("agents", "Keep saved agents: instructions, harness, model, tools and delegates",
		&cobra.Command{
			Use: "list", Short: "List your agents and this project's", Example: "  reins agents list", Args: cobra.NoArgs,
			RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
				agents, err := a.Agents(ctx)
				if err != nil {
					return err
				}
				return c.print(object{"agents": agents}, func(w io.Writer) { listAgents(w, agents) })
			}),
		},
		&cobra.Command{
			Use: "show NAME", Short: "Show an agent", Example: "  reins agents show reviewer", Args: cobra.ExactArgs(1),
			RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
				found, err := a.Agent(ctx, args[0])
				if err != nil {
					return err
				}
				return c.print(found, func(w io.Writer) { describeAgent(w, found) })
			}),
		},
		c.createAgentCommand(),
		&cobra.Command{
			Use: "delete NAME", Short: "Delete an agent's file", Example: "  reins agents delete reviewer", Args: cobra.ExactArgs(1),
			RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
				path, err := a.DeleteAgent(ctx, args[0])
				if err != nil {
					return err
				}
				return c.print(object{"ok": true, "path": path}, func(w io.Writer) { fmt.Fprintf(w, "Deleted %s.\n", path) })
			}),
		},
		c.trustAgentCommand(),
	)
	cmd.AddCommand(c.grantCommands()...)
	cmd.Example = "  reins agents create reviewer \"Report bugs, worst first.\" --harness codex\n  reins run --agent reviewer \"review the last commit\""
	return cmd
}

func listAgents(w io.Writer, agents []agent.Agent) {
	if len(agents) == 0 {
		fmt.Fprintln(w, "No agents. `reins agents create` makes one.")
		return
	}
	rows := [][]string{{"NAME", "FROM", "HARNESS", "MODE", "DESCRIPTION"}}
	for _, a := range agents {
		about := text.Line(a.Description, 60)
		if a.Problem != nil {
			about = "cannot be used: " + text.Line(a.Problem.Message, 300)
		}
		rows = append(rows, []string{a.Name, agentSource(a), strings.TrimSpace(cmp.Or(a.Harness, "auto") + " " + text.Line(a.Model, 40)), a.Mode, about})
	}
	table(w, rows)
}

func agentSource(a agent.Agent) string {
	switch {
	case !a.Project:
		return "you"
	case a.Trusted:
		return "project"
	}
	return "project, not trusted"
}

func describeAgent(w io.Writer, a agent.Agent) {
	fmt.Fprintf(w, "Agent %s\n", a.Name)
	field(w, "file", a.Path)
	field(w, "from", agentSource(a))
	field(w, "digest", a.Digest[:12])
	markdown, _ := a.Markdown() // strings and numbers always encode
	fmt.Fprint(w, "\n", markdown)
}

func (c *cli) createAgentCommand() *cobra.Command {
	var p agent.Profile
	var d agent.Draft
	var write, readOnly bool
	cmd := &cobra.Command{
		Use:   "create NAME [INSTRUCTIONS]",
		Short: "Save an agent as a Markdown file",
		Long:  "Save an agent as a Markdown file, which you can then edit. INSTRUCTIONS may be - for standard input.",
		Example: `  reins agents create reviewer "Report bugs, worst first." --harness codex --read-only
  reins agents create lead --harness claude-code --delegate reviewer --delegate codex --project`,
		Args: cobra.RangeArgs(1, 2),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) (err error) {
			if d.Name = args[0]; len(args) == 2 {
				if p.Instructions, err = c.textArg(args[1]); err != nil {
					return err
				}
			}
			if write || readOnly {
				p.Write = &write
			}
			if d.Markdown, err = p.Markdown(); err != nil {
				return err
			}
			saved, err := a.SaveAgent(ctx, d)
			if err != nil {
				return err
			}
			return c.print(saved, func(w io.Writer) {
				fmt.Fprintf(w, "Saved %s.\nRun it with: reins run --agent %s TEXT\n", saved.Path, saved.Name)
			})
		}),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&p.Description, "description", "", "one `LINE` that tells people and coordinators what it is for")
	f.StringVar(&p.Harness, "harness", "", "the `NAME` of the harness that runs it")
	f.StringVar(&p.Model, "model", "", "the `MODEL` to use on that harness")
	f.StringVar(&p.Effort, "effort", "", "the `LEVEL` of reasoning, such as low or high")
	choiceFlag(cmd, &p.Memory, "memory", "the `SCOPE` that it recalls", "all", "repo", "off")
	choiceFlag(cmd, &p.Mode, "mode", "the `MODE`, which otherwise follows from --delegate", agent.Runtime, agent.Delegate)
	f.StringArrayVar(&p.Delegates, "delegate", nil, "let it hand work to the agent or harness `NAME`")
	f.IntVar(&p.MaxParallel, "max-parallel", 0, "let `N` delegates work at once (default 4)")
	f.StringArrayVar(&p.Tools, "allow-tool", nil, "offer only each `TOOL` named")
	f.StringArrayVar(&p.DenyTools, "deny-tool", nil, "withhold `TOOL`")
	f.StringArrayVar(&p.Connections, "connect", nil, "offer the tools of the connection `NAME`")
	f.BoolVar(&write, "write", false, "its runs ask to edit")
	f.BoolVar(&readOnly, "read-only", false, "it never edits, whatever a run allows")
	f.Var((*soleValue)(&p.Verify), "verify", "run `CMD` on the host after it stops")
	f.BoolVar(&d.Project, "project", false, "save it in the repository, for the team")
	f.BoolVar(&d.Replace, "replace", false, "overwrite an agent of the same name")
	cmd.MarkFlagsMutuallyExclusive("write", "read-only")
	return cmd
}

func (c *cli) trustAgentCommand() *cobra.Command {
	var digest string
	cmd := &cobra.Command{
		Use:     "trust NAME",
		Short:   "Accept one of this repository's agents as it now stands",
		Example: "  reins agents trust lead\n  reins agents trust lead --digest 3f9a1c07be52",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			found, err := a.Agent(ctx, args[0])
			if err != nil {
				return err
			}
			if digest == "" && !found.Trusted {
				var shown strings.Builder
				describeAgent(&shown, found)
				if c.notef("%s", &shown); !c.interactive() || !c.confirm(ctx, "Trust this agent?") {
					return fault.New(agent.CodeUntrusted, "the agent %s was not trusted", found.Name).
						Fix("To accept it as shown: reins agents trust %s --digest %.12s", found.Name, found.Digest)
				}
			}
			if found, err = a.TrustAgent(ctx, found.Name, cmp.Or(digest, found.Digest)); err != nil {
				return err
			}
			return c.print(found, func(w io.Writer) { fmt.Fprintf(w, "Trusted %s until its file changes.\n", found.Name) })
		}),
	}
	cmd.Flags().StringVar(&digest, "digest", "", "accept without asking, if the agent's digest begins with `HEX`")
	return cmd
}
