package app

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/remember/embed"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store/vectorindex"
)

// mirrored reports whether the settings name a vector index.
func (a *App) mirrored() bool {
	c, err := a.Config()
	return err == nil && c.Embed.Index != "store"
}

// vectorServer returns nil if the store searches its own vectors.
func (a *App) vectorServer(ctx context.Context) (embed.Server, error) {
	c, err := a.Config()
	if err != nil {
		return nil, err
	}
	if !a.mirrored() {
		return a.pgvector(ctx)
	}
	return vectorindex.Open(c.Embed.Index, c.Embed.IndexURL, a.getenv(vectorindex.KeyVariable))
}

// mirror returns nil if the store searches its own vectors.
func (a *App) mirror(ctx context.Context, sc scope.Scope) (*embed.Mirror, error) {
	server, err := a.vectorServer(ctx)
	if server == nil || err != nil {
		return nil, err
	}
	origin, err := a.memoryOrigin()
	return embed.NewMirror(server, origin, sc, a.statePath("mirrors")), err
}

// memoryOrigin tells this memory from any other that uses the same vector index.
func (a *App) memoryOrigin() (string, error) {
	at, err := a.places()
	if err != nil || !a.mirrored() { // pgvector serves only the memory that it lies in
		return "", err
	}
	if at.memory.scheme() != "" {
		return at.memory.String(), nil
	}
	path := a.statePath("memory.id")
	id, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		id, err = disk.CreateOnce(path, []byte(scope.NewID()))
	}
	return string(id), err
}

// mirrorLater follows a removal from memory.
func (a *App) mirrorLater(ctx context.Context, sc scope.Scope) {
	a.syncLater(ctx, sc)
	if server, _ := a.vectorServer(ctx); server == nil && !a.mirrored() {
		return
	}
	a.laterOrWarn(ctx, sc, embedJob, "the vector index was not told")
}

func (a *App) clearMirror(ctx context.Context, sc scope.Scope) error {
	mirror, err := a.mirror(ctx, sc)
	if err != nil || mirror == nil {
		return err
	}
	return mirror.Clear(ctx)
}

func (a *App) diagnoseMirror(ctx context.Context) []Diagnosis {
	if server, _ := a.vectorServer(ctx); server == nil && !a.mirrored() {
		return nil
	}
	detail, err := a.mirrorState(ctx)
	return []Diagnosis{diagnoseOptional("vector index", detail, err)}
}

func (a *App) mirrorState(ctx context.Context) (string, error) {
	server, err := a.vectorServer(ctx)
	if err != nil {
		return "", err
	}
	brief, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if _, err := server.Collections(brief); err != nil {
		return "", err
	}
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return "", err
	}
	ix, err := a.vectorIndex(ctx, sc)
	if ix == nil {
		return fmt.Sprintf("%s, unused until `reins embeddings setup` chooses a model", server.Name()), err
	}
	if behind, err := ix.Unsynced(ctx); err != nil || behind > 0 {
		return fmt.Sprintf("%s, behind the store; `reins embeddings backfill` catches up now", server.Name()), err
	}
	return server.Name() + ", up to date", nil
}
