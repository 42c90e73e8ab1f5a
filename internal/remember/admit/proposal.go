// Package admit decides which proposals become records. A proposal passes the
// secret gate and five checks (value, evidence, entity, duplicate, conflict),
// and is then admitted, counted toward a record that says the same, rejected, or
// left in the inbox for a person. Each decision is one transaction with its
// journal entry, and a proposal is decided once.
package admit

import (
	"context"
	"time"

	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A Proposal is a memory that asks to be admitted. Its ValidFrom is when it was
// said, and its ID follows from its source and text.
type Proposal struct {
	memory.Record
	Origin Origin `json:"origin"`
	// Witness is the session, run or file that it comes from. All that one witness
	// says counts once toward a record's confidence.
	Witness string `json:"witness"`
	// Quote must be in the stored message MessageID.
	Quote     string `json:"quote,omitempty"`
	MessageID string `json:"message_id,omitempty"`
	// Key names something that has one value at a time, such as "test command".
	Key      string   `json:"key,omitempty"`
	Entities []string `json:"entities,omitempty"`

	// An Admitter sets the rest.
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"` // never quotes a record, so that one can be forgotten
	// RecordID is the record that it became or supports.
	RecordID string `json:"record_id,omitempty"`
	// Conflicts are the records that accepting it would supersede.
	Conflicts []string `json:"conflicts,omitempty"`
	// Proved means that a piece of its Evidence was checked and held.
	Proved bool `json:"proved,omitempty"`
	// Known means that it had been proposed before, and nothing changed.
	Known bool `json:"-"`
}

// An Origin says whose word a proposal rests on.
type Origin string

// The origins.
const (
	FromUser   Origin = "user"
	FromAgent  Origin = "agent"
	FromHost   Origin = "host"  // an exit status or a check that Reins saw
	FromModel  Origin = "model" // a model's reading of a message
	FromTool   Origin = "tool"  // never admitted
	FromImport Origin = "import"
	FromSync   Origin = "sync" // a version of a record that waits after a sync
)

// A State is what became of a proposal.
type State string

// The states.
const (
	Pending   State = "pending" // it waits for a person
	Admitted  State = "admitted"
	Duplicate State = "duplicate"
	Rejected  State = "rejected"
	Forgotten State = "forgotten" // only its ID is left, which keeps it from coming back
)

// An Entry is a line of the journal. It holds no remembered text.
type Entry struct {
	Time       time.Time `json:"time"`
	Action     string    `json:"action"`
	RecordID   string    `json:"record_id,omitempty"`
	ProposalID string    `json:"proposal_id,omitempty"`
	Detail     string    `json:"detail,omitempty"`
}

// A Decision is all that deciding one proposal changes.
type Decision struct {
	Proposal Proposal
	Was      State           // empty for a new proposal
	Records  []memory.Record // the next revision of each
	Entry    Entry
}

// A Filter selects proposals. Zero fields select all.
type Filter struct {
	ID       string // or the start of it
	State    State
	RecordID string
	Key      string
	Witness  string
	Messages []string
}

// A Store holds proposals and the journal, beside the records.
type Store interface {
	// Decide stores all of a decision. It fails with fault.Conflict unless the
	// proposal is in the state Was and each record is the next revision of its ID.
	Decide(ctx context.Context, sc scope.Scope, d Decision) error
	// Proposals returns those that f selects, oldest first.
	Proposals(ctx context.Context, sc scope.Scope, f Filter) ([]Proposal, error)
	// Message returns the message with this ID, or fails with fault.NotFound.
	// With no session it looks in every one, which is slower.
	Message(ctx context.Context, sc scope.Scope, session, id string) (memory.Message, error)
	// EachMessage visits the messages of a session in order.
	EachMessage(ctx context.Context, sc scope.Scope, session string, each func(memory.Message) error) error
	// Erase removes all that e names, and returns how many messages that was. The IDs
	// of the proposals and messages are kept, and refuse to be added again.
	Erase(ctx context.Context, sc scope.Scope, e Erasure) (messages int, err error)
	// Journal returns the latest entries, oldest first: up to limit of them, or all
	// for 0, and only those of the given records if there are any.
	Journal(ctx context.Context, sc scope.Scope, limit int, recordIDs ...string) ([]Entry, error)
}

// Change returns the entry that a Store adds to the journal with each revision of
// a record, if there is one: a record's proposal has an entry of its own.
func Change(r memory.Record) (Entry, bool) {
	e := Entry{Time: r.UpdatedAt, RecordID: r.ID}
	switch {
	case r.Revision == 1:
		e.Action = "added"
		return e, r.ProposalID == ""
	case r.Status == memory.Tombstoned:
		e.Action = string(Forgotten)
	case r.Status == memory.Superseded:
		e.Action, e.Detail = string(r.Status), "by "+r.SupersededBy
	default:
		e.Action, e.Detail = "revised", string(r.Status)+", "+string(r.Confidence)
	}
	return e, true
}
