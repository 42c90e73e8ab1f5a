package embed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/fault"
)

// A Source opens a file of a model.
type Source func(ctx context.Context, repository, name string) (io.ReadCloser, error)

// Hub downloads from the Hugging Face hub, or from a mirror of it.
func Hub(mirror string) Source {
	base := strings.TrimRight(cmp.Or(mirror, "https://huggingface.co"), "/")
	return func(ctx context.Context, repository, name string) (io.ReadCloser, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/"+repository+"/resolve/main/"+name, nil)
		if err != nil {
			return nil, err
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode != http.StatusOK {
			resp.Body.Close()
			return nil, errors.New(req.URL.Redacted() + ": " + resp.Status)
		}
		return resp.Body, nil
	}
}

// Folder copies from dir, or from the folder in it that is named as the model.
func Folder(dir string) Source {
	return func(_ context.Context, repository, name string) (io.ReadCloser, error) {
		if f, err := os.Open(filepath.Join(dir, filepath.Base(repository), name)); err == nil {
			return f, nil
		}
		return os.Open(filepath.Join(dir, name))
	}
}

// Install puts the model's files into its folder below root. It keeps those that
// are there and sound, and a file appears only once its checksum is right.
func (m Model) Install(ctx context.Context, root string, from Source, progress func(done, total int64)) error {
	dir := filepath.Join(root, m.Name())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	clearPartials(dir)
	count := &meter{total: m.Size(), report: progress}
	for _, f := range m.files {
		path := filepath.Join(dir, f.name)
		if f.isAt(path) {
			count.done += f.size
			continue
		}
		err := f.fetch(path, count, func() (io.ReadCloser, error) { return from(ctx, m.Repository, f.name) })
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errChecksum):
			return fault.New(ChecksumMismatch, "%s is not the file that Reins pins for %s (SHA-256 %s)", f.name, m.Repository, f.sha256).
				Fix("Get it again, or from another mirror or folder. The file was not installed.")
		case err != nil:
			return fault.New(ModelUnavailable, "cannot get %s of %s: %w", f.name, m.Repository, err).
				Fix("Try again, set HF_ENDPOINT to a mirror, or give --from a folder with the model's config.json, vocab.txt and model.safetensors.")
		}
	}
	return nil
}

const partialName = ".partial-*"

// clearPartials removes what killed downloads left. A newer file may be in use.
func clearPartials(dir string) {
	entries, _ := os.ReadDir(dir) // tidying must not stop an install
	for _, entry := range entries {
		partial, _ := filepath.Match(partialName, entry.Name())
		if info, err := entry.Info(); partial && err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// A pin is the one content that a file may have.
type pin struct {
	name   string
	size   int64
	sha256 string
}

var errChecksum = errors.New("wrong checksum")

func (p pin) verify(r io.Reader) error {
	digest := sha256.New()
	if _, err := io.Copy(digest, io.LimitReader(r, p.size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(digest.Sum(nil)) != p.sha256 {
		return errChecksum
	}
	return nil
}

func (p pin) isAt(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return p.verify(f) == nil
}

func (p pin) fetch(path string, count io.Writer, open func() (io.ReadCloser, error)) error {
	source, err := open()
	if err != nil {
		return err
	}
	defer source.Close()
	partial, err := os.CreateTemp(filepath.Dir(path), partialName)
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	err = p.verify(io.TeeReader(source, io.MultiWriter(partial, count)))
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

type meter struct {
	done, total int64
	report      func(done, total int64)
}

func (m *meter) Write(p []byte) (int, error) {
	if m.done += int64(len(p)); m.report != nil {
		m.report(m.done, m.total)
	}
	return len(p), nil
}
