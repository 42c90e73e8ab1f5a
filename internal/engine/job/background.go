package job

import (
	"context"
	"sync"
)

// A Background drains queues in goroutines, for a program that cannot leave that to
// `reins maintain`. What is not done when it stops stays queued.
type Background struct {
	mu      sync.Mutex
	stopped bool
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

// Drain starts [Queue.Drain], unless b has stopped.
func (b *Background) Drain(ctx context.Context, q Queue, warn func(error)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopped {
		return
	}
	if b.life == nil {
		b.life, b.end = context.WithCancel(context.WithoutCancel(ctx))
	}
	b.running.Go(func() {
		if _, err := q.Drain(b.life); err != nil && b.life.Err() == nil {
			warn(err)
		}
	})
}

// Stop ends the work under way and waits for it. Call it before the stores close.
func (b *Background) Stop() {
	b.mu.Lock()
	if b.stopped = true; b.life != nil {
		b.end()
	}
	b.mu.Unlock()
	b.running.Wait()
}
