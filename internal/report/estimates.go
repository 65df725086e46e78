package report

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent/uncertainty"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/parse"
)

// This file words parameters, and what follows from them, with their errors.

// A Derived quantity has a name.
type Derived struct {
	Name string
	uncertainty.Quantity
}

// measured writes a quantity's value, error and the ends of its interval, all to the second digit of the error. They are "" where there is none.
func measured(q uncertainty.Quantity) [4]string {
	if !(q.Error > 1e-12*math.Abs(q.Value)) || math.IsInf(q.Error, 0) {
		return [4]string{format.Digits(q.Value, format.Shown)}
	}
	return [4]string{format.Measured(q.Value, q.Error), format.Measured(q.Error, q.Error), format.Measured(q.Interval[0], q.Error), format.Measured(q.Interval[1], q.Error)}
}

// estimateRows returns the name and the measured cells of each parameter and derived quantity.
func (r Search) estimateRows() (names []string, cells [][4]string) {
	for i, x := range r.At[:min(len(r.At), 10*format.Listed)] {
		row := [4]string{format.Coordinate(r.At, r.AtError, i)}
		if e := r.Estimates; e.Errors != nil && e.Errors[i] > 1e-12*math.Abs(x) {
			row = measured(uncertainty.Quantity{Value: x, Error: e.Errors[i], Interval: e.Intervals[i]})
		}
		names, cells = append(names, r.Variable(i)), append(cells, row)
	}
	for _, d := range r.Derived {
		names, cells = append(names, d.Name), append(cells, measured(d.Quantity))
	}
	return names, cells
}

func span(from, to string) string {
	if from == "" {
		return "-"
	}
	return from + " to " + to
}

func (r Search) intervalName() string {
	if r.Estimates.IsProfile {
		return "95% profile interval"
	}
	return "95% interval"
}

func (r Search) printEstimates() {
	rows := [][]string{{"", "estimate", "std error", r.intervalName()}}
	names, cells := r.estimateRows()
	for i, c := range cells {
		rows = append(rows, []string{names[i], c[0], cmp.Or(c[1], "-"), span(c[2], c[3])})
		if i < len(r.At) && c[1] == "" && r.Options.Lower != nil && (r.At[i] == r.Options.Lower[i] || r.At[i] == r.Options.Upper[i]) {
			rows[i+1][3] = "on its bound"
		}
	}
	r.printTable(rows)
	if r.Fit != nil && r.Fit.Predictions != nil {
		r.Printf("\n")
		r.printTable(r.Fit.predictionRows(func(text string) string { return text }))
	}
}

// predictionRows returns a table, whose numbers have been through a function.
func (f *Fit) predictionRows(number func(string) string) [][]string {
	rows := [][]string{{"at", "predicted", "std error", "95% interval", "95% for one new row"}}
	for _, p := range f.Predictions {
		var place []string
		for _, name := range slices.Sorted(maps.Keys(p.At)) {
			place = append(place, name+" = "+f.Label(name, p.At[name]))
		}
		c, scatter := measured(p.Quantity), [2]string{}
		if reach := (p.Scatter[1] - p.Scatter[0]) / 4; reach > 0 {
			scatter = [2]string{format.Measured(p.Scatter[0], reach), format.Measured(p.Scatter[1], reach)}
		}
		rows = append(rows, []string{strings.Join(place, ", "), number(c[0]), cmp.Or(number(c[1]), "-"), span(number(c[2]), number(c[3])), span(number(scatter[0]), number(scatter[1]))})
	}
	return rows
}

func latexNumber(text string) string {
	if mantissa, exponent, found := strings.Cut(text, "e"); found {
		text = mantissa + ` \cdot 10^{` + exponent + "}"
	} else if text == "" {
		return ""
	}
	return "$" + strings.Replace(text, "inf", `\infty`, 1) + "$"
}

// latexName writes that of a parameter or a derived quantity.
func latexName(name string) string {
	family, label, isMember := strings.Cut(strings.TrimSuffix(name, "]"), "[")
	tree, err := parse.Parser{Defined: func(string) parse.Meaning { return parse.Variable }}.Expression(parse.Whole(family))
	if err != nil {
		return parse.LaTeXText(name)
	} else if isMember {
		return "${" + tree.Print(parse.LaTeX) + `}_{\text{` + parse.LaTeXText(label) + "}}$"
	}
	return "$" + tree.Print(parse.LaTeX) + "$"
}

// printLaTeX writes a fit for a paper. It needs amsmath.
func (r Search) printLaTeX() {
	r.Printf("\\[ %s \\]\n", r.Fit.EquationIn(parse.LaTeX, 4))
	rows := [][]string{{"parameter", "estimate", "std error", parse.LaTeXText(r.intervalName())}}
	names, cells := r.estimateRows()
	for i, c := range cells {
		rows = append(rows, []string{latexName(names[i]), latexNumber(c[0]), cmp.Or(latexNumber(c[1]), "-"), span(latexNumber(c[2]), latexNumber(c[3]))})
	}
	r.printTabular(rows)
	if r.Fit.Predictions != nil {
		rows = r.Fit.predictionRows(latexNumber)
		for k, row := range rows {
			if row[0] = parse.LaTeXText(row[0]); k == 0 {
				row[3], row[4] = parse.LaTeXText(row[3]), parse.LaTeXText(row[4])
			}
		}
		r.Printf("\n")
		r.printTabular(rows)
	}
	r.Printf("\n%s.\n", strings.NewReplacer("χ²", `$\chi^2$`, "R²", "$R^2$", "%", `\%`).Replace(strings.Join(r.statistics(), ", ")))
	r.Out.Flush()
	r.Out = errorStream{r.Err} // what was read, and what to beware of, is not for pasting
	r.printData()
	r.printCaveats()
}

type errorStream struct{ io.Writer }

func (errorStream) Flush() error { return nil }

func (p Printer) printTabular(rows [][]string) {
	p.Printf("\\begin{tabular}{l%s}\n\\hline\n", strings.Repeat("r", len(rows[0])-1))
	for k, row := range rows {
		if p.Printf("%s \\\\\n", strings.Join(row, " & ")); k == 0 || k == len(rows)-1 {
			p.Printf("\\hline\n")
		}
	}
	p.Printf("\\end{tabular}\n")
}
