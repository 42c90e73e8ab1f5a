package vectorindex_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/embed"
	"github.com/reins/reins/internal/store/sqlite"
	"github.com/reins/reins/internal/store/storetest"
	"github.com/reins/reins/internal/store/vectorindex"
	"github.com/reins/reins/internal/testenv/storeserver"
)

func TestServers(t *testing.T) {
	for kind, start := range map[string]func(testing.TB) string{"chroma": storeserver.Chroma, "qdrant": storeserver.Qdrant} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			server, err := vectorindex.Open(kind, start(t)+"/", "")
			if err != nil {
				t.Fatal(err)
			}
			storetest.VectorServer(t, server, func(t *testing.T) storetest.VectorStore {
				m, err := sqlite.OpenMemory(t.Context(), t.TempDir())
				if err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { m.Close() })
				return m
			})
		})
	}
}

func TestRefusalKeepsTheKey(t *testing.T) {
	const key = "an-index-key-of-some-length"
	for kind, header := range map[string]string{"chroma": "x-chroma-token", "qdrant": "api-key"} {
		echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprint("sent=", r.Header.Get(header) == key, " ", r.Header.Get(header)), http.StatusForbidden)
		}))
		defer echo.Close()
		server, err := vectorindex.Open(kind, echo.URL, key)
		if err == nil {
			_, err = server.Collections(t.Context())
		}
		if !fault.Is(err, embed.ServerFailed) || !strings.Contains(err.Error(), "sent=true") || strings.Contains(err.Error(), key) {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestBadAddress(t *testing.T) {
	for _, address := range []string{"", "localhost:6333", "grpc://localhost:6334", "http://"} {
		if _, err := vectorindex.Open("qdrant", address, ""); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	var calls atomic.Int32
	limited := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, "{}")
	}))
	defer limited.Close()
	server, err := vectorindex.Open("qdrant", limited.URL, "")
	if err == nil {
		_, err = server.Collections(t.Context())
	}
	if err != nil {
		t.Error(err)
	}
}
