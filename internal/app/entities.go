package app

import (
	"context"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/remember/entity"
)

// Entities returns the project's records, arranged by what they are about.
func (a *App) Entities(ctx context.Context) (*entity.Atlas, error) {
	k, err := a.records(ctx)
	if err != nil {
		return nil, err
	}
	store, err := a.memory(ctx)
	if err != nil {
		return nil, err
	}
	return entity.Load(ctx, store, k)
}

// ArrangeEntities stores the notes that decide returns, and returns the result.
func (a *App) ArrangeEntities(ctx context.Context, decide func(*entity.Atlas) ([]entity.Note, error)) (*entity.Atlas, error) {
	atlas, err := a.Entities(ctx)
	if err != nil {
		return nil, err
	}
	notes, err := decide(atlas)
	if err == nil {
		err = a.setNotes(ctx, notes...)
	}
	if err != nil {
		return nil, err
	}
	return a.Entities(ctx)
}

// EditPage writes the opening of an entity's page, and returns the entity's own name.
func (a *App) EditPage(ctx context.Context, name, opening string) (string, error) {
	atlas, err := a.Entities(ctx)
	if err != nil {
		return "", err
	}
	e, err := atlas.Find(name)
	if err != nil {
		return "", err
	}
	return e.Name, a.setNotes(ctx, entity.Note{Kind: entity.Page, Name: e.Name, Text: opening})
}

func (a *App) setNotes(ctx context.Context, notes ...entity.Note) error {
	if err := a.requirePerson("edit pages or the tree"); err != nil {
		return err
	}
	store, sc, err := a.projectMemory(ctx)
	if err != nil {
		return err
	}
	for i, n := range notes {
		if len(n.Name)+len(n.Text) > 64<<10 {
			return fault.New(fault.TooLarge, "a note is limited to 64 KiB").Fix("Keep the rest in a file, and name it.")
		}
		notes[i].Name, notes[i].Text = redact.String(n.Name), redact.String(strings.TrimSpace(n.Text))
	}
	return store.SetNotes(ctx, sc, notes...)
}
