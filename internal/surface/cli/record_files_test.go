package cli

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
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
	for _, bad := range [][]byte{nil, []byte(line), zipped.Bytes()[:zipped.Len()-4]} {
		if _, err := rereadable("a.jsonl.gz", bytes.NewReader(bad)); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q gives %v", bad, err)
		}
	}
}
