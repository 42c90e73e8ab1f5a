// Package mongo keeps the memory in a MongoDB database.
//
// Every document carries its scope, and every filter names it. Each change is
// one transaction, so the server must be a replica set, if only of one member.
// A transaction begins by writing its scope's counters, which makes the changes
// of one scope take turns and leaves those of others free.
package mongo

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/store"
)

var (
	_ store.Memory   = (*Memory)(nil)
	_ store.Portable = (*Memory)(nil)
)

// A Memory holds records, messages and their indexes.
type Memory struct {
	db   *mongo.Database
	name string
}

// IsURL reports whether an address is one of MongoDB.
func IsURL(address string) bool {
	return strings.HasPrefix(address, "mongodb://") || strings.HasPrefix(address, "mongodb+srv://")
}

// Open opens or creates the memory in the database that a connection string
// names, which by default is "reins".
func Open(ctx context.Context, address string) (*Memory, error) {
	opts := options.Client().SetAppName("reins").SetServerSelectionTimeout(3 * time.Second).SetTimeout(2 * time.Minute).
		ApplyURI(address).SetReadPreference(readpref.Primary())
	database, err := databaseOf(address)
	if err != nil || opts.Validate() != nil { // whose words may quote the password
		return nil, fault.New(fault.Invalid, "the memory's URL is not a MongoDB connection string that can be used").
			Fix("Write it like mongodb://USER:PASSWORD@HOST:27017/reins, with any of :/?#[]@%% in the password percent-encoded.")
	}
	m := &Memory{name: "MongoDB at " + strings.Join(slices.Sorted(slices.Values(opts.Hosts)), ",") + "/" + database}
	opening, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	client, err := mongo.Connect(opts.SetServerMonitor(whenAllFail(len(opts.Hosts), giveUp)))
	if err != nil {
		return nil, m.explain(ctx, err)
	}
	m.db = client.Database(database)
	if err := m.migrate(opening); err != nil {
		if errors.Is(err, context.Canceled) && opening.Err() != nil {
			err = context.Cause(opening)
		}
		_ = m.Close() // it has nothing to add to err
		return nil, m.explain(ctx, err)
	}
	return m, nil
}

func databaseOf(address string) (string, error) {
	_, rest, _ := strings.Cut(address, "://")
	rest, _, _ = strings.Cut(rest, "?")
	if _, path, _ := strings.Cut(rest, "/"); path != "" {
		return url.PathUnescape(path)
	}
	return "reins", nil
}

// whenAllFail reports the failure of the last of n hosts to answer. Left to
// itself, the driver would try them for the whole of its timeout.
func whenAllFail(n int, report func(error)) *event.ServerMonitor {
	var mu sync.Mutex
	failed := map[string]bool{}
	var answered bool
	return &event.ServerMonitor{
		ServerHeartbeatSucceeded: func(*event.ServerHeartbeatSucceededEvent) {
			mu.Lock()
			defer mu.Unlock()
			answered = true
		},
		ServerHeartbeatFailed: func(e *event.ServerHeartbeatFailedEvent) {
			mu.Lock()
			defer mu.Unlock()
			host, _, _ := strings.Cut(e.ConnectionID, "[-")
			if failed[host] = true; !answered && len(failed) == n {
				report(e.Failure)
			}
		},
	}
}

// String names the server and the database, without credentials.
func (m *Memory) String() string { return m.name }

// Close ends the connections, and does not wait long for a server that is down.
func (m *Memory) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	return m.db.Client().Disconnect(ctx)
}

// Scrub implements [store.Memory]. The server's files and its log of operations
// are its administrator's to wipe.
func (m *Memory) Scrub(context.Context) error { return nil }

// explain gives a remedy to an error that has none.
func (m *Memory) explain(ctx context.Context, err error) error {
	if _, explained := errors.AsType[*fault.Error](err); err == nil || explained {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	const transactionTooLargeForCache = 388
	if refusal, ok := errors.AsType[mongo.ServerError](err); ok && refusal.HasErrorCode(transactionTooLargeForCache) {
		return fault.New(fault.TooLarge, "the change does not fit in one transaction of %s, and none of it was stored", m.name).
			Fix("Split the file that you are importing, or give the server a larger cache with --wiredTigerCacheSizeGB.")
	}
	const snapshotTooOld = 239
	if refusal, ok := errors.AsType[mongo.ServerError](err); ok && refusal.HasErrorCode(snapshotTooOld) {
		return fault.New(fault.TooLarge, "%s did not keep a project's snapshot for as long as its copy took", m.name).
			Fix("Raise the server's parameter minSnapshotHistoryWindowInSeconds, then repeat the command.")
	}
	if _, ok := errors.AsType[topology.ServerSelectionError](err); ok {
		return fault.New(fault.Unavailable, "%s has no primary that answers", m.name).
			Fix("Check that the server is up, that rs.initiate() was run, and that its members' names resolve here. If they do not, add directConnection=true to the URL.")
	}
	// A refusal goes on to quote the whole command.
	return fault.New(fault.Unavailable, "cannot use %s: %.200w", m.name, err).
		Fix("Check that the server is up and that the user in memory.url may read and write the database, then repeat the command.")
}
