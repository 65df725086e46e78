package branch

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/simplex"
	"github.com/nadir/nadir/internal/sparse"
	"github.com/nadir/nadir/internal/tape"
)

// witness returns a value that some feasible point within radius of x is proved to reach or better, or else +Inf.
//
// Floating-point numbers seldom meet an equation exactly. So the active rows are solved for as many
// variables, and Krawczyk's test shows that a tiny box holds a solution.
func (p *part) witness(x []float64) (value, radius float64) {
	e := p.tape.NewEnclosure()
	e.Start(pointBox(x))
	if value = p.reached(e); value < math.Inf(1) || p.limits == nil {
		return value, 0
	}
	s := p.newSystem(x, e)
	if s == nil {
		return value, 0
	}
	way := sync.OnceValue(s.wayInside)
	// The first try solves the active inequalities too, and the others step inside them.
	for _, step := range []float64{0, 1e-12, 1e-10, 1e-8} {
		point := slices.Clone(x)
		if step > 0 {
			for i, slope := range way() {
				point[i] = min(max(x[i]+step*slope, p.domain[i].Lo), p.domain[i].Hi)
			}
		}
		for _, movesBounded := range []bool{false, true} {
			if box := s.certify(point, e, step == 0, movesBounded); box != nil {
				for i, r := range box {
					radius = max(radius, r.Sub(interval.Point(x[i])).Size())
				}
				return e.Output(values, 0).Hi, radius
			}
		}
	}
	return value, 0
}

// newSystem returns that of the rows that are active at a point, on which a tape has run; or nil if there are too many.
func (p *part) newSystem(x []float64, e *tape.Enclosure) *system {
	const near = 1e-9
	box := pointBox(x)
	for i := range box {
		if !p.whole[i] {
			box[i] = box[i].Add(interval.Of(-near, near).Mul(interval.Point(max(math.Abs(x[i]), leastSize)))).Clip(p.domain[i].Lo, p.domain[i].Hi)
		}
	}
	e.Start(box)
	s := &system{part: p, x: pointBox(x)}
	var rows, jacobian []*graph.Node
	for _, equations := range []bool{true, false} {
		for k, limit := range p.limits {
			if limit.IsPoint() == equations && !p.holds(e, k) {
				s.active, rows = append(s.active, k), append(rows, p.rows[k])
			}
		}
	}
	if len(x)*len(rows) > MaxTerms {
		return nil
	}
	for _, row := range rows {
		jacobian = append(jacobian, p.gradient(row)...)
	}
	s.jacobian, s.at = jacobian, p.ranges(rows, jacobian).NewEnclosure()
	s.at.Start(s.x)
	s.at.Continue(1)
	return s
}

// wayInside returns a direction that keeps the equations, to first order, and leaves the edge of every inequality and bound that it can.
func (s *system) wayInside() []float64 {
	const reach = 1e2 // how far a variable may go, beside a unit of slack
	n, lp, limits := len(s.x), simplex.Program{Rows: sparse.Empty()}, []interval.Interval(nil)
	size := func(i int) float64 { return max(s.x[i].Size(), leastSize) }
	column := func(cost, lower, upper float64) int32 {
		lp.Cost, lp.Lower, lp.Upper = append(lp.Cost, cost), append(lp.Lower, lower), append(lp.Upper, upper)
		return int32(len(lp.Cost) - 1)
	}
	for i := range n {
		column(0, -reach, reach)
		if s.whole[i] || s.domain[i].IsPoint() {
			lp.Lower[i], lp.Upper[i] = 0, 0
		} else if s.x[i].Lo == s.domain[i].Lo {
			lp.Lower[i] = 0
		} else if s.x[i].Lo == s.domain[i].Hi {
			lp.Upper[i] = 0
		}
	}
	addRow := func(slopes []float64, limit interval.Interval) {
		var index []int32
		for i, slope := range slopes {
			if slope != 0 {
				index, lp.Entries = append(index, int32(i)), append(lp.Entries, slope/floats.Norm(slopes, 1))
			}
		}
		if !limit.IsPoint() {
			index, lp.Entries = append(index, column(-1, 0, 1)), append(lp.Entries, -math.Copysign(1, limit.Lo))
		}
		lp.Rows.Add(index...)
		limits = append(limits, limit)
	}
	for row, k := range s.active {
		slopes := make([]float64, n)
		for i := range slopes {
			if !s.whole[i] {
				slopes[i] = s.slope(s.at, row, i).Middle() * size(i)
			}
		}
		if lanes.Finite(floats.Sum(slopes)) {
			addRow(slopes, s.limits[k])
		}
	}
	for i := range n {
		if unit := make([]float64, n); lp.Lower[i] != lp.Upper[i] && lp.Lower[i]*lp.Upper[i] == 0 {
			unit[i] = math.Copysign(1, lp.Lower[i]+lp.Upper[i])
			addRow(unit, interval.Of(0, math.Inf(1)))
		}
	}
	for _, limit := range limits {
		lp.Lower, lp.Upper = append(lp.Lower, limit.Lo), append(lp.Upper, limit.Hi)
	}
	way := simplex.New(lp).Solve(context.Background()).X[:n]
	for i := range way {
		const rounding = 1e-9
		if way[i] *= size(i); math.Abs(way[i]) < rounding*size(i) {
			way[i] = 0
		}
	}
	return way
}

// certify returns a box near a point that is proved to hold a feasible one, and leaves a tape run on it; or nil.
func (s *system) certify(point []float64, e *tape.Enclosure, solvesInequalities, movesBounded bool) []interval.Interval {
	s.x, s.solved, s.basic = pointBox(point), nil, nil
	e.Start(s.x)
	s.choose(func(k int) bool { return s.limits[k].IsPoint() || solvesInequalities || !s.holds(e, k) }, movesBounded)
	box := s.x
	if s.basic != nil {
		if box = s.solve(); box == nil {
			return nil
		}
	}
	e.Start(box)
	const mostDeduced = 500 // solved rows; fractions grow long
	deducer := sync.OnceValue(func() *deducer {
		d := s.newDeducer(box)
		for _, row := range s.solved[:min(len(s.solved), mostDeduced)] {
			d.assume(s.active[row])
		}
		clear(d.forms) // a factor that those have fixed makes its product linear
		for _, row := range s.solved[:min(len(s.solved), mostDeduced)] {
			d.assume(s.active[row])
		}
		return d
	})
	for k := range s.limits {
		isSolved := slices.ContainsFunc(s.solved, func(row int) bool { return s.active[row] == k })
		if !s.holds(e, k) && (s.strict[k] || !isSolved) && (isSolved || !deducer().shows(k)) {
			return nil
		}
	}
	if value := e.Output(values, 0); value.Flaws&interval.Gap != 0 || value.IsEmpty() {
		return nil
	}
	return box
}

// leastSize stands for the size of a variable that is near zero. It only steers choices, and no proof rests on it.
const leastSize = 1e-3

// A system is the active rows at a point, with the tape of their values and slopes.
type system struct {
	*part
	x             []interval.Interval
	at            *tape.Enclosure
	jacobian      []*graph.Node
	active        []int // the rows
	solved, basic []int // independent rows, and a variable for each
}

func (s *system) slope(e *tape.Enclosure, row, i int) interval.Interval {
	return e.Output(1, row*len(s.x)+i)
}

// choose picks the rows and variables by Gaussian elimination. A variable on its bound is the last resort, if it is allowed.
func (s *system) choose(isWanted func(k int) bool, movesBounded bool) {
	const reluctance, independent = 1e-4, 1e-10 // the second is what elimination must leave of a row
	var reduced [][]float64
	for row, k := range s.active {
		if !isWanted(k) {
			continue
		}
		slopes, size := make([]float64, len(s.x)), 0.0
		for i, x := range s.x {
			slopes[i] = s.slope(s.at, row, i).Middle() * max(x.Size(), leastSize)
			if isBounded := x.Lo == s.domain[i].Lo || x.Lo == s.domain[i].Hi; s.whole[i] || isBounded && !movesBounded {
				slopes[i] = 0
			} else if isBounded {
				slopes[i] *= reluctance
			}
			size = max(size, math.Abs(slopes[i]))
		}
		for a, earlier := range reduced {
			floats.AddScaled(slopes, -slopes[s.basic[a]]/earlier[s.basic[a]], earlier)
		}
		pivot, most := 0, 0.0
		for i, slope := range slopes {
			if s.jacobian[row*len(slopes)+i].Active { // with the factors of its products fixed, a row is linear, and others can be deduced from it
				slope *= reluctance
			}
			if math.Abs(slope) > most {
				pivot, most = i, math.Abs(slope)
			}
		}
		if math.Abs(slopes[pivot]) > independent*size {
			reduced, s.solved, s.basic = append(reduced, slopes), append(s.solved, row), append(s.basic, pivot)
		}
	}
}

// solve returns a box within the domain in which the solved rows are proved to be zero, or nil.
func (s *system) solve() []interval.Interval {
	over, at, box := s.at.NewEnclosure(), s.at.NewEnclosure(), slices.Clone(s.x)
	var own []interval.Interval
	for _, i := range s.basic {
		own = append(own, s.x[i])
	}
	own = isolate(own, func(own []interval.Interval) (linearization, bool) {
		point, centre := slices.Clone(s.x), centreOf(own)
		for k, i := range s.basic {
			box[i], point[i] = own[k], interval.Point(centre[k])
		}
		over.Start(box)
		at.Start(point)
		l, ok := linearize(over, at, s.solved, s.basic, len(s.x))
		l.centre = centre
		return l, ok
	})
	for k, x := range own {
		if box[s.basic[k]] = x; x.Lo < s.domain[s.basic[k]].Lo || x.Hi > s.domain[s.basic[k]].Hi {
			return nil
		}
	}
	if own == nil {
		return nil
	}
	return box
}
