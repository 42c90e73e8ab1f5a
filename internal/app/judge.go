package app

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/judge"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/spend"
)

// A JudgeRequest names the answers to score. The judge's settings fill in what
// it leaves out.
type JudgeRequest struct {
	// IDs name runs or workflows.
	IDs []string
	judge.Settings
	Target int
	// Fresh scores again what already has a current judgment.
	Fresh bool
}

// Judge scores the answers of runs. The verdict's Err says if one got no score.
func (a *App) Judge(ctx context.Context, req JudgeRequest) (judge.Verdict, error) {
	if req.Model != "" {
		if err := a.requirePerson("choose the judge's model"); err != nil {
			return judge.Verdict{}, err
		}
	}
	runs, err := a.runsNamed(ctx, req.IDs)
	if err != nil {
		return judge.Verdict{}, err
	}
	j, err := a.judge(ctx)
	if err != nil {
		return judge.Verdict{}, err
	}
	return j.Score(ctx, runs, req.Settings, req.Target, req.Fresh)
}

// Judgments returns the verdict of what is stored, and calls no model. A target
// of zero means the setting.
func (a *App) Judgments(ctx context.Context, ids []string, target int) (judge.Verdict, error) {
	runs, err := a.runsNamed(ctx, ids)
	if err != nil {
		return judge.Verdict{}, err
	}
	j, err := a.judge(ctx)
	if err != nil {
		return judge.Verdict{}, err
	}
	return j.Read(ctx, runs, target, nil)
}

// runsNamed returns each run that ids name, once.
func (a *App) runsNamed(ctx context.Context, ids []string) (runs []run.Run, err error) {
	if len(ids) == 0 {
		return nil, fault.New(fault.Usage, "no run is named").Fix("Give the ID of a run or a workflow.")
	}
	for _, id := range ids {
		named, err := a.runsOf(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, r := range named {
			if !slices.ContainsFunc(runs, func(seen run.Run) bool { return seen.RunID == r.RunID }) {
				runs = append(runs, r)
			}
		}
	}
	return runs, nil
}

// runsOf returns a run, or those of a workflow. "last" names the workflow if the
// newest run is a step of one.
func (a *App) runsOf(ctx context.Context, id string) ([]run.Run, error) {
	r, err := a.Run(ctx, id)
	last := strings.EqualFold(id, run.Last)
	if last && r.WorkflowID != "" {
		id = r.WorkflowID
	} else if last || !fault.Is(err, fault.NotFound) {
		return []run.Run{r}, err
	}
	if w, missing := a.Workflow(ctx, id); !fault.Is(missing, fault.NotFound) {
		return w.Runs, missing
	}
	return []run.Run{r}, err
}

func (a *App) judge(ctx context.Context) (judge.Judge, error) {
	c, err := a.Config()
	if err != nil {
		return judge.Judge{}, err
	}
	j := judge.Judge{
		Defaults: judge.Settings{Model: c.Judge.Model, Rubric: c.Judge.Rubric, Reference: c.Judge.Reference},
		Target:   c.Judge.Target, Ask: a.askJudge, Now: a.now,
	}
	if j.User, err = a.userScope(); err != nil {
		return j, err
	}
	j.Store, err = a.ledger(ctx)
	return j, err
}

// askJudge makes one call within the daily budget, and books it apart from any run.
func (a *App) askJudge(ctx context.Context, model, system, prompt string, schema json.RawMessage) (none judge.Reply, _ error) {
	c, err := a.Config()
	if err != nil {
		return none, err
	}
	endpoint, err := judge.Endpoint(model, c.Judge.BaseURL, a.getenv)
	if err != nil {
		return none, err
	}
	paid := endpoint.Key != ""
	if paid {
		if _, err := a.afford(ctx, endpoint.Model); err != nil {
			return none, err
		}
	}
	ledger, sc, err := a.projectLedger(ctx, a.dir)
	if err != nil {
		return none, err
	}
	reply, err := judge.Call(ctx, endpoint, c.Judge.Timeout, system, prompt, schema)
	if !paid || reply.Usage == (harness.Usage{}) {
		reply.CostUSD = new(0.0)
		return reply, err
	}
	if usd, known := a.cost(endpoint.Model, reply.Usage, a.now()); known {
		reply.CostUSD = &usd
	}
	item := spend.Item{At: a.now(), Project: sc.Project, Folder: a.dir, Harness: "judge", Model: endpoint.Model, Usage: reply.Usage}
	return reply, cmp.Or(err, ledger.AddSpending(context.WithoutCancel(ctx), sc, item))
}
