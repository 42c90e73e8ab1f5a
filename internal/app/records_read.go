package app

import (
	"cmp"
	"context"
	"io"

	"github.com/reins/reins/internal/remember/anchor"
	"github.com/reins/reins/internal/remember/feedback"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// A RecordReport is a record, and all that is known of it now.
type RecordReport struct {
	memory.Record
	record.Standing
	Stale    bool             `json:"stale"`
	Feedback feedback.Verdict `json:"feedback,omitempty"` // this person's; a list leaves it out
	Cites    []anchor.Status  `json:"cites"`
	History  []memory.Record  `json:"history,omitempty"`
}

func (a *App) reportRecord(ctx context.Context, tree *anchor.Tree, r memory.Record) RecordReport {
	report := RecordReport{Record: r, Standing: record.StandingAt(r, a.now()), Cites: []anchor.Status{}}
	for _, cited := range r.Anchors {
		status := tree.Check(ctx, cited)
		report.Cites, report.Stale = append(report.Cites, status), report.Stale || status.Stale
	}
	return report
}

// ShowRecord returns a record, even one that recall leaves out, and says why.
func (a *App) ShowRecord(ctx context.Context, id string) (RecordReport, error) {
	k, err := a.recordsWith(ctx, id)
	if err != nil {
		return RecordReport{}, err
	}
	r, err := k.Get(ctx, id)
	if err != nil {
		return RecordReport{}, err
	}
	report := a.reportRecord(ctx, a.codeTree(k.Checkout), r)
	verdicts, err := a.feedback(ctx)
	if err != nil {
		return report, err
	}
	report.Feedback = verdicts.On(r)
	report.History, err = k.Store.RecordHistory(ctx, k.Scope, r.ID)
	return report, err
}

// StaleRecords lists the live records whose cited code has changed.
func (a *App) StaleRecords(ctx context.Context) ([]RecordReport, error) {
	k, err := a.records(ctx)
	if err != nil {
		return nil, err
	}
	tree, stale := a.codeTree(k.Checkout), []RecordReport{}
	err = k.Each(ctx, record.Filter{Status: memory.Active, Anchored: true}, func(r memory.Record) bool {
		if report := a.reportRecord(ctx, tree, r); report.Stale && !report.Excluded {
			stale = append(stale, report)
		}
		return true
	})
	return stale, cmp.Or(err, ctx.Err())
}

// A RecordList is records, and what is wrong with any file that should hold one.
type RecordList struct {
	Records  []memory.Record  `json:"records"`
	More     bool             `json:"more"` // the limit cut the list short
	Problems []record.Problem `json:"problems"`
}

// ListRecords lists records, the latest first. A limit of zero lists all.
func (a *App) ListRecords(ctx context.Context, f record.Filter, limit int) (list RecordList, err error) {
	k, err := a.filteredRecords(ctx, &f)
	if err != nil {
		return list, err
	}
	if list.Problems, err = a.recordProblems(ctx); err != nil {
		return list, err
	}
	list.Records = []memory.Record{}
	err = k.Each(ctx, f, func(r memory.Record) bool {
		if list.More = limit > 0 && len(list.Records) == limit; !list.More {
			list.Records = append(list.Records, r)
		}
		return !list.More
	})
	return list, err
}

// ExportRecords writes records as JSON lines.
func (a *App) ExportRecords(ctx context.Context, w io.Writer, f record.Filter) error {
	k, err := a.filteredRecords(ctx, &f)
	if err != nil {
		return err
	}
	return k.Export(ctx, w, f)
}

func (a *App) filteredRecords(ctx context.Context, f *record.Filter) (*record.Keeper, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	k, err := a.records(ctx)
	if err == nil && f.Path != "" {
		f.Path, err = a.pathInProject(k.Checkout, f.Path)
	}
	return k, err
}
