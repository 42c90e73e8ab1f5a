// Package retain says what is old enough to remove.
//
// Age is counted in days on which Reins was used. So a clock that jumps a year
// ahead ages everything by one day, and a long holiday by none.
package retain

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

const (
	version = 1
	// A day of use begins this long after the last one did, at the earliest.
	shortestDay = 20 * time.Hour
	maxDays     = 3660
)

// A Calendar is the days of use, kept in a file.
type Calendar struct {
	Version int     `json:"version"`
	Days    []int64 `json:"days"` // when each began, in Unix seconds, rising
}

// Note counts now as use, and reports whether that began a day.
func Note(path string, now time.Time) (c Calendar, began bool, err error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, false, err
	}
	if err := json.Unmarshal(data, &c); c.Version > version {
		return Calendar{}, false, fault.New(fault.Unsupported, "%s is in a newer format", path).Fix("Upgrade Reins.")
	} else if err != nil || !slices.IsSorted(c.Days) {
		c = Calendar{} // counting anew only keeps things for longer
	}
	c.Days = slices.DeleteFunc(c.Days, func(day int64) bool { return day > now.Unix() }) // the clock was ahead then
	if n := len(c.Days); n > 0 && now.Sub(time.Unix(c.Days[n-1], 0)) < shortestDay {
		return c, false, nil
	}
	c = Calendar{version, append(c.Days[max(0, len(c.Days)-maxDays):], now.Unix())}
	data, _ = json.Marshal(c) // it has only numbers
	return c, true, maybe.WriteFile(path, data, 0o600)
}

// Ago returns the time that is a number of days of use before the latest. It is
// zero if there have not been so many, or for 0 days, which means for ever.
func (c Calendar) Ago(days int) time.Time {
	last := len(c.Days) - 1
	if days <= 0 || days > last {
		return time.Time{}
	}
	return time.Unix(min(c.Days[last-days], c.Days[last]-int64(days)*24*60*60), 0)
}

// RemoveOld removes the files and folders in dir that match a pattern and were
// last changed before a time. A change to a folder's own entries counts.
func RemoveOld(before time.Time, dir string, patterns ...string) (err error) {
	recent := func(entry fs.DirEntry) bool {
		info, err := entry.Info()
		return err != nil || !info.ModTime().Before(before)
	}
	for _, pattern := range patterns {
		names, globErr := fs.Glob(os.DirFS(dir), pattern)
		err = errors.Join(err, globErr)
		for _, name := range names {
			path := filepath.Join(dir, name)
			inside, _ := os.ReadDir(path) // it may be a file
			if info, statErr := os.Lstat(path); statErr == nil && info.ModTime().Before(before) && !slices.ContainsFunc(inside, recent) {
				err = errors.Join(err, disk.RemoveAll(path))
			}
		}
	}
	return err
}
