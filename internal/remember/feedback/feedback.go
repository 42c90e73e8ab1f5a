// Package feedback holds what a person thinks of records. A verdict is theirs
// alone: it changes what they are given, and never the record or its file.
package feedback

import (
	"context"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/entity"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A Verdict is a person's opinion of a record.
type Verdict string

// The verdicts.
const (
	None      Verdict = "none"
	Helpful   Verdict = "helpful"
	Unhelpful Verdict = "unhelpful"
)

// Parse reads a verdict as it is typed.
func Parse(typed string) (Verdict, error) {
	switch v := Verdict(strings.ToLower(strings.TrimSpace(typed))); v {
	case None, Helpful, Unhelpful:
		return v, nil
	}
	return "", fault.New(fault.Usage, "%q is no feedback on a record", typed).Fix("Say helpful, unhelpful or none.")
}

// The note's name is a record's ID, and its text a verdict and the wording judged.
const kind entity.Kind = "feedback"

// Note returns what to store for a verdict.
func Note(r memory.Record, v Verdict) entity.Note {
	n := entity.Note{Kind: kind, Name: r.ID}
	if v != None {
		n.Text = string(v) + " " + wording(r)
	}
	return n
}

func wording(r memory.Record) string { return text.Head(r.ContentHash, 8) }

// A Book is one person's verdicts in a project. The zero value has none.
type Book struct{ notes map[string]string }

// Load reads the verdicts of a scope.
func Load(ctx context.Context, store entity.Store, sc scope.Scope) (Book, error) {
	notes, err := store.Notes(ctx, sc, kind)
	return Book{notes}, err
}

// On returns the verdict on a record. It lapses when the record is changed, so
// that a correction gets a hearing.
func (b Book) On(r memory.Record) Verdict {
	if v, judged, ok := strings.Cut(b.notes[r.ID], " "); ok && judged == wording(r) {
		return Verdict(v)
	}
	return None
}
