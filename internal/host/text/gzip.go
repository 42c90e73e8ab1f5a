package text

import (
	"compress/gzip"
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
	return gzip.NewReader(r)
}
