package workspace

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/fault"
)

func TestMerge(t *testing.T) {
	const top = "(echo top; seq 20) >a.txt"
	const crlf = `awk '{printf "%s\r\n", $0}' a.txt >t; mv t a.txt`
	for name, c := range map[string]struct{ agent, user, conflict, check, want string }{
		"other lines":       {agent: top, user: "echo end >>a.txt", check: "sed -n '1p;$p' a.txt", want: "top\nend"},
		"same edit":         {agent: top, user: top, check: "grep -c top a.txt", want: "1"},
		"mode and lines":    {agent: "chmod +x a.txt", user: top, check: "test -x a.txt; head -1 a.txt", want: "top"},
		"private file":      {agent: top, user: "chmod 600 a.txt", check: "ls -l a.txt | cut -c1-10", want: "-rw-------"},
		"letter case":       {agent: "git mv a.txt A.txt", check: "ls | grep -i a.txt", want: "A.txt"},
		"folder to file":    {agent: "rm -r src; echo f >src", check: "cat src", want: "f"},
		"in a submodule":    {agent: "cd lib; echo two >l.txt; " + commit, check: "cat lib/l.txt", want: "two"},
		"newly ignored":     {agent: "git rm -q --cached a.txt; echo a.txt >>.gitignore", check: "head -1 a.txt", want: "1"},
		"CRLF here":         {agent: top, user: crlf, check: `grep -c "$(printf '\r')" a.txt`, want: "21"},
		"CRLF and an edit":  {agent: top, user: "echo end >>a.txt; " + crlf, check: `grep -c "$(printf '\r')" a.txt`, want: "22"},
		"CRLF, deleted":     {agent: "rm a.txt", user: crlf, check: "test -e a.txt || echo gone", want: "gone"},
		"CRLF, same lines":  {agent: top, user: "(echo mine; seq 20) >a.txt; " + crlf, conflict: "a.txt"},
		"same lines":        {agent: top, user: "(echo mine; seq 20) >a.txt", conflict: "a.txt"},
		"binary":            {agent: top, user: `printf '\0' >>a.txt`, conflict: "a.txt"},
		"deleted, edited":   {agent: "rm a.txt", user: top, conflict: "a.txt"},
		"edited, deleted":   {agent: top, user: "rm a.txt", conflict: "a.txt"},
		"ignored file":      {agent: "echo theirs >.env; git add -f .env", user: "echo mine >.env", conflict: ".env"},
		"ignored in folder": {agent: "rm -r src; echo f >src", user: "echo mine >src/x.log", conflict: "src"},
		"through a link":    {agent: "mkdir out; echo x >out/f", user: "mkdir ../else; ln -s ../else out", conflict: "out/f"},
		"folder now a link": {agent: "echo c >src/b.txt", user: "mv src ../else; ln -s ../else src", conflict: "src/b.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, baseRepo, withSubmodule)
			base := f.snap()
			iso := f.isolate(base)
			iso.sh("echo n >0new; " + c.agent)
			f.sh(c.user)
			before, gitDir := everything(t, f.Root), everything(t, f.GitDir)
			_, err := f.Merge(t.Context(), base, iso.snap())
			if c.conflict != "" {
				conflicts, ok := errors.AsType[*Conflicts](err)
				if !ok || !fault.Is(err, MergeConflict) || !slices.Equal(conflicts.Paths, []string{c.conflict}) {
					t.Errorf("err = %v, want a conflict in %s", err, c.conflict)
				}
				if everything(t, f.Root) != before {
					t.Error("the folder changed")
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			f.want("cat 0new; "+c.check, "n\n"+c.want)
			if everything(t, f.GitDir) != gitDir {
				t.Error("the repository was written to")
			}
		})
	}
}

func TestRestoreRefusesLaterEdits(t *testing.T) {
	f := setUp(t, baseRepo)
	before := f.snap()
	f.sh("(echo top; seq 20) >a.txt; echo n >new")
	after := f.snap()
	f.sh("echo later >>a.txt")
	if _, err := f.Restore(t.Context(), after, before); !fault.Is(err, MergeConflict) {
		t.Errorf("err = %v", err)
	}
	f.want("cat new; tail -1 a.txt", "n\nlater")
}

func TestRestoreSparesFilesThatWereIgnored(t *testing.T) {
	f := setUp(t, baseRepo, "echo KEY >.env; mkdir logs; echo old >logs/old.log")
	before := f.snap()
	if got := must(f.Ignored(before)); !slices.Equal(got, []string{".env", "logs/old.log"}) {
		t.Errorf("ignored = %q", got)
	}
	f.sh("rm .gitignore; echo new >logs/new.txt; " + commit)
	done := must(f.Restore(t.Context(), f.snap(), before))
	f.want("cat .env logs/*", "KEY\nold")
	if !slices.Equal(done.Kept, []string{".env", "logs/old.log"}) || f.sh("git rev-list --count HEAD") != "2" {
		t.Errorf("kept = %q", done.Kept)
	}
}

func TestDamagedBlobIsNeverWritten(t *testing.T) {
	f := setUp(t, "echo 1 >a; echo 2 >b")
	before := f.snap()
	f.sh("echo x >$(grep -rlx 2 ../state/blobs); echo 3 >a; echo 4 >b")
	if _, err := f.Restore(t.Context(), f.snap(), before); !fault.Is(err, SnapshotLost) {
		t.Errorf("err = %v", err)
	}
	f.want("cat a b; ls -A", "3\n4\na\nb")
}

// scramble makes random edits among a few names that keep colliding.
func scramble(r *rand.Rand, root string) {
	for range 1 + r.IntN(8) {
		path := root
		for range 1 + r.IntN(3) {
			_ = os.Mkdir(path, 0o777)
			path = filepath.Join(path, []string{"a", "a.b", "c d"}[r.IntN(3)])
		}
		switch r.IntN(6) { // an edit that the folder's shape forbids just fails
		case 0:
			_ = os.RemoveAll(path)
		case 1:
			_ = os.RemoveAll(path)
			_ = os.Symlink("/nonexistent/"+fmt.Sprint(r.IntN(3)), path)
		case 2:
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				_ = os.Chmod(path, info.Mode()^0o111)
			}
		default:
			_ = os.RemoveAll(path)
			_ = os.WriteFile(path, []byte(strings.Repeat("line\n", r.IntN(4))), 0o644)
		}
	}
}

func TestRestoreIsExactAndResumesAfterAnyStep(t *testing.T) {
	f := setUp(t)
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		before, was := f.snap(), everything(t, f.Root)
		scramble(r, f.Root)
		after, became := f.snap(), everything(t, f.Root)
		if (was == became) != (before.Content == after.Content) {
			t.Fatalf("round %d: the fingerprint disagrees with the folder:\n%s\n%s", round, was, became)
		}

		// Do what a process that was killed partway would have done.
		m := &merger{w: f.Workspace, from: must(f.source(after)), to: must(f.source(before))}
		if err := m.plan(t.Context()); err != nil {
			t.Fatal(err)
		}
		steps := m.ordered()
		for _, step := range steps[:r.IntN(len(steps)+1)] {
			if err := m.replace(t.Context(), step.path, step.old, step.new); err != nil {
				t.Fatal(err)
			}
		}

		must(f.Restore(t.Context(), after, before))
		if got := everything(t, f.Root); got != was {
			t.Fatalf("round %d: undo left\n%swant\n%s", round, got, was)
		}
		must(f.Restore(t.Context(), before, after))
		if got := everything(t, f.Root); got != became {
			t.Fatalf("round %d: redo left\n%swant\n%s", round, got, became)
		}
	}
}

func TestAKillAmongEmptiedFoldersLeavesNone(t *testing.T) {
	f := setUp(t, baseRepo)
	before := f.snap()
	f.sh("mkdir -p a/b/c; echo >a/b/c/new")
	after := f.snap()
	f.sh("rm -r a/b/c")
	if err := f.ClearDrafts(after, before); err != nil {
		t.Fatal(err)
	}
	f.want("test -e a || echo gone", "gone")
}

func TestMergeOutsideASparseCheckout(t *testing.T) {
	f := setUp(t, baseRepo, "git sparse-checkout set docs")
	base := f.snap()
	iso := f.isolate(must(f.SnapshotOf(t.Context(), "HEAD")))
	iso.sh("mkdir src; echo c >src/b.txt")
	result := iso.snap()
	must(f.Merge(t.Context(), base, result))
	f.want("cat src/b.txt", "c")
	must(f.Restore(t.Context(), result, base))
	f.want("cat src/b.txt", "b")
}
