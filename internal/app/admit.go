package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/govern/receipt"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/entity"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

func (a *App) admitter(ctx context.Context, k *record.Keeper) (*admit.Admitter, error) {
	store, err := a.memory(ctx)
	if err != nil {
		return nil, err
	}
	aliases, err := store.Notes(ctx, k.Scope, entity.Alias)
	ranker := recall.Ranker{Index: store}
	return &admit.Admitter{
		Store: store, Keeper: k, Aliases: aliases,
		Search: func(ctx context.Context, q memory.Query) (memory.Recall, error) {
			return ranker.Search(ctx, k.Scope, k.Checkout, q)
		},
		Thaw: func(ctx context.Context, ids, texts []string) error { return a.thaw(ctx, k.Scope, ids, texts) },
		Elsewhere: func(ctx context.Context, texts []string) error {
			ledger, err := a.ledger(ctx)
			if err != nil {
				return err
			}
			return ledger.EraseTexts(ctx, k.Scope, k.Checkout, texts)
		},
		Verify: func(ctx context.Context, evidence string, fetch bool) bool {
			return a.evidenceHolds(ctx, k.Scope, evidence, fetch)
		},
	}, err
}

// inbox returns the admitter for the App's own folder.
func (a *App) inbox(ctx context.Context) (*admit.Admitter, error) {
	k, err := a.records(ctx)
	if err != nil {
		return nil, err
	}
	return a.admitter(ctx, k)
}

// evidenceHolds checks a receipt of the project or, if it may, a URL.
func (a *App) evidenceHolds(ctx context.Context, sc scope.Scope, evidence string, fetch bool) bool {
	var err error
	if id, ok := strings.CutPrefix(evidence, "receipt:"); ok || !strings.Contains(evidence, "://") {
		var store receipt.Store
		if store, err = a.ledger(ctx); err == nil {
			_, err = receipt.Find(ctx, store, sc, strings.TrimPrefix(id, "//"))
		}
	} else if !fetch {
		return false
	} else {
		err = admit.CheckURL(ctx, evidence)
	}
	if err != nil && fetch {
		a.warn(fmt.Errorf("the evidence %s does not count: %w", text.Line(evidence, 200), err))
	}
	return err == nil
}

// admit decides proposals whose paths are from the root of the checkout. A second
// call with the same ones changes nothing.
func (a *App) admit(ctx context.Context, sc scope.Scope, proposals []admit.Proposal) ([]admit.Proposal, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	k, err := a.privateKeeper(ctx, sc)
	if err != nil {
		return nil, err
	}
	// A job has no folder, so it compares with the repo records of any checkout.
	checkouts, err := k.Store.IndexedCheckouts(ctx, sc)
	if err != nil {
		return nil, err
	}
	if len(checkouts) > 0 {
		k.Checkout = checkouts[max(slices.Index(checkouts, a.dir), 0)]
	}
	admitter, err := a.admitter(ctx, k)
	if err != nil {
		return nil, err
	}
	defer a.embedLater(ctx, sc)
	return admitter.Admit(ctx, proposals)
}

// Propose offers an agent's lesson, whose paths are as typed in the App's folder.
// The result says whether it was admitted, waits for a person, or why it was not.
func (a *App) Propose(ctx context.Context, p admit.Proposal) (admit.Proposal, error) {
	admitter, err := a.inbox(ctx)
	if err != nil {
		return p, err
	}
	k := admitter.Keeper
	if err := a.bind(ctx, k.Checkout, &p.Record, memory.Record{}); err != nil {
		return p, err
	}
	p.Origin, p.SourceKind = admit.FromAgent, "agent"
	p.Witness = cmp.Or(p.Witness, a.getenv(runVariable), "agent")
	defer a.embedLater(ctx, k.Scope)
	if p, err = admitter.Propose(ctx, p); err != nil || p.RecordID == "" {
		return p, err
	}
	r, err := k.Get(ctx, p.RecordID)
	p.Confidence = r.Confidence
	return p, err
}

// A Waiting is a proposal, with the records that it conflicts with.
type Waiting struct {
	admit.Proposal
	Rivals []memory.Record `json:"conflicting_records,omitempty"`
}

// Proposals lists the proposals in a state, or all for "", oldest first.
func (a *App) Proposals(ctx context.Context, state admit.State) ([]Waiting, error) {
	admitter, err := a.inbox(ctx)
	if err != nil {
		return nil, err
	}
	found, err := admitter.Store.Proposals(ctx, admitter.Keeper.Scope, admit.Filter{State: state})
	list := make([]Waiting, len(found))
	for i, p := range found {
		list[i].Proposal = p
		for _, id := range p.Conflicts {
			if r, err := admitter.Keeper.Get(ctx, id); err == nil && r.Status == memory.Active {
				list[i].Rivals = append(list[i].Rivals, r)
			}
		}
	}
	return list, err
}

// ReviewProposal applies a person's verdict.
func (a *App) ReviewProposal(ctx context.Context, id string, v admit.Verdict) (admit.Proposal, error) {
	admitter, err := a.inbox(ctx)
	if err != nil {
		return admit.Proposal{}, err
	}
	defer a.embedLater(ctx, admitter.Keeper.Scope)
	p, err := admitter.Review(ctx, id, v)
	if err != nil {
		return p, err
	}
	return p, a.publishSkill(ctx, p)
}

// rememberChecked stores a record through admission, so that it corroborates a
// record that says the same and supersedes one that it plainly replaces.
func (a *App) rememberChecked(ctx context.Context, k *record.Keeper, r memory.Record) (Written, error) {
	admitter, err := a.admitter(ctx, k)
	if err != nil {
		return Written{}, err
	}
	p := admit.Proposal{Record: r, Origin: admit.FromUser, Witness: cmp.Or(r.SourceRef, admit.Person)}
	if a.insideRun() {
		p.Origin, p.Witness = admit.FromAgent, cmp.Or(a.getenv(runVariable), "agent")
	}
	if p, err = admitter.Remember(ctx, p); err != nil {
		return Written{}, err
	}
	r, err = k.Get(ctx, p.RecordID)
	for _, id := range p.Conflicts {
		if !p.Known && !slices.Contains(r.Supersedes, id) {
			a.warn(fmt.Errorf("this may contradict record %s, which is kept; `reins memory show %[1]s` shows it", id))
		}
	}
	return Written{r, p.State == admit.Admitted && !p.Known}, err
}
