package admit

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

// IsRules reports whether a file's name is that of instructions for an agent.
func IsRules(name string) bool {
	switch strings.ToLower(path.Ext(text.Unzipped(name))) {
	case ".md", ".mdc", ".markdown", ".cursorrules":
		return true
	}
	return false
}

// ReadRules makes a proposal of each list item and paragraph of a CLAUDE.md, an
// AGENTS.md or a Cursor rule. A code block or a nested list stays with the line
// that introduces it. name is the file's path from the root of the checkout.
func ReadRules(name, content string) []Proposal {
	content = comments().ReplaceAllStringFunc(content, func(c string) string { return strings.Repeat("\n", strings.Count(c, "\n")) })
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(content), "\n")
	r := rulesReader{name: name}
	first := r.frontMatter(lines)
	if dir := path.Dir(name); r.paths == nil && dir != "." && !strings.HasPrefix(dir, ".") && !path.IsAbs(dir) && !strings.Contains(dir, "/.") {
		r.paths = []string{dir}
	}
	for i := first; i < len(lines); i++ {
		r.line(i+1, strings.TrimRight(lines[i], " \t"))
	}
	r.flush()
	return r.found
}

var (
	comments = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->`) })
	bullet   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-*+•]|\d+[.)])\s+(\[[ xX]\]\s+)?`) })
	globs    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\{[^}]*\}|[^\s,"'\[\]{])+`) })
)

type rulesReader struct {
	name    string
	paths   []string
	heading string
	found   []Proposal

	block  []string
	start  int  // the block's line
	indent int  // of its bullet
	item   bool // it began with one
	gap    bool // a blank line has passed
	fence  string
}

// frontMatter reads the globs, and returns the first line of the body. Cursor
// writes them unquoted, which is not YAML.
func (r *rulesReader) frontMatter(lines []string) int {
	var paths []string
	opened, listing := false, false
	for i, line := range lines {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, ":")
		switch item, isItem := strings.CutPrefix(line, "- "); {
		case line == "":
		case line == "---" && opened:
			r.paths = paths
			return i + 1
		case line == "---":
			opened = true
		case !opened:
			return 0
		case listing && isItem:
			paths = append(paths, globs().FindAllString(item, -1)...)
		default:
			key = strings.TrimSpace(key)
			if listing = strings.EqualFold(key, "globs") || strings.EqualFold(key, "paths"); listing {
				paths = append(paths, globs().FindAllString(value, -1)...)
			}
		}
	}
	return 0
}

func (r *rulesReader) line(n int, line string) {
	bare := strings.TrimLeft(line, " \t")
	indent, marker := len(line)-len(bare), bullet().FindString(bare)
	switch {
	case r.fence != "":
		if strings.HasPrefix(bare, r.fence) {
			r.fence = ""
		}
	case bare == "":
		r.gap = true
		return
	case strings.HasPrefix(bare, "```"), strings.HasPrefix(bare, "~~~"):
		r.fence = bare[:3]
	case strings.HasPrefix(bare, "#") && strings.HasPrefix(strings.TrimLeft(bare, "#"), " "):
		r.flush()
		r.heading = strings.Trim(bare, "# ")
		return
	case strings.Trim(bare, "-=*_") == "": // a rule, or what underlines a heading
		if !r.gap && !r.item && len(r.block) == 1 {
			r.heading, r.block = r.block[0], nil
		}
		r.flush()
		return
	case strings.HasPrefix(bare, "@") && !strings.Contains(bare, " "): // includes another file
		return
	case r.item && indent > r.indent, marker == "" && !r.gap:
	case marker != "" && !r.item && len(r.block) > 0 && strings.HasSuffix(r.block[len(r.block)-1], ":"):
		r.item, r.indent = true, -1 // "Never:" gives the items their sense
	default:
		r.flush()
		r.item, r.indent, line = marker != "", indent, bare[len(marker):]
	}
	if r.indent < 0 && r.fence == "" && r.gap && marker == "" && indent == 0 {
		r.flush()
	}
	if len(r.block) == 0 {
		r.start = n
	}
	r.block, r.gap = append(r.block, line), false
}

func (r *rulesReader) flush() {
	if len(r.block) > 0 {
		p := Proposal{Origin: FromImport, Witness: r.name}
		p.Text, p.Title, p.Paths, p.SourceRef = strings.Join(r.block, "\n"), r.heading, r.paths, fmt.Sprintf("%s:%d", r.name, r.start)
		switch lower := strings.ToLower(strings.TrimLeft(p.Text, "*_")); {
		case strings.HasPrefix(lower, "never"), strings.HasPrefix(lower, "do not"), strings.HasPrefix(lower, "don't"), strings.HasPrefix(lower, "avoid"):
			p.Type = memory.Warning
		case strings.Contains(lower, "```"):
			p.Type = memory.Procedure
		}
		r.found = append(r.found, p)
	}
	r.block, r.item, r.indent = nil, false, 0
}

// IsHarnessMemory reports whether a file that begins so is an export of
// harness-memory.
func IsHarnessMemory(start string) bool {
	row := gjson.Parse(strings.TrimSpace(start))
	return row.Get("v").Exists() && row.Get("table").Exists()
}

// ReadHarnessMemory makes a proposal of each current atom and each undecided
// candidate of an export.
func ReadHarnessMemory(name, content string) ([]Proposal, error) {
	var rows []gjson.Result
	entities, types := map[string]string{}, map[string]string{}
	for i, line := range strings.Split(content, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if !gjson.Valid(line) {
			return nil, fault.New(fault.Invalid, "%s:%d: the line is not JSON", name, i+1).Fix("Export the file again.")
		}
		if v := gjson.Get(line, "v"); v.Int() != 1 {
			return nil, fault.New(fault.Invalid, "%s:%d: the export has version %.20q, and this build reads 1", name, i+1, v.String()).Fix("Upgrade Reins.")
		}
		data := gjson.Get(line, "data")
		switch id := data.Get("id").Str; gjson.Get(line, "table").Str {
		case "entities":
			entities[id] = data.Get("canonical_name").Str
		case "candidates":
			types[id] = strings.ToLower(data.Get("candidate_type").Str)
			if status := data.Get("status").Str; status != "promoted" && status != "rejected" {
				rows = append(rows, data)
			}
		case "atoms":
			if data.Get("superseded_by").Str+data.Get("deprecated_at").Str == "" {
				rows = append(rows, data)
			}
		}
	}
	found := make([]Proposal, len(rows))
	for i, data := range rows {
		p := Proposal{Origin: FromImport, Witness: "harness-memory", Entities: []string{cmp.Or(entities[data.Get("entity_id").Str], data.Get("subject_name").Str)}}
		p.Text, p.SourceRef = data.Get("assertion").Str, "harness-memory:"+data.Get("id").Str
		if said, err := record.ParseTime(data.Get("occurred_at").Str); err == nil {
			p.ValidFrom = said.UTC()
		}
		if t := memory.Type(types[cmp.Or(data.Get("candidate_id").Str, data.Get("id").Str)]); t == memory.Decision || t == memory.Preference {
			p.Type = t
		}
		found[i] = p
	}
	return found, nil
}
