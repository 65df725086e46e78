package matrix

import (
	"slices"

	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file turns trees into expressions, whose shapes are still to be found.

// IsNeeded reports whether some trees, or the definitions that they use, have any matrix notation.
func (c Context) IsNeeded(trees ...*parse.Node) (needed bool) {
	tables, seen := map[string]bool{}, map[string]bool{}
	var visit func(n *parse.Node) bool
	visitValue := func(n *parse.Node) { // where a table is in its place
		if n.Kind != parse.List {
			n.Walk(visit)
		}
	}
	visit = func(n *parse.Node) bool {
		switch d := c.Definitions[n.Name]; {
		case n.Kind == parse.Let:
			tables[n.Name] = n.Args[0].Kind == parse.List
			visitValue(n.Args[0])
			n.Args[1].Walk(visit)
			return false
		case n.Kind == parse.Index:
			if base, d := n.Args[0], c.Definitions[n.Args[0].Name]; base.Kind != parse.Name {
				visitValue(base)
			} else if d != nil && !seen[base.Name+"[]"] {
				seen[base.Name+"[]"] = true
				visitValue(d.Body)
			}
			for _, index := range n.Args[1:] {
				index.Walk(visit)
			}
			return false
		case d != nil && (n.Kind == parse.Name || n.Kind == parse.Call):
			if !seen[n.Name] && !slices.Contains(c.Variables, n.Name) {
				seen[n.Name] = true
				d.Body.Walk(visit)
			}
		case n.Kind == parse.Name:
			needed = needed || tables[n.Name] || c.Shapes[n.Name].Size() > 1
		case n.Kind == parse.Call:
			needed = needed || parse.IsMatrixFunction(n.Name)
		default:
			needed = needed || n.Kind == parse.Transpose || n.Kind == parse.List || n.Kind == parse.Mul && n.Name == parse.ArrayProduct ||
				n.Kind == parse.Mul && hasPowerT(n.Args[0]) && c.isTFree(trees)
		}
		return !needed
	}
	for _, tree := range trees {
		tree.Walk(visit)
	}
	return needed
}

// isPowerT reports whether a tree has the form of A^T, A^-T or 1^T.
func isPowerT(n *parse.Node) bool {
	if n.Kind != parse.Pow {
		return false
	}
	base, exponent := n.Args[0], n.Args[1]
	if exponent.Kind == parse.Neg && isCapital(base.Name) {
		exponent = exponent.Args[0]
	}
	return exponent.Kind == parse.Name && exponent.Name == "T" && (base.Kind != parse.Number || base.Value == 1) && base.Name != "e"
}

// hasPowerT reports whether a factor ends with one.
func hasPowerT(n *parse.Node) bool {
	return isPowerT(n) || (n.Kind == parse.Mul || n.Kind == parse.Neg) && hasPowerT(n.Args[len(n.Args)-1])
}

// isTFree reports whether T has no other use than in the likes of A^T.
func (c Context) isTFree(trees []*parse.Node) bool {
	_, isColumn := c.Columns["T"]
	_, hasShape := c.Shapes["T"]
	isFree := !isColumn && !hasShape && c.Definitions["T"] == nil
	var visit func(n *parse.Node) bool
	visit = func(n *parse.Node) bool {
		if isPowerT(n) {
			n.Args[0].Walk(visit)
			return false
		}
		isFree = isFree && n.Name != "T"
		return isFree
	}
	for _, tree := range trees {
		tree.Walk(visit)
	}
	return isFree
}

type builder struct {
	Context
	all         []*Expr // arguments before their users
	numbers     []*Expr // those that must be numbers
	objective   *Expr   // the same, but with a fault of its own; may be nil
	other       *Expr   // a formula that has the shape wanted, where its parts leave that open; may be nil
	wanted      Shape
	scope       map[string]*Expr
	variables   map[string]*Expr
	definitions map[string]*Expr
	indexed     map[*Expr]bool
	taken       map[string]bool
	expanding   []string
	isTFree     bool
	isClosed    bool // every variable has its shape already
}

func newBuilder(c Context, trees []*parse.Node) *builder {
	return &builder{Context: c, scope: map[string]*Expr{}, variables: map[string]*Expr{}, definitions: map[string]*Expr{},
		indexed: map[*Expr]bool{}, taken: map[string]bool{}, isTFree: c.isTFree(trees)}
}

func (b *builder) add(op Op, source *parse.Node, args ...*Expr) *Expr {
	const most = 1_000_000 // definitions that call each other twice can double at each level
	if len(b.all) > most {
		fail(source, "the formula has more than %d parts once its definitions are expanded, which is the limit with matrices", most)
	}
	e := &Expr{Op: op, Name: source.Name, Args: args, Source: source}
	if op == Leaf || op == Counter {
		e.Shape = Scalar
	}
	b.all = append(b.all, e)
	return e
}

func (b *builder) each(trees []*parse.Node) (list []*Expr) {
	for _, tree := range trees {
		list = append(list, b.build(tree))
	}
	return list
}

// within builds a tree in which a name has a meaning.
func (b *builder) within(name string, meaning *Expr, tree *parse.Node) *Expr {
	defer func(outer *Expr) { b.scope[name] = outer }(b.scope[name])
	b.scope[name] = meaning
	return b.build(tree)
}

func (b *builder) build(n *parse.Node) *Expr {
	switch {
	case n.Kind == parse.Number:
		return b.add(Leaf, n)
	case n.Kind == parse.Name:
		return b.name(n)
	case n.Kind == parse.Let:
		return b.within(n.Name, b.add(Named, n, b.build(n.Args[0])), n.Args[1])
	case n.Kind == parse.List:
		return b.list(n)
	case n.Kind == parse.Index:
		e := b.add(Index, n, b.each(n.Args)...)
		b.indexed[e.Args[0]], b.numbers = true, append(b.numbers, e.Args[1:]...)
		return e
	case n.Kind == parse.Transpose || isPowerT(n) && b.isTFree:
		return b.transpose(n)
	case n.Kind == parse.Mul && n.Name != parse.Entrywise:
		return b.add(Product, n, b.each(n.Args)...)
	case n.Kind == parse.Loop && len(n.Args) == 1:
		return b.add(Call, n, b.build(n.Args[0]))
	case n.Kind == parse.Loop:
		counter, ends := b.add(Counter, n.Args[0]), b.each(n.Args[1:3])
		b.numbers = append(b.numbers, ends...)
		return b.add(Loop, n, counter, ends[0], ends[1], b.within(counter.Name, counter, n.Args[3]))
	case n.Kind == parse.Call && b.Definitions[n.Name] != nil && b.Definitions[n.Name].Parameters != nil:
		return b.expand(n, b.Definitions[n.Name])
	case n.Kind == parse.Call && (n.Name == "eye" || n.Name == "ones"):
		return b.constant(n)
	case n.Kind == parse.Call && parse.IsMatrixFunction(n.Name):
		return b.whole(Call, n, b.each(n.Args)...)
	}
	return b.add(Entrywise, n, b.each(n.Args)...)
}

func (b *builder) transpose(n *parse.Node) *Expr {
	base := b.build(n.Args[0])
	switch {
	case base.Op == Leaf && base.Source.Value == 1: // as many ones as its place needs
		base = b.add(Call, &parse.Node{Name: "ones", Span: n.Span})
		base.Columns = 1
	case base.Op == Leaf && base.Name == "e":
		fail(base.Source, "e is Euler's number here; write ones(n) for a vector of ones, or choose another name")
	case n.Kind == parse.Pow && n.Args[1].Kind == parse.Neg:
		base = b.whole(Call, &parse.Node{Kind: parse.Call, Name: "inv", Span: n.Span}, base)
	}
	return b.whole(Transpose, n, base)
}

// whole adds an operation whose first argument is meant as a vector or a matrix.
func (b *builder) whole(op Op, n *parse.Node, args ...*Expr) *Expr {
	args[0].isMatrix = true
	return b.add(op, n, args...)
}

func (b *builder) name(n *parse.Node) *Expr {
	_, isColumn := b.Columns[n.Name]
	_, hasShape := b.Shapes[n.Name]
	b.taken[n.Name] = true
	switch d := b.Definitions[n.Name]; {
	case b.scope[n.Name] != nil:
		return b.scope[n.Name]
	case slices.Contains(b.Variables, n.Name):
	case d != nil:
		if b.definitions[n.Name] == nil {
			b.definitions[n.Name] = b.expand(n, d)
		}
		return b.definitions[n.Name]
	case isColumn || n.Name == "pi" || n.Name == "e" && !hasShape:
		return b.add(Leaf, n)
	case n.Name == "I" && !hasShape: // the identity, of whatever size its place needs
		e := b.add(Call, n)
		e.Name, e.isMatrix = "eye", true
		return e
	}
	return b.variable(n.Name, n)
}

// expand builds the body of a definition, in a scope of its own. The bare name of a function stands for its body.
func (b *builder) expand(n *parse.Node, d *parse.Formula) *Expr {
	switch {
	case slices.Contains(b.expanding, n.Name):
		fail(n, "%s is defined in terms of itself", n.Name)
	case n.Kind == parse.Call && len(n.Args) != len(d.Parameters):
		fail(n, "%s takes %s, not %d", n.Name, spelling.Count(len(d.Parameters), "argument"), len(n.Args))
	case d.Numbers != nil:
		e := b.add(Table, n)
		e.Shape = Shape{d.Numbers.Rows, d.Numbers.Columns}
		e.indices = max(len(e.Lengths()), 1)
		return e
	}
	inner := map[string]*Expr{}
	for k, parameter := range d.Parameters {
		if n.Kind == parse.Call {
			inner[parameter] = b.build(n.Args[k])
		} else if _, isDefined := b.Definitions[parameter]; isDefined {
			inner[parameter] = b.variable(parameter, n)
		}
	}
	defer func(outer map[string]*Expr) { b.scope, b.expanding = outer, b.expanding[:len(b.expanding)-1] }(b.scope)
	b.scope, b.expanding = inner, append(b.expanding, n.Name)
	body := b.build(d.Body)
	switch {
	case body.Op == Table && body.Source == d.Body:
		body.Name = n.Name
	case d.Parameters == nil:
		return b.add(Named, n, body)
	}
	return body
}

// variable returns the one of a name, even if that is defined.
func (b *builder) variable(name string, at *parse.Node) *Expr {
	if b.variables[name] == nil {
		b.variables[name] = b.add(Variable, &parse.Node{Kind: parse.Name, Name: name, Span: at.Span})
		b.variables[name].Shape = b.Shapes[name]
	}
	return b.variables[name]
}

// list builds a vector or a matrix. One of plain numbers may be large, and is left as it is.
func (b *builder) list(n *parse.Node) *Expr {
	isPlain, depth := true, 0
	n.Walk(func(n *parse.Node) bool {
		isPlain = isPlain && (n.Kind == parse.List || n.Kind == parse.Number || n.Kind == parse.Neg)
		return isPlain
	})
	for first := n; first.Kind == parse.List; first = first.Args[0] {
		depth++
	}
	isRagged := depth > 2 || slices.ContainsFunc(n.Args, func(row *parse.Node) bool {
		return (row.Kind == parse.List) != (depth == 2) || depth == 2 && len(row.Args) != len(n.Args[0].Args)
	})
	if !isPlain && !isRagged {
		return b.add(List, n, b.each(n.Args)...)
	}
	e := b.add(Table, n)
	if e.Shape, e.indices = (Shape{len(n.Args), 1}), depth; isRagged {
		e.indices = -1
	} else if depth == 2 {
		e.Columns = len(n.Args[0].Args)
	}
	return e
}

// constant builds eye(n), ones(n) or ones(m, n).
func (b *builder) constant(n *parse.Node) *Expr {
	sizes := []int{0, 1}
	for k, arg := range b.each(n.Args) {
		size, err := b.Constant(newWriter(b.taken, false).scalar(arg))
		if err != nil {
			panic(failure{err})
		}
		const largest = 1e8 // more than any loop may run
		if sizes[k] = int(size); !(size >= 1 && size <= largest) || float64(sizes[k]) != size {
			fail(n.Args[k], "a size is a whole number from 1 up, and this is %g", size)
		}
	}
	e := b.add(Call, n)
	if e.Shape = (Shape{sizes[0], sizes[1]}); n.Name == "eye" {
		e.Columns = e.Rows
	}
	return e
}
