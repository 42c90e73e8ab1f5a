package reins_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/sandbox"
)

// The sandbox has tests of its own, and these pass on a machine that has none.
func TestMain(m *testing.M) {
	if _, err := sandbox.Probe(context.Background(), sandbox.Policy{Getenv: os.Getenv}); err != nil {
		if err := os.Setenv("REINS_SANDBOX_MODE", "off"); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

// An agentFunc is a harness made of one function.
type agentFunc func(context.Context, harness.Turn) (harness.Reply, error)

func (agentFunc) Name() string { return "func" }

func (agentFunc) Capabilities() harness.Capabilities { return harness.Capabilities{Usage: true} }

func (agentFunc) Prepare(context.Context, harness.Turn) (harness.Launch, error) {
	return harness.Launch{}, nil
}

func (f agentFunc) Run(ctx context.Context, turn harness.Turn) (harness.Reply, error) {
	return f(ctx, turn)
}

var request = harness.Request{Task: "work", Harness: "func"}

func open(t *testing.T, agent agentFunc) *reins.Client {
	t.Helper()
	return openWith(t, agent)
}

func openWith(t *testing.T, agent harness.Harness) *reins.Client {
	t.Helper()
	t.Setenv("REINS_RUN_BACKOFF", "1ms")
	client, err := reins.Open(reins.Options{
		Home: t.TempDir(), Workspace: t.TempDir(), Harnesses: []harness.Harness{agent},
		Warn: func(err error) { t.Error("warning:", err) },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

func events(t *testing.T, client *reins.Client, id string, of harness.EventType) (found []harness.Event) {
	t.Helper()
	var last int64
	for event, err := range client.Events(t.Context(), id) {
		if last++; err != nil || event.Seq != last {
			t.Fatalf("event %d: %+v, %v", last, event, err)
		}
		if event.Type == of {
			found = append(found, event)
		}
	}
	return found
}

func TestEveryWayToCancel(t *testing.T) {
	started := make(chan struct{})
	client := open(t, func(ctx context.Context, _ harness.Turn) (harness.Reply, error) {
		started <- struct{}{}
		<-ctx.Done()
		return harness.Reply{Answer: "half done"}, ctx.Err()
	})
	wantCanceled := func(r harness.Result, err error) {
		t.Helper()
		if err != nil || r.Status != harness.Canceled || !fault.Is(r.Err(), fault.Canceled) || r.Answer != "half done" {
			t.Errorf("got %+v, %v", r, err)
		}
	}

	r, err := client.Start(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	<-started
	wantCanceled(client.Cancel(t.Context(), r.RunID))

	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-started; cancel() }()
	wantCanceled(client.Run(ctx, request))

	if _, err := client.Start(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	<-started
	if err := client.Close(); err != nil {
		t.Error(err)
	}
	if _, err := client.Start(t.Context(), request); !fault.Is(err, fault.Usage) {
		t.Errorf("Start after Close: %v", err)
	}
}

func TestOnlyRateLimitsAreRetried(t *testing.T) {
	for _, c := range []struct {
		code            fault.Code
		failures, turns int
		want            fault.Code
	}{
		{harness.RateLimited, 2, 3, ""},
		{harness.RateLimited, 9, 4, harness.RateLimited},
		{harness.AuthRequired, 1, 1, harness.AuthRequired},
	} {
		turns := 0
		client := open(t, func(_ context.Context, turn harness.Turn) (harness.Reply, error) {
			turn.Emit(harness.Event{Type: harness.EventUsage, Usage: &harness.Usage{InputTokens: 1}})
			if turns++; turns <= c.failures {
				return harness.Reply{}, fault.New(c.code, "no")
			}
			return harness.Reply{}, nil
		})
		r, err := client.Run(t.Context(), request)
		if err != nil || r.ErrorCode != c.want || turns != c.turns || r.Usage.InputTokens != int64(turns) {
			t.Errorf("%+v: %d turns, %+v, %v", c, turns, r, err)
		}
	}
}

func TestRateLimitThatOutlastsTheRunKeepsItsCode(t *testing.T) {
	t.Setenv("REINS_RUN_BACKOFF", "2m")
	limited := agentFunc(func(context.Context, harness.Turn) (harness.Reply, error) {
		return harness.Reply{}, fault.New(harness.RateLimited, "no")
	})
	client, err := reins.Open(reins.Options{Home: t.TempDir(), Workspace: t.TempDir(), Harnesses: []harness.Harness{limited}})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	brief := request
	brief.Budget.Timeout = time.Minute
	if r, err := client.Run(t.Context(), brief); err != nil || r.ErrorCode != harness.RateLimited {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestUndeclaredCapabilitiesAreRefused(t *testing.T) {
	client := open(t, func(context.Context, harness.Turn) (harness.Reply, error) {
		t.Error("the harness was started")
		return harness.Reply{}, nil
	})
	for code, ask := range map[fault.Code]func(*harness.Request){
		"write_unsupported":         func(r *harness.Request) { r.Isolate = true },
		"network_unsupported":       func(r *harness.Request) { r.Network = harness.NetworkRestricted },
		"effort_unsupported":        func(r *harness.Request) { r.Effort = "high" },
		"output_schema_unsupported": func(r *harness.Request) { r.OutputSchema = []byte("{}") },
		"tool_list_unsupported":     func(r *harness.Request) { r.DenyTools = []string{"Bash"} },
		"subagents_unsupported":     func(r *harness.Request) { r.Subagents = true },
		"mcp_unsupported":           func(r *harness.Request) { r.MCPServers = []string{"docs"} },
		"secrets_unsupported":       func(r *harness.Request) { r.Secrets = []string{"PATH"} },
	} {
		req := request
		ask(&req)
		if r, err := client.Run(t.Context(), req); err != nil || r.Status != harness.Failed || r.ErrorCode != code || r.Remediation == "" {
			t.Errorf("%s: got %+v, %v", code, r, err)
		}
	}
}

func TestEventsAreWholeOrderedAndBounded(t *testing.T) {
	const talkers, each = 4, 700
	client := open(t, func(_ context.Context, turn harness.Turn) (harness.Reply, error) {
		turn.Conceal("open-sesame")
		turn.Emit(harness.Event{Type: harness.EventUnknown, Text: "open-sesame " + strings.Repeat("é", 1<<20)})
		var wg sync.WaitGroup
		for talker := range talkers {
			wg.Go(func() {
				for i := range each {
					turn.Emit(harness.Event{Type: harness.EventMessage, CallID: fmt.Sprint(talker), Text: fmt.Sprint(i)})
				}
			})
		}
		wg.Wait()
		return harness.Reply{Answer: "it is open-sesame"}, nil
	})
	r, err := client.Run(t.Context(), request)
	if err != nil || !r.OK || r.UnknownEvents != 1 || strings.Contains(r.Answer, "sesame") {
		t.Fatalf("got %+v, %v", r, err)
	}
	if long := events(t, client, r.RunID, harness.EventUnknown)[0]; !long.Clipped || len(long.Text) > 64<<10 || strings.Contains(long.Text, "sesame") {
		t.Errorf("a long event has %d bytes, clipped: %v", len(long.Text), long.Clipped)
	}
	next := map[string]int{}
	messages := events(t, client, r.RunID, harness.EventMessage)
	for _, event := range messages {
		if event.Text != fmt.Sprint(next[event.CallID]) {
			t.Fatalf("out of order: %+v", event)
		}
		next[event.CallID]++
	}
	if len(messages) != talkers*each {
		t.Errorf("%d messages were stored", len(messages))
	}
}

type structuredAgent struct{ agentFunc }

func (structuredAgent) Capabilities() harness.Capabilities {
	return harness.Capabilities{OutputSchema: true}
}

func TestAStructuredAnswerLosesItsFence(t *testing.T) {
	client := openWith(t, structuredAgent{func(context.Context, harness.Turn) (harness.Reply, error) {
		return harness.Reply{Answer: "```json\n{\"count\": 2}\n```"}, nil
	}})
	req := request
	req.OutputSchema = []byte(`{"type": "object"}`)
	if got, err := client.Run(t.Context(), req); err != nil || got.Answer != `{"count": 2}` {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestManagingRuns(t *testing.T) {
	client := open(t, func(context.Context, harness.Turn) (harness.Reply, error) { return harness.Reply{Answer: "hello"}, nil })
	first, err := client.Run(t.Context(), harness.Request{Task: "greet", Harness: "func"})
	if err != nil {
		t.Fatal(err)
	}
	again, err := client.Retry(t.Context(), first.RunID)
	if err == nil {
		again, err = client.Wait(t.Context(), again.RunID)
	}
	if err != nil || again.RunID == first.RunID || again.Answer != "hello" {
		t.Fatalf("the retry: %+v, %v", again, err)
	}
	if err := client.Delete(t.Context(), first.RunID); err != nil {
		t.Fatal(err)
	}
	if runs, err := client.Runs(t.Context(), 0); err != nil || len(runs) != 1 || runs[0].RunID != again.RunID {
		t.Errorf("left: %+v, %v", runs, err)
	}
}

func TestHarnessesSayWhatIsMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	all, err := open(t, nil).Harnesses(t.Context())
	status := map[string]error{}
	for _, h := range all {
		status[h.Name] = h.Err
	}
	if ready, listed := status["func"]; err != nil || !listed || ready != nil || !fault.Is(status["codex"], harness.NotInstalled) {
		t.Errorf("got %v, %v", status, err)
	}
}
