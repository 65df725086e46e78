package autodiff

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/symbolic"
	"github.com/nadir/nadir/parse"
)

// A Derivative is a simplified formula for a partial derivative. It stands alone: it uses no definition of the
// function's [Scope], only its columns. But one in matrix form keeps the names of tables, and those of [Formulas.Lets].
type Derivative struct {
	By      string // a variable, which may be a vector or a matrix; or every member of a family, as "x[k]"
	Formula *parse.Node
}

// Formulas writes the derivatives of a function. It is not safe for concurrent use.
type Formulas struct {
	f        *Function
	isCode   bool
	gradient *symbolic.Gradient
	whole    symbolic.MatrixForm
}

// Formulas prepares to write derivatives that will be printed in a format. Code needs an index for the rows of
// the data, and counts the members of each family from its first. Go and plain Python have no matrix form.
func (f *Function) Formulas(format parse.Format) (*Formulas, error) {
	gradient, err := f.compiled.Symbolic()
	if err != nil {
		return nil, err
	}
	w := &Formulas{f: f, isCode: format >= parse.Go, gradient: gradient}
	if gradient.ForCode = w.isCode; format != parse.Go && format != parse.Python {
		w.whole = f.compiled.InMatrixForm()
	}
	return w, nil
}

// Gradient returns a formula for each variable, in order, or for those that are named.
// A vector, a matrix, or a family that a loop reads has one for all its members.
func (w *Formulas) Gradient(names ...string) (all []Derivative) {
	for _, a := range w.f.compiled.Variables.Arrays {
		switch {
		case names != nil && !slices.Contains(names, a.Name):
		case w.whole.By[a.Name] != nil:
			all = append(all, Derivative{a.Name, w.whole.By[a.Name]})
		case w.gradient.IsFamily(a):
			formula, indices := w.gradient.Family(a)
			all = append(all, Derivative{a.Name + "[" + strings.Join(indices, ",") + "]", formula})
		default:
			for i := a.Base; i < a.Base+a.Len; i++ {
				all = append(all, Derivative{w.f.Variable(i), w.By(i)})
			}
		}
	}
	return all
}

// Lets returns, in order, the lets and constants of the user's that some derivatives in matrix form need.
func (w *Formulas) Lets(derivatives []Derivative) (lets []*parse.Formula) {
	all := &parse.Node{Kind: parse.List}
	for _, d := range derivatives {
		if w.whole.By[d.By] == d.Formula {
			all.Args = append(all.Args, d.Formula)
		}
	}
	for n := parse.WithLets(w.whole.Lets, all); n != all; n = n.Args[1] {
		lets = append(lets, &parse.Formula{Name: n.Name, Body: n.Args[0]})
	}
	return lets
}

// By returns the formula for the derivative by variable i alone.
func (w *Formulas) By(i int) *parse.Node { return w.gradient.Member(i) }

// Partial returns the derivative by variable i as a function of the same variables, to differentiate again.
func (w *Formulas) Partial(i int) (*Function, error) {
	w.gradient.ForCode = false
	defer func() { w.gradient.ForCode = w.isCode }()
	return public(w.f.compiled.Sibling(w.By(i)))
}
