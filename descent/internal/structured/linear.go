package structured

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/ipm"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/simplex"
)

// A Linear outcome is that of the simplex method. Its status is Converged, Infeasible, Diverging for a program that is unbounded, or Stalled.
type Linear struct {
	Outcome
	Ray     []float64 // along which it diverges
	Movable []int     // variables, among the optimal points
}

// SuitsSimplex reports whether the lifted form is linear, and small enough for that method to be the better one.
// A problem that is linear as it stands should end on a vertex, which is worth more time.
func (p *Program) SuitsSimplex() bool {
	const (
		forVertex, forSpeed = 2e10, 5e7 // entries of the tableau, times the pivots to expect
		mostEntries         = 3e7
	)
	if !p.source.Convex || !p.Lifted().IsLinear() || len(p.Lifted().Switches)+len(p.Lifted().Steps) > 0 {
		return false
	}
	n, m := float64(len(p.Lifted().Bounds)), float64(len(p.Lifted().Rows))
	return n*m <= mostEntries && (n*m*min(n, m) <= forSpeed || p.source.Model.IsLinear() && n*m*min(n, m) <= forVertex)
}

// Simplex solves a program that [Program.SuitsSimplex].
func (s *Solver) Simplex() Linear {
	m := s.Lifted()
	n, program := len(m.Bounds), simplex.Program{}
	var origins []int
	program.Cost, program.Rows, program.Entries = m.Matrix()
	program.Lower, program.Upper, origins = limitsOf(m.Model)
	for i, row := range m.Rows {
		program.Lower[n+i] -= row.Constant
		program.Upper[n+i] -= row.Constant
	}
	solver := simplex.New(program)
	solution := solver.Solve(s.ctx)
	result := ipm.Result{X: solution.X[:n], Prices: solution.Prices, Active: make([]bool, len(solution.X)), Value: m.Objective.Constant + lanes.Dot(program.Cost, solution.X)}
	sizes := s.sizes(result.X)
	for j, x := range solution.X {
		const rounding = 1e-12
		near := rounding * math.Abs(x)
		if j < n {
			near = rounding * sizes[j]
		}
		result.Active[j] = x-program.Lower[j] <= near || program.Upper[j]-x <= near
	}
	var end Linear
	switch solution.Status {
	case simplex.Optimal:
		result.Status, result.Exact, result.Step = ipm.Converged, true, make([]float64, n)
		end.Movable = slices.DeleteFunc(solver.Movable(s.ctx), func(j int) bool { return j >= s.problem.N })
	case simplex.Infeasible:
		result.Status = ipm.Infeasible
	case simplex.Unbounded:
		result.Status, end.Ray = ipm.Diverging, solution.Ray[:s.problem.N]
	}
	s.spent += solver.Pivots + 1
	end.Outcome = s.outcome(result, sizes, origins)
	return end
}
