package app

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/acp"
	"github.com/reins/reins/internal/adapter/claude"
	"github.com/reins/reins/internal/adapter/codex"
	"github.com/reins/reins/internal/adapter/native"
	"github.com/reins/reins/internal/adapter/pi"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/host/process"
	"github.com/reins/reins/internal/host/sandbox"
)

// BuiltInHarnesses names the harnesses whose settings always exist.
func BuiltInHarnesses() []string {
	return []string{"claude-code", "codex", "native", "deepseek", "pi", "gemini", "opencode", "hermes", "openhands"}
}

// adapter returns the harness of a name. One that is not built in speaks ACP.
func (a *App) adapter(c *config.Config, name string) harness.Harness {
	cfg := c.Harness[name]
	switch name {
	case "claude-code":
		return claude.New(cfg, a.getenv)
	case "codex":
		return codex.New(cfg, a.getenv)
	case "native":
		return native.WithCache(native.New(cfg, c.Native, a.getenv), a.nativeCache)
	case "deepseek":
		return claude.NewDeepSeek(cfg, a.getenv)
	case "pi":
		return pi.New(cfg, a.getenv)
	}
	cfg.ExternalIsolation = sandboxOf(c)(name).Kind == string(sandbox.Wrapped) // under either wrapper, nothing relays
	return acp.New(name, cfg, a.getenv)
}

// router holds the custom harnesses, then the built-in and configured ones that
// they do not replace.
func (a *App) router(c *config.Config) route.Router {
	all := slices.Clone(a.custom)
	var dormant []string
	for _, name := range append(BuiltInHarnesses(), slices.Sorted(maps.Keys(c.Harness))...) {
		if slices.ContainsFunc(all, func(h harness.Harness) bool { return h.Name() == name }) {
			continue
		}
		all = append(all, a.adapter(c, name))
		// A program on PATH and a key in the environment are not yet a choice.
		if !c.Harness[name].Chosen() && !slices.Contains(slices.Concat([]string{"claude-code", "codex", "native"}, c.Run.Preference, c.Run.Allowlist), name) {
			dormant = append(dormant, name)
		}
	}
	priced := func(model string) bool {
		_, known := a.cost(model, harness.Usage{}, a.now())
		return known
	}
	return route.Router{
		Harnesses: all, Dormant: dormant, Allowlist: c.Run.Allowlist, Preference: c.Run.Preference, Priced: priced, Sandbox: sandboxOf(c),
		Setup: setupOf(c), Records: a.tried,
	}
}

// A HarnessReport says whether a harness can run here, and what it can do.
type HarnessReport struct {
	Name         string               `json:"name"`
	Ready        bool                 `json:"ready"`
	Capabilities harness.Capabilities `json:"capabilities"`
	route.Launch
	harness.Installation
	*fault.Error
}

// Harnesses inspects the named harness, or all of them if name is empty.
func (a *App) Harnesses(ctx context.Context, name string) ([]HarnessReport, error) {
	c, err := a.Config()
	if err != nil {
		return nil, err
	}
	router := a.router(c)
	all := router.Harnesses
	if name != "" {
		h, err := router.Find(name)
		if err != nil {
			return nil, err
		}
		all = []harness.Harness{h}
	}
	reports := make([]HarnessReport, len(all))
	var wg sync.WaitGroup
	for i, h := range all {
		wg.Go(func() { reports[i] = a.inspect(ctx, c, h) })
	}
	wg.Wait()
	return reports, nil
}

func (a *App) inspect(ctx context.Context, c *config.Config, h harness.Harness) HarnessReport {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	report := HarnessReport{Name: h.Name(), Capabilities: h.Capabilities()}
	choice, err := a.router(c).Choose(ctx, harness.Request{Harness: h.Name(), Workspace: a.dir}, nil)
	if inspector, ok := h.(harness.Inspector); ok {
		var inspectErr error
		report.Installation, inspectErr = inspector.Inspect(ctx, process.Launcher(process.Spec{Dir: a.dir, Env: process.Scrub(a.environ)}))
		err = cmp.Or(err, inspectErr)
	}
	report.Launch, report.Ready, report.Error = choice.Launch, err == nil, fault.From(err)
	return report
}
