package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/escalate"
	"github.com/reins/reins/internal/engine/panel"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/host/text"
)

const cacheUsage = "answer a repeat from the cache; needs --verify, read-only and offline"

func (c *cli) cascadeCommand() *cobra.Command {
	var req harness.Request
	var tiers, harnesses []string
	var cache bool
	cmd := &cobra.Command{
		Use:   "cascade TEXT",
		Short: "Try the cheapest agent first, and a better one only if it fails",
		Long: `Give a task to each tier in turn until the host accepts an attempt. One that
fails its check is rejected, and so is an answer that is empty, leaks a tool
call, says that tests pass with nothing run, or invents a file.

Each attempt edits a fresh worktree. With --write the accepted one is applied to
your checkout; with --isolate it waits for "reins apply". A tier that nearly
always fails at this kind of task is skipped; "reins stats" shows the record.`,
		Example: `  reins cascade "fix the failing test" --tier claude-code:haiku --tier claude-code:sonnet --write --verify "go test ./..."
  reins cascade "where is the retry logic?" --tier native:qwen3:8b --tier codex`,
	}
	f := cmd.Flags()
	f.StringSliceVar(&tiers, "tier", nil, "try `HARNESS[:MODEL]`, the cheapest first (default: run.tiers)")
	f.StringSliceVar(&harnesses, "harness", nil, "the same as --tier, as in compare and race")
	f.BoolVar(&cache, "cache", false, cacheUsage)
	cmd.MarkFlagsMutuallyExclusive("tier", "harness")
	return hideFlags(c.submitCommand(cmd, &req, func(ctx context.Context, a *app.App) (workflow.Workflow, error) {
		return a.SubmitCascade(ctx, req, append(tiers, harnesses...), cache)
	}), "harness", "model", "fallback")
}

func (c *cli) panelCommand() *cobra.Command {
	var b panel.Brief
	var members, reserves, criteria []string
	var file string
	cmd := &cobra.Command{
		Use:   "panel TEXT",
		Short: "Have several agents answer from the same evidence, and make it one answer",
		Long: `Put one read-only task and one snapshot of memory to several members, and
consolidate their answers. A reserve is called only if a member fails or a
criterion is left uncovered; one that is not needed is skipped, at no cost.`,
		Example: `  reins panel "review the last commit" --harness codex --harness claude-code --consolidate model
  reins panel "review auth.go" --harness codex --reserve claude-code --criterion "roles=who may do what" --criterion expiry
  reins panel "review the last commit" --file security`,
	}
	f := cmd.Flags()
	f.StringSliceVar(&members, "harness", nil, "seat `NAME[:MODEL]`; the first is the primary")
	f.StringSliceVar(&reserves, "reserve", nil, "call `NAME[:MODEL]` only to fill a gap")
	f.StringArrayVar(&criteria, "criterion", nil, "require a finding on `ID[=TEXT]`")
	f.StringVar((*string)(&b.Mode), "consolidate", "", "the `MODE`: deterministic, structured (the default with criteria), primary or model")
	f.StringVar(&b.Synthesizer, "synthesizer", "", "have `NAME[:MODEL]` merge the answers (default: the primary)")
	f.StringVar(&file, "file", "", "read the members from `PANEL`: a path, or a name in .reins/panels")
	f.BoolVar(&b.Cache, "cache", false, cacheUsage)
	complete(cmd, "consolidate", panel.Modes()...)
	return hideFlags(c.submitCommand(cmd, &b.Request, func(ctx context.Context, a *app.App) (workflow.Workflow, error) {
		for i, entry := range append(members, reserves...) {
			b.Members = append(b.Members, panel.Member{Harness: entry, Reserve: i >= len(members)})
		}
		for _, entry := range criteria {
			id, description, _ := strings.Cut(entry, "=")
			b.Criteria = append(b.Criteria, panel.Criterion{ID: strings.TrimSpace(id), Description: strings.TrimSpace(description)})
		}
		return a.SubmitPanel(ctx, b, file)
	}), "write", "isolate", "setup", "repair", "allow-dirty", "output-schema")
}

func describeCascade(out io.Writer, w workflow.Workflow) {
	var report escalate.Report
	if describeStepTable(out, w); w.CachedFrom != "" || json.Unmarshal(w.Report, &report) != nil {
		return
	}
	for _, t := range report.Tiers {
		if t.Status != escalate.Untried {
			field(out, t.Status, strings.TrimSuffix(t.Name+": "+strings.Trim(t.Reason+"; "+t.Shortcut, "; "), ": "))
		}
	}
	if saved := report.SavedUSD; saved != nil && *saved != 0 {
		label := "saved"
		if *saved < 0 {
			label = "lost"
		}
		field(out, label, fmt.Sprintf("about %s against %s alone", text.Dollars(math.Abs(*saved)), report.Tiers[len(report.Tiers)-1].Name))
	}
	fmt.Fprintln(out)
}

func describePanel(out io.Writer, w workflow.Workflow) {
	var report panel.Report
	if describeStepTable(out, w); w.CachedFrom != "" || json.Unmarshal(w.Report, &report) != nil {
		return
	}
	field(out, "mode", string(report.Mode))
	for _, seat := range report.Members {
		if seat.Status == panel.Skipped {
			field(out, "skipped", seat.Name)
		} else if seat.Problem != "" {
			field(out, "problem", seat.Name+": "+seat.Problem)
		}
	}
	field(out, "escalated", strings.Join(report.Escalations, "\n"))
	field(out, "covered", strings.Join(report.Coverage.Covered, ", "))
	field(out, "missing", strings.Join(report.Coverage.Missing, ", "))
	field(out, "ignored", strings.Join(report.Coverage.Ignored, ", "))
	fmt.Fprintln(out)
}
