package text

import (
	"errors"
	"strings"
	"time"
)

// Duration reads a span of time as people type it: 90s, 1h30m, "10 m", 7d, or a
// bare number of seconds. It may be zero or negative.
func Duration(s string) (time.Duration, error) {
	words := strings.Fields(strings.ToLower(s))
	s = strings.Join(words, "")
	number := func(s string) bool { return s != "" && strings.Trim(s, "+-.0123456789") == "" }
	times := time.Duration(1)
	if days, ok := strings.CutSuffix(s, "d"); ok && number(days) {
		s, times = days+"h", 24
	} else if number(s) && len(words) == 1 {
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if err != nil || d*times/times != d {
		return 0, errors.New("give a time such as 90s, 10m, 2h or 7d, or a number of seconds")
	}
	return d * times, nil
}
