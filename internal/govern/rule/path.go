package rule

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/shell"
)

// Inside returns the paths that lie in the checkout, from its root.
func (p Place) Inside(paths []string) (inside []string) {
	for _, path := range paths {
		if rel, ok := below(p.Root, target(p.absolute(path))); ok {
			inside = append(inside, rel)
		}
	}
	return inside
}

func (p Place) absolute(path string) string {
	switch rest, home := strings.CutPrefix(path, "~"); {
	case home && (rest == "" || rest[0] == '/'):
		return filepath.Join(p.Home, rest)
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(p.Dir, path)
}

// expand adds the files that the shell would put in place of a glob.
func (p Place) expand(words []string) []string {
	all := slices.Clone(words)
	for _, word := range words {
		if strings.ContainsAny(word, "*?[") {
			matches, _ := filepath.Glob(p.absolute(word)) // a bad pattern is a plain name
			all = append(all, matches...)
		}
	}
	return all
}

// locate returns each path under both of its names, if a link gives it two.
func (p Place) locate(paths []string) (located []string) {
	for _, path := range paths {
		if path = p.absolute(path); len(path) > 4096 { // no file has such a name
			continue
		}
		resolved := target(path)
		if _, inside := below(p.Root, path); inside && path != resolved {
			located = append(located, path)
		}
		located = append(located, resolved)
	}
	return located
}

// target is the file that a write to path reaches, which through a dangling link
// is one that it creates.
func target(path string) string {
	const maxLinks = 40 // after which the kernel gives up too
	for range maxLinks {
		path = disk.Resolve(path)
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(path), next)
		}
		path = next
	}
	return path
}

func below(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// name is a path as patterns see it: from the root, or else from ~.
func (p Place) name(path string) (name string, inside bool) {
	if rel, ok := below(p.Root, path); ok {
		return rel, true
	}
	if rel, ok := below(p.Home, path); ok {
		return "~/" + rel, false
	}
	return filepath.ToSlash(path), false
}

// first returns the first path that a restricting pattern fits. Letter case is
// ignored, since some file systems ignore it.
func (p Place) first(patterns, paths []string) string {
	patterns = lower(patterns)
	for _, path := range paths {
		name, inside := p.name(path)
		for _, pattern := range patterns {
			if (inside || strings.HasPrefix(pattern, "~/")) && policy.Match([]string{pattern}, strings.ToLower(name)) {
				return name
			}
		}
	}
	return ""
}

// holding returns a file that a pattern fits and that goes with one of the
// folders. It looks at the first few thousand entries.
func (p Place) holding(patterns, folders []string) (file string) {
	if len(patterns) == 0 {
		return ""
	}
	budget := 5000
	for _, folder := range folders {
		if _, above := below(folder, p.Root); above {
			folder = p.Root
		}
		_ = fs.WalkDir(os.DirFS(folder), ".", func(rel string, _ fs.DirEntry, _ error) error { // what cannot be read is passed over
			if budget--; file != "" || budget < 0 {
				return fs.SkipAll
			}
			if file = p.first(patterns, []string{filepath.Join(folder, rel)}); rel == ".git" {
				return fs.SkipDir
			}
			return nil
		})
	}
	return file
}

// all reports whether allowing patterns cover every path, inside the checkout.
func (p Place) all(patterns, paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		name, inside := p.name(path)
		return !inside || strings.Contains(name, shell.Unknown) || !policy.Match(patterns, name)
	})
}

func lower(all []string) []string {
	lowered := make([]string, len(all))
	for i, s := range all {
		lowered[i] = strings.ToLower(s)
	}
	return lowered
}
