package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/price"
	"github.com/reins/reins/internal/host/llm"
)

func (a *App) prices() (*price.Table, error) {
	return a.priceList.get(func() (*price.Table, error) { return price.Load(filepath.Join(a.home, "prices.toml")) })
}

// cost treats a price file that cannot be read as knowing no price.
func (a *App) cost(model string, u harness.Usage, at time.Time) (usd float64, known bool) {
	table, err := a.prices()
	if err != nil {
		return 0, false
	}
	return table.Cost(model, u, at)
}

// A Model is one that a harness offers or the price table knows.
type Model struct {
	Name    string       `json:"name"`
	Harness string       `json:"harness,omitempty"`
	Default bool         `json:"default"`
	Price   *price.Price `json:"price"` // nil when unknown
}

// Models lists the models of the named harness. With no name it lists those of
// every harness, and then the others that have a price. With live it asks their
// services too.
func (a *App) Models(ctx context.Context, name string, live bool) ([]Model, error) {
	table, err := a.prices()
	if err != nil {
		return nil, err
	}
	reports, err := a.Harnesses(ctx, name)
	if err == nil && live {
		err = a.addLiveModels(ctx, reports)
	}
	if err != nil {
		return nil, err
	}
	models, listed := []Model{}, map[string]bool{}
	for _, h := range reports {
		if h.Model != "" && !slices.Contains(h.Models, h.Model) {
			h.Models = append(h.Models, h.Model)
		}
		for _, model := range h.Models {
			m := Model{Name: model, Harness: h.Name, Default: model == h.Model}
			if p, ok := table.Lookup(model); ok {
				m.Price = &p
			}
			models, listed[model] = append(models, m), true
		}
	}
	for _, p := range table.List() {
		if name == "" && !listed[p.Model] {
			models = append(models, Model{Name: p.Model, Price: &p})
		}
	}
	return models, nil
}

// A cataloged harness has services that list their models.
type cataloged interface{ Catalogs() []llm.Catalog }

// addLiveModels adds what the services of some harnesses list. Of several, it
// asks only for those that are installed, and one that fails is a warning.
func (a *App) addLiveModels(ctx context.Context, reports []HarnessReport) error {
	c, err := a.Config()
	if err != nil {
		return err
	}
	router, failures := a.router(c), make([]error, len(reports))
	var wg sync.WaitGroup
	for i, report := range reports {
		h, _ := router.Find(report.Name) // which the report came from
		if h, ok := h.(cataloged); ok && (len(reports) == 1 || report.Version != "") {
			wg.Go(func() { failures[i] = reports[i].addModels(ctx, h.Catalogs()) })
		}
	}
	wg.Wait()
	if len(reports) == 1 {
		return failures[0]
	}
	for _, err := range failures {
		if err != nil {
			a.warn(err)
		}
	}
	return nil
}

func (h *HarnessReport) addModels(ctx context.Context, catalogs []llm.Catalog) error {
	for _, catalog := range catalogs {
		names, err := catalog.Models(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", h.Name, err)
		}
		h.Models = slices.Concat(h.Models, slices.DeleteFunc(names, func(name string) bool {
			return slices.Contains(h.Models, name) || name == catalog.Prefix+h.Model
		}))
	}
	return nil
}
