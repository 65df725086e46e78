package plot

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strings"

	"golang.org/x/image/vector"
)

// A terminal is a grid of characters. Braille patterns give each 2 by 4 points for lines.
type terminal struct {
	columns, rows int
	coloured      bool
	cells         []cell
	rasterizer    vector.Rasterizer
}

type cell struct {
	letter, hatch rune
	dots          uint8
	front, back   color.NRGBA // transparent for the terminal's own
}

// Text returns the figure as lines of characters, with or without colour.
func (f Figure) Text(columns, rows int, coloured bool) string {
	c := &terminal{columns: columns, rows: rows, coloured: coloured, cells: make([]cell, columns*rows)}
	f.Surface = false
	f.draw(c)
	var text strings.Builder
	for row := range rows {
		var line strings.Builder
		style := ""
		for _, cell := range c.cells[row*columns:][:columns] {
			if now := cell.style(); coloured && now != style {
				style = now
				line.WriteString("\x1b[0" + style + "m")
			}
			line.WriteRune(cell.glyph())
		}
		if style != "" {
			line.WriteString("\x1b[0m")
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return strings.TrimRight(text.String(), "\n") + "\n"
}

func (c cell) glyph() rune {
	switch {
	case c.letter != 0:
		return c.letter
	case c.dots != 0:
		return 0x2800 + rune(c.dots)
	}
	return max(c.hatch, ' ')
}

// style uses the cube of 216 colours, which every colour terminal has.
func (c cell) style() (codes string) {
	if c.front.A == 0 && c.back.A != 0 {
		c.front = rgb(0)
	}
	for k, colour := range []color.NRGBA{c.front, c.back} {
		if step := func(v uint8) int { return max(0, (int(v)-35)/40) }; colour.A != 0 {
			codes += fmt.Sprintf(";%d8;5;%d", 3+k, 16+36*step(colour.R)+6*step(colour.G)+step(colour.B))
		}
	}
	return codes
}

func (c *terminal) metrics() metrics {
	return metrics{width: float64(2 * c.columns), height: float64(4 * c.rows), letter: 2, line: 4, coarse: true, oneInk: !c.coloured}
}

// at returns the cell that holds a point, or a spare one.
func (c *terminal) at(p point) *cell {
	if column, row := int(math.Floor(p.x/2)), int(math.Floor(p.y/4)); column >= 0 && column < c.columns && row >= 0 && row < c.rows {
		return &c.cells[row*c.columns+column]
	}
	return &cell{}
}

func (c *terminal) fill(rings [][]point, colour color.NRGBA, hatch rune) {
	mask := coverage(&c.rasterizer, rings, point{2, 4}, image.Rect(0, 0, c.columns, c.rows))
	for k, share := range mask.Pix {
		switch cell := &c.cells[(mask.Rect.Min.Y+k/mask.Stride)*c.columns+mask.Rect.Min.X+k%mask.Stride]; {
		case share < 90:
		case c.coloured:
			cell.back = blend(cell.back, colour, float64(colour.A)/255)
		case hatch != 0:
			cell.hatch, cell.dots = hatch, 0
		}
	}
}

// pen returns the colour to write with: the terminal's own in place of black.
func pen(colour color.NRGBA) color.NRGBA {
	if colour == ink || colour == rgb(0) {
		return color.NRGBA{}
	}
	return colour
}

func (c *terminal) stroke(lines [][]point, colour color.NRGBA, _ float64) {
	for _, line := range lines {
		for k := 1; k < len(line); k++ {
			a, b := line[k-1], line[k]
			steps := math.Ceil(max(math.Abs(b.x-a.x), math.Abs(b.y-a.y), 1))
			for t := 0.0; t <= steps; t++ {
				c.point(point{a.x + (b.x-a.x)*t/steps, a.y + (b.y-a.y)*t/steps}, colour)
			}
		}
	}
}

func (c *terminal) point(p point, colour color.NRGBA) {
	cell := c.at(p)
	cell.dots |= [2][4]uint8{{1, 2, 4, 64}, {8, 16, 32, 128}}[int(p.x)&1][int(p.y)&3]
	cell.front = pen(colour)
}

func (c *terminal) mark(at []point, s shape, colour color.NRGBA) {
	for _, p := range at {
		if s == dot && len(at) > 150 {
			c.point(p, colour)
		} else {
			c.at(p).letter, c.at(p).front = []rune("•■o★◇•×")[s], pen(colour)
		}
	}
}

func (c *terminal) text(at point, text string, a anchor) {
	at.x -= 2 * math.Floor(letters(text)*float64(a)/2)
	for _, r := range printable(text) {
		c.at(at).letter, c.at(at).front = r, color.NRGBA{}
		at.x += 2
	}
}
