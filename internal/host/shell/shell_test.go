package shell

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestReadOnly(t *testing.T) {
	for line, want := range map[string]bool{
		"sed -n 1,5p f | sort -u":         true,
		"sed -e's/hit/x/' f":              true,
		"find . -name a -o -name b":       true,
		"git diff --stat; grep -o a f":    true,
		"sed -i -e's/a/b/' f":             false,
		"sed -i --expression=s/a/b/ f":    false,
		"sed -ne '/^[a-z]/,$p;9q' f":      true,
		"sed -E -e s/a/b/g -e 1d f g":     true,
		"sed -n 'w out' f":                false,
		"sed 's/a/b/w out' f":             false,
		"sed s/a/date/e f":                false,
		"sed -e p -e '1e date' f":         false,
		"sed 's/[/]/;s/w x/y/' f":         false,
		"sed -f script.sed f":             false,
		"sed s/a/b/ f -i":                 false,
		"find -empty -delete":             false,
		"find . -fprint list":             false,
		"sort -uo f f":                    false,
		"sort --output=f f":               false,
		"tree -o map.txt":                 false,
		"git diff --output=changes.patch": false,
		"fd -e go -x gofmt -w":            false,
	} {
		if got := Parse(line).ReadOnly(); got != want {
			t.Errorf("%s: read-only is %v", line, got)
		}
	}
}

func TestWrites(t *testing.T) {
	for line, want := range map[string][]string{
		"sed -i s/a/b/ f g":            {"f", "g"},
		"sed -ie s/a/b/ f":             {"f"},
		"sed -i -e's/a/b/' f":          {"f"},
		"sed -i --expression=s/a/b/ f": {"f"},
		"perl -pi -e's/a/b/' f g":      {"f", "g"},
		"sed -e's/hit/x/' f g":         nil,
		"cp a b dir":                   {"dir/a", "dir/b", "dir"},
		"cp -t dir a b":                {"dir/a", "dir/b", "dir"},
		"rsync -t a dir":               {"dir/a", "dir"},
	} {
		if got := Parse(line).Calls[0].Writes(); !slices.Equal(got, want) {
			t.Errorf("%s writes %q, want %q", line, got, want)
		}
	}
}

// Each line is short, and stands for far more than it holds.
func TestALineCannotOutgrowItself(t *testing.T) {
	var doubling strings.Builder
	doubling.WriteString("v0=xx")
	for i := range 22 {
		fmt.Fprintf(&doubling, "; v%d=$v%d$v%[2]d", i+1, i)
	}
	for _, line := range []string{doubling.String(), strings.Repeat("find -exec ", 40) + "ls", strings.Repeat("xargs ", 500) + "ls"} {
		if s := Parse(line); s.Unread == "" || len(s.Calls) > 100 {
			t.Errorf("%.30s: %d calls, unread %q", line, len(s.Calls), s.Unread)
		}
	}
}
