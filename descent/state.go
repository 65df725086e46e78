package descent

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/textbook"
	"github.com/nadir/nadir/internal/compiled"
)

// This file turns a caller's arguments into the statement of a problem. It
// is the only place that asks what kind of objective or constraints it was given.

// names are those of a problem's variables.
type names interface {
	Dim() int
	Variable(i int) string
	ShapeOf(name string) (rows, columns int)
	Find(name string, indices ...float64) (first, count int)
}

// labels are what a result calls the variables and the rows.
type labels struct {
	names
	rows    []string
	own     *compiled.Rows // those of the rows that the objective was compiled with; may be nil
	formula fmt.Stringer   // may be nil
}

// row returns row k without its state.
func (l labels) row(k int) Row {
	if l.own == nil || k >= l.own.Len() {
		return Row{Text: l.rows[k]}
	}
	return Row{Text: l.rows[k], Label: l.own.Label(k), Strict: l.own.IsStrict(k)}
}

// A fitted objective is a model's loss, from package fit.
type fitted interface {
	compiled.Holder
	problem.Regression
}

// A batched one is that for a named method.
type batched interface {
	compiled.Holder
	problem.Objective
	Batches(size int) textbook.Epochs
}

func state(f Objective, o Options) (s problem.Statement, l labels, err error) {
	s = problem.Statement{Maximize: o.Maximize, Start: o.Start, Lower: o.Lower, Upper: o.Upper}
	switch f := f.(type) {
	case *autodiff.Function:
		s.Formula, s.Objective = compiled.Of(f), compiled.Of(f)
	case *compiled.Function:
		s.Formula, s.Objective = f, f
	case fitted:
		s.Formula, s.Objective, s.Regression = compiled.Of(f), f, f
	case batched:
		s.Formula, s.Objective = compiled.Of(f), f
	}
	// A type that embeds a formula may have changed its gradient, but it keeps its names and its constraints.
	own := formulaOf(f)
	l.names = numbered(f.Dim())
	if own != nil {
		s.Rows, l = own.Rows(), labels{names: own, rows: own.Rows().Texts(), own: own.Rows()}
		l.formula, _ = f.(fmt.Stringer)
	}
	if err := o.check(l); err != nil {
		return s, l, err
	}
	box := problem.BlackBox{N: f.Dim(), F: f.Gradient}
	box.Lower, box.Upper = s.Bounds(box.N)
	if s.Objective == nil {
		s.Objective = box
	}
	more, texts, err := addedRows(o.Constraints, own, box)
	if more != nil {
		s.Rows, s.Formula, l.rows = problem.Join(s.Rows, more), nil, append(l.rows, texts...)
	}
	return s, l, err
}

// formulaOf returns the formula that an objective is or embeds, or nil.
func formulaOf(f Objective) *compiled.Function {
	if holder, ok := f.(compiled.Holder); ok {
		return compiled.Of(holder)
	}
	own, _ := f.(*compiled.Function)
	return own
}

// addedRows returns the rows of some constraints, or nil if they add nothing to the objective's own formula, which may be nil.
func addedRows(c Constraints, own *compiled.Function, box problem.BlackBox) (_ problem.Rows, texts []string, err error) {
	if c == nil || c.Len() == 0 {
		return nil, nil, nil
	}
	if c, ok := c.(*autodiff.Constraints); ok {
		switch other := compiled.Of(c); {
		case other == own:
			return nil, nil, nil
		case other.Dim() != box.N || own != nil && !slices.Equal(other.Names(), own.Names()):
			return nil, nil, errors.New("Options.Constraints were compiled for other variables than the objective's")
		default:
			return other.Rows(), c.Texts(), nil
		}
	}
	rows := make(problem.BlackRows, c.Len())
	for k := range rows {
		box.F = func(gradient, x []float64) float64 {
			clear(gradient) // a row often has only a few of the variables
			return c.Gradient(k, gradient, x)
		}
		lower, upper := c.Range(k)
		if lower != 0 && lower != math.Inf(-1) || upper != 0 && upper != math.Inf(1) {
			return nil, nil, fmt.Errorf("constraint %d has the range %g to %g; each end must be 0 or infinite", k, lower, upper)
		}
		rows[k], texts = problem.BlackRow{BlackBox: box, Least: lower, Most: upper}, append(texts, "constraint "+strconv.Itoa(k))
	}
	return rows, texts, nil
}

// numbered names that many variables as the entries of a Go slice.
type numbered int

func (n numbered) Dim() int                           { return int(n) }
func (n numbered) Variable(i int) string              { return "x[" + strconv.Itoa(i) + "]" }
func (n numbered) ShapeOf(string) (rows, columns int) { return 1, 1 }

func (n numbered) Find(name string, indices ...float64) (first, count int) {
	switch {
	case name == "x" && len(indices) == 0:
		return 0, int(n)
	case name == "x" && len(indices) == 1 && indices[0] >= 0 && indices[0] < float64(n):
		return int(indices[0]), 1
	}
	return 0, 0
}
