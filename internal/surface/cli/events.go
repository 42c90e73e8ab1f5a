package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/text"
)

func (c *cli) eventsCommand() *cobra.Command {
	var after int64
	var limit int
	var follow bool
	cmd := &cobra.Command{
		Use:     "events ID",
		Short:   "Print the steps of a run",
		Example: "  reins events last --follow --json",
		Args:    cobra.ExactArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			p := eventPrinter{out: bufio.NewWriter(c.stdout), json: c.json, follow: follow, opening: "{"}
			return p.stream(ctx, a, args[0], after, limit)
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "wait for more until the run ends; with --json, one event a line")
	cmd.Flags().Int64Var(&after, "after", 0, "start after event `N`")
	limitFlag(cmd, &limit, 0, "print at most `N`")
	return cmd
}

// printRunAndEvents prints a run with its events, which in JSON are one more field.
func (c *cli) printRunAndEvents(ctx context.Context, a *app.App, r run.Run) error {
	p := eventPrinter{out: bufio.NewWriter(c.stdout), json: c.json}
	if !c.json {
		err := p.stream(ctx, a, r.RunID, 0, 0)
		fmt.Fprintln(c.stdout)
		return errors.Join(err, c.printRun(ctx, a, r, false))
	}
	fields, err := json.Marshal(r)
	if err != nil {
		return err
	}
	p.opening = strings.TrimSuffix(string(fields), "}") + ","
	return p.stream(ctx, a, r.RunID, 0, 0)
}

// An eventPrinter streams events, since a run may have more than memory holds.
type eventPrinter struct {
	out          *bufio.Writer
	json, follow bool
	opening      string // of the JSON object, up to the field that holds the events
	count        int
}

func (p *eventPrinter) stream(ctx context.Context, a *app.App, id string, after int64, limit int) error {
	var writeErr error
	err := a.Events(ctx, id, after, p.follow, func(event harness.Event) bool {
		writeErr = p.print(event)
		return writeErr == nil && p.count != limit
	})
	return cmp.Or(writeErr, p.close(err))
}

func (p *eventPrinter) print(event harness.Event) (err error) {
	switch {
	case !p.json:
		_, err = fmt.Fprintf(p.out, "%4d %s %-11s %s\n",
			event.Seq, event.Time.Local().Format(time.TimeOnly), event.Type, text.Inert(eventDetail(event, 200)))
	case p.follow:
		err = json.NewEncoder(p.out).Encode(event)
	default:
		lead := ","
		if p.count == 0 {
			lead = p.opening + `"events":[`
		}
		fmt.Fprint(p.out, lead)
		err = json.NewEncoder(p.out).Encode(event)
	}
	if p.count++; p.follow {
		return cmp.Or(err, p.out.Flush())
	}
	return err
}

// close completes the output, unless reading the events failed.
func (p *eventPrinter) close(readErr error) error {
	switch {
	case readErr != nil:
		return readErr
	case !p.json || p.follow:
	case p.count == 0:
		fmt.Fprintln(p.out, p.opening+`"events":[]}`)
	default:
		fmt.Fprintln(p.out, "]}")
	}
	return p.out.Flush()
}
