package app

import (
	"context"

	"github.com/reins/reins/internal/remember/feedback"
	"github.com/reins/reins/memory"
)

// GiveFeedback stores this person's verdict on a record, and returns the record.
func (a *App) GiveFeedback(ctx context.Context, id, verdict string) (RecordReport, error) {
	v, err := feedback.Parse(verdict)
	if err != nil {
		return RecordReport{}, err
	}
	if err := a.requirePerson("give feedback on a record"); err != nil {
		return RecordReport{}, err
	}
	report, err := a.ShowRecord(ctx, id)
	if err != nil {
		return report, err
	}
	report.Feedback = v
	return report, a.setNotes(ctx, feedback.Note(report.Record, v))
}

func (a *App) feedback(ctx context.Context) (feedback.Book, error) {
	store, sc, err := a.projectMemory(ctx)
	if err != nil {
		return feedback.Book{}, err
	}
	return feedback.Load(ctx, store, sc)
}

func (a *App) dropFeedback(ctx context.Context, r memory.Record) error {
	store, sc, err := a.projectMemory(ctx)
	if err != nil {
		return err
	}
	return store.SetNotes(ctx, sc, feedback.Note(r, feedback.None))
}
