package storetest

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

func note(id, text string) memory.Record {
	return memory.Record{
		ID: id, Text: text, ContentHash: fmt.Sprintf("%-16x", text), Revision: 1,
		Status: memory.Active, Destination: memory.Local, Type: memory.Fact,
	}
}

// testCrowd tests that writers who arrive together lose nothing and double nothing.
func testCrowd(t *testing.T, open func(*testing.T) store.Memory) {
	const writers = 8
	s, ctx := open(t), t.Context()
	var records, messages, revised atomic.Int64
	var crowd sync.WaitGroup
	for i := range writers {
		crowd.Go(func() {
			common := note("common", "walrus")
			_, n, err := s.AddRecords(ctx, here, "", []memory.Record{common, note(fmt.Sprint("own", i), fmt.Sprint(i, " walrus"))})
			records.Add(int64(n))
			m, messageErr := s.AddMessages(ctx, here, []memory.Message{
				{Session: "s", SourceRef: "common", Role: "user", Text: "walrus"}, {Session: "s", SourceRef: fmt.Sprint(i), Role: "user", Text: "walrus"},
			})
			messages.Add(int64(m))
			common.Revision++
			reviseErr := s.ReviseRecords(ctx, here, common)
			if reviseErr == nil {
				revised.Add(1)
			}
			if err != nil || messageErr != nil || reviseErr != nil && !fault.Is(reviseErr, fault.Conflict) {
				t.Error(err, messageErr, reviseErr)
			}
		})
	}
	crowd.Wait()
	if records.Load() != writers+1 || messages.Load() != writers+1 || revised.Load() != 1 {
		t.Errorf("added %d records and %d messages, and revised %d times", records.Load(), messages.Load(), revised.Load())
	}
	blocks, err := s.Blocks(ctx, here, []string{recall.MessageShelf, recall.RecordShelf(memory.Local, "")})
	if err != nil || len(blocks) != 2 || blocks[0].Live != writers+1 || blocks[1].Live != writers+1 {
		t.Errorf("the index has %+v: %v", blocks, err)
	}
}

// testText tests that any bytes come back as they were given, and that names sort by them.
func testText(t *testing.T, open func(*testing.T) store.Memory) {
	s, ctx := open(t), t.Context()
	var want []memory.Message
	for _, odd := range []string{"a\x00b", "a\xffb", "a\U0010FE00b", "a\U0010FFFEb", "a-b", "aB", "A", "'?1"} {
		want = append(want, memory.Message{Session: odd, Role: "user", Name: odd, Text: "say " + odd})
	}
	for _, added := range []int{len(want), 0} {
		if n, err := s.AddMessages(ctx, here, want); n != added || err != nil {
			t.Fatalf("added %d, want %d: %v", n, added, err)
		}
	}
	for _, m := range want {
		got, err := s.LatestMessages(ctx, here, m.Session, 5)
		if err != nil || len(got) != 1 || got[0].Session != m.Session || got[0].Name != m.Name || got[0].Text != m.Text {
			t.Errorf("%q came back as %+v: %v", m.Session, got, err)
		}
	}
	if session, err := s.FindSession(ctx, here, "a-"); session != "a-b" {
		t.Errorf("a- abbreviates %q: %v", session, err)
	}
}

// testRepeats tests that a change of a run that is sent again counts once.
func testRepeats(t *testing.T, open func(*testing.T) run.Store) {
	s, ctx := open(t), t.Context()
	r := run.Run{Result: harness.Result{RunID: "r1", Status: harness.Running}}
	if err := s.CreateRun(ctx, here, r, nil); err != nil {
		t.Fatal(err)
	}
	var numbers []int64
	for _, token := range []string{"a", "a", "b", "b", "", ""} {
		events := []harness.Event{{Type: harness.EventPhase, Time: time.Unix(1, 0)}, {Type: harness.EventPhase, Time: time.Unix(2, 0)}}
		if err := s.ChangeRun(ctx, here, run.Change{Run: r, Events: events, Token: token}); err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, events[0].Seq)
	}
	stored, err := s.Events(ctx, here, r.RunID, 0, 100)
	if err != nil || len(stored) != 8 || !slices.Equal(numbers, []int64{1, 1, 3, 3, 5, 7}) {
		t.Errorf("%d events, in batches from %v: %v", len(stored), numbers, err)
	}
}
