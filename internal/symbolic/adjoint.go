package symbolic

import (
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/internal/op"
	"github.com/nadir/nadir/parse"
)

// This file differentiates in matrix notation, as backpropagation does on paper (Giles, 2008). Functions of
// single entries take their slopes from the table of primitives, so only the rules for whole matrices are here.

// A MatrixForm holds derivatives in matrix notation.
type MatrixForm struct {
	By   map[string]*parse.Node // each variable, in its shape
	Lets []*parse.Node          // of the names that they may use, other than tables; these have no bodies
}

// InMatrixForm differentiates a formula. It keeps the names of some lets, and of definitions.
// The form is empty if the formula has what the notation lacks, such as an index or a loop.
func InMatrixForm(formula *matrix.Expr, lets []*parse.Node) (form MatrixForm) {
	g := &Gradient{algebra: newAlgebra(), taken: map[string]bool{"e": true, "pi": true}, tidied: map[*expr]*expr{}}
	b := &backpropagation{matrices: &matrices{g, map[string]matrix.Shape{}, map[*expr]matrix.Shape{}}, lets: lets,
		values: map[*matrix.Expr]*expr{}, names: map[*matrix.Expr]*expr{}, varies: map[*matrix.Expr]bool{}}
	if b.value(formula); b.isBeyond {
		return form
	}
	adjoints, derivatives := map[*matrix.Expr][]*expr{formula: {b.one}}, map[string]*parse.Node{}
	for _, e := range slices.Backward(b.order) {
		slices.Reverse(adjoints[e]) // into the order of the formula
		adjoint := b.add(adjoints[e]...)
		if e.Op == matrix.Variable {
			derivative := b.grouped(b.polish(adjoint), e.Shape)
			if derivative != b.zero {
				derivative = b.full(derivative, e.Shape)
			}
			derivatives[e.Name], _ = b.spell(b.write(derivative, nil))
		} else if of, isSquare := e.IsSquaredNorm(); isSquare {
			adjoints[of] = append(adjoints[of], b.mul(b.integer(2), adjoint, b.value(of)))
		} else if e.Op == matrix.Named && b.names[e.Args[0]] == nil {
			b.names[e.Args[0]], adjoints[e.Args[0]] = b.value(e), append(adjoints[e.Args[0]], adjoint)
		} else {
			for k, arg := range slices.Backward(e.Args) {
				if b.varies[arg] && adjoint != b.zero {
					adjoints[arg] = append(adjoints[arg], b.pull(e, k, adjoint))
				}
			}
		}
	}
	if b.isBeyond {
		return form
	}
	for _, e := range b.order {
		if e.Op == matrix.Named && b.value(e) != b.value(e.Args[0]) {
			value, _ := b.spell(b.write(b.full(b.value(e.Args[0]), e.Shape), nil))
			form.Lets = append(form.Lets, node(parse.Let, e.Name, value))
		}
	}
	form.By = derivatives
	return form
}

type backpropagation struct {
	*matrices
	lets     []*parse.Node
	values   map[*matrix.Expr]*expr
	names    map[*matrix.Expr]*expr // what a value goes by, if a let has it
	varies   map[*matrix.Expr]bool
	order    []*matrix.Expr // arguments before their users
	isBeyond bool           // the notation
}

func (b *backpropagation) beyond() *expr {
	b.isBeyond = true
	return b.one
}

func (b *backpropagation) value(e *matrix.Expr) *expr {
	if b.values[e] == nil {
		var args []*expr
		for _, arg := range e.Args {
			args, b.varies[e] = append(args, b.value(arg)), b.varies[e] || b.varies[arg]
		}
		if b.values[e], b.order = b.one, append(b.order, e); !b.isBeyond {
			b.values[e], b.varies[e] = b.computed(e, args), b.varies[e] || e.Op == matrix.Variable
		}
	}
	return b.values[e]
}

func (b *backpropagation) computed(e *matrix.Expr, args []*expr) *expr {
	switch isKept := e.Source.Kind == parse.Name || slices.Contains(b.lets, e.Source); {
	case e.Op == matrix.Leaf && e.Source.Kind == parse.Number:
		return b.decimal(min(e.Source.Value, 1e308)) // the order of a norm may be infinite
	case e.Op == matrix.Leaf && e.Name == "pi":
		return b.Pi()
	case e.Op == matrix.Leaf && e.Name == "e":
		return b.call("exp", b.one)
	case e.Op == matrix.Variable || e.Op == matrix.Table && e.Name != "" || e.Op == matrix.Named && isKept:
		return b.atom(e.Name, e.Shape)
	case e.Op == matrix.Table:
		return b.atom(e.Source.String(), e.Shape)
	case e.Op == matrix.Named:
		return args[0]
	case e.Op == matrix.Transpose:
		return b.transpose(args[0])
	case e.Op == matrix.Product:
		return b.times(args[0], e.Args[0].Shape, args[1], e.Args[1].Shape)
	case e.Op == matrix.Call:
		return b.called(e, args)
	case e.Op != matrix.Entrywise:
	case e.Source.Kind == parse.Add:
		return b.add(args...)
	case e.Source.Kind == parse.Pow && e.Args[0].Op == matrix.Leaf && e.Args[0].Name == "e":
		return b.call("exp", args[1])
	case primitive(e) != nil:
		return b.Apply(primitive(e), args...)
	}
	return b.beyond()
}

// primitive returns the one that an entrywise expression applies, or nil.
func primitive(e *matrix.Expr) *op.Op {
	o := map[parse.Kind]*op.Op{parse.Neg: op.Neg, parse.Mul: op.Mul, parse.Div: op.Div, parse.Pow: op.Pow, parse.Call: op.Named(e.Name)}[e.Source.Kind]
	if o == nil || o.Arity() != len(e.Args) {
		return nil
	}
	return o
}

func (b *backpropagation) called(e *matrix.Expr, args []*expr) *expr {
	switch e.Name {
	case "eye":
		return b.eye(e.Rows)
	case "ones":
		return b.one
	}
	switch shape := e.Args[0].Shape; e.Name {
	case "sum":
		return b.total(args[0], shape)
	case "dot":
		return b.total(b.mul(args...), shape)
	case "prod", "min", "max":
		return b.beyond()
	default:
		if args[0] = b.full(args[0], shape); b.shapeOf(args[0]) == matrix.Scalar || e.Name == "norm" && e.Order() != 1 && e.Order() != 2 {
			return b.beyond()
		}
	}
	return b.whole(e.Name, e.Shape, args...)
}

// result returns the value of e, by the user's name for it if it has one.
func (b *backpropagation) result(e *matrix.Expr) *expr {
	if name := b.names[e]; name != nil {
		return name
	}
	return b.value(e)
}

// pull returns what an adjoint of e, which is the derivative by e, adds to that of argument k.
func (b *backpropagation) pull(e *matrix.Expr, k int, adjoint *expr) *expr {
	arg := e.Args[k]
	switch e.Op {
	case matrix.Named:
		return adjoint
	case matrix.Transpose:
		return b.transpose(adjoint)
	case matrix.Call:
		return b.pullCall(e, k, adjoint)
	case matrix.Product:
		other := e.Args[1-k]
		switch flipped := b.transpose(b.value(other)); {
		case other.Shape == matrix.Scalar || arg.Shape == matrix.Scalar:
			adjoint = b.mul(adjoint, b.value(other))
		case k == 0:
			return b.times(adjoint, e.Shape, flipped, other.Transposed())
		default:
			return b.times(flipped, other.Transposed(), adjoint, e.Shape)
		}
	default:
		adjoint = b.mul(adjoint, b.slope(e, k))
	}
	if arg.Shape != e.Shape { // a number that stood for every entry
		return b.total(adjoint, e.Shape)
	}
	return adjoint
}

// slope returns that of an entrywise expression by argument k.
func (b *backpropagation) slope(e *matrix.Expr, k int) *expr {
	f := b.result(e)
	switch {
	case e.Source.Kind == parse.Add:
		return b.one
	case e.Source.Kind == parse.Pow && e.Args[0].Op == matrix.Leaf && e.Args[0].Name == "e":
		return f
	case e.Name == "tanh": // the forms in which networks are taught
		return b.sub(b.one, b.pow(f, b.integer(2)))
	case e.Name == "sigmoid":
		return b.mul(f, b.sub(b.one, f))
	}
	return graph.Slope(b, primitive(e), k, b.value(e.Args[0]), b.value(e.Args[len(e.Args)-1]), f)
}

func (b *backpropagation) pullCall(e *matrix.Expr, k int, adjoint *expr) *expr {
	shape, x, f := e.Args[k].Shape, b.value(e.Args[k]), b.result(e)
	inverse := func() *expr { return b.transpose(b.whole("inv", shape, b.full(x, shape))) }
	switch e.Name {
	case "sum":
		return adjoint
	case "mean":
		return b.mul(adjoint, b.pow(b.integer(int64(shape.Size())), b.minusOne))
	case "dot":
		return b.mul(adjoint, b.value(e.Args[1-k]))
	case "trace":
		return b.mul(adjoint, b.eye(shape.Rows))
	case "norm":
		if e.Order() == 1 {
			return b.mul(adjoint, b.call("sign", x))
		}
		return b.mul(adjoint, x, b.pow(f, b.minusOne))
	case "det":
		return b.mul(adjoint, f, inverse())
	case "logdet":
		return b.mul(adjoint, inverse())
	case "inv":
		return b.neg(b.times(b.times(b.transpose(f), shape, adjoint, shape), shape, b.transpose(f), shape))
	case "logsumexp":
		if !shape.IsVector() {
			return b.mul(adjoint, b.call("exp", b.sub(x, f)))
		}
		return b.mul(adjoint, b.whole("softmax", shape, b.full(x, shape)))
	case "softmax":
		weighted := b.mul(f, adjoint)
		return b.sub(weighted, b.mul(f, b.total(weighted, shape)))
	case "diag":
		if shape.Rows > 1 && shape.Columns == 1 || !shape.IsVector() {
			return b.whole("diag", shape, b.full(adjoint, e.Shape))
		}
	}
	return b.beyond()
}

// Number, Pi and Apply make the algebra one in which the table's slopes can be worked out.

func (a *algebra) Number(x float64) *expr { return a.decimal(x) }
func (a *algebra) Pi() *expr              { return a.intern(expr{kind: constant, name: "pi"}) }

func (a *algebra) Apply(o *op.Op, args ...*expr) *expr {
	switch o {
	case op.Add:
		return a.add(args...)
	case op.Neg:
		return a.neg(args[0])
	case op.Mul, op.Chain:
		return a.mul(args...)
	case op.Div:
		return a.mul(args[0], a.pow(args[1], a.minusOne))
	case op.Pow:
		return a.pow(args[0], a.add(args[1]))
	}
	return a.call(o.Name, args...)
}
