package verdict

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/descent/internal/local"
	"github.com/nadir/nadir/descent/internal/penalty"
	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/internal/format"
	"github.com/nadir/nadir/internal/lanes"
)

// Rows completes the state of the rows at the best point. A row that became a
// bound takes as its multiplier the slope that presses the variable against it.
func Rows(ctx context.Context, p *problem.Problem, v *Verdict) []Row {
	if p.Stated == nil || v.At == nil {
		return nil
	}
	l := penalty.New(p.Objective, p.Stated, p.Space, 1)
	rows, gradient, value := slices.Clone(v.Rows), make([]float64, p.N), []float64{0}
	weights, extra := lanes.Make(l.M), lanes.Make(p.N)
	if rows == nil {
		rows = make([]Row, l.M)
		l.OneRows(l.Rows, v.At)
		for k, c := range l.Rows {
			if rows[k] = (Row{Slack: math.Abs(c), Active: c == 0}); l.Excess(k, c) != 0 {
				rows[k].Slack *= -1
			}
		}
	}
	for k := range rows {
		if v.Status != Optimal {
			rows[k].Multiplier = math.NaN()
		}
		weights[k] = -rows[k].Multiplier
	}
	p.Objective.Gradients(1)(value, gradient, v.At)
	p.Stated.Gradients(1)(extra, v.At, weights)
	var pull, imbalance float64
	for i, x := range v.At {
		if size := cmp.Or(math.Abs(x), p.Scale[i]); !p.OnBound(i, x) {
			pull, imbalance = pull+size*math.Abs(gradient[i]), imbalance+size*math.Abs(gradient[i]+extra[i])
		}
	}
	lanes.AddTo(gradient, extra)
	if v.Status == Optimal && p.Rows != nil && !(imbalance <= 1e-7*pull) {
		measure(ctx, p, l, v, rows)
	}
	p.Stated.Bounds(func(k, i int, _, sign float64) {
		if rows[k].Active && v.Status == Optimal && l.Excess(k, -sign*gradient[i]) != 0 {
			rows[k].Multiplier, gradient[i] = rows[k].Multiplier+sign*gradient[i], 0
		}
	})
	return rows
}

// mostMeasured is the most multipliers that are found by solving again.
const mostMeasured = 30

// measure finds the multipliers where the slopes do not balance, as at a kink: it raises each
// active row's zero a little, and solves again. Where that fails there is no multiplier.
func measure(ctx context.Context, p *problem.Problem, l *penalty.Lagrangian, v *Verdict, rows []Row) {
	if slices.ContainsFunc(rows, func(r Row) bool { return math.IsNaN(r.Multiplier) }) {
		return // a cusp
	}
	bounds, count := map[int]bool{}, 0
	p.Stated.Bounds(func(k, _ int, _, _ float64) { bounds[k] = true })
	for k, tolerance := range slices.Clone(l.RowErrors(v.At)) {
		if !rows[k].Active || bounds[k] {
			continue
		}
		rows[k].Multiplier = math.NaN()
		if count++; count > mostMeasured {
			continue
		}
		shift := cmp.Or(1e10*tolerance, 1e-6)
		moved := newConstrained(ctx, p, shifted{p.Stated, k, shift}).Polish(v.At, local.Unlimited)
		if change := moved.Value - v.Value; moved.Status == Optimal && math.Abs(change) <= 100*v.ValueError {
			rows[k].Multiplier = 0
		} else if moved.Status == Optimal {
			rows[k].Multiplier = format.Round(change/shift, 4)
		}
	}
}

// shifted is some constraints with the zero of one row raised.
type shifted struct {
	problem.Rows
	row int
	by  float64
}

func (s shifted) Values(width int) func(rows, x []float64) {
	values := s.Rows.Values(width)
	return func(rows, x []float64) {
		values(rows, x)
		for lane := range width {
			rows[s.row*width+lane] -= s.by
		}
	}
}
