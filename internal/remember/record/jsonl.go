package record

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/memory"
)

const (
	maxLine = 1 << 20
	// A batch is short enough that other writers do not wait long for the store.
	batchSize, batchBytes = 8000, 4 << 20
)

// Imported counts the lines of an import.
type Imported struct {
	Added   int `json:"records"`
	Skipped int `json:"skipped"` // known already, or forgotten
}

// Import adds the records of a JSONL file that are new. It reads the file twice,
// so that one bad line means that nothing is added. Records go to the given
// destination; by default session records stay so, and all others are local.
func (k *Keeper) Import(ctx context.Context, name string, src io.ReadSeeker, to memory.Destination) (Imported, error) {
	var done Imported
	if to != "" {
		if err := choose("destination", &to, memory.Local, memory.Repo, memory.Session); err != nil {
			return done, k.explain(err, fault.Usage, "")
		}
	}
	err := k.eachLine(ctx, name, src, to, func(r memory.Record) error {
		if to == memory.Repo {
			return k.admit(&r)
		}
		return nil
	})
	if err != nil {
		return done, err
	}
	var batch []memory.Record
	size := 0
	flush := func() error {
		_, added, err := k.add(ctx, to == memory.Repo, batch)
		done.Added, done.Skipped = done.Added+added, done.Skipped+len(batch)-added
		batch, size = batch[:0], 0
		return err
	}
	err = k.eachLine(ctx, name, src, to, func(r memory.Record) error {
		if err := k.begin(&r); err != nil {
			return err
		}
		if batch, size = append(batch, r), size+len(r.Text); len(batch) < batchSize && size < batchBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	return done, err
}

func (k *Keeper) eachLine(ctx context.Context, name string, src io.ReadSeeker, to memory.Destination, visit func(memory.Record) error) error {
	unreadable := func(n int, err error) error {
		return fault.New(fault.Invalid, "%s:%d: %w", name, n, err).Fix("Give a file with one JSON object of up to 1 MiB on each line.")
	}
	if _, err := src.Seek(0, io.SeekStart); err != nil {
		return unreadable(1, err)
	}
	lines := bufio.NewScanner(text.NewReader(src))
	lines.Buffer(nil, maxLine)
	n := 1
	for ; lines.Scan(); n++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		r, err := k.parseLine(line, to)
		if err == nil {
			err = cmp.Or(ctx.Err(), visit(r))
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, n, err)
		}
	}
	if err := lines.Err(); err != nil {
		return unreadable(n, err)
	}
	return nil
}

func (k *Keeper) parseLine(line []byte, to memory.Destination) (memory.Record, error) {
	if line[0] != '{' || !json.Valid(line) {
		cause := cmp.Or(json.Unmarshal(line, new(any)), errors.New("it holds another kind of value"))
		return memory.Record{}, fault.New(fault.Invalid, "the line is not a JSON object: %w", cause).
			Fix(`Write one object on each line, such as {"body": "Use pnpm."}.`)
	}
	f, _ := plainJSON(gjson.ParseBytes(line), 0).(fields)
	r, err := decode(f)
	if to == "" && spell(string(r.Destination)) == string(memory.Session) {
		to = memory.Session
	}
	r.Destination, r.SourceKind = to, cmp.Or(r.SourceKind, "import")
	if err = cmp.Or(err, normalize(&r)); err != nil {
		if err.field == "body" && r.Text == "" {
			err.remedy = `Give each line a "body".`
		}
		return r, k.explain(err, fault.Invalid, "")
	}
	if sensitivity, _ := f["sensitivity"].(string); to == memory.Repo {
		return r, shareable(sensitivity)
	}
	return r, nil
}

// plainJSON converts JSON to the values of [fields], as deep as a record goes.
func plainJSON(v gjson.Result, depth int) any {
	switch {
	case v.Type == gjson.Null || depth > 3:
		return nil
	case v.IsObject():
		f := fields{}
		for key, value := range v.ForEach {
			f[spell(key.Str)] = plainJSON(value, depth+1)
		}
		return f
	case v.IsArray():
		items := []any{}
		for _, value := range v.ForEach {
			items = append(items, plainJSON(value, depth+1))
		}
		return items
	}
	return strings.Clone(v.String()) // a substring would keep the whole line alive
}

// Export writes the records that f selects as JSON lines that Import reads.
func (k *Keeper) Export(ctx context.Context, w io.Writer, f Filter) error {
	out := bufio.NewWriter(w)
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	var writeErr error
	err := k.Each(ctx, f, func(r memory.Record) bool {
		line := exported{Format: format, Record: r, Body: r.Text}
		line.File = ""
		writeErr = enc.Encode(line)
		return writeErr == nil
	})
	return cmp.Or(err, writeErr, out.Flush())
}

// exported is a line of an export.
type exported struct {
	Format int `json:"reins"`
	memory.Record
	Body string `json:"body"`
	Text string `json:"text,omitempty"` // hides Record.Text
}
