package verdict

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/ipm"
	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/structured"
	"github.com/nadir/nadir/internal/format"
)

// A site is the outcome of a solve, as the problem's own formulas see it.
type site struct {
	structured.Outcome
	local.Point
	task     structured.Task
	feasible bool // it meets the rows, and has the value that the solve thought
	sharp    bool // it meets them to their own rounding, without allowance for the sizes
}

func (c *certifier) solve(task structured.Task) *site {
	s := c.survey(c.solver.Solve(task))
	if task.Pinned != nil && !s.Exact { // it is only compared, so being round must not make it seem sharp
		s.Noise = max(s.Noise, s.Doubt)
	}
	s.task, c.iterations = task, c.iterations+s.Iterations
	return s
}

// survey evaluates an outcome, once it has been moved onto any round numbers within its uncertainty.
func (c *certifier) survey(o structured.Outcome) *site {
	const mismatch = 1e-6 // of the objective's terms, between the lifted value and the true one; a root of a rounding error is 1e-8
	s := &site{Outcome: o, Point: *c.judge.At(o.X)}
	own := c.gauge.Measure(o.X, nil)
	broken := c.gauge.Measure(o.X, o.Sizes)
	terms := math.Abs(o.Value)
	for i, slope := range s.Gradient {
		if change := math.Abs(slope) * o.Sizes[i]; finite(change) {
			terms += change
		}
	}
	for k, multiplier := range o.Multipliers {
		if multiplier != 0 {
			s.Noise += math.Abs(multiplier) * c.gauge.Errors[k]
		}
	}
	if !o.Exact {
		s.Noise += min(o.Doubt, terms)
	}
	matches := o.Status != ipm.Converged || s.Point.Value <= o.Value+mismatch*terms+safety*s.Noise
	if o.Status == ipm.Converged || o.Status == ipm.Stalled {
		own = c.tidy(s, own)
	}
	s.sharp = own <= problem.SlackFactor
	s.feasible = (s.sharp || broken <= problem.SlackFactor && c.gauge.IsModest(s.Point.X)) && finite(s.Point.Value) && (matches || s.Point.Value <= o.Value+mismatch*terms)
	return s
}

// tidy moves a site onto round numbers, if it is then no worse. It takes and returns by how much the rows are broken.
func (c *certifier) tidy(s *site, broken float64) float64 {
	shares, q := []float64{1e-4, 1e-7, 1e-10}, &c.judge.Spare // of the sizes; a degenerate minimum may have only a quarter of its digits
	if s.Exact && !s.Stale {
		shares = []float64{safety * problem.Epsilon}
	} else if c.problem.N > problem.Dense { // so many are not all round
		shares = shares[len(shares)-1:]
	} else if s.Degenerate { // and a cusp a fifth
		shares = slices.Insert(shares, 0, 1e-2)
	}
	for _, share := range shares {
		for i, x := range s.Point.X {
			q.X[i] = c.problem.Clamp(i, roundWithin(x, share*max(s.Sizes[i], math.Abs(x))+safety*math.Abs(problem.EntryOr(s.Step, i, 0)), s.Exact))
		}
		if slices.Equal(q.X, s.Point.X) {
			break
		}
		c.judge.Evaluate(q)
		if there := c.gauge.Measure(q.X, nil); there <= min(max(broken, 2), problem.SlackFactor) && finite(q.Value) && !(q.Value > s.Point.Value+safety*s.Noise) {
			q.Noise = max(q.Noise, min(s.Noise, math.Abs(q.Value)*math.Sqrt(problem.Epsilon)))
			s.Set(q)
			return there
		}
	}
	return broken
}

// roundWithin returns a short decimal within a distance of x, or x. If it is sharp, only the digits that are shown are tried.
func roundWithin(x, distance float64, sharp bool) float64 {
	digits := format.Shown
	if math.Abs(x) <= distance {
		return 0
	} else if !sharp {
		digits = max(1, int(math.Log10(math.Abs(x)/distance)))
	}
	if short := format.Round(x, digits); math.Abs(short-x) <= distance {
		return short
	}
	return x
}

// below reports whether s is feasible, and lower than another by more than the uncertainty of both.
func (s *site) below(other *site) bool { return s.feasible && s.Below(&other.Point) }
