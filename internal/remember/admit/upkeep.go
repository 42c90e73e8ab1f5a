package admit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// A Step is one thing that upkeep did, or would do.
type Step struct {
	Action string `json:"action"`
	ID     string `json:"id"`
	Text   string `json:"text"`
	Into   string `json:"into,omitempty"` // the record that a merged one gave way to
}

// Consolidate folds each local record into the oldest that says the same, or
// the oldest that also cites code, and counts every record's witnesses again.
func (a *Admitter) Consolidate(ctx context.Context, dryRun bool) ([]Step, error) {
	records, err := a.local(ctx)
	if err != nil {
		return nil, err
	}
	proposals, err := a.Store.Proposals(ctx, a.Keeper.Scope, Filter{})
	if err != nil {
		return nil, err
	}
	support := map[string][]Proposal{}
	for _, p := range proposals {
		support[p.RecordID] = append(support[p.RecordID], p)
	}
	steps := []Step{}
	for _, twins := range a.alike(records) {
		var witnesses []Proposal
		var changed []memory.Record
		kept, best := twins[0], twins[0].Confidence
		for _, r := range twins {
			witnesses, best = append(witnesses, support[r.ID]...), higher(best, r.Confidence)
		}
		for _, r := range twins[1:] {
			steps = append(steps, Step{"merge", r.ID, record.Headline(r), kept.ID})
			if r, err = a.Keeper.Revision(r, func(r *memory.Record) {
				r.Status, r.SupersededBy, r.ValidTo = memory.Superseded, kept.ID, a.now()
			}); err != nil {
				return nil, err
			}
			changed = append(changed, r)
		}
		if best = higher(best, Confidence(witnesses)); best != kept.Confidence {
			steps = append(steps, Step{Action: "raise to " + string(best), ID: kept.ID, Text: record.Headline(kept)})
			if kept, err = a.Keeper.Revision(kept, func(r *memory.Record) { r.Confidence = best }); err != nil {
				return nil, err
			}
			changed = append(changed, kept)
		}
		if len(changed) > 0 && !dryRun {
			if err := a.Keeper.Store.ReviseRecords(ctx, a.Keeper.Scope, changed...); err != nil {
				return nil, err
			}
		}
	}
	return steps, nil
}

// alike groups the live records that say the same of the same place. One that cites
// nothing joins one that differs only by a citation, which comes first.
func (a *Admitter) alike(records []memory.Record) (groups [][]memory.Record) {
	at, cited := map[string]int{}, map[string]int{}
	slices.SortStableFunc(records, func(a, b memory.Record) int { return min(len(b.Anchors), 1) - min(len(a.Anchors), 1) })
	for _, r := range records {
		if !r.Live(a.now()) || !lasting(r) {
			continue
		}
		says := []string{string(r.Destination), string(r.Type), r.Title, r.ScopeKind, r.ScopeID, r.ExpiresAt.String(), cmp.Or(a.read(r).Gist(), r.Text)}
		key := strings.Join(slices.Concat(says, record.Bindings(r)), "\x00")
		bare := strings.Join(slices.Concat(says, r.Paths), "\x00")
		i, ok := at[key]
		if !ok && len(r.Anchors) == 0 {
			i, ok = cited[bare]
		}
		if !ok {
			i, groups = len(groups), append(groups, nil)
		}
		at[key], groups[i] = i, append(groups[i], r)
		if len(r.Anchors) > 0 {
			cited[bare] = i
		}
	}
	return groups
}

// local returns the records that the database alone holds, oldest first.
func (a *Admitter) local(ctx context.Context) (records []memory.Record, err error) {
	err = a.Keeper.Each(ctx, record.Filter{}, func(r memory.Record) bool {
		if r.Destination != memory.Repo {
			records = append(records, r)
		}
		return true
	})
	slices.Reverse(records)
	slices.SortStableFunc(records, func(a, b memory.Record) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return records, err
}

// Collect removes what has been of no use since before the cutoff: expired
// records, session records and rejected proposals. It leaves superseded records,
// which are history, and every message.
func (a *Admitter) Collect(ctx context.Context, cutoff time.Time, dryRun bool) ([]Step, error) {
	records, err := a.local(ctx)
	if err != nil {
		return nil, err
	}
	proposals, err := a.Store.Proposals(ctx, a.Keeper.Scope, Filter{})
	if err != nil {
		return nil, err
	}
	steps, dead := []Step{}, map[string]bool{}
	for _, r := range records {
		idle := r.UpdatedAt.Before(cutoff) && (r.Destination == memory.Session || r.Status == memory.Expired)
		if idle || !r.ExpiresAt.IsZero() && r.ExpiresAt.Before(cutoff) {
			steps, dead[r.ID] = append(steps, Step{Action: "remove record", ID: r.ID, Text: record.Headline(r)}), true
		}
	}
	var e Erasure
	for _, p := range proposals {
		if p.State == Rejected && p.CreatedAt.Before(cutoff) {
			steps = append(steps, Step{Action: "remove proposal", ID: p.ID, Text: record.Headline(p.Record)})
		} else if !dead[p.RecordID] {
			continue
		}
		e.Proposals = append(e.Proposals, p.ID)
	}
	if dryRun {
		return steps, nil
	}
	if _, err := a.Store.Erase(ctx, a.Keeper.Scope, e); err != nil {
		return nil, err
	}
	for id := range dead {
		if _, err := a.Keeper.Forget(ctx, id); err != nil {
			return nil, err
		}
	}
	return steps, nil
}
