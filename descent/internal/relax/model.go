// Package relax bounds a problem over a box by linear programming, and shrinks the box.
//
// Every nonlinear operation gets a column of its own, so that the problem is linear rows and atoms: products of two columns,
// and functions of one. Cuts stand in for the atoms (McCormick, 1976). All coefficients and limits are intervals, and
// a bound comes from the prices of a solve in floating point (Neumaier and Shcherbina, 2004), so rounding cannot make it false.
package relax

import (
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/internal/tape"
)

type span = interval.Interval

var zero, one = interval.Point(0), interval.Point(1)

// A Problem is one of minimizing, in a graph without loops.
type Problem struct {
	*graph.Graph
	Slot      func(load *graph.Node) int
	Domain    []span
	Whole     []bool // by variable
	Objective *graph.Node
	Rows      []*graph.Node
	Limits    []span
	Strict    []bool
}

// A model has the variables as its first columns.
type model struct {
	variables     int
	ranges        []span // by column
	whole, isStep []bool
	rows          []row
	atoms         []atom
	definitions   []func(box []span) span // of the columns after the variables
	objective     int                     // a column
	users         [][]int                 // by column: rows, and then atoms, numbered on from those
}

type term struct {
	column int
	factor span
}

type row struct {
	terms    []term
	limits   span
	isStrict bool // its finite limit is excluded
}

type atomKind uint8

const (
	product atomKind = iota // result = a*b
	curve                   // result = a function of a
	opaque                  // only its range is known, from those of its inputs
)

type atom struct {
	kind         atomKind
	result, a, b int
	function
	inputs  []int
	enclose func(box []span) span // if it is opaque
}

// A form is a sum of a constant, of columns, and of products of two.
type form struct {
	constant span
	terms    []term
	pairs    []pair
}

type pair struct {
	a, b   int
	factor span
}

func (f *form) add(g form, factor span) {
	f.constant = f.constant.Add(factor.Mul(g.constant))
	for _, t := range g.terms {
		f.terms = append(f.terms, term{t.column, factor.Mul(t.factor)})
	}
	for _, p := range g.pairs {
		f.pairs = append(f.pairs, pair{p.a, p.b, factor.Mul(p.factor)})
	}
}

func single(column int) form { return form{terms: []term{{column, one}}} }

type builder struct {
	model
	Problem
	over        *graph.Encloser
	uses        map[*graph.Node]int
	forms       map[*graph.Node]form
	exponential map[*graph.Node]bool
	columns     map[string]int // by what defines them
}

// newModel returns nil if some constant has no value.
func newModel(p Problem) *model {
	b := &builder{Problem: p, over: p.NewEncloser(), uses: map[*graph.Node]int{}, forms: map[*graph.Node]form{}, exponential: map[*graph.Node]bool{}, columns: map[string]int{}}
	b.variables, b.ranges, b.whole = len(p.Domain), slices.Clone(p.Domain), slices.Clone(p.Whole)
	roots, box := append(slices.Clip(p.Rows), p.Objective), []span(nil)
	for _, n := range graph.Reachable(roots, nil) {
		for _, arg := range n.Operands() {
			b.uses[arg]++
		}
		if n.Kind == graph.Load && n.Active {
			box = append(box, make([]span, max(graph.Place(n)+1-len(box), 0))...)
			box[graph.Place(n)] = p.Domain[p.Slot(n)]
		}
	}
	b.over.Move(box)
	for k, n := range p.Rows {
		f := b.outermost(n, map[bool]op.Bend{true: op.Convex}[p.Limits[k].Hi == 0]|map[bool]op.Bend{true: op.Concave}[p.Limits[k].Lo == 0])
		// A limit is zero or infinite, so moving the constant rounds nothing.
		r := row{f.terms, interval.Of(p.Limits[k].Lo-f.constant.Hi, p.Limits[k].Hi-f.constant.Lo), p.Strict[k]}
		if r.isStrict && b.areWhole(f.terms) {
			r.limits, r.isStrict = interval.Of(math.Floor(r.limits.Lo)+1, math.Ceil(r.limits.Hi)-1), false
		}
		if len(r.terms) > 0 && r.limits.IsPoint() && b.areWhole(r.terms) && math.Mod(r.limits.Lo, commonDivisor(r.terms)) != 0 { // as in 6x + 9y = 100
			b.ranges[r.terms[0].column] = interval.Empty
		}
		b.rows = append(b.rows, r)
	}
	b.objective = b.column(b.outermost(p.Objective, op.Convex))
	b.users = make([][]int, len(b.ranges))
	for i, r := range b.rows {
		for _, t := range r.terms {
			if b.users[t.column] = append(b.users[t.column], i); !(t.factor.Size() < math.Inf(1)) || r.limits.IsEmpty() {
				return nil
			}
		}
	}
	b.isStep = make([]bool, len(b.ranges))
	for k, a := range b.atoms {
		b.isStep[a.result] = b.isStep[a.result] || a.op.IsStep()
		for _, j := range append(a.inputs, a.result) {
			b.users[j] = append(b.users[j], len(b.rows)+k)
		}
	}
	return &b.model
}

// linear returns the form of a node, without pairs and with each column once.
func (b *builder) linear(n *graph.Node) form { return b.outermost(n, op.Affine) }

// outermost is linear for a node in which only some bends are of use.
func (b *builder) outermost(n *graph.Node, useful op.Bend) form {
	var f form
	b.collect(&f, n, one)
	f.terms, f.pairs = append(f.terms, b.quadratic(f.pairs, useful)...), nil
	return b.settle(f)
}

func (b *builder) settle(f form) form {
	terms := slices.Concat(f.terms, b.quadratic(f.pairs, op.Affine))
	slices.SortStableFunc(terms, func(s, t term) int { return s.column - t.column })
	settled := form{constant: f.constant}
	for _, t := range terms {
		if last := len(settled.terms) - 1; last >= 0 && settled.terms[last].column == t.column {
			settled.terms[last].factor = settled.terms[last].factor.Add(t.factor)
		} else {
			settled.terms = append(settled.terms, t)
		}
	}
	settled.terms = slices.DeleteFunc(settled.terms, func(t term) bool { return t.factor.Size() == 0 })
	return settled
}

// collect adds a multiple of a node to a form.
func (b *builder) collect(f *form, n *graph.Node, factor span) {
	switch {
	case !n.Active:
		f.constant = f.constant.Add(factor.Mul(b.over.Of(n)))
	case n.Kind == graph.Load:
		f.terms = append(f.terms, term{b.Slot(n), factor})
	case b.uses[n] < 2:
		b.expand(f, n, factor)
	default:
		shared, isKnown := b.forms[n]
		if !isKnown {
			const longest = 32 // terms that are copied
			if b.expand(&shared, n, one); len(shared.terms)+len(shared.pairs) > longest {
				shared = single(b.column(b.settle(shared)))
			}
			b.forms[n] = shared
		}
		f.add(shared, factor)
	}
}

func (b *builder) expand(f *form, n *graph.Node, factor span) {
	x, y := n.Args[0], n.Args[1]
	switch {
	case n.Op == op.Add:
		b.collect(f, x, factor)
		b.collect(f, y, factor)
	case n.Op == op.Sub:
		b.collect(f, x, factor)
		b.collect(f, y, factor.Neg())
	case n.Op == op.Neg:
		b.collect(f, x, factor.Neg())
	case n.Op == op.Mul && !x.Active:
		b.collect(f, y, factor.Mul(b.over.Of(x)))
	case n.Op == op.Mul && !y.Active:
		b.collect(f, x, factor.Mul(b.over.Of(y)))
	case n.Op == op.Div && !y.Active:
		b.collect(f, x, factor.Div(b.over.Of(y)))
	default:
		f.add(b.nonlinear(n), factor)
	}
}

func (b *builder) nonlinear(n *graph.Node) (f form) {
	x, y := n.Args[0], n.Args[1]
	difference := func(x, y *graph.Node) form {
		var d form
		b.collect(&d, x, one)
		b.collect(&d, y, one.Neg())
		return b.settle(d)
	}
	switch {
	case (n.Op == op.Mul || n.Op == op.Div) && b.isExponential(n):
		b.collectLog(&f, n, one)
		return b.curve(function{op: op.Exp}, b.settle(f))
	case n.Kind == graph.Select:
		// A branch that is not taken need have no value, and so must not narrow anything.
		if no := n.Args[2]; (b.over.Of(y).Flaws|b.over.Of(no).Flaws)&interval.Gap == 0 {
			f = b.multiply(b.linear(x), difference(y, no))
			b.collect(&f, no, one)
			return f
		}
	case n.Op == op.Mul && y.Op == op.Log && y.Args[0] == x:
		return b.curve(function{op: entropy}, b.linear(x))
	case n.Op == op.Mul:
		return b.multiply(b.linear(x), b.linear(y))
	case n.Op == op.Pow && y.Is(2):
		u := b.linear(x)
		if len(u.terms) == 1 && u.constant.Size() == 0 {
			return b.multiply(u, u)
		}
		return b.curve(square, u)
	case n.Op == op.Div && !x.Active:
		f.add(b.curve(function{op: op.Div, other: one, isSecond: true}, b.linear(y)), b.over.Of(x))
		return f
	case y == nil:
		return b.curve(function{op: n.Op}, b.linear(x))
	case !y.Active:
		return b.curve(function{op: n.Op, other: b.over.Of(y)}, b.linear(x))
	case !x.Active:
		return b.curve(function{op: n.Op, other: b.over.Of(x), isSecond: true}, b.linear(y))
	case n.Op == op.Div:
		above, over := b.scaledColumn(b.linear(x))
		below, under := b.scaledColumn(b.linear(y))
		quotient := b.define(false, "/", above, below)
		if quotient.isNew {
			b.atoms = append(b.atoms, atom{kind: product, result: above, a: quotient.column, b: below, inputs: []int{quotient.column, below}})
			b.definitions = append(b.definitions, func(box []span) span { return box[above].Div(box[below]) })
		}
		return form{terms: []term{{quotient.column, over.Div(under)}}}
	case n.Op.IsStep():
		return b.curve(function{op: n.Op}, difference(x, y))
	case n.Op == op.Max || n.Op == op.Min:
		f = b.curve(function{op: n.Op}, difference(x, y))
		b.collect(&f, y, one)
		return f
	case n.Op == op.Hypot:
		for _, arg := range n.Operands() {
			f.add(b.curve(square, b.linear(arg)), one)
		}
		return b.curve(function{op: op.Sqrt}, b.settle(f))
	case n.Op == op.Pow && b.over.Of(x).Lo > 0:
		return b.curve(function{op: op.Exp}, b.settle(b.multiply(b.linear(y), b.curve(function{op: op.Log}, b.linear(x)))))
	}
	return single(b.opaque(n))
}

// isExponential reports whether a node is a product of positive constants and exponentials. As one exponential it is convex.
func (b *builder) isExponential(n *graph.Node) bool {
	is, isKnown := b.exponential[n]
	if !isKnown {
		is = !n.Active && b.over.Of(n).Lo > 0 || n.Op == op.Exp || n.Op == op.Pow && !n.Args[0].Active && b.isExponential(n.Args[0]) ||
			(n.Op == op.Mul || n.Op == op.Div) && b.uses[n] < 2 && b.isExponential(n.Args[0]) && b.isExponential(n.Args[1])
		b.exponential[n] = is
	}
	return is
}

// collectLog adds a multiple of the logarithm of such a node to a form.
func (b *builder) collectLog(f *form, n *graph.Node, factor span) {
	logOf := func(n *graph.Node) span { return factor.Mul(op.Log.Enclose(b.over.Of(n), b.over.Of(n))) }
	switch {
	case !n.Active:
		f.constant = f.constant.Add(logOf(n))
	case n.Op == op.Exp:
		b.collect(f, n.Args[0], factor)
	case n.Op == op.Pow:
		b.collect(f, n.Args[1], logOf(n.Args[0]))
	default:
		b.collectLog(f, n.Args[0], factor)
		if n.Op == op.Div {
			factor = factor.Neg()
		}
		b.collectLog(f, n.Args[1], factor)
	}
}

type definition struct {
	column int
	isNew  bool
}

// define returns the column that some parts define.
func (b *builder) define(isWhole bool, kind string, parts ...int) definition {
	key := fmt.Sprint(kind, parts)
	if j, isKnown := b.columns[key]; isKnown {
		return definition{j, false}
	}
	b.columns[key], b.ranges, b.whole = len(b.ranges), append(b.ranges, interval.All), append(b.whole, isWhole)
	return definition{len(b.ranges) - 1, true}
}

func isWhole(x span) bool { return x.IsPoint() && x.Lo == math.Trunc(x.Lo) }

func commonDivisor(terms []term) (divisor float64) {
	for _, t := range terms {
		for rest := t.factor.Lo; rest != 0; {
			divisor, rest = rest, math.Mod(divisor, rest)
		}
	}
	return divisor
}

func (b *builder) areWhole(terms []term) bool {
	return !slices.ContainsFunc(terms, func(t term) bool { return !b.whole[t.column] || !isWhole(t.factor) })
}

// identity returns what tells a form from others. Equal intervals need not be equal numbers, so one with a rounded factor is like no other.
func (b *builder) identity(f form, more ...span) string {
	for _, t := range f.terms {
		more = append(more, t.factor)
	}
	if slices.ContainsFunc(append(more, f.constant), func(x span) bool { return !x.IsPoint() }) {
		return fmt.Sprint("rounded", len(b.ranges))
	}
	return fmt.Sprint(f, more)
}

// column returns one that equals a settled form.
func (b *builder) column(f form) int {
	if len(f.terms) == 1 && f.terms[0].factor == one && f.constant == zero {
		return f.terms[0].column
	}
	d := b.define(isWhole(f.constant) && b.areWhole(f.terms), b.identity(f))
	if d.isNew {
		b.rows = append(b.rows, row{terms: append(slices.Clip(f.terms), term{d.column, one.Neg()}), limits: f.constant.Neg()})
		b.definitions = append(b.definitions, func(box []span) span {
			sum := f.constant
			for _, t := range f.terms {
				sum = sum.Add(t.factor.Mul(box[t.column]))
			}
			return sum
		})
	}
	return d.column
}

func (b *builder) scaledColumn(f form) (column int, factor span) {
	if len(f.terms) == 1 && f.constant == zero {
		return f.terms[0].column, f.terms[0].factor
	}
	return b.column(f), one
}

// affine returns a settled form as a multiple of one column, plus a constant.
func (b *builder) affine(f form) (column int, scale, offset span) {
	if len(f.terms) == 1 {
		return f.terms[0].column, f.terms[0].factor, f.constant
	}
	return b.column(form{terms: f.terms}), one, f.constant
}

func (b *builder) multiply(u, v form) (f form) {
	if len(u.terms) == 0 || len(v.terms) == 0 {
		if len(u.terms) > 0 {
			u, v = v, u
		}
		f.add(v, u.constant)
		return f
	}
	i, a, c := b.affine(u)
	j, e, d := b.affine(v)
	return form{c.Mul(d), []term{{i, a.Mul(d)}, {j, e.Mul(c)}}, []pair{{min(i, j), max(i, j), a.Mul(e)}}}
}

func (b *builder) isBinary(j int) bool {
	return b.whole[j] && b.ranges[j].Lo >= 0 && b.ranges[j].Hi <= 1
}

// product returns the column of that of two others.
func (b *builder) product(i, j int) int {
	if i == j && b.isBinary(i) {
		return i
	} else if i == j {
		return b.curve(square, single(i)).terms[0].column
	}
	d := b.define(b.whole[i] && b.whole[j], "*", i, j)
	if d.isNew {
		b.atoms, b.ranges[d.column] = append(b.atoms, atom{kind: product, result: d.column, a: i, b: j, inputs: []int{i, j}}), b.ranges[i].Mul(b.ranges[j])
		b.definitions = append(b.definitions, func(box []span) span { return box[i].Mul(box[j]) })
	}
	return d.column
}

func (b *builder) curve(f function, argument form) form {
	j, scale, offset := b.affine(argument)
	f.scale, f.offset = scale, offset
	isPolynomial := f.op == op.Pow && !f.isSecond && isWhole(f.other) && f.other.Lo > 0
	d := b.define(f.op.IsStep() || isPolynomial && b.whole[j] && isWhole(scale) && isWhole(offset), fmt.Sprint(f.op.Name, f.isSecond, b.identity(form{}, f.other, scale, offset)), j)
	if d.isNew {
		b.atoms = append(b.atoms, atom{kind: curve, result: d.column, a: j, function: f, inputs: []int{j}})
		b.definitions = append(b.definitions, func(box []span) span { return f.over(box[j]) })
	}
	return single(d.column)
}

func (b *builder) opaque(n *graph.Node) int {
	a := atom{kind: opaque, result: b.define(false, "node", len(b.ranges)).column}
	for _, load := range graph.Reachable([]*graph.Node{n}, nil) {
		if load.Kind == graph.Load && load.Active {
			a.inputs = append(a.inputs, b.Slot(load))
		}
	}
	e := tape.CompileRanges(b.variables, b.Slot, []*graph.Node{n}).NewEnclosure()
	a.enclose = func(box []span) span {
		e.Start(box)
		return e.Output(0, 0)
	}
	b.atoms, b.definitions = append(b.atoms, a), append(b.definitions, a.enclose)
	return a.result
}
