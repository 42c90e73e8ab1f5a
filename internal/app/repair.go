package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/host/vault"
	"github.com/reins/reins/internal/store/sqlite"
)

// A Repair is one thing that `reins doctor --fix` did.
type Repair struct {
	Name   string `json:"name"`
	Detail string `json:"detail"`
	// Kept is the folder that has what the repair replaced.
	Kept string `json:"kept,omitempty"`
}

// Repair mends what can be mended without a decision, and discards nothing. The
// App must not have opened a store.
func (a *App) Repair(ctx context.Context) (done []Repair, err error) {
	done = []Repair{}
	if err := a.requirePerson("repair the home folder"); err != nil {
		return done, err
	}
	if info, err := os.Stat(a.home); err == nil && info.Mode().Perm() != 0o700 && os.Chmod(a.home, 0o700) == nil {
		done = append(done, Repair{Name: "home", Detail: fmt.Sprintf("changed the mode of %s from %o to 700", a.home, info.Mode().Perm())})
	}
	at, err := a.places()
	if err != nil {
		return done, nil // only a person can mend the settings, and the examination says how
	}
	for _, name := range at.files() {
		if errors.Is(sqlite.Verify(ctx, a.statePath(), name, true), sqlite.ErrDamaged) {
			r, err := a.salvage(ctx, name)
			if err != nil {
				return done, err
			}
			done = append(done, r)
		}
	}
	for _, name := range []string{"requests.key", "machine"} {
		if info, err := os.Stat(a.statePath(name)); err == nil && info.Size() != 32 {
			r := Repair{Name: name, Detail: "made a new one in place of the damaged file"}
			if r.Kept, err = a.replace(ctx, func(state string) error { _, err := vault.Key(filepath.Join(state, name)); return err }); err != nil {
				return done, err
			}
			done = append(done, r)
		}
	}
	if jobs, err := a.Jobs(ctx); err == nil && len(jobs) > 0 {
		if report, _ := a.Maintain(ctx, false); report.Done > 0 { // the examination reports a job that fails
			done = append(done, Repair{Name: "jobs", Detail: fmt.Sprintf("ran %d that were waiting", report.Done)})
		}
	}
	return done, nil
}

// files names the stores that are files in the home folder.
func (p places) files() (names []string) {
	if p.ledger.scheme() == "" {
		names = append(names, sqlite.Ledger)
	}
	if p.memory.scheme() == "" {
		names = append(names, sqlite.Memory)
	}
	return names
}

// replace puts the files that fill makes in place of those in the state folder.
func (a *App) replace(ctx context.Context, fill func(state string) error) (kept string, err error) {
	home := a.replaceable()
	err = home.Alone(ctx, func() (err error) {
		kept, err = home.Replace(a.now(), func(dir string) error {
			state := filepath.Join(dir, "state")
			if err := os.Mkdir(state, 0o700); err != nil {
				return err
			}
			return fill(state)
		})
		return err
	})
	return kept, err
}

func (a *App) salvage(ctx context.Context, name string) (r Repair, err error) {
	r.Name = name
	if r.Kept, err = a.replace(ctx, func(state string) error { return sqlite.Salvage(ctx, a.statePath(), name, state) }); err != nil {
		return r, err
	}
	counts, err := sqlite.Count(ctx, a.statePath(), name)
	var saved []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		saved = append(saved, fmt.Sprint(counts[kind], " ", kind))
	}
	r.Detail = fmt.Sprintf("set the damaged %s.db aside and salvaged %s; if more is missing, `reins restore` puts a backup in place", name, strings.Join(saved, " and "))
	return r, err
}

// soundness reads the whole of a store that opened, if it is a file.
func (a *App) soundness(ctx context.Context, name string, opening error) error {
	if at, _ := a.places(); opening != nil || !slices.Contains(at.files(), name) {
		return opening
	}
	return sqlite.Verify(ctx, a.statePath(), name, false)
}

// writable tries a write in the home folder.
func (a *App) writable() error {
	if err := cmp.Or(a.makeHome(), os.MkdirAll(a.statePath(), 0o700)); err != nil {
		return err
	}
	f, err := os.CreateTemp(a.statePath(), "probe-")
	if err != nil {
		return err
	}
	_, err = f.Write(make([]byte, 64<<10))
	return cmp.Or(err, f.Close(), os.Remove(f.Name()))
}
