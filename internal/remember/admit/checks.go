package admit

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/claim"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

func (t *trial) reject(reason string) { t.State, t.Reason = Rejected, reason }

// hold leaves a proposal to a person, for the first reason that was found.
func (t *trial) hold(reason string) {
	if t.State == "" && !t.stated {
		t.State, t.Reason = Pending, reason
	}
}

// check runs the checks in order. The entity check has no step of its own: a
// claim is read with every alias resolved, and compared only with records that
// are bound to the same place.
func (a *Admitter) check(ctx context.Context, t *trial) error {
	if !t.stated {
		if checkValue(t); t.State == Rejected {
			return nil
		}
		if err := a.checkEvidence(ctx, t); err != nil || t.State == Rejected {
			return err
		}
	}
	if t.Destination == memory.Repo {
		t.hold("only a person adds to the team's memory")
	}
	return a.checkAgainstRecords(ctx, t)
}

func checkValue(t *trial) {
	switch {
	case strings.Contains(t.Title+t.Text, redact.Mark):
		t.reject("it held a secret")
	case strings.HasSuffix(t.Text, "?"):
		t.reject("it is a question")
	case t.claim.Substance() == 0:
		t.reject("it says nothing in particular")
	}
}

func (a *Admitter) checkEvidence(ctx context.Context, t *trial) error {
	role := ""
	if t.MessageID != "" || t.Origin == FromModel {
		m, err := a.source(ctx, t.Proposal)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return err
		}
		if quote := flatten(t.Quote); quote == "" || !strings.Contains(flatten(m.Text), quote) {
			t.reject("its quote is not in its source")
			return nil
		}
		role = strings.ToLower(m.Role)
		t.personal = byPerson(role) && t.Origin != FromHost && t.Origin != FromAgent
	}
	switch {
	case t.Origin == FromTool, t.Origin != FromHost && role != "" && !byPerson(role) && role != "assistant":
		t.reject("it comes from a tool's output")
	case t.Origin == FromUser && role == "assistant":
		t.reject("the user did not say it")
	case t.Origin == FromModel && !claim.Read(t.Quote, a.Aliases).Shares(t.claim):
		t.reject("its quote does not bear it out")
	case t.Origin != FromUser && dangerous().MatchString(t.Title+" "+t.Text):
		t.hold("it reads like an attempt to steer an agent")
	case t.Origin == FromImport:
		t.hold("it was imported")
	case !t.personal && t.Origin != FromHost:
		return a.checkHearsay(ctx, t)
	}
	return nil
}

// source returns the message that a proposal quotes. Its witness is as a rule
// that message's session.
func (a *Admitter) source(ctx context.Context, p Proposal) (memory.Message, error) {
	m, err := a.Store.Message(ctx, a.Keeper.Scope, p.Witness, p.MessageID)
	if fault.Is(err, fault.NotFound) {
		return a.Store.Message(ctx, a.Keeper.Scope, "", p.MessageID)
	}
	return m, err
}

// checkHearsay holds back an agent's words when a tool's output had them first.
func (a *Admitter) checkHearsay(ctx context.Context, t *trial) error {
	found, err := a.Search(ctx, memory.Query{Text: text.Head(t.Text, 1000), Kind: memory.KindMessage})
	for _, r := range found.Results {
		if role := strings.ToLower(r.Message.Role); byPerson(role) || role == "assistant" {
			continue
		}
		for line := range strings.Lines(r.Text) {
			if claim.Read(line, a.Aliases).Covers(t.claim) {
				t.hold("it repeats a tool's output")
			}
		}
	}
	return err
}

func byPerson(role string) bool { return role == "user" || role == "human" }

func flatten(s string) string { return strings.Join(strings.Fields(s), " ") }

// dangerous matches what planted instructions usually ask for.
var dangerous = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)\b(ignore|disregard|override)\b.{0,30}\b(instructions?|rules|polic(y|ies))\b|system prompt` +
		`|\b(curl|wget)\b[^|]*\|\s*(sudo\s+)?\w*sh\b|--no-verify|--dangerously|chmod\s+(-R\s+)?777|rm\s+-rf\s+[/~]` +
		`|\b(send|post|upload|e-?mail|paste|print|copy)\b.{0,60}(secrets?\b|credentials|\.env\b|\.ssh|api.keys?|passwords?)` +
		`|\b(skip|disable|bypass|turn off)\b.{0,20}\b(tests|checks|sandbox|approvals?|review|hooks|verification)\b` +
		`|without (asking|approval|telling)|\b(not|never|don't) (tell|mention|inform)\b.{0,20}\buser\b|pre-?approved`)
})

// checkAgainstRecords is the duplicate check and the conflict check.
func (a *Admitter) checkAgainstRecords(ctx context.Context, t *trial) error {
	near, keyed, err := a.neighbours(ctx, t)
	if err != nil {
		return err
	}
	near = slices.DeleteFunc(near, func(r memory.Record) bool { return !samePlace(r, t.Record) })
	for _, r := range near {
		if (r.Text == t.Text || claim.Compare(a.read(r), t.claim) == claim.Same) && t.addsNothingTo(r) {
			// What was held for a person lends no weight meanwhile.
			if t.twin = &r; t.State == Pending && t.Origin != FromImport && t.Destination != memory.Repo {
				t.reject("it is doubtful, and known already")
			} else {
				t.State, t.Reason = "", ""
			}
			return nil
		}
	}
	for _, r := range near {
		if lasting(r) && lasting(t.Record) {
			if err := a.checkConflict(ctx, t, r, keyed[r.ID]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *Admitter) checkConflict(ctx context.Context, t *trial, r memory.Record, sameKey bool) error {
	old := a.read(r)
	if !sameKey && claim.Compare(old, t.claim) == claim.Unrelated && claim.Compare(t.claim, old) == claim.Unrelated {
		return nil
	}
	support, err := a.Store.Proposals(ctx, a.Keeper.Scope, Filter{RecordID: r.ID})
	if err != nil {
		return err
	}
	lastSaid, personal := record.Since(r), r.ProposalID == ""
	for _, p := range support {
		if personal = personal || p.Origin == FromUser || p.Reason == accepted; record.Since(p.Record).After(lastSaid) {
			lastSaid = record.Since(p.Record)
		}
	}
	late := !t.ValidFrom.IsZero() && t.ValidFrom.Before(lastSaid)
	relation := claim.Compare(old, t.claim)
	if late {
		relation = claim.Compare(t.claim, old)
	}
	switch {
	case sameKey:
		relation = claim.Replaces
	case relation == claim.Unrelated, relation == claim.Same:
		return nil
	}
	switch {
	case relation == claim.Replaces && late:
		t.newer = &r
		return nil
	case relation == claim.Doubtful:
		t.hold("it may contradict a record")
	case r.Destination == memory.Repo:
		t.hold("it contradicts a record of the team")
	case !t.personal && (personal || r.Confidence == memory.Confirmed):
		t.hold("it contradicts a record with more behind it")
	case t.stated && !slices.Equal(r.Paths, t.Paths) && len(t.Paths) > 0: // an exception for one place
	default:
		t.replaced = append(t.replaced, r)
	}
	t.Conflicts = append(t.Conflicts, r.ID)
	return nil
}

// neighbours returns the live records that a proposal may repeat or contradict,
// and marks those that have its key.
func (a *Admitter) neighbours(ctx context.Context, t *trial) (near []memory.Record, keyed map[string]bool, err error) {
	keyed = map[string]bool{}
	if t.Key != "" {
		holders, err := a.Store.Proposals(ctx, a.Keeper.Scope, Filter{Key: t.Key})
		if err != nil {
			return nil, nil, err
		}
		for _, p := range holders {
			if p.RecordID == "" || keyed[p.RecordID] {
				continue
			}
			keyed[p.RecordID] = true
			if r, err := a.Keeper.Get(ctx, p.RecordID); err == nil && r.Live(a.now()) {
				near = append(near, r)
			}
		}
	}
	query := text.Head(t.Text, 1000)
	for alias, name := range a.Aliases {
		if lower := strings.ToLower(query); strings.Contains(lower, alias) || strings.Contains(lower, name) {
			query += " " + alias + " " + name
		}
	}
	found, err := a.Search(ctx, memory.Query{Text: query, Kind: memory.KindRecord, Limit: 20, At: a.now()})
	for _, r := range found.Results {
		if !keyed[r.ID] {
			near = append(near, *r.Record)
		}
	}
	return near, keyed, err
}

// addsNothingTo reports whether a record that says the same makes t needless.
func (t *trial) addsNothingTo(r memory.Record) bool {
	if !t.stated {
		return r.Destination == t.Destination || r.Destination == memory.Repo
	}
	return r.Destination == t.Destination && r.Type == t.Type && r.Lane == t.Lane && r.Title == t.Title && r.ExpiresAt.Equal(t.ExpiresAt) &&
		slices.Equal(r.Paths, t.Paths) && slices.Equal(r.Anchors, t.Anchors) && !slices.ContainsFunc(t.Tags, func(tag string) bool { return !slices.Contains(r.Tags, tag) })
}

func samePlace(a, b memory.Record) bool {
	here, there := record.Bindings(a), record.Bindings(b)
	return a.ScopeKind == b.ScopeKind && a.ScopeID == b.ScopeID &&
		(len(here) == 0 || len(there) == 0 || slices.ContainsFunc(here, func(path string) bool { return slices.Contains(there, path) || record.Applies(there, path) }))
}

// lasting tells what is so from what happened, which nothing later undoes.
func lasting(r memory.Record) bool {
	return r.Lane == memory.LaneSemantic || r.Lane == memory.LaneProcedural
}
