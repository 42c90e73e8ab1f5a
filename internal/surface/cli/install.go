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
	"github.com/reins/reins/internal/host/install"
	"github.com/reins/reins/internal/surface/mcp"
)

func installFlags(cmd *cobra.Command, opts *app.InstallOptions) {
	cmd.ValidArgs = install.Clients()
	cmd.Flags().BoolVar(&opts.Project, "project", false, "use this project's settings, which a team shares, and not yours")
	cmd.Flags().StringVar(&opts.Plugin, "plugin", "", "use a plugin marketplace in `DIR`")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "say what would change, and change nothing")
	cmd.MarkFlagsMutuallyExclusive("project", "plugin")
}

type installResult struct {
	OK     bool `json:"ok"`
	DryRun bool `json:"dry_run"`
	install.Report
}

func (c *cli) installCommand() *cobra.Command {
	var opts app.InstallOptions
	cmd := &cobra.Command{
		Use:   "install AGENT",
		Short: "Add Reins to the coding agent that you already use",
		Long: "Install gives claude-code or codex the hooks, MCP server and skills of Reins; gemini,\n" +
			"opencode or cursor the MCP server; and hermes or openclaw a memory plugin.\n" +
			"All other settings stay as they are.",
		Example: "  reins install claude-code\n  reins install codex --project --dry-run",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			if len(args) == 0 {
				return fault.New(fault.Usage, "no agent is named").Fix("Name one of: %s.", strings.Join(install.Clients(), ", "))
			}
			if err := mcp.CheckSets(opts.Tools); err != nil {
				return err
			}
			report, err := a.Install(ctx, args[0], opts)
			if err != nil {
				return err
			}
			return c.print(installResult{true, opts.DryRun, report}, func(w io.Writer) {
				describeInstall(w, report, opts.DryRun)
				if len(report.Changes) == 0 {
					fmt.Fprintf(w, "Nothing changed: Reins is installed for %s.\n", report.Client)
				} else if !opts.DryRun && report.Plugin == "" {
					fmt.Fprintf(w, "Reins starts with the next session of %s. `reins doctor` checks the set-up.\n", report.Client)
				}
			})
		}),
	}
	installFlags(cmd, &opts)
	toolsFlag(cmd, &opts.Tools)
	return cmd
}

func describeInstall(w io.Writer, report install.Report, dryRun bool) {
	var rows [][]string
	for _, change := range report.Changes {
		verb := change.Action + "d"
		if dryRun {
			verb = "would " + change.Action
		}
		rows = append(rows, []string{verb, change.Path, change.What})
	}
	table(w, rows)
	for _, note := range report.Notes {
		fmt.Fprintln(w, note)
	}
}

func (c *cli) uninstallCommand() *cobra.Command {
	var opts app.InstallOptions
	var all, purge bool
	var export string
	var consent consent
	cmd := &cobra.Command{
		Use:     "uninstall AGENT",
		Short:   "Take Reins out of a coding agent, or off this machine",
		Example: "  reins uninstall codex\n  reins uninstall --all --purge --export ~/reins-memory",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			switch {
			case all == (len(args) == 1):
				return fault.New(fault.Usage, "uninstall takes one agent, or --all").Fix("The agents are: %s.", strings.Join(install.Clients(), ", "))
			case purge && !all, export != "" && !purge:
				return fault.New(fault.Usage, "--purge needs --all, and --export needs --purge").Fix("Add the flag that is missing.")
			case purge:
				return c.purge(ctx, a, consent, export, opts.DryRun)
			case all:
				return c.uninstallAll(a, opts.DryRun)
			}
			report, err := a.Uninstall(ctx, args[0], opts)
			if err != nil {
				return err
			}
			return c.print(installResult{true, opts.DryRun, report}, func(w io.Writer) {
				if describeInstall(w, report, opts.DryRun); len(report.Changes) == 0 {
					fmt.Fprintf(w, "Nothing changed: Reins is not installed there for %s.\n", report.Client)
				}
			})
		}),
	}
	installFlags(cmd, &opts)
	consent.flags(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "undo every install, in projects too")
	cmd.Flags().BoolVar(&purge, "purge", false, "with --all, also remove memory, runs, keys and settings")
	cmd.Flags().StringVar(&export, "export", "", "with --purge, first save all memory in `DIR`")
	cmd.MarkFlagsMutuallyExclusive("all", "project", "plugin")
	return cmd
}

func (c *cli) uninstallAll(a *app.App, dryRun bool) error {
	reports, err := a.UninstallAll(dryRun)
	if err != nil {
		if len(reports) > 0 && !dryRun {
			c.notef("Reins was taken out of %d other places.", len(reports))
		}
		return err
	}
	return c.print(object{"ok": true, "dry_run": dryRun, "installs": reports}, func(w io.Writer) {
		for _, report := range reports {
			describeInstall(w, report, dryRun)
		}
		if len(reports) == 0 {
			fmt.Fprintln(w, "Nothing changed: Reins is not installed anywhere.")
		}
	})
}

type purgeResult struct {
	OK     bool `json:"ok"`
	Purged bool `json:"purged"`
	app.Purge
	Export string `json:"export,omitempty"`
}

func (c *cli) purge(ctx context.Context, a *app.App, consent consent, export string, dryRun bool) error {
	plan, err := a.PlanPurge(ctx)
	if err != nil {
		return err
	}
	preview := func(w io.Writer) {
		describePurge(w, plan, true)
		if fmt.Fprintf(w, "This removes your local memory, the signing key and %d runs for good.\n", plan.Runs); export == "" {
			fmt.Fprintln(w, "To keep a copy of the memory, add --export DIR.")
		}
	}
	if dryRun {
		return c.print(purgeResult{true, false, plan, export}, preview)
	}
	digest, err := c.obtain(ctx, consent, plan.Digest, "Remove all this?", purgeResult{false, false, plan, export}, preview)
	if err != nil {
		return err
	}
	if plan, err = a.Purge(ctx, digest, export); err != nil {
		return err
	}
	return c.print(purgeResult{true, true, plan, export}, func(w io.Writer) {
		if describePurge(w, plan, false); export != "" {
			fmt.Fprintf(w, "Your memory is saved in %s.\n", export)
		}
		fmt.Fprintln(w, "The reins binary and each project's .reins folder are yours to remove.")
	})
}

func describePurge(w io.Writer, plan app.Purge, preview bool) {
	remove, keep := "removed", "kept"
	if preview {
		remove, keep = "would remove", "would keep"
	}
	for _, report := range plan.Installs {
		describeInstall(w, report, preview)
	}
	for _, path := range plan.Removes {
		fmt.Fprintf(w, "%s  %s\n", remove, path)
	}
	for _, path := range plan.Keeps {
		why := "work that no checkout has"
		if !filepath.IsAbs(path) {
			why = "other machines may use this server"
		}
		fmt.Fprintf(w, "%s  %s  %s\n", keep, path, why)
	}
}

func (c *cli) pauseCommand() *cobra.Command  { return c.switchCommand(true) }
func (c *cli) resumeCommand() *cobra.Command { return c.switchCommand(false) }

func (c *cli) switchCommand(pause bool) *cobra.Command {
	var project bool
	use, short := "resume", "Switch hooks and the MCP server on again"
	if pause {
		use, short = "pause", "Switch hooks and the MCP server off, everywhere or for one project"
	}
	cmd := &cobra.Command{
		Use:     use,
		Short:   short,
		Example: fmt.Sprintf("  reins %[1]s\n  reins %[1]s --project", use),
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			p, err := a.Pause(ctx, pause, project)
			if err != nil {
				return err
			}
			return c.print(object{"ok": true, "paused": p.Everywhere, "excluded": p.Projects}, func(w io.Writer) {
				if p.Everywhere {
					fmt.Fprintln(w, "Reins is paused everywhere, until `reins resume`.")
				} else if len(p.Projects) == 0 {
					fmt.Fprintln(w, "Reins is on everywhere.")
				}
				for _, e := range p.Projects {
					fmt.Fprintf(w, "Reins is off in %s, until `reins resume --project` there.\n", e.Folder)
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&project, "project", false, "only for this project, in all its checkouts")
	return cmd
}
