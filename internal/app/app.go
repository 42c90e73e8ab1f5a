// Package app opens and wires every part of Reins, and is the one API that the
// SDK and the surfaces call. Nothing is opened, parsed or loaded until a method
// needs it.
package app

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/user"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/job"
	"github.com/reins/reins/internal/engine/price"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/disk"
)

// Options say where an App works. Every field has a default.
type Options struct {
	Home      string            // default: $REINS_HOME, then the user's data folder
	Dir       string            // default: the current folder
	Harnesses []harness.Harness // added to the built-in ones
	Environ   []string          // default: the environment of the process
	Now       func() time.Time  // default: time.Now
	// Brief says that the process ends after one answer, as a hook does.
	Brief bool
	// Warn reports a fault that the work survives, such as broken recall.
	Warn func(error)
	// ServeMCP serves a launched agent's connection. Without it, runs get no MCP server.
	ServeMCP func(context.Context, *App, run.Site, net.Conn)
}

// An App is Reins for one user in one folder. It is safe for concurrent use.
type App struct {
	home, dir string
	custom    []harness.Harness
	environ   []string
	now       func() time.Time
	warn      func(error)
	serveMCP  func(context.Context, *App, run.Site, net.Conn)
	brief     bool
	forModel  bool
	via       string // how its user came in, if over HTTP

	settings   lazy[*config.Config]
	stores     *stores
	runs       lazy[*run.Engine]
	priceList  lazy[*price.Table]
	crews      sync.Map // *agent.Crew by run ID
	background job.Background
	model      atomic.Pointer[embedModel] // from the settings, until SetUpEmbeddings replaces it

	mu         sync.Mutex
	closers    []io.Closer
	colleagues map[string]*App
}

// New returns an App. It creates nothing.
func New(opts Options) (*App, error) {
	a := &App{custom: opts.Harnesses, environ: opts.Environ, now: opts.Now, warn: opts.Warn, serveMCP: opts.ServeMCP, brief: opts.Brief}
	a.stores = &stores{owner: a}
	if a.environ == nil {
		a.environ = os.Environ()
	}
	if a.now == nil {
		a.now = time.Now
	}
	if a.warn == nil {
		a.warn = func(error) {}
	}
	var err error
	if a.home, err = a.findHome(opts.Home); err != nil {
		return nil, err
	}
	if a.dir, err = disk.Folder(opts.Dir); err != nil {
		return nil, err
	}
	return a, nil
}

// Close releases whatever was opened.
func (a *App) Close() error {
	a.background.Stop()
	a.mu.Lock()
	defer a.mu.Unlock()
	var errs []error
	for _, c := range slices.Backward(a.closers) {
		errs = append(errs, c.Close())
	}
	a.closers = nil
	return errors.Join(errs...)
}

func (a *App) closeLater(c io.Closer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closers = append(a.closers, c)
}

// Config returns the user's settings.
func (a *App) Config() (*config.Config, error) {
	return a.settings.get(func() (*config.Config, error) {
		c, err := config.Load(a.home, a.getenv, BuiltInHarnesses()...)
		if err == nil && c.Owner == "" {
			c.Owner = loginName()
		}
		return c, err
	})
}

func loginName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "user"
}

// A lazy value is made on first use. A failure is not kept, so a long-lived
// App recovers when the cause is gone.
type lazy[T any] struct {
	mu    sync.Mutex
	made  bool
	value T
}

func (l *lazy[T]) get(create func() (T, error)) (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.made {
		return l.value, nil
	}
	value, err := create()
	l.value, l.made = value, err == nil
	return value, err
}
