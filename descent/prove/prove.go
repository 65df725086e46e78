// Package prove encloses the global minimum of a formula, by interval branch and bound.
// A proof that finishes is the same on any number of cores.
package prove

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/internal/branch"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/search"
	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/compiled"
)

// Options steer [Minimize]. A proof needs formulas, so the only constraints are those that the function was compiled with.
type Options struct {
	descent.Options
	// Gap is the width to which the optimum is enclosed. 0 means a millionth of its size or,
	// if that is larger, of a floor: a thousandth of the range of the function's values, but at most 1.
	Gap float64
	// Closing, if not nil, is called between rounds.
	Closing func(Proof)
}

// A Proof says that the global optimum lies from Lower to Upper. That holds even
// if it is not Proved, which means as narrowly as was asked. Either may be infinite.
type Proof struct {
	Proved       bool
	Lower, Upper float64
	Empty        bool // proved: no point has a value and meets the constraints
	Boxes        int

	// Radius is how far from Result.At, in each variable, a point has been proved to exist that meets
	// the constraints exactly and has a value within the bounds. It is 0 if that point is At itself.
	Radius float64

	Obstacle Obstacle
	Variable int       // for [Unbounded], the one that needs bounds
	Near     []float64 // for [Precision], the place
}

// An Obstacle says why there is no proof.
type Obstacle string

const (
	Cancelled Obstacle = "cancelled" // the context ended
	Memory    Obstacle = "memory"    // too many boxes were waiting
	Unbounded Obstacle = "bounds"    // nothing could be shown far out in a variable
	Precision Obstacle = "precision" // a pole, or rounding, defeats even the smallest box
	Falling   Obstacle = "falling"   // the search found the function to fall without limit
)

// A Result is the best point known, and the proof about it.
type Result struct {
	*descent.Result
	Proof Proof
}

// Minimize finds the global minimum of f, and tries to prove it. Where that is
// too hard it runs until ctx ends, so ctx should have a deadline. With Options.All it also tries to prove the list of interior minima complete.
func Minimize(ctx context.Context, f *autodiff.Function, options Options) (*Result, error) {
	if err := options.check(f); err != nil {
		return nil, err
	}
	var err error
	if options.Options, err = options.Whole(f); err != nil {
		return nil, err
	}
	p := &prover{ctx: ctx, f: f, options: options.Options, sign: 1}
	if options.Maximize {
		p.sign = -1
	}
	settings := branch.Settings{Sign: p.sign, Lower: options.Lower, Upper: options.Upper, Gap: options.Gap,
		Threads: cmp.Or(options.Threads, runtime.GOMAXPROCS(0)), Descend: p.descend}
	if options.Closing != nil {
		settings.Closing = func(proof branch.Proof) { options.Closing(p.restate(proof)) }
	}
	if options.Integer != nil {
		return p.plan(settings)
	}
	first := options.Options
	if first.Restarts == 0 && !first.All { // most proofs end before a full search would
		const few = 32
		first.Restarts, settings.Search = few, p.search
	}
	found, err := descent.Minimize(ctx, f, first)
	if err != nil {
		return nil, err
	}
	p.options.Observe = nil
	if options.All {
		found = p.completed(found)
	}
	settings.Relaxed = f.Constraints().Len() > 0 || found.Convex
	proof, unreached, err := branch.Prove(ctx, compiled.Of(f), settings, p.keep(found))
	if err != nil {
		return nil, err
	}
	switch r := p.result; { // a proof overrules the search
	case proof.Empty && f.Constraints().Len() > 0 && r.Status != descent.Undefined:
		r.Status, r.Minima = descent.Infeasible, r.Minima[:0]
	case proof.Empty:
		r.Status, r.Minima = descent.Undefined, r.Minima[:0]
	case unreached != nil:
		r.Status, r.Cause, r.Value, r.At = descent.Stopped, descent.Cause(unreached.Cause), p.sign*unreached.Value, unreached.At
		r.Excluded = false
		r.Kind, r.ValueError, r.AtError, r.Free, r.Escape, r.Rows = "", 0, nil, nil, nil, nil
	}
	return &Result{p.result, p.restate(proof)}, nil
}

// plan is [Minimize] among whole numbers. The tree finds the plans, and only the best is examined.
func (p *prover) plan(settings branch.Settings) (*Result, error) {
	local := p.options
	local.Restarts, local.Observe = 1, nil
	r, err := descent.Minimize(p.ctx, p.f, local)
	if err != nil {
		return nil, err
	}
	if settings.Whole, settings.Relaxed = make([]bool, p.f.Dim()), true; r.Feasible {
		settings.Starts = [][]float64{r.At}
	}
	settings.Descend = func(start []float64) *verdict.Verdict {
		local.Start = start
		r, _ := descent.Minimize(p.ctx, p.f, local) // the options have passed once
		return &verdict.Verdict{Value: p.sign * r.Value, At: r.At, Broken: !r.Feasible}
	}
	for _, i := range local.Integer {
		settings.Whole[i] = true
	}
	proof, best, err := branch.Prove(p.ctx, compiled.Of(p.f), settings, nil)
	if err != nil {
		return nil, err
	}
	if proof.Obstacle != "" && math.IsInf(proof.Lower, -1) && p.ctx.Err() == nil {
		if whole, err := descent.Minimize(p.ctx, p.f, p.options); err == nil && whole.Status == descent.Unbounded {
			proof.Obstacle = branch.Falling
			return &Result{whole, p.restate(proof)}, nil
		}
	}
	if best != nil {
		local.Start = best.At
		if r, err = descent.Minimize(p.ctx, p.f, local); err != nil {
			return nil, err
		}
	}
	switch r.Bound = p.sign * proof.Lower; {
	case proof.Empty:
		r.Status, r.Cause, r.Feasible = descent.Infeasible, "", false
	case proof.Proved && r.Cause == descent.Gap && r.Feasible:
		r.Status, r.Cause, r.Minima = descent.Optimal, "", append(r.Minima, r.Minimum)
	}
	return &Result{r, p.restate(proof)}, nil
}

func (o Options) check(f *autodiff.Function) error {
	own, _ := o.Constraints.(*autodiff.Constraints)
	switch {
	case o.Chosen() != descent.Auto:
		return errors.New("a proof does its own search, and takes no named method")
	case !(o.Gap >= 0):
		return errors.New("the gap cannot be negative")
	case o.Constraints != nil && o.Constraints.Len() > 0 && (own == nil || compiled.Of(own) != compiled.Of(f)):
		return errors.New("a proof takes only the constraints that the function was compiled with")
	}
	return nil
}

// Improve follows a result, such as that of a few restarts, with the default search of
// package descent, which includes a brief try with intervals. It returns the better of the two.
func Improve(ctx context.Context, f *autodiff.Function, options descent.Options, found *descent.Result) *descent.Result {
	options.Restarts, options.Textbook = 0, descent.Textbook{}
	searched, err := descent.Minimize(ctx, f, options)
	if err != nil {
		return found
	}
	better := *searched
	if found.Improves(searched) {
		better = *found
	}
	better.Evaluations = found.Evaluations + searched.Evaluations
	return &better
}

// A prover makes the descents that the boxes ask for, and keeps the best result.
type prover struct {
	ctx     context.Context
	f       *autodiff.Function
	options descent.Options
	sign    float64

	result *descent.Result
	best   *verdict.Verdict // the same, as the boxes take it
}

func (p *prover) keep(r *descent.Result) *verdict.Verdict {
	p.result, p.best = r, &verdict.Verdict{Status: verdict.Status(r.Status), Value: p.sign * r.Value, At: r.At}
	if r.Excluded { // for the boxes, which are closed, the limit is a minimum
		p.best.Status = verdict.Optimal
	}
	for _, row := range r.Rows {
		p.best.Rows = append(p.best.Rows, verdict.Row{Slack: row.Slack, Active: row.Active, Multiplier: p.sign * row.Multiplier})
	}
	return p.best
}

func (p *prover) search() *verdict.Verdict { return p.keep(Improve(p.ctx, p.f, p.options, p.result)) }

func (p *prover) descend(start []float64) *verdict.Verdict {
	options := p.options
	options.Start, options.Restarts, options.All, options.Progress = start, 1, false, nil
	r, err := descent.Minimize(p.ctx, p.f, options)
	if err != nil {
		return p.best
	}
	if r.Rows != nil && p.sign*p.f.Value(start) < min(p.sign*r.Value, p.best.Value) {
		r = cmp.Or(p.descendNear(options), r)
	}
	p.result.Evaluations += r.Evaluations
	if !r.Improves(p.result) {
		return p.best
	}
	r.Minima, r.Coverage, r.Restarts, r.Evaluations = append(r.Minima, p.result.Minima...), p.result.Coverage, p.result.Restarts+1, p.result.Evaluations
	if !p.options.All {
		r.Minima = r.Minima[:min(len(r.Minima), search.Listed)]
	}
	return p.keep(r)
}

// descendNear returns the minimum that is close to a start, or nil. A barrier can push a descent out of a narrow valley.
func (p *prover) descendNear(o descent.Options) *descent.Result {
	const close = 1e-3
	lower, upper := make([]float64, len(o.Start)), make([]float64, len(o.Start))
	for i, x := range o.Start {
		reach := close * max(math.Abs(x), 1)
		lower[i], upper[i] = max(x-reach, problem.EntryOr(o.Lower, i, x-reach)), min(x+reach, problem.EntryOr(o.Upper, i, x+reach))
	}
	given := o
	o.Lower, o.Upper = lower, upper
	r, err := descent.Minimize(p.ctx, p.f, o)
	if err != nil || r.Status != descent.Optimal {
		return nil
	}
	for i, x := range r.At {
		isHeld := x == lower[i] && x != problem.EntryOr(given.Lower, i, math.NaN()) || x == upper[i] && x != problem.EntryOr(given.Upper, i, math.NaN())
		if isHeld && !slices.Contains(r.Free, i) {
			return nil
		}
	}
	return r
}

// restate turns a proof about sign times the function into one about the function.
func (p *prover) restate(b branch.Proof) Proof {
	if p.sign < 0 {
		b.Lower, b.Upper = -b.Upper, -b.Lower
	}
	return Proof{b.Proved, b.Lower, b.Upper, b.Empty, b.Boxes, b.Radius, Obstacle(b.Obstacle), b.Variable, b.Near}
}
