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
	"github.com/reins/reins/internal/host/text"
)

const maxAnswer = 64 << 20

// OpenLibSQL opens or creates the hub at a libsql://, https:// or http:// address.
func OpenLibSQL(ctx context.Context, address, token string) (*Hub, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil {
		return nil, fault.New(fault.Invalid, "sync.url is not the address of a libSQL server").
			Fix("Write it as libsql://HOST or http://HOST:PORT, and give the token as sync.token.")
	}
	if u.Scheme == "libsql" {
		u.Scheme = "https"
	}
	token, u.RawQuery = cmp.Or(token, u.Query().Get("authToken")), ""
	c := &libSQL{u, httpcall.Client{Header: httpcall.Bearer(token), Timeout: Patience, Limit: maxAnswer}}
	if _, err := c.Run(ctx, []Statement{{SQL: Schema}}); err != nil {
		return nil, err
	}
	return On(c), nil
}

// libSQL speaks version 2 of the Hrana protocol over HTTP, with a stream for each request.
type libSQL struct {
	url    *url.URL
	client httpcall.Client
}

func (c *libSQL) Scrub(context.Context) error { return nil }

func (c *libSQL) Close() error { return nil }

func (c *libSQL) Run(ctx context.Context, statements []Statement) (all [][]string, err error) {
	type object = map[string]any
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
	answer, err := c.post(ctx, object{"baton": nil, "requests": requests})
	if err != nil {
		return nil, err
	}
	// Turso's local server keeps no stream open, and refuses a request to close one.
	if baton := gjson.GetBytes(answer, "baton").Str; baton != "" {
		_, _ = c.post(ctx, object{"baton": baton, "requests": []object{{"type": "close"}}}) // else it expires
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

func (c *libSQL) post(ctx context.Context, pipeline any) ([]byte, error) {
	reply, err := c.client.Call(ctx, http.MethodPost, c.url.JoinPath("v2", "pipeline").String(), pipeline)
	switch status := httpcall.Refused(err); {
	case err == nil:
		return reply.Body, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case status == http.StatusUnauthorized, status == http.StatusForbidden: // whose body may repeat the token
		return nil, c.failed(fmt.Sprint(status, " ", http.StatusText(status))).Fix("Set sync.token to a token that may read and write the database.")
	}
	return nil, c.failed(err.Error()).Fix(CheckServer)
}

func (c *libSQL) failed(cause string) *fault.Error {
	return fault.New(fault.Unavailable, "libSQL at %s: %s", c.url.Host, text.Line(cause, 300))
}
