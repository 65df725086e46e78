package compiled

import "github.com/nadir/nadir/internal/graph"

// Costs returns the operations in a value and in a Hessian-vector product.
func (f *Function) Costs() (value, product int) {
	return f.program(values, 1).Cost(), f.program(products, 1).Cost()
}

// IsRolled reports whether single points are evaluated by a graph of a few nodes.
func (f *Function) IsRolled() bool {
	return len(graph.Reachable([]*graph.Node{f.rolled.Rows[0].Node}, nil)) < 50
}
