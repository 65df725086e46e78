package verdict

import (
	"math"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/lanes"
	"gonum.org/v1/gonum/floats"
)

// describeRows returns their state at the point that a gauge last measured. forces and multipliers are those of a minimum, or else nil.
// A row that became a bound takes as its multiplier the force that presses the variable against that.
func describeRows(p *problem.Problem, g *problem.Gauge, forces, multipliers []float64) []Row {
	if g == nil {
		return nil
	}
	rows := make([]Row, len(g.Values))
	residue := problem.Epsilon * problem.Epsilon * floats.Norm(multipliers, math.Inf(1)) // what Newton's method leaves of a zero
	for k, value := range g.Values {
		row := Row{Slack: math.Abs(value), Multiplier: math.NaN()}
		if forces != nil {
			if row.Multiplier = problem.EntryOr(multipliers, k, 0); math.Abs(row.Multiplier) < residue {
				row.Multiplier = 0
			}
		}
		row.Active = row.Slack <= problem.SlackFactor*g.Errors[k] || forces != nil && row.Multiplier != 0
		if row.Active {
			row.Slack = 0
		} else if g.Excess(k) != 0 {
			row.Slack = -row.Slack
		}
		rows[k] = row
	}
	taken := map[int]bool{}
	p.Stated.Bounds(func(k, i int, _, sign float64) {
		lower, upper := p.Stated.Range(k)
		if forces != nil && math.Abs(forces[i]) >= residue && p.IsBound[k] && rows[k].Active && !taken[i] && problem.Excess(-sign*forces[i], lower, upper) != 0 {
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
	g, forces := problem.NewGauge(p), []float64(nil)
	g.Measure(v.At, nil)
	if v.Status == Optimal {
		forces = lanes.Make(p.N)
		p.Objective.Gradients(1)(lanes.Make(1), forces, v.At)
	}
	return describeRows(p, g, forces, nil)
}
