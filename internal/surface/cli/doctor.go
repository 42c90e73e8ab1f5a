package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
)

func (c *cli) doctorCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:     "doctor [HARNESS]",
		Short:   "Check the set-up, and say what would pay",
		Example: "  reins doctor codex\n  reins doctor --fix",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			repairs := []app.Repair{}
			if fix {
				var err error
				if repairs, err = a.Repair(ctx); err != nil {
					describeRepairs(c.stderr, repairs)
					return err
				}
			}
			checks, err := a.Doctor(ctx, strings.Join(args, ""))
			if err != nil {
				return err
			}
			report := struct {
				OK      bool            `json:"ok"`
				Checks  []app.Diagnosis `json:"checks"`
				Repairs []app.Repair    `json:"repairs"`
				*fault.Error
			}{OK: true, Checks: checks, Repairs: repairs}
			if i := slices.IndexFunc(checks, func(d app.Diagnosis) bool { return !d.OK && !d.Optional }); i >= 0 {
				report.OK, report.Error = false, checks[i].Error
			}
			if err := c.print(report, func(w io.Writer) { describeRepairs(w, repairs); describeChecks(w, checks) }); err != nil || report.OK {
				return err
			}
			return exitFailed
		}),
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "first repair what can be repaired, keeping whatever is replaced")
	return cmd
}

func describeRepairs(w io.Writer, repairs []app.Repair) {
	for _, r := range repairs {
		fmt.Fprintf(w, "%-4s %-12s %s\n", "fix", r.Name, r.Detail)
		if r.Kept != "" {
			fmt.Fprintf(w, "%18sWhat it replaced is in %s.\n", "", r.Kept)
		}
	}
}

func describeChecks(w io.Writer, checks []app.Diagnosis) {
	var others []string // harnesses that few people have, and that are not ready
	for _, d := range checks {
		if d.Optional && d.Error != nil && strings.HasPrefix(d.Message, d.Name+" is not ready") && d.Name != "claude-code" && d.Name != "codex" {
			others = append(others, d.Name)
			continue
		}
		mark, detail := "ok", d.Detail
		if d.Error != nil {
			mark, detail = "FAIL", strings.TrimPrefix(d.Message, d.Name+" is ")+"\n"+d.Remedy
		}
		if !d.OK && d.Optional {
			mark = "--"
		}
		line := fmt.Sprintf("%-4s %-12s %s", mark, d.Name, strings.ReplaceAll(detail, "\n", "\n"+strings.Repeat(" ", 18)))
		fmt.Fprintln(w, strings.TrimRight(line, " "))
	}
	if len(others) > 0 {
		fmt.Fprintf(w, "%-4s %-12s %s\n%18s`reins doctor NAME` says what one lacks.\n", "--", "not set up", strings.Join(others, ", "), "")
	}
}
