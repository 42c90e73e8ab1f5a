package admit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/claim"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// An Admitter decides the proposals of one project.
type Admitter struct {
	Store  Store
	Keeper *record.Keeper
	Search func(context.Context, memory.Query) (memory.Recall, error)
	// Aliases maps each other name of an entity to its own, in lower case.
	Aliases map[string]string
	// Verify checks a piece of evidence. URLs are fetched only on a person's word:
	// an agent could otherwise reach the network through the host.
	Verify func(ctx context.Context, evidence string, fetch bool) bool
	// Thaw, if set, brings back from an archive the records and messages that have
	// one of the IDs or may hold one of the texts, so that they can be forgotten.
	Thaw func(ctx context.Context, ids, texts []string) error
	// Elsewhere, if set, cuts texts that are being forgotten out of whatever lies
	// outside the memory.
	Elsewhere func(ctx context.Context, texts []string) error
}

// A trial is a proposal on its way through the checks.
type trial struct {
	Proposal
	claim claim.Claim
	// stated marks a command to remember. It is not second-guessed, and never waits.
	stated   bool
	personal bool           // a person said it
	twin     *memory.Record // says the same
	replaced []memory.Record
	newer    *memory.Record // has already replaced it
	id       string         // that its record has on other machines
}

// Admit decides proposals in the order in which they were said, and returns them
// in the order given. One that is not a valid record is rejected.
func (a *Admitter) Admit(ctx context.Context, proposals []Proposal) ([]Proposal, error) {
	decided, order := slices.Clone(proposals), make([]*Proposal, len(proposals))
	for i := range decided {
		order[i] = &decided[i]
	}
	now := a.now()
	slices.SortStableFunc(order, func(p, q *Proposal) int { return cmp.Or(p.ValidFrom, now).Compare(cmp.Or(q.ValidFrom, now)) })
	for _, p := range order {
		result, err := a.Propose(ctx, *p)
		switch {
		case fault.Is(err, fault.Usage), fault.Is(err, fault.TooLarge):
			result = Proposal{State: Rejected, Reason: err.Error()}
		case err != nil:
			return nil, err
		}
		*p = result
	}
	return decided, nil
}

// Propose decides one proposal.
func (a *Admitter) Propose(ctx context.Context, p Proposal) (Proposal, error) {
	return a.submit(ctx, p, false)
}

// Remember stores a local record that was asked for in so many words. It may
// corroborate a record or supersede one, and is never turned away.
func (a *Admitter) Remember(ctx context.Context, p Proposal) (Proposal, error) {
	return a.submit(ctx, p, true)
}

func (a *Admitter) submit(ctx context.Context, p Proposal, stated bool) (Proposal, error) {
	p, err := a.prepare(p)
	if err != nil {
		return p, err
	}
	p.Proved = a.proved(ctx, p.Evidence, stated && p.Origin == FromUser)
	return retry(func() (Proposal, error) {
		t := &trial{Proposal: p, stated: stated, personal: p.Origin == FromUser, claim: a.read(p.Record)}
		if known, ok, err := a.known(ctx, t); ok || err != nil {
			return known, err
		}
		if err := a.check(ctx, t); err != nil {
			return p, err
		}
		return a.settle(ctx, t, "")
	})
}

// retry decides again when another process got in between.
func retry(decide func() (Proposal, error)) (p Proposal, err error) {
	for range 64 {
		if p, err = decide(); !fault.Is(err, fault.Conflict) {
			break
		}
	}
	return p, err
}

// prepare passes a proposal through the Keeper's gate, and gives it its ID.
func (a *Admitter) prepare(p Proposal) (Proposal, error) {
	const maxQuote = 2 << 10
	r := p.Record
	repo := strings.EqualFold(strings.TrimSpace(string(r.Destination)), string(memory.Repo))
	if repo { // the gate lets only a person write there, and only a person will
		r.Destination = memory.Local
	}
	r.Tags, r.Confidence, r.Status = slices.Concat(r.Tags, p.Entities), memory.Hypothesis, memory.Active
	r.SourceKind = cmp.Or(r.SourceKind, string(p.Origin))
	if p.Origin != FromUser && r.SourceKind == "human" {
		r.SourceKind = string(p.Origin)
	}
	if p.MessageID != "" && r.ValidFrom.After(a.now()) { // the source's clock was ahead
		r.ValidFrom = time.Time{}
	}
	r, err := a.Keeper.Draft(r)
	if repo {
		r.Destination = memory.Repo
	}
	clean := a.Keeper.Redact
	p = Proposal{
		Record: r, Origin: p.Origin, Witness: clean(cmp.Or(p.Witness, r.SourceRef, string(p.Origin))),
		Quote: text.Head(clean(p.Quote), maxQuote), MessageID: p.MessageID, Key: clean(p.Key),
	}
	said := r.ContentHash
	if p.MessageID != "" { // a second reading of a message may differ in all else
		said = cmp.Or(claim.Read(r.Text, nil).Gist(), r.Text)
	}
	p.ID = record.SourceID(strings.Join([]string{p.Witness, p.MessageID, string(r.Destination), said}, "\x00"))
	return p, err
}

// known finds the earlier decision on a proposal. A command to remember what has
// since been retired is a new proposal, and so is one whose evidence now holds.
func (a *Admitter) known(ctx context.Context, t *trial) (Proposal, bool, error) {
	for {
		found, err := a.Store.Proposals(ctx, a.Keeper.Scope, Filter{ID: t.ID})
		if err != nil || len(found) == 0 {
			return Proposal{}, false, err
		}
		p := found[0]
		if p.Known = true; !t.stated {
			return p, true, nil
		}
		r, err := a.Keeper.Get(ctx, p.RecordID)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return p, false, err
		}
		if r.Status == memory.Active && (r.Text == t.Text || claim.Compare(a.read(r), t.claim) == claim.Same) && (p.Proved || !t.Proved) {
			return p, true, nil
		}
		t.ID = record.SourceID(t.ID)
	}
}

// settle writes what the checks found.
func (a *Admitter) settle(ctx context.Context, t *trial, was State) (_ Proposal, err error) {
	d := Decision{Was: was}
	switch {
	case t.State == Rejected || t.State == Pending:
	case t.twin != nil:
		t.State, t.RecordID = Duplicate, t.twin.ID
		d.Records, err = a.corroborate(ctx, t)
	default:
		t.State = Admitted
		d.Records, err = a.enter(t)
	}
	if err != nil {
		return t.Proposal, err
	}
	d.Proposal = t.Proposal
	d.Entry = Entry{Time: a.now(), Action: string(t.State), RecordID: t.RecordID, ProposalID: t.ID, Detail: cmp.Or(t.Reason, "from "+string(t.Origin))}
	return t.Proposal, a.Store.Decide(ctx, a.Keeper.Scope, d)
}

// enter returns the new record, and the next revision of each that it retires.
func (a *Admitter) enter(t *trial) ([]memory.Record, error) {
	r := t.Record
	r.ID, r.ProposalID, r.Confidence = cmp.Or(t.id, scope.NewID()), t.ID, Confidence([]Proposal{t.Proposal})
	r.CreatedAt, r.UpdatedAt = a.now(), a.now()
	if t.newer != nil { // it arrived late, and is history at once
		r.Status, r.SupersededBy, r.ValidTo = memory.Superseded, t.newer.ID, record.Since(*t.newer)
		t.replaced = nil
	}
	var retired []memory.Record
	for _, old := range t.replaced {
		r.Supersedes = append(r.Supersedes, old.ID)
		if was := a.read(old); t.Key == "" && !t.claim.Touches(was) { // "We switched to pnpm" does not say for what
			r.Tags = append(slices.Clip(r.Tags), cmp.Or(append([]string{was.Topic()}, old.Tags...)...))
		}
		old, err := a.Keeper.Revision(old, func(old *memory.Record) {
			old.Status, old.SupersededBy, old.ValidTo = memory.Superseded, r.ID, record.Since(r)
		})
		if err != nil {
			return nil, err
		}
		retired = append(retired, old)
	}
	t.RecordID = r.ID
	r, err := a.Keeper.Draft(r)
	return append(retired, r), err
}

// corroborate returns the next revision of the twin, if the proposal adds to it.
func (a *Admitter) corroborate(ctx context.Context, t *trial) ([]memory.Record, error) {
	if t.twin.Destination == memory.Repo { // its file is the team's to change
		return nil, nil
	}
	support, err := a.Store.Proposals(ctx, a.Keeper.Scope, Filter{RecordID: t.twin.ID})
	if err != nil {
		return nil, err
	}
	if t.twin.ProposalID == "" { // imported or written by hand: its source is a witness too
		support = append(support, Proposal{Witness: cmp.Or(t.twin.SourceRef, Person)})
	}
	next, err := a.Keeper.Revision(*t.twin, func(r *memory.Record) {
		r.Confidence = higher(r.Confidence, Confidence(append(support, t.Proposal)))
		if t.stated || t.Proved {
			r.Evidence = slices.Concat(r.Evidence, t.Evidence)
			r.Evidence = r.Evidence[:min(len(r.Evidence), maxEvidence)]
		}
	})
	// A revision even where nothing else changes would order racing witnesses, but
	// fill the history. Consolidate counts them again instead.
	if err != nil || next.Confidence == t.twin.Confidence && next.ContentHash == t.twin.ContentHash {
		return nil, err
	}
	return []memory.Record{next}, nil
}

func (a *Admitter) read(r memory.Record) claim.Claim { return claim.Read(r.Text, a.Aliases) }

func (a *Admitter) now() time.Time { return a.Keeper.Now().UTC().Truncate(time.Millisecond) }
