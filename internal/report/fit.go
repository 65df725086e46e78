package report

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
)

// This file words the result of a fit.

// A Fit is a fitted model, with what is known of its data.
type Fit struct {
	*fit.Result
	Response  string               // the left side of the model
	Data      []string             // the names in it that are columns
	Headings  map[string]string    // of those, in the file
	Columns   map[string][]float64 // as they were read
	Labels    map[string][]string  // of the columns that are text
	Source    *Source
	Weighted  bool
	Normalize fit.Scaling
}

type fitJSON struct {
	sourceJSON
	Columns []string `json:"columns"`
	Model   string   `json:"model,omitempty"` // where the library's object, lacking the point, lacks it
}

func (r Search) fitJSON() *fitJSON {
	j := &fitJSON{sourceJSON: r.Fit.Source.json(), Columns: r.Fit.Data}
	if r.Quiet && r.Status == descent.Optimal {
		j.Model = r.Fit.Equation(17)
	}
	return j
}

// columnNames lists the names that are data, each with its heading if that differs.
func (f *Fit) columnNames() (names []string) {
	for _, name := range f.Data {
		if heading := f.Headings[name]; heading != name && name[0] != '"' {
			name += " (" + heading + ")"
		}
		names = append(names, name)
	}
	return names
}

func (f *Fit) lossName() string {
	if f.Weighted {
		return "weighted " + f.Model.Loss().Title()
	}
	return f.Model.Loss().Title()
}

// printFit takes the place of the headline.
func (r Search) printFit() {
	if r.Status != descent.Optimal {
		r.printHeadline()
	} else {
		r.Printf("%s\n\n", r.paint(bold, r.Fit.Equation(6)))
		r.printParameters()
		r.Printf("\n%s %s", r.Fit.lossName(), valueText(r.Minimum))
		if r.Fit.Model.Loss() == fit.Huber {
			r.Printf(" with delta %s", format.Digits(r.Fit.Delta, 4))
		}
		if r.Fit.Model.Loss() == fit.Logistic {
			r.Printf(", accuracy %s%%\n", format.Digits(100*r.Fit.Accuracy, 4))
		} else {
			r.Printf(", R² %s\n", format.Digits(r.Fit.R2, 6))
		}
	}
	rows := append([]string{spelling.Count(r.Fit.Model.Rows, "row") + " used"}, r.Fit.Source.skips()...)
	r.Printf("%s. Data: %s. Parameters: %s.\n", strings.Join(rows, ", "), strings.Join(r.Fit.columnNames(), ", "), strings.Join(r.Fit.Model.Names(), ", "))
	if choices := r.Fit.Source.choices(); choices != nil {
		r.Printf("%s\n", sentences(strings.Join(choices, " ")))
	}
	if r.Fit.Model.Loss() == fit.Logistic && r.Status == descent.NotAttained && r.Fit.Accuracy == 1 {
		r.Printf("The model separates the classes perfectly, so nothing limits its parameters.\n")
	}
	if r.Status != descent.Optimal {
		r.printOffsets()
		return
	}
	if r.Fit.Model.Loss() == fit.Logistic && !r.Fit.Model.Probability {
		r.Printf("The right side is the log-odds; the probability is its sigmoid.\n")
	}
	if r.Fit.Normalize != "" {
		r.Printf("The table is for predictors normalized by %s; the first line is in the original units.\n", r.Fit.Normalize)
	}
	if r.Run != nil {
		r.Printf("%s\n", r.runLine())
	}
	if names := r.names(r.Fit.Undetermined); len(names) == 1 {
		r.Printf("The data does not determine %s; remove it, or fix it with --set.\n", names[0])
	} else if names != nil {
		r.Printf("The data cannot tell %s apart: other values fit as well. Fix one with --set.\n", spelling.List(names))
	}
	if r.Fit.Undetermined != nil && r.Fit.Normalize == "" {
		r.printOffsets()
	}
	var pairs []string
	for _, c := range r.Fit.Correlated() {
		pairs = append(pairs, fmt.Sprintf("%s and %s (%s)", c.Between[0], c.Between[1], format.Digits(c.Correlation, 4)))
	}
	if len(pairs) > 6 {
		pairs = append(pairs[:5], fmt.Sprintf("%d more", len(pairs)-5))
	}
	if pairs != nil {
		r.Printf("Strongly correlated: %s.\n", wrap(strings.Join(pairs, ", "), 21))
	}
}

// printOffsets names the predictors that vary too little, for their size, to keep their digits in a model.
func (r Search) printOffsets() {
	for _, name := range r.Fit.Model.Predictors {
		column := r.Fit.Columns[name]
		if least := slices.Min(column); math.Abs(least) > 20*(slices.Max(column)-least) && slices.Max(column) > least && r.Fit.Normalize == "" {
			r.Printf("%s is far from 0, which costs digits and may hide a better fit; write (%[1]s - %s) for it.\n", name, format.Digits(least, format.Shown))
		}
	}
}

func (r Search) printParameters() {
	rows := [][]string{{"", "estimate", "std error", "95% interval"}}
	for i := range min(len(r.At), 10*format.Listed) {
		row := []string{r.Variable(i), format.Coordinate(r.At, r.AtError, i), "-", "-"}
		if r.Fit.Errors != nil && !math.IsNaN(r.Fit.Errors[i]) {
			e, interval := r.Fit.Errors[i], r.Fit.Intervals[i]
			count := min(max(3+int(math.Log10(math.Abs(r.At[i])/e+1)), 3), format.Shown)
			if !(e > 0) {
				count = format.Shown
			}
			row[2], row[3] = format.Digits(e, 4), format.Digits(interval[0], count)+" to "+format.Digits(interval[1], count)
		} else if r.Options.Lower != nil && (r.At[i] == r.Options.Lower[i] || r.At[i] == r.Options.Upper[i]) {
			row[3] = "on its bound"
		}
		rows = append(rows, row)
	}
	r.printTable(rows)
}

// WritePredictions writes CSV, with a record for each row that was fitted. It gives up when ctx ends.
func (f *Fit) WritePredictions(ctx context.Context, w io.Writer, predictions []float64) error {
	m, out := f.Model, csv.NewWriter(w)
	out.Write(headings(append(slices.Clone(m.Predictors), f.Response, "predicted", "residual")))
	var record []string
	for row, y := range m.Observed {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		record = record[:0]
		for _, name := range m.Predictors {
			if x := f.Columns[name][row]; f.Labels[name] != nil {
				record = append(record, plain(f.Labels[name][int(x)-1]))
			} else {
				record = append(record, csvNumber(x))
			}
		}
		out.Write(append(record, csvNumber(y), csvNumber(predictions[row]), csvNumber(y-predictions[row])))
	}
	out.Flush()
	return out.Error()
}
