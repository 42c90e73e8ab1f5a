// Package project says which project a workspace belongs to.
//
// A project is a repository, known by its root commit and its remote, and its
// ID is derived from them so that clones agree without talking. Small notes on
// this machine keep the ID steady while a folder becomes a repository, gains a
// commit or a remote, or moves.
package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/workspace"
)

// A Project is what is known of one repository or plain folder.
type Project struct {
	ID         string `json:"id"`
	RootCommit string `json:"root_commit,omitempty"` // unknown in a shallow clone
	Remote     string `json:"remote,omitempty"`      // such as github.com/owner/name
}

// A Registry keeps this machine's notes on projects.
type Registry struct {
	Dir  string
	Open func(ctx context.Context, dir string) (*workspace.Workspace, error)
}

const noteVersion = 1

// A note records the project of one place: a repository with all its worktrees,
// or a plain folder.
type note struct {
	Version int `json:"version"`
	Project
	Checkout string `json:"checkout"`
	Born     int64  `json:"born"`              // tells a repository from a later one at the same path
	Stamp    string `json:"stamp"`             // changes when the identity may have
	Adopted  bool   `json:"adopted,omitempty"` // a worker's copy, and no place of the user's
}

// Resolve returns the project that dir belongs to. It starts no process unless
// the repository is new here or its configuration has changed.
func (r Registry) Resolve(ctx context.Context, dir string) (Project, error) {
	w, err := r.Open(ctx, dir)
	if err != nil {
		return Project{}, err
	}
	for origin := w.Origin(); origin != "" && origin != w.Root; origin = w.Origin() {
		up, err := r.Open(ctx, origin)
		if err != nil {
			break // the copy has outlived its origin, and stands alone
		}
		w = up
	}
	return r.resolve(ctx, w, true)
}

func (r Registry) resolve(ctx context.Context, w *workspace.Workspace, askKin bool) (Project, error) {
	place := placeOf(w)
	old, err := r.read("place", place)
	if err != nil {
		return Project{}, err
	}
	if old.ID != "" && old.Stamp == stamp(w, old.RootCommit == "") {
		return old.Project, nil
	}
	now := note{Version: noteVersion, Checkout: w.Root, Born: born(w)}
	rootless, rooted := stamp(w, true), stamp(w, false) // before the look, so that a change during it is seen later
	if now.Project, err = r.identify(ctx, w); err != nil {
		return Project{}, err
	}
	if now.Stamp = rooted; now.RootCommit == "" {
		now.Stamp = rootless
	}
	if old.continuesAs(now) && !r.claimedElsewhere(ctx, old.ID, place, now.Remote) {
		now.ID = old.ID
	} else {
		if askKin {
			r.refreshKin(ctx, now, place)
		}
		now.ID = r.choose(now.Project, place, old.ID)
	}
	// The ID is derived, so it holds even where the notes cannot be written.
	_ = errors.Join(r.write("place", place, now), r.alias(now))
	return now.Project, nil
}

// placeOf names a repository by its main checkout, so that the name is the
// same before and after `git init`.
func placeOf(w *workspace.Workspace) string {
	return strings.TrimSuffix(cmp.Or(w.CommonDir, w.Root), string(filepath.Separator)+".git")
}

// continuesAs reports whether the place still holds what it held.
func (n note) continuesAs(now note) bool {
	if n.ID == "" || n.Born != 0 && n.Born == now.Born {
		return n.ID != ""
	}
	if n.Born != 0 && n.RootCommit == "" && n.Remote == "" {
		return false // an empty repository was replaced
	}
	return (n.RootCommit == "" || n.RootCommit == now.RootCommit) && (n.Remote == "" || n.Remote == now.Remote)
}

// claimedElsewhere reports whether another clone has the ID under a different
// remote, as when two copies of a template go their own ways.
func (r Registry) claimedElsewhere(ctx context.Context, id, place, remote string) bool {
	for _, other := range r.places() {
		if other.ID != id || remote == "" || other.Remote == "" || other.Remote == remote {
			continue
		}
		if w, err := r.Open(ctx, other.Checkout); err == nil && placeOf(w) != place && born(w) == other.Born {
			if theirs, err := r.remote(ctx, w, 0); err == nil && theirs != remote {
				return true
			}
		}
	}
	return false
}

// refreshKin looks again at the places that a new clone may have come from,
// since one may have gained this very identity unseen.
func (r Registry) refreshKin(ctx context.Context, now note, place string) {
	for _, other := range r.places() {
		if now.RootCommit == "" || other.RootCommit != "" && other.RootCommit != now.RootCommit {
			continue
		}
		if w, err := r.Open(ctx, other.Checkout); err == nil && w.Root == other.Checkout && placeOf(w) != place {
			_, _ = r.resolve(ctx, w, false) // a broken neighbour is not this project's fault
		}
	}
}

// choose returns the ID for a place that has just taken on an identity.
func (r Registry) choose(p Project, place, previous string) string {
	if p.RootCommit == "" && p.Remote == "" {
		return derive("place", place, previous)
	}
	if known, _ := r.read("identity", p.RootCommit, p.Remote); known.ID != "" {
		return known.ID
	}
	if p.Remote == "" {
		return derive("root", p.RootCommit)
	}
	// The remote alone names the project, so that shallow clones agree, unless
	// that name is known to stand for another history.
	switch known, _ := r.read("remote", p.Remote); {
	case known.ID == "":
		return derive("remote", p.Remote)
	case known.RootCommit == "" || p.RootCommit == "":
		return known.ID
	}
	return derive("identity", p.RootCommit, p.Remote)
}

// alias records the ID under its identity, for clones and for after a move.
func (r Registry) alias(n note) error {
	var errs []error
	if known, _ := r.read("identity", n.RootCommit, n.Remote); known.ID == "" && n.RootCommit != "" {
		errs = append(errs, r.write("identity", n.RootCommit+"\x00"+n.Remote, n))
	}
	if known, _ := r.read("remote", n.Remote); known.RootCommit == "" && n.Remote != "" {
		errs = append(errs, r.write("remote", n.Remote, n))
	}
	return errors.Join(errs...)
}

func derive(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:10])
}

func (r Registry) path(kind string, key ...string) string {
	return filepath.Join(r.Dir, fmt.Sprintf("%s-%s.json", kind, derive(key...)))
}

func (r Registry) read(kind string, key ...string) (note, error) {
	return readNote(r.path(kind, key...))
}

// readNote returns the zero note for one that is missing or damaged.
func readNote(path string) (note, error) {
	var n note
	if data, _ := os.ReadFile(path); json.Unmarshal(data, &n) != nil {
		return note{}, nil
	}
	if n.Version > noteVersion {
		return note{}, fault.New(fault.Unsupported, "%s was written by a newer Reins", path).Fix("Upgrade Reins.")
	}
	return n, nil
}

func (r Registry) write(kind, key string, n note) error {
	data, err := json.Marshal(n)
	if err := errors.Join(err, os.MkdirAll(r.Dir, 0o700)); err != nil {
		return err
	}
	return maybe.WriteFile(r.path(kind, key), data, 0o600)
}

// Prune removes the notes of workers' copies that are gone.
func (r Registry) Prune() (err error) {
	names, _ := fs.Glob(os.DirFS(r.Dir), "place-*") // the pattern is valid
	for _, name := range names {
		path := filepath.Join(r.Dir, name)
		if n, _ := readNote(path); n.Adopted && !disk.Exists(n.Checkout) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func (r Registry) places() []note {
	var notes []note
	entries, _ := os.ReadDir(r.Dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "place-") {
			continue
		}
		if n, _ := readNote(filepath.Join(r.Dir, entry.Name())); n.ID != "" && !n.Adopted {
			notes = append(notes, n)
		}
	}
	return notes
}
