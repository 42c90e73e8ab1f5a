package httpcall

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	attempts   = 3
	firstPause = 200 * time.Millisecond
	maxPause   = 10 * time.Second
)

// Passing returns the statuses of a server that is busy or briefly down.
func Passing() []int {
	return []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
}

// retrying is a transport that repeats a request while it gets one of these statuses.
type retrying []int

func (statuses retrying) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	for attempt := 1; ; attempt++ {
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil || attempt == attempts || !slices.Contains(statuses, resp.StatusCode) || req.Body != nil && req.GetBody == nil {
			return resp, err
		}
		asked, _ := RetryAfter(resp.Header)
		pause := max(firstPause*time.Duration(attempt), asked)
		if deadline, ok := ctx.Deadline(); pause > maxPause || ok && pause >= time.Until(deadline) {
			return resp, nil // which says more than a timeout would
		}
		resp.Body.Close()
		if err := Wait(ctx, pause); err != nil {
			return nil, err
		}
		if req = req.Clone(ctx); req.Body != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// RetryAfter returns how long a server asks to be left alone, if it says. The
// standard header holds seconds or a date; model services add one in milliseconds.
func RetryAfter(h http.Header) (time.Duration, bool) {
	number := func(name string, unit time.Duration) (time.Duration, bool) {
		n, err := strconv.ParseFloat(h.Get(name), 64)
		if err != nil || !(n >= 0) { // or NaN
			return 0, false
		}
		return time.Duration(min(n, 1<<31) * float64(unit)), true
	}
	if d, ok := number("Retry-After-Ms", time.Millisecond); ok {
		return d, true
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0), true
	}
	return number("Retry-After", time.Second)
}

// Wait pauses between two attempts, unless ctx ends first.
func Wait(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
