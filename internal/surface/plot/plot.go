// Package plot draws small charts as SVG, to be put inline in a page.
//
// A chart has no script, style attribute or outside reference, so it passes a
// strict content security policy. Text and axes take the page's text colour, and
// every label is escaped.
package plot

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/reins/reins/internal/host/text"
)

const (
	width     = 720.0
	charWidth = 7.0 // a generous mean, at the size of the labels
)

// An Axis is a range of values. If Min equals Max, it runs from zero to fit the data.
type Axis struct {
	Label    string
	Min, Max float64
	// Format spells a value. The default is the shortest decimal.
	Format func(float64) string
}

// Percent spells a fraction as a percentage.
func Percent(v float64) string { return fmt.Sprintf("%.0f%%", 100*v) }

// A Row is one labelled value. Low and High, if they differ, are its interval.
type Row struct {
	Label            string
	Value, Low, High float64
	Series           int // selects the colour
}

// A Point is one labelled pair of values.
type Point struct {
	Label  string
	X, Y   float64
	Series int
}

// Intervals draws each row as a dot on the line of its interval.
func Intervals(title string, x Axis, rows []Row) string {
	return rowChart(title, x, rows, func(c *canvas, r Row, s scale, y float64) {
		c.printf(`<path d="M%.1f %.1fv10m0 -5H%.1fm0 -5v10" fill="none" stroke="%s" stroke-width="2"/>`, s.at(r.Low), y-5, s.at(r.High), colour(r.Series))
		c.dot(s.at(r.Value), y, r.Series, r.Label)
	})
}

// Bars draws each row as a bar from zero.
func Bars(title string, x Axis, rows []Row) string {
	return rowChart(title, x, rows, func(c *canvas, r Row, s scale, y float64) {
		from, to := s.at(min(r.Value, 0)), s.at(max(r.Value, 0))
		c.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="16" rx="2" fill="%s"/>`, from, y-8, to-from, colour(r.Series))
	})
}

func rowChart(title string, x Axis, rows []Row, mark func(*canvas, Row, scale, float64)) string {
	const pitch, top, longest = 28.0, 8.0, 44
	var values []float64
	left := 0.0
	for _, r := range rows {
		values = append(values, r.Value, r.Low, r.High)
		left = max(left, charWidth*float64(len([]rune(short(r.Label, longest)))))
	}
	bottom := top + pitch*float64(len(rows))
	s, c := x.scale(values, left+24, width-80), open(title, bottom+44)
	c.across(s, top, bottom)
	for i, r := range rows {
		y := top + pitch*(float64(i)+0.5)
		c.text(left+8, y+4, "end", short(r.Label, longest))
		mark(c, r, s, y)
		c.text(width-4, y+4, "end", s.Format(r.Value))
	}
	return c.close()
}

// short fits a label to n characters. It loses its middle, since the labels of one
// plot often differ only at the end.
func short(label string, n int) string {
	r := []rune(text.Line(label, len(label)))
	if len(r) <= n {
		return string(r)
	}
	return string(r[:n/3]) + "…" + string(r[len(r)-(n-n/3-1):])
}

// Scatter draws numbered points, with their labels in a key below.
func Scatter(title string, x, y Axis, points []Point) string {
	const top, bottom, left, pitch = 32.0, 260.0, 64.0, 20.0
	var xs, ys []float64
	for _, p := range points {
		xs, ys = append(xs, p.X), append(ys, p.Y)
	}
	sx, sy := x.scale(xs, left, width-40), y.scale(ys, bottom, top)
	c := open(title, bottom+56+pitch*float64((len(points)+1)/2))
	c.across(sx, top, bottom)
	for _, v := range sy.ticks {
		c.rule(left, sy.at(v), sx.to, sy.at(v), v == 0)
		c.text(left-10, sy.at(v)+4, "end", sy.Format(v))
	}
	c.text(4, 12, "start", y.Label)
	crowd := map[[2]int]float64{} // points that coincide have their numbers in a row
	for i, p := range points {
		px, py, number := sx.at(p.X), sy.at(p.Y), strconv.Itoa(i+1)
		cell := [2]int{int(px / 16), int(py / 16)}
		c.dot(px, py, p.Series, p.Label)
		c.text(px+7+crowd[cell], py-7, "start", number)
		crowd[cell] += charWidth * float64(len(number)+1)

		keyX, keyY := left+float64(i%2)*(width-left)/2, bottom+60+pitch*float64(i/2)
		c.dot(keyX, keyY-4, p.Series, p.Label)
		c.text(keyX+12, keyY, "start", number+". "+short(p.Label, 40))
	}
	return c.close()
}

// A scale maps an axis to the coordinates between from and to.
type scale struct {
	Axis
	from, to float64
	ticks    []float64
}

func (a Axis) scale(values []float64, from, to float64) scale {
	if a.Format == nil {
		a.Format = func(v float64) string { return strconv.FormatFloat(v, 'g', 6, 64) }
	}
	fit := a.Min >= a.Max
	if fit {
		a.Min, a.Max = 0, 0
		for _, v := range values {
			if !math.IsNaN(v) && !math.IsInf(v, 0) {
				a.Min, a.Max = min(a.Min, v), max(a.Max, v)
			}
		}
		if a.Min == a.Max {
			a.Max = 1
		}
	}
	step := roundStep((a.Max - a.Min) / 5)
	if fit {
		a.Min, a.Max = math.Floor(a.Min/step)*step, math.Ceil(a.Max/step)*step
	}
	s := scale{Axis: a, from: from, to: to}
	for n := int(math.Ceil(a.Min/step - 1e-9)); float64(n) <= a.Max/step+1e-9; n++ {
		s.ticks = append(s.ticks, float64(n)*step)
	}
	return s
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that reaches rough.
func roundStep(rough float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= rough*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

func (s scale) at(v float64) float64 {
	if math.IsNaN(v) {
		return s.from
	}
	return s.from + (s.to-s.from)*(min(max(v, s.Min), s.Max)-s.Min)/(s.Max-s.Min)
}

// colour picks from Okabe and Ito's palette, which colour-blind readers tell apart.
func colour(series int) string {
	palette := [...]string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"}
	return palette[uint(series)%uint(len(palette))]
}

type canvas struct{ strings.Builder }

func open(title string, height float64) *canvas {
	c := new(canvas)
	c.printf(`<svg class="plot" role="img" viewBox="0 0 %.0f %.0f" font-size="12" fill="currentColor"><title>%s</title>`, width, height, text.HTML(title))
	return c
}

func (c *canvas) close() string { return c.String() + "</svg>" }

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

func (c *canvas) text(x, y float64, anchor, s string) {
	c.printf(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y, anchor, text.HTML(s))
}

func (c *canvas) dot(x, y float64, series int, label string) {
	c.printf(`<circle cx="%.1f" cy="%.1f" r="5" fill="%s"><title>%s</title></circle>`, x, y, colour(series), text.HTML(label))
}

func (c *canvas) rule(x1, y1, x2, y2 float64, zero bool) {
	opacity := 0.12
	if zero {
		opacity = 0.55
	}
	c.printf(`<path d="M%.1f %.1fL%.1f %.1f" stroke="currentColor" opacity="%g"/>`, x1, y1, x2, y2, opacity)
}

// across draws a horizontal axis, with a rule up from each tick.
func (c *canvas) across(s scale, top, bottom float64) {
	for _, v := range s.ticks {
		c.rule(s.at(v), top, s.at(v), bottom, v == 0)
		c.text(s.at(v), bottom+18, "middle", s.Format(v))
	}
	c.text((s.from+s.to)/2, bottom+36, "middle", s.Label)
}
