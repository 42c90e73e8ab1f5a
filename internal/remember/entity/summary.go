package entity

import (
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// A Digest sums up a conversation in its own words. The zero value is ready.
type Digest struct {
	asked, answered string
	turns           int
}

// Add takes the next message.
func (d *Digest) Add(m memory.Message) {
	switch line := text.Line(m.Text, 300); {
	case line == "":
	case m.Role == "assistant":
		d.answered = line
	case m.Role == "user":
		if d.turns++; d.asked == "" {
			d.asked = line
		}
	}
}

// Summary says what was asked, how it ended and what was learned from it.
func (d *Digest) Summary(learned []string) string {
	var lines []string
	if d.asked != "" {
		lines = append(lines, fmt.Sprintf("Asked (1 of %d): %s", d.turns, d.asked))
	}
	if d.answered != "" {
		lines = append(lines, "Ended: "+d.answered)
	}
	for _, lesson := range learned {
		lines = append(lines, "Learned: "+text.Line(lesson, 300))
	}
	return strings.Join(lines, "\n")
}

// A summary that a person wrote is an episode among their local records, so that
// it is recalled as any other.
func summaries(ctx context.Context, k *record.Keeper, session string) (found []memory.Record, err error) {
	err = k.Each(ctx, record.Filter{Destination: memory.Local, Type: memory.Episode, Status: memory.Active}, func(r memory.Record) bool {
		if r.SourceRef == summaryRef(session) {
			found = append(found, r)
		}
		return true
	})
	return found, err
}

func summaryRef(session string) string { return "session://" + session + "#summary" }

// Written returns the summary that a person wrote of a conversation, or "".
func Written(ctx context.Context, k *record.Keeper, session string) (string, error) {
	found, err := summaries(ctx, k, session)
	if len(found) == 0 {
		return "", err
	}
	return found[0].Text, err
}

// Write replaces that summary. An empty one removes it.
func Write(ctx context.Context, k *record.Keeper, session, summary string) error {
	former, err := summaries(ctx, k, session)
	var r memory.Record
	if err == nil && summary != "" {
		r, _, err = k.Add(ctx, memory.Record{
			Title: "Conversation " + session, Text: summary, Type: memory.Episode, SourceKind: "human", SourceRef: summaryRef(session),
		})
	}
	for _, old := range former {
		if err == nil && old.ID != r.ID {
			_, err = k.Forget(ctx, old.ID)
		}
	}
	return err
}
