package app

import (
	"context"
	"fmt"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/host/llm"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/remember/consult"
	"github.com/reins/reins/memory"
)

// curate lets the model thin out the results for a pack, if the user has asked for
// that. Whatever goes wrong, they all stay.
func (a *App) curate(ctx context.Context, dir, task string, results []memory.Result) []memory.Result {
	c, err := a.Config()
	if err != nil || c.Learn.Curate != "on" || len(results) == 0 {
		return results
	}
	learn := c.Learn
	if c.Memory.Timeout > 0 {
		learn.Timeout = c.Memory.Timeout
	}
	if deadline, ok := ctx.Deadline(); ok { // a hook must still have time to answer
		learn.Timeout = min(learn.Timeout, (time.Until(deadline) * 3 / 4).Round(time.Millisecond))
	}
	sc, err := a.scope(ctx, dir)
	if err == nil {
		err = checkCurator(learn)
	}
	var kept []memory.Result
	if err == nil {
		kept, err = consult.Curate(ctx, a.learningModel(sc, learn), redact.String(task), results)
	}
	if err != nil {
		a.warn(fmt.Errorf("the pack is not curated: %s", fault.From(err).Message))
		return results
	}
	return kept
}

// checkCurator refuses a harness: it starts too slowly, and its run wants a pack in turn.
func checkCurator(c config.Learn) error {
	if c.Model == "" || c.Harness != "" {
		return fault.New(fault.Usage, "learn.curate needs a learn.model, and no learn.harness").Fix("Set those, or set learn.curate to off.")
	}
	return nil
}

// summarizeByModel stores nothing, so it leaves nothing to go out of date or to forget.
func (a *App) summarizeByModel(ctx context.Context, subject string, of consult.Material) (string, error) {
	c, err := a.Config()
	if err != nil {
		return "", err
	}
	if c.Learn.Model+c.Learn.Harness == "" {
		return "", fault.New(fault.Usage, "no model is set up to write a summary").Fix("Name one with `reins config set learn.model MODEL`.")
	}
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return "", err
	}
	summary, err := consult.Summarize(ctx, a.learningModel(sc, c.Learn), subject, of)
	return redact.String(summary), err
}

// diagnoseLearning looks at the settings and the key, and calls no model.
func (a *App) diagnoseLearning() []Diagnosis {
	c, err := a.Config()
	if err != nil {
		return nil
	}
	detail := "by rules; learn.model adds a model"
	switch learn := c.Learn; {
	case learn.Harness != "":
		detail = "by rules and the harness " + learn.Harness
	case learn.Model != "":
		detail = "by rules and the model " + learn.Model
		_, err = llm.Resolve(learn.Model, learn.BaseURL, a.getenv)
	}
	if c.Learn.Extract == "off" {
		detail = "off"
	}
	if err == nil && c.Learn.Curate == "on" {
		err = checkCurator(c.Learn)
	}
	return []Diagnosis{diagnoseOptional("learning", detail, err)}
}
