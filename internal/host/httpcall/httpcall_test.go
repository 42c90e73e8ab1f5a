package httpcall_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/internal/host/httpcall"
)

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		statuses   []int // the last is the one that the caller gets
		retryAfter string
	}{
		"passing":          {statuses: []int{503, 200}},
		"lasting":          {statuses: []int{503, 503, 503}},
		"final":            {statuses: []int{500}},
		"a long wait":      {[]int{503}, "3600"},
		"a far date":       {[]int{503}, "Fri, 01 Jan 2100 00:00:00 GMT"},
		"past the timeout": {[]int{503}, "10"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, err := io.ReadAll(r.Body); err != nil || string(body) != "whole" {
					t.Errorf("the body was %q, %v", body, err)
				}
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(c.statuses[min(int(calls.Add(1)), len(c.statuses))-1])
			}))
			defer server.Close()
			client := httpcall.Client{Timeout: 10 * time.Second, Retry: []int{503}}
			reply, err := client.Call(t.Context(), http.MethodPut, server.URL, []byte("whole"))
			if n := len(c.statuses); reply.Status != c.statuses[n-1] || int(calls.Load()) != n || (err == nil) != (reply.Status == 200) {
				t.Errorf("got %d, %v after %d requests", reply.Status, err, calls.Load())
			}
		})
	}
}

func TestCall(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was called") }))
	defer other.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("POST /echo", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token" || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("sent %v", r.Header)
		}
		_, _ = io.Copy(w, r.Body)
	})
	mux.HandleFunc("/refuse", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "longer than the limit", http.StatusConflict)
	})
	mux.Handle("/moved", http.RedirectHandler("/echo", http.StatusTemporaryRedirect))
	mux.Handle("/as-a-read", http.RedirectHandler("/echo", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusPermanentRedirect))
	server := httptest.NewServer(mux)
	defer server.Close()

	client := httpcall.Client{Header: httpcall.Bearer("token"), Limit: 3}
	for path, refused := range map[string]int{"/echo": 0, "/moved": 0, "/as-a-read": 302, "/away": 307, "/loop": 308, "/refuse": 409} {
		reply, err := client.Call(t.Context(), http.MethodPost, server.URL+path, []int{1})
		if httpcall.Refused(err) != refused || refused == 0 && string(reply.Body) != "[1]" ||
			refused == 409 && err.Error() != "409 Conflict: longer than the limit" {
			t.Errorf("%s: %q, %v", path, reply.Body, err)
		}
	}
	if reply, err := client.Call(t.Context(), http.MethodPost, server.URL+"/echo", []int{12}); !errors.Is(err, httpcall.ErrTooLarge) || string(reply.Body) != "[12" {
		t.Errorf("past the limit: %q, %v", reply.Body, err)
	}
	for _, address := range []string{"ftp://host/?key=secret", "http://host:port/?key=secret"} {
		if _, err := client.Call(t.Context(), http.MethodGet, address, nil); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for given, want := range map[[2]string]time.Duration{ // seconds and milliseconds
		{"7"}: 7 * time.Second, {"0.5"}: time.Second / 2, {"1", "250"}: time.Second / 4, {"0"}: 0, {"1e99"}: 1 << 31 * time.Second,
		{"Thu, 01 Jan 1970 00:00:00 GMT"}: 0, {""}: -1, {"soon"}: -1, {"-3"}: -1, {"NaN"}: -1,
	} {
		got, ok := httpcall.RetryAfter(http.Header{"Retry-After": {given[0]}, "Retry-After-Ms": {given[1]}})
		if ok != (want >= 0) || got != max(want, 0) {
			t.Errorf("%q: %v, %v", given, got, ok)
		}
	}
}
