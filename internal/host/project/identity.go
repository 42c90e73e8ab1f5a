package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/reins/reins/internal/host/workspace"
)

// identify asks git for the root commit and the remote.
func (r Registry) identify(ctx context.Context, w *workspace.Workspace) (p Project, err error) {
	if !w.IsRepo {
		return p, nil
	}
	head, err := w.Head(ctx)
	if err != nil {
		return p, err
	}
	if _, notShallow := os.Stat(filepath.Join(w.CommonDir, "shallow")); head != "" && notShallow != nil {
		if p.RootCommit, err = w.Git(ctx, "rev-list", "--first-parent", "--max-parents=0", head, "--"); err != nil {
			return p, err
		}
	}
	p.Remote, err = r.remote(ctx, w, 0)
	return p, err
}

// remote returns the normalized address of origin, or else of the first remote.
// A clone of another checkout on this machine has that checkout's remote.
func (r Registry) remote(ctx context.Context, w *workspace.Workspace, hops int) (string, error) {
	out, err := w.Git(ctx, "config", "-z", "--get-regexp", `^remote\..*\.url$`)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var first, origin string
	for setting := range strings.SplitSeq(out, "\x00") {
		key, address, _ := strings.Cut(setting, "\n")
		if first = cmp.Or(first, address); key == "remote.origin.url" {
			origin = cmp.Or(origin, address)
		}
	}
	address := cmp.Or(origin, first)
	if remote := normalize(address); remote != "" || address == "" {
		return remote, nil
	}
	path := strings.TrimPrefix(address, "file://")
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.Root, path)
	}
	path = strings.TrimSuffix(filepath.Clean(path), string(filepath.Separator)+".git")
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if up, err := r.Open(ctx, path); err == nil && up.IsRepo && up.Root == path && hops < 4 {
		return r.remote(ctx, up, hops+1)
	}
	return "file:" + strings.TrimSuffix(path, ".git"), nil
}

// normalize reduces the spellings of a hosted repository's address to one, such
// as github.com/owner/name, with no credentials in it. It returns "" for a
// local path.
func normalize(address string) string {
	var host, path string
	if scheme, rest, ok := strings.Cut(strings.TrimSpace(address), "://"); ok {
		if scheme == "file" {
			return ""
		}
		host, path, _ = strings.Cut(rest, "/")
		host = (&url.URL{Host: host[strings.LastIndexByte(host, '@')+1:]}).Hostname()
		path, _, _ = strings.Cut(path, "?")
	} else if host, path, ok = strings.Cut(scheme, ":"); !ok || len(host) < 2 || strings.Contains(host, "/") {
		return ""
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	return strings.TrimSuffix(strings.ToLower(host+"/"+strings.Trim(path, "/")), ".git")
}

// born returns when a repository was made, or zero. Git writes its description
// then and never again.
func born(w *workspace.Workspace) int64 {
	if info, err := os.Stat(filepath.Join(w.CommonDir, "description")); w.IsRepo && err == nil {
		return info.ModTime().UnixNano()
	}
	return 0
}

// stamp changes whenever the remote does. While the root commit is unknown it
// also changes when that may have become known.
func stamp(w *workspace.Workspace, rootless bool) string {
	if !w.IsRepo {
		return "plain"
	}
	names := []string{"description", "config"}
	if rootless {
		names = append(names, "shallow", "refs/heads", "packed-refs", "reftable")
	}
	var s strings.Builder
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(w.CommonDir, name)); err == nil {
			fmt.Fprintf(&s, "%s %d %d;", name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return s.String()
}
