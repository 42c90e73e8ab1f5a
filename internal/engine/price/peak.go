package price

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	quarter       = 15 * time.Minute // spending is dated no more finely
	quartersInDay = int(24 * time.Hour / quarter)
)

// schedule gives a price its peak windows, if it has any.
func (p *Price) schedule(windows []string, offPeak *float64) (err error) {
	switch {
	case len(windows) == 0 && offPeak == nil:
		return nil
	case len(windows) == 0 || offPeak == nil || !(*offPeak >= 0 && *offPeak <= 1):
		return errors.New("peak and off_peak go together, and off_peak is a share from 0 to 1")
	}
	p.Peak, p.OffPeak = windows, *offPeak
	p.peak, err = parseWeek(windows)
	return err
}

// A week marks the quarter hours from Sunday 00:00 UTC on.
type week [7 * quartersInDay]bool

func (w *week) has(at time.Time) bool {
	at = at.UTC()
	return w[int(at.Weekday())*quartersInDay+at.Hour()*4+at.Minute()/15]
}

// parseWeek reads windows such as "Mon-Fri 01:00-04:00", "Sat 09:00-12:00" and,
// for every day, "22:00-02:00". One that passes midnight starts on the days named.
func parseWeek(windows []string) (*week, error) {
	w := new(week)
	for _, window := range windows {
		fields := strings.Fields(strings.ToLower(strings.ReplaceAll(window, "–", "-")))
		if len(fields) == 1 {
			fields = []string{"sun-sat", fields[0]}
		}
		if len(fields) != 2 || !w.mark(fields[0], fields[1]) {
			return nil, fmt.Errorf(`%q is not a window such as "Mon-Fri 01:00-04:00", in UTC and on quarter hours`, window)
		}
	}
	return w, nil
}

func (w *week) mark(days, hours string) (ok bool) {
	names := []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	firstName, lastName, several := strings.Cut(days, "-")
	if !several {
		lastName = firstName
	}
	opens, closes, _ := strings.Cut(hours, "-")
	first, last, from, to := slices.Index(names, firstName), slices.Index(names, lastName), quarterOf(opens), quarterOf(closes)
	if min(first, last, from, to) < 0 || from == to {
		return false
	}
	if to < from {
		to += quartersInDay
	}
	for day := range (last-first+7)%7 + 1 {
		for q := from; q < to; q++ {
			w[((first+day)*quartersInDay+q)%len(w)] = true
		}
	}
	return true
}

// quarterOf counts the quarter hours before a time of day, or is negative.
func quarterOf(clock string) int {
	if clock == "24:00" {
		return quartersInDay
	}
	t, err := time.Parse("15:04", clock)
	if err != nil || t.Minute()%15 != 0 {
		return -1
	}
	return t.Hour()*4 + t.Minute()/15
}
