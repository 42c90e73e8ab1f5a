package setup

import (
	"cmp"
	"strings"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/host/llm"
)

// AnyModel is a turn for choosing an endpoint when no model need be known.
func AnyModel(cfg config.Harness) harness.Turn {
	return harness.Turn{Settings: harness.Settings{Model: cmp.Or(cfg.Model, "any")}}
}

// Catalog is the list of the endpoint's provider.
func (e Endpoint) Catalog() llm.Catalog {
	c := llm.Catalog{Endpoint: llm.Endpoint{API: llm.Chat, BaseURL: e.URL, Key: e.Key, Billing: e.Billing}}
	if e.Provider != Custom && e.Provider != "" {
		c.Prefix = e.Provider + "/"
	}
	if e.Provider == "anthropic" {
		c.API, c.BaseURL = llm.Messages, e.URL+"/v1"
	}
	return c
}

// Variable returns the value that the credential gives the CLI under a name.
func (c *Credential) Variable(name string) string {
	for _, entry := range c.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
