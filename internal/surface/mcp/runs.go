package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/text"
)

const maxWait = 10 * time.Minute

func (s *Server) addRunTools() {
	addTool(s, "list_harnesses", reads, "List the agents that can take a run, and what each lacks.", s.listHarnesses)
	addTool(s, "list_models", reads, "List the models that an agent offers, with their prices.", s.listModels)
	addTool(s, "start_run", acts, "Give a task to another agent, in the background. "+
		"Edits, a network or a verify command wait until a person approves.", s.startRun)
	addTool(s, "get_run", reads, "Get a run's status and answer.", s.getRun)
	addTool(s, "list_runs", reads, "List this project's runs, newest first.", s.listRuns)
	addTool(s, "get_events", reads, "Read what a run did, a page at a time.", s.getEvents)
	addTool(s, "cancel_run", acts, "Stop a run. Its edits stay recoverable.", s.cancelRun)
	addTool(s, "retry_run", acts, "Submit a run's request again. No approval carries over.", s.retryRun)
	s.addAgentTools()
}

func (s *Server) listHarnesses(ctx context.Context, _ struct{}) (any, error) {
	reports, err := s.app.Harnesses(ctx, "")
	return object{"harnesses": reports}, err
}

type modelArgs struct {
	Harness string `json:"harness"`
	Live    bool   `json:"live,omitempty" jsonschema:"ask its service too"`
}

func (s *Server) listModels(ctx context.Context, in modelArgs) (any, error) {
	models, err := s.app.Models(ctx, in.Harness, in.Live)
	return object{"models": models}, err
}

type startArgs struct {
	Task           string              `json:"task"`
	Harness        string              `json:"harness,omitempty"`
	Model          string              `json:"model,omitempty"`
	Effort         string              `json:"effort,omitempty"`
	OutputSchema   object              `json:"output_schema,omitempty" jsonschema:"a JSON Schema that the answer must fit"`
	AllowTools     []string            `json:"allow_tools,omitempty"`
	DenyTools      []string            `json:"deny_tools,omitempty"`
	Agent          string              `json:"agent,omitempty" jsonschema:"a saved agent"`
	Write          bool                `json:"write,omitempty"`
	Isolate        bool                `json:"isolate,omitempty" jsonschema:"edit a separate worktree"`
	AllowDirty     bool                `json:"allow_dirty,omitempty"`
	Scratch        bool                `json:"scratch,omitempty" jsonschema:"work in a new empty folder"`
	Verify         string              `json:"verify,omitempty" jsonschema:"a shell command that proves the work"`
	Network        harness.Network     `json:"network,omitempty" jsonschema:"none, restricted or full"`
	Subagents      bool                `json:"allow_subagents,omitempty"`
	Memory         harness.MemoryScope `json:"memory,omitempty" jsonschema:"all, repo or off"`
	MCPAccess      harness.MCPAccess   `json:"mcp_access,omitempty" jsonschema:"none, read_only or governed_write"`
	Continue       string              `json:"continue,omitempty" jsonschema:"the run whose conversation this carries on, on any harness"`
	TimeoutSeconds int32               `json:"timeout_seconds,omitempty"`
	MaxSteps       int                 `json:"max_steps,omitempty"`
	MaxCostUSD     float64             `json:"max_cost_usd,omitempty"`
}

func (s *Server) startRun(ctx context.Context, in startArgs) (any, error) {
	settings := harness.Settings{Model: in.Model, Effort: in.Effort}
	if in.OutputSchema != nil {
		settings.OutputSchema, _ = json.Marshal(in.OutputSchema) // it came from JSON
	}
	r, err := s.app.Submit(ctx, harness.Request{
		Task: in.Task, Harness: in.Harness, Agent: in.Agent, Memory: in.Memory, Settings: settings,
		Permissions: harness.Permissions{
			Write: in.Write, Network: in.Network, Subagents: in.Subagents, MCPAccess: in.MCPAccess, AllowTools: in.AllowTools, DenyTools: in.DenyTools,
		},
		Isolate: in.Isolate, AllowDirty: in.AllowDirty, Scratch: in.Scratch, Verify: in.Verify, Continue: in.Continue,
		Budget: harness.Budget{Timeout: time.Duration(in.TimeoutSeconds) * time.Second, MaxSteps: in.MaxSteps, MaxCostUSD: in.MaxCostUSD},
	})
	return s.detach(ctx, r, err)
}

// detach starts a run that was just submitted, if it needs no approval.
func (s *Server) detach(ctx context.Context, r run.Run, err error) (any, error) {
	if err == nil {
		r, err = s.app.Detach(ctx, r)
	}
	return r.Result, err
}

type runArgs struct {
	RunID string `json:"run_id"`
}

type getArgs struct {
	runArgs
	WaitSeconds int32 `json:"wait_seconds,omitempty" jsonschema:"wait this long for it to end"`
}

func (s *Server) getRun(ctx context.Context, in getArgs) (any, error) {
	r, err := s.app.Run(ctx, in.RunID)
	if err != nil || in.WaitSeconds <= 0 {
		return r.Result, err
	}
	patience, cancel := context.WithTimeout(ctx, min(time.Duration(in.WaitSeconds)*time.Second, maxWait))
	defer cancel()
	_, _ = s.app.Wait(patience, r.RunID) // however the wait ends, the run is read again
	r, err = s.app.Run(ctx, r.RunID)
	return r.Result, err
}

type listArgs struct {
	Limit        int    `json:"limit,omitempty"`
	Conversation string `json:"conversation,omitempty" jsonschema:"only the runs in this run's conversation"`
}

func (s *Server) listRuns(ctx context.Context, in listArgs) (any, error) {
	filter := run.Filter{Limit: page(in.Limit)}
	if in.Conversation != "" {
		r, err := s.app.Run(ctx, in.Conversation)
		if err != nil {
			return nil, err
		}
		filter.Thread = r.State.Thread
	}
	runs, err := s.app.Runs(ctx, filter, false)
	brief := []object{}
	for _, r := range runs {
		brief = append(brief, object{
			"run_id": r.RunID, "status": r.Status, "ok": r.OK, "verified": r.Verified, "harness": r.Harness,
			"task": text.Line(r.Task, 200), "answer": text.Line(r.Answer, 400), "created_at": r.CreatedAt,
		})
	}
	return object{"runs": brief}, err
}

func page(limit int) int { return min(cmp.Or(max(limit, 0), 20), maxResults) }

type eventArgs struct {
	runArgs
	After int64 `json:"after,omitempty" jsonschema:"the last seq that you have"`
	Limit int   `json:"limit,omitempty"`
}

func (s *Server) getEvents(ctx context.Context, in eventArgs) (any, error) {
	events, more := []object{}, false
	err := s.app.Events(ctx, in.RunID, in.After, false, func(e harness.Event) bool {
		if more = len(events) == page(in.Limit); !more {
			events = append(events, object{"seq": e.Seq, "type": e.Type, "tool": e.Tool, "text": text.Head(e.Text, maxMessageLen)})
		}
		return !more
	})
	return object{"events": events, "more": more}, err
}

func (s *Server) cancelRun(ctx context.Context, in runArgs) (any, error) {
	r, err := s.app.Cancel(ctx, in.RunID)
	return r.Result, err
}

func (s *Server) retryRun(ctx context.Context, in runArgs) (any, error) {
	r, err := s.app.Retry(ctx, in.RunID, false)
	return s.detach(ctx, r, err)
}
