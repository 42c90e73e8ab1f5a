package install

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

const formatVersion = 1

// A Ledger is the file that lists a user's installs. It goes with the last one.
type Ledger struct{ Path string }

type book struct {
	Version  int     `json:"version"`
	Installs []entry `json:"installs"`
	// Folders were made by an install, and go once they are empty.
	Folders []string `json:"folders"`
}

type entry struct {
	Target
	Files map[string]*memo `json:"files"`
}

// Targets lists the installs that were made from here.
func (l Ledger) Targets() (all []Target, err error) {
	var b book
	err = load(l.Path, &b, &b.Version)
	for _, e := range b.Installs {
		all = append(all, e.Target)
	}
	return all, err
}

// load reads a versioned file of Reins's own, which need not exist.
func load(path string, into any, version *int) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if *version > formatVersion {
		return fault.New(fault.Unsupported, "%s was written by a newer Reins", path).Fix("Upgrade Reins.")
	}
	if err != nil {
		return fault.New(fault.Unavailable, "cannot read %s: %w", path, err).Fix("Remove that file, then repeat the command.")
	}
	return nil
}

// lock serialises changes to the files of a folder. It locks the folder itself,
// which leaves nothing behind, and which Windows cannot do.
func lock(dir string) (unlock func() error, err error) {
	l := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS != "windows" {
		err = l.Lock()
	}
	return l.Close, err
}

func (b *book) memos(t Target) map[string]*memo {
	if i := slices.IndexFunc(b.Installs, func(e entry) bool { return e.Target == t }); i >= 0 && b.Installs[i].Files != nil {
		return b.Installs[i].Files
	}
	return map[string]*memo{}
}

func (b *book) record(t Target, memos map[string]*memo) {
	b.forget(t)
	b.Installs = append(b.Installs, entry{t, memos})
}

func (b *book) forget(t Target) {
	b.Installs = slices.DeleteFunc(b.Installs, func(e entry) bool { return e.Target == t })
}

// update applies all the edits that decide returns, or none. The book is saved
// first: a crash may leave a note of a file that is unchanged, never the reverse.
// decide is asked twice: once before anything is made, and again under the lock.
func (l Ledger) update(dryRun bool, decide func(*book) ([]edit, error)) error {
	var b book
	if err := load(l.Path, &b, &b.Version); err != nil {
		return err
	}
	if edits, err := decide(&b); err != nil || dryRun || len(changes(edits)) == 0 && len(b.Installs) == 0 && !disk.Exists(l.Path) {
		return err
	}
	made, err := makeFolders(filepath.Dir(l.Path), 0o700)
	if err != nil {
		return cannotWrite(err)
	}
	unlock, err := lock(filepath.Dir(l.Path))
	if err != nil {
		return cannotWrite(err)
	}
	defer unlock() //nolint:errcheck // the lock ends with the process at the latest
	var old book
	b = book{}
	if err := errors.Join(load(l.Path, &old, &old.Version), load(l.Path, &b, &b.Version)); err != nil {
		return err
	}
	b.Folders = append(b.Folders, made...)
	edits, err := decide(&b)
	if err == nil {
		err = l.commit(&b, edits)
	}
	if err != nil {
		b.Installs = old.Installs
	}
	return errors.Join(err, l.tidy(&b))
}

func (l Ledger) commit(b *book, edits []edit) error {
	edits = slices.DeleteFunc(edits, func(e edit) bool { return e.action() == "" })
	for _, e := range edits {
		if e.after == nil && (e.what == "skill" || e.what == pluginSource) { // its folder is ours, whoever made it
			dropBytecode(e.path)
			b.Folders = append(b.Folders, filepath.Dir(e.path))
		}
		made, err := makeFolders(filepath.Dir(e.path), 0o755)
		if b.Folders = append(b.Folders, made...); err != nil {
			return cannotWrite(err)
		}
	}
	if err := l.save(b); err != nil {
		return err
	}
	for i, e := range edits {
		if err := e.apply(); err != nil {
			for _, done := range edits[:i] {
				err = errors.Join(err, edit{path: done.path, before: done.after, after: done.before}.apply())
			}
			return cannotWrite(err)
		}
	}
	return nil
}

// tidy removes the folders that were made and are empty, and an empty book.
func (l Ledger) tidy(b *book) error {
	if len(b.Installs) == 0 {
		if err := disk.IgnoreMissing(os.Remove(l.Path)); err != nil {
			return cannotWrite(err)
		}
	}
	slices.Sort(b.Folders)
	b.Folders = slices.Compact(b.Folders)
	for _, dir := range slices.Backward(b.Folders) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir) // fails while it is in use
		}
	}
	if b.Folders = slices.DeleteFunc(b.Folders, func(dir string) bool { return !disk.Exists(dir) }); len(b.Installs) == 0 {
		return nil
	}
	return l.save(b)
}

func (l Ledger) save(b *book) error {
	b.Version = formatVersion
	return cannotWrite(maybe.WriteFile(l.Path, encode(b, "", "  "), 0o600))
}

// makeFolders is [os.MkdirAll], and returns the folders that were missing.
func makeFolders(dir string, mode fs.FileMode) (made []string, err error) {
	for at := dir; !disk.Exists(at) && at != filepath.Dir(at); at = filepath.Dir(at) {
		made = append(made, at)
	}
	return made, os.MkdirAll(dir, mode)
}

func cannotWrite(err error) error {
	if err == nil || fault.Is(err, fault.Conflict) {
		return err
	}
	return fault.New(fault.Unavailable, "cannot write: %w", err).Fix("Make that folder writable, then repeat the command.")
}
