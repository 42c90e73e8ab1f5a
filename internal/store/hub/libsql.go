package hub

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
)

const maxAnswer = 64 << 20

type object = map[string]any

// OpenLibSQL opens or creates the hub at a libsql://, https:// or http:// address.
func OpenLibSQL(ctx context.Context, address, token string) (*Hub, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil {
		return nil, fault.New(fault.Invalid, "sync.url is not the address of a libSQL server").
			Fix("Write it as libsql://HOST or http://HOST:PORT, and give the token as sync.token.")
	}
	if u.Scheme == "libsql" {
		if u.Scheme = "https"; u.Query().Get("tls") == "0" { // as libSQL's own clients read it
			u.Scheme = "http"
		}
	}
	token, u.RawQuery = cmp.Or(token, u.Query().Get("authToken")), ""
	c := &libSQL{url: u, token: token}
	// Turso's local server keeps no stream open, and refuses a request to close one.
	if _, err := c.post(ctx, []object{{"type": "close"}}); err == nil {
		c.closes = true
	} else if status := httpcall.Refused(err); status != http.StatusBadRequest && status != http.StatusInternalServerError {
		return nil, c.explain(ctx, err)
	}
	if _, err := c.Run(ctx, []Statement{{SQL: Schema}}); err != nil {
		return nil, err
	}
	return On(c), nil
}

// libSQL speaks version 2 of the Hrana protocol over HTTP, with a stream for each
// request. The same request closes it, so no baton or base_url is ever needed.
type libSQL struct {
	url    *url.URL
	token  string
	closes bool
}

func (c *libSQL) Scrub(context.Context) error { return nil }

func (c *libSQL) Close() error { return nil }

func (c *libSQL) Run(ctx context.Context, statements []Statement) (all [][]string, err error) {
	var requests []object
	for _, s := range statements {
		args := make([]object, len(s.Args))
		for i, arg := range s.Args {
			args[i] = object{"type": "text", "value": fmt.Sprint(arg)}
			if _, ok := arg.(int); ok {
				args[i]["type"] = "integer"
			}
		}
		requests = append(requests, object{"type": "execute", "stmt": object{"sql": s.SQL, "args": args, "named_args": []object{}, "want_rows": true}})
	}
	if c.closes {
		requests = append(requests, object{"type": "close"})
	}
	answer, err := c.post(ctx, requests)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	results := gjson.GetBytes(answer, "results").Array()
	if !gjson.ValidBytes(answer) || len(results) < len(statements) {
		return nil, c.failed("its answer is not that of a libSQL server").Fix(CheckServer)
	}
	for _, result := range results[:len(statements)] {
		if result.Get("type").Str != "ok" {
			return nil, c.failed(result.Get("error.message").Str).Fix("Check that the token may write, then run `reins sync`.")
		}
		for _, row := range result.Get("response.result.rows").Array() {
			var columns []string
			for _, value := range row.Array() {
				columns = append(columns, value.Get("value").String())
			}
			all = append(all, columns)
		}
	}
	return all, nil
}

func (c *libSQL) post(ctx context.Context, requests []object) ([]byte, error) {
	client := httpcall.Client{Header: httpcall.Bearer(c.token), Timeout: Patience, Limit: maxAnswer}
	reply, err := client.Call(ctx, http.MethodPost, c.url.JoinPath("v2", "pipeline").String(), object{"baton": nil, "requests": requests})
	return reply.Body, err
}

func (c *libSQL) explain(ctx context.Context, err error) error {
	if status := httpcall.Refused(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
		return c.failed(err.Error()).Fix("Set sync.token to a token that may read and write the database.")
	}
	return cmp.Or[error](ctx.Err(), c.failed(err.Error()).Fix(CheckServer))
}

func (c *libSQL) failed(cause string) *fault.Error {
	var hide redact.Redactor
	hide.Add(c.token)
	return fault.New(fault.Unavailable, "libSQL at %s: %s", c.url.Host, text.Line(hide.String(cause), 300))
}
