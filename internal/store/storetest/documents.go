package storetest

import (
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/remember/keyed"
	"github.com/reins/reins/internal/scope"
)

// testDocuments tests a [keyed.Store].
func testDocuments(t *testing.T, open func(*testing.T) keyed.Store) {
	s, ctx, now := open(t), t.Context(), time.Date(2026, 3, 1, 0, 0, 0, 1000, time.UTC)
	edit := func(sc scope.Scope, e keyed.Edit) {
		t.Helper()
		now = now.Add(time.Second)
		if err := s.EditDocuments(ctx, sc, e, now); err != nil {
			t.Fatal(err)
		}
	}
	// want reads a span two at a time, and compares its keys.
	want := func(sc scope.Scope, span keyed.Span, keys string) (all []keyed.Document) {
		t.Helper()
		var got []string
		for span.Limit = 2; ; {
			page, err := s.Documents(ctx, sc, span)
			if err != nil {
				t.Fatal(err)
			}
			for _, d := range page.Documents {
				all, got = append(all, d), append(got, d.Key)
			}
			if span.Cursor = page.Next; page.Next == "" {
				break
			}
		}
		if strings.Join(got, " ") != keys {
			t.Fatalf("%+v gave %q, want %s", span, got, keys)
		}
		return all
	}

	const odd = "nul \x00, é and \U0010FE00"
	edit(here, keyed.Edit{Put: []keyed.Entry{
		{Key: "a/1", Value: odd, Text: "the heron nests"}, {Key: "a/10", Value: "first", Text: "the otter swims"},
		{Key: "a/~"}, {Key: "a/B"}, {Key: "a%"}, {Key: "a0", Text: "a heron elsewhere"},
	}})
	want(here, keyed.Span{}, "a% a/1 a/10 a/B a/~ a0")
	want(here, keyed.Span{Prefix: "a%"}, "a%")
	want(here, keyed.Span{Prefix: "a/", Reverse: true}, "a/~ a/B a/10 a/1")
	want(here, keyed.Span{Prefix: "a/", Reverse: true, Page: scope.Page{Cursor: "a/2"}}, "a/10 a/1")
	if d := want(here, keyed.Span{Prefix: "a/10", KeysOnly: true}, "a/10")[0]; d.Value+d.Text != "" {
		t.Errorf("a list of keys holds %+v", d)
	}
	if hits, err := keyed.Search(ctx, s, here, keyed.Inquiry{Query: "nesting herons", Prefix: "a/"}); err != nil || len(hits) != 1 || hits[0].Value != odd {
		t.Errorf("the search gave %+v, %v", hits, err)
	}

	edit(here, keyed.Edit{Put: []keyed.Entry{{Key: "a/1", Value: "lost", IfAbsent: true}, {Key: "a/10", Value: "second"}, {Key: "b", IfAbsent: true}}})
	if d := want(here, keyed.Span{Prefix: "a/1", Exact: true}, "a/1")[0]; d.Value != odd || !d.UpdatedAt.Equal(d.CreatedAt) {
		t.Errorf("a kept document is %+v", d)
	}
	if d := want(here, keyed.Span{Prefix: "a/10"}, "a/10")[0]; d.Value != "second" || d.Text != "" || !d.UpdatedAt.Equal(now) || !d.CreatedAt.Before(now) {
		t.Errorf("a replaced document is %+v", d)
	}
	for _, other := range []scope.Scope{{Namespace: "other", Owner: here.Owner}, {Namespace: here.Namespace, Owner: "second"}} {
		edit(other, keyed.Edit{Delete: []string{"b"}, DeletePrefixes: []string{"a"}, Put: []keyed.Entry{{Key: "c"}}})
		want(other, keyed.Span{}, "c")
	}
	edit(here, keyed.Edit{Delete: []string{"a", "a0"}, DeletePrefixes: []string{"a/"}, Put: []keyed.Entry{{Key: "a/1", Value: odd}}})
	want(here, keyed.Span{}, "a% a/1 b")
}
