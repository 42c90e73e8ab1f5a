package llm

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testenv/modeltest"
)

func TestErrorsAsServicesSendThem(t *testing.T) {
	for _, c := range []struct {
		status  int // zero inside a stream
		body    string
		code    fault.Code
		passing bool
		remedy  string
	}{
		{0, `{"type":"error","error":{"type":"api_error"}}`, harness.ProviderFailed, true, ""},
		{0, `{"error":{"code":"server_error"}}`, harness.ProviderFailed, true, ""},
		{0, `{"type":"error","error":{"type":"invalid_request_error"}}`, harness.ProviderFailed, false, ""},
		{0, `{"type":"error","error":{"type":"authentication_error"}}`, harness.AuthRequired, false, ""},
		{0, `{"error":{"code":"bio_policy"}}`, harness.ProviderFailed, false, ""},
		{0, `{"error":{"type":"invalid_request_error","code":"context_length_exceeded"}}`, ContextExceeded, false, ""},
		{0, `{"error":{"code":429,"message":"slow down"}}`, harness.RateLimited, false, ""},
		{0, `{"type":"error","code":"insufficient_quota"}`, harness.ProviderFailed, false, "credit"},
		{429, `{"error":{"code":"project_spend_limit_exceeded"}}`, harness.ProviderFailed, false, "credit"},
		{402, `{"error":{"type":"billing_error"}}`, harness.ProviderFailed, false, "credit"},
		{409, ``, harness.ProviderFailed, true, ""},
		{400, `{"error":{"message":"This model does not support the effort parameter."}}`, harness.ProviderFailed, false, "effort"},
	} {
		f := refusal(c.status, c.body)
		if got := fault.From(f.explain(Endpoint{})); got.Code != c.code || f.passing() != c.passing || !strings.Contains(got.Remedy, c.remedy) {
			t.Errorf("%d %s: %+v, passing: %v", c.status, c.body, got, f.passing())
		}
	}
}

func TestAdviceOnRetrying(t *testing.T) {
	for _, c := range []struct {
		status, requests int
		header, value    string
		wait             time.Duration
	}{
		{429, 1, "Retry-After", "40", 40 * time.Second},
		{503, 1, "Retry-After", "600", 10 * time.Minute},
		{503, 3, "Retry-After-Ms", "1", time.Millisecond},
		{500, 1, "X-Should-Retry", "false", 0},
		{400, 3, "X-Should-Retry", "true", 0},
	} {
		model := modeltest.Start(t, modeltest.Turn{Status: c.status, Headers: map[string]string{c.header: c.value}, Repeat: 5})
		_, _, err := client(t, "anthropic", model.URL).Complete(t.Context(), "", "go", nil)
		if n := len(model.Requests()); n != c.requests || RetryAfter(err) != c.wait {
			t.Errorf("%+v: %v after %d requests, with a wait of %v", c, err, n, RetryAfter(err))
		}
	}
}

func TestUnfinishedAnswers(t *testing.T) {
	ask := func(block, stop string) Response {
		url := serve(t, `{"type":"content_block_start","content_block":`+block+`}`, `{"type":"content_block_stop"}`,
			`{"type":"message_delta","delta":`+stop+`}`, `{"type":"message_stop"}`)
		resp, err := client(t, "anthropic", url).Next(t.Context(), Request{})
		if err != nil {
			t.Fatal(err)
		}
		return resp
	}
	const call, cut = `{"type":"tool_use","id":"a","name":"Wipe","input":{}}`, `{"stop_reason":"max_tokens"}`
	if r := ask(call, `{"stop_reason":"refusal","stop_details":{"explanation":"why"}}`); r.Calls != nil || r.verbatim != nil || r.Unfinished != declined+": why" {
		t.Errorf("a call in a refused answer: %+v", r)
	}
	if r := ask(call, cut); len(r.Calls) != 1 || json.Valid([]byte(r.Calls[0].Input)) {
		t.Errorf("a call cut before its arguments: %+v", r)
	}
	if r := ask(`{"type":"thinking","thinking":"hm"}`, cut); r.verbatim != nil {
		t.Errorf("thinking cut before its signature: %+v", r)
	}
	for choice, want := range map[string]fault.Code{
		`{"delta":{"content":"half"},"finish_reason":"insufficient_system_resource"}`: harness.Incomplete,
		`{"delta":{"refusal":"no"},"finish_reason":"stop"}`:                           harness.Crashed,
	} {
		if _, _, err := client(t, "chat", serve(t, `{"choices":[`+choice+`]}`)).Complete(t.Context(), "", "go", nil); !fault.Is(err, want) {
			t.Errorf("%s: %v", choice, err)
		}
	}
}

func TestCommentaryIsNotTheAnswer(t *testing.T) {
	said := func(phase, text string) string {
		return `{"type":"response.output_item.done","item":{"type":"message","phase":"` + phase + `","content":[{"text":"` + text + `"}]}}`
	}
	url := serve(t, said("commentary", "Counting."), said("final_answer", "3"), `{"type":"response.completed"}`)
	if resp, err := client(t, "openai", url).Next(t.Context(), Request{}); err != nil || resp.Text != "3" || resp.Phase != "final_answer" {
		t.Errorf("got %+v, %v", resp, err)
	}
}

func TestRequestsKeepToWhatServicesAccept(t *testing.T) {
	const foreignID = "functions.Find:0"
	req := Request{
		Effort: "max",
		Tools:  []Tool{{Name: "Find", Input: object{"type": "object", "anyOf": []any{object{"required": []string{"path"}}}}}},
		Messages: []Message{
			{FromModel: true, Text: "looking", Phase: "commentary", Calls: []Call{{ID: foreignID, Tool: "Find"}}},
			{Text: " ", Results: []Result{{CallID: foreignID, Text: "none"}}},
		},
	}
	const schema = `{"properties":{},"type":"object"}`
	for d, checks := range map[dialect]map[string]string{
		&messages{}: {
			"max_tokens": "64000", "tools.0.input_schema": schema, "messages.1.content.#": "1",
			"messages.0.content.1.id": "functions_Find_0", "messages.1.content.0.tool_use_id": "functions_Find_0",
		},
		responses{}: {"tools.0.parameters": schema, "input.0.phase": "commentary"},
		&chat{}:     {"tools.0.function.parameters": schema},
	} {
		sent, err := json.Marshal(d.body("m", req))
		if err != nil || !strings.Contains(string(sent), `{\"anyOf\":[{\"required\":[\"path\"]}]}`) {
			t.Errorf("the alternatives are not described: %s, %v", sent, err)
		}
		for path, want := range checks {
			if got := gjson.GetBytes(sent, path).String(); got != want {
				t.Errorf("%s = %s, want %s", path, got, want)
			}
		}
	}
}
