package descent

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/compiled"
)

// This file gives < and > their meaning. The solvers take them as <= and >=, so a minimum may
// come to lie on an edge that they exclude. It is then only a limit, unless a point inside is as good.

// margins are the shares of a row's size by which its edge is moved inwards: first as
// little as a solver can tell from nothing, and then as far as reads well in a report.
var margins = []float64{1e-8, 1e-4, 0.1}

// A strictness judges results against the strict rows of a formula.
type strictness struct {
	f       *compiled.Function
	rows    *compiled.Rows
	options Options
}

// heedStrictRows returns what a result means where the objective was compiled with strict inequalities.
func heedStrictRows(ctx context.Context, f Objective, options Options, r *Result) *Result {
	if !slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Strict }) {
		return r
	}
	s := strictness{formulaOf(f), formulaOf(f).Rows(), options}
	_, isFormula := f.(*autodiff.Function)
	if r.Status == Optimal && s.excludes(r.Minimum) && isFormula && options.Method == Auto && options.Constraints == nil {
		r = s.lookInside(ctx, r)
	}
	r.Minima = slices.DeleteFunc(r.Minima, s.excludes)
	if r.Status == Optimal && s.excludes(r.Minimum) {
		r.Status, r.Excluded = NotAttained, true
	}
	return r
}

// excludes reports whether a point is on the edge of a strict row, as far as rounding can tell.
func (s strictness) excludes(m Minimum) bool {
	values, errors := make([]float64, s.rows.Len()), make([]float64, s.rows.Len())
	uncertainty := make([]float64, len(m.At))
	for i, x := range m.At {
		uncertainty[i] = problem.EntryOr(m.AtError, i, 0) + problem.Epsilon*math.Abs(x)
	}
	s.rows.Values(1)(values, m.At)
	s.rows.Errors()(errors, m.At, uncertainty)
	for k, value := range values {
		if lower, _ := s.rows.Range(k); lower == 0 {
			value = -value
		}
		if s.rows.IsStrict(k) && !(value < -problem.SlackFactor*errors[k]) {
			return true
		}
	}
	return false
}

// lookInside follows a minimum on an excluded edge with searches that keep away from the edges. They may find no point
// at all, or one as good, or that the minimum was cut off from the inside: by a jump, or as 0 is by x^2*(x - 1) > 0.
func (s strictness) lookInside(ctx context.Context, edge *Result) *Result {
	if k := slices.IndexFunc(edge.Minima, func(m Minimum) bool { return !s.excludes(m) }); k >= 0 && ties(edge.Minima[k], edge.Minimum) {
		if r := s.settle(ctx, edge, edge.Minima[k].At); !s.excludes(r.Minimum) {
			return r
		}
	}
	inside, err := s.within(ctx, edge, margins[0], edge.At, s.options.Restarts)
	if err == nil && inside.Status == Stopped && !inside.Feasible { // so slight a conflict is not shown to be one
		inside, err = s.within(ctx, edge, margins[1], edge.At, s.options.Restarts)
	}
	switch {
	case err != nil || inside.Status != Optimal && inside.Status != Infeasible:
		return edge
	case inside.Status == Infeasible:
		edge.Status = Infeasible
		return edge
	}
	if limit := s.settle(ctx, edge, inside.At); !s.excludes(limit.Minimum) || !ties(limit.Minimum, edge.Minimum) {
		edge = limit
	}
	if s.f.HasJumps() && s.excludes(edge.Minimum) {
		s.crossJump(ctx, edge, inside)
	}
	for _, margin := range slices.Backward(margins[1:]) {
		if edge.Kind != Flat {
			break
		}
		if inside, err := s.within(ctx, edge, margin, edge.At, 1); err == nil && inside.Status == Optimal && ties(inside.Minimum, edge.Minimum) && !s.holdsBack(inside) {
			edge.At, edge.AtError = inside.At, inside.AtError
			edge.Minima[0] = edge.Minimum
			s.restate(edge)
			break
		}
	}
	return edge
}

// settle returns a search's result with the minimum that a descent from a point finds as its best, if it finds one.
func (s strictness) settle(ctx context.Context, search *Result, start []float64) *Result {
	r, err := s.solve(ctx, s.f, start, 1)
	if err != nil || r.Status != Optimal {
		return search
	}
	isSame := func(m Minimum) bool { return m.String() == r.Minimum.String() }
	if k := slices.IndexFunc(search.Minima, isSame); k >= 0 {
		r.Minimum = search.Minima[k]
	}
	found := *search
	found.Minimum, found.Rows, found.Evaluations = r.Minimum, r.Rows, search.Evaluations+r.Evaluations
	found.Minima = append([]Minimum{r.Minimum}, slices.DeleteFunc(slices.Clone(search.Minima), isSame)...)
	return &found
}

// crossJump gives an excluded edge the value that is neared from inside, if the formula jumps there: if the gap does not shrink with the margin.
func (s strictness) crossJump(ctx context.Context, edge, inside *Result) {
	further, err := s.within(ctx, edge, margins[1], inside.At, 1)
	if err != nil || further.Status != Optimal || math.Abs(inside.Value-edge.Value) <= math.Abs(further.Value-edge.Value)/2 {
		return
	}
	change := (further.Value - inside.Value) * margins[0] / (margins[1] - margins[0])
	if edge.Value, edge.ValueError = inside.Value-change, inside.ValueError+math.Abs(change)*margins[1]; change == 0 {
		edge.Kind, edge.Free = Flat, further.Free
	}
}

// holdsBack reports whether a tightened row keeps a result from being better, if only by less than the value can show.
func (s strictness) holdsBack(r *Result) bool {
	for k, row := range r.Rows {
		if s.rows.IsStrict(k) && math.Abs(row.Multiplier) > 0 {
			return true
		}
	}
	return false
}

// within searches with the strict rows tightened by a share of their size near a result.
func (s strictness) within(ctx context.Context, near *Result, share float64, start []float64, restarts int) (*Result, error) {
	size, room := make([]float64, s.rows.Len()), 1.0
	for _, row := range near.Rows {
		if row.Slack > 0 {
			room = min(room, row.Slack)
		}
	}
	// A bound on rounding is the sum of the sizes of a row's terms, times the precision.
	uncertainty := make([]float64, len(start))
	for i, x := range near.At {
		uncertainty[i] = problem.Epsilon * math.Abs(x)
	}
	s.rows.Errors()(size, near.At, uncertainty)
	tight, err := s.f.Tightened(func(k int) float64 { return share * max(size[k]/problem.Epsilon, room) })
	if err != nil {
		return nil, err
	}
	return s.solve(ctx, tight, start, restarts)
}

func (s strictness) solve(ctx context.Context, f *compiled.Function, start []float64, restarts int) (*Result, error) {
	o := s.options
	o.Start, o.Restarts, o.All, o.Observe, o.Progress = start, restarts, false, nil, nil
	return minimizeClosed(ctx, f, o)
}

// restate gives a result the slacks of its point, which has moved along a flat minimum.
func (s strictness) restate(r *Result) {
	values := make([]float64, s.rows.Len())
	s.rows.Values(1)(values, r.At)
	for k, value := range values {
		if row := &r.Rows[k]; row.Strict || !row.Active || row.Multiplier == 0 && math.Abs(value) > margins[0] {
			row.Slack, row.Active = math.Abs(value), value == 0
		}
	}
}

func ties(a, b Minimum) bool {
	const safety = 4 // bounds on rounding are of first order only
	return math.Abs(a.Value-b.Value) <= safety*cmp.Or(a.ValueError+b.ValueError, math.SmallestNonzeroFloat64)
}
