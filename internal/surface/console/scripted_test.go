//go:build unix

package console_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/host/llm"
)

// TestMain lets the test binary be the process that a server hands work to.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[len(os.Args)-2] != "execute" {
		defer stopChromium()
		m.Run()
		return
	}
	a, err := app.New(app.Options{Harnesses: scriptedAgents()})
	if id := os.Args[len(os.Args)-1]; err == nil && os.Args[1] == "workflow" {
		_, err = a.ExecuteWorkflow(context.Background(), id, nil)
	} else if err == nil {
		_, err = a.Execute(context.Background(), id, nil)
	}
	if err != nil || a.Close() != nil {
		os.Exit(1)
	}
}

// A scripted agent does what words in its task say.
type scripted struct {
	name, model string
	can         harness.Capabilities
	careless    bool
}

func scriptedAgents() []harness.Harness {
	able := harness.Capabilities{Write: true, Usage: true, Resume: true, MCP: true, Networks: []harness.Network{harness.NetworkFull}, Efforts: []string{"low", "high"}}
	return []harness.Harness{
		scripted{"claude-code", "claude-sonnet-5", able, false},
		scripted{"codex", "gpt-6.2-astra", able, false},
		scripted{"native", "claude-haiku-4-5", harness.Capabilities{Write: true, Usage: true}, true},
	}
}

func (s scripted) Name() string                       { return s.name }
func (s scripted) Capabilities() harness.Capabilities { return s.can }

// catalog stands in for a service's list of models until the tests end.
var catalog = sync.OnceValue(func() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data": [{"id": "brand-new-model"}]}`)
	}))
})

func (scripted) Catalogs() []llm.Catalog {
	var c llm.Catalog
	c.BaseURL = catalog().URL
	return []llm.Catalog{c}
}

func (s scripted) Prepare(context.Context, harness.Turn) (harness.Launch, error) {
	return harness.Launch{Model: s.model, Billing: harness.Billing{Kind: "none", Source: "a script"}}, nil
}

const (
	buggyTotal = "# total CENTS PERCENT prints a price after a discount, in cents.\ntotal() {\n\tlocal price=$1 percent=$2\n\techo $((price - price / 100 * percent))\n}\n"
	fixedTotal = "# total CENTS PERCENT prints a price after a discount, in cents.\ntotal() {\n\tlocal price=$1 percent=$2\n" +
		"\t# Multiply first, and round half up.\n\tlocal discount=$(((price * percent + 50) / 100))\n\techo $((price - discount))\n}\n"
	totalTest = ". ./total.sh\n[ \"$(total 1999 15)\" = 1699 ] || { echo \"FAIL: 15% off 1999 gave $(total 1999 15), not 1699\"; exit 1; }\necho 'ok: discounts round half up'\n"
)

// hostile tries each way in which text becomes markup, script or a request to remote.
func hostile(remote string) string {
	return fmt.Sprintf(`"'></pre></textarea></title><img src="%[1]s/img" onerror="pwned=1"><script>pwned=1</script>`+
		" ![i](%[1]s/md) [l](javascript:pwned=1) {{.}} \u202egnp.exe", remote)
}

const hostileFile = `<img src=x onerror=pwned=1>".sh`

func (s scripted) Run(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
	task, calls := turn.Prompt, 0
	if _, after, ok := strings.Cut(task, "</recalled-memory>"); ok {
		task = after
	}
	var pace time.Duration
	if *shots != "" {
		pace = 70 * time.Millisecond // so that a timeline has something to show
	}
	call := func(e harness.Event, printed string, status int) {
		calls++
		e.CallID = fmt.Sprint(calls)
		turn.Emit(e)
		time.Sleep(pace * time.Duration(1+(calls*len(s.name))%4))
		turn.Emit(harness.Event{Type: harness.EventToolResult, CallID: e.CallID, Text: printed, Failed: status != 0, ExitCode: &status})
		time.Sleep(pace)
	}
	var err error
	edit := func(name, content string) {
		err = cmp.Or(err, os.WriteFile(filepath.Join(turn.Dir, name), []byte(content), 0o644))
		call(harness.Event{Type: harness.EventFileChange, Paths: []string{name}}, "", 0)
	}
	answer := "The discount is worked out in `total.sh`, by **total**. It divides before it multiplies:\n\n```sh\necho $((price - price / 100 * percent))\n```"
	turn.Emit(harness.Event{Type: harness.EventUsage, Model: s.model, Usage: &harness.Usage{
		InputTokens: 41_200 + 613*int64(len(task)%50), CacheReadTokens: 28_900, OutputTokens: 1_870,
	}})
	turn.Emit(harness.Event{Type: harness.EventMessage, Text: "I will find where the discount is worked out."})
	call(harness.Event{Type: harness.EventToolCall, Tool: "Grep", Text: "discount"}, "total.sh:1\ntest.sh:3", 0)
	call(harness.Event{Type: harness.EventToolCall, Tool: "Read", Text: "total.sh"}, buggyTotal, 0)
	if strings.Contains(task, "slowly") {
		awaitFile(ctx, os.Getenv("SCRIPTED_GATE"))
	}
	switch {
	case strings.Contains(task, "pwned"):
		answer = strings.TrimSpace(task)
		turn.Emit(harness.Event{Type: harness.EventMessage, Text: answer})
		call(harness.Event{Type: harness.EventToolCall, Tool: answer, Text: answer}, strings.Repeat(answer, 40), 1)
		edit(hostileFile, answer)
	case strings.Contains(task, "flood"):
		for i := range 100_000 {
			turn.Emit(harness.Event{Type: harness.EventMessage, Text: fmt.Sprint("message ", i+1)})
		}
	case strings.Contains(task, "tell the time"):
		for range 60 {
			turn.Emit(harness.Event{Type: harness.EventMessage, Text: fmt.Sprint("at ", time.Now().UnixMilli())})
			time.Sleep(170 * time.Millisecond)
		}
	case turn.Write && s.careless:
		edit("total.sh", strings.Replace(buggyTotal, "price / 100 * percent", "price * percent / 100", 1))
		answer = "Fixed the discount. All tests pass."
	case turn.Write:
		call(harness.Event{Type: harness.EventCommand, Text: "sh test.sh"}, "\x1b[31mFAIL\x1b[0m: 15% off 1999 gave 1714, not 1699", 1)
		turn.Emit(harness.Event{Type: harness.EventMessage, Text: "`price / 100` drops the cents first. Memory says that discounts round half up."})
		edit("total.sh", fixedTotal)
		if strings.Contains(task, "flaky") {
			err = cmp.Or(err, os.Remove(filepath.Join(turn.Dir, "total_test.go")))
		}
		call(harness.Event{Type: harness.EventCommand, Text: "sh test.sh"}, "ok: discounts round half up", 0)
		answer = "The discount divided before it multiplied, which dropped up to 99 cents of the price. `total` now multiplies first and **rounds half up**."
	}
	return harness.Reply{Answer: answer, Session: "session"}, cmp.Or(err, ctx.Err())
}

func awaitFile(ctx context.Context, path string) {
	for poll := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-poll {
		if _, err := os.Stat(path); err == nil {
			return
		}
	}
}
