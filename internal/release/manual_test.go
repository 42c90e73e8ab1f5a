package release_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// A page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	path   string
	prose  string
	blocks []block
}

type block struct{ language, text string }

func readPage(path string) page {
	p := page{path: path}
	var prose strings.Builder
	var open *block
	for line := range strings.Lines(read(path)) {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && open == nil:
			open = &block{language: language}
		case isFence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line
		default:
			prose.WriteString(line)
		}
	}
	p.prose = prose.String()
	return p
}

func manual() (pages []page) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md", "integrations/*/README.md"} {
		for _, path := range must(filepath.Glob(filepath.Join(top, pattern))) {
			pages = append(pages, readPage(path))
		}
	}
	return pages
}

// script returns the commands of a block: all of a shell block, and what follows a prompt in any other.
func (b block) script() string {
	if b.language == "sh" || b.language == "bash" {
		return b.text
	}
	var typed strings.Builder
	for line := range strings.Lines(b.text) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			typed.WriteString(command)
		}
	}
	return typed.String()
}

func TestExamplesParse(t *testing.T) {
	for _, p := range manual() {
		for _, b := range p.blocks {
			// A generated page is checked at its source, and a shell block need not be about reins.
			if script := b.script(); strings.Contains(script, "reins ") && !strings.HasPrefix(p.prose, "<!-- Generated") {
				if _, err := parseScript(script); err != nil {
					t.Errorf("%s: %v", p.path, err)
				}
			}
		}
	}
}

func (p page) anchors() (anchors []string) {
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(dropped.ReplaceAllString(heading[1], "")), " ", "-"))
	}
	return anchors
}

func TestLinks(t *testing.T) {
	code, link := regexp.MustCompile("`[^`\n]*`"), regexp.MustCompile(`\]\(([^):\s]+)\)`)
	index := filepath.Join(top, "docs", "README.md")
	indexed, anchors := []string{index}, map[string][]string{}
	for _, p := range manual() {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(p.prose, ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.path, match[1])
				continue
			}
			if anchor != "" && anchors[target] == nil {
				anchors[target] = readPage(target).anchors()
			}
			if anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s links to %s, which is not a heading", p.path, match[1])
			}
			if p.path == index {
				indexed = append(indexed, target)
			}
		}
	}
	for _, p := range manual() {
		if strings.HasPrefix(p.path, filepath.Dir(index)) && !slices.Contains(indexed, p.path) {
			t.Errorf("docs/README.md needs a link to %s", p.path)
		}
	}
}

// TestExamplesRun types the examples of a page in order, with scripted agents.
func TestExamplesRun(t *testing.T) {
	const (
		// The project of the first page, whose test fails.
		shop = `echo 'total() { echo $(($1 - $2)); }' >total.sh; echo '. ./total.sh; [ "$(total 2 3)" = 5 ]' >test.sh
			printf 'test:\n\tsh test.sh\n' >Makefile; mkdir billing; seq 60 >billing/total.go
			for tool in go npm pytest make; do printf '#!/bin/sh\n[ "$1" != test ] || sh test.sh\n' >../bin/$tool; chmod +x ../bin/$tool; done
			git init -q && git add . && git commit -qm start
			`
		mended = shop + `echo 'total() { echo $(($1 + $2)); }' >total.sh; git commit -qam mend
			`
		governed = mended + `reins init --yes; git add .; git commit -qm policy
			`
	)
	// except matches what needs a service, a terminal, or a name that stands for one of the reader's.
	for name, example := range map[string]struct{ given, except string }{
		"README.md":               {shop, `^go |^git clone`},
		"docs/getting-started.md": {"", `^go |^tar |^sha256sum |^install `},
		"docs/cascade.md":         {shop, ""},
		"docs/curation.md":        {shop + `reins remember "The staging port is 8080"`, "k3v9"},
		"docs/findings.md":        {governed, "--accept"},
		"docs/install.md":         {shop, `doctor|^claude |^codex `},
		"docs/learning.md":        {shop, "--by-model"},
		"docs/memory.md":          {shop, "corpus"},
		"docs/messages.md":        {shop + `mkdir ~/transcripts; echo '{"role":"user","content":"hello"}' | tee chat.jsonl turn.jsonl >~/transcripts/a.jsonl`, "SESSION"},
		"docs/panels.md":          {shop, "--file|--criterion"},
		"docs/people.md":          {shop, "serve|/srv/"},
		"docs/proof.md":           {mended, "origin/main|check"},
		"docs/recall.md":          {shop, "k3f9"},
		"docs/receipts.md":        {governed + "echo receipt.json >.git/info/exclude; reins check", ""},
		"docs/runs.md":            {shop, "git diff"},
		"docs/saved-agents.md":    {shop + `reins agents create lead "Lead." --harness claude-code; echo .reins >.git/info/exclude`, ""},
		"docs/sessions.md":        {shop + `reins run "where is the total?"`, ""},
		"docs/settings.md":        {shop, ""},
		"docs/workflows.md":       {shop, ":pi|--file"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, t.TempDir())
			r.sh(example.given)
			typed := 0
			for _, b := range readPage(filepath.Join(top, name)).blocks {
				var shown strings.Builder
				script := b.script()
				for _, stmt := range must(syntax.NewParser().Parse(strings.NewReader(script), name)).Stmts {
					line := script[stmt.Pos().Offset():stmt.End().Offset()]
					if example.except == "" || !regexp.MustCompile(example.except).MatchString(line) {
						shown.WriteString(r.enter(line))
						typed++
					}
				}
				if b.language == "console" {
					shows(t, b.text, shown.String())
				}
				if example.given != "" { // each block starts from a clean tree
					r.sh("git add -A; git commit -q --allow-empty -m next")
				}
			}
			if typed == 0 {
				t.Error("no example was run")
			}
		})
	}
}

// enter runs a command as a person would who says yes to every question.
func (r *rig) enter(line string) string {
	r.t.Helper()
	if strings.HasPrefix(line, "reins init") || strings.Contains(line, "--purge") {
		line += " --yes"
	}
	out, err := r.command("sh", "-ec", line).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 3 {
		return string(out) + r.enter(regexp.MustCompile(`reins approve \w+`).FindString(string(out))+" --approver someone")
	} else if err != nil {
		r.t.Fatalf("%s\n%v\n%s", line, err, out)
	}
	return string(out)
}

// shows requires the output in a transcript to be real. An ellipsis stands for any text.
func shows(t *testing.T, transcript, output string) {
	t.Helper()
	for line := range strings.Lines(transcript) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), "…", ".*")
		if !strings.HasPrefix(line, "$ ") && !regexp.MustCompile(pattern).MatchString(output) {
			t.Errorf("the page shows %q, which is not in:\n%s", line, output)
		}
	}
}
