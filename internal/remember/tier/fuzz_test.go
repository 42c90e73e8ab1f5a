package tier

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"

	"github.com/reins/reins/fault"
)

// The object is compressed and hashed here, or no changed one would be read.
func FuzzParcel(f *testing.F) {
	f.Add(`{"format":1,"record":{"id":"A","body":"The till opens at nine","tags":["shop"]},"revisions":[{"id":"A"}]}`)
	f.Add(`{"format":1,"messages":[{"id":"m","session_id":"s","text":"Why do we round?"}]}`)
	f.Add(`{"format":2}`)
	f.Add(`0`)
	f.Fuzz(func(t *testing.T, text string) {
		var object bytes.Buffer
		w, _ := gzip.NewWriterLevel(&object, gzip.NoCompression) // the level is valid
		_, err := w.Write([]byte(text))
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		p, err := Stub{Hash: digest(object.Bytes())}.open(object.Bytes())
		if fault.Is(err, fault.Internal) {
			t.Fatalf("a refusal has no code: %v", err)
		} else if err != nil {
			return
		}
		sealed, stub, err := p.seal()
		if _, openErr := stub.open(sealed); err != nil || openErr != nil {
			t.Fatalf("it cannot be archived again: %v, %v", err, openErr)
		}
		for _, m := range p.Messages {
			if !stub.mayHold(m.Text) {
				t.Errorf("the sketch lacks %q", m.Text)
			}
		}
	})
}

func FuzzSketch(f *testing.F) {
	f.Add([]byte("\x01\x02abcdef\xffxyz"), "till opens")
	f.Fuzz(func(t *testing.T, sketch []byte, query string) {
		hashes := hashesOf(strings.Fields(query))
		if best, anywhere := (Stub{Sketch: sketch}).shares(hashes); best > anywhere || anywhere > len(hashes) {
			t.Errorf("%d and %d of %d terms", best, anywhere, len(hashes))
		}
	})
}

func FuzzHubRow(f *testing.F) {
	f.Add(`{"format":1,"record":{"id":"A","body":"x","created_at":"2026-01-02T03:04:05+01:00"}}`)
	f.Fuzz(func(t *testing.T, doc string) {
		r, err := Row{ID: "a", Hash: digest([]byte(doc)), Doc: doc}.record()
		if fault.Is(err, fault.Internal) {
			t.Fatalf("a refusal has no code: %v", err)
		} else if err != nil {
			return
		}
		row, err := rowOf(r)
		if _, readErr := row.record(); err != nil || readErr != nil {
			t.Errorf("it cannot be sent on: %v, %v", err, readErr)
		}
	})
}
