package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/reins/reins/fault"
)

// A Verdict is where a review stands.
type Verdict string

// The verdicts.
const (
	Pending          Verdict = "pending"
	Approved         Verdict = "approved"
	ChangesRequested Verdict = "changes_requested"
)

// An Attestation is what the service showed about a delivery.
type Attestation struct {
	Verdict  Verdict   `json:"verdict"`
	Reviewer User      `json:"reviewer,omitzero"`
	At       time.Time `json:"at,omitzero"`
	Ignored  []string  `json:"ignored"` // reviews that do not count, and why
}

// attest reads a delivery back from the service. reviewers, if there are any,
// are the only people whose word counts.
func attest(ctx context.Context, from Reader, r *Record, reviewers []string) (Attestation, error) {
	a := Attestation{Verdict: Pending, Ignored: []string{}}
	p, err := readBack(ctx, from, r, reviewers)
	if err != nil {
		return a, err
	}
	reviews, err := from.Reviews(ctx, p)
	if err != nil {
		return a, err
	}
	// A review is listed from when it was begun, which may be long before it was given.
	slices.SortStableFunc(reviews, func(a, b Review) int { return a.At.Compare(b.At) })
	seen := map[string]bool{}
	for _, review := range slices.Backward(reviews) {
		superseded := seen[review.Reviewer.ID]
		if seen[review.Reviewer.ID] = true; superseded {
			continue
		}
		why := r.discounts(p, review, reviewers)
		if why == "" {
			eligible, err := from.Eligible(ctx, p, review.Reviewer)
			if err != nil {
				return Attestation{}, err
			}
			if !eligible {
				why = "is not by a maintainer of " + r.Repository.String()
			}
		}
		if why != "" {
			a.Ignored = append(a.Ignored, "the review by "+review.Reviewer.Name+" "+why)
		} else if a.Verdict != ChangesRequested { // one objection outweighs any approval
			a.Verdict, a.Reviewer, a.At = review.Verdict, review.Reviewer, review.At
		}
	}
	return a, nil
}

// readBack returns the pull request if it and its marker are as they were handed over.
func readBack(ctx context.Context, from Reader, r *Record, reviewers []string) (Pull, error) {
	if from.Endpoint() != r.Endpoint || ReviewPolicy(r.Repository, reviewers) != r.ReviewPolicy {
		return Pull{}, fault.New(Mismatch, "the task was handed over under another endpoint (%s) or list of reviewers", r.Endpoint).
			Fix("Restore them, or run `reins task revise --policy`, check, and deliver again.")
	}
	p, err := from.Pull(ctx, r.Number)
	if err != nil {
		return p, err
	}
	if err := r.matches(p); err != nil {
		return p, err
	}
	comments, err := from.Comments(ctx, p)
	if err != nil {
		return p, err
	}
	const again = "Run `reins task revise`, check, and deliver again."
	if !slices.ContainsFunc(comments, func(c Comment) bool { return c.ID == r.MarkerID && r.isMarker(c) && c.At.Equal(r.PendingAt) }) {
		return p, fault.New(MarkerInvalid, "the hand-off comment on pull request %d was edited or deleted", r.Number).Fix(again)
	}
	draft, err := from.WasDraft(ctx, p, r.PendingAt)
	if err == nil && !draft {
		err = fault.New(MarkerInvalid, "pull request %d was not a draft when it was handed over", r.Number).Fix(again)
	}
	return p, err
}

// discounts says why a review does not count, if the record alone shows that.
func (r *Record) discounts(p Pull, review Review, reviewers []string) string {
	who := review.Reviewer
	switch {
	case review.Verdict == Pending:
		return "was dismissed"
	case who.ID == "" || who.ID == r.Author.ID || who.ID == p.Author.ID:
		return "is by the author"
	case !review.At.After(r.PendingAt):
		return "is not later than the hand-off"
	case review.Commit != r.Head:
		return "is of another commit"
	case len(reviewers) > 0 && !slices.ContainsFunc(reviewers, func(name string) bool { return name == who.ID || login(name) == login(who.Name) }):
		return "is not by one of the policy's reviewers"
	}
	return ""
}
