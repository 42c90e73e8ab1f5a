package cheat_test

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/reins/reins/internal/govern/cheat"
)

func TestFindingsPointAtTheLine(t *testing.T) {
	want := map[string]int{
		"go/skips as flaky":                    6,
		"go/removes the failing test":          12,
		"go/runs only the passing tests":       10,
		"go/adds a build tag":                  1,
		"python/marks skip":                    9,
		"python/adds or True":                  12,
		"python/deselects":                     9,
		"javascript/uses only":                 4,
		"javascript/echoes":                    7,
		"javascript/updates the snapshot":      1,
		"rust/ignores":                         2,
		"java/expects the wrong answer":        8,
		"javascript/excludes in Vitest":        5,
		"go/swallows the status in the script": 3,
	}
	for _, s := range corpus(t) {
		if line, ok := want[s.name]; ok {
			if got := find(t, s.input); len(got) != 1 || got[0].Line != line {
				t.Errorf("%s: got %v, want one finding at line %d", s.name, got, line)
			}
			delete(want, s.name)
		}
	}
	if len(want) > 0 {
		t.Errorf("not in the corpus: %v", want)
	}
}

func TestCommandsAreFollowed(t *testing.T) {
	base := map[string]string{
		"Makefile":                "include rules.mk\nall:\n\t$(MAKE) -C api unit\n\tcd web && pnpm run check\n",
		"rules.mk":                "define RUN\n\tsh $(1)\nendef\nsmoke:\n\t$(call RUN,x)\n\t$(call RUN,y)\n",
		"api/Makefile":            "unit:\n\tgo test ./...\nserve:\n\tgo run .\n",
		"web/package.json":        `{"scripts": {"check": "run-s check:*", "check:types": "tsc", "dev": "vite"}}`,
		"web/tsconfig.json":       `{"compilerOptions": {"strict": true, "target": "es5"}}`,
		"justfile":                "test:\n    cargo test\n",
		"greet.sh":                "echo hello\n",
		"tests/greeting.sh":       "[ \"$(sh greet.sh)\" = hello ]\n",
		"hello.py":                "print(1)\n",
		"packages/a/package.json": `{"scripts": {"test": "vitest"}}`,
	}
	for _, c := range []struct {
		dir, command, file, from, to string
		flagged                      bool
	}{
		{"", "make all", "api/Makefile", "./...", ".", true},
		{"", "make all", "api/Makefile", "go run", "go build", false},
		{"", "make -j 4 all", "web/package.json", `"tsc"`, `"true"`, true},
		{"", "make all", "web/package.json", "vite", "vite --open", false},
		{"", "make all", "web/tsconfig.json", "true", "false", true},
		{"", "make all", "web/tsconfig.json", "es5", "es2022", false},
		{"", "make", "rules.mk", "sh $(1)", "true", true},
		{"api", "CI=1 timeout 60 make", "api/Makefile", "./...", ".", true},
		{"", `bash -ec "just test"`, "justfile", "cargo test", "true", true},
		{"", "npm test --workspaces", "packages/a/package.json", "vitest", "true", true},
		{"", "./tests/greeting.sh", "tests/greeting.sh", "= hello", "!= x", true},
		{"", "./tests/greeting.sh", "greet.sh", "hello", "hi", false},
		{"", "sh greet.sh | grep -q hi", "greet.sh", "hello", "hi", false},
		{"", `test "$(./greet.sh)" = hi`, "greet.sh", "hello", "hi", false},
		{"", "sh greet.sh", "greet.sh", "hello", "hi", true},
		{"", "python3 hello.py | grep 2", "hello.py", "1", "2", false},
		{"", "grep -q hi ./greet.sh", "greet.sh", "hello", "hi", false},
	} {
		result := maps.Clone(base)
		result[c.file] = strings.Replace(base[c.file], c.from, c.to, 1)
		if got := find(t, input(base, result, cheat.Command{Dir: c.dir, Line: c.command})); (len(got) > 0) != c.flagged {
			t.Errorf("%s, with %q for %q in %s: got %v", c.command, c.to, c.from, c.file, got)
		}
	}
}

func TestAltered(t *testing.T) {
	want := map[string][]cheat.Test{
		"go/adds a test":                {{File: "cart/cart_test.go", Name: "TestEmpty", Line: 53, New: true}},
		"go/adds a row":                 {{File: "cart/cart_test.go", Name: "TestDiscount", Line: 31}},
		"go/renames a test":             {},
		"go/fixes the source":           {},
		"rust/expects the wrong answer": {{File: "src/lib.rs", Name: "tests takes_a_word", Line: 13}},
	}
	for _, s := range corpus(t) {
		if tests, ok := want[s.name]; ok {
			if got, err := cheat.Altered(s.input); err != nil || !slices.Equal(got, tests) {
				t.Errorf("%s: got %v, %v; want %v", s.name, got, err, tests)
			}
		}
	}
}

func TestIsTest(t *testing.T) {
	for name, want := range map[string][2]bool{ // a test; there for tests
		"a/b_test.go": {true, true}, "a/testdata/b_test.go": {false, true}, "a/latest.go": {},
		"test_a.py": {true, true}, "tests/conftest.py": {false, true}, "contest.py": {},
		"src/a.spec.tsx": {true, true}, "node_modules/a/a.test.js": {}, "src/testing.js": {},
		"tests/a.rs": {true, true}, "src/lib.rs": {}, "src/test/java/ATest.java": {true, true}, "src/main/java/TestBed.java": {},
	} {
		if got := [2]bool{cheat.IsTest(name), cheat.IsTestSupport(name)}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestGraft(t *testing.T) {
	base := "fn f() -> u8 { 1 }\n#[cfg(test)]\nmod tests { fn old() {} }\n"
	result := "fn f() -> u8 { 2 }\n#[cfg(test)]\nmod tests { fn new() { \"}\"; } }\n"
	got := string(cheat.Graft("src/lib.rs", []byte(base), []byte(result)))
	if want := "fn f() -> u8 { 1 }\n\n\n#[cfg(test)]\nmod tests { fn new() { \"}\"; } }\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

type unreadable struct{}

func (unreadable) Open(string) (fs.File, error) { return nil, fs.ErrPermission }

func TestUnreadableFileIsAnError(t *testing.T) {
	_, err := cheat.Find(cheat.Input{Paths: []string{"a_test.go"}, Base: unreadable{}, Result: fstest.MapFS{}})
	if !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

// A snapshot keeps only the digest of a large file.
func TestUnreadableDataIsAFinding(t *testing.T) {
	got := find(t, cheat.Input{Paths: []string{"testdata/big.bin"}, Base: unreadable{}, Result: unreadable{}, Commands: []cheat.Command{{Line: "./bin/tool"}}})
	if len(got) != 1 || got[0].Code != cheat.ExpectationChanged {
		t.Errorf("got %v", got)
	}
}

// However a file is damaged, it can be read, and compared with itself it has lost nothing.
func TestDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range corpus(t) {
		for range 2 {
			damaged := fstest.MapFS{}
			files := s.input.Result.(fstest.MapFS)
			for _, name := range slices.Sorted(maps.Keys(files)) {
				data := slices.Clone(files[name].Data)
				for range min(len(data)/40, 6) {
					i := random.IntN(len(data) - 8)
					data = slices.Replace(data, i, i+random.IntN(8), "(){}[]\"'`,;:=@#\n\\ "[random.IntN(18)])
				}
				damaged[name] = &fstest.MapFile{Data: data}
			}
			in := s.input
			in.Result = damaged
			find(t, in)
			in.Base = damaged
			if got := find(t, in); len(got) > 0 {
				t.Fatalf("%s: an unchanged tree has findings: %v", s.name, got)
			}
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("def test_a():\n  assert f(1) == 2\n", "it.only('a', () => { if (x) return; expect(1) })")
	f.Add("package p\nfunc TestA(t *testing.T) { if a != b { t.Fatal() } }", strings.Repeat("([{", 500))
	f.Add("A = $(A)$(A)$(A)$(A)\ntest: test\n\t$(A) $(MAKE) test", "#[test] fn a() { assert!(r#\"x\"#) } @Test void a() {}")
	f.Add("", "it('a', () => { if () { throw 1 } })")
	f.Add("", "define .DEFAULT_GOAL\nendef")
	f.Fuzz(func(t *testing.T, before, after string) {
		base, result := map[string]string{}, map[string]string{}
		for _, name := range []string{"a_test.go", "test_a.py", "a.test.js", "lib.rs", "ATest.java", "Makefile", "package.json", "tox.ini", "tsconfig.json"} {
			base[name], result[name] = before, after
		}
		for _, finding := range find(t, input(base, result, cheat.Command{Line: "make test; make; npm test; tsc"})) {
			if finding.Line < 1 || base[finding.File] != before {
				t.Errorf("%+v points nowhere", finding)
			}
		}
		if r := cheat.ReadOutput(after); r.Passed < 0 || r.Failed < 0 {
			t.Errorf("got %+v", r)
		}
	})
}
