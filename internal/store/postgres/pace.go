package postgres

import (
	"context"
	"database/sql/driver"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

// A pacer has callers share a few attempts a second while connecting fails. A
// server that is recovering starts a process for each attempt that it refuses,
// and every run of every worker would otherwise keep it from getting done.
type pacer struct {
	driver.Connector
	failing  atomic.Bool
	attempts singleflight.Group
	limit    *rate.Limiter
}

// paced allows a burst, so that a command which fails does so at once.
func paced(c driver.Connector) *pacer {
	return &pacer{Connector: c, limit: rate.NewLimiter(rate.Every(250*time.Millisecond), 8)}
}

func (p *pacer) Connect(ctx context.Context) (driver.Conn, error) {
	if p.failing.Load() {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case shared := <-p.attempts.DoChan("", func() (any, error) { return nil, p.probe(context.WithoutCancel(ctx)) }):
			if shared.Err != nil {
				return nil, shared.Err
			}
		}
	}
	conn, err := p.Connector.Connect(ctx)
	if ctx.Err() == nil {
		p.failing.Store(err != nil)
	}
	return conn, err
}

func (p *pacer) probe(ctx context.Context) error {
	time.Sleep(p.limit.Reserve().Delay())
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return err
	}
	p.failing.Store(false)
	return conn.Close()
}
