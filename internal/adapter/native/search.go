package native

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/reins/reins/harness"
)

const maxListing = 16 << 20

// listFiles names the files below a folder: those that git would, in a repository.
const listFiles = `cd "$1" || exit
{ git -c core.fsmonitor=false ls-files -z --cached --others --exclude-standard 2>/dev/null || find . -name .git -prune -o -type f -print0; } | bounded`

// findLines prints each line as NAME, NUMBER and TEXT parted by NUL, or as
// NUMBER:TEXT if the path is a file. With --no-index git searches any folder.
const findLines = `if [ -d "$1" ]; then
cd "$1" && git -c core.fsmonitor=false -c grep.fullName=false grep --no-index --exclude-standard --no-color --no-column -zInE $4 -e "$2" -- "$3" | bounded
else ` + regular + `grep -InE $4 -e "$2" "$1" | bounded; fi`

func glob(ctx context.Context, b *toolbox, in gjson.Result) (string, error) {
	folder, pattern := b.absolute(in.Get("path").Str), in.Get("pattern").Str
	if filepath.IsAbs(pattern) {
		pattern, _ = filepath.Rel(folder, pattern) // both are absolute
	}
	if pattern = filepath.Clean(pattern); !doublestar.ValidatePattern(pattern) {
		return "", errors.New("that is not a valid pattern")
	}
	listing, err := b.script(ctx, maxListing, "", listFiles, folder)
	if err != nil {
		return "", err
	}
	var found []string
	for file := range strings.SplitSeq(listing, "\x00") {
		if file = strings.TrimPrefix(file, "./"); file != "" && doublestar.MatchUnvalidated(pattern, file) {
			found = append(found, b.relative(filepath.Join(folder, file)))
		}
	}
	slices.Sort(found)
	return b.page(slices.Compact(found)), nil
}

func grep(ctx context.Context, b *toolbox, in gjson.Result) (string, error) {
	path, files, ignoreCase := b.absolute(in.Get("path").Str), cmp.Or(in.Get("glob").Str, "*"), ""
	if !strings.Contains(files, "/") {
		files = "**/" + files
	}
	if in.Get("ignore_case").Bool() {
		ignoreCase = "-i"
	}
	listing, err := b.script(ctx, maxListing, "", findLines, path, in.Get("pattern").Str, ":(glob)"+files, ignoreCase)
	if err != nil {
		return "", err
	}
	var found []string
	for size := 0; listing != "" && size <= b.room; { // what is hidden takes no room
		var paths []string
		var lines map[string][]string
		paths, lines, listing = b.matches(path, listing)
		for _, file := range b.readable(ctx, paths) {
			found, size = append(found, lines[file]...), size+len(strings.Join(lines[file], "\n"))+1
		}
	}
	return b.page(found), nil
}

// matches takes about a result's worth of lines from a listing of findLines, by file.
func (b *toolbox) matches(path, listing string) (paths []string, lines map[string][]string, rest string) {
	lines = map[string][]string{}
	for size := 0; listing != "" && size <= b.room; {
		var file, line string
		if strings.ContainsRune(listing, 0) {
			file, listing, _ = strings.Cut(listing, "\x00")
		}
		line, listing, _ = strings.Cut(listing, "\n")
		file = filepath.Join(path, file)
		if lines[file] == nil {
			paths = append(paths, file)
		}
		line = b.relative(file) + ":" + shorten(strings.Replace(strings.TrimSuffix(line, "\r"), "\x00", ":", 1), 300)
		lines[file], size = append(lines[file], line), size+len(line)+1
	}
	return paths, lines, listing
}

// readable drops the files that Read may not show, so that a search does not either.
func (b *toolbox) readable(ctx context.Context, paths []string) []string {
	refused := func(paths ...string) bool {
		_, err := b.Gate.Permit(ctx, harness.ToolUse{Tool: "Read", Reads: paths})
		return err != nil
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return b.lists.hides(b.relative(path), b.Dir) })
	if len(paths) == 0 || !refused(paths...) {
		return paths
	}
	return slices.DeleteFunc(paths, func(path string) bool { return refused(path) })
}

// page joins as many lines as there is room for.
func (b *toolbox) page(lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		if out.Len()+len(line) >= b.room {
			return out.String() + "[there are more; narrow the search]"
		}
		out.WriteString(line + "\n")
	}
	return cmp.Or(out.String(), "Nothing matches.")
}
