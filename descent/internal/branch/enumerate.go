package branch

import (
	"container/heap"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/verdict"
	"github.com/nadir/nadir/internal/interval"
)

// Without a formula to relax, the minimum with whole numbers let go stands for the bound of a box (Dakin, 1965).
// That is a true bound only if the local solves find global minima, as they do in a convex problem.

// A Solve returns the minimum within some bounds, from a start. The first has no start, and should search.
type Solve func(lower, upper, start []float64) *verdict.Verdict

type enumerator struct {
	Settings
	dive
	solve Solve
	at    []float64 // the last minimum
	best  []float64
	upper float64
}

// Enumerate returns the best point with whole numbers that it finds, or nil. The settings must have both bounds.
func Enumerate(ctx context.Context, s Settings, solve Solve) (best []float64, proof Proof) {
	const mostSolves, plunge = 2000, 20
	e, root := &enumerator{Settings: s, solve: solve, upper: math.Inf(1)}, &box{lower: math.Inf(-1)}
	for i, lower := range s.Lower {
		root.ranges = append(root.ranges, interval.Of(lower, s.Upper[i]))
	}
	open := queue{root}
	for proof.Lower = root.lower; len(open) > 0 && open[0].lower < e.upper && proof.Obstacle == ""; {
		e.dive = dive{stack: []*box{heap.Pop(&open).(*box)}, budget: plunge}
		e.run(e, ctx.Done())
		open.take(e.stack)
		if proof.Boxes, proof.Upper = proof.Boxes+e.done, e.upper; len(open) > 0 {
			proof.Lower = min(open[0].lower, e.upper)
		}
		switch {
		case ctx.Err() != nil:
			proof.Obstacle = Cancelled
		case e.stuck != nil || s.Work > 0 && proof.Boxes > mostSolves:
			proof.Obstacle = Effort
		case s.Closing != nil:
			s.Closing(proof)
		}
	}
	if proof.Proved = proof.Obstacle == ""; proof.Proved {
		proof.Lower, proof.Empty = e.upper, e.best == nil
	}
	return e.best, proof
}

func (e *enumerator) prune(b *box) bool {
	if b.lower >= e.upper {
		return false
	}
	var lower, upper, start []float64
	for i, x := range b.ranges {
		if e.Whole[i] {
			x = interval.Of(math.Ceil(x.Lo)+0, math.Floor(x.Hi)+0)
		}
		if b.ranges[i], lower, upper = x, append(lower, x.Lo), append(upper, x.Hi); b.start != nil {
			start = append(start, min(max(b.start[i], x.Lo), x.Hi))
		}
	}
	v := e.solve(lower, upper, start)
	if e.at = v.At; v.Broken || v.At == nil {
		return false
	}
	if v.Status == verdict.Optimal || v.Status == verdict.NotAttained {
		b.lower = max(b.lower, v.Value)
	}
	if e.fractional() < 0 && v.Value < e.upper {
		e.upper, e.best = v.Value, v.At
	}
	return b.lower < e.upper && e.fractional() >= 0
}

// fractional returns the variable that is farthest from a whole number at the last minimum, or -1.
func (e *enumerator) fractional() int {
	variable, most := -1, 0.0
	for i, x := range e.at {
		if distance := math.Abs(x - math.Round(x)); e.Whole[i] && distance > most {
			variable, most = i, distance
		}
	}
	return variable
}

func (e *enumerator) split(b *box) (variable int, at float64, lowerFirst bool) {
	variable, b.start = e.fractional(), slices.Clone(e.at)
	at = math.Floor(e.at[variable]) + 0.5
	return variable, at, e.at[variable] < at
}
