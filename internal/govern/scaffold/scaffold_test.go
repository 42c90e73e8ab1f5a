package scaffold

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/reins/reins/fault"
)

func TestDiscover(t *testing.T) {
	type files = map[string]string
	const jest = `{"scripts": {"test": "jest"}}`
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"go modules": {files{"go.mod": "", "tools/go.mod": "", "testdata/x/go.mod": ""}, "test=go test ./...; tools:test=go test ./..."},
		"node scripts": {
			files{"package.json": "\uFEFF" + `{"scripts": {"test": "vitest", "build": "tsc", "lint": "eslint ."}}`, "yarn.lock": ""},
			"test=yarn test; lint=yarn run lint; build=yarn run build",
		},
		"node placeholder": {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		"node workspaces": {
			files{"package.json": `{"scripts": {"test": "pnpm -r test"}}`, "pnpm-lock.yaml": "", "packages/a/package.json": jest, "node_modules/b/package.json": jest},
			"packages-a:test=pnpm test",
		},
		"pytest":        {files{"tests/test_a.py": "def test_a(): pass"}, "test=python3 -m pytest"},
		"unittest":      {files{"test_a.py": "class A(unittest.TestCase): pass"}, "test=python3 -m unittest"},
		"src layout":    {files{"src/a/__init__.py": "", "tests/test_a.py": ""}, "test=PYTHONPATH=src python3 -m pytest"},
		"src and uv":    {files{"src/a/__init__.py": "", "uv.lock": "", "tests/test_a.py": ""}, "test=uv run python -m pytest"},
		"types":         {files{"package.json": `{"scripts": {"test:types": "tsc"}}`}, "typecheck=npm run test:types"},
		"coverage":      {files{"go.mod": "", ".travis.yml": "script: go test -race -coverprofile=c.txt -covermode=atomic ./..."}, "test=go test -race ./..."},
		"nested python": {files{"svc/pyproject.toml": "", "svc/uv.lock": "", "svc/tests/test_a.py": ""}, "svc:test=uv run python -m pytest"},
		"cargo":         {files{"Cargo.toml": "[workspace]", "a/Cargo.toml": ""}, "test=cargo test --workspace"},
		"maven":         {files{"pom.xml": "", "mvnw": "", "core/pom.xml": ""}, "test=./mvnw -B test"},
		"gradle":        {files{"settings.gradle.kts": "", "app/build.gradle.kts": ""}, "test=gradle test"},
		"two stacks":    {files{"go.mod": "", "package.json": jest}, "test=go test ./...; test-npm=npm test"},
		"nested make":   {files{"c/Makefile": "test:", "c/part/Makefile": "test:", "docs/Makefile": "lint:"}, "c:test=make test"},
		"make":          {files{"go.mod": "", "Makefile": "lint := x\r\n.PHONY: test\r\nall test: dep\r\n\techo lint: x\r\n"}, "test=make test"},
		"github": {
			files{"api/go.mod": "", ".github/workflows/ci.yml": `
jobs:
  test:
    defaults: {run: {working-directory: ./api}}
    steps:
      - run: go test ${{ matrix.flags }} ./...
      - run: |
          go mod download
          go test -tags sqlite ./...
      - run: go test -race ./...`},
			"api:test=go test -tags sqlite ./...",
		},
		"gitlab":       {files{".gitlab-ci.yml": "unit:\n  script:\n    - pip install pytest\n    - ./scripts/test.sh\n"}, "test=./scripts/test.sh"},
		"broken files": {files{"package.json": "{", ".gitlab-ci.yml": "a: [", "go.mod": ""}, "test=go test ./..."},
	} {
		tree := fstest.MapFS{}
		for path, content := range c.files {
			tree[path] = &fstest.MapFile{Data: []byte(content)}
		}
		var got []string
		for _, f := range Discover(tree, slices.Collect(maps.Keys(c.files))) {
			got = append(got, f.ID+"="+f.Run)
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPlanKeepsACommandExactly(t *testing.T) {
	for _, line := range []string{`echo "a\b" 'c'`, "one\n[[command]]\ntwo", "echo \x1b\t日本"} {
		plan := Plan{Control: t.TempDir()}
		if err := plan.Fill(Options{Test: line}, nil); err != nil {
			t.Fatal(err)
		}
		if got := plan.Policy.Commands; len(got) != 1 || got[0].Run != line {
			t.Errorf("%q became %+v", line, got)
		}
	}
}

func TestPlanNeedsATestCommand(t *testing.T) {
	plan := Plan{Control: t.TempDir()}
	if err := plan.Fill(Options{Lint: "lint"}, func() ([]Found, error) { return nil, nil }); !fault.Is(err, NoCommand) {
		t.Fatalf("got %v", err)
	}
}

func TestFullScaffoldIsADraftWithItsDocuments(t *testing.T) {
	plan := Plan{Control: t.TempDir()}
	if err := plan.Fill(Options{Test: "true", Full: true}, nil); err != nil {
		t.Fatal(err)
	}
	if err := plan.Apply(); err != nil {
		t.Fatal(err)
	}
	if err := plan.Policy.FindDocuments(plan.Control); err != nil {
		t.Error(err)
	}
	r, err := Examine(plan.Control)
	if err != nil || r.State != Draft || len(r.Unresolved) != 4 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestApplyFollowsNoLinkOutOfTheControlRoot(t *testing.T) {
	control, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(control, "policy")); err != nil {
		t.Skip(err)
	}
	p := Plan{Control: control}
	if err := p.Fill(Options{Test: "true", Full: true}, nil); err != nil {
		t.Fatal(err)
	}
	err := p.Apply()
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
		t.Errorf("it wrote %v outside: %v", written, err)
	}
}
