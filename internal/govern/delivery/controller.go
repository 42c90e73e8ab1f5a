package delivery

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/internal/govern/task"
)

const (
	maxWebhook = 5 << 20
	remembered = 1024 // webhooks that are recognised if they come again
)

// A Controller settles the pending tasks of one repository under one list of
// reviewers. It only reads from the service. A webhook merely wakes it: the
// payload is authenticated and then disregarded.
type Controller struct {
	Repository Repository
	Reviewers  []string
	Secret     string
	Tasks      func(context.Context) ([]task.Task, error)
	Settle     func(ctx context.Context, t task.Task, reviewers []string) (task.Task, Attestation, error)
	// Report hears of each task that changed, and of each failure.
	Report func(Report, error)

	mu   sync.Mutex
	seen [][sha256.Size]byte
}

// Sweep settles every pending task once. One that fails does not hold up the rest.
func (c *Controller) Sweep(ctx context.Context) {
	tasks, err := c.Tasks(ctx)
	if err != nil {
		c.Report(Report{}, err)
	}
	for _, t := range tasks {
		if r, err := recordOf(t); t.State != task.ReviewPending || err == nil && (r == nil || r.Repository != c.Repository) {
			continue
		}
		settled, a, err := c.Settle(ctx, t, c.Reviewers)
		if err != nil && ctx.Err() == nil {
			c.Report(Report{}, fmt.Errorf("task %s: %w", t.ID, err))
		} else if err == nil && settled.Version != t.Version {
			c.Report(ReportOf(settled, &a))
		}
	}
}

// Run sweeps now, at each interval and, given a listener, after each webhook,
// until ctx ends.
func (c *Controller) Run(ctx context.Context, webhooks net.Listener, every time.Duration) error {
	wake, stopped := make(chan struct{}, 1), make(chan error, 1)
	if webhooks != nil {
		server := &http.Server{Handler: c.handler(wake), ReadTimeout: callTimeout}
		defer server.Close()
		go func() { stopped <- server.Serve(webhooks) }()
	}
	for {
		c.Sweep(ctx)
		select {
		case <-wake:
		case <-time.After(every):
		case err := <-stopped:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *Controller) handler(wake chan<- struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxWebhook))
		_, tooLarge := errors.AsType[*http.MaxBytesError](err)
		switch {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case tooLarge:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case err != nil || !c.authentic(r.Header, body):
			w.WriteHeader(http.StatusUnauthorized)
		case c.replayed(body):
			w.WriteHeader(http.StatusOK)
		default:
			select {
			case wake <- struct{}{}:
			default: // a sweep is due already
			}
			w.WriteHeader(http.StatusAccepted)
		}
	}
}

func (c *Controller) authentic(h http.Header, body []byte) bool {
	got, want := h.Get("X-Codeup-Token"), c.Secret
	if c.Repository.Provider == GitHub {
		mac := hmac.New(sha256.New, []byte(c.Secret))
		mac.Write(body)
		got, want = h.Get("X-Hub-Signature-256"), "sha256="+hex.EncodeToString(mac.Sum(nil))
	}
	return c.Secret != "" && hmac.Equal([]byte(got), []byte(want))
}

// replayed goes by the body, since no signature covers a delivery's ID.
func (c *Controller) replayed(body []byte) bool {
	sum := sha256.Sum256(body)
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains(c.seen, sum) {
		return true
	}
	c.seen = append(c.seen[max(len(c.seen)-remembered+1, 0):], sum)
	return false
}
