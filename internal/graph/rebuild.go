package graph

// This file is for graphs without loops, which solvers restate.

// Variable returns a new one, for a graph that is built by hand.
func (g *Graph) Variable() *Node {
	return g.intern(key{Kind: Load, Vector: Point, Array: &Array{Len: 1}})
}

// Unknown returns a node that reads variable i, which may lie beyond those of the formula.
func (g *Graph) Unknown(i int) *Node {
	for k := len(g.unknowns); k <= i; k++ {
		g.unknowns = append(g.unknowns, g.intern(key{Kind: Load, Vector: Point, Array: &Array{Base: k, Len: 1}}))
	}
	return g.unknowns[i]
}

// Place is [Walker.Place] for a load that is outside all loops.
func Place(load *Node) int { return load.Array.fixedSlot(load.Operands()) }

// Derivatives returns the partial derivative of a node by each of n variables.
func (g *Graph) Derivatives(root *Node, n int) []*Node { return g.Partials(g.Gradient(root), n, Place) }

// Rebuild returns some roots with nodes replaced. change gets each with its new arguments, and returns nil to keep its operation.
func (g *Graph) Rebuild(roots []*Node, change func(old *Node, args []*Node) *Node) (rebuilt []*Node) {
	copies := map[*Node]*Node{}
	for _, n := range Reachable(roots, nil) {
		var args []*Node
		for _, arg := range n.Operands() {
			args = append(args, copies[arg])
		}
		switch copies[n] = change(n, args); {
		case copies[n] != nil:
		case n.Active && n.Kind == Apply:
			copies[n] = g.Apply(n.Op, args...)
		case n.Active && n.Kind == Select:
			copies[n] = g.Select(args[0], args[1], args[2])
		default:
			copies[n] = n
		}
	}
	for _, root := range roots {
		rebuilt = append(rebuilt, copies[root])
	}
	return rebuilt
}

// Extract copies a node into a graph of its own.
func (g *Graph) Extract(root *Node) (*Graph, *Node) {
	small, copies := New(), map[*Node]*Node{}
	small.exact = g.exact
	var copyOf func(n *Node) *Node // Reachable would take time in the size of g
	copyOf = func(n *Node) *Node {
		if copies[n] == nil {
			k := n.key
			for i, arg := range n.Operands() {
				k.Args[i] = copyOf(arg)
			}
			copies[n] = small.intern(k)
		}
		return copies[n]
	}
	return small, copyOf(root)
}

// Close frees the memory that g needs only to make nodes, which is half of it. Its nodes can still be read and extracted.
func (g *Graph) Close() { g.nodes, g.gradients = nil, nil }
