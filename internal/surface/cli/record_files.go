package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/memory"
)

func (c *cli) recordFileCommands() []*cobra.Command {
	return []*cobra.Command{c.recordImportCommand(), c.recordExportCommand()}
}

func (c *cli) recordImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add records from JSONL, or propose the rules of a CLAUDE.md, AGENTS.md or Cursor rule",
		Example: `  reins memory import records.jsonl
  reins memory import CLAUDE.md
  echo '{"body": "Use pnpm", "type": "decision"}' | reins memory import -`,
		Args: cobra.ExactArgs(1),
	}
	to := cmd.Flags().String("to", "", "repo, local or session (default: local, but session records stay so)")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		name, src := "standard input", c.stdin
		if args[0] != "-" {
			f, err := os.Open(args[0])
			if err != nil {
				return fault.New(fault.NotFound, "%w", err).Fix("Name a JSONL file, or - for standard input.")
			}
			defer f.Close()
			name, src = args[0], f
		}
		seeker, err := rereadable(name, src)
		if err != nil {
			return err
		}
		if foreign, err := app.HoldsProposals(name, seeker); err != nil {
			return err
		} else if foreign {
			return c.importProposals(ctx, a, name, seeker, memory.Destination(*to))
		}
		done, err := a.ImportRecords(ctx, name, seeker, memory.Destination(*to))
		if err != nil {
			return err
		}
		return c.print(done, func(w io.Writer) {
			fmt.Fprintf(w, "Records added: %d. Known already: %d.\n", done.Added, done.Skipped)
		})
	})
	return cmd
}

func (c *cli) importProposals(ctx context.Context, a *app.App, name string, src io.Reader, to memory.Destination) error {
	done, err := a.ImportProposals(ctx, name, src, to)
	if err != nil {
		return err
	}
	return c.print(done, func(w io.Writer) {
		fmt.Fprintf(w, "Proposals added: %d. Known or left out: %d.\n", len(done.Proposals), done.Skipped)
		if len(done.Proposals) > 0 {
			fmt.Fprintln(w, "Go through them with `reins memory review`, or take all with `reins memory review accept --all`.")
		}
	})
}

// rereadable holds the content of a pipe or a gzipped file in memory, where it
// leaves no secret behind.
func rereadable(name string, src io.Reader) (io.ReadSeeker, error) {
	damaged := func(err error) error {
		return fault.New(fault.Invalid, "cannot read %s: %w", name, err).Fix("Nothing was added. Repeat the command with the whole file, plain or named .gz.")
	}
	plain := func(f io.ReadSeeker) (io.ReadSeeker, error) {
		head, _ := io.ReadAll(io.LimitReader(f, 2)) // an error comes again when it is read
		if err := text.RefuseZipped(head); err != nil {
			return nil, damaged(err)
		}
		_, err := f.Seek(0, io.SeekStart)
		return f, err
	}
	src, err := text.Unzip(name, src)
	if err != nil {
		return nil, damaged(err)
	}
	if f, ok := src.(io.ReadSeeker); ok {
		if at, err := f.Seek(0, io.SeekCurrent); err == nil && at == 0 {
			return plain(f)
		}
	}
	const limit = 256 << 20
	data, err := io.ReadAll(io.LimitReader(src, limit+1))
	if len(data) > limit {
		return nil, fault.New(fault.TooLarge, "%s holds more than 256 MiB", name).Fix("Save it to a plain file and name that.")
	}
	if err != nil {
		return nil, damaged(err)
	}
	return plain(bytes.NewReader(data))
}

func (c *cli) recordExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Print records as JSONL that import reads",
		Example: "  reins memory export --from local > records.jsonl",
		Args:    cobra.NoArgs,
	}
	filter := addRecordFilter(cmd)
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, _ []string) error {
		if !c.json {
			return a.ExportRecords(ctx, c.stdout, *filter)
		}
		var lines bytes.Buffer
		err := a.ExportRecords(ctx, &lines, *filter)
		records := []json.RawMessage{}
		for line := range bytes.Lines(lines.Bytes()) {
			records = append(records, line)
		}
		if err != nil {
			return err
		}
		return c.print(object{"records": records}, nil)
	})
	return cmd
}
