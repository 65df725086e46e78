// Package descent finds the minima of a function, and says how sure it is.
//
// It works in two layers. Cheap descents run in bulk, many to a vector
// instruction (L-BFGS in lanes), from random starts and from hops away from
// earlier minima. Only the points that get reported are then polished by
// Newton's method and examined: a point is called a minimum after its
// surroundings have been probed, and a descent that never arrives gets a
// verdict that says why. No tolerance is absolute, so units do not matter.
//
// The package knows no formulas, only the [Objective] interface.
package descent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
)

// Options steer [Minimize]. The zero value searches all of space for the global minimum.
type Options struct {
	Maximize bool

	// Start is where the first descent begins; a NaN entry is drawn at random.
	// Lower and Upper are bounds that no evaluation crosses; entries may be
	// infinite. Each is nil, or has an entry for each variable.
	Start, Lower, Upper []float64

	Constraints Constraints // may be nil
	Textbook

	// Restarts is the exact number of descents: the start, then independent
	// random ones. With 0 the search decides, and also hops between minima.
	Restarts int
	All      bool // search for, and list, every local minimum

	Seed    uint64 // the same seed gives the same result, on any number of threads
	Threads int    // 0 means every core

	// Progress, if not nil, is called between rounds of the search.
	Progress func(descents int, best float64)
}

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
)

// A Result is the outcome of [Minimize].
type Result struct {
	Status Status

	// Minimum is the best point. Unless the status is Optimal it is not a
	// minimum: for NotAttained, Value is the limit; for Undefined, At is a point
	// that was tried; and for Infeasible, it is the one that broke the constraints least.
	Minimum
	Escape   *Escape // for Unbounded and NotAttained
	Cause    Cause   // for Stopped
	Gradient float64 // for Stopped, the length of the gradient at At

	Rows []Row // for each constraint, at At
	Run  *Run  // for a named method, the descent from the first start

	Minima   []Minimum // best first; at most ten unless Options.All
	More     bool      // descents also ended at other, higher points
	Coverage *Coverage // with Options.All

	Restarts    int // descents made
	Evaluations int
}

// Coverage says how complete a list of minima probably is.
type Coverage struct {
	Complete bool    // new minima stopped appearing
	Endless  bool    // minima recur however far out one looks; those nearest the origin are listed, in that order
	Unseen   float64 // the estimated share of random starts that lead to an unlisted minimum
}

// listed is how many minima are reported without Options.All.
const listed = 10

// A job is one call of Minimize.
type job struct {
	Options
	f           Objective
	given       Constraints // all of them; Options.Constraints is nil if all are bounds
	space       *space
	done        <-chan struct{}
	evaluations atomic.Int64
	polishWork  atomic.Int64 // evaluations spent on polishing
	descents    int
	strays      int // lesser endpoints that proved to be no minimum
	pool        *pool
	drawn       int       // independent starts so far
	workers     []*worker // by thread
	workerWidth int
	solvers     []*solver     // one for each thread that has polished
	restrained  []*restrained // likewise, with constraints
}

// Minimize searches for the lowest minimum of f. When ctx ends it returns the
// best point so far, as [Stopped]. An error means that the options are invalid.
func Minimize(ctx context.Context, f Objective, options Options) (*Result, error) {
	if err := options.check(f.Dim()); err != nil {
		return nil, err
	}
	j := &job{Options: options, f: f, done: ctx.Done()}
	if j.Constraints = nil; options.Constraints != nil && options.Constraints.Len() > 0 {
		if j.given, j.Constraints = options.Constraints, options.Constraints; !j.tighten(f.Dim()) {
			j.Constraints = nil
		}
	}
	if j.Method != Auto && (j.Constraints != nil || j.All) {
		return nil, fmt.Errorf("the method %s takes only bounds as constraints, and cannot list every minimum", j.Method)
	}
	j.space = newSpace(f.Dim(), j.Options)
	j.space.floored = sync.OnceValue(func() bool { return j.space.hasFloor(f, j.Maximize) })
	if j.Method == Auto && !j.Maximize {
		j.space.follow(j.regression())
	}
	if p, ok := f.(plain); ok {
		p.box = &j.space.box
		j.f = p
	}
	if j.Maximize {
		j.f, j.Observe = negated{j.f}, negatedObserver(j.Observe)
	}
	if j.Threads == 0 {
		j.Threads = runtime.GOMAXPROCS(0)
	}
	j.Threads = min(j.Threads, 256)
	j.pool, j.solvers, j.restrained = j.newPool(roomy), make([]*solver, j.Threads), make([]*restrained, j.Threads)
	result := j.run()
	if r, ok := f.(ranged); ok && (result.Status == Optimal || result.Status == NotAttained) && j.underflows(r, result) {
		result.Status, result.Cause, result.Escape, result.Minima = Stopped, Underflow, nil, nil
	}
	if j.given != nil && result.At != nil {
		result.Rows = j.rowsAt(result)
	}
	if j.Maximize {
		result.Value = -result.Value
		for k := range result.Minima {
			result.Minima[k].Value *= -1
		}
		for k := range result.Rows {
			result.Rows[k].Multiplier *= -1
		}
	}
	return result, nil
}

func (j *job) run() *Result {
	if j.Method != Auto {
		return j.textbook()
	}
	if j.Observe != nil {
		j.traceFirst()
	}
	var coverage *Coverage
	switch {
	case j.Restarts > 0:
		j.restart(j.Restarts, false)
	case j.All:
		coverage = j.enumerate()
	default:
		j.search()
	}
	return j.report(coverage)
}

func (o Options) check(n int) error {
	switch {
	case n == 0:
		return errors.New("there are no variables")
	case o.Restarts < 0 || o.Threads < 0:
		return errors.New("the numbers of restarts and threads cannot be negative")
	}
	for _, list := range [][]float64{o.Start, o.Lower, o.Upper} {
		if list != nil && len(list) != n {
			return fmt.Errorf("a start or a bound has %d entries, for %d variables", len(list), n)
		}
	}
	for i := range n {
		lower, upper := entryOr(o.Lower, i, math.Inf(-1)), entryOr(o.Upper, i, math.Inf(1))
		if !(lower <= upper) || math.IsInf(lower, 1) || math.IsInf(upper, -1) {
			return fmt.Errorf("no number lies between the bounds %g and %g of variable %d", lower, upper, i)
		}
		if math.IsInf(entryOr(o.Start, i, 0), 0) {
			return fmt.Errorf("the start of variable %d is infinite", i)
		}
	}
	return o.Textbook.check()
}

func entryOr(list []float64, i int, otherwise float64) float64 {
	if list == nil {
		return otherwise
	}
	return list[i]
}

func cancelled(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func (j *job) cancelled() bool { return cancelled(j.done) }

func (j *job) progress() {
	if j.Progress != nil && len(j.pool.entries) > 0 {
		best := j.pool.entries[0].value
		if j.Maximize {
			best = -best
		}
		j.Progress(j.descents, best)
	}
}
