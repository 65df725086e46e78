// Package prove encloses the global minimum of a formula, by interval branch and bound.
//
// Package descent supplies a good point, and so an upper bound. The domain is then
// cut into boxes, each of which is shown, in arithmetic that rounds outward, to hold
// nothing much lower. The work goes in rounds of a fixed size, so a proof that
// finishes is the same on any number of cores.
package prove

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/lanes"
)

// Options steer [Minimize]. The constraints are always those that the function was compiled with.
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

// A prover is one call of Minimize. It always minimizes: sign is -1 for a maximum.
type prover struct {
	Options
	ctx    context.Context
	f      *autodiff.Function
	sign   float64
	domain []interval.Interval
	*model

	result                *descent.Result
	searched              bool // by the full search, and not only by a few restarts
	brief                 bool // see [Improve]
	floor, radius         float64
	boxes, work, descents int
	workers               []map[*part]*worker
}

// Work is counted in interval operations, of which a core does some 10^8 a second.
const (
	patience      = 600_000 // before the full search is worth its time
	firstRestarts = 32
)

// Minimize finds the global minimum of f, and tries to prove it. Where that is
// too hard it runs until ctx ends, so ctx should have a deadline.
func Minimize(ctx context.Context, f *autodiff.Function, options Options) (*Result, error) {
	return minimize(ctx, f, options, nil)
}

// Improve makes a brief try, with intervals, for a better point than a search has found. That pays where
// descents are blind: if they met no feasible point, or ended where constraints and kinks form a wedge.
// It returns the better of the two results.
func Improve(ctx context.Context, f *autodiff.Function, options descent.Options, found *descent.Result) *descent.Result {
	wedged := f.Constraints().Len() > 0 && (found.Kind == descent.Kink || found.Kind == descent.Inconclusive || found.Status == descent.Stopped)
	if !wedged && found.Status != descent.Undefined && found.Status != descent.Infeasible || f.Cost(1) > patience/100 || ctx.Err() != nil {
		return found
	}
	options.Observe, options.Progress = nil, nil
	r, err := minimize(ctx, f, Options{Options: options}, new(*found))
	if err != nil || r.Status != descent.Optimal && r.Status != descent.Stopped {
		return found
	}
	return r.Result
}

// minimize does only a bounded amount of work if it is given a result to start from.
func minimize(ctx context.Context, f *autodiff.Function, options Options, found *descent.Result) (*Result, error) {
	if options.Method != descent.Auto || !(options.Gap >= 0) {
		return nil, errors.New("a proof takes no named method, and no negative gap")
	}
	p := &prover{Options: options, ctx: ctx, f: f, sign: 1, result: found, brief: found != nil, searched: options.Restarts > 0 || options.All || found != nil}
	if p.Constraints = f.Constraints(); p.Maximize {
		p.sign = -1
	}
	first := p.Options.Options
	if !p.searched {
		first.Restarts = firstRestarts
	}
	if found == nil {
		var err error
		if p.result, err = descent.Minimize(ctx, f, first); err != nil {
			return nil, err
		}
	}
	if p.Observe = nil; p.Threads == 0 {
		p.Threads = runtime.GOMAXPROCS(0)
	}
	p.domain = slices.Repeat([]interval.Interval{interval.All}, f.Dim())
	for i := range p.domain {
		if p.Lower != nil {
			p.domain[i].Lo = p.Lower[i]
		}
		if p.Upper != nil {
			p.domain[i].Hi = p.Upper[i]
		}
	}
	built := make(chan error, 1)
	go func() { // writing out a large formula takes seconds
		var err error
		p.model, err = newModel(f, p.sign, p.domain)
		built <- err
	}()
	select {
	case err := <-built:
		if err != nil {
			return nil, err
		}
	case <-ctx.Done():
		return &Result{p.result, Proof{Lower: math.Inf(-1), Upper: math.Inf(1), Obstacle: Cancelled}}, nil
	}
	p.floor = min(1, p.spread()/1000)
	p.adopt(p.result)
	if p.result.Status != descent.Optimal {
		p.search()
	}
	proof := p.run()
	p.reconcile(proof)
	return &Result{p.result, proof}, nil
}

// reconcile lets a proof overrule the search.
func (p *prover) reconcile(proof Proof) {
	r := p.result
	switch {
	case proof.Empty && p.Constraints.Len() > 0 && r.Status != descent.Undefined:
		r.Status, r.Minima = descent.Infeasible, nil
	case proof.Empty:
		r.Status, r.Minima = descent.Undefined, nil
	case p.upper() < math.Inf(1) && r.Status != descent.Unbounded && (r.Status == descent.Infeasible || !(p.sign*r.Value <= p.upper()+p.gap())):
		x := p.incumbent()
		r.Status, r.Cause, r.Minimum, r.Rows = descent.Stopped, descent.Precision, descent.Minimum{Value: p.f.Value(x), At: x}, nil
		if p.ctx.Err() != nil {
			r.Cause = descent.Cancelled
		}
	}
}

// spread returns how far the middle one of some sampled values is from the lowest known, or +Inf if that says nothing.
func (p *prover) spread() float64 {
	random, x, known := rand.New(rand.NewPCG(1, 1)), make([]float64, len(p.domain)), p.result.Status == descent.Optimal
	var values []float64
	for k := 0; k < 32 && p.ctx.Err() == nil; k++ {
		for i, d := range p.domain {
			if centre := 0.0; math.IsInf(d.Width(), 0) {
				if known {
					centre = p.result.At[i]
				}
				centre = min(max(centre, d.Lo), d.Hi)
				d = d.Clip(centre-max(1, math.Abs(centre)), centre+max(1, math.Abs(centre)))
			}
			x[i] = d.Lo + d.Width()*random.Float64()
		}
		if value := p.sign * p.f.Value(x); lanes.Finite(value) {
			values = append(values, value)
		}
	}
	if known {
		values = append(values, p.sign*p.result.Value)
	}
	slices.Sort(values)
	if values = slices.Compact(values); len(values) < 2 {
		return math.Inf(1)
	}
	return values[len(values)/2] - values[0]
}

// gap returns the width that a proof must reach.
func (p *prover) gap() float64 {
	if p.Gap > 0 {
		return p.Gap
	}
	return 1e-6 * max(math.Abs(p.upper()), p.floor)
}

// run prunes until the gap closes or something stops it.
func (p *prover) run() Proof {
	for due, last := 0, math.Inf(1); p.result.Status != descent.Unbounded; {
		stuck, found := p.round()
		if found && (!p.brief || p.descents < 8) || p.work > due && !(p.brief && p.result.Status == descent.Optimal) {
			// A descent from the most promising box finds what its centre only hints at.
			p.descend(p.promising(found))
			due = max(2*p.work, patience/8)
		}
		proof := p.proof()
		switch {
		case proof.Proved || p.brief && p.work > 4*patience:
			return proof
		case p.ctx.Err() != nil:
			proof.Obstacle = Cancelled
			return proof
		case !p.searched && (stuck != nil || p.work > patience):
			p.search()
		case stuck != nil && !found:
			proof.Obstacle, proof.Variable, proof.Near = stuck.explain(p.incumbent())
			return proof
		case p.waiting() == 0 && proof.Upper-proof.Lower < last: // the minimum has shrunk, and with it the gap that the first parts were proved to
			last = proof.Upper - proof.Lower
			for _, part := range p.parts {
				part.open()
			}
		case p.waiting() == 0:
			proof.Obstacle, proof.Near = Precision, p.incumbent()
			return proof
		case p.waiting() > 2*roomForBoxes:
			proof.Obstacle = Memory
			return proof
		case p.Closing != nil:
			p.Closing(proof)
		}
	}
	proof := p.proof()
	proof.Obstacle = Falling
	return proof
}

func (p *prover) proof() Proof {
	proof := Proof{Lower: p.lower(), Upper: p.upper(), Boxes: max(p.boxes, 1), Radius: p.radius}
	proof.Empty = math.IsInf(proof.Lower, 1)
	if proof.Proved = proof.Empty || proof.Upper < math.Inf(1) && proof.Upper-proof.Lower <= p.gap(); p.Maximize {
		proof.Lower, proof.Upper = -proof.Upper, -proof.Lower
	}
	return proof
}

// search runs the full search, once.
func (p *prover) search() {
	if !p.searched {
		p.searched = true
		result, _ := descent.Minimize(p.ctx, p.f, p.Options.Options) // the options have been accepted before
		result.Evaluations += p.result.Evaluations
		if p.improves(p.result, result) {
			p.result.Evaluations = result.Evaluations
			return
		}
		p.result = result
		p.adopt(result)
	}
}

// descend makes one descent, and keeps its end if that is the best so far.
func (p *prover) descend(start []float64) {
	options := p.Options.Options
	options.Start, options.Restarts, options.All, options.Progress = start, 1, false, nil
	p.descents++
	result, err := descent.Minimize(p.ctx, p.f, options)
	if err != nil {
		return
	}
	p.result.Evaluations += result.Evaluations
	if p.improves(result, p.result) {
		result.Minima = append(result.Minima, p.result.Minima...)
		if result.Restarts, result.Evaluations = p.result.Restarts+1, p.result.Evaluations; !p.All {
			result.Minima = result.Minima[:min(len(result.Minima), 10)]
		}
		p.result = result
		p.adopt(result)
	}
}

// improves reports whether one result is clearly better than another.
func (p *prover) improves(a, b *descent.Result) bool {
	useless := func(r *descent.Result) bool {
		return r.At == nil || r.Status == descent.Infeasible || r.Status == descent.Undefined || r.Status == descent.Stopped && p.Constraints.Len() > 0
	}
	if useless(a) || useless(b) || a.Status == descent.Unbounded || b.Status == descent.Unbounded {
		return !useless(a) && b.Status != descent.Unbounded
	}
	margin := 4 * (a.ValueError + b.ValueError)
	if a.Status == descent.Optimal && b.Status == descent.Stopped {
		margin = -margin
	}
	return p.sign*a.Value < p.sign*b.Value-margin
}

// adopt takes from a result its upper bound, its multipliers and the region that it settles.
func (p *prover) adopt(r *descent.Result) {
	if r.At == nil || r.Status == descent.Undefined || r.Status == descent.Unbounded {
		return
	}
	for _, part := range p.parts {
		x := part.pick(r.At)
		if part.limits != nil && r.Status == descent.Optimal {
			part.weigh(r.Rows, p.sign)
		}
		if value, radius := part.witness(x, r.Rows); value < part.upper {
			part.upper, part.best, p.radius = value, x, radius
		}
		part.centre, part.basin = x, nil
	}
	p.workers = nil
}
