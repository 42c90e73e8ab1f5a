package text

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path/filepath"
	"strings"
)

// Unzipped is a file's name without the .gz that it may end in.
func Unzipped(name string) string {
	if ext := filepath.Ext(name); strings.EqualFold(ext, ".gz") {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// Unzip decompresses r if the name of its file says that it is gzipped.
func Unzip(name string, r io.Reader) (io.Reader, error) {
	if Unzipped(name) == name {
		return r, nil
	}
	zip, err := gzip.NewReader(r)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errCut
	case errors.Is(err, gzip.ErrHeader):
		return nil, errors.New("it is not gzipped: take .gz off its name")
	}
	return unzipper{zip}, err
}

var errCut = errors.New("the gzip file is cut short: copy or download it again")

type unzipper struct{ zip io.Reader }

func (u unzipper) Read(p []byte) (int, error) {
	n, err := u.zip.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCut
	}
	return n, err
}

// RefuseZipped says what to do if head, which should begin a text, begins gzip data.
func RefuseZipped(head []byte) error {
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		return errors.New("it is gzipped: pipe it through gunzip, or name a file that ends in .gz")
	}
	return nil
}
