package descent

import (
	"math"

	"github.com/nadir/nadir/internal/lanes"
)

// A curvature is the Hessian at a point, restricted to the variables that can
// move, and scaled to a unit diagonal so that units drop out.
type curvature interface {
	// update takes it at p.
	update(p *point)
	// units returns the size of each variable in the scaling, or 0 if it cannot move.
	units() []float64
	// solve stores the Newton step with damping added to the diagonal. It
	// reports false if that is not enough to make the curvature positive.
	// An iterative solver stops at the given relative tolerance.
	solve(step []float64, p *point, damping, tolerance float64) bool
	// soft returns directions in which the curvature is negative or nearly
	// zero, most negative first, and whether it is sure that there are no others.
	soft(p *point) (directions [][]float64, sure bool)
	// norm returns the length of a gradient in the scaling.
	norm(gradient []float64) float64
	// spread returns how far from p the minimum may be in each variable, or nil.
	spread(p *point) []float64
}

const (
	leastDamping = 1e-15 // keeps rounding from steering a step along a valley
	stepAccuracy = 1e-4
	softness     = 1e-9 // a scaled curvature below this may be zero
)

func scaledNorm(units, gradient []float64) float64 {
	sum := 0.0
	for i, unit := range units {
		if unit != 0 {
			sum += (unit * gradient[i]) * (unit * gradient[i])
		}
	}
	return math.Sqrt(sum)
}

// newton moves p downhill by damped Newton steps (Levenberg and Marquardt's
// rule), and reports whether it ran out of progress rather than of iterations.
// Once the value has stopped resolving progress, the gradient takes over, which
// doubles the number of correct digits.
func (s *solver) newton(p *point, iterations int) (settled bool) {
	damping, rough, blind := leastDamping, 0, 0
	for ; iterations > 0 && !s.exhausted(); iterations-- {
		s.curvature.update(p)
		norm := s.curvature.norm(p.gradient)
		if norm == 0 {
			return true
		}
		rejected, relaxed := 0, damping == leastDamping
		for ; ; damping *= 10 {
			if damping > 1e20 || s.exhausted() {
				return !s.exhausted()
			}
			if !s.curvature.solve(s.step, p, damping, stepAccuracy) {
				damping, relaxed = max(damping*3, 1e-10), true
				continue
			}
			moved := s.along(s.trial.x, p.x, 1, s.step)
			s.slope(&s.trial)
			promised := -dotFinite(s.step, p.gradient) / 2
			if s.trial.value < p.value-p.noise || s.trial.value < p.value && promised > 4*p.noise {
				break
			}
			if _, pieced := s.f.(*lagrangian); pieced && moved && promised > 4*p.noise && s.bracket(p) {
				break // the step has met a row that the model did not know, and the next model will
			}
			if moved && promised > 4*p.noise {
				rejected, relaxed, damping = rejected+1, true, max(damping, min(1e-3, 1e3*damping))
				continue
			}
			if !relaxed { // the damping, not the function, may be what has shortened the step
				damping, relaxed = leastDamping/10, true
				continue
			}
			if blind++; !moved || blind > 80 || s.trial.value > p.value+4*p.noise || !(s.curvature.norm(s.trial.gradient) < 0.9*norm) {
				return true
			}
			break
		}
		if s.costly && damping == leastDamping && s.arrives(p, norm) {
			s.trial.noise = p.noise
			*p, s.trial = s.trial, *p
			return true
		}
		s.weigh(&s.trial)
		if s.trial.value > p.value-s.trial.noise && s.trial.noise > 1e3*p.noise && s.trial.noise > 1e-3*math.Abs(p.value) {
			return true // it has only run into cancellation
		}
		*p, s.trial = s.trial, *p
		// At a kink the model fails however short the step.
		if rejected > 0 && damping > 1e3 {
			if rough++; rough > 4 && s.n > 1 {
				return true
			}
		}
		if rejected == 0 {
			damping /= 10
		}
		damping = max(damping/3, leastDamping)
	}
	return false
}

// arrives reports whether the step from p to s.trial leaves ten digits right, or six of a huge problem: the next
// would be shorter by as much as the gradient has shrunk. The last few are not worth more passes over a costly function.
func (s *solver) arrives(p *point, norm float64) bool {
	shrink, enough := s.curvature.norm(s.trial.gradient)/norm, 2e-11
	if s.n > huge {
		enough = 1e-6
	}
	return shrink < 0.01 && s.within(p.x, s.trial.x, min(enough/shrink, 3e-3))
}

// within reports whether two points differ in each variable by at most a share of its size.
func (s *solver) within(a, b []float64, share float64) bool {
	for i, x := range a {
		if change := math.Abs(x - b[i]); !(change <= share*math.Abs(x) || change <= 0.1*share*s.scale[i]) {
			return false
		}
	}
	return true
}

// dotFinite is a dot product in which a zero of a hides whatever b has there.
func dotFinite(a, b []float64) float64 {
	sum := lanes.Dot(a, b)
	if !finite(sum) {
		sum = 0
		for i, x := range a {
			sum += lanes.ChainOf(x, b[i])
		}
	}
	return sum
}

// unit returns the size of a variable in the scaling: one over the root of its
// curvature. The slope counts too, so that a straight variable gets a size.
func (s *solver) unit(p *point, i int, diagonal float64) float64 {
	unit := 1 / math.Sqrt(math.Abs(diagonal)+math.Abs(p.gradient[i])/s.length(i, p.x[i]))
	if s.held(p, i) || !finite(unit) {
		return 0
	}
	return unit
}
