package report

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/fit"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/spelling"
	"github.com/nadir/nadir/parse"
)

// This file words the result of a fit.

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

// A Fit is a fitted model, with what is known of its data.
type Fit struct {
	*fit.Result
	fit.Problem
	Data        []string          // the names in the model that are columns
	Headings    map[string]string // of those, in the file
	Source      *Source
	Excluded    int    // rows that a condition left out
	By, Group   string // the column that the rows were split by, if they were, and the label of these
	Predictions []Prediction
}

// A Prediction has its place: a value for each of some columns.
type Prediction struct {
	fit.Prediction
	At map[string]float64
}

type fitJSON struct {
	sourceJSON
	Columns     []string          `json:"columns"`
	Model       string            `json:"model,omitempty"` // where the library's object, lacking the point, lacks it
	Excluded    int               `json:"excluded,omitempty"`
	Group       string            `json:"group,omitempty"`
	Predictions []json.RawMessage `json:"predictions,omitempty"`
}

func (r Search) fitJSON() (_ *fitJSON, err error) {
	f := r.Fit
	j := &fitJSON{sourceJSON: f.Source.json(), Columns: f.Data, Excluded: f.Excluded, Group: f.Group, Predictions: make([]json.RawMessage, len(f.Predictions))}
	if r.Quiet && r.Status == descent.Optimal {
		j.Model = f.Equation(17)
	}
	for k, p := range f.Predictions {
		at := map[string]json.Marshaler{}
		for name, x := range p.At {
			if at[name] = format.Number(x); f.Labels[name] != nil {
				at[name] = format.Text(f.Label(name, x))
			}
		}
		if j.Predictions[k], err = format.Extend(p.Prediction, map[string]map[string]json.Marshaler{"at": at}); err != nil {
			return nil, err
		}
	}
	return j, nil
}

// statistics words the loss, and how good a fit that is.
func (r Search) statistics() []string {
	f, loss := r.Fit, r.Fit.Model.Loss()
	name := loss.Title()
	if f.Sigma != nil && loss == fit.Squares {
		name = "χ²"
	} else if f.Sigma != nil {
		name = "weighted " + name
	}
	parts := []string{name + " " + format.Real(r.Value, max(4*r.ValueError, 1e-7*r.Value))}
	if loss == fit.Huber {
		parts[0] += " with delta " + format.Digits(f.Result.Delta, 4)
	}
	parts = append(parts, spelling.Count(f.Freedom, "degree")+" of freedom")
	if !math.IsNaN(f.ReducedChi2) {
		parts = append(parts, "reduced χ² "+format.Digits(f.ReducedChi2, 3))
	}
	if loss == fit.Logistic {
		parts = append(parts, "accuracy "+format.Digits(100*f.Accuracy, 4)+"%")
	} else if lanes.Finite(f.R2) {
		parts = append(parts, "R² "+format.Digits(f.R2, 6))
	}
	return parts
}

// printFit takes the place of the headline.
func (r Search) printFit() {
	if r.IsLaTeX && r.Status == descent.Optimal {
		r.printLaTeX()
		return
	}
	r.printCurve()
	r.printData()
	r.printCaveats()
}

func (r Search) printCurve() {
	switch {
	case r.Fit.Origins != nil && r.Status == descent.Stopped:
		r.Printf("%s  %s\n%s\n", r.paint(red, string(r.Status)), r.Fit.Equation(6), sentences(r.explanation()))
	case r.Status != descent.Optimal:
		if r.printHeadline(); r.Run != nil && r.Status == descent.Stopped {
			r.Printf("%s\n", r.Fit.Equation(6))
		}
	default:
		r.Printf("%s\n\n", r.paint(bold, r.Fit.Equation(6)))
		r.printEstimates()
		r.Printf("\n%s\n", strings.Join(r.statistics(), ", "))
	}
}

func (r Search) printData() {
	f := r.Fit
	rows := append([]string{spelling.Count(f.Model.Rows, "row") + " used"}, f.Source.skips()...)
	if f.Excluded > 0 {
		rows = append(rows, fmt.Sprintf("%d left out by --where", f.Excluded))
	}
	r.Printf("%s. Data: %s. Parameters: %s.\n", strings.Join(rows, ", "), strings.Join(f.columnNames(), ", "), strings.Join(f.Model.Names(), ", "))
	if choices := f.Source.choices(); choices != nil {
		r.Printf("%s\n", sentences(strings.Join(choices, " ")))
	}
}

// printCaveats says what the numbers alone would hide.
func (r Search) printCaveats() {
	f := r.Fit
	say := func(when bool, text string) {
		if when {
			r.Printf("%s\n", sentences(text))
		}
	}
	isLogistic := f.Model.Loss() == fit.Logistic
	say(isLogistic && r.Status == descent.NotAttained && f.Accuracy == 1, "The model separates the classes perfectly, so nothing limits its parameters.")
	if r.Status != descent.Optimal {
		return
	}
	say(f.AbsoluteSigma, "The sigmas are absolute: the errors take them at face value.")
	say(f.Sigma != nil && !f.AbsoluteSigma, "The sigmas are relative weights: the errors follow the scatter, unless you give --absolute-sigma.")
	say(isLogistic && !f.Model.Probability, "The right side is the log-odds; the probability is its sigmoid.")
	say(f.Normalize != "", fmt.Sprintf("The table is for predictors normalized by %s; the first line is in the original units.", f.Normalize))
	if r.Run != nil {
		r.Printf("%s\n", r.runLine())
	}
	if names := r.names(f.Undetermined); len(names) == 1 {
		r.Printf("The data does not determine %s; remove it, or fix it with --set.\n", names[0])
	} else if names != nil {
		r.Printf("The data cannot tell %s apart: other values fit as well. Fix one with --set.\n", spelling.List(names))
	}
	var pairs []string
	for _, c := range f.Correlated() {
		pairs = append(pairs, fmt.Sprintf("%s and %s (%s)", c.Between[0], c.Between[1], format.Digits(c.Correlation, 4)))
	}
	if len(pairs) > 6 {
		pairs = append(pairs[:5], fmt.Sprintf("%d more", len(pairs)-5))
	}
	if pairs != nil {
		r.Printf("Strongly correlated: %s.\n", wrap(strings.Join(pairs, ", "), 21))
	}
	if f.Ties > 0 && !r.Options.All {
		lead := "Another fit is as good, within the noise: "
		if f.HasAliases {
			lead = "Evenly spaced rows fit other frequencies as well: "
		}
		rounded := slices.Clone(r.Minima[1].At)
		for i, x := range rounded {
			rounded[i] = format.Round(x, 4)
		}
		r.Printf("%s%s.\n", lead, wrap(format.Point(r, rounded, nil), len(lead)))
		say(true, strings.Repeat("There are more, which --all lists. ", min(f.Ties-1, 1))+"--start or --bounds chooses.")
	}
}

// shiftAdvice explains a fit whose parameters are for shifted columns.
func (f *Fit) shiftAdvice() string {
	var shifted []string
	for _, name := range slices.Sorted(maps.Keys(f.Origins)) {
		shifted = append(shifted, fmt.Sprintf("(%s - %s) for %[1]s", name, parse.Literal(f.Origins[name])))
	}
	return "This is the best curve that was found, but floating-point numbers cannot hold its parameters for a column so far from 0. Write " + spelling.List(shifted) + " in the model."
}

// Fits reports on several models, or on one for several groups.
func (p Printer) Fits(reports []Search) {
	if p.JSON {
		p.Object(format.JSON(struct {
			Fits []Search `json:"fits"`
		}{reports}))
		return
	}
	for first := 0; first < len(reports); {
		best, end := reports[first], first+1
		for end < len(reports) && reports[end].Fit.Group == best.Fit.Group {
			end++
		}
		switch {
		case p.Quiet:
			for _, r := range reports[first:end] {
				r.Print()
			}
			first = end
			continue
		case best.Fit.By != "" && best.IsLaTeX:
			p.Printf("%s\n\n", parse.LaTeXText(best.Fit.By+" = "+best.Fit.Group))
		case best.Fit.By != "":
			p.Printf("%s\n", p.paint(dim, best.Fit.By+" = "+best.Fit.Group))
		}
		if end > first+1 {
			p.printRanking(reports[first:end])
		}
		if best.Print(); end < len(reports) {
			p.Printf("\n")
		}
		first = end
	}
}

func (p Printer) printRanking(reports []Search) {
	rows := [][]string{{"model", "parameters", reports[0].Fit.Model.Loss().Title(), "AIC", "ΔAIC", "BIC", ""}}
	criterion := func(x float64) string { return strconv.FormatFloat(x, 'f', 1, 64) }
	for _, r := range reports {
		f, gap := r.Fit, 0.0
		if f.AIC != reports[0].Fit.AIC { // both are minus infinity if both are exact
			gap = f.AIC - reports[0].Fit.AIC
		}
		row := []string{f.Model.String(), strconv.Itoa(f.Model.Dim()), format.Digits(r.Value, 6), criterion(f.AIC), criterion(gap), criterion(f.BIC), strings.TrimPrefix(string(r.Status), string(descent.Optimal))}
		if r.IsLaTeX {
			row[0] = "$" + f.Formula.Print(parse.LaTeX) + "$"
		}
		rows = append(rows, row)
	}
	if reports[0].IsLaTeX {
		rows[0][4] = `$\Delta$AIC`
		p.printTabular(rows)
	} else {
		p.printTable(rows)
	}
	p.Printf("\n")
}

// WritePredictions writes CSV, with a record for each row of each fit. It gives up when ctx ends.
func WritePredictions(ctx context.Context, w io.Writer, fits []*Fit) error {
	out, names := csv.NewWriter(w), []string(nil)
	for _, f := range fits {
		names = append(names, slices.DeleteFunc(slices.Clone(f.Model.Predictors), func(name string) bool { return slices.Contains(names, name) })...)
	}
	hasModels := slices.ContainsFunc(fits, func(f *Fit) bool { return f.Formula != fits[0].Formula })
	leading := func(group, model string) (cells []string) {
		if fits[0].By != "" {
			cells = append(cells, group)
		}
		if hasModels {
			cells = append(cells, model)
		}
		return cells
	}
	out.Write(headings(slices.Concat(leading(fits[0].By, "model"), names, []string{fits[0].Response.String(), "predicted", "residual"})))
	for _, f := range fits {
		predictions, err := f.Model.Predict(f.At, nil)
		if err != nil {
			return err
		}
		record := leading(plain(f.Group), plain(f.Model.String()))
		lead := len(record)
		for row, y := range f.Model.Observed {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			record = record[:lead]
			for _, name := range names {
				if x := f.Columns[name][row]; f.Labels[name] != nil {
					record = append(record, plain(f.Label(name, x)))
				} else {
					record = append(record, csvNumber(x))
				}
			}
			out.Write(append(record, csvNumber(y), csvNumber(predictions[row]), csvNumber(y-predictions[row])))
		}
	}
	out.Flush()
	return out.Error()
}
