package run

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/host/llm"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/memory"
)

// brief is the task as the agent gets it, after its instructions, what memory has
// on it and the conversation so far.
func (x *execution) brief(ctx context.Context) (string, error) {
	earlier, err := x.retell(ctx)
	parts := []string{x.env.Role.Instructions, x.recall(ctx), earlier, x.env.Context, x.env.Request.Task}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"), err
}

func (x *execution) recall(ctx context.Context) string {
	pack := *cmp.Or(x.env.Pack, &Recalled{})
	if x.env.Pack == nil && !x.env.Sealed {
		var found memory.Pack
		r := x.rec.current()
		err := x.afterRestart(ctx, r, func() (err error) { found, err = x.Host.Recall(ctx, r); return err })
		if err != nil {
			x.Warn(fmt.Errorf("the run goes on without memory: %w", err))
			x.rec.emit(harness.Event{Type: harness.EventNotice, Text: "no memory: " + err.Error()})
			return ""
		}
		pack = recalled(found)
	}
	if pack.Prompt != "" {
		x.rec.update(func(r *Run) { r.Memories, r.MemoryFingerprint = pack.IDs, pack.Fingerprint })
		x.rec.emit(harness.Event{Type: harness.EventMemory, Text: pack.Prompt})
	}
	return pack.Prompt
}

// converse takes a turn, and takes it again with a fallback or after a rate
// limit. With feedback, the turn follows up on the brief, which the agent has
// already had.
func (x *execution) converse(ctx context.Context, phase, brief, feedback string) error {
	turn, start := x.turn, x.rec.current()
	turn.Prompt, turn.Session = brief, start.State.Session
	if feedback != "" {
		turn = x.followUp(brief, feedback)
	}
	for attempt := 0; ; {
		x.rec.begin(phase)
		before := x.rec.current().Steps
		err := x.take(ctx, turn)
		switch {
		case ctx.Err() == nil && len(x.env.Fallbacks) > 0 && outage(err, x.rec.current().Steps > before):
			if err := x.fallBack(ctx, err); err != nil {
				return err
			}
			turn = x.turn
			turn.Prompt = strings.TrimSpace(brief + "\n\n" + feedback)
		case fault.Is(err, harness.RateLimited) && attempt < x.Defaults.Retries:
			if err := x.backOff(ctx, attempt, err); err != nil {
				return err
			}
			attempt++
		default:
			return err
		}
		if x.rec.current().Steps > start.Steps {
			turn = x.followUp(brief, "The last turn on this task was cut short. Carry on from where the work now stands.\n\n"+feedback)
		}
	}
}

// followUp is a turn that says more to the agent: in its own session if it has
// one, and otherwise together with the brief.
func (x *execution) followUp(brief, more string) harness.Turn {
	turn := x.turn
	if session := x.rec.current().State.Session; session != "" && x.agent.Capabilities().Resume {
		turn.Prompt, turn.Session = more, session
	} else {
		turn.Prompt = brief + "\n\n" + more
	}
	return turn
}

func (x *execution) take(ctx context.Context, turn harness.Turn) error {
	if err := cmp.Or(ctx.Err(), context.Cause(x.rec.funds)); err != nil {
		return err
	}
	defer context.AfterFunc(x.rec.funds, func() { x.rec.stop(context.Cause(x.rec.funds)) })()
	// The agent is about to change the tree, so what was known of it lapses.
	// The snapshot from before must be safe in the ledger by then.
	earlier := x.rec.current().State.After
	if err := x.rec.save(func(r *Run) { r.State.After, r.Check = nil, nil }); err != nil {
		return err
	}
	x.release(ctx, x.rec.current(), earlier)

	reply, err := x.agent.Run(ctx, turn)
	if x.launch.Rest != nil {
		x.launch.Rest()
	}
	if err == nil {
		reply.Answer, err = x.fit(reply.Answer)
	}
	answer := text.Head(x.rec.hide.String(text.Head(reply.Answer, 2*maxAnswer)), maxAnswer)
	x.rec.update(func(r *Run) {
		r.Answer, r.State.Session = cmp.Or(answer, r.Answer), cmp.Or(reply.Session, r.State.Session)
	})
	return cmp.Or(ctx.Err(), err)
}

// backOff waits out a rate limit. It returns the limit itself if the run's time
// would end first, since a timeout would name the wrong cause and remedy.
func (x *execution) backOff(ctx context.Context, attempt int, limit error) error {
	wait := min(max(x.Defaults.Backoff<<min(attempt, 16), llm.RetryAfter(limit)), 2*time.Minute)
	wait += rand.N(wait/4 + 1) // so that parallel runs do not return together
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
		return limit
	}
	x.rec.begin(phaseBackoff)
	x.rec.emit(harness.Event{
		Type: harness.EventNotice,
		Text: fmt.Sprintf("rate limited; retry %d of %d in %s", attempt+1, x.Defaults.Retries, wait.Round(100*time.Millisecond)),
	})
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// verify has the host check the tree. The edits are captured first, so that the
// by-products of the check are not taken for the agent's.
func (x *execution) verify(ctx context.Context) (check.Result, error) {
	x.rec.begin(phaseCheck)
	if err := x.capture(ctx); err != nil {
		return check.Result{}, err
	}
	r := x.rec.current()
	how := Checking{
		Plan: x.env.Plan, Dir: x.turn.Dir, Base: *cmp.Or(r.State.Base, r.State.Before), Tree: r.State.After,
		Launch: x.launch.Command, Redact: x.rec.hide.String,
		Progress: func(step string) { x.rec.emit(harness.Event{Type: harness.EventNotice, Text: "the host runs " + step}) },
	}
	var result check.Result
	err := x.patiently(ctx, r.RunID, func() (err error) { result, err = x.Host.Check(ctx, r, how); return err })
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return result, err
	}
	x.rec.update(func(r *Run) { r.Check = &result })
	x.rec.emit(harness.Event{Type: harness.EventCheck, Text: result.Summary(), Failed: !result.OK})
	return result, nil
}
