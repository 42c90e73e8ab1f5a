// Package backup writes and reads the archive of a home folder, and puts its
// files in place so that a kill leaves either the old state or the new.
//
// An archive is a gzipped tar file. Its first entry is the [Manifest], and its
// last has the SHA-256 of every other in the form that sha256sum checks.
package backup

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/internal/host/disk"
)

const (
	version      = 1
	manifestName = "reins-backup.json"
	sumsName     = "SHA256SUMS"
)

// A Manifest says what an archive holds.
type Manifest struct {
	Version   int       `json:"version"`
	CreatedAt time.Time `json:"created_at"`
	// Keys says whether it has the keys, the logins and the settings.
	Keys bool `json:"keys"`
	// Holds counts runs, records and the like.
	Holds map[string]int `json:"holds"`
}

// A Writer writes one archive.
type Writer struct {
	Manifest Manifest

	zip  *gzip.Writer
	tar  *tar.Writer
	sums bytes.Buffer
	seen map[string]bool
}

// NewWriter begins an archive.
func NewWriter(out io.Writer, m Manifest) (*Writer, error) {
	m.Version = version
	w := &Writer{Manifest: m, seen: map[string]bool{}}
	w.zip, _ = gzip.NewWriterLevel(out, gzip.BestSpeed) // the level is valid
	w.tar = tar.NewWriter(w.zip)
	data, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	return w, w.write(manifestName, bytes.NewReader(data), int64(len(data)))
}

// Add copies the file or folder at path under a name, but for what the archive
// has already. A link to a file counts as that file. What is absent is skipped.
func (w *Writer) Add(ctx context.Context, name, path string) error {
	root, err := filepath.EvalSymlinks(path)
	if err != nil {
		return disk.IgnoreMissing(err)
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			err = w.addFile(name+filepath.ToSlash(strings.TrimPrefix(path, root)), path)
		}
		return cmp.Or(disk.IgnoreMissing(err), ctx.Err())
	})
}

func (w *Writer) addFile(name, path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || w.seen[name] || !validName(name) {
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat() // files are replaced whole, so an open one stays as it is
	if err != nil {
		return err
	}
	return w.write(name, f, info.Size())
}

func (w *Writer) write(name string, r io.Reader, size int64) error {
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.Manifest.CreatedAt}); err != nil {
		return err
	}
	sum := sha256.New()
	_, err := io.CopyN(io.MultiWriter(w.tar, sum), r, size)
	w.seen[name] = true
	w.sums.WriteString(sumLine(sum.Sum(nil), name))
	return err
}

// Close ends the archive with its checksums.
func (w *Writer) Close() error {
	sums := w.sums.String()
	return cmp.Or(w.write(sumsName, strings.NewReader(sums), int64(len(sums))), w.tar.Close(), w.zip.Close())
}

func sumLine(sum []byte, name string) string { return fmt.Sprintf("%x  %s\n", sum, name) }

func validName(name string) bool {
	return fs.ValidPath(name) && filepath.IsLocal(name) && !strings.ContainsAny(name, "\n\\")
}
