package algebra

import (
	"math/big"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
)

// This file writes a graph as polynomials. A part that is none becomes a further variable, with the relations that it is known
// to have. The roots of those polynomials include all of the system's, and so x*exp(-x^2) = 0 still shows that x is 0.

// A Finding says that at every root a node, if it has a value, has one of these.
type Finding struct {
	Node   *graph.Node
	Values []Value
}

// Eliminate returns what a budget, in products of machine words, can show of the roots of some equations
// in the first n variables of a graph. It may assume that the stated nodes have values there.
func Eliminate(g *graph.Graph, n int, equations, stated []*graph.Node, budget int) (findings []Finding) {
	defer func() {
		if r := recover(); r != nil && r != (exhausted{}) {
			panic(r)
		}
	}()
	t := &translator{Graph: g, ring: ring{budget: budget}, known: map[*graph.Node]quotient{}, atoms: map[atom]quotient{}, nonzero: map[*graph.Node]bool{}}
	for i := range n {
		t.newVariable(g.Unknown(i))
	}
	for _, n := range graph.Reachable(stated, func(n *graph.Node) bool { return n.Kind == graph.Select }) {
		if n.Op == op.Div {
			t.nonzero[n.Args[1]] = true
		} else if n.Op == op.Log || n.Op == op.Pow && n.Args[1].Kind == graph.Const && n.Args[1].Value() < 0 {
			t.nonzero[n.Args[0]] = true
		}
	}
	for _, equation := range equations {
		t.relate(t.of(equation), constant(new(big.Rat)))
	}
	basis := t.basis(t.relations)
	for i, node := range t.nodes {
		if node == nil {
			continue
		} else if p := t.eliminant(basis, i); p != nil {
			findings = append(findings, Finding{node, t.realRoots(p, i)})
		}
	}
	return findings
}

// A quotient is a polynomial over a positive whole number.
type quotient struct {
	above polynomial
	below *big.Int
}

func constant(x *big.Rat) quotient {
	if x.Sign() == 0 {
		return quotient{nil, one}
	}
	return quotient{polynomial{{monomial{}, x.Num()}}, x.Denom()}
}

var unity = constant(big.NewRat(1, 1))

// fraction returns the constant that q is, or nil.
func (q quotient) fraction() *big.Rat {
	switch {
	case len(q.above) == 0:
		return new(big.Rat)
	case q.above[0].degree == 0:
		return new(big.Rat).SetFrac(q.above[0].coefficient, q.below)
	}
	return nil
}

// An atom is a root of a node, or with an index of -1 its inverse.
type atom struct {
	node  *graph.Node
	index int64
}

type translator struct {
	*graph.Graph
	ring
	nodes     []*graph.Node // what each variable stands for; nil if the graph may not have it
	relations []polynomial
	known     map[*graph.Node]quotient
	atoms     map[atom]quotient
	nonzero   map[*graph.Node]bool
}

func (t *translator) newVariable(n *graph.Node) quotient {
	if len(t.nodes) == mostVariables {
		panic(exhausted{})
	}
	t.nodes = append(t.nodes, n)
	return quotient{polynomial{{variable(len(t.nodes) - 1), one}}, one}
}

func (t *translator) sum(a quotient, sign int64, b quotient) quotient {
	common := t.gcd(a.below, b.below)
	left, right := new(big.Int).Quo(b.below, common), new(big.Int).Quo(a.below, common)
	return quotient{t.combine(left, a.above, right.Mul(right, big.NewInt(sign)), monomial{}, b.above), t.product(left, a.below)}
}

func (t *translator) times(a, b quotient) quotient {
	return quotient{t.multiply(a.above, b.above), t.product(a.below, b.below)}
}

func (t *translator) power(a quotient, n int64) quotient {
	product := unity
	for range n {
		product = t.times(a, product)
	}
	return product
}

func (t *translator) relate(a, b quotient) {
	t.relations = append(t.relations, t.primitive(t.sum(a, -1, b).above))
}

func (t *translator) of(n *graph.Node) quotient {
	if _, isKnown := t.known[n]; !isKnown {
		t.known[n] = t.translate(n)
	}
	return t.known[n]
}

func (t *translator) translate(n *graph.Node) quotient {
	a, b := n.Args[0], n.Args[1]
	switch {
	case n.Kind == graph.Load && n.Active:
		return quotient{polynomial{{variable(graph.Place(n)), one}}, one}
	case n.Kind == graph.Const && n.Fraction() != nil:
		return constant(n.Fraction())
	case n.Op == op.Add:
		return t.sum(t.of(a), 1, t.of(b))
	case n.Op == op.Sub:
		return t.sum(t.of(a), -1, t.of(b))
	case n.Op == op.Neg:
		return t.sum(quotient{nil, one}, -1, t.of(a))
	case n.Op == op.Mul || n.Op == op.Chain:
		return t.times(t.of(a), t.of(b))
	case n.Op == op.Div:
		return t.times(t.of(a), t.inverse(b))
	case n.Op == op.Sqrt:
		return t.root(a, 2)
	case n.Op == op.Cbrt:
		return t.root(a, 3)
	case (n.Op == op.Pow || n.Op == op.SignedPow) && !b.Active:
		const longest = 6 // bits
		if r := t.of(b).fraction(); r != nil && r.Num().BitLen() <= longest && r.Denom().BitLen() <= longest {
			p, q := r.Num().Int64(), r.Denom().Int64()
			whole := (p - (p%q+q)%q) / q
			base := t.of(a)
			if whole < 0 {
				base = t.inverse(a)
			}
			return t.times(t.power(base, max(whole, -whole)), t.power(t.root(a, q), p-whole*q))
		}
	}
	return t.opaque(n)
}

// opaque returns a new variable for a node.
func (t *translator) opaque(n *graph.Node) quotient {
	v := t.newVariable(n)
	t.known[n] = v
	switch {
	case n.Op == op.Exp, n.Kind == graph.Const:
		t.nonzero[n] = true
		t.inverse(n)
	case n.Op == op.Abs:
		t.relate(t.power(v, 2), t.power(t.of(n.Args[0]), 2))
	case n.Op == op.Hypot:
		t.relate(t.power(v, 2), t.sum(t.power(t.of(n.Args[0]), 2), 1, t.power(t.of(n.Args[1]), 2)))
	case n.Op == op.Sin || n.Op == op.Cos:
		if other, isKnown := t.known[t.Apply(map[*op.Op]*op.Op{op.Sin: op.Cos, op.Cos: op.Sin}[n.Op], n.Args[0])]; isKnown {
			t.relate(t.sum(t.power(v, 2), 1, t.power(other, 2)), unity)
		}
	}
	return v
}

func (t *translator) root(n *graph.Node, index int64) quotient {
	if index == 1 {
		return t.of(n)
	}
	v, isKnown := t.atoms[atom{n, index}]
	if !isKnown {
		v = t.newVariable(nil)
		t.atoms[atom{n, index}] = v
		t.relate(t.power(v, index), t.of(n))
	}
	return v
}

// inverse returns 1/n. In a derivative a zero factor absorbs 1/0, so unless n cannot be zero its inverse there counts as zero.
func (t *translator) inverse(n *graph.Node) quotient {
	x := t.of(n)
	if r := x.fraction(); r != nil && r.Sign() != 0 {
		return constant(r.Inv(r))
	}
	v, isKnown := t.atoms[atom{n, -1}]
	if isKnown {
		return v
	}
	v = t.newVariable(nil)
	t.atoms[atom{n, -1}] = v
	if both := t.times(x, v); t.nonzero[n] {
		t.relate(both, unity)
	} else {
		t.relate(t.times(both, x), x)
		t.relate(t.times(both, v), v)
	}
	return v
}
