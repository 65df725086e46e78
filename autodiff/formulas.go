package autodiff

import (
	"strings"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/symbolic"
	"github.com/nadir/nadir/parse"
)

// A Derivative is a simplified formula for a partial derivative. It stands
// alone: it uses no definition of the function's [Scope], only its columns.
type Derivative struct {
	By      string // a variable; or every member of a family, as "x[k]"
	Formula *parse.Node
}

// Formulas writes the derivatives of a function. It is not safe for concurrent use.
type Formulas struct {
	f        *Function
	gradient *symbolic.Gradient
}

// Formulas prepares to write derivatives that will be printed in a format. That
// decides only how sums over data are written: code needs an index for the rows.
func (f *Function) Formulas(format parse.Format) (*Formulas, error) {
	p, err := graph.Lower(f.source, graph.Mode{Literal: true, Exact: true, Variables: f.looped.Variables})
	if err != nil {
		return nil, err
	}
	gradient := symbolic.New(p)
	gradient.NumberRows = format == parse.Go || format == parse.Python
	return &Formulas{f, gradient}, nil
}

// Gradient returns a formula for each variable, in order. A family that a loop reads has one for all its members.
func (w *Formulas) Gradient() (all []Derivative) {
	for _, a := range w.f.looped.Variables.Arrays {
		if w.gradient.IsFamily(a) {
			formula, indices := w.gradient.Family(a)
			all = append(all, Derivative{a.Name + "[" + strings.Join(indices, ",") + "]", formula})
			continue
		}
		for i := a.Base; i < a.Base+a.Len; i++ {
			all = append(all, Derivative{w.f.Variable(i), w.By(i)})
		}
	}
	return all
}

// By returns the formula for the derivative by variable i alone.
func (w *Formulas) By(i int) *parse.Node { return w.gradient.Member(i) }

// derivative returns the formula for one derivative, or nil if the formula is too large to write.
func (f *Function) derivative(i int) *parse.Node {
	w, err := f.Formulas(parse.Text)
	if err != nil {
		return nil
	}
	return w.By(i)
}

// Partial returns the derivative by variable i as a function of the same variables, to differentiate again.
func (w *Formulas) Partial(i int) (*Function, error) { return w.f.sibling(w.By(i)) }

// sibling compiles another formula in the variables of f.
func (f *Function) sibling(formula *parse.Node) (*Function, error) {
	source := f.source
	source.Roots = []*parse.Node{formula}
	return newFunction(source, f.looped.Variables)
}

// Hessian returns the matrix of second derivatives at x.
func (f *Function) Hessian(x []float64) [][]float64 {
	rows, unit := make([][]float64, f.Dim()), make([]float64, f.Dim())
	for i := range rows {
		rows[i], unit[i] = make([]float64, f.Dim()), 1
		f.HessianProduct(rows[i], x, unit)
		unit[i] = 0
		for k := range i {
			rows[i][k] = rows[k][i] // equal but for rounding
		}
	}
	return rows
}
