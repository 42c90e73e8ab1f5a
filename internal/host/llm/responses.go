package llm

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
)

// responses speaks OpenAI's Responses API. The service is asked to store nothing,
// so reasoning travels back and forth encrypted.
type responses struct{}

func (responses) body(model string, req Request) object {
	var input []any
	for _, m := range req.Messages {
		if m.verbatim != nil {
			input = append(input, m.verbatim...)
			continue
		}
		for _, r := range m.Results {
			input = append(input, object{"type": "function_call_output", "call_id": r.CallID, "output": r.Text})
		}
		if m.Text != "" {
			message := object{"role": openAIRole(m), "content": m.Text}
			if m.Phase != "" {
				message["phase"] = m.Phase
			}
			input = append(input, message)
		}
		for _, c := range m.Calls {
			input = append(input, object{"type": "function_call", "call_id": c.ID, "name": c.Tool, "arguments": string(c.arguments())})
		}
	}
	body := object{"model": model, "instructions": req.System, "input": input, "stream": true, "store": false}
	var tools []object
	for _, t := range req.Tools {
		description, schema := t.offered()
		tools = append(tools, object{"type": "function", "name": t.Name, "description": description, "parameters": schema, "strict": false})
	}
	if tools != nil {
		body["tools"] = tools
	}
	if req.Conversation != "" {
		body["prompt_cache_key"] = req.Conversation
	}
	if req.Effort != "" {
		body["reasoning"] = object{"effort": req.Effort}
	}
	if req.Schema != nil {
		body["text"] = object{"format": object{"type": "json_schema", "name": "answer", "schema": req.Schema.source, "strict": true}}
		if tools != nil {
			body["tool_choice"] = "none"
		}
	}
	return body
}

func openAIRole(m Message) string {
	if m.FromModel {
		return "assistant"
	}
	return "user"
}

func (d responses) read(event gjson.Result, a *answer) error {
	switch kind := event.Get("type").Str; kind {
	case "response.output_item.done":
		d.item(event.Get("item"), a)
	case "response.completed", "response.incomplete", "response.failed":
		a.Usage, a.ended = openAIUsage(event.Get("response.usage"), "input_tokens", "output_tokens"), true
		switch {
		case kind == "response.failed":
			return refusal(0, event.Get("response").Raw)
		case event.Get("response.incomplete_details.reason").Str == "content_filter":
			a.Unfinished = declined
		case kind == "response.incomplete":
			a.Unfinished = outOfTokens
		}
	case "error":
		return refusal(0, event.Raw)
	}
	return nil
}

func (responses) item(item gjson.Result, a *answer) {
	switch item.Get("type").Str {
	case "reasoning":
		for _, part := range append(item.Get("summary").Array(), item.Get("content").Array()...) {
			a.write(harness.EventReasoning, part.Get("text").Str+"\n\n")
		}
		a.flush()
		if item.Get("encrypted_content").Str == "" {
			return // the service could not read it again
		}
	case "message":
		phase := item.Get("phase").Str
		if a.Phase == "commentary" && phase == "final_answer" {
			a.Text = "" // it was heard, and is no part of the answer
		}
		a.Phase = phase
		for _, part := range item.Get("content").Array() {
			a.write(harness.EventMessage, part.Get("text").Str+part.Get("refusal").Str)
			if part.Get("type").Str == "refusal" {
				a.Unfinished = declined
			}
		}
		a.flush()
	case "function_call":
		a.call(item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str)
	default:
		return
	}
	a.verbatim = append(a.verbatim, json.RawMessage(item.Raw))
}
