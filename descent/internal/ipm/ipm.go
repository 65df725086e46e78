// Package ipm finds a local minimum of a smooth program with rows and bounds, by a primal-dual
// interior-point method with a filter line search (Wächter and Biegler, 2006).
//
// It departs from the paper in four ways. A funnel limits the violation. Both blocks of the KKT matrix are regularized, so that it
// factors without pivoting. A convex program takes Mehrotra's (1992) steps for as long as they make
// progress. And it ends with Newton's method on the active set, for every digit and exact bounds.
package ipm

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/sparse"
)

// A Program is what all solvers of one problem share.
type Program struct {
	N, M              int
	Jacobian, Hessian sparse.Pattern
	Convex            bool
	Quadratic         bool // the rows are linear, and the Hessian is constant
	NewEvaluator      func() Evaluator

	layout *layout
}

// An Evaluator gives a program's functions. Slopes is about the last point of Values, and Curvature follows Slopes.
type Evaluator interface {
	Values(rows, x []float64) (objective float64)
	Slopes(gradient, jacobian []float64)
	Curvature(hessian []float64, weight float64, multipliers []float64)
}

// Prepare orders the KKT matrix, once for all solves.
func (p *Program) Prepare() (err error) {
	p.layout, err = newLayout(p)
	return err
}

// Work returns about how many operations the algebra of one iteration takes.
func (p *Program) Work() float64 {
	const perEntry, perUnknown = 20, 100 // for several solves, each with its refinement; and the vector work around them
	return p.layout.analysis.Work() + perEntry*float64(len(p.layout.Index)) + perUnknown*float64(p.N+p.M)
}

// A Request is one solve. Lower and Upper bound each variable, and then each row; equal ones fix it.
type Request struct {
	Start, Sizes []float64 // a size is a variable's unit
	Lower, Upper []float64
	Near         bool      // the start is near the minimum that is wanted, so the barrier begins low
	Prices       []float64 // of a result that is near, if there is one
	Brief        bool      // it is one of many, and gives up sooner
	Rough        bool      // only about half the digits of its value are wanted, or one of a violation
	Restore      bool      // look only for the least violation of the rows
	Observe      func(x []float64)
}

// A Status is how a solve ended.
type Status uint8

const (
	Stalled    Status = iota // out of iterations, time or progress
	Converged                // to a point that meets the first-order conditions
	Infeasible               // to a least violation that is well above rounding
	Diverging                // it is leaving every scale behind, within the rows
	Undefined                // the start has no value
)

// A Result is where a solve ended. Lists of both have the variables, and then the rows.
type Result struct {
	Status     Status
	X          []float64
	Value      float64
	Violation  float64   // the worst of a row, relative to how it varies over the sizes
	Unit       float64   // of the value: about how it changes over the sizes
	Doubt      float64   // about how far the value is from the minimum's, unless it is exact
	Prices     []float64 // of both: the change in the optimum for each unit by which its bound is raised
	Active     []bool    // of both
	Exact      bool      // Newton's method has converged on the active set
	Degenerate bool      // it has not, and the multipliers seem to have no limit
	Step       []float64 // its last, which shows how sharp X is
	Stale      bool      // the objective is far flatter here than at the start, so the tolerances have meant little
	Iterations int
}

// A Solver is the memory for solving one program. It is for one goroutine.
type Solver struct {
	scaled
	kkt *kkt
	ctx context.Context

	iterate
	trial           iterate
	step, corrected direction
	bounds          bounds
	filter          filter
	mu              float64
	iterations      int
	residual, sigma []float64
	pull, right     []float64
}

// An iterate has the variables, and then a slack for each row, which the row must come to equal.
type iterate struct {
	w, rows []float64
	value   float64
	y       []float64 // by row
	z       []float64 // by side; see [bounds]
}

type direction struct{ w, y, z []float64 }

// NewSolver returns one for a program that has been prepared.
func (p *Program) NewSolver(ctx context.Context) *Solver {
	both := p.N + p.M
	s := &Solver{scaled: newScaled(p), kkt: p.layout.newKKT(), ctx: ctx, residual: make([]float64, p.M),
		sigma: make([]float64, both), pull: make([]float64, both), right: make([]float64, both)}
	for _, it := range []*iterate{&s.iterate, &s.trial} {
		it.w, it.rows, it.y = make([]float64, both), make([]float64, p.M), make([]float64, p.M)
	}
	for _, d := range []*direction{&s.step, &s.corrected} {
		d.w, d.y = make([]float64, both), make([]float64, p.M)
	}
	return s
}

// Errors in the first-order conditions, in units where the largest slopes are 1.
const (
	roughly = 1e-6
	closely = 1e-9  // near enough for the active set to show
	finely  = 1e-13 // where it has not
)

// Iterations of a restoration; a few show which rows are at fault.
const mostRestoring, roughRestoring = 300, 5

// Solve runs the method.
func (s *Solver) Solve(r Request) Result {
	if defined := s.begin(r); !defined {
		return Result{Status: Undefined, X: r.Start, Value: math.NaN()}
	}
	if r.Restore {
		if r.Rough {
			return s.result(s.restore(0, roughRestoring))
		}
		return s.result(s.restore(0, mostRestoring))
	}
	if r.Rough {
		return s.result(s.converge(roughly, r))
	}
	status := s.converge(closely, r)
	if status != Converged && status != Stalled {
		return s.result(status)
	}
	if finished, ok := s.finish(); ok {
		return finished
	}
	if status != Converged || r.Brief || !s.Convex && s.bounds.share() < 1 { // the barrier is then low already
		return s.result(status)
	}
	before := iterate{w: slices.Clone(s.w), y: slices.Clone(s.y), z: slices.Clone(s.z)}
	s.converge(finely, r)
	if s.measure().at(0) >= closely {
		s.w, s.y, s.z = before.w, before.y, before.z
	} else if finished, ok := s.finish(); ok {
		return finished
	}
	return s.result(Converged)
}

// converge iterates until the error is within a tolerance.
func (s *Solver) converge(tolerance float64, r Request) Status {
	const (
		mostIterations, mostBrief = 1000, 150 // IPOPT's limit is 3000; most solves take under 50
		remote                    = 1e12      // in the variables' units
	)
	patience := 15 // iterations without progress, once the error is small
	if tolerance < closely {
		patience = 3
	}
	limit, predicting := s.iterations+mostIterations, newProgress(s.Convex && !r.Near)
	if r.Brief {
		limit = mostBrief
	}
	for least, idle := math.Inf(1), 0; s.iterations < limit && s.ctx.Err() == nil; s.iterations++ {
		e := s.measure()
		if r.Observe != nil {
			r.Observe(s.unscaled(s.w))
		}
		idle++
		if e.at(0) < least/2 {
			least, idle = e.at(0), 0
		}
		switch size := norm(s.w[:s.N]); {
		case e.at(0) <= tolerance && e.most <= tolerance*e.scale*s.bounds.share():
			return Converged
		case size > remote && e.primal < roughly*size:
			return Diverging
		case idle > patience && least < roughly:
			return Stalled
		}
		if predicting.holds(e.at(0)) {
			if stepped := s.predict(tolerance * s.bounds.share()); stepped {
				continue
			}
			predicting.end()
		}
		s.lowerBarrier(e, tolerance*s.bounds.share())
		if stepped := s.advance(); stepped {
			continue
		}
		if e.primal < closely {
			return Stalled
		}
		const gain = 0.1 // of the violation; the paper's 0.9 comes back for more too often
		if status := s.restore(gain*s.infeasibility(&s.iterate), mostRestoring); status != Converged {
			return status
		}
	}
	return Stalled
}

// result describes an iterate that is not exact.
func (s *Solver) result(status Status) Result {
	s.evaluate(&s.iterate)
	if status == Converged || status == Stalled {
		s.project()
	}
	r := s.describe(status, s.activeSet())
	for k := range s.bounds.sides {
		r.Doubt += s.z[k] * s.bounds.sides[k].distance(s.w) / s.weight
	}
	const unbounded = 1e4 // for a multiplier, beside slopes near 1
	r.Degenerate = status == Converged && norm(s.y) > unbounded
	for i, multiplier := range s.y {
		r.Doubt += math.Abs(multiplier*(s.rows[i]-s.w[s.N+i])) / s.weight
	}
	return r
}

func (s *Solver) describe(status Status, active []bool) Result {
	s.differentiate()
	r := Result{Status: status, X: s.unscaled(s.w), Value: s.value / s.weight, Active: active, Iterations: s.iterations, Unit: 1 / s.weight, Prices: make([]float64, s.N+s.M)}
	const flattened = 1e-4
	steepest := s.steepest(s.bounds.fixed)
	r.Stale = steepest > 0 && steepest < flattened
	if status == Infeasible { // the prices are then those of the violation
		s.stationarity(r.Prices, 0)
	} else {
		s.stationarity(r.Prices, 1)
	}
	for j := range r.Prices {
		r.Prices[j] /= s.weight * s.units[j]
		if !active[j] {
			r.Prices[j] = 0
		}
	}
	for i, value := range s.rows {
		r.Violation = max(r.Violation, s.bounds.lower[s.N+i]-value, value-s.bounds.upper[s.N+i])
	}
	return r
}

// activeSet marks what is fixed, or nearer its bound than its multiplier is to zero.
func (s *Solver) activeSet() []bool {
	active := slices.Clone(s.bounds.fixed)
	for k, side := range s.bounds.sides {
		active[side.of] = active[side.of] || side.distance(s.w) < s.z[k]
	}
	return active
}

// norm returns the largest size in a list, which is +Inf if any is NaN.
func norm(list []float64) float64 {
	var most uint64 // sizes are in the order of their bits, with NaN last
	for _, x := range list {
		most = max(most, math.Float64bits(x)<<1)
	}
	return math.Float64frombits(min(most>>1, math.Float64bits(math.Inf(1))))
}
