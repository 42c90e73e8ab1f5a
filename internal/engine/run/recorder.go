package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/scope"
)

const (
	maxEventText = 64 << 10
	maxAnswer    = 1 << 20
	keptCommands = 5
	// A batch is written when it is this large, or at the next tick. The agent
	// waits meanwhile, so memory is bounded however fast it talks.
	maxBatch      = 512
	maxBatchBytes = 1 << 20
	tick          = 50 * time.Millisecond
)

// An Observer is told of each event once it is stored, with the run as it then
// stands. Calls never overlap.
type Observer func(harness.Event, harness.Result)

// A recorder is the only writer of a run while it executes. It redacts, meters
// and stores events, and stops the run when a limit is passed or someone asks.
type recorder struct {
	e       *Engine
	ctx     context.Context // outlives the cancellation of the run
	funds   context.Context // see [Watch]
	stop    context.CancelCauseFunc
	hide    *redact.Redactor
	observe Observer

	spending atomic.Bool // usage has been stored since the daily budget was applied
	warned   atomic.Bool // of that budget

	mu         sync.Mutex
	run        Run
	meter      meter
	batch      []harness.Event
	batchBytes int
	phase      string
	phaseStart time.Time
	lastEvent  time.Time
	looks      int
	parcels    map[string][]byte // for the last write
	downSince  time.Time         // when the store began to fail
}

// emit records an event.
func (rec *recorder) emit(event harness.Event) {
	// Redacting first means that the cut cannot leave half of a credential.
	event.Text = rec.hide.String(text.Head(event.Text, 2*maxEventText))
	if len(event.Text) > maxEventText {
		event.Text, event.Clipped = text.Head(event.Text, maxEventText), true
	}
	event.Paths = slices.Clone(event.Paths)
	for i, path := range event.Paths {
		event.Paths[i] = rec.hide.String(path)
	}

	rec.mu.Lock()
	defer rec.mu.Unlock()
	if rec.run.Status.Ended() {
		return
	}
	event.Time, rec.lastEvent = rec.e.Now(), time.Now()
	if event.Type == harness.EventSession && event.ParentID == "" {
		rec.run.State.Session = cmp.Or(event.Text, rec.run.State.Session)
	}
	if earlier := rec.run.State.Commands; event.Type == harness.EventCommand {
		rec.run.State.Commands = append(slices.Clone(earlier[max(0, len(earlier)-keptCommands+1):]), text.Line(event.Text, 100))
	}
	if err := rec.meter.count(&rec.run, event); err != nil {
		rec.stop(err)
	} else if event.Type == harness.EventUsage && rec.funds.Err() != nil {
		rec.stop(context.Cause(rec.funds)) // before the agent can make another call
	}
	rec.batch = append(rec.batch, event)
	if rec.batchBytes += len(event.Text); len(rec.batch) >= maxBatch || rec.batchBytes >= maxBatchBytes {
		_ = rec.flush() // a failure has stopped the run
	}
}

// flush stores the batch and the run. A run that cannot be recorded is stopped.
func (rec *recorder) flush() error {
	batch := rec.batch
	rec.batch, rec.batchBytes = rec.batch[:0], 0
	if err := rec.store(Change{Run: rec.run, Events: batch, Parcels: rec.parcels}); err != nil {
		rec.stop(err)
		return err
	}
	if slices.ContainsFunc(batch, func(e harness.Event) bool { return e.Type == harness.EventUsage }) {
		rec.spending.Store(true)
	}
	if rec.observe != nil {
		for _, event := range batch {
			rec.observe(event, rec.run.Result)
		}
	}
	return nil
}

// store waits for a database server that has gone away, as long as a restart or
// a failover takes. The agent waits meanwhile.
func (rec *recorder) store(c Change) error {
	const pause = 200 * time.Millisecond
	if !rec.e.Shared {
		return rec.e.Store.ChangeRun(rec.ctx, rec.e.User, c)
	}
	for c.Token = scope.NewID(); ; time.Sleep(pause) {
		err := rec.e.Store.ChangeRun(rec.ctx, rec.e.User, c)
		if !fault.Is(err, fault.Unavailable) {
			rec.downSince = time.Time{}
			return err
		}
		if rec.downSince.IsZero() {
			rec.downSince = time.Now()
			rec.e.Warn(fmt.Errorf("run %s waits for the ledger: %w", c.Run.RunID, err))
		} else if time.Since(rec.downSince) > Patience {
			return err
		}
	}
}

// update changes the run. The next flush stores it.
func (rec *recorder) update(change func(*Run)) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	change(&rec.run)
}

// save changes the run and stores it at once.
func (rec *recorder) save(change func(*Run)) error {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	change(&rec.run)
	return rec.flush()
}

func (rec *recorder) current() Run {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return rec.run
}

// begin ends the current phase and starts another.
func (rec *recorder) begin(phase string) {
	rec.update(func(*Run) { rec.closePhase(phase) })
	rec.emit(harness.Event{Type: harness.EventPhase, Text: phase})
}

func (rec *recorder) closePhase(next string) {
	now := time.Now()
	// Copies of the run that were handed out share the old map.
	timings := map[string]int64{}
	maps.Copy(timings, rec.run.PhaseMS)
	if rec.phase != "" {
		timings[rec.phase] += now.Sub(rec.phaseStart).Milliseconds()
	}
	rec.run.PhaseMS, rec.phase, rec.phaseStart, rec.lastEvent = timings, next, now, now
}

// finish stores the end of the run. Later events are dropped.
func (rec *recorder) finish(status harness.Status, cause error) (Run, error) {
	err := rec.save(func(r *Run) {
		rec.closePhase("")
		r.comeHome()
		r.end(status, conceal(cause, rec.hide), rec.e.Now())
		rec.batch = append(rec.batch, endEvent(*r))
	})
	return rec.current(), err
}

func endEvent(r Run) harness.Event {
	return harness.Event{Type: harness.EventEnd, Time: r.EndedAt, Text: string(r.Status), Failed: !r.OK}
}

// supervise stores waiting events, and watches for silence and for a request to
// cancel, until done is closed.
func (rec *recorder) supervise(done <-chan struct{}) {
	interval := tick
	if rec.current().Sent() {
		interval = farPoll // nobody looks sooner, and each batch is a transaction
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			rec.look()
			rec.watchSpending()
		}
	}
}

func (rec *recorder) look() {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if len(rec.batch) > 0 {
		_ = rec.flush() // a failure has stopped the run
	}
	if idle := rec.meter.budget.Idle; (rec.phase == phaseAgent || rec.phase == phaseRepair) && time.Since(rec.lastEvent) > idle {
		rec.stop(fault.New(harness.WentSilent, "the agent was silent for %s", idle).
			Fix("`reins events %s` shows its last step. If that step is just slow, raise --idle-timeout.", rec.run.RunID))
	}
	if rec.run.Sent() {
		if rec.looks++; rec.looks%2 == 0 {
			if err := rec.e.standing(rec.ctx, rec.run); err != nil {
				rec.stop(err)
			}
		}
		return
	}
	// A failed read is tried again at the next tick.
	if asked, _ := rec.e.Store.CancelRequested(rec.ctx, rec.e.User, rec.run.RunID); asked || rec.e.orphaned(rec.ctx, rec.run) {
		rec.stop(canceled(rec.run.RunID))
	}
}
