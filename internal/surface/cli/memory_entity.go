package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/entity"
)

func (c *cli) entityCommand() *cobra.Command {
	list := c.do(func(ctx context.Context, a *app.App, _ []string) error {
		atlas, err := a.Entities(ctx)
		if err != nil {
			return err
		}
		listed, rows := []object{}, [][]string{{"ENTITY", "RECORDS", "ALIASES"}}
		for _, e := range atlas.Entities() {
			listed = append(listed, object{"name": e.Name, "aliases": e.Aliases, "records": len(e.Records)})
			rows = append(rows, []string{e.Name, strconv.Itoa(len(e.Records)), strings.Join(e.Aliases, ", ")})
		}
		return c.print(object{"entities": listed}, func(w io.Writer) { table(w, rows) })
	})
	cmd := &cobra.Command{
		Use: "entity", Aliases: []string{"entities"}, Short: "List what the records are about; show, merge and edit their pages",
		Example: "  reins memory entity show postgres", Args: cobra.NoArgs, RunE: list,
	}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the entities", Example: "  reins memory entity list", Args: cobra.NoArgs, RunE: list},
		c.entityShowCommand(), c.entityEditCommand(), c.entityMergeCommand())
	return cmd
}

func (c *cli) entityShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Print an entity's page", Example: "  reins memory entity show postgres", Args: cobra.ExactArgs(1)}
	byModel := cmd.Flags().Bool("by-model", false, "open the page with an overview that learn.model writes")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		atlas, err := a.Entities(ctx)
		if err != nil {
			return err
		}
		e, err := atlas.Find(args[0])
		if err == nil && *byModel {
			e.Overview, err = a.Overview(ctx, e)
		}
		if err != nil {
			return err
		}
		return c.printPage(e)
	})
	return cmd
}

func (c *cli) printPage(e *entity.Entity) error {
	return c.print(struct {
		*entity.Entity
		Page string `json:"page"`
	}{e, e.Markdown()}, func(w io.Writer) { fmt.Fprint(w, e.Markdown()) })
}

func (c *cli) entityEditCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "edit NAME TEXT",
		Short:   "Write the opening of a page; the records below it keep changing",
		Example: `  reins memory entity edit postgres "Our only database. Ask the platform team first."`,
		Args:    cobra.ExactArgs(2),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			written, err := c.textArg(args[1])
			if err != nil {
				return err
			}
			name, err := a.EditPage(ctx, args[0], written)
			if err != nil {
				return err
			}
			return c.print(object{"ok": true, "name": name}, func(w io.Writer) { fmt.Fprintf(w, "Edited the page of %s.\n", name) })
		}),
	}
}

func (c *cli) entityMergeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "merge NAME INTO",
		Aliases: []string{"alias"},
		Short:   `Make NAME another name of an entity; an INTO of "" undoes it`,
		Example: "  reins memory entity merge pg postgres",
		Args:    cobra.ExactArgs(2),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			atlas, err := a.ArrangeEntities(ctx, func(atlas *entity.Atlas) ([]entity.Note, error) { return atlas.Merge(args[0], args[1]) })
			if err != nil {
				return err
			}
			if args[1] == "" {
				return c.print(object{"ok": true}, func(w io.Writer) { fmt.Fprintf(w, "%s stands alone.\n", args[0]) })
			}
			e, err := atlas.Find(args[1])
			if err != nil {
				return err
			}
			return c.printPage(e)
		}),
	}
}

func (c *cli) treeCommand() *cobra.Command {
	show := func(atlas *entity.Atlas, err error) error {
		if err != nil {
			return err
		}
		tree := atlas.Tree()
		return c.print(object{"tree": tree}, func(w io.Writer) { describeTree(w, tree, "") })
	}
	cmd := &cobra.Command{
		Use: "tree", Short: "Show the records under what they are about", Example: "  reins memory tree", Args: cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error { return show(a.Entities(ctx)) }),
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "move NODE BRANCH",
		Short:   "Put a branch or a record under a branch, which may be new; / is the top",
		Example: "  reins memory tree move postgres storage",
		Args:    cobra.ExactArgs(2),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			return show(a.ArrangeEntities(ctx, func(atlas *entity.Atlas) ([]entity.Note, error) {
				note, err := atlas.Move(args[0], args[1])
				return []entity.Note{note}, err
			}))
		}),
	})
	return cmd
}

func describeTree(w io.Writer, nodes []*entity.Node, indent string) {
	for _, n := range nodes {
		fmt.Fprintln(w, indent+text.Line(cmp.Or(n.Name, "- "+n.ID+" "+n.Text), 120))
		describeTree(w, n.Children, indent+"  ")
	}
}

func (c *cli) summaryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "summary SESSION [TEXT]",
		Short: "Show a conversation's summary, or write your own",
		Example: `  reins memory summary chat-3fa9
  reins memory summary chat-3fa9 --by-model
  reins memory summary chat-3fa9 "Moved the queue to Redis"`,
		Args: cobra.RangeArgs(1, 2),
	}
	byModel := cmd.Flags().Bool("by-model", false, "print one that learn.model writes; it is not stored")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) (err error) {
		var s app.Summary
		switch {
		case *byModel && len(args) == 2:
			err = fault.New(fault.Usage, "a summary is either yours or the model's").Fix("Give TEXT or --by-model, not both.")
		case *byModel:
			s, err = a.SummarizeByModel(ctx, args[0])
		case len(args) == 1:
			s, err = a.Summarize(ctx, args[0], nil)
		default:
			if args[1], err = c.textArg(args[1]); err == nil {
				s, err = a.Summarize(ctx, args[0], &args[1])
			}
		}
		if err != nil {
			return err
		}
		return c.print(s, func(w io.Writer) { fmt.Fprintln(w, s.Text) })
	})
	return cmd
}
