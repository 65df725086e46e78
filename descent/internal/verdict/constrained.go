package verdict

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/newton"
	"github.com/nadir/nadir/descent/internal/nonsmooth"
	"github.com/nadir/nadir/descent/internal/penalty"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// A constrained solver polishes within constraints, by the method of multipliers with Newton's method inside.
// Once the active set has settled, a round is a Newton step on the first-order conditions for that set,
// regularized by the penalty, so redundant rows do no harm. It stops when each row holds to its own rounding.
type constrained struct {
	Judge
	l       *penalty.Lagrangian
	whole   *problem.Space // the judge's own space is a box around the current point
	observe func(p *local.Point)
	rows    []float64
	out     [1]float64
	spent   int
}

func newConstrained(ctx context.Context, p *problem.Problem, rows problem.Rows) *constrained {
	l := penalty.New(p.Objective, rows, p.Space, 1)
	return &constrained{Judge: Judge{newton.NewPenalized(ctx, l, rows, p.Space), p.Floored}, l: l, whole: p.Space, rows: lanes.Make(rows.Len())}
}

func (s *constrained) Spent() (evaluations int) {
	evaluations, s.spent = s.spent+s.Judge.Spent(), 0
	return evaluations
}

// Trace shows observe the rounds of a polish from x.
func Trace(ctx context.Context, p *problem.Problem, x []float64, observe func(x []float64)) {
	s := newConstrained(ctx, p, p.Rows)
	s.observe = func(p *local.Point) { observe(p.X) }
	s.Polish(x, local.Unlimited)
}

// confine keeps the judge within a multiple of each variable's length of x. Further
// out an objective may outrun any penalty. It returns a test for having reached that edge.
func (s *constrained) confine(x []float64, reach float64) (atEdge func(x []float64) bool) {
	lower, upper := make([]float64, len(x)), make([]float64, len(x))
	for i, x := range x {
		lower[i], upper[i] = s.whole.Clamp(i, x-reach*s.whole.Length(i, x)), s.whole.Clamp(i, x+reach*s.whole.Length(i, x))
	}
	s.Judge = s.in(s.whole.Within(lower, upper))
	return func(x []float64) bool {
		for i, x := range x {
			if s.OnBound(i, x) && (!s.whole.OnBound(i, x) || math.Abs(x) >= problem.Horizon) {
				return true
			}
		}
		return false
	}
}

// tolerances returns how far each row at x may be broken by rounding alone.
func (s *constrained) tolerances(x []float64) []float64 {
	tolerances := slices.Clone(s.l.RowErrors(x))
	lanes.Scale(tolerances, 4)
	return tolerances
}

// holds reports whether every row holds at x, to a multiple of its rounding.
func (s *constrained) holds(x []float64, multiple float64) bool {
	tolerances := s.tolerances(x)
	s.l.OneRows(s.rows, x)
	for row, c := range s.rows {
		if !(math.Abs(s.l.Excess(row, c)) <= multiple*tolerances[row]) {
			return false
		}
	}
	return true
}

// isOwn reports whether a low value of the Lagrangian at x is the objective's
// own, and the rows hold there to some six digits, less a factor.
func (s *constrained) isOwn(x []float64, value, laxity float64) bool {
	s.l.OneValue(s.out[:], x)
	return s.out[0]-value <= 0.1*math.Abs(value)+1e-30 && s.holds(x, 1e9*laxity)
}

// restores moves p to where the rows hold to their rounding, and reports whether its value is still as low there.
// Far out, a violation that is small beside the variables can buy any value.
func (s *constrained) restores(p *local.Point) bool {
	if s.holds(p.X, 1) {
		return true
	}
	l, value := s.l, p.Value
	multipliers, stiffness := slices.Clone(l.Multipliers), slices.Clone(l.Weights)
	s.confine(p.X, 10)
	l.Weight = 0
	for try := 0; try < 3 && !s.holds(p.X, 1); try++ {
		l.Begin(0, 1)
		l.Rescale(0, p.X)
		s.Evaluate(p)
		s.Descend(p, 30)
	}
	l.Weight = 1
	copy(l.Multipliers, multipliers)
	copy(l.Weights, stiffness)
	l.Rescale(0, p.X)
	s.Evaluate(p)
	return s.isOwn(p.X, value, 1e-8)
}

const constrainedRounds = 150

func (s *constrained) Polish(x []float64, _ int) *Verdict {
	l, p := s.l, s.NewPoint()
	if !s.holds(x, 1e13) { // far out, a point that is nowhere near feasible can seem so
		x = s.inward(x, 1e3)
	}
	copy(p.X, x)
	l.Weight = 1
	l.Begin(0, 30)
	before, previous, reach := slices.Clone(x), math.Inf(1), 10.0
	stalls, rescues, nearer, stiff := 0, 0, math.NaN(), s.N <= problem.Dense
	for round, allowed := 0, s.spent+100_000*s.N; round < constrainedRounds && s.spent < allowed && !s.Cancelled(); round++ {
		s.spent += s.Judge.Spent()
		copy(before, p.X)
		atEdge := s.confine(p.X, reach)
		settled, rough := s.descend(&p)
		if !settled && reach >= 1e5 && !slices.Equal(s.inward(p.X, 1e12), p.X) && s.restores(&p) { // the way out has grown too thin to follow
			if v := s.escaped(&p, nearer); v.Status == Unbounded {
				return v
			}
		}
		if atEdge(p.X) || p.Value < -1e290 {
			if !s.isOwn(p.X, p.Value, 1e4) || !s.restores(&p) {
				copy(p.X, before)
				reach = 10
				lanes.Scale(l.Weights, 10)
				continue
			}
			// Far out, rounding hides a conflict between rows. So some point nearer in must be feasible.
			if math.IsNaN(nearer) {
				anchor := s.inward(x, 1e3)
				if v := s.leastViolation(anchor); v != nil {
					return v
				}
				l.OneValue(s.out[:], anchor)
				nearer = s.out[0]
				l.Begin(0, 30)
			}
			if reach = min(reach*100, 1e12); slices.Max(p.X) >= problem.Horizon || slices.Min(p.X) <= -problem.Horizon || p.Value < -1e290 {
				return s.escaped(&p, nearer)
			}
			continue
		}
		if round > 2 {
			s.snap(&p)
		}
		boost := min(10+float64(round*round), 1e3)
		// At a kink only values guide the descent, and they leave half the digits. Stiffness cannot gain the rest.
		if rough = rough && s.holds(p.X, 1e6); rough {
			boost = 1
		}
		worst := l.Update(0, p.X, s.tolerances(p.X), boost)
		if rough && worst < 1e-8 && s.restores(&p) {
			worst = 0
		}
		if stalls++; worst < 0.7*previous {
			stalls = 0
		}
		previous = worst
		switch {
		case (worst == 0 || stalls > 2) && stiff && s.holds(p.X, 1e3) && slices.Max(l.Weights) > 1e6: // stiffness gained on the way here would blur the verdict
			l.Begin(0, 30)
			stiff, stalls, previous = false, 0, math.Inf(1)
		case worst == 0 || stalls > 2 && s.holds(p.X, 1e3):
			if v := s.examineFeasible(&p); v != nil {
				return v
			}
			stalls, previous = 0, math.Inf(1)
		case stalls > 5:
			if v := s.leastViolation(p.X); v != nil {
				return v
			}
			if rescues++; rescues > 2 {
				return s.conclude(s.stopped(&p, Precision))
			}
			l.Begin(0, 30*math.Pow(100, float64(rescues)))
			stalls, previous = 0, math.Inf(1)
		}
	}
	if v := s.leastViolation(p.X); v != nil {
		return v
	}
	return s.conclude(s.stopped(&p, Iterations))
}

// descend minimizes the Lagrangian from p, for the multipliers as they are. It reports whether it got to the bottom, and whether that is a kink.
func (s *constrained) descend(p *local.Point) (settled, rough bool) {
	s.l.Rescale(0, p.X)
	s.Begin(s.budget())
	s.Evaluate(p)
	if settled = s.Descend(p, 200); settled && s.N > 1 && s.N <= nonsmooth.MatrixLimit {
		if slope := s.Curvature.Norm(p.Gradient); slope*slope > 1e6*p.Noise {
			nonsmooth.Descend(s.Evaluator, p)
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
func (s *constrained) snap(p *local.Point) {
	for i, x := range p.X {
		if s.Probe[i] = x; math.Abs(x) < 1e-13*s.Scale[i] {
			s.Probe[i] = s.Clamp(i, 0)
		}
	}
	if !slices.Equal(s.Probe, p.X) && s.holds(s.Probe, 1) && s.Value(s.Probe) < p.Value+1e-9*s.l.Variation[0] {
		copy(p.X, s.Probe)
	}
}

// inward returns x, with the variables that are beyond a multiple of their scale brought back to that.
func (s *constrained) inward(x []float64, multiple float64) []float64 {
	x = slices.Clone(x)
	for i, y := range x {
		x[i] = s.whole.Clamp(i, math.Copysign(min(math.Abs(y), multiple*s.whole.Prior[i]), y))
	}
	return x
}

// escaped judges a descent that is still feasible, and still falling, at the horizon.
// nearer is the value at a feasible point of ordinary size.
func (s *constrained) escaped(p *local.Point, nearer float64) *Verdict {
	far, fall := 0, 0.0
	for i, x := range p.X {
		if math.Abs(x)/s.whole.Prior[i] > math.Abs(p.X[far])/s.whole.Prior[far] {
			far = i
		}
		fall -= lanes.ChainOf(x, p.Gradient[i])
	}
	status := Unbounded
	switch {
	case !(p.Noise < 0.1*(nearer-p.Value)) || p.Value > -1e100 && math.Abs(fall) > 10*(nearer-p.Value): // it began far out, and is lost in rounding
		return s.conclude(s.stopped(p, Precision))
	case p.Value > -1e100 && fall < 1e-4*(nearer-p.Value):
		status = NotAttained
	}
	return s.conclude(s.escaping(p, status, far, math.Copysign(math.Inf(1), p.X[far])))
}

// examineFeasible gives the verdict on a point that meets the first-order
// conditions, or returns nil if the search must go on from p.
func (s *constrained) examineFeasible(p *local.Point) *Verdict {
	s.confine(p.X, math.Inf(1))
	s.l.Rescale(0, p.X)
	s.Evaluate(p)
	v := s.Judge.Polish(p.X, local.Unlimited)
	if v.Status == NotAttained && s.reaches(p, v.Escape) {
		v = s.verdictAt(p, Optimal)
		v.Kind = Kink
	}
	moved := false
	for i, x := range p.X {
		moved = moved || math.Abs(v.At[i]-x) > 1e-13*s.Length(i, x)
	}
	lower := moved && v.Value < p.Value-4*(p.Noise+v.ValueError)
	switch {
	case v.Status == Unbounded && v.Value >= 0 && math.IsInf(v.Escape.Limit, 0) && !lower:
		return s.conclude(s.stopped(p, Precision))
	case v.Status == Unbounded && math.IsInf(v.Escape.Limit, 0) && !s.holds(v.At, 10):
		lanes.Scale(s.l.Weights, 30)
	case v.Status != Optimal && (v.Status == Stopped && !lower || s.isOwn(v.At, v.Value, 1)):
		return s.conclude(v)
	case v.Status == Optimal && v.Kind == Flat && v.ValueError > 1e-7*s.l.Variation[0]: // it is level only to a very blurred eye
		return s.conclude(s.stopped(p, Precision))
	case v.Status == Optimal && v.Kind == Kink && lower && p.Value-v.Value < 1e-8*s.l.Variation[0]: // as near as values can lead
		v.At, v.ValueError = p.X, p.Value-v.Value
		return s.conclude(v)
	case v.Status == Optimal && (!lower || s.holds(v.At, 1) && s.l.Update(0, v.At, s.tolerances(v.At), 1) == 0):
		if !s.holds(v.At, 1) { // rounder digits have cost feasibility
			v.At = p.X
		}
		return s.conclude(v)
	case v.Status == Optimal && s.isOwn(v.At, v.Value, 1e5):
		copy(p.X, v.At)
	default: // the penalty is too weak to hold the minimum
		lanes.Scale(s.l.Weights, 30)
	}
	return nil
}

// reaches reports whether a limit next to p is an ordinary point of the objective and the rows. A stiff penalty can look like a jump.
func (s *constrained) reaches(p *local.Point, escape *Escape) bool {
	x, i := slices.Clone(p.X), escape.Variable
	if x[i] = escape.Limit; !(math.Abs(x[i]-p.X[i]) < 1e-8*s.Length(i, p.X[i])) {
		return false
	}
	s.l.OneValue(s.out[:], p.X)
	before := s.out[0]
	s.l.OneValue(s.out[:], x)
	return math.Abs(s.out[0]-before) < 1e-7*s.l.Variation[0] && s.holds(x, 1e8)
}

// leastViolation moves x to a feasible point. If it finds none, it returns the verdict.
func (s *constrained) leastViolation(x []float64) *Verdict {
	l := s.l
	l.Weight = 0
	defer func() { l.Weight = 1 }()
	s.confine(x, math.Inf(1))
	for range 3 { // the sizes of the rows change on the way
		l.Begin(0, 1)
		l.Rescale(0, x)
		p := s.NewPoint()
		copy(p.X, x)
		s.Begin(s.budget())
		s.Evaluate(&p)
		if s.Descend(&p, 100); !s.holds(p.X, 1e4) {
			p.X = s.Judge.Polish(p.X, local.Unlimited).At
		}
		if copy(x, p.X); s.holds(x, 1e4) || s.Cancelled() {
			return nil
		}
	}
	return s.conclude(&Verdict{Status: Infeasible, At: slices.Clone(x)})
}

// conclude turns a verdict on the Lagrangian into one on the objective, with the state of each row.
func (s *constrained) conclude(v *Verdict) *Verdict {
	l := s.l
	if v.Status != NotAttained {
		l.OneValue(s.out[:], v.At)
		v.Value = s.out[0]
	} else if math.Abs(v.Value) < 1e-15*l.Variation[0] {
		v.Value = 0
	}
	tolerances := s.tolerances(v.At)
	l.AddTerms(s.out[:], v.At)
	v.Rows = make([]Row, l.M)
	for k, c := range l.Rows {
		row := Row{Slack: math.Abs(c), Multiplier: math.NaN()}
		closeness := 1e-12
		if v.Kind == Kink && l.Multipliers[k] != 0 {
			closeness = 1e-8
		}
		if row.Active = row.Slack <= 1e3*tolerances[k] || v.Status == Optimal && row.Slack <= closeness*l.Sizes[k]; row.Active {
			row.Slack = 0
		} else if l.Excess(k, c) != 0 {
			row.Slack = -row.Slack
		}
		switch force := math.Abs(l.Multipliers[k]) * l.Sizes[k] / l.Variation[0]; {
		case v.Status != Optimal:
		case force > 1e4 && l.Growing[k]: // they grow without limit as the violation shrinks
			v.Kind, v.AtError, v.Free, v.ValueError = Kink, nil, nil, min(v.ValueError, 1e-3*l.Variation[0])
		case force < 1e-12 || !row.Active:
			row.Multiplier = 0
		default:
			row.Multiplier = -l.Multipliers[k]
		}
		v.Boundary, v.Rows[k] = v.Boundary || row.Active, row
	}
	return v
}
