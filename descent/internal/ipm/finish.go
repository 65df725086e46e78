package ipm

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
)

// This file works on the active set: it finishes a solve there, and finds the curvature along it.

// negligible is a multiplier that may be only the rounding of a zero, beside slopes near 1.
const negligible = 1e-9

// finish puts what is active on its bound, and solves the first-order conditions that are left by Newton's
// method. It corrects the set a few times if it must. If that fails, the iterate stays as it was.
func (s *Solver) finish() (_ Result, ok bool) {
	const (
		mostSteps, mostChanges = 60, 8 // at a degenerate minimum each step gains only a bit or so
		shrinking              = 0.9
		astray                 = 0.5 // of the units: a step this long shows that the set is wrong
	)
	if e := s.measure(); !(e.at(0) < math.Sqrt(roughly)) {
		return Result{}, false
	}
	interior, active := iterate{w: slices.Clone(s.w), y: slices.Clone(s.y), value: s.value}, s.activeSet()
	for j := range active {
		if active[j] {
			s.w[j] = s.bounds.nearest(j, s.w[j])
		} else if j >= s.N {
			s.y[j-s.N] = 0
		}
	}
	clear(s.step.w)
	last, factored := math.Inf(1), false
	for steps, changes := 0, 0; steps < mostSteps && changes <= mostChanges && s.ctx.Err() == nil; steps++ {
		if defined := s.evaluate(&s.iterate); !defined {
			break
		}
		s.differentiate()
		changed := s.admit(active)
		residual := s.activeResidual(active)
		if steps > 0 && norm(s.step.w[:s.N]) > astray*max(1, norm(interior.w[:s.N])) {
			break
		}
		if size := s.relativeStep(); !changed && steps > 0 && (size <= 4*problem.Epsilon || size > shrinking*last || residual == 0) {
			changed = s.release(active)
			if !changed {
				ok = residual < closely && norm(s.right[s.N:]) < finely*max(1, norm(s.w)) && (size < roughly || residual == 0)
				break
			}
			s.activeResidual(active)
		} else if steps > 0 {
			last = size
		}
		if changed {
			changes, last, factored = changes+1, math.Inf(1), false
		}
		if !factored {
			s.assembleActive(active)
			s.kkt.factor(0) // the inertia is for Soft to judge
			factored = s.Quadratic || last < math.Sqrt(closely)
		}
		s.kkt.solve(s.right, closely)
		copy(s.step.w, s.right[:s.N])
		lanes.AddTo(s.w, s.right[:s.N])
		lanes.AddTo(s.y, s.right[s.N:])
		s.iterations++
	}
	if ok {
		r := s.describe(Converged, active)
		r.Exact, r.Step = true, s.unscaled(s.step.w)
		return r, true
	}
	copy(s.w, interior.w)
	copy(s.y, interior.y)
	s.evaluate(&s.iterate)
	s.differentiate()
	return Result{}, false
}

func (b *bounds) nearest(j int, value float64) float64 {
	if value-b.lower[j] < b.upper[j]-value {
		return b.lower[j]
	}
	return b.upper[j]
}

// relativeStep returns the last step's largest part, beside its variable. One that is far below its unit is taken to be a zero.
func (s *Solver) relativeStep() (most float64) {
	for j, change := range s.step.w[:s.N] {
		most = max(most, math.Abs(change)/max(math.Abs(s.w[j]), 1e-3))
	}
	return most
}

// admit makes active what has crossed a bound, and reports whether anything has.
func (s *Solver) admit(active []bool) (changed bool) {
	moved := false
	for j := range active {
		if j >= s.N && !active[j] {
			s.w[j] = s.rows[j-s.N]
		}
		if value := s.w[j]; !active[j] && (value < s.bounds.lower[j] || value > s.bounds.upper[j]) {
			active[j], s.w[j], changed, moved = true, s.bounds.nearest(j, value), true, moved || j < s.N
		}
	}
	if moved {
		s.evaluate(&s.iterate)
		s.differentiate()
	}
	return changed
}

// release frees what a bound holds against its wish to move inside, and reports whether there was any.
func (s *Solver) release(active []bool) (changed bool) {
	for _, side := range s.bounds.sides {
		if j := int(side.of); active[j] && s.w[j] == side.limit && side.sign*s.pull[j] < -negligible {
			active[j], changed = false, true
			if j >= s.N {
				s.y[j-s.N] = 0
			}
		}
	}
	return changed
}

// activeResidual leaves in s.right the right side of Newton's step on the active set, and returns its size.
func (s *Solver) activeResidual(active []bool) float64 {
	s.stationarity(s.pull, 1)
	clear(s.right)
	for j, isActive := range active {
		if j < s.N && !isActive {
			s.right[j] = -s.pull[j]
		} else if j >= s.N && isActive {
			s.right[j] = s.w[j] - s.rows[j-s.N]
		}
	}
	return norm(s.right) / max(1, norm(s.y)*roughly)
}

// assembleActive sets the KKT matrix of the free variables and the active rows.
func (s *Solver) assembleActive(active []bool) {
	masked := slices.Clone(active)
	for j := s.N; j < len(masked); j++ {
		masked[j] = !active[j]
	}
	s.curve(1, s.y)
	clear(s.sigma)
	s.kkt.assemble(s.hessian, s.jacobian, s.sigma, masked)
}

// Soft returns a direction, along what is firmly active at the last result, in which some of the first
// count variables move and the curvature is negative or may be zero. It is nil if there is none: the inertia then shows a strict minimum.
func (s *Solver) Soft(last Result, count int) []float64 {
	const (
		softness   = 100 * regularization
		iterations = 3 // of the inverse; each gains the ratio of the curvature to the regularization
	)
	firm := slices.Clone(s.bounds.fixed)
	for j, price := range last.Prices {
		firm[j] = firm[j] || math.Abs(price*s.weight*s.units[j]) > softness
	}
	s.assembleActive(firm)
	s.kkt.lastShift = 0
	shift := s.kkt.convexify(0, softness/10)
	if math.IsInf(shift, 0) {
		return slices.Clone(s.units[:s.N])
	}
	r, direction, growth := random.Fixed(), make([]float64, s.N+s.M), 0.0
	for j := range count {
		direction[j] = r.Signed(0.5, 1)
	}
	for range iterations {
		clear(direction[count:])
		lanes.Scale(direction, 1/max(norm(direction), math.SmallestNonzeroFloat64*0x1p60))
		s.kkt.solve(direction, 1)
		growth = norm(direction[:count])
	}
	if shift < softness && growth < 1/softness || growth == 0 {
		return nil
	}
	lanes.Scale(direction, 1/growth)
	return s.unscaled(direction)
}
