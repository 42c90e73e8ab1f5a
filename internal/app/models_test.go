package app_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
)

// liveModels lists a harness's models from a server that takes only the key
// "right". It also returns what that was asked.
func liveModels(t *testing.T, name string, live bool, credential string) (names, asked []string, err error) {
	t.Helper()
	calls := make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key")
		if calls <- r.URL.RequestURI() + " " + key; !strings.HasSuffix(key, "right") {
			http.Error(w, "no such key: "+key, http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"data": [{"id": "old", "created": 1}, {"id": "text-embedding-9", "created": 3}, {"id": "new", "created": 2}]}`)
	}))
	defer server.Close()
	setting := "REINS_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	env := []string{"HOME=" + t.TempDir(), credential, setting + "_BASE_URL=" + server.URL, setting + "_COMMAND=" + t.TempDir() + "/none"}
	a, err := app.New(app.Options{Home: t.TempDir(), Dir: t.TempDir(), Environ: env})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	models, err := a.Models(t.Context(), name, live)
	for _, m := range models {
		names = append(names, m.Name)
	}
	for len(calls) > 0 {
		asked = append(asked, <-calls)
	}
	return names, asked, err
}

func TestLiveModels(t *testing.T) {
	for _, c := range []struct{ harness, key, asks, prefix string }{
		{"claude-code", "ANTHROPIC_API_KEY", "/v1/models?limit=1000 right", ""},
		{"claude-code", "ANTHROPIC_AUTH_TOKEN", "/v1/models?limit=1000 Bearer right", ""},
		{"deepseek", "DEEPSEEK_API_KEY", "/models Bearer right", ""},
		{"codex", "OPENAI_API_KEY", "/models Bearer right", ""},
		{"native", "OPENAI_API_KEY", "/v1/models Bearer right", ""},
		{"pi", "ANTHROPIC_API_KEY", "/v1/models?limit=1000 right", "anthropic/"},
		{"hermes", "DEEPSEEK_API_KEY", "/models Bearer right", "deepseek/"},
		{"gemini", "GEMINI_API_KEY", "/v1beta/openai/models Bearer right", ""},
	} {
		names, asked, err := liveModels(t, c.harness, true, c.key+"=right")
		if want := []string{c.prefix + "new", c.prefix + "old"}; err != nil || !slices.Equal(names, want) || !slices.Equal(asked, []string{c.asks}) {
			t.Errorf("%s with %s: got %q by asking %q: %v", c.harness, c.key, names, asked, err)
		}
	}
	if _, _, err := liveModels(t, "codex", true, "OPENAI_API_KEY=wrong"); !fault.Is(err, harness.AuthRequired) || strings.Contains(err.Error(), "wrong") {
		t.Errorf("with a wrong key: %v", err)
	}
	if _, asked, err := liveModels(t, "codex", false, "OPENAI_API_KEY=right"); err != nil || len(asked) > 0 {
		t.Errorf("unasked, it called %q: %v", asked, err)
	}
	if _, asked, err := liveModels(t, "claude-code", true, "CLAUDE_CODE_OAUTH_TOKEN=right"); err != nil || len(asked) > 0 {
		t.Errorf("with a plan's login, it called %q: %v", asked, err)
	}
}
