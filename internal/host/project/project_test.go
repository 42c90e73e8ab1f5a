package project

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/host/workspace"
)

// prelude defines `repo DIR [REMOTE]`, which makes a repository with a history of its own.
const prelude = `commit() { git -C "$1" -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m "$$ $*"; }
repo() { git init -qb main "$1"; commit "$1"; if [ -n "$2" ]; then git -C "$1" remote add origin "$2"; fi; }
`

func newRegistry(t *testing.T) Registry {
	state := t.TempDir()
	return Registry{Dir: filepath.Join(state, "projects"), Open: func(ctx context.Context, dir string) (*workspace.Workspace, error) {
		return workspace.Open(ctx, dir, state)
	}}
}

func sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", prelude+script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func id(t *testing.T, r Registry, elem ...string) string {
	t.Helper()
	p, err := r.Resolve(t.Context(), filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return p.ID
}

func TestResolve(t *testing.T) {
	const x, y = " https://example.com/o/x.git", " https://example.com/o/y.git"
	// Each step is "SCRIPT -> FOLDER PROJECT". Steps that name one project must get
	// one ID, and others a different one.
	for name, steps := range map[string][]string{
		"subfolder, worktree, link": {"repo a -> a 1", "mkdir a/s -> a/s 1", "git -C a worktree add -q ../w -> w 1", "ln -s a l -> l 1"},
		"a folder grows up": {"mkdir a -> a 1", "git init -q a -> a 1", "commit a -> a 1", "git -C a remote add origin" + x + " -> a 1",
			"git clone -q a b -> b 1", "mv a c -> c 1", "mkdir a -> a 2"},
		"it grows up unseen":   {"mkdir a -> a 1", "repo a" + x + "; git clone -q a b -> b 1"},
		"clones":               {"repo a -> a 1", "git clone -q a b -> b 1", "repo c -> c 2"},
		"spellings":            {"repo a" + x + " -> a 1", "cp -R a b; git -C b remote set-url origin git@Example.com:o/x -> b 1"},
		"shallow clone":        {"repo a" + x + "; commit a -> a 1", `git clone -q --depth 1 "file://$PWD/a" b -> b 1`, "git -C b fetch -q --unshallow -> b 1"},
		"renamed remote":       {"repo a" + x + " -> a 1", "git -C a remote set-url origin" + y + " -> a 1"},
		"amended root":         {"repo a -> a 1", "git -C a checkout -q --orphan new; commit a again; git -C a config x.y z -> a 1"},
		"reused path":          {"repo a -> a 1", "mv a old; repo a -> a 2", "rm -rf a; git init -q a -> a 3", "commit a -> a 3", ": -> old 1"},
		"reused remote":        {"repo a" + x + " -> a 1", "repo b" + x + " -> b 2"},
		"template":             {"repo t; cp -R t a; git -C a remote add origin" + x + " -> a 1", "cp -R t b; git -C b remote add origin" + y + " -> b 2"},
		"template, used early": {"repo a -> a 1", "cp -R a b -> b 1", "git -C a remote add origin" + x + " -> a 1", "git -C b remote add origin" + y + " -> b 2", ": -> a 1"},
		"template, one path":   {"repo t; git clone -q t a; git -C a remote set-url origin" + x + " -> a 1", "rm -rf a; git clone -q t a; git -C a remote set-url origin" + y + " -> a 2"},
		"bare remotes": {"repo t; git clone -q --bare t x.git; git clone -q --bare t y.git; git clone -q x.git a -> a 1",
			"git clone -q x.git b -> b 1", "git clone -q y.git c -> c 2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, dir := newRegistry(t), t.TempDir()
			ids, names := map[string]string{}, map[string]string{}
			for _, step := range steps {
				script, expect, _ := strings.Cut(step, " -> ")
				folder, project, _ := strings.Cut(expect, " ")
				sh(t, dir, script)
				got := id(t, r, dir, folder)
				if ids[project] == "" && names[got] == "" {
					ids[project], names[got] = got, project
				}
				if ids[project] != got {
					t.Fatalf("%s: got %s, with %v so far", step, got, ids)
				}
			}
		})
	}
}

func TestMachinesAgreeAndWarmLooksNeedNoGit(t *testing.T) {
	dir, here := t.TempDir(), newRegistry(t)
	sh(t, dir, `repo a https://example.com/o/x; commit a; git clone -q --depth 1 "file://$PWD/a" b; git init -q unborn`)
	want, unborn := id(t, here, dir, "a"), id(t, here, dir, "unborn")
	if got := id(t, newRegistry(t), dir, "b"); got != want {
		t.Errorf("another machine's clone is %s, want %s", got, want)
	}
	w, err := here.Open(t.Context(), filepath.Join(dir, "a"))
	if err != nil {
		t.Fatal(err)
	}
	head, err := w.SnapshotOf(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Isolate(t.Context(), filepath.Join(dir, "copy"), head); err != nil {
		t.Fatal(err)
	}
	sh(t, dir, "commit a later")
	t.Setenv("PATH", "")
	if id(t, here, dir, "a") != want || id(t, here, dir, "copy") != want || id(t, here, dir, "unborn") != unborn {
		t.Error("a warm look gave another project")
	}
}

func TestNormalize(t *testing.T) {
	for want, addresses := range map[string][]string{
		"example.com/o/x": {"https://example.com/o/x.git", "https://user:p@ss@EXAMPLE.com:443/O/X/", "git@example.com:o/x.git",
			"ssh://git@example.com:2222/o/x", "example.com:/o/x", "https://example.com/o/x?token=1"},
		"": {"", "/srv/x.git", "../x", "file:///srv/x", `C:\x`, "./a:b"},
	} {
		for _, address := range addresses {
			if got := normalize(address); got != want {
				t.Errorf("normalize(%q) = %q, want %q", address, got, want)
			}
		}
	}
}
