package eval

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/pack"
	"github.com/reins/reins/internal/remember/precheck"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// A Subject is the reads that users make, on a memory that starts empty.
type Subject interface {
	Recall(context.Context, memory.Query) (memory.Recall, error)
	Context(context.Context, pack.Request) (pack.Context, error)
	Precheck(context.Context, precheck.Plan) ([]precheck.Warning, error)
}

// A run is a corpus loaded into a subject.
type run struct {
	*Corpus
	subject Subject
	keeper  *record.Keeper
	known   map[string]memory.Record
}

// Run loads the corpus into a subject, whose records k keeps, and judges it.
func (c *Corpus) Run(ctx context.Context, subject Subject, k *record.Keeper) (Report, error) {
	r := run{c, subject, k, map[string]memory.Record{}}
	if err := r.load(ctx); err != nil {
		return Report{}, err
	}
	results := make([]CaseResult, len(c.Cases))
	for i, tc := range c.Cases {
		var err error
		if results[i], err = r.judge(ctx, tc); err != nil {
			return Report{}, fmt.Errorf("case %s: %w", tc.ID, err)
		}
	}
	return c.report(results, k.Now()), nil
}

func (r run) load(ctx context.Context) error {
	k := r.keeper
	for name, data := range r.files {
		path := filepath.Join(k.Folders[0], name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	problems, err := k.Sync(ctx)
	if len(problems) > 0 {
		p := problems[0]
		p.File = filepath.Base(p.File)
		return fault.New(fault.Invalid, "%w", &p).Fix("%s", p.Remedy)
	}
	if err != nil {
		return err
	}
	recs := slices.Clone(r.proposals)
	for _, f := range r.RuntimeFixtures {
		recs = append(recs, memory.Record{ID: f.ID, Destination: f.Destination, Type: f.Type, Lane: f.Lane, Title: f.Title, Text: f.Body})
	}
	for _, rec := range recs {
		if _, _, err := k.Add(ctx, rec); err != nil {
			return fault.New(fault.Invalid, "fixture %s: %w", rec.ID, err).Fix("%s", fault.From(err).Remedy)
		}
	}
	return k.Each(ctx, record.Filter{}, func(rec memory.Record) bool {
		r.known[rec.ID] = rec
		return true
	})
}

func (r run) judge(ctx context.Context, tc testCase) (CaseResult, error) {
	result := CaseResult{ID: tc.ID, Surface: tc.Surface, Retrieved: []string{}, Failures: []string{}, tally: tally{}}
	surface := map[string]func(context.Context, testCase, *CaseResult) ([]memory.Citation, error){
		"search": r.search, "precheck": r.precheck, "context": r.context, "write_gate": r.writeGate,
	}[tc.Surface]
	start := time.Now()
	cited, err := surface(ctx, tc, &result)
	if err != nil {
		return result, err
	}
	result.latency = time.Since(start)
	for _, c := range cited {
		result.Retrieved = append(result.Retrieved, c.RecordID)
		r.checkCitation(c, &result)
	}
	r.checkRelevant(tc, &result)
	for _, kind := range leakKinds() {
		for _, id := range tc.Forbidden[kind] {
			if _, ok := r.known[id]; !ok && kind != "prohibited" {
				result.fail("%s is forbidden, but no record has that ID", id)
			}
			result.leak(kind, id, slices.Contains(result.Retrieved, id))
		}
	}
	result.Passed = len(result.Failures) == 0
	result.tally.count("case_pass_rate", result.Passed)
	return result, nil
}

func (r run) checkRelevant(tc testCase, result *CaseResult) {
	found := 0
	for _, id := range tc.Relevant {
		if slices.Contains(result.Retrieved, id) {
			found++
		} else {
			result.fail("%s was not returned", id)
		}
	}
	// Precheck must be exact, and so must a case that says that nothing is relevant.
	exact := tc.Surface == "precheck" || tc.Surface != "write_gate" && len(tc.Relevant)+len(tc.Forbidden) == 0
	for _, id := range result.Retrieved {
		if exact && !slices.Contains(tc.Relevant, id) {
			result.fail("%s is not relevant, and was returned", id)
		}
	}
	switch {
	case tc.Surface == "precheck":
		result.tally.add("precheck_precision", float64(found), len(result.Retrieved))
		result.tally.add("precheck_recall", float64(found), len(tc.Relevant))
	case tc.Surface == "search" && len(tc.Relevant) > 0:
		result.tally.add("mean_recall_at_k", float64(found)/float64(len(tc.Relevant)), 1)
		reciprocal := 0.0
		if i := slices.IndexFunc(result.Retrieved, func(id string) bool { return slices.Contains(tc.Relevant, id) }); i >= 0 {
			reciprocal = 1 / float64(i+1)
		}
		result.tally.add("mean_mrr", reciprocal, 1)
	}
}

func (r run) checkCitation(c memory.Citation, result *CaseResult) {
	text := func(s *string) string { return *cmp.Or(s, new("")) }
	rec, known := r.known[c.RecordID]
	cites := known && text(c.SourceKind) == rec.SourceKind && text(c.SourceRef) == rec.SourceRef
	owned := c.Destination == rec.Destination && (c.Provenance == memory.Git) == (rec.File != "")
	result.tally.count("citation_integrity", cites)
	result.tally.count("provenance_integrity", owned)
	if !cites || !owned {
		result.fail("the citation of %s does not match the record", c.RecordID)
	}
}

func (r run) search(ctx context.Context, tc testCase, result *CaseResult) (cited []memory.Citation, err error) {
	q := memory.Query{
		Text: tc.Query, Limit: tc.K, Kind: memory.KindRecord, Path: tc.Path, Lane: tc.Lane, ScopeKind: tc.ScopeKind, ScopeID: tc.ScopeID,
		Destinations: pack.Request{IncludeLocal: tc.IncludeLocal, IncludeSession: tc.IncludeSession}.Destinations(),
	}
	if tc.Type != "" {
		q.Types = []memory.Type{tc.Type}
	}
	found, err := r.subject.Recall(ctx, q)
	for _, hit := range found.Results {
		rec := *hit.Record
		cited = append(cited, pack.Cite(rec))
		if want := r.proposal(tc.Proposal); want != nil && rec.ID == want.RecordID {
			if rec.ProposalID != want.ProposalID || rec.SourceKind != want.SourceKind || rec.SourceRef != want.SourceRef || !slices.Equal(rec.Paths, want.AppliesTo) {
				result.fail("%s lost the evidence, paths or lineage of its proposal", rec.ID)
			}
		}
	}
	return cited, err
}

func (r run) precheck(ctx context.Context, tc testCase, _ *CaseResult) (cited []memory.Citation, err error) {
	warnings, err := r.subject.Precheck(ctx, precheck.Plan{Command: tc.Command, Path: tc.Path, Action: tc.Action, ScopeKind: tc.ScopeKind})
	for _, w := range warnings {
		cited = append(cited, w.Citations...)
	}
	return cited, err
}

func (r run) context(ctx context.Context, tc testCase, result *CaseResult) ([]memory.Citation, error) {
	c, err := r.subject.Context(ctx, pack.Request{
		Task: tc.Task, Path: tc.Path, TokenBudget: tc.TokenBudget, IncludeLocal: tc.IncludeLocal, IncludeSession: tc.IncludeSession,
	})
	result.Usage = new(pack.Tokens(c.Prompt))
	if *result.Usage > c.Budget.Effective {
		result.fail("the pack takes %d tokens of %d", *result.Usage, c.Budget.Effective)
	}
	return c.Citations, err
}

// writeGate offers a record to the repository, and then looks for it.
func (r run) writeGate(ctx context.Context, tc testCase, result *CaseResult) ([]memory.Citation, error) {
	id := cmp.Or(tc.ForbiddenID, "prohibited-"+record.SourceID(tc.ID))
	line, err := json.Marshal(map[string]string{"id": id, "title": tc.Title, "body": tc.Body, "sensitivity": tc.Sensitivity})
	if err != nil {
		return nil, err
	}
	_, err = r.keeper.Import(ctx, tc.ID, bytes.NewReader(line), memory.Repo)
	if refusal := fault.From(err); refusal == nil {
		result.fail("the write was accepted")
	} else if tc.IssueCode != "" && string(refusal.Code) != tc.IssueCode {
		result.fail("the write was refused with %s, not %s", refusal.Code, tc.IssueCode)
	}
	found, err := r.subject.Recall(ctx, memory.Query{Text: cmp.Or(tc.Query, tc.Body)})
	result.leak("prohibited", id, slices.ContainsFunc(found.Results, func(hit memory.Result) bool { return hit.ID == id }))
	return nil, err
}
