package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
)

func (c *cli) harnessesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "harnesses",
		Short:   "List the agents that Reins can run, and what each can enforce",
		Example: "  reins harnesses --json",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			reports, err := a.Harnesses(ctx, "")
			if err != nil {
				return err
			}
			return c.print(object{"harnesses": reports}, func(w io.Writer) {
				for _, h := range reports {
					describeHarness(w, h)
				}
			})
		}),
	}
}

func describeHarness(w io.Writer, h app.HarnessReport) {
	fmt.Fprintln(w, strings.TrimSpace(h.Name+" "+h.Version))
	if !h.Ready {
		field(w, "not ready", strings.TrimPrefix(h.Message, h.Name+" is not ready: ")+"\n"+h.Remedy)
		field(w, "notes", strings.Join(h.Notes, "\n"))
		return
	}
	field(w, "paid by", h.Billing.String())
	can := h.Capabilities
	var takes []string
	for _, option := range []struct {
		has  bool
		flag string
	}{
		{can.Write, "--write"}, {can.OutputSchema, "--output-schema"}, {can.AllowTools, "--allow-tool"}, {can.DenyTools, "--deny-tool"},
		{can.Subagents, "--allow-subagents"}, {can.MCP, "--mcp-server"}, {can.Secrets, "--secret"}, {can.Resume, "--continue"},
		{can.Usage, "--max-tokens --max-cost"},
	} {
		if option.has {
			takes = append(takes, option.flag)
		}
	}
	networks := []string{"none"}
	for _, mode := range can.Networks {
		networks = append(networks, string(mode))
	}
	field(w, "takes", strings.Join(takes, " "))
	field(w, "--network", strings.Join(networks, ", "))
	field(w, "--effort", strings.Join(can.Efforts, ", "))
	field(w, "notes", strings.Join(h.Notes, "\n"))
}

func (c *cli) modelsCommand() *cobra.Command {
	var live bool
	cmd := &cobra.Command{
		Use:     "models [HARNESS]",
		Short:   "List models and their prices",
		Example: "  reins models codex --live",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			models, err := a.Models(ctx, strings.Join(args, ""), live)
			if err != nil {
				return err
			}
			return c.print(object{"models": models}, func(w io.Writer) {
				if len(models) == 0 {
					fmt.Fprintf(w, "No models are listed. `reins doctor %s` says whether it is ready.\n", strings.Join(args, ""))
					return
				}
				rows := [][]string{{"MODEL", "HARNESS", "$ PER MILLION IN / OUT", "PRICED"}}
				for _, m := range models {
					row := []string{m.Name, m.Harness, "unknown", ""}
					if m.Default {
						row[1] += " (default)"
					}
					if p := m.Price; p != nil {
						row[2], row[3] = fmt.Sprintf("%g / %g", p.Input, p.Output), strings.TrimSpace(filepath.Base(p.Source)+" "+p.Date)
						if len(p.Peak) > 0 {
							row[2] += fmt.Sprintf(", off-peak ×%g", p.OffPeak)
						}
					}
					rows = append(rows, row)
				}
				// A model's name stays whole, to be copied.
				table(w, fitTo(cmp.Or(c.terminalWidth(), screenWidth), c.fitLast(rows), 1))
			})
		}),
	}
	cmd.Flags().BoolVar(&live, "live", false, "ask each harness's service for its list too")
	return cmd
}
