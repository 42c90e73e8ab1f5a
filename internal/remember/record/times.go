package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/fault"
)

const dateRemedy = "Write it as 2026-03-31 or 2026-03-31T12:00:00Z."

// ParseExpiry reads a date, or a span from now such as 36h, 30d or 2w.
func ParseExpiry(s string, now time.Time) (time.Time, error) {
	for suffix, days := range map[string]int{"d": 1, "w": 7} {
		if count, ok := strings.CutSuffix(s, suffix); ok {
			if n, err := strconv.ParseUint(count, 10, 16); err == nil {
				return now.UTC().Truncate(time.Second).AddDate(0, 0, int(n)*days), nil
			}
		}
	}
	if span, err := time.ParseDuration(s); err == nil && span > 0 {
		return now.UTC().Add(span).Truncate(time.Millisecond), nil
	}
	t, err := ParseTime(s)
	if err != nil {
		return t, fault.New(fault.Usage, "%w", err).Fix("Write it as 2026-03-31, 2026-03-31T12:00:00Z, 30d or never.")
	}
	return t, nil
}

// ParseTime reads a date as people write one. Without a zone it is in UTC, so
// that a shared file means the same to everyone.
func ParseTime(s string) (time.Time, error) {
	if s == "" || strings.EqualFold(s, "never") {
		return time.Time{}, nil
	}
	if t, ok := parseDate(s, "2006-1-2", "2006/1/2", "2006.1.2", "20060102",
		"Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "January 2 2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006"); ok {
		return t, nil
	}
	dayFirst, isDayFirst := parseDate(s, "2/1/2006", "2-1-2006", "2.1.2006")
	monthFirst, isMonthFirst := parseDate(s, "1/2/2006", "1-2-2006")
	switch {
	case isDayFirst && isMonthFirst && !dayFirst.Equal(monthFirst):
		return time.Time{}, fmt.Errorf("%q could be %s or %s", s, dayFirst.Format("2 January"), monthFirst.Format("2 January"))
	case isDayFirst:
		return dayFirst, nil
	case isMonthFirst:
		return monthFirst, nil
	}
	return time.Time{}, fmt.Errorf("%.200q is not a date", s)
}

func parseDate(s string, days ...string) (time.Time, bool) {
	s = strings.ToUpper(s)
	for _, day := range days {
		for _, clock := range []string{"T15:04:05", "", " 15:04:05", "T15:04", " 15:04", " 3:04 PM", " 3:04:05 PM"} {
			for _, zone := range []string{"Z07:00", "", " Z07:00", "Z0700", " Z0700", " UTC"} {
				if t, err := time.Parse(day+clock+zone, s); err == nil {
					return t.UTC(), t.UTC().Year() >= 0 && t.UTC().Year() <= 9999 // JSON has no others
				}
			}
		}
	}
	return time.Time{}, false
}
