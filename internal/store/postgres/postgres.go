// Package postgres keeps the ledger and the memory in a PostgreSQL database that
// any number of machines may use at once. Everything lies in the schema "reins".
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/store/sqlstore"
)

// OpenLedger opens or creates the ledger at url. machine tells this machine's
// jobs, tasks and log files from those of another.
func OpenLedger(ctx context.Context, url, machine string) (*sqlstore.Ledger, error) {
	config, err := parse(url, nil)
	if err != nil {
		return nil, err
	}
	db := open(config)
	// The memory has no such bound, since it calls back while it holds a connection.
	db.SetMaxOpenConns(idleConnections)
	return sqlstore.OpenLedger(ctx, db, &queue{server: serverOf(config), config: config}, machine)
}

// A Memory is the shared queries and, where the database has it, pgvector.
type Memory struct {
	*sqlstore.Memory
	db     *sql.DB
	server server
}

// OpenMemory opens or creates the memory at url.
func OpenMemory(ctx context.Context, url string) (*Memory, error) {
	config, err := parse(url, map[string]string{
		// Each query was written for an index, and statistics lag behind a large import.
		"enable_seqscan": "off",
		// A search of vectors goes on until it has enough from its own scope.
		"hnsw.iterative_scan": "strict_order",
		"hnsw.ef_search":      "256",
	})
	if err != nil {
		return nil, err
	}
	m := &Memory{db: open(config), server: serverOf(config)}
	if m.Memory, err = sqlstore.OpenMemory(ctx, m.db, m.server); err != nil {
		return nil, err
	}
	return m, nil
}

const idleConnections = 8

// parse reads a URL, and adds the defaults of every connection to those given.
func parse(url string, defaults map[string]string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || cutsPassword(url) { // the error's text would quote the URL
		return nil, fault.New(fault.Invalid, "the PostgreSQL URL cannot be read, or names a certificate file that cannot").
			Fix("Write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, with any of @ / ? # %% in the password percent-encoded.")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	params := map[string]string{
		"search_path":      "reins",
		"application_name": "reins",
		"jit":              "off",
		"lock_timeout":     "30s",
		// A client that is frozen or cut off must not keep its locks.
		"idle_in_transaction_session_timeout": "60s",
		// What a transaction reads after it has waited for a lock must be current.
		"default_transaction_isolation": "read committed",
	}
	maps.Copy(params, defaults)
	delete(config.RuntimeParams, "search_path") // the URL has no say in these two
	delete(config.RuntimeParams, "default_transaction_isolation")
	setDefaults(config, params)
	config.RuntimeParams["client_encoding"] = "UTF8"
	// Sent at start-up too, so that a pooler refuses until it has been set up for
	// Reins: in transaction mode the parameters would stay with other clients.
	config.RuntimeParams["search_path"] = "reins"
	return config, nil
}

// cutsPassword reports whether a character in the password ends the URL's first
// part too early, so that some of it would be taken for an address, and shown.
func cutsPassword(url string) bool {
	_, rest, _ := strings.Cut(url, "://")
	end := strings.IndexAny(rest, "/?#")
	return end >= 0 && strings.Contains(rest[end:], "@")
}

// setDefaults sets the parameters that the URL has not. It does so once a connection
// is made, since a pooler refuses at start-up the parameters that it does not know.
func setDefaults(config *pgx.ConnConfig, params map[string]string) {
	for name := range params {
		params[name] = cmp.Or(config.RuntimeParams[name], params[name])
		delete(config.RuntimeParams, name)
	}
	encoded, _ := json.Marshal(params) // strings always encode
	config.AfterConnect = func(ctx context.Context, c *pgconn.PgConn) error {
		const set = "SELECT set_config(key, value, false) FROM json_each_text($1)"
		_, err := c.ExecParams(ctx, set, [][]byte{encoded}, nil, nil, nil).Close()
		return err
	}
}

func open(config *pgx.ConnConfig) *sql.DB {
	db := sql.OpenDB(connector{paced(stdlib.GetConnector(*watched(config)))})
	db.SetMaxIdleConns(idleConnections)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

// A server is the address of a database, with no password, and its [sqlstore.Dialect].
type server string

func serverOf(config *pgx.ConnConfig) server {
	return server(net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + config.Database)
}

func (server) Name() string { return "postgres" }

func (server) Lock(ctx context.Context, tx *sql.Tx, subject string) error {
	_, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", subject)
	return err
}

// Each sends all the rows before it reads an answer.
func (server) Each(ctx context.Context, tx *sql.Tx, statement string, rows [][]any) ([]int64, error) {
	p := &pipeline{rows: rows}
	_, err := tx.ExecContext(ctx, statement, p)
	return p.seqs, err
}

// Scrub frees the deleted rows. It does not rewrite the tables, which would
// lock out every other machine.
func (server) Scrub(ctx context.Context, db *sql.DB) error {
	var tables string
	err := db.QueryRowContext(ctx, "SELECT string_agg(quote_ident(tablename), ', ') FROM pg_tables WHERE schemaname = 'reins'").Scan(&tables)
	if err == nil {
		_, err = db.ExecContext(ctx, "VACUUM (SKIP_LOCKED, TRUNCATE false) "+tables)
	}
	return err
}
