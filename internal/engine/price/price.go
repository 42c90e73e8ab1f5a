// Package price turns tokens into dollars at list prices. A model that is not in
// the table has no price: it is never free, and never priced like its neighbour.
package price

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"io/fs"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/host/tomlfile"
)

const formatVersion = 1

//go:embed prices.toml
var builtIn []byte

// A Price is what a model charges, in US dollars per million tokens.
type Price struct {
	Model      string  `json:"model"`
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	Source     string  `json:"source"`         // "built-in", or the user's file
	Date       string  `json:"date,omitempty"` // when the source was compiled

	// Outside the Peak windows, if there are any, OffPeak times these rates is charged.
	Peak    []string `json:"peak_utc,omitempty"`
	OffPeak float64  `json:"off_peak,omitempty"`
	peak    *week
}

// A Table holds the prices of models. It is safe for concurrent use.
type Table struct{ prices map[string]Price }

// Load returns the built-in prices, extended and overridden by the file at path
// if there is one.
func Load(path string) (*Table, error) {
	t := &Table{prices: map[string]Price{}}
	if err := t.add("built-in", builtIn); err != nil {
		return nil, err
	}
	data, err := text.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	} else if err != nil {
		return nil, fault.New(fault.Invalid, "read prices: %w", err).Fix("Make %s a readable file, or remove it.", path)
	}
	if err := t.add(path, data); err != nil {
		return nil, err
	}
	return t, nil
}

// Cost prices some usage of a model at a time. The zero time takes the full rates.
func (t *Table) Cost(model string, u harness.Usage, at time.Time) (usd float64, known bool) {
	p, known := t.Lookup(model)
	share := 1.0
	if p.peak != nil && !at.IsZero() && !p.peak.has(at) {
		share = p.OffPeak
	}
	fresh := max(u.InputTokens-u.CacheReadTokens-u.CacheWriteTokens, 0)
	return (float64(fresh)*p.Input + float64(u.CacheReadTokens)*p.CacheRead +
		float64(u.CacheWriteTokens)*p.CacheWrite + float64(u.OutputTokens)*p.Output) * share / 1e6, known
}

// decorations match, from the outside in, what an ID may carry besides the
// model's name: a context size, a provider, a platform's revision, a date.
var decorations = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`\[\d+[km]\]$`),
		regexp.MustCompile(`^(.*/|(anthropic|openai):)?(([a-z-]+\.)?(anthropic|openai)\.)?`),
		regexp.MustCompile(`-v\d+(:\d+)?$`),
		regexp.MustCompile(`[-@]20\d\d-?\d\d-?\d\d$`),
	}
})

// Lookup finds a model by its ID. The most exact entry wins, so a snapshot or a
// provider can have a price of its own.
func (t *Table) Lookup(model string) (Price, bool) {
	name := key(model)
	p, ok := t.prices[name]
	for i := 0; !ok && i < len(decorations()); i++ {
		name = decorations()[i].ReplaceAllString(name, "")
		p, ok = t.prices[name]
	}
	return p, ok
}

// List returns every price, by model.
func (t *Table) List() []Price {
	return slices.SortedFunc(maps.Values(t.prices), func(a, b Price) int { return cmp.Compare(a.Model, b.Model) })
}

// key folds the spellings of one ID. Gateways write Anthropic's "4-5" as "4.5".
func key(model string) string {
	model = strings.ToLower(strings.TrimSpace(model))
	if before, after, ok := strings.Cut(model, "claude-"); ok {
		return before + "claude-" + strings.ReplaceAll(after, ".", "-")
	}
	return model
}

type file struct {
	Version int             `toml:"version"`
	Date    *toml.LocalDate `toml:"date"`
	Models  map[string]struct {
		Input      *float64 `toml:"input"`
		Output     *float64 `toml:"output"`
		CacheRead  *float64 `toml:"cache_read"`
		CacheWrite *float64 `toml:"cache_write"`
		Peak       []string `toml:"peak"`
		OffPeak    *float64 `toml:"off_peak"`
	} `toml:"models"`
}

func (t *Table) add(source string, data []byte) error {
	const example = `Under [models], write "gpt-5.5" = { input = 5, output = 30 }: the name in quotes, then dollars per million tokens. cache_read and cache_write are optional.`
	var f file
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&f)
	if f.Version > formatVersion {
		return fault.New(fault.Invalid, "%s has format version %d, and this build reads %d", source, f.Version, formatVersion).Fix("Upgrade Reins.")
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fault.New(fault.Invalid, "%s:%d: unknown key %s", source, line, strings.Join(unknown.Errors[0].Key(), ".")).Fix(example)
	} else if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, cause := tomlfile.Explain(at, data)
		return fault.New(fault.Invalid, "%s:%d: %s", source, line, cause).Fix(example)
	} else if err != nil {
		return fault.New(fault.Invalid, "%s: %w", source, err).Fix(example)
	}
	for model, m := range f.Models {
		if m.Input == nil || m.Output == nil || key(model) == "" {
			return fault.New(fault.Invalid, "%s: model %q needs a name, an input price and an output price", source, model).Fix(example)
		}
		p := Price{
			Model: model, Source: source, Input: *m.Input, Output: *m.Output,
			CacheRead: *cmp.Or(m.CacheRead, m.Input), CacheWrite: *cmp.Or(m.CacheWrite, m.Input),
		}
		if sum := p.Input + p.Output + p.CacheRead + p.CacheWrite; math.IsNaN(sum) || math.IsInf(sum, 0) || min(p.Input, p.Output, p.CacheRead, p.CacheWrite) < 0 {
			return fault.New(fault.Invalid, "%s: a price of %q is negative or not a number", source, model).Fix(example)
		}
		if err := p.schedule(m.Peak, m.OffPeak); err != nil {
			return fault.New(fault.Invalid, "%s: model %q: %w", source, model, err).Fix(`Write it as in peak = ["Mon-Fri 01:00-04:00"], off_peak = 0.5.`)
		}
		if other, ok := t.prices[key(model)]; ok && other.Source == source {
			return fault.New(fault.Invalid, "%s: %q and %q are the same model", source, other.Model, model).Fix("Remove one of them.")
		}
		if f.Date != nil {
			p.Date = f.Date.String()
		}
		t.prices[key(model)] = p
	}
	return nil
}
