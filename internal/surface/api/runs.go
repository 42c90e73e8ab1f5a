package api

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/access"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/host/workspace"
)

func (s *server) addRuns() {
	handle(s, look("GET /runs", "list-runs", "List the namespace's runs, newest first"), listRuns)
	handleStart(s, change("POST /runs", "start-run", "Start a run, or continue one"), startRun, getRun)
	handle(s, look("GET /runs/{id}", "get-run", "Get a run"), getRun)
	handle(s, change("DELETE /runs/{id}", "delete-run", "Delete a run that has ended"), deleteRun)
	handle(s, look("GET /runs/{id}/events", "list-events", "List a run's events, oldest first"), listEvents)
	handle(s, look("GET /runs/{id}/diff", "get-diff", "Get a run's changes as a patch"), getDiff)
	handle(s, look("GET /runs/{id}/trace", "get-trace", "Get a run that has ended as an OpenTelemetry trace, in OTLP's JSON"), getTrace)
	handle(s, change("POST /runs/{id}/cancel", "cancel-run", "Stop a run"), cancelRun)
	handleStart(s, change("POST /runs/{id}/retry", "retry-run", "Submit a run's request again"), retryRun, getRun)
	handle(s, change("POST /runs/{id}/apply", "apply-run", "Bring a run's changes into the checkout"), moveEdits((*app.App).Apply))
	handle(s, change("POST /runs/{id}/undo", "undo-run", "Take a run's changes out of the checkout"), moveEdits((*app.App).Undo))
	handle(s, change("POST /runs/{id}/discard", "discard-run", "Remove an isolated run's worktree"), discardRun)
	handle(s, decide("POST /runs/{id}/accept", "accept-run-findings", "Accept findings of a run's check"), acceptRun)
}

// Listing selects runs or workflows.
type Listing struct {
	Paging
	Status []harness.Status `query:"status" enum:"pending_approval,queued,running,succeeded,failed,canceled,interrupted"`
	Mine   bool             `query:"mine" doc:"Only the caller's own."`
}

func (in Listing) query(ctx context.Context, c caller) (q run.Query, err error) {
	q = run.Query{Statuses: in.Status, Mine: in.Mine, Cursor: in.Cursor, Limit: in.Limit}
	if inWorkspace(ctx) {
		q.Project, err = c.App.ProjectID(ctx)
	}
	return q, err
}

// inWorkspace reports whether the request names one. If not, a list covers every project.
func inWorkspace(ctx context.Context) bool { return requestOf(ctx).URL.Query().Get("workspace") != "" }

func listRuns(ctx context.Context, c caller, in *Listing) (run.Page, error) {
	q, err := in.query(ctx, c)
	if err != nil {
		return run.Page{}, err
	}
	return c.App.RunPage(ctx, q)
}

func owned(r run.Run, err error) (run.Owned, error) {
	return run.Owned{Run: r, Owner: r.State.Scope.Owner}, err
}

// findRun returns a run of the namespace, with its owner's App.
func findRun(ctx context.Context, c caller, id string) (*app.App, run.Run, error) {
	owner, err := c.App.OwnerOf(ctx, id)
	if err != nil {
		return nil, run.Run{}, err
	}
	r, err := owner.Run(ctx, id)
	return owner, r, err
}

// requireOwn refuses a change to a colleague's work.
func requireOwn(ctx context.Context, c caller, id string) error {
	owner, err := c.App.OwnerOf(ctx, id)
	if err == nil && owner != c.App {
		err = fault.New(access.Forbidden, "%s belongs to someone else", id).Fix("Ask its owner to do this.")
	}
	return err
}

// stoppable returns the App through which the caller may stop some work: their own
// or, for an approver, anyone's.
func stoppable(ctx context.Context, c caller, id string) (*app.App, error) {
	if c.May(access.Approver) {
		return c.App.OwnerOf(ctx, id)
	}
	return c.App, requireOwn(ctx, c, id)
}

func getRun(ctx context.Context, c caller, in *byID) (run.Owned, error) {
	_, r, err := findRun(ctx, c, in.ID)
	return owned(r, err)
}

// Consent is part of every body that starts work.
type Consent struct {
	Approve bool `json:"approve,omitempty" doc:"Approve at once, as the token's holder. It takes the approver role."`
}

// Limits are the commonest parts of a budget, as the command line spells them.
type Limits struct {
	Timeout  duration `json:"timeout,omitempty" doc:"Such as 90s, 10m or, in seconds, 900. It replaces budget.timeout_ns."`
	MaxSteps int      `json:"max_steps,omitempty" minimum:"0" doc:"It replaces budget.max_steps."`
}

type duration time.Duration

func (d *duration) UnmarshalText(typed []byte) error {
	parsed, err := text.Duration(string(typed))
	*d = duration(parsed)
	return err
}

type startBody struct {
	harness.Request
	Limits
	Consent
}

// placed gives a request its limits and drops its workspace, which [launch] has
// judged and moved to.
func placed(req harness.Request, l Limits) harness.Request {
	req.Workspace = ""
	req.Budget.Timeout = cmp.Or(time.Duration(l.Timeout), req.Budget.Timeout)
	req.Budget.MaxSteps = cmp.Or(l.MaxSteps, req.Budget.MaxSteps)
	return req
}

func startRun(ctx context.Context, c caller, in *reply[startBody]) (string, error) {
	b := in.Body
	if err := requireOwn(ctx, c, b.Continue); err != nil {
		return "", err
	}
	return launch(ctx, c, b.Workspace, b.Consent, func(a *app.App) (work, error) { return runWork(a.Submit(ctx, a.Detached(placed(b.Request, b.Limits)))) })
}

type retryInput struct {
	ID   string `path:"id"`
	Body *struct {
		AllowDirty bool `json:"allow_dirty,omitempty"`
		Consent
	}
}

func retryRun(ctx context.Context, c caller, in *retryInput) (string, error) {
	if err := requireOwn(ctx, c, in.ID); err != nil {
		return "", err
	}
	body := optional(in.Body)
	return launch(ctx, c, "", body.Consent, func(a *app.App) (work, error) { return runWork(a.Retry(ctx, in.ID, body.AllowDirty)) })
}

func cancelRun(ctx context.Context, c caller, in *byID) (run.Owned, error) {
	owner, err := stoppable(ctx, c, in.ID)
	if err != nil {
		return run.Owned{}, err
	}
	return owned(owner.Cancel(ctx, in.ID))
}

type deleteInput struct {
	ID          string `path:"id"`
	KeepScratch bool   `query:"keep_scratch"`
}

type deleted struct {
	OK      bool     `json:"ok"`
	Deleted []string `json:"deleted"`
}

func deleteRun(ctx context.Context, c caller, in *deleteInput) (deleted, error) {
	if err := requireOwn(ctx, c, in.ID); err != nil {
		return deleted{}, err
	}
	r, err := c.App.DeleteRun(ctx, in.ID, in.KeepScratch)
	return deleted{true, []string{r.RunID}}, err
}

type eventQuery struct {
	ID    string `path:"id"`
	After int64  `query:"after" minimum:"0" doc:"The last seq that you have."`
	Limit int    `query:"limit" default:"500" minimum:"1" maximum:"5000"`
}

type eventPage struct {
	Events []harness.Event `json:"events"`
	More   bool            `json:"more"`
	Total  int64           `json:"total" doc:"The seq of the last event so far."`
}

func listEvents(ctx context.Context, c caller, in *eventQuery) (page eventPage, err error) {
	owner, r, err := findRun(ctx, c, in.ID)
	if err != nil {
		return page, err
	}
	if page.Events, err = owner.EventPage(ctx, r.RunID, in.After, in.Limit); err != nil {
		return page, err
	}
	page.Total, err = owner.EventCount(ctx, r.RunID)
	page.More = in.After+int64(len(page.Events)) < page.Total
	return page, err
}

type diff struct {
	RunID        string   `json:"run_id"`
	ChangedFiles []string `json:"changed_files"`
	Diff         string   `json:"diff"`
}

func getDiff(ctx context.Context, c caller, in *byID) (diff, error) {
	owner, err := c.App.OwnerOf(ctx, in.ID)
	if err != nil {
		return diff{}, err
	}
	var patch strings.Builder
	r, err := owner.Diff(ctx, in.ID, &patch)
	return diff{r.RunID, r.ChangedFiles, patch.String()}, err
}

// getTrace leaves the schema open, since it is OpenTelemetry's to give.
func getTrace(ctx context.Context, c caller, in *byID) (any, error) {
	owner, err := c.App.OwnerOf(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return owner.Trace(ctx, in.ID)
}

type moved struct {
	OK           bool      `json:"ok"`
	RunID        string    `json:"run_id"`
	Edits        run.Edits `json:"edits"`
	ChangedFiles []string  `json:"changed_files"`
	KeptFiles    []string  `json:"kept_files"`
}

func describeMove(r run.Run, merged workspace.Merged, err error) (moved, error) {
	return moved{true, r.RunID, r.Edits, append([]string{}, workspace.Paths(merged.Changes)...), append([]string{}, merged.Kept...)}, err
}

func moveEdits(move func(*app.App, context.Context, string) (run.Run, workspace.Merged, error)) func(context.Context, caller, *byID) (moved, error) {
	return func(ctx context.Context, c caller, in *byID) (moved, error) {
		if err := requireOwn(ctx, c, in.ID); err != nil {
			return moved{}, err
		}
		return describeMove(move(c.App, ctx, in.ID))
	}
}

func discardRun(ctx context.Context, c caller, in *byID) (moved, error) {
	if err := requireOwn(ctx, c, in.ID); err != nil {
		return moved{}, err
	}
	r, err := c.App.Discard(ctx, in.ID)
	return describeMove(r, workspace.Merged{}, err)
}

type acceptInput struct {
	ID   string `path:"id"`
	Body struct {
		Codes []string `json:"codes" minItems:"1"`
	}
}

func acceptRun(ctx context.Context, c caller, in *acceptInput) (run.Owned, error) {
	owner, err := c.App.OwnerOf(ctx, in.ID)
	if err != nil {
		return run.Owned{}, err
	}
	return owned(owner.AcceptRun(ctx, in.ID, in.Body.Codes, c.Name))
}
