package admit

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/claim"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// Forgot is the tombstone of what was forgotten.
type Forgot struct {
	memory.Record
	Messages int `json:"messages"` // removed with it
}

// Forget removes a record, a proposal or a message, and all that repeats it. The
// record goes last, so that a second try finishes a broken first.
func (a *Admitter) Forget(ctx context.Context, id string) (Forgot, error) {
	if err := a.thaw(ctx, []string{id}, nil); err != nil {
		return Forgot{}, err
	}
	r, missing := a.Keeper.Get(ctx, id)
	if missing == nil {
		return a.forgetRecord(ctx, r)
	}
	if !fault.Is(missing, fault.NotFound) {
		return Forgot{}, missing
	}
	if err := a.Keeper.Person("forget a message or a proposal"); err != nil {
		return Forgot{}, missing
	}
	switch p, err := a.Find(ctx, id); {
	case err == nil && p.RecordID != "":
		return a.Forget(ctx, p.RecordID)
	case err == nil:
		return a.erase(ctx, p.ID, []Proposal{p}, Erasure{Texts: []string{p.Text}})
	case !fault.Is(err, fault.NotFound):
		return Forgot{}, err
	}
	m, err := a.Store.Message(ctx, a.Keeper.Scope, "", id)
	if fault.Is(err, fault.NotFound) {
		return Forgot{}, missing
	} else if err != nil {
		return Forgot{}, err
	}
	derived, err := a.Store.Proposals(ctx, a.Keeper.Scope, Filter{Messages: []string{m.ID}})
	if err != nil {
		return Forgot{}, err
	}
	for _, p := range derived {
		if p.State == Admitted {
			if _, err := a.Forget(ctx, p.RecordID); err != nil {
				return Forgot{}, err
			}
		}
	}
	return a.erase(ctx, m.ID, derived, Erasure{Messages: []string{m.ID}, Texts: []string{m.Text}})
}

func (a *Admitter) forgetRecord(ctx context.Context, r memory.Record) (Forgot, error) {
	if r.Destination == memory.Repo {
		if err := a.Keeper.Person("change the team's memory"); err != nil {
			return Forgot{}, err
		}
		// A promoted record has left its local copy behind.
		if p, err := a.Find(ctx, r.ProposalID); err == nil && p.RecordID != "" && p.RecordID != r.ID {
			if _, err := a.Forget(ctx, p.RecordID); err != nil {
				return Forgot{}, err
			}
		}
	}
	twins, err := a.retiredTwins(ctx, r)
	if err != nil {
		return Forgot{}, err
	}
	var messages int
	for _, twin := range twins {
		forgot, err := a.forgetOne(ctx, twin)
		if messages += forgot.Messages; err != nil {
			return Forgot{}, err
		}
	}
	forgot, err := a.forgetOne(ctx, r)
	forgot.Messages += messages
	return forgot, err
}

// retiredTwins returns the superseded local records that have the text of r.
func (a *Admitter) retiredTwins(ctx context.Context, r memory.Record) (twins []memory.Record, err error) {
	if r.Text == "" || r.Status != memory.Active {
		return nil, nil
	}
	if err := a.thaw(ctx, nil, []string{r.Text}); err != nil {
		return nil, err
	}
	err = a.Keeper.Each(ctx, record.Filter{Destination: memory.Local, Status: memory.Superseded}, func(old memory.Record) bool {
		if old.Text == r.Text && samePlace(old, r) {
			twins = append(twins, old)
		}
		return true
	})
	return twins, err
}

func (a *Admitter) thaw(ctx context.Context, ids, texts []string) error {
	if a.Thaw == nil {
		return nil
	}
	return a.Thaw(ctx, ids, texts)
}

func (a *Admitter) forgetOne(ctx context.Context, r memory.Record) (Forgot, error) {
	revisions, err := a.Keeper.Store.RecordHistory(ctx, a.Keeper.Scope, r.ID)
	if err != nil {
		return Forgot{}, err
	}
	support, err := a.Store.Proposals(ctx, a.Keeper.Scope, Filter{RecordID: r.ID})
	if err != nil {
		return Forgot{}, err
	}
	versions, err := a.parked(ctx, r.ID)
	if err != nil {
		return Forgot{}, err
	}
	var e Erasure
	for _, revision := range append(revisions, r) {
		e.Texts = append(e.Texts, revision.Text)
	}
	forgot, err := a.erase(ctx, r.ID, append(support, versions...), e)
	if err == nil {
		forgot.Record, err = a.Keeper.Forget(ctx, r.ID)
	}
	return forgot, err
}

func (a *Admitter) erase(ctx context.Context, id string, proposals []Proposal, e Erasure) (Forgot, error) {
	// A shorter text turns up by chance.
	const distinctive = 16
	for _, p := range proposals {
		e.Proposals = append(e.Proposals, p.ID)
		if p.MessageID == "" {
			continue
		}
		if err := a.thaw(ctx, []string{p.MessageID}, nil); err != nil {
			return Forgot{}, err
		}
		echoes, err := a.echoes(ctx, p)
		if err != nil {
			return Forgot{}, err
		}
		e.Messages, e.Texts = append(e.Messages, p.MessageID), append(e.Texts, p.Text)
		for _, m := range echoes {
			e.Messages, e.Texts = append(e.Messages, m.ID), append(e.Texts, m.Text)
		}
	}
	for i, s := range e.Texts {
		e.Texts[i] = strings.TrimRight(s, ".!")
	}
	e.Texts = slices.DeleteFunc(e.Texts, func(s string) bool { return len(s) < distinctive })
	if a.Keeper.Person("") != nil { // an agent does not get to edit the transcripts
		e.Messages, e.Texts = nil, nil
	}
	if err := a.thaw(ctx, nil, e.Texts); err != nil {
		return Forgot{}, err
	}
	if a.Elsewhere != nil && len(e.Texts) > 0 { // first, while a second try can still learn the texts
		if err := a.Elsewhere(ctx, e.Texts); err != nil {
			return Forgot{}, err
		}
	}
	n, err := a.Store.Erase(ctx, a.Keeper.Scope, e)
	return Forgot{Record: memory.Record{ID: id, Status: memory.Tombstoned}, Messages: n}, err
}

// echoes returns the replies that say a proposal's source again in other words.
func (a *Admitter) echoes(ctx context.Context, p Proposal) (replies []memory.Message, err error) {
	source, err := a.source(ctx, p)
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	said, replying := claim.Read(p.Text, nil), false
	err = a.Store.EachMessage(ctx, a.Keeper.Scope, source.Session, func(m memory.Message) error {
		replying = m.ID == source.ID || replying && !byPerson(m.Role)
		if replying && m.Role == "assistant" && claim.Read(m.Text, nil).Shares(said) {
			replies = append(replies, m)
		}
		return nil
	})
	return replies, err
}
