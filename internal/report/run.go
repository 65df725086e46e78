package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
)

// This file words the runs of named methods.

// step names one of a run.
func (r Search) step() string {
	if r.Options.IsBatched() {
		return "epoch"
	}
	return "iteration"
}

// runLine says what ran.
func (r Search) runLine() string {
	line := fmt.Sprintf("%s: %s", r.Run.Method, spelling.Count(r.Run.Iterations, r.step()))
	if r.Options.IsBatched() {
		line += fmt.Sprintf(" in batches of %d", max(r.Options.Batch, 1))
	}
	if r.Run.Method.UsesRate() {
		line += " at rate " + format.Digits(r.Run.Rate, 6)
		if r.Options.Rate == 0 {
			line += map[bool]string{false: " (chosen from the curvature)", true: " (chosen by trial)"}[r.Options.IsBatched()]
		}
	}
	if r.Status == descent.Optimal && r.Restarts == 1 && r.Run.Distance > 0 {
		line += ", ending " + format.Digits(r.Run.Distance, 2) + " from the " + r.words("minimum", "maximum")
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
	facts := ""
	if run.Momentum > 0 && !math.IsNaN(run.StableRate) { // many rates are then equally good
		facts = fmt.Sprintf(" At this momentum the rate is stable below %s.", format.Digits(run.StableRate, 4))
	} else if !math.IsNaN(run.StableRate) {
		facts = fmt.Sprintf(" The rate is stable below %s, and best near %s.", format.Digits(run.StableRate, 4), format.Digits(run.BestRate, 3))
	}
	if run.Condition > 1 {
		facts += fmt.Sprintf(" The condition number is %s.", format.Digits(run.Condition, 3))
	}
	advice := func(otherwise string) string {
		return strings.TrimRight(" "+cmp.Or(r.remedy(), otherwise), " ") + facts
	}
	switch {
	case run.Behaviour == descent.Diverging && r.Fault(r.At) != "" && !strings.Contains(r.Fault(r.At), "overflows"):
		return fmt.Sprintf("Step %d left the domain: %s.%s", run.Iterations, r.Fault(r.At), advice("Take shorter steps, or add --bounds."))
	case run.Behaviour == descent.Diverging:
		return "Each step overshoots by more than the one before." + advice("")
	case r.Options.IsBatched():
		return fmt.Sprintf("The last epoch ended short of rest%s. Batches keep it moving, so it gets nearer only with --decay, a larger --batch or more --epochs.%s", away, strings.TrimRight(" "+r.remedy(), " "))
	case run.Behaviour == descent.Oscillating && run.Momentum > 0:
		return fmt.Sprintf("Ringing: the momentum carries it to and fro%s.%s", away, advice("Lower --momentum, or add --decay."))
	case run.Behaviour == descent.Oscillating:
		return fmt.Sprintf("Oscillating: the steps jump back and forth%s.%s", away, advice("Lower --rate, or add --decay."))
	case run.Behaviour == descent.Crawling && run.Iterations >= r.Options.Limit():
		return fmt.Sprintf("Crawling: still moving after %d iterations%s.%s", run.Iterations, away, advice("Raise --iterations, or try another --method."))
	case run.Behaviour == descent.Saddle:
		return fmt.Sprintf("It came to rest on a saddle or a plateau, not a %s: the gradient has length %s. Try another --start.", goal, format.Digits(r.Gradient, 3))
	case run.Iterations < r.Options.Limit():
		return fmt.Sprintf("The steps fell below the tolerance%s, with a gradient of length %s.%s", away, format.Digits(r.Gradient, 3), advice("Lower --tolerance, or take longer steps."))
	}
	return fmt.Sprintf("Out of iterations%s, with a gradient of length %s. Raise --iterations to go on.%s", away, format.Digits(r.Gradient, 3), advice(""))
}

// remedy words the settings that did better, or returns "".
func (r Search) remedy() string {
	better, flags := r.Run.Remedy, ""
	if better == nil {
		return ""
	}
	if better.Rate != r.Run.Rate {
		flags += " --rate " + format.Digits(better.Rate, format.Shown)
	}
	if r.Run.Method.UsesMomentum() && better.Momentum != r.Run.Momentum {
		flags += " --momentum " + format.Digits(better.Momentum, format.Shown)
	}
	if better.Decay != cmp.Or(r.Options.Decay, 1) {
		flags += " --decay " + format.Digits(better.Decay, format.Shown)
	}
	if better.Iterations > 0 {
		return fmt.Sprintf("With%s it arrives in %s.", flags, spelling.Count(better.Iterations, r.step()))
	}
	return fmt.Sprintf("With%s it gets to %s in as many %ss.", flags, format.Digits(better.Value, 7), r.step())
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
		p.Printf("from %s\n", wrap(format.Point(reports[0], start, nil), 5))
	}
	rows := [][]string{{"method", "rate", "momentum", reports[0].step() + "s", "value", "distance", "outcome"}}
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
		rows = append(rows, []string{string(r.Run.Method), cell(r.Run.Rate, 6), cell(r.Run.Momentum, 6), strconv.Itoa(r.Run.Iterations), cell(r.Run.Value, 7), cell(r.Run.Distance, 2), outcome})
	}
	if !slices.ContainsFunc(reports, func(r Search) bool { return r.Run.Method.UsesMomentum() }) {
		for k := range rows {
			rows[k] = slices.Delete(rows[k], 2, 3)
		}
	}
	p.printTable(rows)
}
