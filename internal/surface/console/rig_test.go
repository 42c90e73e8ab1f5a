//go:build unix

package console_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/surface/api"
	"github.com/reins/reins/internal/surface/console"
	"github.com/reins/reins/internal/surface/guard"
	"github.com/reins/reins/internal/testenv"
)

const (
	token    = "a-token-for-these-tests-alone"
	patience = 2 * time.Minute // before something that never happens fails its test
)

// A site is a whole server over a small repository with a bug in it.
type site struct {
	testing.TB
	app       *app.App
	options   app.Options
	guard     *guard.Guard
	url, dir  string
	gate      string // a slow agent goes on once this file exists
	remote    string // another origin, which nothing may call
	daysEarly int    // how far the App's clock is behind
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSite(t testing.TB, readOnly bool, settings ...string) *site {
	root := t.TempDir()
	remote := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a page asked another origin for %s", r.URL) }))
	t.Cleanup(remote.Close)
	s := &site{TB: t, dir: filepath.Join(root, "shop"), gate: filepath.Join(root, "gate"), remote: remote.URL}
	s.write("total.sh", buggyTotal)
	s.write("test.sh", totalTest)
	s.write("total_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n\tif total(1999, 15) != 1699 {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n")
	// Only these programs are on PATH, so that no vendor's agent is found.
	for _, name := range []string{"git", "sh"} {
		if err := os.Symlink(testenv.Program(t, name), filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{"PATH=" + root, "HOME=" + root, "REINS_OWNER=you", "REINS_BACKGROUND=off", "REINS_SANDBOX_MODE=off", "REINS_SERVE_RATE=0",
		"SCRIPTED_GATE=" + s.gate}
	env = append(env, settings...)
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm start")
	git.Dir, git.Env = s.dir, env
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s.options = app.Options{
		Home: filepath.Join(root, "home"), Dir: s.dir, Environ: env, Harnesses: scriptedAgents(),
		Now: func() time.Time { return time.Now().AddDate(0, 0, -s.daysEarly) },
	}
	s.app = must(app.New(s.options))
	s.guard = must(guard.New(s.app, guard.Options{Token: token, ReadOnly: readOnly}))
	server := httptest.NewServer(must(api.New(s.app, s.guard, api.Options{Console: console.Handler()})))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		s.app.Close()
	})
	s.url = server.URL
	return s
}

func (s *site) write(name, content string) {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		s.Fatal(err)
	}
}

func (s *site) read(name string) string { return string(must(os.ReadFile(filepath.Join(s.dir, name)))) }

// get fetches a page without a browser.
func (s *site) get(path string) (status int, page string) {
	req := must(http.NewRequestWithContext(s.Context(), http.MethodGet, s.url+path, nil))
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

// A tab is Chromium on a site. It fails the test on any error in the browser's
// console, and on any request that leaves the origin.
type tab struct {
	*site
	page *rod.Page

	mu       sync.Mutex
	problems []string
}

func (s *site) browse() *tab {
	program := testenv.Program(s, "chromium")
	chromium.start.Do(func() { startChromium(program) })
	window := chromium.browser.MustIncognito()
	ctx, cancel := context.WithCancel(context.Background())
	b := &tab{site: s, page: window.MustPage().Context(ctx).WithPanic(func(err any) { s.Fatalf("%v\n%s", err, debug.Stack()) })}
	must(true, proto.EmulationSetFocusEmulationEnabled{Enabled: true}.Call(b.page))
	go b.page.EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			b.note("exception: %s", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.LogEntryAdded) {
			if e.Entry.Level == proto.LogLogEntryLevelError {
				b.note("%s %s", e.Entry.Text, e.Entry.URL)
			}
		},
		func(e *proto.NetworkRequestWillBeSent) {
			if !strings.HasPrefix(e.Request.URL, s.url+"/") && !strings.HasPrefix(e.Request.URL, "data:") {
				b.note("a request left for %s", e.Request.URL)
			}
		},
	)()
	s.Cleanup(func() {
		for _, problem := range b.takeProblems() {
			s.Error(problem)
		}
		cancel()
		window.MustClose()
	})
	b.resize(1280, 800)
	return b
}

// signedIn follows the link that `reins ui` opens.
func (s *site) signedIn() *tab {
	b := s.browse()
	b.page.MustNavigate(s.url + "/signin#" + s.guard.Ticket())
	b.see("main", "Needs you")
	return b
}

func (b *tab) note(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.problems = append(b.problems, fmt.Sprintf(format, args...))
}

func (b *tab) takeProblems() (problems []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	problems, b.problems = b.problems, nil
	return problems
}

// refused expects that the browser has logged one answer with a status, and nothing else.
func (b *tab) refused(status int) {
	b.Helper()
	var problems []string
	// The log reaches the test apart from the page, and may come after it.
	for poll, deadline := time.Tick(20*time.Millisecond), time.Now().Add(patience); problems == nil && time.Now().Before(deadline); <-poll {
		problems = b.takeProblems()
	}
	if len(problems) != 1 || !strings.Contains(problems[0], fmt.Sprint("status of ", status)) {
		b.Errorf("want one answer of %d, got %q", status, problems)
	}
}

func (b *tab) resize(width, height int) { b.page.MustSetViewport(width, height, 1, false) }

func (b *tab) open(path string) { b.page.MustNavigate(b.url + path).MustWaitLoad() }

// until waits for a function to return true in a page that has loaded.
func (b *tab) until(what, function string, args ...any) {
	b.Helper()
	script := "(...args) => document.readyState === 'complete' && (" + function + ")(...args)"
	for poll, deadline := time.Tick(20*time.Millisecond), time.Now().Add(patience); time.Now().Before(deadline); <-poll {
		// An error means that the page was replaced meanwhile.
		if result, err := b.page.Eval(script, args...); err == nil && result.Value.Bool() {
			return
		}
	}
	b.Fatalf("never saw %s; %s reads:\n%s", what, b.page.MustInfo().URL, b.page.MustEval(`() => document.body.innerText.replace(/\s+/g, " ")`).Str())
}

const showing = "(selector, text) => [...document.querySelectorAll(selector)].find(e => e.checkVisibility() && e.innerText.includes(text))"

// see waits for a visible element that holds some text.
func (b *tab) see(selector, text string) {
	b.Helper()
	b.until(fmt.Sprintf("%q in %s", text, selector), "(s, t) => Boolean(("+showing+")(s, t))", selector, text)
}

func (b *tab) shows(selector, text string) bool {
	return b.page.MustEval("(s, t) => Boolean(("+showing+")(s, t))", selector, text).Bool()
}

func (b *tab) click(selector, text string) {
	b.Helper()
	b.see(selector, text)
	at := b.page.MustEval(`(s, t) => {
		const element = (`+showing+`)(s, t);
		element.scrollIntoView({ block: "nearest" });
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	}`, selector, text).Arr()
	b.page.Mouse.MustMoveTo(at[0].Num(), at[1].Num()).MustClick(proto.InputMouseButtonLeft)
}

func (b *tab) fill(selector, text string) {
	b.see(selector, "")
	b.page.MustElement(selector).MustSelectAllText().MustInput(text)
}

func (b *tab) choose(selector, option string) {
	b.page.Timeout(patience).MustElement(selector).MustSelect(option)
}

// scan runs axe-core on the page, with all of its rules unless some are named, and
// checks that nothing is wider than the window.
func (b *tab) scan(name string, rules ...string) {
	b.Helper()
	if !b.page.MustEval("() => 'axe' in window").Bool() {
		must(proto.RuntimeEvaluate{Expression: string(must(os.ReadFile(testenv.Tool(b, "browser", "node_modules", "axe-core", "axe.min.js"))))}.Call(b.page))
	}
	for _, violation := range b.page.MustEval(`async (rules) => {
		const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...(rules && { runOnly: rules }) });
		const found = violations.map(v => v.id + ": " + v.nodes[0].html.slice(0, 200) + "\n" + v.nodes[0].failureSummary);
		return document.documentElement.scrollWidth > innerWidth ? [...found, "the page scrolls sideways"] : found;
	}`, rules).Arr() {
		b.Errorf("%s: %s", name, violation.Str())
	}
}
