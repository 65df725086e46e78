package symbolic

import (
	"slices"

	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/parse"
)

// This file extends the normal form to vectors and matrices. Its sums and products then work entry by
// entry, where a number stands for every entry, and so keep all their laws. What does not commute is a call.

// The calls that are operators.
const (
	chained    = "@" // the matrix product of all its arguments
	transposed = "'"
)

// A matrices is an algebra that knows shapes.
type matrices struct {
	*Gradient
	atoms  map[string]matrix.Shape
	shapes map[*expr]matrix.Shape
}

func (m *matrices) atom(name string, shape matrix.Shape) *expr {
	m.atoms[name], m.taken[name] = shape, true
	return m.intern(expr{kind: entry, name: name})
}

// whole returns a function of whole matrices.
func (m *matrices) whole(name string, shape matrix.Shape, args ...*expr) *expr {
	e := m.intern(expr{kind: call, name: name, args: args})
	m.shapes[e] = shape
	return e
}

func (m *matrices) shapeOf(e *expr) matrix.Shape {
	shape, known := m.shapes[e]
	if !known {
		if shape = matrix.Scalar; e.kind == entry {
			shape = m.atoms[e.name]
		}
		for _, arg := range e.args {
			if own := m.shapeOf(arg); own != matrix.Scalar {
				shape = own
			}
		}
		m.shapes[e] = shape
	}
	return shape
}

func (m *matrices) ones(s matrix.Shape) *expr {
	if s.Columns == 1 {
		return m.whole("ones", s, m.integer(int64(s.Rows)))
	}
	return m.whole("ones", s, m.integer(int64(s.Rows)), m.integer(int64(s.Columns)))
}

func (m *matrices) eye(n int) *expr {
	return m.whole("eye", matrix.Shape{Rows: n, Columns: n}, m.integer(int64(n)))
}

// full returns e in a shape, if it is a number that stands for all the entries.
func (m *matrices) full(e *expr, s matrix.Shape) *expr {
	if s != matrix.Scalar && m.shapeOf(e) == matrix.Scalar {
		return m.mul(e, m.ones(s))
	}
	return e
}

// split parts e, of a shape, into a number and the rest, both tidied.
func (m *matrices) split(e *expr, s matrix.Shape) (scale, rest *expr) {
	e = m.full(m.grouped(m.polish(e), s), s)
	scales, others := []*expr{m.number(e.coefficient())}, []*expr(nil)
	for _, factor := range e.factors() {
		if factor.kind == sum && m.shapeOf(factor) != matrix.Scalar {
			content := m.content(factor)
			scales, factor = append(scales, content), m.rebuild(factor, func(term *expr) *expr { return m.mul(term, m.pow(content, m.minusOne)) })
		}
		if m.shapeOf(factor) == matrix.Scalar {
			scales = append(scales, factor)
		} else {
			others = append(others, factor)
		}
	}
	rest = m.mul(others...)
	return m.mul(append(scales, m.number(rest.coefficient()))...), m.full(m.scaled(whole(1), rest.factors()), s)
}

func links(e *expr) []*expr {
	if e.isCall(chained) {
		return e.args
	}
	return []*expr{e}
}

// times is the product of two matrices of some shapes.
func (m *matrices) times(x *expr, left matrix.Shape, y *expr, right matrix.Shape) *expr {
	if left == matrix.Scalar || right == matrix.Scalar || x == m.zero || y == m.zero {
		return m.mul(x, y)
	}
	a, x := m.split(x, left)
	b, y := m.split(y, right)
	return m.mul(a, b, m.chainOf(slices.Concat(links(x), links(y))))
}

func (m *matrices) chainOf(factors []*expr) *expr {
	shape := matrix.Shape{Rows: m.shapeOf(factors[0]).Rows, Columns: m.shapeOf(factors[len(factors)-1]).Columns}
	switch factors = slices.DeleteFunc(slices.Clone(factors), func(e *expr) bool { return e.isCall("eye") }); {
	case len(factors) == 0:
		return m.eye(shape.Rows)
	case len(factors) == 1:
		return factors[0]
	case shape != matrix.Scalar:
		return m.whole(chained, shape, factors...)
	}
	// A number is its own transpose; the form that was met first is kept.
	first, second := m.whole(chained, shape, factors...), m.whole(chained, shape, m.reversed(factors)...)
	if second.id < first.id {
		return second
	}
	return first
}

func (m *matrices) reversed(factors []*expr) (list []*expr) {
	for _, factor := range slices.Backward(factors) {
		list = append(list, m.transpose(factor))
	}
	return list
}

// transpose goes inside sums and functions where that leaves fewer marks: in rows, which are mostly transposed columns.
func (m *matrices) transpose(e *expr) *expr {
	shape := m.shapeOf(e)
	hasMark := func(e *expr) bool {
		return slices.ContainsFunc(e.factors(), func(f *expr) bool { return f.isCall(transposed) || f.isCall(chained) })
	}
	shaped := slices.DeleteFunc(slices.Clone(e.args), func(arg *expr) bool { return m.shapeOf(arg) == matrix.Scalar })
	switch {
	case shape == matrix.Scalar || e.isCall("eye") || e.isCall("diag") && shape.Columns > 1:
		return e
	case e.isCall(transposed):
		return e.args[0]
	case e.isCall(chained):
		return m.chainOf(m.reversed(e.args))
	case e.isCall("ones"):
		return m.ones(shape.Transposed())
	case e.kind == entry || e.kind == call && parse.IsMatrixFunction(e.name):
	case shape.Rows == 1 || e.kind == product && len(shaped) == 1 || shape.Columns > 1 && e.kind == sum && slices.ContainsFunc(e.args, hasMark):
		return m.rebuild(e, m.transpose)
	}
	return m.whole(transposed, shape.Transposed(), e)
}

// total adds the entries of e, of a shape.
func (m *matrices) total(e *expr, s matrix.Shape) *expr {
	if e = m.polish(e); m.shapeOf(e) == matrix.Scalar {
		return m.mul(m.integer(int64(s.Size())), e)
	}
	scale, rest := m.split(e, s)
	factors := rest.factors()
	switch base, exponent := m.baseAndExponent(rest); {
	case rest.isCall("softmax"):
		return scale
	case s.Columns == 1 && len(factors) == 2 && factors[0].kind != power && factors[1].kind != power:
		return m.mul(scale, m.chainOf(slices.Concat(links(m.transpose(factors[0])), links(factors[1]))))
	case s.Columns == 1 && exponent.kind == number && exponent.value.is(2):
		return m.mul(scale, m.chainOf(slices.Concat(links(m.transpose(base)), links(base))))
	}
	return m.mul(scale, m.whole("sum", matrix.Scalar, rest))
}

// grouped takes out the factor that matrix products in a sum have in common, at either end: A*x + A'*x is (A + A')*x.
func (m *matrices) grouped(e *expr, s matrix.Shape) *expr {
	if e.kind != sum || len(e.args) > trialLimit || s == matrix.Scalar {
		return e
	}
	chainIn := func(term *expr) *expr {
		shaped := slices.DeleteFunc(slices.Clone(term.factors()), func(f *expr) bool { return m.shapeOf(f) == matrix.Scalar })
		if len(shaped) == 1 && shaped[0].isCall(chained) {
			return shaped[0]
		}
		return nil
	}
	for _, fromRight := range []bool{false, true} {
		cut := func(chain *expr) (end *expr, rest []*expr) {
			if last := len(chain.args) - 1; fromRight {
				return chain.args[last], chain.args[:last]
			}
			return chain.args[0], chain.args[1:]
		}
		for _, model := range e.args {
			if chainIn(model) == nil {
				continue
			}
			common, _ := cut(chainIn(model))
			var inside, outside []*expr
			for _, term := range e.args {
				if chain := chainIn(term); chain == nil {
					outside = append(outside, term)
				} else if end, rest := cut(chain); end != common {
					outside = append(outside, term)
				} else {
					inside = append(inside, m.mul(term, m.pow(chain, m.minusOne), m.chainOf(rest)))
				}
			}
			own := m.shapeOf(common)
			if len(inside) > 1 && fromRight {
				return m.grouped(m.add(append([]*expr{m.times(m.add(inside...), matrix.Shape{Rows: s.Rows, Columns: own.Rows}, common, own)}, outside...)...), s)
			} else if len(inside) > 1 {
				return m.grouped(m.add(append([]*expr{m.times(common, own, m.add(inside...), matrix.Shape{Rows: own.Columns, Columns: s.Columns})}, outside...)...), s)
			}
		}
	}
	return e
}

// spell gives a written tree the operators that its shapes call for, and returns its shape.
func (m *matrices) spell(n *parse.Node) (*parse.Node, matrix.Shape) {
	if n.Kind == parse.Let {
		value, shape := m.spell(n.Args[0])
		m.atoms[n.Name] = shape
		body, shape := m.spell(n.Args[1])
		return node(parse.Let, n.Name, value, body), shape
	}
	spelled, shape, shapes := *n, matrix.Scalar, make([]matrix.Shape, len(n.Args))
	spelled.Args = make([]*parse.Node, len(n.Args))
	for k, arg := range n.Args {
		if spelled.Args[k], shapes[k] = m.spell(arg); shapes[k] != matrix.Scalar {
			shape = shapes[k]
		}
	}
	switch args := spelled.Args; {
	case n.Kind == parse.Name && n.Name != "pi":
		shape = m.atoms[n.Name]
	case n.Kind == parse.Mul && shapes[0] == matrix.Scalar && shapes[1] != matrix.Scalar:
		return scaledBy(args[0], args[1]), shape
	case n.Kind == parse.Mul && shapes[0] != matrix.Scalar && shapes[1] == matrix.Scalar:
		return scaledBy(args[1], args[0]), shape
	case n.Kind == parse.Pow && shape != matrix.Scalar, (n.Kind == parse.Mul || n.Kind == parse.Div) && shapes[1] != matrix.Scalar:
		spelled.Name = parse.Entrywise
	case n.Kind == parse.Call:
		return spellCall(&spelled, shape, shapes)
	}
	return &spelled, shape
}

// scaledBy puts a number at the front of a product, after any that is there.
func scaledBy(scale, n *parse.Node) *parse.Node {
	switch {
	case n.Kind != parse.Mul:
		return node(parse.Mul, "", scale, n)
	case n.Name == "" && n.Args[0].Kind == parse.Number:
		return node(parse.Mul, "", node(parse.Mul, "", n.Args[0], scale), n.Args[1])
	case n.Name == "":
		return node(parse.Mul, "", node(parse.Mul, "", scale, n.Args[0]), n.Args[1])
	}
	return node(parse.Mul, n.Name, scaledBy(scale, n.Args[0]), n.Args[1])
}

func spellCall(n *parse.Node, entrywise matrix.Shape, shapes []matrix.Shape) (*parse.Node, matrix.Shape) {
	first := shapes[0]
	switch size := int(n.Args[0].Value); n.Name {
	case transposed:
		return node(parse.Transpose, "", n.Args[0]), first.Transposed()
	case chained:
		product := n.Args[0]
		for k, factor := range n.Args[1:] {
			operator := parse.MatrixProduct
			if first.Size() == 1 {
				operator = ""
			} else if first.Columns == 1 {
				operator = parse.OuterProduct
			}
			product, first.Columns = node(parse.Mul, operator, product, factor), shapes[k+1].Columns
		}
		return product, first
	case "eye":
		return n, matrix.Shape{Rows: size, Columns: size}
	case "ones":
		return n, matrix.Shape{Rows: size, Columns: max(int(n.Args[len(n.Args)-1].Value)*(len(n.Args)-1), 1)}
	case "diag":
		if first.IsVector() {
			return n, matrix.Shape{Rows: first.Size(), Columns: first.Size()}
		}
		return n, matrix.Shape{Rows: first.Rows, Columns: 1}
	case "sum", "mean":
		return node(parse.Loop, n.Name, n.Args[0]), matrix.Scalar
	case "norm", "trace", "det", "logdet", "logsumexp":
		return n, matrix.Scalar
	}
	return n, entrywise
}
