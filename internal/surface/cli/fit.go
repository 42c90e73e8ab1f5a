package cli

import (
	"cmp"
	"os"
	"slices"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/reins/reins/internal/host/text"
)

// narrowest is the least that a column is cut to.
const narrowest = 9

// measure returns the width of each column of a table, and how much too wide it is.
func measure(rows [][]string) (widths []int, excess int) {
	widths = make([]int, len(rows[0]))
	excess = 2*(len(widths)-1) - screenWidth
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
		excess += widths[i]
	}
	return widths, excess
}

// fit shortens the cells of some columns, the widest first, until a table fits the
// usual screen.
func fit(rows [][]string, columns ...int) [][]string { return fitTo(screenWidth, rows, columns...) }

func fitTo(width int, rows [][]string, columns ...int) [][]string {
	widths, excess := measure(rows)
	for range excess + screenWidth - width {
		widest := slices.MaxFunc(columns, func(a, b int) int { return widths[a] - widths[b] })
		if widths[widest] > narrowest {
			widths[widest]--
		}
	}
	for _, row := range rows {
		for _, i := range columns {
			row[i] = shortName(row[i], widths[i])
		}
	}
	return rows
}

// shortName cuts the middle out of a name, since those of models differ at their ends.
func shortName(name string, width int) string {
	runes, kept := []rune(name), width-1
	if len(runes) <= width {
		return name
	}
	return string(runes[:kept/2]) + "…" + string(runes[len(runes)-(kept-kept/2):])
}

// terminalWidth is that of standard output, or 0 if it is no terminal.
func (c *cli) terminalWidth() (width int) {
	if f, ok := c.stdout.(*os.File); ok {
		width, _, _ = term.GetSize(int(f.Fd()))
	}
	return max(width, 0)
}

// fitLast cuts the ends off a table's last column, as far as the terminal asks, or
// the usual screen if there is none.
func (c *cli) fitLast(rows [][]string) [][]string {
	widths, excess := measure(rows)
	excess += screenWidth - cmp.Or(c.terminalWidth(), screenWidth)
	last := len(widths) - 1
	for _, row := range rows {
		row[last] = text.Line(row[last], max(widths[last]-excess, narrowest))
	}
	return rows
}

// unwrapped is [cli.fitLast] for a list that people also search: a pipe gets all of it.
func (c *cli) unwrapped(rows [][]string) [][]string {
	if c.terminalWidth() == 0 {
		return rows
	}
	return c.fitLast(rows)
}
