package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/parse"
)

// The commands eval and grad.

// at reads --at, which must give every variable a value.
func (c *call) at(f *autodiff.Function) ([]float64, error) {
	x, err := c.point(f, "at", c.At)
	if x == nil && err == nil {
		x = filled(f.Dim(), math.NaN())
	}
	if i := slices.IndexFunc(x, math.IsNaN); i >= 0 {
		return nil, fmt.Errorf("%s has no value; give it one, as in --at %[1]s=1", f.Variable(i))
	}
	return x, err
}

func (c *call) eval() error {
	f, err := c.function(0)
	if err != nil {
		return err
	}
	x, err := c.at(f)
	if err != nil {
		return err
	}
	c.printValue(f, x)
	return nil
}

// Limits on second derivatives, in variables.
const hessianFormulas, hessianValues = 30, 2000

// valueAt works out f at x, and sets the exit code.
func (c *call) valueAt(f *autodiff.Function, x []float64) report.Value {
	bound := []float64{0}
	compiled.Of(f).ValueErrors(1)(bound, x)
	v := report.Value{Value: f.Value(x), Error: bound[0], Fault: f.Fault(x)}
	if v.Fault != "" {
		c.code = session.ExitNegative
	}
	return v
}

func (c *call) printValue(f *autodiff.Function, x []float64) {
	c.printer().Evaluation(f, c.valueAt(f, x))
}

func (c *call) grad() error {
	f, err := c.function(0)
	if err != nil {
		return err
	}
	r := report.Gradient{Printer: c.printer(), Function: f, Language: parse.Format(max(0, slices.Index([]string{"text", "latex", "go", "python"}, c.Format)))}
	switch n := f.Dim(); {
	case n == 0:
		return errors.New("the formula has no variables, so it has no gradient")
	case c.Hessian && (n > hessianValues || n > hessianFormulas && c.At == nil):
		return fmt.Errorf("--hessian gives formulas for up to %d variables and, with --at, values for up to %d; this formula has %d", hessianFormulas, hessianValues, n)
	case c.At != nil:
		if r.At, err = c.at(f); err != nil {
			return err
		}
		r.Height, r.Slopes, r.Errors = c.valueAt(f, r.At), filled(n, math.NaN()), make([]float64, n)
		if r.Height.Fault == "" {
			f.Gradient(r.Slopes, r.At)
			compiled.Of(f).GradientErrors()(r.Errors, r.At)
		}
		if r.Height.Fault == "" && c.Hessian {
			r.Hessian = f.Hessian(r.At)
		}
	}
	formulas, err := f.Formulas(r.Language)
	if err != nil {
		return err
	}
	r.First = formulas.Gradient()
	if c.Hessian && f.Dim() <= hessianFormulas {
		if r.Second, err = secondDerivatives(formulas, f.Dim(), r.Language); err != nil {
			return err
		}
	}
	r.Print()
	return nil
}

// secondDerivatives returns the upper triangle of the Hessian.
func secondDerivatives(first *autodiff.Formulas, n int, language parse.Format) ([][]*parse.Node, error) {
	rows := make([][]*parse.Node, n)
	for i := range rows {
		partial, err := first.Partial(i)
		if err != nil {
			return nil, err
		}
		second, err := partial.Formulas(language)
		if err != nil {
			return nil, err
		}
		for k := i; k < n; k++ {
			rows[i] = append(rows[i], second.By(k))
		}
	}
	return rows, nil
}
