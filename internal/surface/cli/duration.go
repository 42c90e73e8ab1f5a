package cli

import (
	"time"

	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/text"
)

// A duration is the value of a flag that takes a span of time.
type duration time.Duration

// durationOf gives d its default, and returns it as a flag's value.
func durationOf(d *time.Duration, byDefault time.Duration) *duration {
	*d = byDefault
	return (*duration)(d)
}

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0" // which the help takes for no default
	}
	return run.Span(time.Duration(*d))
}

func (d *duration) Set(s string) error {
	parsed, err := text.Duration(s)
	*d = duration(parsed)
	return err
}
