package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/spelling"
)

// This file reports on constraints.

type rowJSON struct {
	Text       string `json:"text"`
	Slack      number `json:"slack"`
	Active     bool   `json:"active"`
	Multiplier number `json:"multiplier"`
}

// rowTexts returns the constraints as they were typed, where each makes one row.
func (r report) rowTexts() []string {
	if len(r.St) == len(r.Rows) && !slices.ContainsFunc(r.St, func(text string) bool { return text[0] == '@' || text == "-" || strings.Contains(text, " for ") }) {
		return r.St
	}
	return r.constraints.Texts()
}

func (r report) rowsJSON() (list []rowJSON) {
	if r.Rows == nil {
		return nil
	}
	for k, text := range r.rowTexts() {
		row := r.Rows[k]
		list = append(list, rowJSON{text, number(row.Slack), row.Active, number(row.Multiplier)})
	}
	return list
}

// conflict names the constraints that the least infeasible point breaks.
func (r report) conflict() string {
	var broken []string
	worst := 0.0
	for k, text := range r.rowTexts() {
		if row := r.Rows[k]; !(row.Slack >= 0) {
			broken, worst = append(broken, text), max(worst, -row.Slack)
		} else if row.Active {
			broken = append(broken, text)
		}
	}
	what := spelling.List(broken)
	if len(broken) > 1 {
		what += " together"
	}
	if r.options.Lower != nil {
		what += " within the bounds"
	}
	return fmt.Sprintf("The search found no point that meets %s; the least violation was %s, at %s. Check the constraints, or loosen one.",
		what, digits(worst, 4), pointText(r.variables, r.At, roughly(r.At, 1e-5)))
}

// roughly returns errors that are a share of the largest coordinate.
func roughly(x []float64, share float64) []float64 {
	return filled(len(x), share*max(slices.Max(x), -slices.Min(x)))
}

const shownRows = 20

func (r report) printRows() {
	if r.Rows == nil || r.Status != descent.Optimal && r.Status != descent.Infeasible && r.Status != descent.Stopped {
		return
	}
	table, active := [][]string{{"constraint", "slack", "", "multiplier"}}, 0
	for k, text := range r.rowTexts() {
		row, state := r.Rows[k], ""
		if runes := []rune(text); len(runes) > 60 {
			text = string(runes[:28]) + " ... " + string(runes[len(runes)-27:])
		}
		if row.Active {
			state, active = "active", active+1
		} else if !(row.Slack > 0) {
			state = "broken"
		}
		multiplier := digits(row.Multiplier, 7)
		if math.IsNaN(row.Multiplier) {
			multiplier = "none"
		}
		if len(table) <= shownRows && (len(r.Rows) <= shownRows || state != "") {
			table = append(table, []string{text, digits(row.Slack, 7), state, multiplier})
		}
	}
	for k := range table {
		if r.Status != descent.Optimal {
			table[k] = table[k][:3]
		}
	}
	r.printf("\n")
	if r.printTable(table); len(r.Rows) > shownRows {
		r.printf("%d of %d constraints are active; --json lists them all.\n", active, len(r.Rows))
	}
}
