package search

import (
	"context"
	"math/bits"

	"github.com/nadir/nadir/descent/internal/lbfgs"
	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/newton"
	"github.com/nadir/nadir/descent/internal/problem"
)

// assisted is the course for many variables, where L-BFGS may crawl for as many iterations on a problem that
// Newton's method finishes in a few, or the other way round. At ever longer intervals it lets Newton's method try.
type assisted struct {
	ctx     context.Context
	problem *problem.Problem
	solver  *newton.Solver // made on first use
	stretch int            // iterations of L-BFGS in a leg
	legs    int            // that a descent may have
}

func newAssisted(ctx context.Context, p *problem.Problem, width int, stepCost float64) local.Descender {
	const (
		shortest, longest = 60, 600 // iterations; a well-conditioned problem is done before the first leg ends
		operations        = 6e8     // that a leg may take in between
	)
	course := &assisted{ctx: ctx, problem: p, stretch: int(max(shortest, min(longest, operations/stepCost)))}
	return local.NewRelay(lbfgs.New(p.Space, width, p.Objective.Gradients(width)), course, width)
}

func (a *assisted) Plan(limit int, refitting bool) (int, bool) {
	a.legs = limit / a.stretch
	return a.stretch, refitting
}

func (a *assisted) Spent() int {
	if a.solver == nil {
		return 0
	}
	return a.solver.Spent()
}

func (a *assisted) Depart(_ int, leg *local.Leg, _, size []float64) {
	if leg.Number > 1 {
		copy(size, a.problem.Scale)
	}
}

func (a *assisted) Arrive(_ int, leg *local.Leg, end local.Endpoint) (_ local.Endpoint, again bool) {
	if !end.Unfinished || leg.Last || leg.Number > a.legs {
		return end, false
	}
	settled := false
	if number := uint(leg.Number); bits.OnesCount(number) == 1 && bits.TrailingZeros(number)%2 == 0 { // a power of four
		end, settled = a.leap(end, leg.Number)
	}
	leg.From, leg.Step = append(leg.From[:0], end.X...), local.FirstStep/10
	return end, !settled
}

// leap gives Newton's method about as many evaluations as L-BFGS has had.
func (a *assisted) leap(end local.Endpoint, legs int) (_ local.Endpoint, settled bool) {
	const steps = 12 // for each leg; where the method suits, it needs no more
	if a.solver == nil {
		a.solver = new(newton.New(a.ctx, a.problem))
	}
	a.solver.Begin(2*legs*a.stretch + min(a.problem.N, problem.Dense)) // and one Hessian
	p := a.solver.At(end.X)
	settled = a.solver.Descend(p, steps*legs)
	return local.Endpoint{X: p.X, Value: p.Value, Slack: 4 * p.Noise}, settled
}
