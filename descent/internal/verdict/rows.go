package verdict

import (
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
)

// A gauge measures a problem's rows at a point, against their own rounding.
type gauge struct {
	problem        *problem.Problem
	rowsAt         func(rows, x []float64)
	errorsAt       func(rows, x, uncertainty []float64)
	values, errors []float64
	uncertainty    []float64
}

// slackFactor times its rounding is how far a row may be broken: the point comes from a solve whose own errors are many roundings.
const slackFactor = 1e3

// provenSlack is the most rounding that a row is granted, beside its value, once the presolve has shown that no point is feasible.
const provenSlack = 1e-10

// newGauge returns nil for a problem without rows.
func newGauge(p *problem.Problem) *gauge {
	if p.Stated == nil {
		return nil
	}
	m := p.Stated.Len()
	return &gauge{p, p.Stated.Values(1), p.Stated.Errors(), lanes.Make(m), lanes.Make(m), lanes.Make(p.N)}
}

// measure evaluates the rows, and returns by what multiple of its rounding the worst is broken. Each variable counts as rounded
// at its size, if that is larger than it, or a row whose terms all vanish could never hold. sizes may be nil, and so may g.
func (g *gauge) measure(x, sizes []float64) (worst float64) {
	if g == nil {
		return 0
	}
	for i, value := range x {
		g.uncertainty[i] = problem.Epsilon * max(math.Abs(value), problem.EntryOr(sizes, i, 0))
	}
	g.rowsAt(g.values, x)
	g.errorsAt(g.errors, x, g.uncertainty)
	for k, value := range g.values {
		if !finite(g.errors[k]) { // as under a root that is exactly zero
			g.errors[k] = problem.Epsilon
		}
		if g.problem.Empty { // far out, rounding would excuse even sin(x) >= 2
			g.errors[k] = min(g.errors[k], provenSlack*max(1, math.Abs(value)))
		}
		if excess := g.excess(k); math.IsNaN(value) {
			return math.Inf(1)
		} else if excess != 0 {
			worst = max(worst, math.Abs(excess)/g.errors[k])
		}
	}
	return worst
}

// isInside reports whether a point meets every row with room to spare, but for those that have become bounds.
func (g *gauge) isInside(x []float64) bool {
	const room = 1e-5 // of a row's terms; a descent on a penalty ends nearer than that
	if g.measure(x, nil) > slackFactor {
		return false
	}
	for k, value := range g.values {
		if !g.problem.IsBound[k] && (g.excess(k) != 0 || math.Abs(value) <= room/problem.Epsilon*g.errors[k]) {
			return false
		}
	}
	return true
}

// isModest reports whether a point breaks no row by much, beside the row's terms at the problem's
// first scales. Far out, rounding would excuse anything. It spoils what was last measured.
func (g *gauge) isModest(x []float64) bool {
	const much = 1e-7
	if g == nil {
		return true
	}
	near := slices.Clone(x)
	for i, prior := range g.problem.Prior {
		near[i] = math.Copysign(min(math.Abs(x[i]), prior), x[i])
	}
	g.measure(near, g.problem.Prior)
	g.rowsAt(g.values, x)
	for k, rounding := range g.errors {
		if !(math.Abs(g.excess(k)) <= much*max(1, rounding/problem.Epsilon)) {
			return false
		}
	}
	return true
}

func (g *gauge) excess(k int) float64 {
	lower, upper := g.problem.Stated.Range(k)
	return problem.Excess(g.values[k], lower, upper)
}

// rows describes the point that was last measured. forces and multipliers are those of a minimum, or else nil.
// A row that became a bound takes as its multiplier the force that presses the variable against that.
func (g *gauge) rows(forces, multipliers []float64) []Row {
	if g == nil {
		return nil
	}
	rows := make([]Row, len(g.values))
	for k, value := range g.values {
		row := Row{Slack: math.Abs(value), Multiplier: math.NaN()}
		if forces != nil {
			row.Multiplier = problem.EntryOr(multipliers, k, 0)
		}
		row.Active = row.Slack <= slackFactor*g.errors[k] || forces != nil && row.Multiplier != 0
		if row.Active {
			row.Slack = 0
		} else if g.excess(k) != 0 {
			row.Slack = -row.Slack
		}
		rows[k] = row
	}
	taken := map[int]bool{}
	g.problem.Stated.Bounds(func(k, i int, _, sign float64) {
		lower, upper := g.problem.Stated.Range(k)
		if forces != nil && g.problem.IsBound[k] && rows[k].Active && !taken[i] && problem.Excess(-sign*forces[i], lower, upper) != 0 {
			rows[k].Multiplier, taken[i] = sign*forces[i], true
		}
	})
	return rows
}

// Rows returns the state of each row at a verdict's point. A verdict lacks it only if no row but a bound is active there.
func Rows(p *problem.Problem, v *Verdict) []Row {
	if v.Rows != nil || p.Stated == nil || v.At == nil {
		return v.Rows
	}
	g, forces := newGauge(p), []float64(nil)
	g.measure(v.At, nil)
	if v.Status == Optimal {
		forces = lanes.Make(p.N)
		p.Objective.Gradients(1)(lanes.Make(1), forces, v.At)
	}
	return g.rows(forces, nil)
}

// IsFeasible reports whether a point that has not been polished meets the rows.
func IsFeasible(p *problem.Problem, x []float64) bool {
	g := newGauge(p)
	return g.measure(x, nil) <= slackFactor && g.isModest(x)
}
