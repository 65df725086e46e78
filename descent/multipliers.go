package descent

import (
	"cmp"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lanes"
)

// rowsAt completes the state of the rows at the best point. A row that became a
// bound takes as its multiplier the slope that presses the variable against it.
func (j *job) rowsAt(v *Result) []Row {
	l := newLagrangian(j.f, j.given, j.space, 1)
	rows, gradient, value := v.Rows, make([]float64, l.n), []float64{0}
	if rows == nil {
		rows = make([]Row, l.m)
		l.rowsAt(l.rows, v.At)
		for k, c := range l.rows {
			if rows[k] = (Row{Slack: math.Abs(c), Active: c == 0}); l.excess(k, c) != 0 {
				rows[k].Slack *= -1
			}
		}
	}
	for k := range rows {
		if v.Status != Optimal {
			rows[k].Multiplier = math.NaN()
		}
		l.weights[k] = -rows[k].Multiplier
	}
	l.objective(value, gradient, v.At)
	l.pull(l.extra, v.At, l.weights)
	var pull, imbalance float64
	for i, x := range v.At {
		if size := cmp.Or(math.Abs(x), j.space.scale[i]); !j.space.onBound(i, x) {
			pull, imbalance = pull+size*math.Abs(gradient[i]), imbalance+size*math.Abs(gradient[i]+l.extra[i])
		}
	}
	lanes.AddTo(gradient, l.extra)
	if v.Status == Optimal && j.Constraints != nil && !(imbalance <= 1e-7*pull) {
		j.measure(l, v, rows)
	}
	j.given.Bounds(func(k, i int, _, sign float64) {
		if rows[k].Active && v.Status == Optimal && l.excess(k, -sign*gradient[i]) != 0 {
			rows[k].Multiplier, gradient[i] = rows[k].Multiplier+sign*gradient[i], 0
		}
	})
	return rows
}

// mostMeasured is the most multipliers that are found by solving again.
const mostMeasured = 30

// measure finds the multipliers where the slopes do not balance, as at a kink: it raises each
// active row's zero a little, and solves again. Where that fails there is no multiplier.
func (j *job) measure(l *lagrangian, v *Result, rows []Row) {
	if slices.ContainsFunc(rows, func(r Row) bool { return math.IsNaN(r.Multiplier) }) {
		return // a cusp
	}
	bounds, count := map[int]bool{}, 0
	j.given.Bounds(func(k, _ int, _, _ float64) { bounds[k] = true })
	for k, tolerance := range slices.Clone(l.rowErrors(v.At)) {
		if !rows[k].Active || bounds[k] {
			continue
		}
		rows[k].Multiplier = math.NaN()
		if count++; count > mostMeasured {
			continue
		}
		shift := cmp.Or(1e10*tolerance, 1e-6)
		moved := j.newRestrained(shifted{j.given, k, shift}).polish(v.At)
		if change := moved.Value - v.Value; moved.status == Optimal && math.Abs(change) <= 100*v.ValueError {
			rows[k].Multiplier = 0
		} else if moved.status == Optimal {
			rows[k].Multiplier = roundTo(change/shift, 4)
		}
	}
}

// shifted is some constraints with the zero of one row raised.
type shifted struct {
	Constraints
	row int
	by  float64
}

func (s shifted) Values(width int) func(rows, x []float64) {
	values := s.Constraints.Values(width)
	return func(rows, x []float64) {
		values(rows, x)
		for lane := range width {
			rows[s.row*width+lane] -= s.by
		}
	}
}
