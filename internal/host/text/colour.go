package text

import (
	"regexp"
	"strings"
	"sync"
)

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`) })

// Uncoloured removes the sequences with which a program colours a terminal and moves its cursor.
func Uncoloured(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return colours().ReplaceAllString(s, "")
}
