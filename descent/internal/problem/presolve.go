package problem

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/structure"
)

// Presolved returns the problem with what its formulas show. once says that only a single descent is wanted.
func (p *Problem) Presolved(ctx context.Context, once bool) *Problem {
	q := *p
	if !p.isWorthModelling(once) {
		q.Convex = p.Formula != nil && p.Rows == nil && p.Regression == nil && !p.Formula.HasKinks() && structure.IsConvexInLoops(p.Formula.Graph(), p.Sign)
		return &q
	}
	lower, upper := p.Limits()
	q.Model = structure.Flatten(ctx, p.Formula, p.Sign, lower, upper, func(row int) bool { return !p.IsBound[row] })
	if q.Model == nil {
		return p
	}
	if p.N <= Dense {
		const most = 8 // a formula with more is rugged, and gets a long search anyway
		q.Singularities = sync.OnceValue(func() [][]interval.Interval { return q.Model.Landmarks(most) })
	}
	q.Convex = q.Model.IsLinear() || q.Model.IsConvex(q.Model.Bounds)
	if q.Convex && (p.Rows != nil || q.Model.HasKinks()) || once && p.N > Dense {
		return &q
	}
	box := q.Model.Implied()
	q.Empty = box == nil
	if !q.Empty && !slices.Equal(box, q.Model.Bounds) {
		q.Convex, q.Region = q.Convex || q.Model.IsConvex(box), p.regionOf(box)
	}
	return &q
}

// isWorthModelling reports whether writing the formulas out, term by term, pays. Vector code does
// without that for smooth ones; rows and kinks in many variables cannot, up to what memory allows.
func (p *Problem) isWorthModelling(once bool) bool {
	const (
		instant, quick = 1e4, 2e5 // operations in a gradient; writing out takes some 50 ns for each
		few            = 1e7      // the same, beyond which a few variables are better served by their vector code
		most           = 2e8
	)
	if p.Formula == nil {
		return false
	}
	size := p.Formula.Size()
	switch {
	case p.Rows == nil && !p.Formula.HasKinks() && p.Regression != nil:
		return false
	case p.Rows == nil && !p.Formula.HasKinks():
		return size <= instant || !once && size <= quick
	case p.N <= Dense:
		return size <= few
	}
	return size <= most
}

// regionOf returns the space that starts are drawn from, given a box that holds every feasible point.
// A range that has only become finite is left open if it is wide: its ends then say less than the usual scale does.
func (p *Problem) regionOf(box []interval.Interval) *Space {
	const wide = 1e4 // times that scale
	lower, upper := p.Limits()
	for i, r := range box {
		size := wide * max(p.Scale[i], math.Abs(min(max(0, r.Lo), r.Hi)))
		if r.Width() < size || r.Lo > -size && r.Lo > lower[i] {
			lower[i] = r.Lo
		}
		if r.Width() < size || r.Hi < size && r.Hi < upper[i] {
			upper[i] = r.Hi
		}
	}
	return NewSpace(p.N, p.Start, lower, upper)
}

// Landmarks returns starts near the places where the objective may have a pole or a narrow well, given some good point for the variables that those leave open.
func (p *Problem) Landmarks(good []float64) (starts [][]float64) {
	const (
		few    = 8     // variables, beyond which a solve for each would be felt
		beside = 1e-12 // of the length: how far from a pole its start lies
	)
	if p.Rows != nil && p.N > few {
		return nil
	}
	for _, box := range p.Singularities() {
		for _, side := range []float64{1, -1} {
			x := slices.Clone(good)
			for i, r := range box {
				if lanes.Finite(r.Width()) && r != p.Model.Bounds[i] {
					x[i] = p.Clamp(i, r.Middle()+side*max(r.Width()/10, beside*p.Length(i, r.Middle())))
				}
			}
			if !slices.Equal(x, good) {
				starts = append(starts, x)
			}
		}
	}
	return starts
}
