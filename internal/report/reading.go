package report

import (
	"strconv"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file says how the user's text was read.

// ReadAs shows a formula and any constraints as they were understood. The line reads back as the same problem.
func (p Printer) ReadAs(formula string, constraints ...*parse.Node) {
	for k, constraint := range constraints {
		formula += []string{"   where ", ", "}[min(k, 1)] + strings.ReplaceAll(constraint.String(), " == ", " = ")
	}
	formula = strings.TrimPrefix(formula, "   where ") // equations have none
	const longest = 600                                // characters; more than anyone checks by eye
	if runes := []rune(formula); len(runes) > longest {
		formula = string(runes[:longest]) + " ..."
	}
	p.Remark("read as", formula)
}

// Remark writes a labelled line above a report in text.
func (p Printer) Remark(label, text string) {
	if p.IsCode && !p.JSON && !p.Quiet {
		p.Note("%s  %s", label, text)
	} else if !p.JSON && !p.Quiet {
		p.Printf("%s  %s\n", p.paint(dim, label), text)
	}
}

// reading returns the keys of JSON that say how f was read. A quiet report has none.
func (p Printer) reading(f *autodiff.Function) (r format.Reading) {
	if !p.Quiet {
		r = format.NewReading(f.Dim(), f.Variable, f.String())
	}
	return r
}

// Curves reports, in JSON, on formulas that were only drawn.
func (p Printer) Curves(variable string, formulas []*parse.Formula) {
	var texts []string
	for _, formula := range formulas {
		texts = append(texts, formula.Body.String())
	}
	if p.JSON {
		p.Object(format.JSON(format.Reading{Variables: []string{variable}, ReadAs: strings.Join(texts, ", ")}))
	}
}

// variablesLine names the variables, for a verdict that shows no point.
func variablesLine(count int, name func(i int) string) string {
	if count == 1 {
		return "The variable is " + name(0) + "."
	}
	const most = 12
	var names []string
	for i := range min(count, most) {
		names = append(names, name(i))
	}
	if count > most {
		names = append(names[:most-2], strconv.Itoa(count-most+2)+" more")
	}
	return "The variables are " + spelling.List(names) + "."
}
