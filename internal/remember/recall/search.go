// Package recall is the one ranker of Reins. A search reads the query, gathers
// the docs that best match its words, scores them and their neighbours on all
// signals, and picks distinct results up to the limit.
//
// The package also defines the index: a [Batch] writes it, and a store only
// keeps its bytes.
package recall

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/reins/reins/internal/remember/feedback"
	"github.com/reins/reins/internal/remember/words"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A Ranker searches an index. Every other field is optional.
type Ranker struct {
	Index Index
	// Stale reports whether the code that a record cites has changed. It is
	// asked only about the best few.
	Stale func(memory.Record) bool
	// Successors maps messages, by ID, to the records that have superseded what
	// they said.
	Successors func(context.Context, []string) (map[string]memory.Record, error)
	// Aliases maps each other name of an entity to its own. Any of them finds all.
	Aliases map[string]string
	// Feedback is what the person who asks thinks of records.
	Feedback feedback.Book
	// Lenient makes one telling word in common enough to be relevant, however long
	// the query is. It suits a pack that was asked for.
	Lenient bool
	// Similar is a second source of candidates.
	Similar Similarity
	// Warn reports a fault that the search survives.
	Warn func(error)
	// Without switches signals off by name, to measure what each adds.
	Without []string
	// Depth is how many docs are scored, to measure what the default misses. Up
	// to a thousand of the best are then read.
	Depth int
}

// A search is one query on its way through the stages.
type search struct {
	*Ranker
	sc      scope.Scope
	q       memory.Query
	weights vector
	reading
	meaning

	blocks     []Block
	docs       float64 // in the blocks
	meanLength float64
	lists      map[Key][]byte
	near       []string // the facets of q.Near
	splitter   words.Splitter
	expected   []Doc // what q.WhyNot names

	verdicts map[Doc]string // why a candidate was left out
	partial  bool
}

const (
	defaultLimit = 10
	minSeeds     = 128
)

// Search answers q from what sc may see in a checkout. When the deadline of ctx
// nears, it ranks what it has gathered and marks the answer partial.
func (r *Ranker) Search(ctx context.Context, sc scope.Scope, checkout string, q memory.Query) (memory.Recall, error) {
	if err := Validate(q); err != nil {
		return memory.Recall{}, err
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return memory.Recall{}, ctx.Err()
	}
	q.Limit = cmp.Or(q.Limit, defaultLimit)
	if q.At.IsZero() {
		q.At = time.Now()
	}
	s := &search{Ranker: r, sc: sc, q: q, weights: weightsWithout(r.Without), verdicts: map[Doc]string{}}
	timed, cancel := gatherTime(ctx)
	defer cancel()
	// Apart from gathering, the work is bounded, and always finishes.
	ctx = context.WithoutCancel(ctx)

	if err := s.prepare(ctx, shelves(q, checkout)); err != nil {
		return memory.Recall{}, err
	}
	if err := s.gather(timed); err != nil {
		return memory.Recall{}, err
	}
	// Expiry and globs are judged on the record itself, so a round can come up
	// short while more docs match.
	for want := max(minSeeds, 2*q.Limit, r.Depth); ; want *= 8 {
		seeds := s.seeds(want)
		pool, err := s.pool(ctx, seeds)
		if err != nil {
			return memory.Recall{}, err
		}
		s.score(pool)
		picked, short, err := s.pick(ctx, pool)
		if err != nil {
			return memory.Recall{}, err
		}
		if short && len(seeds) == want {
			if timed.Err() == nil {
				continue
			}
			s.partial = true
		}
		return s.answer(picked, pool), nil
	}
}

// gatherTime leaves a quarter of the time for ranking.
func gatherTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)*3/4)
	}
	return ctx, func() {}
}

// prepare reads the query and finds the blocks to search.
func (s *search) prepare(ctx context.Context, shelves []string) (err error) {
	if s.blocks, err = s.Index.Blocks(ctx, s.sc, shelves); err != nil {
		return err
	}
	length := 0
	for _, b := range s.blocks {
		s.docs += float64(b.Live)
		length += b.Length
	}
	s.meanLength = max(float64(length)/max(s.docs, 1), 1)

	s.reading = read(s.q.Text, s.q.At)
	s.rename(s.Aliases)
	if s.q.Near != "" {
		s.near = pathFacets(s.q.Near)
	}
	if s.refers && s.q.Session != "" {
		latest, err := s.Index.LatestMessages(ctx, s.sc, s.q.Session, threadDepth)
		if err != nil {
			return err
		}
		s.follow(latest)
	}
	if s.q.WhyNot != "" {
		s.expected, err = s.Index.Locate(ctx, s.sc, s.q.WhyNot)
	}
	return err
}
