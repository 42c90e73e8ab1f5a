// Package scaffold finds a project's commands and writes its first policy. It
// reads files and runs none of what it finds.
package scaffold

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/text"
)

// A Found is a command, and the file that it was learned from.
type Found struct {
	policy.Command
	Source string `json:"source"`
}

// The kinds of command, in the order in which they are listed.
const (
	test      = policy.KindTest
	lint      = "lint"
	typecheck = "typecheck"
	build     = "build"
)

func kinds() []string { return []string{test, lint, typecheck, build} }

// A project is a tree, and the files in it that are the project's own.
type project struct {
	tree  fs.FS
	files map[string]bool
}

// Discover returns the commands of every package among files, which are paths in
// tree. What CI runs outranks a Makefile, which outranks a language's custom.
func Discover(tree fs.FS, files []string) []Found {
	p := project{tree, map[string]bool{}}
	dirs := map[string]bool{}
	for _, file := range files {
		if !foreign(path.Dir(file)) {
			p.files[file], dirs[path.Dir(file)] = true, true
		}
	}
	dirs["."] = true
	var found []Found
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		here := slices.Concat(p.golang(dir), p.node(dir), p.python(dir), p.rust(dir), p.java(dir))
		made := p.makefile(dir)
		// A Makefile below another is mostly a part of it, and one with no tests builds documents.
		alone := slices.ContainsFunc(made, func(f Found) bool { return f.Kind == test && p.above(dir, path.Base(f.Source)) == "" })
		if len(here) > 0 || dir == "." || alone {
			here = slices.DeleteFunc(here, func(f Found) bool { return slices.ContainsFunc(made, f.samePlace) })
			found = slices.Concat(found, here, made)
		}
	}
	found = name(p.preferCI(found))
	for i, f := range found {
		found[i].Run = p.importPath(f) + f.Run
	}
	return found
}

// foreign reports whether a folder holds other people's code, or samples.
func foreign(dir string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool {
		return slices.Contains([]string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "__fixtures__",
			"examples", "example", "templates", ".venv", "venv", policy.Dir}, name)
	})
}

func (f Found) samePlace(other Found) bool { return f.Dir == other.Dir && f.Kind == other.Kind }

// command is a line that the file source suggests for its own folder.
func command(kind, line, source string) Found {
	f := Found{policy.Command{Kind: kind, Run: line}, source}
	if dir := path.Dir(source); dir != "." {
		f.Dir = dir
	}
	return f
}

// name orders the commands, and gives each its ID and its profile.
func name(found []Found) []Found {
	slices.SortStableFunc(found, func(a, b Found) int {
		return cmp.Or(cmp.Compare(a.Dir, b.Dir), slices.Index(kinds(), a.Kind)-slices.Index(kinds(), b.Kind))
	})
	taken := map[string]bool{}
	for i := range found {
		f := &found[i]
		f.ID = strings.TrimPrefix(slug(f.Dir)+":"+f.Kind, ":")
		for taken[f.ID] {
			f.ID += "-" + slug(program(f.Run))
		}
		taken[f.ID] = true
		switch f.Kind {
		case lint, typecheck:
			f.Profile = policy.Standard
		case build:
			f.Profile = policy.Full
		}
	}
	return found
}

func slug(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}

func program(line string) string {
	first, _, _ := strings.Cut(line, " ")
	return first
}

// first returns the first of the names that dir holds, as a path, or "".
func (p project) first(dir string, names ...string) string {
	for _, name := range names {
		file := path.Join(dir, name)
		if p.files[file] {
			if _, err := fs.Stat(p.tree, file); err == nil { // a sparse checkout lists more than it has
				return file
			}
		}
	}
	return ""
}

// above is like first, for the folders around dir.
func (p project) above(dir string, names ...string) string {
	for dir != "." {
		dir = path.Dir(dir)
		if file := p.first(dir, names...); file != "" {
			return file
		}
	}
	return ""
}

// read returns a file's text. One that cannot be read suggests nothing.
func (p project) read(file string) string {
	f, err := p.tree.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(text.NewReader(f), 1<<20))
	return string(data)
}
