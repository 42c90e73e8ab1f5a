package app

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/backup"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/store/sqlite"
)

// A Backup is an archive that was written or read.
type Backup struct {
	backup.Manifest
	Path string `json:"path"`
	// Replaced is the folder in which a restore left what was there before.
	Replaced string `json:"replaced,omitempty"`
	// Server is set if the settings name one, which a restore does not change.
	Server string `json:"server,omitempty"`
}

// keptFiles names what a backup holds besides the stores and the snapshots.
func keptFiles(keys bool) []string {
	names := []string{"prices.toml", "bindings.json", "agents", "state/projects", "state/machine"}
	if keys {
		names = append(names, "config.toml", "state/signing-key", "state/requests.key", "state/connections", "state/guests")
	}
	return names
}

func (a *App) replaceable() backup.Home {
	parts := [][]string{
		{"state/ledger.db", "state/ledger.db-wal", "state/ledger.db-shm"},
		{"state/memory.db", "state/memory.db-wal", "state/memory.db-shm", "state/memory.id", "state/mirrors"},
		{"state/snapshots"},
	}
	for _, name := range keptFiles(true) {
		parts = append(parts, []string{name})
	}
	return backup.Home{Dir: a.home, Parts: parts}
}

// enter keeps a restore or a repair away for as long as the App is open.
func (a *App) enter(ctx context.Context) error {
	_, err := a.stores.entered.get(func() (bool, error) {
		held, err := a.replaceable().Enter(ctx)
		if err == nil {
			a.stores.owner.closeLater(held)
		}
		return true, err
	})
	return err
}

// Backup writes all that every user of this home has to a new file, or to one
// with a dated name if path is a folder or ends in a slash. Others may go on
// working meanwhile.
func (a *App) Backup(ctx context.Context, path string, keys bool) (b Backup, err error) {
	if err := cmp.Or(a.requirePerson("make a backup"), a.makeHome()); err != nil {
		return b, err
	}
	if b.Path, err = a.backupPath(path); err != nil {
		return b, err
	}
	if err := a.enter(ctx); err != nil {
		return b, err
	}
	staging, err := os.MkdirTemp(filepath.Dir(b.Path), ".reins-backup-")
	if err != nil {
		return b, fault.New(fault.Unavailable, "cannot write %s: %w", b.Path, err).Fix("Name a file in a folder that exists and that you can write to.")
	}
	defer os.RemoveAll(staging)
	f, err := os.OpenFile(filepath.Join(staging, "archive"), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return b, err
	}
	out := bufio.NewWriterSize(f, 1<<20)
	b.Manifest, err = a.writeBackup(ctx, out, staging, keys)
	if err := cmp.Or(err, out.Flush(), f.Sync(), f.Close()); err != nil {
		return b, err
	}
	return b, os.Rename(f.Name(), b.Path)
}

func (a *App) backupPath(path string) (string, error) {
	if path != "" && os.IsPathSeparator(path[len(path)-1]) {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return "", fault.New(fault.Unavailable, "cannot make the folder %s: %w", path, err).Fix("Name a folder that you can write to.")
		}
	}
	path, err := filepath.Abs(path)
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		path = filepath.Join(path, a.now().Format("reins-20060102-150405.tar.gz"))
	}
	if _, statErr := os.Lstat(path); statErr == nil {
		err = fault.New(fault.Conflict, "%s exists", path).Fix("Name a new file, or a folder.")
	}
	return path, err
}

func (a *App) writeBackup(ctx context.Context, out *bufio.Writer, staging string, keys bool) (backup.Manifest, error) {
	var w *backup.Writer
	err := workspace.Archive(ctx, a.statePath("snapshots"), func() error {
		holds, err := a.copyStores(ctx, staging, keys)
		if err == nil {
			w, err = backup.NewWriter(out, backup.Manifest{CreatedAt: a.now().UTC(), Keys: keys, Holds: holds})
		}
		return err
	}, func(name, dir string) error { return w.Add(ctx, "state/"+name, dir) })
	if err != nil {
		return backup.Manifest{}, err
	}
	for _, name := range []string{"ledger.db", "memory.db"} {
		err = cmp.Or(err, w.Add(ctx, "state/"+name, filepath.Join(staging, name)))
	}
	for _, name := range keptFiles(keys) {
		err = cmp.Or(err, w.Add(ctx, name, filepath.Join(a.home, name)))
	}
	return w.Manifest, cmp.Or(err, w.Close())
}

// copyStores takes the ledger first. Memory is written before the ledger says so,
// and so the copy of it lacks nothing that the ledger's copy takes for done.
func (a *App) copyStores(ctx context.Context, dir string, keys bool) (map[string]int, error) {
	at, err := a.places()
	if err != nil {
		return nil, err
	}
	if at.ledger.scheme() == "" {
		err = sqlite.Clone(ctx, string(at.ledger), sqlite.Ledger, dir)
	} else {
		_, err = copyStore(ctx, a.openLedgerAt, at.ledger, place(dir), nil)
	}
	if err != nil {
		return nil, err
	}
	if at.memory.scheme() == "" {
		err = sqlite.Clone(ctx, string(at.memory), sqlite.Memory, dir)
	} else {
		_, err = copyStore(ctx, a.openMemoryAt, at.memory, place(dir), nil)
	}
	if err == nil && !keys {
		err = sqlite.DropKeys(ctx, dir)
	}
	if err == nil { // a store that was never used is restored as an empty one
		err = errors.Join(sqlite.Create(ctx, dir, sqlite.Ledger), sqlite.Create(ctx, dir, sqlite.Memory))
	}
	if err != nil {
		return nil, err
	}
	holds, err := sqlite.Count(ctx, dir, sqlite.Ledger)
	more, moreErr := sqlite.Count(ctx, dir, sqlite.Memory)
	maps.Copy(holds, more)
	return holds, cmp.Or(err, moreErr)
}

// Restore verifies an archive and, unless dryRun is set, puts its contents in
// place of the home's, which it keeps. The App must not have opened a store.
func (a *App) Restore(ctx context.Context, path string, dryRun bool) (b Backup, err error) {
	if err := a.requirePerson("restore a backup"); err != nil {
		return b, err
	}
	f, err := os.Open(path)
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		f.Close()
		return b, fault.New(fault.NotFound, "%s is a folder", path).Fix("Name one archive in it, as `reins backup` wrote it.")
	} else if errors.Is(err, fs.ErrNotExist) {
		return b, fault.New(fault.NotFound, "there is no file %s", path).Fix("Name a file that `reins backup` wrote.")
	} else if err != nil {
		return b, err
	}
	defer f.Close()
	unpack := func(dir string) (err error) {
		b.Manifest, err = backup.Unpack(ctx, path, f, dir)
		return err
	}
	if b.Path = path; dryRun {
		return b, unpack("")
	}
	if err := a.makeHome(); err != nil {
		return b, err
	}
	home := a.replaceable()
	err = home.Alone(ctx, func() (err error) {
		b.Replaced, err = home.Replace(a.now(), func(dir string) error {
			if err := unpack(dir); err != nil {
				return err
			}
			state := filepath.Join(dir, "state")
			// The snapshots that are here go aside with the ledger that names them.
			return cmp.Or(sqlite.Adopt(ctx, state, sqlite.Ledger), sqlite.Adopt(ctx, state, sqlite.Memory), os.MkdirAll(filepath.Join(state, "snapshots"), 0o700))
		})
		return err
	})
	if at, _ := a.places(); slices.ContainsFunc([]place{at.ledger, at.memory}, func(p place) bool { return p.scheme() != "" }) {
		b.Server = at.String()
	}
	return b, err
}
