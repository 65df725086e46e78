// Package structure reads a problem's formulas before anything searches them. It writes them out as a
// [Model], which shows their linear parts, their bounds, their curvature and their kinks,
// and it turns a model into a smooth [Program] with sparse derivatives.
package structure

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/sparse"
)

// A Model is a problem in factorable form: every function is an affine [Form] of variables and
// nodes, and every [Node] is one primitive of such forms. It is not changed once built.
type Model struct {
	Bounds    []interval.Interval // of each variable
	Nodes     []Node              // each after those that it reads
	Objective Form                // to minimize
	Rows      []Row
}

// A Ref is a variable, or if it is negative the node ^Ref.
type Ref int32

func (r Ref) IsNode() bool { return r < 0 }

// A Form is a constant plus some terms, each of a different Ref.
type Form struct {
	Constant float64
	Terms    []Term
}

// A Term is a multiple of a variable or a node.
type Term struct {
	Of     Ref
	Factor float64
}

// A Node is a primitive of one form or two. Without an Op it only names its
// first, so that many can share that. A branch is an [op.Chain] of a truth value and a form.
type Node struct {
	Op   *op.Op
	Args [2]Form
}

// A Row keeps a form within a range.
type Row struct {
	Form
	Range  interval.Interval
	Origin int // the number of the user's row that it stands for, or -1
}

func single(of Ref) Form { return Form{Terms: []Term{{of, 1}}} }

func (f Form) isConstant() bool { return len(f.Terms) == 0 }

func (f Form) first() *Term {
	if f.isConstant() {
		return nil
	}
	return &f.Terms[0]
}

// ref returns what a form is a plain copy of, if anything.
func (f Form) ref() (of Ref, ok bool) {
	if len(f.Terms) != 1 || f.Terms[0].Factor != 1 || f.Constant != 0 {
		return 0, false
	}
	return f.Terms[0].Of, true
}

func (f Form) equals(g Form) bool { return f.Constant == g.Constant && slices.Equal(f.Terms, g.Terms) }

func (f Form) hasNodes() bool {
	return slices.ContainsFunc(f.Terms, func(t Term) bool { return t.Of.IsNode() })
}

// second returns the second argument, which for a primitive of one is the first again.
func (n *Node) second() Form {
	if n.Op == nil || n.Op.Arity() == 1 {
		return n.Args[0]
	}
	return n.Args[1]
}

// isStep reports whether the node has no slope: it jumps, or is a shift that cancels.
func (n *Node) isStep() bool {
	return n.Op != nil && !slices.ContainsFunc(n.Op.Slopes, func(slope string) bool { return slope != "0" })
}

// exponent returns the constant power that the node raises its argument to, or NaN.
func (n *Node) exponent() float64 {
	switch {
	case n.Op == op.Sqrt:
		return 0.5
	case n.Op == op.Pow && n.Args[1].isConstant():
		return n.Args[1].Constant
	}
	return math.NaN()
}

// node returns the one that a Ref stands for.
func (m *Model) node(r Ref) *Node { return &m.Nodes[^r] }

// IsLinear reports whether the model has no nodes.
func (m *Model) IsLinear() bool { return len(m.Nodes) == 0 }

// A table has an entry for each variable and each node.
type table[T any] struct{ variables, nodes []T }

func newTable[T any](m *Model) table[T] {
	return table[T]{make([]T, len(m.Bounds)), make([]T, len(m.Nodes))}
}

func (t table[T]) at(r Ref) *T {
	if r.IsNode() {
		return &t.nodes[^r]
	}
	return &t.variables[r]
}

// grown is [table.at] for a table that may not reach so far yet.
func (t *table[T]) grown(r Ref) *T {
	list, k := &t.variables, int(r)
	if r.IsNode() {
		list, k = &t.nodes, int(^r)
	}
	if k >= len(*list) {
		*list = append(*list, make([]T, k+1)...)
	}
	return &(*list)[k]
}

// valuesAt evaluates every node at a point, one by one. It is for occasional use; see [Evaluator].
func (m *Model) valuesAt(x []float64) table[float64] {
	values := table[float64]{x, make([]float64, len(m.Nodes))}
	for k := range m.Nodes {
		n := &m.Nodes[k]
		values.nodes[k] = n.Args[0].value(values)
		if n.Op != nil {
			values.nodes[k] = n.Op.Value(values.nodes[k], n.second().value(values))
		}
	}
	return values
}

func (f Form) value(values table[float64]) float64 {
	sum := f.Constant
	for _, t := range f.Terms {
		sum += t.Factor * *values.at(t.Of)
	}
	return sum
}

// A builder adds up forms. One may be begun while another is under way.
type builder struct {
	stack  []Term
	places table[int32] // on the stack, plus 1, while terms are merged
	slab   []Term
}

// push adds a term to the form under way.
func (b *builder) push(of Ref, factor float64) { b.stack = append(b.stack, Term{of, factor}) }

// pop returns the form of a constant and the terms from a height of the stack up.
func (b *builder) pop(height int, constant float64) Form {
	const slabSize = 1 << 12 // terms; most forms have one or two, and are not worth an allocation each
	terms, merged := b.stack[height:], b.stack[height:height]
	for _, t := range terms {
		if place := b.places.grown(t.Of); *place > 0 {
			merged[*place-1].Factor += t.Factor
		} else {
			merged = append(merged, t)
			*place = int32(len(merged))
		}
	}
	if len(b.slab) < len(merged) {
		b.slab = make([]Term, max(len(merged), min(slabSize, 16*cap(b.stack))))
	}
	form := Form{constant, b.slab[:0]}
	for _, t := range merged {
		*b.places.at(t.Of) = 0
		if t.Factor != 0 || t.Of.IsNode() { // 0*log(x) keeps its domain
			form.Terms = append(form.Terms, t)
		}
	}
	b.stack, b.slab, form.Terms = b.stack[:height], b.slab[len(form.Terms):], slices.Clip(form.Terms)
	return form
}

// combine returns a*f + c*g.
func (b *builder) combine(a float64, f Form, c float64, g Form) Form {
	height := len(b.stack)
	for _, t := range f.Terms {
		b.push(t.Of, a*t.Factor)
	}
	for _, t := range g.Terms {
		b.push(t.Of, c*t.Factor)
	}
	return b.pop(height, a*f.Constant+c*g.Constant)
}

// HasKinks reports whether the model has an abs, a min, a max or a root that can be the length of a zero vector.
func (m *Model) HasKinks() bool {
	return slices.ContainsFunc(m.Nodes, func(n Node) bool {
		return n.Op.IsKink() || n.Op == op.Hypot || n.exponent() == 0.5 && n.Args[0].Constant == 0 && n.Args[0].hasNodes()
	})
}

// Matrix returns the factors of a linear model: the objective's, and the rows'.
func (m *Model) Matrix() (cost []float64, rows sparse.Pattern, entries []float64) {
	cost, rows = make([]float64, len(m.Bounds)), sparse.Empty()
	for _, t := range m.Objective.Terms {
		cost[t.Of] = t.Factor
	}
	var store formStore
	for _, row := range m.Rows {
		f := store.place(row.Form, len(cost), nil)
		rows.Add(f.places...)
		entries = append(entries, f.factors...)
	}
	return cost, rows, entries
}
