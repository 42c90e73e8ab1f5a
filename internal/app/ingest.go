package app

import (
	"cmp"
	"context"
	"io"

	"github.com/reins/reins/internal/engine/session"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/remember/ingest"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/memory"
)

// Ingest imports agents' session logs, each into its own project, and adds other
// transcripts to this project's memory. With no paths it finds the user's logs.
// Entries that cannot be read are in the report, whose Err describes them.
// progress may be nil.
func (a *App) Ingest(ctx context.Context, paths []string, progress func(done, total int64)) (ingest.Report, error) {
	if err := ingest.Exist(paths); err != nil {
		return ingest.Report{}, err
	}
	im, logs := session.Importer{Locate: a.namedPlace, Progress: progress}, paths
	if len(paths) == 0 {
		im.Locate, logs = a.foundPlace, a.logFolders()
	}
	sessions, err := a.importSessions(ctx, im, logs...)
	if err != nil {
		return ingest.Report{}, err
	}
	in := ingest.Ingester{Redact: redact.String, Progress: progress, Skip: sessions.Covers}
	if len(paths) > 0 {
		if in.Store, in.Scope, err = a.projectMemory(ctx); err != nil {
			return ingest.Report{}, err
		}
		defer a.embedLater(ctx, in.Scope)
		defer a.extractLater(ctx, in.Scope, "")
	}
	report, err := in.Paths(ctx, paths...)
	report.Messages, report.Files = report.Messages+sessions.Messages, report.Files+sessions.Logs()
	report.Sessions, report.Damaged = sessions.Sessions, sessions.Damaged
	return report, err
}

// IngestStream adds one transcript to this project's memory, as [App.Ingest] does a file.
func (a *App) IngestStream(ctx context.Context, name string, source io.Reader) (report ingest.Report, err error) {
	in := ingest.Ingester{Redact: redact.String}
	if in.Store, in.Scope, err = a.projectMemory(ctx); err != nil {
		return report, err
	}
	defer a.embedLater(ctx, in.Scope)
	defer a.extractLater(ctx, in.Scope, "")
	return in.Stream(ctx, name, source)
}

// Conversations lists the project's conversations, the latest to be added first.
func (a *App) Conversations(ctx context.Context, limit int) ([]ingest.Conversation, error) {
	store, sc, err := a.projectMemory(ctx)
	if err != nil {
		return nil, err
	}
	return store.Conversations(ctx, sc, limit)
}

// Messages calls each with the messages of a conversation, in order. The
// session may be abbreviated.
func (a *App) Messages(ctx context.Context, session string, each func(memory.Message) error) error {
	store, sc, err := a.projectMemory(ctx)
	if err != nil {
		return err
	}
	if session, err = store.FindSession(ctx, sc, session); err != nil {
		return err
	}
	cold, err := a.archive(ctx, sc)
	if err == nil {
		_, err = cold.Restore(ctx, ofSession(session))
	}
	if err != nil {
		return err
	}
	return store.EachMessage(ctx, sc, session, each)
}

// AllMessages calls each with the messages of every conversation of the project.
func (a *App) AllMessages(ctx context.Context, each func(memory.Message) error) error {
	store, sc, err := a.projectMemory(ctx)
	if err != nil {
		return err
	}
	return store.EachMessage(ctx, sc, "", each)
}

// ForgetConversation removes a conversation whole, and returns its full name.
func (a *App) ForgetConversation(ctx context.Context, session string) (string, error) {
	store, sc, err := a.projectMemory(ctx)
	if err != nil {
		return "", err
	}
	if session, err = store.FindSession(ctx, sc, session); err != nil {
		return "", err
	}
	cold, err := a.archive(ctx, sc)
	if err == nil {
		err = cold.Discard(ctx, ofSession(session))
	}
	if err == nil {
		err = a.setSummary(ctx, sc, session, "")
	}
	if err != nil {
		return "", err
	}
	if _, err = store.DeleteConversation(ctx, sc, session); err != nil {
		return "", err
	}
	defer a.mirrorLater(ctx, sc)
	return session, cmp.Or(a.sweepArchive(ctx, sc), store.Scrub(ctx))
}

func (a *App) projectMemory(ctx context.Context) (store.Memory, scope.Scope, error) {
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return nil, sc, err
	}
	store, err := a.memory(ctx)
	return store, sc, err
}
