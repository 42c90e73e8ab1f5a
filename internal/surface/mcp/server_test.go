package mcp_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/relay"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/surface/guard"
	"github.com/reins/reins/internal/surface/mcp"
	"github.com/reins/reins/internal/testenv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newApp returns an App in a repository whose policy is not yet trusted.
func newApp(t *testing.T) (*app.App, string) {
	dir := t.TempDir()
	setUp := exec.Command("sh", "-c", `mkdir -p .reins/context && echo 'Round once.' > '.reins/context/money rules.md' &&
		printf 'version = 1\n[[command]]\nid = "test"\nrun = "cat done.txt"\n' > .reins/policy.toml &&
		git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm start`)
	setUp.Dir = dir
	must(setUp.Output())
	a := must(app.New(app.Options{Home: t.TempDir(), Dir: dir, Environ: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "REINS_BACKGROUND=off",
	}}))
	t.Cleanup(func() { a.Close() })
	return a, dir
}

func trust(t *testing.T, a *app.App) { must(a.Trust(t.Context(), must(a.Policy(t.Context())).Digest)) }

func newServer(t *testing.T, a *app.App, sets ...string) *mcp.Server {
	s := must(mcp.New(a, sets))
	t.Cleanup(func() { s.Close() })
	return s
}

type client struct {
	t *testing.T
	*sdk.ClientSession
}

// dial connects the SDK's client to whatever serves the other end of a pipe.
func dial(t *testing.T, serve func(net.Conn) error) client {
	near, far := net.Pipe()
	served := make(chan error)
	go func() { served <- serve(far) }()
	c := connect(t, &sdk.IOTransport{Reader: near, Writer: near})
	t.Cleanup(func() {
		c.Close()
		<-served
	})
	return c
}

func connect(t *testing.T, transport sdk.Transport) client {
	return client{t, must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))}
}

func open(t *testing.T, a *app.App, sets ...string) client {
	s := newServer(t, a, sets...)
	return dial(t, func(conn net.Conn) error { return s.Serve(t.Context(), conn, conn) })
}

// want calls a tool, and requires pairs of a path in its answer and a text there.
func (c client) want(tool, args string, pairs ...string) gjson.Result {
	c.t.Helper()
	result := must(c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}))
	answer := gjson.Parse(result.Content[0].(*sdk.TextContent).Text)
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(answer.Get(pair[0]).String(), pair[1]) {
			c.t.Errorf("%s %s: %s lacks %q in %s", tool, args, pair[0], pair[1], answer.Raw)
		}
	}
	return answer
}

func (c client) tools() string {
	var names []string
	for _, tool := range must(c.ListTools(c.t.Context(), nil)).Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func TestDefaultToolsAreFewAndSmall(t *testing.T) {
	a, _ := newApp(t)
	c := open(t, a)
	if got := c.tools(); got != "check context precheck propose recall status task" {
		t.Errorf("tools: %s", got)
	}
	schema := string(must(json.Marshal(must(c.ListTools(t.Context(), nil)).Tools))) + c.InitializeResult().Instructions
	tokens := pack.Tokens(schema)
	if t.Logf("%d bytes, at most %d tokens", len(schema), tokens); tokens >= 1500 {
		t.Error("the limit is 1,500 tokens")
	}
}

func TestNoArgumentDecidesOrNamesAnyone(t *testing.T) {
	a, _ := newApp(t)
	c := open(t, a, mcp.Sets()...)
	for _, tool := range must(c.ListTools(t.Context(), nil)).Tools {
		names := tool.Name + gjson.GetBytes(must(json.Marshal(tool.InputSchema)), "properties.@keys").Raw
		for word := range strings.FieldsSeq("approv accept admit trust promote confirm owner user namespace workspace profile") {
			if strings.Contains(names, word) {
				t.Errorf("%s has %q", names, word)
			}
		}
	}
	c.want("recall", `{"query":"x","owner":"root"}`, "error_code", "invalid_usage", "error", "owner", "remediation", "schema")
}

func TestALessonComesBack(t *testing.T) {
	a, _ := newApp(t)
	c := open(t, a)
	c.want("propose", `{"text":"Never run npm install: it rewrites the pnpm lockfile","type":"warning"}`, "confidence", "hypothesis")
	c.want("recall", `{"query":"lockfile"}`, "results.0.text", "pnpm", "results.0.source_kind", "agent",
		"results.0.provenance", "runtime", "results.0.citations.0.destination", "local")
	c.want("context", `{"task":"update the pnpm lockfile"}`, "prompt", "Never run npm")
	c.want("precheck", `{"command":"npm install"}`, "warnings.0.message", "pnpm")
	c.want("propose", `{"text":"x","cite":"nowhere"}`, "error_code", "invalid_usage")
}

func TestARepoRecordWaitsForAPerson(t *testing.T) {
	a, dir := newApp(t)
	c := open(t, a)
	c.want("propose", `{"text":"Totals are rounded once","to":"repo"}`, "state", "pending")
	if files := must(filepath.Glob(filepath.Join(dir, ".reins", "records", "*"))); len(files) > 0 {
		t.Errorf("a model wrote %v", files)
	}
}

func TestATaskEndsOnlyWithProof(t *testing.T) {
	a, dir := newApp(t)
	c := open(t, a)
	c.want("check", `{}`, "error_code", "untrusted")
	trust(t, a)
	c.want("task", `{"text":"Add the file","kind":"feature"}`, "kind", "feature")
	c.want("check", `{}`, "ok", "false", "remediation", "done.txt")
	if c.want("task", `{"finish":true}`).Get("error_code").Str == "" {
		t.Error("a task was finished without proof")
	}
	must(0, os.WriteFile(filepath.Join(dir, "done.txt"), nil, 0o644))
	c.want("check", `{}`, "ok", "true")
	c.want("status", `{}`, "proof", "current")
	c.want("task", `{"finish":true}`, "state", "complete")
}

func TestOnlyATrustedPolicyIsAResource(t *testing.T) {
	a, _ := newApp(t)
	c := open(t, a)
	if list := must(c.ListResources(t.Context(), nil)).Resources; len(list) > 0 {
		t.Errorf("before trust: %v", list)
	}
	trust(t, a)
	list := must(c.ListResources(t.Context(), nil)).Resources
	if read := must(c.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: list[0].URI})); len(list) != 2 || read.Contents[0].Text != "Round once.\n" {
		t.Errorf("listed %v, read %v", list, read.Contents[0])
	}
	if _, err := c.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "reins://policy/../.git/config"}); err == nil {
		t.Error("a file outside the policy was read")
	}
}

func TestARunGetsTheAccessOfItsRequest(t *testing.T) {
	a, dir := newApp(t)
	must(a.Pause(t.Context(), true, false))
	for write, want := range map[bool]string{false: "context precheck recall status", true: "context precheck propose recall status"} {
		site := run.Site{RunID: "none", Turn: harness.Turn{Dir: dir, Permissions: harness.Permissions{Write: write}}}
		socket := must(relay.Listen(t.Context(), map[string]relay.Handler{
			app.MCPRequest: func(ctx context.Context, conn net.Conn) { mcp.ServeRun(ctx, a, site, conn) },
		}))
		t.Cleanup(func() { socket.Close() })
		c := dial(t, func(conn net.Conn) error { return mcp.Relay(t.Context(), socket.Path, conn, conn) })
		if got := c.tools(); got != want {
			t.Errorf("write %v: %s", write, got)
		}
		c.want("recall", `{"query":"x"}`, "results", "[]")
	}
}

// serveHTTP serves behind the guard, for clients that cannot send a token.
func serveHTTP(t *testing.T) string {
	a, _ := newApp(t)
	trust(t, a)
	g, err := guard.New(a, guard.Options{Token: "secret"})
	if err != nil {
		t.Fatal(err)
	}
	guarded := g.Screen(g.Admit(mcp.Remote(mcp.Sets()), nil))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer secret")
		guarded.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/mcp"
}

func TestHTTP(t *testing.T) {
	c := connect(t, &sdk.StreamableClientTransport{Endpoint: serveHTTP(t)})
	defer c.Close()
	c.want("status", `{}`, "proof", "none")
}

// The suite's other scenarios call fixtures by name, or test what is not offered.
func TestConformance(t *testing.T) {
	node := testenv.Tool(t, "mcp", "node", "bin", "node")
	suite := testenv.Tool(t, "mcp", "node_modules", "@modelcontextprotocol", "conformance", "dist", "index.js")
	url := serveHTTP(t)
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection"} {
		t.Run(scenario, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), node, suite, "server", "--url", url, "--scenario", scenario)
			cmd.Dir, cmd.Env = t.TempDir(), []string{}
			out, err := cmd.CombinedOutput()
			if err != nil || !regexp.MustCompile(`Passed: [1-9].*, 0 failed, 0 warnings`).Match(out) {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
