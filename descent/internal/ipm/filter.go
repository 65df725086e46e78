package ipm

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// This file is the filter line search. Its constants are the paper's.

const (
	violationGain, barrierGain   = 1e-5, 1e-8 // γ_θ and γ_φ
	armijo                       = 1e-8       // η_φ
	barrierPower, violationPower = 2.3, 1.1   // s_φ and s_θ
	keptShare                    = 0.01       // 1 - τ_min
)

// A merit is what the filter compares.
type merit struct{ violation, barrier float64 }

// A filter holds the merits that no later iterate may be worse than in both ways.
type filter struct {
	entries            []merit
	small, most, floor float64 // violations
}

// begin sets the limit on the violation as a funnel does (Kiessling, Leyffer and Vanaret, 2024). Under the paper's, ten
// thousand times wider, one long step can buy any fall in the objective, and the way back takes hundreds.
func (f *filter) begin(violation float64, rows int) {
	const perRow = 0.1 // in units, as a root of the sum of squares
	f.floor = perRow * math.Sqrt(float64(rows+1))
	f.small, f.most = 1e-4*max(1, violation), max(f.floor, funnelRoom*violation)
	f.clear()
}

// funnelRoom times the violation is where its limit begins, and what that tends to.
const funnelRoom = 1.5

func (f *filter) narrow(violation float64) {
	f.most = max(f.floor, min(f.most, (f.most+funnelRoom*violation)/2))
}

func (f *filter) clear() { f.entries = f.entries[:0] }

func (f *filter) add(m merit) {
	f.entries = append(f.entries, merit{(1 - violationGain) * m.violation, m.barrier - barrierGain*m.violation})
}

// allows takes with a merit the size of the current iterate, since rows grow with that.
func (f *filter) allows(m merit, size float64) bool {
	return m.violation <= f.most*max(1, size/2) && !slices.ContainsFunc(f.entries, func(e merit) bool { return m.violation >= e.violation && m.barrier >= e.barrier })
}

func (s *Solver) merit(it *iterate) merit {
	return merit{s.infeasibility(it), it.value + s.mu*s.barrier(it)}
}

// stride returns the step's largest part, beside its variable.
func (s *Solver) stride() (most float64) {
	for j, change := range s.step.w[:s.N] {
		most = max(most, math.Abs(change)/max(math.Abs(s.w[j]), 1))
	}
	return most
}

// barrierSlope returns that of the barrier's terms along a step.
func (s *Solver) barrierSlope(d *direction) (slope float64) {
	for k := range s.bounds.sides {
		side := &s.bounds.sides[k]
		force := -1 / side.distance(s.w)
		if side.alone {
			force += drift
		}
		slope += force * side.sign * d.w[side.of]
	}
	return s.mu * slope
}

// advance takes a Newton step on the barrier problem, as far as the filter allows. It reports whether it found any.
func (s *Solver) advance() bool {
	const (
		shortest     = 1e-9 // share of a step
		reshifts     = 3
		inconsistent = 1e-2 // of the residuals: if so much is left to the regularization, the linearized rows cannot hold
	)
	if ok := s.factor(1, 0, 0); !ok {
		return false
	}
	lanes.Fill(s.bounds.targets, s.mu)
	s.solve(&s.step, s.residual, stepAccuracy)
	// A shift that only just gives the right inertia leaves the matrix nearly singular, and the step's length means nothing.
	for tries := 0; tries < reshifts && s.kkt.shift > 0 && s.stride() > 1; tries++ {
		s.kkt.lastShift = 4 * s.kkt.shift
		s.kkt.factor(s.kkt.lastShift)
		s.solve(&s.step, s.residual, stepAccuracy)
	}
	if residual := norm(s.residual); residual > roughly && norm(s.step.y) > inconsistent*residual/s.kkt.rowRegularization() {
		return false
	}
	s.filter.narrow(s.infeasibility(&s.iterate))
	here, slope := s.merit(&s.iterate), lanes.Dot(s.gradient, s.step.w)+s.barrierSlope(&s.step)
	size := norm(s.w[:s.N])
	rounding := 10 * problem.Epsilon * (math.Abs(here.barrier) + math.Sqrt(float64(s.N)))
	// accepts judges the trial point of a share of the step, and adds to the filter if it passes on its violation.
	accepts := func(share float64) bool {
		there := s.merit(&s.trial)
		there.barrier -= rounding
		if !s.filter.allows(there, size) {
			return false
		}
		if here.violation <= s.filter.small && slope < 0 && share*math.Pow(-slope, barrierPower) > math.Pow(here.violation, violationPower) {
			return there.barrier <= here.barrier+armijo*share*slope
		}
		gains := there.violation <= (1-violationGain)*here.violation || there.barrier <= here.barrier-barrierGain*here.violation
		if gains {
			s.filter.add(here)
		}
		return gains
	}
	first, dual := s.longest(&s.step, min(keptShare, s.mu))
	least := violationGain / 20 // equation 23
	if slope < 0 {
		least = min(least, barrierGain*here.violation/-slope/20)
	}
	for share := first; share >= max(least, shortest) && s.ctx.Err() == nil; share /= 2 {
		if defined := s.try(&s.step, share); !defined {
			continue
		}
		if accepted := accepts(share); accepted {
			s.accept(&s.step, share, dual)
			return true
		}
		if share == first && s.infeasibility(&s.trial) >= here.violation {
			if corrected := s.correct(first, func() bool { return accepts(first) }); corrected {
				return true
			}
		}
	}
	s.filter.add(here)
	s.evaluate(&s.iterate)
	return false
}

// correct tries second-order corrections of a share of the step whose end is in s.trial, since
// the rows' curvature can make a good step look bad. It reports whether it took one.
func (s *Solver) correct(share float64, accepts func() bool) bool {
	const mostCorrections, gain = 4, 0.99
	residual := slices.Clone(s.residual)
	for range mostCorrections {
		before := s.infeasibility(&s.trial)
		for i, value := range s.trial.rows {
			residual[i] = share*residual[i] + value - s.trial.w[s.N+i]
		}
		s.solve(&s.corrected, residual, stepAccuracy)
		var dual float64
		share, dual = s.longest(&s.corrected, min(keptShare, s.mu))
		if defined := s.try(&s.corrected, share); !defined {
			return false
		}
		if accepted := accepts(); accepted {
			s.accept(&s.corrected, share, dual)
			return true
		}
		if s.infeasibility(&s.trial) > gain*before {
			return false
		}
	}
	return false
}
