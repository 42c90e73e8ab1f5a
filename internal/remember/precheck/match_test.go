package precheck

import (
	"slices"
	"testing"

	"github.com/reins/reins/internal/remember/words"
	"github.com/reins/reins/memory"
)

func speaksOf(r memory.Record, calls []call, action, target string) bool {
	m := matcher{calls: calls, action: action, target: target}
	searched := m.split(r.Text).meets(new(words.Splitter).Split(query(calls, action, target)))
	return m.speaksOf(r) && (searched || target != "")
}

func TestWhichCommandsARecordSpeaksOf(t *testing.T) {
	for _, tc := range []struct {
		record       string
		warns, quiet []string
	}{
		{
			"Do not run npm install; use pnpm install.",
			[]string{"npm install", "npm i lodash", "cd web && CI=1 sudo /usr/bin/npm install -D x", `bash -lc "npm install"`, "npm install 'unclosed"},
			[]string{"pnpm install", "npm test", "npm run build", "pip install x", `echo "npm install"`, `git commit -m "drop npm install"`, "ls"},
		},
		{"Never use npm in this repository.", []string{"npm ci", "npm test"}, []string{"pnpm test", "grep npm README.md"}},
		{"npm corrupts the lockfile, so use pnpm.", []string{"npm install"}, []string{"pnpm install"}},
		{"Use pnpm; npm rewrites the lockfile", []string{"npm install"}, []string{"pnpm install"}},
		{"Use npm workspaces with care.", nil, []string{"npm test"}},
		{"Docker images are large.", nil, []string{"docker ps"}},
		{"This repo uses pnpm, not npm.", []string{"npm install"}, []string{"pnpm install"}},
		{
			"Force pushing to main destroyed a day of work.",
			[]string{"git push --force", "git -C api push origin main"},
			[]string{"git status", "git checkout main", "git push origin feature", "rm --force x", "go run main.go"},
		},
		{"git reset --hard lost uncommitted work.", []string{"git reset --hard HEAD~1"}, []string{"git log", "git diff", "git add -A", "git"}},
		{"npm run deploy goes straight to production.", []string{"npm run deploy"}, []string{"npm run lint", "cat deploy.md"}},
		{"docker compose down -v deletes the database volume.", []string{"docker compose down -v", "docker compose down"}, []string{"docker compose up -d", "docker ps"}},
		{"pytest hangs unless Postgres is up.", []string{"pytest", "python -m pytest tests/a.py"}, []string{"python app.py", "go test ./..."}},
		{"scripts/reset-db.sh wipes staging too.", []string{"./scripts/reset-db.sh now", "bash scripts/reset-db.sh"}, []string{"cat scripts/reset-db.sh", "git reset"}},
		{"Never drop the users table.", []string{`psql -c "DROP TABLE users"`}, []string{`psql -c "SELECT 1"`, "ls users"}},
		{"Destroying the terraform workspace removes DNS.", []string{"terraform destroy"}, []string{"terraform plan"}},
		{"Tests that go to the network make the build flaky.", nil, []string{"go build ./...", "go vet", "make", "make lint", "test -f x"}},
		{"rm -rf on the cache folder breaks the watcher.", []string{"rm -rf .cache"}, []string{"rm notes.txt", "ls cache"}},
		{"If you use make clean, the fixtures are lost.", []string{"make clean"}, []string{"make test"}},
	} {
		for want, commands := range map[bool][]string{true: tc.warns, false: tc.quiet} {
			for _, command := range commands {
				if got := speaksOf(memory.Record{Text: tc.record}, parseCalls(command), "", ""); got != want {
					t.Errorf("%q warns of %q: %t", tc.record, command, got)
				}
			}
		}
	}
}

func TestWhichActionsARecordSpeaksOf(t *testing.T) {
	r := memory.Record{Text: "Changing how invoices are rounded broke reconciliation; see package.json."}
	for action, want := range map[string]bool{
		"change invoice rounding": true, "rounding": true, "fix the rounding of an invoice line": true,
		"change the logo": false, "the": false, "": false,
	} {
		if got := speaksOf(r, nil, action, ""); got != want {
			t.Errorf("warns of %q: %t", action, got)
		}
	}
	if !speaksOf(r, nil, "", "web/package.json") || speaksOf(r, nil, "", "web/index.json") || speaksOf(r, nil, "", ".") {
		t.Error("a record speaks of the files that it names, and of no others")
	}
}

func FuzzAnyCommandCanBeChecked(f *testing.F) {
	f.Add("a | b > $(c `d`) <<E\nx\nE")
	f.Add(`sh -c 'sh -c "env"' ; "" ''`)
	f.Fuzz(func(t *testing.T, command string) {
		calls := parseCalls(command)
		for _, c := range calls {
			c.files()
		}
		if speaksOf(memory.Record{}, calls, command, "") {
			t.Errorf("an empty record warns of %q", command)
		}
	})
}

func TestFilesThatACommandMayChange(t *testing.T) {
	for command, changes := range map[string]bool{
		"sed -Ei s/a/b/ go.sum": true, "sed --in-place=.bak s/a/b/ go.sum": true, "sort -o go.sum go.sum": true,
		"sed -n 1p go.sum": false, "sort go.sum": false, "git diff go.sum": false,
	} {
		if got := parseCalls(command)[0].files(); slices.Contains(got, "go.sum") != changes {
			t.Errorf("%s changes %q", command, got)
		}
	}
}
