package workspace

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/reins/reins/fault"
)

func TestSnapshotOutlivesTheRepository(t *testing.T) {
	f := setUp(t, baseRepo, "echo work >draft; chmod 600 draft")
	var saved [2]Snapshot
	if err := json.Unmarshal(must(json.Marshal([]Snapshot{f.snap(), must(f.SnapshotOf(t.Context(), "HEAD"))})), &saved); err != nil {
		t.Fatal(err)
	}
	f.sh("rm -rf .git * .gitignore")
	if err := f.Prune(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, s := range saved {
		dir := t.TempDir()
		if err := f.Export(t.Context(), s, dir); err != nil {
			t.Fatal(err)
		}
		if got := must(must(Open(t.Context(), dir, t.TempDir())).Fingerprint(t.Context())); got.Content != s.Content {
			t.Errorf("the export differs:\n%s", everything(t, dir))
		}
	}
}

func TestPruneFreesOnlyWhatIsReleased(t *testing.T) {
	f := setUp(t, "echo shared >a; echo secret >b")
	first, twin := f.snap(), f.snap()
	f.sh("rm b")
	second := f.snap()
	for _, c := range []struct {
		release Snapshot
		left    string
	}{{first, "secret shared"}, {first, "secret shared"}, {twin, "shared"}, {second, ""}} {
		if err := f.Release(c.release); err != nil {
			t.Fatal(err)
		}
		if err := f.Prune(t.Context()); err != nil {
			t.Fatal(err)
		}
		f.want("find ../state/blobs -type f -exec cat {} + | sort | xargs", c.left)
	}
	if _, err := f.FS(first); !fault.Is(err, SnapshotLost) {
		t.Errorf("a pruned snapshot: %v", err)
	}
	if got := must(fs.ReadFile(must(f.FS(f.snap())), "a")); string(got) != "shared\n" {
		t.Errorf("after pruning, a new snapshot has %q", got)
	}
}

func TestReleaseTidiesDaily(t *testing.T) {
	f := setUp(t, "echo held >a")
	f.snap()
	for _, script := range []string{"echo old >a", "echo latest >a; touch -t 200001010000 ../state/cache/tidied"} {
		f.sh(script)
		if err := f.Release(f.snap()); err != nil {
			t.Fatal(err)
		}
	}
	f.want("cat ../state/blobs/*/* | sort | xargs", "held latest")
}

func TestChangesAndDiff(t *testing.T) {
	f := setUp(t, baseRepo, "echo gone >gone; git config diff.noprefix true")
	before := f.snap()
	iso := f.isolate(before)
	f.sh(`mv a.txt moved.txt; echo 21 >>moved.txt; rm gone; chmod +x src/b.txt; printf '\0\1' >'b "in"'; ln -s src link; ` + commit)
	after := f.snap()
	if got, want := f.changed(before, after), `added b "in", deleted gone, added link, renamed a.txt moved.txt, modified src/b.txt`; got != want {
		t.Errorf("changes = %s, want %s", got, want)
	}
	patch := must(os.Create(filepath.Join(iso.Root, "..", "patch")))
	defer patch.Close()
	if err := f.Diff(t.Context(), before, after, patch); err != nil {
		t.Fatal(err)
	}
	iso.sh("git apply ../patch")
	if got := iso.snap(); got.Content != after.Content {
		t.Errorf("the patch leaves: %s", f.changed(got, after))
	}
}

func TestView(t *testing.T) {
	f := setUp(t, "mkdir -p a/b a.d; echo 1 >a/b/c; echo 2 >a.txt; echo 3 >a.d/e; echo 4 >a0")
	view := must(f.FS(f.snap()))
	f.sh("rm -r a")
	if err := fstest.TestFS(view, "a/b/c", "a.txt", "a.d/e", "a0"); err != nil {
		t.Error(err)
	}
}

func TestHugeFileIsKnownByItsDigest(t *testing.T) {
	f := setUp(t, "touch huge")
	if err := os.Truncate(filepath.Join(f.Root, "huge"), MaxKept+1); err != nil {
		t.Fatal(err)
	}
	before := f.snap()
	f.want("find ../state -size +1024", "")
	f.sh("echo small >huge; echo n >new")
	after := f.snap()
	var diff strings.Builder
	if err := f.Diff(t.Context(), before, after, &diff); err != nil || !strings.Contains(diff.String(), "-(content not kept") {
		t.Errorf("diff: %v\n%s", err, &diff)
	}
	if _, err := f.Restore(t.Context(), after, before); !fault.Is(err, SnapshotLost) {
		t.Errorf("Restore: %v", err)
	}
	if f.fingerprint() != after.Fingerprint {
		t.Error("the failed restore was not taken back")
	}
}

func TestIsolate(t *testing.T) {
	f := setUp(t, baseRepo, `printf '\357\273\277.env\r\nlocal/\r\n' >.worktreeinclude; git tag v1; `+commit,
		"echo KEY=1 >.env; chmod 600 .env; mkdir local; echo l >local/l; echo x >x.log; echo mine >>a.txt; echo f >f.log; git add -f f.log")
	user := everything(t, f.Root)
	base := must(f.SnapshotOf(t.Context(), "HEAD"))
	iso := f.isolate(base)
	iso.want("ls -l .env | cut -c1-10; cat local/l; ls; git describe --tags --abbrev=0", "-rw-------\nl\na.txt\nlocal\nsrc\nv1")
	iso.sh("echo KEY=2 >.env; : >.gitignore; echo c >src/b.txt; git checkout -qb agent; " + commit + "; git gc -q")
	result := iso.snap()
	if got := f.changed(base, result); got != "modified .gitignore, modified src/b.txt" {
		t.Errorf("changes = %s", got)
	}
	dirty := f.snap()
	if second := f.isolate(dirty); second.fingerprint().Content != dirty.Content {
		t.Errorf("the copy of uncommitted work differs: %s", f.changed(dirty, second.snap()))
	}
	if err := f.Remove(); !fault.Is(err, fault.Conflict) || everything(t, f.Root) != user {
		t.Fatalf("the user's checkout changed; Remove said %v", err)
	}
	iso.sh("chmod 500 src")
	if err := iso.Remove(); err != nil {
		t.Fatal(err)
	}
	must(f.Merge(t.Context(), base, result))
	f.want("cat src/b.txt .env; tail -1 a.txt; git branch; ls "+filepath.Dir(iso.Root), "c\nKEY=1\nmine\n* main")
}

func TestIsolatePlainFolder(t *testing.T) {
	f := setUp(t, "echo a >a; echo .env | tee .gitignore >.worktreeinclude; echo k >.env; git init -q inner; echo i >inner/i")
	base := f.snap()
	iso := f.isolate(base)
	iso.want("echo b >a; git diff --name-only; cat .env", "a\nk")
	must(f.Merge(t.Context(), base, iso.snap()))
	f.want("cat a inner/i; test ! -e .git", "b\ni")
}

func TestAFolderThatIsGoneLeavesNothingBehind(t *testing.T) {
	f := setUp(t, "echo a >a")
	base := f.snap()
	clone := must(f.Clone(t.Context(), filepath.Join(t.TempDir(), "clone"), base))
	clone.remember(nil)
	if err := errors.Join(f.Release(must(clone.Snapshot(t.Context()))), RemoveAll(clone.Root)); err != nil {
		t.Fatal(err)
	}
	f.sh("find ../state/cache -type f -exec touch -t 202001010000 {} +")
	if err := f.Release(base); err != nil {
		t.Fatal(err)
	}
	f.want("find ../state -name "+nameFor(clone.Root), "")
}

func TestEveryCopyHasTheNestedRepositories(t *testing.T) {
	f := setUp(t, "for r in a b c; do git init -q $r; echo $r >$r/f; done")
	base := f.snap()
	for range 2 {
		f.isolate(base).want("ls -d */.git", "a/.git\nb/.git\nc/.git")
	}
}

func FuzzTreeDecoding(f *testing.F) {
	f.Add(string((&tree{files: []file{{path: "a", mode: regular, size: 3, perm: 0o644, sparse: true}},
		checkouts: []checkout{{"lib/", "abc", "/git"}}, ignored: []string{"out/"}}).encode()))
	f.Add(treeFormat + "\xff\xff\xff\xff\xff\xff\xff\x7f")
	f.Fuzz(func(t *testing.T, data string) {
		if first, ok := decodeTree(data); ok {
			if second, ok := decodeTree(string(first.encode())); !ok || !reflect.DeepEqual(first, second) {
				t.Errorf("%+v came back as %+v", first, second)
			}
		}
	})
}
