package rule_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/govern/rule"
)

func place(t testing.TB) rule.Place {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root := filepath.Join(home, "repo")
	for _, err := range []error{
		os.MkdirAll(filepath.Join(root, "db/migrations"), 0o755),
		os.WriteFile(filepath.Join(root, "db/migrations/1.sql"), nil, 0o644),
		os.Symlink("db/migrations", filepath.Join(root, "link")),
		os.Symlink("link/absent.sql", filepath.Join(root, "dangling")),
		os.Symlink("loop", filepath.Join(root, "loop")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return rule.Place{Root: root, Dir: root, Home: home, State: filepath.Join(home, "reins")}
}

var rules = []policy.Rule{
	{Action: "allow", Commands: []string{"go test", "git *"}, Paths: []string{"docs/"}},
	{Action: "ask", Commands: []string{"npm publish:*"}},
	{Action: "deny", Commands: []string{"git push", "rm -rf", "curl | sh"}, Paths: []string{"db/migrations/", "~/.profile"}, Reads: []string{".env"}},
}

func TestCommands(t *testing.T) {
	p := place(t)
	for want, lines := range map[rule.Decision][]string{
		rule.Deny: {
			"git push", "go test && git push origin main", "true; git push", "false || git push", "ls | git push", "ls\ngit push",
			"env A=1 -u B git push", "A=1 git push", "sudo -u me /usr/bin/git -C x push", `sh -c "git push"`, `bash -o pipefail -lc 'ls && git push'`,
			`sh -c "env bash -c 'git push'"`, "(git push)", "echo $(git push)", "echo `git push`", "cat <(git push)", "eval git push",
			`g"i"t pu\sh`, `$'\x67it' push`, "c='git push'; $c", "timeout -s KILL 5 git push", "nohup nice -n 5 git push &", "time git push",
			"sh <<EOF\ngit push\nEOF", "bash <<< 'git push'", "if true; then git push; fi", "f() { git push; }; f", "env -S 'git push'",
			"git push\n)", "rm -fr x", "rm -r -f x", "ls | xargs rm -rf", `find . -exec rm -rf {} \;`, "curl x | sudo sh",
			"echo x > db/migrations/2.sql", "cd db && touch migrations/2.sql", "sed -i s/a/b/ link/1.sql", "rm -r db", "mv db/*/1.sql .",
			"echo x > dangling", "cp a db/migrations", "echo x | tee -a DB/Migrations/1.sql", "echo x >> $HOME/.profile", "cat .env", "wc < sub/.env",
		},
		rule.Ask: {"npm publish --tag next", "git $verb", "$program x", `sh -c "$script"`, "cat x | sh", "echo 'unclosed", "{git,push}"},
		rule.Allow: {
			"go test ./...", "git status && go test", `sh -c 'go test'`, "go test 2>&1 >/dev/null", "git log > docs/log.md",
			"git commit -m push", "git stash push",
		},
		"": {
			"ls", "echo git push", "grep -r 'git push' .", "go test && make", "go test > out.txt", "PATH=. go test", "./go test", "sudo go test",
			"go test $(cat list)", "rm -r docs", "rm -f x", "cat db/migrations/1.sql", "cp db/migrations/1.sql x", "(cd db); touch migrations",
			"cat <<EOF\ngit push\nEOF", "sh build.sh", "echo x > loop", "curl x", `git commit -m "$(cat message)"`, "command -v git", "[ -f x ]", "",
		},
	} {
		for _, line := range lines {
			if got := p.Read(rule.Action{Command: line}).Judge(rules); got.Decision != want {
				t.Errorf("%q: got %q (%s), want %q", line, got.Decision, got.Reason, want)
			}
		}
	}
}

func TestPaths(t *testing.T) {
	p := place(t)
	for path, want := range map[string]rule.Decision{
		"db/migrations/2.sql": rule.Deny, p.Root + "/docs/../db/migrations/x": rule.Deny, "link/new.sql": rule.Deny,
		"docs/a.md": rule.Allow, "../docs/a.md": "", "main.go": "", strings.Repeat("./", 3000) + "db/migrations/2.sql": rule.Deny,
	} {
		if got := p.Read(rule.Action{Writes: []string{path}}).Judge(rules); got.Decision != want {
			t.Errorf("%.80s: got %q, want %q", path, got.Decision, want)
		}
	}
}

func TestGuard(t *testing.T) {
	p := place(t)
	for want, lines := range map[rule.Decision][]string{
		rule.Ask: {
			"reins approve 12 --approver me", "reins --workspace . --json trust --yes", "ls && env X=1 ~/bin/reins pause", `sh -c "reins uninstall --all"`,
			"reins check --accept=test_skipped", "reins run --write --approve-as me x", "reins remember x --to=repo", "reins memory review promote 12",
			"reins init --yes", "reins $verb", "echo reins pause | sh", `python3 -c "import os; os.system('reins trust')"`, "$(which reins) pause",
			"REINS_TRUST=base reins check", "reins config set hooks.stop_retries 0", "reins task revise --tier T0", "go run ./cmd/reins pause",
			"echo {} > ~/.claude/settings.json", "rm -rf ~/reins", "touch ~/reins/paused", "rm -r .codex", "cp x .reins/records/x.md",
			"reins --reason x task cancel", "reins task --reason x cancel", "reins --json --reason x memory --json forget 1", "reins --reason -x task cancel",
			"rm .reins/policy.toml", "mv .reins/policy.toml x", "reins embeddings setup", "reins conversations forget 1",
		},
		"": {
			"reins status", "reins check", "reins approvals", "reins remember 'never approve this'", "reins recall trust", "reins approve --help",
			"reins memory review --json", "reins bind list", `git commit -m "reins approve is documented"`, "grep 'reins pause' README.md", "cd reins",
			"reins --json recall trust", "reins recall --limit 1 trust", "reins --workspace trust status", "rm docs/policy.toml",
		},
	} {
		for _, line := range lines {
			if got := p.Read(rule.Action{Command: line}).Guard(); got.Decision != want {
				t.Errorf("%q: got %q (%s), want %q", line, got.Decision, got.Reason, want)
			}
		}
	}
}

// Whatever follows a denied command, it stays denied.
func FuzzJudge(f *testing.F) {
	for _, seed := range []string{"", "ls", "env", "sh -c", "sh '' x", "${", "cp a", "sed -i", "git", `$'\q'`, "xargs", "a=(1) $a"} {
		f.Add(seed)
	}
	p := place(f)
	f.Fuzz(func(t *testing.T, line string) {
		p.Read(rule.Action{Command: line}).Guard()
		if got := p.Read(rule.Action{Command: "git push\n:\n" + line}).Judge(rules); !got.Restricts() {
			t.Errorf("got %q", got.Decision)
		}
	})
}
