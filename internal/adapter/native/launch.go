package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/host/text"
)

// This file is the only way from a built-in tool to the machine. The tools use
// programs that any image has, so they work under an operator's wrapper too.

const (
	usualTimeout = 2 * time.Minute
	maxTimeout   = 10 * time.Minute
)

// inShell runs its first argument. Models write bash, which not every image has.
const inShell = `command -v bash >/dev/null && exec bash -c "$1"; exec sh -c "$1"`

func command(ctx context.Context, b *toolbox, in gjson.Result) (string, error) {
	timeout := usualTimeout
	if ms := in.Get("timeout").Int(); ms > 0 {
		timeout = time.Duration(min(ms, maxTimeout.Milliseconds())) * time.Millisecond
	}
	out, env := &text.Both{Each: b.room / 2}, append([]string{"SCRATCH=" + b.Temp}, b.SecretEnv...)
	err := b.launch(ctx, timeout, harness.Command{Env: env, Stdout: out, Stderr: out}, inShell, in.Get("command").Str)
	return out.String(), err
}

// script runs a helper of a tool and returns at most limit bytes of its output.
// Whatever the model wrote reaches it as an argument or as input, never as code.
func (b *toolbox) script(ctx context.Context, limit int, input, script string, args ...string) (string, error) {
	out, complaint := &text.First{Max: limit}, &text.Both{Each: 1000}
	script = fmt.Sprintf(`bounded() { head -c %d; }; %s`, limit, script)
	err := b.launch(ctx, usualTimeout, harness.Command{Stdin: strings.NewReader(input), Stdout: out, Stderr: complaint}, script, args...)
	// A pipeline has the status of its last program, so a complaint with no output fails too.
	printed := out.String()
	if _, exited := errors.AsType[exitStatus](err); (exited || err == nil && printed == "") && complaint.String() != "" {
		err = errors.New(strings.TrimSpace(complaint.String()))
	}
	return printed, err
}

func (b *toolbox) launch(ctx context.Context, timeout time.Duration, cmd harness.Command, script string, args ...string) error {
	for _, arg := range args {
		if strings.ContainsRune(arg, 0) || len(arg) > 120<<10 {
			return errors.New("a command, path or pattern can hold no NUL and at most 120 kB")
		}
	}
	timed, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"-c", script, "sh"}, args...)
	cmd.Env = append(setup.BuildEnv(b.Turn), cmd.Env...)
	switch status, err := b.Launch(timed, cmd); {
	case err != nil && ctx.Err() == nil && timed.Err() != nil:
		return fmt.Errorf("stopped after %s", timeout)
	case err != nil:
		return halt{cmp.Or(ctx.Err(), err)}
	case status != 0:
		return exitStatus(status)
	}
	return nil
}
