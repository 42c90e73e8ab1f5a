package run

import (
	"context"
	"fmt"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/route"
)

// A standby is a fallback as it was admitted: able to enforce the whole request,
// with this model and this payer.
type standby struct {
	Harness string       `json:"harness"`
	Launch  route.Launch `json:"launch"`
}

// outage reports whether a turn failed for a reason that another harness would
// not share. An agent that fails after it has begun to work is not down, and a
// refused credential is for the user to hear of.
func outage(err error, worked bool) bool {
	if err == nil {
		return false
	}
	switch fault.From(err).Code {
	case harness.RateLimited, harness.ProviderFailed, harness.NotInstalled:
		return true
	case harness.Crashed, harness.Incomplete:
		return !worked
	}
	return false
}

// fallBack hands the run to the next standby that can start. The workspace, the
// permissions and what is left of the budget stay as they are.
func (x *execution) fallBack(ctx context.Context, cause error) error {
	for {
		next := x.env.Fallbacks[0]
		why := fmt.Sprintf("%s takes over from %s: %s", next.Harness, x.env.Harness, conceal(cause, x.rec.hide))
		x.rec.emit(harness.Event{Type: harness.EventNotice, Text: why})
		x.dismiss()
		// What the last harness was configured with may hold its key.
		if err := x.tidyHome(x.rec.current(), x.rec.hide); err != nil {
			return err
		}
		x.env.Harness, x.env.Launch, x.env.Fallbacks = next.Harness, next.Launch, x.env.Fallbacks[1:]
		x.rec.update(func(r *Run) {
			r.assign(next.Harness, next.Launch, why)
			r.State.Session = ""
		})
		if cause = x.equip(ctx, x.turn.Dir); len(x.env.Fallbacks) == 0 || !outage(cause, false) {
			return cause
		}
	}
}

// dismiss closes the launchers, if the run has any.
func (x *execution) dismiss() {
	if x.launch.Close != nil {
		if err := x.launch.Close(); err != nil {
			x.Warn(err)
		}
	}
	x.launch = Launchers{}
}
