package pack

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A Request asks for a pack that a person may pass on. It holds repo records
// alone unless it says otherwise.
type Request struct {
	Task           string
	Path           string // records that are bound to it come first
	TokenBudget    int    // zero is the default
	IncludeLocal   bool
	IncludeSession bool
}

// Query is the search for the request. With no task, it is for the path alone.
func (r Request) Query() memory.Query {
	return memory.Query{
		Text: cmp.Or(r.Task, r.Path), Near: r.Path, Limit: Candidates, Kind: memory.KindRecord, Destinations: r.Destinations(),
		Relevant: true, Explain: true,
	}
}

// order puts the records of the request's path first, and those of other paths
// last. With no task to make them relevant, it drops those.
func (r Request) order(results []memory.Result) []memory.Result {
	const here, anywhere, elsewhere = 0, 1, 2
	place := func(hit memory.Result) int {
		switch bindings := record.Bindings(*hit.Record); {
		case r.Path == "" || len(bindings) == 0:
			return anywhere
		case record.Applies(bindings, r.Path):
			return here
		}
		return elsewhere
	}
	results = slices.DeleteFunc(hazardsFirst(results), func(hit memory.Result) bool { return r.Task == "" && place(hit) == elsewhere })
	slices.SortStableFunc(results, func(a, b memory.Result) int { return place(a) - place(b) })
	return results
}

// Destinations lists where the request lets a search look.
func (r Request) Destinations() []memory.Destination {
	all := []memory.Destination{memory.Repo}
	if r.IncludeLocal {
		all = append(all, memory.Local)
	}
	if r.IncludeSession {
		all = append(all, memory.Session)
	}
	return all
}

// Cite returns the citation of a record.
func Cite(r memory.Record) memory.Citation {
	c := memory.Citation{
		RecordID: r.ID, Type: r.Type, ScopeKind: r.ScopeKind, Provenance: provenance(r.Destination), Destination: r.Destination,
		Visibility: "private", SourceKind: orNull(r.SourceKind), SourceRef: orNull(r.SourceRef), File: orNull(r.File), Paths: record.Bindings(r),
	}
	if r.Destination == memory.Repo {
		c.Visibility = "repo"
	}
	return c
}

func provenance(d memory.Destination) memory.Provenance {
	if d == memory.Repo {
		return memory.Git
	}
	return memory.Runtime
}

func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// A Context is a pack with an account of how it was chosen.
type Context struct {
	ID          string            `json:"id"`
	Task        string            `json:"task"`
	Prompt      string            `json:"prompt"`
	Fingerprint string            `json:"content_fingerprint"` // of what the records say, in order, whatever their IDs
	Records     []Selected        `json:"records"`
	Citations   []memory.Citation `json:"citations"`
	TokenBudget *int              `json:"token_budget"`
	Policy      Policy            `json:"policy"`
	Budget      Spending          `json:"budget"`
	Included    []Summary         `json:"included"`
	Omitted     []Summary         `json:"omitted"` // the first few repo records that did not fit
	Warnings    []Notice          `json:"warnings"`
	NextQueries []string          `json:"next_queries"`
	CreatedAt   time.Time         `json:"created_at"`
}

// Selected is a record in a Context.
type Selected struct {
	memory.Record
	SourceKind *string           `json:"source_kind"` // null here, where Record leaves it out
	SourceRef  *string           `json:"source_ref"`
	Stale      bool              `json:"stale"`
	Ranking    Ranking           `json:"ranking"`
	Citations  []memory.Citation `json:"citations"`
}

// Ranking says why a record is where it is.
type Ranking struct {
	Rank    int             `json:"rank"`
	Score   float64         `json:"score"`
	Signals []memory.Reason `json:"signals"`
}

// Policy says where a search was allowed to look, and what it drew on.
type Policy struct {
	IncludeLocal   bool                 `json:"include_local"`
	IncludeSession bool                 `json:"include_session"`
	Requested      []memory.Destination `json:"requested_destinations"`
	Included       []memory.Destination `json:"included_destinations"`
}

// Spending accounts for a budget.
type Spending struct {
	Requested *int   `json:"requested"`
	Effective int    `json:"effective"`
	Used      int    `json:"estimated_used"` // by all of the prompt
	Unit      string `json:"estimate_unit"`
	Found     int    `json:"candidate_records"`
	Selected  int    `json:"selected_records"`
	Omitted   int    `json:"omitted_records"`
	Chars     int    `json:"rendered_chars"`
	Truncated bool   `json:"truncated"`
}

// A Summary stands for a record.
type Summary struct {
	RecordID    string             `json:"record_id"`
	Title       string             `json:"title"`
	Type        memory.Type        `json:"type"`
	Provenance  memory.Provenance  `json:"provenance"`
	Destination memory.Destination `json:"destination"`
	Tokens      int                `json:"estimated_tokens"`
	Citation    memory.Citation    `json:"citation"`
}

// A Notice is something that the reader of a Context should know.
type Notice struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Fingerprint is a digest of what a pack's entries say, in order, whatever their IDs.
func Fingerprint(p memory.Pack) string {
	said := sha256.New()
	for _, r := range p.Included {
		if r.Record != nil {
			said.Write([]byte(r.Record.ContentHash))
		} else {
			said.Write([]byte(r.Text + "\x00"))
		}
	}
	return hex.EncodeToString(said.Sum(nil))
}

const maxOmitted = 10

// Describe builds the Context for a request, whose path is from the root of the
// checkout, from the records that its Query found.
func Describe(req Request, found memory.Recall, budget int, problems []record.Problem, now time.Time) Context {
	p := build(req.order(found.Results), Budget{Tokens: budget})
	c := Context{
		ID: scope.NewID(), Task: req.Task, Prompt: p.Prompt, TokenBudget: orNull(req.TokenBudget), CreatedAt: now.UTC(),
		Records: []Selected{}, Citations: []memory.Citation{}, Included: []Summary{}, Omitted: []Summary{}, Warnings: []Notice{}, NextQueries: []string{},
		Policy: Policy{req.IncludeLocal, req.IncludeSession, req.Destinations(), []memory.Destination{}},
		Budget: Spending{
			Requested: orNull(req.TokenBudget), Effective: budget, Used: p.Tokens, Unit: "tokens", Chars: sizeOf(p.Prompt).chars,
			Found: len(p.Included) + len(p.Omitted), Selected: len(p.Included), Omitted: len(p.Omitted), Truncated: len(p.Omitted) > 0,
		},
	}
	for i, r := range p.Included {
		s := summarize(r)
		ranking := Ranking{i + 1, r.Score, append([]memory.Reason{}, r.Why...)}
		c.Records = append(c.Records, Selected{*r.Record, s.Citation.SourceKind, s.Citation.SourceRef, r.Stale, ranking, []memory.Citation{s.Citation}})
		c.Included, c.Citations = append(c.Included, s), append(c.Citations, s.Citation)
	}
	c.Fingerprint = Fingerprint(p)
	for _, d := range c.Policy.Requested {
		if slices.ContainsFunc(c.Included, func(s Summary) bool { return s.Destination == d }) {
			c.Policy.Included = append(c.Policy.Included, d)
		}
	}
	for _, r := range p.Omitted {
		if r.Record.Destination == memory.Repo && len(c.Omitted) < maxOmitted {
			c.Omitted = append(c.Omitted, summarize(r))
		}
	}
	for _, problem := range problems {
		c.Warnings = append(c.Warnings, Notice{"bad_record_file", problem.Error()})
	}
	if found.Partial {
		c.Warnings = append(c.Warnings, Notice{"partial_search", "the search ran out of time"})
	}
	return c
}

func summarize(r memory.Result) Summary {
	c := Cite(*r.Record)
	return Summary{r.ID, record.Headline(*r.Record), c.Type, c.Provenance, c.Destination, Tokens(entry(r)), c}
}

// A Handoff is a Context for the agent that takes over.
type Handoff struct {
	ID             string    `json:"id"`
	Task           string    `json:"task"`
	Prompt         string    `json:"prompt"`
	PathPrefix     *string   `json:"path_prefix"`
	TokenBudget    *int      `json:"token_budget"`
	IncludeLocal   bool      `json:"include_local"`
	IncludeSession bool      `json:"include_session"`
	Inbox          Inbox     `json:"proposal_inbox"`
	Context        Context   `json:"context"`
	CreatedAt      time.Time `json:"created_at"`
}

// Inbox counts the proposals that wait for review.
type Inbox struct {
	Source string `json:"source"`
	Open   int    `json:"open_total"`
}

// HandOff wraps the Context that was built for req.
func HandOff(req Request, c Context) Handoff {
	c.Task = cmp.Or(c.Task, "Handoff for path "+req.Path)
	return Handoff{
		ID: scope.NewID(), Task: c.Task, Prompt: c.Prompt, PathPrefix: orNull(req.Path), TokenBudget: c.TokenBudget,
		IncludeLocal: req.IncludeLocal, IncludeSession: req.IncludeSession, Inbox: Inbox{Source: "db"}, Context: c, CreatedAt: c.CreatedAt,
	}
}
