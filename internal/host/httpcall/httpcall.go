// Package httpcall is how Reins calls a server: it sends a request, keeps its
// credentials with that server, bounds the reply and turns a status into an error.
package httpcall

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	maxRedirects = 5
	maxRefusal   = 64 << 10
)

// ErrTooLarge comes with the start of a reply that is over its [Client.Limit].
var ErrTooLarge = errors.New("the answer is too large")

// A Client calls one service. No error of its methods holds a URL, which may hold a secret.
type Client struct {
	Header  http.Header   // sent with every request
	Timeout time.Duration // of a whole call, with its retries; zero is none
	Limit   int           // bytes of a reply
	// Retry lists the statuses after which a request is sent again, up to three
	// times in all and heeding Retry-After. Its requests must be safe to repeat.
	Retry []int
}

// A Reply is what a server answered.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// A Refusal is the error of a reply whose status is not 2xx.
type Refusal Reply

func (r *Refusal) Error() string {
	status := strings.TrimSpace(fmt.Sprint(r.Status, " ", http.StatusText(r.Status)))
	if body := bytes.TrimSpace(r.Body); len(body) > 0 {
		return status + ": " + string(body)
	}
	return status
}

// Refused returns the status of the [Refusal] in err, or zero.
func Refused(err error) int {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r.Status
	}
	return 0
}

// Bearer returns the header that carries a token, which is empty if the token is.
func Bearer(token string) http.Header {
	if token == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + token}}
}

// Standard returns a client for a library that makes its own requests, with the
// timeout, the retries and the rule for redirects of c.
func (c Client) Standard() *http.Client {
	return &http.Client{Transport: retrying(c.Retry), Timeout: c.Timeout, CheckRedirect: redirect}
}

// redirect allows a move within one server, as of a renamed repository or to a
// closing slash. Any other would take credentials along or turn a write into a read.
func redirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// NewRequest returns a request whose body is sent as it is if it is nil or a
// []byte, and otherwise as JSON.
func NewRequest(ctx context.Context, method, address string, body any) (req *http.Request, err error) {
	data, raw := body.([]byte)
	asJSON := !raw && body != nil
	if asJSON {
		if data, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	if req, err = http.NewRequestWithContext(ctx, method, address, bytes.NewReader(data)); err != nil {
		return nil, withoutURL(err)
	}
	if req.Header.Set("User-Agent", "reins"); asJSON {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

// Call is [NewRequest] and then [Client.Do].
func (c Client) Call(ctx context.Context, method, address string, body any) (Reply, error) {
	req, err := NewRequest(ctx, method, address, body)
	if err != nil {
		return Reply{}, err
	}
	return c.Do(req)
}

// Do sends a request. With an error it still returns what arrived.
func (c Client) Do(req *http.Request) (Reply, error) {
	resp, err := c.Open(req)
	if r, ok := errors.AsType[*Refusal](err); ok {
		return Reply(*r), err
	} else if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		err = ErrTooLarge
	}
	return Reply{resp.StatusCode, resp.Header, body}, err
}

// Open is [Client.Do] for a reply that streams. The caller closes its body.
func (c Client) Open(req *http.Request) (*http.Response, error) {
	maps.Copy(req.Header, c.Header)
	resp, err := c.Standard().Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxRefusal)) // the status is enough
		return nil, &Refusal{resp.StatusCode, resp.Header, body}
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, int64(c.Limit))
	return resp, nil
}

func withoutURL(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		return inner.Err
	}
	return err
}
