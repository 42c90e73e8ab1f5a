// Package text turns bytes that people saved into text, and keeps text that
// others wrote from acting on a terminal.
package text

import (
	"html"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reins/reins/fault"
)

// NewReader reads UTF-8, or the encoding that a byte order mark names.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, xunicode.BOMOverride(transform.Nop))
}

const maxFile = 32 << 20

// ReadFile reads a whole file of up to 32 MiB through [NewReader].
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(NewReader(f), maxFile+1))
	if len(data) > maxFile {
		return nil, fault.New(fault.TooLarge, "%s is larger than %d MiB", path, maxFile>>20).Fix("Check that it is the file you meant.")
	}
	return data, err
}

// Inert replaces what a terminal would obey, or what would reorder the text
// around it, with U+FFFD. Line feeds and tabs stay.
func Inert(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~', r == '\n', r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return utf8.RuneError
		}
		return r
	}, s)
}

// Line folds s into one line of at most width characters.
func Line(s string, width int) string {
	runes := []rune(strings.Join(strings.Fields(Head(s, 16*width)), " "))
	if len(runes) <= width {
		return string(runes)
	}
	return string(runes[:max(width-1, 0)]) + "…"
}

// Head returns at most n leading bytes of s, cut between characters.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Tail returns at most n trailing bytes of s, cut between characters.
func Tail(s string, n int) string {
	start := max(len(s)-n, 0)
	for start > 0 && start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// Abridged cuts the middle out of s, if it is longer than n bytes, and marks the cut.
func Abridged(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return Head(s, n/2) + " […] " + Tail(s, n/2)
}

// Ends cuts a command's output to n bytes. It keeps the start and more of the end,
// where a failure is summed up, with a mark on a line between them.
func Ends(s string, n int) string {
	const mark = "\n[…]\n"
	if len(s) <= n {
		return s
	}
	room := max(n-len(mark), 0)
	return Head(s, room/4) + mark + Tail(s, room-room/4)
}

// HTML is [Inert], escaped for a page.
func HTML(s string) string { return html.EscapeString(Inert(s)) }
