package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A Written is a record as it stands after a write.
type Written struct {
	memory.Record
	Changed bool `json:"changed"` // false when it was so already
}

// Remember stores a record. Its paths and anchors are as a person would type
// them in the App's folder. Remembering the same thing again changes nothing.
func (a *App) Remember(ctx context.Context, r memory.Record) (Written, error) {
	k, err := a.records(ctx)
	if err != nil {
		return Written{}, err
	}
	if a.requirePerson("remember") == nil {
		r.SourceKind = cmp.Or(r.SourceKind, "human")
	}
	r.SourceKind = cmp.Or(r.SourceKind, "agent")
	if err := a.bind(ctx, k.Checkout, &r, memory.Record{}); err != nil {
		return Written{}, err
	}
	defer a.embedLater(ctx, k.Scope)
	var w Written
	// A caller that sets what admission would decide gets the record as it is.
	if to := strings.ToLower(string(r.Destination)); (to == "" || to == string(memory.Local)) && r.ID == "" && r.Confidence == "" && r.Status == "" {
		w, err = a.rememberChecked(ctx, k, r)
	} else {
		if !a.insideRun() && r.Confidence == "" && slices.ContainsFunc(r.Evidence, func(e string) bool { return a.evidenceHolds(ctx, k.Scope, k.Redact(e), true) }) {
			r.Confidence = memory.Suspected
		}
		w.Record, w.Changed, err = k.Add(ctx, r)
	}
	if kind, found := redact.Find(r.Text); found && err == nil {
		a.warn(fmt.Errorf("the text held what looks like a secret (%s), which was left out", kind))
	}
	return w, err
}

// rememberOnce stores the one local record that r.SourceRef gives rise to, such
// as the outcome of a run. Its paths are from the root of the checkout. A second
// call changes nothing, even if the record was edited or forgotten in between.
func (a *App) rememberOnce(ctx context.Context, sc scope.Scope, r memory.Record) error {
	k, err := a.privateKeeper(ctx, sc)
	if err != nil {
		return err
	}
	r.ID, r.Destination = record.SourceID(r.SourceRef), memory.Local
	defer a.embedLater(ctx, k.Scope)
	_, _, err = k.Add(ctx, record.Clip(r))
	return err
}

// forgetSource forgets what rememberOnce stored for a source, if anything.
func (a *App) forgetSource(ctx context.Context, sc scope.Scope, sourceRef string) error {
	k, err := a.privateKeeper(ctx, sc)
	if err != nil {
		return err
	}
	if err := a.thaw(ctx, sc, []string{record.SourceID(sourceRef)}, nil); err != nil {
		return err
	}
	defer a.syncLater(ctx, sc)
	if _, err := k.Forget(ctx, record.SourceID(sourceRef)); !fault.Is(err, fault.NotFound) {
		return err
	}
	return nil
}

// privateKeeper keeps the local and session records, which need no checkout.
func (a *App) privateKeeper(ctx context.Context, sc scope.Scope) (*record.Keeper, error) {
	store, err := a.memory(ctx)
	return &record.Keeper{Store: store, Scope: sc, Now: a.now, Redact: redact.String}, err
}

// bind resolves the paths and anchors of r that old does not have.
func (a *App) bind(ctx context.Context, root string, r *memory.Record, old memory.Record) (err error) {
	r.Paths, r.Anchors = slices.Clone(r.Paths), slices.Clone(r.Anchors)
	r.Paths = slices.DeleteFunc(r.Paths, func(path string) bool { return path == "" })
	for i, path := range r.Paths {
		if slices.Contains(old.Paths, path) {
			continue
		}
		if r.Paths[i], err = a.pathInProject(root, path); err != nil {
			return err
		}
	}
	tree := a.codeTree(root)
	for i, cited := range r.Anchors {
		if cited.Digest != "" || slices.Contains(old.Anchors, cited) {
			continue
		}
		if cited.Path, err = a.pathInProject(root, cited.Path); err != nil {
			return err
		}
		if r.Anchors[i], err = tree.Cite(ctx, cited); err != nil {
			return err
		}
	}
	return nil
}

// bound makes a change resolve the paths and anchors that it adds.
func (a *App) bound(ctx context.Context, root string, change func(*memory.Record) error) func(*memory.Record) error {
	return func(r *memory.Record) error {
		old := *r
		if err := change(r); err != nil {
			return err
		}
		return a.bind(ctx, root, r, old)
	}
}

// Expiry reads a date, or a span from now, as the time that a record expires.
func (a *App) Expiry(typed string) (time.Time, error) { return record.ParseExpiry(typed, a.now()) }

// EditRecord changes a record in place.
func (a *App) EditRecord(ctx context.Context, id string, change func(*memory.Record) error) (Written, error) {
	k, err := a.recordsWith(ctx, id)
	if err != nil {
		return Written{}, err
	}
	defer a.embedLater(ctx, k.Scope)
	r, changed, err := k.Edit(ctx, id, a.bound(ctx, k.Checkout, change))
	return Written{r, changed}, err
}

// SupersedeRecord replaces a record with a new one, which change fills in.
func (a *App) SupersedeRecord(ctx context.Context, id string, change func(*memory.Record) error) (Written, error) {
	k, err := a.recordsWith(ctx, id)
	if err != nil {
		return Written{}, err
	}
	defer a.embedLater(ctx, k.Scope)
	r, err := k.Supersede(ctx, id, a.bound(ctx, k.Checkout, change))
	return Written{r, true}, err
}

// ConfirmRecord says that a record still holds, and anchors it to the code as it
// is now: to the lines given or, with none, to where its own lines are.
func (a *App) ConfirmRecord(ctx context.Context, id string, cited []memory.Anchor) (Written, error) {
	k, err := a.recordsWith(ctx, id)
	if err != nil {
		return Written{}, err
	}
	defer a.embedLater(ctx, k.Scope)
	r, changed, err := k.Edit(ctx, id, a.bound(ctx, k.Checkout, func(r *memory.Record) (err error) {
		if len(cited) == 0 {
			cited, err = a.codeTree(k.Checkout).Renew(ctx, r.Anchors)
		}
		r.Anchors = cited
		return err
	}))
	return Written{r, changed}, err
}
