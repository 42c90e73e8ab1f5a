package llm

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testenv/modeltest"
)

func env(pairs string) func(string) string {
	return func(name string) string {
		for pair := range strings.FieldsSeq(pairs) {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func client(t *testing.T, provider, url string) *Client {
	t.Helper()
	e, err := Resolve(provider+":scripted", url, env("ANTHROPIC_API_KEY=dummy-key OPENAI_API_KEY=dummy-key"))
	if err != nil {
		t.Fatal(err)
	}
	c := New(e)
	c.pause = 0
	return c
}

func everyAPI(t *testing.T, test func(t *testing.T, provider string)) {
	for _, provider := range []string{"anthropic", "openai", "chat"} {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ model, base, env, want string }{
		{"claude-x", "", "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o", "claude-x https://api.anthropic.com/v1/messages a"},
		{"claude-x", "http://h/v1/", "", "claude-x http://h/v1/messages "},
		{"claude-x", "", "ANTHROPIC_BASE_URL=http://h/gate ANTHROPIC_AUTH_TOKEN=t", "claude-x http://h/gate/v1/messages t"},
		{"gpt-5", "", "OPENAI_API_KEY=o", "gpt-5 https://api.openai.com/v1/responses o"},
		{"o3", "", "OPENAI_API_KEY=o", "o3 https://api.openai.com/v1/responses o"},
		{"gpt-5", "http://h", "OPENAI_API_KEY=o", "gpt-5 http://h/v1/chat/completions o"},
		{"OpenAI:gpt-5", "http://h/v1", "", "gpt-5 http://h/v1/responses "},
		{"openai/gpt-oss", "http://h/v1/chat/completions", "", "openai/gpt-oss http://h/v1/chat/completions "},
		{"qwen3:8b", "", "OPENAI_BASE_URL=http://h/api/v4", "qwen3:8b http://h/api/v4/chat/completions "},
		{"ollama:qwen3:8b", "", "OPENAI_API_KEY=o", "qwen3:8b http://localhost:11434/v1/chat/completions "},
		{"", "", "OPENAI_API_KEY=o", "harness_unavailable"},
		{"qwen3", "", "OPENAI_API_KEY=o", "harness_unavailable"},
		{"claude-x", "", "OPENAI_API_KEY=o", "authentication_required"},
		{"qwen3", "localhost:8080", "", "invalid_input"},
		{"qwen3", "http://me:password@h", "", "invalid_input"},
	} {
		e, err := Resolve(c.model, c.base, env(c.env))
		got := fmt.Sprintf("%s %s/%s %s", e.Model, e.BaseURL, e.API, e.Key)
		if err != nil {
			got = string(fault.From(err).Code)
		}
		if got != c.want {
			t.Errorf("Resolve(%q, %q) with %s = %q, want %q", c.model, c.base, c.env, got, c.want)
		}
	}
}

func TestServerWithResponsesAlone(t *testing.T) {
	const missing = "provider_error"
	for _, c := range []struct{ model, offers, want, asked string }{
		{"mine", "/v1/responses", "one two", "chat/completions responses responses"},
		{"chat:mine", "/v1/responses", missing + " " + missing, "chat/completions chat/completions"},
		{"mine", "nothing", missing + " " + missing, "chat/completions responses chat/completions responses"},
	} {
		model := modeltest.Start(t, modeltest.Turn{Say: "one"}, modeltest.Turn{Say: "two"})
		asked := make(chan string, 8)
		forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(model.URL, "://")
		}}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if asked <- strings.TrimPrefix(r.URL.Path, "/v1/"); r.URL.Path != c.offers {
				http.NotFound(w, r)
				return
			}
			forward.ServeHTTP(w, r)
		}))
		e, err := Resolve(c.model, server.URL, env(""))
		if err != nil {
			t.Fatal(err)
		}
		var got, paths []string
		for client := New(e); len(got) < 2; {
			answer, _, err := client.Complete(t.Context(), "be brief", "go", nil)
			if err != nil {
				answer = string(fault.From(err).Code)
			}
			got = append(got, answer)
		}
		server.Close()
		for len(asked) > 0 {
			paths = append(paths, <-asked)
		}
		if strings.Join(got, " ") != c.want || strings.Join(paths, " ") != c.asked {
			t.Errorf("%s where %s is offered: got %q after asking %q", c.model, c.offers, got, paths)
		}
	}
}

func TestToolCallRoundTrip(t *testing.T) {
	everyAPI(t, func(t *testing.T, provider string) {
		model := modeltest.Start(t,
			modeltest.Turn{Think: "hmm", Say: "looking", Tool: &modeltest.Call{Name: "Look", Input: object{"at": "é"}}},
			modeltest.Turn{Say: "done"})
		c := client(t, provider, model.URL)
		var heard []harness.EventType
		req := Request{
			System: "be brief", Messages: []Message{{Text: "go"}}, Conversation: "c1", Effort: "low",
			Tools: []Tool{{Name: "Look", Input: object{"type": "object"}}},
			Emit:  func(e harness.Event) { heard = append(heard, e.Type) },
		}
		resp, err := c.Next(t.Context(), req)
		if err != nil || resp.Text != "looking" || len(resp.Calls) != 1 || resp.Calls[0].Input != `{"at":"é"}` {
			t.Fatalf("got %+v, %v", resp, err)
		}
		if want := []harness.EventType{"reasoning", "message", "usage"}; !reflect.DeepEqual(heard, want) {
			t.Errorf("heard %v, want %v", heard, want)
		}
		want := harness.Usage{InputTokens: 100, CacheReadTokens: 40, OutputTokens: 10}
		if provider == "anthropic" {
			want.InputTokens = 140
		}
		if resp.Usage != want {
			t.Errorf("usage %+v, want %+v", resp.Usage, want)
		}

		req.Messages = append(req.Messages, resp.Message, Message{Results: []Result{{CallID: resp.Calls[0].ID, Text: "seen"}}})
		if resp, err = c.Next(t.Context(), req); err != nil || resp.Text != "done" {
			t.Fatalf("got %+v, %v", resp, err)
		}
		sent := model.Requests()[1]
		for path, want := range map[string]map[string]string{
			"anthropic": {
				"system.0.cache_control.type": "ephemeral", "messages.2.content.0.cache_control.type": "ephemeral",
				"messages.0.content.0.cache_control": "", "messages.1.content.0.signature": "scripted",
				"messages.2.content.0.content": "seen", "output_config.effort": "low",
			},
			"openai": {"prompt_cache_key": "c1", "store": "false", "input.2.name": "Look", "input.3.output": "seen", "reasoning.effort": "low"},
			"chat":   {"messages.2.reasoning_content": "hmm", "messages.3.content": "seen", "reasoning_effort": "low"},
		}[provider] {
			if got := gjson.Get(sent.Body, path).String(); got != want {
				t.Errorf("%s = %q, want %q", path, got, want)
			}
		}
		if got := sent.Header.Get("X-Api-Key") + strings.TrimPrefix(sent.Header.Get("Authorization"), "Bearer "); got != "dummy-key" {
			t.Errorf("the key was sent as %q", got)
		}
	})
}

func TestFailures(t *testing.T) {
	everyAPI(t, func(t *testing.T, provider string) {
		for _, c := range []struct {
			turn     modeltest.Turn
			want     fault.Code
			requests int
		}{
			{modeltest.Turn{Status: 401, Body: []byte(`{"error":{"message":"bad key dummy-key"}}`)}, harness.AuthRequired, 1},
			{modeltest.Turn{Status: 429}, harness.RateLimited, 1},
			{modeltest.Turn{Status: 529}, harness.RateLimited, 1},
			{modeltest.Turn{Status: 429, Body: []byte(`{"error":{"code":"insufficient_quota"}}`)}, harness.ProviderFailed, 1},
			{modeltest.Turn{Status: 400, Body: []byte(`{"error":{"message":"prompt is too long"}}`)}, ContextExceeded, 1},
			{modeltest.Turn{Status: 302, Headers: map[string]string{"Location": "/v1/messages"}}, harness.ProviderFailed, 1},
			{modeltest.Turn{Status: 500}, harness.ProviderFailed, 3},
			{modeltest.Turn{Say: "half", Cut: true}, harness.Incomplete, 3},
		} {
			c.turn.Repeat = 5
			model := modeltest.Start(t, c.turn)
			_, _, err := client(t, provider, model.URL).Complete(t.Context(), "", "go", nil)
			if !fault.Is(err, c.want) || len(model.Requests()) != c.requests || strings.Contains(err.Error(), "dummy-key") {
				t.Errorf("status %d: %v after %d requests, want %s after %d", c.turn.Status, err, len(model.Requests()), c.want, c.requests)
			}
		}
	})
}

// serve answers every request with the events, each of which is named "error" if it says so.
func serve(t *testing.T, events ...string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, e := range events {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", gjson.Get(e, "type").Str, e)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestErrorInsideAStream(t *testing.T) {
	everyAPI(t, func(t *testing.T, provider string) {
		url := serve(t, `{"type":"error","error":{"type":"overloaded_error","message":"busy"}}`)
		if _, _, err := client(t, provider, url).Complete(t.Context(), "", "go", nil); !fault.Is(err, harness.RateLimited) {
			t.Errorf("got %v", err)
		}
	})
}

func TestChatJoinsPiecesOfCalls(t *testing.T) {
	piece := func(call string) string { return `{"error":null,"choices":[{"delta":{"tool_calls":[` + call + `]}}]}` }
	url := serve(t,
		piece(`{"index":0,"id":"a","function":{"name":"One","arguments":"{\"x\""}}`),
		piece(`{"index":1,"id":"b","function":{"name":"Two"}}`),
		piece(`{"index":0,"function":{"arguments":":1}"}}`),
		piece(`{"index":0,"id":"c","function":{"name":"Three","arguments":{"y":2}}}`),
		`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`, `{"choices":[],"usage":{"prompt_tokens":7}}`)
	resp, err := client(t, "chat", url).Next(t.Context(), Request{})
	want := []Call{{"a", "One", `{"x":1}`}, {"b", "Two", "{}"}, {"c", "Three", `{"y":2}`}}
	if err != nil || !reflect.DeepEqual(resp.Calls, want) || resp.Usage.InputTokens != 7 {
		t.Errorf("got %+v, %v", resp, err)
	}
}

func TestCompleteHoldsTheAnswerToItsSchema(t *testing.T) {
	schema := json.RawMessage(`{"$schema":"https://json-schema.org/draft-07/schema","type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}`)
	everyAPI(t, func(t *testing.T, provider string) {
		model := modeltest.Start(t, modeltest.Turn{Status: 400, When: "json_schema"},
			modeltest.Turn{Say: `{"n":"one"}`}, modeltest.Turn{Say: "```json\n{\"n\":1}\n```"})
		c := client(t, provider, model.URL)
		answer, usage, err := c.Complete(t.Context(), "", "count", schema)
		if err != nil || answer != `{"n":1}` || usage.OutputTokens != 20 {
			t.Errorf("got %q, %+v, %v", answer, usage, err)
		}
		if _, _, err = c.Complete(t.Context(), "", "count", schema); !fault.Is(err, harness.Crashed) {
			t.Errorf("prose for an answer gave %v", err)
		}
	})
	if _, err := ParseSchema([]byte(`{"$ref":"other.json"}`)); !fault.Is(err, fault.Invalid) {
		t.Errorf("a reference to another file gave %v", err)
	}
}

func TestChatSendsBackWhatCameWithACall(t *testing.T) {
	url := serve(t, `{"choices":[{"delta":{"reasoning":"hmm"}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"One"},"extra_content":{"google":{"thought_signature":"s"}}},`+
			`{"id":"b","function":{"name":"Two"}}]},"finish_reason":"stop"}]}`)
	resp, err := client(t, "chat", url).Next(t.Context(), Request{})
	if err != nil {
		t.Fatal(err)
	}
	sent, err := json.Marshal(new(chat).body("m", Request{Messages: []Message{resp.Message}}))
	got := gjson.GetBytes(sent, "messages.0.[reasoning,reasoning_content,tool_calls.#.extra_content]").Raw
	if want := `["hmm",[{"google":{"thought_signature":"s"}}]]`; err != nil || got != want {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}

func TestErrorInAList(t *testing.T) {
	if f := refusal(400, `[{"error":{"code":400,"message":"no such field"}}]`); f.detail != "no such field" {
		t.Errorf("got %q", f.detail)
	}
}
