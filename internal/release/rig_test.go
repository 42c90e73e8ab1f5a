package release_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/reins/reins/internal/surface/cli"
	"github.com/reins/reins/internal/testenv"
	"github.com/reins/reins/internal/testenv/modeltest"
)

const (
	module = "github.com/reins/reins"
	top    = "../.."
)

var (
	update = flag.Bool("update", false, "record additions to the promises, and rewrite the generated references")
	afresh = flag.Bool("afresh", false, "like -update, but forget what was promised; only before the first release")
)

// The test binary doubles as reins and as [documents], under those names.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "reins":
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	case "documents":
		must(0, documents(os.Args[1:]))
		os.Exit(0)
	}
	modeltest.Isolate()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(path string) string { return string(must(os.ReadFile(path))) }

// behind reports a generated file that lacks an addition. That breaks nothing, so
// it fails only in CI.
func behind(t *testing.T, path, detail string) {
	t.Helper()
	report := t.Logf
	if testenv.Strict() {
		report = t.Errorf
	}
	report("%s is behind the code. Run `go test ./internal/release -update` and commit the result.\n%s", path, detail)
}

// A rig is a user's machine: a home, a project, and programs in bin.
type rig struct {
	t    *testing.T
	root string
	env  []string
}

// newRig makes a rig in root, with reins and the scripted agents of testdata/bin.
func newRig(t *testing.T, root string) *rig {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the examples are shell scripts")
	}
	r := &rig{t: t, root: must(filepath.EvalSymlinks(root))}
	check(t, os.CopyFS(r.path("bin"), os.DirFS("testdata/bin")))
	if self := must(os.Executable()); os.Link(self, r.path("bin/reins")) != nil {
		check(t, os.WriteFile(r.path("bin/reins"), must(os.ReadFile(self)), 0o755))
	}
	check(t, os.MkdirAll(r.path("home"), 0o700))
	check(t, os.MkdirAll(r.path("shop"), 0o755))
	r.env = []string{
		"PATH=" + r.path("bin") + ":" + os.Getenv("PATH"), "HOME=" + r.path("home"), "USER=someone",
		"REINS_HOME=" + r.path("reins"), "REINS_OWNER=someone", "REINS_BACKGROUND=off", "REINS_SANDBOX_MODE=off",
		"REINS_RUN_ALLOWLIST=claude-code,codex", "ANTHROPIC_API_KEY=dummy-model-key", "OPENAI_API_KEY=dummy-model-key",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), program, args...)
	cmd.Dir, cmd.Env = r.path("shop"), r.env
	return cmd
}

// sh runs a script in the project, and returns its standard output.
func (r *rig) sh(script string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := r.command("sh", "-ec", script)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s\n%v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}
