package app

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/install"
	"github.com/reins/reins/internal/remember/ingest"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// A Purge is the removal of all that Reins keeps on this machine.
type Purge struct {
	Installs []install.Report `json:"installs"`
	Removes  []string         `json:"removes"`
	// Keeps are work that no checkout has: patches, worktrees and scratch folders;
	// and any server that holds a store.
	Keeps  []string `json:"keeps"`
	Runs   int      `json:"runs"`
	Digest string   `json:"digest"`

	unapplied []run.Run
}

// ownPaths names what Reins makes in its home folder. A purge removes nothing
// else, since REINS_HOME may name a folder that has other uses.
func (a *App) ownPaths() []string {
	all := []string{a.statePath()}
	for _, name := range []string{"config.toml", ".config.lock", "prices.toml", "bindings.json", "bindings.json.lock"} {
		all = append(all, filepath.Join(a.home, name))
	}
	for _, name := range []string{"caches", "checks", "evals", "sessions", "tmp", "worker"} {
		all = append(all, a.workPath(name))
	}
	return all
}

func (a *App) patchPath(r run.Run) string {
	return filepath.Join(a.home, "unapplied", r.RunID+".patch")
}

// PlanPurge says what [App.Purge] would do.
func (a *App) PlanPurge(ctx context.Context) (p Purge, err error) {
	p.Removes, p.Keeps = []string{}, []string{}
	if p.Installs, err = a.UninstallAll(true); err != nil {
		return p, err
	}
	runs, err := a.storedRuns(ctx)
	if err != nil {
		return p, err
	}
	threads := map[string][]run.Run{}
	for _, r := range runs {
		if r.Status == harness.Running || r.Status == harness.Queued {
			return p, fault.New(fault.Conflict, "run %s is under way", r.RunID).Fix("Wait for it, or run `reins cancel %s`.", r.RunID)
		}
		if r.Edits == run.Unapplied {
			p.unapplied, p.Keeps = append(p.unapplied, r), append(p.Keeps, a.patchPath(r))
		}
		threads[r.State.Thread] = append(threads[r.State.Thread], r)
	}
	candidates := a.ownPaths()
	for _, kind := range []string{"worktrees", "scratch"} {
		entries, _ := os.ReadDir(a.workPath(kind))
		for _, entry := range entries {
			path := a.workPath(kind, entry.Name())
			if inside, _ := os.ReadDir(path); entry.IsDir() && len(inside) == 0 || kind == "worktrees" && a.spare(ctx, threads[entry.Name()]) {
				candidates = append(candidates, path)
			} else {
				p.Keeps = append(p.Keeps, path)
			}
		}
	}
	for _, path := range candidates {
		if _, err := os.Lstat(path); err == nil {
			p.Removes = append(p.Removes, path)
		}
	}
	if at, _ := a.places(); at.memory.scheme() != "" { // a server's data may be that of other machines too
		p.Keeps = append(p.Keeps, at.String())
	}
	p.Runs = len(runs)
	plan, err := json.Marshal(p)
	p.Digest = fmt.Sprintf("%x", sha256.Sum256(plan))
	return p, err
}

// spare reports whether all the work in a thread's worktree is elsewhere too.
func (a *App) spare(ctx context.Context, thread []run.Run) bool {
	if len(thread) == 0 {
		return false
	}
	e, err := a.engine(ctx)
	return err == nil && e.Spare(ctx, thread)
}

// storedRuns lists every run of this machine, and makes no store where there is none.
func (a *App) storedRuns(ctx context.Context) ([]run.Run, error) {
	if found, _ := fs.Glob(os.DirFS(a.statePath()), "ledger*"); len(found) == 0 && !a.sharesLedger() {
		return nil, nil
	}
	e, err := a.engine(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := a.Runs(ctx, run.Filter{}, true)
	return slices.DeleteFunc(runs, func(r run.Run) bool { return e.Elsewhere(r.State.Machine) }), err
}

// Purge uninstalls Reins everywhere and removes its state, provided that the
// plan still has the digest that a person approved. If export names a folder,
// all memory is first written there. The App is closed afterwards.
func (a *App) Purge(ctx context.Context, digest, export string) (Purge, error) {
	p, err := a.PlanPurge(ctx)
	if err != nil {
		return p, err
	}
	if !approval.Names(digest, p.Digest) {
		return p, fault.New(fault.Conflict, "the purge's digest is %.12s, not %q", p.Digest, digest).Fix("Repeat the command to see what it would remove now.")
	}
	if export != "" {
		if err := a.exportAll(ctx, export, append(a.ownPaths(), p.Removes...)); err != nil {
			return p, err
		}
	}
	for _, r := range p.unapplied {
		if err := saveFile(a.patchPath(r), func(w io.Writer) error { _, err := a.Diff(ctx, r.RunID, w); return err }); err != nil {
			return p, err
		}
	}
	if _, err := a.UninstallAll(false); err != nil {
		return p, err
	}
	err = a.Close()
	for _, path := range append(p.Removes, a.statePath()) {
		err = errors.Join(err, disk.RemoveAll(path))
	}
	for _, dir := range []string{a.workPath("worktrees"), a.workPath("scratch"), a.workPath(), a.home} {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir) // it stays if it holds what is kept
		}
	}
	return p, err
}

// exportAll writes the records and messages of each project to a folder of its
// own, in the forms that `memory import` and `ingest` read.
func (a *App) exportAll(ctx context.Context, dir string, doomed []string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(doomed, func(path string) bool { return disk.Within(path, dir) }) {
		return fault.New(fault.Usage, "%s would itself be removed", dir).Fix("Export to a folder outside %s.", a.home)
	}
	sc, err := a.userScope()
	if err != nil {
		return err
	}
	store, err := a.memory(ctx)
	if err != nil {
		return err
	}
	for id, checkout := range a.projects().Checkouts() {
		sc.Project = id
		k, err := a.privateKeeper(ctx, sc)
		if err != nil {
			return err
		}
		folder := filepath.Join(dir, fmt.Sprintf("%s-%.8s", filepath.Base(checkout), id))
		err = errors.Join(
			saveFile(filepath.Join(folder, "records.jsonl"), func(w io.Writer) error { return k.Export(ctx, w, record.Filter{}) }),
			saveFile(filepath.Join(folder, "messages.jsonl"), func(w io.Writer) error {
				return store.EachMessage(ctx, sc, "", func(m memory.Message) error { return json.NewEncoder(w).Encode(ingest.Export(m)) })
			}))
		if err != nil {
			return err
		}
	}
	return nil
}

// saveFile writes a private file, and returns once it is on the disk.
func saveFile(path string, write func(io.Writer) error) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		var f *os.File
		if f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
			w := bufio.NewWriter(f)
			err = errors.Join(write(w), w.Flush(), f.Sync(), f.Close())
		}
	}
	if err != nil {
		return fault.New(fault.Unavailable, "cannot save %s: %w", path, err).Fix("Nothing was removed. Fix that, then repeat the command.")
	}
	return nil
}
