package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/exact"
	"github.com/nadir/nadir/internal/report"
	"github.com/nadir/nadir/internal/session"
	"github.com/nadir/nadir/internal/spelling"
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
	return c.printValue(f, x)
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

func (c *call) printValue(f *autodiff.Function, x []float64) (err error) {
	v := c.valueAt(f, x)
	if c.array != nil && v.Fault == "" {
		v.Shape = c.array.Shape
		if v.Entries, err = c.array.Values(x); err != nil {
			return err
		}
	}
	if c.Digits != 0 && v.Fault == "" {
		d, _ := exact.Minimum{Formula: compiled.Of(f)}.Describe(c.ctx, min(int(c.Digits), exact.MostDigits), exact.MostOperations)
		if c.Digits > exact.MostDigits || c.array != nil || len(d.Digits) == 0 || d.Digits[0] == "" {
			return fmt.Errorf("--digits works out from 1 to %d digits of one number, and could not do so here", exact.MostDigits)
		}
		v.Digits = d.Digits[0]
	}
	c.printer().Evaluation(f, v)
	return nil
}

// wanted returns the variables of --wrt, or all.
func (c *call) wanted(f *autodiff.Function) (places []int, err error) {
	names := f.Names()
	if c.Wrt != nil {
		names = c.Wrt
	}
	for k, name := range names {
		names[k] = strings.TrimSpace(name)
		first, count := f.Find(names[k])
		if count == 0 && c.Wrt != nil {
			return nil, fmt.Errorf("--wrt: there is no variable %s; the formula has %s", name, spelling.List(f.Names()))
		}
		for i := range count {
			places = append(places, first+i)
		}
	}
	slices.Sort(places)
	return slices.Compact(places), nil
}

// language returns that of --format. Python's matrices are NumPy's.
func (c *call) language(f *autodiff.Function) parse.Format {
	language := parse.Format(slices.Index([]string{"text", "latex", "go", "python", "numpy"}, c.Format))
	if language == parse.Python && len(compiled.Of(f).Source.Sizes) > 0 {
		return parse.NumPy
	}
	return language
}

func (c *call) grad() error {
	f, err := c.function(0)
	if err != nil {
		return err
	}
	places, err := c.wanted(f)
	r, entries := report.Gradient{Printer: c.printer(), Function: f, Language: c.language(f), Places: places}, []*autodiff.Function{f}
	switch n := len(places); {
	case err != nil:
	case n == 0:
		err = errors.New("the formula has no variables, so it has no gradient")
	case c.Hessian && c.array != nil:
		err = fmt.Errorf("--hessian takes a formula that is one number, and this is %s", c.array.Shape)
	case c.Hessian && (n > hessianValues || n > hessianFormulas && c.At == nil):
		err = fmt.Errorf("--hessian gives formulas for up to %d variables and, with --at, values for up to %d; this formula has %d", hessianFormulas, hessianValues, n)
	case c.array != nil:
		r.Height.Shape = c.array.Shape
		entries, err = c.array.Entries()
	}
	if err == nil && c.At != nil {
		err = c.slopes(&r, entries)
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		formulas, err := entry.Formulas(r.Language)
		if errors.Is(err, compiled.ErrTooLong) && c.At != nil {
			r.First = append(r.First, nil)
			continue
		} else if errors.Is(err, compiled.ErrTooLong) {
			return fmt.Errorf("%w, or ask for values alone with --at", err)
		} else if err != nil {
			return err
		}
		first := formulas.Gradient(c.Wrt...)
		if r.First = append(r.First, first); r.Language == parse.NumPy {
			r.Lets = formulas.Lets(first)
		}
		if c.Hessian && len(places) <= hessianFormulas {
			if r.Second, err = secondDerivatives(formulas, places, r.Language); err != nil {
				return err
			}
		}
	}
	r.Print()
	return nil
}

// slopes works out, at the point of --at, the derivatives of the entries of a formula.
func (c *call) slopes(r *report.Gradient, entries []*autodiff.Function) (err error) {
	if r.At, err = c.at(r.Function); err != nil {
		return err
	}
	shape, n := r.Height.Shape, r.Dim()
	wanted := func(all []float64) (list []float64) {
		for _, i := range r.Places {
			list = append(list, all[i])
		}
		return list
	}
	r.Height = c.valueAt(r.Function, r.At)
	for _, entry := range entries {
		slopes, errs := filled(n, math.NaN()), make([]float64, n)
		if r.Height.Fault == "" {
			r.Height.Entries = append(r.Height.Entries, entry.Gradient(slopes, r.At))
			compiled.Of(entry).GradientErrors()(errs, r.At)
		}
		r.Slopes, r.Errors = append(r.Slopes, wanted(slopes)), append(r.Errors, wanted(errs))
	}
	if r.Height.Shape = shape; r.Height.Fault == "" && c.Hessian {
		product, unit := make([]float64, n), make([]float64, n)
		for k, i := range r.Places {
			unit[i] = 1
			r.HessianProduct(product, r.At, unit)
			unit[i], r.Hessian = 0, append(r.Hessian, wanted(product))
			for j := range k {
				r.Hessian[k][j] = r.Hessian[j][k] // equal but for rounding
			}
		}
	}
	return nil
}

// secondDerivatives returns the upper triangle of the Hessian in some variables.
func secondDerivatives(first *autodiff.Formulas, places []int, language parse.Format) ([][]*parse.Node, error) {
	rows := make([][]*parse.Node, len(places))
	for k, i := range places {
		partial, err := first.Partial(i)
		if err != nil {
			return nil, err
		}
		second, err := partial.Formulas(language)
		if err != nil {
			return nil, err
		}
		for _, j := range places[k:] {
			rows[k] = append(rows[k], second.By(j))
		}
	}
	return rows, nil
}
