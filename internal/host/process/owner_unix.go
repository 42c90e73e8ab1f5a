//go:build linux || darwin

package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/sandbox/jail"
)

// supervise is the owner's half of a run: it starts a keeper, sends the order
// and waits for the report.
func supervise(ctx context.Context, spec Spec) (int, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	pipes := plumbing{fail: cancel}
	defer pipes.close()
	orders, reports := pipes.toChild(), pipes.fromChild()
	pipes.connect(spec)
	if pipes.err != nil {
		return -1, startError(spec.Path, pipes.err)
	}

	// In a session of its own the keeper survives whatever kills the owner's
	// process group, and the command has no terminal to type into.
	keeper := &exec.Cmd{
		Path: self(), Args: []string{keeperName}, Dir: "/", Env: Scrub(os.Environ()),
		SysProcAttr: ownSession(),
	}
	if spec.Jail != nil {
		// The ports stay open through the grace that follows a cancellation.
		ports, closePorts := context.WithCancel(context.WithoutCancel(ctx))
		defer closePorts()
		door, err := jail.Open(ports, spec.Jail)
		if err != nil {
			return -1, err
		}
		pipes.lend(door.File)
		keeper.SysProcAttr = door.Attr
	}
	keeper.ExtraFiles = pipes.child
	if err := keeper.Start(); err != nil && spec.Jail != nil {
		return -1, jail.Refusal(fmt.Errorf("create namespaces: %w", errors.Unwrap(err)))
	} else if err != nil {
		return -1, startError("the keeper of "+spec.Path, err)
	}
	pipes.started()
	defer context.AfterFunc(ctx, func() { _ = orders.Close() })()

	var result report
	sendErr := json.NewEncoder(orders).Encode(newOrder(spec))
	readErr := json.NewDecoder(reports).Decode(&result)
	waitErr := keeper.Wait()
	pipes.drain()
	for _, path := range result.Undone {
		if spec.Undone != nil {
			spec.Undone(path)
		}
	}

	switch {
	case pipes.writeErr() != nil:
		return -1, pipes.writeErr()
	case ctx.Err() != nil && (result.Stopped || readErr != nil):
		return -1, ctx.Err()
	case readErr != nil:
		return -1, fault.New(Failed, "the keeper of %s ended early: %w", spec.Path, errors.Join(waitErr, sendErr)).
			Fix("Look for processes that the command left behind, then try again.")
	case result.JailError != "":
		return -1, jail.Refusal(errors.New(result.JailError))
	case result.Error != "":
		return -1, startError(spec.Path, errors.New(result.Error))
	}
	return result.Status, nil
}

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Supervised reports whether this process descends from a command that [Run]
// started. Unlike a variable, that cannot be cleared.
func Supervised() bool { return supervised() }

var supervised = sync.OnceValue(func() bool {
	for pid := os.Getppid(); pid > 0; pid = parentOf(pid) {
		if nameOf(pid) == keeperName {
			return true
		}
	}
	return false
})

// JoinParent moves this process into its parent's process group, if it can.
func JoinParent() {
	if group, err := syscall.Getpgid(os.Getppid()); err == nil {
		_ = syscall.Setpgid(0, group) // staying apart does no harm
	}
}
