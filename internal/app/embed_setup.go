package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/remember/embed"
)

// An EmbeddingSetup chooses the model of recall by meaning.
type EmbeddingSetup struct {
	Model string // default: embed.DefaultModel
	URL   string // the server that has Model; empty runs it locally
	From  string // a folder to take a local model from, and not the hub
	// Progress, if set, is told how much of a model has been fetched.
	Progress func(done, total int64)
}

// EmbeddingStatus describes recall by meaning in one project.
type EmbeddingStatus struct {
	Model   string `json:"model"`   // empty if none is chosen
	Pending int    `json:"pending"` // records and messages that wait for a vector
}

// SetUpEmbeddings installs a model, or tries a server, and saves the choice once
// it works. The project's memory is then embedded in the background.
func (a *App) SetUpEmbeddings(ctx context.Context, s EmbeddingSetup) (EmbeddingStatus, error) {
	c, err := a.Config()
	if err == nil {
		err = a.requirePerson("choose where memory is sent for embedding")
	}
	if err == nil {
		err = a.installModel(ctx, &s)
	}
	if err != nil {
		return EmbeddingStatus{}, err
	}
	chosen, err := a.modelFor(config.Embed{Model: s.Model, URL: s.URL, Threshold: c.Embed.Threshold})
	if err == nil {
		err = embed.Try(ctx, chosen.embedder)
	}
	if err == nil {
		err = a.saveEmbedding(s, chosen)
	}
	if err != nil {
		return EmbeddingStatus{}, err
	}
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return EmbeddingStatus{}, err
	}
	a.embedLater(ctx, sc)
	return a.Embeddings(ctx)
}

// installModel fetches a local model, and completes its name in s.
func (a *App) installModel(ctx context.Context, s *EmbeddingSetup) error {
	if s.URL != "" && s.Model == "" {
		return fault.New(fault.Usage, "a server needs the name of a model").Fix("Give it, as in `reins embeddings setup nomic-embed-text --url URL`.")
	}
	if err := a.makeHome(); err != nil || s.URL != "" {
		return err
	}
	model, err := embed.Find(cmp.Or(s.Model, embed.DefaultModel))
	if err != nil {
		return err
	}
	s.Model = model.Name()
	source := embed.Hub(a.getenv("HF_ENDPOINT"))
	if s.From != "" {
		source = embed.Folder(s.From)
	}
	return model.Install(ctx, a.statePath("models"), source, s.Progress)
}

func (a *App) saveEmbedding(s EmbeddingSetup, chosen *embedModel) error {
	// Without a model nothing is sent, so it goes first and comes back last.
	for _, setting := range [][2]string{{"model", ""}, {"url", s.URL}, {"model", s.Model}} {
		if err := config.Set(a.home, "embed."+setting[0], setting[1]); err != nil {
			return err
		}
	}
	a.model.Store(chosen)
	return nil
}

// TurnOffEmbeddings returns recall to words alone. Models and vectors are kept,
// but the project's leave the vector index.
func (a *App) TurnOffEmbeddings(ctx context.Context) error {
	if err := a.makeHome(); err != nil {
		return err
	}
	if err := a.saveEmbedding(EmbeddingSetup{}, &embedModel{}); err != nil {
		return err
	}
	sc, err := a.scope(ctx, a.dir)
	if err == nil {
		a.mirrorLater(ctx, sc)
	}
	return err
}

// Embeddings reports on recall by meaning in the project.
func (a *App) Embeddings(ctx context.Context) (EmbeddingStatus, error) {
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return EmbeddingStatus{}, err
	}
	ix, err := a.vectorIndex(ctx, sc)
	if err != nil {
		return EmbeddingStatus{}, err
	}
	var status EmbeddingStatus
	if ix != nil {
		status.Model = ix.Embedder.Name()
		status.Pending, err = ix.Pending(ctx)
	}
	return status, err
}

func (a *App) diagnoseEmbeddings(ctx context.Context) []Diagnosis {
	status, err := a.Embeddings(ctx)
	detail := "off; `reins embeddings setup` adds recall by meaning"
	if err == nil && status.Model != "" {
		detail = fmt.Sprintf("%s, %d waiting", status.Model, status.Pending)
		err = embed.Try(ctx, a.model.Load().embedder)
	}
	return append([]Diagnosis{diagnoseOptional("embeddings", detail, err)}, a.diagnoseMirror(ctx)...)
}
