package codex

import (
	"cmp"

	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/host/llm"
)

// Catalogs names the list of the harness's endpoint. A plan's login is for the CLI alone.
func (a adapter) Catalogs() []llm.Catalog {
	c, base, err := a.payer(readUser(a.getenv), setup.Program{})
	if err != nil || c.Kind == "plan" {
		return nil
	}
	return []llm.Catalog{{Endpoint: llm.Endpoint{
		API: llm.Responses, BaseURL: cmp.Or(base, defaultEndpoint), Key: c.Variable(keyVariable), Billing: c.Billing,
	}}}
}
