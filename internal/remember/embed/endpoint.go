package embed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
)

const (
	maxSent         = 2000 // bytes of a text: about 500 tokens, which small models accept
	minSent         = 125  // and the least to which a refused one is cut
	maxResponse     = 16 << 20
	endpointTimeout = 2 * time.Minute
)

// An Endpoint is a model behind OpenAI's embeddings API or Ollama's. It is sent
// redacted text only.
type Endpoint struct {
	url      *url.URL
	model    string
	key      string
	redactor redact.Redactor
}

// NewEndpoint takes the URL of a server, of its API, or of the operation itself.
// The key comes from REINS_EMBED_API_KEY or, for OpenAI alone, OPENAI_API_KEY.
func NewEndpoint(address, model string, getenv func(string) string) (*Endpoint, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fault.New(fault.Invalid, "the embedding endpoint %q is not an HTTP URL", redact.String(address)).
			Fix("Write it like http://localhost:11434 or https://api.openai.com/v1.")
	}
	switch u.Path = strings.TrimRight(u.Path, "/"); {
	case u.Path == "":
		u.Path = "/v1/embeddings"
	case u.Path == "/api" || u.Path == "/api/embeddings": // the latter takes one text at a time
		u.Path = "/api/embed"
	case !strings.HasSuffix(u.Path, "/embeddings") && !strings.HasSuffix(u.Path, "/embed"):
		u.Path += "/embeddings"
	}
	e := &Endpoint{url: u, model: model, key: getenv("REINS_EMBED_API_KEY")}
	if e.key == "" && u.Scheme == "https" && u.Host == "api.openai.com" {
		e.key = getenv("OPENAI_API_KEY")
	}
	e.redactor.Add(e.key)
	return e, nil
}

// Name implements [Embedder].
func (e *Endpoint) Name() string { return e.model + "@" + e.url.Host }

// Query implements [Embedder].
func (e *Endpoint) Query(ctx context.Context, query string) ([]float32, error) {
	if strings.TrimSpace(query) == "" { // which OpenAI refuses
		return nil, nil
	}
	vectors, err := e.Passages(ctx, []string{query})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// Passages implements [Embedder].
func (e *Endpoint) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	input := make([]string, len(texts))
	for i, t := range texts {
		input[i] = text.Head(e.redactor.String(t), maxSent)
	}
	vectors, err := e.embed(ctx, input)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fault.New(EndpointFailed, "cannot embed with %s: %s", e.Name(), text.Line(e.redactor.String(err.Error()), 300)).
			Fix("Check that the server is up, that it has the model, and the key in REINS_EMBED_API_KEY. Recall by words works meanwhile.")
	}
	return vectors, nil
}

// embed asks for less each time that the server may have found a request too large:
// half of the texts, and then half of one text. Servers differ in both limits, and
// one refused text would otherwise hold up all that come after it.
func (e *Endpoint) embed(ctx context.Context, input []string) ([][]float32, error) {
	client := httpcall.Client{Header: httpcall.Bearer(e.key), Timeout: endpointTimeout, Limit: maxResponse, Retry: httpcall.Passing()}
	reply, err := client.Call(ctx, http.MethodPost, e.url.String(), map[string]any{"model": e.model, "input": input})
	switch {
	case err == nil:
		return readVectors(reply.Body, len(input))
	case !mayBeTooLarge(reply):
	case len(input) > 1:
		first, err := e.embed(ctx, input[:len(input)/2])
		if err != nil {
			return nil, err
		}
		second, err := e.embed(ctx, input[len(input)/2:])
		return append(first, second...), err
	case len(input) == 1 && len(input[0]) > minSent:
		return e.embed(ctx, []string{text.Head(input[0], len(input[0])/2)})
	}
	return nil, err
}

func mayBeTooLarge(r httpcall.Reply) bool {
	switch r.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	}
	return r.Status == http.StatusInternalServerError && bytes.Contains(r.Body, []byte("too large")) // llama.cpp
}

func readVectors(answer []byte, want int) ([][]float32, error) {
	var parsed struct {
		Embeddings [][]float32 // Ollama
		Data       []struct {  // OpenAI
			Index     *int
			Embedding []float32
		}
	}
	if err := json.Unmarshal(answer, &parsed); err != nil {
		return nil, fmt.Errorf("the answer is not a list of embeddings: %w", err)
	}
	vectors := append(parsed.Embeddings, make([][]float32, len(parsed.Data))...)
	if len(vectors) != want {
		return nil, fmt.Errorf("the answer has %d vectors for %d texts", len(vectors), want)
	}
	for i, d := range parsed.Data {
		if d.Index != nil {
			i = *d.Index
		}
		if i >= 0 && i < want {
			vectors[i] = d.Embedding
		}
	}
	for i, v := range vectors {
		if len(v) == 0 {
			return nil, fmt.Errorf("the answer has no vector for text %d", i+1)
		}
	}
	return vectors, nil
}
