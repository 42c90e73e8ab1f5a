package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/llm"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/consult"
	"github.com/reins/reins/internal/remember/extract"
	"github.com/reins/reins/internal/scope"
)

// learner stands in the place of a harness in the spending of extraction.
const learner = "extraction"

func (a *App) runModelJob(ctx context.Context, sc scope.Scope, runID string) error {
	c, err := a.Config()
	if err != nil || c.Learn.Extract == "off" || c.Learn.Model+c.Learn.Harness == "" {
		return err
	}
	ask := extract.Model(a.learningModel(sc, c.Learn))
	if runID == "" {
		_, err := a.catchUp(ctx, sc, extract.ByModel(ask))
		return err
	}
	story, err := a.story(ctx, runID)
	if story == nil {
		return err
	}
	found, err := ask.Extract(ctx, story.Passage())
	if err == nil {
		_, err = a.admit(ctx, story.Run.State.Scope, story.Sourced(found))
	}
	return err
}

// learningModel is the user's endpoint or harness, under its daily limit.
func (a *App) learningModel(sc scope.Scope, c config.Learn) consult.Model {
	return func(ctx context.Context, instructions, prompt string, schema json.RawMessage) (string, error) {
		left, err := a.learningAllowance(ctx, c)
		if err != nil {
			return "", err
		}
		if c.Harness != "" {
			return a.askHarness(ctx, c, left, instructions+"\n\n"+prompt)
		}
		return a.askEndpoint(ctx, sc, c, instructions, prompt, schema)
	}
}

// learningDir is where extraction's spending is booked, and its runs belong.
func (a *App) learningDir() string { return disk.Resolve(a.workPath("scratch", learner)) }

// learningAllowance is what extraction may still cost today, or 0 for no limit.
func (a *App) learningAllowance(ctx context.Context, c config.Learn) (float64, error) {
	if c.DailyUSD <= 0 {
		return 0, nil
	}
	today, err := a.Usage(ctx, []string{"project"}, 1, false)
	left := c.DailyUSD
	for _, row := range today.Rows {
		if row.Project == a.learningDir() {
			left -= row.PricedUSD
		}
	}
	if err == nil && left <= 0 {
		err = fault.New(harness.OverBudget, "extraction has spent its %s for today", text.Dollars(c.DailyUSD)).Fix("Wait for tomorrow, or raise learn.daily_usd.")
	}
	return left, err
}

func (a *App) askEndpoint(ctx context.Context, sc scope.Scope, c config.Learn, instructions, prompt string, schema json.RawMessage) (string, error) {
	endpoint, err := llm.Resolve(c.Model, c.BaseURL, a.getenv)
	if err != nil {
		return "", err
	}
	// A server that the user names, or that needs no key, may well be free.
	if _, priced := a.cost(endpoint.Model, harness.Usage{}, a.now()); !priced && c.DailyUSD > 0 && endpoint.Key != "" && c.BaseURL == "" {
		return "", fault.New(harness.OverBudget, "%s has no known price, so learn.daily_usd cannot hold", endpoint.Model).
			Fix("Add it to prices.toml, or set learn.daily_usd to 0.")
	}
	if _, err := a.afford(ctx, ""); err != nil {
		return "", err
	}
	ledger, err := a.ledger(ctx)
	if err != nil {
		return "", err
	}
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	answer, used, err := llm.New(endpoint).Complete(limited, instructions, prompt, schema)
	if err != nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		err = fault.New(harness.TimedOut, "%s did not answer within %s", endpoint.Model, c.Timeout).Fix("Raise learn.timeout.")
	}
	if used != (harness.Usage{}) {
		item := spend.Item{At: a.now(), Project: learner, Folder: a.learningDir(), Harness: learner, Model: endpoint.Model, Usage: used}
		err = cmp.Or(err, ledger.AddSpending(context.WithoutCancel(ctx), sc, item))
	}
	return answer, err
}

// askHarness asks in a read-only, offline run in an empty folder.
func (a *App) askHarness(ctx context.Context, c config.Learn, maxCost float64, prompt string) (string, error) {
	if err := os.MkdirAll(a.workPath("scratch", learner), 0o700); err != nil {
		return "", err
	}
	r, err := a.Submit(ctx, harness.Request{
		Task: prompt, Harness: c.Harness, Settings: harness.Settings{Model: c.Model}, Workspace: a.learningDir(), Scratch: true,
		Budget: harness.Budget{Timeout: c.Timeout, MaxCostUSD: maxCost, MaxSteps: 3},
	})
	if err == nil && r.Status == harness.Queued {
		r, err = a.Execute(ctx, r.RunID, nil)
	}
	if err != nil {
		return "", err
	}
	// The run holds a copy of the conversation, which forgetting would not reach.
	_, err = a.withRun(ctx, r.RunID, func(e *run.Engine, r run.Run) (run.Run, error) { return r, e.Delete(ctx, r, false) })
	return r.Answer, cmp.Or(r.Err(), err)
}

// isExtraction tells the runs of askHarness, from which nothing is learned.
func isExtraction(r run.Run) bool { return strings.HasPrefix(r.Task, consult.Role) }
