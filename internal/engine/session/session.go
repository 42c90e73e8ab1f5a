// Package session imports the logs that agents keep of the sessions which people
// start in them. A session becomes a run in the ledger and a conversation in the
// memory of its project.
//
// Nothing is lost or counted twice, whenever the process is killed:
//
//   - Messages are stored first, and storing one again changes nothing.
//   - A file's cursor moves in the transaction that stores its events, its
//     spending and the marks of its lines.
//   - A line or a model call that has a mark is passed over, in whichever file
//     it turns up again.
package session

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/scope"
)

// A Store keeps sessions in the ledger, and how far each log has been read.
type Store interface {
	// LogCursor returns the zero Cursor for a file that has not been read.
	LogCursor(ctx context.Context, sc scope.Scope, path string) (Cursor, error)
	// Marks returns those of the keys that have one.
	Marks(ctx context.Context, sc scope.Scope, keys []Key) (map[Key]Mark, error)
	// SaveSessions applies a batch whole.
	SaveSessions(ctx context.Context, sc scope.Scope, b Batch) error
}

// A Batch is one atomic write.
type Batch struct {
	Changes []Change
	Marks   map[Key]Mark
	Cursors []Cursor
}

// A Change creates or extends one session.
type Change struct {
	// Blank is the session as it starts, if the ledger does not have it.
	Blank run.Run
	// Apply brings the stored session up to date, and returns the events to append.
	Apply func(*run.Run) []harness.Event
}

// A Key names a line or a model call, in every file that repeats it.
type Key int64

func keyOf(kind, name string) Key {
	sum := sha256.Sum256([]byte(kind + name))
	return Key(binary.BigEndian.Uint64(sum[:]))
}

// A Mark says that something has been imported. That of a line is empty.
type Mark struct {
	RunID string
	Usage harness.Usage // counted so far
}

const cursorVersion = 1

// A Cursor is how far one file has been read.
type Cursor struct {
	Version int       `json:"version"`
	Path    string    `json:"path"`
	Harness string    `json:"harness"`
	Offset  int64     `json:"offset"`
	Before  Key       `json:"before"` // of the bytes that lead up to Offset
	ReadAt  time.Time `json:"read_at"`

	Log   stream.Log          `json:"log"`
	Last  time.Time           `json:"last"`            // the time of the latest entry
	Lines int                 `json:"lines"`           // read so far
	Edits map[string][]string `json:"edits,omitempty"` // the paths of calls that await their result
}

// A Place is where a session worked.
type Place struct {
	Scope scope.Scope
	Root  string // the top of the checkout
	Dir   string // the session's own folder, spelled as Root is
}

// RunID returns the ID of the run that records a session.
func RunID(harnessName, sessionID string) string {
	return scope.IDOf(harnessName + "\x00" + sessionID)
}

// Blank returns a session in which nothing has happened yet.
func Blank(harnessName, sessionID string, place Place, at time.Time) run.Run {
	id := RunID(harnessName, sessionID)
	return run.Run{
		Result: harness.Result{
			RunID: id, Status: harness.Succeeded, OK: true, ChangedFiles: []string{},
			Workspace: place.Root, Harness: harnessName, CreatedAt: at, StartedAt: at, EndedAt: at,
		},
		Session: true, SessionID: sessionID,
		State: run.State{Scope: place.Scope, Asked: place.Root, Thread: id},
	}
}
