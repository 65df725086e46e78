package exact

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
)

// This file restates a system where its own form defeats Newton's method or intervals.

// isRadical reports whether a node is a positive power that is not whole, given the range of its last argument.
func isRadical(n *graph.Node, y interval.Interval) bool {
	return n.Op == op.Sqrt || n.Op == op.Cbrt || (n.Op == op.Pow || n.Op == op.SignedPow) && y.Lo > 0 && !n.Args[1].Active && !(y.IsPoint() && y.Lo == math.Trunc(y.Lo))
}

// OnEdge returns the system of the roots that lie just on the steps, and the zeros of radicals, that a box holds; or nil if it holds none.
func (s *System) OnEdge(box []interval.Interval) *System {
	near := s.NewEncloser()
	near.Move(box)
	var edges []*graph.Node
	equations := s.Rebuild(s.Equations, func(n *graph.Node, args []*graph.Node) *graph.Node {
		if n.Kind != graph.Apply || !n.Active {
			return nil
		}
		switch x, y := near.Of(n.Args[0]), near.Of(n.Args[len(args)-1]); {
		case isRadical(n, y) && x.Contains(0):
			edges = append(edges, args[0])
			return s.Const(0)
		case (n.Op == op.Floor || n.Op == op.Ceil) && x.Contains(math.Round(x.Lo)):
			edges = append(edges, s.Apply(op.Sub, args[0], s.Const(math.Round(x.Lo))))
			return s.Const(math.Round(x.Lo))
		case n.Op == op.Mod && x.Div(y).Contains(math.Round(x.Div(y).Lo)):
			edges = append(edges, s.Apply(op.Sub, args[0], s.Apply(op.Mul, s.Const(math.Round(x.Div(y).Lo)), args[1])))
			return s.Const(0)
		}
		return nil
	})
	if edges == nil {
		return nil
	}
	return NewSystem(s.Graph, s.Unknowns, append(equations, edges...))
}

// Numerator returns the system of one equation in one unknown with its denominators cleared, which may add roots; or nil.
// Close to a 0/0, intervals can bound the numerator and not the quotient.
func (s *System) Numerator() *System {
	const mostFactors = 12 // of a denominator
	type fraction struct {
		over  *graph.Node
		under []*graph.Node // factors
	}
	if s.Unknowns != 1 || len(s.Equations) != 1 {
		return nil
	}
	times := func(n *graph.Node, factors []*graph.Node) *graph.Node {
		for _, factor := range factors {
			n = s.Apply(op.Mul, n, factor)
		}
		return n
	}
	fractions := map[*graph.Node]fraction{}
	for _, n := range graph.Reachable(s.Equations, nil) {
		f := fraction{over: n}
		if n.Kind == graph.Apply && n.Active {
			switch a, b := fractions[n.Args[0]], fractions[n.Args[len(n.Operands())-1]]; {
			case n.Op == op.Neg:
				f = fraction{s.Apply(op.Neg, a.over), a.under}
			case n.Op == op.Add || n.Op == op.Sub:
				f = fraction{s.Apply(n.Op, times(a.over, without(b.under, a.under)), times(b.over, without(a.under, b.under))), slices.Concat(a.under, without(b.under, a.under))}
			case n.Op == op.Mul || n.Op == op.Chain:
				f = fraction{s.Apply(n.Op, a.over, b.over), slices.Concat(a.under, b.under)}
			case n.Op == op.Div && n.Args[1].Active:
				f = fraction{times(a.over, without(b.under, a.under)), append(without(a.under, b.under), b.over)}
			case n.Op == op.Div:
				f = fraction{s.Apply(op.Div, a.over, b.over), a.under}
			}
		}
		if fractions[n] = f; len(f.under) > mostFactors {
			return nil
		}
	}
	whole := fractions[s.Equations[0]]
	if len(whole.under) == 0 {
		return nil
	}
	numerator := NewSystem(s.Graph, 1, []*graph.Node{whole.over})
	numerator.Objective = s.Objective
	return numerator
}

// without returns the factors that are left when others are cancelled.
func without(factors, others []*graph.Node) []*graph.Node {
	factors = slices.Clone(factors)
	for _, other := range others {
		if k := slices.Index(factors, other); k >= 0 {
			factors = slices.Delete(factors, k, k+1)
		}
	}
	return factors
}
