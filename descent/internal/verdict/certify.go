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

// A certifier judges points by the problem's lifted form. A minimum rests on the first-order
// conditions and the inertia there; only what those leave open is probed, by solving again with a variable pinned.
type certifier struct {
	problem *problem.Problem
	solver  *structured.Solver
	judge   Judge  // of the objective alone
	gauge   *gauge // nil without rows
}

// A site is the outcome of a solve, as the problem's own formulas see it.
type site struct {
	structured.Outcome
	local.Point
	start    []float64
	feasible bool // it meets the rows, and has the value that the solve thought
	sharp    bool // it meets them to their own rounding, without allowance for the sizes
}

func (c *certifier) solve(task structured.Task) *site {
	s := c.survey(c.solver.Solve(task))
	if task.Pinned != nil && !s.Exact { // it is only compared, so being round must not make it seem sharp
		s.Noise = max(s.Noise, s.Doubt)
	}
	s.start = task.Start
	return s
}

// survey evaluates an outcome, once it has been moved onto any round numbers within its uncertainty.
func (c *certifier) survey(o structured.Outcome) *site {
	const mismatch = 1e-6 // of the objective's terms, between the lifted value and the true one; a root of a rounding error is 1e-8
	s := &site{Outcome: o, Point: *c.judge.At(o.X)}
	own := c.gauge.measure(o.X, nil)
	broken := c.gauge.measure(o.X, o.Sizes)
	terms := math.Abs(o.Value)
	for i, slope := range s.Gradient {
		if change := math.Abs(slope) * o.Sizes[i]; finite(change) {
			terms += change
		}
	}
	for k, multiplier := range o.Multipliers {
		if multiplier != 0 {
			s.Noise += math.Abs(multiplier) * c.gauge.errors[k]
		}
	}
	if !o.Exact {
		s.Noise += min(o.Doubt, terms)
	}
	matches := o.Status != ipm.Converged || s.Point.Value <= o.Value+mismatch*terms+safety*s.Noise
	if o.Status == ipm.Converged || o.Status == ipm.Stalled {
		own = c.tidy(s, own)
	}
	s.sharp = own <= slackFactor
	s.feasible = (s.sharp || broken <= slackFactor && c.gauge.isModest(s.Point.X)) && finite(s.Point.Value) && (matches || s.Point.Value <= o.Value+mismatch*terms)
	return s
}

// tidy moves a site onto round numbers, if it is then no worse. It takes and returns by how much the rows are broken.
func (c *certifier) tidy(s *site, broken float64) float64 {
	shares, q := []float64{1e-4, 1e-7, 1e-10}, &c.judge.Spare // of the sizes; a degenerate minimum may have only a quarter of its digits
	if s.Exact {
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
		if there := c.gauge.measure(q.X, nil); there <= min(max(broken, 2), slackFactor) && finite(q.Value) && !(q.Value > s.Point.Value+safety*s.Noise) {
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

// certify solves from a start, and judges where that ends. Unless it is to probe, it returns nil where the certificate is not enough.
func (c *certifier) certify(task structured.Task, probe bool) *Verdict {
	const (
		rounds, mostRepairs = 20, 4 // each round leaves a saddle, or repairs
		suspect             = 1e6   // times its first scale: a variable so large may have outgrown the others' digits
		blurred             = 1e-8  // of the value's unit: with more noise, the curvature may be only rounding
	)
	c.judge.Begin(local.Unlimited)
	start, s := task.Start, c.solve(task)
	for round, repairs := 0, 0; round < rounds && !c.judge.Cancelled(); round++ {
		if s.Jump && s.Status == ipm.Converged {
			v, lower := c.jump(s, task.Start)
			if v != nil {
				return v
			} else if lower != nil {
				task.Start, s = lower.start, lower
				continue
			}
			s = c.solve(task) // Soft needs it to be the last solve
		}
		var direction []float64
		coarse := (!s.sharp || !s.Exact && !s.IsWellScaled()) && c.problem.N <= problem.Dense
		repaired := repairs > 0 && !coarse && !s.Stale || repairs == mostRepairs
		switch {
		case s.Status == ipm.Undefined:
			return nil
		case s.Status == ipm.Converged && s.feasible && (s.IsWellScaled() && !coarse && !s.Stale || repaired):
			direction = c.solver.Soft(s.Outcome)
			if i := farthest(s.Point.X, c.problem.Prior); direction == nil && c.isRemote(s, i) && (s.Noise > blurred*s.Unit || math.Abs(s.Point.X[i]) > suspect*c.problem.Prior[i] && !c.problem.Convex) {
				direction = s.Point.X
			}
		case !probe && repaired:
			return nil
		case !repaired && s.Status != ipm.Diverging: // the sizes that it took from its start may have been far off
			repair := structured.Task{Start: s.Outcome.X, Near: true, Brief: task.Brief, Fine: coarse && s.Status != ipm.Infeasible}
			again := c.solve(repair)
			if repairs++; again.feasible && (again.Status == ipm.Converged || s.Status != ipm.Converged) || !s.feasible {
				s, task = again, repair
			} else { // Soft needs it to be the last solve
				s, repairs = c.solve(task), mostRepairs
			}
			if s.Status == ipm.Infeasible {
				repairs = mostRepairs
			}
			continue
		case !s.feasible && s.Status != ipm.Diverging:
			return c.leastViolation(s)
		default:
			direction = slices.Clone(s.Point.X)
			for i := range direction {
				direction[i] -= start[i]
			}
		}
		if v := c.singular(s); v != nil {
			return v
		}
		if direction == nil {
			return c.minimum(s, Strict, nil)
		}
		if !probe {
			return nil
		}
		v, lower := c.probe(s, direction)
		if lower == nil {
			return v
		}
		start, repairs = s.Point.X, 0
		task = structured.Task{Start: lower.Point.X, Near: true}
		s = c.solve(task)
	}
	return c.stopped(s, Iterations)
}

// jump judges a site that has come to one from a start. It returns a lower site if the far side has
// one, the verdict if the jump itself belongs to a side that is worse, and otherwise neither.
func (c *certifier) jump(s *site, start []float64) (v *Verdict, lower *site) {
	const hair = 1e-6 // of the sizes
	way, beyond := slices.Clone(s.Point.X), slices.Clone(s.Point.X)
	for i := range way {
		way[i] -= start[i]
	}
	i := farthest(way, s.Sizes)
	if way[i] == 0 {
		return nil, nil
	}
	c.problem.Along(beyond, s.Point.X, hair*s.Sizes[i]/math.Abs(way[i]), way)
	for _, from := range [][]float64{s.Point.X, beyond} {
		if next := c.solve(structured.Task{Start: from, Near: true}); next.Status != ipm.Infeasible && next.Status != ipm.Undefined && (next.feasible || next.Jump) &&
			next.Outcome.Value < s.Outcome.Value-safety*(s.Noise+next.Noise)-local.ValueTolerance*math.Abs(s.Outcome.Value) {
			return nil, next
		}
	}
	if s.feasible {
		return nil, nil
	}
	v = c.describe(s, NotAttained)
	v.Value, v.Escape, v.Broken = s.Outcome.Value, &Escape{i, s.Point.X[i]}, false
	return v, nil
}

// singular returns the verdict if a site is next to a pole or a hole of the objective, which the rows let it near.
func (c *certifier) singular(s *site) *Verdict {
	var v *Verdict
	if !s.Exact {
		v = c.judge.pole(&s.Point)
	}
	if v == nil {
		v = c.judge.hole(&s.Point)
	}
	if v == nil || v.Escape == nil {
		return nil
	}
	limit := slices.Clone(s.Point.X)
	limit[v.Escape.Variable] = v.Escape.Limit
	sizes := slices.Clone(s.Sizes)
	for i := range sizes { // a solve stops about that far short of such a place
		sizes[i] /= math.Sqrt(math.Sqrt(problem.Epsilon))
	}
	if c.gauge.measure(limit, sizes) > slackFactor {
		return nil
	}
	return v
}

// describe returns a verdict at a site, with the state of its rows.
func (c *certifier) describe(s *site, status Status) *Verdict {
	v := c.judge.verdictAt(&s.Point, status)
	c.gauge.measure(v.At, s.Sizes)
	if status == Optimal {
		v.Rows = c.gauge.rows(s.Forces, s.Multipliers)
		for k := 0; k < len(v.Rows) && s.Degenerate; k++ {
			if v.Rows[k].Active {
				v.Rows[k].Multiplier = math.NaN()
			}
		}
	} else {
		v.Rows = c.gauge.rows(nil, nil)
	}
	v.Boundary = v.Boundary || s.Edge || slices.ContainsFunc(v.Rows, func(r Row) bool { return r.Active })
	v.Broken = !s.feasible || (status == Stopped || status == Optimal && !s.Exact) && !c.gauge.isModest(v.At)
	const vague = 1e-6 // of a value that is not simply zero
	size := math.Abs(v.Value)
	if status == Optimal && (v.Broken || !s.Degenerate && s.Doubt > vague*size && size > safety*s.Doubt) {
		v.Status, v.Cause = Stopped, Precision
	}
	return v
}

// minimum returns the verdict on one. free lists the variables that can move at its level.
func (c *certifier) minimum(s *site, kind Kind, free []int) *Verdict {
	v := c.describe(s, Optimal)
	v.Kind, v.Free = kind, free
	switch {
	case len(free) > 0:
		v.Kind = Flat
	case s.Kink || s.Degenerate:
		v.Kind = Kink
	case s.Exact && kind == Strict:
		v.AtError = make([]float64, len(v.At))
		for i, step := range s.Step {
			v.AtError[i] = min(math.Abs(step), math.Abs(v.At[i])/twoDigits)
		}
	}
	return v
}

func (c *certifier) stopped(s *site, cause Cause) *Verdict {
	v := c.describe(s, Stopped)
	v.Cause, v.Gradient = cause, math.NaN()
	if c.judge.Cancelled() {
		v.Cause = Cancelled
	}
	return v
}

// leastViolation judges a solve that has met no feasible point.
func (c *certifier) leastViolation(s *site) *Verdict {
	s = c.solve(structured.Task{Start: s.Point.X, Restore: true})
	const thorough = 20 // variables, up to which a search that meets no feasible point means something
	if s.Status == ipm.Infeasible && c.gauge != nil && (c.problem.Convex || c.problem.N <= thorough || c.problem.Empty && !c.gauge.isModest(s.Point.X)) {
		return c.describe(s, Infeasible)
	}
	return c.stopped(s, Iterations)
}

// linear returns the verdict of the simplex method, or nil if that failed.
func (c *certifier) linear() *Verdict {
	c.judge.Begin(local.Unlimited)
	end := c.solver.Simplex()
	switch s := c.survey(end.Outcome); {
	case end.Status == ipm.Converged && s.feasible:
		return c.minimum(s, Strict, end.Movable)
	case end.Status == ipm.Diverging && s.feasible:
		v := c.describe(s, Unbounded)
		far := farthest(end.Ray, s.Sizes)
		v.Escape = &Escape{far, math.Copysign(math.Inf(1), end.Ray[far])}
		return v
	case end.Status == ipm.Infeasible && c.gauge != nil:
		origin := make([]float64, c.problem.N)
		for i := range origin {
			origin[i] = c.problem.Anchor(i)
		}
		const large = 5000 // rows times variables, from which the least violation would take far longer than the verdict
		return c.describe(c.solve(structured.Task{Start: origin, Restore: true, Rough: len(c.problem.IsBound)*c.problem.N > large}), Infeasible)
	}
	return nil
}

// farthest returns the variable that a direction changes most, beside its size.
func farthest(direction, sizes []float64) (far int) {
	for i := range direction {
		if math.Abs(direction[i])/sizes[i] > math.Abs(direction[far])/sizes[far] {
			far = i
		}
	}
	return far
}
