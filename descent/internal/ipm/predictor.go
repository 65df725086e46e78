package ipm

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// This file is Mehrotra's predictor and corrector, for convex programs.

// progress keeps the method to those steps while the error falls over every few of them (Nocedal, Wächter and Waltz, 2009).
type progress struct {
	errors []float64
	over   bool
}

func newProgress(wanted bool) *progress { return &progress{over: !wanted} }

func (p *progress) end() { p.over = true }

// holds takes the latest error, and reports whether the steps may go on.
func (p *progress) holds(latest float64) bool {
	const memory, gain = 6, 0.99
	if n := len(p.errors); n >= memory && !(latest < gain*slices.Max(p.errors[n-memory:])) {
		p.over = true
	}
	p.errors = append(p.errors, latest)
	return !p.over
}

// spread moves the start to where the step without a barrier leads, and then well inside the
// bounds, so that early steps are long (Gertz and Wright, 2003). Only linear rows predict so far.
func (s *Solver) spread() {
	if !s.Quadratic || len(s.z) == 0 {
		return
	}
	for j := range s.w {
		s.w[j] = s.bounds.inside(j, s.w[j], 1)
	}
	s.evaluate(&s.iterate)
	s.differentiate()
	s.measure()
	if ok := s.factor(1, 0, 0); !ok {
		return
	}
	clear(s.bounds.targets)
	s.solve(&s.step, s.residual, 1)
	lanes.AddTo(s.w, s.step.w)
	lanes.AddTo(s.y, s.step.y)
	var outside, negative float64
	for k := range s.bounds.sides {
		s.z[k] += s.step.z[k]
		outside, negative = max(outside, -s.bounds.sides[k].distance(s.w)), max(negative, -s.z[k])
	}
	for j := range s.w {
		s.w[j] = s.bounds.inside(j, s.w[j], max(outside/2, keptShare))
	}
	for k, z := range s.z {
		s.z[k] = max(math.Abs(z), negative/2, keptShare)
	}
	s.evaluate(&s.iterate)
	s.differentiate()
}

// predict takes one step, and reports whether it could.
func (s *Solver) predict(tolerance float64) bool {
	const wild = 1e4 // times the filter's limit: a violation that shows the prediction to be useless
	if ok := s.factor(1, 0, 0); !ok {
		return false
	}
	b := &s.bounds
	gap := func(primal, dual float64) (sum float64) {
		for k := range b.sides {
			side := &b.sides[k]
			sum += (side.distance(s.w) + primal*side.sign*s.step.w[side.of]) * (s.z[k] + dual*s.step.z[k])
		}
		return sum / float64(len(b.sides))
	}
	if len(b.sides) > 0 {
		clear(b.targets)
		s.solve(&s.step, s.residual, 1)
		now := gap(0, 0)
		s.mu = max(now*math.Pow(gap(s.longest(&s.step, 0))/now, 3), tolerance/10)
		for k := range b.sides {
			side := &b.sides[k]
			b.targets[k] = s.mu - side.sign*s.step.w[side.of]*s.step.z[k]
		}
	}
	s.solve(&s.step, s.residual, stepAccuracy)
	primal, dual := s.longest(&s.step, min(keptShare, max(s.mu, 1e-4)))
	defined := s.try(&s.step, primal)
	violation := s.infeasibility(&s.trial)
	// Where the curvature fades, as for a root of 1 + x², Newton's step overshoots without limit.
	overshoots := !s.Quadratic && s.trial.value > s.value+1+s.mu*float64(len(s.z)) && s.infeasibility(&s.iterate) < roughly
	if !defined || violation > wild*s.filter.most || overshoots {
		s.evaluate(&s.iterate)
		return false
	}
	s.accept(&s.step, dual, dual)
	return true
}
