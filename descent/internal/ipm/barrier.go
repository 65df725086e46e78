package ipm

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/sparse"
)

// This file holds the barrier problem: its start, its error and its Newton step.

// bounds are those of the variables and the slacks, in their units.
type bounds struct {
	lower, upper []float64
	fixed        []bool
	masked       []bool // the fixed variables, and no row
	sides        []side // every finite bound of what is not fixed
	targets      []float64
}

// share returns the part of a tolerance that the barrier may use, since each side adds that to the error of the value.
func (b *bounds) share() float64 {
	const few = 100
	return few / max(few, float64(len(b.sides)))
}

// A side is one bound. Its sign is 1 for a lower bound, and -1 for an upper one.
type side struct {
	of          int32
	alone       bool // there is no bound opposite
	limit, sign float64
}

func (b *side) distance(w []float64) float64 { return b.sign * (w[b.of] - b.limit) }

// drift pulls what has only one bound gently towards it, so that the barrier cannot push it off for ever (the paper's κ_d).
const drift = 1e-5

// begin scales the program and sets the first iterate. It reports whether that has a value.
func (s *Solver) begin(r Request) (defined bool) {
	// The paper's first barrier and distance from the bounds; and those for a start that is nearly right.
	mu, margin := 0.1, 1e-2
	if r.Prices != nil {
		mu, margin = 1e-8, 1e-8
	} else if r.Near {
		mu, margin = 1e-5, 1e-5
	}
	b, both := &s.bounds, s.N+s.M
	b.lower, b.upper = append(b.lower[:0], r.Lower...), append(b.upper[:0], r.Upper...)
	b.fixed, b.masked, b.sides = make([]bool, both), make([]bool, both), b.sides[:0]
	s.setSizes(r.Sizes)
	for j, x := range r.Start {
		s.place(j, x/s.units[j], margin)
	}
	copy(b.masked, b.fixed[:s.N])
	if defined := s.evaluate(&s.iterate); !defined {
		return false
	}
	s.scaleFunctions(&s.iterate, b.fixed)
	for i, value := range s.rows {
		s.place(s.N+i, value, margin)
	}
	count := len(b.sides)
	for _, list := range []*[]float64{&s.z, &s.step.z, &s.corrected.z, &b.targets} {
		*list = slices.Grow((*list)[:0], count)[:count]
	}
	if r.Near || !s.Convex { // together, many sides would outweigh the objective
		mu *= b.share()
	}
	s.mu, s.iterations, s.kkt.lastShift = mu, 0, 0
	lanes.Fill(s.z, min(1, 10*mu))
	if r.Prices != nil {
		s.warm(r.Prices)
	}
	if r.Near {
		s.setBarrier(mu)
	}
	s.differentiate()
	switch {
	case r.Restore || r.Prices != nil:
	case s.Convex && !r.Near:
		s.spread()
	default:
		s.estimateMultipliers()
	}
	s.filter.begin(s.infeasibility(&s.iterate), s.M)
	return true
}

// warm takes the rows' multipliers from prices, and stands as far from each bound as the barrier would at its price.
func (s *Solver) warm(prices []float64) {
	for j, price := range prices {
		price *= s.weight * s.units[j]
		s.w[j] = s.bounds.inside(j, s.w[j], s.mu/max(math.Abs(price), math.Sqrt(s.mu)))
		if j >= s.N {
			s.y[j-s.N] = -price
		}
	}
	s.evaluate(&s.iterate)
}

// place scales the bounds of unknown j, and sets it to a value that is a margin inside them.
func (s *Solver) place(j int, value, margin float64) {
	b := &s.bounds
	lower, upper := b.lower[j]/s.units[j], b.upper[j]/s.units[j]
	b.lower[j], b.upper[j], b.fixed[j] = lower, upper, lower == upper
	for _, one := range [...]side{{int32(j), math.IsInf(upper, 0), lower, 1}, {int32(j), math.IsInf(lower, 0), upper, -1}} {
		if lanes.Finite(one.limit) && !b.fixed[j] {
			b.sides = append(b.sides, one)
		}
	}
	s.w[j] = b.inside(j, value, margin)
}

func (b *bounds) inside(j int, value, margin float64) float64 {
	lower, upper := b.lower[j], b.upper[j]
	room := func(limit float64) float64 {
		return min(max(margin, 1e-9*math.Abs(limit)), min(margin, 0.5)*(upper-lower))
	} // which rounding does not swallow
	if lanes.Finite(lower) {
		value = max(value, lower+room(lower))
	}
	if lanes.Finite(upper) {
		value = min(value, upper-room(upper))
	}
	return value
}

// estimateMultipliers sets those of the rows by least squares, unless they come out so large as to mean nothing.
func (s *Solver) estimateMultipliers() {
	const most = 1e3 // the paper's
	clear(s.y)
	s.stationarity(s.right, 1)
	for k, side := range s.bounds.sides {
		s.right[side.of] -= side.sign * s.z[k]
	}
	for j := range s.sigma {
		s.sigma[j], s.right[j] = 1, -s.right[j]
		if j >= s.N && s.bounds.fixed[j] {
			s.sigma[j] = 0
		} else if j >= s.N {
			s.sigma[j] = -1
		}
	}
	clear(s.hessian)
	s.curved = math.NaN()
	s.kkt.assemble(s.hessian, s.jacobian, s.sigma, s.bounds.masked)
	if ok := s.kkt.factor(0); ok {
		s.kkt.solve(s.right, 1)
		if norm(s.right[s.N:]) <= most {
			copy(s.y, s.right[s.N:])
		}
	}
}

// stationarity stores the gradient of the Lagrangian without its bounds, with the objective at a weight.
func (s *Solver) stationarity(gradient []float64, weight float64) {
	lanes.Combine(gradient[:s.N], weight, s.gradient, 0, s.gradient)
	for i, multiplier := range s.y {
		gradient[s.N+i] = -multiplier
		if multiplier != 0 {
			sparse.AddScaled(gradient, multiplier, s.Jacobian.Line(i), s.Jacobian.Of(s.jacobian, i))
		}
	}
}

// infeasibility returns how far the rows are from their slacks, in all.
func (s *Solver) infeasibility(it *iterate) (sum float64) {
	for i, value := range it.rows {
		sum += math.Abs(value - it.w[s.N+i])
	}
	return sum
}

// barrier returns the barrier's terms at an iterate, for a parameter of 1.
func (s *Solver) barrier(it *iterate) (sum float64) {
	product := 1.0
	for k := range s.bounds.sides {
		side := &s.bounds.sides[k]
		distance := side.distance(it.w)
		if side.alone {
			sum += drift * distance
		}
		product *= distance
		if product < 1e-100 || product > 1e100 { // a logarithm for each would cost more than the program
			sum, product = sum-math.Log(product), 1
		}
	}
	return sum - math.Log(product)
}

// errors say how far an iterate is from the first-order conditions (the paper's equation 5).
type errors struct {
	primal, dual float64
	least, most  float64 // of the products of a distance and its multiplier
	scale        float64 // by which large multipliers excuse errors
}

func (e errors) at(mu float64) float64 {
	return max(e.primal, max(e.dual, e.most-mu, mu-e.least)/e.scale)
}

// measure finds the errors, and leaves the residuals for a step.
func (s *Solver) measure() errors {
	const usual = 100 // for a multiplier; the paper's s_max
	s.stationarity(s.pull, 1)
	copy(s.right, s.pull)
	e, total := errors{least: math.Inf(1)}, 0.0
	for k := range s.bounds.sides {
		side := &s.bounds.sides[k]
		product := side.distance(s.w) * s.z[k]
		s.right[side.of] -= side.sign * s.z[k]
		if product < e.least {
			e.least = product
		}
		if product > e.most {
			e.most = product
		}
		total += s.z[k]
	}
	for j, fixed := range s.bounds.fixed {
		if fixed {
			s.right[j] = 0
		}
	}
	for i, value := range s.rows {
		s.residual[i], total = value-s.w[s.N+i], total+math.Abs(s.y[i])
	}
	e.primal, e.dual, e.scale = norm(s.residual), norm(s.right), max(1, total/float64(len(s.z)+s.M+1)/usual)
	return e
}

// lowerBarrier moves on to the next barrier problem for as long as the iterate solves this one well enough (equation 7).
func (s *Solver) lowerBarrier(e errors, tolerance float64) {
	const enough, factor, power = 10, 0.2, 1.5
	e.primal, e.dual = e.primal*s.bounds.share(), e.dual*s.bounds.share() // the parameter is smaller by as much
	for e.at(s.mu) <= enough*s.mu && s.mu > tolerance/enough {
		s.mu = max(tolerance/enough, min(factor*s.mu, math.Pow(s.mu, power)))
		s.filter.clear()
	}
}

// factor sets up the Newton system, with the slacks and the bounds' multipliers eliminated. It has the objective
// at a weight and its Hessian at least shifted, and lets each row give way in proportion to its multiplier. It reports whether it could.
func (s *Solver) factor(weight, give, shift float64) bool {
	s.curve(weight, s.y)
	clear(s.sigma)
	for k := range s.bounds.sides {
		side := &s.bounds.sides[k]
		s.sigma[side.of] += s.z[k] / side.distance(s.w)
	}
	copy(s.right, s.sigma)
	for j := s.N; j < len(s.right); j++ {
		s.right[j] = -give
		if !s.bounds.fixed[j] {
			s.right[j] -= 1 / s.sigma[j]
		}
	}
	s.kkt.assemble(s.hessian, s.jacobian, s.right, s.bounds.masked)
	first := 1e-4 // the paper's, for curvature near 1; a convex program can need a shift only against rounding
	if weight == 0 {
		first *= norm(s.y)
	}
	if s.Convex || first < 10*regularization {
		first = 10 * regularization
	}
	return lanes.Finite(s.kkt.convexify(shift, first))
}

// solve finds the step that closes some residuals of the rows, and brings each product of a distance and its multiplier to its target.
func (s *Solver) solve(d *direction, residual []float64, accuracy float64) {
	b := &s.bounds
	lanes.Combine(d.w, -1, s.pull, 0, s.pull)
	for k := range b.sides {
		side := &b.sides[k]
		force := b.targets[k] / side.distance(s.w)
		if side.alone {
			force -= drift * s.mu
		}
		d.w[side.of] += side.sign * force
	}
	copy(s.right, d.w[:s.N])
	for i, gap := range residual {
		s.right[s.N+i] = -gap
		if j := s.N + i; !b.fixed[j] {
			s.right[j] += d.w[j] / s.sigma[j]
		}
	}
	s.kkt.solve(s.right, accuracy)
	copy(d.w, s.right[:s.N])
	copy(d.y, s.right[s.N:])
	for i, change := range d.y {
		if j := s.N + i; b.fixed[j] {
			d.w[j] = 0
		} else {
			d.w[j] = (d.w[j] + change) / s.sigma[j]
		}
	}
	for k := range b.sides {
		side := &b.sides[k]
		d.z[k] = (b.targets[k]-s.z[k]*side.sign*d.w[side.of])/side.distance(s.w) - s.z[k]
	}
}

// stepAccuracy is that of a Newton step: the iteration itself corrects the rest.
const stepAccuracy = 1e-6

// longest returns the longest shares of a step that keep a fraction of each distance, and of each multiplier.
func (s *Solver) longest(d *direction, kept float64) (primal, dual float64) {
	primal, dual = 1/(1-kept), 1/(1-kept)
	for k := range s.bounds.sides {
		side := &s.bounds.sides[k]
		if closing := -side.sign * d.w[side.of]; closing*primal > side.distance(s.w) {
			primal = side.distance(s.w) / closing
		}
		if -d.z[k]*dual > s.z[k] {
			dual = s.z[k] / -d.z[k]
		}
	}
	return min(1, (1-kept)*primal), min(1, (1-kept)*dual)
}

// try evaluates a share of a step, in s.trial, and reports whether it has a value inside the bounds.
func (s *Solver) try(d *direction, share float64) bool {
	lanes.Combine(s.trial.w, 1, s.w, share, d.w)
	for k := range s.bounds.sides {
		if side := &s.bounds.sides[k]; !(side.distance(s.trial.w) > 0) { // by rounding
			s.trial.w[side.of] = s.w[side.of]
		}
	}
	return s.evaluate(&s.trial)
}

func (s *Solver) moveToTrial() {
	s.w, s.rows, s.value, s.trial.w, s.trial.rows = s.trial.w, s.trial.rows, s.trial.value, s.w, s.rows
}

// accept moves to the trial point, and the multipliers by shares of a step.
func (s *Solver) accept(d *direction, rowShare, boundShare float64) {
	const stray = 1e10 // the factor by which a multiplier may differ from the barrier's own (equation 16)
	s.moveToTrial()
	lanes.AddScaled(s.y, rowShare, d.y)
	lanes.AddScaled(s.z, boundShare, d.z)
	for k := range s.bounds.sides {
		if own := s.mu / s.bounds.sides[k].distance(s.w); s.z[k] > own*stray {
			s.z[k] = own * stray
		} else if s.z[k] < own/stray {
			s.z[k] = own / stray
		}
	}
	s.differentiate()
}
