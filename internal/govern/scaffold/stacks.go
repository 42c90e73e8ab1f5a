package scaffold

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/reins/reins/internal/govern/policy"
)

func (p project) golang(dir string) []Found {
	source := p.first(dir, "go.mod")
	if source == "" {
		return nil
	}
	return []Found{command(test, "go test ./...", source)}
}

func (p project) node(dir string) (found []Found) {
	source := p.first(dir, "package.json")
	var manifest struct {
		Scripts        map[string]string `json:"scripts"`
		PackageManager string            `json:"packageManager"`
	}
	if source == "" || json.Unmarshal([]byte(p.read(source)), &manifest) != nil {
		return nil
	}
	locks := []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json"}
	manager, _, _ := strings.Cut(manifest.PackageManager, "@")
	if !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager) {
		manager = "npm"
		if lock := path.Base(cmp.Or(p.first(dir, locks...), p.above(dir, locks...))); slices.Contains(locks[:4], lock) {
			manager = lock[:strings.IndexAny(lock, "-.")]
		}
	}
	for _, s := range [][2]string{{test, "test"}, {lint, "lint"}, {typecheck, "typecheck"}, {typecheck, "type-check"}, {typecheck, "test:types"}, {build, "build"}} {
		kind, script := s[0], manifest.Scripts[s[1]]
		if script == "" || strings.Contains(script, "no test specified") || strings.Contains(script, "--fix") {
			continue
		}
		if fansOut(script) && p.hasPackagesBelow(dir) {
			continue // each package gets its own command, chosen by what changed
		}
		line := manager + " run " + s[1]
		if kind == test && manager != "bun" {
			line = manager + " test"
		}
		found = append(found, command(kind, line, source))
	}
	return found
}

// fansOut reports whether a script only runs its namesake in other packages.
func fansOut(script string) bool {
	return policy.Words(script).Find("workspaces", "ws", "pnpm r", "recursive", "turbo", "lerna") != "" && !strings.Contains(script, "&&")
}

func (p project) hasPackagesBelow(dir string) bool {
	for file := range p.files {
		if path.Base(file) == "package.json" && path.Dir(file) != dir && (dir == "." || strings.HasPrefix(file, dir+"/")) {
			return true
		}
	}
	return false
}

func (p project) python(dir string) []Found {
	manifests := []string{"pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini"}
	source := p.first(dir, manifests...)
	if source == "" && dir != "." {
		return nil
	}
	var tests []string
	for file := range p.files {
		name := path.Base(file)
		isTest := strings.HasPrefix(name, "test_") && path.Ext(name) == ".py" || strings.HasSuffix(name, "_test.py")
		if isTest && path.Dir(cmp.Or(p.above(file, manifests...), ".")) == dir {
			tests = append(tests, file)
		}
	}
	slices.Sort(tests)
	usesPytest := path.Base(source) == "pytest.ini" || source != "" && strings.Contains(p.read(source), "pytest")
	if len(tests) == 0 && !usesPytest {
		return nil
	}

	python := "python3"
	if _, err := fs.Stat(p.tree, path.Join(dir, ".venv/bin/python")); err == nil {
		python = ".venv/bin/python"
	}
	switch {
	case p.first(dir, "uv.lock") != "":
		python = "uv run python"
	case p.first(dir, "poetry.lock") != "":
		python = "poetry run python"
	}
	line := python + " -m pytest"
	// The standard library's runner serves if it would find every test.
	if !usesPytest && !slices.ContainsFunc(tests, func(file string) bool { return !p.unittestFinds(dir, file) }) {
		line = python + " -m unittest"
	}
	f := command(test, line, path.Join(dir, "pyproject.toml"))
	if f.Source = source; source == "" {
		f.Source = tests[0]
	}
	return []Found{f}
}

// importPath returns what lets the machine's own Python find a package that is kept
// in src. Without it the tests would find none, or an installed release.
func (p project) importPath(f Found) string {
	if !slices.Contains([]string{"python", "python3", "pytest"}, program(f.Run)) {
		return ""
	}
	if code, _ := fs.Glob(p.tree, path.Join(f.Dir, "src/*/__init__.py")); len(code) == 0 {
		return ""
	}
	return "PYTHONPATH=src "
}

func (p project) unittestFinds(dir, file string) bool {
	for folder := path.Dir(file); folder != dir; folder = path.Dir(folder) {
		if !p.files[path.Join(folder, "__init__.py")] {
			return false
		}
	}
	code := p.read(file)
	return strings.HasPrefix(path.Base(file), "test_") && strings.Contains(code, "TestCase") && !strings.Contains(code, "\ndef test")
}

func (p project) rust(dir string) []Found {
	source := p.first(dir, "Cargo.toml")
	switch {
	case source == "":
		return nil
	case strings.Contains(p.read(source), "[workspace"):
		return []Found{command(test, "cargo test --workspace", source)}
	case strings.Contains(p.read(p.above(dir, "Cargo.toml")), "[workspace"):
		return nil
	}
	return []Found{command(test, "cargo test", source)}
}

// java returns one command for a whole build, whose tool knows its modules.
func (p project) java(dir string) (found []Found) {
	for _, tool := range []struct {
		program, wrapper, args string
		files                  []string
	}{
		{"mvn", "mvnw", " -B test", []string{"pom.xml"}},
		{"gradle", "gradlew", " test", []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}},
	} {
		if source := p.first(dir, tool.files...); source != "" && p.above(dir, tool.files...) == "" {
			if p.first(dir, tool.wrapper) != "" {
				tool.program = "./" + tool.wrapper
			}
			found = append(found, command(test, tool.program+tool.args, source))
		}
	}
	return found
}

func (p project) makefile(dir string) (found []Found) {
	source := p.first(dir, "GNUmakefile", "makefile", "Makefile")
	targets := map[string]bool{}
	for line := range strings.Lines(p.read(source)) {
		names, rest, isRule := strings.Cut(line, ":")
		if isRule && !strings.ContainsAny(names, "\t#=") && !strings.HasPrefix(strings.TrimLeft(rest, ":"), "=") {
			for name := range strings.FieldsSeq(names) {
				targets[name] = true
			}
		}
	}
	for kind, names := range map[string][]string{test: {"test", "tests", "check"}, lint: {"lint"}, typecheck: {"typecheck"}} {
		if i := slices.IndexFunc(names, func(name string) bool { return targets[name] }); i >= 0 {
			found = append(found, command(kind, "make "+names[i], source))
		}
	}
	return found
}
