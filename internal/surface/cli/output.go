package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
)

// object is a JSON result that has no type of its own.
type object = map[string]any

// print writes the result of a command: result itself under --json, and
// otherwise what describe writes, made safe for a terminal.
func (c *cli) print(result any, describe func(w io.Writer)) error {
	if c.json {
		enc := json.NewEncoder(c.stdout)
		enc.SetEscapeHTML(false)
		enc.SetIndent("", "  ")
		return enc.Encode(result)
	}
	var b strings.Builder
	describe(&b)
	_, err := io.WriteString(c.stdout, text.Inert(b.String()))
	return err
}

// notef writes a line of progress to standard error.
func (c *cli) notef(format string, args ...any) {
	fmt.Fprintln(c.stderr, text.Inert(fmt.Sprintf(format, args...)))
}

func (c *cli) warn(err error) { c.notef("warning: %s", err) }

// noteFault tells a person of a failure: the cause, then the remedy.
func (c *cli) noteFault(err error) {
	f := fault.From(err)
	c.notef("reins: %s (%s)\n%s", f.Message, f.Code, f.Remedy)
}

// finish ends a command that has printed a result which may hold a failure.
func (c *cli) finish(printing, failure error) error {
	if printing != nil || failure == nil {
		return printing
	}
	c.noteFault(failure)
	return exitFailed
}

// printDone prints the result of a command that has nothing to report but its success.
func (c *cli) printDone(err error, message string) error {
	if err != nil {
		return err
	}
	return c.print(object{"ok": true}, func(w io.Writer) { fmt.Fprintln(w, message) })
}

func (c *cli) printError(err error) {
	f := fault.From(err)
	c.noteFault(f)
	// Standard error has the message, should standard output be closed.
	_ = c.print(struct {
		OK bool `json:"ok"`
		*fault.Error
	}{false, f}, func(io.Writer) {})
}

// table writes rows in aligned columns.
func table(w io.Writer, rows [][]string) {
	var aligned strings.Builder
	tw := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(tw, strings.Join(row, "\t"))
	}
	tw.Flush()
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// field writes a labelled value. Its further lines are indented, so that none
// can pass for another field.
func field(w io.Writer, name, value string) {
	if value != "" {
		fmt.Fprintf(w, "  %-13s %s\n", name, strings.ReplaceAll(value, "\n", "\n"+strings.Repeat(" ", 16)))
	}
}
