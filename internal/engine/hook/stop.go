package hook

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/rule"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/text"
)

// sentBack opens the answer that refuses a Stop.
const sentBack = "Reins has sent this turn back"

// forgotten is how long a silent session is still taken to be at work.
const forgotten = 6 * time.Hour

// stop holds the agent to the check, if its turn edited anything.
func (v *visit) stop(ctx context.Context) {
	ended := Report{Transcript: v.Transcript}
	g := v.govern(ctx)
	edited := (g.Policy != nil || g.Fault != nil || g.down != nil) && v.edited(ctx, g)
	if edited {
		o, pending := v.await(ctx, cmp.Or(g.Fault, g.down))
		switch blocks := v.note.Turn.Blocks; {
		case pending:
			v.notices = append(v.notices, fmt.Sprintf("Reins: the check is pending. It takes longer than %s and goes on in the background; "+
				"this work is unverified until `reins status` says otherwise.", v.Settings.StopWait))
			v.report(ctx, ended)
			return
		case o.Feedback != "" && blocks < v.Settings.StopRetries && v.sendBack(o):
			return
		case o.Feedback != "" && blocks > 0:
			o.Summary = fmt.Sprintf("after %d attempts to mend it, %s", blocks, o.Summary)
		}
		if v.notices = append(v.notices, "Reins: "+o.verdict()); o.CheckID == "" {
			ended.Unverified = o.Summary
		}
	}
	v.change(func(n *note) {
		if !edited && !n.Unproved.Before(n.Turn.Began) { // its commands turned out to change nothing
			n.Unproved = time.Time{}
		}
		// A file's times lag behind the clock, so a write straight after a quick Stop
		// could seem to come before it.
		if n.Turn = (turn{Began: v.began}); edited {
			n.Turn.Began = time.Now()
		}
	})
	v.report(ctx, ended)
}

// sendBack refuses the Stop, provided that the refusal can be counted.
func (v *visit) sendBack(o outcome) bool {
	if v.change(func(n *note) { n.Turn.Blocks++ }); v.unstored != nil {
		return false
	}
	blocks, limit := v.note.Turn.Blocks, v.Settings.StopRetries
	reason := fmt.Sprintf("%s (%d of %d). %s", sentBack, blocks, limit, text.Ends(o.Feedback, v.Room-400))
	if blocks == limit {
		reason += "If it still fails, tell the user plainly that the work is unverified."
	}
	v.ruling = rule.Ruling{Decision: rule.Deny, Reason: fenced(reason)}
	return true
}

// edited reports whether this turn changed the checkout. The files say so, since
// a write need fire no hook; the notes say whose write it was.
func (v *visit) edited(ctx context.Context, g Governance) bool {
	mine, acted := v.note.Turn, v.note.Acted.After(v.note.Turn.Began)
	if len(v.note.edits()) > 0 || mine.Blocks > 0 {
		return true
	}
	// "Go ahead", or a prompt that fired no hook, carries on the work in hand.
	carriesOn := !acted && !mine.Asked
	if carriesOn && (task.Asks(mine.Prompt) || g.Task != nil && g.Task.Session != "" && g.Task.Session != v.Session) {
		return false
	}
	others, _ := v.sessions(v.began.Add(-forgotten)) // with none, every change counts
	others = slices.DeleteFunc(others, func(n note) bool { return n.Session == v.Session && n.Harness == v.Harness })
	if carriesOn {
		mine.Began = v.workBegan(g, others)
	}
	if !acted && slices.ContainsFunc(others, func(n note) bool {
		return n.Acted.After(mine.Began) || n.Turn.Asked && (!mine.Asked || g.Task != nil && n.Session == g.Task.Session)
	}) {
		return false
	}
	if g.down != nil {
		return acted
	}
	touched, err := begin(ctx, max(v.Settings.StopWait, v.patience()), func(ctx context.Context) ([]string, error) {
		return v.touched(ctx, g, mine.Began)
	})()
	return err != nil || slices.ContainsFunc(touched, func(file string) bool {
		return !slices.ContainsFunc(others, func(n note) bool { return n.Edited[file].After(mine.Began) })
	})
}

// workBegan is the earliest that this turn can have written to the work in hand.
// If no hook saw it begin, that is when the checkout was last accounted for.
func (v *visit) workBegan(g Governance, others []note) time.Time {
	bounds := []time.Time{v.note.Turn.Began}
	if g.Task != nil {
		bounds = append(bounds, g.Task.History[0].At)
	} else if v.note.Turn.Began.IsZero() {
		bounds = append(bounds, v.began.Add(-forgotten))
		if info, err := os.Stat(filepath.Join(v.Control, policy.File)); err == nil {
			bounds = append(bounds, info.ModTime())
		}
		for _, n := range others {
			if n.Ticket > 0 {
				bounds = append(bounds, n.Turn.Began)
			}
		}
	}
	return slices.MaxFunc(bounds, time.Time.Compare)
}

// touched lists the files of the work in hand that were written since a time.
func (e *Engine) touched(ctx context.Context, g Governance, since time.Time) ([]string, error) {
	tracker, err := e.Host.Tracker(ctx)
	if err != nil {
		return nil, err
	}
	var work check.Work
	var t *task.Task
	switch {
	case g.Task != nil:
		t = new(*g.Task)
		work, err = tracker.Measure(ctx, t)
	case g.Policy != nil:
		work, err = tracker.MeasureFrom(ctx, g.Policy.Base, since)
	default:
		work, err = tracker.MeasureFrom(ctx, "", since)
	}
	if err != nil {
		return nil, err
	}
	defer tracker.Release(t, work)
	return slices.DeleteFunc(work.Paths(g.Policy), func(file string) bool { return !tracker.Workspace.WrittenSince(file, since) }), nil
}

// await asks the checkout's background check for a verdict, and waits for it
// until the visit's time is up.
func (v *visit) await(ctx context.Context, err error) (o outcome, pending bool) {
	const startUp = 10 * time.Second // what its process may take on a busy machine
	if err == nil {
		v.change(func(n *note) { n.Ticket, n.Waiting, n.Outcome, n.Transcript = n.Ticket+1, true, nil, v.Transcript })
		err = v.unstored
	}
	if err == nil {
		err = v.Host.Detach()
	}
	ctx, cancel := context.WithDeadline(ctx, v.began.Add(v.Settings.StopWait))
	defer cancel()
	alive := time.Now()
	for ticks := time.Tick(20 * time.Millisecond); err == nil; err = v.unstored {
		select {
		case <-ctx.Done():
			return o, true
		case <-ticks:
		}
		var found *outcome
		if v.change(func(n *note) { found, n.Outcome = n.Outcome, nil }); found != nil {
			return *found, false
		}
		if v.Pending() {
			alive = time.Now()
		} else if time.Since(alive) > startUp {
			return outcome{Summary: "the check's process ended with no verdict; `reins check` runs it again"}, false
		}
	}
	return outcome{Summary: "no check could run: " + explain(err)}, false
}
