package autodiff

import (
	"strings"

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
	gradient, err := f.compiled.Symbolic()
	if err != nil {
		return nil, err
	}
	gradient.NumberRows = format == parse.Go || format == parse.Python
	return &Formulas{f, gradient}, nil
}

// Gradient returns a formula for each variable, in order. A family that a loop reads has one for all its members.
func (w *Formulas) Gradient() (all []Derivative) {
	for _, a := range w.f.compiled.Variables.Arrays {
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

// Partial returns the derivative by variable i as a function of the same variables, to differentiate again.
func (w *Formulas) Partial(i int) (*Function, error) {
	return public(w.f.compiled.Sibling(w.By(i)))
}
