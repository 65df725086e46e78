package exact

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/op"
)

// A System is some nodes that should be zero, in a graph without loops.
type System struct {
	*graph.Graph
	Equations []*graph.Node
	Jacobian  [][]*graph.Node
	Unknowns  int
	Variables int         // the first of the unknowns; the others are multipliers
	Objective *graph.Node // nil unless the equations are its Lagrange conditions

	nodes []*graph.Node // all that those need
}

// NewSystem returns that of some equations in the first n variables of a graph.
func NewSystem(g *graph.Graph, n int, equations []*graph.Node) *System {
	s := &System{Graph: g, Equations: equations, Unknowns: n, Variables: n}
	for _, equation := range equations {
		s.Jacobian = append(s.Jacobian, g.Derivatives(equation, n))
	}
	s.nodes = graph.Reachable(slices.Concat(append(s.Jacobian, equations)...), nil)
	return s
}

// Lagrange returns the conditions for an objective in n variables to be stationary where
// some rows are zero. A multiplier is the change in the objective for each unit that its row may be.
func Lagrange(g *graph.Graph, n int, objective *graph.Node, rows []*graph.Node) *System {
	lagrangian := objective
	for k, row := range rows {
		lagrangian = g.Apply(op.Sub, lagrangian, g.Apply(op.Mul, g.Unknown(n+k), row))
	}
	s := NewSystem(g, n+len(rows), slices.Concat(g.Derivatives(lagrangian, n+len(rows))[:n], rows))
	s.Variables, s.Objective, s.nodes = n, objective, graph.Reachable(append(s.nodes, objective), nil)
	return s
}

// Cost returns about the operations in one step of Newton's method.
func (s *System) Cost() int { return len(s.nodes) + s.Unknowns*s.Unknowns*len(s.Equations)/8 }

// negligible is the share of the greatest singular value below which one counts as zero, in a matrix whose entries have half their digits.
const negligible = 1e-8

// NullSpace returns orthonormal vectors that span those which a matrix takes to nearly zero, with its rows made of one length.
// It is nil if the matrix is not finite.
func NullSpace(matrix *mat.Dense) (vectors [][]float64) {
	rows, columns := matrix.Dims()
	scaled := mat.DenseCopyOf(matrix)
	for i := range rows {
		if length := floats.Norm(scaled.RawRowView(i), 2); !lanes.Finite(length) {
			return nil
		} else if length > 0 {
			floats.Scale(1/length, scaled.RawRowView(i))
		}
	}
	var svd mat.SVD
	var v mat.Dense
	if !svd.Factorize(scaled, mat.SVDFullV) {
		return nil
	}
	svd.VTo(&v)
	values := svd.Values(nil)
	for k := range columns {
		if k >= len(values) || values[k] <= negligible*values[0] {
			vectors = append(vectors, mat.Col(nil, k, &v))
		}
	}
	return vectors
}

// Pivots returns an entry for each of some independent vectors, such that those entries fix any sum of them.
func Pivots(vectors [][]float64) (entries []int) {
	var reduced [][]float64
	for _, v := range vectors {
		v = slices.Clone(v)
		for k, earlier := range reduced {
			floats.AddScaled(v, -v[entries[k]]/earlier[entries[k]], earlier)
		}
		pivot := floats.MaxIdx(v)
		if least := floats.MinIdx(v); math.Abs(v[least]) > v[pivot] {
			pivot = least
		}
		reduced, entries = append(reduced, v), append(entries, pivot)
	}
	return entries
}
