//go:build unix

package native

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testenv"
	"github.com/reins/reins/internal/testenv/modeltest"
)

func TestFileTools(t *testing.T) {
	r := newRig(t)
	r.plant("work/dos.txt", "\uFEFFone\r\ntwo\r\ntwo\r\n")
	r.plant("work/binary", "a\x00b")
	must(t, syscall.Mkfifo(r.path("work/pipe"), 0o600))
	const odd = "new dir/-$(touch x) 'é'.txt"
	r.steps(
		step{"Read", object{"file_path": "dos.txt"}, "1\tone\n2\ttwo\n3\ttwo"},
		step{"Read", object{"file_path": r.path("work/dos.txt"), "offset": "2", "limit": 1}, "2\ttwo\n[the file goes on at offset 3]"},
		step{"Read", object{"file_path": "binary"}, "!not a UTF-8 text file"},
		step{"Read", object{"file_path": "pipe"}, "!not a file"},
		step{"Read", object{"path": "dos.txt"}, `!needs the text field "file_path"`},
		step{"Read", object{"file_path": "a\x00"}, "!no NUL"},
		step{"Edit", object{"file_path": "dos.txt", "old_string": "two", "new_string": "2"}, "!2 times"},
		step{"Edit", object{"file_path": "dos.txt", "old_string": "six", "new_string": "6"}, "!not in the file"},
		step{"Edit", object{"file_path": "dos.txt", "old_string": "one\ntwo", "new_string": "1\n1.5\n2"}, "Saved dos.txt."},
		step{"Write", object{"file_path": odd, "content": "$HOME\n"}, "Saved " + odd + "."},
		step{"Write", object{"file_path": "../lost", "content": "x"}, "!outside the workspace"},
		step{"Teleport", object{}, "!no tool"},
	)
	if got := r.file("work/dos.txt"); got != "\uFEFF1\r\n1.5\r\n2\r\ntwo\r\n" {
		t.Errorf("the edit left %q", got)
	}
	if info, err := os.Stat(r.path("work/dos.txt")); err != nil || info.Mode().Perm() != 0o700 || r.file("work/"+odd) != "$HOME\n" {
		t.Errorf("a mode or a new file is wrong: %v", err)
	}
}

func TestSearchTools(t *testing.T) {
	r := newRig(t)
	for name, content := range map[string]string{".gitignore": "*.log\n", "a.go": "Needle\n", "sub/b.go": "hay\nneedle: 1\n", "sub/c.txt": "needle\n", "sub/d.log": "needle\n"} {
		r.plant("work/"+name, content)
	}
	r.plant("temp/plain/e.go", "needle\n")
	r.steps(
		step{"Glob", object{"pattern": "**/*.go"}, "a.go\nsub/b.go"},
		step{"Glob", object{"pattern": "*", "path": "sub"}, "sub/b.go\nsub/c.txt"},
		step{"Glob", object{"pattern": "*.go", "path": "../temp/plain"}, r.path("temp/plain/e.go")},
		step{"Glob", object{"pattern": "*", "path": "absent"}, "!absent"},
		step{"Grep", object{"pattern": "ne+dle", "glob": "*.go", "ignore_case": true}, "a.go:1:Needle\nsub/b.go:2:needle: 1"},
		step{"Grep", object{"pattern": "needle", "path": "sub"}, "sub/b.go:2:needle: 1\nsub/c.txt:1:needle"},
		step{"Grep", object{"pattern": "needle", "path": "sub/d.log"}, "sub/d.log:1:needle"},
		step{"Grep", object{"pattern": "needle", "path": "../temp/plain"}, r.path("temp/plain/e.go") + ":1:needle"},
		step{"Grep", object{"pattern": "--help"}, "Nothing matches."},
		step{"Grep", object{"pattern": "["}, "!fatal"},
	)
}

func TestHiddenMatchesLeaveRoomForOthers(t *testing.T) {
	r := newRig(t)
	r.DenyTools = []string{"Read(hidden)"}
	r.plant("work/hidden", strings.Repeat("needle\n", maxResult/4))
	r.plant("work/shown", "needle\n")
	r.steps(step{"Grep", object{"pattern": "needle"}, "shown:1:needle"})
}

func TestFileToolsActInsideTheSandbox(t *testing.T) {
	r := newRig(t)
	r.plant("user/.ssh/id_ed25519", "planted-secret")
	r.plant("user/notes", "untouched")
	must(t, os.Symlink(r.path("user"), r.path("work/link")))
	_, err := r.run(t.Context(),
		calling("Read", object{"file_path": "link/.ssh/id_ed25519"}),
		calling("Grep", object{"pattern": "plant", "path": "../user"}),
		calling("Edit", object{"file_path": "link/notes", "old_string": "untouched", "new_string": "x"}),
		calling("Write", object{"file_path": "link/notes", "content": "x"}),
		modeltest.Turn{Say: "done"})
	if err != nil || r.model.Saw("planted-secret") || r.file("user/notes") != "untouched" {
		t.Errorf("%v; the tools gave %+v", err, r.of(harness.EventToolResult))
	}
}

func TestCommands(t *testing.T) {
	r := newRig(t)
	r.SecretEnv = []string{"NAMED=value"}
	r.steps(
		step{"Bash", object{"command": `echo "$NAMED,$ANTHROPIC_API_KEY"; echo kept > "$SCRATCH/f"`}, "value,"},
		step{"Bash", object{"command": `cat "$SCRATCH/f"`}, "kept"},
		step{"Bash", object{"command": "echo no >&2; exit 3"}, "!no\nexit status 3"},
		step{"Bash", object{"command": "sleep 600", "timeout": 1}, "!stopped after 1ms"},
		step{"Bash", object{"command": "seq 500000; false"}, "!\n500000\n"},
	)
	results := r.of(harness.EventToolResult)
	if *results[0].ExitCode != 0 || *results[2].ExitCode != 3 || len(results[4].Text) > maxResult+100 {
		t.Errorf("got %.500v", results)
	}
}

func TestWebToolsNeedTheFullNetwork(t *testing.T) {
	r := newRig(t)
	testenv.Program(t, "curl")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch req.URL.Path {
		case "/page":
			fmt.Fprint(w, `<html><script>hidden</script><h1>Tea &amp; cake</h1><a href="/more">more</a>`)
		case "/old":
			http.Redirect(w, req, "/page", http.StatusFound)
		case "/away":
			http.Redirect(w, req, "http://"+strings.Replace(req.Host, "127.0.0.1", "localhost", 1), http.StatusFound)
		case "/search":
			fmt.Fprintf(w, `{"results":[{"title":%q,"url":"u","content":"c"}]}`, req.FormValue("q"))
		default:
			http.NotFound(w, req)
		}
	}))
	defer site.Close()
	r.tuning.SearchURL = site.URL
	r.steps(step{"WebFetch", object{"url": site.URL}, "!no tool"}, step{"WebSearch", object{"query": "q"}, "!no tool"})
	r.Network = harness.NetworkFull
	r.steps(
		step{"WebFetch", object{"url": site.URL + "/old"}, "Tea & cake\nmore (/more)"},
		step{"WebFetch", object{"url": site.URL + "/away"}, "!has moved to http://localhost"},
		step{"WebFetch", object{"url": site.URL + "/absent"}, "!HTTP 404"},
		step{"WebFetch", object{"url": "file://" + r.Dir}, "!not an http"},
		step{"WebSearch", object{"query": "a&b c"}, "a&b c\nu\nc"},
	)
}

func TestListsAndRulesComeBeforeATool(t *testing.T) {
	r := newRig(t)
	r.plant("work/sub/.env", "needle\n")
	r.plant("work/ruled", "needle\n")
	r.plant("work/open", "needle\n")
	r.DenyTools = []string{"read(.env)", "Edit(sub/**)", "Glob"}
	r.Gate.Ask = func(_ context.Context, use harness.ToolUse) (string, error) {
		if slices.Contains(slices.Concat(use.Reads, use.Writes), r.path("work/ruled")) || use.Command == "rm ruled" {
			return "", errors.New("a rule forbids it")
		}
		return "mind the step", nil
	}
	r.steps(
		step{"Read", object{"file_path": "sub/../sub/.env"}, "!does not allow sub/.env"},
		step{"Write", object{"file_path": "sub/new", "content": "x"}, "!does not allow"},
		step{"Glob", object{"pattern": "*"}, "!no tool"},
		step{"Write", object{"file_path": "ruled", "content": "x"}, "!a rule forbids it"},
		step{"Bash", object{"command": "rm ruled"}, "!a rule forbids it"},
		step{"Grep", object{"pattern": "needle"}, "open:1:needle"},
	)
	if r.file("work/ruled") != "needle\n" || r.file("work/sub/new") != "" || !r.model.Saw("mind the step") {
		t.Error("a refused call acted, or advice was lost")
	}
}

func TestCommandPatterns(t *testing.T) {
	allow, deny := []string{"git *", "go test:*"}, []string{"git push *"}
	for line, want := range map[string][2]bool{ // with both lists, and with the denial alone
		"git status && go test ./... 2>/dev/null": {true, true},
		"git":                    {true, true},
		"gitk":                   {false, true},
		"git log | less":         {false, true},
		"git log $(date)":        {false, true},
		"git log > file":         {false, true},
		"GIT_PAGER=x git log":    {false, true},
		"git push":               {false, false},
		"git 'push' origin":      {false, false},
		"/usr/bin/git push":      {false, false},
		"sh -c 'git push -f'":    {false, false},
		"git $VERB":              {false, false},
		"git log 'not closed":    {false, false},
		`git commit -m "$WORDS"`: {true, true},
	} {
		if got := [2]bool{checkCommand(line, allow, deny) == nil, checkCommand(line, nil, deny) == nil}; got != want {
			t.Errorf("%s: allowed is %v, want %v", line, got, want)
		}
	}
}

func TestPathPatterns(t *testing.T) {
	for pair, want := range map[string]bool{
		".env a/.env": true, "*.pem a/b.pem": true, "secrets/ a/secrets/b": true, "./src/** src/a/b": true, "/src src/a": true,
		"/work/src/*.go src/a.go": true, "//etc/** /etc/hosts": true, "**/*.pem /etc/a.pem": true,
		"src/** a/src/b": false, "src /elsewhere/src": false, ".env a.env": false,
	} {
		pattern, path, _ := strings.Cut(pair, " ")
		if got := matchPath(pattern, path, "/work"); got != want {
			t.Errorf("%s matches %s: %v", pattern, path, got)
		}
	}
}

func TestMCPOverHTTP(t *testing.T) {
	r := newRig(t)
	server := mcp.NewServer(&mcp.Implementation{Name: "sums"}, nil)
	type pair struct{ A, B int }
	for _, name := range []string{"add.two", "other"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, p pair) (*mcp.CallToolResult, any, error) {
			if p.A < 0 {
				return nil, nil, errors.New("too small")
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(p.A + p.B)}}}, nil, nil
		})
	}
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer site.Close()
	r.MCPServers, r.Servers = []string{"sums"}, map[string]harness.MCPServer{"sums": {URL: site.URL}}
	r.AllowTools, r.DenyTools = []string{"mcp__sums"}, []string{"mcp__sums__other"}
	r.steps(step{"mcp__sums__add_two", pair{1, 2}, "3"}, step{"mcp__sums__add_two", pair{-1, 2}, "!too small"})
	if got := r.model.Requests()[0].Tools(); !slices.Equal(got, []string{"mcp__sums__add_two"}) {
		t.Errorf("the model was offered %q", got)
	}
}

func TestMCPServerThatDoesNotStart(t *testing.T) {
	r := newRig(t)
	r.MCPServers = []string{"broken"}
	r.Servers = map[string]harness.MCPServer{"broken": {Command: "sh", Args: []string{"-c", "echo x > ../user/f; echo no-database >&2; exit 1"}}}
	if _, err := r.run(t.Context()); !fault.Is(err, harness.Crashed) || !strings.Contains(err.Error(), "no-database") || r.file("user/f") != "" {
		t.Errorf("got %v", err)
	}
	r.MCPServers, r.Servers[ownServer] = []string{ownServer}, r.Servers["broken"]
	if r.steps(); len(r.of(harness.EventNotice)) != 1 {
		t.Error("the run did not say that it had no memory")
	}
}
