// Package stream runs an agent CLI that reports in JSON lines, and judges how
// its turn ended. An adapter supplies the command and a [Decoder].
package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/text"
)

const (
	// grace is how long a CLI may live after its final event.
	grace        = 2 * time.Second
	pollInterval = 100 * time.Millisecond
)

// A Decoder turns one vendor's output into events. Calls never overlap.
type Decoder interface {
	// Decode handles one JSON object and reports whether it knows its kind.
	Decode(s *State, line gjson.Result) bool
	// Finish is called once, when the CLI has gone.
	Finish(s *State)
}

// An Agent is one launch of a CLI.
type Agent struct {
	Name    string
	Command harness.Command // Run sets its outputs, and its input if it has none
	Decoder Decoder
	SignIn  string // the remedy for a refused credential

	// Poll, if set, is called at intervals, for what the CLI writes elsewhere.
	Poll func(s *State)
	// Version is asked only when a stream has no ending and named no version.
	Version func(ctx context.Context) string
}

// Run starts the agent with the turn's prompt on its standard input. The turn
// succeeds only with a final event that has no error flag, and no exit status
// other than zero.
func Run(ctx context.Context, turn harness.Turn, agent Agent) (harness.Reply, error) {
	child, stop := context.WithCancel(ctx)
	defer stop()
	r := &reader{agent: agent, stop: stop, state: State{emit: turn.Emit, dirs: []string{turn.Dir}}}
	if dir, err := filepath.EvalSymlinks(turn.Dir); err == nil {
		r.state.dirs = append(r.state.dirs, dir)
	}
	stdout, stderr := &Lines{Each: r.line}, &text.Last{Max: maxDetail}
	cmd := agent.Command
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if cmd.Stdin == nil {
		cmd.Stdin = strings.NewReader(turn.Prompt)
	}

	var polling sync.WaitGroup
	if agent.Poll != nil {
		polling.Go(func() { r.poll(child) })
	}
	status, err := turn.Launch(child, cmd)
	if err != nil && child.Err() != nil {
		status, err = 0, ctx.Err() // nil if it was the reader that ended the CLI
	}
	stop()
	polling.Wait()
	stdout.Flush()
	r.keepDeadline(false)
	agent.Decoder.Finish(&r.state)

	if err == nil {
		err = agent.verdict(ctx, &r.state, status, strings.TrimSpace(stderr.String()))
	}
	return r.state.Reply, err
}

type reader struct {
	agent Agent
	stop  func()

	mu       sync.Mutex
	state    State
	deadline *time.Timer
}

func (r *reader) line(line []byte, clipped bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &r.state
	s.clipped = clipped
	if line[0] != '{' || !json.Valid(line) || !r.agent.Decoder.Decode(s, gjson.ParseBytes(line)) {
		s.Emit(harness.Event{Type: harness.EventUnknown, Text: string(line)})
	}
	s.clipped = false
	if s.Failure != nil && !s.Ended {
		r.stop()
	}
	r.keepDeadline(s.Ended)
}

// keepDeadline starts the grace period, or calls it off for a CLI that went back to work.
func (r *reader) keepDeadline(ended bool) {
	switch {
	case ended && r.deadline == nil:
		r.deadline = time.AfterFunc(grace, r.stop)
	case !ended && r.deadline != nil:
		r.deadline.Stop()
		r.deadline = nil
	}
}

func (r *reader) poll(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			r.mu.Lock()
			r.agent.Poll(&r.state)
			r.mu.Unlock()
		}
	}
}

func (a Agent) verdict(ctx context.Context, s *State, status int, stderr string) error {
	if s.Failure != nil {
		return a.explain(s.Failure.Code, "reported an error", cmp.Or(s.Failure.Message, stderr))
	}
	if s.Ended && status == 0 {
		return nil
	}
	if s.Ended {
		return a.explain(harness.Crashed, exited(status), stderr)
	}
	if status != 0 {
		return a.explain(Classify(0, stderr).Code, exited(status), stderr)
	}
	if s.Version == "" && a.Version != nil {
		s.Version = a.Version(ctx)
	}
	return a.explain(harness.Incomplete, cmp.Or(s.Version, "(version unknown)")+" stopped without a final event that Reins knows", stderr)
}
