package simplex

import (
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
	"github.com/nadir/nadir/internal/sparse"
)

// A Warm solver is for a tree search, which changes limits, costs and rows between many short solves.
// Every limit is made finite, so that any basis is dual feasible, and none is ever lost. Its answers are only as good
// as its tolerances: the caller makes a bound that holds from the prices.
type Warm struct {
	solver Solver
	spare  [][]float64 // rows of the table
	steps  int         // operations outside the sweeps of pivots
}

// Far is the multiple of its scale that stands for a limit that a variable lacks.
const Far = 1 << 24

// NewWarm returns one without rows, for variables of some scales, which are powers of two.
func NewWarm(scales []float64) *Warm {
	w, n := &Warm{}, len(scales)
	s := &w.solver
	s.n, s.rows, s.scales, s.unit = n, sparse.Empty(), slices.Clone(scales), 1
	s.cost, s.lower, s.upper = make([]float64, n), make([]float64, n), make([]float64, n)
	s.reset()
	return w
}

// Work returns the operations so far, as scalar ones that would take as long.
func (w *Warm) Work() int { return w.steps + w.solver.sweeps*(w.solver.n/32+3) }

// Limit sets the range of a variable, or of row i as variable n+i. Those of the variables must be set first.
func (w *Warm) Limit(j int, lower, upper float64) {
	s := &w.solver
	lower, upper = min(lower/s.scales[j], Far*Far), max(upper/s.scales[j], -Far*Far)
	least, most := min(upper, 0)-Far, max(lower, 0)+Far
	if i := j - s.n; i >= 0 { // a row can only go as far as its variables take it
		least, most = -1, 1
		for k, column := range s.rows.Line(i) {
			entry := s.rows.Of(s.entries, i)[k]
			a, b := entry*s.lower[column], entry*s.upper[column]
			least, most = least+lesser(a, b), most+greater(a, b)
		}
		least, most = lesser(least, upper), greater(most, lower)
	}
	s.lower[j], s.upper[j] = greater(lower, least), lesser(upper, most)
}

// Forget drops the basis, which may have become ill-conditioned.
func (w *Warm) Forget() {
	w.solver.reset()
	clear(w.solver.x)
}

// AddRow appends one, which has no limits yet.
func (w *Warm) AddRow(index []int32, entries []float64) {
	s, size := &w.solver, 0.0
	for k, j := range index {
		size = greater(size, math.Abs(entries[k]*s.scales[j]))
	}
	scale, row := typical([]float64{size}), []float64(nil)
	if last := len(w.spare) - 1; last >= 0 {
		row, w.spare = w.spare[last], w.spare[:last]
		clear(row)
	} else {
		row = lanes.Make(lanes.Pad(s.n))
	}
	s.rows.Add(index...)
	for k, j := range index {
		entry := entries[k] * s.scales[j] / scale
		if q := slices.Index(s.nonbasic, int(j)); q >= 0 {
			row[q] += entry
		} else {
			lanes.AddScaled(row, entry, s.table[slices.Index(s.basic, int(j))])
		}
		s.entries = append(s.entries, entry)
	}
	s.table, s.basic, s.norms = append(s.table, row), append(s.basic, s.n+s.m), append(s.norms, 0)
	s.scales, s.cost, s.lower, s.upper, s.x = append(s.scales, scale), append(s.cost, 0), append(s.lower, 0), append(s.upper, 0), append(s.x, 0)
	s.m, w.steps = s.m+1, w.steps+len(index)*(s.n+s.m)/8
}

// DropSlackRows removes those that are basic, and that the caller can spare. It returns the old numbers of the others.
func (w *Warm) DropSlackRows(canSpare func(row int) bool) (kept []int) {
	s := &w.solver
	renumbered := make([]int, s.n+s.m)
	for _, j := range s.basic {
		if j >= s.n && canSpare(j-s.n) {
			renumbered[j] = -1
		}
	}
	rows, entries, next := sparse.Pattern{Start: make([]int32, 1, s.m+1), Index: s.rows.Index[:0]}, s.entries[:0], 0
	for j, number := range renumbered {
		if number < 0 {
			continue
		}
		if i := j - s.n; i >= 0 {
			kept, entries = append(kept, i), append(entries, s.rows.Of(s.entries, i)...)
			rows.Add(s.rows.Line(i)...)
		}
		s.scales[next], s.lower[next], s.upper[next], s.x[next] = s.scales[j], s.lower[j], s.upper[j], s.x[j]
		renumbered[j], next = next, next+1
	}
	s.rows, s.entries, s.m = rows, entries, 0
	s.scales, s.cost, s.lower, s.upper, s.x = s.scales[:next], s.cost[:next], s.lower[:next], s.upper[:next], s.x[:next]
	for i, j := range s.basic {
		if renumbered[j] < 0 {
			w.spare = append(w.spare, s.table[i])
		} else {
			s.table[s.m], s.basic[s.m], s.norms[s.m] = s.table[i], renumbered[j], s.norms[i]
			s.m++
		}
	}
	s.table, s.basic, s.norms = s.table[:s.m], s.basic[:s.m], s.norms[:s.m]
	for q, j := range s.nonbasic {
		s.nonbasic[q] = renumbered[j]
	}
	w.steps += next + len(entries)/4
	return kept
}

// Solve minimizes a cost, for which a size of 1 on a variable's scale is usual. It sets x to the variables.
func (w *Warm) Solve(ctx context.Context, cost, x []float64) (status Status) {
	const (
		attempts = 2
		marginal = 1e-8 // a violation that the rounding of a ray would hide
	)
	s := &w.solver
	before := s.Pivots
	lanes.Multiply(s.cost[:s.n], cost, s.scales)
	for attempt := 1; ; attempt++ {
		// Ties among the reduced costs can stall it. A nudge that breaks them well spoils the prices, so a last pass takes it back.
		const slight, strong, patience = 1e-10, 1e-6, 30
		if status = w.run(ctx, slight, patience+s.n/8); status == Failed {
			if status = w.run(ctx, strong, 2*(s.n+s.m)); status == Optimal {
				status = w.run(ctx, slight, s.n+s.m)
			}
		}
		if s.evaluate() <= drifted/100 && status != Failed || attempt == attempts || ctx.Err() != nil {
			break
		} else if status == Failed || !lanes.Finite(lanes.Sum(s.x)) {
			w.Forget()
		} else {
			s.refactor()
		}
	}
	if status == Infeasible && math.Abs(s.shortfall) < marginal {
		status = Optimal
	}
	s.price(s.cost)
	if lanes.Multiply(x[:s.n], s.x[:s.n], s.scales); !lanes.Finite(lanes.Sum(x)) {
		clear(x)
		status = Failed
	}
	w.steps += (s.Pivots-before)*(s.n+s.m)/2 + s.n*s.m/12 + 3*(s.n+s.m) + len(s.entries)
	return status
}

func (w *Warm) run(ctx context.Context, nudge float64, mostPivots int) Status {
	const tolerance = 1e-10
	s := &w.solver
	within := limits{s.lower, s.upper}
	s.price(s.cost)
	s.place(within, tolerance, false)
	for q, j := range s.nonbasic {
		if s.x[j] == s.lower[j] {
			s.reduced[q] += nudge * (1 + jitter(j)) / 2
		} else {
			s.reduced[q] -= nudge * (1 + jitter(j)) / 2
		}
	}
	return s.iterate(ctx, within, tolerance, 1, mostPivots)
}

// Prices sets one for each row: the change in the optimum for each unit by which its limit is raised.
func (w *Warm) Prices(prices []float64) { w.multiples(prices, w.solver.reduced, 1) }

// Ray sets a way in which the prices can go for ever, and raise the bound as they do. The last solve must have been infeasible.
func (w *Warm) Ray(prices []float64) {
	s := &w.solver
	sign := -math.Copysign(1, s.shortfall)
	w.multiples(prices, s.table[s.blocked], sign)
	if j := s.basic[s.blocked]; j >= s.n {
		prices[j-s.n] = -sign / s.scales[j]
	}
}

func (w *Warm) multiples(byRow, byColumn []float64, sign float64) {
	clear(byRow)
	for q, j := range w.solver.nonbasic {
		if j >= w.solver.n && math.Abs(byColumn[q]) > negligible {
			byRow[j-w.solver.n] = sign * byColumn[q] / w.solver.scales[j]
		}
	}
}
