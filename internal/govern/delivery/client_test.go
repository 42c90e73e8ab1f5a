package delivery

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
)

// serve returns a client of a loopback handler, and the waits that it asked for.
func serve(t *testing.T, handler http.HandlerFunc) (*client, *[]time.Duration) {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	env := map[string]string{"GITHUB_API_URL": s.URL, "GH_TOKEN": "dummy-token"}
	c := must(Connect(Repository{Provider: GitHub}, func(name string) string { return env[name] })).(*github).client
	var waits []time.Duration
	c.wait = func(_ context.Context, d time.Duration) error {
		waits = append(waits, d)
		return nil
	}
	return c, &waits
}

func TestFailures(t *testing.T) {
	const date = "Date=Thu, 01 Jan 1970 00:01:40 GMT"
	for name, c := range map[string]struct {
		status        int
		headers, body string
		creates       bool
		always        bool // not only the first time
		waits         []time.Duration
		code          fault.Code
		says          string
	}{
		"retry-after":       {status: 429, headers: "Retry-After=7", creates: true, waits: []time.Duration{7 * time.Second}},
		"quota resets soon": {status: 403, headers: "X-RateLimit-Remaining=0;X-RateLimit-Reset=109;" + date, waits: []time.Duration{10 * time.Second}},
		"quota resets late": {status: 403, headers: "X-RateLimit-Remaining=0;X-RateLimit-Reset=699;" + date, code: RateLimited, says: "10m0s"},
		"secondary limit":   {status: 403, body: `{"message": "a secondary rate limit"}`, waits: []time.Duration{time.Minute}},
		"limited for good":  {status: 429, always: true, waits: []time.Duration{time.Minute, time.Minute}, code: RateLimited},
		"passing outage":    {status: 502, body: "<html>", waits: []time.Duration{time.Second}},
		"lasting outage":    {status: 503, always: true, waits: []time.Duration{time.Second, 2 * time.Second}, code: Failed},
		"no second create":  {status: 502, creates: true, code: Failed},
		"bad token":         {status: 401, body: `{"errorMessage": "dummy-token has expired"}`, code: Denied, says: "… has expired"},
		"no permission":     {status: 403, code: Denied, says: "GH_TOKEN"},
		"no such thing":     {status: 404, code: fault.NotFound},
		"invalid":           {status: 422, body: `{"message": "Validation Failed", "errors": [{"field": "base", "code": "invalid"}]}`, code: Failed, says: "base is invalid"},
		"a login page":      {status: 200, body: "<html>", code: Failed, says: "not JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			client, waits := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				if calls.Add(1) > 1 && !c.always {
					fmt.Fprint(w, "{}")
					return
				}
				for header := range strings.SplitSeq(c.headers, ";") {
					if key, value, ok := strings.Cut(header, "="); ok {
						w.Header().Set(key, value)
					}
				}
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			})
			_, err := client.do(t.Context(), call{method: http.MethodPost, path: "/x", creates: c.creates})
			if f := fault.From(err); (f != nil) != (c.code != "") || f != nil && (f.Code != c.code || !strings.Contains(f.Message+f.Remedy, c.says)) {
				t.Errorf("got %+v, want %q saying %q", f, c.code, c.says)
			}
			if !slices.Equal(*waits, c.waits) {
				t.Errorf("waited %v, want %v", *waits, c.waits)
			}
		})
	}
}

func TestTokenStaysWithTheService(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was called") }))
	defer other.Close()
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, other.URL, http.StatusFound)
			return
		}
		if r.URL.RawQuery == "" {
			w.Header().Set("Link", "<"+other.URL+`/list?page=2>; rel="next"`)
		}
		fmt.Fprint(w, "[1]")
	})
	if _, err := c.get(t.Context(), "/moved"); !fault.Is(err, Failed) {
		t.Errorf("a redirect: %v", err)
	}
	if list, err := c.list(t.Context(), call{method: http.MethodGet, path: "/list"}); err != nil || len(list) != 2 {
		t.Errorf("a list: %v, %v", list, err)
	}
}

func TestPagesByHeader(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/endless" || r.URL.RawQuery == "" {
			w.Header().Set("X-Next-Page", "2")
		}
		fmt.Fprint(w, "[1]")
	})
	if list, err := c.list(t.Context(), call{method: http.MethodGet, path: "/two"}); err != nil || len(list) != 2 {
		t.Errorf("got %v, %v", list, err)
	}
	if _, err := c.list(t.Context(), call{method: http.MethodGet, path: "/endless"}); !fault.Is(err, fault.TooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestConnectRefuses(t *testing.T) {
	for _, c := range []struct {
		host, endpoint, token string
		code                  fault.Code
	}{
		{"github.com", "", "", Denied},
		{"github.com", "http://github.invalid", "t", fault.Invalid},
		{"github.com", "https://me:secret@github.invalid", "t", fault.Invalid},
		{"git.invalid", "", "t", BadRemote},
	} {
		env := map[string]string{"GITHUB_API_URL": c.endpoint, "GH_TOKEN": c.token}
		if _, err := Connect(Repository{Provider: GitHub, Host: c.host}, func(name string) string { return env[name] }); !fault.Is(err, c.code) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestTokenOfAWorkflowHasNoUser(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"message": "Resource not accessible by integration"}`, http.StatusForbidden)
	})
	if _, err := (&github{client: c}).Self(t.Context()); !fault.Is(err, Denied) || !strings.Contains(fault.From(err).Remedy, "personal") {
		t.Errorf("got %v", err)
	}
}

func TestCodeupRefusesAnEditWithStatusOK(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"result": false}`) })
	if err := (&codeup{client: c}).Describe(t.Context(), Pull{Number: 1}, "proof"); !fault.Is(err, Failed) {
		t.Errorf("got %v", err)
	}
}

func TestEnterpriseAddressesAndTokens(t *testing.T) {
	for host, want := range map[string][2]string{
		"acme.ghe.com": {"=https://api.acme.ghe.com.", "cloud"},
		"git.invalid":  {"=https://git.invalid/api/v3.", "server"},
	} {
		env := map[string]string{"GH_TOKEN": "cloud", "GH_ENTERPRISE_TOKEN": "server"}
		repo, getenv := Repository{Provider: GitHub, Host: host}, func(name string) string { return env[name] }
		if _, err := Connect(repo, getenv); err == nil || !strings.HasSuffix(fault.From(err).Remedy, want[0]) {
			t.Errorf("%s: %+v", host, fault.From(err))
		}
		env["GITHUB_API_URL"] = "https://api.invalid"
		if got := must(Connect(repo, getenv)).(*github).token; got != want[1] {
			t.Errorf("%s gets the token %q", host, got)
		}
	}
}

func TestForkWithinAnOrganization(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fmt.Fprint(w, `[{"number": 1, "head": {"repo": {"full_name": "acme/shop"}}}]`)
			return
		}
		fmt.Fprintf(w, `{"number": 2, "head": {"repo": {"full_name": %q}}}`, gjson.GetBytes(must(io.ReadAll(r.Body)), "head_repo").Str)
	})
	g := &github{c, Repository{Path: "acme/shop"}}
	if p, err := g.Open(t.Context(), Subject{Source: Repository{Path: "acme/fork"}}, "title", ""); err != nil || p.Number != 2 || p.Source != "acme/fork" {
		t.Errorf("got %+v, %v", p, err)
	}
}
