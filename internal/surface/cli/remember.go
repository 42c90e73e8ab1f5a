package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/remember/anchor"
	"github.com/reins/reins/memory"
)

func (c *cli) memoryCommand() *cobra.Command {
	return group("memory", "List, review, change, import and export records", slices.Concat(
		c.recordReadCommands(), c.recordWriteCommands(), c.recordFileCommands(), c.curationCommands())...)
}

// recordFlags are the flags that describe a record.
type recordFlags struct {
	set                                   *pflag.FlagSet
	kind, title, lane, expires, sourceRef string
	scope                                 string
	paths, cites, tags, evidence          []string
}

func addRecordFlags(cmd *cobra.Command) *recordFlags {
	f := &recordFlags{set: cmd.Flags()}
	f.set.StringVar(&f.kind, "type", "", "fact, decision, preference, procedure, episode, risk, warning or failed_attempt")
	f.set.StringVar(&f.title, "title", "", "a short name")
	f.set.StringVar(&f.lane, "lane", "", "semantic, procedural, episodic or session (default: by type)")
	f.set.StringVar(&f.scope, "scope", "", "label whom it concerns, as `KIND[:ID]`")
	f.set.StringVar(&f.expires, "expires", "", "stop recalling it at a date, after a span such as 30d, or never")
	f.set.StringVar(&f.sourceRef, "source-ref", "", "where it comes from, such as an issue or a commit")
	f.set.StringArrayVar(&f.paths, "path", nil, "bind it to a file, folder or glob (repeatable)")
	f.set.StringArrayVar(&f.cites, "cite", nil, "anchor it to the code at `FILE:FROM-TO` (repeatable)")
	f.set.StringSliceVar(&f.tags, "tag", nil, "add a tag (repeatable)")
	f.set.StringArrayVar(&f.evidence, "evidence", nil, "a public `URL` or a receipt's ID that supports it (repeatable)")
	return f
}

// apply sets the fields of r whose flags were given, and counts them.
func (f *recordFlags) apply(a *app.App, r *memory.Record) (given int, err error) {
	f.set.Visit(func(flag *pflag.Flag) {
		if err != nil {
			return
		}
		switch given++; flag.Name {
		case "type":
			r.Type = memory.Type(f.kind)
		case "title":
			r.Title = f.title
		case "lane":
			r.Lane = memory.Lane(f.lane)
		case "scope":
			r.ScopeKind, r.ScopeID, _ = strings.Cut(f.scope, ":")
		case "expires":
			r.ExpiresAt, err = a.Expiry(f.expires)
		case "source-ref":
			r.SourceRef = f.sourceRef
		case "path":
			r.Paths = f.paths
		case "cite":
			r.Anchors, err = parseCites(f.cites)
		case "tag":
			r.Tags = f.tags
		case "evidence":
			r.Evidence = f.evidence
		default:
			given--
		}
	})
	return given, err
}

func (c *cli) rememberCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remember TEXT",
		Short: "Store something that every agent should know",
		Example: `  reins remember "Use pnpm; npm rewrites the lockfile" --type warning
  reins remember "Totals are rounded once, at the end" --cite billing/total.go:40-52 --to repo`,
		Args: cobra.ExactArgs(1),
	}
	flags := addRecordFlags(cmd)
	to := cmd.Flags().String("to", "local", "repo (a file to commit), local or session")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) (err error) {
		r := memory.Record{Destination: memory.Destination(*to)}
		if r.Text, err = c.textArg(args[0]); err != nil {
			return err
		}
		if _, err := flags.apply(a, &r); err != nil {
			return err
		}
		written, err := a.Remember(ctx, r)
		if err != nil {
			return err
		}
		return c.printWritten(written, "Remembered", "Already remembered as")
	})
	return cmd
}

func (c *cli) printWritten(r app.Written, changed, unchanged string) error {
	return c.print(r, func(w io.Writer) {
		if !r.Changed {
			changed = unchanged
		}
		fmt.Fprintf(w, "%s %s (%s %s, %s).\n", changed, r.ID, r.Destination, r.Type, r.Confidence)
		if r.Changed && len(r.Supersedes) > 0 {
			fmt.Fprintf(w, "It supersedes %s.\n", strings.Join(r.Supersedes, ", "))
		}
		for _, cited := range r.Anchors {
			fmt.Fprintf(w, "It cites %s.\n", anchor.Span(cited))
		}
		if r.Changed && r.File != "" {
			fmt.Fprintf(w, "Commit %s to share it.\n", r.File)
		}
	})
}

// parseCites passes over an empty --cite, which is how an edit asks for none.
func parseCites(typed []string) ([]memory.Anchor, error) {
	return anchor.ParseAll(slices.DeleteFunc(slices.Clone(typed), func(s string) bool { return s == "" }))
}
