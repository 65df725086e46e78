package matrix

import (
	"slices"
	"strconv"

	"github.com/nadir/nadir/parse"
)

// This file writes expressions as trees of numbers, loops and indexed variables.
//
// In loops, an entry is worked out wherever it is read, which runs as vector code and keeps the tree small.
// But a product reads each entry many times, so with products inside products every part is instead written out once, as a table.

const (
	wasteful    = 3       // times the work: what loops may repeat before that way is taken
	mostWritten = 300_000 // operations that are written out in that way
)

// Tree returns the tree of a number, or of a constraint, which has a row for each entry.
func (p *Problem) Tree(e *Expr) *parse.Node {
	if isConstraint(e) {
		return newWriter(p.taken, false).constraint(e)
	}
	return p.Member(e, 0)
}

// Entries returns a root for all of e, row by row: under any lets, a list, or if that would be large, loops.
func (p *Problem) Entries(e *Expr) *parse.Node {
	if _, once := costs(e); once > mostWritten {
		w := newWriter(p.taken, false)
		return w.close(w.each(e.Shape, func(i, j *parse.Node) *parse.Node { return w.entry(e, i, j) }))
	}
	w, list := newWriter(p.taken, true), node(parse.List, "")
	for k := range e.Size() {
		list.Args = append(list.Args, w.entry(e, integer(k/e.Columns+1), integer(k%e.Columns+1)))
	}
	return w.close(list)
}

// Member returns the tree of entry k of e, counted row by row from 0.
func (p *Problem) Member(e *Expr, k int) *parse.Node {
	looped, once := costs(e)
	w := newWriter(p.taken, looped > wasteful*once && once <= mostWritten)
	return w.close(w.entry(e, integer(k/e.Columns+1), integer(k%e.Columns+1)))
}

func isConstraint(e *Expr) bool {
	return e.Op == Loop && e.Name == "for" || e.Op == Entrywise && (e.Source.Kind == parse.Compare || e.Source.Kind == parse.Label)
}

// costs returns the operations in all entries of e: in loops, and with each part worked out once.
func costs(e *Expr) (looped, once float64) {
	perEntry := map[*Expr]float64{}
	var visit func(e *Expr) float64
	visit = func(e *Expr) float64 {
		if cost, seen := perEntry[e]; seen {
			return cost
		}
		reads, cost := 1, 0.0 // of each argument, for one entry
		if e.Op == Product && e.Args[0].Shape != Scalar && e.Args[1].Shape != Scalar {
			reads = e.Args[0].Columns
		} else if e.Op == Call && e.Shape == Scalar && len(e.Args) > 0 {
			reads = e.Args[0].Size()
		}
		for _, arg := range e.Args {
			cost += float64(reads) * (1 + visit(arg))
		}
		if once += float64(e.Size()) * float64(reads*len(e.Args)); e.Shape == Scalar {
			looped, cost = looped+cost, 0
		}
		perEntry[e] = cost
		return cost
	}
	each := visit(e)
	return looped + float64(e.Size())*each, once
}

// A part is something about an expression that is worth a name.
type part struct {
	*Expr
	aspect
}

type aspect uint8

const (
	itself     aspect = iota
	written           // as a table
	normalizer        // of a softmax
)

// A writer writes the trees of one scope: a whole formula, or the body of one of the user's loops.
type writer struct {
	outer  *writer
	names  map[part]string // of those that have a let, and of the loop's counter
	lets   []*parse.Node
	unroll bool

	taken, active map[string]bool // the problem's names, and the indices in scope
	count         *int            // of lets
}

func newWriter(taken map[string]bool, unroll bool) *writer {
	return &writer{names: map[part]string{}, unroll: unroll, taken: taken, active: map[string]bool{}, count: new(0)}
}

func (w *writer) inner() *writer {
	inner := *w
	inner.outer, inner.names, inner.lets = w, map[part]string{}, nil
	return &inner
}

func node(kind parse.Kind, name string, args ...*parse.Node) *parse.Node {
	n := &parse.Node{Kind: kind, Name: name, Args: args}
	if len(args) > 0 {
		n.Span = args[len(args)-1].Span
	}
	return n
}

func integer(i int) *parse.Node { return parse.Literal(float64(i)) }

var one = integer(1)

// close puts the writer's lets in front of a tree.
func (w *writer) close(tree *parse.Node) *parse.Node {
	for _, let := range slices.Backward(w.lets) {
		tree = node(parse.Let, let.Name, let.Args[0], tree)
	}
	return tree
}

func (w *writer) scalar(e *Expr) *parse.Node { return w.close(w.entry(e, one, one)) }

// let gives a tree a name that no user can type.
func (w *writer) let(tree *parse.Node) *parse.Node {
	*w.count++
	name := "part " + strconv.Itoa(*w.count)
	w.lets = append(w.lets, node(parse.Let, name, tree))
	return node(parse.Name, name)
}

// shared returns the name of e, and has write make its tree if it has none yet.
func (w *writer) shared(e part, write func() *parse.Node) *parse.Node {
	for scope := w; scope != nil; scope = scope.outer {
		if name := scope.names[e]; name != "" {
			return node(parse.Name, name)
		}
	}
	name := w.let(write())
	w.names[e] = name.Name
	return name
}

// index returns a name for a loop's index, which is free until release is called.
func (w *writer) index(wanted string) (name string, release func()) {
	name = wanted
	for k := 0; name == "" || w.active[name] || w.taken[name] && name != wanted; k++ {
		if name = "ijkl"[k%4:][:1]; k >= 4 {
			name += strconv.Itoa(k / 4)
		}
	}
	w.active[name] = true
	return name, func() { delete(w.active, name) }
}

// fold returns the sum, or the like, of some terms, counted from 1.
func (w *writer) fold(name string, count int, term func(k *parse.Node) *parse.Node) *parse.Node {
	if count == 1 {
		return term(one)
	}
	if !w.unroll || name == "for" {
		index, release := w.index("")
		defer release()
		return node(parse.Loop, name, node(parse.Name, index), one, integer(count), term(node(parse.Name, index)))
	}
	terms := make([]*parse.Node, count)
	for k := range terms {
		terms[k] = term(integer(k + 1))
	}
	switch name {
	case "sum":
		return node(parse.Add, "", terms...)
	case "prod":
		return node(parse.Mul, "", terms...)
	case "mean":
		return node(parse.Div, "", node(parse.Add, "", terms...), integer(count))
	}
	return node(parse.Call, name, terms...)
}

// over folds a function of each entry of e.
func (w *writer) over(name string, e *Expr, term func(x *parse.Node) *parse.Node) *parse.Node {
	return w.fold(name, e.Rows, func(i *parse.Node) *parse.Node {
		return w.fold(name, e.Columns, func(j *parse.Node) *parse.Node { return term(w.entry(e, i, j)) })
	})
}

// table returns the list of some entries, as rows unless there is one column.
func table(s Shape, entry func(i, j int) *parse.Node) *parse.Node {
	rows := node(parse.List, "")
	for i := range s.Rows {
		row := node(parse.List, "")
		for j := range s.Columns {
			row.Args = append(row.Args, entry(i+1, j+1))
		}
		if rows.Args = append(rows.Args, row); s.Columns == 1 {
			rows.Args[i] = row.Args[0]
		}
	}
	return rows
}

// tableOf returns the name of a table of the entries of e.
func (w *writer) tableOf(e *Expr) *parse.Node {
	return w.shared(part{e, written}, func() *parse.Node {
		return table(e.Shape, func(i, j int) *parse.Node { return w.entry(e, integer(i), integer(j)) })
	})
}

func member(base *parse.Node, indices int, at ...*parse.Node) *parse.Node {
	if indices == 0 {
		return base
	}
	return &parse.Node{Kind: parse.Index, Args: append([]*parse.Node{base}, at[:indices]...), Span: base.Span}
}

// base returns the name that an indexed variable or a table goes by.
func (w *writer) base(e *Expr) *parse.Node {
	if e.Name == "" {
		return w.shared(part{e, itself}, func() *parse.Node { return e.Source })
	}
	return &parse.Node{Kind: parse.Name, Name: e.Name, Span: e.Source.Span}
}

// entry returns the tree of e at row i and column j. A number is the same at all.
func (w *writer) entry(e *Expr, i, j *parse.Node) *parse.Node {
	if e.Shape == Scalar {
		i, j = one, one
	}
	switch {
	case e.Op == Leaf:
		return e.Source
	case e.Op == Counter:
		return w.shared(part{e, itself}, nil)
	case e.Op == Variable:
		return member(w.base(e), len(e.Lengths()), i, j)
	case e.Op == Table:
		return member(w.base(e), e.indices, i, j)
	case e.Op == Transpose:
		return w.entry(e.Args[0], j, i)
	case e.Op == Named && (e.Shape != Scalar || e.Args[0].Op == Leaf):
		return w.entry(e.Args[0], i, j)
	case e.Size() <= 1: // also before shapes are known, as in eye(n + 1)
		return w.shared(part{e, itself}, func() *parse.Node { return w.compute(e, one, one) })
	case e.Op == Call && e.Name == "inv":
		return member(w.shared(part{e, itself}, func() *parse.Node { return w.inverse(e.Args[0]) }), 2, i, j)
	case e.Op == List || w.unroll && len(e.Args) > 0:
		all := func() *parse.Node {
			return table(e.Shape, func(i, j int) *parse.Node { return w.compute(e, integer(i), integer(j)) })
		}
		return member(w.shared(part{e, itself}, all), len(e.Lengths()), i, j)
	}
	return w.compute(e, i, j)
}

func (w *writer) compute(e *Expr, i, j *parse.Node) *parse.Node {
	switch e.Op {
	case Named:
		return w.entry(e.Args[0], i, j)
	case Entrywise:
		return w.entrywise(e, i, j)
	case Product:
		return w.product(e, i, j)
	case Call:
		return w.call(e, i, j)
	case Index:
		return w.pick(e, i)
	case List:
		row := e.Args[int(i.Value)-1]
		if row.Columns > 1 {
			return w.entry(row, one, j)
		}
		return w.entry(row, j, one)
	}
	return w.loop(e, func(inner *writer) *parse.Node { return inner.close(inner.entry(e.Args[3], i, j)) })
}

// loop writes one of the user's.
func (w *writer) loop(e *Expr, body func(inner *writer) *parse.Node) *parse.Node {
	first, last, inner := w.entry(e.Args[1], one, one), w.entry(e.Args[2], one, one), w.inner()
	index, release := w.index(e.Args[0].Name)
	defer release()
	inner.names[part{Expr: e.Args[0]}] = index
	return &parse.Node{Kind: parse.Loop, Name: e.Name, Args: []*parse.Node{node(parse.Name, index), first, last, body(inner)}, Span: e.Source.Span}
}

func (w *writer) constraint(e *Expr) *parse.Node {
	switch {
	case e.Op == Loop:
		return w.close(w.loop(e, func(inner *writer) *parse.Node { return inner.constraint(e.Args[3]) }))
	case e.Source.Kind == parse.Label:
		return node(parse.Label, e.Name, w.constraint(e.Args[0]))
	}
	return w.close(w.each(e.Shape, func(i, j *parse.Node) *parse.Node { return w.entrywise(e, i, j) }))
}

// each returns a root with a row for each entry of a shape.
func (w *writer) each(s Shape, row func(i, j *parse.Node) *parse.Node) *parse.Node {
	return w.fold("for", s.Rows, func(i *parse.Node) *parse.Node {
		return w.fold("for", s.Columns, func(j *parse.Node) *parse.Node { return row(i, j) })
	})
}

func square(x *parse.Node) *parse.Node { return node(parse.Pow, "", x, integer(2)) }

// IsSquaredNorm reports whether e is the square of a Euclidean norm, and returns what that is of.
func (e *Expr) IsSquaredNorm() (of *Expr, is bool) {
	if e.Op != Entrywise || e.Source.Kind != parse.Pow || e.Args[1].Op != Leaf || e.Args[1].Source.Value != 2 {
		return nil, false
	}
	norm := e.Args[0]
	if norm.Op != Call || norm.Name != "norm" || norm.Order() != 2 {
		return nil, false
	}
	return norm.Args[0], true
}

// Order returns that of a norm.
func (e *Expr) Order() float64 {
	if len(e.Args) == 1 {
		return 2
	}
	return e.Args[1].Source.Value
}

func (w *writer) entrywise(e *Expr, i, j *parse.Node) *parse.Node {
	if of, ok := e.IsSquaredNorm(); ok { // which is smooth, unlike the root
		return w.over("sum", of, square)
	}
	n := *e.Source
	n.Args = make([]*parse.Node, len(e.Args))
	for k, arg := range e.Args {
		if _, _, isRoot := e.Source.OddRoot(); isRoot && k == 1 {
			n.Args[k] = e.Source.Args[1]
		} else if arg.Op == Entrywise && arg.Shape == e.Shape && e.Shape == Scalar {
			n.Args[k] = w.entrywise(arg, i, j)
		} else {
			n.Args[k] = w.entry(arg, i, j)
		}
	}
	if n.Name == parse.Entrywise {
		n.Name = ""
	}
	return &n
}

func (w *writer) product(e *Expr, i, j *parse.Node) *parse.Node {
	left, right := e.Args[0], e.Args[1]
	switch {
	case left.Shape == Scalar || right.Shape == Scalar:
		return node(parse.Mul, "", w.entry(left, i, j), w.entry(right, i, j))
	case left.Op == Product && left.Args[0].Shape == Scalar: // so that 0.5*r'*r is a sum of squares too
		rest := &Expr{Op: Product, Args: []*Expr{left.Args[1], right}, Shape: e.Shape, Source: e.Source}
		return node(parse.Mul, "", w.entry(left.Args[0], one, one), w.product(rest, i, j))
	case e.Shape == Scalar && left.Op == Transpose && areEqual(left.Args[0], right):
		return w.over("sum", right, square)
	}
	return w.fold("sum", left.Columns, func(k *parse.Node) *parse.Node { return node(parse.Mul, "", w.entry(left, i, k), w.entry(right, k, j)) })
}

// areEqual reports whether two expressions are written alike.
func areEqual(a, b *Expr) bool {
	isSimple := a.Op == Leaf || a.Op == Entrywise || a.Op == Product || a.Op == Transpose
	return a == b || isSimple && a.Op == b.Op && a.Source.Kind == b.Source.Kind && a.Name == b.Name && a.Source.Value == b.Source.Value && slices.EqualFunc(a.Args, b.Args, areEqual)
}

// pick writes a member of a vector or a matrix, or entry i of a row.
func (w *writer) pick(e *Expr, i *parse.Node) *parse.Node {
	base, at := e.Args[0].table(), []*parse.Node(nil)
	for _, index := range e.Args[1:] {
		at = append(at, w.entry(index, one, one))
	}
	if e.Shape != Scalar {
		at = append(at, i)
	} else if len(at) == 1 && base.Rows == 1 && base.Columns > 1 {
		at = []*parse.Node{one, at[0]}
	}
	switch {
	case base.Op == Variable || base.Op == Table:
		return member(w.base(base), len(at), at...)
	case base.Op == Leaf:
		return member(base.Source, len(at), at...)
	case at[0].Kind == parse.Number || base.Op == List: // by way of a table, which checks the indices
		return member(w.tableOf(base), len(at), at...)
	}
	return w.entry(base, at[0], append(at, one)[1])
}
