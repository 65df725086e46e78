package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/internal/spelling"
)

// This file records and reports the run of a named method: its trace and its diagnosis.

// A trace is the recorded path of a descent.
type trace struct {
	label string
	steps []descent.Iterate
	full  bool // it ran out of room
}

// traceLimit is the most numbers in a trace.
const traceLimit = 20_000_000

func (t *trace) record(it descent.Iterate) {
	if t.full = (len(t.steps)+1)*(2*len(it.At)+10) > traceLimit; !t.full {
		it.At, it.Gradient = slices.Clone(it.At), slices.Clone(it.Gradient)
		t.steps = append(t.steps, it)
	}
}

func (t *trace) check() error {
	if t != nil && t.full {
		return fmt.Errorf("the trace passes the limit of %d numbers after %d iterations; lower --iterations", traceLimit, len(t.steps))
	}
	return nil
}

type iterateJSON struct {
	Iteration int        `json:"iteration"`
	Value     number     `json:"value"`
	At        *jsonPoint `json:"at"`
	Gradient  *jsonPoint `json:"gradient"`
	Rate      number     `json:"rate"`
}

func (t *trace) json(v variables) []iterateJSON {
	list := []iterateJSON{}
	for _, it := range t.steps {
		list = append(list, iterateJSON{it.Iteration, number(it.Value), pointJSON(v, it.At), pointJSON(v, it.Gradient), number(it.Rate)})
	}
	return list
}

func csvNumber(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x+0, 'g', -1, 64)
}

// writeTraces writes CSV. With several traces, a first column tells them apart.
func writeTraces(w io.Writer, v variables, traces ...*trace) error {
	out, skip := csv.NewWriter(w), int(btoi(len(traces) == 1))
	row := []string{"run", "iteration", "value"}
	for _, prefix := range []string{"", "df/d"} {
		for i := range v.Dim() {
			row = append(row, prefix+v.Variable(i))
		}
	}
	out.Write(append(row, "rate")[skip:])
	for _, t := range traces {
		for _, it := range t.steps {
			row = append(row[:0], t.label, strconv.Itoa(it.Iteration))
			for _, x := range slices.Concat([]float64{it.Value}, it.At, it.Gradient, []float64{it.Rate}) {
				row = append(row, csvNumber(x))
			}
			out.Write(row[skip:])
		}
	}
	out.Flush()
	return out.Error()
}

// printTrace shows every iterate, except on a terminal, where later ones thin out.
func (c *call) printTrace(v variables, t *trace) {
	shown, rated := min(v.Dim(), 8), len(t.steps) > 0 && !math.IsNaN(t.steps[0].Rate)
	heading := []string{"iteration", "value"}
	for i := range shown {
		heading = append(heading, v.Variable(i))
	}
	if heading = append(heading, "|gradient|"); rated {
		heading = append(heading, "rate")
	}
	rows := [][]string{heading}
	for k, it := range t.steps {
		if round := int(math.Pow10(len(strconv.Itoa(k)) - 1)); c.terminal && len(t.steps) > 40 && k > 12 && k%round != 0 && k < len(t.steps)-2 {
			continue
		}
		row, length := []string{strconv.Itoa(it.Iteration), digits(it.Value, shownDigits)}, 0.0
		for i, x := range it.At {
			if length = math.Hypot(length, it.Gradient[i]); i < shown {
				row = append(row, digits(x, 8))
			}
		}
		if row = append(row, digits(length, 4)); rated {
			row = append(row, digits(it.Rate, 6))
		}
		rows = append(rows, row)
	}
	if c.printTable(rows); len(rows) <= len(t.steps) || shown < v.Dim() {
		c.printf("Shortened; --out trace.csv saves it all.\n")
	}
	c.printf("\n")
}

type runJSON struct {
	Method     string            `json:"method"`
	Behaviour  descent.Behaviour `json:"behaviour"`
	Iterations int               `json:"iterations"`
	Rate       number            `json:"rate"`
	StableRate number            `json:"stable_rate"`
	BestRate   number            `json:"best_rate"`
	Condition  number            `json:"condition"`
}

func (r report) runJSON() *runJSON {
	if r.Run == nil {
		return nil
	}
	return &runJSON{string(r.options.Method), r.Run.Behaviour, r.Run.Iterations, number(r.Run.Rate), number(r.Run.StableRate), number(r.Run.BestRate), number(r.Run.Condition)}
}

// runLine says what ran.
func (r report) runLine() string {
	line := fmt.Sprintf("%s: %s", r.options.Method, spelling.Count(r.Run.Iterations, "iteration"))
	if r.options.Method.UsesRate() {
		if line += " at rate " + digits(r.Run.Rate, 6); r.options.Rate == 0 {
			line += " (chosen from the curvature)"
		}
	}
	return line
}

// diagnosis says why a textbook run did not arrive.
func (r report) diagnosis() string {
	run, goal := r.Run, r.words("minimum", "maximum")
	away := ""
	if !math.IsNaN(run.Distance) {
		away = fmt.Sprintf(", %s from the %s", digits(run.Distance, 2), goal)
	}
	here := ""
	if !math.IsNaN(run.StableRate) {
		here = fmt.Sprintf(" The rate is stable below %s, and best near %s.", digits(run.StableRate, 4), digits(run.BestRate, 3))
	}
	if run.Condition > 1 {
		here += fmt.Sprintf(" The condition number is %s.", digits(run.Condition, 3))
	}
	switch {
	case run.Behaviour == descent.Diverging && r.fault(r.At) != "" && !strings.Contains(r.fault(r.At), "overflows"):
		return fmt.Sprintf("Step %d left the domain: %s. Take shorter steps, or add --bounds.%s", run.Iterations, r.fault(r.At), here)
	case run.Behaviour == descent.Diverging:
		return "Each step overshoots by more than the one before." + here
	case run.Behaviour == descent.Oscillating:
		return fmt.Sprintf("Oscillating: the steps jump back and forth%s. Lower --rate, or add --decay.%s", away, here)
	case run.Behaviour == descent.Crawling && run.Iterations >= r.iterationLimit():
		return fmt.Sprintf("Crawling: still moving after %d iterations%s. Raise --rate or --iterations, or try another --method.%s", run.Iterations, away, here)
	case run.Behaviour == descent.Saddle:
		return fmt.Sprintf("It came to rest on a saddle or a plateau, not a %s: the gradient has length %s. Try another --start.", goal, digits(r.Gradient, 3))
	case run.Iterations < r.iterationLimit():
		return fmt.Sprintf("The steps fell below the tolerance%s, with a gradient of length %s. Lower --tolerance, or take longer steps.%s", away, digits(r.Gradient, 3), here)
	}
	return fmt.Sprintf("Out of iterations%s, with a gradient of length %s. Raise --iterations to go on.%s", away, digits(r.Gradient, 3), here)
}

func (r report) iterationLimit() int {
	if r.options.Iterations > 0 {
		return r.options.Iterations
	}
	return descent.DefaultIterations
}
