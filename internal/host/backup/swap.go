package backup

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

// A Home is a home folder whose parts can be replaced.
//
// New parts are gathered in a staging folder, and one rename commits to them.
// From then on, whoever enters the home first moves the remaining ones into
// place. What they replace goes to replaced/NAME, which is laid out as a home.
type Home struct {
	Dir string
	// Parts are the paths that are replaced whole, each followed by those that
	// mean nothing without it.
	Parts [][]string
}

func (h Home) lock() *flock.Flock { return flock.New(filepath.Join(h.Dir, "state", "in-use.lock")) }
func (h Home) pending() string    { return filepath.Join(h.Dir, "state", "replacing") }

// Enter keeps replacement away until the result is closed, having first finished
// one that was cut short.
func (h Home) Enter(ctx context.Context) (io.Closer, error) {
	lock := h.lock()
	_ = os.Mkdir(filepath.Dir(lock.Path()), 0o700) // the store reports a home that cannot be written
	for {
		if _, err := lock.TryRLockContext(ctx, 5*time.Millisecond); err != nil {
			return lock, ctx.Err() // where no lock can be made, nothing can be replaced
		}
		if _, err := os.Lstat(h.pending()); err != nil {
			return lock, nil
		}
		if err := errors.Join(lock.Close(), h.Alone(ctx, func() error { return nil })); err != nil && !fault.Is(err, fault.Conflict) {
			return nil, err
		}
	}
}

// Alone calls work while no process has entered the home.
func (h Home) Alone(ctx context.Context, work func() error) error {
	lock := h.lock()
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, 3*time.Second) // hooks and most jobs end within this
	defer cancel()
	if _, err := lock.TryLockContext(brief, 10*time.Millisecond); err != nil {
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		return fault.New(fault.Conflict, "a run or another Reins process is using %s", h.Dir).
			Fix("Nothing was changed. Wait for any run or cancel it, stop `reins serve` and workers, and close agents that use `reins mcp`.")
	}
	defer lock.Close()
	if err := h.finish(); err != nil {
		return err
	}
	return work()
}

// Replace has fill make new parts in a folder, and puts them in place. It returns
// the folder of those that they replaced. It is called within [Home.Alone].
func (h Home) Replace(now time.Time, fill func(dir string) error) (aside string, err error) {
	staging := filepath.Join(h.Dir, "state", "staging")
	defer os.RemoveAll(staging)
	name := now.UTC().Format("20060102-150405")
	for disk.Exists(filepath.Join(h.Dir, "replaced", name)) {
		name += "+"
	}
	dir := filepath.Join(staging, name)
	if err := errors.Join(os.RemoveAll(staging), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	if err := os.Rename(staging, h.pending()); err != nil {
		return "", err
	}
	err = h.finish()
	if aside = filepath.Join(h.Dir, "replaced", name); !disk.Exists(aside) {
		aside = ""
	}
	return aside, err
}

// finish can be repeated from any point: a new part moves in only once the old
// one and its followers have moved out.
func (h Home) finish() error {
	entries, err := os.ReadDir(h.pending())
	if err != nil {
		return disk.IgnoreMissing(err)
	}
	for _, entry := range entries {
		fresh, aside := filepath.Join(h.pending(), entry.Name()), filepath.Join(h.Dir, "replaced", entry.Name())
		for _, part := range h.Parts {
			if !disk.Exists(filepath.Join(fresh, part[0])) {
				continue
			}
			for _, name := range part {
				if err := move(name, h.Dir, aside); err != nil {
					return err
				}
			}
			if err := move(part[0], fresh, h.Dir); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(h.pending())
}

func move(name, from, to string) error {
	from, to = filepath.Join(from, name), filepath.Join(to, name)
	if !disk.Exists(from) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.Rename(from, to)
}
