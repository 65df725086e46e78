package graph

import (
	"slices"

	"github.com/nadir/nadir/internal/op"
)

// A dual is the infinitesimal part of a dual number: a slope for each seed it depends on.
type dual []partial

type partial struct {
	seed  *Node
	slope scaled
}

// maxPartials is the most seeds that a dual carries through a sum.
const maxPartials = 8

// A Term is a part of a gradient: in each iteration of its loop, Slope is added
// to the partial derivative by the variable that Variable loads.
type Term struct{ Variable, Slope *Node }

// Gradient differentiates root by forward-mode dual numbers with sparse partials.
//
// Carrying every partial through every operation would be quadratic in a long
// product, or in a loop that reads a sum. So the formula is cut into stages:
// the result of a reduction, a value read by an inner loop, and a value with
// several partials that is about to be scaled each become a fresh seed. Duals
// run inside the stages, and the stages are chained by weights, outermost first.
//
// If root is in a loop, the terms are those of one iteration.
func (g *Graph) Gradient(root *Node) []Term {
	if terms, ok := g.gradients[root]; ok {
		return terms
	}
	g.deriving = true
	nodes := Reachable([]*Node{root}, func(n *Node) bool { return !n.Active || n.Kind == Load })
	duals := g.duals(nodes)

	one := g.scaled(g.Const(1))
	weights := make([][]scaled, root.ID+1)
	weights[root.ID] = []scaled{one}
	terms := []Term{}
	for _, stage := range slices.Backward(nodes) {
		// Adding in the formula's own order lets a tape finish each term before it starts the next.
		var weight scaled
		for _, part := range slices.Backward(weights[stage.ID]) {
			weight = g.plus(weight, part)
		}
		if weight.zero() || !stage.Active {
			continue
		}
		if stage.Kind == Load {
			terms = append(terms, Term{stage, g.whole(weight)})
			continue
		}
		inside := stage.Loop
		if stage.Reduces() {
			inside = stage.Over
		}
		for _, p := range duals[stage.ID] {
			part := g.times(weight, p.slope)
			for loop := inside; loop != p.seed.Loop && loop != root.Loop; loop = loop.Parent {
				part = g.sum(loop, part)
			}
			weights[p.seed.ID] = append(weights[p.seed.ID], part)
		}
	}
	slices.Reverse(terms)
	g.gradients[root] = terms
	return terms
}

// Partials adds up terms into a node for each of n variables. place numbers the variable
// that a Load outside all loops reads. One in a loop counts for the member that its indices pick.
func (g *Graph) Partials(terms []Term, n int, place func(load *Node) int) []*Node {
	partials := slices.Repeat([]*Node{g.Const(0)}, n)
	for _, term := range terms {
		load := term.Variable
		if load.Loop == nil {
			partials[place(load)] = g.Apply(op.Add, partials[place(load)], term.Slope)
			continue
		}
		for slot := load.Array.Base; slot < load.Array.Base+load.Array.Len; slot++ {
			slope := term.Slope
			for d, i := range load.Array.Indices(slot) {
				slope = g.Select(g.Apply(op.Equal, load.Args[d], g.Const(float64(i))), slope, g.Const(0))
			}
			partials[slot] = g.Apply(op.Add, partials[slot], slope)
		}
	}
	return partials
}

// duals returns the dual of each node, by ID. For a reduction it is that of one iteration.
func (g *Graph) duals(nodes []*Node) []dual {
	size := nodes[len(nodes)-1].ID + 1
	duals, users := make([]dual, size), make([]int32, size)
	for _, n := range nodes {
		for _, arg := range n.Operands() {
			users[arg.ID]++
		}
	}
	one := g.scaled(g.Const(1))
	// read returns the dual of arg as n sees it: its own, or that of a fresh seed.
	read := func(n, arg *Node, costly bool) dual {
		d := duals[arg.ID]
		switch {
		case !arg.Active:
			return nil
		case arg.Kind == Load, arg.Reduces(), arg.Loop != n.Loop && !n.Reduces(),
			len(d) > maxPartials, len(d) > 1 && (costly || users[arg.ID] > 1):
			return dual{{arg, one}}
		}
		return d
	}
	for _, n := range nodes {
		if !n.Active || n.Kind == Load {
			continue
		}
		var d dual
		if n.Kind == Select {
			yes, no := read(n, n.Args[1], true), read(n, n.Args[2], true)
			for _, p := range slices.Concat(yes, no) {
				if d.by(p.seed) == nil {
					d = append(d, partial{p.seed, g.choose(n.Args[0], yes.slope(p.seed), no.slope(p.seed))})
				}
			}
			duals[n.ID] = d
			continue
		}
		for k, arg := range n.Operands() {
			if !arg.Active {
				continue
			}
			slope := g.slope(n, k)
			for _, p := range read(n, arg, slope.node != nil) {
				p.slope = g.times(slope, p.slope)
				if known := d.by(p.seed); known != nil {
					known.slope = g.plus(known.slope, p.slope)
				} else if !p.slope.zero() {
					d = append(d, p)
				}
			}
		}
		duals[n.ID] = d
	}
	return duals
}

func (d dual) by(seed *Node) *partial {
	for i := range d {
		if d[i].seed == seed {
			return &d[i]
		}
	}
	return nil
}

func (d dual) slope(seed *Node) scaled {
	if p := d.by(seed); p != nil {
		return p.slope
	}
	return scaled{}
}

// Along returns the slopes of roots along the [Direction] vector: dual numbers
// with one partial. Along the terms of a gradient, it is a Hessian-vector product.
func (g *Graph) Along(roots []*Node) []*Node {
	return g.propagate(roots, false, func(n *Node, slope scaled) scaled {
		if n.Kind != Load {
			return slope
		}
		return g.direction(n)
	})
}

func (g *Graph) direction(variable *Node) scaled {
	return g.scaled(g.intern(key{Kind: Load, Vector: Direction, Array: variable.Array, Args: variable.Args}))
}

// Rounding returns a first-order bound on the rounding error of each root: the
// same duals, with every slope made positive and every operation adding its
// own error. The variables count as exact.
func (g *Graph) Rounding(roots []*Node) []*Node { return g.errors(roots, false) }

// Uncertainty is [Graph.Rounding] for variables whose own errors are the [Direction] vector.
func (g *Graph) Uncertainty(roots []*Node) []*Node { return g.errors(roots, true) }

func (g *Graph) errors(roots []*Node, uncertain bool) []*Node {
	const ulp = 0x1p-52
	return g.propagate(roots, true, func(n *Node, bound scaled) scaled {
		own := 0.0
		switch n.Kind {
		case Load:
			if uncertain {
				return g.direction(n)
			}
		case Apply:
			own = n.Op.Ulps
			if n.Op == op.Pow && n.Args[1].Kind == Const {
				own = min(max(n.Args[1].Value(), -n.Args[1].Value())/2+0.5, 40) // multiplied out
			}
		case Sum: // in blocks, whose totals are compensated
			return g.plus(bound, g.sum(n.Over, scaled{g.Const(2 * ulp), g.Apply(op.Abs, n.Args[0])}))
		case Product, Others:
			own = 1
		}
		return g.plus(bound, g.times(scaled{factor: g.Const(own * ulp)}, g.scaled(g.Apply(op.Abs, n))))
	})
}

// propagate carries one partial forward through the graph; finish adjusts it at each node.
func (g *Graph) propagate(roots []*Node, sizes bool, finish func(*Node, scaled) scaled) []*Node {
	g.deriving = true
	nodes := Reachable(roots, func(n *Node) bool { return !n.Active || n.Kind == Load })
	partials := make([]scaled, g.Len())
	size := func(n *Node) *Node {
		if sizes && n != nil {
			return g.Apply(op.Abs, n)
		}
		return n
	}
	for _, n := range nodes {
		var sum scaled
		switch {
		case !n.Active:
			continue
		case n.Kind == Load:
		case n.Kind == Select:
			sum = g.choose(n.Args[0], partials[n.Args[1].ID], partials[n.Args[2].ID])
		case n.Kind == Others:
			sum = g.scaled(g.intern(key{Kind: Others, Args: [3]*Node{size(n.Args[0]), g.whole(partials[n.Args[0].ID])}}))
		default:
			for k, arg := range n.Operands() {
				if p := partials[arg.ID]; !p.zero() {
					slope := g.slope(n, k)
					sum = g.plus(sum, g.times(scaled{size(slope.factor), size(slope.node)}, p))
				}
			}
			if n.Reduces() {
				sum = g.sum(n.Over, sum)
			}
		}
		partials[n.ID] = finish(n, sum)
	}
	results := make([]*Node, len(roots))
	for i, root := range roots {
		results[i] = g.whole(partials[root.ID])
	}
	return results
}
