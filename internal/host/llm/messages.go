package llm

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/text"
)

// maxOutput is the limit that Messages requires, in which thinking counts. Every
// current model allows the lower one, and those with the highest efforts need more.
func maxOutput(effort string) int {
	if effort == "xhigh" || effort == "max" {
		return 64000
	}
	return 32000
}

// messages speaks Anthropic's Messages API.
type messages struct {
	start  gjson.Result                // of the block under way
	deltas map[string]*strings.Builder // by the field that they add to
	counts map[string]int64            // each event gives totals, of some fields only
}

func (*messages) body(model string, req Request) object {
	body := object{"model": model, "max_tokens": maxOutput(req.Effort), "stream": true}
	// Two marks: after the tools and instructions, which runs share, and at the end.
	cached := func(block object) object {
		if req.Conversation != "" {
			block["cache_control"] = object{"type": "ephemeral"}
		}
		return block
	}
	if req.System != "" {
		body["system"] = []object{cached(object{"type": "text", "text": req.System})}
	}
	var turns []object
	for i, m := range req.Messages {
		role, content := "assistant", m.verbatim
		if content == nil {
			content = blocks(m)
		}
		if len(content) == 0 {
			continue
		}
		if !m.FromModel {
			if role = "user"; i == len(req.Messages)-1 {
				cached(content[len(content)-1].(object))
			}
		}
		turns = append(turns, object{"role": role, "content": content})
	}
	body["messages"] = turns

	var tools []object
	for _, t := range req.Tools {
		description, schema := t.offered()
		tools = append(tools, object{"name": t.Name, "description": description, "input_schema": schema})
	}
	if tools != nil {
		body["tools"] = tools
	}
	output := object{}
	if req.Effort != "" {
		output["effort"] = req.Effort
	}
	if req.Schema != nil {
		output["format"] = object{"type": "json_schema", "schema": req.Schema.source}
		if tools != nil {
			body["tool_choice"] = object{"type": "none"}
		}
	}
	if len(output) > 0 {
		body["output_config"] = output
	}
	return body
}

func blocks(m Message) (content []any) {
	for _, r := range m.Results {
		content = append(content, object{"type": "tool_result", "tool_use_id": toolUseID(r.CallID), "content": r.Text, "is_error": r.Failed})
	}
	if strings.TrimSpace(m.Text) != "" {
		content = append(content, object{"type": "text", "text": m.Text})
	}
	for _, c := range m.Calls {
		content = append(content, toolUse(c))
	}
	return content
}

func toolUse(c Call) object {
	return object{"type": "tool_use", "id": toolUseID(c.ID), "name": c.Tool, "input": c.arguments()}
}

// toolUseID keeps to the characters that Messages allows, since a session may
// have begun with another service.
func toolUseID(id string) string {
	return strings.Map(func(c rune) rune {
		if c == '-' || c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
			return c
		}
		return '_'
	}, id)
}

func (d *messages) read(event gjson.Result, a *answer) error {
	switch event.Get("type").Str {
	case "message_start":
		d.count(event.Get("message.usage"), a)
	case "content_block_start":
		d.start, d.deltas = event.Get("content_block"), nil
		d.add(d.start, a)
	case "content_block_delta":
		d.add(event.Get("delta"), a)
	case "content_block_stop":
		a.flush()
		d.finish(a)
	case "message_delta":
		d.count(event.Get("usage"), a)
		switch event.Get("delta.stop_reason").Str {
		case "max_tokens", "model_context_window_exceeded":
			a.Unfinished = outOfTokens
		case "refusal":
			a.Unfinished = strings.TrimSuffix(declined+": "+text.Line(event.Get("delta.stop_details.explanation").Str, 300), ": ")
		}
	case "message_stop":
		a.ended = true
	}
	return nil
}

func (d *messages) add(delta gjson.Result, a *answer) {
	a.write(harness.EventReasoning, delta.Get("thinking").Str)
	a.write(harness.EventMessage, delta.Get("text").Str)
	for _, name := range []string{"text", "thinking", "signature", "partial_json"} {
		d.field(name).WriteString(delta.Get(name).Str)
	}
}

func (d *messages) field(name string) *strings.Builder {
	if d.deltas == nil {
		d.deltas = map[string]*strings.Builder{}
	}
	if d.deltas[name] == nil {
		d.deltas[name] = &strings.Builder{}
	}
	return d.deltas[name]
}

func (d *messages) finish(a *answer) {
	switch kind := d.start.Get("type").Str; kind {
	case "text":
		if said := d.field("text").String(); strings.TrimSpace(said) != "" { // a blank one is refused
			a.verbatim = append(a.verbatim, object{"type": kind, "text": said})
		}
	case "thinking":
		a.verbatim = append(a.verbatim, object{"type": kind, "thinking": d.field("thinking").String(), "signature": d.field("signature").String()})
	case "redacted_thinking":
		a.verbatim = append(a.verbatim, d.start.Value())
	case "tool_use":
		a.call(d.start.Get("id").Str, d.start.Get("name").Str, cmp.Or(d.field("partial_json").String(), d.start.Get("input").Raw))
		a.verbatim = append(a.verbatim, toolUse(a.Calls[len(a.Calls)-1]))
	}
}

func (d *messages) count(usage gjson.Result, a *answer) {
	if d.counts == nil {
		d.counts = map[string]int64{}
	}
	for name, count := range usage.Map() {
		d.counts[name] = max(d.counts[name], tokens(count))
	}
	read, written := d.counts["cache_read_input_tokens"], d.counts["cache_creation_input_tokens"]
	a.Usage = harness.Usage{
		InputTokens: d.counts["input_tokens"] + read + written, CacheReadTokens: read, CacheWriteTokens: written,
		OutputTokens: d.counts["output_tokens"],
	}
}
