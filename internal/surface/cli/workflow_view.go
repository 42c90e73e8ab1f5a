package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/workflow"
	"github.com/reins/reins/internal/host/text"
)

// A workflowView shows several runs as they go. On a terminal each has one row,
// drawn again in place until it ends; elsewhere each event is a line.
type workflowView struct {
	display
	lanes []*lane // of the runs under way
	label int     // the width of the longest name
	drawn int     // how many rows the next drawing replaces
}

const widestLabel = 30

type lane struct {
	step, doing string
	result      harness.Result
}

func (c *cli) watchWorkflow(w workflow.Workflow) *workflowView {
	c.notef("Workflow %s (%s)", w.ID, w.Kind)
	v := &workflowView{}
	for _, stage := range w.Stages {
		v.label = min(max(v.label, utf8.RuneCountInString(stage.Name)), widestLabel)
	}
	v.open(c.stderr, func() { v.draw(nil) })
	return v
}

func (v *workflowView) observe(step string, event harness.Event, result harness.Result) {
	v.mu.Lock()
	defer v.mu.Unlock()
	i := slices.IndexFunc(v.lanes, func(l *lane) bool { return l.step == step })
	if i < 0 {
		i, v.lanes = len(v.lanes), append(v.lanes, &lane{step: step})
		v.label = min(max(v.label, utf8.RuneCountInString(step)), widestLabel) // a step may have a name of its own
		v.log(step, "starts", fmt.Sprintf("run %s on %s, paid by %s", result.RunID, strings.TrimSpace(result.Harness+" "+result.Model), result.Billing))
	}
	l := v.lanes[i]
	l.result = result
	switch label := progressLabel(event); {
	case event.Type == harness.EventEnd:
		l.doing, v.lanes = outcomeOf(result), slices.Delete(v.lanes, i, i+1)
		v.log(step, "ends", l.doing)
		v.draw(l)
	case label != "":
		l.doing = label + " " + eventDetail(event, 200)
		v.log(step, label, eventDetail(event, 200))
	case event.Type == harness.EventPhase:
		l.doing = phaseLabel(event.Text)
	}
}

func (v *workflowView) log(step, label, detail string) {
	if v.size == nil {
		fmt.Fprintln(v.out, text.Inert(fmt.Sprintf("%6.1fs %-*s %-7s %s", time.Since(v.started).Seconds(), v.label, step, label, detail)))
	}
}

// draw replaces the rows of the runs under way, below the last row of one that
// has ended, if any. Rows never wrap or outgrow the screen, or a part would stay behind.
func (v *workflowView) draw(ended *lane) {
	if v.size == nil {
		return
	}
	columns, rows := v.size()
	var b strings.Builder
	if v.drawn > 0 {
		fmt.Fprintf(&b, "\x1b[%dA", v.drawn)
	}
	b.WriteString("\r\x1b[J\x1b[?7l")
	if ended != nil {
		b.WriteString(v.row(ended, columns))
	}
	v.drawn = min(len(v.lanes), rows-2)
	for _, l := range v.lanes[:v.drawn] {
		b.WriteString(v.row(l, columns))
	}
	fmt.Fprint(v.out, b.String(), "\x1b[?7h")
}

func (v *workflowView) row(l *lane, columns int) string {
	r := l.result
	row := fmt.Sprintf("%-*s %6s  step %-3d %7s  %s", v.label, shortName(text.Line(l.step, 200), v.label), took(r.StartedAt, r.EndedAt), r.Steps, cost(r), l.doing)
	return text.Inert(text.Head(strings.TrimRight(row, " "), columns-1)) + "\n"
}
