package report

import (
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/parse"
)

// This file words values and derivatives.

// A Value is that of a formula at a point.
type Value struct {
	Value, Error float64
	Fault        string // why it has none, or ""
}

// Evaluation reports a value.
func (p Printer) Evaluation(f *autodiff.Function, v Value) {
	switch {
	case p.JSON:
		p.Object(format.JSON(struct {
			Value   format.Number `json:"value"`
			Message string        `json:"message,omitempty"`
			format.Reading
		}{format.Number(v.Value), v.Fault, p.reading(f)}))
	case v.Fault != "":
		p.Printf("%s: %s\n", p.paint(red, "undefined"), v.Fault)
	default:
		p.Printf("%s\n", format.Real(v.Value, v.Error))
	}
}

// A Gradient is what grad has worked out.
type Gradient struct {
	Printer
	*autodiff.Function
	Language parse.Format
	First    []autodiff.Derivative
	Second   [][]*parse.Node // row i starts at the diagonal

	// The rest is for a point, if At is not nil.
	At, Slopes, Errors []float64
	Height             Value
	Hessian            [][]float64
}

// Print writes the report.
func (r Gradient) Print() {
	if r.JSON {
		r.Object(format.JSON(r.json()))
	} else {
		r.print()
	}
}

type gradientJSON struct {
	Formulas       format.ByName[format.Text] `json:"formulas"`
	SecondFormulas [][]string                 `json:"hessian_formulas,omitempty"`
	Value          *format.Number             `json:"value,omitempty"`
	Gradient       *format.Named              `json:"gradient,omitempty"`
	Hessian        [][]format.Number          `json:"hessian,omitempty"`
	Message        string                     `json:"message,omitempty"`
	format.Reading
}

func (r Gradient) json() gradientJSON {
	j := gradientJSON{Reading: r.reading(r.Function), Message: r.Height.Fault, Formulas: format.ByName[format.Text]{Len: len(r.First), Name: func(i int) string { return r.First[i].By },
		Value: func(i int) format.Text { return format.Text(r.First[i].Formula.Print(r.Language)) }}}
	for i := range r.Second {
		j.SecondFormulas = append(j.SecondFormulas, nil)
		for k := range r.Second {
			j.SecondFormulas[i] = append(j.SecondFormulas[i], r.Second[min(i, k)][max(i, k)-min(i, k)].Print(r.Language))
		}
	}
	if r.At != nil {
		j.Value, j.Gradient = new(format.Number(r.Height.Value)), format.Name(r.Variable, r.Slopes)
	}
	for _, row := range r.Hessian {
		j.Hessian = append(j.Hessian, format.Numbers(row))
	}
	return j
}

// label writes the left side of a derivative by one variable or two.
func label(language parse.Format, by ...string) string {
	twice := len(by) == 2 && by[0] == by[1]
	switch language {
	case parse.Text:
		if twice {
			return "d2f/d" + by[0] + "^2"
		}
		return []string{"df/d", "d2f/d"}[len(by)-1] + strings.Join(by, "d")
	case parse.LaTeX:
		var below []string
		for _, name := range by {
			tree, _ := parse.Parser{Defined: func(string) parse.Meaning { return parse.Variable }}.Expression(parse.Whole(name))
			below = append(below, `\partial `+tree.Print(language))
		}
		if twice {
			below = []string{`\partial {` + strings.TrimPrefix(below[0], `\partial `) + "}^2"}
		}
		return []string{`\frac{\partial f}{`, `\frac{\partial^2 f}{`}[len(by)-1] + strings.Join(below, `\,`) + "}"
	}
	return []string{"df_d", "d2f_d"}[len(by)-1] + strings.NewReplacer("[", "_", ",", "_", "]", "", "-", "m").Replace(strings.Join(by, "_d"))
}

func (r Gradient) print() {
	line := func(formula *parse.Node, by ...string) {
		equals := " = "
		if r.Language == parse.Go {
			equals = " := "
		}
		if !r.Quiet {
			r.Printf("%s%s", r.paint(bold, label(r.Language, by...)), equals)
		}
		r.Printf("%s\n", formula.Print(r.Language))
	}
	if r.Quiet && r.At != nil {
		for _, g := range r.Slopes {
			r.Printf("%s\n", format.Digits(g, format.Shown))
		}
		return
	}
	for _, d := range r.First {
		line(d.Formula, d.By)
	}
	for i, row := range r.Second {
		for k, formula := range row {
			line(formula, r.Variable(i), r.Variable(i+k))
		}
	}
	if r.At != nil {
		r.printValues()
	}
}

func (r Gradient) printValues() {
	r.Printf("\nat %s\n", wrap(format.Point(r.Variable, r.At, nil), 3))
	if r.Height.Fault != "" {
		r.Printf("%s: %s\n", r.paint(red, "undefined"), r.Height.Fault)
		return
	}
	r.Printf("value  %s\n", format.Real(r.Height.Value, r.Height.Error))
	rows := [][]string{{"", "gradient"}}
	for i := range min(len(r.At), format.Listed) {
		row := []string{r.Variable(i), format.Coordinate(r.Slopes, r.Errors, i)}
		for k := 0; r.Hessian != nil && k < min(len(r.At), format.Listed); k++ {
			row = append(row, format.Digits(r.Hessian[i][k], format.Shown))
			if i == 0 {
				rows[0] = append(rows[0], "d/d"+r.Variable(k))
			}
		}
		rows = append(rows, row)
	}
	r.printTable(rows)
	if len(r.At) > format.Listed {
		r.Printf("--json lists all %d variables.\n", len(r.At))
	}
}
