// Package cli is the reins command. It parses flags, calls one method of the
// app and prints the result; it decides nothing.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/surface/hook"
	"github.com/reins/reins/internal/surface/mcp"
)

// An exitStatus ends a command that has already printed all it has to say.
type exitStatus int

const (
	exitFailed  exitStatus = 1
	exitUsage   exitStatus = 2
	exitPending exitStatus = 3
)

func (exitStatus) Error() string { return "the command has reported its result" }

// cli is one invocation: its streams and its global flags.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	json      bool
	workspace string

	started bool // parsing is over, so an error is no longer one of usage
}

// Main runs the command line and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var name string
	if len(args) > 0 {
		name = args[0]
	}
	if name == "hook" && hook.Serves(args[1:]) {
		hook.Main(args[1:], stdin, stdout)
		return 0
	}
	c := &cli{stdin: stdin, stdout: stdout, stderr: stderr}
	root := c.root(name)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if !c.started {
		c.json = slices.Contains(args, "--json") // parsing may have stopped short of it
		err = usageError(cmd, err)
	}
	c.printError(err)
	if fault.Is(err, fault.Usage) {
		return int(exitUsage)
	}
	return int(exitFailed)
}

// An action is the body of a command.
type action func(ctx context.Context, a *app.App, args []string) error

// do adapts an action to cobra. The first Ctrl-C cancels its context, and a
// second one kills the process.
func (c *cli) do(act action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		c.started = true
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		context.AfterFunc(ctx, stop)
		a, err := app.New(app.Options{Dir: c.workspace, Warn: c.warn, ServeMCP: mcp.ServeRun})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, a.Close()) }()
		return act(ctx, a, args)
	}
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:     use,
		Short:   short,
		Example: firstExamples(commands),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asJSON, _ := cmd.Flags().GetBool("json"); asJSON { // a script, which cannot read the help
				return errors.New("a subcommand is missing")
			}
			return cmd.Help()
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}
