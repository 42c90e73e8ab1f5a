package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/scope"
)

// The ways in which a run fails to reach a worker, or to start on one.
const (
	CodeNoWorker    fault.Code = "no_worker"
	CodeNotPortable fault.Code = "run_not_portable"
	CodeUnreachable fault.Code = "commit_unreachable"
	CodeRefused     fault.Code = "worker_refused"
)

// What a request may say in place of a label.
const (
	AnyWorker  = "any"
	AutoWorker = "auto" // any, if one is there that can take it, and otherwise none
	NoWorker   = "none"
)

// A Worker is a process that takes runs from the queue, as it describes itself.
type Worker struct {
	ID        string    `json:"worker_id"`
	Name      string    `json:"name"`
	Host      string    `json:"host"`
	Version   string    `json:"version"`
	Harnesses []string  `json:"harnesses"`
	Labels    []string  `json:"labels"`
	Jobs      int       `json:"jobs"`    // how many runs it takes at once
	Running   int       `json:"running"` // how many it has
	Draining  bool      `json:"draining"`
	Signer    string    `json:"signer"` // the public key of its receipts
	StartedAt time.Time `json:"started_at"`
}

// Queues names those that the worker takes from.
func (w Worker) Queues(namespace string) (queues []string) {
	if w.Draining {
		return nil
	}
	for _, harness := range w.Harnesses {
		for _, label := range slices.Concat(w.Labels, []string{w.Name, AnyWorker}) {
			queues = append(queues, queueOf(namespace, harness, label))
		}
	}
	return queues
}

func queueOf(namespace, harness, label string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", namespace, harness, label)))
}

// Label returns the one spelling of a worker's label or name.
func Label(typed string) (string, error) {
	label := strings.ToLower(strings.TrimSpace(typed))
	if label == "" || len(label) > 64 || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789._-=") != "" {
		return "", fault.New(fault.Usage, "%.80q cannot be the label or the name of a worker", typed).Fix("Give one word of up to 64 letters, digits and . _ - =.")
	}
	return label, nil
}

// Away is the state of a run that was sent to the workers.
type Away struct {
	Queue string `json:"queue"`
	Label string `json:"label"`
	// Order is what the worker is to do, sealed once any approval had been given.
	Order []byte `json:"order"`
	// Holder is the ID of the worker whose lease keeps the run alive.
	Holder string `json:"holder,omitempty"`
	// Wait is how long the queue may have no worker before the run fails.
	Wait time.Duration `json:"wait"`
	// Retries is how many more lost workers the run may outlive.
	Retries int `json:"retries,omitempty"`

	// The run has the worker's folders and machine while it is there, and these
	// before and after.
	Workspace string `json:"workspace"`
	Machine   string `json:"machine"`
	// Landed is set once whoever followed the run has dealt with its edits.
	Landed bool `json:"landed,omitempty"`
}

// Sent reports whether the run is, or was, a worker's to execute.
func (r Run) Sent() bool { return r.State.Away.Queue != "" }

// comeHome takes the worker's folders and session out of a run that leaves it.
func (r *Run) comeHome() {
	if away := r.State.Away; r.Sent() {
		r.Workspace, r.State.Asked, r.State.Machine = away.Workspace, away.Workspace, away.Machine
		r.Worktree, r.State.Session, r.State.Left, r.State.Away.Holder = "", "", "", ""
	}
}

// The parcels of a run: the uncommitted work that it starts from, and its edits.
const (
	outbound = "start"
	inbound  = "edits"
)

// A Fleet is the part of a shared store that knows the workers. Its ChangeRun and
// CreateRun queue a sent run in the transaction that gives it the status queued.
type Fleet interface {
	// Workers lists those of a namespace whose lease holds.
	Workers(ctx context.Context, namespace string) ([]Worker, error)
	// Overdue lists the sent runs whose holder's lease has run out, or whose queue
	// has been without a worker too long. With no owner, sc selects a namespace.
	Overdue(ctx context.Context, sc scope.Scope) ([]Due, error)
	// Standing returns a run's epoch, and whether it is to be canceled.
	Standing(ctx context.Context, sc scope.Scope, id string) (epoch int64, cancel bool, err error)
}

// Due names an overdue run, and the epoch at which it was.
type Due struct {
	Owner, RunID string
	Epoch        int64
}

// wrap seals a parcel, so that the database can neither read nor replace it.
func (e *Engine) wrap(id, name string, parcel []byte) (map[string][]byte, error) {
	v, err := e.vault()
	if err != nil || parcel == nil {
		return nil, err
	}
	return map[string][]byte{name: v.Seal(name+" of "+id, parcel)}, nil
}

func (e *Engine) parcel(ctx context.Context, id, name string) ([]byte, error) {
	sealed, err := e.Store.Parcel(ctx, e.User, id, name)
	if sealed == nil {
		return nil, err
	}
	v, err := e.vault()
	if err != nil {
		return nil, err
	}
	parcel, err := v.Unseal(name+" of "+id, sealed)
	if err != nil {
		return nil, fault.New(fault.Invalid, "the files of run %s cannot be read: %w", id, err).Fix("Give every machine the same database.key.")
	}
	return parcel, nil
}

// ErrNoFleet says that there can be no workers without a shared store.
func ErrNoFleet() error {
	return fault.New(fault.Unsupported, "workers need PostgreSQL, and this ledger is a local file").
		Fix("Set REINS_DATABASE_URL to the same postgres:// URL on every machine. On one machine, `reins run --detach` needs no worker.")
}
