package ipm

import (
	"math"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
)

// restore lowers the violation of the rows to a goal, and is then Converged. It minimizes half the sum of their
// squared residuals, with a barrier of its own. The residuals are that problem's multipliers, so the Newton system is the usual one.
func (s *Solver) restore(goal float64, mostIterations int) Status {
	const (
		mostNudges   = 2
		shortest     = 1e-10 // share of a step
		barrierShare = 0.1   // of the largest squared residual, at most
		settled      = 1e-10 // of the sum of squares: a promised fall that shows a minimum
		sufficient   = 1e-4  // of the promised fall
	)
	outer, zeros, r, nudges := s.mu, make([]float64, s.M), random.Fixed(), 0
	squares := func(it *iterate) (sum float64) {
		for i, value := range it.rows {
			sum += (value - it.w[s.N+i]) * (value - it.w[s.N+i]) / 2
		}
		return sum
	}
	s.mu, s.kkt.lastShift = math.Inf(1), 0
	for limit := s.iterations + mostIterations; s.iterations < limit && s.ctx.Err() == nil; s.iterations++ {
		for i, value := range s.rows {
			s.y[i] = value - s.w[s.N+i]
		}
		worst, sum := norm(s.y), squares(&s.iterate)
		if s.infeasibility(&s.iterate) <= goal || worst < finely {
			s.resume(outer)
			return Converged
		}
		if math.IsInf(s.mu, 0) {
			s.setBarrier(barrierShare * min(worst*worst, sum/float64(len(s.z)+1)))
		}
		s.mu = min(s.mu, barrierShare*worst*worst)
		s.stationarity(s.pull, 0)
		if ok := s.factor(0, 1, 0); !ok {
			break
		}
		lanes.Fill(s.bounds.targets, s.mu)
		s.solve(&s.step, zeros, stepAccuracy)
		here, slope := sum+s.mu*s.barrier(&s.iterate), lanes.Dot(s.pull, s.step.w)+s.barrierSlope(&s.step)
		share, dual := s.longest(&s.step, keptShare)
		for ; share > shortest; share /= 2 {
			if defined := s.try(&s.step, share); defined && squares(&s.trial)+s.mu*s.barrier(&s.trial) <= here+sufficient*share*slope {
				break
			}
		}
		stuck := share <= shortest || -slope < settled*sum
		if share > shortest {
			s.accept(&s.step, 0, dual)
		} else {
			s.evaluate(&s.iterate)
		}
		switch low := s.mu*float64(len(s.z)) <= settled*sum; {
		case stuck && low && s.kkt.shift > roughly*worst && nudges < mostNudges: // a saddle of the violation
			s.nudge(&r)
			nudges++
		case stuck && low && worst > 100*closely && -slope < roughly*sum:
			return Infeasible
		case stuck && low:
			return Stalled
		case stuck || -slope < s.mu*float64(len(s.z)):
			s.mu /= 10
		}
	}
	return Stalled
}

// nudge moves the variables a little, at random.
func (s *Solver) nudge(r *random.Stream) {
	const reach = 0.1 // of their units
	clear(s.step.w)
	clear(s.step.z)
	for j := range s.N {
		if !s.bounds.fixed[j] {
			s.step.w[j] = s.bounds.inside(j, s.w[j]+reach*r.Signed(0.5, 1), reach/10) - s.w[j]
		}
	}
	if defined := s.try(&s.step, 1); defined {
		s.accept(&s.step, 0, 0)
	} else {
		s.evaluate(&s.iterate)
	}
}

// project closes small residuals of the rows to rounding, by the shortest steps in the barrier's metric.
func (s *Solver) project() {
	const mostSteps = 4 // each squares the residual, but for what the regularization leaves
	for range mostSteps {
		s.differentiate()
		before := s.measure().primal
		if before <= problem.Epsilon || before > math.Sqrt(roughly) || s.ctx.Err() != nil {
			return
		}
		ok := s.factor(1, 0, 1)
		clear(s.pull)
		mu := s.mu
		s.mu = 0
		clear(s.bounds.targets)
		s.solve(&s.step, s.residual, finely)
		s.mu = mu
		share, _ := s.longest(&s.step, keptShare)
		if !ok || !s.try(&s.step, share) || !(s.infeasibility(&s.trial) < s.infeasibility(&s.iterate)/2) {
			s.evaluate(&s.iterate)
			return
		}
		s.moveToTrial()
	}
}

// setBarrier sets its parameter, and the bounds' multipliers to match.
func (s *Solver) setBarrier(mu float64) {
	s.mu = mu
	for k := range s.bounds.sides {
		s.z[k] = mu / s.bounds.sides[k].distance(s.w)
	}
}

// resume returns to the barrier problem, with new multipliers.
func (s *Solver) resume(mu float64) {
	const most = 1e3 // as the paper resets them
	s.setBarrier(mu)
	for k, z := range s.z {
		s.z[k] = min(z, most)
	}
	s.estimateMultipliers()
	s.filter.clear()
}
