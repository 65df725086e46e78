package autodiff

import (
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/matrix"
	"github.com/nadir/nadir/parse"
)

// A Shape has the fields Rows and Columns. A vector has one column.
type Shape = matrix.Shape

// SetMatrix defines a table from its entries, row by row, which it does not copy. One row or one column is a vector.
func (s *Scope) SetMatrix(name string, rows, columns int, entries []float64) {
	mustFit("entries", entries, rows*columns)
	s.Set(name, 0)
	s.Definitions[name] = parse.Table(name, rows, columns, entries)
}

// ShapeOf returns that of a variable, whose members are in order row by row. It is 1 by 1 for a number, and for a family that is only indexed.
func (f *Function) ShapeOf(name string) (rows, columns int) { return f.compiled.ShapeOf(name) }

// An Array is a compiled formula whose value may be a vector or a matrix.
type Array struct {
	Shape Shape
	Sum   *Function // of its entries; it has the variables of all
}

// CompileArray prepares a formula that need not be a number, and may use the names of s.
func (s Scope) CompileArray(formula *parse.Formula) (*Array, error) {
	f, err := public(compiled.Scope(s).CompileAny(formula))
	if err != nil {
		return nil, err
	}
	return &Array{f.compiled.Shape(), f}, nil
}

// Values returns the entries at x, row by row.
func (a *Array) Values(x []float64) ([]float64, error) {
	mustFit("x", x, a.Sum.Dim())
	return a.Sum.compiled.EntryValues(x)
}

// Entries returns a function for each, row by row, all in the same variables. Their gradients are the rows of the Jacobian.
func (a *Array) Entries() (entries []*Function, err error) {
	parts, err := a.Sum.compiled.Entries()
	for _, part := range parts {
		entries = append(entries, &Function{part.Handle(), part})
	}
	return entries, err
}
