// Package sqlite keeps the ledger and the memory in two SQLite files that any
// number of processes may use at once.
package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	codes "modernc.org/sqlite/lib"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/store/sqlstore"
)

// OpenLedger opens or creates the ledger in dir.
func OpenLedger(ctx context.Context, dir string) (*sqlstore.Ledger, error) {
	f := fileOf(dir, Ledger)
	db, err := f.open(options)
	if err != nil {
		return nil, err
	}
	return sqlstore.OpenLedger(ctx, db, f, "")
}

// OpenMemory opens or creates the memory in dir.
func OpenMemory(ctx context.Context, dir string) (*sqlstore.Memory, error) {
	return openMemory(ctx, dir, options)
}

// OpenMemoryBriefly is [OpenMemory] for a process that searches once and ends. Its
// cache is small, since a fresh page of RAM costs more than a second read of the file.
func OpenMemoryBriefly(ctx context.Context, dir string) (*sqlstore.Memory, error) {
	return openMemory(ctx, dir, options+"&_pragma=cache_size(-256)")
}

func openMemory(ctx context.Context, dir, options string) (*sqlstore.Memory, error) {
	f := fileOf(dir, Memory)
	db, err := f.open(options)
	if err != nil {
		return nil, err
	}
	return sqlstore.OpenMemory(ctx, db, f)
}

// A file is the path of a database, and its [sqlstore.Dialect].
type file string

// Transactions begin as writers, so that two of them queue on the busy timeout
// and do not fail when the second tries to upgrade its lock. A log that one large
// write has swollen is cut back to 16 MiB.
const options = "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=synchronous(NORMAL)&_pragma=journal_size_limit(16777216)"

func (f file) open(options string) (*sql.DB, error) {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return nil, f.unavailable(err)
	}
	if f.frozen() {
		return f.openWith("mode=ro&immutable=1")
	}
	return f.openWith(options)
}

// frozen reports whether the file is whole without its log and cannot be written.
// SQLite would refuse even to read it, for want of a place for the log's index.
func (f file) frozen() bool {
	if _, err := os.Stat(string(f)); err != nil || writable(filepath.Dir(string(f))) {
		return false
	}
	log, err := os.Stat(string(f) + "-wal")
	return err != nil || log.Size() == 0
}

func (f file) openWith(options string) (*sql.DB, error) {
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(string(f)), RawQuery: options}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, f.unavailable(err)
	}
	return db, nil
}

func (file) Name() string { return "sqlite" }

func (f file) Prepare(ctx context.Context, db *sql.DB, s sqlstore.Schema) error {
	latest := s.Latest()
	if found, err := f.version(ctx, db, latest); err != nil || found == latest {
		return err
	}

	// Entering WAL mode ignores the busy timeout, so processes that create a
	// store together take turns on a lock of their own.
	lock := flock.New(string(f) + ".migrate")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return f.unavailable(err)
	}
	defer lock.Close()
	found, err := f.version(ctx, db, latest)
	if err != nil || found == latest {
		return err
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := s.Upgrade(ctx, tx, found, func(statements string) string { return statements }); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", latest)); err != nil {
		return err
	}
	return tx.Commit()
}

func (f file) version(ctx context.Context, db *sql.DB, latest int) (int, error) {
	var found int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); err != nil {
		return 0, err
	}
	if found > latest {
		return 0, fault.New(fault.Unavailable, "%s has format version %d, and this build reads up to %d", f, found, latest).
			Fix("Upgrade Reins. The file was not changed.")
	}
	return found, nil
}

// Lock has nothing to do, since a file has one writer at a time.
func (file) Lock(context.Context, *sql.Tx, string) error { return nil }

func (file) Each(ctx context.Context, tx *sql.Tx, statement string, rows [][]any) (seqs []int64, err error) {
	// IDs and hashes are random, so a large batch touches most pages of their indexes. The
	// cache stays with each connection, and the driver takes twice its size in memory.
	if len(rows) >= 1000 {
		if _, err := tx.ExecContext(ctx, "PRAGMA cache_size = -6144"); err != nil {
			return nil, err
		}
	}
	statement, numbered := strings.CutSuffix(statement, sqlstore.ReturningSeq)
	// OR FAIL spares each row a journal of its own; the transaction undoes it.
	prepared, err := tx.PrepareContext(ctx, strings.Replace(statement, "INSERT INTO", "INSERT OR FAIL INTO", 1))
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	// The driver starts a goroutine for each call that can be canceled, and the
	// transaction ends with ctx anyway.
	unwatched := context.WithoutCancel(ctx)
	for _, args := range rows {
		result, err := prepared.ExecContext(unwatched, args...)
		if err != nil {
			return nil, err
		}
		if numbered {
			seq, _ := result.LastInsertId() // this driver always has it
			seqs = append(seqs, seq)
		}
	}
	return seqs, nil
}

// Scrub rewrites the file and empties its log.
func (f file) Scrub(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, "VACUUM"); err != nil {
		return err
	}
	var busy, logged, moved int
	if err := db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &logged, &moved); err != nil || busy == 0 {
		return err
	}
	return fault.New(fault.Unavailable, "the text is deleted, but another process is reading %s, so old pages of it remain", f).
		Fix("Run `reins memory gc` when that process is done.")
}

func (f file) Explain(err error) error {
	switch codeOf(err) {
	case codes.SQLITE_OK:
		return err
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return f.damaged()
	case codes.SQLITE_BUSY:
		return f.unavailable(err).Fix("Another process has kept it locked. Repeat the command when that has ended.")
	}
	return f.unavailable(err)
}

func (f file) damaged() error {
	return fault.New(fault.Unavailable, "cannot use %s: %w", f, ErrDamaged).
		Fix("`reins doctor --fix` sets it aside and salvages what it can, and `reins restore` puts a backup in place.")
}

func (f file) unavailable(err error) *fault.Error {
	return fault.New(fault.Unavailable, "cannot use %s: %w", f, err).
		Fix("Check that the folder is writable and the disk has room. `reins doctor` examines the file.")
}
