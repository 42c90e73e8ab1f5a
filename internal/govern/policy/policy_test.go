package policy

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/fault"
)

const starter = "version = 1\n\n[[command]]\nid = \"test\"\nrun = \"make test\"\n"

func mustParse(tb testing.TB, source string) *Policy {
	tb.Helper()
	p, err := Parse(File, strings.NewReader(source))
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func TestMalformedPolicyNamesLineAndKey(t *testing.T) {
	for source, want := range map[string]string{
		"":                                                          "policy.toml:1: version:",
		"version = 1\n":                                             "policy.toml:1: command[1]:",
		"# new\nversion = 2\nnovelty = true\n":                      "policy.toml:2: version: format 2 is newer",
		"version = \"1\"\n":                                         "policy.toml:1: version: the value must be a whole number",
		"version = 1\nprotected = \"a\"\n":                          "policy.toml:2: protected: the value must be a list of strings",
		"version = 1\nprotected = [\"[a\"]\n":                       "policy.toml:2: protected:",
		"version = 1\nprotected = ['a\\b']\n":                       "policy.toml:2: protected:",
		"version = 1\nbase = \"HEAD~1\"\n":                          "policy.toml:2: base:",
		"version = 1\ncontext = [\"../key\"]\n":                     "policy.toml:2: context:",
		"version = 1\n<<<<<<< HEAD\n":                               "policy.toml:2: <<<<<<< HEAD:",
		starter + "protected = [\"a\"]\n":                           "policy.toml:6: command.protected: there is no such key",
		starter + "run = \"true\"\n":                                "policy.toml:6: ",
		starter + "RUN = \"true\"\n":                                "policy.toml:6: command[1].run: ",
		starter + "timeout = \"soon\"\n":                            "policy.toml:6: command[1].timeout:",
		starter + "timeout = -60\n":                                 "policy.toml:6: command[1].timeout:",
		starter + "dir = \"../other\"\n":                            "policy.toml:6: command[1].dir:",
		starter + "dir = \"open\n":                                  "policy.toml:6: dir:",
		starter + "optional = true\n":                               "policy.toml:3: command[1]: a policy needs",
		starter + "[[command]]\nid = \"lint\"\n":                    "policy.toml:6: command[2].run:",
		starter + starter[12:]:                                      "policy.toml:8: command[2].id: another",
		starter + "[[risk]]\nwords = [\"a\"]\ntier = \"T9\"\n":      "policy.toml:8: risk[1].tier:",
		starter + "[[rule]]\naction = \"block\"\npaths = [\"a\"]\n": "policy.toml:7: rule[1].action:",
		starter + "[delivery]\nprovider = \"mail\"\n":               "policy.toml:7: delivery.provider:",
		starter + strings.Repeat("#", 256<<10):                      "larger than",
	} {
		p, err := Parse(File, strings.NewReader(source))
		if p != nil || !fault.Is(err, Malformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.120q: got %v, want %q", source, err, want)
		}
	}
}

func TestDigestIgnoresHowTheFileIsSaved(t *testing.T) {
	want := mustParse(t, starter).Digest
	utf16 := "\xff\xfe" + strings.Join(strings.Split(starter, ""), "\x00") + "\x00"
	for _, source := range []string{"\uFEFF" + starter, strings.ReplaceAll(starter, "\n", " \r\n\r\n"), utf16} {
		if got := mustParse(t, source).Digest; got != want {
			t.Errorf("%q has another digest", source)
		}
	}
	for _, source := range []string{starter + "# note", strings.Replace(starter, "make test", "maketest", 1)} {
		if mustParse(t, source).Digest == want {
			t.Errorf("%q has the same digest", source)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, file string
		want          bool
	}{
		{"*.sql", "db/a.sql", true},
		{"auth/", "src/auth/a.go", true},
		{"auth", "src/author.go", false},
		{"/auth", "src/auth/a.go", false},
		{"./src", "src/a/b.go", true},
		{"src/*.go", "lib/src/a.go", false},
		{"src/**/*.go", "src/a/b.go", true},
	} {
		if got := Match([]string{c.pattern}, c.file); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.file, got)
		}
	}
}

func TestSelect(t *testing.T) {
	p := mustParse(t, `version = 1
		command = [
			{id = "api", run = "a", dir = "api"},
			{id = "web", run = "w", dir = "web", paths = ["web/", "schema.json"]},
			{id = "lint", run = "l", kind = "lint", profile = "Standard"},
			{id = "e2e", run = "e", profile = "full"},
		]`)
	for _, c := range []struct {
		profile Profile
		changed []string
		want    string
	}{
		{Fast, []string{"api/a.go", "README.md"}, "api"},
		{Fast, []string{"schema.json"}, "web"},
		{Fast, []string{"README.md"}, "api web"},
		{Fast, []string{"api2/a.go", "api/a.go"}, "api web"},
		{Standard, []string{"api/a.go"}, "api lint"},
		{Standard, []string{"shared/a.go"}, "api web lint"}, // a linter vouches for no behaviour
		{Full, []string{"web/a.js"}, "web lint e2e"},
		{Standard, nil, "api web lint"},
	} {
		var ids []string
		for _, cmd := range p.Select(c.profile, c.changed) {
			ids = append(ids, cmd.ID)
		}
		if got := strings.Join(ids, " "); got != c.want {
			t.Errorf("%s %v selects %q, want %q", c.profile, c.changed, got, c.want)
		}
	}
}

func TestAssess(t *testing.T) {
	p := mustParse(t, "context = [\"all.md\"]\n"+starter+`[[risk]]
		tier = "t3"
		paths = ["ledger/"]
		words = ["double entry"]
		context = ["ledger.md"]`)
	for _, c := range []struct {
		prompt, file string
		tier         Tier
		context      []string
	}{
		{"credit the author", "README.md", T0, []string{"all.md"}},
		{"", "main.go", T1, []string{"all.md"}},
		{"Check Passwords", "main.go", T2, []string{"all.md"}},
		{"", "db/migrations/1.sql", T2, []string{"all.md"}},
		{"use double-entry", "README.md", T3, []string{"all.md", "ledger.md"}},
		{"", "src/ledger/a.go", T3, []string{"all.md", "ledger.md"}},
	} {
		if a := p.Assess(c.prompt, []string{c.file}); a.Tier != c.tier || !slices.Equal(a.Context, c.context) {
			t.Errorf("%q, %s: got %+v", c.prompt, c.file, a)
		}
	}
}

// Whatever is accepted has a gate, and survives being pinned as JSON.
func FuzzParse(f *testing.F) {
	f.Add(starter)
	f.Add(starter + "ports = [80]\n[[signer]]\nname = 'a'\nkey = 'b'\n[delivery]\nreview = true")
	f.Add("version = 1\ncommand = [{id = 'a', run = 'b', dir = 'c\\d'}]")
	f.Add("[[command]\n=")
	f.Fuzz(func(t *testing.T, source string) {
		p, err := Parse(File, strings.NewReader(source))
		if err != nil {
			if !fault.Is(err, Malformed) {
				t.Fatalf("got %v", err)
			}
			return
		}
		if !decisive(p.Select(Fast, nil)) {
			t.Fatal("the policy has no required command")
		}
		var pinned Policy
		data, _ := json.Marshal(p)
		if err := json.Unmarshal(data, &pinned); err != nil || pinned.Commands[0].Run != p.Commands[0].Run || pinned.Digest != p.Digest {
			t.Fatalf("pinning changed the policy: %v", err)
		}
	})
}
