package cli

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/reins/reins/fault"
)

func TestImportReadsGzip(t *testing.T) {
	const line = `{"body":"Use pnpm"}`
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := io.WriteString(w, line); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	src, err := rereadable("a.jsonl.gz", bytes.NewReader(zipped.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(src); err != nil || string(got) != line {
		t.Errorf("got %q, %v", got, err)
	}
	whole := zipped.String()
	for _, bad := range []struct{ name, content, says string }{
		{"a.jsonl.gz", "", "cut short"}, {"a.jsonl.gz", whole[:len(whole)-4], "cut short"},
		{"a.jsonl.gz", line, "not gzipped"}, {"standard input", whole, "gunzip"},
	} {
		_, err := rereadable(bad.name, strings.NewReader(bad.content))
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), bad.says) {
			t.Errorf("%q gives %v", bad, err)
		}
	}
}
