package suite

import (
	"strings"
	"testing"

	"github.com/reins/reins/internal/govern/policy"
)

const sample = `version: 1
harnesses: [Codex, "native:ollama:qwen3"]
models: [small, large]
memory: [On, off]
tasks:
  - id: one
    prompt: Mend it.
    base: 1234e56
    verify: make test
`

func TestMatrix(t *testing.T) {
	s, err := parse("dir/nightly.yaml", []byte(strings.ReplaceAll(sample, "\n", "\r\n")+"---\n"))
	if err != nil {
		t.Fatal(err)
	}
	got := []string{s.Name, s.Tasks[0].Base}
	arms, _ := s.arms()
	for _, a := range arms {
		got = append(got, a.Name)
	}
	if strings.Join(got, " ") != "nightly 1234e56 codex:small+memory codex:small codex:large+memory codex:large native:ollama:qwen3+memory native:ollama:qwen3" {
		t.Error(got)
	}
}

func TestFlawsNameTheirLine(t *testing.T) {
	for _, c := range [][3]string{
		{"version: 1", "version: 2\nfuture: x", "s:1: version: format 2 is newer"},
		{"version: 1", "name: x", "s:1: version: a suite starts"},
		{"On,", "warm,", `s:4: memory: "warm"`},
		{"models: [small, large]", "models: small", "s:3: a list is needed"},
		{"tasks:", "repeats: many\ntasks:", "s:5: a whole number"},
		{"tasks:", "timeout: soon\ntasks:", "s:5: timeout: give a positive time"},
		{"verify:", "verfy:", "s:9: verfy: there is no such key"},
		{"make test", `""`, "s:9: verify: nothing grades"},
		{"id: one", "id: ../one", "s:6: id:"},
		{"make test", "x\n  -\n  - {id: ONE, prompt: p, verify: v}", "s:11: id: an earlier task"},
		{"make test", "x\n    fix: a\n    tests: [../a]", "s:11: tests: give paths"},
		{"make test", "x\n---\nversion: 1", "s:10: a file holds one suite"},
		{"Mend it.", "Mend: it", "s:7: mapping values"},
	} {
		if _, err := parse("s", []byte(strings.Replace(sample, c[0], c[1], 1))); err == nil || !strings.HasPrefix(err.Error(), c[2]) {
			t.Errorf("%q gave %v, want %s", c[1], err, c[2])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("version: 1\n<<: {tasks: [{id: a}]}")
	f.Fuzz(func(t *testing.T, file string) {
		if s, err := parse("s", []byte(file)); err == nil && (len(s.Tasks) == 0 || s.Tasks[0].Prompt == "") {
			t.Errorf("%+v was accepted", s)
		}
	})
}

func TestNarrowKeepsFileNamesAsWords(t *testing.T) {
	got := narrow(policy.Command{Run: "python3 -m pytest", Dir: "api/"}, []string{"api/tests/test_$(x) y.py", "api/tests/data.json", "web/test_z.py"})
	if got != "python3 -m pytest 'tests/test_$(x) y.py'" {
		t.Error(got)
	}
	got = narrow(policy.Command{Run: "make test"}, []string{"b/y_test.go", "a_test.go", "b/testdata/z_test.go", "b/x_test.go"})
	if got != "go test ./ ./b/" {
		t.Error(got)
	}
}
