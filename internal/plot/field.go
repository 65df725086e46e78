package plot

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/format"
)

// A Field is a function sampled on a grid that spans a chart, row by row from the bottom.
type Field struct {
	Columns, Rows int
	Values        []float64
	Upward        bool // the interest is in the high values

	// Defined, if not nil, reports whether the function has a value at shares of the two axes. It smooths the edge of the domain.
	Defined func(x, y float64) bool
}

// sorted returns a sample of the finite values, in order.
func (f *Field) sorted() (values []float64) {
	for k := 0; k < len(f.Values); k += 1 + len(f.Values)/8000 | 1 {
		if finite(f.Values[k]) {
			values = append(values, f.Values[k])
		}
	}
	slices.Sort(values)
	return values
}

// levels picks contours by the area that they enclose, which suits any rate of
// growth. The areas grow as a square, so a bowl's rings are evenly spaced.
func (f *Field) levels(count int) (levels []float64) {
	values := f.sorted()
	for k := 1; k <= count && len(values) > 0; k++ {
		at := func(k int) float64 {
			share := math.Pow(float64(k)/float64(count+1), 1.8)
			if f.Upward {
				share = 1 - math.Pow(1-float64(k)/float64(count+1), 1.8)
			}
			return values[int(share*float64(len(values)-1))]
		}
		level, room := at(k), min(at(k)-at(k-1), at(k+1)-at(k))/3
		for digits := 1; digits < 16; digits++ {
			if round := format.Round(level, digits); math.Abs(round-level) <= room {
				level = round
				break
			}
		}
		if math.Abs(level) < room {
			level = 0
		}
		if level < values[len(values)-1] && (levels == nil || level > levels[len(levels)-1]) {
			levels = append(levels, level)
		}
	}
	return levels
}

// region returns the outline of where sign times the field is at most a level, by
// marching squares. Coordinates are shares of the axes. Beyond the grid counts as outside, so every ring closes.
func (f *Field) region(sign, level float64) (rings [][]point) {
	width := f.Columns + 2
	value := func(node int) float64 {
		if i, j := node%width-1, node/width-1; i >= 0 && j >= 0 && i < f.Columns && j < f.Rows {
			return sign * f.Values[j*f.Columns+i]
		}
		return math.NaN()
	}
	inside := make([]bool, width*(f.Rows+2))
	for j := range f.Rows {
		row := inside[(j+1)*width+1:][:f.Columns]
		for i, v := range f.Values[j*f.Columns:][:f.Columns] {
			row[i] = sign*v <= level
		}
	}
	at := func(node int) point {
		return point{max(0, min(float64(node%width-1)/float64(f.Columns-1), 1)), max(0, min(float64(node/width-1)/float64(f.Rows-1), 1))}
	}
	crossing := func(in, out int) point {
		a, b := at(in), at(out)
		t := (level - value(in)) / (value(out) - value(in))
		if !(t >= 0 && t <= 1) {
			t = 0.5
			for step := 0.25; step > 0.02 && f.Defined != nil && a != b; step /= 2 {
				if t -= step; f.Defined(a.x+(t+step)*(b.x-a.x), a.y+(t+step)*(b.y-a.y)) {
					t += 2 * step
				}
			}
		}
		return point{a.x + t*(b.x-a.x), a.y + t*(b.y-a.y)}
	}
	// The walk keeps an inside node on its left and an outside one on its right.
	steps := [4]int{1, width, -1, -width}
	seen := make([]bool, len(inside)) // by the inside node of a crossing that faces right
	for first := width; first < len(inside)-width; first++ {
		if !inside[first] || inside[first+1] || seen[first] {
			continue
		}
		var ring []point
		for node, facing := first, 0; !(facing == 0 && seen[node]); {
			seen[node] = seen[node] || facing == 0
			ring = append(ring, crossing(node, node+steps[facing]))
			switch ahead := node + steps[(facing+1)%4]; {
			case !inside[ahead]:
				facing = (facing + 1) % 4
			case !inside[ahead+steps[facing]]:
				node = ahead
			default:
				node, facing = ahead+steps[facing], (facing+3)%4
			}
		}
		rings = append(rings, append(ring, ring[0]))
	}
	return rings
}

// Contour returns the line along which the field has a level, on the axes that it spans. NaN parts its pieces.
func (f *Field) Contour(level float64, x, y Axis) (xs, ys []float64) {
	const edge = 1e-4 // a ring runs along the rim of the grid, where there is no contour
	for _, ring := range f.region(1, level) {
		for _, piece := range (frame{edge, edge, 1 - edge, 1 - edge}).clip(ring) {
			for _, p := range append(piece, point{math.NaN(), math.NaN()}) {
				xs, ys = append(xs, x.Lo+p.x*(x.Hi-x.Lo)), append(ys, y.Lo+p.y*(y.Hi-y.Lo))
			}
		}
	}
	return xs, ys
}

// Curve samples a function of one variable for a line, at the given places too. It breaks the line at jumps and poles.
func Curve(function func(float64) float64, lo, hi float64, also ...float64) (xs, ys []float64) {
	f := func(x float64) float64 { // an infinity is no value either
		if y := function(x); finite(y) {
			return y
		}
		return math.NaN()
	}
	const count = 1000
	places := slices.DeleteFunc(slices.Clone(also), func(x float64) bool { return !(x > lo && x < hi) })
	for k := range count + 1 {
		places = append(places, lo*(1-float64(k)/count)+hi*float64(k)/count)
	}
	slices.Sort(places)
	values := make([]float64, len(places))
	for k, x := range places {
		values[k] = f(x)
	}
	rise := func(k int) float64 {
		return math.Abs(values[min(max(k, 1), len(values)-1)] - values[min(max(k, 1), len(values)-1)-1])
	}
	for k, x := range places {
		if k > 0 && (finite(values[k]) != finite(values[k-1]) || rise(k) > 1.5*min(rise(k-1), rise(k+1))) {
			// Close in on the steeper half. A gap that does not close is a break.
			a, b, fa, fb := places[k-1], x, values[k-1], values[k]
			for range 30 {
				middle := a/2 + b/2
				if fm := f(middle); finite(fa) != finite(fm) || finite(fb) && math.Abs(fm-fa) > math.Abs(fb-fm) {
					b, fb = middle, fm
				} else {
					a, fa = middle, fm
				}
			}
			if !(math.Abs(fb-fa) <= 0.3*rise(k)) {
				xs, ys = append(xs, a, a, b), append(ys, fa, math.NaN(), fb)
			}
		}
		xs, ys = append(xs, x), append(ys, values[k])
	}
	return xs, ys
}

// Height returns an axis for a function's values that leaves out the tails of poles, and holds the given values.
func Height(label string, values []float64, also ...float64) Axis {
	sorted := (&Field{Values: values}).sorted()
	if len(sorted) > 0 {
		low, high := sorted[len(sorted)/12], sorted[len(sorted)-1-len(sorted)/12]
		reach := 1.5 * (high - low)
		if reach == 0 {
			reach = math.Inf(1)
		}
		also = append(also, max(sorted[0], low-reach), min(sorted[len(sorted)-1], high+reach))
	}
	return Axis{Label: label}.fitted(also)
}
