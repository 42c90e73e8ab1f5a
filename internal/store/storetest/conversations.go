package storetest

import (
	"slices"
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/ingest"
	"github.com/reins/reins/memory"
)

// testConversations tests an [ingest.Archive].
func testConversations(t *testing.T, open func(*testing.T) ingest.Archive) {
	ctx, store := t.Context(), open(t)
	noon := time.Date(2025, 3, 14, 12, 0, 0, 0, time.UTC)
	other := here
	other.Owner = "second"
	if _, err := store.AddMessages(ctx, other, []memory.Message{{Session: "Talk", Role: "user", Text: "private"}}); err != nil {
		t.Fatal(err)
	}
	if _, err := store.AddMessages(ctx, here, []memory.Message{
		{Session: "Talk", Position: 0, Role: "system", Text: "rules"},
		{Session: "Talk", Position: 2, Role: "user", Text: "hello", Time: noon},
		{Session: "Talk-2", Role: "user", Text: "again"},
		{Session: "Talk", Position: 1, Role: "user", Text: "mended"},
	}); err != nil {
		t.Fatal(err)
	}

	want := []ingest.Conversation{{Session: "Talk-2", Messages: 1, Opening: "again"}, {Session: "Talk", Messages: 3, Started: noon, Opening: "hello"}}
	for limit, want := range map[int][]ingest.Conversation{0: want, 1: want[:1]} {
		if got, err := store.Conversations(ctx, here, limit); err != nil || !slices.Equal(got, want) {
			t.Errorf("limit %d: %+v, %v", limit, got, err)
		}
	}
	for prefix, want := range map[string]string{"Talk": "Talk", "Talk-": "Talk-2"} {
		if got, err := store.FindSession(ctx, here, prefix); got != want {
			t.Errorf("%q found %q, %v", prefix, got, err)
		}
	}
	for prefix, want := range map[string]fault.Code{"Ta": fault.Ambiguous, "": fault.NotFound, "%": fault.NotFound} {
		if _, err := store.FindSession(ctx, here, prefix); !fault.Is(err, want) {
			t.Errorf("%q: %v, want %s", prefix, err, want)
		}
	}
	for session, want := range map[string][]string{"Talk": {"rules", "mended", "hello"}, "": {"rules", "mended", "hello", "again"}} {
		var got []string
		err := store.EachMessage(ctx, here, session, func(m memory.Message) error {
			got = append(got, m.Text)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("session %q: %q, %v", session, got, err)
		}
	}
}
