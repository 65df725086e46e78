package problem

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
)

// This file draws the points that descents start from.

// Redraws is how often a random start is drawn again for lying outside the domain.
const Redraws = 30

// A Style is how one start spreads its coordinates.
type Style struct {
	Size     float64 // a multiple of the scale, shared by all open variables
	decades  float64 // each variable strays from that size by up to this many powers of ten
	positive bool    // many formulas have values only where every variable is
	zoom     float64 // if not 0, closed ranges shrink towards the anchor by up to this many powers of ten
}

// Resized returns the style with one size for every open variable.
func (st Style) Resized(size float64) Style {
	st.Size, st.decades = size, 0
	return st
}

// Style picks one at random. Half of all starts keep near the scale; the rest span many orders of magnitude,
// up to the fifteen that a double resolves. With zoom, a share also allow for bounds that are far too generous.
func (s *Space) Style(r *random.Stream, zoom bool) (st Style) {
	if zoom && r.OneIn(8) {
		st.zoom = 6
	}
	if !s.Open {
		return st
	}
	st.positive = r.OneIn(4)
	switch r.Below(8) {
	case 0: // in units of any size
		st.Size = r.Magnitude(-15, 15)
	case 1: // in everyday units
		st.Size = r.Magnitude(-3, 5)
	case 2: // each variable in everyday units of its own
		st.Size, st.decades = 10, 3
	case 3: // each in any units
		st.Size, st.decades = 1, r.Uniform(3, 15)
	default:
		st.Size = r.Magnitude(0, 1.5)
	}
	return st
}

// Coordinate draws variable i, and returns with it the size of the range it came from.
func (s *Space) Coordinate(r *random.Stream, st Style, i int) (x, size float64) {
	anchor := s.Anchor(i)
	if !s.IsOpen(i) {
		x, size = r.Uniform(s.Lower[i], s.Upper[i]), s.Scale[i]
		if st.zoom > 0 {
			shrink := r.Magnitude(-st.zoom, 0)
			x, size = anchor+(x-anchor)*shrink, size*shrink
		}
		return s.Clamp(i, x), size
	}
	size = s.Scale[i] * st.Size
	if st.decades > 0 {
		size *= r.Magnitude(-st.decades, st.decades)
	}
	offset := size * r.Uniform(-1, 1)
	if st.positive {
		offset = math.Abs(offset)
	}
	x = anchor + offset
	if x != s.Clamp(i, x) {
		x = anchor - offset
	}
	return s.Clamp(i, x), size
}

// Starts returns the space that random starts are drawn from.
func (p *Problem) Starts() *Space { return cmp.Or(p.Region, p.Space) }

// Draw fills x with a random start, and size with the metric for its descent.
func (p *Problem) Draw(r *random.Stream, st Style, x, size []float64) {
	switch s := p.Starts(); {
	case p.Regression != nil:
		lanes.Fill(x, math.NaN())
		p.Guess(r, x, AnyRow)
	case !s.Open && st.zoom == 0:
		for i, lower := range s.Lower {
			x[i] = s.Clamp(i, r.Uniform(lower, s.Upper[i]))
		}
		copy(size, s.Scale)
	default:
		for i := range x {
			x[i], size[i] = s.Coordinate(r, st, i)
		}
	}
}

// First fills x with the first start: the user's, with any gaps drawn at random.
func (p *Problem) First(r *random.Stream, st Style, x, size []float64) {
	for i := range x {
		x[i], size[i] = p.Clamp(i, EntryOr(p.Start, i, math.NaN())), p.Scale[i]
		if math.IsNaN(x[i]) && p.Regression == nil {
			x[i], size[i] = p.Starts().Coordinate(r, st, i)
		}
	}
	if p.Regression != nil {
		p.Guess(r, x, AnyRow)
	}
}

// Guess lets the regression propose values for the NaN entries of x.
// One outside the bounds changes its sign if that will do, and is otherwise drawn as usual.
func (p *Problem) Guess(r *random.Stream, x []float64, row int) {
	p.Regression.Guess(x, row, func() float64 { return r.Uniform(0, 1) })
	for i, y := range x {
		switch allowed := func(y float64) bool { return y == p.Clamp(i, y) && lanes.Finite(y) }; {
		case allowed(y):
		case allowed(-y):
			x[i] = -y
		default:
			x[i], _ = p.Coordinate(r, Style{Size: r.Magnitude(-2, 2)}, i)
		}
	}
}

// guessedScales returns the scales, with the median of the regression's proposals for those that the start does not give.
func (p *Problem) guessedScales() []float64 {
	const proposals = 15 // enough for a median that is right to a power of ten
	r, samples, scale := random.Fixed(), make([][]float64, proposals), slices.Clone(p.Scale)
	for k := range samples {
		samples[k] = slices.Repeat([]float64{math.NaN()}, p.N)
		p.Guess(&r, samples[k], AnyRow)
	}
	for i := range p.N {
		slices.SortFunc(samples, func(a, b []float64) int { return cmp.Compare(math.Abs(a[i]), math.Abs(b[i])) })
		if size := math.Abs(samples[proposals/2][i]); p.IsOpen(i) && !(math.Abs(EntryOr(p.Start, i, 0)) > 0) && IsScale(size) {
			scale[i] = size
		}
	}
	return scale
}

// IsScale reports whether a size can serve as a variable's scale.
func IsScale(size float64) bool { return size > 1/ExtremeScale && size < ExtremeScale }
