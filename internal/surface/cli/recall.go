package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/memory"
)

func (c *cli) recallCommand() *cobra.Command {
	var (
		q                   memory.Query
		types, destinations []string
		timeout             time.Duration
		asOf                string
		asPack              bool
	)
	var cmd *cobra.Command
	cmd = &cobra.Command{
		Use:     "recall QUERY",
		Aliases: []string{"search"},
		Short:   "Search the records and messages of this project",
		Long: "Search the records and messages of this project. A query is plain text: words,\n" +
			"identifiers, paths, a speaker's name, a date. It has no operators.",
		Example: `  reins recall "why did we drop parseConfig?"
  reins recall rounding --type decision --path apps/api --limit 5
  reins recall "what broke last week" --explain --why-not k3f9
  reins recall -- --force-with-lease`,
		Args: cobra.MinimumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) (err error) {
			if q.Limit < 1 {
				return fault.New(fault.Usage, "--limit is %d", q.Limit).Fix("Ask for at least one result.")
			}
			if q.Text, err = c.textArg(strings.Join(args, " ")); err != nil {
				return err
			}
			q.Types, q.Destinations = keywords[memory.Type](types), keywords[memory.Destination](destinations)
			if q.AsOf = asOf != ""; q.AsOf {
				if q.At, err = app.Instant(asOf); err != nil {
					return err
				}
			}
			if timeout != 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}
			if asPack {
				return c.printPack(ctx, a, q, cmd.Flags().Changed("limit"))
			}
			found, err := a.Recall(ctx, q)
			if err != nil {
				return err
			}
			return c.print(found, func(w io.Writer) { describeRecall(w, q, found) })
		}),
	}
	f := cmd.Flags()
	f.IntVar(&q.Limit, "limit", 10, "return at most `N` results")
	f.IntVar(&q.TokenBudget, "token-budget", 0, "return at most `N` tokens of text")
	f.StringVar((*string)(&q.Kind), "kind", "", "only this `KIND`: record or message")
	f.StringSliceVar(&types, "type", nil, "only records of this `TYPE`, such as decision or risk (repeatable)")
	f.StringVar((*string)(&q.Lane), "lane", "", "only records in this `LANE`: semantic, procedural, episodic or session")
	f.StringVar(&q.Path, "path", "", "only records bound to `PATH`, to a folder above it or to something in it")
	f.StringVar(&q.Near, "near", "", "prefer records bound to `PATH`")
	f.StringVar(&q.ScopeKind, "scope-kind", "", "only records with this scope `KIND`, such as team")
	f.StringVar(&q.ScopeID, "scope-id", "", "only records with this scope `ID`")
	f.StringSliceVar(&destinations, "from", nil, "of records, search only this `DESTINATION`: repo, local or session (repeatable)")
	f.StringVar(&q.Session, "session", "", "read the query as the next line of the conversation `ID`")
	f.StringVar(&asOf, "as-of", "", "search memory as it stood at this `DATE` or time")
	f.BoolVar(&q.Relevant, "relevant", false, "drop weak matches, as a pack does")
	f.BoolVar(&asPack, "pack", false, "print the relevant results fenced for a prompt, as a hook gives them")
	f.BoolVar(&q.Explain, "explain", false, "show how the query was read and each score was made")
	f.StringVar(&q.WhyNot, "why-not", "", "say what became of the record or message `ID`")
	f.Var(durationOf(&timeout, 0), "timeout", "return what was found within this time (default: memory.timeout)")
	return cmd
}

func (c *cli) printPack(ctx context.Context, a *app.App, q memory.Query, limited bool) error {
	if !limited {
		q.Limit = 0 // the budget decides
	}
	p, err := a.Pack(ctx, q)
	if err != nil {
		return err
	}
	return c.print(p, func(w io.Writer) {
		if p.Prompt != "" {
			fmt.Fprintln(w, p.Prompt)
		}
	})
}

// keywords reads the values of a flag, in any case and with - for _.
func keywords[T ~string](values []string) (all []T) {
	for _, v := range values {
		if v = strings.TrimSpace(v); v != "" {
			all = append(all, T(strings.ReplaceAll(strings.ToLower(v), "-", "_")))
		}
	}
	return all
}

func describeRecall(w io.Writer, q memory.Query, found memory.Recall) {
	if len(found.Reading) > 0 {
		fmt.Fprintf(w, "%s\n\n", strings.Join(found.Reading, "\n"))
	}
	if len(found.Results) == 0 {
		fmt.Fprintln(w, "Nothing found.")
	}
	for i, r := range found.Results {
		fmt.Fprintf(w, "%2d. %s\n    %s\n", i+1, text.Line(resultHeading(r), 160), text.Line(r.Text, 400))
		for _, why := range r.Why {
			fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("    %+.2f %-11s %s", why.Score, why.Signal, text.Line(why.Detail, 100)), " "))
		}
	}
	if found.WhyNot != "" {
		fmt.Fprintf(w, "\n%s: %s.\n", q.WhyNot, found.WhyNot)
	}
	if found.Partial {
		fmt.Fprintln(w, "\nTime ran out, so better results may exist. --timeout allows more.")
	}
}

func resultHeading(r memory.Result) string {
	if m := r.Message; m != nil {
		heading := fmt.Sprintf("%s %s in %s", r.ID, cmp.Or(m.Name, m.Role), cmp.Or(m.Session, "a conversation"))
		if !m.Time.IsZero() {
			heading += ", " + m.Time.Format(time.DateOnly)
		}
		return heading
	}
	stale := ""
	if r.Stale {
		stale = " [stale]"
	}
	return fmt.Sprintf("%s%s %s (%s, %s) %s", r.ID, stale, r.Record.Type, r.Record.Destination, r.Record.Confidence, r.Record.Title)
}
