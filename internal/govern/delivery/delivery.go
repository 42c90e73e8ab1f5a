// Package delivery takes a proved task to a pull request on GitHub or Codeup,
// and completes it when the service shows that someone else approved exactly
// that commit.
//
// Nothing local can stand in for the review: not a flag, a webhook's payload or
// this machine's clock. No code here merges.
package delivery

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/task"
)

// The ways in which a delivery fails.
const (
	NotReady      fault.Code = "delivery_not_ready"
	BadRemote     fault.Code = "remote_unsupported"
	PushFailed    fault.Code = "push_failed"
	Mismatch      fault.Code = "delivery_mismatch"
	MarkerInvalid fault.Code = "marker_invalid"
	Denied        fault.Code = "provider_denied"
	RateLimited   fault.Code = "provider_rate_limited"
	Failed        fault.Code = "provider_failed"
)

// version is the newest format of a [Record] that this release reads.
const version = 1

// A Subject is what is delivered. If any of it changes, the delivery is void.
type Subject struct {
	Repository Repository `json:"repository"`
	Source     Repository `json:"source"`   // where the branch is: Repository, or a fork
	Endpoint   string     `json:"endpoint"` // the API that is believed
	Base       string     `json:"base"`
	BaseCommit string     `json:"base_commit"`
	Branch     string     `json:"branch"`
	Head       string     `json:"head"`

	TaskID       string `json:"task_id"`
	TaskRevision int    `json:"task_revision"`
	Fingerprint  string `json:"fingerprint"`
	ReceiptID    string `json:"receipt_id"`
	ReviewPolicy string `json:"review_policy"` // see [ReviewPolicy]
}

// A Record is a delivery, as kept in its task.
type Record struct {
	Version int `json:"version"`
	Subject
	Number int    `json:"number"`
	URL    string `json:"url"`
	Author User   `json:"author"` // whose token delivered it
	Nonce  string `json:"nonce"`

	// MarkerID and PendingAt are set at the hand-off. The time is the service's.
	MarkerID  string    `json:"marker_id,omitempty"`
	PendingAt time.Time `json:"review_pending_at,omitzero"`
	// Review is the last attestation that decided anything.
	Review *Attestation `json:"review,omitempty"`
}

// recordOf returns the delivery of a task, or nil if it has none.
func recordOf(t task.Task) (*Record, error) {
	if len(t.Delivery) == 0 {
		return nil, nil
	}
	var r Record
	err := json.Unmarshal(t.Delivery, &r)
	switch {
	case r.Version > version:
		return nil, fault.New(fault.Unsupported, "task %s was delivered by a newer Reins", t.ID).Fix("Upgrade Reins.")
	case err != nil || r.Version < 1:
		return nil, fault.New(fault.Invalid, "the delivery of task %s cannot be read", t.ID).Fix("Run `reins task revise`, and deliver again.")
	}
	return &r, nil
}

func (r *Record) storeIn(t *task.Task) {
	t.Delivery, _ = json.Marshal(r) // strings, numbers and times always encode
}

// Marker returns the comment that hands the work over to its reviewers.
func (r *Record) Marker() string {
	var b strings.Builder
	b.WriteString("Ready for an independent review. Only an approval given after this comment counts, and editing the comment voids it.\n\n```\n")
	for _, field := range [][2]any{
		{"reins-handoff", r.Version}, {"repository", r.Repository}, {"number", r.Number}, {"draft", true},
		{"base", r.Base + " " + r.BaseCommit}, {"head", r.Branch + " " + r.Head},
		{"task", fmt.Sprint(r.TaskID, " revision ", r.TaskRevision)},
		{"content", r.Fingerprint}, {"receipt", r.ReceiptID}, {"review-policy", r.ReviewPolicy}, {"nonce", r.Nonce},
	} {
		fmt.Fprintf(&b, "%s: %v\n", field[0], field[1])
	}
	return b.String() + "```"
}

// isMarker allows for the line endings that a browser gives pasted text.
func (r *Record) isMarker(c Comment) bool {
	return !c.Edited && c.Author.ID == r.Author.ID && !c.At.IsZero() &&
		strings.TrimSpace(strings.ReplaceAll(c.Body, "\r\n", "\n")) == r.Marker()
}

// ReviewPolicy digests who may approve, and where.
func ReviewPolicy(repo Repository, reviewers []string) string {
	names := []string{}
	for _, name := range reviewers {
		names = append(names, login(name))
	}
	slices.Sort(names)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q", repo, slices.Compact(names))))
}

func login(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "@"))
}

// matches says how a pull request differs from what was delivered.
func (s Subject) matches(p Pull) error {
	for _, field := range [][3]string{
		{"source repository", p.Source, s.Source.Path}, {"branch", p.Branch, s.Branch}, {"base", p.Base, s.Base}, {"head commit", p.Head, s.Head},
	} {
		if field[1] != field[2] {
			return fault.New(Mismatch, "the %s of pull request %d is %q, but the proof is for %q", field[0], p.Number, field[1], field[2]).
				Fix("Push the proved commit to that branch; or check out what it holds now, and deliver that.")
		}
	}
	if p.Closed {
		return fault.New(Mismatch, "pull request %d was closed", p.Number).Fix("Reopen it, or run `reins task revise` or `reins task cancel`.")
	}
	return nil
}
