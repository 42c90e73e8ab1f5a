package run

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/scope"
)

// maxLogLine is the longest line of a session log that is kept.
const maxLogLine = 8 << 20

// tidy removes a run's temporary folder, and leaves in its vendor's folder only
// the session logs that continuing needs, redacted. Logins and the vendor's own
// databases go. An agent could write there, so no link is followed.
func (e *Engine) tidy(r Run, hide *redact.Redactor) {
	if err := errors.Join(disk.RemoveAll(e.tempDir(r)), e.tidyHome(r, hide)); err != nil {
		e.Warn(fmt.Errorf("the private folders of run %s were not cleaned: %w", r.RunID, err))
	}
}

// tidyHome goes on past a failure, which must not leave the other files as they are.
func (e *Engine) tidyHome(r Run, hide *redact.Redactor) (err error) {
	home, openErr := os.OpenRoot(e.sessionDir(r))
	if openErr != nil {
		return disk.IgnoreMissing(openErr)
	}
	defer home.Close()
	_ = fs.WalkDir(home.FS(), ".", func(path string, entry fs.DirEntry, readErr error) error { // it returns nil
		switch {
		case readErr != nil:
			err = errors.Join(err, readErr)
		case entry.IsDir():
			_ = home.Chmod(path, 0o700) // reading it reports whatever stays in the way
		case entry.Type().IsRegular() && filepath.Ext(path) == ".jsonl":
			if failure := redactLog(home, path, hide); failure != nil { // such a log is not kept
				err = errors.Join(err, fmt.Errorf("%s: %w", path, failure), home.Remove(path))
			}
		default:
			err = errors.Join(err, home.Remove(path))
		}
		return nil
	})
	return err
}

func redactLog(home *os.Root, path string, hide *redact.Redactor) error {
	in, err := home.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	clean := filepath.Join(filepath.Dir(path), scope.NewID())
	out, err := home.OpenFile(clean, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLogLine)
	for err == nil && lines.Scan() {
		_, err = io.WriteString(out, hide.String(lines.Text())+"\n")
	}
	if err = errors.Join(err, lines.Err(), out.Close()); err != nil {
		return errors.Join(err, home.Remove(clean))
	}
	return home.Rename(clean, path)
}
