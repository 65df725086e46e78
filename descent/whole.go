package descent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent/internal/branch"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/simplex"
)

// This file searches among whole numbers: the problem without them gives a start, a tree search the plan, and a last solve its verdict.

// Whole returns the options with the whole numbers that f was compiled with, and with each binary variable as an integer within 0..1.
func (o Options) Whole(f Objective) (Options, error) {
	binary := o.Binary
	o.Integer, o.Binary = slices.Concat(o.Integer, binary), nil
	if formula := formulaOf(f); formula != nil {
		o.Integer, binary = slices.Concat(o.Integer, formula.Integer, formula.Binary), slices.Concat(binary, formula.Binary)
	}
	if len(o.Integer) == 0 {
		o.Integer = nil
		return o, nil
	}
	n := f.Dim()
	slices.Sort(o.Integer)
	switch o.Integer = slices.Compact(o.Integer); {
	case o.Integer[0] < 0 || o.Integer[len(o.Integer)-1] >= n:
		return o, fmt.Errorf("Options.Integer and Options.Binary number the variables from 0 to %d", n-1)
	case o.Chosen() != Auto:
		return o, errors.New("a named method follows slopes, and cannot keep to whole numbers; leave out one or the other")
	case o.All:
		return o, errors.New("among whole numbers nadir finds the best plan, and not every local minimum")
	}
	if err := problem.CheckBounds(o.Lower, o.Upper, n, numbered(n).Variable); err != nil {
		return o, err
	}
	lower, upper := make([]float64, n), make([]float64, n)
	for i := range n {
		lower[i], upper[i] = problem.EntryOr(o.Lower, i, math.Inf(-1)), problem.EntryOr(o.Upper, i, math.Inf(1))
	}
	for _, i := range binary {
		lower[i], upper[i] = max(lower[i], 0), min(upper[i], 1)
	}
	for _, i := range o.Integer {
		if lower[i], upper[i] = math.Ceil(lower[i])+0, math.Floor(upper[i])+0; lower[i] > upper[i] {
			name := numbered(n).Variable
			if formula := formulaOf(f); formula != nil {
				name = formula.Variable
			}
			return o, fmt.Errorf("no whole number that %s can be lies within its bounds", name(i))
		}
	}
	o.Lower, o.Upper = lower, upper
	return o, nil
}

// agreement is the relative difference within which two values count as one, as in the gap of a tree search.
const agreement = 1e-6

// A plan is a search among whole numbers.
type plan struct {
	ctx     context.Context
	f       Objective
	options Options
	whole   []bool
	sign    float64
}

// minimizeWhole takes options that are [Options.Whole].
func minimizeWhole(ctx context.Context, f Objective, options Options) (*Result, error) {
	const few, glance = 8, 64 // variables, up to which so many restarts of the relaxation are quick; the tree does the searching
	p := plan{ctx, f, options, make([]bool, f.Dim()), 1}
	for _, i := range options.Integer {
		p.whole[i] = true
	}
	if options.Maximize {
		p.sign = -1
	}
	if start := options.Start; options.Restarts == 1 && len(start) == f.Dim() && !slices.ContainsFunc(options.Integer, func(i int) bool { return start[i] != math.Round(start[i]) }) {
		return p.settle(start, nil, false)
	}
	options.Observe = nil
	if _, isFormula := f.(*autodiff.Function); options.Restarts == 0 && isFormula {
		if options.Restarts = glance; f.Dim() > few {
			options.Restarts = 1
		}
	}
	relaxed, err := minimizeReal(ctx, f, options)
	if err != nil {
		return nil, err
	}
	if p.options.Restarts > 0 && relaxed.At != nil {
		return p.fix(relaxed.At, relaxed)
	}
	x, proof, err := p.search(relaxed)
	if err != nil {
		return nil, err
	}
	return p.conclude(relaxed, x, proof)
}

// fix solves for the other variables from a point, with its whole numbers rounded. That makes a plan, but does not show it to be the best.
func (p plan) fix(x []float64, earlier *Result) (*Result, error) {
	o := p.options
	o.Start, o.Lower, o.Upper, o.Restarts, o.Progress = slices.Clone(x), slices.Clone(o.Lower), slices.Clone(o.Upper), 1, nil
	for _, i := range o.Integer {
		o.Start[i] = min(max(math.Round(x[i]), o.Lower[i]), o.Upper[i]) + 0
		o.Lower[i], o.Upper[i] = o.Start[i], o.Start[i]
	}
	r, err := minimizeReal(p.ctx, p.f, o)
	if err != nil {
		return nil, err
	}
	if r.Integer, r.Bound, r.Convex, r.Boundary, r.More, r.Minima = o.Integer, math.Inf(-int(p.sign)), false, false, false, r.Minima[:0]; earlier != nil {
		r.Restarts, r.Evaluations = r.Restarts+earlier.Restarts, r.Evaluations+earlier.Evaluations
	}
	for k := 0; k < len(o.Integer) && r.AtError != nil; k++ {
		r.AtError[o.Integer[k]] = 0
	}
	for k := range r.Rows { // a plan cannot follow a limit that moves a little
		r.Rows[k].Multiplier = math.NaN()
	}
	switch r.Status {
	case Optimal:
		r.Status, r.Cause = Stopped, Gap
	case Infeasible, Undefined:
		r.Status, r.Cause, r.Feasible, r.Minimum, r.Rows = Stopped, Gap, false, Minimum{Value: math.NaN(), names: r.names}, nil
	}
	return r, nil
}

// search returns the best plan that it finds, or nil, with what is known of the others.
func (p plan) search(relaxed *Result) (x []float64, proof branch.Proof, err error) {
	const usualWork, briefWork = 300_000_000, 3_000_000 // some seconds; and what it takes to see a plan run away
	settings := branch.Settings{Sign: p.sign, Lower: p.options.Lower, Upper: p.options.Upper, Threads: p.options.threads(), Whole: p.whole, Relaxed: true, Trusting: true, Work: usualWork}
	if _, hasDeadline := p.ctx.Deadline(); relaxed.Escape != nil && math.IsInf(relaxed.Escape.Limit, 0) {
		settings.Work = briefWork
	} else if hasDeadline {
		settings.Work = 0
	}
	settings.Descend = func(start []float64) *verdict.Verdict {
		r, _ := p.fix(start, nil) // the options have passed once
		return p.verdict(r)
	}
	if report := p.options.Narrowing; report != nil {
		settings.Closing = func(proof branch.Proof) { report(p.sign*proof.Upper, p.sign*proof.Lower) }
	}
	if relaxed.Status == Optimal || relaxed.Status == Stopped && relaxed.Feasible {
		settings.Starts = [][]float64{relaxed.At}
	}
	if formula, ok := p.f.(*autodiff.Function); ok && len(relaxed.Rows) <= formula.Constraints().Len() && p.options.Constraints == nil {
		if proof, best, err := branch.Prove(p.ctx, compiled.Of(formula), settings, nil); err == nil && best != nil {
			return best.At, proof, nil
		} else if err == nil {
			return nil, proof, nil
		}
	}
	x, proof = branch.Enumerate(p.ctx, settings, func(lower, upper, start []float64) *verdict.Verdict {
		r, o := relaxed, p.options
		if o.Lower, o.Upper, o.Start, o.Restarts, o.Observe, o.Progress = lower, upper, start, 1, nil, nil; start != nil {
			r, _ = minimizeReal(p.ctx, p.f, o)
			relaxed.Evaluations += r.Evaluations
		}
		return p.verdict(r)
	})
	return x, proof, nil
}

func (p plan) verdict(r *Result) *verdict.Verdict {
	return &verdict.Verdict{Status: verdict.Status(r.Status), Value: p.sign * r.Value, At: r.At, Broken: !r.Feasible}
}

// conclude gives the verdict on a search.
func (p plan) conclude(relaxed *Result, x []float64, proof branch.Proof) (r *Result, err error) {
	switch {
	case x == nil && proof.Empty:
		if r = relaxed; r.Status != Undefined {
			r.Status, r.Excluded, r.Escape = Infeasible, false, nil
		}
		r.Integer, r.Minima, r.Convex, r.Feasible = p.options.Integer, r.Minima[:0], false, false
		return r, nil
	case x == nil:
		r = &Result{Status: Stopped, Cause: Gap, Minimum: Minimum{Value: math.NaN(), names: relaxed.names}, Minima: []Minimum{}, Integer: p.options.Integer, maximize: relaxed.maximize, formula: relaxed.formula}
	default:
		if r, err = p.settle(x, relaxed, true); err != nil {
			return nil, err
		}
	}
	r.Bound = p.sign * proof.Lower
	switch {
	case r.Feasible && relaxed.Escape != nil && p.runsAway(relaxed, r, proof):
		r.Status, r.Cause, r.Escape = relaxed.Status, "", relaxed.Escape
		if r.Status == NotAttained {
			r.Value, r.ValueError = relaxed.Value, relaxed.ValueError
		}
	case r.Cause == Gap && r.Feasible && proof.Proved:
		r.Status, r.Cause, r.Minima = Optimal, "", append(r.Minima, r.Minimum)
	case p.ctx.Err() != nil && r.Status == Stopped:
		r.Cause = Cancelled
	}
	return r, nil
}

// settle examines a plan. If there is no time left for that, or the solve loses it, the plan stays as the tree found it.
func (p plan) settle(x []float64, relaxed *Result, isFeasible bool) (*Result, error) {
	r, err := p.fix(x, relaxed)
	if err != nil {
		return nil, err
	}
	value := p.f.Gradient(make([]float64, len(x)), x)
	if isFeasible && (!r.Feasible || !(p.sign*(r.Value-value) <= agreement*math.Abs(value)+4*r.ValueError)) {
		r.Status, r.Cause, r.Feasible, r.Escape, r.Excluded, r.Rows = Stopped, Gap, true, nil, false, nil
		r.Minimum = Minimum{Value: value, At: x, Kind: Inconclusive, names: r.names}
	} else if r.Status == Stopped {
		r.Cause = Gap
	}
	return r, nil
}

// runsAway reports whether the plans follow the relaxation out to infinity.
func (p plan) runsAway(relaxed, r *Result, proof branch.Proof) bool {
	if !math.IsInf(relaxed.Escape.Limit, 0) {
		return false
	}
	if relaxed.Status == Unbounded {
		far := 1e3
		if proof.Proved { // the linear programs see no further than this
			far = simplex.Far / 2
		}
		return floats.Norm(r.At, math.Inf(1)) > far
	}
	x := slices.Clone(r.At)
	x[relaxed.Escape.Variable] *= 2
	further, err := p.fix(x, nil)
	return err == nil && further.Feasible && p.sign*further.Value <= p.sign*r.Value && p.sign*r.Value >= p.sign*relaxed.Value-relaxed.ValueError &&
		math.Abs(r.Value-relaxed.Value) <= agreement*max(1, math.Abs(relaxed.Value))
}
