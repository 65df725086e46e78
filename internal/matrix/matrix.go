// Package matrix gives vectors and matrices their meaning. It reads trees into expressions, infers the
// shapes that were not given, and writes the expressions out as loops over indexed variables, which is all that later steps know.
package matrix

import (
	"maps"
	"strconv"

	"github.com/nadir/nadir/parse"
)

// A Shape is the size of a matrix. A vector has one column, and a number one entry. While it is inferred, 0 is unknown.
type Shape struct{ Rows, Columns int }

// Scalar is the shape of a number.
var Scalar = Shape{1, 1}

func (s Shape) String() string    { return strconv.Itoa(s.Rows) + "x" + strconv.Itoa(s.Columns) }
func (s Shape) Size() int         { return s.Rows * s.Columns }
func (s Shape) Transposed() Shape { return Shape{s.Columns, s.Rows} }
func (s Shape) IsVector() bool    { return s.Rows == 1 || s.Columns == 1 }
func (s Shape) isKnown() bool     { return s.Rows > 0 && s.Columns > 0 }

// Lengths returns the range of each index that a variable of this shape takes.
func (s Shape) Lengths() []int {
	switch {
	case s == Scalar:
		return nil
	case s.Columns == 1:
		return []int{s.Rows}
	}
	return []int{s.Rows, s.Columns}
}

// An Op says what an [Expr] is.
type Op uint8

const (
	Leaf      Op = iota // a number, a constant or a column of data: Source itself
	Counter             // the index of a loop
	Variable            // Name
	Table               // of numbers: the definition Name, or else the list Source
	Named               // a let or a definition: Name for Args[0]
	Entrywise           // the operator or function of Source, of Args; a number among them stands for each entry
	Product             // of two matrices, or of a number and anything
	Transpose           // of Args[0]
	Call                // the function Name of whole matrices; sum, mean, prod, min and max take all entries
	List                // a vector of numbers, or a matrix of rows
	Index               // a member or a row of Args[0]
	Loop                // Source's, over a Counter, first, last and body; or over the data, with the body alone
)

// An Expr is a part of a formula, with its shape. Lets and definitions are shared, so expressions form a graph.
type Expr struct {
	Op
	Name string
	Args []*Expr
	Shape
	Source *parse.Node

	indices  int  // that a table takes; -1 if it is ragged or deeper than a matrix
	isMatrix bool // it is used as one, or as a vector, whatever its size
	isGuess  bool // a variable that is a number only because nothing said otherwise
}

// A Context gives names their meanings.
type Context struct {
	Definitions map[string]*parse.Formula
	Columns     map[string][]float64
	Shapes      map[string]Shape
	Variables   []string // names that are variables even if they are defined
	// Constant returns the value of a tree that has been written out.
	Constant func(*parse.Node) (float64, error)
}

// A Problem is a formula and its constraints, with every shape known.
type Problem struct {
	Formula     *Expr
	Constraints []*Expr
	Shapes      map[string]Shape // of each variable, numbers too

	context Context
	taken   map[string]bool // every name in use
}

// Read finds the shapes in a formula and its constraints. The formula must be a number if isNumber.
func Read(c Context, formula *parse.Node, isNumber bool, constraints []*parse.Node) (p *Problem, err error) {
	defer catch(&err)
	b := newBuilder(c, append([]*parse.Node{formula}, constraints...))
	p = &Problem{Formula: b.build(formula), Shapes: map[string]Shape{}, context: c, taken: b.taken}
	for _, constraint := range constraints {
		p.Constraints = append(p.Constraints, b.build(constraint))
	}
	if isNumber {
		b.objective = p.Formula
	}
	b.infer()
	if isNumber && p.Formula.Shape != Scalar {
		fail(formula, "the formula is %s, and must be one number; take its norm, its sum or one entry", p.Formula.Shape)
	}
	for name, v := range b.variables {
		if v.Shape != Scalar || !b.indexed[v] {
			p.Shapes[name] = v.Shape
		}
	}
	return p, nil
}

// Over returns a problem without a formula, in which others can be read.
func Over(c Context) *Problem {
	return &Problem{Shapes: c.Shapes, context: c, taken: map[string]bool{}}
}

// Total returns e if it is a number, and otherwise the sum of its entries.
func (e *Expr) Total() *Expr {
	if e.Shape == Scalar {
		return e
	}
	return &Expr{Op: Call, Name: "sum", Args: []*Expr{e}, Shape: Scalar, Source: e.Source}
}

// Other reads another formula in the variables of p, such as a claimed derivative. One like I takes the shape that is wanted.
func (p *Problem) Other(tree *parse.Node, wanted Shape) (e *Expr, err error) {
	defer catch(&err)
	c := p.context
	c.Shapes = p.Shapes
	b := newBuilder(c, []*parse.Node{tree})
	e = b.build(tree)
	b.isClosed, b.other, b.wanted = true, e, wanted
	b.infer()
	maps.Copy(p.taken, b.taken)
	return e, nil
}

// A Mismatch is the fault of operands whose shapes do not fit.
type Mismatch struct{ Fault *parse.Error }

func (m *Mismatch) Error() string { return m.Fault.Error() }
func (m *Mismatch) Unwrap() error { return m.Fault }

// A failure carries a fault up to the package's entry points.
type failure struct{ error }

func fail(at *parse.Node, format string, args ...any) {
	panic(failure{at.Span.Errorf(format, args...)})
}

func mismatch(at *parse.Node, format string, args ...any) {
	panic(failure{&Mismatch{at.Span.Errorf(format, args...).(*parse.Error)}})
}

func catch(err *error) {
	if r := recover(); r != nil {
		f, ok := r.(failure)
		if !ok {
			panic(r)
		}
		*err = f.error
	}
}
