package hub_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/store/hub"
)

func TestLibSQLSendsItsTokenAndClosesItsStream(t *testing.T) {
	var closed atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.Header.Get("Authorization") {
		case "Bearer good-token":
			closed.Store(gjson.GetBytes(body, "requests.#.type").Raw == `["execute","close"]`)
			_, _ = io.WriteString(w, `{"results":[{"type":"ok"}]}`)
		case "Bearer reader-token":
			_, _ = io.WriteString(w, `{"results":[{"type":"error","error":{"message":"writes are blocked"}}]}`)
		case "":
			_, _ = io.WriteString(w, "<html>")
		default:
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	if _, err := hub.OpenLibSQL(t.Context(), "libsql://"+server.Listener.Addr().String()+"?tls=0&authToken=good-token", ""); err != nil || !closed.Load() {
		t.Errorf("got %v; stream closed: %v", err, closed.Load())
	}
	for token, want := range map[string]string{"reader-token": "writes are blocked", "bad-token": "401", "": "not that of a libSQL server"} {
		_, err := hub.OpenLibSQL(t.Context(), server.URL+"?authToken="+token, "")
		if !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "-token") {
			t.Errorf("%q gives %v", token, err)
		}
	}
}
