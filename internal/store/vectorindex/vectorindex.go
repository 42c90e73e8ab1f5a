// Package vectorindex speaks the HTTP APIs of Qdrant and Chroma, each as an
// [embed.Server].
package vectorindex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/embed"
)

// KeyVariable holds the server's API key.
const KeyVariable = "REINS_EMBED_INDEX_API_KEY"

const (
	requestTimeout = 30 * time.Second
	maxResponse    = 16 << 20
)

// Open returns the server of a kind, "qdrant" or "chroma". It sends nothing.
func Open(kind, address, key string) (embed.Server, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fault.New(fault.Invalid, "embed.index is %s, but embed.index_url is not an HTTP URL", kind).
			Fix("Set it, as in `reins config set embed.index_url http://localhost:6333`.")
	}
	c := client{kind: kind, base: *u, key: key}
	c.base.RawQuery, c.base.Fragment, c.base.Path = "", "", strings.TrimRight(u.Path, "/")
	switch kind {
	case "qdrant":
		c.keyHeader = "Api-Key"
		return qdrant{c}, nil
	case "chroma":
		return newChroma(c, u.Query()), nil
	}
	return nil, fault.New(fault.Invalid, "%q is not a kind of vector index", kind).Fix("Use qdrant or chroma.")
}

type client struct {
	kind           string
	base           url.URL
	root           string // of the API, below base
	keyHeader, key string
}

type object = map[string]any

// Name implements [embed.Server].
func (c client) Name() string { return c.kind + " at " + c.base.Host + c.base.Path }

// A failure is an error as it may be shown, which keeps its cause for callers.
type failure struct {
	shown string
	cause error
}

func (f failure) Error() string { return f.shown }
func (f failure) Unwrap() error { return f.cause }

// orEmpty drops the error of a collection that does not exist.
func orEmpty(err error) error {
	if httpcall.Refused(err) == http.StatusNotFound {
		return nil
	}
	return err
}

// call sends request and decodes the response into answer. Either may be nil.
func (c client) call(ctx context.Context, method, path string, request, answer any) error {
	err := c.exchange(ctx, method, path, request, answer)
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it did not answer in time")
	}
	var redactor redact.Redactor
	redactor.Add(c.key)
	return fault.New(embed.ServerFailed, "cannot use %s: %w", c.Name(), failure{text.Line(redactor.String(err.Error()), 300), err}).
		Fix("Check that the server is up, embed.index_url, and the key in %s. Meanwhile recall goes by words, and changes wait in the queue.", KeyVariable)
}

func (c client) exchange(ctx context.Context, method, path string, request, answer any) error {
	api := httpcall.Client{Timeout: requestTimeout, Limit: maxResponse, Retry: httpcall.Passing()} // every operation can be repeated
	if c.key != "" {
		api.Header = http.Header{c.keyHeader: {c.key}}
	}
	reply, err := api.Call(ctx, method, c.base.String()+c.root+path, request)
	if err == nil && answer != nil && json.Unmarshal(reply.Body, answer) != nil {
		return fmt.Errorf("the answer is not one of %s: %s", c.kind, reply.Body)
	}
	return err
}
