package picture

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/plot"
	"github.com/nadir/nadir/parse"
)

// This file chooses the part of each axis to show.

func (s Scene) limits(i int) (lower, upper float64) {
	if s.options.Lower == nil {
		return math.Inf(-1), math.Inf(1)
	}
	return s.options.Lower[i], s.options.Upper[i]
}

// glance makes a brief search of another function in the scene's variables, within its bounds.
func (s Scene) glance(f *compiled.Function, maximize bool) *descent.Result {
	const restarts = 16 // a picture needs the main features only
	r, err := descent.Minimize(s.ctx, f, descent.Options{Maximize: maximize, Lower: s.options.Lower, Upper: s.options.Upper, Restarts: restarts, Seed: s.options.Seed})
	if err != nil {
		return &descent.Result{}
	}
	return r
}

// turns returns the local optima of a curve that are worth a mark: not those on a plateau or a bound.
func (s Scene) turns(f *compiled.Function, maximize bool) []descent.Minimum {
	return slices.DeleteFunc(s.glance(f, maximize).Minima, func(m descent.Minimum) bool { return m.Kind == descent.Flat || m.Boundary })
}

// corners returns the feasible points that lie furthest each way in each variable, where there are such.
func (s Scene) corners() (points [][]float64, bounded bool) {
	bounded = true
	for i := range s.f.Dim() {
		coordinate, err := parse.Parser{Defined: func(string) parse.Meaning { return parse.Variable }}.Expression(parse.Whole(s.f.Variable(i)))
		if err != nil {
			return nil, false
		}
		f, err := s.f.WithObjective(coordinate)
		if err != nil {
			return nil, false
		}
		for _, maximize := range []bool{false, true} {
			if r := s.glance(f, maximize); r.Status == descent.Optimal || r.Excluded {
				points = append(points, r.At)
			} else {
				bounded = false
			}
		}
	}
	return points, bounded
}

// axis chooses the window for variable i: the feasible region or the bounds, or else one that holds the landmarks and the paths.
func (s Scene) axis(i int) plot.Axis {
	lower, upper := s.limits(i)
	if upper-lower > 0 && upper-lower < math.Inf(1) && !s.bounded {
		return plot.Axis{Label: s.f.Variable(i), Lo: lower, Hi: upper}
	}
	centre := s.best[i]
	lo, hi := centre, centre
	for _, at := range s.landmarks {
		const outlier = 20 // times the width so far
		if s.bounded || hi == lo || math.Abs(at[i]-centre) < outlier*(hi-lo) {
			lo, hi = min(lo, at[i]), max(hi, at[i])
		}
	}
	for _, path := range s.paths {
		first := path.Steps[0]
		reach := 3 * max(math.Abs(first.At[i]-centre), math.Abs(first.At[i]))
		for _, step := range path.Steps {
			if x := step.At[i]; math.Abs(x-centre) <= reach {
				lo, hi = min(lo, x), max(hi, x)
			}
		}
	}
	margin := 0.4 * (hi - lo)
	if s.f.Dim() == 1 && len(s.landmarks) == 2 { // two points alone say little of a curve
		margin *= 2
	}
	if len(s.paths) > 0 { // show the far side of the minimum too
		lo, hi, margin = min(lo, centre-(hi-centre)/4), max(hi, centre+(centre-lo)/4), 0.15*(hi-lo)
	} else if s.bounded {
		margin = 0.15 * (hi - lo)
	}
	if margin <= 1e-6*math.Abs(centre) {
		margin = s.reach(i)
	}
	below, above := margin, margin
	if s.f.Dim() == 1 && len(s.paths) == 0 && len(s.landmarks) > 0 && !s.bounded {
		below, above = s.tails(lo, hi, margin)
	}
	if lower == upper {
		lower, upper = lower-margin, upper+margin
	}
	return plot.Axis{Label: s.f.Variable(i), Lo: max(lo-below, lower), Hi: min(hi+above, upper)}
}

// along returns the formula as a function of variable i, through the best point.
func (s Scene) along(i int) func(float64) float64 {
	x := slices.Clone(s.best)
	return func(at float64) float64 {
		x[i] = at
		return s.f.Value(x)
	}
}

// reach returns a half-width at which the formula shows its shape around a lone
// point: the point's own size, unless the function has levelled off long before.
func (s Scene) reach(i int) float64 {
	f, centre := s.along(i), s.best[i]
	if len(s.landmarks) == 0 {
		return max(5, 2*math.Abs(centre))
	}
	half := 1.5 * math.Abs(centre)
	if !(half > 1e-100) {
		half = 2
	}
	rise := func(h float64) float64 { return math.Abs(f(centre+h)-f(centre)) + math.Abs(f(centre-h)-f(centre)) }
	for k := 0; k < 60 && rise(half) < 1e-3*math.Abs(f(centre)) && rise(2*half) > 1.5*rise(half); k++ {
		half *= 2
	}
	for k := 0; k < 60 && rise(half/3) > 0.95*rise(half) && rise(half/9) > 0.6*rise(half); k++ {
		half /= 2
	}
	return half
}

// tails returns the margins of a curve around its outermost landmarks. A side that levels off is shown until it
// nearly has, and the other only while it stays within a like height, so that a hump is not dwarfed by a plunge.
func (s Scene) tails(lo, hi, margin float64) (below, above float64) {
	const (
		far     = 1e3  // margins, at which a tail must have settled
		settled = 0.02 // of its height: what it may still change beyond that
		shown   = 0.9  // of its height
		plunge  = 2    // times that height
		longest = 8    // margins
	)
	f := s.along(0)
	change := func(side int, distance float64) float64 {
		from := [2]float64{lo, hi}[side]
		return math.Abs(f(from+float64(2*side-1)*distance) - f(from))
	}
	until := func(side int, height float64) (distance float64) {
		for distance = margin / longest; distance < longest*margin && change(side, distance) < height; {
			distance *= 1.05
		}
		return distance
	}
	margins, heights := [2]float64{margin, margin}, [2]float64{}
	for side := range 2 {
		if height := change(side, far*margin); math.Abs(change(side, far*far*margin)-height) < settled*height {
			margins[side], heights[side] = max(until(side, shown*height), margin), height
		}
	}
	for side := range 2 {
		if heights[side] == 0 && heights[1-side] > 0 {
			margins[side] = min(margin, until(side, plunge*max(heights[1-side], math.Abs(f(hi)-f(lo)))))
		}
	}
	return margins[0], margins[1]
}
