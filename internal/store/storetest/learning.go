package storetest

import (
	"fmt"
	"testing"

	"github.com/reins/reins/internal/remember/extract"
	"github.com/reins/reins/internal/remember/ingest"
	"github.com/reins/reins/internal/remember/skill"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A LearningStore is what extraction and skills need.
type LearningStore interface {
	ingest.Store
	extract.Store
	skill.Store
}

// testLearning tests a [LearningStore].
func testLearning(t *testing.T, open func(*testing.T) LearningStore) {
	ctx, store := t.Context(), open(t)
	do := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	here, elsewhere := scope.Scope{Namespace: "n", Owner: "o", Project: "p"}, scope.Scope{Namespace: "n", Owner: "o", Project: "q"}
	for i, name := range []string{"a1", "b1", "a2", "a3"} {
		for _, sc := range []scope.Scope{here, elsewhere} {
			_, err := store.AddMessages(ctx, sc, []memory.Message{{Session: name[:1], Position: i, Role: "user", Text: sc.Project + name}})
			do(err)
		}
	}
	next := func(reader string) (got string) {
		t.Helper()
		passages, place, err := store.Unread(ctx, here, reader, 3)
		do(err)
		for _, p := range passages {
			for _, m := range p.Messages {
				got += m.Text + " "
			}
			got += fmt.Sprint(p.Read, ";")
			do(store.MoveReader(ctx, here, reader, place))
		}
		return got
	}
	const first = "pa1 pa2 0;pb1 0;"
	for _, step := range [][2]string{{"x", first}, {"x", "pa1 pa2 pa3 2;"}, {"x", ""}, {"y", first}} {
		if got := next(step[0]); got != step[1] {
			t.Errorf("reader %s got %q, want %q", step[0], got, step[1])
		}
	}

	do(store.SaveSkillBook(ctx, here, skill.Book{Skills: []skill.Skill{{Name: "s"}}}))
	for sc, want := range map[scope.Scope]int{here: 1, elsewhere: 0} {
		if b, err := store.SkillBook(ctx, sc); err != nil || len(b.Skills) != want {
			t.Errorf("the book of %s is %+v, %v", sc.Project, b, err)
		}
	}
}
