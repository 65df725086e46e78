package descent

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// A Row is the state of one constraint at a point.
type Row struct {
	Slack  float64 // how far it is from its limit; negative if it is broken
	Active bool
	// Multiplier is the change in the optimum for each unit by which the row's zero is
	// raised. It is NaN where there is none, as at a cusp, and unless the status is Optimal.
	Multiplier float64
}

// tighten turns the rows that are plain bounds into bounds, unless they cross, and reports whether other rows remain.
func (o *Options) tighten(n int) (more bool) {
	lower, upper := make([]float64, n), make([]float64, n)
	for i := range n {
		lower[i], upper[i] = entryOr(o.Lower, i, math.Inf(-1)), entryOr(o.Upper, i, math.Inf(1))
	}
	remaining, crossed := o.Constraints.Len(), false
	o.Constraints.Bounds(func(row, i int, limit, sign float64) {
		from, to := o.Constraints.Range(row)
		lower[i], upper[i] = max(lower[i], limit+min(sign*from, sign*to)), min(upper[i], limit+max(sign*from, sign*to))
		remaining, crossed = remaining-1, crossed || lower[i] > upper[i]
	})
	if !crossed {
		o.Lower, o.Upper = lower, upper
	}
	return crossed || remaining > 0
}

// A restrained solver polishes within constraints, by the method of multipliers with Newton's method inside.
// Once the active set has settled, a round is a Newton step on the first-order conditions for that set,
// regularized by the penalty, so redundant rows do no harm. It stops when each row holds to its own rounding.
type restrained struct {
	*solver
	l       *lagrangian
	whole   *space // the solver's own space is a box around the current point
	observe func(p *point)
}

func (j *job) newRestrained(c Constraints) *restrained {
	near := *j.space
	near.box = box{slices.Clone(near.lower), slices.Clone(near.upper)}
	l := newLagrangian(j.f, c, j.space, 1)
	return &restrained{solver: newSolver(l, &near, j.done), l: l, whole: j.space}
}

// confine keeps the solver within a multiple of each variable's length of x. Further
// out an objective may outrun any penalty. It returns a test for having reached that edge.
func (s *restrained) confine(x []float64, reach float64) (atEdge func(x []float64) bool) {
	s.scale = s.whole.scale
	for i, x := range x {
		s.lower[i], s.upper[i] = s.whole.clamp(i, x-reach*s.whole.length(i, x)), s.whole.clamp(i, x+reach*s.whole.length(i, x))
	}
	return func(x []float64) bool {
		for i, x := range x {
			if s.onBound(i, x) && (!s.whole.onBound(i, x) || math.Abs(x) >= horizon) {
				return true
			}
		}
		return false
	}
}

// tolerances returns how far each row at x may be broken by rounding alone.
func (s *restrained) tolerances(x []float64) []float64 {
	tolerances := slices.Clone(s.l.rowErrors(x))
	lanes.Scale(tolerances, 4)
	return tolerances
}

// holds reports whether every row holds at x, to a multiple of its rounding.
func (s *restrained) holds(x []float64, multiple float64) bool {
	tolerances := s.tolerances(x)
	s.l.oneRows(s.l.other[:s.l.m], x)
	for row, c := range s.l.other[:s.l.m] {
		if !(math.Abs(s.l.excess(row, c)) <= multiple*tolerances[row]) {
			return false
		}
	}
	return true
}

// genuine reports whether a low value of the Lagrangian at x is the objective's
// own, and the rows hold there to some six digits, less a factor.
func (s *restrained) genuine(x []float64, value, laxity float64) bool {
	s.l.oneValue(s.out[:], x)
	return s.out[0]-value <= 0.1*math.Abs(value)+1e-30 && s.holds(x, 1e9*laxity)
}

// restores moves p to where the rows hold to their rounding, and reports whether its value is still as low there.
// Far out, a violation that is small beside the variables can buy any value.
func (s *restrained) restores(p *point) bool {
	if s.holds(p.x, 1) {
		return true
	}
	l, value := s.l, p.value
	multipliers, stiffness := slices.Clone(l.multipliers), slices.Clone(l.stiffness)
	s.confine(p.x, 10)
	l.weight = 0
	for try := 0; try < 3 && !s.holds(p.x, 1); try++ {
		l.begin(0, 1)
		l.rescale(0, p.x)
		s.evaluate(p)
		s.newton(p, 30)
	}
	l.weight = 1
	copy(l.multipliers, multipliers)
	copy(l.stiffness, stiffness)
	l.rescale(0, p.x)
	s.evaluate(p)
	return s.genuine(p.x, value, 1e-8)
}

const constrainedRounds = 150

func (s *restrained) polish(x []float64) *verdict {
	l, p := s.l, s.newPoint()
	if !s.holds(x, 1e13) { // far out, a point that is nowhere near feasible can seem so
		x = s.inward(x, 1e3)
	}
	copy(p.x, x)
	l.weight = 1
	l.begin(0, 30)
	before, previous, reach := slices.Clone(x), math.Inf(1), 10.0
	stalls, rescues, nearer, stiff := 0, 0, math.NaN(), s.n <= denseLimit
	for round, allowed := 0, s.evaluations+100_000*s.n; round < constrainedRounds && s.evaluations < allowed && !cancelled(s.done); round++ {
		copy(before, p.x)
		atEdge := s.confine(p.x, reach)
		settled, rough := s.descend(&p)
		if !settled && reach >= 1e5 && !slices.Equal(s.inward(p.x, 1e12), p.x) && s.restores(&p) { // the way out has grown too thin to follow
			if v := s.escaped(&p, nearer); v.status == Unbounded {
				return v
			}
		}
		if atEdge(p.x) || p.value < -1e290 {
			if !s.genuine(p.x, p.value, 1e4) || !s.restores(&p) {
				copy(p.x, before)
				reach = 10
				lanes.Scale(l.stiffness, 10)
				continue
			}
			// Far out, rounding hides a conflict between rows. So some point nearer in must be feasible.
			if math.IsNaN(nearer) {
				anchor := s.inward(x, 1e3)
				if v := s.leastViolation(anchor); v != nil {
					return v
				}
				l.oneValue(s.out[:], anchor)
				nearer = s.out[0]
				l.begin(0, 30)
			}
			if reach = min(reach*100, 1e12); slices.Max(p.x) >= horizon || slices.Min(p.x) <= -horizon || p.value < -1e290 {
				return s.escaped(&p, nearer)
			}
			continue
		}
		if round > 2 {
			s.snap(&p)
		}
		boost := min(10+float64(round*round), 1e3)
		// At a kink only values guide the descent, and they leave half the digits. Stiffness cannot gain the rest.
		if rough = rough && s.holds(p.x, 1e6); rough {
			boost = 1
		}
		worst := l.update(0, p.x, s.tolerances(p.x), boost)
		if rough && worst < 1e-8 && s.restores(&p) {
			worst = 0
		}
		if stalls++; worst < 0.7*previous {
			stalls = 0
		}
		previous = worst
		switch {
		case (worst == 0 || stalls > 2) && stiff && s.holds(p.x, 1e3) && slices.Max(l.stiffness) > 1e6: // stiffness gained on the way here would blur the verdict
			l.begin(0, 30)
			stiff, stalls, previous = false, 0, math.Inf(1)
		case worst == 0 || stalls > 2 && s.holds(p.x, 1e3):
			if v := s.examineFeasible(&p); v != nil {
				return v
			}
			stalls, previous = 0, math.Inf(1)
		case stalls > 5:
			if v := s.leastViolation(p.x); v != nil {
				return v
			}
			if rescues++; rescues > 2 {
				return s.conclude(s.stopped(&p, Precision))
			}
			l.begin(0, 30*math.Pow(100, float64(rescues)))
			stalls, previous = 0, math.Inf(1)
		}
	}
	if v := s.leastViolation(p.x); v != nil {
		return v
	}
	return s.conclude(s.stopped(&p, Iterations))
}

// descend minimizes the Lagrangian from p, for the multipliers as they are. It reports whether it got to the bottom, and whether that is a kink.
func (s *restrained) descend(p *point) (settled, rough bool) {
	s.l.rescale(0, p.x)
	s.refresh()
	s.evaluate(p)
	if settled = s.newton(p, 200); settled && s.n > 1 && s.n <= kinkLimit {
		if slope := s.curvature.norm(p.gradient); slope*slope > 1e6*p.noise {
			s.roughen(p)
			rough = true
		}
	}
	if s.observe != nil {
		s.observe(p)
	}
	return settled, rough
}

// snap sets to zero the variables that are nearly so, if the rows then hold. Rows
// whose terms all tend to zero would otherwise never hold to their own rounding.
func (s *restrained) snap(p *point) {
	for i, x := range p.x {
		if s.probe[i] = x; math.Abs(x) < 1e-13*s.scale[i] {
			s.probe[i] = s.clamp(i, 0)
		}
	}
	if !slices.Equal(s.probe, p.x) && s.holds(s.probe, 1) && s.value(s.probe) < p.value+1e-9*s.l.variation[0] {
		copy(p.x, s.probe)
	}
}

// inward returns x, with the variables that are beyond a multiple of their scale brought back to that.
func (s *restrained) inward(x []float64, multiple float64) []float64 {
	x = slices.Clone(x)
	for i, y := range x {
		x[i] = s.whole.clamp(i, math.Copysign(min(math.Abs(y), multiple*s.whole.prior[i]), y))
	}
	return x
}

// escaped judges a descent that is still feasible, and still falling, at the horizon.
// nearer is the value at a feasible point of ordinary size.
func (s *restrained) escaped(p *point, nearer float64) *verdict {
	far, fall := 0, 0.0
	for i, x := range p.x {
		if math.Abs(x)/s.whole.prior[i] > math.Abs(p.x[far])/s.whole.prior[far] {
			far = i
		}
		fall -= lanes.ChainOf(x, p.gradient[i])
	}
	status := Unbounded
	switch {
	case !(p.noise < 0.1*(nearer-p.value)) || p.value > -1e100 && math.Abs(fall) > 10*(nearer-p.value): // it began far out, and is lost in rounding
		return s.conclude(s.stopped(p, Precision))
	case p.value > -1e100 && fall < 1e-4*(nearer-p.value):
		status = NotAttained
	}
	return s.conclude(s.escaping(p, status, far, math.Copysign(math.Inf(1), p.x[far])))
}

// examineFeasible gives the verdict on a point that meets the first-order
// conditions, or returns nil if the search must go on from p.
func (s *restrained) examineFeasible(p *point) *verdict {
	s.confine(p.x, math.Inf(1))
	s.l.rescale(0, p.x)
	s.evaluate(p)
	v := s.solver.polish(p.x)
	if v.status == NotAttained && s.reaches(p, v.escape) {
		v = s.verdictAt(p, Optimal)
		v.Kind = Kink
	}
	moved := false
	for i, x := range p.x {
		moved = moved || math.Abs(v.At[i]-x) > 1e-13*s.length(i, x)
	}
	lower := moved && v.Value < p.value-4*(p.noise+v.ValueError)
	switch {
	case v.status == Unbounded && v.Value >= 0 && math.IsInf(v.escape.Limit, 0) && !lower:
		return s.conclude(s.stopped(p, Precision))
	case v.status == Unbounded && math.IsInf(v.escape.Limit, 0) && !s.holds(v.At, 10):
		lanes.Scale(s.l.stiffness, 30)
	case v.status != Optimal && (v.status == Stopped && !lower || s.genuine(v.At, v.Value, 1)):
		return s.conclude(v)
	case v.status == Optimal && v.Kind == Flat && v.ValueError > 1e-7*s.l.variation[0]: // it is level only to a very blurred eye
		return s.conclude(s.stopped(p, Precision))
	case v.status == Optimal && v.Kind == Kink && lower && p.value-v.Value < 1e-8*s.l.variation[0]: // as near as values can lead
		v.At, v.ValueError = p.x, p.value-v.Value
		return s.conclude(v)
	case v.status == Optimal && (!lower || s.holds(v.At, 1) && s.l.update(0, v.At, s.tolerances(v.At), 1) == 0):
		if !s.holds(v.At, 1) { // rounder digits have cost feasibility
			v.At = p.x
		}
		return s.conclude(v)
	case v.status == Optimal && s.genuine(v.At, v.Value, 1e5):
		copy(p.x, v.At)
	default: // the penalty is too weak to hold the minimum
		lanes.Scale(s.l.stiffness, 30)
	}
	return nil
}

// reaches reports whether a limit next to p is an ordinary point of the objective and the rows. A stiff penalty can look like a jump.
func (s *restrained) reaches(p *point, escape *Escape) bool {
	x, i := slices.Clone(p.x), escape.Variable
	if x[i] = escape.Limit; !(math.Abs(x[i]-p.x[i]) < 1e-8*s.length(i, p.x[i])) {
		return false
	}
	s.l.oneValue(s.out[:], p.x)
	before := s.out[0]
	s.l.oneValue(s.out[:], x)
	return math.Abs(s.out[0]-before) < 1e-7*s.l.variation[0] && s.holds(x, 1e8)
}

// leastViolation moves x to a feasible point. If it finds none, it returns the verdict.
func (s *restrained) leastViolation(x []float64) *verdict {
	l := s.l
	l.weight = 0
	defer func() { l.weight = 1 }()
	s.confine(x, math.Inf(1))
	for range 3 { // the sizes of the rows change on the way
		l.begin(0, 1)
		l.rescale(0, x)
		p := s.newPoint()
		copy(p.x, x)
		s.refresh()
		s.evaluate(&p)
		if s.newton(&p, 100); !s.holds(p.x, 1e4) {
			p.x = s.solver.polish(p.x).At
		}
		if copy(x, p.x); s.holds(x, 1e4) || cancelled(s.done) {
			return nil
		}
	}
	return s.conclude(&verdict{status: Infeasible, Minimum: Minimum{At: slices.Clone(x)}})
}

// conclude turns a verdict on the Lagrangian into one on the objective, with the state of each row.
func (s *restrained) conclude(v *verdict) *verdict {
	l := s.l
	if v.status != NotAttained {
		l.oneValue(s.out[:], v.At)
		v.Value = s.out[0]
	} else if math.Abs(v.Value) < 1e-15*l.variation[0] {
		v.Value = 0
	}
	tolerances := s.tolerances(v.At)
	l.weigh(s.out[:], v.At)
	v.rows = make([]Row, l.m)
	for k, c := range l.rows {
		row := Row{Slack: math.Abs(c), Multiplier: math.NaN()}
		closeness := 1e-12
		if v.Kind == Kink && l.multipliers[k] != 0 {
			closeness = 1e-8
		}
		if row.Active = row.Slack <= 1e3*tolerances[k] || v.status == Optimal && row.Slack <= closeness*l.sizes[k]; row.Active {
			row.Slack = 0
		} else if l.excess(k, c) != 0 {
			row.Slack = -row.Slack
		}
		switch force := math.Abs(l.multipliers[k]) * l.sizes[k] / l.variation[0]; {
		case v.status != Optimal:
		case force > 1e4 && l.growing[k]: // they grow without limit as the violation shrinks
			v.Kind, v.AtError, v.Free, v.ValueError = Kink, nil, nil, min(v.ValueError, 1e-3*l.variation[0])
		case force < 1e-12 || !row.Active:
			row.Multiplier = 0
		default:
			row.Multiplier = -l.multipliers[k]
		}
		v.Boundary, v.rows[k] = v.Boundary || row.Active, row
	}
	return v
}
