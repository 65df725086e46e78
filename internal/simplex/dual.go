package simplex

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// Tolerances, beside numbers that have been scaled to near 1. The method works to the
// loose one, as is usual, and then goes on from refined values to the tight one.
const (
	loose        = 1e-9
	tight        = 1e-12
	rounded      = 1e-10 // a violation that no pivot can mend, and that may yet be only rounding
	perturbation = 1e-6  // of the costs, which breaks the ties that could stall it
	drifted      = 1e-8  // a residual at which the table is made again
)

type limits struct{ lower, upper []float64 }

// optimize minimizes a cost within limits, from the basis in hand.
func (s *Solver) optimize(ctx context.Context, within limits, cost []float64) (_ Status, ray []float64) {
	const attempts = 8 // the first is perturbed, and the second nearly always finds nothing left to do
	for attempt := range attempts {
		tolerance, before := tight, s.Pivots
		if attempt == 0 || attempt > attempts/2 {
			tolerance = loose
		}
		s.price(cost)
		if !s.isDualFeasible(within, tolerance) {
			if status := s.findDualFeasible(ctx, within, cost, tolerance); status != Optimal {
				return Failed, nil
			}
		}
		if !s.isDualFeasible(within, tolerance) { // there is a way down that nothing blocks, if there is a feasible point
			ray, cost = slices.Clone(s.x), make([]float64, len(cost))
			s.price(cost)
		}
		status := s.run(ctx, within, tolerance, attempt == 0 || ray != nil && tolerance == loose)
		switch {
		case status == Failed:
			return Failed, nil
		case s.evaluate() > drifted && s.age > 0:
			s.refactor()
		case status == Infeasible && tolerance == tight:
			return Infeasible, nil
		case status == Optimal && ray != nil:
			return Unbounded, ray
		case status == Optimal && attempt > 0 && s.Pivots == before:
			return Optimal, nil
		}
	}
	return Failed, nil
}

// isDualFeasible reports whether each nonbasic variable has a bound on the side that its cost drives it to.
func (s *Solver) isDualFeasible(within limits, tolerance float64) bool {
	for q, j := range s.nonbasic {
		if d := s.reduced[q]; d > tolerance && math.IsInf(within.lower[j], 0) || d < -tolerance && math.IsInf(within.upper[j], 0) {
			return false
		}
	}
	return true
}

// findDualFeasible looks for the steepest way down that no bound blocks, in a unit box (Fourer, 1994). If there is none, its basis is dual feasible.
func (s *Solver) findDualFeasible(ctx context.Context, within limits, cost []float64, tolerance float64) Status {
	box := limits{make([]float64, len(cost)), make([]float64, len(cost))}
	for j := range cost {
		if math.IsInf(within.lower[j], 0) {
			box.lower[j] = -1
		}
		if math.IsInf(within.upper[j], 0) {
			box.upper[j] = 1
		}
	}
	for _, j := range s.basic {
		if s.isFree(j) {
			box.lower[j], box.upper[j] = math.Inf(-1), math.Inf(1)
		}
	}
	s.run(ctx, box, loose, true)
	s.price(cost)
	status := s.run(ctx, box, min(tolerance, tight), false)
	s.evaluate()
	s.price(cost)
	return status
}

// place puts each nonbasic variable on the bound that its cost drives it to.
func (s *Solver) place(within limits, tolerance float64, perturb bool) {
	for q, j := range s.nonbasic {
		lower, upper, side := within.lower[j], within.upper[j], 1.0
		switch d := s.reduced[q]; {
		case math.IsInf(lower, 0) && math.IsInf(upper, 0):
			s.x[j], side = 0, 0
		case math.IsInf(lower, 0) || !math.IsInf(upper, 0) && (d < -tolerance || d <= tolerance && s.x[j] == upper):
			s.x[j], side = upper, -1
		default:
			s.x[j] = lower
		}
		s.reduced[q] = side * max(side*s.reduced[q], 0)
		if perturb {
			s.reduced[q] += side * perturbation * (1 + jitter(j))
		}
	}
	s.evaluate()
}

// run pivots until every basic variable is within its limits, or one is shown never to be.
func (s *Solver) run(ctx context.Context, within limits, tolerance float64, perturb bool) Status {
	const perVariable = 20 // pivots; two or three are usual
	s.place(within, tolerance, perturb)
	return s.iterate(ctx, within, tolerance, typical(within.lower, within.upper), perVariable*(s.n+s.m+10))
}

// iterate is [Solver.run] for variables that have been placed, and are of some size.
func (s *Solver) iterate(ctx context.Context, within limits, tolerance, size float64, mostPivots int) Status {
	excused := make([]bool, s.n+s.m)
	for range mostPivots {
		r, gap := s.leaving(within, tolerance, size, excused)
		if r < 0 {
			return Optimal
		}
		if ctx.Err() != nil {
			break
		}
		s.shortlist = s.candidates(s.shortlist[:0], within, r, gap, tolerance)
		q, flipped := s.entering(s.shortlist, math.Abs(gap), tolerance)
		if j := s.basic[r]; q < 0 && math.Abs(gap) <= rounded*(size+math.Abs(s.x[j])) {
			excused[j] = true // it is only rounding
		} else if q < 0 {
			s.blocked, s.shortfall = r, gap
			return Infeasible
		} else {
			s.step(within, r, q, flipped, s.x[j]+gap)
		}
	}
	return Failed
}

// leaving returns the row whose variable is furthest outside its limits, by the steepest edge, and the way back; or -1.
func (s *Solver) leaving(within limits, tolerance, size float64, excused []bool) (r int, gap float64) {
	r = -1
	most := 0.0
	for i, j := range s.basic {
		x, way := s.x[j], 0.0
		if x < within.lower[j] {
			way = within.lower[j] - x
		} else if x > within.upper[j] {
			way = within.upper[j] - x
		}
		if math.Abs(way) > tolerance*(size+math.Abs(x)) && !excused[j] && way*way > most*s.norm(i) {
			r, gap, most = i, way, way*way/s.norm(i)
		}
	}
	return r, gap
}

// A candidate is a column that can move the leaving variable the right way.
type candidate struct {
	column       int
	slope, price float64 // both positive
	reach        float64 // how far it can move that variable
}

func (s *Solver) candidates(list []candidate, within limits, r int, gap, tolerance float64) []candidate {
	sign, least := math.Copysign(1, gap), tolerance*math.Sqrt(s.norm(r))
	for q, entry := range s.table[r][:s.n] {
		if slope := math.Abs(entry); slope > least {
			j, direction := s.nonbasic[q], math.Copysign(1, sign*entry)
			if direction > 0 && s.x[j] < within.upper[j] || direction < 0 && s.x[j] > within.lower[j] {
				list = append(list, candidate{q, slope, greater(0, direction*s.reduced[q]), slope * (within.upper[j] - within.lower[j])})
			}
		}
	}
	return list
}

// entering is the ratio test. Candidates that cannot close the gap go over to their other bound, and
// among those that are nearly tied it takes the largest pivot (Harris, 1973). The column is -1 if all of them fall short.
func (s *Solver) entering(candidates []candidate, gap, tolerance float64) (q int, flipped []candidate) {
	for passed := 0; passed < len(candidates); {
		limit, reach, best, first := math.Inf(1), 0.0, candidate{}, passed
		for _, c := range candidates[first:] {
			if c.price+tolerance < limit*c.slope {
				limit = (c.price + tolerance) / c.slope
			}
		}
		for k := first; k < len(candidates); k++ {
			if c := candidates[k]; c.price <= limit*c.slope {
				candidates[k], candidates[passed] = candidates[passed], c
				passed, reach = passed+1, reach+c.reach
				if c.slope > best.slope {
					best = c
				}
			}
		}
		if passed == first { // the table has overflowed
			break
		} else if reach >= gap*(1-loose) {
			return best.column, candidates[:first]
		}
		gap -= reach
	}
	return -1, nil
}

// step flips some columns, and moves column q until the variable of row r is at its limit; then they change places.
func (s *Solver) step(within limits, r, q int, flipped []candidate, limit float64) {
	move := func(q int, to float64) {
		change := to - s.x[s.nonbasic[q]]
		s.x[s.nonbasic[q]] = to
		for i, j := range s.basic {
			s.x[j] += change * s.table[i][q]
		}
	}
	for _, c := range flipped {
		if j := s.nonbasic[c.column]; s.x[j] == within.lower[j] {
			move(c.column, within.upper[j])
		} else {
			move(c.column, within.lower[j])
		}
	}
	leaving := s.basic[r]
	if math.Abs(limit-within.lower[leaving]) < math.Abs(limit-within.upper[leaving]) {
		limit = within.lower[leaving]
	} else {
		limit = within.upper[leaving]
	}
	change := (limit - s.x[leaving]) / s.table[r][q]
	if change*s.reduced[q] < 0 || !lanes.Finite(change) { // Harris's test lets a price be slightly wrong; stepping on it would go backwards
		s.reduced[q] = 0
	}
	move(q, s.x[s.nonbasic[q]]+change)
	s.x[leaving] = limit
	s.pivot(r, q)
	s.Pivots++
}
