package app

import (
	"cmp"
	"context"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/job"
	"github.com/reins/reins/internal/remember/embed"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/scope"
)

const embedJob job.Kind = "embed"

// An embedModel is the one that the settings name. Its embedder is nil for none.
type embedModel struct {
	embedder     embed.Embedder
	floor, close float32
}

func (a *App) modelFor(c config.Embed) (*embedModel, error) {
	m := &embedModel{close: float32(c.Threshold)}
	if c.Model == "" {
		return m, nil
	}
	if c.URL != "" {
		endpoint, err := embed.NewEndpoint(c.URL, c.Model, a.getenv)
		m.embedder = endpoint
		return m, err
	}
	model, err := embed.Find(c.Model)
	m.embedder, m.floor, m.close = model.In(a.statePath("models")), model.Floor, cmp.Or(m.close, model.Close)
	return m, err
}

func (a *App) embedModel() (*embedModel, error) {
	if m := a.model.Load(); m != nil {
		return m, nil
	}
	c, err := a.Config()
	if err != nil {
		return nil, err
	}
	m, err := a.modelFor(c.Embed)
	if err != nil {
		return nil, err
	}
	a.model.CompareAndSwap(nil, m)
	return a.model.Load(), nil
}

// vectorIndex returns nil if no model is chosen.
func (a *App) vectorIndex(ctx context.Context, sc scope.Scope) (*embed.Index, error) {
	m, err := a.embedModel()
	if err != nil || m.embedder == nil {
		return nil, err
	}
	store, err := a.memory(ctx)
	if err != nil {
		return nil, err
	}
	mirror, err := a.mirror(ctx, sc)
	if err != nil {
		return nil, err
	}
	return &embed.Index{Store: store, Scope: sc, Embedder: m.embedder, Floor: m.floor, Close: m.close, Mirror: mirror}, nil
}

// addMeaning gives a ranker the chosen model. If that fails, it ranks by words.
func (a *App) addMeaning(ctx context.Context, sc scope.Scope, ranker *recall.Ranker) {
	ix, err := a.vectorIndex(ctx, sc)
	if err != nil {
		a.warn(err)
	}
	if ix != nil {
		ix.Behind = func(ctx context.Context) { a.embedLater(ctx, sc) }
		ranker.Similar = ix.Similar
	}
}

// embedLater follows a write to memory. Should it be missed or fail, the next
// search finds the docs without a vector and calls it.
func (a *App) embedLater(ctx context.Context, sc scope.Scope) {
	a.syncLater(ctx, sc)
	if m, err := a.embedModel(); err != nil || m.embedder == nil && !a.mirrored() {
		return
	}
	a.laterOrWarn(ctx, sc, embedJob, "embedding was not started")
}

// runEmbedJob does a share of a backlog and asks for itself again, so that other
// jobs get their turn.
func (a *App) runEmbedJob(ctx context.Context, sc scope.Scope, _ string) error {
	const share = 512
	ix, err := a.vectorIndex(ctx, sc)
	if err != nil {
		return err
	}
	if ix == nil {
		return a.clearMirror(ctx, sc)
	}
	added, embedErr := ix.Backfill(ctx, share, nil)
	_, err = ix.Sync(ctx) // what was forgotten leaves the mirror even if the model is broken
	if err := cmp.Or(embedErr, err); err != nil || added < share {
		return err
	}
	return a.later(ctx, sc, embedJob, "")
}

// Backfilled counts the work of a backfill.
type Backfilled struct {
	Vectors int // made
	Indexed int // sent to the vector index
}

// Backfill embeds what the project's memory has gained, or with rebuild all of
// it, and makes the vector index, if there is one, equal to the store. progress
// may be nil.
func (a *App) Backfill(ctx context.Context, rebuild bool, progress func(done, total int64)) (done Backfilled, err error) {
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return done, err
	}
	if _, err := a.syncRecords(ctx, sc, a.dir); err != nil {
		return done, err
	}
	ix, err := a.vectorIndex(ctx, sc)
	if err != nil {
		return done, err
	}
	if ix == nil {
		return done, fault.New(embed.ModelUnavailable, "no embedding model is chosen").Fix("Run `reins embeddings setup`.")
	}
	if rebuild {
		// The old vectors stay unless the model can make new ones.
		if err := embed.Try(ctx, ix.Embedder); err != nil {
			return done, err
		}
		if err := ix.Store.DropVectors(ctx, sc); err != nil {
			return done, err
		}
	}
	if ix.Mirror != nil {
		ix.Mirror.Distrust()
	}
	if done.Vectors, err = ix.Backfill(ctx, 0, progress); err == nil {
		done.Indexed, err = ix.Sync(ctx)
	}
	return done, err
}
