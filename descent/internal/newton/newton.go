// Package newton takes one point to full accuracy by damped Newton steps, and knows the curvature there.
package newton

import (
	"context"
	"math"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// A Solver is Newton's method in a space. It is for one goroutine.
type Solver struct {
	local.Evaluator
	Curvature Curvature
}

// New returns a solver for a problem's objective.
func New(ctx context.Context, p *problem.Problem) Solver {
	s := Solver{Evaluator: local.NewEvaluator(ctx, p.Objective, p.Space)}
	switch {
	case p.N > problem.Dense:
		s.Curvature = newKrylov(p.N)
	case p.Regression != nil && p.Regression.Smooth():
		s.Curvature = newWhitened(p.Regression)
	default:
		s.Curvature = newDense(p.N)
	}
	return s
}

// In returns a solver for another space. The two share their budget and their memory.
func (s Solver) In(space *problem.Space) Solver {
	s.Evaluator = s.Evaluator.In(space)
	return s
}

// Begin allows that many more evaluations, and makes what follows independent of what came before.
func (s Solver) Begin(budget int) {
	s.Evaluator.Begin(budget)
	s.Curvature.forget()
}

const (
	// LeastDamping keeps rounding from steering a step along a valley.
	LeastDamping = 1e-15
	mostDamping  = 1e20 // a step is then below the last digit
	stepAccuracy = 1e-4 // of an iterative solve: each step gains four digits at best

	// visible is the multiple of the noise that a promised fall must pass for the value to judge it.
	visible = 4
	// Once it cannot, a step must shrink the gradient by this much, and there may be only so many such steps.
	blindShrink, mostBlind = 0.9, 80
	// In a large and costly problem it must do as well as at a quartic minimum; a gradient that is only rounding shrinks less.
	costlyShrink = 1.0 / 3

	// At a kink the model fails however short the step. So a few steps that needed this much damping end the descent.
	kinkDamping, mostKinked = 1e3, 4
)

// Descend moves p downhill, and reports whether it ran out of progress rather than of iterations.
// Once the value has stopped resolving progress, the gradient takes over, which doubles the number of correct digits.
func (s Solver) Descend(p *local.Point, iterations int) (settled bool) {
	damping := local.Damping{Value: LeastDamping, Least: LeastDamping, Most: mostDamping, Leap: 1e3}
	wanted := blindShrink
	if s.Costly && s.N > problem.Dense {
		wanted = costlyShrink
	}
	for kinked, blind := 0, 0; iterations > 0 && !s.Exhausted(); iterations-- {
		s.Curvature.Update(s.Evaluator, p)
		norm := s.Curvature.Norm(p.Gradient)
		if norm == 0 {
			return true
		}
		used, overshot := 0.0, false
		switch damping.Step(func(damping float64) (local.Outcome, float64) {
			outcome, share := s.try(p, damping)
			used, overshot = damping, overshot || outcome == local.Rejected && !math.IsNaN(share)
			return outcome, share
		}) {
		case local.Hopeless:
			return !s.Exhausted()
		case local.Negligible:
			blind++
			if blind > mostBlind || s.Trial.Value > p.Value+visible*p.Noise || !(s.Curvature.Norm(s.Trial.Gradient) < wanted*norm) {
				return true
			}
		}
		arrived := s.Costly && used == LeastDamping && s.arrives(p, norm)
		s.Trial.Noise = p.Noise
		if !arrived && !s.keepsNoise(p) {
			s.MeasureNoise(&s.Trial)
		}
		if isCancellation(p, &s.Trial) {
			return true
		}
		*p, s.Trial = s.Trial, *p
		if overshot && used > kinkDamping {
			kinked++
		}
		if arrived || kinked > mostKinked && s.N > 1 {
			return true
		}
	}
	return false
}

// try evaluates the damped step from p, in s.Trial. The share is NaN if the model had no minimum to try.
func (s Solver) try(p *local.Point, damping float64) (_ local.Outcome, share float64) {
	if s.Exhausted() {
		return local.Hopeless, 0
	}
	if positive := s.Curvature.Solve(s.Step, p, damping, stepAccuracy); !positive {
		return local.Rejected, math.NaN()
	}
	moved := s.Along(s.Trial.X, p.X, 1, s.Step)
	s.Slope(&s.Trial)
	promised, fall := -local.Dot(s.Step, p.Gradient)/2, p.Value-s.Trial.Value
	switch {
	case fall > p.Noise || fall > 0 && promised > visible*p.Noise:
		return local.Accepted, min(fall/promised, 1)
	case !moved || !(promised > visible*p.Noise):
		return local.Negligible, 0
	}
	return local.Rejected, 0
}

// keepsNoise reports whether s.Trial is so near p, in place and in value, that a costly pass would find the same noise there.
func (s Solver) keepsNoise(p *local.Point) bool {
	return s.Costly && p.Value-s.Trial.Value < sameCurvature*math.Abs(p.Value) && s.Agree(p.X, s.Trial.X, sameCurvature)
}

// isCancellation reports whether a step has gained only by running into far coarser rounding.
func isCancellation(from, to *local.Point) bool {
	const coarser = 1e3 // than before; and it leaves under three digits
	return to.Value > from.Value-to.Noise && to.Noise > coarser*from.Noise && to.Noise > math.Abs(from.Value)/coarser
}

// arrives reports whether the step from p to s.Trial leaves enough digits right: the next would be shorter
// by as much as the gradient has shrunk. The last few are not worth more passes over a costly function.
func (s Solver) arrives(p *local.Point, norm float64) bool {
	const (
		printed     = 2e-11 // leaves the ten digits that text shows
		hugePrinted = 1e-6  // a huge problem gets six
		quadratic   = 0.01  // a gradient that shrinks this much shows Newton's method in its final phase
	)
	shrink, enough := s.Curvature.Norm(s.Trial.Gradient)/norm, printed
	if s.N > problem.Huge {
		enough = hugePrinted
	}
	return shrink < quadratic && s.Agree(p.X, s.Trial.X, min(enough/shrink, sameCurvature))
}

// WholeStep stores the undamped step from p, which heads for a saddle as readily
// as for a minimum. Only a singular or a very large Hessian is damped.
func (s Solver) WholeStep(step []float64, p *local.Point) {
	s.Curvature.Update(s.Evaluator, p)
	solved := s.Curvature.solveIndefinite(step, p)
	for damping := 1e3 * LeastDamping; damping < mostDamping && !solved; damping *= 10 {
		solved = s.Curvature.Solve(step, p, damping, stepAccuracy)
	}
}

func finite(x float64) bool { return lanes.Finite(x) }
