package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/parse"
)

// The commands eval and grad.

// at reads --at, which must give every variable a value.
func (c *call) at(f *autodiff.Function) ([]float64, error) {
	x, err := c.point(f, "at", c.Point)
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

// valueAt returns the real digits of f at x.
func valueAt(f *autodiff.Function, x []float64) string {
	bound := []float64{0}
	f.ValueErrors(1)(bound, x)
	return realDigits(f.Value(x), bound[0])
}

// printValue reports the value of f at x.
func (c *call) printValue(f *autodiff.Function, x []float64) error {
	value, fault := f.Value(x), f.Fault(x)
	if fault != "" {
		c.code = exitNegative
	}
	switch {
	case c.JSON:
		printJSON(c.session, struct {
			Value   number `json:"value"`
			Message string `json:"message,omitempty"`
		}{number(value), fault})
	case fault != "":
		c.printf("%s: %s\n", c.paint(red, "undefined"), fault)
	default:
		c.printf("%s\n", valueAt(f, x))
	}
	return nil
}

// Limits on second derivatives, in variables.
const hessianFormulas, hessianValues = 30, 2000

type gradientJSON struct {
	Formulas       byName[text] `json:"formulas"`
	SecondFormulas [][]string   `json:"hessian_formulas,omitempty"`
	Value          *number      `json:"value,omitempty"`
	Gradient       *jsonPoint   `json:"gradient,omitempty"`
	Hessian        [][]number   `json:"hessian,omitempty"`
	Message        string       `json:"message,omitempty"`
}

// A gradientReport is what grad has worked out.
type gradientReport struct {
	*call
	f        *autodiff.Function
	format   parse.Format
	first    []autodiff.Derivative
	second   [][]*parse.Node // row i starts at the diagonal
	x, slope []float64
	hessian  [][]float64
	fault    string
}

func (c *call) grad() error {
	f, err := c.function(0)
	if err != nil {
		return err
	}
	r := gradientReport{call: c, f: f, format: parse.Format(max(0, slices.Index([]string{"text", "latex", "go", "python"}, string(c.Format))))}
	switch n := f.Dim(); {
	case n == 0:
		return errors.New("the formula has no variables, so it has no gradient")
	case c.Hessian && (n > hessianValues || n > hessianFormulas && c.Point == nil):
		return fmt.Errorf("--hessian gives formulas for up to %d variables and, with --at, values for up to %d; this formula has %d", hessianFormulas, hessianValues, n)
	case c.Point != nil:
		if r.x, err = c.at(f); err != nil {
			return err
		}
		r.slope = make([]float64, n)
		if f.Gradient(r.slope, r.x); c.Hessian {
			r.hessian = f.Hessian(r.x)
		}
		if r.fault = f.Fault(r.x); r.fault != "" {
			c.code, r.slope, r.hessian = exitNegative, filled(n, math.NaN()), nil
		}
	}
	if r, err = r.derived(); err != nil {
		return err
	}
	if c.JSON {
		printJSON(c.session, r.json())
	} else {
		r.print()
	}
	return nil
}

// derived returns the report with its formulas.
func (r gradientReport) derived() (gradientReport, error) {
	first, err := r.f.Formulas(r.format)
	if err != nil {
		return r, err
	}
	r.first = first.Gradient()
	for i := 0; r.Hessian && i < r.f.Dim() && r.f.Dim() <= hessianFormulas; i++ {
		partial, err := first.Partial(i)
		if err != nil {
			return r, err
		}
		second, err := partial.Formulas(r.format)
		if err != nil {
			return r, err
		}
		r.second = append(r.second, nil)
		for k := i; k < r.f.Dim(); k++ {
			r.second[i] = append(r.second[i], second.By(k))
		}
	}
	return r, nil
}

func (r gradientReport) json() gradientJSON {
	j := gradientJSON{Message: r.fault, Formulas: byName[text]{func(i int) string { return r.first[i].By }, len(r.first),
		func(i int) text { return text(r.first[i].Formula.Print(r.format)) }}}
	for i := range r.second {
		j.SecondFormulas = append(j.SecondFormulas, nil)
		for k := range r.second {
			j.SecondFormulas[i] = append(j.SecondFormulas[i], r.second[min(i, k)][max(i, k)-min(i, k)].Print(r.format))
		}
	}
	if r.x != nil {
		j.Value, j.Gradient = new(number(r.f.Value(r.x))), pointJSON(r.f, r.slope)
	}
	for _, row := range r.hessian {
		j.Hessian = append(j.Hessian, numbers(row))
	}
	return j
}

// label writes the left side of a derivative by one variable or two.
func label(format parse.Format, by ...string) string {
	twice := len(by) == 2 && by[0] == by[1]
	switch format {
	case parse.Text:
		if twice {
			return "d2f/d" + by[0] + "^2"
		}
		return []string{"df/d", "d2f/d"}[len(by)-1] + strings.Join(by, "d")
	case parse.LaTeX:
		var below []string
		for _, name := range by {
			tree, _ := parse.Parser{}.Expression(parse.Whole(name))
			below = append(below, `\partial `+tree.Print(format))
		}
		if twice {
			below = []string{`\partial {` + strings.TrimPrefix(below[0], `\partial `) + "}^2"}
		}
		return []string{`\frac{\partial f}{`, `\frac{\partial^2 f}{`}[len(by)-1] + strings.Join(below, `\,`) + "}"
	}
	return []string{"df_d", "d2f_d"}[len(by)-1] + strings.NewReplacer("[", "_", ",", "_", "]", "", "-", "m").Replace(strings.Join(by, "_d"))
}

func (r gradientReport) print() {
	line := func(formula *parse.Node, by ...string) {
		equals := " = "
		if r.format == parse.Go {
			equals = " := "
		}
		if !r.Quiet {
			r.printf("%s%s", r.paint(bold, label(r.format, by...)), equals)
		}
		r.printf("%s\n", formula.Print(r.format))
	}
	if r.Quiet && r.x != nil {
		for _, g := range r.slope {
			r.printf("%s\n", digits(g, shownDigits))
		}
		return
	}
	for _, d := range r.first {
		line(d.Formula, d.By)
	}
	for i, row := range r.second {
		for k, formula := range row {
			line(formula, r.f.Variable(i), r.f.Variable(i+k))
		}
	}
	if r.x != nil {
		r.printValues()
	}
}

func (r gradientReport) printValues() {
	r.printf("\nat %s\n", wrap(pointText(r.f, r.x, nil), 3))
	if r.fault != "" {
		r.printf("%s: %s\n", r.paint(red, "undefined"), r.fault)
		return
	}
	r.printf("value  %s\n", valueAt(r.f, r.x))
	errs, rows := make([]float64, len(r.x)), [][]string{{"", "gradient"}}
	r.f.GradientErrors()(errs, r.x)
	for i := range min(len(r.x), shownVariables) {
		row := []string{r.f.Variable(i), coordinate(r.slope, errs, i)}
		for k := 0; r.hessian != nil && k < min(len(r.x), shownVariables); k++ {
			if row = append(row, digits(r.hessian[i][k], shownDigits)); i == 0 {
				rows[0] = append(rows[0], "d/d"+r.f.Variable(k))
			}
		}
		rows = append(rows, row)
	}
	if r.printTable(rows); len(r.x) > shownVariables {
		r.printf("--json lists all %d variables.\n", len(r.x))
	}
}
