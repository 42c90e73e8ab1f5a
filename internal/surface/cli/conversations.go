package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/ingest"
	"github.com/reins/reins/memory"
)

func (c *cli) conversationsCommand() *cobra.Command {
	cmd := group("conversations", "List, show, export and forget stored conversations",
		c.conversationsListCommand(), c.conversationsShowCommand(), c.conversationsExportCommand(), c.conversationsForgetCommand())
	cmd.Example = "  reins conversations list"
	return cmd
}

func (c *cli) conversationsListCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List this project's conversations, the latest added first",
		Example: "  reins conversations list --limit 10",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			found, err := a.Conversations(ctx, limit)
			if err != nil {
				return err
			}
			return c.print(object{"conversations": found}, func(w io.Writer) {
				if len(found) == 0 {
					fmt.Fprintln(w, "No conversations. `reins ingest PATH` adds some.")
					return
				}
				rows := [][]string{{"SESSION", "MESSAGES", "STARTED", "OPENING"}}
				for _, v := range found {
					rows = append(rows, []string{text.Line(v.Session, 60), strconv.Itoa(v.Messages), messageTime(v.Started), text.Line(v.Opening, 60)})
				}
				table(w, c.unwrapped(rows))
			})
		}),
	}
	limitFlag(cmd, &limit, 0, "list at most `N`; 0 lists all")
	return cmd
}

func messageTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("2006-01-02 15:04")
}

func (c *cli) conversationsShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show SESSION",
		Aliases: []string{"get"},
		Short:   "Print a conversation",
		Example: "  reins conversations show chat-3fa9",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			var messages []memory.Message
			err := a.Messages(ctx, args[0], func(m memory.Message) error {
				messages = append(messages, m)
				return nil
			})
			if err != nil {
				return err
			}
			return c.print(object{"messages": messages}, func(w io.Writer) {
				for _, m := range messages {
					heading := cmp.Or(m.Name, m.Role) + " " + messageTime(m.Time)
					fmt.Fprintf(w, "[%s]\n%s\n\n", text.Line(heading, 100), m.Text)
				}
			})
		}),
	}
}

func (c *cli) conversationsExportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "export [SESSION]",
		Short:   "Print one conversation, or all, as JSONL that ingest reads",
		Example: "  reins conversations export > conversations.jsonl",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) (err error) {
			out := bufio.NewWriter(c.stdout)
			enc := json.NewEncoder(out)
			enc.SetEscapeHTML(false)
			all := []ingest.Exported{}
			write := func(m memory.Message) error {
				line := ingest.Export(m)
				if c.json {
					all = append(all, line)
					return nil
				}
				return enc.Encode(line)
			}
			if len(args) == 0 {
				err = a.AllMessages(ctx, write)
			} else {
				err = a.Messages(ctx, args[0], write)
			}
			if err != nil {
				return err
			}
			if c.json {
				return c.print(object{"messages": all}, nil)
			}
			return out.Flush()
		}),
	}
}

func (c *cli) conversationsForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "forget SESSION",
		Short:   "Remove a conversation from memory",
		Example: "  reins conversations forget chat-3fa9",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			session, err := a.ForgetConversation(ctx, args[0])
			if err != nil {
				return err
			}
			return c.print(object{"ok": true, "session_id": session}, func(w io.Writer) { fmt.Fprintln(w, "Forgot", session) })
		}),
	}
}
