package autodiff

import (
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/lanes"
)

// Constraints are those that a function was compiled with. Each link of a
// chain, for each member of a family, is one row: its left side minus its right.
type Constraints struct {
	handle
	rows *compiled.Rows
}

// Constraints returns the function's constraints, of which there may be none.
func (f *Function) Constraints() *Constraints { return &Constraints{f.handle, f.compiled.Rows()} }

// Len returns the number of rows.
func (c *Constraints) Len() int { return c.rows.Len() }

// Range returns the values that row k may take. Each end is 0 or infinite, and a strict inequality counts as the other kind.
func (c *Constraints) Range(k int) (lower, upper float64) { return c.rows.Range(k) }

// Texts returns each row as a formula, with the indices of a family's member after it.
func (c *Constraints) Texts() []string { return c.rows.Texts() }

// Gradient stores the gradient of row k at x, and returns its value. It evaluates every row.
func (c *Constraints) Gradient(k int, gradient, x []float64) float64 {
	mustFit("gradient", gradient, compiled.Of(c).Dim())
	mustFit("x", x, compiled.Of(c).Dim())
	rows := lanes.Make(c.Len())
	rows[k] = 1
	c.rows.Gradients(1)(gradient, x, rows)
	c.rows.Values(1)(rows, x)
	return rows[k]
}
