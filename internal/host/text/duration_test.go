package text_test

import (
	"testing"
	"time"

	"github.com/reins/reins/internal/host/text"
)

func TestDuration(t *testing.T) {
	for typed, want := range map[string]time.Duration{
		"900": 15 * time.Minute, " 0.5 ": time.Second / 2, "0": 0, "-3": -3 * time.Second,
		"90S": 90 * time.Second, "1h 30m": 90 * time.Minute, "10 m": 10 * time.Minute, "7d": 168 * time.Hour, "1.5D": 36 * time.Hour,
		"1d12h": 36 * time.Hour, "-1d": -24 * time.Hour,
	} {
		if got, err := text.Duration(typed); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", typed, got, err, want)
		}
	}
	for _, typed := range []string{"", "d", "soon", "1 30", "1 30s", "1 2d", "1h30", "1:30", "1e3", "1..2", "99999999999", "200000d", "1d12", "1d-2h", "106751d24h"} {
		if got, err := text.Duration(typed); err == nil {
			t.Errorf("%q was read as %v", typed, got)
		}
	}
}
