package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/remember/anchor"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// keeper returns the keeper of the records that sc sees from dir.
func (a *App) keeper(ctx context.Context, sc scope.Scope, dir string) (*record.Keeper, error) {
	store, err := a.memory(ctx)
	if err != nil {
		return nil, err
	}
	co, err := a.checkout(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &record.Keeper{
		Store: store, Scope: sc, Checkout: co.Root,
		Folders: []string{filepath.Join(co.control, "records"), filepath.Join(co.Root, ".memzoi", "records")},
		Now:     a.now, Redact: redact.String, Person: a.requirePerson,
	}, nil
}

// records returns the keeper for the App's own folder, with its index current.
func (a *App) records(ctx context.Context) (*record.Keeper, error) {
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return nil, err
	}
	k, err := a.keeper(ctx, sc, a.dir)
	if err != nil {
		return nil, err
	}
	return k, a.sync(ctx, k)
}

// syncRecords indexes the repo records of dir's checkout if their files have
// changed, and returns the checkout.
func (a *App) syncRecords(ctx context.Context, sc scope.Scope, dir string) (checkout string, err error) {
	k, err := a.keeper(ctx, sc, dir)
	if err != nil {
		return "", err
	}
	return k.Checkout, a.sync(ctx, k)
}

func (a *App) sync(ctx context.Context, k *record.Keeper) error {
	const shown = 10
	problems, err := k.Sync(ctx)
	for _, p := range problems[:min(len(problems), shown)] {
		a.warn(fault.New(fault.Invalid, "%w. %s", &p, p.Remedy).Fix("%s", p.Remedy))
	}
	if len(problems) > shown {
		a.warn(fmt.Errorf("%d more record files have problems; `reins memory list --json` names them all", len(problems)-shown))
	}
	return err
}

// diagnoseRecords reports the record files that cannot be read as they stand.
func (a *App) diagnoseRecords(ctx context.Context) []Diagnosis {
	problems, err := a.recordProblems(ctx)
	all := []Diagnosis{diagnose("records", "", err)}
	for _, p := range problems {
		all = append(all, diagnoseOptional("record file", p.File, fault.New(fault.Invalid, "%w", &p).Fix("%s", p.Remedy)))
	}
	return all
}

func (a *App) recordProblems(ctx context.Context) ([]record.Problem, error) {
	sc, err := a.scope(ctx, a.dir)
	if err != nil {
		return nil, err
	}
	k, err := a.keeper(ctx, sc, a.dir)
	if err != nil {
		return nil, err
	}
	problems, err := k.Sync(ctx)
	return append([]record.Problem{}, problems...), err
}

// staleness returns the test for a record whose cited code has changed, for the
// length of one search. It is not safe for concurrent use.
func (a *App) staleness(ctx context.Context, checkout string) func(memory.Record) bool {
	tree := a.codeTree(checkout)
	tree.Effort = 16 << 20
	return func(r memory.Record) bool { return tree.Stale(ctx, r) }
}

func (a *App) codeTree(checkout string) *anchor.Tree {
	files := os.DirFS(checkout)
	return &anchor.Tree{FS: files, List: func(ctx context.Context) ([]string, error) {
		w, err := a.workspace(ctx, checkout)
		if err != nil {
			return nil, err
		}
		if !w.IsRepo {
			return anchor.Walk(ctx, files)
		}
		names, err := w.Git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
		return strings.FieldsFunc(names, func(c rune) bool { return c == 0 }), err
	}}
}
