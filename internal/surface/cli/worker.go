package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
)

func (c *cli) workerCommand() *cobra.Command {
	var o app.WorkerOptions
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Execute the runs that other machines queue",
		Long: `Take runs and workflow stages from the queue in PostgreSQL, and execute them with
this machine's harnesses, keys and sandbox.

SIGTERM or Ctrl-C lets the runs under way finish. A second one ends the worker
at once.`,
		Example: `  reins worker
  reins worker --label gpu --harness codex --jobs 8 --clone /srv/shop`,
		Args: cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			o.Ready = func(w run.Worker) {
				c.notef("worker %s is ready for %s", w.Name, strings.Join(w.Harnesses, ", "))
				context.AfterFunc(ctx, func() { c.notef("worker %s takes no more runs, and finishes those that it has", w.Name) })
			}
			o.Ended = func(r run.Run) {
				c.notef("run %s of %s: %s", r.RunID, r.State.Scope.Owner, strings.TrimSpace(string(r.Status)+" "+string(r.ErrorCode)))
			}
			if err := a.Work(ctx, o); err != nil {
				return err
			}
			return c.print(object{"ok": true}, func(io.Writer) {})
		}),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&o.Name, "name", "", "go by `NAME`, which is a label too (default: the host's name)")
	f.StringSliceVar(&o.Labels, "label", nil, "also take the runs that ask for `LABEL`")
	f.StringSliceVar(&o.Harnesses, "harness", nil, "take only runs for the harness `NAME` (default: all that are ready)")
	f.IntVar(&o.Jobs, "jobs", 4, "execute at most `N` runs at once")
	f.StringArrayVar(&o.Clones, "clone", nil, "take commits only from the clone `DIR` and its remote")
	f.StringArrayVar(&o.Secrets, "secret", nil, "let approved runs have the variable `NAME`")
	f.StringArrayVar(&o.Paths, "path", nil, "let a policy open `PATH`, spelled as it is there, to its commands")
	f.Var(durationOf(&o.Lease, 15*time.Second), "lease", "count as lost after this `TIME` of silence")
	f.Var(durationOf(&o.Drain, 10*time.Minute), "drain", "on SIGTERM, interrupt the runs that are left after `TIME`")
	return cmd
}

func (c *cli) workersCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "workers",
		Short:   "List the workers that are there",
		Example: "  reins workers --json",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			fleet, err := a.Workers(ctx)
			if err != nil {
				return err
			}
			return c.print(fleet, func(out io.Writer) {
				rows := [][]string{{"NAME", "HOST", "HARNESSES", "LABELS", "RUNS", "STARTED"}}
				for _, w := range fleet.Workers {
					load := fmt.Sprintf("%d of %d", w.Running, w.Jobs)
					if w.Draining {
						load += ", draining"
					}
					rows = append(rows, []string{w.Name, w.Host, strings.Join(w.Harnesses, ","), strings.Join(w.Labels, ","), load, w.StartedAt.Local().Format(time.DateTime)})
				}
				if len(fleet.Workers) == 0 {
					fmt.Fprintln(out, "No workers. `reins worker` starts one.")
				} else {
					table(out, rows)
				}
				fmt.Fprintf(out, "Queued runs: %d\n", fleet.Queued)
			})
		}),
	}
}
