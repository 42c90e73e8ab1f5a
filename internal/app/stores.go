package app

import (
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"io"
	"slices"

	"github.com/reins/reins/internal/remember/embed"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/store/postgres"
	"github.com/reins/reins/internal/store/sqlstore"
)

// stores are opened once for an App and all that [App.For] makes of it.
type stores struct {
	owner   *App // it closes them
	entered lazy[bool]
	machine lazy[string]
	ledger  lazy[*sqlstore.Ledger]
	memory  lazy[store.Memory]

	postgres *postgres.Memory // the memory once it is open, if it is there
	pgvector lazy[embed.Server]
}

// For returns an App that acts for another principal, in dir or else in a's
// folder. It shares a's stores, so close it before a.
func (a *App) For(namespace, owner, dir string) (*App, error) {
	if namespace == "" || owner == "" {
		return nil, errors.New("a principal needs a namespace and an owner")
	}
	if dir == "" {
		dir = a.dir
	}
	other, err := New(Options{
		Home: a.home, Dir: dir, Harnesses: a.custom, Now: a.now, Warn: a.warn, ServeMCP: a.serveMCP,
		Environ: append(slices.Clone(a.environ), "REINS_NAMESPACE="+namespace, "REINS_OWNER="+owner),
	})
	if err != nil {
		return nil, err
	}
	other.stores, other.forModel = a.stores, a.forModel
	return other, other.markGuest(namespace, owner)
}

func (a *App) ledger(ctx context.Context) (*sqlstore.Ledger, error) {
	return a.stores.ledger.get(func() (*sqlstore.Ledger, error) { return openStore(ctx, a, a.openLedger) })
}

func (a *App) memory(ctx context.Context) (store.Memory, error) {
	return a.stores.memory.get(func() (store.Memory, error) { return openStore(ctx, a, a.openMemory) })
}

func (a *App) openLedger(ctx context.Context) (*sqlstore.Ledger, error) {
	at, err := a.places()
	if err != nil {
		return nil, err
	}
	return a.openLedgerAt(ctx, at.ledger)
}

func (a *App) openMemory(ctx context.Context) (store.Memory, error) {
	at, err := a.places()
	if err != nil {
		return nil, err
	}
	if at.memory.scheme() == "" {
		return a.openMemoryAt(ctx, at.memory)
	}
	machine, err := a.machine()
	if err != nil {
		return nil, err
	}
	shared, err := a.openMemoryAt(ctx, at.memory)
	if err != nil {
		return nil, err
	}
	a.stores.postgres, _ = shared.(*postgres.Memory)
	return store.OnMachine(shared, machine), nil
}

// pgvector returns nil unless the memory is in a database that has it.
func (a *App) pgvector(ctx context.Context) (embed.Server, error) {
	if at, err := a.places(); err != nil || !at.memory.isPostgres() {
		return nil, err
	}
	if _, err := a.memory(ctx); err != nil {
		return nil, err
	}
	return a.stores.pgvector.get(func() (embed.Server, error) { return a.stores.postgres.VectorIndex(ctx) })
}

// sharedKey returns a function that gives the ledger's key for a user, bound to
// a secret that the database does not hold, if there is one.
func sharedKey(ctx context.Context, ledger *sqlstore.Ledger, user scope.Scope, secret string) func() ([]byte, error) {
	var key lazy[[]byte]
	return func() ([]byte, error) {
		return key.get(func() ([]byte, error) {
			stored, err := ledger.SharedKey(context.WithoutCancel(ctx), user)
			if stored == nil {
				return nil, err
			}
			return hkdf.Key(sha256.New, []byte(secret), stored, "requests", 32)
		})
	}
}

func openStore[S io.Closer](ctx context.Context, a *App, open func(context.Context) (S, error)) (none S, err error) {
	if err := a.makeHome(); err != nil {
		return none, err
	}
	if err := a.enter(ctx); err != nil {
		return none, err
	}
	opened, err := open(ctx)
	if err != nil {
		return none, err
	}
	a.stores.owner.closeLater(opened)
	return opened, nil
}

// userLedger opens the ledger, with this user's scope outside any project.
func (a *App) userLedger(ctx context.Context) (*sqlstore.Ledger, scope.Scope, error) {
	sc, err := a.userScope()
	if err != nil {
		return nil, sc, err
	}
	ledger, err := a.ledger(ctx)
	return ledger, sc, err
}

// projectLedger opens the ledger, with the scope of the project that dir belongs to.
func (a *App) projectLedger(ctx context.Context, dir string) (*sqlstore.Ledger, scope.Scope, error) {
	sc, err := a.scope(ctx, dir)
	if err != nil {
		return nil, sc, err
	}
	ledger, err := a.ledger(ctx)
	return ledger, sc, err
}
