package app

import (
	"context"

	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/entity"
	"github.com/reins/reins/internal/remember/feedback"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// Recall searches all that this user may see in the project.
func (a *App) Recall(ctx context.Context, q memory.Query) (memory.Recall, error) {
	return a.recallIn(ctx, a.dir, q)
}

// recallIn searches the project that dir belongs to, until the deadline of ctx
// or, if it has none, for the configured time.
func (a *App) recallIn(ctx context.Context, dir string, q memory.Query) (memory.Recall, error) {
	return a.search(ctx, dir, q, recall.Ranker{})
}

// search is recallIn with a ranker's options. It fills in what the ranker reads.
func (a *App) search(ctx context.Context, dir string, q memory.Query, ranker recall.Ranker) (memory.Recall, error) {
	if err := recall.Validate(q); err != nil {
		return memory.Recall{}, err
	}
	c, err := a.Config()
	if err != nil {
		return memory.Recall{}, err
	}
	// A deadline cuts the search short, and not the steps that lead up to it.
	whole := context.WithoutCancel(ctx)
	sc, err := a.scope(whole, dir)
	if err != nil {
		return memory.Recall{}, err
	}
	store, err := a.memory(whole)
	if err != nil {
		return memory.Recall{}, err
	}
	checkout, err := a.syncRecords(whole, sc, dir)
	if err != nil {
		return memory.Recall{}, err
	}
	for _, path := range []*string{&q.Path, &q.Near} {
		if *path != "" {
			*path, _ = projectPath(checkout, dir, *path) // nothing is bound to a path outside
		}
	}
	if q.At.IsZero() {
		q.At = a.now()
	}
	if c.Archive.URL != "" {
		a.restoreHits(ctx, sc, q, c.Memory.Timeout)
	}
	if _, ok := ctx.Deadline(); !ok && c.Memory.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Memory.Timeout)
		defer cancel()
	}
	ranker.Index, ranker.Stale, ranker.Warn = store, a.staleness(ctx, checkout), a.warn
	if ranker.Feedback, err = feedback.Load(whole, store, sc); err != nil {
		return memory.Recall{}, err
	}
	if ranker.Aliases, err = store.Notes(whole, sc, entity.Alias); err != nil {
		return memory.Recall{}, err
	}
	past := admit.Admitter{Store: store, Keeper: &record.Keeper{Store: store, Scope: sc, Checkout: checkout}}
	if q.AsOf {
		held, err := past.AsOf(whole, q.At)
		if err != nil {
			return memory.Recall{}, err
		}
		ranker.Index = recall.AsOf(store, q.At, checkout, held)
	} else {
		ranker.Successors = past.Successors
		a.addMeaning(whole, sc, &ranker)
	}
	return ranker.Search(ctx, sc, checkout, q)
}
