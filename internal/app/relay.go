package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/hook"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/rule"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/relay"
)

const hookRequest = "hook"

// A supervisor answers for Reins to one launched agent, which never opens the store.
type supervisor struct {
	site run.Site
	// project is an App in the checkout that the run was asked in.
	project *App
	hooks   *hook.Engine
	socket  *relay.Server
	// program is the reins command, which relays to the socket. It is empty in an
	// SDK program that has none on its PATH.
	program string
}

// supervise pins the rules of a run and opens its socket.
func (a *App) supervise(ctx context.Context, site run.Site) (_ *supervisor, err error) {
	w, err := a.workspace(ctx, site.Turn.Dir)
	if err != nil {
		return nil, err
	}
	s := &supervisor{site: site, program: reinsProgram()}
	if s.project, err = New(Options{Home: a.home, Dir: cmp.Or(w.Origin(), w.Root), Environ: a.environ, Now: a.now}); err != nil {
		return nil, err
	}
	s.project.stores = a.stores
	defer func() {
		if err != nil {
			err = errors.Join(err, s.project.Close())
		}
	}()
	if s.hooks, err = s.project.hooks(ctx); err != nil {
		return nil, err
	}
	g, err := s.hooks.Govern(ctx)
	if err != nil {
		return nil, err
	}
	s.hooks.Launched, s.hooks.Notes = &g, filepath.Join(s.hooks.Notes, "run-"+site.RunID)
	s.hooks.Place.Root, s.hooks.Place.Dir = w.Root, site.Turn.Dir
	if err := s.enforceable(g); err != nil {
		return nil, err
	}
	handlers := map[string]relay.Handler{hookRequest: s.serveHook}
	if site.Sealed || site.Memory == harness.MemoryOff {
		s.hooks.Host = forgetfulHost{s.hooks.Host}
	}
	if a.offersMCP(site) {
		handlers[MCPRequest] = func(ctx context.Context, conn net.Conn) { a.serveMCP(ctx, a, site, conn) }
	}
	s.socket, err = relay.Listen(ctx, handlers)
	return s, err
}

// enforceable refuses a run whose harness would not ask before its tool calls.
func (s *supervisor) enforceable(g hook.Governance) error {
	const code = "rules_unsupported"
	switch {
	case !g.Restricts():
	case !s.site.Harness.Capabilities().Rules:
		return fault.New(code, "%s cannot apply the ask and deny rules of this project's policy", s.site.Harness.Name()).
			Fix("Choose a harness that can, such as claude-code or codex.")
	case s.program == "":
		return fault.New(code, "the rules of this project's policy need the reins command, which is not on PATH").Fix("Install it there.")
	}
	return nil
}

func reinsProgram() string {
	if self, err := os.Executable(); err == nil && (isCommand() || filepath.Base(self) == "reins") {
		return self
	}
	found, _ := exec.LookPath("reins") // empty says that there is none
	return found
}

func (s *supervisor) close() error {
	return errors.Join(s.socket.Close(), s.project.Close(), os.RemoveAll(s.hooks.Notes))
}

// gate is how the run's harness asks before a tool call.
func (s *supervisor) gate() harness.Gate {
	return harness.Gate{Program: s.program, Ask: func(ctx context.Context, use harness.ToolUse) (string, error) {
		const room = 8000
		input, _ := json.Marshal(use) // strings always encode
		answer := s.answer(ctx, hook.Event{Moment: hook.BeforeTool, Room: room, Tool: hook.Tool{
			Name: use.Tool, Digest: hook.Digest(string(input)), Action: rule.Action{Command: use.Command, Writes: use.Writes, Reads: use.Reads},
		}})
		if answer.Restricts() {
			return "", errors.New(answer.Reason)
		}
		return answer.Context, nil
	}}
}

// answer handles an event as this run's, whatever it claims to be.
func (s *supervisor) answer(ctx context.Context, ev hook.Event) hook.Answer {
	ev.Harness, ev.Session, ev.Source, ev.Headless = s.site.Harness.Name(), s.site.RunID, "", true
	e := *s.hooks
	if filepath.IsAbs(ev.Dir) {
		e.Place.Dir = disk.Resolve(ev.Dir)
	}
	answer := e.Handle(ctx, ev)
	if answer.Restricts() {
		s.site.Turn.Emit(harness.Event{Type: harness.EventDenied, Text: answer.Reason})
	} else {
		answer.Ruling = rule.Ruling{} // a rule cannot widen what the run was granted
	}
	return answer
}

func (s *supervisor) serveHook(ctx context.Context, conn net.Conn) {
	var ev hook.Event
	if json.NewDecoder(io.LimitReader(conn, 8<<20)).Decode(&ev) == nil {
		_ = json.NewEncoder(conn).Encode(s.answer(ctx, ev)) // the hook refuses the call if this is lost
	}
}

// relayHook is the other end of serveHook.
func relayHook(ctx context.Context, socket string, ev hook.Event) (answer hook.Answer) {
	if ev.Moment != hook.BeforeTool {
		return answer
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second) // before the vendor gives up, and runs the tool
	defer cancel()
	conn, err := relay.Dial(ctx, socket, hookRequest)
	if err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
		err = json.NewEncoder(conn).Encode(ev)
	}
	if err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	if err != nil {
		ev.Headless = true
		return hook.Failed(ev, err)
	}
	return answer
}
