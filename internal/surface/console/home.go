package console

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/connect"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/engine/spend"
	"github.com/reins/reins/internal/govern/approval"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/scope"
)

type homeData struct {
	Launch    launcher
	Approvals []asked
	Findings  []run.Run      // that only a person's word keeps from passing
	Calls     []connect.Call // of connected tools, which wait for a yes
	Proposals int
	Active    []run.Owned
	Recent    []run.Run
	Spent     spending
}

func home(ctx context.Context, v visit) (view, error) {
	var d homeData
	var err error
	if d.Launch, err = newLauncher(v); err != nil {
		return view{}, err
	}
	if d.Approvals, err = pendingApprovals(ctx, v); err != nil {
		return view{}, err
	}
	if d.Spent, err = spendingOf(ctx, v); err != nil {
		return view{}, err
	}
	if d.Calls, err = pendingCalls(ctx, v); err != nil {
		return view{}, err
	}
	proposals, proposalsErr := v.App.Proposals(ctx, admit.Pending)
	active, activeErr := v.App.RunPage(ctx, run.Query{Statuses: []harness.Status{harness.Queued, harness.Running}, Limit: pageRows})
	latest, latestErr := v.App.RunPage(ctx, run.Query{Limit: pageRows})
	for _, r := range latest.Runs {
		if c := r.Check; c != nil && c.CommandsPassed() && len(c.Unaccepted()) > 0 && r.Edits != run.Discarded {
			d.Findings = append(d.Findings, r.Run)
		} else if r.Status.Ended() && len(d.Recent) < 8 {
			d.Recent = append(d.Recent, r.Run)
		}
	}
	d.Proposals, d.Active = len(proposals), active.Runs
	return view{template: "home", Section: "home", Title: "Home", Data: d, Stream: "/api/activity", Every: 5},
		cmp.Or(proposalsErr, activeErr, latestErr)
}

// asked is an approval, read by the names of its terms.
type asked struct{ run.Asked }

// Term returns the first term with a name.
func (a asked) Term(name string) string {
	if i := slices.IndexFunc(a.Terms, func(t approval.Term) bool { return t.Name == name }); i >= 0 {
		return a.Terms[i].Value
	}
	return ""
}

// A termLine is a line of a term, and whether it gives more than a read-only run has.
type termLine struct {
	Text   string
	Grants bool
}

// Lines splits a term. A workflow's stage has terms of its own, one on each line.
func (asked) Lines(t approval.Term) (lines []termLine) {
	if t.Name != "stage" {
		return []termLine{{t.Value, grants(t.Name, t.Value)}}
	}
	for line := range strings.Lines(t.Value) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		lines = append(lines, termLine{line, grants(name, value)})
	}
	return lines
}

func grants(name, value string) bool {
	switch name {
	case "files":
		return value != "read-only"
	case "network":
		return value != string(harness.NetworkNone)
	}
	return slices.Contains([]string{"secrets", "more folders", "MCP servers", "connections", "setup"}, name)
}

func pendingApprovals(ctx context.Context, v visit) (waiting []asked, err error) {
	found, err := v.App.ApprovalPage(ctx, approval.Pending, "", pageRows)
	for _, a := range found.Approvals {
		if !a.Lapsed(time.Now()) {
			waiting = append(waiting, asked{a})
		}
	}
	return waiting, err
}

func pendingCalls(ctx context.Context, v visit) ([]connect.Call, error) {
	calls, _, err := v.App.ToolCallPage(ctx, harness.PendingApproval, scope.Page{Limit: pageRows})
	return calls, err
}

func showApproval(ctx context.Context, v visit) (view, error) {
	owner, err := v.App.OwnerOf(ctx, v.id())
	if err != nil {
		return view{}, err
	}
	a, err := owner.Approval(ctx, v.id())
	shown := view{template: "approval", Section: "home", Title: "Approval"}
	if a.Lapsed(time.Now()) {
		a.Status = approval.Expired
	}
	if a.Status == approval.Pending {
		shown.Every = 5
	}
	requester, selfErr := owner.Self()
	shown.Data = asked{run.Asked{Approval: a, Requester: requester.Name}}
	return shown, cmp.Or(err, selfErr)
}

// spending is the last fortnight's cost.
type spending struct {
	Today float64
	Total spend.Sum
	Daily daily
}

func spendingOf(ctx context.Context, v visit) (spending, error) {
	const days = 14
	report, err := v.App.Usage(ctx, []string{"day"}, days, false)
	byDay := map[string]float64{}
	for _, row := range report.Rows {
		byDay[row.Day] = row.PricedUSD
	}
	return spending{byDay[time.Now().Format(time.DateOnly)], report.Total, dailyOf("Cost", days, byDay, 0.01, text.Dollars)}, err
}
