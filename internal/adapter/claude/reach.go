package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
)

const (
	endpointVariable = "ANTHROPIC_BASE_URL"
	defaultEndpoint  = "https://api.anthropic.com"
)

// reach arranges the way to the model: through the host's relay if a key pays,
// which replaces the key in the credential, and otherwise by what it returns.
func (p plan) reach(host harness.Sandbox, home string) (needs harness.Needs, err error) {
	c := p.credential
	env := map[string]string{}
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	for _, server := range p.servers {
		definition, _ := json.Marshal(server) // it is JSON already, or made of strings
		if url := gjson.GetBytes(definition, "url").Str; url != "" {
			needs.Hosts = append(needs.Hosts, url)
		}
	}
	endpoint := cmp.Or(env[endpointVariable], defaultEndpoint)
	if c.Kind == "api_key" && host.Relay != nil {
		for i, entry := range c.Env {
			// A gateway may want both, and then one relay leads to the other.
			if name, key, _ := strings.Cut(entry, "="); slices.Contains(payingVariables(), name) {
				if endpoint, key, err = host.Reach(endpoint, key); err != nil {
					return needs, err
				}
				c.Env[i] = name + "=" + key
			}
		}
		c.Env = append(c.Env, endpointVariable+"="+endpoint)
		return needs, nil
	}

	hosts, files := []string{endpoint}, []string{}
	switch c.Kind {
	case "plan":
		hosts = append(hosts, defaultEndpoint, "platform.claude.com")
		if c.File != "" {
			needs.Renewed = []string{c.File}
		} else if env[planToken] == "" {
			needs.Writable = []string{filepath.Join(home, "Library/Keychains")}
		}
	case "bedrock":
		hosts = []string{"*.amazonaws.com"}
		files = []string{filepath.Join(home, ".aws"), env["AWS_SHARED_CREDENTIALS_FILE"], env["AWS_WEB_IDENTITY_TOKEN_FILE"]}
	case "vertex":
		hosts = []string{"*.googleapis.com"}
		files = []string{cmp.Or(env["CLOUDSDK_CONFIG"], filepath.Join(home, ".config/gcloud")), env["GOOGLE_APPLICATION_CREDENTIALS"]}
	case "foundry":
		hosts = []string{"*.services.ai.azure.com", "login.microsoftonline.com"}
		files = []string{cmp.Or(env["AZURE_CONFIG_DIR"], filepath.Join(home, ".azure")), env["AZURE_FEDERATED_TOKEN_FILE"]}
	}
	if own := env["ANTHROPIC_"+strings.ToUpper(c.Kind)+"_BASE_URL"]; own != "" {
		hosts = append(hosts, own)
	}
	needs.Hosts = append(needs.Hosts, hosts...)
	needs.Readable = slices.DeleteFunc(files, func(path string) bool { return !filepath.IsAbs(path) })
	return needs, nil
}

// holdsNothing reports whether the CLI's own sandbox, which takes half a second
// to start, has nothing to add to the host's.
func (p plan) holdsNothing(host harness.Sandbox) bool {
	return setup.HoldsNothing(host, p.needs, p.servers) &&
		!slices.ContainsFunc(p.credential.Env, func(entry string) bool { return strings.HasPrefix(entry, "ANTHROPIC_CUSTOM_HEADERS=") })
}
