package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/text"
)

const (
	defaultParallel = 4
	maxParts        = 64       // in one run
	maxReport       = 16 << 10 // of an answer, in the coordinator's context
)

// A Part is a piece of work for one delegate.
type Part struct {
	Agent string `json:"agent"`
	Task  string `json:"task" jsonschema:"complete in itself: the delegate sees nothing of your conversation"`
	Edit  bool   `json:"edit,omitempty" jsonschema:"let it change files"`
}

// A Report says how a part stands.
type Report struct {
	Part         int            `json:"part"`
	Agent        string         `json:"agent"`
	Status       harness.Status `json:"status"`
	Harness      string         `json:"harness,omitempty"`
	RunID        string         `json:"run_id,omitempty"`
	Answer       string         `json:"answer,omitempty"`
	ChangedFiles []string       `json:"changed_files,omitempty"`
	*fault.Error
}

// A Runner takes a request to its end as a child of the coordinator's run.
type Runner func(context.Context, harness.Request, run.Role, run.Observer) (run.Run, error)

// A Crew is the delegates of one running coordinator. Parts start in the order
// given: those that read side by side, and one that edits alone.
type Crew struct {
	team  Team
	whole run.Run
	run   Runner
	emit  func(harness.Event)
	seats int64
	room  *semaphore.Weighted

	mu     sync.Mutex
	life   context.Context // of the coordinator's run
	given  int
	latest *job
	open   []*job // not yet reported as ended
}

type job struct {
	req    harness.Request
	role   run.Role
	stop   context.CancelFunc
	seated chan struct{} // closed once the next job may ask for a seat
	done   chan struct{}
	report Report // guarded by Crew.mu
}

// NewCrew returns the crew of a coordinator's run, which ctx bounds. emit records
// an event in that run.
func NewCrew(ctx context.Context, whole run.Run, role run.Role, runner Runner, emit func(harness.Event)) (*Crew, error) {
	c := &Crew{whole: whole, run: runner, emit: emit, life: ctx}
	if err := json.Unmarshal(role.Team, &c.team); err != nil {
		return nil, err
	}
	c.seats = int64(cmp.Or(c.team.MaxParallel, defaultParallel))
	c.room = semaphore.NewWeighted(c.seats)
	return c, nil
}

// Start sets all the parts going, or none of them.
func (c *Crew) Start(parts []Part) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(parts) == 0 {
		return fault.New(fault.Usage, "there is no part to delegate").Fix("Give each an agent and a task.")
	}
	if c.given+len(parts) > maxParts {
		return fault.New(fault.TooLarge, "a run delegates at most %d parts", maxParts).Fix("Do the rest yourself.")
	}
	jobs := make([]*job, len(parts))
	for i, part := range parts {
		var err error
		if jobs[i], err = c.plan(part); err != nil {
			return err
		}
	}
	for _, j := range jobs {
		c.given++
		j.report = Report{Part: c.given, Agent: j.req.Agent, Status: harness.Queued}
		var ctx context.Context
		ctx, j.stop = context.WithCancel(c.life)
		go c.work(ctx, j, c.latest)
		c.latest, c.open = j, append(c.open, j)
	}
	return nil
}

func (c *Crew) plan(part Part) (j *job, err error) {
	i := slices.IndexFunc(c.team.Members, func(m Team) bool { return strings.EqualFold(m.Name, part.Agent) })
	switch {
	case i < 0:
		return nil, fault.New(fault.NotFound, "%.80q is not a delegate of %s", part.Agent, c.team.Name).Fix("Choose from: %s.", strings.Join(c.team.Delegates, ", "))
	case strings.TrimSpace(part.Task) == "":
		return nil, fault.New(fault.Usage, "the task for %s is empty", part.Agent).Fix("Say what it should do.")
	}
	member := c.team.Members[i]
	j = &job{seated: make(chan struct{}), done: make(chan struct{})}
	j.req, j.role, err = member.share(c.whole.Request, part.Task, part.Edit)
	return j, err
}

func (c *Crew) work(ctx context.Context, j, before *job) {
	defer close(j.done)
	defer j.stop()
	seats := int64(1)
	if j.req.Write {
		seats = c.seats
	}
	if before != nil {
		<-before.seated
	}
	err := c.room.Acquire(ctx, seats)
	close(j.seated)
	var r run.Run
	if err == nil {
		defer c.room.Release(seats)
		r, err = c.run(ctx, j.req, j.role, c.relay(j))
	}
	if err != nil {
		if r.Status = harness.Failed; ctx.Err() != nil {
			r.Status = harness.Canceled
		}
	}
	failure := fault.From(cmp.Or(err, r.Err()))
	ended := harness.Event{Type: harness.EventDelegate, Delegate: r.RunID, Failed: !r.OK, Text: fmt.Sprintf("%s: %s", j.req.Agent, r.Status)}
	if failure != nil {
		ended.Text += ": " + failure.Message
	}
	c.emit(ended)

	c.mu.Lock()
	defer c.mu.Unlock()
	j.report.Status, j.report.Harness, j.report.RunID = r.Status, r.Harness, r.RunID
	j.report.Answer, j.report.ChangedFiles, j.report.Error = r.Answer, r.ChangedFiles, failure
	if len(r.Answer) > maxReport {
		j.report.Answer = text.Head(r.Answer, maxReport) + "\n[cut short]"
	}
}

// relay repeats a delegate's steps in the coordinator's run, where they count
// against its budget and show that it is not silent.
func (c *Crew) relay(j *job) run.Observer {
	var announce sync.Once
	return func(e harness.Event, r harness.Result) {
		announce.Do(func() {
			c.emit(harness.Event{Type: harness.EventDelegate, Delegate: r.RunID, Text: fmt.Sprintf("%s on %s: %s", j.req.Agent, r.Harness, text.Line(r.Task, 200))})
			c.mu.Lock()
			defer c.mu.Unlock()
			j.report.Status, j.report.Harness, j.report.RunID = harness.Running, r.Harness, r.RunID
		})
		switch e.Type {
		case harness.EventUsage:
			e.Model = cmp.Or(e.Model, r.Model, "unknown") // never priced as the coordinator's
		case harness.EventMessage, harness.EventReasoning, harness.EventToolCall, harness.EventCommand, harness.EventFileChange,
			harness.EventToolResult, harness.EventDenied, harness.EventDelegate:
		default:
			return
		}
		if e.CallID != "" { // two vendors may number their calls alike
			e.CallID = r.RunID + ":" + e.CallID
		}
		e.Seq, e.ParentID, e.Delegate = 0, r.RunID, cmp.Or(e.Delegate, r.RunID)
		c.emit(e)
	}
}

// Await waits until every part has ended or ctx is done. It reports on the parts
// whose end has not been reported before.
func (c *Crew) Await(ctx context.Context) []Report {
	for _, j := range c.unreported() {
		select {
		case <-j.done:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	reports := []Report{}
	for _, j := range c.open {
		reports = append(reports, j.report)
	}
	c.open = slices.DeleteFunc(c.open, func(j *job) bool { return j.report.Status.Ended() })
	return reports
}

// Dismiss cancels the parts that are under way, and returns once they have ended,
// so that nothing edits the tree while the host checks it.
func (c *Crew) Dismiss() {
	open := c.unreported()
	for _, j := range slices.Backward(open) { // a seat that is freed must find nobody waiting
		j.stop()
	}
	for _, j := range open {
		<-j.done
	}
}

func (c *Crew) unreported() []*job {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.open)
}
