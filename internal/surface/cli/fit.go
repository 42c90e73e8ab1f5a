package cli

import (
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
// screen. A cell loses its middle, since the names of models differ at their ends.
func fit(rows [][]string, columns ...int) [][]string {
	widths, excess := measure(rows)
	for range excess {
		widest := slices.MaxFunc(columns, func(a, b int) int { return widths[a] - widths[b] })
		if widths[widest] > narrowest {
			widths[widest]--
		}
	}
	for _, row := range rows {
		for _, i := range columns {
			if cell, kept := []rune(row[i]), widths[i]-1; len(cell) > widths[i] {
				row[i] = string(cell[:kept/2]) + "…" + string(cell[len(cell)-(kept-kept/2):])
			}
		}
	}
	return rows
}

// fitLast cuts the ends off a table's last column, as far as the terminal asks, or
// the usual screen if there is none.
func (c *cli) fitLast(rows [][]string) [][]string {
	widths, excess := measure(rows)
	if f, ok := c.stdout.(*os.File); ok {
		if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 {
			excess += screenWidth - columns
		}
	}
	last := len(widths) - 1
	for _, row := range rows {
		row[last] = text.Line(row[last], max(widths[last]-excess, narrowest))
	}
	return rows
}
