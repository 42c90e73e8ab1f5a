// Package console serves the pages that a person sees in a browser. It only
// reads: every change is a call that its script makes to the HTTP API, which
// alone decides who may do what.
//
// A page is a function from a visit to a view, and a template of the same name
// under pages. The script keeps an open page current by asking for it again, so
// nothing is drawn in two places.
package console

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/surface/guard"
)

// Handler returns the console. It expects a [guard.Caller] in the context of
// every request but those for /signin and /static/.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /static/{name}", serveStatic)
	for pattern, p := range map[string]page{
		"/":       missing,
		"/signin": signIn,

		"/{$}":                    home,
		"/approvals/{id}":         showApproval,
		"/calls/{id}":             showCall,
		"/runs":                   listRuns,
		"/runs/{id}":              runTab("trajectory", trajectoryTab),
		"/runs/{id}/events/{seq}": runTab("event", eventTab),
		"/runs/{id}/diff":         runTab("diff", diffTab),
		"/runs/{id}/check":        runTab("check", checkTab),
		"/runs/{id}/memory":       runTab("given", givenTab),
		"/compare":                compareRuns,

		"/memory":              searchMemory,
		"/memory/records/{id}": showRecord,
		"/memory/review":       reviewMemory,
		"/memory/stale":        staleMemory,
		"/memory/entities":     listEntities,
		"/memory/entity":       showEntity,
		"/memory/tree":         memoryTree,
		"/memory/history":      memoryHistory,

		"/workflows":      listWorkflows,
		"/workflows/{id}": showWorkflow,
		"/insight":        showInsight,
		"/agents":         listAgents,
		"/agents/{id}":    showAgent,
		"/chat/{id}":      showChat,
		"/tasks":          listTasks,
		"/harnesses":      listHarnesses,
	} {
		mux.Handle("GET "+pattern, p)
	}
	return mux
}

// A page gathers what one address shows.
type page func(context.Context, visit) (view, error)

// A visit is a request, and the person who made it.
type visit struct {
	*guard.Caller
	request *http.Request
}

func (v visit) id() string { return v.request.PathValue("id") }

func (v visit) query(name string) string { return v.request.URL.Query().Get(name) }

// number reads a count from the address. It is zero if there is none.
func (v visit) number(name string) (int, error) {
	typed := v.query(name) + v.request.PathValue(name)
	n, err := strconv.Atoi(typed)
	if typed != "" && (err != nil || n < 0) {
		return 0, fault.New(fault.Usage, "%s is %.40q, which is no count", name, typed).Fix("Correct the address.")
	}
	return n, nil
}

// with returns the visit's address with one parameter replaced.
func (v visit) with(name, value string) string {
	query := v.request.URL.Query()
	query.Set(name, value)
	return (&url.URL{Path: v.request.URL.Path, RawQuery: query.Encode()}).String()
}

// older returns the address of a list's next page, if it has one.
func (v visit) older(cursor string) string {
	if cursor == "" {
		return ""
	}
	return v.with("cursor", cursor)
}

// A view is a template and what fills it.
type view struct {
	template string
	Section  string // the entry of the navigation that it lies under
	Title    string
	Data     any
	// Stream is the address of events, each of which has the page drawn again.
	Stream string
	// Every is how many seconds apart the page is drawn again in any case.
	Every int
}

func (p page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v := visit{guard.CallerOf(r.Context()), r}
	if v.Caller == nil {
		p = signIn
	}
	shown, err := p(r.Context(), v)
	status := http.StatusOK
	if f := fault.From(err); f != nil {
		shown, status = view{template: "error", Title: "Nothing to show", Data: f}, guard.Describe(f).GetStatus()
	}
	render(w, status, newFrame(r.Context(), v, shown))
}

func missing(_ context.Context, v visit) (view, error) {
	return view{}, fault.New(fault.NotFound, "there is no page at %.200s", v.request.URL.Path).Fix("Check the address, or start from Home.")
}

func signIn(context.Context, visit) (view, error) {
	return view{template: "signin", Title: "Sign in"}, nil
}
