package delivery

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
)

// github is a client of the REST API, version 2022-11-28.
type github struct {
	*client
	repo Repository
}

func (g *github) path(format string, args ...any) string {
	return "/repos/" + g.repo.Path + fmt.Sprintf(format, args...)
}

func (g *github) all(ctx context.Context, format string, args ...any) ([]gjson.Result, error) {
	return g.list(ctx, call{method: http.MethodGet, path: g.path(format+"?per_page=100", args...)})
}

func githubUser(u gjson.Result) User { return User{ID: u.Get("id").String(), Name: u.Get("login").Str} }

func githubPull(p gjson.Result) Pull {
	return Pull{
		Number: int(p.Get("number").Int()), URL: p.Get("html_url").Str, Body: p.Get("body").Str, Author: githubUser(p.Get("user")),
		Source: strings.ToLower(p.Get("head.repo.full_name").Str),
		Base:   p.Get("base.ref").Str, Branch: p.Get("head.ref").Str, Head: p.Get("head.sha").Str,
		Draft: p.Get("draft").Bool(), Closed: p.Get("state").Str != "open" && p.Get("merged_at").Str == "",
		organization: p.Get("base.repo.owner.type").Str == "Organization",
	}
}

func githubComment(c gjson.Result) Comment {
	return Comment{
		ID: c.Get("id").String(), Body: c.Get("body").Str, Author: githubUser(c.Get("user")),
		At: c.Get("created_at").Time(), Edited: c.Get("updated_at").Str != c.Get("created_at").Str,
	}
}

func (g *github) Self(ctx context.Context) (User, error) {
	resp, err := g.get(ctx, "/user")
	if fault.Is(err, Denied) && strings.Contains(resp.Get("message").Str, "by integration") {
		return User{}, fault.New(Denied, "the token is that of a GitHub App or a workflow, and a hand-off needs a user's").
			Fix("Set %s to a personal access token, or to what `gh auth token` prints.", g.variable)
	}
	return githubUser(resp.Result), err
}

func (g *github) Pull(ctx context.Context, number int) (Pull, error) {
	resp, err := g.get(ctx, g.path("/pulls/%d", number))
	return githubPull(resp.Result), err
}

func (g *github) Open(ctx context.Context, s Subject, title, body string) (Pull, error) {
	head := s.Source.Owner() + ":" + s.Branch
	query := url.Values{"state": {"open"}, "head": {head}, "base": {s.Base}}
	open, err := g.list(ctx, call{method: http.MethodGet, path: g.path("/pulls?%s", query.Encode())})
	if err != nil {
		return Pull{}, err
	}
	draft := map[string]any{"title": title, "body": body, "head": head, "base": s.Base, "draft": true}
	if s.Source.Owner() == g.repo.Owner() && s.Source.Path != g.repo.Path {
		// A fork within one organization is not told from its parent by the owner's name.
		draft["head_repo"] = s.Source.Path
		open = slices.DeleteFunc(open, func(p gjson.Result) bool { return githubPull(p).Source != s.Source.Path })
	}
	if len(open) == 0 {
		resp, err := g.do(ctx, call{http.MethodPost, g.path("/pulls"), draft, true})
		return githubPull(resp.Result), err
	}
	// An existing pull request takes a moment to notice a push.
	p := githubPull(open[0])
	for attempt := 1; attempt <= attempts && err == nil && p.Head != s.Head; attempt++ {
		if err = g.wait(ctx, time.Duration(attempt)*time.Second); err == nil {
			p, err = g.Pull(ctx, p.Number)
		}
	}
	return p, err
}

func (g *github) Describe(ctx context.Context, p Pull, body string) error {
	_, err := g.do(ctx, call{method: http.MethodPatch, path: g.path("/pulls/%d", p.Number), body: map[string]any{"body": body}})
	return err
}

func (g *github) Comment(ctx context.Context, p Pull, body string) (Comment, error) {
	resp, err := g.do(ctx, call{http.MethodPost, g.path("/issues/%d/comments", p.Number), map[string]any{"body": body}, true})
	return githubComment(resp.Result), err
}

func (g *github) Comments(ctx context.Context, p Pull) (comments []Comment, err error) {
	list, err := g.all(ctx, "/issues/%d/comments", p.Number)
	for _, c := range list {
		comments = append(comments, githubComment(c))
	}
	return comments, err
}

func (g *github) Reviews(ctx context.Context, p Pull) (reviews []Review, err error) {
	verdicts := map[string]Verdict{"APPROVED": Approved, "CHANGES_REQUESTED": ChangesRequested, "DISMISSED": Pending}
	list, err := g.all(ctx, "/pulls/%d/reviews", p.Number)
	for _, r := range list {
		if verdict, ok := verdicts[r.Get("state").Str]; ok && r.Get("user.type").Str == "User" {
			reviews = append(reviews, Review{githubUser(r.Get("user")), verdict, r.Get("commit_id").Str, r.Get("submitted_at").Time()})
		}
	}
	return reviews, err
}

// Eligible asks for write access and, in an organization, for membership.
func (g *github) Eligible(ctx context.Context, p Pull, u User) (bool, error) {
	resp, err := g.get(ctx, g.path("/collaborators/%s/permission", url.PathEscape(u.Name)))
	permission := resp.Get("permission").Str // the role "maintain" is reported as "write"
	writes := permission == "admin" || permission == "write"
	if err == nil && writes && p.organization {
		_, err = g.get(ctx, "/orgs/"+g.repo.Owner()+"/members/"+url.PathEscape(u.Name))
	}
	if fault.Is(err, fault.NotFound) {
		return false, nil
	}
	return writes && err == nil, err
}

// WasDraft goes by the first change of that state since.
func (g *github) WasDraft(ctx context.Context, p Pull, at time.Time) (bool, error) {
	events, err := g.all(ctx, "/issues/%d/events", p.Number)
	for _, e := range events {
		switch when := e.Get("created_at").Time(); {
		case e.Get("event").Str == "ready_for_review" && !when.Before(at):
			return true, nil
		case e.Get("event").Str == "convert_to_draft" && when.After(at):
			return false, nil
		}
	}
	return p.Draft, err
}
