package config_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/config"
)

func home(t *testing.T, file string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func noVariables(string) string { return "" }

func TestVariableBeatsFileBeatsDefault(t *testing.T) {
	dir := home(t, "\ufeff[Run]\r\nTimeout = \"90S\"\r\n\r\nidle = '1m'\r\n[harness.claude-code]\r\nmodel = 'saved'\r\nauth = 'PLAN'")
	env := map[string]string{"REINS_RUN_IDLE": "5s", "REINS_CODEX_MODEL": "given"}
	c, err := config.Load(dir, func(name string) string { return env[name] }, "codex", "claude-code")
	if err != nil {
		t.Fatal(err)
	}
	if c.Run.Timeout != 90*time.Second || c.Run.Idle != 5*time.Second || c.Run.Retries != 3 {
		t.Errorf("run settings: %+v", c.Run)
	}
	if c.Harness["codex"].Model != "given" || c.Harness["claude-code"].Model != "saved" || c.Harness["claude-code"].Auth != "plan" {
		t.Errorf("harness settings: %+v", c.Harness)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"\n\nowner = me":                     "config.toml:3",
		"[run]\ntimout = '1s'":               `no setting "run.timout"`,
		"[run]\ntimeout = -90":               `run.timeout cannot be "-90"`,
		"[run]\nretries = -1":                `run.retries cannot be "-1"`,
		"[run]\ntimeout = 0":                 `run.timeout cannot be "0"`,
		"[sandbox.hidden]\npath = '/x'":      "sandbox.hidden cannot be",
		"owner = 'a'\nOwner = 'b'":           "owner is set twice",
		"run = 3":                            "run is a table",
		"owner = ['a']":                      "owner cannot be",
		"version = 2":                        "format version 2",
		"[harness.codex]\nbase_url = 'here'": "harness.codex.base_url cannot be",
	} {
		_, err := config.Load(home(t, file), noVariables)
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestZeroTurnsOffWhatIsOffByDefault(t *testing.T) {
	dir := home(t, "[run]\ntool_cache = '10m'")
	if err := config.Set(dir, "run.tool_cache", "0"); err != nil {
		t.Fatal(err)
	}
	if c, err := config.Load(dir, noVariables); err != nil || c.Run.ToolCache != 0 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestSettingsShowNoCredential(t *testing.T) {
	const secret = "tr0ub4dor-and-3"
	c, err := config.Load(home(t, strings.ReplaceAll(`
		sandbox.wrapper = ['box', '--token', 'SECRET']
		harness.mine.env = ['LEVEL=debug', 'DB=postgres://me:SECRET@db/x', 'MY_KEY=SECRET']
		mcp.issues.args = ['serve', '--api-key=SECRET']
		mcp.issues.env.KEY = 'SECRET'`, "SECRET", secret)), noVariables)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range c.Settings() {
		if strings.Contains(s.Value, secret) {
			t.Errorf("%s shows %s", s.Key, s.Value)
		}
	}
}

func TestSetKeepsTheRestOfTheFile(t *testing.T) {
	dir := home(t, "# mine\n[run] # limits\nretries = 1 # few\nallowlist = [\n 'a',\n]\n[harness.codex]")
	for _, kv := range [][2]string{
		{"run.retries", "5"}, {"run.allowlist", "x, y"}, {"run.idle", "90s"}, {"owner", "me"},
		{"harness.codex.model", "m"}, {"mcp.docs.command", "serve"},
	} {
		if err := config.Set(dir, kv[0], kv[1]); err != nil {
			t.Fatal(err)
		}
	}
	for _, kv := range [][2]string{{"run.retries", "many"}, {"run.nope", "1"}, {"run", "1"}, {"version", "1"}, {"run..idle", "1s"}} {
		if err := config.Set(dir, kv[0], kv[1]); !fault.Is(err, fault.Invalid) {
			t.Errorf("Set(%q, %q) = %v", kv[0], kv[1], err)
		}
	}
	got, _ := os.ReadFile(filepath.Join(dir, "config.toml"))
	want := "owner = 'me'\n# mine\n[run] # limits\nidle = '90s'\nretries = 5 # few\nallowlist = ['x', 'y']\n" +
		"[harness.codex]\nmodel = 'm'\n\n[mcp.docs]\ncommand = 'serve'\n"
	if string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAnyTextSurvivesSetAndLoad(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "'", `"`, `\`, "\n", "#", "[x]", " = ", "é", "\t", "\x00"}
	keys := []string{"owner", "harness.codex.model", "harness.my agent.command"}
	dir, want := t.TempDir(), map[string]string{}
	for range 100 {
		key, value := keys[random.IntN(len(keys))], "<"
		for range random.IntN(6) {
			value += pieces[random.IntN(len(pieces))]
		}
		want[key] = value + ">"
		if err := config.Set(dir, key, want[key]); err != nil {
			t.Fatalf("Set(%q, %q): %v", key, want[key], err)
		}
		c, err := config.Load(dir, noVariables)
		if err != nil {
			t.Fatal(err)
		}
		for key, value := range want {
			if !slices.ContainsFunc(c.Settings(), func(s config.Setting) bool { return s.Key == key && s.Value == value }) {
				t.Fatalf("%s is no longer %q", key, value)
			}
		}
	}
}
