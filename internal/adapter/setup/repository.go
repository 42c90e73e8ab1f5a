package setup

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/text"
)

const maxInstructions = 256 << 10 // of each file

// A Repository is the folders from a checkout's root down to the workspace.
// Its text is passed to the model; nothing in it is allowed to act.
type Repository struct{ Dirs []string }

// OpenRepository finds the checkout around dir. Without one, dir stands alone.
func OpenRepository(dir string) Repository {
	dir = disk.Resolve(dir)
	for dirs := []string{dir}; ; dirs = slices.Insert(dirs, 0, filepath.Dir(dirs[0])) {
		if Exists(dirs[0], ".git") {
			return Repository{dirs}
		}
		if filepath.Dir(dirs[0]) == dirs[0] {
			return Repository{[]string{dir}}
		}
	}
}

// read returns the text of a file, or nothing if it is missing, is no regular
// file, or is a link that leaves the repository.
func (r Repository) read(path string) []byte {
	path = disk.Resolve(path)
	if !disk.Within(r.Dirs[0], path) {
		return nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(text.NewReader(f), maxInstructions))
	return bytes.ToValidUTF8(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), nil)
}

// Instructions joins the repository's AGENTS.md and CLAUDE.md files, outermost
// first, except those that the CLI loads by itself and copies of them.
func (r Repository) Instructions(loadsItself func(dir, name string) bool) string {
	var out strings.Builder
	seen := map[string]bool{"": true}
	for _, native := range []bool{true, false} {
		for _, dir := range r.Dirs {
			for _, name := range []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"} {
				if loadsItself(dir, name) != native {
					continue
				}
				path := filepath.Join(dir, name)
				content := strings.TrimSpace(string(r.read(path)))
				if !native && !seen[content] {
					fmt.Fprintf(&out, "# The repository's instructions in %s\n\n%s\n\n", path, content)
				}
				seen[content] = true
			}
		}
	}
	return out.String() + "A subfolder may have an AGENTS.md or CLAUDE.md of its own. Read it before you work there.\n"
}

// SkillCopies returns the skills in the named folders of the repository, for
// [Furnish]. Each copy points to its original for scripts and other files.
func (r Repository) SkillCopies(folders ...string) Folder {
	return r.definitions("*/SKILL.md", folders)
}

// PromptCopies returns the commands or subagents in the named folder, for [Furnish].
func (r Repository) PromptCopies(folder string) Folder {
	return r.definitions("*.md", []string{folder})
}

func (r Repository) definitions(pattern string, folders []string) Folder {
	found := Folder{}
	for _, dir := range r.Dirs {
		for _, folder := range folders {
			src := filepath.Join(dir, folder)
			names, _ := fs.Glob(os.DirFS(src), pattern) // fails only on a bad pattern
			for _, name := range names {
				if data := r.read(filepath.Join(src, name)); len(data) > 0 {
					found[name] = string(defuse(data, filepath.Dir(filepath.Join(src, name))))
				}
			}
		}
	}
	return found
}

// defuse keeps the front matter that describes or narrows, and drops the rest,
// which can grant tools, add hooks and servers, or choose a dearer model.
func defuse(data []byte, origin string) []byte {
	body, kept := string(data), map[string]any{}
	if rest, ok := strings.CutPrefix(strings.TrimLeft(body, " \n"), "---"); ok {
		if front, after, ok := strings.Cut(rest, "\n---"); ok {
			body = after
			fields := frontMatter(front)
			for _, key := range []string{"name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation", "tools", "disallowedTools"} {
				if value, ok := fields[key]; ok {
					kept[key] = value
				}
			}
		}
	}
	front, _ := yaml.Marshal(kept) // the values came from YAML
	body = strings.ReplaceAll(body, "${CLAUDE_SKILL_DIR}", origin)
	return fmt.Appendf(nil, "---\n%s---\n%s\n\nThe files that this text names are in %s.\n", front, strings.TrimSpace(body), origin)
}

// frontMatter also reads what is not quite YAML, as the CLIs do: descriptions
// often hold a colon and no quotes.
func frontMatter(front string) map[string]any {
	fields := map[string]any{}
	if yaml.Unmarshal([]byte(front), &fields) == nil {
		return fields
	}
	for line := range strings.Lines(front) {
		if key, value, ok := strings.Cut(line, ":"); ok {
			fields[key] = strings.TrimSpace(value)
		}
	}
	return fields
}

// Present returns those of the named files that the repository has.
func (r Repository) Present(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(r.Dirs, func(dir string) bool { return Exists(dir, name) })
	})
}
