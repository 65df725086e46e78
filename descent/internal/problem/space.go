package problem

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/lanes"
)

// The edges of double precision.
const (
	Epsilon     = 0x1p-52 // the spacing of the numbers at 1
	Horizon     = 1e150   // stands in for an infinite bound; its square is still finite
	Overflowing = 1e290   // a value this large is about to overflow
	// ExtremeScale and its inverse limit a variable's size, so that squares and ratios of sizes stay finite.
	ExtremeScale = 1e100
)

// A Space is where the search looks: the bounds, and a typical size for each variable.
type Space struct {
	N            int
	Lower, Upper []float64 // always finite; see [Horizon]
	Scale        []float64 // the width of a closed range; otherwise a guess, which the search improves
	Prior        []float64 // the scale before any improvement
	Open         bool      // some variable lacks a bound
	Start        []float64 // the user's; nil or NaN where there is none
}

// NewSpace returns the space of n variables. Any list may be nil.
func NewSpace(n int, starts, lowers, uppers []float64) *Space {
	const (
		room = 1e9 // for growth, beyond a start or a bound that is itself near the horizon
		// With many variables, some start happens to pass near zero, which would spoil the metric. Only one this large counts.
		telling = 1e3
	)
	s := &Space{N: n, Lower: lanes.Make(n), Upper: lanes.Make(n), Scale: lanes.Make(n), Start: starts}
	var before [3]float64
	for i := range n {
		lower, upper, start := EntryOr(lowers, i, math.Inf(-1)), EntryOr(uppers, i, math.Inf(1)), EntryOr(starts, i, 0)
		if i > 0 && before == [3]float64{lower, upper, start} { // as throughout a family
			s.Lower[i], s.Upper[i], s.Scale[i] = s.Lower[i-1], s.Upper[i-1], s.Scale[i-1]
			continue
		}
		before = [3]float64{lower, upper, start}
		if math.IsNaN(start) {
			start = 0
		}
		if math.IsInf(lower, -1) {
			lower = max(-math.MaxFloat64, min(-Horizon, room*upper, room*start))
		}
		if math.IsInf(upper, 1) {
			upper = min(math.MaxFloat64, max(Horizon, room*lower, room*start))
		}
		s.Lower[i], s.Upper[i], s.Scale[i] = lower, upper, upper-lower
		if s.IsOpen(i) {
			s.Open, s.Scale[i] = true, max(1, math.Abs(s.Anchor(i)))
			if size := math.Abs(s.Clamp(i, start)); size > 0 && (n <= Dense || size > telling) {
				s.Scale[i] = size
			}
		} else if upper == lower {
			s.Scale[i] = 1
		}
	}
	s.Prior = s.Scale
	return s
}

func (s *Space) withPrior(scale []float64) *Space {
	other := *s
	other.Scale, other.Prior = scale, scale
	return &other
}

// Within returns the space with other bounds.
func (s *Space) Within(lower, upper []float64) *Space {
	other := *s
	other.Lower, other.Upper = lower, upper
	return &other
}

// Pinned returns the space in which variable i is held at x.
func (s *Space) Pinned(i int, x float64) *Space {
	other := s.Within(slices.Clone(s.Lower), slices.Clone(s.Upper))
	other.Lower[i], other.Upper[i] = x, x
	return other
}

// Limits returns the bounds, infinite where there are none.
func (s *Space) Limits() (lower, upper []float64) {
	lower, upper = slices.Clone(s.Lower), slices.Clone(s.Upper)
	for i := range s.N {
		if lower[i] <= -Horizon {
			lower[i] = math.Inf(-1)
		}
		if upper[i] >= Horizon {
			upper[i] = math.Inf(1)
		}
	}
	return lower, upper
}

// Clamp returns the allowed value of variable i that is nearest x.
func (s *Space) Clamp(i int, x float64) float64 {
	if lower := s.Lower[i]; x < lower {
		return lower
	} else if upper := s.Upper[i]; x > upper {
		return upper
	}
	return x
}

// Anchor returns the allowed value of variable i that is nearest zero.
func (s *Space) Anchor(i int) float64 { return s.Clamp(i, 0) }

func (s *Space) OnBound(i int, x float64) bool { return x <= s.Lower[i] || x >= s.Upper[i] }
func (s *Space) IsOpen(i int) bool             { return s.Lower[i] <= -Horizon || s.Upper[i] >= Horizon }
func (s *Space) IsFixed(i int) bool            { return s.Lower[i] == s.Upper[i] }

// Blocks reports whether a bound keeps variable i, now at x, from moving in the direction of step.
func (s *Space) Blocks(i int, x, step float64) bool {
	return x <= s.Lower[i] && step < 0 || x >= s.Upper[i] && step > 0
}

// Length returns the distance over which variable i, now at x, plausibly matters.
func (s *Space) Length(i int, x float64) float64 {
	if s.IsOpen(i) {
		return max(s.Scale[i], math.Abs(x))
	}
	return s.Scale[i]
}

// Axis returns the direction of variable i, as long as its scale.
func (s *Space) Axis(i int) []float64 {
	direction := make([]float64, s.N)
	direction[i] = s.Scale[i]
	return direction
}

// Along sets to to from + t*direction, within the bounds, and reports whether that is another point.
func (s *Space) Along(to, from []float64, t float64, direction []float64) (moved bool) {
	lower, upper := s.Lower[:len(from)], s.Upper[:len(from)]
	for i, x := range from {
		y := x + t*direction[i]
		if y < lower[i] {
			y = lower[i]
		} else if y > upper[i] {
			y = upper[i]
		}
		to[i], moved = y, moved || y != x
	}
	return moved
}

// Agree reports whether two points differ in each variable by at most a share of its size.
func (s *Space) Agree(a, b []float64, share float64) bool {
	const least = 0.1 // of its scale: the size of a variable that is near zero
	for i, x := range a {
		if change := math.Abs(x - b[i]); !(change <= share*math.Abs(x) || change <= least*share*s.Scale[i]) {
			return false
		}
	}
	return true
}

// HasStart reports whether the user gave every coordinate of the first start.
func (s *Space) HasStart() bool { return s.Start != nil && !slices.ContainsFunc(s.Start, math.IsNaN) }

// CheckBounds refuses those of n variables that have the wrong length, or leave no number. Either list may be nil.
func CheckBounds(lower, upper []float64, n int, name func(i int) string) error {
	if err := cmp.Or(compiled.CheckLength("Options.Lower", lower, n), compiled.CheckLength("Options.Upper", upper, n)); err != nil {
		return err
	}
	for i := range n {
		lo, hi := EntryOr(lower, i, math.Inf(-1)), EntryOr(upper, i, math.Inf(1))
		if !(lo <= hi) || math.IsInf(lo, 1) || math.IsInf(hi, -1) {
			return fmt.Errorf("no number lies between the bounds %g and %g of %s", lo, hi, name(i))
		}
	}
	return nil
}
