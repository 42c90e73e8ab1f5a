package llm

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	anthropic "github.com/anthropics/anthropic-sdk-go/packages/ssestream"
	openai "github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/httpcall"
)

// maxStream bounds one answer with its framing, against a server that never ends.
const maxStream = 128 << 20

type object = map[string]any

// A dialect is one API's side of one exchange.
type dialect interface {
	body(model string, req Request) object
	// read adds an event to the answer.
	read(event gjson.Result, a *answer) error
}

// A stream is what both SDKs make of a response.
type stream interface {
	Next() bool
	Current() json.RawMessage
	Err() error
}

// exchange asks once. Where Chat Completions was only a guess and the server does not
// find it, Responses is tried, which takes the same key at the same address.
func (c *Client) exchange(ctx context.Context, req Request) (Response, error) {
	if c.noChat.Load() {
		return c.speak(ctx, Responses, req)
	}
	resp, err := c.speak(ctx, c.endpoint.API, req)
	if !c.endpoint.guessed || c.endpoint.API != Chat || !notFound(err) {
		return resp, err
	}
	second, secondErr := c.speak(ctx, Responses, req)
	if notFound(secondErr) {
		return resp, err // which may say that it is the model that is missing
	}
	c.noChat.Store(secondErr == nil)
	return second, secondErr
}

func (c *Client) speak(ctx context.Context, api API, req Request) (Response, error) {
	var d dialect
	switch api {
	case Messages:
		d = &messages{}
	case Responses:
		d = responses{}
	default:
		d = &chat{}
	}
	resp, err := c.post(ctx, api, d.body(c.endpoint.Model, req))
	if err != nil {
		return Response{}, err
	}
	defer resp.Body.Close()
	var events stream
	if api == Messages {
		events = anthropic.NewStream[json.RawMessage](anthropic.NewDecoder(resp), nil)
	} else {
		events = openai.NewStream[json.RawMessage](openai.NewDecoder(resp), nil).WithEventsMode()
	}

	a := &answer{emit: req.Emit}
	for err == nil && events.Next() {
		err = d.read(gjson.ParseBytes(events.Current()), a)
	}
	a.flush()
	if err == nil && !a.ended {
		err = broken(events.Err(), resp.Header.Get("Content-Type"))
	}
	a.FromModel = true
	a.settle()
	return a.Response, err
}

func (c *Client) post(ctx context.Context, api API, body object) (*http.Response, error) {
	e := c.endpoint
	req, err := httpcall.NewRequest(ctx, http.MethodPost, e.BaseURL+"/"+string(api), body)
	if err != nil {
		return nil, err
	}
	resp, err := httpcall.Client{Header: e.header(api), Limit: maxStream}.Open(req)
	if r, ok := errors.AsType[*httpcall.Refusal](err); ok {
		f := refusal(r.Status, string(r.Body))
		f.header = r.Header
		return nil, f
	} else if err != nil {
		return nil, &failure{detail: err.Error()}
	}
	return resp, nil
}

// An answer is a response that is still arriving.
type answer struct {
	Response
	ended bool
	emit  func(harness.Event)

	kind  harness.EventType // of the block under way
	block strings.Builder
}

// write adds to a block of reasoning or text, and ends one of the other kind.
func (a *answer) write(kind harness.EventType, text string) {
	if text == "" {
		return
	}
	if kind != a.kind {
		a.flush()
	}
	a.kind = kind
	a.block.WriteString(text)
}

func (a *answer) flush() {
	text := strings.TrimSpace(a.block.String())
	if a.block.Reset(); text == "" {
		return
	}
	a.emit(harness.Event{Type: a.kind, Text: text})
	if a.kind == harness.EventMessage {
		a.Text = strings.TrimSpace(a.Text + "\n\n" + text)
	}
}

func (a *answer) call(id, tool, input string) {
	if id == "" { // some local servers give none
		id = "call_" + rand.Text()
	}
	if strings.TrimSpace(input) == "" {
		input = "{}"
	}
	a.Calls = append(a.Calls, Call{ID: id, Tool: tool, Input: input})
}

// settle takes from an unfinished answer what must not be acted on or sent back.
func (a *answer) settle() {
	if a.Unfinished == "" {
		return
	}
	if a.Unfinished != outOfTokens {
		a.Calls = nil
	} else if last := len(a.Calls) - 1; last >= 0 && a.Calls[last].Input == "{}" {
		a.Calls[last].Input = "{" // the cut may have come before its first argument
	}
	if a.Calls == nil {
		a.verbatim = nil // its reasoning may lack the signature
	}
}

// The reasons of [Response.Unfinished].
const (
	outOfTokens = "reached its limit of tokens"
	declined    = "declined to answer"
)

// arguments is a call's input as a service will take it back: always an object.
func (c Call) arguments() json.RawMessage {
	if json.Valid([]byte(c.Input)) && gjson.Parse(c.Input).IsObject() {
		return json.RawMessage(c.Input)
	}
	return json.RawMessage("{}")
}

// offered returns a tool's description and schema as Anthropic and OpenAI take them.
// They refuse a whole request over one schema with alternatives at its top, which
// MCP allows, so those move to the description.
func (t Tool) offered() (description string, schema any) {
	given, ok := t.Input.(object)
	if !ok {
		return t.Description, t.Input
	}
	plain, rest := object{"type": "object", "properties": object{}}, object{}
	for key, value := range given {
		if slices.Contains([]string{"oneOf", "anyOf", "allOf", "not", "enum"}, key) {
			rest[key] = value
		} else {
			plain[key] = value
		}
	}
	if moved, err := json.Marshal(rest); err == nil && len(rest) > 0 {
		return t.Description + "\nIts input must also fit this JSON Schema: " + string(moved), plain
	}
	return t.Description, plain
}

// tokens reads a count, held to a range in which no sum can overflow or shrink.
func tokens(count gjson.Result) int64 { return min(max(count.Int(), 0), 1<<40) }

// openAIUsage reads usage whose input includes the cache's part.
func openAIUsage(usage gjson.Result, input, output string) harness.Usage {
	return harness.Usage{
		InputTokens:      tokens(usage.Get(input)),
		CacheReadTokens:  tokens(usage.Get(input + "_details.cached_tokens")),
		CacheWriteTokens: tokens(usage.Get(input + "_details.cache_write_tokens")),
		OutputTokens:     tokens(usage.Get(output)),
	}
}
