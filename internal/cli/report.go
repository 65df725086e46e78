package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/prove"
	"github.com/nadir/nadir/internal/spelling"
)

// A report words the result of a search.
type report struct {
	*call
	*descent.Result
	variables   variables
	options     descent.Options
	fault       func(x []float64) string
	constraints *autodiff.Constraints // may be nil
	trace       *trace                // may be nil
	line        *progressLine
	proof       *prove.Proof // may be nil
	extend      *fitting     // nil unless this is a fit
}

// conclude prints the report, and sets the exit code.
func (r report) conclude() {
	r.gate.hold(true)
	defer r.gate.hold(false)
	if r.Status != descent.Optimal || r.proof != nil && !r.proof.Proved {
		r.code = exitNegative
	}
	if r.inSession && r.At != nil && (r.Status == descent.Optimal || r.Status == descent.Stopped) {
		r.remember(r.variables, r.Minimum)
	} else {
		r.forget()
	}
	if r.JSON {
		printJSON(r.session, r.json())
	} else {
		r.print()
	}
}

type minimumJSON struct {
	Value    number       `json:"value"`
	At       *jsonPoint   `json:"at"`
	Kind     descent.Kind `json:"kind"`
	Boundary bool         `json:"boundary"`
	Free     []string     `json:"free,omitempty"`
	Hits     int          `json:"hits"`
}

type coverageJSON struct {
	Complete bool   `json:"complete"`
	Endless  bool   `json:"endless"`
	Unseen   number `json:"unseen"`
}

type resultJSON struct {
	Status      descent.Status `json:"status"`
	Message     string         `json:"message,omitempty"`
	Value       number         `json:"value"`
	At          *jsonPoint     `json:"at,omitempty"`
	Minima      []minimumJSON  `json:"minima,omitzero"`
	Coverage    *coverageJSON  `json:"coverage,omitempty"`
	Constraints []rowJSON      `json:"constraints,omitempty"`
	Proof       *proofJSON     `json:"proof,omitempty"`
	*runJSON
	*fitJSON
	Trace       []iterateJSON `json:"trace,omitzero"`
	Restarts    int           `json:"restarts"`
	Evaluations int           `json:"evaluations"`
	Seed        uint64        `json:"seed"`
}

// value returns the answer: for an unbounded function, an infinity.
func (r report) value() float64 {
	switch {
	case r.Status == descent.Infeasible:
		return math.NaN()
	case r.Status != descent.Unbounded:
		return r.Value
	case r.options.Maximize:
		return math.Inf(1)
	}
	return math.Inf(-1)
}

func (r report) json() resultJSON {
	j := resultJSON{Status: r.Status, Message: r.explanation(), Value: number(r.value()), Restarts: r.Result.Restarts, Evaluations: r.Evaluations, Seed: r.Seed}
	if r.Coverage != nil {
		j.Coverage = &coverageJSON{r.Coverage.Complete, r.Coverage.Endless, number(r.Coverage.Unseen)}
	}
	if j.Proof = r.proofJSON(); r.extend != nil {
		j.fitJSON = r.extend.json()
	}
	if j.runJSON = r.runJSON(); r.Trace {
		j.Trace = r.trace.json(r.variables)
	}
	if r.Quiet {
		return j
	}
	j.Constraints = r.rowsJSON()
	j.At, j.Minima = pointJSON(r.variables, r.At), []minimumJSON{}
	for _, m := range r.Minima {
		j.Minima = append(j.Minima, minimumJSON{number(m.Value), pointJSON(r.variables, m.At), m.Kind, m.Boundary, r.names(m.Free), m.Hits})
	}
	return j
}

func (r report) names(indices []int) (names []string) {
	for _, i := range indices {
		names = append(names, r.variables.Variable(i))
	}
	return names
}

// words picks the wording for a minimum or a maximum.
func (r report) words(forMinimum, forMaximum string) string {
	if r.options.Maximize {
		return forMaximum
	}
	return forMinimum
}

func valueText(m descent.Minimum) string { return realDigits(m.Value, 4*m.ValueError) }

// explanation is the sentence that goes with a negative verdict.
func (r report) explanation() string {
	goal, falls := r.words("minimum", "maximum"), r.words("falls", "rises")
	var way, name string
	if r.Escape != nil {
		name = r.variables.Variable(r.Escape.Variable)
		way = name + " -> " + strings.Replace(digits(r.Escape.Limit, shownDigits), "inf", "infinity", 1)
	}
	switch r.Status {
	case descent.Unbounded:
		remedy := "limit " + name + " with --bounds"
		if r.Rows != nil && r.options.Lower == nil && slices.Min(r.At) < 0 {
			remedy += ", or add --bounds 0.. if nothing can be negative"
		}
		return fmt.Sprintf("As far as the search could follow it, the formula %s without limit as %s; for a %s, %s.", falls, way, goal, remedy)
	case descent.NotAttained:
		return fmt.Sprintf("As far as the search could follow it, the formula nears %s as %s but never gets there; for a %s, limit %s with --bounds.",
			valueText(r.Minimum), way, goal, name)
	case descent.Undefined:
		where := "None of the points tried has a value: at "
		if r.options.Restarts == 1 {
			where = "The start has no value: at "
		}
		rounded := slices.Clone(r.At)
		for i, x := range rounded {
			rounded[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
		}
		if r.fault(rounded) == "" || r.options.Start != nil {
			rounded = r.At
		}
		return where + pointText(r.variables, rounded, nil) + ", " + r.fault(rounded) + "; check the formula, or give a --start where it has one."
	case descent.Infeasible:
		return r.conflict()
	case descent.Diverged:
		return r.diagnosis()
	case descent.Stopped:
		return r.whyStopped()
	}
	return ""
}

func (r report) whyStopped() string {
	descents := spelling.Count(r.Result.Restarts, "descent")
	switch {
	case r.Cause == descent.Cancelled && errors.Is(r.ctx.Err(), context.DeadlineExceeded):
		return fmt.Sprintf("The time ran out after %s, so this is only the best so far; raise --timeout to finish.", descents)
	case r.Cause == descent.Cancelled:
		return fmt.Sprintf("Interrupted after %s, so this is only the best so far.", descents)
	case r.Run != nil:
		return r.diagnosis()
	case r.Cause == descent.Underflow:
		return "The formula underflows to 0 wherever the search looked; take its logarithm, as for a likelihood, or narrow --bounds."
	case r.Cause == descent.Precision:
		return "The formula reaches the limits of floating-point numbers here; rescale it, or narrow --bounds."
	}
	return fmt.Sprintf("The value was still improving after %d evaluations, with a gradient of length %s; go on from here with --start, or narrow --bounds.",
		r.Evaluations, digits(r.Gradient, 3))
}

func (r report) print() {
	if r.Trace {
		r.printTrace(r.variables, r.trace)
	}
	if r.Quiet {
		r.printf("%s\n", realDigits(r.value(), 4*r.ValueError))
		if r.Status != descent.Optimal {
			r.complain("", fmt.Errorf("%s: %s", r.Status, r.explanation()), false)
		} else if r.proof != nil && !r.proof.Proved {
			r.complain("", fmt.Errorf("not proved: %s", r.obstacle()), false)
		}
		return
	}
	if r.extend != nil {
		r.extend.printHeadline()
	} else {
		r.printHeadline()
	}
	r.printProof()
	r.printRows()
	r.printMinima()
}

func (r report) printHeadline() {
	label, colour := string(r.Status), red
	if r.Status == descent.Optimal {
		if label, colour = r.words("minimum", "maximum"), bold; r.proof != nil && r.proof.Proved {
			label = "global " + label
		}
	}
	switch {
	case r.Status == descent.NotAttained:
		r.printf("%s  %s\n", r.paint(colour, label), valueText(r.Minimum))
	case r.Status == descent.Unbounded || r.Status == descent.Undefined || r.Status == descent.Infeasible || r.Status == descent.Diverged || r.At == nil:
		r.printf("%s\n", r.paint(colour, label))
	default:
		head := label + "  " + valueText(r.Minimum)
		r.printf("%s   at %s\n", r.paint(colour, head), wrap(pointText(r.variables, r.At, r.AtError), len(head)+6))
		if len(r.At) > shownVariables {
			r.printf("--json lists all %d variables.\n", len(r.At))
		}
	}
	if r.Run != nil {
		r.printf("%s\n", r.runLine())
	}
	if r.Status != descent.Optimal {
		r.printf("%s\n", sentences(r.explanation()))
	} else if note := r.remark(r.Minimum); note != "" && len(r.Minima) < 2 {
		r.printf("%s\n", note)
	}
}

// remark describes a minimum that is not simply strict.
func (r report) remark(m descent.Minimum) string {
	switch m.Kind {
	case descent.Flat:
		together := ""
		if len(m.Free) > 1 {
			together = " together"
		}
		return fmt.Sprintf("Flat: %s can change%s without changing the value, so this is one point of many.", spelling.List(r.names(m.Free)), together)
	case descent.Kink:
		return "At a kink or an edge: the formula has no derivative here."
	case descent.Inconclusive:
		return "The curvature does not settle it, but no nearby probe was " + r.words("lower.", "higher.")
	}
	if m.Boundary && r.Rows == nil {
		return "On the boundary."
	}
	return ""
}

func (r report) printMinima() {
	count := len(r.Minima)
	if r.extend != nil && !r.All { // only a fit that is nearly as good matters
		if count > 1 && r.Status == descent.Optimal && r.Minima[1].Value < 1.2*r.Value {
			r.printf("Another local fit is nearly as good, with %s; --all lists them.\n", digits(r.Minima[1].Value, 7))
		}
		return
	}
	if count == 0 || count == 1 && r.Status == descent.Optimal && r.Coverage == nil {
		return
	}
	heading := spelling.Count(count, r.words("local minimum", "local maximum"))
	switch {
	case r.Coverage != nil && r.Coverage.Endless:
		heading = "The " + heading + " nearest the origin,"
	case r.More:
		heading = "The best " + heading
	}
	r.printf("\n%s from %s\n", heading, spelling.Count(r.Result.Restarts, "restart"))

	shown := r.variables.Dim()
	if shown > 6 {
		shown = 4
	}
	rows := [][]string{{"", "value"}}
	for i := range shown {
		rows[0] = append(rows[0], r.variables.Variable(i))
	}
	for k, m := range r.Minima {
		row := []string{strconv.Itoa(k + 1), valueText(m)}
		for i := range shown {
			row = append(row, coordinate(m.At, m.AtError, i))
		}
		if shown < len(m.At) {
			row = append(row, "...")
		}
		kind := string(m.Kind)
		if m.Free != nil {
			kind += " in " + strings.Join(r.names(m.Free[:min(len(m.Free), 4)]), ", ") + strings.Repeat(", ...", min(max(len(m.Free)-4, 0), 1))
		}
		if m.Boundary {
			kind += ", boundary"
		}
		rows = append(rows, append(row, percent(float64(m.Hits)/float64(r.Result.Restarts)), kind))
	}
	if shown < r.variables.Dim() {
		rows[0] = append(rows[0], "")
	}
	rows[0] = append(rows[0], "reached", "kind")
	r.printTable(rows)

	switch c := r.Coverage; {
	case c == nil:
	case c.Endless:
		r.printf("They recur however far out the search looks, so there are probably infinitely many; use --bounds to list those in a range.\n")
	case c.Complete:
		r.printf("Probably complete: under %s of starts would lead to another.\n", percent(3*c.Unseen))
	default:
		r.printf("Probably incomplete: about %s of starts lead to one that is not listed; narrow --bounds, or raise --restarts.\n", percent(c.Unseen))
	}
}

func percent(share float64) string {
	if share < 0.0095 {
		return digits(100*share, 1) + "%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
