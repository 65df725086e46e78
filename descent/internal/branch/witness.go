package branch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/tape"
)

// witness returns a value that some feasible point within radius of x is proved to reach or better, or else +Inf.
//
// Floating-point numbers seldom meet an equation exactly. So the active rows are solved for as many
// variables, and Krawczyk's test shows that a tiny box holds a solution.
func (p *part) witness(x []float64, state []verdict.Row) (value, radius float64) {
	n, e, point := len(x), p.tape.NewEnclosure(), make([]interval.Interval, len(x))
	for i := range x {
		point[i] = interval.Point(x[i])
	}
	e.Start(point)
	value = p.reached(e)
	if value < math.Inf(1) || state == nil {
		return value, 0
	}
	var active []int
	var rows, jacobian []*graph.Node
	for _, equations := range []bool{true, false} {
		for k, limit := range p.limits {
			if limit.IsPoint() == equations && (state[k].Active || !p.holds(e, k)) {
				active, rows = append(active, k), append(rows, p.rows[k])
			}
		}
	}
	if n*len(rows) > MaxTerms/10 {
		return value, 0
	}
	for _, row := range rows {
		jacobian = append(jacobian, p.gradient(row)...)
	}
	s := system{part: p, x: point, at: p.ranges(rows, jacobian).NewEnclosure()}
	s.at.Start(point)
	s.at.Continue(1)
	s.choose(len(rows))
	if s.basic == nil {
		return value, 0
	}
	// Inequalities aim a little inside, so that redundant ones hold too.
	for _, margin := range []float64{0, 1e-13, 1e-10} {
		box := s.solve(func(row int) float64 {
			size := 0.0
			for i := range x {
				size += s.at.Output(1, row*n+i).Size() * max(math.Abs(x[i]), leastSize)
			}
			limit := p.limits[active[row]]
			return margin * size * (math.Copysign(1, limit.Hi-1) + math.Copysign(1, limit.Lo+1))
		})
		if box == nil {
			continue
		}
		e.Start(box)
		feasible := e.Output(values, 0).Flaws&interval.Gap == 0
		for k := range p.limits {
			feasible = feasible && (p.holds(e, k) || !p.strict[k] && slices.ContainsFunc(s.solved, func(row int) bool { return active[row] == k }))
		}
		if feasible {
			for i, r := range box {
				radius = max(radius, r.Sub(point[i]).Size())
			}
			return e.Output(values, 0).Hi, radius
		}
	}
	return value, 0
}

// leastSize stands for the size of a variable that is near zero. It only steers choices, and no proof rests on it.
const leastSize = 1e-3

// A system is the active rows at a point, with the tape of their values and slopes.
type system struct {
	*part
	x             []interval.Interval
	at            *tape.Enclosure
	solved, basic []int // independent rows, and a variable for each
}

func (s *system) slope(e *tape.Enclosure, row, i int) interval.Interval {
	return e.Output(1, row*len(s.x)+i)
}

// choose picks the rows and variables by Gaussian elimination. A variable on its bound is the last resort.
func (s *system) choose(rows int) {
	const reluctance, independent = 1e-4, 1e-10 // the second is what elimination must leave of a row
	var reduced [][]float64
	for row := range rows {
		slopes, size := make([]float64, len(s.x)), 0.0
		for i, x := range s.x {
			slopes[i] = s.slope(s.at, row, i).Middle() * max(x.Size(), leastSize)
			if x.Lo == s.domain[i].Lo || x.Lo == s.domain[i].Hi {
				slopes[i] *= reluctance
			}
			size = max(size, math.Abs(slopes[i]))
		}
		for a, earlier := range reduced {
			floats.AddScaled(slopes, -slopes[s.basic[a]]/earlier[s.basic[a]], earlier)
		}
		pivot := 0
		for i, slope := range slopes {
			if math.Abs(slope) > math.Abs(slopes[pivot]) {
				pivot = i
			}
		}
		if math.Abs(slopes[pivot]) > independent*size {
			reduced, s.solved, s.basic = append(reduced, slopes), append(s.solved, row), append(s.basic, pivot)
		}
	}
}

// solve returns a box within the domain in which the solved rows are proved to reach their targets, or nil.
func (s *system) solve(target func(row int) float64) []interval.Interval {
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
		for k := range l.residuals {
			l.residuals[k] = l.residuals[k].Sub(interval.Point(target(s.solved[k])))
		}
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
