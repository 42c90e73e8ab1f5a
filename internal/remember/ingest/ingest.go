// Package ingest reads transcripts into memory.
//
// A file is split into JSON entries (split.go), each entry is turned into messages
// (chat.go), and the messages are numbered (transcript.go), redacted and stored
// in batches, so the memory in use does not grow with the file.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

const (
	batchMessages = 8000
	batchBytes    = 8 << 20
	maxProblems   = 100 // listed; the rest are only counted
)

// A Store keeps messages.
type Store interface {
	// AddMessages stores those that are new, all or none, and counts them.
	AddMessages(ctx context.Context, sc scope.Scope, messages []memory.Message) (added int, err error)
}

// An Ingester adds transcripts to the memory of one scope.
type Ingester struct {
	Store  Store
	Scope  scope.Scope
	Redact func(string) string
	// Skip, if set, names the files that have been read in another way.
	Skip func(path string) bool
	// Progress, if set, is told how many of the files' bytes have been read.
	Progress func(done, total int64)
}

// A Report says what one call of [Ingester.Paths] did.
type Report struct {
	Messages int       `json:"messages"` // added
	Known    int       `json:"known"`    // stored before
	Files    int       `json:"files"`
	Ignored  []string  `json:"ignored"`  // files in a folder that are not transcripts
	Rejected int       `json:"rejected"` // entries that could not be read
	Problems []Problem `json:"problems"` // the first of those

	// These two count what came from the logs of agents.
	Sessions int `json:"sessions"` // that are new or have grown
	Damaged  int `json:"damaged_lines"`
}

// A Problem is an entry that was left out. Line is 0 for a whole file.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Err is nil if nothing was rejected.
func (r Report) Err() error {
	if r.Rejected == 0 {
		return nil
	}
	more := ""
	if r.Rejected > 1 {
		more = fmt.Sprintf(", and %d more", r.Rejected-1)
	}
	return fault.New(fault.Invalid, "%s%s", r.Problems[0], more).
		Fix("Everything else was stored. Correct each line in place and repeat the command; nothing is stored twice.")
}

func (r *Report) reject(problems ...Problem) {
	r.Rejected += len(problems)
	r.Problems = append(r.Problems, problems[:min(len(problems), maxProblems-len(r.Problems))]...)
}

// Paths stores the messages of files, and of the transcripts below folders. An
// entry that cannot be read is put in the report and hides no other.
func (in Ingester) Paths(ctx context.Context, paths ...string) (Report, error) {
	report := newReport()
	files, err := find(paths, &report)
	if err != nil {
		return report, err
	}
	files = slices.DeleteFunc(files, func(f file) bool { return in.Skip != nil && in.Skip(f.path) })
	return in.store(ctx, report, func(ctx context.Context, r *reading) error { return r.files(ctx, files) })
}

// Stream stores the messages of one transcript. name is for the report.
func (in Ingester) Stream(ctx context.Context, name string, source io.Reader) (Report, error) {
	return in.store(ctx, newReport(), func(ctx context.Context, r *reading) error {
		if err := r.transcript(ctx, file{path: name, named: true}, source); err != nil {
			return err
		}
		return r.flush(ctx)
	})
}

func newReport() Report { return Report{Ignored: []string{}, Problems: []Problem{}} }

func (in Ingester) store(ctx context.Context, report Report, read func(context.Context, *reading) error) (Report, error) {
	// One batch is parsed and redacted while the one before it is written.
	batches := make(chan []memory.Message)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches)
		return read(ctx, &reading{Ingester: in, report: &report, batches: batches})
	})
	group.Go(func() error {
		for batch := range batches {
			added, err := in.Store.AddMessages(ctx, in.Scope, batch)
			if err != nil {
				return err
			}
			report.Messages += added
			report.Known += len(batch) - added
		}
		return nil
	})
	err := group.Wait()
	return report, err
}

// A reading is the half of an ingestion that turns files into batches.
type reading struct {
	Ingester
	report  *Report
	batches chan<- []memory.Message

	batch       []memory.Message
	size        int   // of the batch's text
	done, total int64 // bytes of the files
}

func (r *reading) files(ctx context.Context, files []file) error {
	for _, f := range files {
		r.total += f.size
	}
	for _, f := range files {
		if err := r.file(ctx, f); err != nil {
			return err
		}
	}
	return r.flush(ctx)
}

func (r *reading) file(ctx context.Context, f file) error {
	source, err := os.Open(f.path)
	if err != nil {
		r.report.reject(Problem{File: f.path, Message: errors.Unwrap(err).Error()})
		return nil
	}
	defer source.Close()
	return r.transcript(ctx, f, source)
}

func (r *reading) transcript(ctx context.Context, f file, source io.Reader) error {
	source, err := text.Unzip(f.path, io.TeeReader(source, r))
	if err != nil {
		r.report.reject(Problem{File: f.path, Message: err.Error()})
		return nil
	}
	var own Report // kept apart until the file has shown itself to be a transcript
	t := newTranscript()
	for e := range split(source, f.path) {
		messages, err := t.read(e)
		if err != nil {
			own.reject(Problem{File: f.path, Line: e.line, Message: r.Redact(err.Error())})
		}
		if err := r.add(ctx, messages); err != nil {
			return err
		}
	}
	if err := r.add(ctx, t.finish()); err != nil {
		return err
	}
	if !f.named && !t.recognised {
		r.report.Ignored = append(r.report.Ignored, f.path)
		return nil
	}
	r.report.Files++
	r.report.reject(own.Problems...)
	r.report.Rejected += own.Rejected - len(own.Problems)
	return nil
}

// Write counts bytes as they are read.
func (r *reading) Write(p []byte) (int, error) {
	r.done += int64(len(p))
	if r.Progress != nil {
		r.Progress(r.done, r.total)
	}
	return len(p), nil
}

func (r *reading) add(ctx context.Context, messages []memory.Message) error {
	for _, m := range messages {
		if m.Text = pack.Strip(m.Text); m.Text == "" {
			continue
		}
		for _, field := range []*string{&m.Text, &m.Role, &m.Name, &m.Session, &m.SourceRef} {
			*field = strings.Clone(r.Redact(*field)) // a substring would keep the whole line alive
		}
		r.batch = append(r.batch, m)
		r.size += len(m.Text)
		if len(r.batch) >= batchMessages || r.size >= batchBytes {
			if err := r.flush(ctx); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (r *reading) flush(ctx context.Context) error {
	if len(r.batch) == 0 {
		return nil
	}
	select {
	case r.batches <- r.batch:
		r.batch, r.size = make([]memory.Message, 0, len(r.batch)), 0
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
