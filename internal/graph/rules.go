package graph

import (
	"math"
	"sync"

	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// An Algebra is a kind of number on which the table's slopes can be worked out.
type Algebra[T any] interface {
	Number(x float64) T
	Pi() T
	Apply(o *op.Op, args ...T) T
}

// slopeTrees caches each slope formula, parsed on first use.
var slopeTrees sync.Map

// Slope returns the derivative of o by argument k, at arguments x and y with
// result f. It is the only differentiator: floats and graph nodes both use it.
func Slope[T any](a Algebra[T], o *op.Op, k int, x, y, f T) T {
	tree, ok := slopeTrees.Load(o.Slopes[k])
	if !ok {
		formula, err := parse.Parse(o.Slopes[k])
		if err != nil {
			panic(err)
		}
		tree, _ = slopeTrees.LoadOrStore(o.Slopes[k], formula.Body)
	}
	var value func(n *parse.Node) T
	value = func(n *parse.Node) T {
		switch n.Kind {
		case parse.Number:
			return a.Number(n.Value)
		case parse.Name:
			switch n.Name {
			case "x":
				return x
			case "y":
				return y
			case "f":
				return f
			}
			return a.Pi()
		}
		first, last := value(n.Args[0]), n.Args[len(n.Args)-1]
		switch n.Kind {
		case parse.Add:
			for _, term := range n.Args[1:] {
				first = a.Apply(op.Add, first, value(term))
			}
			return first
		case parse.Neg:
			return a.Apply(op.Neg, first)
		case parse.Mul:
			return a.Apply(op.Chain, first, value(last))
		case parse.Div:
			return a.Apply(op.Chain, first, a.Apply(op.Div, a.Number(1), value(last)))
		case parse.Pow:
			return a.Apply(op.Pow, first, value(last))
		}
		if len(n.Args) == 1 {
			return a.Apply(op.Named(n.Name), first)
		}
		return a.Apply(op.Named(n.Name), first, value(last))
	}
	return value(tree.(*parse.Node))
}

// A scaled is a constant times a node, which is nil for 1. Keeping the two
// apart lets the signs and factors of a long chain rule fold into one.
type scaled struct{ factor, node *Node }

func (s scaled) zero() bool { return s.factor == nil || s.factor.Is(0) }

// slopeAlgebra is the Algebra of scaled nodes.
type slopeAlgebra struct{ *Graph }

func (g slopeAlgebra) Number(x float64) scaled { return scaled{factor: g.Const(x)} }
func (g slopeAlgebra) Pi() scaled              { return scaled{factor: g.rounded(math.Pi, "pi")} }

func (g slopeAlgebra) Apply(o *op.Op, args ...scaled) scaled {
	a, b := args[0], args[len(args)-1]
	switch {
	case o == op.Neg:
		return g.times(g.Number(-1), a)
	case o == op.Chain:
		return g.times(a, b)
	case o == op.Div && !b.zero() && b.node != nil:
		return g.times(a, scaled{g.Graph.Apply(op.Div, g.Const(1), b.factor), g.Graph.Apply(op.Div, g.Const(1), b.node)})
	}
	return g.scaled(g.Graph.Apply(o, g.whole(a), g.whole(b)))
}

func (g *Graph) scaled(n *Node) scaled {
	if n.Kind == Const {
		return scaled{factor: n}
	}
	return scaled{g.Const(1), n}
}

// whole multiplies s out.
func (g *Graph) whole(s scaled) *Node {
	switch {
	case s.zero():
		return g.Const(0)
	case s.node == nil:
		return s.factor
	}
	return g.chain(s.factor, s.node)
}

func (g *Graph) times(a, b scaled) scaled {
	if a.zero() || b.zero() {
		return scaled{}
	}
	product := scaled{a.factor, a.node}
	if a.factor.Is(1) {
		product.factor = b.factor
	} else if !b.factor.Is(1) {
		product.factor = g.Apply(op.Mul, a.factor, b.factor)
		if size := math.Abs(product.factor.Value()); !(size > 1e-150 && size < 1e150) && (a.node != nil || b.node != nil) {
			return g.scaled(g.chain(g.whole(a), g.whole(b))) // the nodes may make up for extreme factors
		}
	}
	if a.node == nil {
		product.node = b.node
	} else if b.node != nil {
		product.node = g.chain(a.node, b.node)
	}
	return product
}

func (g *Graph) plus(a, b scaled) scaled {
	switch {
	case a.zero():
		return b
	case b.zero():
		return a
	case a.node == b.node:
		return scaled{g.Apply(op.Add, a.factor, b.factor), a.node}
	case a.node == nil || b.node == nil:
	case a.factor == b.factor:
		return scaled{a.factor, g.Apply(op.Add, a.node, b.node)}
	case a.factor == g.Apply(op.Neg, b.factor):
		return scaled{a.factor, g.Apply(op.Sub, a.node, b.node)}
	}
	return g.scaled(g.Apply(op.Add, g.whole(a), g.whole(b)))
}

// sum adds s up over loop.
func (g *Graph) sum(loop *Loop, s scaled) scaled {
	if s.zero() {
		return s
	}
	if s.node == nil {
		s.node = g.Const(1)
	}
	return g.times(scaled{factor: s.factor}, g.scaled(g.Reduce(Sum, loop, s.node)))
}

// slope returns the derivative of an Apply node by argument k, or of a
// reduction by its body.
func (g *Graph) slope(n *Node, k int) scaled {
	switch n.Kind {
	case Sum:
		return g.scaled(g.Const(1))
	case Product:
		return g.scaled(g.intern(key{Kind: Others, Args: [3]*Node{n.Args[0]}}))
	case Largest: // ties share the slope. Every pass of a tape rounds a node alike, so the winner equals the maximum
		wins := g.Apply(op.Equal, n.Args[0], n)
		return g.scaled(g.Apply(op.Div, wins, g.Reduce(Sum, n.Over, wins)))
	}
	args := n.Operands()
	return Slope(slopeAlgebra{g}, n.Op, k, g.scaled(args[0]), g.scaled(args[len(args)-1]), g.scaled(n))
}

// choose selects between two slopes. It never multiplies by a mask, which would let NaN through.
func (g *Graph) choose(truth *Node, yes, no scaled) scaled {
	if yes.zero() && no.zero() {
		return scaled{}
	}
	return g.scaled(g.Select(truth, g.whole(yes), g.whole(no)))
}
