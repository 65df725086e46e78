package graph

import (
	"maps"
	"slices"

	"github.com/nadir/nadir/parse"
)

// A rowLet is a let of data columns that stands in front of the loop over their
// rows, as in "let r = y - a*x; sum(r^2)". It is lowered in each row that reads it.
type rowLet struct {
	tree  *parse.Node
	scope scope
	byRow map[*Node]value
}

// let binds the name of a let until the returned function is called.
func (l *lowerer) let(n *parse.Node) (unbind func()) {
	if l.row != nil || l.Columns == nil || !l.readsRow(n.Args[0], map[string]bool{}) {
		return l.bind(n.Name, l.value(n.Args[0], n.Name))
	}
	frozen := maps.Clone(l.scope)
	for name, values := range frozen {
		frozen[name] = slices.Clone(values[max(len(values)-1, 0):])
	}
	return l.bind(n.Name, value{perRow: &rowLet{n.Args[0], frozen, map[*Node]value{}}})
}

// readsRow reports whether a tree needs a current row. seen holds the definitions that have been looked into.
func (l *lowerer) readsRow(tree *parse.Node, seen map[string]bool) (reads bool) {
	tree.Walk(func(n *parse.Node) bool {
		_, isColumn := l.Columns[n.Name]
		switch bound, d := l.scope[n.Name], l.Definitions[n.Name]; {
		case n.Kind == parse.Index || n.Kind == parse.Loop && len(n.Args) == 1:
			return false
		case n.Kind != parse.Name && n.Kind != parse.Call:
		case len(bound) > 0:
			reads = reads || bound[len(bound)-1].perRow != nil
		case d != nil && !seen[n.Name]:
			seen[n.Name] = true
			reads = reads || l.readsRow(d.Body, seen)
		default:
			reads = reads || isColumn && n.Kind == parse.Name
		}
		return !reads
	})
	return reads
}

// inRow returns the let's value in the current row.
func (l *lowerer) inRow(r *rowLet) value {
	v, known := r.byRow[l.row]
	if !known {
		outer := l.scope
		l.scope = r.scope
		v = l.value(r.tree, "")
		l.scope, r.byRow[l.row] = outer, v
	}
	return v
}
