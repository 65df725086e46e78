// Package structured solves a problem locally in its lifted form, where it has no kinks and no edges of
// domains: by the simplex method if that form is linear and not too large, and otherwise by the interior-point method.
package structured

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nadir/nadir/descent/internal/ipm"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/sparse"
	"github.com/nadir/nadir/internal/structure"
)

// A Program is the lifted form of a problem. Its parts are made on first use, and threads share them.
type Program struct {
	Lifted   func() *structure.Lifted // nil if the problem has no model
	smooth   func() (*smooth, error)
	prepared atomic.Bool
	source   *problem.Problem
}

// A smooth program is ready for the interior-point method.
type smooth struct {
	ipm.Program
	lower, upper []float64 // of the variables, then the rows
	origins      []int     // of each row among the problem's, or -1
	work         float64   // of an iteration
}

// New returns the program of a problem, or nil if that has neither a model nor rows.
func New(p *problem.Problem) *Program {
	program := &Program{source: p}
	switch {
	case p.Model != nil:
		program.Lifted = sync.OnceValue(p.Model.Lift)
		program.smooth = sync.OnceValues(func() (*smooth, error) { return program.prepare(fromModel(program.Lifted(), p.Convex)) })
	case p.Rows != nil:
		program.smooth = sync.OnceValues(func() (*smooth, error) { return program.prepare(fromProducts(p)) })
	default:
		return nil
	}
	return program
}

// IsPrepared reports whether the interior-point method has been set up.
func (p *Program) IsPrepared() bool { return p.prepared.Load() }

// Check says if the program is too large to solve.
func (p *Program) Check() error {
	if p.SuitsSimplex() {
		return nil
	}
	if _, err := p.smooth(); err != nil {
		return fmt.Errorf("the constraints and the formula couple too many variables: %w, and the limit is %d", err, sparse.MaxEntries)
	}
	return nil
}

// Work returns about how long an iteration takes, in the vector operations that the search counts.
func (p *Program) Work() float64 {
	const scalar, overhead = 10, 3e4 // vector operations that take as long as one of these; and as the calls of an iteration
	s, err := p.smooth()
	if err != nil {
		return sparse.MaxEntries
	}
	return scalar*s.work + overhead
}

func (p *Program) prepare(s *smooth, err error) (*smooth, error) {
	if err == nil {
		err = s.Prepare()
	}
	if err != nil {
		return nil, err
	}
	s.work += s.Program.Work()
	p.prepared.Store(true)
	return s, nil
}

func fromModel(m *structure.Lifted, convex bool) (*smooth, error) {
	code, err := m.Compile()
	if err != nil {
		return nil, err
	}
	const passes = 4 // values, slopes, curvature, and now and then a rejected step
	s := &smooth{work: passes * float64(code.Work()), Program: ipm.Program{N: len(m.Bounds), M: len(m.Rows), Jacobian: code.Jacobian, Hessian: code.Hessian,
		Convex: convex, Quadratic: m.IsQuadratic(), NewEvaluator: func() ipm.Evaluator { return code.NewEvaluator() }}}
	s.lower, s.upper, s.origins = limitsOf(m.Model)
	return s, nil
}

func limitsOf(m *structure.Model) (lower, upper []float64, origins []int) {
	all := slices.Grow(slices.Clone(m.Bounds), len(m.Rows))
	for _, row := range m.Rows {
		all, origins = append(all, row.Range), append(origins, row.Origin)
	}
	lower, upper = make([]float64, len(all)), make([]float64, len(all))
	for k, r := range all {
		lower[k], upper[k] = r.Lo, r.Hi
	}
	return lower, upper, origins
}

// fromProducts returns the dense program of a problem whose structure is not known.
func fromProducts(p *problem.Problem) (*smooth, error) {
	s := &smooth{}
	s.lower, s.upper = p.Limits()
	for k := range p.Rows.Len() {
		if !p.IsBound[k] {
			r := interval.Of(p.Rows.Range(k))
			s.lower, s.upper, s.origins = append(s.lower, r.Lo), append(s.upper, r.Hi), append(s.origins, k)
		}
	}
	n, m := p.N, len(s.origins)
	if n*(n+m) > sparse.MaxEntries {
		return nil, errors.New("their matrices are dense")
	}
	s.Program = ipm.Program{N: n, M: m, Jacobian: sparse.Empty(), NewEvaluator: func() ipm.Evaluator { return newProducts(p, s.origins) }}
	all := make([]int32, n)
	for j := range all {
		all[j] = int32(j)
	}
	for j := range n {
		s.Hessian.Add(all[j:]...)
	}
	for range m {
		s.Jacobian.Add(all...)
	}
	s.work = float64(n * (p.Objective.Cost(1) + p.Rows.Cost(1)))
	return s, nil
}
