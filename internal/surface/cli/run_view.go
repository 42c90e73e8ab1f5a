package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/text"
)

// A runView shows a run as it goes: a line for each step and, on a terminal, a
// status line below them that is drawn again in place.
type runView struct {
	display
	step   string
	result harness.Result
}

func (c *cli) watch(r run.Run) *runView {
	c.notef("Run %s on %s, paid by %s", r.RunID, strings.TrimSpace(r.Harness+" "+r.Model), r.Billing)
	if r.Request.Harness != r.Harness {
		c.notef("Chose %s: %s", r.Harness, r.Routing)
	}
	if len(r.LeftOut) > 0 {
		c.notef("Left out: %s", strings.Join(r.LeftOut, "; "))
	}
	v := &runView{}
	v.open(c.stderr, func() { fmt.Fprint(v.out, eraseLine, v.status()) })
	return v
}

func (v *runView) width() int {
	columns, _ := v.size()
	return columns
}

// status never wraps, not even with wide characters in it, or erasing would
// leave a part behind.
func (v *runView) status() string {
	line := fmt.Sprintf("%s  step %d  cost %s  %s", time.Since(v.started).Round(time.Second), v.result.Steps, cost(v.result), v.step)
	return "\x1b[?7l\x1b[2m" + text.Inert(text.Line(line, v.width()-1)) + "\x1b[0m\x1b[?7h"
}

func (v *runView) observe(event harness.Event, result harness.Result) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.result = result
	label := progressLabel(event)
	if event.Type == harness.EventPhase {
		v.step = phaseLabel(event.Text)
	}
	if label == "" {
		return
	}
	elapsed := time.Since(v.started).Round(100 * time.Millisecond).Seconds()
	if v.size == nil {
		fmt.Fprintf(v.out, "%6.1fs %-7s %s\n", elapsed, label, text.Inert(eventDetail(event, 200)))
		return
	}
	v.step = label + " " + eventDetail(event, v.width())
	fmt.Fprintf(v.out, "%s%6.1fs %-7s %s\n%s", eraseLine, elapsed, label, text.Inert(eventDetail(event, v.width()-17)), v.status())
}

// phaseLabel says what goes on in a phase of a run.
func phaseLabel(phase string) string {
	return cmp.Or(map[string]string{
		"workspace": "preparing the files", "setup": "setting up", "recall": "recalling", "agent": "waiting for the agent",
		"backoff": "waiting out a rate limit", "check": "checking", "repair": "repairing", "finish": "finishing",
	}[phase], phase)
}

// progressLabel names an event that is worth a line while the run goes on.
func progressLabel(event harness.Event) string {
	switch event.Type {
	case harness.EventToolResult:
		if event.Failed {
			return "failed"
		} else if event.Cached {
			return "result"
		}
	case harness.EventPhase:
		if event.Text == "setup" || event.Text == "repair" {
			return "host"
		}
	case harness.EventMessage:
		return "says"
	case harness.EventReasoning:
		return "thinks"
	case harness.EventCommand:
		return "runs"
	case harness.EventToolCall:
		return "calls"
	case harness.EventFileChange:
		return "edits"
	case harness.EventMemory, harness.EventCheck, harness.EventError, harness.EventNotice, harness.EventDenied, harness.EventDelegate:
		return string(event.Type)
	}
	return ""
}

// eventDetail is what an event says, in one line.
func eventDetail(event harness.Event, width int) string {
	detail := event.Text
	switch {
	case event.Type == harness.EventMemory:
		detail = "the agent is given what Reins recalls on this task"
	case event.Cached:
		detail = "(from cache) " + detail
	case event.Usage != nil:
		detail = fmt.Sprintf("%d in, %d out %s", event.Usage.InputTokens, event.Usage.OutputTokens, event.Model)
	case len(event.Paths) > 0:
		detail = strings.Join(event.Paths, ", ")
	case event.Type == harness.EventToolCall:
		detail = event.Tool + " " + detail
	case event.ExitCode != nil && *event.ExitCode != 0:
		detail = fmt.Sprintf("exit %d: %s", *event.ExitCode, detail)
	}
	if event.Delegate != "" {
		detail = "(" + event.Delegate[:8] + ") " + detail
	} else if event.ParentID != "" {
		detail = "(subagent) " + detail
	}
	return text.Line(detail, width)
}
