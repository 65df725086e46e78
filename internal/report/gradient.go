package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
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
	Digits       string // as many as were asked for, if any were

	Shape   autodiff.Shape // of a vector or a matrix, whose Value is the sum of its Entries; otherwise zero
	Entries []float64
}

func (v Value) isNumber() bool { return v.Shape.Size() == 0 || v.Fault != "" }

func (v Value) text(column int) string {
	if v.isNumber() {
		return format.Real(v.Value, v.Error)
	}
	return wrap(format.Matrix(v.Shape.Rows, v.Shape.Columns, false, func(k int) string { return format.Digits(v.Entries[k], format.Shown) }), column)
}

// MarshalJSON writes a number, a list, or a list of rows.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.isNumber() {
		return json.Marshal(format.Number(v.Value))
	} else if v.Shape.Columns == 1 {
		return json.Marshal(format.Numbers(v.Entries))
	}
	return json.Marshal(slices.Collect(slices.Chunk(format.Numbers(v.Entries), v.Shape.Columns)))
}

// entryName returns f, or the likes of f[2].
func (v Value) entryName(k int) string {
	switch {
	case v.Shape.Size() == 0:
		return "f"
	case v.Shape.Columns == 1:
		return fmt.Sprintf("f[%d]", k+1)
	}
	return fmt.Sprintf("f[%d,%d]", k/v.Shape.Columns+1, k%v.Shape.Columns+1)
}

// Evaluation reports a value.
func (p Printer) Evaluation(f *autodiff.Function, v Value) {
	switch {
	case p.JSON:
		p.Object(format.JSON(struct {
			Value   Value               `json:"value"`
			Digits  *format.WrittenJSON `json:"digits,omitempty"`
			Message string              `json:"message,omitempty"`
			format.Reading
		}{v, format.Write([]string{v.Digits}).JSON(f.Variable), v.Fault, p.reading(f)}))
	case v.Fault != "":
		p.Printf("%s: %s\n", p.paint(red, "undefined"), v.Fault)
	default:
		p.Printf("%s\n", cmp.Or(v.Digits, v.text(0)))
	}
}

// A Gradient is what grad has worked out.
type Gradient struct {
	Printer
	*autodiff.Function
	Language parse.Format
	Places   []int                   // the variables that were asked for; the rest is by these
	Lets     []*parse.Formula        // that the code of First needs
	First    [][]autodiff.Derivative // for each entry of the formula
	Second   [][]*parse.Node         // row i starts at the diagonal

	// The rest is for a point, if At is not nil.
	At             []float64
	Height         Value
	Slopes, Errors [][]float64 // for each entry
	Hessian        [][]float64
}

// Print writes the report.
func (r Gradient) Print() {
	if r.JSON {
		r.Object(format.JSON(r.json()))
	} else {
		r.print()
	}
}

func (r Gradient) by(k int) string { return r.Variable(r.Places[k]) }

type gradientJSON struct {
	Lets           *format.ByName[format.Text]  `json:"lets,omitempty"`
	Formulas       *format.ByName[format.Text]  `json:"formulas,omitempty"`
	EntryFormulas  []format.ByName[format.Text] `json:"jacobian_formulas,omitempty"`
	SecondFormulas [][]string                   `json:"hessian_formulas,omitempty"`
	Value          *Value                       `json:"value,omitempty"`
	Gradient       *format.Named                `json:"gradient,omitempty"`
	Jacobian       [][]format.Number            `json:"jacobian,omitempty"`
	Hessian        [][]format.Number            `json:"hessian,omitempty"`
	Message        string                       `json:"message,omitempty"`
	format.Reading
}

func (r Gradient) json() gradientJSON {
	j := gradientJSON{Reading: r.reading(r.Function), Message: r.Height.Fault}
	if r.Lets != nil {
		j.Lets = &format.ByName[format.Text]{Len: len(r.Lets), Name: func(i int) string { return r.code(r.Lets[i].Name) },
			Value: func(i int) format.Text { return format.Text(r.Lets[i].Body.Print(r.Language)) }}
	}
	for _, first := range r.First {
		j.EntryFormulas = append(j.EntryFormulas, format.ByName[format.Text]{Len: len(first), Name: func(i int) string { return first[i].By },
			Value: func(i int) format.Text { return format.Text(first[i].Formula.Print(r.Language)) }})
	}
	for i := range r.Second {
		j.SecondFormulas = append(j.SecondFormulas, nil)
		for k := range r.Second {
			j.SecondFormulas[i] = append(j.SecondFormulas[i], r.Second[min(i, k)][max(i, k)-min(i, k)].Print(r.Language))
		}
	}
	for _, row := range r.Slopes {
		j.Value, j.Jacobian = &r.Height, append(j.Jacobian, format.Numbers(row))
	}
	for _, row := range r.Hessian {
		j.Hessian = append(j.Hessian, format.Numbers(row))
	}
	if len(r.First) == 1 {
		j.Formulas, j.EntryFormulas, j.Jacobian = &j.EntryFormulas[0], nil, nil
		if r.At != nil {
			j.Gradient = format.Name(r.by, r.Slopes[0])
		}
	}
	return j
}

func (r Gradient) code(name string) string {
	return (&parse.Node{Kind: parse.Name, Name: name}).Print(r.Language)
}

// label writes the left side of a derivative of f, or of one of its entries, by one variable or two.
func label(language parse.Format, f string, by ...string) string {
	twice, order := len(by) == 2 && by[0] == by[1], []string{"d", "d2"}[len(by)-1]
	switch language {
	case parse.Text:
		if twice {
			return order + f + "/d" + by[0] + "^2"
		}
		return order + f + "/d" + strings.Join(by, "d")
	case parse.LaTeX:
		var names []string
		for _, name := range append([]string{f}, by...) {
			tree, _ := parse.Parser{Defined: func(string) parse.Meaning { return parse.Variable }}.Expression(parse.Whole(name))
			names = append(names, tree.Print(language))
		}
		if twice {
			names = []string{names[0], "{" + names[1] + "}^2"}
		}
		return []string{`\frac{\partial `, `\frac{\partial^2 `}[len(by)-1] + names[0] + `}{\partial ` + strings.Join(names[1:], `\,\partial `) + "}"
	}
	return strings.NewReplacer("[", "_", ",", "_", "]", "", "-", "m").Replace(order + f + "_d" + strings.Join(by, "_d"))
}

func (r Gradient) print() {
	line := func(left string, formula *parse.Node) {
		equals := " = "
		if r.Language == parse.Go {
			equals = " := "
		}
		if !r.Quiet {
			r.Printf("%s%s", r.paint(bold, left), equals)
		}
		r.Printf("%s\n", formula.Print(r.Language))
	}
	if r.Quiet && r.At != nil {
		for _, g := range slices.Concat(r.Slopes...) {
			r.Printf("%s\n", format.Digits(g, format.Shown))
		}
		return
	}
	for _, let := range r.Lets {
		r.Printf("%s = %s\n", r.code(let.Name), let.Body.Print(r.Language))
	}
	for k, first := range r.First {
		for _, d := range first {
			line(label(r.Language, r.Height.entryName(k), d.By), d.Formula)
		}
	}
	for i, row := range r.Second {
		for k, formula := range row {
			line(label(r.Language, "f", r.by(i), r.by(i+k)), formula)
		}
	}
	if r.At != nil {
		r.printValues()
	}
}

func (r Gradient) printValues() {
	r.Printf("\nat %s\n", wrap(format.Point(r, r.At, nil), len("at ")))
	if r.Height.Fault != "" {
		r.Printf("%s: %s\n", r.paint(red, "undefined"), r.Height.Fault)
		return
	}
	r.Printf("value  %s\n", r.Height.text(len("value  ")))
	shown, rows := min(len(r.Places), format.Listed), [][]string{{""}}
	byEach := func(row int, entry func(k int) string) {
		for k := range shown {
			if rows[row] = append(rows[row], entry(k)); row == 1 {
				rows[0] = append(rows[0], "d/d"+r.by(k))
			}
		}
	}
	switch {
	case len(r.Slopes) > 1:
		for i, slopes := range r.Slopes {
			rows = append(rows, []string{r.Height.entryName(i)})
			byEach(i+1, func(k int) string { return format.Coordinate(slopes, r.Errors[i], k) })
		}
	case r.Hessian == nil && r.hasShapes():
		r.Printf("gradient  %s\n", wrap(format.Point(wanted{r}, r.Slopes[0], r.Errors[0]), len("gradient  ")))
		rows = nil
	default:
		rows[0] = append(rows[0], "gradient")
		for i := range shown {
			if rows = append(rows, []string{r.by(i), format.Coordinate(r.Slopes[0], r.Errors[0], i)}); r.Hessian != nil {
				byEach(i+1, func(k int) string { return format.Digits(r.Hessian[i][k], format.Shown) })
			}
		}
	}
	r.printTable(rows)
	if len(r.Places) > format.Listed {
		r.Printf("--json lists all %d variables.\n", len(r.Places))
	}
}

func (r Gradient) hasShapes() bool {
	return slices.ContainsFunc(r.Names(), func(name string) bool { rows, columns := r.ShapeOf(name); return rows*columns > 1 })
}

// wanted names only the variables that were asked for.
type wanted struct{ Gradient }

func (w wanted) Variable(k int) string { return w.by(k) }
