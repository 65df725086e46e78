package graph

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// A Source is what a graph is made from.
type Source struct {
	Roots       []*parse.Node // formulas, and constraints of a single relation
	Order       []string      // names that come first among the variables
	Definitions map[string]*parse.Formula
	Columns     map[string][]float64 // data, all of one length
	Sizes       map[string][]int     // of the variables whose members all exist, from 1 to these in each index
	Labels      map[string][]string  // of the columns whose numbers count through some text
}

// A Mode says how a source is lowered.
type Mode struct {
	Unroll    int        // loops of at most this many iterations are written out
	Budget    int        // if positive, give up with ErrBudget after this many steps
	Literal   bool       // keep the formula's own form, even where it may overflow
	Exact     bool       // fold constants only where nothing is rounded, and mark those that are
	Roots     bool       // leave odd roots as plain powers, for formulas that are only printed
	Roll      bool       // turn long sums of like terms into loops; needs Variables
	PerRow    bool       // the roots are formulas of a data row
	Variables *Variables // those of an earlier lowering, which may not grow
}

// ErrBudget reports that writing out the loops would pass [Mode.Budget].
var ErrBudget = errors.New("the formula is too large to write out term by term")

// A Row is a root, or one member of a family of constraints. If Loop is not
// nil, it stands for one in each iteration.
type Row struct {
	Root     int
	Entry    int    // in a root that is a list
	Node     *Node  // for a constraint, the left side minus the right
	Relation string // empty for a formula
	Label    string
	Sides    [2]*Node
	Loop     *Loop
	Indices  []*Node // those of the family, outermost first
}

// A Problem is a lowered source.
type Problem struct {
	*Graph
	Rows      []Row
	Variables *Variables
	Columns   []string // the data that it reads, sorted

	columns map[string]*Array
}

// IsColumn reports whether an array is a column of the data, and not a table.
func (p *Problem) IsColumn(a *Array) bool { return p.columns[a.Name] == a }

// A value is what a name can stand for: a number, a table or a family of variables.
type value struct {
	node   *Node
	table  *table
	family string
	perRow *rowLet
}

type scope map[string][]value

type placedLoop struct {
	*Loop
	span parse.Span
}

// A lowerer turns trees into nodes. It reports a fault by panicking with a failure, which Lower recovers.
type lowerer struct {
	*Graph
	Source
	mode      Mode
	variables *Variables
	columns   map[string]*Array
	tables    map[string]*Array // of the definitions that are plain numbers
	walker    *Walker

	scope     scope
	open      []*Loop // the loops being lowered, outermost first
	row       *Node   // the index of the current data row
	guards    []*Node // conditions on indices that hold here
	expanding []string
	calls     map[string]value
	logs      map[*Node]*Node
	rolled    map[*parse.Node]*Node // the leaves that vary in the pattern being lowered

	references, unchecked []reference // to new variables, and to known arrays
	unmeasured            []placedLoop
	euler                 parse.Span // a use of e other than as a base
	steps, iterations     int
}

type failure struct{ error }

func (l *lowerer) fail(at parse.Span, format string, args ...any) {
	panic(failure{at.Errorf(format, args...)})
}

func (l *lowerer) lack(what parse.Lack, at parse.Span, format string, args ...any) {
	panic(failure{at.Lacks(what, format, args...)})
}

// Lower builds the graph of a source. A fault is reported as a [*parse.Error].
func Lower(source Source, mode Mode) (p *Problem, err error) {
	defer func() {
		if r := recover(); r != nil {
			f, ok := r.(failure)
			if !ok {
				panic(r)
			}
			p, err = nil, f.error
		}
	}()
	l := &lowerer{Graph: New(), Source: source, mode: mode, variables: mode.Variables, columns: map[string]*Array{}, tables: map[string]*Array{},
		scope: scope{}, calls: map[string]value{}, logs: map[*Node]*Node{}}
	l.walker, l.exact = l.NewWalker(), mode.Exact
	if l.variables == nil {
		l.variables = &Variables{byName: map[string]*Array{}}
	}
	for _, name := range source.Order {
		l.scope[name] = []value{{family: name}}
	}
	p = &Problem{Graph: l.Graph, Variables: l.variables, columns: l.columns}
	if mode.PerRow {
		l.row = l.enter("", l.Const(1), l.Const(float64(l.rowCount())), parse.Span{})
	}
	for k, root := range source.Roots {
		l.rows(root, Row{Root: k}, &p.Rows)
	}
	l.source = nil
	l.resolve(source.Order)
	for name := range l.columns {
		p.Columns = append(p.Columns, name)
	}
	slices.Sort(p.Columns)
	return p, nil
}

// rows lowers a root, which may be a constraint or a family of them.
func (l *lowerer) rows(n *parse.Node, row Row, rows *[]Row) {
	switch {
	case n.Kind == parse.Let:
		defer l.let(n)()
		l.rows(n.Args[1], row, rows)
	case n.Kind == parse.List: // the entries of a vector or a matrix, which share their lets
		for k, entry := range n.Args {
			row.Entry = k
			l.rows(entry, row, rows)
		}
	case n.Kind == parse.Label:
		row.Label = n.Name
		l.rows(n.Args[0], row, rows)
	case n.Kind == parse.Loop && n.Name == "for":
		l.iterate(n, func(index *Node) {
			member := row
			if member.Indices = append(slices.Clip(row.Indices), index); index.Kind == Index {
				index.Loop.Parent, member.Loop = row.Loop, index.Loop
			}
			l.rows(n.Args[3], member, rows)
		})
	case n.Kind == parse.Compare:
		row.Relation, row.Sides = n.Name, [2]*Node{l.number(n.Args[0]), l.number(n.Args[1])}
		row.Node = l.Apply(op.Sub, row.Sides[0], row.Sides[1])
		*rows = append(*rows, row)
	default:
		row.Node = l.number(n)
		*rows = append(*rows, row)
	}
}

// bind makes name stand for v until the returned function is called.
func (l *lowerer) bind(name string, v value) (unbind func()) {
	s := l.scope
	s[name] = append(s[name], v)
	return func() { s[name] = s[name][:len(s[name])-1] }
}

func (l *lowerer) spend(steps int, at parse.Span) {
	if l.steps += steps; l.mode.Budget > 0 && l.steps > l.mode.Budget {
		panic(failure{ErrBudget})
	}
	if l.steps > 4*maxNodes || l.Len() > maxNodes {
		l.fail(at, "the formula expands to more than %d operations, which is the limit", maxNodes)
	}
}

// number lowers a tree that must stand for a number or a condition.
func (l *lowerer) number(n *parse.Node) *Node {
	l.spend(1, n.Span)
	if varying := l.rolled[n]; varying != nil {
		return varying
	}
	switch n.Kind {
	case parse.Number:
		return l.typed(n.Value, n.Name)
	case parse.Name, parse.Index, parse.List, parse.Let:
		return l.scalar(l.value(n, ""), n)
	case parse.Loop:
		return l.reduction(n)
	case parse.If:
		return l.branch(l.number(n.Args[0]), func() *Node { return l.number(n.Args[1]) }, func() *Node { return l.number(n.Args[2]) })
	case parse.And:
		return l.branch(l.number(n.Args[0]), func() *Node { return l.number(n.Args[1]) }, func() *Node { return l.Const(0) })
	case parse.Or:
		return l.branch(l.number(n.Args[0]), func() *Node { return l.Const(1) }, func() *Node { return l.number(n.Args[1]) })
	case parse.Not:
		return l.not(l.number(n.Args[0]))
	case parse.Compare:
		return l.compare(n)
	case parse.Neg:
		if n.Args[0].Kind == parse.Number && !l.exact { // as half of a table is
			return l.Const(-n.Args[0].Value)
		}
		return l.Apply(op.Neg, l.number(n.Args[0]))
	case parse.Add:
		if l.mode.Roll && len(n.Args) >= fewestRolled && len(l.open) == 0 {
			return l.roll(n)
		}
		return l.fold(op.Add, n)
	case parse.Mul:
		return l.fold(op.Mul, n)
	case parse.Div:
		return l.fold(op.Div, n)
	case parse.Pow:
		if base := n.Args[0]; base.Kind == parse.Name && base.Name == "e" && !l.isGiven("e") {
			return l.apply(op.Exp, n, l.number(n.Args[1]), nil)
		}
		if numerator, denominator, ok := n.OddRoot(); ok && !l.mode.Roots {
			return l.oddRoot(n, numerator, denominator)
		}
		return l.fold(op.Pow, n)
	}
	if d := l.Definitions[n.Name]; d != nil && d.Parameters != nil {
		return l.scalar(l.call(n, d), n)
	}
	if n.Name == parse.Voigt {
		return l.number(parse.VoigtFormula(n))
	} else if op.Named(n.Name) == nil {
		l.fail(n.Span, "there is no function %s", n.Name)
	}
	return l.fold(op.Named(n.Name), n)
}

// oddRoot lowers a power such as x^(2/3), which is real for a negative x too.
func (l *lowerer) oddRoot(n *parse.Node, numerator, denominator int64) *Node {
	base, exponent := l.number(n.Args[0]), l.number(n.Args[1])
	switch {
	case numerator%2 == 0:
		return l.apply(op.Pow, n, l.apply(op.Abs, n, base, nil), exponent)
	case numerator == 1 && denominator == 3:
		return l.apply(op.Cbrt, n, base, nil)
	}
	return l.apply(op.SignedPow, n, base, exponent)
}

// datum returns an entry of the data, which was a decimal unless it is whole.
func (l *lowerer) datum(x float64) *Node {
	if isWhole(x) {
		return l.Const(x)
	}
	return l.rounded(x, "")
}

// folded returns the value of a constant formula that [Mode.Exact] has kept, for use as an index, a range or a condition.
func (l *lowerer) folded(n *Node) *Node {
	if !l.exact || n.Active || n.Loop != nil {
		return n
	}
	l.walker.grow(l.Graph)
	return l.Const(l.walker.Value(n))
}

// fold applies o to the arguments of n, from the left.
func (l *lowerer) fold(o *op.Op, n *parse.Node) *Node {
	if len(n.Args) > longestFold && o.Arity() == 2 { // in halves, so that no walk of the graph goes deep
		halves := [2]parse.Node{*n, *n}
		halves[0].Args, halves[1].Args = n.Args[:len(n.Args)/2], n.Args[len(n.Args)/2:]
		return l.apply(o, n, l.fold(o, &halves[0]), l.fold(o, &halves[1]))
	}
	result := l.number(n.Args[0])
	if o.Arity() == 1 {
		return l.apply(o, n, result, nil)
	}
	for _, arg := range n.Args[1:] {
		if o == op.Add && arg.Kind == parse.Neg {
			result = l.apply(op.Sub, n, result, l.number(arg.Args[0]))
		} else {
			result = l.apply(o, n, result, l.number(arg))
		}
	}
	return result
}

func (l *lowerer) apply(o *op.Op, source *parse.Node, a, b *Node) *Node {
	if b == nil {
		b = a
	}
	l.source = source
	if a.Kind == Const && b.Kind == Const && a.tame && b.tame && !(math.Abs(o.Value(a.Value(), b.Value())) <= math.MaxFloat64) {
		// Left unfolded, so that a report can name it.
		return l.intern(key{Kind: Apply, Op: o, Args: [3]*Node{a, []*Node{nil, b}[o.Arity()-1]}})
	}
	return l.stable(o, a, b)
}

func (l *lowerer) not(truth *Node) *Node { return l.Apply(op.Sub, l.Const(1), truth) }

func (l *lowerer) compare(n *parse.Node) *Node {
	all, left := l.Const(1), l.number(n.Args[0])
	for k, relation := range strings.Fields(n.Name) {
		right := l.number(n.Args[k+1])
		var holds *Node
		switch relation {
		case "!=":
			holds = l.not(l.Apply(op.Equal, left, right))
		case ">", ">=":
			holds = l.Apply(op.Named("<"+relation[1:]), right, left)
		default:
			holds = l.Apply(op.Named(relation), left, right)
		}
		all, left = l.Select(all, holds, l.Const(0)), right
	}
	return all
}

// branch lowers only the branches that can be taken, so x[i-1] behind i > 1 makes no x[0].
func (l *lowerer) branch(truth *Node, yes, no func() *Node) *Node {
	switch truth = l.folded(truth); {
	case truth.Is(1):
		return yes()
	case truth.Is(0):
		return no()
	case truth.Active:
		return l.Select(truth, yes(), no())
	}
	return l.Select(truth, l.guarded(truth, yes), l.guarded(l.not(truth), no))
}

func (l *lowerer) guarded(guard *Node, lower func() *Node) *Node {
	outer := l.guards
	defer func() { l.guards = outer }()
	if guard.Kind != Const {
		l.guards = append(slices.Clip(outer), guard)
	}
	return lower()
}

// enter opens a loop and returns its index.
func (l *lowerer) enter(name string, first, last *Node, at parse.Span) *Node {
	if len(l.open) == MaxLoopDepth {
		l.fail(at, "loops nest more than %d deep, which is the limit", MaxLoopDepth)
	}
	l.loops++
	loop := &Loop{Name: name, First: first, Last: last, ID: l.loops, Depth: len(l.open) + 1}
	l.open, l.unmeasured = append(l.open, loop), append(l.unmeasured, placedLoop{loop, at})
	return l.intern(key{Kind: Index, Over: loop})
}

func (l *lowerer) rowCount() int {
	for _, column := range l.Columns {
		return len(column)
	}
	return 0
}

// iterate calls body with each index of a short loop, or once with the index node of a long one.
func (l *lowerer) iterate(n *parse.Node, body func(index *Node)) {
	name, first, last := "", l.Const(1), l.Const(float64(l.rowCount()))
	if len(n.Args) > 1 {
		name, first, last = n.Args[0].Name, l.folded(l.number(n.Args[1])), l.folded(l.number(n.Args[2]))
	} else if l.Columns == nil {
		if n.Name == "min" || n.Name == "max" {
			l.lack(parse.Data, n.Span, "write %s FORMULA, without brackets, to search; as a function %[1]s needs two or more arguments, a range, or data to run over", n.Name)
		}
		l.lack(parse.Data, n.Span, "%s needs a range, as in %[1]s(i in 1..n, x[i]), or data to run over", n.Name)
	}
	for k, end := range []*Node{first, last} {
		if end.Active {
			l.lack(parse.Value, n.Args[k+1].Span, "a range cannot depend on a variable; write let n = 10; in front, or define it")
		}
	}
	run := func(index *Node) {
		if len(n.Args) > 1 {
			defer l.bind(name, value{node: index})()
		} else {
			defer func(outer *Node) { l.row = outer }(l.row)
			l.row = index
		}
		body(index)
	}
	if first.Kind == Const && last.Kind == Const {
		from, to := l.integer(first.Value(), n.Span, "a range"), l.integer(last.Value(), n.Span, "a range")
		if length := to - from + 1; length <= 0 ||
			length <= l.mode.Unroll && (l.mode.Budget > 0 || isInnermost(n)) && (name != "" || !l.mode.PerRow) {
			l.spend(max(length, 0), n.Span)
			for i := from; i <= to; i++ {
				run(l.Const(float64(i)))
			}
			return
		}
	}
	index := l.enter(name, first, last, n.Span)
	l.guarded(l.Apply(op.LessEqual, first, last), func() *Node { run(index); return nil })
	l.open = l.open[:len(l.open)-1]
}

func isInnermost(loop *parse.Node) bool {
	innermost := loop.Name != "for"
	loop.Args[len(loop.Args)-1].Walk(func(n *parse.Node) bool {
		innermost = innermost && n.Kind != parse.Loop
		return innermost
	})
	return innermost
}

func (l *lowerer) reduction(n *parse.Node) *Node {
	kind, signed := Sum, func(n *Node) *Node { return n }
	switch n.Name {
	case "prod":
		kind = Product
	case "max":
		kind = Largest
	case "min":
		kind, signed = Largest, func(n *Node) *Node { return l.Apply(op.Neg, n) }
	}
	total, count := l.Const(kind.Identity()), l.Const(0)
	l.iterate(n, func(index *Node) {
		body := signed(l.number(n.Args[len(n.Args)-1]))
		if index.Kind == Const {
			if !count.Is(0) {
				body = l.Apply(kind.Op(), total, body)
			}
			total, count = body, l.Const(count.Value()+1)
			return
		}
		loop := index.Loop
		if outer := (body.indices | loop.First.indices | loop.Last.indices) &^ (1 << loop.Depth); outer != 0 {
			loop.Parent = l.open[bits.Len32(outer)-2]
		}
		total, count = l.Reduce(kind, loop, body), l.Count(loop)
	})
	if total = signed(total); n.Name == "mean" {
		total = l.apply(op.Div, n, total, count)
	} else if kind == Largest && count.Is(0) {
		l.fail(n.Span, "the range is empty, so it has no %s", n.Name)
	}
	if !total.Active && total.Kind != Const && total.Loop == nil && !l.exact &&
		(len(l.open) == 0 || len(l.open) == 1 && l.mode.PerRow) {
		l.settle()
		return l.Const(l.walker.Value(total))
	}
	return total
}
