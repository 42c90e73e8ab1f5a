package embed

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/reins/reins/fault"
)

const dummyKey = "dummy-key-0123456789"

func serve(t *testing.T, handle http.HandlerFunc) *Endpoint {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	e, err := NewEndpoint(server.URL, "m", func(string) string { return dummyKey })
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestEndpointReadsBothAPIsAndSendsNoSecret(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B", 12)
	for _, answer := range []string{
		`{"data": [{"index": 1, "embedding": [3, 4]}, {"index": 0, "embedding": [1, 2]}]}`,
		`{"data": [{"embedding": [1, 2]}, {"embedding": [3, 4]}]}`,
		`{"embeddings": [[1, 2], [3, 4]]}`,
	} {
		e := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if strings.Contains(string(body), "ghp_") || len(body) > 2*maxSent || r.Header.Get("Authorization") != "Bearer "+dummyKey {
				t.Errorf("request %v %s", r.Header, body)
			}
			fmt.Fprint(w, answer)
		})
		// The second token lies across the place where a text is cut.
		got, err := e.Passages(t.Context(), []string{token, strings.Repeat(" ", maxSent-10) + token + strings.Repeat(" ", 3*maxSent)})
		if err != nil || !reflect.DeepEqual(got, [][]float32{{1, 2}, {3, 4}}) {
			t.Errorf("%s: %v, %v", answer, got, err)
		}
	}
}

func TestEndpointFailures(t *testing.T) {
	for answer, status := range map[string]int{
		"bad key " + dummyKey: 401, "moved": 302, "<html>": 200, `{"data": []}`: 200, `{"data": [{"index": 5, "embedding": [1]}]}`: 200,
	} {
		e := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/embeddings" {
				t.Error("a redirect was followed")
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, answer)
		})
		if _, err := e.Query(t.Context(), "text"); !fault.Is(err, EndpointFailed) || strings.Contains(err.Error(), dummyKey) {
			t.Errorf("%s: %v", answer, err)
		}
	}
}

func TestEndpointAddressesAndKeys(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"OPENAI_API_KEY": dummyKey}[name] }
	for address, want := range map[string][2]string{
		"http://localhost:11434/":               {"/v1/embeddings"},
		"http://localhost:11434/api/embeddings": {"/api/embed"},
		"https://example.com/x/embeddings?v=1":  {"/x/embeddings?v=1"},
		"https://api.openai.com/v1":             {"/v1/embeddings", dummyKey},
	} {
		if e, err := NewEndpoint(address, "m", getenv); err != nil || [2]string{e.url.RequestURI(), e.key} != want {
			t.Errorf("%s: %+v, %v", address, e, err)
		}
	}
	if _, err := NewEndpoint("localhost:11434", "m", getenv); !fault.Is(err, fault.Invalid) {
		t.Errorf("got %v", err)
	}
}

func TestEndpointWaitsOutARateLimit(t *testing.T) {
	limited := true
	e := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if limited {
			limited = false
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		fmt.Fprint(w, `{"embeddings": [[1, 2]]}`)
	})
	if got, err := e.Passages(t.Context(), []string{"text"}); err != nil || !reflect.DeepEqual(got, [][]float32{{1, 2}}) {
		t.Errorf("%v, %v", got, err)
	}
}

func TestEndpointSendsLessToAServerWithLowLimits(t *testing.T) {
	e := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Input) > 2 {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		var lengths [][]int
		for _, text := range request.Input {
			if text == "" || len(text) > 600 {
				http.Error(w, "input (700 tokens) is too large to process", http.StatusInternalServerError)
				return
			}
			lengths = append(lengths, []int{len(text)})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"embeddings": lengths})
	})
	got, err := e.Passages(t.Context(), []string{"a", "bb", strings.Repeat("c ", 1000), "dddd", "eeeee"})
	if err != nil || !reflect.DeepEqual(got, [][]float32{{1}, {2}, {500}, {4}, {5}}) {
		t.Errorf("%v, %v", got, err)
	}
	if _, err := e.Passages(t.Context(), []string{"a", ""}); !fault.Is(err, EndpointFailed) {
		t.Errorf("a refusal that less does not mend: %v", err)
	}
	if got, err := e.Query(t.Context(), ""); got != nil || err != nil {
		t.Errorf("an empty query: %v, %v", got, err)
	}
}
