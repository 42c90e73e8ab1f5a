package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/host/text"
)

// ContextExceeded is the code of a request that is too long for the model.
const ContextExceeded fault.Code = "context_exceeded"

const (
	statusOverloaded = 529         // Anthropic's own
	maxPause         = time.Minute // a longer outage is reported, not sat out
)

// A failure is what went wrong with one exchange.
type failure struct {
	status int // of HTTP, or zero
	like   int // the status, or the one that an error inside a stream stands for
	header http.Header
	kind   string // the service's own type and code
	detail string
	cut    bool // the stream stopped short
}

func (f *failure) Error() string { return f.detail }

// refusal reads an error from a response's body, or from an event if status is zero.
func refusal(status int, body string) *failure {
	e := gjson.Parse(body)
	if e.IsArray() { // as Gemini sends it
		e = e.Get("0")
	}
	if inner := e.Get("error"); inner.Exists() {
		e = inner
	}
	f := &failure{
		status: status, like: status, kind: e.Get("type").String() + " " + e.Get("code").String(),
		detail: cmp.Or(e.Get("message").Str, e.Str, body, http.StatusText(status)),
	}
	switch code := int(e.Get("code").Int()); {
	case status != 0:
	case code >= 400 && code < 600: // as OpenRouter and llama.cpp send it
		f.like = code
	case f.says("rate_limit", "overloaded"):
		f.like = http.StatusTooManyRequests
	case mentions(f.kind, "authentication_error", "permission_error"):
		f.like = http.StatusUnauthorized
	case mentions(f.kind, "invalid_", "not_found", "_policy", "_mismatch"):
		f.like = http.StatusBadRequest
	}
	return f
}

func mentions(said string, phrases ...string) bool {
	said = strings.ToLower(said)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
}

func (f *failure) says(phrases ...string) bool { return mentions(f.kind+" "+f.detail, phrases...) }

// unpaid reports an account that has run out. That may come as a 429, but waiting does not help.
func (f *failure) unpaid() bool {
	return f.like == http.StatusPaymentRequired || f.says("credit balance") ||
		mentions(f.kind, "insufficient_quota", "spend_limit", "usage_limit", "credit_balance", "billing_")
}

// broken describes a stream that had no last event.
func broken(err error, contentType string) *failure {
	var event interface{ RawJSON() string } // how Anthropic's SDK passes on an error event
	switch {
	case errors.As(err, &event):
		return refusal(0, event.RawJSON())
	case err != nil:
		return &failure{cut: true, detail: err.Error()}
	case !strings.HasPrefix(contentType, "text/event-stream"):
		return &failure{status: http.StatusOK, like: http.StatusOK, detail: fmt.Sprintf("it sent %q and not a stream of events", contentType)}
	}
	return &failure{cut: true, detail: "the answer stopped before its last event"}
}

func (f *failure) code() fault.Code {
	switch {
	case f.cut:
		return harness.Incomplete
	case f.unpaid():
		return harness.ProviderFailed
	case f.like == http.StatusUnauthorized, f.like == http.StatusForbidden:
		return harness.AuthRequired
	case f.like == http.StatusTooManyRequests, f.like == statusOverloaded:
		return harness.RateLimited
	case f.like == http.StatusRequestEntityTooLarge,
		f.says("context_length", "context length", "context window", "context size", "context limit", "prompt is too long", "input token count"):
		return ContextExceeded
	}
	return harness.ProviderFailed
}

// passing reports whether the same request may well succeed in a moment.
func (f *failure) passing() bool {
	switch advice := f.header.Get("X-Should-Retry"); {
	case f.cut:
		return true
	case f.code() != harness.ProviderFailed, f.unpaid(), RetryAfter(f) > maxPause:
		return false
	case advice != "":
		return advice == "true"
	}
	return f.like == 0 || f.like == http.StatusRequestTimeout || f.like == http.StatusConflict || f.like >= 500
}

// rejected reports whether the service found fault with the request's form.
func (f *failure) rejected() bool {
	return f.code() == harness.ProviderFailed && !f.unpaid() && (f.like == http.StatusBadRequest || f.like == http.StatusUnprocessableEntity)
}

// RetryAfter returns how long the service that gave an error of this package
// asked to be left alone, or zero.
func RetryAfter(err error) (wait time.Duration) {
	if f, failed := errors.AsType[*failure](err); failed {
		wait, _ = httpcall.RetryAfter(f.header)
	}
	return wait
}

// notFound reports whether the server knew nothing of the path, or of the model.
func notFound(err error) bool {
	f, failed := errors.AsType[*failure](err)
	return failed && f.status == http.StatusNotFound
}

func (f *failure) explain(e Endpoint) error {
	what, detail := "failed", f.detail
	if f.status != 0 {
		what = fmt.Sprintf("answered HTTP %d", f.status)
	}
	if e.Key != "" {
		detail = strings.ReplaceAll(detail, e.Key, "$"+e.Billing.Source)
	}
	shown := &failure{header: f.header, detail: text.Line(detail, 600)}
	err := fault.New(f.code(), "%s at %s %s: %w", e.Model, e.BaseURL, what, shown)
	switch {
	case f.unpaid():
		return err.Fix("Add credit to the account or raise its spending limit, or choose another model.")
	case f.rejected() && f.says("effort", "support thinking"):
		return err.Fix("This model does not take that effort: ask for another, or for none.")
	case err.Code == harness.AuthRequired && e.Key != "":
		return err.Fix("Check the key in %s.", e.Billing.Source)
	case err.Code == harness.AuthRequired:
		return err.Fix("The server wants a key: set ANTHROPIC_API_KEY, OPENAI_API_KEY or OLLAMA_API_KEY, whichever fits the model.")
	case err.Code == harness.RateLimited:
		return err.Fix("Wait and try again, or choose another model.")
	case err.Code == ContextExceeded:
		return err.Fix("Shorten the task, give the server a larger context, or choose another model.")
	}
	return err.Fix("Check the model's name, the base URL and that the server is up, then try again.")
}

// Err is the failure of an answer that the model did not finish, or nil.
func (r Response) Err() error {
	if r.Unfinished == "" {
		return nil
	}
	return fault.New(harness.Crashed, "the model %s", r.Unfinished).Fix("Reword or split the task, or choose another model.")
}
