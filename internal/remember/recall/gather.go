package recall

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/reins/reins/internal/remember/words"
)

// gather reads the lists of the query's terms and facets, and weighs the terms.
func (s *search) gather(ctx context.Context) (err error) {
	wanted := slices.Concat(slices.Concat(filterFacets(s.q)...), s.near, timeFacets(s.spans))
	for _, t := range s.terms {
		wanted = append(wanted, t.text, speakerFacet(t.word))
	}
	for _, t := range s.joined {
		wanted = append(wanted, t.text)
	}
	for _, name := range s.names {
		wanted = append(wanted, speakerFacet(name))
	}
	var keys []Key
	for _, b := range slices.Backward(s.blocks) { // the newest count most, should time run out
		for _, w := range wanted {
			keys = append(keys, termKey(b.ID, w))
		}
	}
	if s.lists, err = s.Index.Lists(ctx, s.sc, keys); err != nil {
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return err
		}
		s.partial = true
	}
	for _, t := range s.joined {
		if s.frequency(t.text) > 0 {
			s.add(t)
		}
	}
	worded := len(s.terms) > 0
	if !worded {
		if err := s.gatherLiteral(ctx); err != nil {
			return err
		}
	}
	for i := range s.terms {
		t := &s.terms[i]
		if !t.borrowed && s.speaks(t.word) {
			s.speakers = append(s.speakers, t.word)
			t.share = nameShare
		}
		t.docs = s.frequency(t.text)
		t.weight = t.share * s.rarity(t.docs) * s.topicality(t.text)
		if words.Vague(t.text) {
			t.weight *= vagueShare
		}
	}
	for _, name := range s.names {
		if s.speaks(name) {
			s.speakers = append(s.speakers, name)
		}
	}
	if worded { // a model finds something close to any symbol
		s.gatherSimilar(ctx)
	}
	return nil
}

// speaks reports whether a word is in the name of someone who has spoken.
func (s *search) speaks(word string) bool {
	return s.weights[speakerSignal] != 0 && s.frequency(speakerFacet(word)) > 0
}

func (s *search) postings(block int64, term string) postings { return s.lists[termKey(block, term)] }

func (s *search) frequency(term string) (docs int) {
	for _, b := range s.blocks {
		docs += s.postings(b.ID, term).len()
	}
	return docs
}

// rarity is the inverse document frequency of BM25.
func (s *search) rarity(docs int) float64 {
	return math.Log(1 + (max(s.docs-float64(docs), 0)+0.5)/(float64(docs)+0.5))
}

// strength is the term frequency part of BM25.
func (s *search) strength(p posting) float64 {
	count := float64(p.count)
	return count * (saturation + 1) / (count + saturation*(1-lengthBias+lengthBias*float64(unpackLength(p.length))/s.meanLength))
}

// topicality is 1 for a word that is scattered over the messages, and more for
// one that comes in runs, as the subject of a conversation does.
func (s *search) topicality(term string) float64 {
	const sample = 512
	all, runs := 1, 1
	for _, b := range s.blocks {
		list := s.postings(b.ID, term)
		for i := 0; b.Shelf == MessageShelf && i < list.len() && all < sample; i++ {
			if all++; i == 0 || list.at(i).slot-list.at(i-1).slot > topicSpan {
				runs++
			}
		}
	}
	return 1 + topicBias*min(math.Log(float64(all)/float64(runs)), 1)
}
