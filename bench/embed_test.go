package bench

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/remember/embed"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/testenv"
	"github.com/reins/reins/memory"
)

var embedModels = []string{embed.DefaultModel, "all-MiniLM-L6-v2"}

func embedApp(b *testing.B) *app.App {
	a, err := app.New(app.Options{Home: b.TempDir(), Dir: b.TempDir(), Environ: []string{"REINS_BACKGROUND=off"}})
	recallCheck(b, err)
	b.Cleanup(func() { a.Close() })
	return a
}

func embedIndex(tb testing.TB, store embed.Store, name string) embed.Index {
	model, err := embed.Find(name)
	recallCheck(tb, err)
	local := model.In(filepath.Dir(testenv.Tool(tb, "models", name)))
	return embed.Index{Store: store, Scope: recallScope, Embedder: local, Floor: model.Floor, Close: model.Close}
}

// BenchmarkEmbedLoCoMo measures turn recall through ingest, backfill and recall.
func BenchmarkEmbedLoCoMo(b *testing.B) {
	all := locomoLoad(b)
	for _, name := range embedModels {
		b.Run(name, func(b *testing.B) {
			var apps []*app.App
			for _, c := range all {
				a := embedApp(b)
				_, err := a.SetUpEmbeddings(b.Context(), app.EmbeddingSetup{Model: name, From: testenv.Tool(b, "models", name)})
				recallCheck(b, err)
				report, err := a.Ingest(b.Context(), []string{c.transcript}, nil)
				recallCheck(b, cmp.Or(err, report.Err()))
				_, err = a.Backfill(b.Context(), false, nil)
				recallCheck(b, err)
				apps = append(apps, a)
			}
			locomoScore(b, all, func(n int, q memory.Query) (memory.Recall, error) { return apps[n].Recall(b.Context(), q) })
		})
	}
}

// TestEmbedCodingSet requires that a model finds paraphrases, loses no exact
// match, and gives an unrelated prompt nothing that words would not.
func TestEmbedCodingSet(t *testing.T) {
	store := codingStore(t)
	score := func(similar recall.Similarity) map[string]float64 {
		return codingScore(t, "queries.txt", func(q memory.Query) (memory.Recall, error) {
			return (&recall.Ranker{Index: store, Similar: similar}).Search(t.Context(), recallScope, "", q)
		})
	}
	ix := embedIndex(t, store, embed.DefaultModel)
	_, err := ix.Backfill(t.Context(), 0, nil)
	recallCheck(t, err)
	words, both := score(nil), score(ix.Similar)
	for class, floor := range words {
		switch class {
		case "noise":
			continue
		case "paraphrase":
			floor += 10
		}
		if t.Logf("%-17s %5.1f -> %5.1f", class, words[class], both[class]); both[class] < floor {
			t.Errorf("%s scores %.1f, below %.1f", class, both[class], floor)
		}
	}
}

// An embedBlender stands in for a model's passages, of which 100,000 would take
// an hour: each vector is a blend of three real ones. Queries are the model's own.
type embedBlender struct {
	embed.Embedder
	real   [][]float32
	random *rand.Rand
}

func (e embedBlender) Passages(_ context.Context, texts []string) (vectors [][]float32, err error) {
	for range texts {
		v := make([]float32, len(e.real[0]))
		for range 3 {
			for i, x := range e.real[e.random.IntN(len(e.real))] {
				v[i] += x
			}
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

// BenchmarkEmbedRecall reports the latency of a whole search of 100,000 records,
// with the encoding of its query.
func BenchmarkEmbedRecall(b *testing.B) {
	passages, store := recallProse(b), recallStore(b, b.TempDir())
	recallFill(b, store, passages, memory.KindRecord, 100_000)
	for _, name := range embedModels {
		b.Run(name, func(b *testing.B) {
			ix := embedIndex(b, store, name)
			start := time.Now()
			sample, err := ix.Embedder.Passages(b.Context(), passages[:128])
			recallCheck(b, err)
			rate := float64(len(sample)) / time.Since(start).Seconds()
			ix.Embedder = embedBlender{ix.Embedder, sample, rand.New(rand.NewPCG(1, 1))}
			_, err = ix.Backfill(b.Context(), 0, nil)
			recallCheck(b, err)

			ranker := recall.Ranker{Index: store, Similar: ix.Similar, Warn: func(err error) { b.Error(err) }}
			recallLatency(b, ranker, recallQueries(passages, 200))
			b.ReportMetric(rate, "embedded/s")
		})
	}
}

// BenchmarkIngest measures the whole way from a JSONL file into a new store.
func BenchmarkIngest(b *testing.B) {
	const n = 100_000
	passages, path := recallProse(b), filepath.Join(b.TempDir(), "messages.jsonl")
	f, err := os.Create(path)
	recallCheck(b, err)
	out := bufio.NewWriter(f)
	for i := range n {
		recallCheck(b, json.NewEncoder(out).Encode(map[string]any{
			"id": fmt.Sprint("m", i), "session_id": fmt.Sprint("s", i/50), "role": "user",
			"timestamp": time.Unix(1735689600+60*int64(i), 0).UTC(), "content": recallText(passages, i),
		}))
	}
	recallCheck(b, cmp.Or(out.Flush(), f.Close()))
	for b.Loop() {
		report, err := embedApp(b).Ingest(b.Context(), []string{path}, nil)
		if err != nil || report.Messages != n {
			b.Fatalf("%+v, %v", report, err)
		}
	}
	b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "messages/s")
}
