package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/govern/receipt"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) receiptCommand() *cobra.Command {
	receipts := group("receipt", "Export and verify signed proof of a check", c.receiptList(), c.receiptExport(), c.receiptVerify(), c.receiptKey())
	receipts.Example = "  reins receipt export last > receipt.json\n  reins receipt verify receipt.json --commit HEAD"
	return receipts
}

func (c *cli) receiptList() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List this project's receipts, newest first",
		Example: "  reins receipt list --limit 5",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			receipts, err := a.Receipts(ctx, limit)
			if err != nil {
				return err
			}
			return c.print(object{"receipts": receipts}, func(w io.Writer) {
				if len(receipts) == 0 {
					fmt.Fprintln(w, "No receipts yet. `reins check` makes one when it passes.")
					return
				}
				rows := [][]string{{"RECEIPT", "CHECKED", "CONTENT", "RUN", "VERDICT"}}
				for _, r := range receipts {
					rows = append(rows, []string{r.ReceiptID, r.CheckedAt.Local().Format(time.DateTime), text.Head(r.Fingerprint, 12), r.RunID, text.Line(r.Verdict, 80)})
				}
				table(w, rows)
			})
		}),
	}
	limitFlag(cmd, &limit, 20, "list at most `N`; 0 lists all")
	return cmd
}

func (c *cli) receiptExport() *cobra.Command {
	return &cobra.Command{
		Use:     "export ID",
		Short:   "Print a receipt as a DSSE envelope",
		Long:    "Print a receipt as a DSSE envelope. ID is that of a receipt or of a run, or `last` for this project's newest receipt.",
		Example: "  reins receipt export last > receipt.json",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			r, err := a.Receipt(ctx, args[0])
			if err == nil {
				_, err = fmt.Fprintf(c.stdout, "%s\n", r.Envelope)
			}
			return err
		}),
	}
}

func (c *cli) receiptVerify() *cobra.Command {
	opts := app.VerifyOptions{Progress: func(step string) { c.notef("running %s", step) }}
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Verify a receipt offline, against your own key and the listed signers",
		Example: "  reins receipt verify receipt.json --commit HEAD\n" +
			"  reins receipt export last | reins receipt verify - --rerun",
		Args: cobra.ExactArgs(1),
	}
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		for _, name := range []string{"commit", "base"} { // an unset variable in a script must not skip a check
			if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
				return fault.New(fault.Usage, "--%s is empty", name).Fix("Name a commit, or leave the flag out.")
			}
		}
		in := c.stdin
		if args[0] != "-" {
			f, err := os.Open(args[0])
			if err != nil {
				return fault.New(fault.NotFound, "cannot open the receipt: %w", err).Fix("Name a file that `reins receipt export ID` wrote.")
			}
			defer f.Close()
			in = f
		}
		v, err := a.VerifyReceipt(ctx, in, opts)
		if v.Signer.ID == "" {
			return err
		}
		return c.printVerification(v, err)
	})
	f := cmd.Flags()
	f.StringVar(&opts.Commit, "commit", "", "require that `REV` has exactly the proved content")
	f.BoolVar(&opts.Rerun, "rerun", false, "run the receipt's commands again, and require that they pass")
	f.StringArrayVar(&opts.Signers, "signer", nil, "also accept this public `KEY`, or those in this file (repeatable)")
	f.StringVar(&opts.Base, "base", "", "take the listed signers from the policy of `REF`")
	return cmd
}

func (c *cli) printVerification(v app.Verification, failure error) error {
	err := c.print(struct {
		OK bool `json:"ok"`
		app.Verification
		*fault.Error
	}{failure == nil, v, fault.From(failure)}, func(w io.Writer) {
		fmt.Fprintf(w, "Signed by %s (%s).\n", text.Line(v.Signer.Name, 80), v.Signer.ID)
		describeReceipt(w, v.Summary)
		if v.CommitMatches {
			fmt.Fprintf(w, "Commit %.12s has exactly the proved content.\n", v.Commit)
		} else if v.Commit != "" {
			fmt.Fprintf(w, "Commit %.12s does not have the proved content.\n", v.Commit)
		}
		for _, o := range v.Rerun {
			if fmt.Fprintf(w, "Run again here, `%s` %s.\n", text.Line(o.Run, 100), o.Describe()); o.Blocks() {
				fmt.Fprintln(w, strings.TrimSpace(text.Tail(o.Output, 4000)))
			}
		}
	})
	return c.finish(err, failure)
}

func describeReceipt(w io.Writer, r receipt.Summary) {
	var rows [][]string
	add := func(label string, words ...string) {
		if value := text.Line(strings.Join(words, " "), 300); value != "" {
			rows = append(rows, []string{"  " + label, value})
		}
	}
	add("receipt", r.ReceiptID)
	add("verdict", r.Verdict)
	add("checked", r.CheckedAt.Local().Format(time.DateTime))
	add("content", r.Fingerprint)
	add("policy", r.PolicyDigest)
	add("run", r.RunID)
	add("task", r.TaskID)
	add("agent", r.Harness, r.Model)
	for _, cmd := range r.Commands {
		add(text.Line(cmd.Status, 20), cmd.Run)
	}
	for _, f := range r.Findings {
		add("accepted", f.Code, f.File, "by", f.AcceptedBy)
	}
	table(w, rows)
}

func (c *cli) receiptKey() *cobra.Command {
	return &cobra.Command{
		Use:     "key",
		Short:   "Print your public key, as a signer for the team's policy",
		Example: "  reins receipt key >> .reins/policy.toml",
		Args:    cobra.NoArgs,
		RunE: c.do(func(_ context.Context, a *app.App, _ []string) error {
			s, err := a.Signer()
			if err != nil {
				return err
			}
			return c.print(s, func(w io.Writer) { fmt.Fprintf(w, "\n[[signer]]\nname = %q\nkey = %q\n", s.Name, s.Key) })
		}),
	}
}

func (c *cli) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "why COMMIT",
		Short:   "Find the run and the receipt that prove a commit",
		Example: "  reins why HEAD",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			p, err := a.Why(ctx, args[0])
			if err != nil {
				return err
			}
			return c.print(p, func(w io.Writer) {
				fmt.Fprintf(w, "Commit %.12s has exactly the content that this receipt proves.\n", p.Commit)
				describeReceipt(w, p.Summary)
				for _, r := range p.Receipts {
					if r.ReceiptID != p.ReceiptID {
						fmt.Fprintf(w, "Receipt %s proves it too.\n", r.ReceiptID)
					}
				}
				if p.RunID != "" {
					fmt.Fprintf(w, "`reins show %s` has the task and the agent's answer.\n", p.RunID)
				}
			})
		}),
	}
}
