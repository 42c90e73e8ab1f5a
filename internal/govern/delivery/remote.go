package delivery

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
)

// The providers.
const (
	GitHub = "github"
	Codeup = "codeup"
)

// A Repository is known by its host as well as its path.
type Repository struct {
	Provider string `json:"provider"`
	Host     string `json:"host"`
	Path     string `json:"path"`
}

func (r Repository) String() string { return r.Host + "/" + r.Path }

// Owner returns the user or organization that the repository belongs to.
func (r Repository) Owner() string {
	owner, _, _ := strings.Cut(r.Path, "/")
	return owner
}

// ParseRemote reads a clone address. provider is what the policy names, if
// anything; a host of GitHub Enterprise is known only by that.
func ParseRemote(address, provider string) (Repository, error) {
	if host, path, ok := strings.Cut(address, ":"); ok && !strings.HasPrefix(path, "//") {
		address = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "ssh" || u.RawQuery != "" || u.Fragment != "" {
		return Repository{}, fault.New(BadRemote, "the remote is not an HTTPS or SSH clone address").
			Fix("Delivery opens a pull request on GitHub or Codeup: name such a remote with --remote. For any other, use `reins check` and `git push`.")
	}
	if _, secret := u.User.Password(); secret || u.Scheme == "https" && u.User != nil {
		return Repository{}, fault.New(BadRemote, "the address of the remote holds a credential").
			Fix("Remove it with `git remote set-url`, and let a credential helper or SSH sign in.")
	}
	r := Repository{Provider: provider, Host: strings.ToLower(u.Hostname()), Path: strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")}
	switch r.Host {
	case "github.com", "www.github.com", "ssh.github.com":
		r.Provider, r.Host = GitHub, "github.com"
	case "codeup.aliyun.com":
		r.Provider = Codeup
	default:
		if provider != GitHub {
			return r, fault.New(BadRemote, "%s is neither GitHub nor Codeup", r.Host).
				Fix("For GitHub Enterprise, set `provider = \"github\"` under [delivery] in the policy. Elsewhere, open the pull request yourself.")
		}
	}
	if provider != "" && provider != r.Provider {
		return r, fault.New(BadRemote, "the policy delivers to %s, but the remote is on %s", provider, r.Host).Fix("Name another remote with --remote.")
	}
	parts := strings.Split(r.Path, "/")
	if r.Provider == GitHub {
		r.Path = strings.ToLower(r.Path)
	}
	if len(parts) < 2 || len(parts) > 2 && r.Provider == GitHub || slices.ContainsFunc(parts, func(p string) bool {
		return strings.Trim(p, ".") == "" || url.PathEscape(p) != p
	}) {
		return r, fault.New(BadRemote, "%q is not the path of a repository", r.Path).Fix("Set the clone address with `git remote set-url`.")
	}
	return r, nil
}

// Remote returns the repository that a remote of the checkout names.
func Remote(ctx context.Context, repo task.Repository, name, provider string) (Repository, error) {
	address, err := repo.Git(ctx, "config", "--default=", "--get", "remote."+name+".url")
	if err != nil {
		return Repository{}, err
	}
	if address == "" {
		return Repository{}, fault.New(BadRemote, "the repository has no remote named %q", name).Fix("Add it with `git remote add`, or name another with --remote.")
	}
	return ParseRemote(address, provider)
}

// target returns the remote and the branch that work based on ref is meant
// for. A local branch is taken to have its like on the remote named fallback.
func target(ctx context.Context, repo task.Repository, ref, fallback string) (remote, branch string, err error) {
	var full string
	if ref != "" {
		// A ref that is gone or is a commit has no full name, and is refused below.
		full, _ = repo.Git(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", ref)
	}
	if branch, ok := strings.CutPrefix(full, "refs/heads/"); ok {
		return fallback, branch, nil
	}
	if tracking, ok := strings.CutPrefix(full, "refs/remotes/"); ok {
		remote, branch, _ = strings.Cut(tracking, "/")
		return remote, branch, nil
	}
	return "", "", fault.New(NotReady, "Reins cannot tell which branch the pull request is for").
		Fix("Set `base` in the policy, or run `git remote set-head %s --auto`; an open task also needs `reins task revise --base BRANCH`.", fallback)
}

// Push sends exactly one commit to a branch, with the user's own git settings
// and credentials. It never forces, and runs none of the repository's hooks.
func Push(ctx context.Context, dir string, environ []string, remote, commit, branch string) error {
	cmd := exec.CommandContext(ctx, "git", "-c", "core.hooksPath="+os.DevNull, "-c", "core.fsmonitor=",
		"push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", remote, commit+":refs/heads/"+branch)
	cmd.Dir, cmd.Env = dir, environ
	if out, err := cmd.CombinedOutput(); err != nil {
		return fault.New(PushFailed, "git push to %s: %s (%w)", remote, text.Line(redact.String(string(out)), 400), err).
			Fix("Push the branch yourself (after a rebase, with --force-with-lease), then run `reins deliver --no-push`.")
	}
	return nil
}
