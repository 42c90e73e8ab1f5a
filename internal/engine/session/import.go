package session

import (
	"bufio"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/remember/ingest"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// An Importer reads the logs of one user.
type Importer struct {
	Store   Store
	Memory  ingest.Store
	User    scope.Scope
	Formats []stream.LogFormat

	Lock  string    // the file that an import holds
	Own   string    // logs below this folder are of launched runs, which are counted already
	Since time.Time // files that have not changed since are left for later

	// Locate says where a session in dir belongs. Nil leaves its log unread.
	Locate func(ctx context.Context, dir string) (*Place, error)
	Price  spend.Pricer
	Redact func(string) string
	Now    func() time.Time
	// Progress, if set, is told how many of the new bytes have been read.
	Progress func(done, total int64)
}

// A Report says what one import did.
type Report struct {
	Sessions int // that are new or have grown
	Messages int // added
	Damaged  int // lines that are not JSON
	// Projects are those that gained messages.
	Projects []scope.Scope
	// Checked has, by run ID, the sessions that grew and have a verdict of the host.
	Checked map[string]scope.Scope

	logs map[string]bool
}

// Logs counts the session logs that were found, with or without news.
func (r Report) Logs() int { return len(r.logs) }

// Covers reports whether a file is one of those logs.
func (r Report) Covers(path string) bool {
	if name, ok := strings.CutSuffix(path, ".meta.json"); ok { // Claude Code's note on a subagent
		path = name + ".jsonl"
	}
	return r.logs[disk.Canonical(path)]
}

// Import reads what is new in the session logs at or below paths, and passes
// over all other files.
func (im *Importer) Import(ctx context.Context, paths ...string) (Report, error) {
	report := Report{Checked: map[string]scope.Scope{}, logs: map[string]bool{}}
	lock := flock.New(im.Lock)
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return report, err
	}
	defer lock.Close()
	files, err := im.find(ctx, slices.Clone(paths), &report)
	if err != nil || len(files) == 0 {
		return report, err
	}

	// One haul is read while the one before it is written.
	hauls := make(chan *haul)
	r := reading{Importer: im, hauls: hauls, haul: &haul{}, in: bufio.NewReaderSize(nil, 256<<10), places: map[string]*Place{}}
	grown := map[string]bool{}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(hauls)
		return r.files(ctx, files)
	})
	group.Go(func() error {
		for h := range hauls {
			if err := im.store(ctx, h, grown, &report); err != nil {
				return err
			}
		}
		return nil
	})
	err = group.Wait()
	report.Sessions, report.Damaged = len(grown), r.damaged
	return report, err
}

func (im *Importer) store(ctx context.Context, h *haul, grown map[string]bool, report *Report) error {
	var keys []Key
	for _, s := range h.stretches {
		for _, st := range s.steps {
			keys = append(keys, st.line, st.meter)
		}
	}
	slices.Sort(keys)
	old, err := im.Store.Marks(ctx, im.User, slices.Compact(keys))
	if err != nil {
		return err
	}
	marks := marker{old: old, added: map[Key]Mark{}}
	batch := Batch{Marks: marks.added, Cursors: h.cursors}
	messages := map[scope.Scope][]memory.Message{}
	for _, s := range h.stretches {
		id := RunID(s.harness, s.session)
		marks.sift(s, id)
		if grown[id] = grown[id] || len(s.steps) > 0; !grown[id] {
			delete(grown, id)
			continue
		}
		at := im.Now()
		if len(s.steps) > 0 {
			at = s.steps[0].at
		}
		batch.Changes = append(batch.Changes, Change{
			Blank: Blank(s.harness, s.session, s.place, at),
			Apply: func(r *run.Run) []harness.Event {
				if r.Check != nil {
					report.Checked[id] = r.State.Scope
				}
				return s.apply(r, im.Price)
			},
		})
		messages[s.place.Scope] = s.appendMessages(messages[s.place.Scope])
	}
	for sc, said := range messages {
		added, err := im.Memory.AddMessages(ctx, sc, said)
		if err != nil {
			return err
		}
		if report.Messages += added; len(said) > 0 && !slices.Contains(report.Projects, sc) {
			report.Projects = append(report.Projects, sc)
		}
	}
	return im.Store.SaveSessions(ctx, im.User, batch)
}

// A marker knows what has been imported, up to the step in hand.
type marker struct{ old, added map[Key]Mark }

func (m marker) get(key Key) (Mark, bool) {
	if mark, ok := m.added[key]; ok {
		return mark, true
	}
	mark, ok := m.old[key]
	return mark, ok
}

// sift takes out of a stretch all that has been imported before.
func (m marker) sift(s *stretch, runID string) {
	for i := range s.steps {
		st := &s.steps[i]
		if _, seen := m.get(st.line); seen {
			if i := slices.IndexFunc(st.events, isPrompt); i >= 0 && s.repeated == "" && s.parent == "" {
				s.repeated = st.events[i].Text
			}
			st.events, st.changed = nil, nil
		} else if len(st.events) > 0 {
			m.added[st.line] = Mark{}
		}
		if st.call == nil && st.totals == nil {
			continue
		}
		mark, seen := m.get(st.meter)
		if !seen {
			mark.RunID = runID
		}
		s.forked = s.forked || mark.RunID != runID
		if st.call != nil {
			st.call.Usage = st.call.Usage.Beyond(mark.Usage)
			if mark.Usage = mark.Usage.Add(st.call.Usage); st.call.Usage == (harness.Usage{}) {
				st.call = nil
				continue
			}
		}
		m.added[st.meter] = mark
	}
	s.steps = slices.DeleteFunc(s.steps, func(st step) bool { return st.events == nil && st.call == nil && st.totals == nil })
}

func isPrompt(e harness.Event) bool { return e.Type == harness.EventPrompt }

func (s *stretch) appendMessages(messages []memory.Message) []memory.Message {
	for _, st := range s.steps {
		for i, e := range st.events {
			if m, ok := Message(e); ok {
				m.Session, m.Position = s.session, st.number
				m.SourceRef = s.harness + ":" + strconv.FormatUint(uint64(st.line)+uint64(i), 36)
				messages = append(messages, m)
			}
		}
	}
	return messages
}
