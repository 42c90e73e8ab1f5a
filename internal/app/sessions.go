package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/claude"
	"github.com/reins/reins/internal/adapter/codex"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/engine/job"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/session"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/scope"
)

// sessionJob imports the log whose path is its key.
const sessionJob job.Kind = "session"

func logFormats() []stream.LogFormat { return []stream.LogFormat{claude.Logs(), codex.Logs()} }

// logFolders lists where this user's agents keep their logs.
func (a *App) logFolders() (folders []string) {
	for _, format := range logFormats() {
		folders = append(folders, format.Folders(a.getenv)...)
	}
	return folders
}

// importSessions reads the logs at or below paths. The caller sets what it
// needs of im's Since, Locate and Progress.
func (a *App) importSessions(ctx context.Context, im session.Importer, paths ...string) (report session.Report, err error) {
	if im.User, err = a.userScope(); err != nil {
		return report, err
	}
	if im.Store, err = a.ledger(ctx); err != nil {
		return report, err
	}
	if im.Memory, err = a.memory(ctx); err != nil {
		return report, err
	}
	im.Own, im.Lock = disk.Resolve(a.workPath()), a.statePath("sessions.lock")
	im.Formats, im.Price, im.Redact, im.Now = logFormats(), a.cost, redact.String, a.now
	if im.Locate == nil {
		im.Locate = a.foundPlace
	}
	report, err = im.Import(ctx, paths...)
	for _, sc := range report.Projects {
		a.extractLater(ctx, sc, "")
		a.embedLater(ctx, sc)
	}
	for id, sc := range report.Checked {
		a.extractLater(ctx, sc, id)
	}
	return report, err
}

func (a *App) place(ctx context.Context, dir string) (*session.Place, error) {
	dir, err := disk.Folder(dir)
	if err != nil {
		return nil, err
	}
	w, err := a.workspace(ctx, dir)
	if err != nil {
		return nil, err
	}
	sc, err := a.scope(ctx, dir)
	return &session.Place{Scope: sc, Root: w.Root, Dir: dir}, err
}

// foundPlace places a session whose log Reins came upon, unless Reins is paused
// there. One whose folder is gone belongs to the repository around it, or else to
// a project of its own.
func (a *App) foundPlace(ctx context.Context, dir string) (*session.Place, error) {
	if a.pausedHere(ctx, dir) {
		return nil, ctx.Err()
	}
	for near := dir; filepath.IsAbs(near) && near != filepath.Dir(near); near = filepath.Dir(near) {
		if _, err := disk.Folder(near); err != nil {
			continue
		}
		if w, err := a.workspace(ctx, near); err == nil && (near == dir || w.IsRepo) {
			if place, err := a.place(ctx, near); err == nil {
				return place, nil
			}
		}
		break
	}
	sc, err := a.userScope()
	sc.Project = fmt.Sprintf("gone-%.6x", sha256.Sum256([]byte(dir)))
	return &session.Place{Scope: sc, Root: dir, Dir: dir}, cmp.Or(err, ctx.Err())
}

// namedPlace places a session whose log the user named. One from a folder that
// this machine lacks belongs to the project that the user is in.
func (a *App) namedPlace(ctx context.Context, dir string) (*session.Place, error) {
	if _, err := disk.Folder(dir); err != nil || !filepath.IsAbs(dir) {
		dir = a.dir
	}
	return a.place(ctx, dir)
}

// importSessionLater queues the import of a hooked session's log.
func (a *App) importSessionLater(ctx context.Context, transcript string) error {
	sc, err := a.userScope()
	if err != nil || transcript == "" {
		return err
	}
	return a.later(ctx, sc, sessionJob, disk.Resolve(transcript))
}

func (a *App) runSessionJob(ctx context.Context, _ scope.Scope, path string) error {
	_, err := a.importSessions(ctx, session.Importer{}, path)
	return err
}

// meterSession keeps the day's total close behind a long turn, if there is a
// budget to hold it to.
func (a *App) meterSession(ctx context.Context, transcript string) error {
	c, err := a.Config()
	if err != nil || c.Budget.DailyUSD <= 0 || transcript == "" {
		return err
	}
	ledger, err := a.ledger(ctx)
	if err != nil {
		return err
	}
	read, err := ledger.LogCursor(ctx, scope.Scope{Namespace: c.Namespace, Owner: c.Owner}, disk.Resolve(transcript))
	info, statErr := os.Stat(transcript)
	if err != nil || statErr != nil || info.Size() == read.Offset || a.now().Sub(read.ReadAt) < 30*time.Second {
		return err
	}
	return a.importSessionLater(ctx, transcript)
}

// changeSession updates a hooked session, before or after its log is imported, and
// returns the scope that it belongs to.
func (a *App) changeSession(ctx context.Context, harnessName, sessionID, dir string, apply func(*run.Run) []harness.Event) (scope.Scope, error) {
	place, err := a.place(ctx, dir)
	if err != nil {
		return scope.Scope{}, err
	}
	ledger, err := a.ledger(ctx)
	if err != nil {
		return place.Scope, err
	}
	change := session.Change{Blank: session.Blank(harnessName, sessionID, *place, a.now()), Apply: apply}
	return place.Scope, ledger.SaveSessions(ctx, place.Scope, session.Batch{Changes: []session.Change{change}})
}

// recordSessionMemories adds to what a session is known to have been handed.
func (a *App) recordSessionMemories(ctx context.Context, harnessName, sessionID, dir string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := a.changeSession(ctx, harnessName, sessionID, dir, func(r *run.Run) []harness.Event {
		for _, id := range ids {
			if !slices.Contains(r.Memories, id) {
				r.Memories = append(r.Memories, id)
			}
		}
		return nil
	})
	return err
}

// recordSessionVerdict stores what the host made of a session's edits. why explains
// a result that is missing or not OK.
func (a *App) recordSessionVerdict(ctx context.Context, harnessName, sessionID, dir string, result *check.Result, why string) error {
	now := a.now()
	verdict := harness.Event{Type: harness.EventCheck, Time: now, Text: redact.String("unverified: " + why), Failed: result == nil || !result.OK}
	var cause error
	if result != nil {
		if cause = result.Err(); cause == nil {
			verdict.Text = result.Summary()
		}
	}
	sc, err := a.changeSession(ctx, harnessName, sessionID, dir, func(r *run.Run) []harness.Event {
		r.EndedAt = now
		r.Judge(result, cause, now)
		if result != nil && len(r.ChangedFiles) == 0 { // it edited through the shell, or its log is still to come
			r.ChangedFiles = append(r.ChangedFiles, result.Changed...)
			slices.Sort(r.ChangedFiles)
		}
		return []harness.Event{verdict}
	})
	if err == nil && result != nil {
		a.extractLater(ctx, sc, session.RunID(harnessName, sessionID))
	}
	return err
}
