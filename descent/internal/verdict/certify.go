package verdict

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/ipm"
	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/structured"
	"github.com/nadir/nadir/internal/lanes"
)

// A certifier judges points by the problem's lifted form. A minimum rests on the first-order
// conditions and the inertia there; only what those leave open is probed, by solving again with a variable pinned.
type certifier struct {
	problem    *problem.Problem
	solver     *structured.Solver
	judge      Judge          // of the objective alone
	gauge      *problem.Gauge // nil without rows
	iterations int            // of the solves for the verdict under way
}

func (c *certifier) begin() {
	c.judge.Begin(local.Unlimited)
	c.iterations = 0
}

// isSpent reports whether the verdict under way must do without more solves.
func (c *certifier) isSpent() bool {
	const most = 6000 // a profile out to the horizon takes a third of that
	return c.iterations > most || c.judge.Cancelled()
}

// certify solves from a start, and judges where that ends. Unless it is to probe, it returns nil where the certificate is not enough.
func (c *certifier) certify(task structured.Task, probe bool) *Verdict {
	const rounds = 12 // each leaves a saddle, or crosses a jump
	c.begin()
	s := c.solveWell(task)
	for round := 0; round < rounds && !c.isSpent(); round++ {
		v, lower := c.examine(s, task.Start, probe)
		if lower == nil {
			return v
		}
		task.Start = s.Point.X
		s = c.solveWell(structured.Task{Start: lower, Near: true, Brief: task.Brief})
	}
	return c.stopped(s, Iterations)
}

// solveWell solves, and then again from the end for as long as the units that it took from its start prove far off. The site is that of the last solve.
func (c *certifier) solveWell(task structured.Task) *site {
	const mostRepairs = 4 // each gains some nine powers of ten
	s := c.solve(task)
	for repairs := 0; repairs < mostRepairs && s.Status != ipm.Undefined && s.Status != ipm.Diverging && !c.isSpent(); repairs++ {
		coarse := (!s.sharp || !s.Exact && !s.IsWellScaled()) && c.problem.N <= problem.Dense
		converged := s.Status == ipm.Converged && s.feasible
		if !coarse && !s.Stale && (repairs > 0 || converged && s.IsWellScaled()) || repairs > 0 && s.Status == ipm.Infeasible || s.Jump && s.Status == ipm.Converged {
			break
		}
		repair := structured.Task{Start: s.Outcome.X, Near: true, Brief: task.Brief, Fine: coarse && s.Status != ipm.Infeasible}
		again := c.solve(repair)
		if s.feasible && (!again.feasible || converged && again.Status != ipm.Converged) {
			return c.solve(task)
		}
		s, task = again, repair
	}
	return s
}

// examine judges the site of the last solve, which the way from a start has led to. It returns where to go on from if it finds lower ground.
func (c *certifier) examine(s *site, start []float64, probe bool) (v *Verdict, lower []float64) {
	if s.Jump && s.Status == ipm.Converged {
		if v, lower := c.jump(s); v != nil || lower != nil {
			return v, lower
		}
		c.solve(s.task) // which must again be the last
	}
	if s.Degenerate && s.feasible && c.problem.N <= fewVariables {
		if lower := c.cusp(s); lower != nil {
			return nil, lower
		}
		c.solve(s.task)
	}
	var direction []float64
	switch {
	case s.Status == ipm.Converged && s.feasible:
		direction = c.soft(s)
	case s.Status == ipm.Undefined || !probe && s.Status != ipm.Diverging:
		return nil, nil
	case !s.feasible && s.Status != ipm.Diverging && !c.isOutrun(s):
		return c.leastViolation(s), nil
	default:
		direction = slices.Clone(s.Point.X)
		lanes.AddScaled(direction, -1, start)
	}
	switch v := c.singular(s); {
	case v != nil:
		return v, nil
	case direction == nil:
		return c.minimum(s, Strict, nil), nil
	case !probe:
		return nil, nil
	}
	v, below := c.probe(s, direction)
	if below != nil {
		return nil, below.Point.X
	}
	return v, nil
}

// isOutrun reports whether a solve has run out of iterations far out, while it followed curved rows a step behind.
func (c *certifier) isOutrun(s *site) bool {
	return s.Status == ipm.Stalled && c.gauge != nil && c.isRemote(s, farthest(s.Point.X, c.problem.Prior)) && math.Abs(s.Point.Value) > decades*math.Abs(c.judge.Value(s.task.Start))
}

// cusp returns a lower point beside a site whose multipliers certify nothing, or nil. It steps each variable both ways, and solves for
// the others from either side, since the feasible set may have several branches there.
func (c *certifier) cusp(s *site) (lower []float64) {
	const stride = 1e-2 // of the first scales; the solve's own sizes have shrunk on the way in
	for k := 0; k < 4*c.problem.N && !c.isSpent(); k++ {
		guess, pinned := slices.Clone(s.Point.X), k/4
		for i, x := range guess {
			side := k >> 1 & 1
			if i == pinned {
				side = k & 1
			}
			guess[i] = c.problem.Clamp(i, x+float64(1-2*side)*stride*min(c.problem.Prior[i], max(math.Abs(x), 1)))
		}
		if next := c.solve(structured.Task{Start: guess, Pinned: []int{pinned}, Near: true, Brief: true, Fine: true}); next.Exact && next.below(s) {
			return next.Point.X
		}
	}
	return nil
}

// soft returns a direction in which the certificate of the last solve leaves it open whether a site is a minimum, or nil.
func (c *certifier) soft(s *site) []float64 {
	const (
		blurred = 1e-8 // of the value's unit: with more noise, the curvature may be only rounding
		suspect = 1e6  // times its first scale: a variable so large may have outgrown the others' digits
	)
	direction, i := c.solver.Soft(s.Outcome), farthest(s.Point.X, c.problem.Prior)
	outgrown := math.Abs(s.Point.X[i]) > suspect*c.problem.Prior[i] && !c.problem.Convex
	if direction == nil && c.isRemote(s, i) && (s.Noise > blurred*s.Unit || outgrown) {
		return s.Point.X
	}
	return direction
}

// jump judges a site that has come to one. It returns a start on the far side if that leads
// lower, the verdict if the jump itself belongs to a side that is worse, and otherwise neither.
func (c *certifier) jump(s *site) (v *Verdict, lower []float64) {
	const hair = 1e-6 // of the sizes
	way, beyond := slices.Clone(s.Point.X), slices.Clone(s.Point.X)
	lanes.AddScaled(way, -1, s.task.Start)
	i := farthest(way, s.Sizes)
	if way[i] == 0 {
		return nil, nil
	}
	c.problem.Along(beyond, s.Point.X, hair*s.Sizes[i]/math.Abs(way[i]), way)
	for _, from := range [][]float64{s.Point.X, beyond} {
		if next := c.solve(structured.Task{Start: from, Near: true}); next.Status != ipm.Infeasible && next.Status != ipm.Undefined && (next.feasible || next.Jump) &&
			next.Outcome.Value < s.Outcome.Value-safety*(s.Noise+next.Noise)-local.ValueTolerance*math.Abs(s.Outcome.Value) {
			return nil, from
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
	if c.gauge.Measure(limit, sizes) > problem.SlackFactor {
		return nil
	}
	return v
}

// describe returns a verdict at a site, with the state of its rows.
func (c *certifier) describe(s *site, status Status) *Verdict {
	v := c.judge.verdictAt(&s.Point, status)
	c.gauge.Measure(v.At, s.Sizes)
	if status == Optimal {
		v.Rows = describeRows(c.problem, c.gauge, s.Forces, s.Multipliers)
		for k := 0; k < len(v.Rows) && s.Degenerate; k++ {
			if v.Rows[k].Active {
				v.Rows[k].Multiplier = math.NaN()
			}
		}
	} else {
		v.Rows = describeRows(c.problem, c.gauge, nil, nil)
	}
	v.Boundary = v.Boundary || s.Edge || slices.ContainsFunc(v.Rows, func(r Row) bool { return r.Active })
	v.Broken = !s.feasible || (status == Stopped || status == Optimal && !s.Exact) && !c.gauge.IsModest(v.At)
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
	start := slices.Clone(s.Point.X)
	for i, x := range start {
		if math.Abs(x) > decades*decades*c.problem.Prior[i] { // it has only followed the objective there
			start[i] = c.problem.Anchor(i)
		}
	}
	s = c.solve(structured.Task{Start: start, Restore: true})
	const thorough = 20 // variables, up to which a search that meets no feasible point means something
	few, clearly := c.problem.N <= thorough, !s.feasible && !c.gauge.IsModest(s.Point.X)
	if c.gauge != nil && !c.judge.Cancelled() && (s.Status == ipm.Infeasible && (c.problem.Convex || few) || clearly && (few || c.problem.Empty)) {
		return c.describe(s, Infeasible)
	}
	return c.stopped(s, Iterations)
}

// linear returns the verdict of the simplex method, or nil if that failed.
func (c *certifier) linear() *Verdict {
	c.begin()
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
