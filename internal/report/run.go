package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
)

// This file words the runs of named methods.

// runLine says what ran.
func (r Search) runLine() string {
	line := fmt.Sprintf("%s: %s", r.Run.Method, spelling.Count(r.Run.Iterations, "iteration"))
	if r.Run.Method.UsesRate() {
		line += " at rate " + format.Digits(r.Run.Rate, 6)
		if r.Options.Rate == 0 {
			line += " (chosen from the curvature)"
		}
	}
	return line
}

// diagnosis says why a textbook run did not arrive.
func (r Search) diagnosis() string {
	run, goal := r.Run, r.words("minimum", "maximum")
	away := ""
	if !math.IsNaN(run.Distance) {
		away = fmt.Sprintf(", %s from the %s", format.Digits(run.Distance, 2), goal)
	}
	here := ""
	if !math.IsNaN(run.StableRate) {
		here = fmt.Sprintf(" The rate is stable below %s, and best near %s.", format.Digits(run.StableRate, 4), format.Digits(run.BestRate, 3))
	}
	if run.Condition > 1 {
		here += fmt.Sprintf(" The condition number is %s.", format.Digits(run.Condition, 3))
	}
	switch {
	case run.Behaviour == descent.Diverging && r.Fault(r.At) != "" && !strings.Contains(r.Fault(r.At), "overflows"):
		return fmt.Sprintf("Step %d left the domain: %s. Take shorter steps, or add --bounds.%s", run.Iterations, r.Fault(r.At), here)
	case run.Behaviour == descent.Diverging:
		return "Each step overshoots by more than the one before." + here
	case run.Behaviour == descent.Oscillating:
		return fmt.Sprintf("Oscillating: the steps jump back and forth%s. Lower --rate, or add --decay.%s", away, here)
	case run.Behaviour == descent.Crawling && run.Iterations >= r.iterationLimit():
		return fmt.Sprintf("Crawling: still moving after %d iterations%s. Raise --rate or --iterations, or try another --method.%s", run.Iterations, away, here)
	case run.Behaviour == descent.Saddle:
		return fmt.Sprintf("It came to rest on a saddle or a plateau, not a %s: the gradient has length %s. Try another --start.", goal, format.Digits(r.Gradient, 3))
	case run.Iterations < r.iterationLimit():
		return fmt.Sprintf("The steps fell below the tolerance%s, with a gradient of length %s. Lower --tolerance, or take longer steps.%s", away, format.Digits(r.Gradient, 3), here)
	}
	return fmt.Sprintf("Out of iterations%s, with a gradient of length %s. Raise --iterations to go on.%s", away, format.Digits(r.Gradient, 3), here)
}

func (r Search) iterationLimit() int {
	if r.Options.Iterations > 0 {
		return r.Options.Iterations
	}
	return descent.DefaultIterations
}

// Comparison reports several runs from one start, which may be nil.
func (p Printer) Comparison(reports []Search, start []float64) {
	if p.JSON {
		p.Object(format.JSON(struct {
			Runs []Search `json:"runs"`
		}{reports}))
		return
	}
	if start != nil {
		p.Printf("from %s\n", wrap(format.Point(reports[0].Variable, start, nil), 5))
	}
	rows := [][]string{{"method", "rate", "iterations", "value", "distance", "outcome"}}
	for _, r := range reports {
		cell := func(x float64, count int) string {
			if math.IsNaN(x) || r.Status == descent.Diverged && count != 6 {
				return "-"
			}
			return format.Digits(x, count)
		}
		outcome := string(r.Run.Behaviour)
		if r.Status == descent.Diverged && !math.IsNaN(r.Run.StableRate) {
			outcome += "; stable below " + format.Digits(r.Run.StableRate, 4)
		}
		rows = append(rows, []string{string(r.Run.Method), cell(r.Run.Rate, 6), strconv.Itoa(r.Run.Iterations), cell(r.Value, 7), cell(r.Run.Distance, 2), outcome})
	}
	p.printTable(rows)
}
