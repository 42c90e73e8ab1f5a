// Package hook is what Reins does at each moment of an agent's session,
// whichever vendor's agent it is.
//
// Every hook is a new process with little time. What a session must remember
// between them is in a small file, so that counting and judging work while the
// stores do not, and every call to a store has a deadline. A fault of memory
// is reported once and holds nothing up; a fault of policy never allows.
package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/rule"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/precheck"
)

// An Engine answers the hooks of one checkout.
type Engine struct {
	Host     Host
	Place    rule.Place
	Control  string // the checkout's control root
	Settings config.Hooks
	Notes    string // the folder of all checkouts' session notes
	// Launched is set for an agent that Reins started. Its run recalls, checks and
	// records for it, which leaves only its tool calls to judge.
	Launched *Governance
}

// A Host is the rest of Reins, as hooks in one checkout need it. A call may be
// abandoned at its deadline.
type Host interface {
	// Policy reads the policy as it stands, and Trusted lists the accepted digests.
	Policy() (*policy.Policy, error)
	Trusted(ctx context.Context) ([]string, error)
	// Stamp changes whenever the ledger does. It is empty if that cannot be told.
	Stamp() string
	Tracker(ctx context.Context) (*task.Tracker, error)
	StartTask(ctx context.Context, b task.Brief) (task.Task, error)
	// Check verifies the current task, or else the work of turns that began then.
	Check(ctx context.Context, harness, model string, began time.Time) (check.Result, error)
	// Detach starts a process that calls [Engine.Prove].
	Detach() error

	// Handoff and Recall return at most room bytes, or nothing.
	Handoff(ctx context.Context, session string, room int) (string, error)
	Recall(ctx context.Context, session, prompt string, room int) (string, error)
	// Precheck is given paths from the root of the checkout.
	Precheck(ctx context.Context, plan precheck.Plan) ([]precheck.Warning, error)
	Budget(ctx context.Context, transcript string) (warning string, spent bool)
	File(ctx context.Context, r Report) error
}

// A visit is the handling of one event.
type visit struct {
	*Engine
	Event
	began time.Time
	// note is the session's as it was last read. It lasts for this visit alone if
	// it cannot be stored.
	note     note
	unstored error

	ruling  rule.Ruling
	context []string
	notices []string
}

// Handle answers an event.
func (e *Engine) Handle(ctx context.Context, ev Event) Answer {
	if e.Launched != nil && ev.Moment != BeforeTool {
		return Answer{}
	}
	v := &visit{Engine: e, Event: ev, began: time.Now()}
	var hazards func() ([]precheck.Warning, error)
	if ev.Moment == BeforeTool { // the slowest step goes first, beside all the others
		hazards = begin(ctx, e.Settings.Timeout, v.hazards)
	}
	twin := false
	v.change(func(n *note) { twin = n.receive(ev) })
	switch {
	case twin && ev.Moment == BeforeTool: // a refusal does not depend on the other hook
		if r := ev.settle(v.judge(v.govern(ctx), e.Place.Read(ev.Tool.Action))); r.Decision == rule.Deny {
			v.ruling = r
		}
	case twin:
	case ev.Moment == Start:
		v.start(ctx)
	case ev.Moment == Prompt:
		v.prompt(ctx)
	case ev.Moment == BeforeTool:
		v.beforeTool(ctx, hazards)
	case ev.Moment == AfterTool:
		v.afterTool(ctx)
	case ev.Moment == Stop:
		v.stop(ctx)
	case ev.Moment == End:
		v.change(func(n *note) { n.Turn = turn{Began: v.began} })
		v.report(ctx, Report{Transcript: ev.Transcript})
	}
	v.ruling.Reason = text.Head(v.ruling.Reason, ev.Room)
	return Answer{Ruling: v.ruling, Context: strings.Join(v.context, "\n"), Notice: strings.Join(v.notices, "\n")}
}

// room is how many more bytes of context fit.
func (v *visit) room() int {
	room := v.Room
	for _, part := range v.context {
		room -= len(part) + 1
	}
	return room
}

// add gives the model a text whole or not at all, and says which.
func (v *visit) add(s string) bool {
	if s == "" || len(s) > v.room() {
		return false
	}
	v.context = append(v.context, s)
	return true
}

// Reins's own words go between these, so that an import can tell them from the user's.
const opening, closing = "<reins>\n", "\n</reins>"

func fenced(s string) string {
	return opening + text.Within("reins", strings.TrimSpace(s)) + closing
}

// tell shows the person a notice, unless this session has had one on the topic.
func (v *visit) tell(topic, notice string) {
	fresh := false
	v.change(func(n *note) {
		if fresh = !slices.Contains(n.Told, topic); fresh {
			n.Told = append(n.Told, topic)
		}
	})
	if fresh {
		v.notices = append(v.notices, notice)
	}
}

const storeTopic = "store"

// survive reports a fault that the session goes on without.
func (v *visit) survive(err error) {
	if err != nil {
		v.tell(storeTopic, "Reins is carrying on without part of its memory: "+explain(err))
	}
}

func explain(err error) string {
	f := fault.From(err)
	return strings.TrimSpace(redact.String(text.Line(f.Error(), 600)) + ". " + f.Remedy)
}

// patience is how long a store may take. After a failure, tool calls stop
// paying for it in full.
func (v *visit) patience() time.Duration {
	switch {
	case v.Moment == End:
		return time.Second
	case v.Moment.AtTool() && slices.Contains(v.note.Told, storeTopic):
		return v.Settings.Timeout / 8
	}
	return v.Settings.Timeout
}

// begin starts work, and returns a function that waits for it until the limit.
// Work that is late is abandoned, since a wait for a lock cannot be canceled.
func begin[T any](ctx context.Context, limit time.Duration, work func(context.Context) (T, error)) (wait func() (T, error)) {
	type result struct {
		value T
		err   error
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			if p := recover(); p != nil {
				r.err = fmt.Errorf("panic: %v", p)
			}
			done <- r
			cancel()
		}()
		growStack(0)
		r.value, r.err = work(ctx)
	}()
	return func() (none T, err error) {
		if <-ctx.Done(); len(done) > 0 {
			r := <-done
			return r.value, r.err
		}
		return none, fault.New(fault.Unavailable, "the store did not answer within %s", limit).Fix("`reins doctor` looks for the cause.")
	}
}

// growStack gives a goroutine the stack that SQLite needs while there is little
// to copy. Doubling it again and again from deep inside costs a twentieth of a hook.
//
//go:noinline
func growStack(i int) byte {
	var frame [48 << 10]byte
	frame[i] = 1
	return frame[len(frame)-1-i]
}

// overBudget warns of the daily budget, and refuses once it is spent.
func (v *visit) overBudget(ctx context.Context) bool {
	r, _ := begin(ctx, v.patience(), func(ctx context.Context) (r rule.Ruling, _ error) { // a store that is down is reported by others
		var spent bool
		if r.Reason, spent = v.Host.Budget(ctx, v.Transcript); spent {
			r.Decision = rule.Deny
		}
		return r, nil
	})()
	if r.Decision == rule.Deny {
		v.ruling = r
	} else if r.Reason != "" {
		v.tell("budget "+v.began.Format(time.DateOnly), r.Reason)
	}
	return r.Decision == rule.Deny
}
