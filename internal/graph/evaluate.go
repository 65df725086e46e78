package graph

import (
	"math"

	"github.com/nadir/nadir/internal/op"
)

// An Arithmetic is a kind of number on which a graph can be evaluated, such as intervals or dual numbers.
type Arithmetic[T any] interface {
	Exact(x float64) T
	Constant(n *Node) T
	// Datum converts an entry of a table, which is NaN where there is none.
	Datum(x float64) T
	Apply(o *op.Op, x, y T) T
	// Branches says which a truth value may take. Select gets only those, and the zero T for the other.
	Branches(truth T) (yes, no bool)
	Select(truth, yes, no T) T
}

// An Evaluator walks a graph, loops and all, in some arithmetic.
type Evaluator[T any] struct {
	*Walker
	in     Arithmetic[T]
	point  []T
	values []T
	stamps []int
	others map[*Node]*cofactors[T]
}

// cofactors holds an Others node for each iteration of its loop.
type cofactors[T any] struct {
	stamp    int // of the loop's parent
	first    float64
	products []T
}

// NewEvaluator returns an evaluator for the nodes that g has now.
func NewEvaluator[T any](g *Graph, in Arithmetic[T]) *Evaluator[T] {
	return &Evaluator[T]{Walker: g.NewWalker(), in: in, values: make([]T, g.Len()), stamps: make([]int, g.Len()), others: map[*Node]*cofactors[T]{}}
}

// Move gives the variables new values.
func (e *Evaluator[T]) Move(point []T) {
	e.point = point
	e.expire(nil)
}

// Of evaluates n in the current iteration of its loop.
func (e *Evaluator[T]) Of(n *Node) T {
	if stamp := e.state(n.Loop).stamp; e.stamps[n.ID] != stamp {
		e.values[n.ID] = e.compute(n)
		e.stamps[n.ID] = stamp
	}
	return e.values[n.ID]
}

func (e *Evaluator[T]) compute(n *Node) T {
	switch n.Kind {
	case Const:
		return e.in.Constant(n)
	case Index:
		return e.in.Exact(e.Value(n))
	case Load:
		switch slot := e.Slot(n); {
		case slot < 0:
			return e.in.Datum(math.NaN())
		case n.Vector == Point:
			return e.point[slot]
		default:
			return e.in.Datum(n.Array.Values[slot])
		}
	case Apply:
		args := n.Operands()
		return e.in.Apply(n.Op, e.Of(args[0]), e.Of(args[len(args)-1]))
	case Select:
		return e.branch(n)
	case Others:
		return e.cofactor(n)
	}
	total := e.in.Exact(n.Kind.Identity())
	e.Sweep(n.Over, func() { total = e.in.Apply(n.Kind.Op(), total, e.Of(n.Args[0])) })
	return total
}

func (e *Evaluator[T]) branch(n *Node) T {
	truth, branches := e.Of(n.Args[0]), [2]T{}
	if yes, no := e.in.Branches(truth); yes && no && !n.Args[0].Active { // decided as when the formula is run
		truth = e.in.Exact(e.Value(n.Args[0]))
	}
	yes, no := e.in.Branches(truth)
	for k, taken := range [2]bool{yes, no} {
		if taken {
			branches[k] = e.Of(n.Args[k+1])
		}
	}
	return e.in.Select(truth, branches[0], branches[1])
}

func (e *Evaluator[T]) cofactor(n *Node) T {
	c := e.others[n]
	if stamp := e.state(n.Loop.Parent).stamp; c == nil || c.stamp != stamp {
		c = &cofactors[T]{stamp: stamp, first: math.Round(e.Value(n.Loop.First))}
		var factors []T
		before, after := e.in.Exact(1), e.in.Exact(1)
		e.Sweep(n.Loop, func() {
			factors, c.products = append(factors, e.Of(n.Args[0])), append(c.products, before)
			before = e.in.Apply(op.Mul, before, factors[len(factors)-1])
		})
		for i := len(factors) - 1; i >= 0; i-- {
			c.products[i], after = e.in.Apply(op.Mul, c.products[i], after), e.in.Apply(op.Mul, after, factors[i])
		}
		e.others[n] = c
	}
	return c.products[int(e.state(n.Loop).index-c.first)]
}

// Gradient adds up terms into a partial derivative for each variable.
func (e *Evaluator[T]) Gradient(partials []T, terms []Term) {
	for i := range partials {
		partials[i] = e.in.Exact(0)
	}
	for len(terms) > 0 {
		loop, count := terms[0].Variable.Loop, 1
		for count < len(terms) && terms[count].Variable.Loop == loop {
			count++
		}
		e.Each(loop, func() bool {
			for _, term := range terms[:count] {
				if slot := e.Slot(term.Variable); slot >= 0 {
					partials[slot] = e.in.Apply(op.Add, partials[slot], e.Of(term.Slope))
				}
			}
			return true
		})
		terms = terms[count:]
	}
}
