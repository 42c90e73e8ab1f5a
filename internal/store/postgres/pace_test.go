package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A recovering server refuses connections until a time.
type recovering struct {
	driver.Connector
	driver.Conn
	until   time.Time
	refused atomic.Int32
}

var errRecovering = errors.New("the database system is starting up")

func (r *recovering) Connect(context.Context) (driver.Conn, error) {
	if time.Now().Before(r.until) {
		r.refused.Add(1)
		return nil, errRecovering
	}
	return r, nil
}

func (*recovering) Close() error { return nil }

func TestCallersShareTheirAttemptsAtARecoveringServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const callers, outage = 32, 10 * time.Second
		server := &recovering{until: time.Now().Add(outage)}
		p := paced(server)
		var all sync.WaitGroup
		for range callers {
			all.Go(func() {
				for _, err := p.Connect(t.Context()); err != nil; _, err = p.Connect(t.Context()) {
					if !errors.Is(err, errRecovering) {
						t.Errorf("the caller was told %v", err)
					}
					time.Sleep(10 * time.Millisecond)
				}
			})
		}
		all.Wait()
		if n := server.refused.Load(); n > callers+8+4*10 {
			t.Errorf("the server refused %d attempts in %s", n, outage)
		}
		if late := time.Since(server.until); late > 250*time.Millisecond {
			t.Errorf("the last caller connected %s after the server was back", late)
		}
	})
}
