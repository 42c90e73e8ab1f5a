package claude

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/config"
)

const (
	credentialsFile = ".credentials.json"
	planToken       = "CLAUDE_CODE_OAUTH_TOKEN"
	signIn          = "Sign in with `claude auth login`, set ANTHROPIC_API_KEY, or turn on Bedrock, Vertex or Foundry; REINS_CLAUDE_CODE_AUTH chooses among them."
)

// A cloud is a provider that one variable switches on.
type cloud struct {
	kind              string
	settings, secrets []string
}

func clouds() []cloud {
	return []cloud{
		{"bedrock", []string{
			"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_ROLE_ARN",
			"AWS_ROLE_SESSION_NAME", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
			"AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "AWS_CA_BUNDLE", "AWS_EC2_METADATA_DISABLED",
		}, []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_CONTAINER_AUTHORIZATION_TOKEN"}},
		{"vertex", []string{
			"CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CONFIG",
		}, nil},
		{"foundry", []string{
			"ANTHROPIC_FOUNDRY_RESOURCE", "AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_FEDERATED_TOKEN_FILE", "AZURE_CONFIG_DIR",
		}, []string{"ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "AZURE_CLIENT_SECRET"}},
	}
}

// payingVariables change who pays when the CLI finds them set.
func payingVariables() []string {
	return []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", planToken,
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
	}
}

func (u user) credential(cfg config.Harness, program setup.Program) (*setup.Credential, error) {
	endpoint := cmp.Or(cfg.BaseURL, u.variable(endpointVariable))
	cloud := u.cloud(cfg.BaseURL)
	c := setup.Choose(cfg.Auth, setup.OwnEndpoint(endpoint, "api.anthropic.com"), cloud, u.plan(),
		u.fromVariables("api_key", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"))
	if auth := cmp.Or(cfg.Auth, "auto"); c == nil && (auth != "auto" || !program.Custom) {
		return nil, fault.New(harness.AuthRequired, "%s has no credential (auth is %s)", name, auth).Fix(signIn)
	}
	c = cmp.Or(c, &setup.Credential{Billing: harness.Billing{Kind: "none", Source: "the command " + program.Path}})
	if endpoint != "" && c != cloud {
		c.Env = append(c.Env, endpointVariable+"="+endpoint)
	}
	if c.Kind != "plan" { // a header can hold a key
		c.Env = append(c.Env, setup.Forward(u.variable, "ANTHROPIC_CUSTOM_HEADERS")...)
	}
	c.Env = append(c.Env, setup.Forward(u.variable, "ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_FABLE_MODEL",
		"ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL")...)
	return c, nil
}

// fromVariables is nil if none of the secrets is set. The first names the source.
func (u user) fromVariables(kind string, secrets ...string) *setup.Credential {
	env := setup.Forward(u.variable, secrets...)
	if len(env) == 0 {
		return nil
	}
	c := &setup.Credential{Billing: harness.Billing{Kind: kind}, Env: env}
	for _, kv := range env {
		variable, value, _ := strings.Cut(kv, "=")
		c.Source, c.Secrets = cmp.Or(c.Source, variable), append(c.Secrets, value)
	}
	return c
}

func (u user) cloud(endpoint string) *setup.Credential {
	for _, provider := range clouds() {
		upper := strings.ToUpper(provider.kind)
		toggle, address := "CLAUDE_CODE_USE_"+upper, "ANTHROPIC_"+upper+"_BASE_URL"
		if !slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(u.variable(toggle))) {
			continue
		}
		c := cmp.Or(u.fromVariables(provider.kind, provider.secrets...), &setup.Credential{})
		c.Billing = harness.Billing{Kind: provider.kind, Source: toggle}
		c.Env = append(c.Env, setup.Forward(u.variable, append(provider.settings, toggle, "CLAUDE_CODE_SKIP_"+upper+"_AUTH")...)...)
		if endpoint := cmp.Or(u.variable(address), endpoint); endpoint != "" {
			c.Env = append(c.Env, address+"="+endpoint)
		}
		return c
	}
	return nil
}

func (u user) plan() *setup.Credential {
	if c := u.fromVariables("plan", planToken); c != nil {
		return c
	}
	// This leaves the login where the user keeps it, so that the CLI renews it
	// under its own lock. The empty value means the default place.
	c := &setup.Credential{Env: []string{"CLAUDE_SECURESTORAGE_CONFIG_DIR="}}
	if u.getenv("CLAUDE_CONFIG_DIR") != "" {
		c.Env[0] += u.home
	}
	switch file := filepath.Join(u.home, credentialsFile); {
	case setup.ReadJSON(file).Get("claudeAiOauth").IsObject():
		c.File, c.Billing = file, harness.Billing{Kind: "plan", Source: file}
	case runtime.GOOS == "darwin" && u.state.Get("oauthAccount").IsObject() && !u.state.Get("primaryApiKey").Exists():
		c.Billing = harness.Billing{Kind: "plan", Source: "the macOS keychain"}
	default:
		return nil
	}
	return c
}
