package price_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/price"
)

func load(t *testing.T, content string) (*price.Table, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "prices.toml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return price.Load(path)
}

func TestLookup(t *testing.T) {
	table, err := price.Load(filepath.Join(t.TempDir(), "absent.toml"))
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]string{
		"claude-sonnet-4-5-20250929":                   "claude-sonnet-4-5",
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": "claude-sonnet-4-5",
		"claude-opus-4-1@20250805":                     "claude-opus-4-1",
		"openrouter/anthropic/claude-opus-4.5":         "claude-opus-4-5",
		"Claude-Opus-5-6[1m]":                          "claude-opus-5-6",
		"openai:gpt-5-2025-08-07":                      "gpt-5",
		"openai/gpt-4o-2024-05-13":                     "gpt-4o-2024-05-13",
		"gpt-5-pro":                                    "",
		"gpt-5.9":                                      "",
		"claude-opus-4-9":                              "",
		"sonnet":                                       "",
		"":                                             "",
	} {
		if got, known := table.Lookup(id); got.Model != want || known != (want != "") {
			t.Errorf("%q: got %q, want %q", id, got.Model, want)
		}
	}
}

func TestCost(t *testing.T) {
	table, err := load(t, "\ufeffversion = 1\r\n[models]\r\n\"GPT-5\" = { input = 2, output = 4.5 }\r\nlocal = { input = 0, output = 0 }\r\n")
	if err != nil {
		t.Fatal(err)
	}
	usage := harness.Usage{InputTokens: 1e6, CacheReadTokens: 5e5, CacheWriteTokens: 2e5, OutputTokens: 1e5}
	for model, want := range map[string]float64{"claude-sonnet-4-5": 0.9 + 0.15 + 0.75 + 1.5, "gpt-5": 2.45, "local": 0} {
		if got, known := table.Cost(model, usage, time.Now()); !known || math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: got %v, %v; want %v", model, got, known, want)
		}
	}
	if _, known := table.Cost("unheard-of", harness.Usage{}, time.Time{}); known {
		t.Error("an unknown model has a price")
	}
}

func TestBadFiles(t *testing.T) {
	for content, want := range map[string]string{
		"version = 2\ntiers = 1":                                   "format version 2",
		"[models]\nx = { input = 1 }":                              "output price",
		"[models]\nx = { input = -1, output = 1 }":                 "negative",
		"[models]\nx = { input = nan, output = 1 }":                "not a number",
		"[models]\nx = { input = '$1', output = 1 }":               "prices.toml:2",
		"[models.gpt-5.5]\ninput = 1":                              "unknown key models.gpt-5.5",
		"[models]\nx = {input=1,output=1}\nX = {input=1,output=1}": "same model",
	} {
		if _, err := load(t, content); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestOffPeak(t *testing.T) {
	const entry = "version = 1\n[models]\nm = { input = 4, output = 4, "
	table, err := load(t, entry+`off_peak = 0.25, peak = ["SAT-sun 22:15-02:00", "12:00-13:00"] }`)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		model, at string
		want      float64
	}{
		{"deepseek-flash", "2026-12-21T01:00:00Z", 1.2}, // a Monday
		{"deepseek-flash", "2026-12-21T00:59:59Z", 0.6},
		{"deepseek-flash", "2026-12-21T04:00:00Z", 0.6},
		{"deepseek-flash", "2026-12-25T17:59:00+08:00", 1.2},
		{"deepseek-flash", "2026-12-26T02:00:00Z", 0.6},
		{"deepseek-flash", "0001-01-01T00:00:00Z", 1.2},
		{"m", "2026-12-26T22:14:00Z", 1},
		{"m", "2026-12-27T01:00:00Z", 4},
		{"m", "2026-12-28T01:59:00Z", 4},
		{"m", "2026-12-29T01:59:00Z", 1},
		{"m", "2026-12-29T12:30:00Z", 4},
	} {
		at, err := time.Parse(time.RFC3339, c.at)
		if got, _ := table.Cost(c.model, harness.Usage{OutputTokens: 1e6}, at); err != nil || math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s at %s: got %v, %v; want %v", c.model, c.at, got, err, c.want)
		}
	}
	for _, bad := range []string{
		`off_peak = 0.5`, `peak = ["01:00-02:00"]`, `off_peak = 2, peak = ["01:00-02:00"]`, `off_peak = nan, peak = ["01:00-02:00"]`,
		`off_peak = 0.5, peak = ["01:10-02:00"]`, `off_peak = 0.5, peak = ["weekdays 01:00-02:00"]`, `off_peak = 0.5, peak = [""]`,
	} {
		if _, err := load(t, entry+bad+" }"); !fault.Is(err, fault.Invalid) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
