package verdict

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/structured"
)

// A Polisher turns points into verdicts, by certificate where it can and by probes where it must. It is for one goroutine.
type Polisher struct {
	problem   *problem.Problem
	Judge     Judge      // of the objective alone
	certifier *certifier // nil if the problem has no program
}

// NewPolisher returns one for a problem and its program, which may be nil.
func NewPolisher(ctx context.Context, p *problem.Problem, program *structured.Program) *Polisher {
	l := &Polisher{problem: p, Judge: NewJudge(ctx, p)}
	if program != nil {
		l.certifier = &certifier{problem: p, solver: program.NewSolver(ctx, p), judge: l.Judge, gauge: problem.NewGauge(p)}
	}
	return l
}

// Spent returns the evaluations of the objective, and the iterations of the lifted form, since it was last called.
func (l *Polisher) Spent() (evaluations, iterations int) {
	if l.certifier != nil {
		iterations = l.certifier.solver.Spent()
	}
	return l.Judge.Spent(), iterations
}

// Solve returns the verdict of one solve of the lifted form, from a start that may be far from any minimum. It is nil if that came to nothing.
func (l *Polisher) Solve(start []float64) *Verdict {
	c := l.certifier
	if c.solver.SuitsSimplex() {
		if v := c.linear(); v != nil {
			return v
		}
	}
	return c.certify(structured.Task{Start: start}, l.mayProbe())
}

// mayProbe reports whether the certifier does its own probing. Without rows and in a few variables, the judge's probes see more.
func (l *Polisher) mayProbe() bool { return l.problem.Rows != nil || l.problem.N > walkLimit }

// Polish descends from the end of a descent to full accuracy, and examines where it ends. The judge may take at most that many evaluations.
func (l *Polisher) Polish(x []float64, limit int) *Verdict {
	switch {
	case l.problem.Rows != nil:
		return l.constrained(x, limit)
	case l.certifier == nil, limit != local.Unlimited && !l.mayProbe() && l.problem.Regression != nil: // a lesser minimum of a fit is not worth a solve
		return l.Judge.Polish(x, limit)
	case l.problem.Model.HasKinks():
		if v := l.certified(x); v != nil {
			return v
		}
		return l.Judge.Polish(x, limit)
	}
	v := l.Judge.Polish(x, limit)
	if v.Kind == Kink && l.problem.N > 1 || v.Cause == Unverified {
		return cmp.Or(l.certified(v.At), v)
	}
	return v
}

// constrained polishes a point of a problem with rows. A solve cannot follow a fall into a pole or to the end of
// the numbers, nor finish at a very flat minimum. So the judge looks where a solve has failed, or has ended far higher.
func (l *Polisher) constrained(x []float64, limit int) *Verdict {
	const blurred = 1e-6 // of the value: a minimum with more noise may be the last digits of a pole
	if v := l.unconstrained(x, limit); v != nil {
		return v
	}
	from := l.Judge.At(x)
	v := l.certifier.certify(structured.Task{Start: x, Near: true}, true)
	lost := v == nil || v.Broken
	var doubtful [][]float64
	if !lost && (v.Status == Stopped || v.ValueError > blurred*math.Abs(v.Value) && v.Value != 0) {
		doubtful = append(doubtful, v.At)
	}
	if lost || v.Status == Stopped || v.Value > from.Value+math.Abs(v.Value)/2 {
		doubtful = append(doubtful, x)
	}
	for k := 0; k < len(doubtful) && l.problem.N <= walkLimit && !v.Is(Unbounded) && !l.Judge.Cancelled(); k++ {
		second := l.secondLook(doubtful[k])
		if second.Is(Unbounded) || second != nil && (lost || v.Status == Stopped && second.Value <= v.Value+v.Slack()+second.Slack()) {
			return second
		}
	}
	if v.Is(Optimal) && !l.Judge.continuous && v.ValueError > blurred*math.Abs(v.Value) && math.Abs(v.Value) > twoDigits*v.ValueError {
		v.Status, v.Cause, v.Gradient = Stopped, Precision, math.NaN()
	}
	if !lost {
		return v
	}
	feasible := finite(from.Value) && l.certifier.gauge.IsFeasible(x)
	if v != nil && !feasible {
		return v
	}
	return &Verdict{Status: Stopped, Cause: Precision, At: from.X, Value: from.Value, ValueError: from.Noise, Gradient: math.NaN(), Broken: !feasible}
}

// secondLook returns the judge's verdict from a point that nearly meets the rows, if it holds within them too, and otherwise nil.
func (l *Polisher) secondLook(x []float64) *Verdict {
	const (
		beside = 1e-6 // of a variable's length
		most   = 5000 // evaluations
	)
	g, p := l.certifier.gauge, l.problem
	if g.Measure(x, p.Prior) > beside/problem.Epsilon {
		return nil
	}
	if v := l.Judge.Polish(x, most); v.Status != Stopped && g.IsFeasible(v.At) && (v.Status != NotAttained || g.IsInside(v.At)) {
		if v.Kind == Flat && !g.IsInside(v.At) { // the rows may hold what the objective leaves free
			v.Kind, v.Free = Inconclusive, nil
		}
		return v
	}
	if p.Floored() {
		return nil
	}
	lower, upper := slices.Clone(x), slices.Clone(x)
	for i, at := range x {
		lower[i], upper[i] = p.Clamp(i, at-beside*p.Length(i, at)), p.Clamp(i, at+beside*p.Length(i, at))
	}
	if v := l.Judge.in(p.Within(lower, upper)).Polish(x, most); v.Status == Unbounded && g.IsModest(x) && g.Measure(v.At, p.Prior) <= safety*beside/problem.Epsilon {
		return v
	}
	if at, far := l.Judge.At(x), farthest(x, p.Prior); at.Value < -problem.Overflowing && at.Noise < -at.Value/twoDigits && p.IsOpen(far) && g.Measure(x, nil) == 0 {
		return l.Judge.escaping(at, Unbounded, far, math.Copysign(math.Inf(1), x[far]))
	}
	return nil
}

// unconstrained returns the judge's verdict from a point that is well inside the rows, if it ends inside them too.
// They then play no part, and the judge sees more of poles, jumps and slight slopes than a solve does.
func (l *Polisher) unconstrained(x []float64, limit int) *Verdict {
	g := l.certifier.gauge
	if l.problem.N > walkLimit || !g.IsInside(x) {
		return nil
	}
	v := l.Judge.Polish(x, limit)
	if v.Status == Stopped || !g.IsInside(v.At) {
		return nil
	}
	return v
}

// certified returns the certifier's verdict from x, if that settles the matter without rows, and otherwise nil.
func (l *Polisher) certified(x []float64) *Verdict {
	from := l.Judge.At(x)
	v := l.certifier.certify(structured.Task{Start: x, Near: true, Brief: !l.mayProbe()}, l.mayProbe())
	if v == nil || v.Status == Stopped || v.Value > from.Value+safety*from.Noise+local.ValueTolerance*math.Abs(from.Value) {
		return nil
	}
	return v
}

// Singular returns the verdict if the rows let the problem come to a pole or a hole that x is beside, in a variable where it differs from another point.
func (l *Polisher) Singular(x, other []float64) *Verdict {
	l.certifier.begin()
	for i := range x {
		if x[i] == other[i] {
			continue
		}
		if s := l.certifier.solve(structured.Task{Start: x, Pinned: []int{i}, Near: true, Brief: true}); s.feasible {
			if v := l.certifier.singular(s); v != nil {
				return v
			}
		}
	}
	return nil
}
