package hook

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/rule"
	"github.com/reins/reins/internal/govern/task"
)

// Governance is what a checkout goes by at one moment.
type Governance struct {
	// Policy is the current task's, or else the trusted one. It is nil where there
	// is neither.
	Policy *policy.Policy `json:"policy"`
	Task   *task.Task     `json:"task"`
	Rules  []policy.Rule  `json:"rules"`
	// Fault says why the rules of a governed project are not known.
	Fault error `json:"-"`

	stranger error // why a policy that nobody has trusted is passed over
	down     error // why the ledger could not be asked
}

// Restricts reports whether some tool call could be refused.
func (g Governance) Restricts() bool { return g.Fault != nil || len(restrictions(g.Rules)) > 0 }

// Govern asks the ledger what the checkout goes by.
func (e *Engine) Govern(ctx context.Context) (g Governance, err error) {
	tracker, err := e.Host.Tracker(ctx)
	if err != nil {
		return g, err
	}
	if g.Task, err = tracker.Current(ctx); err != nil {
		return g, err
	}
	if g.Task != nil {
		g.Policy, g.Rules = g.Task.Policy, g.Task.Policy.Rules
	}
	p, flaw := e.Host.Policy()
	if fault.Is(flaw, policy.Missing) || g.Task != nil && (flaw != nil || p.Digest == g.Policy.Digest) {
		return g, nil
	}
	trusted, err := e.Host.Trusted(ctx)
	if flaw == nil && !slices.Contains(trusted, p.Digest) {
		flaw = fault.New(policy.Untrusted, "%s is not trusted as it stands", filepath.Join(e.Control, policy.File)).
			Fix("A person reads and accepts it with `reins trust`.")
	}
	switch {
	case g.Task != nil && flaw == nil: // what a person has ruled out since holds at once
		g.Rules = slices.Concat(restrictions(g.Rules), p.Rules)
	case g.Task != nil:
	case flaw == nil:
		g.Policy, g.Rules = p, p.Rules
	case len(trusted) > 0:
		g.Fault = flaw
	default:
		g.stranger = flaw
	}
	return g, err
}

func restrictions(rules []policy.Rule) []policy.Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(r policy.Rule) bool { return rule.Decision(r.Action) == rule.Allow })
}

// govern is Govern within the visit's time. Without the ledger it keeps every
// restriction that it knows of, and allows nothing.
func (v *visit) govern(ctx context.Context) Governance {
	if v.Launched != nil {
		return *v.Launched
	}
	p, flaw := v.Host.Policy()
	last, missing := v.known(), fault.Is(flaw, policy.Missing)
	if missing && last.Policy == nil {
		return Governance{}
	}
	stamp := ""
	if ledger := v.Host.Stamp(); ledger != "" && flaw == nil {
		stamp = ledger + " " + p.Digest
	}
	if stamp != "" && stamp == last.Stamp && v.Moment.AtTool() {
		return last.Governance
	}
	g, err := begin(ctx, v.patience(), v.Govern)()
	switch {
	case err != nil:
		v.survive(err)
		g = Governance{Rules: restrictions(last.Rules), down: err}
		if flaw == nil {
			g.Rules = append(g.Rules, restrictions(p.Rules)...)
		} else if !missing {
			g.Fault = flaw
		}
	case g.stranger != nil && !v.Moment.AtTool():
		v.tell("policy", "Reins is not using this project's policy: "+explain(g.stranger))
	case g.Fault == nil && (stamp == "" || stamp != last.Stamp):
		v.keep(stamp, g)
	}
	return g
}

// follow opens a task, or brings the current one up to date with a prompt and
// with edits. It then gives the model what it lacks of the matching documents.
func (v *visit) follow(ctx context.Context, g Governance, brief task.Brief, edits []string) {
	if g.Policy == nil {
		return
	}
	was, prompt, atPrompt := g.Task, brief.Text, v.Moment == Prompt
	t, err := begin(ctx, v.patience(), func(ctx context.Context) (task.Task, error) {
		if was == nil || atPrompt && v.abandoned(was) {
			if err := v.open(ctx, was, brief); err != nil {
				return task.Task{}, err
			}
		} else if t := *was; t.State != task.ReviewPending && !t.Raise(prompt, edits, v.began) {
			return t, nil
		}
		return v.raise(ctx, prompt, edits)
	})()
	switch {
	case fault.Is(err, task.IsolationRequired):
		if atPrompt {
			v.add(fenced(explain(err)))
		}
		return
	case err != nil:
		v.survive(err) // the next edit tries again, with the prompt from the note
	case was == nil || was.ID != t.ID:
		v.add(fenced(describe(t, "is open") + " When you stop, the host runs the project's checks and hands back what fails."))
	case t.Tier > was.Tier:
		v.add(fenced(describe(t, "has risen")))
	}
	v.documents(g.Policy.Assess(prompt, edits).Context)
}

// open starts a task in the place of was, which may be nil. Sessions take turns,
// and one that finds another task there by then joins it.
func (v *visit) open(ctx context.Context, was *task.Task, brief task.Brief) error {
	lock := flock.New(filepath.Join(v.folder(), "opener"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	tracker, err := v.Host.Tracker(ctx)
	if err != nil {
		return err
	}
	now, err := tracker.Current(ctx)
	if err != nil || now != nil && (was == nil || now.ID != was.ID) {
		return err
	}
	if _, err = v.Host.StartTask(ctx, brief); fault.Is(err, task.AlreadyOpen) || fault.Is(err, fault.Conflict) {
		return nil // the old one has unproved work, and goes on
	}
	return err
}

// abandoned reports whether a task was opened by another session that is no
// longer at work. It then makes way for a new one, if that hides nothing.
func (v *visit) abandoned(t *task.Task) bool {
	if t.Session == "" || t.Session == v.Session {
		return false
	}
	others, err := v.sessions(v.began.Add(-forgotten))
	return err == nil && !slices.ContainsFunc(others, func(n note) bool { return n.Session == t.Session && n.Turn.Prompt != "" })
}

// raise reclassifies the current task. It starts no process.
func (v *visit) raise(ctx context.Context, prompt string, edits []string) (task.Task, error) {
	tracker, err := v.Host.Tracker(ctx)
	if err != nil {
		return task.Task{}, err
	}
	for {
		t, err := tracker.Current(ctx)
		switch {
		case err != nil:
			return task.Task{}, err
		case t == nil: // it has just been finished
			if err := v.open(ctx, nil, task.Brief{Text: prompt, Session: v.Session, Since: v.note.Turn.Began}); err != nil {
				return task.Task{}, err
			}
			continue
		case t.State == task.ReviewPending:
			return *t, task.Frozen(t.ID)
		case !t.Raise(prompt, edits, v.began):
			return *t, nil
		}
		if raised, err := tracker.Store.SwapTask(ctx, tracker.Scope, *t); !fault.Is(err, fault.Conflict) {
			return raised, err
		}
	}
}

func describe(t task.Task, news string) string {
	s := fmt.Sprintf("Task %s %s: a %s %s with the %s profile, since %s.", t.ID, news, t.Tier, t.Kind, t.Profile, t.Reason)
	if t.Kind == task.Bugfix {
		s += " It needs a test that fails without the fix."
	}
	return s
}

// documents gives the model those of the policy's documents that it has not had.
// One that does not fit is named, for the agent to read.
func (v *visit) documents(names []string) {
	var fresh, unread []string
	v.change(func(n *note) {
		fresh = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(n.Documents, name) })
		n.Documents = append(n.Documents, fresh...)
	})
	reserve := 600
	if v.Moment != AfterTool {
		reserve = v.Room * 2 / 5 // for memory
	}
	for _, name := range fresh {
		body, err := policy.ReadDocument(v.Control, name)
		if err != nil {
			v.tell("document", "Reins: "+explain(err))
			continue
		}
		if part := fenced("The project's policy document " + name + ":\n\n" + body); len(part) > v.room()-reserve || !v.add(part) {
			unread = append(unread, filepath.Join(v.Control, name))
		}
	}
	if len(unread) > 0 && !v.add(fenced("These policy documents apply and did not fit here. Read them:\n"+strings.Join(unread, "\n"))) {
		v.add(fenced(fmt.Sprintf("%d policy documents did not fit here; `reins policy show` names them.", len(unread))))
	}
}
