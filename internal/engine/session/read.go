package session

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/host/text"
)

const (
	byteOrderMark = "\uFEFF"

	// What is kept of a text. The whole of it stays in the log.
	maxSaid = 16 << 10
	maxStep = 1 << 10

	batchSteps = 8000
	batchBytes = 4 << 20
)

// A step is an entry of a log, redacted and cut to size.
type step struct {
	line    Key // zero if there are no events
	number  int // of the line
	at      time.Time
	events  []harness.Event
	changed []string // files whose edit has now succeeded

	call   *stream.Call
	totals map[string]harness.Usage
	meter  Key // of the call, or of the tally that totals belong to
}

// A stretch is consecutive steps of one agent in one session.
type stretch struct {
	harness, session, parent string
	forked                   bool
	place                    Place
	steps                    []step
	// repeated is the first of its prompts that were imported before.
	repeated string
	// settle is set once the session's subagents have been read as well.
	settle bool
}

// A haul is what is read between two writes.
type haul struct {
	stretches    []*stretch
	cursors      []Cursor
	steps, bytes int
}

// A reading is the half of an import that turns files into hauls.
type reading struct {
	*Importer
	hauls  chan<- *haul
	haul   *haul
	in     *bufio.Reader
	places map[string]*Place

	damaged     int
	done, total int64
}

func (r *reading) files(ctx context.Context, files []logFile) error {
	for _, f := range files {
		r.total += f.size - f.Offset
	}
	var first *stretch // of the group
	for i := range files {
		f := &files[i]
		last, err := r.file(ctx, f)
		if err != nil {
			return err
		}
		if first == nil {
			first = last
		}
		if first != nil && (i+1 == len(files) || files[i+1].group() != f.group()) {
			r.haul.stretches = append(r.haul.stretches, &stretch{harness: first.harness, session: first.session, place: first.place, settle: true})
			first = nil
		}
	}
	return r.send(ctx)
}

// file reads a log from its cursor on, and returns its last stretch.
func (r *reading) file(ctx context.Context, f *logFile) (last *stretch, err error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, nil //nolint:nilerr // the agent has just cleared it away
	}
	defer file.Close()
	f.Log.Commands, f.Edits = orEmpty(f.Log.Commands), orEmpty(f.Edits)
	decode := r.Formats[slices.IndexFunc(r.Formats, func(l stream.LogFormat) bool { return l.Harness == f.Harness })].Open(&f.Log)

	var line string
	lines := stream.Lines{Each: func(b []byte, _ bool) { line = strings.TrimPrefix(string(b), byteOrderMark) }}
	r.in.Reset(io.NewSectionReader(file, f.Offset, f.size-f.Offset))
	for more := true; more; {
		line = ""
		n, err := r.nextLine(&lines)
		if more = err == nil; !more && !errors.Is(err, io.EOF) {
			return nil, err
		}
		whole := gjson.Valid(line)
		if !whole && !more {
			break // half written: it is read when it is complete
		}
		f.Offset, f.Lines, r.done = f.Offset+n, f.Lines+1, r.done+n
		if !whole {
			r.damaged += min(len(line), 1)
			continue
		}
		entry := decode(gjson.Parse(line))
		if f.Log.Session == "" || len(entry.Events) == 0 && entry.Call == nil && entry.Totals == nil {
			continue
		}
		place, err := r.place(ctx, f.Log.Dir)
		if place == nil {
			return nil, err
		}
		last = r.add(f, *place, entry)
		if r.haul.steps >= batchSteps || r.haul.bytes >= batchBytes {
			r.keepPlace(f, file)
			if err := r.send(ctx); err != nil {
				return nil, err
			}
		}
	}
	r.keepPlace(f, file)
	return last, ctx.Err()
}

func orEmpty[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

// nextLine copies one line to lines, and returns its length in the file.
func (r *reading) nextLine(lines *stream.Lines) (n int64, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = r.in.ReadSlice('\n')
		n += int64(len(part))
		_, _ = lines.Write(part) // it never fails
	}
	if err != nil {
		lines.Flush()
	}
	return n, err
}

func (r *reading) place(ctx context.Context, dir string) (place *Place, err error) {
	place, known := r.places[dir]
	if !known {
		place, err = r.Locate(ctx, dir)
		r.places[strings.Clone(dir)] = place
	}
	return place, err
}

func (r *reading) keepPlace(f *logFile, file *os.File) {
	c := f.Cursor
	c.Before, c.ReadAt = keyBefore(file, c.Offset), r.Now()
	c.Log.Commands, c.Edits = maps.Clone(c.Log.Commands), maps.Clone(c.Edits)
	r.haul.cursors = append(r.haul.cursors, c)
}

func (r *reading) send(ctx context.Context) error {
	select {
	case r.hauls <- r.haul:
		r.haul = &haul{}
	case <-ctx.Done():
		return ctx.Err()
	}
	if r.Progress != nil {
		r.Progress(r.done, r.total)
	}
	return nil
}

// add puts an entry in the haul. Every string that it keeps is a copy, since a
// part of a line would hold the whole line in memory.
func (r *reading) add(f *logFile, place Place, entry stream.Entry) *stretch {
	if !entry.Time.IsZero() {
		f.Last = entry.Time
	}
	s := step{number: f.Lines, at: f.Last, totals: entry.Totals}
	if entry.Totals != nil {
		s.meter = keyOf("tally", entry.Key)
	}
	if c := entry.Call; c != nil {
		s.call, s.meter = &stream.Call{Model: strings.Clone(c.Model), Usage: c.Usage}, keyOf("call", c.Key)
	}
	n := len(r.haul.stretches)
	if n == 0 || !r.haul.stretches[n-1].goesOnWith(f) {
		r.haul.stretches = append(r.haul.stretches, &stretch{
			harness: f.Harness, session: strings.Clone(f.Log.Session), parent: strings.Clone(f.Log.Parent), forked: f.Log.Forked, place: place,
		})
		n++
	}
	last := r.haul.stretches[n-1]
	for _, e := range entry.Events {
		if e.Type == harness.EventReasoning && e.Text == "" {
			continue
		}
		e = r.trim(e, f.Log.Dir, place)
		e.Time, e.ParentID = s.at, last.parent
		if e.Type == harness.EventFileChange && len(f.Edits) < 1000 {
			f.Edits[e.CallID] = e.Paths
		} else if paths := f.Edits[e.CallID]; paths != nil {
			if delete(f.Edits, e.CallID); !e.Failed {
				s.changed = append(s.changed, paths...)
			}
		}
		s.events, r.haul.bytes = append(s.events, e), r.haul.bytes+len(e.Text)
	}
	if len(s.events) > 0 {
		s.line = keyOf("line", entry.Key)
	}
	last.steps, r.haul.steps = append(last.steps, s), r.haul.steps+1
	return last
}

func (s *stretch) goesOnWith(f *logFile) bool {
	return !s.settle && s.harness == f.Harness && s.session == f.Log.Session && s.parent == f.Log.Parent && s.forked == f.Log.Forked
}

func (r *reading) trim(e harness.Event, dir string, place Place) harness.Event {
	limit := maxStep
	if e.Type == harness.EventPrompt || e.Type == harness.EventMessage {
		limit = maxSaid
	}
	// A cut before the redaction leaves it room to know what straddles the last one.
	const margin = 1 << 10
	short := r.Redact(text.Head(e.Text, limit+margin))
	e.Clipped = len(short) > limit || len(e.Text) > limit+margin
	e.Text, e.Tool, e.CallID = strings.Clone(text.Head(short, limit)), strings.Clone(e.Tool), strings.Clone(e.CallID)
	for i, path := range e.Paths {
		e.Paths[i] = strings.Clone(r.Redact(place.relative(dir, path)))
	}
	return e
}

// relative spells a path from the top of the checkout, if it lies within. dir is
// the session's folder as its log spells it.
func (p Place) relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Dir, path)
	}
	if rel, err := filepath.Rel(p.Root, path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	return filepath.ToSlash(path)
}
