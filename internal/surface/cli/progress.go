package cli

import (
	"fmt"
	"io"
	"strings"
)

// A progressBar draws on standard error if that is a terminal.
type progressBar struct {
	w       io.Writer
	label   string
	percent int64 // as last drawn, or -1
}

func (c *cli) progressBar(label string) *progressBar {
	bar := &progressBar{w: io.Discard, label: label, percent: -1}
	if isTerminal(c.stderr) {
		bar.w = c.stderr
	}
	return bar
}

func (b *progressBar) set(done, total int64) {
	const width = 30
	if total <= 0 {
		return
	}
	if percent := 100 * min(done, total) / total; percent != b.percent {
		b.percent = percent
		fmt.Fprintf(b.w, "\r%s [%-*s] %3d%%", b.label, width, strings.Repeat("=", int(percent)*width/100), percent)
	}
}

// clear leaves the line empty for what is printed next.
func (b *progressBar) clear() {
	if b.percent >= 0 {
		fmt.Fprint(b.w, eraseLine)
	}
	b.percent = -1
}
