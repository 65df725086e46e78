package compiled

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/internal/symbolic"
	"github.com/nadir/nadir/parse"
)

// This file takes formulas through package matrix, where they have its notation.

// Context returns the meanings of names, for package matrix. Some names are variables even if they are defined.
func (s Scope) Context(variables ...string) matrix.Context {
	return matrix.Context{Definitions: s.Definitions, Columns: s.Columns, Shapes: s.Shapes, Variables: variables, Constant: s.scalarConstant}
}

// Sizes returns the lengths of the indices of the variables that have shapes.
func Sizes(shapes map[string]matrix.Shape) map[string][]int {
	sizes := map[string][]int{}
	for name, shape := range shapes {
		if shape != matrix.Scalar {
			sizes[name] = shape.Lengths()
		}
	}
	return sizes
}

// writeOut replaces the roots of a source by trees without matrix notation. If the
// formula is no number, which is allowed unless isNumber, its root is the sum of its entries.
func (s Scope) writeOut(source *graph.Source, isNumber bool) (*matrix.Problem, error) {
	p, err := matrix.Read(s.Context(source.Order...), source.Roots[0], isNumber, source.Roots[1:])
	if err != nil {
		return nil, err
	}
	source.Sizes, source.Roots = Sizes(p.Shapes), []*parse.Node{p.Tree(p.Formula.Total())}
	for _, constraint := range p.Constraints {
		source.Roots = append(source.Roots, p.Tree(constraint))
	}
	return p, nil
}

// Shape returns that of the formula.
func (f *Function) Shape() matrix.Shape {
	if f.Matrix == nil {
		return matrix.Scalar
	}
	return f.Matrix.Formula.Shape
}

// Notation returns the problem in which other formulas in the variables of f are read, if they need matrix notation, and otherwise nil.
// A family that counts from 1 without gaps is then a vector or a matrix, even if f has none.
func (f *Function) Notation(tree *parse.Node) *matrix.Problem {
	if f.Matrix != nil {
		return f.Matrix
	}
	s := Scope{Definitions: f.Source.Definitions, Columns: f.Source.Columns, Shapes: map[string]matrix.Shape{}}
	for _, a := range f.Variables.Arrays {
		lengths, isPlain := []int{1, 1}, a.Dense() && a.Dimensions() <= 2
		for d := 0; isPlain && d < a.Dimensions(); d++ {
			first, last := a.Range(d)
			lengths[d], isPlain = last, first == 1
		}
		if isPlain {
			s.Shapes[a.Name] = matrix.Shape{Rows: lengths[0], Columns: lengths[1]}
		}
	}
	if c := s.Context(f.Source.Order...); c.IsNeeded(tree) {
		return matrix.Over(c)
	}
	return nil
}

// mostEntries is the size of the largest formula that is taken apart; each entry is compiled with all that the others need.
const mostEntries = 400

// Entries returns a function for each entry of the formula, row by row.
func (f *Function) Entries() (entries []*Function, err error) {
	if f.Shape() == matrix.Scalar {
		return []*Function{f}, nil
	}
	if f.Shape().Size() > mostEntries {
		return nil, fmt.Errorf("the formula is %s, and the limit is %d entries; pick some, or take a sum", f.Shape(), mostEntries)
	}
	for k := range f.Shape().Size() {
		entry, err := f.Sibling(f.Matrix.Member(f.Matrix.Formula, k))
		if err != nil {
			return nil, err
		}
		entry.written, entries = f.written, append(entries, entry)
	}
	return entries, nil
}

// somePoint returns one at which the gradient is finite, if it can find any: entries that are small and positive suit most domains.
func (f *Function) somePoint() (x, gradient []float64) {
	const tries = 20
	x, gradient = make([]float64, f.Dim()), make([]float64, f.Dim())
	random := rand.New(rand.NewPCG(0, 0))
	for try := range tries {
		for i := range x {
			x[i] = (0.1 + random.Float64()) * []float64{1, 0.1, 3, -1}[try%4]
		}
		if lanes.Finite(f.Gradient(gradient, x) + lanes.Sum(gradient)) {
			break
		}
	}
	return x, gradient
}

// ShapeOf returns that of a variable, whose members are in order row by row. It is 1 by 1 for a number, and for a family that is only indexed.
func (f *Function) ShapeOf(name string) (rows, columns int) {
	lengths := append(slices.Clip(f.Source.Sizes[name]), 1, 1)
	return lengths[0], lengths[1]
}

// Lets returns those that lead the formula as it was written, unless one of them hides a variable or another.
func (f *Function) Lets() (lets []*parse.Node) {
	n, seen := f.written[0], map[string]bool{}
	if d := f.Source.Definitions[n.Name]; d != nil && n.Kind == parse.Name {
		n = d.Body
	}
	for ; n.Kind == parse.Let; n = n.Args[1] {
		if seen[n.Name] || f.Variables.Array(n.Name) != nil {
			return nil
		}
		lets, seen[n.Name] = append(lets, n), true
	}
	return lets
}

// InMatrixForm returns the derivatives in matrix notation. It lacks any that cannot be written so, or that does not agree with the gradient.
func (f *Function) InMatrixForm() (form symbolic.MatrixForm) {
	if f.Matrix == nil || f.Shape() != matrix.Scalar {
		return form
	}
	if form = symbolic.InMatrixForm(f.Matrix.Formula, f.Lets()); len(form.By) == 0 {
		return form
	}
	x, gradient := f.somePoint()
	maps.DeleteFunc(form.By, func(name string, derivative *parse.Node) bool {
		a := f.Variables.Array(name)
		return a == nil || !f.agrees(parse.WithLets(f.Lets(), derivative), x, gradient[a.Base:][:a.Len])
	})
	return form
}

// agrees reports whether a formula has some values at a point, as far as they are finite. Of a large one it tries two entries.
func (f *Function) agrees(formula *parse.Node, x, want []float64) bool {
	const tolerance = 1e-6 // of the largest entry; an inverse loses digits
	const large = 20_000   // operations; the entries of a gradient can each cost as much as the formula
	e, err := f.Matrix.Other(formula, matrix.Shape{})
	if err != nil || e.Size() != len(want) && e.Size() != 1 {
		return false
	}
	got, largest := []float64(nil), max(slices.Max(want), -slices.Min(want), tolerance)
	if e.Size() == 1 || f.Size() > large {
		got, err = f.valuesOf(x, f.Matrix.Member(e, 0), f.Matrix.Member(e, e.Size()-1))
		want = []float64{want[0], want[len(want)-1]}
	} else {
		got, err = f.valuesOf(x, f.Matrix.Entries(e))
	}
	return err == nil && slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance*largest || !lanes.Finite(largest) })
}

// EntryValues returns the entries of the formula at x, row by row.
func (f *Function) EntryValues(x []float64) ([]float64, error) {
	if f.Matrix == nil {
		return []float64{f.Value(x)}, nil
	}
	return f.valuesOf(x, f.Matrix.Entries(f.Matrix.Formula))
}

// valuesOf returns the rows of some roots at x.
func (f *Function) valuesOf(x []float64, roots ...*parse.Node) (values []float64, err error) {
	source := f.Source
	source.Roots = roots
	p, err := graph.Lower(source, graph.Mode{Variables: f.Variables})
	if err != nil {
		return nil, err
	}
	w := p.NewWalker()
	w.Point = x
	for _, row := range p.Rows {
		w.Each(row.Loop, func() bool {
			values = append(values, w.Value(row.Node))
			return true
		})
	}
	return values, nil
}

// Related is [Function.Sibling] for a formula as a user writes it: it may use the lets of f, and matrix notation.
func (f *Function) Related(formula *parse.Node) (*Function, error) {
	formula = parse.WithLets(f.Lets(), formula)
	if p := f.Notation(formula); p != nil {
		e, err := p.Other(formula, matrix.Scalar)
		if err != nil {
			return nil, err
		} else if e.Shape != matrix.Scalar {
			return nil, formula.Span.Errorf("this is %s, and must be one number", e.Shape)
		}
		formula = p.Tree(e)
	}
	return f.Sibling(formula)
}
