package llm

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/httpcall"
)

// An API is a protocol for calling a model. Its value is the path below the base URL.
type API string

// The protocols.
const (
	Messages  API = "messages"
	Responses API = "responses"
	Chat      API = "chat/completions"
)

// An Endpoint is a model, where it is served, and who pays.
type Endpoint struct {
	API     API
	Model   string // as the service names it
	BaseURL string // the API's path follows it
	Key     string // empty for a server that needs none
	Billing harness.Billing

	guessed bool // nobody named the API
}

// A provider is what a prefix of a model's name selects.
type provider struct {
	api              API
	home, homeSetter string // the usual base URL, and the variable that moves it
	keys             []string
	needsKey         bool // at home
}

const bearerVariable = "ANTHROPIC_AUTH_TOKEN"

func providerNamed(name string) (provider, bool) {
	switch strings.ToLower(name) {
	case "anthropic":
		return provider{Messages, "https://api.anthropic.com", "ANTHROPIC_BASE_URL", []string{"ANTHROPIC_API_KEY", bearerVariable}, true}, true
	case "openai":
		return provider{Responses, "https://api.openai.com", "OPENAI_BASE_URL", []string{"OPENAI_API_KEY"}, true}, true
	case "ollama":
		return provider{Chat, "http://localhost:11434", "", []string{"OLLAMA_API_KEY"}, false}, true
	case "chat":
		return provider{Chat, "", "OPENAI_BASE_URL", []string{"OPENAI_API_KEY"}, false}, true
	}
	return provider{}, false
}

// guessProvider goes by a model's name. Away from OpenAI it takes Chat Completions,
// which nearly every compatible server has.
func guessProvider(model, openAIBase string) string {
	model = strings.ToLower(model)
	reasoner := len(model) > 1 && model[0] == 'o' && model[1] >= '1' && model[1] <= '9'
	switch {
	case strings.HasPrefix(model, "claude"):
		return "anthropic"
	case strings.HasPrefix(openAIBase, "https://api.openai.com"), openAIBase == "" && (reasoner || strings.HasPrefix(model, "gpt-")):
		return "openai"
	}
	return "chat"
}

// Resolve finds the endpoint of a model, whose name may start with anthropic:,
// openai:, ollama: or chat:. An empty baseURL means the provider's own.
func Resolve(model, baseURL string, getenv func(string) string) (Endpoint, error) {
	prefix, name, _ := strings.Cut(strings.TrimSpace(model), ":")
	p, named := providerNamed(prefix)
	if !named {
		name = strings.TrimSpace(model)
		p, _ = providerNamed(guessProvider(name, cmp.Or(baseURL, getenv("OPENAI_BASE_URL"))))
	}
	if name == "" {
		return Endpoint{}, fault.New(harness.NotInstalled, "no model is configured").
			Fix("Set REINS_NATIVE_MODEL to a model such as claude-sonnet-5-5, gpt-5.5 or ollama:qwen3.")
	}
	if baseURL == "" && p.homeSetter != "" {
		baseURL = getenv(p.homeSetter)
	}
	if baseURL = cmp.Or(strings.TrimSpace(baseURL), p.home); baseURL == "" {
		return Endpoint{}, fault.New(harness.NotInstalled, "nothing says where the model %q is served", name).
			Fix("Put anthropic:, openai: or ollama: before its name, or set REINS_NATIVE_BASE_URL to its server.")
	}
	base, err := url.Parse(baseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.User != nil || base.RawQuery != "" {
		return Endpoint{}, fault.New(fault.Invalid, "the model's base URL is not a plain http or https address").
			Fix("Write it as http://localhost:8080/v1, with no password or query. The key goes in %s.", p.keys[0])
	}
	// People write a base URL with and without its version.
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/"+string(p.api))
	if base.Path == "" || p.api == Messages && !strings.HasSuffix(base.Path, "/v1") {
		base.Path += "/v1"
	}

	e := Endpoint{API: p.api, Model: name, BaseURL: base.String(), Billing: harness.Billing{Kind: "none", Source: base.Host}, guessed: !named}
	for _, variable := range p.keys {
		if e.Key = strings.TrimSpace(getenv(variable)); e.Key != "" {
			e.Billing = harness.Billing{Kind: "api_key", Source: variable}
			return e, nil
		}
	}
	if p.needsKey && "https://"+base.Host == p.home {
		return Endpoint{}, fault.New(harness.AuthRequired, "there is no key for the model %s", name).Fix("Set %s.", p.keys[0])
	}
	return e, nil
}

// header carries the key, and the version of the API if it has one.
func (e Endpoint) header(api API) http.Header {
	h := httpcall.Bearer(e.Key)
	if api != Messages {
		return h
	}
	if e.Key != "" && e.Billing.Source != bearerVariable {
		h = http.Header{"X-Api-Key": {e.Key}}
	}
	h.Set("Anthropic-Version", "2023-06-01")
	return h
}
