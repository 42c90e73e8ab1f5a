package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
)

// Merged says what a merge did.
type Merged struct {
	Changes []Change `json:"changes"` // what was written; empty if all was in place
	// Kept lists files that were not deleted, because the snapshot lacks them only
	// for having ignored them.
	Kept []string `json:"kept"`
	// Mixed is set if some file now holds both the change and an edit of the
	// folder's own. Only another merge can take the change out again.
	Mixed bool `json:"-"`
}

// Conflicts is the cause of a [MergeConflict] error.
type Conflicts struct{ Paths []string }

func (c *Conflicts) Error() string {
	const shown = 20
	list := fmt.Sprintf("%q", c.Paths[:min(len(c.Paths), shown)])
	list = strings.ReplaceAll(list[1:len(list)-1], `" "`, `", "`)
	if len(c.Paths) > shown {
		list += fmt.Sprintf(" and %d more", len(c.Paths)-shown)
	}
	return list
}

// Merge brings the change between two snapshots into the folder. Where a text
// file has been edited here too, it merges lines. On any conflict it changes
// nothing. It touches no other path, and nothing of git's.
//
// If the process is killed midway, each file is either as it was or as it
// should be, and repeating the call completes the work.
func (w *Workspace) Merge(ctx context.Context, from, to Snapshot) (Merged, error) {
	return w.merge(ctx, from, to, true)
}

// Restore is like [Workspace.Merge], but any later edit of a file that it would
// change is a conflict. Calling it with the snapshots swapped reverses it.
func (w *Workspace) Restore(ctx context.Context, from, to Snapshot) (Merged, error) {
	return w.merge(ctx, from, to, false)
}

// A merger plans the steps of one merge. In each step, old is what the folder
// has and new is what it should have.
type merger struct {
	w        *Workspace
	from, to *source
	byLine   bool

	steps           []pair
	kept, conflicts []string
	mixed           bool
}

func (w *Workspace) merge(ctx context.Context, from, to Snapshot, byLine bool) (Merged, error) {
	unlock, err := w.store.share(ctx)
	if err != nil {
		return Merged{}, err
	}
	defer unlock()
	m := &merger{w: w, byLine: byLine, kept: []string{}}
	if m.from, m.to, err = w.sources(from, to); err != nil {
		return Merged{}, err
	}
	if err := m.plan(ctx); err != nil {
		return Merged{}, err
	}
	if len(m.conflicts) > 0 {
		slices.Sort(m.conflicts)
		return Merged{}, errConflicts(slices.Compact(m.conflicts)...)
	}
	if err := m.write(ctx); err != nil {
		return Merged{}, err
	}
	done := Merged{Changes: []Change{}, Kept: m.kept, Mixed: m.mixed}
	for _, step := range m.steps {
		done.Changes = append(done.Changes, step.change())
	}
	return done, nil
}

func errConflicts(paths ...string) error {
	return fault.New(MergeConflict, "nothing was changed, because other edits conflict in %w", &Conflicts{paths}).
		Fix("Set those edits aside and repeat the command, or take what you need from the diff by hand.")
}

func (m *merger) plan(ctx context.Context) error {
	ignored, omit := newPathSet(m.to.ignored), newPathSet(m.w.omitted())
	pairs := compare(m.from.tree, m.to.tree)
	removed := m.w.respelled(pairs)
	for _, p := range pairs {
		if p.old.mode == submodule || p.new.mode == submodule {
			continue // which commit an empty submodule stands for is the index's business
		}
		have, err := m.w.current(ctx, p.path)
		switch {
		case err != nil:
			return err
		case removed[p.path]:
			m.add(p.path, file{}, p.new)
		case have.same(p.new), !have.exists() && p.new.sparse:
		case !p.new.exists() && ignored.covers(p.path):
			m.kept = append(m.kept, p.path)
		case omit.covers(p.path):
			m.conflicts = append(m.conflicts, p.path)
		case have.same(p.old), !have.exists() && p.old.sparse:
			m.add(p.path, have, p.new)
		default:
			if err := m.planBothEdited(ctx, p, have); err != nil {
				return err
			}
		}
	}
	for _, step := range m.steps {
		removed[step.path] = removed[step.path] || !step.new.exists()
	}
	for _, step := range m.steps {
		if !step.old.exists() && m.w.blocked(step.path, removed) {
			m.conflicts = append(m.conflicts, step.path)
		}
	}
	return nil
}

// respelled returns the paths to be added that, on a file system which ignores
// case, now lead to a file that is to be deleted.
func (w *Workspace) respelled(pairs []pair) pathSet {
	deleted, found := map[string]string{}, pathSet{}
	for _, p := range pairs {
		if !p.new.exists() {
			deleted[strings.ToLower(p.path)] = p.path
		}
	}
	for _, p := range pairs {
		if twin, ok := deleted[strings.ToLower(p.path)]; ok && !p.old.exists() {
			a, errA := os.Lstat(w.abs(twin))
			b, errB := os.Lstat(w.abs(p.path))
			found[p.path] = errA == nil && errB == nil && os.SameFile(a, b)
		}
	}
	return found
}

func (m *merger) add(path string, have, want file) {
	if have.mode.isFile() && want.mode.isFile() {
		// The file keeps who may read it, unless the change is to its mode.
		if have.mode == want.mode {
			want.perm = have.perm
		} else if want.perm = have.perm &^ 0o111; want.mode == executable {
			want.perm |= 0o100 | have.perm&0o044>>2
		}
	}
	if !have.same(want) {
		m.steps = append(m.steps, pair{path, have, want})
	}
}

func (m *merger) planBothEdited(ctx context.Context, p pair, have file) (err error) {
	m.mixed = true
	if m.byLine && have.mode.isFile() && p.old.mode.isFile() {
		if p, err = m.matchLineEndings(ctx, p, have); err != nil {
			return err
		}
		if have.same(p.old) {
			m.add(p.path, have, p.new)
			return nil
		}
	}
	want, ok := p.new, m.byLine && have.mode.isFile() && p.old.mode.isFile() && p.new.mode.isFile()
	switch {
	case !ok, have.sum == p.old.sum, have.sum == p.new.sum:
	case p.old.sum == p.new.sum:
		want = have
	default:
		if want, ok, err = m.mergeLines(ctx, p, have); err != nil {
			return err
		}
	}
	if !ok {
		m.conflicts = append(m.conflicts, p.path)
		return nil
	}
	if want.path, want.mode = p.path, p.new.mode; p.old.mode == p.new.mode {
		want.mode = have.mode
	}
	m.add(p.path, have, want)
	return nil
}

// matchLineEndings gives both sides of a change CRLF endings where the folder's
// file has them throughout, as under core.autocrlf, and the side it starts from
// has none. Otherwise every line would conflict.
func (m *merger) matchLineEndings(ctx context.Context, p pair, have file) (pair, error) {
	s := m.w.store
	if have.size > MaxKept || !s.has(p.old) {
		return p, nil
	}
	if err := m.w.keep(ctx, have); err != nil {
		return p, err
	}
	here, err := os.ReadFile(s.blobPath(have.sum))
	if lines := bytes.Count(here, []byte("\n")); err != nil || lines == 0 || bytes.Count(here, []byte("\r\n")) < lines {
		return p, unusable(err)
	}
	for _, side := range []*file{&p.old, &p.new} {
		if !side.mode.isFile() || !s.has(*side) {
			break
		}
		data, err := os.ReadFile(s.blobPath(side.sum))
		if err != nil {
			return p, unusable(err)
		}
		if sha256.Sum256(data) != side.sum {
			return p, nil // damaged, which a new digest must not hide
		}
		converted, err := m.w.convert(textToCRLF, bytes.NewReader(data), side.size)
		if err != nil || converted.sum == side.sum {
			return p, unusable(err)
		}
		side.sum, side.size = converted.sum, converted.size
	}
	return p, nil
}

// mergeLines stores the three-way merge of a text file, if there is a clean one.
func (m *merger) mergeLines(ctx context.Context, p pair, have file) (merged file, clean bool, err error) {
	s := m.w.store
	if !s.has(p.old) || !s.has(p.new) || have.size > MaxKept {
		return file{}, false, nil
	}
	if err := m.w.keep(ctx, have); err != nil {
		return file{}, false, err
	}
	var out bytes.Buffer
	r := repo{Location: Location{Root: s.dir}}
	err = r.pipe(ctx, nil, &out, "merge-file", "--stdout", s.blobPath(have.sum), s.blobPath(p.old.sum), s.blobPath(p.new.sum))
	if exitStatus(err) > 0 { // conflicting lines, or a binary file
		return file{}, false, nil
	} else if err != nil {
		return file{}, false, err
	}
	merged, err = s.put(&out, int64(out.Len()))
	return merged, true, unusable(err)
}

// current returns the file at a path, ignored or not, without following a link
// on the way to it.
func (w *Workspace) current(ctx context.Context, path string) (file, error) {
	if w.obstacle(path) != "" {
		return file{}, nil
	}
	s, err := w.examine(ctx, path)
	return s.file, err
}

// obstacle returns the topmost path above path that is there and is no folder.
func (w *Workspace) obstacle(path string) string {
	found := ""
	for dir := parent(path); dir != ""; dir = parent(dir) {
		if info, err := os.Lstat(w.abs(dir)); err == nil && !info.IsDir() {
			found = dir
		}
	}
	return found
}

// blocked reports whether something that will not be removed is in the way of
// a new file.
func (w *Workspace) blocked(path string, removed pathSet) bool {
	if obstacle := w.obstacle(path); obstacle != "" {
		return !removed[obstacle]
	}
	err := filepath.WalkDir(w.abs(path), func(abs string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !removed[filepath.ToSlash(strings.TrimPrefix(abs, w.Root+string(filepath.Separator)))] {
			return fs.ErrExist
		}
		return err
	})
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}
