package delivery

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/host/text"
)

const (
	attempts    = 3
	maxWait     = time.Minute // a longer rate limit is reported, not sat out
	callTimeout = 30 * time.Second
	maxResponse = 32 << 20
	maxPages    = 100
)

// A client speaks JSON to one service.
type client struct {
	name, variable, token string
	base                  *url.URL
	header                http.Header
	wait                  func(context.Context, time.Duration) error
}

// A call is one request. Unless it creates something, it can be sent twice.
type call struct {
	method, path string
	body         any
	creates      bool
}

type response struct {
	gjson.Result
	status int
	header http.Header
}

func (c *client) Endpoint() string { return c.base.String() }

func (c *client) get(ctx context.Context, path string) (response, error) {
	return c.do(ctx, call{method: http.MethodGet, path: path})
}

// do sends a call, and again after a rate limit or a passing failure.
func (c *client) do(ctx context.Context, req call) (response, error) {
	for attempt := 1; ; attempt++ {
		resp, err := c.send(ctx, req)
		pause, limited := resp.rateLimit()
		switch {
		case ctx.Err() != nil:
			return resp, ctx.Err()
		case limited && (pause > maxWait || attempt == attempts):
			return resp, fault.New(RateLimited, "%s is limiting the rate of requests", c.name).Fix("Run the command again in %s.", pause.Round(time.Second))
		case limited:
		case (resp.status == 0 || resp.status >= 500) && !req.creates && attempt < attempts:
			pause = time.Duration(attempt) * time.Second
		case err != nil:
			return resp, fault.New(Failed, "no usable answer from %s: %w", c.name, err).Fix("Check the network and the endpoint; the command is safe to repeat.")
		case resp.status >= 300:
			return resp, c.refusal(req, resp)
		default:
			return resp, nil
		}
		if err := c.wait(ctx, pause); err != nil {
			return resp, err
		}
	}
}

func (c *client) send(ctx context.Context, req call) (response, error) {
	api := httpcall.Client{Header: c.header, Timeout: callTimeout, Limit: maxResponse}
	reply, err := api.Call(ctx, req.method, c.Endpoint()+req.path, req.body)
	if err != nil && httpcall.Refused(err) == 0 {
		return response{}, err
	}
	out := response{status: reply.Status, header: reply.Header}
	if gjson.ValidBytes(reply.Body) {
		out.Result = gjson.ParseBytes(reply.Body)
	} else if err == nil && reply.Status != http.StatusNoContent {
		return out, errors.New("it is not JSON")
	}
	return out, nil
}

// rateLimit returns how long the service asks to be left alone.
func (r response) rateLimit() (time.Duration, bool) {
	if r.status != http.StatusForbidden && r.status != http.StatusTooManyRequests {
		return 0, false
	}
	if pause, ok := httpcall.RetryAfter(r.header); ok {
		return pause, true
	}
	reset, err := strconv.ParseInt(r.header.Get("X-RateLimit-Reset"), 10, 64)
	now, dateErr := http.ParseTime(r.header.Get("Date"))
	if r.header.Get("X-RateLimit-Remaining") == "0" && err == nil && dateErr == nil {
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second, true
	}
	return time.Minute, r.status == http.StatusTooManyRequests || strings.Contains(r.Get("message").Str, "rate limit")
}

func (c *client) refusal(req call, r response) error {
	said := []string{cmp.Or(r.Get("message").Str, r.Get("errorMessage").Str, http.StatusText(r.status))}
	for _, detail := range r.Get("errors").Array() {
		said = append(said, cmp.Or(detail.Get("message").Str, detail.Str, detail.Get("field").Str+" is "+detail.Get("code").Str))
	}
	path, _, _ := strings.Cut(req.path, "?")
	refuse := func(code fault.Code) *fault.Error {
		return fault.New(code, "%s answered %d to %s %s: %s", c.name, r.status, req.method, path, text.Line(strings.ReplaceAll(strings.Join(said, "; "), c.token, "…"), 300))
	}
	switch r.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return refuse(Denied).Fix("Set %s to a valid token with access to the repository's pull requests and members.", c.variable)
	case http.StatusNotFound:
		return refuse(fault.NotFound).Fix("Check the remote and the number, and that %s may see the repository.", c.variable)
	}
	return refuse(Failed).Fix("Resolve what %s reports; the command is safe to repeat.", c.name)
}

// list returns every element of a paged list. A list that cannot be read to its
// end is an error, since its last review may be the one that counts.
func (c *client) list(ctx context.Context, req call) ([]gjson.Result, error) {
	var all []gjson.Result
	path, query, _ := strings.Cut(req.path, "?")
	for range maxPages {
		resp, err := c.do(ctx, req)
		if err != nil {
			return nil, err
		}
		if !resp.IsArray() {
			return nil, fault.New(Failed, "%s did not answer %s with a list", c.name, path).Fix("Check the endpoint.")
		}
		page := resp.Array()
		all = append(all, page...)
		next := nextPage(resp.header, query)
		if next == "" || len(page) == 0 {
			return all, nil
		}
		req.path = path + "?" + next
	}
	return nil, fault.New(fault.TooLarge, "%s has more than %d pages", path, maxPages).Fix("Deliver the work in a new pull request.")
}

// nextPage returns the query of the next page. The rest of a link is not used,
// so the token goes nowhere new.
func nextPage(h http.Header, query string) string {
	for link := range strings.SplitSeq(strings.Join(h.Values("Link"), ","), "<") {
		if target, params, _ := strings.Cut(link, ">"); strings.Contains(params, `rel="next"`) {
			_, next, _ := strings.Cut(target, "?")
			return next
		}
	}
	current, _ := strconv.Atoi(h.Get("X-Page"))
	if next, _ := strconv.Atoi(h.Get("X-Next-Page")); next > max(current, 1) {
		return strings.TrimPrefix(query+"&page="+strconv.Itoa(next), "&")
	}
	return ""
}
