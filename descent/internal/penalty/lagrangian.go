// Package penalty descends within rows in many lanes at once, on the augmented Lagrangian. Its ends are rough, and cheap.
package penalty

import (
	"cmp"
	"math"

	"github.com/nadir/nadir/descent/internal/problem"
	"github.com/nadir/nadir/descent/internal/random"
	"github.com/nadir/nadir/internal/lanes"
)

// A lagrangian is the augmented one of Hestenes, Powell and Rockafellar, with multipliers and penalties of its own in each lane.
type lagrangian struct {
	space        *problem.Space
	m, width     int
	lower, upper []float64 // by row

	multipliers, penalties, rows, forces []float64 // [row][lane]
	weights, sizes, violations           []float64 // likewise; see rescale and update
	variation                            []float64 // of the objective, by lane

	objective    func(value, gradient, x []float64)
	rowsAt       func(rows, x []float64)
	rowGradients func(gradient, x, weights []float64)
	oneValue     func(value, x []float64)
	oneRows      func(rows, x []float64)
	extra        []float64 // [variable][lane]
	near         []float64 // one point
	base, other  []float64 // one set of rows, then the objective
}

func newLagrangian(p *problem.Problem, width int) *lagrangian {
	f, c, m := p.Objective, p.Rows, p.Rows.Len()
	l := &lagrangian{space: p.Space, m: m, width: width, lower: make([]float64, m), upper: make([]float64, m),
		objective: f.Gradients(width), rowsAt: c.Values(width), rowGradients: c.Gradients(width), oneValue: f.Values(1), oneRows: c.Values(1),
		variation: make([]float64, width), extra: lanes.Make(p.N * width), near: lanes.Make(p.N), base: lanes.Make(m + 1), other: lanes.Make(m + 1)}
	for _, block := range []*[]float64{&l.multipliers, &l.penalties, &l.rows, &l.forces, &l.weights, &l.sizes, &l.violations} {
		*block = lanes.Make(m * width)
	}
	for k := range m {
		l.lower[k], l.upper[k] = c.Range(k)
	}
	return l
}

// begin forgets what a lane has learnt, and gives each of its rows a weight.
func (l *lagrangian) begin(lane int, weight float64) {
	for k := lane; k < len(l.rows); k += l.width {
		l.multipliers[k], l.weights[k], l.sizes[k], l.violations[k] = 0, weight, 1, math.Inf(1)
	}
}

func (l *lagrangian) excess(row int, value float64) float64 {
	return problem.Excess(value, l.lower[row], l.upper[row])
}

func (l *lagrangian) evaluate(value, gradient, x []float64) {
	l.objective(value, gradient, x)
	l.rowsAt(l.rows, x)
	for row := range l.m {
		for lane, k := 0, row*l.width; lane < l.width; lane, k = lane+1, k+1 {
			c, multiplier := l.rows[k], l.multipliers[k]
			l.forces[k] = l.excess(row, multiplier+l.penalties[k]*c)
			if l.forces[k] != 0 {
				value[lane] += c * (multiplier + l.forces[k]) / 2
			} else if multiplier != 0 {
				value[lane] -= multiplier / l.penalties[k] * multiplier / 2
			}
		}
	}
	l.rowGradients(l.extra, x, l.forces)
	lanes.AddTo(gradient, l.extra)
}

// span returns the size of variable i at x, for comparing the objective with the rows.
func (l *lagrangian) span(i int, x float64) float64 {
	const least = 0.05 // of the scale, for a variable near zero
	return min(max(math.Abs(x), least*l.space.Scale[i]), l.space.Length(i, x))
}

// rescale sets a lane's penalties for the neighbourhood of x. Each is its
// weight, a pure number, in units that come from how much the objective and
// the row vary there. Values rather than slopes measure that, since slopes may all be zero.
func (l *lagrangian) rescale(lane int, x []float64) {
	const (
		neighbourhood     = 0.1 // of the spans; it shrinks where that leaves the domain
		samples, attempts = 3, 12
	)
	sample := func(into, x []float64) {
		l.oneRows(into[:l.m], x)
		l.oneValue(into[l.m:], x)
	}
	sample(l.base, x)
	r, variation := random.Fixed(), 0.0
	for k := lane; k < len(l.rows); k += l.width {
		l.penalties[k] = 0
	}
	for try, share, good := 0, 1.0, 0; good < samples && try < attempts; try++ {
		for i, x := range x {
			step := share * neighbourhood * l.span(i, x) * r.Signed(0.4, 1)
			l.near[i] = l.space.Clamp(i, x+step)
			if l.near[i] == x {
				l.near[i] = l.space.Clamp(i, x-step)
			}
		}
		sample(l.other, l.near)
		if !lanes.Finite(lanes.Sum(l.other) - lanes.Sum(l.base)) {
			share /= 3
			continue
		}
		good++
		for row := range l.m {
			l.penalties[row*l.width+lane] = max(l.penalties[row*l.width+lane], math.Abs(l.other[row]-l.base[row])/share)
		}
		variation = max(variation, math.Abs(l.other[l.m]-l.base[l.m])/share)
	}
	l.variation[lane] = cmp.Or(variation/math.Sqrt(float64(len(x))), 1)
	for k := lane; k < len(l.rows); k += l.width {
		if l.penalties[k] > 0 {
			l.sizes[k] = l.penalties[k]
		}
		l.penalties[k] = min(l.weights[k]*(l.variation[lane]/l.sizes[k])/l.sizes[k], problem.Overflowing)
	}
}

// update moves a lane's multipliers after a descent to x, and weights more heavily the rows that gained too little. It leaves in
// l.violations how far each row is from feasible or, if it has a multiplier, from active. The result is the worst of those, relative to its row's size.
func (l *lagrangian) update(lane int, x []float64) (worst float64) {
	const trifling = 1e-3 // of the worst violation
	l.oneRows(l.base[:l.m], x)
	for row, c := range l.base[:l.m] {
		k := row*l.width + lane
		multiplier := l.excess(row, l.multipliers[k]+l.penalties[k]*c)
		violation := math.Abs(c)
		if multiplier == 0 {
			violation = min(violation, math.Abs(l.multipliers[k])/l.penalties[k])
		}
		l.multipliers[k], l.other[row], worst = multiplier, violation, max(worst, violation/l.sizes[k])
	}
	for row, violation := range l.other[:l.m] {
		k := row*l.width + lane
		if violation > l.violations[k]/weightBoost && violation/l.sizes[k] > trifling*worst {
			l.weights[k] *= weightBoost
		}
		l.violations[k] = violation
	}
	return worst
}
