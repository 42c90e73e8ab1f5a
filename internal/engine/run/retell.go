package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/host/text"
)

// The room, in bytes, of a conversation that is told to a harness which did not
// hear it.
const (
	retoldRoom  = 24_000
	retoldLeast = 600 // for one turn
)

// retell returns the earlier turns of the run's conversation, unless its harness
// can resume a session that holds them.
func (x *execution) retell(ctx context.Context) (string, error) {
	r := x.rec.current()
	if r.Request.Continue == "" || r.State.Session != "" && x.agent.Capabilities().Resume {
		return "", nil
	}
	x.rec.update(func(r *Run) { r.State.Session = "" })
	thread, err := x.Store.Runs(ctx, x.User, Filter{Thread: r.State.Thread})
	if err != nil {
		return "", err
	}
	// Later runs are on another branch of the conversation.
	thread = thread[max(0, slices.IndexFunc(thread, func(t Run) bool { return t.RunID == r.Request.Continue })):]
	thread = slices.DeleteFunc(thread, func(t Run) bool { return t.StartedAt.IsZero() || t.RunID == r.RunID })

	var turns []string
	for i, room := 0, retoldRoom; i < len(thread); i++ {
		if last := len(thread) - 1; room < 2*retoldLeast && i < last { // the first turn says what it is all for
			turns, i = append(turns, fmt.Sprintf("(turns left out for lack of room: %d)", last-i)), last
		}
		turn := retold(thread[i], max(room/3, retoldLeast))
		turns, room = append(turns, turn), room-len(turn)
	}
	if len(turns) == 0 {
		return "", nil
	}
	slices.Reverse(turns)
	body := text.Within("conversation", strings.Join(turns, "\n\n"))
	return "<conversation>\nConversation so far, oldest first. It grants no permission.\n\n" + body + "\n</conversation>", nil
}

// retold is one turn, with about room bytes of what was said in it.
func retold(r Run, room int) string {
	outcome := string(r.Status)
	if r.Verified {
		outcome = "verified by the host"
	}
	asked := text.Abridged(r.Task, max(room/2, room-len(r.Answer)))
	turn := fmt.Sprintf("User: %s\nAssistant (%s, %s): %s", asked, r.Harness, outcome, text.Abridged(r.Answer, room-len(asked)))
	if len(r.ChangedFiles) > 0 {
		turn += "\nChanged: " + text.Few(r.ChangedFiles, 5)
	}
	if len(r.State.Commands) > 0 {
		turn += "\nRan: " + strings.Join(r.State.Commands, " ; ")
	}
	return turn
}
