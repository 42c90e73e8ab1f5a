package hook

import (
	"context"
	"strings"

	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/pack"
)

const maxPrompt = 8 << 10

// start says where work stands. The model's context is new or has been cut, so
// the documents are given again.
func (v *visit) start(ctx context.Context) {
	v.change(func(n *note) {
		if n.Documents = nil; n.Turn.Began.IsZero() {
			n.Turn = turn{Began: v.began, Asked: true}
		}
	})
	room := v.Room / 2
	// It reads the checkout as well as the stores.
	handoff := begin(ctx, 2*v.patience(), func(ctx context.Context) (string, error) { return v.Host.Handoff(ctx, v.Session, room) })
	g := v.govern(ctx)
	v.prune(v.began)
	stands, err := handoff()
	v.survive(err)
	v.add(stands)
	if g.Task != nil {
		v.documents(g.Policy.Assess(g.Task.Text, v.note.edits()).Context)
	}
}

// prompt begins a turn.
func (v *visit) prompt(ctx context.Context) {
	if strings.Contains(v.Prompt, sentBack) { // a vendor may present Stop's answer as a prompt
		return
	}
	prompt := text.Head(redact.String(text.Head(strings.TrimSpace(v.Prompt), 2*maxPrompt)), maxPrompt)
	recall := func(room int) func() (string, error) {
		return begin(ctx, v.patience(), func(ctx context.Context) (string, error) { return v.Host.Recall(ctx, v.Session, prompt, room) })
	}
	recalled := recall(v.room())
	if v.overBudget(ctx) {
		return
	}
	asked := task.Classify(nil, prompt).Change
	var late *outcome
	v.change(func(n *note) {
		late, n.Outcome = n.Outcome, nil
		n.Turn = turn{Began: v.began, Prompt: prompt, Asked: asked}
	})
	if late != nil {
		v.notices = append(v.notices, "Reins: the background check has ended. "+late.verdict())
		if late.Feedback != "" {
			v.add(fenced("The check of your earlier work has ended.\n" + text.Ends(late.Feedback, v.Room/3)))
		}
	}
	if g := v.govern(ctx); asked {
		v.follow(ctx, g, task.Brief{Text: prompt, Session: v.Session}, nil)
	}
	memories, err := recalled()
	if len(memories) > v.room() {
		memories, err = recall(v.room())()
	}
	v.survive(err)
	v.give(memories)
}

// give hands the model a pack, and notes what it held.
func (v *visit) give(prompt string) {
	const kept = 200 // the note is read at every hook
	if v.add(prompt) {
		v.change(func(n *note) { n.Given = last(append(n.Given, pack.IDs(prompt)...), kept) })
	}
}
