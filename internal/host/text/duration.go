package text

import (
	"cmp"
	"errors"
	"strings"
	"time"
)

// Duration reads a span of time as people type it: 90s, 1h30m, "10 m", 7d, 1d12h,
// or a bare number of seconds. It may be zero or negative.
func Duration(s string) (time.Duration, error) {
	words := strings.Fields(strings.ToLower(s))
	s = strings.Join(words, "")
	number := func(s string) bool { return s != "" && strings.Trim(s, "+-.0123456789") == "" }
	apart := false // two numbers have only a space between them, as in "1 30s"
	for i := 1; i < len(words); i++ {
		apart = apart || number(words[i-1][len(words[i-1])-1:]) && number(words[i][:1])
	}
	var days time.Duration // as that many hours
	var daysErr error
	if count, rest, ok := strings.Cut(s, "d"); ok && number(count) && (rest == "" || !strings.ContainsAny(s, "+-")) {
		days, daysErr = time.ParseDuration(count + "h")
		s = cmp.Or(rest, "0")
	} else if number(s) {
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if apart || err != nil || daysErr != nil || days*24/24 != days || days > 0 && days*24+d < 0 {
		return 0, errors.New("give a time such as 90s, 10m, 2h or 7d, or a number of seconds")
	}
	return days*24 + d, nil
}
