package parse

import (
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/nadir/nadir/internal/spelling"
)

// This file holds the notation of vectors and matrices. What it means depends on shapes, which are found later.

// The names of a [Mul], a [Div] or a [Pow] that say which kind it is. Without one, the shapes decide.
const (
	Entrywise     = "."
	MatrixProduct = "*"
	ArrayProduct  = "@"     // the same, but as in NumPy a vector in front is a row
	OuterProduct  = "outer" // a column times a row, which only code for arrays needs to know
)

// Numbers is a matrix of plain numbers, row by row.
type Numbers struct {
	Rows, Columns int
	Values        []float64
}

// Table returns the definition of a name as a matrix, from its entries row by row. One row or one column is a vector.
func Table(name string, rows, columns int, entries []float64) *Formula {
	if rows == 1 {
		rows, columns = columns, rows
	}
	return &Formula{Name: name, Body: &Node{Kind: List}, Numbers: &Numbers{rows, columns, entries}}
}

// A MatrixFunction is one of a whole vector or matrix.
type MatrixFunction struct {
	Name, Arguments, Help string

	least, most  int // arguments
	latex, numpy string
}

var matrixFunctions = []MatrixFunction{
	{"norm", "x, p", "length of a vector, or Frobenius's norm; p may be 1, inf or left out; also ||x||", 1, 2, `\left\lVert {x} \right\rVert`, "np.linalg.norm"},
	{"dot", "x, y", "sum of the products of the entries", 2, 2, `\left\langle {x}, {y} \right\rangle`, "np.vdot"},
	{"trace", "A", "sum of the diagonal; also tr", 1, 1, `\operatorname{tr}\left({x}\right)`, "np.trace"},
	{"diag", "x", "the matrix with a vector on its diagonal, or the diagonal of a matrix", 1, 1, "", "np.diag"},
	{"eye", "n", "identity matrix; also I, where its size follows", 1, 1, "I_{{x}}", "np.eye"},
	{"ones", "m, n", "matrix of ones; without n, a vector", 1, 2, `\mathbf{1}`, "np.ones"},
	{"det", "A", "determinant", 1, 1, `\det\left({x}\right)`, "np.linalg.det"},
	{"logdet", "A", "logarithm of the determinant", 1, 1, `\log\det\left({x}\right)`, "(lambda A: np.log(np.linalg.det(A)))"},
	{"inv", "A", "inverse; also A^-1", 1, 1, `\left({x}\right)^{-1}`, "np.linalg.inv"},
	{"softmax", "x", "exp(x)/sum(exp(x))", 1, 1, "", "scipy.special.softmax"},
	{"logsumexp", "x", "log(sum(exp(x)))", 1, math.MaxInt, "", "scipy.special.logsumexp"},
}

// MatrixFunctions lists them.
func MatrixFunctions() []MatrixFunction { return slices.Clone(matrixFunctions) }

func matrixFunction(name string) *MatrixFunction {
	if k := slices.IndexFunc(matrixFunctions, func(f MatrixFunction) bool { return f.Name == name }); k >= 0 {
		return &matrixFunctions[k]
	}
	return nil
}

// IsMatrixFunction reports whether a name is that of one.
func IsMatrixFunction(name string) bool { return matrixFunction(name) != nil }

func (c *converter) matrixCall(call *Node, at ast.Node, args []ast.Node) *Node {
	if f := matrixFunction(call.Name); len(args) < f.least || len(args) > f.most {
		return c.fail(at, "%s takes %s, not %d", f.Name, spelling.Count(f.least, "argument"), len(args))
	}
	if call.Args = c.numbers(args); call.Name == "logsumexp" && len(args) > 1 {
		call.Args = []*Node{c.node(List, at, call.Args...)}
	}
	return call
}

// insideDoubleBars returns what ||...|| holds, if a call is that, and otherwise nil.
func (c *converter) insideDoubleBars(n *ast.CallNode) ast.Node {
	isBars := func(n *ast.CallNode) bool { return c.token(n.Callee).Variant == '|' }
	if inner, ok := n.Arguments[0].(*ast.CallNode); ok && isBars(n) && isBars(inner) {
		return inner.Arguments[0]
	}
	return nil
}

// matrixPostfix converts a transpose, or the subscript of a norm.
func (c *converter) matrixPostfix(sign token, n *ast.MemberNode) *Node {
	base := c.number(n.Node)
	switch {
	case sign.Is("'") && sign.Value < 0:
		return c.node(Transpose, n.Property, &Node{Kind: Call, Name: "inv", Args: []*Node{base}, Span: base.Span})
	case sign.Is("'"):
		return c.node(Transpose, n.Property, base)
	case base.Name != "norm":
		return c.fail(n.Property, "only a name or a norm takes a subscript, as in ||x||_1")
	case sign.Value != 0:
		base.Args = append(base.Args, &Node{Kind: Number, Value: sign.Value, Span: Span(sign.Span)})
	}
	return base
}

// matrixOperator prints a product or a quotient that has a name.
func (p *printer) matrixOperator(n *Node) {
	if n.Name == OuterProduct && p.format == NumPy {
		row := n.Args[1]
		if row.Kind == Transpose {
			row = row.Args[0]
		}
		p.template("np.outer({x}, {y})", []*Node{n.Args[0], row})
		return
	}
	// Where kinds of product meet, brackets save the reader from having to know that they bind alike.
	level := productLevel
	if left := n.Args[0]; (left.Kind == Mul || left.Kind == Div) && left.Name != "" && (left.Name == Entrywise) != (n.Name == Entrywise) || left.Kind == Div && p.format != LaTeX {
		level = signLevel
	}
	p.print(n.Args[0], level)
	switch {
	case n.Name == ArrayProduct:
		p.WriteString(p.pick(" @ ", " ", "*", " @ "))
	case n.Name != Entrywise:
		p.WriteString(p.pick("*", " ", "*", " @ "))
	case n.Kind == Mul:
		p.WriteString(p.pick(" .* ", ` \odot `, "*", "*"))
	default:
		p.WriteString(p.pick(" ./ ", ` \oslash `, "/", "/"))
	}
	p.operand(n.Args[1], signLevel)
}

func (p *printer) transpose(n *Node) {
	if p.format == LaTeX && n.Args[0].Kind == Call && n.Args[0].Name == "inv" {
		p.print(n.Args[0].Args[0], atomLevel)
		p.WriteString(`^{-\top}`)
		return
	}
	p.print(n.Args[0], atomLevel)
	p.WriteString(p.pick("'", `^{\top}`, "'", ".T"))
}

func (p *printer) matrixCall(n *Node, f *MatrixFunction) {
	switch {
	case p.format == NumPy && n.Name == "ones" && len(n.Args) == 2 && n.Args[0].Value != 1:
		p.template("np.ones(({x}, {y}))", n.Args)
	case p.format == NumPy && n.Name == "ones":
		p.template("np.ones({x})", n.Args[len(n.Args)-1:]) // a row is a plain array too
	case p.format == NumPy:
		p.WriteString(f.numpy + "(")
		p.join(n.Args, ", ", orLevel)
		p.WriteString(")")
	case f.latex == "":
		p.template(`\operatorname{`+f.Name+`}\left({x}\right)`, n.Args)
	case n.Name == "inv" && n.Args[0].Kind == Name:
		p.template("{x}^{-1}", n.Args)
	case n.Name == "norm" && len(n.Args) == 2:
		p.template(f.latex+"_{{y}}", n.Args)
	default:
		p.template(f.latex, n.Args)
	}
}
