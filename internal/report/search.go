package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/descent"
	"github.com/nadir/nadir/descent/prove"
	"github.com/nadir/nadir/descent/uncertainty"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/spelling"
)

// A Search is the result of one, with what its wording needs.
type Search struct {
	Printer
	*descent.Result
	Options  descent.Options
	Fault    func(x []float64) string // says why there is no value at x
	OddRoots bool                     // the formula has some
	IsLaTeX  bool
	TimedOut bool // if it was cancelled, then by --timeout

	// Each may be nil.
	Trace     *Trace
	Proof     *prove.Proof
	Fit       *Fit
	Estimates *uncertainty.Estimates // a fit's, or those of a likelihood
	Derived   []Derived
}

// Print writes the report.
func (r Search) Print() {
	if r.JSON {
		r.Object(r.MarshalJSON())
		return
	}
	if r.Trace != nil {
		r.printTrace()
	}
	if r.Quiet {
		r.Printf("%s\n", cmp.Or(entry(r.Digits, -1), format.Value(r.Answer(), r.ValueError)))
		if r.Status != descent.Optimal {
			r.Note("%s: %s", r.Status, r.explanation())
		} else if r.Proof != nil && !r.Proof.Proved {
			r.Note("not proved: %s", r.obstacle())
		}
		return
	}
	if r.Fit != nil {
		r.printFit()
	} else if r.IsLaTeX && r.Status == descent.Optimal {
		r.printPointInLaTeX()
	} else {
		r.printHeadline()
	}
	if r.Fit == nil && r.Estimates != nil && r.Status == descent.Optimal {
		r.Printf("\n")
		r.printEstimates()
	} else if r.IsLaTeX {
		return
	}
	r.printProof()
	if r.Digits != nil {
		r.Printf("\n")
		r.printDigits(r.Digits, r.Variable)
	}
	r.printRows()
	r.printMinima()
}

// MarshalJSON writes the library's object, with the keys that only the command has.
func (r Search) MarshalJSON() (_ []byte, err error) {
	result := *r.Result
	if r.Quiet {
		result.At, result.Minima, result.Rows = nil, nil, nil
	}
	more := struct {
		Message string          `json:"message,omitempty"`
		Proof   json.RawMessage `json:"proof,omitempty"`
		*fitJSON
		*uncertainty.Keys
		Derived *format.ByName[uncertainty.Quantity] `json:"derived,omitempty"`
		Trace   []iterateJSON                        `json:"trace,omitzero"`
		Seed    uint64                               `json:"seed"`
	}{Message: r.explanation(), Trace: r.Trace.json(r.Variable), Seed: r.Options.Seed}
	if r.Proof != nil {
		if more.Proof, err = r.proofJSON(); err != nil {
			return nil, err
		}
	}
	if r.Derived != nil {
		more.Derived = &format.ByName[uncertainty.Quantity]{Len: len(r.Derived), Name: func(k int) string { return r.Derived[k].Name }, Value: func(k int) uncertainty.Quantity { return r.Derived[k].Quantity }}
	}
	if r.Fit == nil {
		if r.Estimates != nil {
			more.Keys = new(r.Estimates.Keys(r.Dim(), r.Variable))
		}
		return format.Extend(result, more)
	}
	fitted := *r.Fit.Result
	fitted.Result = &result
	if more.fitJSON, err = r.fitJSON(); err != nil {
		return nil, err
	}
	return format.Extend(fitted, more)
}

func (r Search) names(indices []int) (names []string) {
	for _, i := range indices {
		names = append(names, r.Variable(i))
	}
	return names
}

// words picks the wording for a minimum or a maximum.
func (r Search) words(forMinimum, forMaximum string) string {
	if r.Options.Maximize {
		return forMaximum
	}
	return forMinimum
}

func valueText(m descent.Minimum) string { return format.Value(m.Value, m.ValueError) }

// explanation is the sentence that goes with a negative verdict.
func (r Search) explanation() string {
	goal, falls := r.words("minimum", "maximum"), r.words("falls", "rises")
	var way, name string
	if r.Escape != nil {
		name = r.Variable(r.Escape.Variable)
		way = name + " -> " + strings.Replace(format.Digits(r.Escape.Limit, format.Shown), "inf", "infinity", 1)
	}
	switch r.Status {
	case descent.Unbounded:
		remedy := "limit " + name + " with --bounds"
		switch isNegative := slices.Min(r.At) < 0; {
		case r.OddRoots && isNegative:
			remedy += ". A power such as x^(1/3) has a value for negative x too; add --bounds 0.. if nothing can be negative"
		case r.Rows != nil && r.Options.Lower == nil && isNegative:
			remedy += ", or add --bounds 0.. if nothing can be negative"
		}
		return fmt.Sprintf("As far as the search could follow it, the formula %s without limit as %s; for a %s, %s.", falls, way, goal, remedy)
	case descent.NotAttained:
		if r.Excluded {
			return r.exclusion()
		}
		return fmt.Sprintf("As far as the search could follow it, the formula nears %s as %s but never gets there; for a %s, limit %s with --bounds.",
			valueText(r.Minimum), way, goal, name)
	case descent.Undefined:
		where := "None of the points tried has a value: at "
		if r.Options.Restarts == 1 {
			where = "The start has no value: at "
		}
		rounded := slices.Clone(r.At)
		for i, x := range rounded {
			rounded[i] = format.Round(x, 3)
		}
		if r.Fault(rounded) == "" || r.Options.Start != nil {
			rounded = r.At
		}
		return where + format.Point(r, rounded, nil) + ", " + r.Fault(rounded) + "; check the formula, or give a --start where it has one."
	case descent.Infeasible:
		return r.conflict()
	case descent.Diverged:
		return r.diagnosis()
	case descent.Stopped:
		return r.whyStopped()
	}
	return ""
}

func (r Search) whyStopped() string {
	descents := spelling.Count(r.Restarts, "descent")
	switch {
	case r.Integer != nil:
		return r.whyOpen()
	case !r.Feasible && r.Cause == descent.Cancelled && r.TimedOut:
		return fmt.Sprintf("The time ran out after %s, before any point met the constraints; raise --timeout, or give a --start that does.", descents)
	case !r.Feasible && r.Cause == descent.Cancelled:
		return fmt.Sprintf("Interrupted after %s, before any point met the constraints.", descents)
	case !r.Feasible:
		return fmt.Sprintf("In %s no point met the constraints, which does not show that none can; give a --start that is near one, or more --restarts.", descents)
	case r.Cause == descent.Cancelled && r.TimedOut:
		return fmt.Sprintf("The time ran out after %s, so this is only the best so far; raise --timeout to finish.", descents)
	case r.Cause == descent.Cancelled:
		return fmt.Sprintf("Interrupted after %s, so this is only the best so far.", descents)
	case r.Run != nil:
		return r.diagnosis()
	case r.Fit != nil && r.Fit.Origins != nil:
		return r.Fit.shiftAdvice()
	case r.Cause == descent.Underflow:
		return "The formula underflows to 0 wherever the search looked; take its logarithm, as for a likelihood, or narrow --bounds."
	case r.Cause == descent.Precision:
		return "The formula reaches the limits of floating-point numbers here; rescale it, or narrow --bounds."
	case r.Cause == descent.Unverified:
		return "No better point was found near here, but neither the curvature nor the probes could show a " + r.words("minimum", "maximum") + "; try --prove, or another --start."
	case math.IsNaN(r.Gradient):
		return fmt.Sprintf("The search had not converged after %d evaluations; go on from here with --start, or narrow --bounds.", r.Evaluations)
	}
	return fmt.Sprintf("The value was still improving after %d evaluations, with a gradient of length %s; go on from here with --start, or narrow --bounds.",
		r.Evaluations, format.Digits(r.Gradient, 3))
}

func (r Search) printHeadline() {
	label, colour := string(r.Status), red
	if r.Status == descent.Optimal {
		label, colour = r.words("minimum", "maximum"), bold
		if r.Proof != nil && r.Proof.Proved {
			label = "global " + label
		}
	}
	pointless := true
	switch {
	case r.Run != nil && r.Restarts == 1 && (r.Status == descent.NotAttained || r.Status == descent.Unbounded):
		head := label + "; last iterate  " + format.Digits(r.Run.Value, format.Shown)
		r.Printf("%s   at %s\n", r.paint(colour, head), wrap(format.Point(r, r.At, nil), len(head)+6))
		pointless = false
	case r.Status == descent.NotAttained && !r.Excluded:
		r.Printf("%s  %s\n", r.paint(colour, label), valueText(r.Minimum))
	case r.Status == descent.Unbounded || r.Status == descent.Undefined || r.Status == descent.Infeasible || r.Status == descent.Diverged || r.At == nil:
		r.Printf("%s\n", r.paint(colour, label))
	case r.Integer != nil && r.isPlan():
		pointless = false
		r.printPlan(label, colour)
	default:
		pointless = false
		r.printPoint(label, colour)
		if len(r.At) > format.Listed {
			r.Printf("--json lists all %d variables.\n", len(r.At))
		}
	}
	if r.Run != nil {
		r.Printf("%s\n", r.runLine())
	}
	if pointless && r.Status != descent.Undefined && r.Status != descent.Infeasible { // those two quote a point
		r.Printf("%s\n", sentences(r.explanation()+" "+variablesLine(r.Dim(), r.Variable)))
	} else if r.Status != descent.Optimal {
		r.Printf("%s\n", sentences(r.explanation()))
	} else if note := r.remark(r.Minimum); note != "" && len(r.Minima) < 2 {
		r.Printf("%s\n", note)
	}
	if r.Status == descent.Optimal && r.Integer != nil && r.Proof == nil {
		r.Printf("The gap is closed: no other plan is better by a millionth.\n")
	}
	if r.Status == descent.Optimal && r.Convex && (r.Proof == nil || !r.Proof.Proved) {
		r.Printf("The problem is convex, so this is the global %s.\n", r.words("minimum", "maximum"))
	}
}

// remark describes a minimum that is not simply strict.
func (r Search) remark(m descent.Minimum) string {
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
