package app

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/consult"
	"github.com/reins/reins/internal/remember/entity"
	"github.com/reins/reins/internal/remember/extract"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A Summary says in short what a conversation was.
type Summary struct {
	Session string `json:"session_id"`
	Text    string `json:"summary"`
	Edited  bool   `json:"edited"` // a person wrote it
}

// Summarize returns a conversation's summary. Given written, it first stores that
// as the summary or, if it is empty, goes back to the derived one.
func (a *App) Summarize(ctx context.Context, session string, written *string) (s Summary, err error) {
	store, sc, err := a.projectMemory(ctx)
	if err != nil {
		return s, err
	}
	if s.Session, err = store.FindSession(ctx, sc, session); err != nil {
		return s, err
	}
	k, err := a.privateKeeper(ctx, sc)
	if err == nil && written != nil {
		if err = a.requirePerson("write a summary"); err == nil {
			err = a.setSummary(ctx, sc, s.Session, strings.TrimSpace(*written))
		}
	}
	if err != nil {
		return s, err
	}
	if s.Text, err = entity.Written(ctx, k, s.Session); s.Text != "" || err != nil {
		s.Edited = true
		return s, err
	}
	var digest entity.Digest
	if err := store.EachMessage(ctx, sc, s.Session, func(m memory.Message) error {
		digest.Add(m)
		return nil
	}); err != nil {
		return s, err
	}
	proposals, err := store.Proposals(ctx, sc, admit.Filter{Witness: s.Session})
	var learned []string
	for _, p := range proposals {
		if p.RecordID != "" && !slices.Contains(learned, p.Text) {
			learned = append(learned, p.Text)
		}
	}
	s.Text = digest.Summary(learned)
	return s, err
}

func (a *App) setSummary(ctx context.Context, sc scope.Scope, session, written string) error {
	k, err := a.privateKeeper(ctx, sc)
	if err != nil {
		return err
	}
	defer a.embedLater(ctx, sc)
	return entity.Write(ctx, k, session, written)
}

// SummarizeByModel has the learning model sum up what the user and the agent said.
func (a *App) SummarizeByModel(ctx context.Context, session string) (s Summary, err error) {
	var said consult.Material
	if err := a.Messages(ctx, session, func(m memory.Message) error {
		if s.Session = m.Session; extract.Spoken(m) {
			said.Add(m.Role, m.Text)
		}
		return nil
	}); err != nil {
		return s, err
	}
	s.Text, err = a.summarizeByModel(ctx, "the conversation "+s.Session, said)
	return s, err
}

// Overview has the learning model sum up an entity's page.
func (a *App) Overview(ctx context.Context, e *entity.Entity) (string, error) {
	var known consult.Material
	if e.Note != "" {
		known.Add("the user", e.Note)
	}
	for _, r := range e.Records {
		known.Add(string(r.Confidence)+" "+string(r.Type), record.Statement(r))
	}
	return a.summarizeByModel(ctx, e.Name, known)
}
