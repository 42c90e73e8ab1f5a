package codex

import (
	"cmp"
	"path/filepath"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
)

const (
	authFile    = "auth.json"
	keyVariable = "CODEX_API_KEY" // the one that `codex exec` reads
	signIn      = "Sign in with `codex login` or set OPENAI_API_KEY; REINS_CODEX_AUTH chooses between them."
)

var keyVariables = []string{keyVariable, "OPENAI_API_KEY"}

// payer returns the credential that pays, and the user's own endpoint if there is one.
func (a adapter) payer(own user, program setup.Program) (c *setup.Credential, endpoint string, err error) {
	endpoint = cmp.Or(a.cfg.BaseURL, a.getenv("OPENAI_BASE_URL"))
	c, err = own.credential(cmp.Or(a.cfg.Auth, "auto"), endpoint, program)
	return c, endpoint, err
}

func (u user) credential(auth, endpoint string, program setup.Program) (*setup.Credential, error) {
	file := filepath.Join(u.home, authFile)
	saved := setup.ReadJSON(file)
	savedKey, mode := saved.Get("OPENAI_API_KEY").Str, saved.Get("auth_mode").Str

	var plan, key *setup.Credential
	if saved.Get("tokens").IsObject() && mode != "apikey" && (savedKey == "" || mode != "") {
		plan = &setup.Credential{Billing: harness.Billing{Kind: "plan", Source: file}, File: file}
		savedKey = ""
	}
	for _, source := range [][2]string{{keyVariable, u.getenv(keyVariable)}, {"OPENAI_API_KEY", u.getenv("OPENAI_API_KEY")}, {file, savedKey}} {
		if value := source[1]; key == nil && value != "" {
			key = &setup.Credential{
				Billing: harness.Billing{Kind: "api_key", Source: source[0]},
				Env:     []string{keyVariable + "=" + value}, Secrets: []string{value},
			}
		}
	}
	ownEndpoint := setup.OwnEndpoint(endpoint, "api.openai.com")
	// The keyring is keyed by folder, so a private folder cannot reach it.
	if store := u.settings["cli_auth_credentials_store"]; (store == "keyring" || store == "auto") && !saved.Exists() && auth != "api_key" && !ownEndpoint {
		return nil, fault.New(harness.AuthRequired, "codex may keep its login in the system keyring, which a run cannot use").
			Fix(`Set cli_auth_credentials_store = "file" in %s and run codex login, or set REINS_CODEX_AUTH=api_key to pay by key.`, u.file)
	}
	if c := setup.Choose(auth, ownEndpoint, nil, plan, key); c != nil {
		return c, nil
	}
	switch {
	case auth == "auto" && ownEndpoint:
		return &setup.Credential{Billing: harness.Billing{Kind: "none", Source: "the base URL, with no key"}}, nil
	case auth == "auto" && program.Custom:
		return &setup.Credential{Billing: harness.Billing{Kind: "none", Source: "the command " + program.Path}}, nil
	}
	return nil, fault.New(harness.AuthRequired, "%s has no credential (auth is %s)", name, auth).Fix(signIn)
}

// provider returns the settings that send model calls to the user's endpoint.
func provider(endpoint string, c *setup.Credential) table {
	if endpoint == "" || c.Kind == "plan" && !setup.OwnEndpoint(endpoint, "api.openai.com") {
		return nil
	}
	// Reins retries rate limits; these bound the wait for other failures to seconds.
	settings := table{"name": "reins", "base_url": endpoint, "request_max_retries": 1, "stream_max_retries": 4}
	switch c.Kind {
	case "plan":
		settings["requires_openai_auth"] = true
	case "api_key":
		settings["env_key"] = keyVariable
	}
	return table{"model_provider": "reins", "model_providers": table{"reins": settings}}
}
