package agent

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/fault"
)

const clean = "---\nversion: 1\nharness: codex\ntools: [Read, \"Bash(git log,diff)\"]\nwrite: false\nmax_steps: 5\ntimeout: 10m\n---\nBe brief.\n\nBe right.\n"

func TestParseReadsEverySpellingAlike(t *testing.T) {
	want, err := parse("a", "a.md", clean)
	if err != nil || want.Harness != "codex" || !want.readOnly() || want.Timeout != 10*time.Minute || len(want.Tools) != 2 {
		t.Fatalf("%+v, %v", want, err)
	}
	for _, data := range []string{
		strings.ReplaceAll(clean, "\n", "\r\n"),
		"\n\n" + clean + "\n\n",
		"---\nName: A\nHarness: Codex\nmodel: inherit\nTOOLS: Read, Bash(git log,diff)\nwrite: No\nmaxSteps: '5'\ntimeout: 10 M\nverify:\n---\nBe brief.\n\nBe right.",
	} {
		if got, err := parse("a", "a.md", data); err != nil || got.Digest != want.Digest {
			t.Errorf("%q reads as %+v, %v", data, got.Profile, err)
		}
	}
}

func TestParseNamesTheLine(t *testing.T) {
	for data, want := range map[string]string{
		"Be brief.":                               "a.md:1: the file does not begin",
		"---\nharness: codex\n":                   "a.md:1: the front matter that opens",
		"---\nfuture: x\nversion: 2\n---":         "a.md:3: this build reads version 1",
		"---\nmodel: x\ndescription: a: b\n---":   "a.md:3: the front matter is not valid",
		"---\nwrite: maybe\n---":                  "a.md:2: write",
		"---\ntimeout: soon\n---":                 "a.md:2: timeout",
		"---\nmax_cost: NaN\n---":                 "a.md:2: max_cost",
		"---\nmax_cost: 1,50\n---":                "a.md:2: max_cost",
		"---\ntools: []\n---":                     "a.md:2: tools",
		"---\ndeny_tools: {a: b}\n---":            "a.md:2: deny_tools",
		"---\nname: b\n---":                       "a.md:2: name",
		"---\nmax-steps: 1\nmax_steps: 2\n---":    "a.md:3: max_steps was already given on line 2",
		"---\nmode: delegate\n---":                "a.md:2: an agent in delegate mode",
		"---\ndelegates: b\nmode: runtime\n---\n": "a.md:3: an agent in runtime mode",
	} {
		if _, err := parse("a", "a.md", data); !fault.Is(err, fault.Invalid) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v, want %s", data, err, want)
		}
	}
}

// What `agents show` prints, and a person trusts, is what the file means.
func FuzzMarkdownKeepsTheMeaning(f *testing.F) {
	f.Add(clean)
	f.Add("---\ndelegates: [a, 'codex:gpt']\nmax_cost: $0.5\ndescription: |\n  one\n  ---\n  two\n---\n---\nwrite: true\n---")
	f.Fuzz(func(t *testing.T, data string) {
		a, err := parse("a", "a.md", data)
		if err != nil {
			return
		}
		markdown, err := a.Markdown()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := parse("a", "a.md", markdown); err != nil || !reflect.DeepEqual(again.Profile, a.Profile) {
			t.Errorf("%+v became %+v, %v", a.Profile, again.Profile, err)
		}
	})
}
