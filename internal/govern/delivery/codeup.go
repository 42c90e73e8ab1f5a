package delivery

import (
	"cmp"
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

// codeup is a client of the Yunxiao OpenAPI, central edition.
type codeup struct {
	*client
	repo Repository
}

func (c *codeup) path(number int, rest string) string {
	return fmt.Sprintf("/oapi/v1/codeup/organizations/%s/repositories/%s/changeRequests/%d%s", c.repo.Owner(), url.PathEscape(c.repo.Path), number, rest)
}

func codeupUser(u gjson.Result) User {
	return User{ID: u.Get("userId").Str, Name: u.Get("username").Str}
}

func codeupComment(c gjson.Result) Comment {
	at, edited := c.Get("comment_time").Time(), c.Get("last_edit_time")
	return Comment{
		ID: c.Get("comment_biz_id").Str, Body: c.Get("content").Str, Author: codeupUser(c.Get("author")),
		At: at, Edited: edited.Str != "" && !edited.Time().Equal(at),
	}
}

func (c *codeup) Self(ctx context.Context) (User, error) {
	resp, err := c.get(ctx, "/oapi/v1/platform/user")
	return User{ID: resp.Get("id").Str, Name: resp.Get("username").Str}, err
}

// Pull reads a merge request and then its versions, which alone name commits.
func (c *codeup) Pull(ctx context.Context, number int) (Pull, error) {
	mr, err := c.get(ctx, c.path(number, ""))
	if err != nil {
		return Pull{}, err
	}
	versions, err := c.list(ctx, call{method: http.MethodGet, path: c.path(number, "/diffs/patches")})
	var latest gjson.Result
	for _, v := range versions {
		if v.Get("relatedMergeItemType").Str == "MERGE_SOURCE" && v.Get("versionNo").Int() >= latest.Get("versionNo").Int() {
			latest = v
		}
	}
	status, title := mr.Get("status").Str, strings.ToUpper(mr.Get("title").Str)
	p := Pull{
		Number: int(mr.Get("localId").Int()), URL: cmp.Or(mr.Get("detailUrl").Str, mr.Get("webUrl").Str),
		Body: mr.Get("description").Str, Author: codeupUser(mr.Get("author")),
		Base: mr.Get("targetBranch").Str, Branch: mr.Get("sourceBranch").Str, Head: latest.Get("commitId").Str,
		Draft:  status == "UNDER_DEV" || strings.HasPrefix(title, "[WIP]") || strings.HasPrefix(title, "WIP:"),
		Closed: status == "CLOSED", patchSet: latest.Get("patchSetBizId").Str,
	}
	if mr.Get("sourceProjectId").Int() == mr.Get("targetProjectId").Int() {
		p.Source = c.repo.Path
	}
	verdicts := map[string]Verdict{"PASS": Approved, "NOT_PASS": ChangesRequested}
	for _, r := range mr.Get("reviewers").Array() {
		verdict, ok := verdicts[r.Get("reviewOpinionStatus").Str]
		if !ok || !r.Get("hasReviewed").Bool() || r.Get("state").Str == "blocked" {
			continue
		}
		// A review names no version. It is of the latest one only if it is later.
		review := Review{Reviewer: codeupUser(r), Verdict: verdict, At: r.Get("reviewTime").Time()}
		if pushed := latest.Get("createTime").Time(); !pushed.IsZero() && review.At.After(pushed) {
			review.Commit = p.Head
		}
		p.reviews = append(p.reviews, review)
	}
	return p, err
}

func (c *codeup) Reviews(_ context.Context, p Pull) ([]Review, error) { return p.reviews, nil }

// maxCodeupDescription is in characters.
const maxCodeupDescription = 10000

func (c *codeup) Describe(ctx context.Context, p Pull, body string) error {
	if len([]rune(body)) > maxCodeupDescription {
		return fault.New(fault.TooLarge, "with the proof, the description of merge request %d is over %d characters", p.Number, maxCodeupDescription).
			Fix("Shorten the description and run the command again.")
	}
	resp, err := c.do(ctx, call{method: http.MethodPut, path: c.path(p.Number, ""), body: map[string]any{"description": body}})
	if result := resp.Get("result"); err == nil && result.Exists() && !result.Bool() {
		return fault.New(Failed, "Codeup did not change the description of merge request %d", p.Number).
			Fix("Check that %s may edit it, and run the command again.", c.variable)
	}
	return err
}

func (c *codeup) Comment(ctx context.Context, p Pull, body string) (Comment, error) {
	// It is posted as resolved, since an open comment can block the merge.
	resp, err := c.do(ctx, call{http.MethodPost, c.path(p.Number, "/comments"), map[string]any{
		"comment_type": "GLOBAL_COMMENT", "content": body, "patchset_biz_id": p.patchSet, "draft": false, "resolved": true,
	}, true})
	return codeupComment(resp.Result), err
}

func (c *codeup) Comments(ctx context.Context, p Pull) (comments []Comment, err error) {
	for _, resolved := range []bool{true, false} {
		list, err := c.list(ctx, call{method: http.MethodPost, path: c.path(p.Number, "/comments/list"), body: map[string]any{
			"comment_type": "GLOBAL_COMMENT", "state": "OPENED", "resolved": resolved,
		}})
		if err != nil {
			return nil, err
		}
		for _, comment := range list {
			if !comment.Get("is_deleted").Bool() {
				comments = append(comments, codeupComment(comment))
			}
		}
	}
	return comments, nil
}

// Eligible asks for an active member of the repository's organization.
func (c *codeup) Eligible(ctx context.Context, _ Pull, u User) (bool, error) {
	member, err := c.get(ctx, "/oapi/v1/platform/organizations/"+c.repo.Owner()+"/members:readByUser?userId="+url.QueryEscape(u.ID))
	if fault.Is(err, fault.NotFound) {
		return false, nil
	}
	return member.Get("userId").Str == u.ID && slices.Contains([]string{"ENABLED", "NORMAL_USING", "UNVISITED"}, member.Get("status").Str), err
}

// WasDraft has no history to go by. The marker records what the hand-off saw.
func (c *codeup) WasDraft(context.Context, Pull, time.Time) (bool, error) { return true, nil }
