package structured

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/ipm"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/structure"
)

// A Solver makes local solves of a program. It is for one goroutine.
type Solver struct {
	*Program
	problem *problem.Problem
	ctx     context.Context
	inner   *ipm.Solver // made on first use
	spent   int
}

// NewSolver returns one. The problem must be the program's, at any scales.
func (p *Program) NewSolver(ctx context.Context, scaled *problem.Problem) *Solver {
	return &Solver{Program: p, problem: scaled, ctx: ctx}
}

// Spent returns the iterations since it was last called.
func (s *Solver) Spent() (iterations int) {
	iterations, s.spent = s.spent, 0
	return iterations
}

// A Task is one solve. The flags are described at [ipm.Request].
type Task struct {
	Start                       []float64
	Pinned                      []int    // variables that stay where they start
	From                        *Outcome // of a solve that ended near the start, if there was one
	Near, Brief, Rough, Restore bool
	Fine                        bool // the start's variables are of their own sizes, however small
	Observe                     func(x []float64)
}

// An Outcome is the end of a solve, in the problem's own terms.
type Outcome struct {
	Status     ipm.Status
	Exact      bool // the first-order conditions hold to rounding
	Stale      bool // its tolerances have meant little; see [ipm.Result]
	Degenerate bool // its multipliers grow without limit, as at a cusp
	X          []float64
	Sizes      []float64 // of the variables, as the solve took them
	Step       []float64 // the last, if it is exact
	Value      float64   // of the lifted objective
	Unit       float64   // of that: about how it changes over the sizes
	Doubt      float64   // about how far that is from the minimum's

	// The change in the optimum for each unit by which a limit is raised: of each variable's bound, and of each row.
	Forces, Multipliers []float64
	Jump                bool // it is at one, and the value is that of the side that it came from
	Kink, Edge          bool // the problem has no derivative here; and that is at the edge of its domain

	Iterations int // of the last piece
	inner      ipm.Result
}

// Solve makes a local solve. Where kinks that are not convex part the problem into smooth pieces,
// it solves on the start's piece, and then on any neighbour that is downhill (Griewank and Walther, 2016).
func (s *Solver) Solve(task Task) Outcome {
	const mostPieces = 30 // every step goes over all the kinks that it can, so few are needed
	nothing := Outcome{Status: ipm.Undefined, X: task.Start, Sizes: s.problem.Scale}
	if s.ctx.Err() != nil && !s.IsPrepared() {
		return nothing
	}
	program, err := s.smooth()
	if err != nil {
		return nothing
	}
	if s.inner == nil {
		s.inner = program.NewSolver(s.ctx)
	}
	request := ipm.Request{Start: task.Start, Lower: slices.Clone(program.lower), Upper: slices.Clone(program.upper), Near: task.Near, Brief: task.Brief, Rough: task.Rough, Restore: task.Restore}
	if task.From != nil && task.From.Status == ipm.Converged {
		request.Prices, request.Rough = task.From.inner.Prices, !task.From.Exact && len(request.Start) > problem.Dense
	}
	for _, i := range task.Pinned {
		request.Lower[i], request.Upper[i] = task.Start[i], task.Start[i]
	}
	if task.Observe != nil {
		request.Observe = func(x []float64) { task.Observe(x[:s.problem.N]) }
	}
	var switches []structure.Switch
	if s.Lifted != nil {
		request.Start, switches = s.Lifted().Start(task.Start), s.Lifted().Switches
	}
	s.pickPieces(&request, task.Start)
	request.Sizes = s.sizes(request.Start)
	for j, x := range request.Start {
		if task.Fine && x != 0 {
			request.Sizes[j] = math.Abs(x)
		}
	}
	for _, pair := range switches {
		if request.Start[pair[0]] < request.Start[pair[1]] {
			request.Upper[pair[0]] = 0
		} else {
			request.Upper[pair[1]] = 0
		}
	}
	result := s.run(request)
	for pieces := 1; len(switches) > 0 && s.ctx.Err() == nil; pieces++ {
		if crossed := cross(switches, result, request.Upper); !crossed {
			break
		}
		request.Start = result.X
		next := s.run(request)
		if pieces == mostPieces || next.Status != ipm.Converged && result.Status == ipm.Converged {
			result.Status, result.Exact = ipm.Stalled, false
			break
		}
		result = next
	}
	return s.outcome(result, request.Sizes, program.origins)
}

// pickPieces keeps a request to the side of each jump that its start is on.
func (s *Solver) pickPieces(r *ipm.Request, start []float64) {
	if s.Lifted == nil || s.Lifted().Steps == nil {
		return
	}
	for k, piece := range s.Lifted().Pieces(start) {
		step := s.Lifted().Steps[k]
		r.Lower[step.Variable], r.Upper[step.Variable] = r.Start[step.Variable], r.Start[step.Variable]
		r.Lower[len(r.Start)+step.Row], r.Upper[len(r.Start)+step.Row] = piece.Lo, piece.Hi
	}
}

func (s *Solver) run(request ipm.Request) ipm.Result {
	result := s.inner.Solve(request)
	s.spent += result.Iterations + 1
	return result
}

// cross throws each switch whose kink a result is on, and beyond which it would gain. It reports whether there was any.
func cross(switches []structure.Switch, r ipm.Result, upper []float64) (crossed bool) {
	const clearly = 1e-7 // of the two prices' sizes, which add up to the jump in the slope
	if r.Status != ipm.Converged && r.Status != ipm.Infeasible {
		return false
	}
	for _, pair := range switches {
		open, shut := pair[0], pair[1]
		if upper[open] == 0 {
			open, shut = shut, open
		}
		if r.Active[open] && r.Prices[shut] < -clearly*math.Abs(r.Prices[open]) {
			upper[open], upper[shut], crossed = 0, math.Inf(1), true
		}
	}
	return crossed
}

// sizes returns a unit for each variable at a point of the lifted problem: its own size, unless it is near zero beside the others and its scale.
func (s *Solver) sizes(x []float64) []float64 {
	const (
		samples = 101
		apart   = 1e-2 // of the typical size: a smaller scale is a variable's own, and no accident of its start
		least   = 1e-3 // of a scale of at most 1: smaller variables are more likely zeros on their way than in such units
	)
	var some []float64
	for j := 0; j < len(x); j += 1 + len(x)/samples {
		if x[j] != 0 {
			some = append(some, math.Abs(x[j]))
		}
	}
	typical := 1.0
	if some != nil {
		slices.Sort(some)
		typical = some[len(some)/2]
	}
	sizes := make([]float64, len(x))
	for j, value := range x {
		floor := max(typical, least)
		if j < s.problem.N {
			scale := s.problem.Scale[j]
			floor = min(max(scale, typical), max(typical, least*min(scale, 1)))
			if scale < apart*typical {
				floor = scale
			}
		}
		sizes[j] = max(math.Abs(value), floor)
	}
	return sizes
}

func (s *Solver) outcome(r ipm.Result, sizes []float64, origins []int) Outcome {
	n := s.problem.N
	o := Outcome{Status: r.Status, Exact: r.Exact, Degenerate: r.Degenerate, Stale: r.Stale, X: slices.Clone(r.X[:n]), Sizes: sizes[:n], Value: r.Value, Unit: r.Unit, Doubt: r.Doubt, Iterations: r.Iterations, inner: r}
	for i, x := range o.X {
		o.X[i] = s.problem.Clamp(i, x)
	}
	if r.Step != nil {
		o.Step = r.Step[:n]
	}
	if r.Prices == nil {
		return o
	}
	o.Forces, o.Multipliers = r.Prices[:n], make([]float64, len(s.problem.IsBound))
	for i, k := range origins {
		if k >= 0 {
			o.Multipliers[k] = r.Prices[len(r.X)+i]
		}
	}
	if s.Lifted == nil {
		return o
	}
	o.Jump = slices.ContainsFunc(s.Lifted().Steps, func(step structure.Step) bool { return r.Active[len(r.X)+step.Row] })
	for _, corner := range s.Lifted().Corners {
		count := 0
		for part, list := range [...][]int{corner.Variables, corner.Rows} {
			for _, j := range list {
				if r.Active[part*len(r.X)+j] {
					count++
				}
			}
		}
		if count >= corner.Need {
			o.Kink, o.Edge = true, o.Edge || corner.Edge
		}
	}
	return o
}

// Soft returns a direction from the last outcome in which the problem may be level or fall, or nil if the curvature shows a strict minimum.
func (s *Solver) Soft(last Outcome) []float64 {
	s.spent++
	if direction := s.inner.Soft(last.inner, s.problem.N); direction != nil {
		return direction[:s.problem.N]
	}
	return nil
}

// IsWellScaled reports whether the solve has ended at about the sizes that it took from its start.
func (o Outcome) IsWellScaled() bool {
	const about = 100
	most := 0.0
	for i, x := range o.X {
		most = max(most, math.Abs(x)/o.Sizes[i])
	}
	return most > 1.0/about && most < about
}

// HasLeft reports whether an outcome is free of a row or a bound that is active at another.
func (o Outcome) HasLeft(other Outcome) bool {
	for j, active := range other.inner.Active {
		if active && !o.inner.Active[j] {
			return true
		}
	}
	return false
}

// IsTighter reports whether more is active at an outcome than at another that is exact, beside the variable that was pinned.
func (o Outcome) IsTighter(other Outcome) bool {
	count := 0
	for j, active := range o.inner.Active {
		if active && !other.inner.Active[j] {
			count++
		}
	}
	return other.Exact && count > 1
}
