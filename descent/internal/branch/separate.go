package branch

import (
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/sets"
)

// A group is the terms of a sum that are linked by their variables.
type group struct {
	root      *graph.Node
	variables []int
}

// separate splits a sum into groups, of which the first takes any constant terms and unused variables.
func separate(g *graph.Graph, root *graph.Node, walker *graph.Walker, n int) (groups []group) {
	type term struct{ factor, node *graph.Node }
	var terms []term
	for rest := []term{{g.Const(1), root}}; len(rest) > 0; {
		t := rest[len(rest)-1]
		a, b := t.node.Args[0], t.node.Args[1]
		rest = rest[:len(rest)-1]
		switch {
		case !t.node.Active || len(terms)+len(rest) > g.Len(): // shared sums could double without end
			terms = append(terms, t)
		case t.node.Op == op.Add:
			rest = append(rest, term{t.factor, b}, term{t.factor, a})
		case t.node.Op == op.Sub:
			rest = append(rest, term{g.Apply(op.Neg, t.factor), b}, term{t.factor, a})
		case t.node.Op == op.Neg:
			rest = append(rest, term{g.Apply(op.Neg, t.factor), a})
		case t.node.Op == op.Mul && !a.Active:
			rest = append(rest, term{g.Apply(op.Mul, t.factor, a), b})
		case (t.node.Op == op.Mul || t.node.Op == op.Div) && !b.Active:
			rest = append(rest, term{g.Apply(t.node.Op, t.factor, b), a})
		default:
			terms = append(terms, t)
			if len(terms) > MaxTerms {
				return nil
			}
		}
	}
	// Each node is labelled with one of its variables.
	linked, label := sets.New(n), make([]int, root.ID+1)
	find := linked.Find
	nodes := make([]*graph.Node, len(terms))
	for k, t := range terms {
		nodes[k] = t.node
	}
	for _, node := range graph.Reachable(nodes, nil) {
		if node.Kind == graph.Load {
			label[node.ID] = walker.Place(node)
		}
		first := true
		for _, arg := range node.Operands() {
			if arg.Active && first {
				label[node.ID], first = label[arg.ID], false
			} else if arg.Active {
				linked.Unite(label[arg.ID], label[node.ID])
			}
		}
	}
	places := map[int]int{}
	for _, t := range terms {
		k, known := places[find(label[t.node.ID])]
		if !known {
			k, places[find(label[t.node.ID])], groups = len(groups), len(groups), append(groups, group{root: g.Const(0)})
		}
		groups[k].root = g.Apply(op.Add, groups[k].root, g.Apply(op.Mul, t.factor, t.node))
	}
	for i := range n {
		k := places[find(i)]
		groups[k].variables = append(groups[k].variables, i)
	}
	return groups
}
