package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
)

// This file reports on constraints.

// conflict names the constraints that the least infeasible point breaks.
func (r Search) conflict() string {
	isBroken := slices.ContainsFunc(r.Rows, func(row descent.Row) bool { return !(row.Slack >= 0) })
	if r.Integer != nil && !isBroken {
		return "No whole numbers meet the constraints; check them, or loosen one."
	} else if r.Proof != nil && r.Proof.Empty && !isBroken && !slices.ContainsFunc(r.Rows, func(row descent.Row) bool { return row.Strict }) {
		return "No point meets the constraints exactly; check them, or loosen one."
	}
	var broken []string
	worst := 0.0
	for _, row := range r.Rows {
		if !(row.Slack >= 0) {
			broken, worst = append(broken, row.Text), max(worst, -row.Slack)
		} else if row.Active {
			broken = append(broken, row.Text)
		}
	}
	what := spelling.List(broken)
	if len(broken) > 1 {
		what += " together"
	}
	if r.Options.Lower != nil {
		what += " within the bounds"
	}
	if worst == 0 {
		return fmt.Sprintf("The search found no point that meets %s; only their edges meet, at %s, and < and > leave those out. Write <= or >= to allow them.",
			what, format.Point(r, r.At, r.AtError))
	}
	return fmt.Sprintf("The search found no point that meets %s; the least violation was %s, at %s. Check the constraints, or loosen one.",
		what, format.Digits(worst, 4), format.Point(r, r.At, roughly(r.At, 1e-5)))
}

// exclusion names the strict constraints on whose edge the optimum would be.
func (r Search) exclusion() string {
	var texts []string
	for _, row := range r.Rows {
		if row.Strict && row.Active {
			texts = append(texts, row.Text)
		}
	}
	return fmt.Sprintf("The formula nears %s towards %s, which is ruled out by %s; for a %s, write <= or >= to allow the edge.",
		valueText(r.Minimum), format.Point(r, r.At, r.AtError), cmp.Or(spelling.List(texts), "a strict inequality"), r.words("minimum", "maximum"))
}

// roughly returns errors that are a share of the largest coordinate.
func roughly(x []float64, share float64) []float64 {
	return slices.Repeat([]float64{share * max(slices.Max(x), -slices.Min(x))}, len(x))
}

const shownRows = 20

func (r Search) printRows() {
	if r.Rows == nil || r.Integer != nil && r.Status == descent.Infeasible || r.Status != descent.Optimal && r.Status != descent.Infeasible && r.Status != descent.Stopped {
		return
	}
	table, active := [][]string{{"constraint", "slack", "", "multiplier"}}, 0
	for _, row := range r.Rows {
		text, state := row.Text, ""
		if runes := []rune(text); len(runes) > 60 {
			text = string(runes[:28]) + " ... " + string(runes[len(runes)-27:])
		}
		if row.Label != "" {
			text = row.Label + ": " + text
		}
		if row.Active {
			state, active = "active", active+1
		} else if !(row.Slack > 0) {
			state = "broken"
		}
		multiplier := format.Digits(row.Multiplier, 7)
		if math.IsNaN(row.Multiplier) {
			multiplier = "none"
		} else if saysMore(row.Exact) {
			multiplier += " = " + row.Exact
		}
		if len(table) <= shownRows && (len(r.Rows) <= shownRows || state != "") {
			table = append(table, []string{text, format.Digits(row.Slack, 7), state, multiplier})
		}
	}
	for k := range table {
		if r.Status != descent.Optimal || r.Integer != nil { // whole numbers do not follow a limit smoothly
			table[k] = table[k][:3]
		}
	}
	r.Printf("\n")
	r.printTable(table)
	if len(r.Rows) > shownRows {
		r.Printf("%d of %d constraints are active; --json lists them all.\n", active, len(r.Rows))
	}
}
