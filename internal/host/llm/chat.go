package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
)

// chat speaks Chat Completions, and sends only what compatible servers have in common.
type chat struct {
	calls     []*partialCall
	reasoning strings.Builder
	field     string // the server's name for reasoning
}

type partialCall struct {
	index    int64
	id, tool string
	input    strings.Builder
	extra    json.RawMessage // where Gemini signs a call
}

func (*chat) body(model string, req Request) object {
	var turns []any
	if req.System != "" {
		turns = append(turns, object{"role": "system", "content": req.System})
	}
	for _, m := range req.Messages {
		for _, r := range m.Results {
			turns = append(turns, object{"role": "tool", "tool_call_id": r.CallID, "content": r.Text})
		}
		if m.verbatim != nil {
			turns = append(turns, m.verbatim...)
		} else if m.Text != "" || m.Calls != nil {
			turns = append(turns, chatMessage(m))
		}
	}
	body := object{"model": model, "messages": turns, "stream": true, "stream_options": object{"include_usage": true}}
	if req.Effort != "" {
		body["reasoning_effort"] = req.Effort
	}
	if req.Schema != nil { // and no tools, since a local server has one grammar for both
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": req.Schema.source, "strict": true}}
		return body
	}
	var tools []object
	for _, t := range req.Tools {
		description, schema := t.offered()
		tools = append(tools, object{"type": "function", "function": object{"name": t.Name, "description": description, "parameters": schema}})
	}
	if tools != nil {
		body["tools"] = tools
	}
	return body
}

func chatMessage(m Message) object {
	message := object{"role": openAIRole(m), "content": m.Text}
	var calls []object
	for _, c := range m.Calls {
		calls = append(calls, object{"id": c.ID, "type": "function", "function": object{"name": c.Tool, "arguments": string(c.arguments())}})
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return message
}

func (d *chat) read(event gjson.Result, a *answer) error {
	if event.Get("error").Type != gjson.Null {
		return refusal(0, event.Raw)
	}
	if usage := event.Get("usage"); usage.IsObject() {
		a.Usage = openAIUsage(usage, "prompt_tokens", "completion_tokens")
	}
	if a.ended {
		return nil
	}
	delta := event.Get("choices.0.delta")
	for _, field := range []string{"reasoning_content", "reasoning"} {
		if thought := delta.Get(field).Str; thought != "" {
			d.field = field
			d.reasoning.WriteString(thought)
			a.write(harness.EventReasoning, thought)
			break
		}
	}
	a.write(harness.EventMessage, delta.Get("content").Str+delta.Get("refusal").Str)
	if delta.Get("refusal").Str != "" {
		a.Unfinished = declined
	}
	for _, part := range delta.Get("tool_calls").Array() {
		a.flush()
		d.add(part)
	}
	switch reason := event.Get("choices.0.finish_reason").Str; reason {
	case "":
	case "error", "aborted", "insufficient_system_resource": // the server stopped, and not the model
		return &failure{cut: true, detail: "the server broke off the answer: " + reason}
	default:
		d.finish(reason, a)
	}
	return nil
}

// add joins a piece to its call. Some servers give every call the index 0, so a
// new ID also starts a new call.
func (d *chat) add(part gjson.Result) {
	index, id := part.Get("index").Int(), part.Get("id").Str
	var call *partialCall
	for _, c := range slices.Backward(d.calls) {
		if c.index == index && (id == "" || id == c.id) {
			call = c
			break
		}
	}
	if call == nil {
		call = &partialCall{index: index, id: id}
		d.calls = append(d.calls, call)
	}
	call.tool = cmp.Or(call.tool, part.Get("function.name").Str)
	call.input.WriteString(part.Get("function.arguments").String())
	if extra := part.Get("extra_content"); extra.IsObject() {
		call.extra = json.RawMessage(extra.Raw)
	}
}

func (d *chat) finish(reason string, a *answer) {
	a.flush()
	a.ended, a.FromModel = true, true
	for _, c := range d.calls {
		a.call(c.id, c.tool, c.input.String())
	}
	if a.Calls != nil {
		a.verbatim = []any{d.echo(a.Message)}
	}
	switch reason {
	case "length":
		a.Unfinished = outOfTokens
	case "content_filter":
		a.Unfinished = declined
	}
}

// echo is a message with calls as its server wants it back with their results:
// with the reasoning and the signatures that it sent, under its own names for them.
func (d *chat) echo(m Message) object {
	message := chatMessage(m)
	if d.field != "" {
		message[d.field] = d.reasoning.String()
	}
	for i, call := range message["tool_calls"].([]object) {
		if extra := d.calls[i].extra; extra != nil {
			call["extra_content"] = extra
		}
	}
	return message
}
