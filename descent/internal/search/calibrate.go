package search

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/verdict"
)

// calibrate sets the scale of each open variable from the best minimum: its
// distance from the origin, or the reach of its well if that is larger. It reports whether any changed.
func (s *Search) calibrate() (changed bool) {
	const (
		covered   = 10    // starts spread over more than this factor anyway
		remainder = 1e-14 // of its scale: what rounding leaves of a zero
	)
	p := s.problem
	if !p.Open || p.N > problem.Dense || p.Regression != nil {
		return false
	}
	ranked := s.pool.ranked()
	if len(ranked) == 0 || ranked[0].verdict.Status != verdict.Optimal {
		return false
	}
	best, scale := ranked[0].verdict, slices.Clone(p.Scale)
	for i, x := range best.At {
		size := math.Abs(x - p.Anchor(i))
		if !p.IsOpen(i) || slices.Contains(best.Free, i) || p.Rows != nil && size < remainder*scale[i] {
			continue
		}
		if p.Rows == nil {
			size = max(size, wellReach(s.settler.judge().Evaluator, best, i))
		}
		if problem.IsScale(size) && (size > covered*scale[i] || size < scale[i]/covered) {
			scale[i], changed = size, true
		}
	}
	if changed {
		s.problem = p.Rescaled(scale)
		s.pool.space = s.problem.Space
	}
	return changed
}

// wellReach returns how far variable i can move from a minimum before the function
// stops rising as a power of the distance, or 0 if it never does and so has no scale there.
func wellReach(e local.Evaluator, v *verdict.Verdict, i int) float64 {
	const (
		resolved = 1e-10  // of the variable: the first move
		span     = 1e30   // each way from the first scale
		sharp    = 1e6    // times its rounding: a gain whose growth can be told to six digits
		least    = 1e-200 // gain, whose ratios stay finite
		// At an exact zero the rounding bound is zero too, and a gain this small may still be only rounding.
		exact, faint = 1e-300, 1e-20
	)
	x := slices.Clone(v.At)
	sign := math.Copysign(1, e.Lower[i]/2+e.Upper[i]/2-x[i]+math.Abs(x[i]))
	before, growth := 0.0, 0.0
	for t := max(resolved*math.Abs(x[i]), e.Prior[i]/span); t < span*e.Prior[i]; t *= 4 {
		x[i] = v.At[i] + sign*t
		if x[i] != e.Clamp(i, x[i]) {
			break
		}
		gain := e.Value(x) - v.Value
		switch ratio := gain / before; {
		case math.IsInf(gain, 0) && growth == 0:
			return 0
		case before == 0 && gain <= max(sharp*v.ValueError, least):
			continue
		case before > 0 && growth == 0:
			growth = ratio
		case growth <= 0 || ratio > growth/2 && ratio < growth*2:
		case gain < math.Abs(v.Value)/sharp || gain < faint && v.ValueError < exact && ratio > growth:
			growth = 0 // still among the rounding
		default:
			return t
		}
		before = gain
	}
	return 0
}
