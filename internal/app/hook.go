package app

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/hook"
	"github.com/reins/reins/internal/govern/rule"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/relay"
)

// Hook answers an event of an agent that works in the App's folder. It may leave
// calls to a store under way, so the process ends afterwards without Close.
func (a *App) Hook(ctx context.Context, ev hook.Event) hook.Answer {
	if socket := a.getenv(relay.Variable); socket != "" {
		return relayHook(ctx, socket, ev)
	}
	// A run records its own agent. A tool hook has no time to search its ancestors for one.
	if a.getenv(runVariable) != "" || !ev.Moment.AtTool() && a.insideRun() || a.pausedHere(ctx, a.dir) {
		return hook.Answer{}
	}
	e, err := a.hooks(ctx)
	if err != nil {
		return hook.Failed(ev, err)
	}
	answer := e.Handle(ctx, ev)
	if ev.Moment == hook.Start || ev.Moment == hook.Prompt {
		_ = os.WriteFile(a.hookMark(ev.Harness), nil, 0o600) // only doctor would miss it
	}
	if ev.Moment == hook.Stop || ev.Moment == hook.End {
		a.closeSoon()
	}
	return answer
}

// closeSoon empties the stores' logs, which the next hook would have to read
// again, but does not wait for a call that was abandoned.
func (a *App) closeSoon() {
	closed := make(chan error, 1)
	go func() { closed <- a.Close() }()
	select {
	case <-closed:
	case <-time.After(250 * time.Millisecond):
	}
}

func (a *App) hookMark(harness string) string { return a.statePath("hooks", "fired-"+harness) }

// hooks returns the engine of the App's checkout. It opens no store.
func (a *App) hooks(ctx context.Context) (*hook.Engine, error) {
	co, err := a.checkout(ctx, a.dir)
	if err != nil {
		return nil, err
	}
	c, err := a.Config()
	if err != nil { // whatever needs the settings will report it
		c = config.Defaults()
	}
	return &hook.Engine{
		Host: hookHost{a, co}, Control: co.control, Settings: c.Hooks, Notes: a.statePath("hooks"),
		Place: rule.Place{Root: co.Root, Dir: a.dir, Home: disk.Resolve(filepath.Clean(a.getenv("HOME"))), State: disk.Resolve(a.home)},
	}, nil
}

// CheckSessions runs the checks that this checkout's sessions asked for at Stop.
func (a *App) CheckSessions(ctx context.Context) error {
	e, err := a.hooks(ctx)
	if err != nil {
		return err
	}
	return e.Prove(ctx)
}

// lastHook says when a session of the harness last started or was prompted. It
// is zero if none has.
func (a *App) lastHook(harness string) time.Time {
	info, err := os.Stat(a.hookMark(harness))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
