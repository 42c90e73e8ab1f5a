package api

import (
	"context"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/engine/track"
	"github.com/reins/reins/internal/govern/access"
	"github.com/reins/reins/internal/scope"
)

func (s *server) addInsight() {
	handle(s, look("GET /usage", "get-usage", "Divide the caller's tokens and cost"), getUsage)
	handle(s, look("GET /stats", "get-stats", "Say how harnesses have done for the caller, and what cascades have saved"), getStats)
	handle(s, look("GET /harnesses", "list-harnesses", "Say which harnesses are ready, and what each can do"), listHarnesses)
	handle(s, look("GET /models", "list-models", "List the models and their prices"), listModels)
	handle(s, look("GET /audit", "list-audit", "List the namespace's audit log, newest first"), listAudit)
}

type usageQuery struct {
	By   []string `query:"by" default:"day" enum:"day,project,harness,model"`
	Days int      `query:"days" default:"30" minimum:"0" doc:"Today counts as 1, and 0 is all time."`
}

func getUsage(ctx context.Context, c caller, in *usageQuery) (spend.Report, error) {
	return c.App.Usage(ctx, in.By, in.Days, inWorkspace(ctx))
}

type statsQuery struct {
	By   []string `query:"by" enum:"day,harness,model"`
	Days int      `query:"days" default:"30" minimum:"0" doc:"Today counts as 1, and 0 is all time."`
}

func getStats(ctx context.Context, c caller, in *statsQuery) (track.Stats, error) {
	return c.App.Stats(ctx, app.StatsQuery{By: in.By, Days: in.Days, AllProjects: !inWorkspace(ctx)})
}

type harnessQuery struct {
	Harness string `query:"harness"`
}

type harnessList struct {
	Harnesses []app.HarnessReport `json:"harnesses"`
}

func listHarnesses(ctx context.Context, c caller, in *harnessQuery) (harnessList, error) {
	reports, err := c.App.Harnesses(ctx, in.Harness)
	return harnessList{reports}, err
}

type modelList struct {
	Models []app.Model `json:"models"`
}

type modelQuery struct {
	Harness string `query:"harness"`
	Live    bool   `query:"live" doc:"Ask each harness's service for its list too."`
}

func listModels(ctx context.Context, c caller, in *modelQuery) (modelList, error) {
	models, err := c.App.Models(ctx, in.Harness, in.Live)
	return modelList{models}, err
}

type auditQuery struct {
	Paging
	Actor string `query:"actor"`
}

type auditPage struct {
	Entries []access.Entry `json:"entries"`
	Next    string         `json:"next_cursor"`
}

func listAudit(ctx context.Context, c caller, in *auditQuery) (page auditPage, err error) {
	page.Entries, page.Next, err = c.App.AuditLog(ctx, "", in.Actor, scope.Page(in.Paging))
	return page, err
}
