package ingest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/internal/host/text"
)

const (
	maxEntry = 32 << 20
	window   = 64 << 10 // how far split looks ahead to tell lines from a document
)

var errTooLong = errors.New("the entry is longer than 32 MiB")

// An entry is one JSON value of a file, or the reason that there is none.
type entry struct {
	line  int
	value gjson.Result
	err   error
	// header has the other fields of the object whose "messages" held the value.
	header *gjson.Result
}

// split yields the lines of a JSONL file, or the elements of a JSON document.
// The content decides which it is, and the name where the content cannot.
func split(r io.Reader, name string) iter.Seq[entry] {
	in := bufio.NewReaderSize(text.NewReader(r), window)
	head, _ := in.Peek(window) // an error comes again when it is reached
	if err := text.RefuseZipped(head); err != nil {
		return func(yield func(entry) bool) { yield(entry{err: err}) }
	}
	first, rest, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	first = bytes.TrimSpace(first)
	switch {
	case len(first) == 0 || first[0] != '{' && first[0] != '[':
		return lines(in)
	case len(first) == 1:
		return document(in)
	case namedAsLines(name) || first[0] == '{' && len(rest) > 0 && gjson.ValidBytes(first):
		return lines(in)
	}
	return document(in)
}

func lines(in *bufio.Reader) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		var buf []byte
		for number := 1; ; number++ {
			var err error
			buf, err = readLine(in, buf[:0])
			e := entry{line: number}
			switch line := bytes.TrimSpace(bytes.TrimPrefix(buf, []byte("\uFEFF"))); {
			case err != nil && !errors.Is(err, io.EOF):
				yield(entry{line: number, err: err})
				return
			case len(buf) > maxEntry:
				e.err = errTooLong
			case len(line) > 0:
				e.value, e.err = parse(line)
			}
			if (e.err != nil || e.value.Exists()) && !yield(e) || err != nil {
				return
			}
		}
	}
}

// readLine appends a line to buf, and drops what lies far past maxEntry.
func readLine(in *bufio.Reader, buf []byte) ([]byte, error) {
	for {
		part, err := in.ReadSlice('\n')
		if len(buf) <= maxEntry {
			buf = append(buf, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return buf, err
		}
	}
}

func parse(raw []byte) (gjson.Result, error) {
	if !json.Valid(raw) {
		return gjson.Result{}, fmt.Errorf("not JSON: %w", json.Unmarshal(raw, new(json.RawMessage)))
	}
	return gjson.Parse(strings.ToValidUTF8(string(raw), "\uFFFD")), nil
}
