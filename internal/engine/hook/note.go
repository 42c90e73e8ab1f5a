package hook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/fault"
)

const noteVersion = 1

// A note is what one session remembers from hook to hook.
type note struct {
	Version int    `json:"version"`
	Harness string `json:"harness"`
	Session string `json:"session"`
	Model   string `json:"model,omitempty"`
	// Transcript is the session's log, as of the last check that it asked for.
	Transcript string `json:"transcript,omitempty"`

	Deliveries []delivery `json:"deliveries,omitempty"`
	Told       []string   `json:"told,omitempty"`      // the topics of notices
	Documents  []string   `json:"documents,omitempty"` // those in the model's context
	Given      []string   `json:"given,omitempty"`     // the memories that it was handed since its last report

	// Edited says when its tools last changed each file, and Acted when it last
	// used one that may have changed others. Other sessions read them.
	Edited map[string]time.Time `json:"edited,omitempty"`
	Acted  time.Time            `json:"acted,omitzero"`
	// Unproved is when it first used such a tool since its work was last in the clear.
	Unproved time.Time `json:"unproved,omitzero"`

	Turn turn `json:"turn"`
	// Ticket counts the checks that the session has asked for. It is Waiting until
	// the last of them has an Outcome.
	Ticket  int      `json:"ticket,omitempty"`
	Waiting bool     `json:"waiting,omitempty"`
	Outcome *outcome `json:"outcome,omitempty"`
}

// A turn lasts from a prompt until the agent is let go.
type turn struct {
	Began  time.Time `json:"began,omitzero"`
	Prompt string    `json:"prompt,omitempty"`
	Asked  bool      `json:"asked,omitempty"`  // the prompt asked for a change
	Calls  []string  `json:"calls,omitempty"`  // the latest since an edit, by digest
	Warned []string  `json:"warned,omitempty"` // the hazards of files that it has heard of
	Blocks int       `json:"blocks,omitempty"`
}

// A delivery counts how often each source has passed on one payload.
type delivery struct {
	Digest string         `json:"digest"`
	Counts map[string]int `json:"counts"`
}

// receive notes an event, and reports whether another source brought it first.
func (n *note) receive(ev Event) (twin bool) {
	const kept = 32 // more than an agent has under way at once
	if n.Harness, n.Session = ev.Harness, ev.Session; ev.Model != "" {
		n.Model = ev.Model
	}
	i := slices.IndexFunc(n.Deliveries, func(d delivery) bool { return d.Digest == ev.Digest })
	if i < 0 {
		n.Deliveries = last(append(n.Deliveries, delivery{ev.Digest, map[string]int{ev.Source: 1}}), kept)
		return false
	}
	counts := n.Deliveries[i].Counts
	counts[ev.Source]++
	for source, count := range counts {
		twin = twin || source != ev.Source && count >= counts[ev.Source]
	}
	return twin
}

// edits lists the files that the session's tools changed in this turn.
func (n *note) edits() (files []string) {
	for file, at := range n.Edited {
		if at.After(n.Turn.Began) {
			files = append(files, file)
		}
	}
	return files
}

func (n *note) edit(file string, at time.Time) {
	const kept = 100 // the note is read at every hook
	if n.Edited == nil {
		n.Edited = map[string]time.Time{}
	}
	if n.Edited[file] = at; len(n.Edited) > kept {
		oldest := slices.MinFunc(slices.Collect(maps.Keys(n.Edited)), func(a, b string) int { return n.Edited[a].Compare(n.Edited[b]) })
		delete(n.Edited, oldest)
		n.Acted = at
	}
}

func last[T any](all []T, n int) []T { return all[max(len(all)-n, 0):] }

// Digest is a short name for a text, which does not give the text away.
func Digest(s string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s))) }

// folder holds the notes of this checkout's sessions.
func (e *Engine) folder() string { return filepath.Join(e.Notes, Digest(e.Place.Root)) }

func (e *Engine) lock() (*flock.Flock, error) {
	if err := os.MkdirAll(e.folder(), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), max(2*time.Second, e.Settings.Timeout))
	defer cancel()
	lock := flock.New(filepath.Join(e.folder(), "lock"))
	_, err := lock.TryLockContext(ctx, time.Millisecond)
	return lock, err
}

// update changes a session's note under the checkout's lock. The file is written
// in place, for a hook cannot afford to sync it: one that a crash tore is begun anew.
func (e *Engine) update(harness, session string, change func(*note)) error {
	lock, err := e.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	f, err := os.OpenFile(filepath.Join(e.folder(), Digest(harness+" "+session)+".json"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	old, err := io.ReadAll(f)
	if err != nil {
		return err
	}
	var n note
	if err := json.Unmarshal(old, &n); n.Version > noteVersion {
		return fault.New(fault.Unavailable, "%s was written by a newer release", f.Name()).Fix("Upgrade Reins.")
	} else if err != nil {
		n = note{}
	}
	n.Version = noteVersion
	change(&n)
	data, err := json.Marshal(n)
	if err != nil || bytes.Equal(data, old) {
		return err
	}
	_, err = f.WriteAt(data, 0)
	return errors.Join(err, f.Truncate(int64(len(data))))
}

// change updates the visit's own note.
func (v *visit) change(change func(*note)) {
	changed := false
	if v.unstored == nil {
		v.unstored = v.update(v.Harness, v.Session, func(n *note) {
			change(n)
			v.note, changed = *n, true
		})
	}
	if !changed {
		change(&v.note)
	}
}

// sessions returns the notes of this checkout that were written since a time.
func (e *Engine) sessions(since time.Time) ([]note, error) {
	lock, err := e.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	entries, err := os.ReadDir(e.folder())
	var notes []note
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || info.ModTime().Before(since) || filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		var n note
		data, err := os.ReadFile(filepath.Join(e.folder(), entry.Name()))
		if err == nil && json.Unmarshal(data, &n) == nil && n.Version == noteVersion {
			notes = append(notes, n)
		}
	}
	return notes, err
}

// Unproved returns since when the agents in this checkout may have done work that
// no check has passed. It is zero if they have done none.
func (e *Engine) Unproved() (since time.Time) {
	if _, err := os.Stat(e.folder()); err != nil {
		return since // no hook has fired here
	}
	notes, err := e.sessions(time.Now().Add(-forgotten))
	if err != nil {
		return time.Unix(1, 0) // for all that is known, always
	}
	for _, n := range notes {
		if !n.Unproved.IsZero() && (since.IsZero() || n.Unproved.Before(since)) {
			since = n.Unproved
		}
	}
	return since
}

// prune removes the notes of sessions that have been silent for a month.
func (e *Engine) prune(now time.Time) {
	old, _ := filepath.Glob(filepath.Join(e.Notes, "*", "*.json")) // what stays costs only space
	for _, path := range old {
		if info, err := os.Stat(path); err == nil && now.Sub(info.ModTime()) > 30*24*time.Hour {
			os.Remove(path)
		}
	}
}
