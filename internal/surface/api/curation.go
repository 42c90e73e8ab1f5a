package api

import (
	"context"
	"strings"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/entity"
)

func (s *server) addCuration() {
	handle(s, look("GET /memory/proposals", "list-proposals", "List the review inbox, oldest first"), listProposals)
	const inbox = "POST /memory/proposals/{id}/"
	handle(s, change(inbox+"accept", "accept-proposal", "Admit a proposal, in place of the records that it contradicts"), review(admit.Accept))
	handle(s, change(inbox+"keep", "keep-proposal", "Admit a proposal, beside the records that it seems to contradict"), review(admit.KeepBoth))
	handle(s, decide(inbox+"promote", "promote-proposal", "Make a proposal or a local record the team's"), review(admit.Promote))
	handle(s, change(inbox+"reject", "reject-proposal", "Turn a proposal down for good"), review(admit.Reject))
	handle(s, look("GET /memory/stale", "list-stale", "List the records whose cited code has changed"), listStale)
	handle(s, look("GET /memory/entities", "list-entities", "List what the records are about"), listEntities)
	handle(s, look("GET /memory/entities/{id}", "get-entity", "Get an entity's page, by its name"), getEntity)
	handle(s, change("PATCH /memory/entities/{id}", "edit-entity", "Write the opening of an entity's page"), editEntity)
	handle(s, look("GET /memory/tree", "get-tree", "Get the records under what they are about"), getTree)
	handle(s, look("GET /memory/stats", "get-memory-stats", "Count what memory holds"),
		func(ctx context.Context, c caller, _ *struct{}) (admit.Stats, error) { return c.App.MemoryStats(ctx) })
}

type proposalQuery struct {
	Paging
	State string `query:"state" default:"pending" enum:"pending,admitted,duplicate,rejected,all"`
}

type proposalPage struct {
	Proposals []app.Waiting `json:"proposals"`
	Next      string        `json:"next_cursor"`
}

func listProposals(ctx context.Context, c caller, in *proposalQuery) (page proposalPage, err error) {
	all, err := c.App.Proposals(ctx, admit.State(strings.TrimPrefix(in.State, "all")))
	if err == nil {
		page.Proposals, page.Next, err = cut(all, in.Paging, func(p app.Waiting) string { return p.ID })
	}
	return page, err
}

func review(v admit.Verdict) func(context.Context, caller, *byID) (admit.Proposal, error) {
	return func(ctx context.Context, c caller, in *byID) (admit.Proposal, error) {
		return c.App.ReviewProposal(ctx, in.ID, v)
	}
}

type stalePage struct {
	Records []app.RecordReport `json:"records"`
	Next    string             `json:"next_cursor"`
}

func listStale(ctx context.Context, c caller, in *Paging) (page stalePage, err error) {
	all, err := c.App.StaleRecords(ctx)
	if err == nil {
		page.Records, page.Next, err = cut(all, *in, func(r app.RecordReport) string { return r.ID })
	}
	return page, err
}

type entitySummary struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases"`
	Records int      `json:"records"`
}

type entityPage struct {
	Entities []entitySummary `json:"entities"`
	Next     string          `json:"next_cursor"`
}

func listEntities(ctx context.Context, c caller, in *Paging) (page entityPage, err error) {
	atlas, err := c.App.Entities(ctx)
	if err != nil {
		return page, err
	}
	var all []entitySummary
	for _, e := range atlas.Entities() {
		all = append(all, entitySummary{e.Name, e.Aliases, len(e.Records)})
	}
	page.Entities, page.Next, err = cut(all, *in, func(e entitySummary) string { return e.Name })
	return page, err
}

type entityView struct {
	entity.Entity
	Page string `json:"page"`
}

func getEntity(ctx context.Context, c caller, in *byID) (entityView, error) {
	atlas, err := c.App.Entities(ctx)
	if err != nil {
		return entityView{}, err
	}
	e, err := atlas.Find(in.ID)
	if err != nil {
		return entityView{}, err
	}
	return entityView{*e, e.Markdown()}, nil
}

type noteInput struct {
	ID   string `path:"id"`
	Body struct {
		Note string `json:"note"`
	}
}

func editEntity(ctx context.Context, c caller, in *noteInput) (entityView, error) {
	if _, err := c.App.EditPage(ctx, in.ID, in.Body.Note); err != nil {
		return entityView{}, err
	}
	return getEntity(ctx, c, &byID{in.ID})
}

type tree struct {
	Tree []*entity.Node `json:"tree"`
}

func getTree(ctx context.Context, c caller, _ *struct{}) (tree, error) {
	atlas, err := c.App.Entities(ctx)
	if err != nil {
		return tree{}, err
	}
	return tree{atlas.Tree()}, nil
}
