package descent

import (
	"math"
	"math/bits"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// horizon stands in for an infinite bound. Its square is still finite.
const horizon = 1e150

// A box holds bounds, which are always finite.
type box struct{ lower, upper []float64 }

func (b *box) clamp(i int, x float64) float64 {
	if lower := b.lower[i]; x < lower {
		return lower
	} else if upper := b.upper[i]; x > upper {
		return upper
	}
	return x
}

func (b *box) onBound(i int, x float64) bool { return x <= b.lower[i] || x >= b.upper[i] }

// A space is where the search looks: the bounds, and a typical size for each variable.
type space struct {
	box
	n     int
	scale []float64  // the width of a closed range; otherwise a guess, which the search improves
	prior []float64  // the scale before any improvement
	guide Regression // proposes starts; may be nil
	open  bool       // some variable lacks a bound
	start []float64  // the user's, within bounds; nil or NaN where there is none

	floored func() bool // reports whether the objective is known to be bounded below
}

func newSpace(n int, o Options) *space {
	s := &space{n: n, box: box{lanes.Make(n), lanes.Make(n)}, scale: lanes.Make(n), start: o.Start}
	var before [3]float64
	for i := range n {
		lower, upper, start := entryOr(o.Lower, i, math.Inf(-1)), entryOr(o.Upper, i, math.Inf(1)), entryOr(o.Start, i, 0)
		if i > 0 && before == [3]float64{lower, upper, start} { // as throughout a family
			s.lower[i], s.upper[i], s.scale[i] = s.lower[i-1], s.upper[i-1], s.scale[i-1]
			continue
		}
		before = [3]float64{lower, upper, start}
		if math.IsNaN(start) {
			start = 0
		}
		if math.IsInf(lower, -1) {
			lower = max(-math.MaxFloat64, min(-horizon, 1e9*upper, 1e9*start))
		}
		if math.IsInf(upper, 1) {
			upper = min(math.MaxFloat64, max(horizon, 1e9*lower, 1e9*start))
		}
		s.lower[i], s.upper[i], s.scale[i] = lower, upper, upper-lower
		if s.isOpen(i) {
			s.open, s.scale[i] = true, max(1, math.Abs(s.anchor(i)))
			// With many variables, a start that happens to pass near zero would spoil the metric.
			if size := math.Abs(s.clamp(i, start)); size > 0 && (n <= denseLimit || size > 1e3) {
				s.scale[i] = size
			}
		} else if upper == lower {
			s.scale[i] = 1
		}
	}
	s.prior = s.scale
	return s
}

func (s *space) isOpen(i int) bool { return s.lower[i] <= -horizon || s.upper[i] >= horizon }

// hasFloor reports whether f, or minus f, is known to be bounded below.
func (s *space) hasFloor(f Objective, negate bool) bool {
	r, ok := f.(ranged)
	if !ok {
		return false
	}
	lower, upper := slices.Clone(s.lower), slices.Clone(s.upper)
	for i := range s.n {
		if lower[i] <= -horizon {
			lower[i] = math.Inf(-1)
		}
		if upper[i] >= horizon {
			upper[i] = math.Inf(1)
		}
	}
	least, most := r.Range(lower, upper)
	if negate {
		least = -most
	}
	return least > -1e290
}

// anchor returns the allowed value of variable i that is nearest zero.
func (s *space) anchor(i int) float64 { return s.clamp(i, 0) }

// length returns the distance over which variable i, now at x, plausibly matters.
func (s *space) length(i int, x float64) float64 {
	if s.isOpen(i) {
		return max(s.scale[i], math.Abs(x))
	}
	return s.scale[i]
}

// remoteness orders equal minima: those nearest the origin come first.
func remoteness(x []float64) float64 { return lanes.Dot(x, x) }

// A stream is a sequence of random numbers (SplitMix64). Seeding is free, so every start has its own.
type stream uint64

func newStream(seed uint64, index int) stream {
	s := stream(seed)
	s = stream(s.next() ^ uint64(index)*0xd1342543de82ef95)
	return stream(s.next())
}

func (s *stream) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (s *stream) uniform(from, to float64) float64 {
	return from + (to-from)*(float64(int64(s.next()>>11))*0x1p-53)
}

func (s *stream) below(n int) int {
	high, _ := bits.Mul64(s.next(), uint64(n))
	return int(high)
}

// normal is near enough to a standard Gaussian for hops: the sum of three uniform numbers.
func (s *stream) normal() float64 {
	const mask = 1<<21 - 1
	z := int64(s.next() >> 1)
	return float64(z&mask+z>>21&mask+z>>42)*0x1p-20 - 3
}

// magnitude is log-uniform between two powers of ten.
func (s *stream) magnitude(from, to float64) float64 {
	// The bits of a float64 are near enough to its logarithm, and far cheaper than Exp.
	return math.Float64frombits(uint64(int64((1023 + math.Ln10/math.Ln2*s.uniform(from, to)) * 0x1p52)))
}

// A style is how one start spreads its coordinates.
type style struct {
	size     float64 // a multiple of the scale, shared by all open variables
	decades  float64 // each variable strays from that size by up to this many powers of ten
	positive bool    // many formulas have values only where every variable is
	zoom     float64 // if not 0, closed ranges shrink towards the anchor by up to this many powers of ten
}

// style picks one at random. Half of all starts keep near the scale; the rest
// span many orders of magnitude, together or each variable on its own. With
// zoom, a share also allow for bounds that are far too generous.
func (s *space) style(r *stream, zoom bool) (st style) {
	if zoom && r.below(8) == 0 {
		st.zoom = 6
	}
	if !s.open {
		return st
	}
	st.positive = r.below(4) == 0
	switch r.below(8) {
	case 0:
		st.size = r.magnitude(-15, 15)
	case 1:
		st.size = r.magnitude(-3, 5)
	case 2:
		st.size, st.decades = 10, 3
	case 3:
		st.size, st.decades = 1, r.uniform(3, 15)
	default:
		st.size = r.magnitude(0, 1.5)
	}
	return st
}

// coordinate draws variable i, and returns with it the size of the range it came from.
func (s *space) coordinate(r *stream, st style, i int) (x, size float64) {
	anchor := s.anchor(i)
	if !s.isOpen(i) {
		x, size = r.uniform(s.lower[i], s.upper[i]), s.scale[i]
		if st.zoom > 0 {
			shrink := r.magnitude(-st.zoom, 0)
			x, size = anchor+(x-anchor)*shrink, size*shrink
		}
		return s.clamp(i, x), size
	}
	if size = s.scale[i] * st.size; st.decades > 0 {
		size *= r.magnitude(-st.decades, st.decades)
	}
	offset := size * r.uniform(-1, 1)
	if st.positive {
		offset = math.Abs(offset)
	}
	if x = anchor + offset; x != s.clamp(i, x) {
		x = anchor - offset
	}
	return s.clamp(i, x), size
}

// draw fills x with a random start, and size with the metric for its descent.
func (s *space) draw(r *stream, st style, x, size []float64) {
	if s.guide != nil {
		lanes.Fill(x, math.NaN())
		s.guess(r, x)
		return
	}
	if !s.open && st.zoom == 0 {
		for i, lower := range s.lower {
			x[i] = s.clamp(i, r.uniform(lower, s.upper[i]))
		}
		copy(size, s.scale)
		return
	}
	for i := range x {
		x[i], size[i] = s.coordinate(r, st, i)
	}
}

// first fills x with the first start: the user's, with any gaps drawn at random.
func (s *space) first(r *stream, st style, x, size []float64) {
	if s.guide != nil {
		for i := range x {
			x[i] = s.clamp(i, entryOr(s.start, i, math.NaN()))
		}
		s.guess(r, x)
		return
	}
	for i := range x {
		if start := entryOr(s.start, i, math.NaN()); math.IsNaN(start) {
			x[i], size[i] = s.coordinate(r, st, i)
		} else {
			x[i], size[i] = s.clamp(i, start), s.scale[i]
		}
	}
}

// hasStart reports whether the user gave every coordinate of the first start.
func (s *space) hasStart() bool { return s.start != nil && !slices.ContainsFunc(s.start, math.IsNaN) }
