package sandbox

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

// An endpoint is a model's base URL and the key that it takes.
type endpoint struct{ url, key string }

// A relay stands on loopback for one endpoint.
type relay struct {
	server  *http.Server
	port    int
	standIn endpoint
}

// keyHeaders are where vendors expect a key. A stand-in anywhere else stays as
// it is, or a header that the service echoes would give the key away.
var keyHeaders = [...]string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key"}

// Relay returns the URL and key that an agent is to use in place of a model's.
// The box puts the real key into each request on its way out, so the agent never
// holds it, and what it does hold is worthless once the box is closed.
func (b *Box) Relay(baseURL, key string) (standInURL, standInKey string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	actual := endpoint{baseURL, key}
	if r := b.relays[actual]; r != nil {
		return r.standIn.url, r.standIn.key, nil
	}
	target, err := url.Parse(baseURL)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return "", "", fault.New(fault.Invalid, "the model's endpoint is not an HTTP URL").Fix("Give the harness a base URL such as https://example.com/v1.")
	}
	r := &relay{}
	if key != "" {
		r.standIn.key = "reins-" + rand.Text()
	}
	if r.server, r.port, err = serve(r.handler(b, target, key)); err != nil {
		return "", "", err
	}
	local := url.URL{Scheme: "http", Host: "127.0.0.1:" + strconv.Itoa(r.port), Path: target.Path, RawQuery: target.RawQuery}
	r.standIn.url = local.String()
	b.relays[actual] = r
	return r.standIn.url, r.standIn.key, nil
}

func (r *relay) handler(b *Box, target *url.URL, key string) http.Handler {
	forward := &httputil.ReverseProxy{
		Transport: transportTo(target, b.policy.Getenv), FlushInterval: -1, ErrorLog: quiet(), ModifyResponse: b.meter,
		Rewrite: func(pr *httputil.ProxyRequest) {
			out := pr.Out
			out.URL.Scheme, out.URL.Host, out.Host = target.Scheme, target.Host, ""
			if b.observe.Load() != nil {
				out.Header.Del("Accept-Encoding")
			}
			for _, name := range keyHeaders {
				if value := out.Header.Get(name); value != "" && key != "" {
					out.Header.Set(name, strings.Replace(value, r.standIn.key, key, 1))
				}
			}
			if password, _ := target.User.Password(); target.User != nil {
				out.SetBasicAuth(target.User.Username(), password)
			}
		},
		ErrorHandler: func(w http.ResponseWriter, in *http.Request, err error) {
			if in.Method == http.MethodPost && in.Context().Err() == nil {
				b.report(harness.ModelCall{Status: http.StatusBadGateway})
			}
			http.Error(w, fmt.Sprintf("Reins cannot reach the model at %s: %v", target.Host, err), http.StatusBadGateway)
		},
	}
	base := strings.TrimSuffix(target.Path, "/") + "/"
	return http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		// Other users of this machine can reach the port too.
		known := slices.ContainsFunc(keyHeaders[:], func(name string) bool { return strings.Contains(in.Header.Get(name), r.standIn.key) })
		if !known || in.Method == http.MethodTrace || !strings.HasPrefix(path.Clean(in.URL.Path)+"/", base) {
			http.Error(w, "This address serves one run's calls to its model.", http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, in)
	})
}

// A laterTransport waits for the transport that it stands for.
type laterTransport func() *http.Transport

func (t laterTransport) RoundTrip(r *http.Request) (*http.Response, error) { return t().RoundTrip(r) }

// transportTo trusts the certificates that the agent itself would have trusted.
// Reading them takes tens of milliseconds, which pass while the agent starts.
func transportTo(target *url.URL, getenv func(string) string) laterTransport {
	upstream := upstreamProxy(getenv)
	certificates := []string{getenv("SSL_CERT_FILE"), getenv("NODE_EXTRA_CA_CERTS"), getenv("CODEX_CA_CERTIFICATE")}
	build := sync.OnceValue(func() *http.Transport {
		transport := &http.Transport{
			Proxy:             func(out *http.Request) (*url.URL, error) { return upstream(out.URL) },
			ForceAttemptHTTP2: true, DisableCompression: true, IdleConnTimeout: time.Minute,
		}
		if target.Scheme == "https" {
			transport.TLSClientConfig = &tls.Config{RootCAs: extraRoots(certificates)}
		}
		return transport
	})
	go build()
	return build
}

// extraRoots adds the certificates in some files to the system's. It is nil, for
// the system's alone, if none of them can be read.
func extraRoots(files []string) (pool *x509.CertPool) {
	for _, file := range files {
		pem, err := os.ReadFile(file)
		if err != nil {
			continue
		}
		if pool == nil {
			if pool, err = x509.SystemCertPool(); err != nil {
				pool = x509.NewCertPool()
			}
		}
		pool.AppendCertsFromPEM(pem)
	}
	return pool
}
