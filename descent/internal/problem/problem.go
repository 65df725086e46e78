// Package problem says what is to be minimized: the variables and their space,
// the objective and the rows. A problem is fixed once built, so threads share it.
package problem

import (
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/compiled"
	"github.com/nadir/nadir/internal/interval"
	"github.com/nadir/nadir/internal/structure"
)

// Sizes at which methods change. None changes what a verdict means.
const (
	// Dense is the most variables for which whole matrices are formed: a factorization then takes milliseconds.
	Dense = 200
	// Huge is the number of variables past which a descent no longer fits any cache.
	Huge = 200_000
)

// A Statement is a problem as its owner gives it.
type Statement struct {
	Objective  Objective
	Rows       Rows               // may be nil
	Regression Regression         // the objective as a sum of squares; may be nil
	Formula    *compiled.Function // what the objective and all the rows come from; nil if any is a Go function
	Maximize   bool

	Start, Lower, Upper []float64 // each nil, or with an entry for each variable
}

// A Problem is always one of minimizing.
type Problem struct {
	*Space
	Objective  Objective
	Sign       float64            // the owner's objective is this times ours
	Stated     Rows               // every row; nil if there are none
	Rows       Rows               // the same, but nil if all have become bounds
	Regression Regression         // nil unless it can guide the search
	Formula    *compiled.Function // see [Statement]
	IsBound    []bool             // for each stated row, whether it has become one

	// What the presolve has found; see [Problem.Presolved].
	Model  *structure.Model // nil if it has not looked
	Convex bool
	Empty  bool   // no point is feasible
	Region *Space // narrower than the space, and holds every feasible point; nil if there is none

	// Singularities returns small boxes in which the objective may have a pole, a hole or a narrow well.
	Singularities func() [][]interval.Interval

	// Floored reports whether the objective is known to be bounded below.
	Floored func() bool
}

// New builds a problem. Rows that are plain bounds become bounds.
func New(s Statement) *Problem {
	n := s.Objective.Dim()
	p := &Problem{Objective: s.Objective, Sign: 1, Formula: s.Formula, Singularities: func() [][]interval.Interval { return nil }}
	if s.Rows != nil && s.Rows.Len() > 0 {
		p.Stated, p.Rows = s.Rows, s.Rows
		p.IsBound = make([]bool, s.Rows.Len())
		if lower, upper, absorbed := boundsOf(s, n); absorbed > 0 {
			s.Lower, s.Upper = lower, upper
			s.Rows.Bounds(func(row, _ int, _, _ float64) { p.IsBound[row] = true })
			if absorbed == s.Rows.Len() {
				p.Rows = nil
			}
		}
	}
	p.Space = NewSpace(n, s.Start, s.Lower, s.Upper)
	if s.Maximize {
		p.Objective, p.Sign = negated{s.Objective}, -1
	}
	if s.Regression != nil && !s.Maximize && p.Rows == nil && n <= Dense {
		p.Regression = s.Regression
		p.Space = p.Space.withPrior(p.guessedScales())
	}
	p.Floored = sync.OnceValue(func() bool {
		least, _ := p.Objective.Range(p.Limits())
		return least > -Overflowing
	})
	return p
}

// Bounds returns those of a statement, with the rows that are plain bounds. Either may be nil.
func (s Statement) Bounds(n int) (lower, upper []float64) {
	if s.Rows != nil && s.Rows.Len() > 0 {
		if lower, upper, absorbed := boundsOf(s, n); absorbed > 0 {
			return lower, upper
		}
	}
	return s.Lower, s.Upper
}

// boundsOf tightens the bounds by the rows that are plain bounds, and counts those. If any cross, it counts none.
func boundsOf(s Statement, n int) (lower, upper []float64, absorbed int) {
	lower, upper = make([]float64, n), make([]float64, n)
	for i := range n {
		lower[i], upper[i] = EntryOr(s.Lower, i, math.Inf(-1)), EntryOr(s.Upper, i, math.Inf(1))
	}
	crossed := false
	s.Rows.Bounds(func(row, i int, limit, sign float64) {
		from, to := s.Rows.Range(row)
		lower[i], upper[i] = max(lower[i], limit+min(sign*from, sign*to)), min(upper[i], limit+max(sign*from, sign*to))
		absorbed, crossed = absorbed+1, crossed || lower[i] > upper[i]
	})
	if crossed {
		return nil, nil, 0
	}
	return lower, upper, absorbed
}

// Rescaled returns the problem with other sizes for its variables.
func (p *Problem) Rescaled(scale []float64) *Problem {
	other, space := *p, *p.Space
	other.Space, space.Scale = &space, slices.Clone(scale)
	if p.Region != nil {
		region := *p.Region
		other.Region, region.Scale = &region, slices.Clone(region.Scale)
		for i := range scale {
			if region.IsOpen(i) {
				region.Scale[i] = scale[i]
			}
		}
	}
	return &other
}

// EntryOr returns an entry of a list that may be nil.
func EntryOr(list []float64, i int, otherwise float64) float64 {
	if list == nil {
		return otherwise
	}
	return list[i]
}
