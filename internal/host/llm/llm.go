// Package llm calls language models: Anthropic's Messages, OpenAI's Responses,
// and the Chat Completions that Ollama, llama.cpp and other servers offer.
//
// It uses the stream layers of the two official SDKs and no more of them, since
// their clients do work at start-up that every hook would pay for. Nothing here
// finds a credential by itself: a client has what its [Endpoint] holds.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/httpcall"
)

// A Message is one step of a conversation: the user's text and the results of
// calls, or the model's text and calls.
type Message struct {
	FromModel bool     `json:"from_model,omitempty"`
	Text      string   `json:"text,omitempty"`
	Calls     []Call   `json:"calls,omitempty"`
	Results   []Result `json:"results,omitempty"`
	// Phase is what Responses called the model's text, and wants to be told again.
	Phase string `json:"phase,omitempty"`

	// verbatim is the message as the service wrote it, with the signed reasoning
	// that it wants back. It is not saved, since redaction would break the signature.
	verbatim []any
}

// A Call is the model's use of a tool. Input is JSON only if the model got it right.
type Call struct {
	ID    string `json:"id"`
	Tool  string `json:"tool"`
	Input string `json:"input"`
}

// A Result answers a call.
type Result struct {
	CallID string `json:"call_id"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// A Tool is offered to the model. Input is a JSON Schema.
type Tool struct {
	Name, Description string
	Input             any
}

// A Request asks for the next message of a conversation.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	Effort   string
	// Schema asks for an answer of this shape, and no call. Not every service
	// holds the model to it, so the answer still needs [Schema.Check].
	Schema *Schema
	// Conversation, if set, names a conversation that will go on, and so turns
	// on prompt caching.
	Conversation string
	// Emit hears each finished block of reasoning or text while the answer
	// streams, then the usage, and of any retry. It may be nil.
	Emit func(harness.Event)
}

// A Response is the model's next message.
type Response struct {
	Message
	Usage harness.Usage // of every attempt
	// Context is the size of the conversation with this message, in tokens.
	Context int
	// Unfinished says why the model was stopped, or is empty if it chose to stop.
	Unfinished string
}

// A Client calls one model. It is safe for concurrent use.
type Client struct {
	endpoint Endpoint
	pause    time.Duration // before the first retry
	// noChat is set once the server has shown that it offers Responses alone.
	noChat atomic.Bool
}

// New returns a client.
func New(e Endpoint) *Client {
	return &Client{endpoint: e, pause: 500 * time.Millisecond}
}

const retries = 2

// Next streams the model's next message. It tries again after a server's error or a
// broken connection, and leaves rate limits to the caller. With an error it still
// returns what arrived.
func (c *Client) Next(ctx context.Context, req Request) (Response, error) {
	if req.Emit == nil {
		req.Emit = func(harness.Event) {}
	}
	var spent harness.Usage
	for attempt := 0; ; {
		resp, err := c.exchange(ctx, req)
		if used := resp.Usage; used != (harness.Usage{}) {
			req.Emit(harness.Event{Type: harness.EventUsage, Model: c.endpoint.Model, Usage: &used})
		}
		resp.Context, spent = int(resp.Usage.InputTokens+resp.Usage.OutputTokens), spent.Add(resp.Usage)
		resp.Usage = spent
		f, failed := errors.AsType[*failure](err)
		switch {
		case !failed:
			return resp, err
		case ctx.Err() != nil:
			return resp, ctx.Err()
		case req.Schema != nil && f.rejected():
			req.Schema = nil // each service takes only a part of JSON Schema
			continue
		case !f.passing() || attempt == retries:
			return resp, f.explain(c.endpoint)
		}
		req.Emit(harness.Event{Type: harness.EventError, Text: fmt.Sprintf("%s; trying again", f.explain(c.endpoint))})
		if err := httpcall.Wait(ctx, max(c.pause<<attempt, RetryAfter(f))); err != nil {
			return resp, err
		}
		attempt++
	}
}

// Complete answers one prompt. With a schema, the answer is JSON that fits it.
func (c *Client) Complete(ctx context.Context, system, prompt string, schema json.RawMessage) (string, harness.Usage, error) {
	req := Request{System: system, Messages: []Message{{Text: prompt}}}
	if len(schema) > 0 {
		var err error
		if req.Schema, err = ParseSchema(schema); err != nil {
			return "", harness.Usage{}, err
		}
		req.System += "\n\n" + req.Schema.Instruction()
	}
	resp, err := c.Next(ctx, req)
	if err != nil {
		return "", resp.Usage, err
	}
	if req.Schema == nil {
		return resp.Text, resp.Usage, resp.Err()
	}
	req.Messages = append(req.Messages, Message{FromModel: true, Text: resp.Text})
	answer, usage, err := c.Conform(ctx, req)
	return answer, resp.Usage.Add(usage), err
}
