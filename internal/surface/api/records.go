package api

import (
	"context"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/govern/access"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/anchor"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

func (s *server) addRecords() {
	handle(s, look("GET /memory/records", "list-records", "List records, the latest first"), listRecords)
	handle(s, change("POST /memory/records", "remember", "Store a record; the same one again changes nothing"), remember)
	handle(s, look("GET /memory/records/{id}", "get-record", "Get a record, even one that recall leaves out"),
		func(ctx context.Context, c caller, in *byID) (app.RecordReport, error) {
			return c.App.ShowRecord(ctx, in.ID)
		})
	handle(s, change("PATCH /memory/records/{id}", "edit-record", "Correct the fields of a record that are given"), rewrite((*app.App).EditRecord))
	handle(s, change("POST /memory/records/{id}/supersede", "supersede-record", "Replace a record, and keep it as history"), rewrite((*app.App).SupersedeRecord))
	handle(s, change("POST /memory/records/{id}/confirm", "confirm-record", "Anchor a stale record to the code as it is now"), confirmRecord)
	handle(s, change("POST /memory/records/{id}/feedback", "give-feedback", "Say whether a record helps the caller"), giveFeedback)
	handle(s, change("DELETE /memory/records/{id}", "forget", "Remove a record, proposal or message, and every trace of it"), forget)
	handle(s, look("GET /memory/records/{id}/history", "get-history", "Get what has happened to a record"),
		func(ctx context.Context, c caller, in *byID) (admit.History, error) {
			return c.App.MemoryHistory(ctx, in.ID, 0)
		})
}

type recordQuery struct {
	Paging
	Destination memory.Destination `query:"destination" enum:"repo,local,session"`
	Type        memory.Type        `query:"type"`
	Status      memory.Status      `query:"status"`
	Path        string             `query:"path"`
}

type recordPage struct {
	Records  []memory.Record  `json:"records"`
	Problems []record.Problem `json:"problems"`
	Next     string           `json:"next_cursor"`
}

func listRecords(ctx context.Context, c caller, in *recordQuery) (page recordPage, err error) {
	list, err := c.App.ListRecords(ctx, record.Filter{Destination: in.Destination, Type: in.Type, Status: in.Status, Path: in.Path}, in.wanted())
	if page.Problems = list.Problems; err == nil {
		page.Records, page.Next, err = cut(list.Records, in.Paging, func(r memory.Record) string { return r.ID })
	}
	return page, err
}

// RecordFields are what a caller may set of a record, besides its text. A field
// that is left out stays as it is.
type RecordFields struct {
	Type      *memory.Type `json:"type,omitempty" enum:"fact,decision,preference,procedure,episode,risk,warning,failed_attempt"`
	Title     *string      `json:"title,omitempty"`
	Lane      *memory.Lane `json:"lane,omitempty"`
	Tags      *[]string    `json:"tags,omitempty"`
	Paths     *[]string    `json:"paths,omitempty"`
	Evidence  *[]string    `json:"evidence,omitempty"`
	ScopeKind *string      `json:"scope_kind,omitempty"`
	ScopeID   *string      `json:"scope_id,omitempty"`
	SourceRef *string      `json:"source_ref,omitempty"`
	Cites     *[]string    `json:"cites,omitempty" doc:"Each is FILE:FROM-TO."`
	Expires   *string      `json:"expires,omitempty" doc:"A date, a span such as 30d, or never."`
}

func set[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func (f RecordFields) apply(a *app.App, r *memory.Record) (err error) {
	set(&r.Type, f.Type)
	set(&r.Title, f.Title)
	set(&r.Lane, f.Lane)
	set(&r.Tags, f.Tags)
	set(&r.Paths, f.Paths)
	set(&r.Evidence, f.Evidence)
	set(&r.ScopeKind, f.ScopeKind)
	set(&r.ScopeID, f.ScopeID)
	set(&r.SourceRef, f.SourceRef)
	if f.Cites != nil {
		r.Anchors, err = anchor.ParseAll(*f.Cites)
	}
	if f.Expires != nil && err == nil {
		r.ExpiresAt, err = a.Expiry(*f.Expires)
	}
	return err
}

// mayWrite keeps the team's records, which every agent is given, to approvers.
func mayWrite(c caller, to memory.Destination) error {
	if !strings.EqualFold(string(to), string(memory.Repo)) {
		return nil
	}
	return c.Require(access.Approver)
}

// mayChange is mayWrite for what an ID names, which need not be a record.
func mayChange(ctx context.Context, c caller, id string) error {
	r, err := c.App.ShowRecord(ctx, id)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	return mayWrite(c, r.Destination)
}

type rememberBody struct {
	Text        string             `json:"text"`
	Destination memory.Destination `json:"destination,omitempty" enum:"repo,local,session" doc:"The default is local. repo takes the approver role."`
	Agent       bool               `json:"by_agent,omitempty" doc:"A model wrote it, so it gets no person's authority."`
	RecordFields
}

func remember(ctx context.Context, c caller, in *reply[rememberBody]) (app.Written, error) {
	a, r := c.App, memory.Record{Text: in.Body.Text, Destination: in.Body.Destination}
	err := mayWrite(c, r.Destination)
	if err == nil {
		err = in.Body.apply(a, &r)
	}
	if err != nil {
		return app.Written{}, err
	}
	if in.Body.Agent {
		if a, err = a.ForModel(""); err != nil {
			return app.Written{}, err
		}
		defer a.Close()
	}
	return a.Remember(ctx, r)
}

type editInput struct {
	ID   string `path:"id"`
	Body struct {
		Text *string `json:"text,omitempty"`
		RecordFields
	}
}

type rewriter func(*app.App, context.Context, string, func(*memory.Record) error) (app.Written, error)

func rewrite(write rewriter) func(context.Context, caller, *editInput) (app.Written, error) {
	return func(ctx context.Context, c caller, in *editInput) (app.Written, error) {
		if err := mayChange(ctx, c, in.ID); err != nil {
			return app.Written{}, err
		}
		return write(c.App, ctx, in.ID, func(r *memory.Record) error {
			set(&r.Text, in.Body.Text)
			return in.Body.apply(c.App, r)
		})
	}
}

type confirmInput struct {
	ID   string `path:"id"`
	Body *struct {
		Cites []string `json:"cites,omitempty" doc:"Each is FILE:FROM-TO. The default is where its lines now are."`
	}
}

func confirmRecord(ctx context.Context, c caller, in *confirmInput) (app.Written, error) {
	cited, err := anchor.ParseAll(optional(in.Body).Cites)
	if err == nil {
		err = mayChange(ctx, c, in.ID)
	}
	if err != nil {
		return app.Written{}, err
	}
	return c.App.ConfirmRecord(ctx, in.ID, cited)
}

type feedbackInput struct {
	ID   string `path:"id"`
	Body struct {
		Feedback string `json:"feedback" enum:"helpful,unhelpful,none"`
	}
}

func giveFeedback(ctx context.Context, c caller, in *feedbackInput) (app.RecordReport, error) {
	return c.App.GiveFeedback(ctx, in.ID, in.Body.Feedback)
}

func forget(ctx context.Context, c caller, in *byID) (admit.Forgot, error) {
	if err := mayChange(ctx, c, in.ID); err != nil {
		return admit.Forgot{}, err
	}
	return c.App.Forget(ctx, in.ID)
}
