package delivery

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/host/workspace"
)

// Address says what a push of the checkout's branch would send, and where to.
// ref is the base branch. It changes nothing and uses no network.
func (c Courier) Address(ctx context.Context, p *policy.Policy, ref, remote string) (s Subject, err error) {
	if s.Source, err = Remote(ctx, c.Workspace, remote, p.Delivery.Provider); err != nil {
		return s, err
	}
	upstream, base, err := target(ctx, c.Workspace, ref, remote)
	if err != nil {
		return s, err
	}
	if s.Repository, err = Remote(ctx, c.Workspace, upstream, s.Source.Provider); err != nil {
		return s, err
	}
	s.Base, s.ReviewPolicy = base, ReviewPolicy(s.Repository, p.Delivery.Reviewers)

	// A local base branch may hold commits that the service has never seen.
	if _, err := c.Workspace.Resolve(ctx, "refs/remotes/"+upstream+"/"+base); err == nil {
		ref = "refs/remotes/" + upstream + "/" + base
	}
	fork, err := task.FindBaseline(ctx, c.Workspace, ref)
	if err != nil {
		return s, err
	}
	if s.BaseCommit, s.Branch, s.Head = fork.Commit, fork.Branch, fork.Head; s.Branch == "" || s.Branch == base {
		return s, fault.New(NotReady, "a pull request needs a branch of its own, and this is %s", cmp.Or(s.Branch, "a detached HEAD")).
			Fix("`git switch -c NAME` makes one and takes the work along. Commit it there, then deliver again.")
	}
	s.Fingerprint, err = c.Workspace.ContentOf(ctx, s.Head)
	return s, err
}

// Committed fails unless the branch has work to deliver, and all of it is committed.
func (c Courier) Committed(ctx context.Context, s Subject) error {
	now, err := c.Workspace.Survey(ctx)
	if err != nil {
		return err
	}
	if now.Content == s.Fingerprint {
		if s.Head == s.BaseCommit {
			return fault.New(NotReady, "%s has no commit that %s lacks", s.Branch, s.Base).Fix("Commit the work, then deliver again.")
		}
		return nil
	}
	head, err := c.Workspace.SnapshotOf(ctx, s.Head)
	if err != nil {
		return err
	}
	defer func() { _ = c.Workspace.Release(head) }() // a snapshot that stays costs only space
	changes, err := now.Since(head)
	if err != nil {
		return err
	}
	return fault.New(NotReady, "only a commit can be delivered, and these are not committed: %s", text.Few(workspace.Paths(changes), 5)).
		Fix("Commit, stash or ignore them, then deliver again.")
}

// Headline is the subject of the branch's first commit.
func (c Courier) Headline(ctx context.Context, s Subject) string {
	subjects, _ := c.Workspace.Git(ctx, "log", "--no-show-signature", "--no-merges", "--reverse", "--format=%s", s.BaseCommit+".."+s.Head, "--")
	first, _, _ := strings.Cut(subjects, "\n")
	return cmp.Or(strings.TrimSpace(first), s.Branch) // the name serves if git has nothing to say
}

// Raise makes a task owe what a delivery does: the full profile, on every commit
// that the push would send. One that waits for a review is reopened.
func (c Courier) Raise(ctx context.Context, t task.Task, s Subject) (task.Task, error) {
	if _, err := c.Status(ctx, &t); err != nil {
		return t, err
	}
	by, steps := c.Scope.Owner, len(t.History)
	if t.State == task.ReviewPending {
		t.Revise(c.Now(), by, fmt.Sprintf("delivering %.12s in place of the commit under review", s.Head))
	}
	if t.Profile != policy.Full {
		t.Profile = policy.Full
		t.Note(c.Now(), by, "raised to the full profile for delivery")
	}
	if !c.spans(ctx, t, s) {
		b := &t.Baseline
		b.Commit, b.Fork, b.Head, b.Branch = s.BaseCommit, "", s.Head, s.Branch
		t.Revise(c.Now(), by, fmt.Sprintf("new baseline %.12s, to take in every commit that is delivered", b.Commit))
	}
	if len(t.History) == steps {
		return t, nil
	}
	return c.Store.SwapTask(ctx, c.Scope, t)
}

// spans reports whether the task's work includes every commit of the pull request.
func (c Courier) spans(ctx context.Context, t task.Task, s Subject) bool {
	return t.Baseline.Commit != "" && task.Contains(ctx, c.Workspace, s.BaseCommit, t.Baseline.Commit)
}

// Evidence returns what a task would deliver from a remote. The task must be
// ready, and the commit exactly what was proved.
func (c Courier) Evidence(ctx context.Context, t task.Task, remote string) (e Evidence, err error) {
	if t.State.Ended() || t.State == task.ReviewPending {
		return e, fault.New(NotReady, "task %s is %s", t.ID, t.State).Fix("`reins status` says what comes next.")
	}
	status, err := c.Status(ctx, &t)
	if err != nil {
		return e, err
	}
	unproved := fault.New(NotReady, "task %s has no full proof of the branch as it is committed now", t.ID).
		Fix("`reins deliver` checks it again; so does `reins deliver prepare NUMBER`.")
	if t.State != task.ReadyForPR || !status.OK {
		return e, unproved
	}
	s, err := c.Address(ctx, t.Policy, t.Baseline.Ref, remote)
	if err != nil {
		return e, err
	}
	if e.Check, err = c.Checks.Check(ctx, c.Scope, status.CheckID); err != nil {
		return e, err
	}
	if !e.Check.Covers(s.Fingerprint) || !c.spans(ctx, t, s) {
		return e, unproved
	}
	s.BaseCommit, s.TaskID, s.TaskRevision, s.ReceiptID = t.Baseline.Commit, t.ID, t.Revision, status.ReceiptID
	e.Task, e.Subject = t, s
	return e, nil
}

// Delivered reports whether a task has handed over the commit that is checked out.
// It fails if the task waits for the review of another branch.
func (c Courier) Delivered(ctx context.Context, t task.Task) (bool, error) {
	r, err := recordOf(t)
	if err != nil || r == nil || t.State != task.ReviewPending && t.State != task.Completed {
		return false, err
	}
	head, err := c.Workspace.Head(ctx)
	if err != nil || head == r.Head || t.State == task.Completed {
		return head == r.Head, err
	}
	branch, err := c.Workspace.Branch(ctx)
	if err == nil && branch != r.Branch {
		err = fault.New(Mismatch, "task %s is waiting for the review of the branch %s", t.ID, r.Branch).
			Fix("Switch back to it, or set the task aside with `reins task detach`.")
	}
	return false, err
}
