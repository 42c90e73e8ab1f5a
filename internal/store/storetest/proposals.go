package storetest

import (
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/entity"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A CurationStore holds proposals, the records that they become, and notes.
type CurationStore interface {
	admit.Store
	record.Store
	entity.Store
}

// testCuration tests that a decision is atomic, is made once, stays in its scope and
// can be erased.
func testCuration(t *testing.T, open func(*testing.T) CurationStore) {
	s, ctx := open(t), t.Context()
	mine, theirs := scope.Scope{Namespace: "n", Owner: "me", Project: "p"}, scope.Scope{Namespace: "n", Owner: "you", Project: "p"}
	expect := func(what string, ok bool, err error) {
		t.Helper()
		if !ok || err != nil {
			t.Fatalf("%s: holds %v, error %v", what, ok, err)
		}
	}
	r := memory.Record{ID: "r1", Text: "Invoices round once", Destination: memory.Local, Status: memory.Active, Revision: 2, ContentHash: "h"}
	p := admit.Proposal{Record: memory.Record{ID: "p1", Text: r.Text}, State: admit.Admitted, RecordID: r.ID, Key: "k", Witness: "w", MessageID: "m"}
	d := admit.Decision{Proposal: p, Records: []memory.Record{r}, Entry: admit.Entry{Action: "admitted", RecordID: r.ID}}

	expect("a wrong revision conflicts", fault.Is(s.Decide(ctx, mine, d), fault.Conflict), nil)
	found, err := s.Proposals(ctx, mine, admit.Filter{})
	expect("and leaves nothing", len(found) == 0, err)
	d.Records[0].Revision, d.Records[0].ProposalID = 1, p.ID
	expect("a decision is stored", true, s.Decide(ctx, mine, d))
	expect("once", fault.Is(s.Decide(ctx, mine, admit.Decision{Proposal: p, Was: admit.Pending}), fault.Conflict), nil)
	found, err = s.Proposals(ctx, mine, admit.Filter{ID: "p", State: p.State, RecordID: r.ID, Key: "k", Witness: "w", Messages: []string{"m"}})
	expect("every filter finds it", len(found) == 1 && found[0].Text == r.Text, err)
	journal, err := s.Journal(ctx, mine, 0, r.ID)
	expect("the journal has it", len(journal) == 1, err)
	expect("a note is stored", true, s.SetNotes(ctx, mine, entity.Note{Kind: entity.Page, Name: "billing", Text: "Ours.\ninvoices round once."}))

	found, err = s.Proposals(ctx, theirs, admit.Filter{})
	expect("proposals keep to their scope", len(found) == 0, err)
	journal, err = s.Journal(ctx, theirs, 0)
	expect("so does the journal", len(journal) == 0, err)
	notes, err := s.Notes(ctx, theirs, entity.Page)
	expect("so do notes", len(notes) == 0, err)

	_, err = s.Erase(ctx, mine, admit.Erasure{Proposals: []string{p.ID}, Texts: []string{r.Text}})
	expect("erasing works", true, err)
	found, err = s.Proposals(ctx, mine, admit.Filter{ID: p.ID})
	expect("only the ID is left", len(found) == 1 && found[0].State == admit.Forgotten && found[0].Text == "", err)
	notes, err = s.Notes(ctx, mine, entity.Page)
	expect("the note loses that line", notes["billing"] == "Ours.", err)
}
