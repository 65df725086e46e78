// Package plot draws curves, contours and surfaces. One layout serves three
// canvases: SVG, PNG and the characters of a terminal.
package plot

import (
	"image/color"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// A Figure is one picture: charts on a grid, under a title.
type Figure struct {
	Title   string
	Charts  []Chart
	Columns int  // of the grid; 0 means 1
	Surface bool // draw the first chart's field as a surface
}

// A Chart is one pair of axes.
type Chart struct {
	X, Y   Axis
	Field  *Field   // drawn as filled contours; may be nil
	Barred *Field   // shaded where positive; may be nil
	Edges  []*Field // drawn as a line where zero
	Series []Series
	Weight float64 // its share of the height, in a single column; 0 means 1
}

// An Axis is a range with a name. If Lo is not below Hi, the range comes from the series.
type Axis struct {
	Label  string
	Lo, Hi float64
	Log    bool     // the numbers are logarithms to base 10
	Zero   *float64 // on such an axis, the place that stands for 0; may be nil
}

// A Series is a list of points. One that is not finite breaks a line.
type Series struct {
	Label  string // for the legend; may be empty
	X, Y   []float64
	Z      []float64 // for a surface; for Bars and a Band, the upper ends
	Style  Style
	Colour int // in the palette
	Dash   int // 0 is solid; other patterns let a line that lies beneath show through
}

// A Style is how a series is drawn.
type Style uint8

const (
	Line     Style = iota
	Outlined       // a line that stands out from contours
	Dots           // data
	Path           // a line, with a dot at each step and a square at the start
	Rings          // local minima
	Diamonds       // the other kind of optimum
	Star           // the best point
	Discs          // data, when there are few
	Crosses        // saddles
	Bars           // from each Y to its Z
	Band           // the same, shaded
)

type point struct{ x, y float64 }

// A frame is a rectangle on a canvas; y runs downwards.
type frame struct{ left, top, right, bottom float64 }

type shape uint8

const (
	dot shape = iota
	square
	ring
	star
	diamond
	disc
	cross
)

type anchor uint8

const (
	leftOf anchor = iota // the text starts at the point
	centred
	rightOf
	upright // centred, and turned to read upwards
)

// A canvas is something to draw on.
type canvas interface {
	// fill paints the inside of rings; a hole runs the other way. A terminal without colour shows the hatch, unless it is 0.
	fill(rings [][]point, colour color.NRGBA, hatch rune)
	stroke(lines [][]point, colour color.NRGBA, width float64)
	mark(at []point, s shape, colour color.NRGBA)
	text(at point, text string, a anchor)
	metrics() metrics
}

type metrics struct {
	width, height  float64
	letter, line   float64 // the size of a character
	coarse, oneInk bool    // a terminal; one without colour
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

var (
	ink, paper, faint = rgb(0x222222), rgb(0xffffff), rgb(0xe4e4e4)
	// Okabe and Ito's palette, which readers with any kind of colour blindness can tell apart.
	palette = []color.NRGBA{rgb(0x0072b2), rgb(0xd55e00), rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), rgb(0x56b4e9), rgb(0x000000), rgb(0x999999)}
	// A ramp of steadily rising lightness, so that its order survives too.
	ramp = []color.NRGBA{rgb(0x2b4b8c), rgb(0x3a86b0), rgb(0x6fbcbb), rgb(0xbfe2c0), rgb(0xfbf8d8)}
)

func blend(a, b color.NRGBA, t float64) color.NRGBA {
	mix := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + t*(float64(b)-float64(a)))) }
	return color.NRGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 255}
}

// shade returns the ramp's colour at t, from 0 to 1.
func shade(t float64) color.NRGBA {
	t = max(0, min(t, 1)) * float64(len(ramp)-1)
	k := min(int(t), len(ramp)-2)
	return blend(ramp[k], ramp[k+1], t-float64(k))
}

func finite(x float64) bool { return lanes.Finite(x) }

func (f frame) outline() [][]point {
	return [][]point{{{f.left, f.top}, {f.right, f.top}, {f.right, f.bottom}, {f.left, f.bottom}, {f.left, f.top}}}
}

func (f frame) holds(p point) bool {
	return p.x >= f.left-0.5 && p.x <= f.right+0.5 && p.y >= f.top-0.5 && p.y <= f.bottom+0.5
}

// clip returns the parts of a line that are inside f (Liang and Barsky's method).
func (f frame) clip(line []point) (parts [][]point) {
	joined := false
	for k := 1; k < len(line); k++ {
		a, b := line[k-1], line[k]
		from, to, dx, dy := 0.0, 1.0, b.x-a.x, b.y-a.y
		for _, side := range [][2]float64{{-dx, a.x - f.left}, {dx, f.right - a.x}, {-dy, a.y - f.top}, {dy, f.bottom - a.y}} {
			switch t := side[1] / side[0]; {
			case side[0] < 0:
				from = max(from, t)
			case side[0] > 0:
				to = min(to, t)
			case side[1] < 0:
				to = -1
			}
		}
		start, end := point{a.x + from*dx, a.y + from*dy}, point{a.x + to*dx, a.y + to*dy}
		if !(from <= to) || !f.holds(start) || !f.holds(end) {
			joined = false
			continue
		}
		if !joined || from > 0 {
			parts = append(parts, []point{start})
		}
		parts[len(parts)-1], joined = append(parts[len(parts)-1], end), to == 1
	}
	return parts
}

// dashed cuts lines into the dashes of a pattern. The lengths differ, so that no pattern fills another's gaps.
func dashed(lines [][]point, pattern int) (dashes [][]point) {
	if pattern == 0 {
		return lines
	}
	lengths := [][2]float64{{13, 6}, {7, 6}, {2.5, 5}, {19, 10}}[(pattern-1)%4]
	for _, line := range lines {
		state, left := 0, lengths[0]
		dashes = append(dashes, []point{line[0]})
		for k := 1; k < len(line); k++ {
			for from, to := line[k-1], line[k]; from != to; {
				if length := math.Hypot(to.x-from.x, to.y-from.y); length > left {
					from, left = point{from.x + (to.x-from.x)*left/length, from.y + (to.y-from.y)*left/length}, 0
				} else {
					from, left = to, left-length
				}
				if state == 0 {
					dashes[len(dashes)-1] = append(dashes[len(dashes)-1], from)
				}
				if left == 0 {
					if state, left = 1-state, lengths[1-state]; state == 0 {
						dashes = append(dashes, []point{from})
					}
				}
			}
		}
	}
	return slices.DeleteFunc(dashes, func(dash []point) bool { return len(dash) < 2 })
}

// polygon returns the outline of a marker.
func (s shape) polygon(at point, grow float64) (outline []point) {
	corners, radius, turn := 14, []float64{2.6, 7, 5.5, 11, 7, 4.5, 9}[s]+grow, -math.Pi/2
	if s == square {
		corners, turn = 4, math.Pi/4
	} else if s == star {
		corners = 10
	} else if s == diamond {
		corners = 4
	} else if s == cross {
		corners, turn = 8, math.Pi/4
	}
	for k := range corners {
		sin, cos := math.Sincos(turn + 2*math.Pi*float64(k)/float64(corners))
		r := radius
		if (s == star || s == cross) && k%2 == 1 {
			r *= 0.45
		}
		outline = append(outline, point{at.x + r*cos, at.y + r*sin})
	}
	return outline
}

// paintMarks draws markers on a canvas that has no characters for them.
func paintMarks(c canvas, at []point, s shape, colour color.NRGBA) {
	layer := func(grow float64, colour color.NRGBA) {
		var rings [][]point
		for _, p := range at {
			rings = append(rings, s.polygon(p, grow))
		}
		c.fill(rings, colour, 0)
	}
	switch s {
	case dot, disc:
		layer(0, colour)
	case ring, diamond:
		layer(0.5, ink)
		layer(-1, paper)
	default:
		layer(2, paper)
		layer(0, colour)
	}
}
