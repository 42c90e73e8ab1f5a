package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// A display is what the views of work under way share: standard error and, if that
// is a terminal, a clock that has them draw again.
type display struct {
	out     io.Writer
	size    func() (columns, rows int) // nil when out is no terminal
	started time.Time
	done    chan struct{}
	ticking sync.WaitGroup

	mu sync.Mutex // held while drawing
}

func (d *display) open(out io.Writer, draw func()) {
	d.out, d.started, d.done = out, time.Now(), make(chan struct{})
	f, ok := out.(*os.File)
	if !ok || !isTerminal(f) || os.Getenv("TERM") == "dumb" {
		return
	}
	d.size = func() (int, int) {
		columns, rows, _ := term.GetSize(int(f.Fd())) // zero on failure
		return max(cmp.Or(columns, 80), 20), max(cmp.Or(rows, 24), 3)
	}
	d.ticking.Go(func() {
		for ticks := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-d.done:
				return
			case <-ticks:
				d.mu.Lock()
				draw()
				d.mu.Unlock()
			}
		}
	})
}

func (d *display) close() {
	close(d.done)
	if d.ticking.Wait(); d.size != nil {
		fmt.Fprint(d.out, eraseLine)
	}
	fmt.Fprintln(d.out)
}

const eraseLine = "\r\x1b[K"
