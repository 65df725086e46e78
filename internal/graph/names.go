package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file finds what names stand for: lets, definitions, columns, tables and variables.

// A table is a list of numbers or of tables.
type table struct {
	name    string
	entries []value
	array   *Array // its numbers, once a loop index has read it
	varies  bool   // some of those are not constants
}

// isGiven reports whether the user has given name a meaning.
func (l *lowerer) isGiven(name string) bool {
	_, column := l.Columns[name]
	return len(l.scope[name]) > 0 || l.Definitions[name] != nil || column
}

// value lowers a tree that may stand for a table, which then takes the given name.
func (l *lowerer) value(n *parse.Node, name string) value {
	switch n.Kind {
	case parse.Name:
		return l.lookUp(n)
	case parse.Let:
		defer l.let(n)()
		return l.value(n.Args[1], name)
	case parse.List:
		t := &table{name: name, entries: make([]value, len(n.Args))}
		for k, arg := range n.Args {
			if t.entries[k] = l.value(arg, name); t.entries[k].table == nil {
				t.entries[k] = value{node: l.scalar(t.entries[k], arg)}
			}
		}
		return value{table: t}
	case parse.Index:
		return l.index(n)
	}
	return value{node: l.number(n)}
}

func (l *lowerer) lookUp(n *parse.Node) value {
	if bound := l.scope[n.Name]; len(bound) > 0 {
		if v := bound[len(bound)-1]; v.perRow != nil {
			return l.inRow(v.perRow)
		}
		return bound[len(bound)-1]
	}
	if d := l.Definitions[n.Name]; d != nil && d.Numbers != nil {
		if t := d.Numbers; l.tables[n.Name] == nil {
			l.tables[n.Name] = &Array{Name: n.Name, Values: t.Values, dimensions: min(t.Columns, 2), low: [MaxIndices]int{1, 1}, width: [MaxIndices]int{t.Rows, t.Columns}}
		}
		return value{family: n.Name}
	} else if d != nil {
		return l.call(n, d)
	}
	if column, ok := l.Columns[n.Name]; ok {
		if l.columns[n.Name] == nil {
			l.columns[n.Name] = &Array{Name: n.Name, Values: column, dimensions: 1, low: [MaxIndices]int{1}, width: [MaxIndices]int{len(column)}}
		}
		return value{family: n.Name}
	}
	switch n.Name {
	case "pi":
		return value{node: l.rounded(math.Pi, "pi")}
	case "e":
		l.euler = n.Span
		return value{node: l.rounded(math.E, "e")}
	}
	return value{family: n.Name}
}

// call expands a definition, in a scope of its own. The bare name of a function stands for its body.
func (l *lowerer) call(n *parse.Node, d *parse.Formula) value {
	if at := slices.Index(l.expanding, n.Name); at >= 0 {
		l.fail(n.Span, "%s is defined in terms of itself: %s -> %[1]s", n.Name, strings.Join(l.expanding[at:], " -> "))
	}
	if n.Kind == parse.Call && len(n.Args) != len(d.Parameters) {
		l.fail(n.Span, "%s takes %s, not %d", n.Name, spelling.Count(len(d.Parameters), "argument"), len(n.Args))
	}
	if len(l.calls) > maxCalls {
		l.fail(n.Span, "the definitions expand to more than %d different calls, which is the limit", maxCalls)
	}
	inner, signature := scope{}, fmt.Appendf(nil, "%s %p %p", n.Name, l.row, l.guards)
	for k, parameter := range d.Parameters {
		v := value{family: parameter}
		if n.Kind == parse.Call {
			v = l.value(n.Args[k], parameter)
		}
		inner[parameter], signature = []value{v}, fmt.Appendf(signature, " %p %p %s", v.node, v.table, v.family)
	}
	v, known := l.calls[string(signature)]
	if !known || len(l.open) > 0 && v.node != nil && v.node.Loop != nil && !slices.Contains(l.open, v.node.Loop) {
		outer := l.scope
		l.scope, l.expanding = inner, append(l.expanding, n.Name)
		v = l.value(d.Body, n.Name)
		l.scope, l.expanding = outer, l.expanding[:len(l.expanding)-1]
		l.calls[string(signature)] = v
	}
	return v
}

// scalar returns the number that v, read at n, stands for.
func (l *lowerer) scalar(v value, n *parse.Node) *Node {
	switch {
	case v.table != nil:
		l.fail(n.Span, "a table is not a number; pick an entry, as in A[i] or A[i,j], or group with round brackets")
	case v.node != nil:
		return v.node
	case l.columns[v.family] == nil:
		return l.load(v.family, nil, n.Span)
	case l.row == nil:
		l.fail(n.Span, "%s is a column of the data; use it inside sum(...) or mean(...), or take its entries as %[1]s[i]", v.family)
	}
	return l.load(v.family, []*Node{l.row}, n.Span)
}

func (l *lowerer) index(n *parse.Node) value {
	v := l.value(n.Args[0], "table")
	indices := make([]*Node, len(n.Args)-1)
	for k, arg := range n.Args[1:] {
		if code := l.labelCode(v.family, k, arg); code > 0 {
			indices[k] = l.Const(float64(code))
		} else if indices[k] = l.folded(l.number(arg)); indices[k].Active {
			l.lack(parse.Value, arg.Span, "an index cannot depend on a variable; put it in a loop, as in sum(i in 1..n, x[i]), group with round brackets, or define it")
		}
	}
	for len(indices) > 0 && v.table != nil && indices[0].Kind == Const {
		i := l.integer(indices[0].Value(), n.Span, "an index")
		if i < 1 || i > len(v.table.entries) {
			l.fail(n.Span, "there is no entry %d in %s; tables count from 1, and this one has %d", i, v.table.name, len(v.table.entries))
		}
		v, indices = v.table.entries[i-1], indices[1:]
	}
	switch {
	case len(indices) == 0:
		return v
	case v.node != nil:
		l.fail(n.Span, "%s has more indices than it takes; for a product, use round brackets", n)
	case len(indices) > MaxIndices:
		l.fail(n.Span, "a name takes at most %d indices", MaxIndices)
	case v.table != nil:
		return value{node: l.read(v.table, indices, n.Span)}
	}
	member := l.load(v.family, indices, n.Span)
	for k, arg := range n.Args[1:] {
		if a := l.variables.byName[v.family]; a != nil && l.mode.Variables == nil && arg.Kind == parse.Name && l.Labels[arg.Name] != nil {
			a.labels[k] = l.Labels[arg.Name]
		}
	}
	return value{node: member}
}

// labelCode returns the number that index k of a family stands for if it is one of its labels, as in a[drug], and otherwise 0.
func (l *lowerer) labelCode(family string, k int, index *parse.Node) int {
	if a := l.variables.byName[family]; a != nil && k < MaxIndices && index.Kind == parse.Name && !l.isGiven(index.Name) {
		return 1 + slices.Index(a.labels[k], strings.Trim(index.Name, `"`))
	}
	return 0
}

// load reads a variable or a column.
func (l *lowerer) load(name string, indices []*Node, at parse.Span) *Node {
	a, vector := cmp.Or(l.columns[name], l.tables[name]), Data
	if a == nil {
		a, vector = l.variables.byName[name], Point
	}
	if a == nil {
		if strings.HasPrefix(name, `"`) {
			l.lack(parse.Data, at, "double quotes mark the heading of a column; leave them out, or give the data")
		} else if l.mode.Variables != nil {
			l.fail(at, "%s is not a variable of the formula", name)
		}
		a = &Array{Name: name, dimensions: len(indices), Span: at}
		if lengths := l.Sizes[name]; lengths != nil {
			a.declare(lengths)
		}
		l.variables.Arrays, l.variables.byName[name] = append(l.variables.Arrays, a), a
	}
	if a.dimensions != len(indices) {
		l.fail(at, "%s is used both with %d and with %d indices; rename one of them, or give it a shape", name, a.dimensions, len(indices))
	}
	return l.refer(a, vector, indices, at)
}

func (l *lowerer) refer(a *Array, vector Vector, indices []*Node, at parse.Span) *Node {
	k := key{Kind: Load, Vector: vector, Array: a}
	copy(k.Args[:], indices)
	before := l.Len()
	n := l.intern(k)
	switch r := (reference{n, l.guards, at}); {
	case len(indices) == 0 || l.Len() == before && l.mode.Budget > 0 && n.Loop == nil && vector == Point:
	case vector == Point && l.mode.Variables == nil && l.Sizes[a.Name] == nil:
		l.references = append(l.references, r)
	case vector == Data && a.fixedSlot(indices) >= 0:
		return l.datum(a.Values[a.fixedSlot(indices)])
	default:
		l.unchecked = append(l.unchecked, r)
	}
	return n
}

// read looks up a table at indices that vary in a loop.
func (l *lowerer) read(t *table, indices []*Node, at parse.Span) *Node {
	if t.array == nil {
		t.array = l.flatten(t, len(indices), at)
	}
	if t.array.dimensions != len(indices) {
		l.fail(at, "%s takes %d indices", t.name, t.array.dimensions)
	}
	result := l.refer(t.array, Data, indices, at)
	// Entries that are not constants are picked by their place.
	if !t.varies {
		return result
	}
	t.each(nil, func(place []int, entry *Node) {
		if l.folded(entry).Kind != Const {
			here := l.Const(1)
			for k, i := range place {
				here = l.Select(here, l.Apply(op.Equal, indices[k], l.Const(float64(i))), l.Const(0))
			}
			result = l.Select(here, entry, result)
		}
	})
	return result
}

// each visits the numbers of t in order, with their indices.
func (t *table) each(outer []int, visit func(place []int, entry *Node)) {
	place := append(outer, 0)
	for k, entry := range t.entries {
		if place[len(outer)] = k + 1; entry.table != nil {
			entry.table.each(place, visit)
		} else {
			visit(place, entry.node)
		}
	}
}

// flatten lays t out as an array. Its rows may differ in length.
func (l *lowerer) flatten(t *table, dimensions int, at parse.Span) *Array {
	a := &Array{Name: t.name, dimensions: dimensions, low: [MaxIndices]int{1, 1, 1}}
	t.each(nil, func(place []int, entry *Node) {
		if l.spend(1, at); len(place) != dimensions {
			l.fail(at, "%s takes %d indices", t.name, len(place))
		}
		for k, i := range place {
			a.width[k] = max(a.width[k], i)
		}
		entry = l.folded(entry)
		a.Values, t.varies = append(a.Values, entry.Value()), t.varies || entry.Kind != Const
	})
	if len(a.Values) == a.width[0]*max(a.width[1], 1)*max(a.width[2], 1) {
		return a
	}
	t.each(nil, func(place []int, _ *Node) {
		var indices [MaxIndices]float64
		for k, i := range place {
			indices[k] = float64(i)
		}
		a.cells = append(a.cells, int32(a.cell(indices)))
	})
	return a
}
