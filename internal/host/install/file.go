package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

const (
	bom         = "\ufeff"
	maxFileSize = 256 << 20
)

// An edit takes one file from before to after. Nil stands for no file.
type edit struct {
	path, what    string
	before, after []byte
	memo          *memo
}

// plan works out what change does to a file, and writes nothing.
func plan(p placement, known *memo, change func([]byte, *memo) ([]byte, error)) (e edit, err error) {
	e = edit{path: p.path, what: p.what, memo: new(memo)}
	if known != nil {
		e.memo, known.known = known, true
	}
	if e.before, err = read(p.path); err != nil {
		return e, unfit(p.path, err)
	}
	text, marked := bytes.CutPrefix(e.before, []byte(bom))
	if text != nil && blank(text) {
		e.memo.Blank = new(string(text))
	}
	if e.after, err = change(text, e.memo); err != nil {
		return e, unfit(p.path, err)
	}
	if marked && e.after != nil {
		e.after = append([]byte(bom), e.after...)
	}
	if info, err := os.Stat(p.path); err == nil && info.Mode().Perm()&0o200 == 0 && e.action() != "" {
		return e, unfit(p.path, errors.New("it is read-only"))
	}
	return e, nil
}

func unfit(path string, err error) error {
	return fault.New(fault.Invalid, "cannot edit %s: %w", path, err).Fix("Nothing was changed. Mend or move that file, then repeat the command.")
}

// read returns the bytes of a file, or nil if there is none.
func read(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) && disk.Exists(path):
		return nil, errors.New("it is a link to nothing")
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFileSize:
		return nil, errors.New("it is larger than 256 MiB")
	}
	data, err := os.ReadFile(path)
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not saved as UTF-8")
	}
	return data, err
}

func (e edit) action() string {
	switch {
	case e.before == nil && e.after != nil:
		return "create"
	case e.before != nil && e.after == nil:
		return "remove"
	case !bytes.Equal(e.before, e.after):
		return "update"
	}
	return ""
}

// apply writes through any link and keeps the file's mode. It refuses if the
// file has changed since it was read, as it does under a running agent.
func (e edit) apply() error {
	if now, err := read(e.path); err != nil || !bytes.Equal(now, e.before) {
		return fault.New(fault.Conflict, "%s changed while it was being edited", e.path).Fix("Nothing was changed. Repeat the command.")
	}
	target, after, mode := disk.Resolve(e.path), e.after, fs.FileMode(0o644)
	if slices.Contains([]string{".claude.json", "config.toml", "config.yaml", "openclaw.json"}, filepath.Base(e.path)) {
		mode = 0o600 // the client will keep credentials here
	}
	if after == nil {
		if info, err := os.Lstat(e.path); err != nil || info.Mode().IsRegular() {
			return os.Remove(e.path)
		}
		if filepath.Ext(e.path) == ".json" { // a link stays, and so must its file
			after = []byte("{}\n")
		}
	}
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
	}
	return maybe.WriteFile(target, after, mode)
}

func sameFile(a, b string) bool { return disk.Resolve(a) == disk.Resolve(b) }

func blank(text []byte) bool { return len(bytes.Trim(text, space)) == 0 }

// newlineOf returns the line ending that a text used last.
func newlineOf(text []byte) string {
	if i := bytes.LastIndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// A wholeFile is Reins's own until the user edits it.
type wholeFile []byte

func digestOf(text []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
}

func (f wholeFile) edited(text []byte, m *memo) bool {
	return text != nil && digestOf(text) != digestOf(f) && digestOf(text) != m.Wrote
}

func (f wholeFile) put(text []byte, m *memo) ([]byte, error) {
	if m.Theirs = f.edited(text, m); m.Theirs {
		return text, nil
	}
	if m.Wrote = digestOf(f); digestOf(text) == m.Wrote {
		return text, nil
	}
	return f, nil
}

func (f wholeFile) take(text []byte, m *memo) ([]byte, error) {
	if m.Theirs = f.edited(text, m); m.Theirs {
		return text, nil
	}
	return nil, nil
}
