package app

import (
	"context"

	"github.com/reins/reins/internal/remember/keyed"
)

// EditDocuments deletes and puts documents of this user's, all or none.
func (a *App) EditDocuments(ctx context.Context, e keyed.Edit) error {
	if err := e.Validate(); err != nil {
		return err
	}
	store, user, err := a.userLedger(ctx)
	if err != nil {
		return err
	}
	return store.EditDocuments(ctx, user, e, a.now())
}

// Documents returns a page of this user's documents.
func (a *App) Documents(ctx context.Context, span keyed.Span) (keyed.DocumentPage, error) {
	store, user, err := a.userLedger(ctx)
	if err != nil {
		return keyed.DocumentPage{}, err
	}
	return store.Documents(ctx, user, span)
}

// SearchDocuments ranks this user's documents.
func (a *App) SearchDocuments(ctx context.Context, in keyed.Inquiry) ([]keyed.Hit, error) {
	store, user, err := a.userLedger(ctx)
	if err != nil {
		return nil, err
	}
	return keyed.Search(ctx, store, user, in)
}
