package memory

import "time"

// A Query finds records and messages. Any Text is valid, and every other field
// is optional.
type Query struct {
	Text  string
	Limit int // default: 10
	// TokenBudget stops the results where their text would pass this size.
	TokenBudget int

	// Kind keeps only records or only messages.
	Kind Kind
	// Destinations names the records to search. The rest are not read, and do
	// not affect a score. The default is all of them.
	Destinations []Destination

	// The filters below apply before the limit. Messages have none of these
	// properties, so each filter leaves them out.
	Types     []Type
	Lane      Lane
	ScopeKind string
	ScopeID   string
	Path      string // bound to this path, to a folder above it or to something in it

	// Near prefers the records that are bound to a path, and finds them even if
	// they share no word with Text.
	Near string
	// Session is the conversation that the query is part of. Its latest messages
	// say what "that" or "it" refers to, and none of its messages is returned.
	Session string
	// At is the instant that decides what has expired and what "last week"
	// means. The default is now.
	At time.Time
	// AsOf searches memory as it stood at At: the records that held then, and the
	// messages from before.
	AsOf bool
	// Relevant drops weak matches, so that an unrelated Text finds nothing. Set
	// it when the results go to an agent unasked.
	Relevant bool

	// Explain fills in [Result.Why] and [Recall.Reading].
	Explain bool
	// WhyNot is the ID or source reference of something that was expected.
	// [Recall.WhyNot] then says what became of it.
	WhyNot string
}

// A Kind says whether a result is a record or a message.
type Kind string

// The kinds.
const (
	KindRecord  Kind = "record"
	KindMessage Kind = "message"
)

// A Recall is the answer to a [Query].
type Recall struct {
	Results []Result `json:"results"` // best first
	// Partial means that time ran out, and Results are the best found by then.
	Partial bool `json:"partial"`

	Reading []string `json:"reading,omitempty"` // how the query was understood
	WhyNot  string   `json:"why_not,omitempty"`
}

// A Result is one record or message that a query found.
type Result struct {
	ID        string `json:"id"`
	Kind      Kind   `json:"kind"`
	Text      string `json:"text"`
	SourceRef string `json:"source_ref"`
	// Stale means that the code which the record cites has changed since.
	Stale bool `json:"stale"`
	// Score orders the results of one query, and means nothing beyond it.
	Score float64  `json:"score"`
	Why   []Reason `json:"why,omitempty"`

	Provenance Provenance `json:"provenance"`
	// Citations has one entry for a record, and none for a message.
	Citations []Citation `json:"citations"`

	// One of these is set, as Kind says.
	Record  *Record  `json:"record,omitempty"`
	Message *Message `json:"message,omitempty"`
}

// A Reason is one signal's part in a score. The parts add up to the score.
type Reason struct {
	Signal string  `json:"signal"`
	Score  float64 `json:"score"`
	Detail string  `json:"detail,omitempty"`
}
