package app

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// A Proposed counts what became of an imported file.
type Proposed struct {
	Records   int              `json:"records"`   // none: a person accepts them
	Proposals []admit.Proposal `json:"proposals"` // new, and waiting
	Skipped   int              `json:"skipped"`   // known already, or rejected
}

// HoldsProposals reports whether a file is one for ImportProposals, and rewinds it.
func HoldsProposals(name string, src io.ReadSeeker) (bool, error) {
	start, _ := io.ReadAll(io.LimitReader(text.NewReader(src), 4<<10)) // the import meets a read error again, and explains it
	_, err := src.Seek(0, io.SeekStart)
	return admit.IsRules(name) || admit.IsHarnessMemory(string(start)), err
}

// ImportProposals puts the rules of an agent's instruction file, or the facts of
// a harness-memory export, in the inbox.
func (a *App) ImportProposals(ctx context.Context, name string, src io.Reader, to memory.Destination) (Proposed, error) {
	limit := 256 << 20
	if admit.IsRules(name) {
		limit = 1 << 20
	}
	done := Proposed{Proposals: []admit.Proposal{}}
	k, err := a.records(ctx)
	if err != nil {
		return done, err
	}
	if err := (&record.Filter{Destination: to}).Check(); err != nil {
		return done, err
	}
	data, err := io.ReadAll(io.LimitReader(text.NewReader(src), int64(limit)+1))
	if err != nil {
		return done, fault.New(fault.Invalid, "cannot read %s: %w", name, err).Fix("Name a file of text.")
	}
	if len(data) > limit {
		return done, fault.New(fault.TooLarge, "%s is too large to import", name).Fix("Rules are limited to 1 MiB, and an export to 256 MiB.")
	}
	var found []admit.Proposal
	if path, inside := projectPath(k.Checkout, a.dir, name); !admit.IsRules(name) {
		found, err = admit.ReadHarnessMemory(name, string(data))
	} else if inside {
		found = admit.ReadRules(path, string(data))
	} else {
		found = admit.ReadRules(filepath.Base(path), string(data))
	}
	if err != nil {
		return done, err
	}
	for i := range found {
		found[i].Destination = to
	}
	found, err = a.admit(ctx, k.Scope, found)
	for _, p := range found {
		if p.State == admit.Pending && !p.Known {
			done.Proposals = append(done.Proposals, p)
		} else if done.Skipped++; p.State == admit.Rejected && !p.Known {
			a.warn(fault.New(fault.Invalid, "%s is left out: %s", cmp.Or(p.SourceRef, "an entry"), p.Reason))
		}
	}
	return done, err
}

// ImportRecords adds the records of a JSONL file. name is for messages.
func (a *App) ImportRecords(ctx context.Context, name string, src io.ReadSeeker, to memory.Destination) (record.Imported, error) {
	k, err := a.records(ctx)
	if err != nil {
		return record.Imported{}, err
	}
	defer a.embedLater(ctx, k.Scope)
	return k.Import(ctx, name, src, to)
}
