package reins

import (
	"context"
	"io"
	"iter"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
)

// Run takes a request to its end, or to the approval that it needs: then the
// status is [harness.PendingApproval], and [Client.Approve] starts it.
//
// A run that is refused or fails is not an error; [harness.Result.Err] says why
// it did. Canceling ctx cancels the run.
func (c *Client) Run(ctx context.Context, req harness.Request) (harness.Result, error) {
	started, err := c.Start(ctx, req)
	if err != nil || started.Status != harness.Queued {
		return started, err
	}
	result, err := c.Wait(ctx, started.RunID)
	if ctx.Err() != nil {
		return c.Cancel(context.WithoutCancel(ctx), started.RunID)
	}
	return result, err
}

// Start is like [Client.Run] but returns at once. The run goes on until it ends,
// it is canceled or the client is closed.
func (c *Client) Start(ctx context.Context, req harness.Request) (harness.Result, error) {
	return c.launch(func() (run.Run, error) { return c.app.Submit(ctx, req) })
}

// Retry submits the request of an earlier run again, as [Client.Start] does. It
// needs an approval of its own.
func (c *Client) Retry(ctx context.Context, runID string) (harness.Result, error) {
	return c.launch(func() (run.Run, error) { return c.app.Retry(ctx, runID, false) })
}

// Approve says yes in a person's name, and starts the run as [Client.Start]
// does. If the workspace has changed since the request, the run fails instead.
// Never offer this method to a model.
func (c *Client) Approve(ctx context.Context, approvalID, approver string) (harness.Result, error) {
	return c.launch(func() (run.Run, error) { return c.app.Approve(ctx, approvalID, approver) })
}

// Reject says no in a person's name, which cancels the run.
func (c *Client) Reject(ctx context.Context, approvalID, approver string) (harness.Result, error) {
	r, err := c.app.Reject(ctx, approvalID, approver)
	return r.Result, err
}

// enter makes Close wait until the caller calls c.running.Done.
func (c *Client) enter() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return fault.New(fault.Usage, "the client is closed").Fix("Open another.")
	}
	c.running.Add(1)
	return nil
}

// launch executes in the background the run that queue returns, if it is queued.
func (c *Client) launch(queue func() (run.Run, error)) (harness.Result, error) {
	if err := c.enter(); err != nil {
		return harness.Result{}, err
	}
	defer c.running.Done()

	r, err := queue()
	if err == nil && r.Status == harness.Queued {
		c.running.Go(func() {
			if _, err := c.app.Execute(c.life, r.RunID, nil); err != nil {
				c.warn(err)
			}
		})
	}
	return r.Result, err
}

// Result returns a run as it now stands. Here and in the other methods an ID may
// be abbreviated, and "last" names the newest run.
func (c *Client) Result(ctx context.Context, runID string) (harness.Result, error) {
	r, err := c.app.Run(ctx, runID)
	return r.Result, err
}

// Runs lists the project's runs, newest first: at most limit, or all for 0.
func (c *Client) Runs(ctx context.Context, limit int) (results []harness.Result, err error) {
	runs, err := c.app.Runs(ctx, run.Filter{Limit: limit}, false)
	for _, r := range runs {
		results = append(results, r.Result)
	}
	return results, err
}

// Wait returns a run once it has ended, whichever process executes it.
func (c *Client) Wait(ctx context.Context, runID string) (harness.Result, error) {
	r, err := c.app.Wait(ctx, runID)
	return r.Result, err
}

// Events yields the events of a run from its first, and then each new one until
// the run has ended. An error, if there is one, comes last.
func (c *Client) Events(ctx context.Context, runID string) iter.Seq2[harness.Event, error] {
	return func(yield func(harness.Event, error) bool) {
		if err := c.app.Events(ctx, runID, 0, true, func(event harness.Event) bool { return yield(event, nil) }); err != nil {
			yield(harness.Event{}, err)
		}
	}
}

// Cancel stops a run and all that it started, and returns it once it has ended.
func (c *Client) Cancel(ctx context.Context, runID string) (harness.Result, error) {
	r, err := c.app.Cancel(ctx, runID)
	return r.Result, err
}

// Diff writes the changes of a run to w as a patch.
func (c *Client) Diff(ctx context.Context, runID string, w io.Writer) error {
	_, err := c.app.Diff(ctx, runID, w)
	return err
}

// Apply merges the changes of an isolated or undone run into the workspace. On a
// conflict it changes nothing.
func (c *Client) Apply(ctx context.Context, runID string) error {
	_, _, err := c.app.Apply(ctx, runID)
	return err
}

// Undo takes the changes of a run out of the workspace, unless one of its files
// has been edited since.
func (c *Client) Undo(ctx context.Context, runID string) error {
	_, _, err := c.app.Undo(ctx, runID)
	return err
}

// Discard removes the worktree of an isolated run, with whatever is in it.
func (c *Client) Discard(ctx context.Context, runID string) error {
	_, err := c.app.Discard(ctx, runID)
	return err
}

// Delete removes a run that has ended, with its events, snapshots and scratch
// folder. It refuses while the run's work is only in a worktree.
func (c *Client) Delete(ctx context.Context, runID string) error {
	_, err := c.app.DeleteRun(ctx, runID, false)
	return err
}

// Conversation lists, oldest first, the turns of the conversation that a run
// belongs to. A request adds one by naming the last in [harness.Request.Continue].
func (c *Client) Conversation(ctx context.Context, runID string) ([]harness.Result, error) {
	runs, err := c.app.Conversation(ctx, runID)
	turns := make([]harness.Result, len(runs))
	for i, r := range runs {
		turns[i] = r.Result
	}
	return turns, err
}
