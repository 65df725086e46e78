package plot

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"unicode/utf8"
)

func letters(text string) float64 { return float64(utf8.RuneCountInString(text)) }

// wrapped breaks a title into lines of some width, before a term where it can. Only one that would take more lines than a number is cut.
func wrapped(title string, width, most int) (lines []string) {
	for rest := []rune(title); ; {
		if len(rest) <= width {
			return append(lines, string(rest))
		} else if len(lines) == most-1 {
			return append(lines, string(rest[:width-1])+"…")
		}
		cut, depth, least := width, 0, math.MaxInt
		for k, r := range rest[:width] {
			depth += map[rune]int{'(': 1, ')': -1}[r]
			if r == ' ' && k > width/4 && (rest[k+1] == '+' || rest[k+1] == '-') && depth <= least {
				cut, least = k, depth
			}
		}
		lines, rest = append(lines, string(rest[:cut])), rest[cut:]
	}
}

func (f Figure) draw(c canvas) {
	m := c.metrics()
	area := frame{0, 0, m.width, m.height}
	if !m.coarse {
		lines := wrapped(f.Title, int(m.width/m.letter)-8, int(m.height/m.line/4))
		for k, line := range lines {
			c.text(point{m.width / 2, (float64(k) + 1.2) * m.line}, line, centred)
		}
		area = frame{m.letter, float64(len(lines)+1) * m.line, m.width - m.letter, m.height - m.line/3}
	}
	area.bottom = f.legend(c, area)
	if f.Surface {
		f.Charts[0].drawSurface(c, area)
		return
	}
	columns := max(f.Columns, 1)
	var heights []float64
	total, indent := 0.0, 0.0
	for k := range f.Charts {
		chart := &f.Charts[k]
		if chart.fit(); k%columns == 0 {
			heights = append(heights, cmp.Or(chart.Weight, 1))
			total += heights[len(heights)-1]
		}
		for _, t := range chart.Y.ticks(10) {
			indent = max(indent, letters(t.label))
		}
	}
	width, top := math.Floor((area.right-area.left)/float64(columns)/m.letter)*m.letter, area.top
	for k, chart := range f.Charts {
		left, height := area.left+float64(k%columns)*width, math.Floor((area.bottom-area.top)*heights[k/columns]/total/m.line)*m.line
		chart.draw(c, frame{left, top, left + width, top + height}, indent)
		if k%columns == columns-1 {
			top += height
		}
	}
}

func (ch *Chart) fit() {
	var xs, ys [][]float64
	for _, s := range ch.Series {
		xs, ys = append(xs, s.X), append(ys, s.Y)
	}
	ch.X, ch.Y = ch.X.fitted(xs...), ch.Y.fitted(ys...)
}

var barredColour, undefinedColour = color.NRGBA{150, 150, 150, 175}, rgb(0xd9d4dc)

// legend writes rows of keys at the bottom of an area, and returns where they begin.
func (f Figure) legend(c canvas, area frame) (top float64) {
	type key struct {
		label string
		draw  func(at point)
	}
	var keys []key
	m := c.metrics()
	add := func(label string, draw func(point)) {
		if label != "" && !slices.ContainsFunc(keys, func(k key) bool { return k.label == label }) {
			keys = append(keys, key{label, draw})
		}
	}
	swatch := func(colour color.NRGBA, hatch rune) func(point) {
		return func(p point) {
			c.fill(frame{p.x - m.letter, p.y - m.line/2.5, p.x + m.letter, p.y + m.line/2.5}.outline(), colour, hatch)
		}
	}
	for _, chart := range f.Charts {
		for _, s := range chart.Series {
			add(s.Label, func(p point) { s.key(c, p) })
		}
		if chart.Barred != nil && !f.Surface {
			add("infeasible", swatch(barredColour, '░'))
		}
		if chart.Edges != nil && !f.Surface {
			add("equality", func(p point) { c.stroke([][]point{{{p.x - m.letter, p.y}, {p.x + m.letter, p.y}}}, ink, 2.5) })
		}
		if chart.Field != nil && !f.Surface && slices.ContainsFunc(chart.Field.Values, math.IsNaN) {
			add("undefined", swatch(undefinedColour, '·'))
		}
	}
	room := func(k key) float64 { return (1.1*letters(k.label) + 6) * m.letter }
	var rows [][]key
	used := math.Inf(1)
	for _, k := range keys {
		if used += room(k); used > area.right-area.left {
			rows, used = append(rows, nil), room(k)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], k)
	}
	top = area.bottom - float64(len(rows))*m.line
	for r, row := range rows {
		at := point{(area.left + area.right) / 2, top + (float64(r)+0.5)*m.line}
		for _, k := range row {
			at.x -= room(k) / 2
		}
		for _, k := range row {
			k.draw(point{at.x + 1.5*m.letter, at.y})
			c.text(point{at.x + 3.5*m.letter, at.y}, k.label, leftOf)
			at.x += room(k)
		}
	}
	return top
}

func (s Series) colour() color.NRGBA { return palette[s.Colour%len(palette)] }

// letter names a line where there is no colour.
func (s Series) letter() string {
	if letters(s.Label) == 1 {
		return s.Label
	}
	return string(rune('A' + (s.Colour+25)%26))
}

func (s Series) isLine() bool { return s.Style == Line || s.Style == Outlined }

func (s Series) marker() shape {
	return []shape{Dots: dot, Path: dot, Rings: ring, Diamonds: diamond, Star: star, Discs: disc, Crosses: cross}[s.Style]
}

func (s Series) stroke(c canvas, lines [][]point) {
	if !c.metrics().coarse {
		lines = dashed(lines, s.Dash)
	}
	c.stroke(lines, s.colour(), 2.2)
}

func (s Series) key(c canvas, at point) {
	m := c.metrics()
	if s.Style == Band {
		s.drawRanges(c, frame{0, 0, m.width, m.height}, []point{{at.x - m.letter, at.y + 7}, {at.x + m.letter, at.y + 7}}, []point{{at.x - m.letter, at.y - 7}, {at.x + m.letter, at.y - 7}})
		return
	} else if s.isLine() && m.oneInk {
		c.text(at, s.letter(), centred)
	} else if s.isLine() || s.Style == Path && !m.coarse {
		s.stroke(c, [][]point{{{at.x - 1.4*m.letter, at.y}, {at.x + 1.4*m.letter, at.y}}})
	}
	if !s.isLine() {
		c.mark([]point{at}, s.marker(), s.colour())
	}
}

// draw puts the series on a canvas, within a frame, at the given points.
func (s Series) draw(c canvas, f frame, points []point) {
	m := c.metrics()
	inside := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return !f.holds(p) })
	switch {
	case s.isLine():
		s.stroke(c, f.clip(points))
		if m.oneInk && s.Label != "" && len(inside) > 0 {
			c.text(inside[len(inside)*(3+s.Colour%5)/8], s.letter(), centred)
		}
	case s.Style == Bars || s.Style == Band:
		if !m.coarse {
			s.drawRanges(c, f, points[:len(s.X)], points[len(s.X):])
		}
	case s.Style == Path:
		s.stroke(c, f.clip(points))
		var steps []point // those that can be told apart
		for _, p := range inside {
			if len(steps) == 0 || math.Hypot(p.x-steps[len(steps)-1].x, p.y-steps[len(steps)-1].y) > m.letter {
				steps = append(steps, p)
			}
		}
		if c.mark(steps, dot, s.colour()); len(points) > 0 && f.holds(points[0]) {
			c.mark(points[:1], square, s.colour())
		}
	default:
		c.mark(inside, s.marker(), s.colour())
	}
}

// drawRanges draws bars or a band between two lists of points.
func (s Series) drawRanges(c canvas, f frame, lower, upper []point) {
	const cap, shading = 4, 45 // pixels; of 255
	var outline [2][]point
	for k, low := range lower {
		if high := upper[k]; s.Style == Bars {
			for _, line := range [][]point{{low, high}, {{low.x - cap, low.y}, {low.x + cap, low.y}}, {{high.x - cap, high.y}, {high.x + cap, high.y}}} {
				c.stroke(f.clip(line), s.colour(), 1.2)
			}
		} else if finite(low.y + high.y) {
			for side, p := range [2]point{low, high} {
				outline[side] = append(outline[side], point{min(max(p.x, f.left), f.right), min(max(p.y, f.top), f.bottom)})
			}
		}
	}
	if colour := s.colour(); outline[0] != nil {
		slices.Reverse(outline[1])
		colour.A = shading
		c.fill([][]point{append(outline[0], outline[1]...)}, colour, 0)
	}
}

// draw lays the chart out in an area. indent is the length of the longest label on a vertical axis.
func (ch Chart) draw(c canvas, area frame, indent float64) {
	m := c.metrics()
	f := frame{area.left + (indent+5)*m.letter, area.top + m.line/2, area.right - 2*m.letter, area.bottom - 2.6*m.line}
	if m.coarse {
		f = frame{area.left + (indent+1)*m.letter, area.top + m.line, area.right - 3*m.letter - 1, area.bottom - m.line - 1}
	}
	var levels []float64
	if ch.Field != nil {
		if levels = ch.Field.levels(14); m.oneInk {
			levels = ch.Field.levels(6)
		} else {
			f.right = ch.colourBar(c, f, levels)
		}
	}
	at := func(x, y float64) point { return point{f.left + x*(f.right-f.left), f.bottom - y*(f.bottom-f.top)} }
	placed := func(rings [][]point) [][]point {
		for _, ring := range rings {
			for k, p := range ring {
				ring[k] = at(p.x, p.y)
			}
		}
		return rings
	}
	inner := func(rings [][]point) (lines [][]point) { // without their stretches along the frame
		for _, ring := range rings {
			lines = append(lines, frame{f.left + 0.2, f.top + 0.2, f.right - 0.2, f.bottom - 0.2}.clip(ring)...)
		}
		return lines
	}
	ch.axes(c, f, area)
	if ch.Field != nil {
		var lines [][]point
		domain := placed(ch.Field.region(1, math.MaxFloat64))
		if slices.ContainsFunc(ch.Field.Values, math.IsNaN) {
			c.fill(f.outline(), undefinedColour, '·')
		}
		c.fill(domain, ch.bandColour(len(levels), len(levels)), ' ')
		for k, level := range slices.Backward(levels) {
			rings := placed(ch.Field.region(1, level))
			c.fill(rings, ch.bandColour(k, len(levels)), 0)
			lines = append(lines, inner(rings)...)
		}
		if !m.coarse || m.oneInk {
			c.stroke(lines, color.NRGBA{20, 40, 70, 90}, 0.8)
		}
	}
	if ch.Barred != nil {
		rings := placed(ch.Barred.region(-1, -math.SmallestNonzeroFloat64))
		if c.fill(rings, barredColour, '░'); !m.coarse {
			c.stroke(inner(rings), ink, 1.2)
		}
	}
	for _, edge := range ch.Edges {
		c.stroke(inner(placed(edge.region(1, 0))), ink, 2.5)
	}
	c.stroke(f.outline(), ink, 1)
	points := make([][]point, len(ch.Series))
	for i, s := range ch.Series { // all outlines come first, so that none covers another line
		for k := range s.X {
			points[i] = append(points[i], at(ch.X.place(s.X[k]), ch.Y.place(s.Y[k])))
		}
		for k := 0; k < len(s.X) && (s.Style == Bars || s.Style == Band); k++ {
			points[i] = append(points[i], at(ch.X.place(s.X[k]), ch.Y.place(s.Z[k])))
		}
		if (s.Style == Path || s.Style == Outlined) && !m.coarse {
			c.stroke(f.clip(points[i]), paper, 4)
		}
	}
	for i, s := range ch.Series {
		s.draw(c, f, points[i])
	}
}

// bandColour is darkest where the interest is.
func (ch Chart) bandColour(band, levels int) color.NRGBA {
	if ch.Field.Upward {
		band = levels - band
	}
	return shade(float64(band) / float64(max(levels, 1)))
}

func (ch Chart) axes(c canvas, f, area frame) {
	m := c.metrics()
	var marks, grid [][]point
	xTicks := ch.X.ticks(int((f.right - f.left) / m.letter / 9))
	if longest := len(xTicks) - 1; longest > 0 {
		xTicks = ch.X.ticks(int((f.right - f.left) / m.letter / max(9, max(letters(xTicks[0].label), letters(xTicks[longest].label))+4)))
	}
	below := f.bottom + 0.8*m.line
	for _, t := range xTicks {
		x := f.left + ch.X.place(t.at)*(f.right-f.left)
		marks, grid = append(marks, []point{{x, f.bottom}, {x, f.bottom + 5}}), append(grid, []point{{x, f.top}, {x, f.bottom}})
		if !m.coarse || x+(letters(t.label)/2+letters(ch.X.Label))*m.letter < f.right {
			c.text(point{x, below}, t.label, centred)
		}
	}
	for _, t := range ch.Y.ticks(min(int((f.bottom-f.top)/m.line/2.2), 10)) {
		y := f.bottom - ch.Y.place(t.at)*(f.bottom-f.top)
		marks, grid = append(marks, []point{{f.left - 5, y}, {f.left, y}}), append(grid, []point{{f.left, y}, {f.right, y}})
		c.text(point{f.left - m.letter, y}, t.label, rightOf)
	}
	if m.coarse {
		c.text(point{f.left, f.top - m.line}, ch.Y.Label, leftOf)
		c.text(point{f.right + m.letter + 1, below}, " "+ch.X.Label, rightOf)
		return
	}
	c.stroke(grid, faint, 1)
	c.stroke(marks, ink, 1)
	c.text(point{(f.left + f.right) / 2, below + m.line}, ch.X.Label, centred)
	c.text(point{area.left + 1.5*m.letter, (f.top + f.bottom) / 2}, ch.Y.Label, upright)
}

// colourBar draws the key to the contours at the right of a frame, and returns the frame's new right side.
func (ch Chart) colourBar(c canvas, f frame, levels []float64) float64 {
	m, longest := c.metrics(), 0.0
	for _, level := range levels {
		longest = max(longest, letters(number(level, 12)))
	}
	bar := frame{f.right - (longest+1)*m.letter + 1, f.top, f.right - (longest-1)*m.letter + 1, f.bottom}
	height := (f.bottom - f.top) / float64(len(levels)+1)
	for k := range len(levels) + 1 {
		top := f.bottom - float64(k+1)*height
		c.fill(frame{bar.left, f.top, bar.right, top + height}.outline(), ch.bandColour(k, len(levels)), 0)
		if k < len(levels) && k%int(math.Ceil(0.8*m.line/height)) == 0 && (!m.coarse || k%2 == 0) {
			c.text(point{bar.right + 0.6*m.letter, top}, number(levels[k], 12), leftOf)
		}
	}
	if !m.coarse {
		c.stroke(bar.outline(), ink, 1)
	}
	return bar.left - 2*m.letter - 1
}
