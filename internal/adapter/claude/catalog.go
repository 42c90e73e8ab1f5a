package claude

import (
	"strings"

	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/host/llm"
)

// Catalogs names the list that the harness's key opens. A plan's login and a
// cloud's credentials are for the CLI alone.
func (a adapter) Catalogs() []llm.Catalog {
	c, err := a.payer(readUser(a.getenv), setup.Program{}, a.cfg.Model)
	if err != nil || c.Kind != "api_key" {
		return nil
	}
	if a.Name() == deepSeek { // whose list is on its OpenAI side
		base := strings.TrimSuffix(strings.TrimRight(a.cfg.BaseURL, "/"), "/anthropic")
		return []llm.Catalog{{Endpoint: llm.Endpoint{API: llm.Chat, BaseURL: base, Key: c.Secrets[0], Billing: c.Billing}}}
	}
	e, err := llm.Resolve("anthropic:any", "", func(name string) string {
		if name == c.Source || name == endpointVariable {
			return c.Variable(name)
		}
		return ""
	})
	if err != nil {
		return nil
	}
	return []llm.Catalog{{Endpoint: e}}
}
