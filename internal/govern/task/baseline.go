package task

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
)

// BaseUnknown means that there is no commit to compare the work with.
const BaseUnknown fault.Code = "base_unresolved"

// A Repository answers questions about a checkout's history.
type Repository interface {
	// Head and Branch are empty on an unborn branch and a detached HEAD.
	Head(ctx context.Context) (string, error)
	Branch(ctx context.Context) (string, error)
	Resolve(ctx context.Context, rev string) (string, error)
	Git(ctx context.Context, args ...string) (string, error)
}

// A Baseline is what work is compared with. Only a revision replaces it, however
// the branches that it came from move.
type Baseline struct {
	Ref       string `json:"ref,omitempty"`        // the base branch, if there is one
	RefCommit string `json:"ref_commit,omitempty"` // where that stood
	// Commit is the last commit that is not part of the work. It is empty where
	// nothing was committed yet.
	Commit string `json:"commit,omitempty"`
	// Fork is the merge base of Ref and Head, if that lies before Commit. The commits
	// between the two were there before the task, and are not its work.
	Fork   string `json:"fork,omitempty"`
	Head   string `json:"head,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Moves is how long HEAD's reflog was when the task began, and Began the branch.
	Moves int    `json:"moves,omitempty"`
	Began string `json:"began,omitempty"`
	// Snapshot holds the files of a folder that has no commit to go by.
	Snapshot json.RawMessage `json:"snapshot,omitempty"`
}

// FindBaseline returns the baseline of the checkout as it stands. A ref that is
// named must resolve; with none, the remote's default branch, main or master
// serves if there is one.
func FindBaseline(ctx context.Context, repo Repository, ref string) (b Baseline, err error) {
	if b.Head, err = repo.Head(ctx); err != nil {
		return b, err
	}
	if b.Branch, err = repo.Branch(ctx); err != nil {
		return b, err
	}
	b.Ref, b.Commit = ref, b.Head
	if ref == "" {
		if b.Ref, b.RefCommit, err = defaultBase(ctx, repo); err != nil || b.Ref == "" || b.Head == "" {
			return b, err
		}
	} else if b.RefCommit, err = repo.Resolve(ctx, ref); err != nil {
		return b, err
	}
	if b.RefCommit == b.Head {
		return b, nil
	}
	shared, err := repo.Git(ctx, "merge-base", b.RefCommit, "HEAD")
	switch {
	case err == nil:
		b.Commit = shared
	case ref != "":
		return b, unrelated(ctx, repo, ref)
	}
	return b, ctx.Err()
}

// defaultBase returns the branch that work is usually merged into, and its
// commit, or empty strings.
func defaultBase(ctx context.Context, repo Repository) (ref, commit string, err error) {
	usual := []string{"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master", "refs/heads/main", "refs/heads/master"}
	out, err := repo.Git(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)"}, usual...)...)
	for _, name := range usual {
		for line := range strings.Lines(out) {
			if fields := strings.Fields(line); len(fields) > 1 && fields[0] == name {
				if len(fields) > 2 {
					name = fields[2]
				}
				return strings.TrimPrefix(strings.TrimPrefix(name, "refs/remotes/"), "refs/heads/"), fields[1], nil
			}
		}
	}
	return "", "", err
}

func unrelated(ctx context.Context, repo Repository, ref string) error {
	if shallow, _ := repo.Git(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return fault.New(BaseUnknown, "this is a shallow clone, whose history stops before HEAD and %s meet", ref).
			Fix("Run `git fetch --unshallow`; with actions/checkout, set `fetch-depth: 0`.")
	}
	return fault.New(BaseUnknown, "HEAD and %s have no commit in common", ref).Fix("Name the branch that this work started from.")
}

// OnBase reports whether branch is the base branch, or its local counterpart.
func (b Baseline) OnBase(branch string) bool {
	_, local, _ := strings.Cut(b.Ref, "/")
	return branch != "" && (branch == b.Ref || branch == local)
}

// Begin marks where the task's own commits start.
func (b *Baseline) Begin(ctx context.Context, repo Repository) {
	b.Moves, b.Began = len(reflog(ctx, repo)), b.Branch
}

// Follow returns the baseline that fits the checkout after a rebase, a merge or
// a switch of branch, and whether that is a new one. It moves past other
// people's commits, but never past one that was made for the task: committing or
// pushing a change does not take it out of the check.
func (b Baseline) Follow(ctx context.Context, repo Repository) (Baseline, bool, error) {
	head, err := repo.Head(ctx)
	if err != nil || b.Commit == "" || head == "" || head == b.Head {
		return b, false, err
	}
	now, err := FindBaseline(ctx, repo, b.Ref)
	if err != nil {
		return b, false, ctx.Err() // the base branch is gone, and the pinned commit still serves
	}
	now.Moves, now.Began = b.Moves, b.Began
	h := b.history(ctx, repo, now.Branch)

	var candidates []string
	hasBase := now.Ref != "" && now.Ref != now.Branch
	if h.arrival != "" && (!hasBase || now.Branch != b.Branch) {
		candidates = append(candidates, h.arrival)
	}
	if hasBase {
		candidates = append(candidates, now.Commit)
	}
	for _, commit := range candidates {
		if commit == b.Commit || !Contains(ctx, repo, head, commit) {
			continue
		}
		// Dropping or amending a commit from before the task is part of its work.
		if Contains(ctx, repo, b.Commit, commit) && (b.Fork != "" && now.Branch == b.Branch || Contains(ctx, repo, head, b.Commit)) {
			continue
		}
		gained, err := repo.Git(ctx, "rev-list", b.Commit+".."+commit)
		if err != nil {
			return b, false, err
		}
		if !slices.ContainsFunc(strings.Fields(gained), func(c string) bool { return h.own[c] }) {
			now.Commit = commit
			return now, true, nil
		}
	}
	return b, false, ctx.Err()
}

// Contains reports whether commit is descendant, or one of its ancestors.
func Contains(ctx context.Context, repo Repository, descendant, commit string) bool {
	if commit == descendant {
		return true
	}
	_, err := repo.Git(ctx, "merge-base", "--is-ancestor", commit, descendant)
	return err == nil
}
