package record

import (
	"cmp"
	"context"
	"errors"
	"os"
	"reflect"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// SourceID returns the ID for the one record that a source gives rise to. Add
// stores a record with that ID once, however often it is asked to.
func SourceID(sourceRef string) string { return scope.IDOf(sourceRef) }

// Add stores a record. If it is there already, Add returns that one and false.
func (k *Keeper) Add(ctx context.Context, r memory.Record) (stored memory.Record, added bool, err error) {
	if err := k.begin(&r); err != nil {
		return stored, false, err
	}
	all, n, err := k.add(ctx, r.Destination == memory.Repo, []memory.Record{r})
	if err != nil {
		return stored, false, err
	}
	return all[0], n == 1, nil
}

func (k *Keeper) add(ctx context.Context, repo bool, recs []memory.Record) ([]memory.Record, int, error) {
	if repo {
		return k.addFiles(ctx, recs)
	}
	return k.Store.AddRecords(ctx, k.Scope, k.Checkout, recs)
}

// Draft passes a new record through the gate, for a caller that stores it along
// with something else.
func (k *Keeper) Draft(r memory.Record) (memory.Record, error) {
	err := k.begin(&r)
	return r, err
}

// Revision is Draft for the next revision of a record.
func (k *Keeper) Revision(r memory.Record, change func(*memory.Record)) (memory.Record, error) {
	err := k.revise(&r, func(r *memory.Record) error {
		change(r)
		return nil
	})
	return r, err
}

// begin makes r the first revision of a record.
func (k *Keeper) begin(r *memory.Record) error {
	if err := k.admit(r); err != nil {
		return err
	}
	r.ID, r.Revision, r.File = cmp.Or(r.ID, scope.NewID()), 1, ""
	r.CreatedAt = cmp.Or(r.CreatedAt, k.now())
	r.UpdatedAt = cmp.Or(r.UpdatedAt, r.CreatedAt)
	return nil
}

// Get finds a record by its ID, or by the start of it.
func (k *Keeper) Get(ctx context.Context, id string) (memory.Record, error) {
	return k.Store.Record(ctx, k.Scope, k.Checkout, id)
}

// Each visits the records that f selects, until visit returns false.
func (k *Keeper) Each(ctx context.Context, f Filter, visit func(memory.Record) bool) error {
	return k.Store.EachRecord(ctx, k.Scope, k.Checkout, f, func(r memory.Record) bool {
		return f.Path != "" && !Applies(Bindings(r), f.Path) || visit(r)
	})
}

// Edit changes a record and keeps its ID. It reports whether anything changed.
func (k *Keeper) Edit(ctx context.Context, id string, change func(*memory.Record) error) (memory.Record, bool, error) {
	old, err := k.Get(ctx, id)
	if err != nil {
		return old, false, err
	}
	if forgotten(old) {
		return old, false, fault.New(fault.Conflict, "record %s was forgotten", old.ID).Fix("`reins remember` stores a new one.")
	}
	r := old
	if err := k.revise(&r, change); err != nil {
		return old, false, err
	}
	if sameState(old, r) {
		return old, false, nil
	}
	if err := k.unchanged(ctx, old); err != nil {
		return old, false, err
	}
	if err := k.save(ctx, r); err != nil {
		return old, false, err
	}
	r, err = k.Get(ctx, r.ID)
	return r, true, err
}

// unchanged fails if the file of a record was edited since old was read, as it
// may be while a person has an editor open. Such an edit counts no revision.
func (k *Keeper) unchanged(ctx context.Context, old memory.Record) error {
	if old.Destination != memory.Repo {
		return nil
	}
	if _, err := k.Sync(ctx); err != nil {
		return err
	}
	if now, err := k.Get(ctx, old.ID); err != nil || !sameState(old, now) {
		return cmp.Or(err, changedMeanwhile(old))
	}
	return nil
}

func changedMeanwhile(r memory.Record) error {
	return fault.New(fault.Conflict, "%s changed in the meantime", r.File).Fix("Repeat the command.")
}

// revise makes r its own next revision.
func (k *Keeper) revise(r *memory.Record, change func(*memory.Record) error) error {
	old := *r
	if err := change(r); err != nil {
		return err
	}
	if r.Type != old.Type && r.Lane == defaultLane(old) {
		r.Lane = ""
	}
	r.ID, r.Destination, r.File, r.CreatedAt = old.ID, old.Destination, old.File, old.CreatedAt
	r.Revision, r.UpdatedAt = old.Revision+1, k.now()
	return k.admit(r)
}

func sameState(a, b memory.Record) bool {
	return a.ContentHash == b.ContentHash && reflect.DeepEqual(frontMatter(a, false), frontMatter(b, false))
}

// Supersede replaces a record with a changed copy that has a new ID. The old one
// is kept, and is no longer recalled.
func (k *Keeper) Supersede(ctx context.Context, id string, change func(*memory.Record) error) (memory.Record, error) {
	old, err := k.Get(ctx, id)
	if err != nil {
		return old, err
	}
	if old.Status == memory.Superseded || old.Status == memory.Tombstoned {
		return old, fault.New(fault.Conflict, "record %s is already %s", old.ID, old.Status).
			Fix("`reins memory show %s` says what became of it.", old.ID)
	}
	// What the old record rested on does not vouch for the new one.
	next := memory.Record{
		Type: old.Type, Tags: old.Tags, Paths: old.Paths, ScopeKind: old.ScopeKind, ScopeID: old.ScopeID,
		SourceKind: "human", Supersedes: []string{old.ID},
	}
	if err := change(&next); err != nil {
		return old, err
	}
	next.ID, next.Destination = "", old.Destination
	if err := k.begin(&next); err != nil {
		return old, err
	}
	err = k.revise(&old, func(r *memory.Record) error {
		r.Status, r.SupersededBy, r.ValidTo = memory.Superseded, next.ID, next.CreatedAt
		return nil
	})
	if err != nil {
		return old, err
	}
	// A new file that names the old one retires it by itself, so a crash between
	// the two files changes nothing that recall sees.
	if err := k.save(ctx, next, old); err != nil {
		return old, err
	}
	return k.Get(ctx, next.ID)
}

// save stores revisions that share a destination.
func (k *Keeper) save(ctx context.Context, recs ...memory.Record) error {
	if recs[0].Destination != memory.Repo {
		return k.Store.ReviseRecords(ctx, k.Scope, recs...)
	}
	for _, r := range recs {
		if err := k.writeFile(r); err != nil {
			return err
		}
	}
	_, err := k.Sync(ctx)
	return err
}

// Forget removes a record. A repo record loses its file. Any other loses its
// text and history, and leaves a tombstone that keeps its ID from coming back.
func (k *Keeper) Forget(ctx context.Context, id string) (memory.Record, error) {
	old, err := k.Get(ctx, id)
	if err != nil || forgotten(old) {
		return old, err
	}
	tombstone := memory.Record{
		ID: old.ID, Destination: old.Destination, Type: old.Type, Status: memory.Tombstoned, File: old.File,
		Tags: []string{}, Paths: []string{}, Anchors: []memory.Anchor{}, Evidence: []string{},
		CreatedAt: old.CreatedAt, UpdatedAt: k.now(), ValidTo: k.now(), Revision: old.Revision + 1,
	}
	if old.Destination != memory.Repo {
		return tombstone, k.Store.ReviseRecords(ctx, k.Scope, tombstone)
	}
	if err := k.Person("change the team's memory"); err != nil {
		return old, err
	}
	if err := os.Remove(k.locate(old.File)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return old, unwritable(err)
	}
	_, err = k.Sync(ctx)
	return tombstone, err
}

func forgotten(r memory.Record) bool { return r.Status == memory.Tombstoned && r.Text == "" }
