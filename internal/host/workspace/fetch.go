package workspace

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
)

// Remote returns the address of origin, or else of the first remote, with no
// password or token in it. It is empty if there is none.
func (w *Workspace) Remote(ctx context.Context) (string, error) {
	out, err := w.repo().find(ctx, "config", "-z", "--get-regexp", `^remote\..*\.url$`)
	settings := records(out)
	if len(settings) == 0 {
		return "", err
	}
	i := slices.IndexFunc(settings, func(s string) bool { return strings.HasPrefix(s, "remote.origin.url\n") })
	_, address, _ := strings.Cut(settings[max(i, 0)], "\n")
	if !strings.Contains(address, ":") {
		return from(w.Root, address), nil
	} else if !strings.Contains(address, "://") {
		return address, nil // user@host:path
	}
	u, err := url.Parse(address)
	switch {
	case err != nil:
		return "", nil // there is no telling which part is a password
	case u.Scheme == "file":
		return filepath.FromSlash(u.Path), nil
	case u.Scheme == "ssh" && u.User != nil:
		u.User = url.User(u.User.Username())
	default:
		u.User, u.RawQuery = nil, ""
	}
	return u.String(), nil
}

// Pushed reports whether a branch of some remote is known to have a commit.
func (w *Workspace) Pushed(ctx context.Context, commit string) (bool, error) {
	ref, err := w.Git(ctx, "for-each-ref", "--count=1", "--contains", commit, "refs/remotes")
	return ref != "", err
}

// Fetch brings a commit and its history from a remote into a repository at dir
// that is kept for nothing else. It makes that repository if need be.
func Fetch(ctx context.Context, dir, remote, commit string) error {
	if !isObjectID(commit) {
		return fault.New(NoSuchRevision, "%q is not the ID of a commit", commit).Fix("Name it in full.")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return unwritable(dir, err)
	}
	r, format := repo{Location: Location{Root: dir}}, "sha1"
	if len(commit) == 64 {
		format = "sha256"
	}
	if _, err := r.run(ctx, nil, "init", "--quiet", "--template=", "--object-format="+format); err != nil {
		return err
	}
	if r.Location = locateAt(dir); r.hasCommit(ctx, commit) {
		return nil
	}
	// Checkouts borrow its objects, so none may be collected.
	r.config = []string{"gc.auto", "0", "maintenance.auto", "false"}
	r = r.withEnv("GIT_ALLOW_PROTOCOL=https:http:ssh:git:file")
	fetch := func(refspec string) error {
		_, err := r.run(ctx, nil, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", remote, refspec)
		return err
	}
	if err := fetch("+refs/heads/*:refs/remotes/origin/*"); err != nil || r.hasCommit(ctx, commit) {
		return err
	}
	if fetch(commit+":refs/wanted/"+commit) != nil { // it may be that of a tag or a pull request
		return fault.New(NoSuchRevision, "%s does not have it", remote).Fix("Push it.")
	}
	return nil
}

// Clone is [Workspace.Isolate] for a checkout that stands alone: it has no
// [Workspace.Origin], so its own files govern it.
func (w *Workspace) Clone(ctx context.Context, dest string, s Snapshot) (*Workspace, error) {
	clone, err := w.Isolate(ctx, dest, s)
	if err != nil {
		return nil, err
	}
	if included := clone.included(); len(included) > 0 {
		return clone, clone.markIsolated("", included)
	}
	return clone, unusable(os.Remove(clone.notePath()))
}
