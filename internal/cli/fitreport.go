package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/spelling"
)

// This file words the result of a fit.

type fitJSON struct {
	Errors       *jsonPoint        `json:"errors"`
	Intervals    *byName[pair]     `json:"intervals"`
	R2           number            `json:"r2"`
	Rows         int               `json:"rows"`
	Skipped      int               `json:"skipped"`
	Columns      []string          `json:"columns"`
	Loss         fit.Loss          `json:"loss"`
	Delta        *number           `json:"delta,omitempty"`
	Accuracy     *number           `json:"accuracy,omitempty"`
	Correlations []correlationJSON `json:"correlations"`
	Undetermined []string          `json:"undetermined"`
	Model        string            `json:"model,omitempty"`
	Original     *jsonPoint        `json:"original,omitempty"`
}

type correlationJSON struct {
	Between     [2]string `json:"between"`
	Correlation number    `json:"correlation"`
}

type pair [2]float64

func (p pair) MarshalJSON() ([]byte, error) {
	return append(number(p[1]).append(append(number(p[0]).append([]byte{'['}), ',')), ']'), nil
}

// hasCurve reports whether there are parameters to show.
func (f *fitting) hasCurve() bool {
	return f.At != nil && (f.Status == descent.Optimal || f.Status == descent.Stopped)
}

// strong returns the pairs of parameters whose estimates move together closely.
func (f *fitting) strong() []correlationJSON {
	list := []correlationJSON{}
	for i, row := range f.result.Correlations {
		for k := i + 1; k < len(row); k++ {
			if math.Abs(row[k]) >= 0.95 {
				list = append(list, correlationJSON{[2]string{f.variables.Variable(i), f.variables.Variable(k)}, number(row[k])})
			}
		}
	}
	return list
}

func (f *fitting) json() *fitJSON {
	r, n := f.result, f.variables.Dim()
	errs, intervals := r.Errors, r.Intervals
	for len(errs) < n {
		errs, intervals = append(errs, math.NaN()), append(intervals, pair{math.NaN(), math.NaN()})
	}
	j := &fitJSON{Errors: pointJSON(f.variables, errs), Intervals: &byName[pair]{f.variables.Variable, n, func(i int) pair { return intervals[i] }},
		R2: number(r.R2), Rows: f.data.Rows, Skipped: f.data.Skipped, Columns: f.columnNames(), Loss: f.problem.Loss,
		Correlations: f.strong(), Undetermined: append([]string{}, f.names(r.Undetermined)...)}
	switch f.problem.Loss {
	case fit.Huber:
		j.Delta = new(number(r.Delta))
	case fit.Logistic:
		j.Accuracy = new(number(r.Accuracy))
	}
	if f.hasCurve() {
		j.Model = f.fitted(17)
	}
	if f.original != nil {
		j.Original = pointJSON(f.variables, f.original.At)
	}
	return j
}

// columnNames lists the names that are data, each with its heading if that differs.
func (f *fitting) columnNames() (names []string) {
	for _, name := range f.freeNames(f.problem.Response, f.problem.Formula) {
		if place, found := f.data.places[name]; found && f.data.header[place] != name && !f.JSON {
			names = append(names, fmt.Sprintf("%s (%s)", name, f.data.header[place]))
		} else if found {
			names = append(names, name)
		}
	}
	return names
}

func (f *fitting) lossName() string {
	name := f.problem.Loss.Title()
	if f.Sigma != "" {
		return "weighted " + name
	}
	return name
}

// printHeadline takes the place of the report's own.
func (f *fitting) printHeadline() {
	r := f.result
	if f.Status != descent.Optimal {
		f.report.printHeadline()
	} else {
		f.printf("%s\n\n", f.paint(bold, f.fitted(6)))
		f.printParameters()
		if f.printf("\n%s %s", f.lossName(), valueText(f.Minimum)); f.problem.Loss == fit.Huber {
			f.printf(" with delta %s", digits(r.Delta, 4))
		}
		if f.problem.Loss == fit.Logistic {
			f.printf(", accuracy %s%%\n", digits(100*r.Accuracy, 4))
		} else {
			f.printf(", R² %s\n", digits(r.R2, 6))
		}
	}
	skipped := ""
	if f.data.Skipped > 0 {
		skipped = fmt.Sprintf(", %d skipped for an empty cell", f.data.Skipped)
	}
	f.printf("%s used%s. Data: %s. Parameters: %s.\n", spelling.Count(f.data.Rows, "row"), skipped, strings.Join(f.columnNames(), ", "), strings.Join(f.variables.Names(), ", "))
	if f.problem.Loss == fit.Logistic && f.Status == descent.NotAttained && r.Accuracy == 1 {
		f.printf("The model separates the classes perfectly, so nothing limits its parameters.\n")
	}
	if f.Status != descent.Optimal {
		f.printOffsets()
		return
	}
	if f.problem.Loss == fit.Logistic && !r.Model.Probability {
		f.printf("The right side is the log-odds; the probability is its sigmoid.\n")
	}
	if f.scales != nil {
		f.printf("The table is for predictors normalized by %s; the first line is in the original units.\n", f.Normalize)
	}
	if f.Run != nil {
		f.printf("%s\n", f.runLine())
	}
	if names := f.names(r.Undetermined); len(names) == 1 {
		f.printf("The data does not determine %s; remove it, or fix it with --set.\n", names[0])
	} else if names != nil {
		f.printf("The data cannot tell %s apart: other values fit as well. Fix one with --set.\n", spelling.List(names))
	}
	if r.Undetermined != nil && f.scales == nil {
		f.printOffsets()
	}
	var pairs []string
	for _, c := range f.strong() {
		pairs = append(pairs, fmt.Sprintf("%s and %s (%s)", c.Between[0], c.Between[1], digits(float64(c.Correlation), 4)))
	}
	if len(pairs) > 6 {
		pairs = append(pairs[:5], fmt.Sprintf("%d more", len(pairs)-5))
	}
	if pairs != nil {
		f.printf("Strongly correlated: %s.\n", wrap(strings.Join(pairs, ", "), 21))
	}
}

// printOffsets names the predictors that vary too little, for their size, to keep their digits in a model.
func (f *fitting) printOffsets() {
	for _, name := range f.result.Model.Predictors {
		column := f.data.columns[name]
		if least := slices.Min(column); math.Abs(least) > 20*(slices.Max(column)-least) && slices.Max(column) > least && f.scales == nil {
			f.printf("%s is far from 0, which costs digits and may hide a better fit; write (%[1]s - %s) for it.\n", name, digits(least, shownDigits))
		}
	}
}

func (f *fitting) printParameters() {
	rows := [][]string{{"", "estimate", "std error", "95% interval"}}
	for i := range min(len(f.At), 10*shownVariables) {
		row := []string{f.variables.Variable(i), coordinate(f.At, f.AtError, i), "-", "-"}
		if f.result.Errors != nil && !math.IsNaN(f.result.Errors[i]) {
			e, interval := f.result.Errors[i], f.result.Intervals[i]
			count := min(max(3+int(math.Log10(math.Abs(f.At[i])/e+1)), 3), shownDigits)
			if !(e > 0) {
				count = shownDigits
			}
			row[2], row[3] = digits(e, 4), digits(interval[0], count)+" to "+digits(interval[1], count)
		} else if f.options.Lower != nil && (f.At[i] == f.options.Lower[i] || f.At[i] == f.options.Upper[i]) {
			row[3] = "on its bound"
		}
		rows = append(rows, row)
	}
	f.printTable(rows)
}
