package delivery

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/httpcall"
)

// A User is an account. Accounts are compared by ID, since a name can change hands.
type User struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// A Pull is a pull request, which Codeup calls a merge request.
type Pull struct {
	Number             int
	URL, Body          string
	Author             User
	Source             string // the path of the repository that has the branch
	Base, Branch, Head string
	Draft              bool
	Closed             bool // without being merged

	organization bool     // GitHub: an organization owns the repository
	patchSet     string   // Codeup: the version that Head is
	reviews      []Review // Codeup: they come with the request
}

// A Comment is a remark on a pull request as a whole.
type Comment struct {
	ID, Body string
	Author   User
	At       time.Time
	Edited   bool
}

// A Review is what one person decided about one commit. A review that was
// dismissed has the verdict [Pending].
type Review struct {
	Reviewer User
	Verdict  Verdict
	Commit   string
	At       time.Time
}

// A Reader can establish a review, and can change nothing.
type Reader interface {
	Endpoint() string
	Pull(ctx context.Context, number int) (Pull, error)
	Comments(ctx context.Context, p Pull) ([]Comment, error)
	// Reviews lists decisions, oldest first; remarks without one are left out.
	Reviews(ctx context.Context, p Pull) ([]Review, error)
	// Eligible reports whether someone is a maintainer whose approval counts.
	Eligible(ctx context.Context, p Pull, u User) (bool, error)
	// WasDraft reports false if the service knows that p was no draft at that time.
	WasDraft(ctx context.Context, p Pull, at time.Time) (bool, error)
}

// A Provider can also hand work over.
type Provider interface {
	Reader
	Self(ctx context.Context) (User, error)
	Describe(ctx context.Context, p Pull, body string) error
	Comment(ctx context.Context, p Pull, body string) (Comment, error)
}

// An Opener is a Provider on which Reins opens pull requests.
type Opener interface {
	// Open returns the open pull request of a branch, creating a draft if there is none.
	Open(ctx context.Context, s Subject, title, body string) (Pull, error)
}

// Connect returns the client for a repository. Its token and endpoint come from
// the provider's usual variables, and never from the repository.
func Connect(repo Repository, getenv func(string) string) (Provider, error) {
	c := &client{header: http.Header{}, wait: httpcall.Wait}
	var base string
	if repo.Provider == Codeup {
		c.name, c.variable, c.token = "Codeup", "YUNXIAO_ACCESS_TOKEN", strings.TrimSpace(getenv("YUNXIAO_ACCESS_TOKEN"))
		base = cmp.Or(getenv("YUNXIAO_API_BASE_URL"), "https://openapi-rdc.aliyuncs.com")
		c.header.Set("X-Yunxiao-Token", c.token)
	} else {
		// As for gh, a server of one's own has variables of its own, which come first.
		variables, usual := []string{"GH_TOKEN", "GITHUB_TOKEN"}, "https://api."+repo.Host
		if repo.Host != "github.com" && !strings.HasSuffix(repo.Host, ".ghe.com") {
			variables, usual = append([]string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}, variables...), "https://"+repo.Host+"/api/v3"
		}
		c.name, c.variable = "GitHub", "GH_TOKEN"
		if i := slices.IndexFunc(variables, func(name string) bool { return getenv(name) != "" }); i >= 0 {
			c.variable, c.token = variables[i], strings.TrimSpace(getenv(variables[i]))
		}
		if base = getenv("GITHUB_API_URL"); base == "" && repo.Host != "github.com" {
			return nil, fault.New(BadRemote, "Reins does not send a token to %s on the word of a remote", repo.Host).
				Fix("Set GITHUB_API_URL=%s.", usual)
		}
		base = cmp.Or(base, usual)
		c.header.Set("Authorization", "Bearer "+c.token)
		c.header.Set("Accept", "application/vnd.github+json")
		c.header.Set("X-GitHub-Api-Version", "2022-11-28")
	}
	if c.token == "" {
		missing := fault.New(Denied, "there is no token for %s", c.name)
		if repo.Provider == GitHub {
			return nil, missing.Fix("Set %s; with GitHub's CLI, `export %[1]s=$(gh auth token)`.", c.variable)
		}
		return nil, missing.Fix("Set %s.", c.variable)
	}
	var err error
	if c.base, err = url.Parse(strings.TrimRight(base, "/")); err != nil || c.base.User != nil || !isPrivateChannel(c.base) {
		return nil, fault.New(fault.Invalid, "the endpoint of %s must be an https address without credentials", c.name).
			Fix("Correct GITHUB_API_URL or YUNXIAO_API_BASE_URL.")
	}
	if repo.Provider == Codeup {
		return &codeup{c, repo}, nil
	}
	return &github{c, repo}, nil
}

func isPrivateChannel(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost")
}
