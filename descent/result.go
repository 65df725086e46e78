package descent

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/nadir/nadir/descent/internal/search"
	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/exact"
)

// A Status is the verdict on a problem.
type Status string

const (
	Optimal     Status = "optimal"      // checked to be a local minimum, and the lowest found
	Unbounded   Status = "unbounded"    // falls without limit
	NotAttained Status = "not-attained" // nears a finite value that no point reaches
	Infeasible  Status = "infeasible"   // no point met the constraints
	Diverged    Status = "diverged"     // a textbook method blew up
	Undefined   Status = "undefined"    // no point had a value
	Stopped     Status = "stopped"      // out of iterations, time or precision
)

// A Kind classifies a local minimum.
type Kind string

const (
	Strict       Kind = "strict"       // smooth, and curves upwards in every direction
	Flat         Kind = "flat"         // one point of a valley, ring or plateau of equal minima
	Kink         Kind = "kink"         // at a corner, a jump or the edge of the domain
	Inconclusive Kind = "inconclusive" // no probe was lower, but the curvature does not settle it
)

// A Minimum is a point, and what is known about it.
type Minimum struct {
	Value      float64
	At         []float64
	ValueError float64   // a bound on the rounding error in Value
	AtError    []float64 // how far each coordinate may be from the true minimum; nil if not known
	Kind       Kind
	Boundary   bool  // on a bound, a constraint, or the edge of the domain
	Free       []int // for a flat minimum, the variables that can change along it
	Started    bool  // the descent from Options.Start ends here
	Hits       int   // descents that ended here

	// Exact has closed forms, such as "-1/e", and Digits long decimals. Each may be nil; see [Result.Refine].
	Exact, Digits *Written

	names names
}

// Var returns the value of a variable such as "x" or "x[3]", or NaN if there is none of that name.
func (m Minimum) Var(name string) float64 {
	if values := m.Vars(name); len(values) == 1 {
		return values[0]
	}
	return math.NaN()
}

// Vars returns the part of At that a name covers: for "x", every x[i] in order. It is empty if there is none.
func (m Minimum) Vars(name string) []float64 {
	if m.At == nil {
		return nil
	}
	if i := compiled.FindLabelled(m.variables(), name); i >= 0 {
		return m.At[i:][:1:1]
	}
	name, list, _ := strings.Cut(strings.TrimSuffix(name, "]"), "[")
	var indices []float64
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		index, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return nil
		}
		indices = append(indices, float64(index))
	}
	first, count := m.variables().Find(name, indices...)
	return m.At[first:][:count:count]
}

// Variable returns the name of entry i of At.
func (m Minimum) Variable(i int) string { return m.variables().Variable(i) }

// ShapeOf returns that of a vector or a matrix, whose [Minimum.Vars] are in order row by row. Anything else is 1 by 1.
func (m Minimum) ShapeOf(name string) (rows, columns int) { return m.variables().ShapeOf(name) }

func (m Minimum) variables() names {
	if m.names == nil {
		return numbered(len(m.At))
	}
	return m.names
}

// An Escape says which way a function falls without reaching a minimum: as Variable nears Limit, which may be infinite.
type Escape struct {
	Variable int
	Limit    float64
}

// A Cause says why a search was [Stopped].
type Cause string

const (
	Cancelled  Cause = "cancelled"  // the context ended
	Iterations Cause = "iterations" // still falling when the budget ran out
	Underflow  Cause = "underflow"  // the values are too small to tell from 0
	Precision  Cause = "precision"  // the numbers overflow, or rounding hides the answer
	Unverified Cause = "unverified" // no way down was found, but neither the curvature nor the probes could show a minimum
	Gap        Cause = "gap"        // among whole numbers, a better plan has not been ruled out
)

// A Result is the outcome of [Minimize].
type Result struct {
	Status Status

	// Minimum is the best point. Unless the status is Optimal it is not a
	// minimum: for NotAttained, Value is the limit; for Undefined, At is a point
	// that was tried; and for Infeasible, it is the one that broke the constraints least.
	Minimum
	Feasible bool    // At meets the constraints. If a search is Stopped before any point has, it offers none
	Convex   bool    // the form of the formulas shows the problem to be convex, so a minimum is the global one
	Escape   *Escape // for Unbounded and NotAttained
	Excluded bool    // for NotAttained, in place of an escape: At is on the edge of a strict inequality
	Cause    Cause   // for Stopped
	Gradient float64 // for Stopped, the length of the gradient at At

	Integer []int   // the variables that are whole numbers; nil if there are none
	Bound   float64 // with those, no plan is better than this, as far as floating point shows

	Rows []Row // for each constraint at At: those compiled with the objective, then those of the options
	Run  *Run  // for a named method, the descent from the first start

	Minima   []Minimum // best first; at most ten unless Options.All
	More     bool      // descents also ended at other, higher points
	Coverage *Coverage // with Options.All

	Restarts    int // descents made
	Evaluations int

	maximize bool
	formula  fmt.Stringer
	stated   exact.Minimum // without its point, and without a formula if there is more to the problem than that
}

// ReadAs returns the formula as it was read, or "" for a Go function.
func (r Result) ReadAs() string {
	if r.formula == nil {
		return ""
	}
	return r.formula.String()
}

// Dim returns the number of variables.
func (m Minimum) Dim() int { return m.variables().Dim() }

// Coverage says how complete a list of minima probably is.
type Coverage struct {
	Complete bool    `json:"complete"` // new minima stopped appearing
	Endless  bool    `json:"endless"`  // minima recur however far out one looks; those nearest the origin are listed, in that order
	Unseen   float64 `json:"unseen"`   // the estimated share of random starts that lead to an unlisted minimum
	Proved   bool    `json:"proved"`   // by package prove: every minimum that is not on a bound or an inequality is listed
}

// A Row is the state of one constraint at a point.
type Row struct {
	Text   string
	Label  string  // as in "labor: x + y <= 12"
	Strict bool    // it has < or >
	Slack  float64 // how far it is from its limit; negative if it is broken
	Active bool
	// Multiplier is the change in the optimum for each unit added to the right
	// side. It is NaN where there is none, as at a cusp, and unless the result is Optimal or Excluded.
	Multiplier float64
	Exact      string // its closed form, or ""
}

// newResult restates findings for the caller, whose objective is sign times the one that was minimized.
func newResult(f search.Findings, sign float64, l labels) *Result {
	minimum := func(m search.Found) Minimum {
		return Minimum{sign * m.Value, m.At, m.ValueError, m.AtError, Kind(m.Kind), m.Boundary, m.Free, m.Started, m.Hits, nil, nil, l.names}
	}
	r := &Result{Status: Status(f.Best.Status), Minimum: minimum(f.Best), Escape: (*Escape)(f.Best.Escape), Cause: Cause(f.Best.Cause), Gradient: f.Best.Gradient,
		Minima: []Minimum{}, More: f.More, Coverage: (*Coverage)(f.Coverage), Restarts: f.Descents, Evaluations: f.Evaluations, maximize: sign < 0, formula: l.formula,
		Convex: f.Convex, Feasible: !f.Best.Broken && f.Best.Status != verdict.Undefined}
	if r.Status == Stopped && !r.Feasible {
		r.Minimum = Minimum{Value: math.NaN(), names: l.names}
		return r
	}
	for _, m := range f.Minima {
		r.Minima = append(r.Minima, minimum(m))
	}
	for k, row := range f.Best.Rows {
		r.Rows = append(r.Rows, l.row(k))
		r.Rows[k].Slack, r.Rows[k].Active, r.Rows[k].Multiplier = row.Slack, row.Active, sign*row.Multiplier
	}
	return r
}
